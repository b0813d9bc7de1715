//! Cuts an edited file down to the item that holds the change, so that checking it is cheap.
//!
//! A check has to find only the faults that an edit brings to a file that parsed. In such a file,
//! whole items before and after the change parse whatever stands between them. So each run of them
//! can give way to one short item, at every level around the change. A fault in the excerpt proves
//! nothing, and the whole file is parsed then.

mod blocks;
mod python;
mod rust;
#[cfg(feature = "syntax")]
mod script;

use std::ops::Range;

use super::{Goal, Language, Source};
use crate::text::{common_prefix, common_suffix};

/// A run of whole items, and the text that may stand in for it.
struct Elision<'a> {
    range: Range<usize>,
    indent: &'a str,
    stand_in: &'static str,
}

impl Source<'_> {
    /// Whether a short part shows that the text parses, provided that the earlier one does.
    pub fn excerpt_parses(self) -> bool {
        self.excerpt()
            .is_some_and(|text| Source { text: &text, ..self }.parse(Goal::Excerpt).is_ok())
    }

    fn excerpt(self) -> Option<String> {
        let (old, new) = (self.earlier?, self.text);
        let start = common_prefix(old.as_bytes(), new.as_bytes());
        let tail = common_suffix(&old.as_bytes()[start..], &new.as_bytes()[start..]);
        let (mut excerpt, mut copied, mut stand_ins) = (String::new(), 0, Vec::new());
        // How many bytes the excerpt has above the change, and below it.
        let mut around = [start, tail];
        for Elision { range, indent, stand_in } in self.runs(old, start..old.len() - tail)? {
            let is_below = range.end > start;
            let moved = |at: usize| if is_below { at + new.len() - old.len() } else { at };
            excerpt += new.get(copied..moved(range.start))?;
            let (from, side) = (excerpt.len(), &mut around[usize::from(is_below)]);
            excerpt.extend([indent, stand_in]);
            stand_ins.push(from..excerpt.len());
            *side = (*side + excerpt.len() - from).checked_sub(range.len())?;
            copied = moved(range.end);
        }
        excerpt += new.get(copied..).filter(|_| copied > 0)?;
        // The runs are known to be whole items only in the old text. The change must leave them so,
        // and at the same levels, which an open quote or bracket would not.
        let found = self.runs(&excerpt, around[0]..excerpt.len() - around[1])?;
        found.into_iter().map(|run| run.range).eq(stand_ins).then_some(excerpt)
    }

    /// The runs of whole items in `text` that lie beside `change`, in order.
    fn runs(self, text: &str, change: Range<usize>) -> Option<Vec<Elision<'_>>> {
        let mut runs = match self.language {
            Language::Rust => rust::elisions(text, change),
            Language::Python => python::elisions(text, change),
            #[cfg(feature = "syntax")]
            Language::JavaScript | Language::TypeScript => {
                script::elisions(self.path, text, change)
            }
            _ => None,
        }?;
        runs.retain(|run| !run.range.is_empty());
        runs.sort_by_key(|run| run.range.start);
        Some(runs)
    }
}

#[cfg(test)]
#[cfg(feature = "syntax")]
mod tests {
    use super::*;
    use crate::path::TreePath;

    /// What is parsed first when the `1` in `old` becomes a `2`.
    fn excerpt(path: &str, old: &str) -> Option<String> {
        let (path, text) = (&TreePath::parse(path).unwrap(), &old.replace('1', "2"));
        let language = Language::of(path).unwrap();
        let source = Source { language, path, text, earlier: Some(old) };
        source.excerpt().inspect(|_| assert!(source.excerpt_parses()))
    }

    #[test]
    fn only_the_item_with_the_change_is_left() {
        assert_eq!(
            excerpt("a.rs", "use a;\nfn b() { c(); let d = 1; let e = r\"\\\"; }\nmod g {}\n")
                .unwrap(),
            "fn f() {}\nfn b() {fn f() {}\nlet d = 2; fn f() {}\n}\nfn f() {}\n"
        );
        assert_eq!(
            excerpt("a.py", "import a\ndef b(c):\n    return 1\nclass D: pass\n").unwrap(),
            "def f(): pass\ndef b(c):\n    return 2\ndef f(): pass\n"
        );
        let class = "import a from 'a';\nexport class B {\n  c() {}\n  d() {\n    e();\n    \
                     return <p>it's {1}</p>;\n  }\n  f() {}\n}\ng();\n";
        for path in ["a.js", "a.tsx"] {
            assert_eq!(
                excerpt(path, class).unwrap(),
                "x;\nexport class B {x;\nd() {x;\nreturn <p>it's {2}</p>;\n  }\n  x;\n}\nx;\n"
            );
        }
    }

    #[test]
    fn a_name_that_javascript_exports_is_never_checked_alone() {
        assert_eq!(excerpt("a.js", "export let a2;\nexport let a1;\n"), None);
    }
}
