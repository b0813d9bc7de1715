//! Catches a `lines` edit whose numbers are off: by the text that it expects, and by what it repeats.

use std::ops::RangeInclusive;

use super::context::FileOptions;
use super::document::Document;
use crate::text::clip;
use crate::text::lines::{Line, lines_for};
use crate::{Reason, Result, ToolError};

/// How many lines are shown on each side of a mismatch, and how many characters of each.
const AROUND: usize = 2;
const WIDTH: usize = 120;
/// The longest run of repeated lines that is looked for.
const MAX_REPEATED: usize = 8;

/// The lines with these numbers, as the request found them. Those past the end are left out.
fn lines_of(document: &Document, numbers: RangeInclusive<usize>) -> impl Iterator<Item = Line<'_>> {
    let start_of = |line: usize| document.start_as_found(line.clamp(1, document.line_count() + 1));
    document.original().within(start_of(*numbers.start())..start_of(numbers.end() + 1))
}

/// Refuses unless line `number` reads as `expected`, the blanks around it aside.
pub(super) fn expect(
    document: &Document,
    options: &FileOptions<'_>,
    field: &str,
    number: usize,
    expected: &str,
) -> Result<()> {
    let is_expected =
        |line: &Line<'_>| line.content.trim_ascii() == expected.trim_ascii().as_bytes();
    if lines_of(document, number..=number).any(|line| is_expected(&line)) {
        return Ok(());
    }
    let mut message = format!("line {number} is not what `{field}` says");
    if options.is_sensitive {
        return Err(ToolError::new(Reason::NoMatch, message));
    }
    let fitting = document.original().iter().zip(1_usize..).filter(|(line, _)| is_expected(line));
    message += &match fitting.map(|(_, at)| at).min_by_key(|at| at.abs_diff(number)) {
        Some(nearest) => format!("; the nearest line with that text is {nearest}"),
        None => "; no line has that text".to_owned(),
    };
    let first = number.saturating_sub(AROUND).max(1);
    for (line, at) in lines_of(document, first..=number + AROUND).zip(first..) {
        let mark = if at == number { '>' } else { ' ' };
        message += &format!("\n{mark}{at:>3}: {}", clip(line.content, WIDTH));
    }
    Err(ToolError::new(Reason::NoMatch, message).with_line(number))
}

/// Warns if `new` starts with the lines just above `start`, or ends with those just below `end`.
pub(super) fn repeats(document: &Document, start: usize, end: usize, new: &[u8]) -> Vec<String> {
    let texts = |numbers| Vec::from_iter(lines_of(document, numbers).map(|line| line.trimmed()));
    let above = texts(start.saturating_sub(MAX_REPEATED)..=start - 1);
    let (old, below) = (texts(start..=end), texts(end + 1..=end + MAX_REPEATED));
    let new = lines_for(document.original(), new).iter().map(|line| line.trimmed());
    let new = Vec::from_iter(new);

    // Lines that the old text repeated as well are meant to be there twice.
    let has_text = |lines: &&[&[u8]]| lines.iter().any(|line| !line.is_empty());
    let mut ends_of_above = (0..above.len()).map(|skipped| &above[skipped..]).filter(has_text);
    let mut starts_of_below = (1..=below.len()).map(|len| &below[..len]).filter(has_text);
    let repeats_above = ends_of_above.any(|run| new.starts_with(run) && !old.starts_with(run));
    let repeats_below = starts_of_below.any(|run| new.ends_with(run) && !old.ends_with(run));
    let warning = |line: usize, side: &str, field: &str| {
        format!(
            "the new text repeats line {line}, just {side} the range, so that is now there twice; \
             check `{field}`"
        )
    };
    let above = repeats_above.then(|| warning(start - 1, "above", "start"));
    above.into_iter().chain(repeats_below.then(|| warning(end + 1, "below", "end"))).collect()
}
