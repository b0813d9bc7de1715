//! The `resolve` operation: removes a merge conflict's markers, and the side that is not taken.

use super::context::{FileOptions, Outcome};
use super::document::Document;
use super::numbered;
use crate::error::refuse;
use crate::text::conflicts::{Conflict, Markers, describe};
use crate::text::splice::Splice;
use crate::{How, Result, Take};

pub(super) fn place(
    document: &Document,
    options: &FileOptions<'_>,
    take: Take,
    line: Option<usize>,
) -> Result<Outcome> {
    let markers = Markers::of(document.original());
    let is_meant = |it: &&Conflict| line.is_none_or(|line| (it.start..=it.end).contains(&line));
    let mut outcome = Outcome { is_numbered: true, ..Outcome::default() };
    for Conflict { start, base, dividers, end } in markers.conflicts.iter().filter(is_meant) {
        let &[divider] = &dividers[..] else {
            refuse!(
                Ambiguous,
                "the conflict at lines {start}-{end} has several lines that could divide its \
                 sides; edit it as text"
            );
        };
        let (start, end_of_ours, end) = (*start, base.unwrap_or(divider), *end);
        let dropped: &[[usize; 2]] = match take {
            Take::Ours => &[[start, start], [end_of_ours, end]],
            Take::Theirs => &[[start, divider], [end, end]],
            Take::Both => &[[start, start], [end_of_ours, divider], [end, end]],
        };
        for &lines in dropped {
            outcome.splices.push(Splice::new(numbered::range_of(document, options, lines)?, []));
        }
        outcome.report.matches.push(([start, end], How::Exact));
    }
    match (&markers.ranges()[..], line) {
        ([], _) => refuse!(NoMatch, "it has no merge conflict"),
        (ranges, Some(line)) if outcome.splices.is_empty() => {
            refuse!(
                NoMatch,
                "line {line} is in no merge conflict; those are at {}",
                describe(ranges)
            )
        }
        _ => Ok(outcome),
    }
}
