//! Gives new lines the file's line ends, and keeps the file's last line open if it was.

use crate::text::lines::{Lines, first_or_lf};
use crate::text::splice::Splice;

/// `new` as whole lines that end in `line_end`. With `verbatim`, only a missing one is added.
pub(crate) fn terminated(new: Lines<'_>, line_end: &'static [u8], verbatim: bool) -> Vec<u8> {
    let mut lines = Vec::with_capacity(new.bytes.len() + 2);
    let mut previous: &'static [u8] = b"";
    for line in new.iter() {
        let own = if verbatim { line.line_end } else { b"" };
        previous = first_or_lf([own, line_end, line.line_end, previous]);
        lines.extend_from_slice(line.content);
        lines.extend_from_slice(previous);
    }
    lines
}

/// Adjusts splices of terminated lines so that a text whose last line is open stays so, and so
/// that lines added after that one are not joined to it.
pub(super) fn keep_open_end(text: Lines<'_>, splices: &mut [Splice]) {
    let len = text.bytes.len();
    let at_end = splices.partition_point(|splice| splice.range.end < len);
    let Some(first) = splices.get_mut(at_end).filter(|_| text.is_open_ended()) else { return };
    if first.range.is_empty() {
        let own = Lines::new(&first.new).line_end_near(0);
        first.new.splice(..0, first_or_lf([text.line_end_near(len), own]).iter().copied());
    }
    let mut end = len;
    let mut earliest_removal = None;
    for splice in splices.iter_mut().rev() {
        if splice.range.end != end {
            break;
        }
        if !splice.new.is_empty() {
            let line_end = Lines::new(&splice.new).line_end_before(splice.new.len());
            return splice.new.truncate(splice.new.len() - line_end.len());
        }
        end = splice.range.start;
        earliest_removal = Some(splice);
    }
    if let Some(removal) = earliest_removal {
        removal.range.start -= text.line_end_before(end).len();
    }
}

/// The splice that makes `text` end with a line end, or without one.
pub(super) fn set_final_newline(text: Lines<'_>, wanted: bool) -> Option<Splice> {
    let len = text.bytes.len();
    match (wanted, text.is_open_ended()) {
        (true, true) => Some(Splice::new(len..len, first_or_lf([text.line_end_near(len)]))),
        (false, false) => Some(Splice::new(len - text.line_end_before(len).len()..len, [])),
        _ => None,
    }
}
