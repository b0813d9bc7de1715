//! Cuts an edited file down to the item that holds the change, so that checking it is cheap.
//!
//! A check has to find only the faults that an edit brings to a file that parsed. In such a file,
//! whole items before and after the change parse whatever stands between them. So each run of them
//! can give way to one short item, at every level around the change. A fault in the excerpt proves
//! nothing, and the whole file is parsed then.

mod python;
mod rust;

use std::ops::Range;

use super::Language;
use crate::text::{common_prefix, common_suffix};

/// A run of whole items, and the text that may stand in for it.
#[derive(PartialEq, Eq)]
struct Elision<'a> {
    range: Range<usize>,
    indent: &'a str,
    stand_in: &'static str,
}

/// A shorter text that parses only if `new` does, provided that `old` does.
pub(crate) fn of(language: Language, old: &str, new: &str) -> Option<String> {
    let find = match language {
        Language::Rust => rust::elisions,
        Language::Python => python::elisions,
        _ => return None,
    };
    let start = common_prefix(old.as_bytes(), new.as_bytes());
    let tail = common_suffix(&old.as_bytes()[start..], &new.as_bytes()[start..]);
    let before = find(old, start..old.len() - tail)?;
    let mut runs = find(new, start..new.len() - tail)?;
    // The runs are known to be whole items only in the old text. The change must leave them so, and
    // at the same levels, which an open quote or bracket would not.
    let is_same = |(before, after): (&Elision<'_>, &Elision<'_>)| {
        let Range { start: from, end: to } = before.range;
        let moved = |at: usize| if to > start { at + new.len() - old.len() } else { at };
        *after == Elision { range: moved(from)..moved(to), ..*before }
    };
    let before = Vec::from_iter(before.iter().filter(|run| !run.range.is_empty()));
    runs.retain(|run| !run.range.is_empty());
    if before.len() != runs.len() || !before.into_iter().zip(&runs).all(is_same) {
        return None;
    }
    runs.sort_by_key(|run| run.range.start);
    let (mut excerpt, mut copied) = (String::new(), 0);
    for Elision { range, indent, stand_in } in runs {
        excerpt.extend([new.get(copied..range.start)?, indent, stand_in]);
        copied = range.end;
    }
    (copied > 0).then(|| excerpt + &new[copied..])
}
