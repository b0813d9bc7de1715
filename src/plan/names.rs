//! Keeps a miswritten path from becoming a new file.

use super::planner::Planner;
use super::resolve::Resolved;
use super::worded_name;
use crate::path::TreePath;
use crate::{Advice, Reason, Result, ToolError};

/// The pairs of characters that models wrap around a path.
const WRAPPERS: [(char, char); 10] = [
    ('`', '`'),
    ('"', '"'),
    ('\'', '\''),
    ('*', '*'),
    ('<', '>'),
    ('“', '”'),
    ('‘', '’'),
    ('«', '»'),
    ('「', '」'),
    ('【', '】'),
];
/// The marks that may stand before a path, but that no name starts with.
const OPENERS: [&str; 11] =
    ["`", "\"", "**", "# ", "## ", "### ", "- ", "file:", "path=", "path:", "<path>"];
/// The words that a heading puts before a path.
const LEAD_INS: [&str; 8] =
    ["create ", "edit ", "modify ", "update ", "file: ", "filename: ", "new file: ", "path: "];

impl Planner<'_> {
    /// Refuses to make a file whose name looks like a mistake. Folders that exist are not judged.
    pub(super) fn check_new_name(&mut self, resolved: &Resolved) -> Result<()> {
        let path = &resolved.path;
        if resolved.kind.is_some()
            || self.overlay.has_literal_names
            || flaw(path.as_str()).is_none()
        {
            return Ok(());
        }
        let mut existing = TreePath::default();
        for folder in path.ancestors() {
            if self.overlay.saved_entry(&folder)?.is_some() {
                existing = folder;
                break;
            }
        }
        let new_part = path.below(&existing).unwrap_or_default();
        let Some(Flaw { problem, likely }) = flaw(new_part.as_str()) else { return Ok(()) };
        let likely = TreePath::parse(&likely).ok().map(|likely| existing.then(&likely).to_string());
        let advice = match &likely {
            Some(likely) => format!("did you mean {likely}? If"),
            None => "give the path from the current folder. If".to_owned(),
        };
        let message = format!(
            "{:?} would be a new file, but it {problem}; {advice} the name is really meant, {}",
            path.as_str(),
            Advice::Force
        );
        Err(ToolError::new(Reason::Malformed, message).with_similar(Vec::from_iter(likely)))
    }
}

/// What is wrong with a path.
struct Flaw {
    problem: &'static str,
    /// The path that was probably meant. It is empty if there is no telling.
    likely: String,
}

fn flaw(path: &str) -> Option<Flaw> {
    let found = |problem, likely: &str| Some(Flaw { problem, likely: likely.to_owned() });
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let first = path.split(['/', '\\']).next().unwrap_or(path);
    let is_invisible =
        |c| matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}');
    if path.contains(is_invisible) {
        return found("holds an invisible character", path.replace(is_invisible, "").trim());
    }
    if path.split('/').any(|part| part != part.trim()) {
        let trimmed = Vec::from_iter(path.split('/').map(str::trim)).join("/");
        return found("has a blank at the start or end of a name", &trimmed);
    }
    if let Some((before, _)) = path.split_once(['\n', '\r', '\t']) {
        return found("holds a line end or a tab", before);
    }
    if let [b'A'..=b'Z', b':', ..] = path.as_bytes()
        && first == path
    {
        return found("starts with a drive", &path[2..]);
    }
    let is_drive = matches!(first.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    let is_variable = first == "$HOME" || first.starts_with("${") || is_wrapped(first, '%', '%');
    if first != path && (is_drive || is_variable || first.ends_with(':')) {
        return found("starts with a drive, a URL scheme or a variable", name);
    }
    if path.contains('\\') {
        let path = path.strip_suffix("\\n").unwrap_or(path);
        return found("holds a backslash", path.replace('\\', "/").trim_start_matches("./"));
    }
    let ends_a_sentence = path.contains(' ') && path.ends_with(['.', '!']);
    if let Some(bare) = without_decoration(path).filter(|_| !ends_a_sentence) {
        let bare = worded_name::path_in(bare).unwrap_or(bare);
        return found("holds marks or a remark beside the path", bare);
    }
    let starts_with =
        |lead: &&&str| path.get(..lead.len()).is_some_and(|start| start.eq_ignore_ascii_case(lead));
    let words = || path.split(' ');
    // A title without an extension, or `Create src/a.py`, perhaps with `the file` between them.
    let is_sentence = ends_a_sentence
        || (path.contains(' ') && path.ends_with(':'))
        || path.ends_with(['：', '。'])
        || (first != path && first.split(' ').count() > 4)
        || (!name.contains('.') && name.split(' ').count() > 3)
        || path == "..."
        || LEAD_INS.iter().find(starts_with).is_some_and(|_| {
            words().filter(|word| !matches!(*word, "a" | "the" | "new" | "file")).count() <= 3
        });
    if is_sentence {
        let mut words = words().map(|word| word.trim_matches(['`', '.', ':', ',', '!']));
        return found("reads like prose", words.rfind(|word| word.contains('.')).unwrap_or(""));
    }
    found("holds words or marks beside the path", worded_name::path_in(path)?)
}

fn is_wrapped(text: &str, open: char, close: char) -> bool {
    text.len() > 2 && text.starts_with(open) && text.ends_with(close)
}

/// The path without the quotes, stars, line number or remark around it, if it has any.
fn without_decoration(path: &str) -> Option<&str> {
    if let Some(&(open, close)) = WRAPPERS.iter().find(|pair| is_wrapped(path, pair.0, pair.1)) {
        return Some(path.trim_start_matches(open).trim_end_matches(close).trim());
    }
    if path.ends_with("**") {
        return Some(path.trim_end_matches(['*', ' ']));
    }
    if let Some(rest) = OPENERS.iter().find_map(|opener| path.strip_prefix(opener)) {
        return Some(rest.trim_start());
    }
    let is_bracketed = is_wrapped(path, '[', ']') || is_wrapped(path, '(', ')');
    let unmarked = match is_bracketed {
        true => &path[1..path.len() - 1],
        false => path.trim_end_matches(['`', '"', '\'', ',', ';', '.', '?', '!', '*', '>', '|']),
    };
    if unmarked != path && has_extension(unmarked) {
        return Some(unmarked);
    }
    if let Some((text, _)) = path.strip_prefix('[').and_then(|link| link.split_once("](")) {
        return Some(text);
    }
    // What follows a whole file name, such as `:12`, `#L12` or ` (new file)`.
    let remark = || [" (", " [", " line", "</"].into_iter().find_map(|start| path.rfind(start));
    let (before, after) = path.split_at(path.find([':', '#']).or_else(remark)?);
    let is_position = |c: char| c.is_ascii_digit() || ":#L-".contains(c);
    let is_suffix = after.chars().all(is_position)
        || after.starts_with("</")
        || (after.starts_with(' ') && !has_extension(after));
    (is_suffix && has_extension(before) && after != "#").then_some(before)
}

fn has_extension(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(stem, extension)| {
        !stem.ends_with("..")
            && extension.starts_with(|c: char| c.is_ascii_alphabetic())
            && extension.chars().all(|c| c.is_ascii_alphanumeric())
    })
}

#[cfg(test)]
mod tests {
    use super::flaw;

    #[test]
    fn a_miswritten_name_leads_to_the_likely_one() {
        for (written, likely) in [
            ("a.md\r", "a.md"),
            ("\u{feff}a.md", "a.md"),
            ("d /a.md", "d/a.md"),
            ("d/a.md:12:3", "d/a.md"),
            ("a.md#L3-L4", "a.md"),
            ("a.md:", "a.md"),
            ("a.md,", "a.md"),
            ("a.md line 3", "a.md"),
            ("a.md</path>", "a.md"),
            ("a.md\nfirst line", "a.md"),
            ("### a.md", "a.md"),
            ("[a.md]", "a.md"),
            ("C:a.md", "a.md"),
            ("Edit the file a.md", "a.md"),
            ("Here is the updated file", ""),
            ("a.md (new file)", "a.md"),
            ("C:\\work\\a.md", "a.md"),
            ("c:/work/a.md", "a.md"),
            ("https:/host/a.md", "a.md"),
            ("$HOME/a.md", "a.md"),
            (".\\d\\a.md", "d/a.md"),
            ("a.md\\n", "a.md"),
            ("`d/a.md`", "d/a.md"),
            ("**a.md**", "a.md"),
            ("a.md ***", "a.md"),
            ("[a.md](a.md)", "a.md"),
            ("Create d/a.md", "d/a.md"),
            ("Here is the new file d/a.md", "d/a.md"),
            ("Put this in a.md.", "a.md"),
            ("NEW: a.md", "a.md"),
            ("a.md - new file", "a.md"),
        ] {
            assert_eq!(flaw(written).map(|flaw| flaw.likely).as_deref(), Some(likely), "{written}");
        }
    }

    #[test]
    fn unusual_names_that_projects_have_are_fine() {
        for path in [
            "app/(auth)/[id]/page.tsx",
            "routes/$id.tsx",
            "[...slug]",
            "@types/a.d.ts",
            "v1.x [draft].md",
            "New folder/report (1).txt",
            "notes/A long title for a note.md",
            "logs/12:30.txt",
            "C#/a.cs",
            "#a.md#",
            "man/Foo::Bar.3",
            "说明.md",
        ] {
            assert!(flaw(path).is_none(), "{path}");
        }
    }
}
