//! A blank line past the end of the file, which models see because viewers show one there.

use crate::Hunk;
use crate::edit::context::EditContext;
use crate::locate::{Query, Tier};
use crate::request::Sides;

/// The hunk without its last old line, if that is blank, and tied to the end of the file.
///
/// Blank context that has added lines below it is added too, since it sets them apart.
pub(super) fn without_blank_line(hunk: &Hunk) -> Option<Hunk> {
    let mut lines: Vec<&[u8]> = hunk.body.split_inclusive(|&byte| byte == b'\n').collect();
    let last_old = lines.iter().rposition(|line| !line.starts_with(b"+"))?;
    match lines[last_old] {
        b" \n" | b" \r\n" if last_old + 1 < lines.len() => lines[last_old] = b"+\n",
        b" \n" | b" \r\n" => drop(lines.remove(last_old)),
        _ => return None,
    }
    // Without other old lines, nothing would show that the hunk belongs at the end.
    let has_old_text =
        lines.iter().any(|line| !line.starts_with(b"+") && !line.trim_ascii().is_empty());
    has_old_text.then(|| Hunk { body: lines.concat().into(), at_end: true, ..hunk.clone() })
}

/// Whether the hunk matches the last lines of the file once its blank line is dropped.
pub(super) fn ends_the_file(context: &EditContext<'_>, hunk: &Hunk) -> bool {
    let sides = without_blank_line(hunk).and_then(|hunk| Sides::of(&hunk.body).ok());
    sides.is_some_and(|Sides { old, new, .. }| {
        let (text, query) = (context.text, Query::new(old, new, true, Tier::Gutter));
        let start = text.back(text.bytes.len(), query.height() - usize::from(text.is_open_ended()));
        query.at_line(&context.haystack, start).is_some()
    })
}
