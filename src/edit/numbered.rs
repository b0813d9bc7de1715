//! The operations that name their place by line number: `lines`, `insert` and `append`.
//!
//! The numbers mean the file as the request found it, so these work on that text.

use std::ops::Range;

use super::context::{FileOptions, Outcome, Report};
use super::document::Document;
use super::line_ends::terminated;
use super::refusal::out_of_range;
use super::rewrite::Rewrite;
use crate::error::refuse;
use crate::locate::Found;
use crate::text::lines::{Lines, first_or_lf, lines_for};
use crate::text::splice::{self, Splice};
use crate::{How, Result};

/// Returns where the lines are in the text as found, if they exist and no edit has changed them.
pub(super) fn range_of(
    document: &Document,
    options: &FileOptions<'_>,
    [start, end]: [usize; 2],
) -> Result<Range<usize>> {
    check_numbers_hold(document)?;
    if start == 0 || start > end || end > document.line_count() {
        let rule = match start {
            0 => "lines count from 1",
            _ if start > end => "`start` must not be after `end` (to add lines, use `insert`)",
            _ => "`end` is past the last line",
        };
        let problem = format!("the range is {start} to {end}, but {rule}");
        return Err(out_of_range(document, options, problem));
    }
    let range = document.start_as_found(start)..document.start_as_found(end + 1);
    if overlaps(document, &range) {
        refuse!(
            Overlap,
            "lines {start} to {end} overlap an earlier edit's change; line numbers mean the file \
             as the request found it, so merge the two edits"
        );
    }
    Ok(range)
}

pub(super) fn replace_lines(
    document: &Document,
    options: &FileOptions<'_>,
    [start, end]: [usize; 2],
    new: &[u8],
) -> Result<Outcome> {
    let (text, range) = (document.original(), range_of(document, options, [start, end])?);
    let bytes = if options.exact {
        terminated(lines_for(text, new), text.line_end_near(range.start), true)
    } else {
        fitted(text, range.clone(), new)?
    };
    Ok(outcome(Some(Splice::new(range, bytes)), Some([start, end])))
}

/// `new` as terminated lines in place of `range`, where lines that stay keep their line ends.
fn fitted(text: Lines<'_>, range: Range<usize>, new: &[u8]) -> Result<Vec<u8>> {
    let mut old = text.bytes[range.clone()].to_vec();
    if !text.is_line_start(range.end) {
        let own = lines_for(text, new).line_end_near(0);
        old.extend_from_slice(first_or_lf([text.line_end_near(range.end), own]));
    }
    let old = Lines { bytes: &old, first: 0, ..text };
    let mut splices = Vec::new();
    let found = Found { range: old.all(), how: How::Exact, reindented: false };
    Rewrite::new(old, old, new, true).splice(&found, usize::MAX, &mut splices)?;
    Ok(splice::apply(old.bytes, &splices))
}

pub(super) fn insert(
    document: &Document,
    options: &FileOptions<'_>,
    before: usize,
    new: &[u8],
) -> Result<Outcome> {
    check_numbers_hold(document)?;
    let last = document.line_count() + 1;
    if before == 0 || before > last {
        return Err(out_of_range(
            document,
            options,
            format!("`before` is {before}, but must be from 1 to {last}"),
        ));
    }
    let offset = document.start_as_found(before);
    if before < last && overlaps(document, &(offset..offset)) {
        refuse!(
            Overlap,
            "line {before} is inside an earlier edit's change; line numbers mean the file as the \
             request found it, so merge the two edits"
        );
    }
    Ok(outcome(insertion(document.original(), options, offset, new), Some([before, before])))
}

pub(super) fn append(document: &Document, options: &FileOptions<'_>, new: &[u8]) -> Outcome {
    let text = document.original();
    outcome(insertion(text, options, text.bytes.len(), new), None)
}

/// `new` as terminated lines at `offset`, with the line ends of the line that they follow.
pub(super) fn insertion(
    text: Lines<'_>,
    options: &FileOptions<'_>,
    offset: usize,
    new: &[u8],
) -> Option<Splice> {
    let lines = terminated(lines_for(text, new), text.line_end_above(offset), options.exact);
    (!lines.is_empty()).then(|| Splice::new(offset..offset, lines))
}

fn outcome(splice: Option<Splice>, lines: Option<[usize; 2]>) -> Outcome {
    let report = Report {
        matches: lines.map(|lines| (lines, How::Exact)).into_iter().collect(),
        ..Report::default()
    };
    Outcome {
        splices: splice.into_iter().collect(),
        is_numbered: true,
        report,
        ..Outcome::default()
    }
}

fn check_numbers_hold(document: &Document) -> Result<()> {
    if document.is_fresh {
        refuse!(
            Overlap,
            "an earlier edit wrote this whole file, and line numbers mean the file as the request \
             found it; put this change into that edit"
        );
    }
    Ok(())
}

/// Whether an earlier edit changed a line of `range`, or the lines on both sides of an empty one.
fn overlaps(document: &Document, range: &Range<usize>) -> bool {
    let splices = document.splices();
    let nearby = splices[splices.partition_point(|splice| splice.range.end < range.start)..].iter();
    let mut changed = nearby
        .take_while(|s| s.range.start <= range.end)
        .map(|s| changed_lines(document.original(), s));
    document.overlaps_numbered(range)
        || changed.any(|lines| lines.start < range.end && range.start < lines.end)
}

fn changed_lines(text: Lines<'_>, splice: &Splice) -> Range<usize> {
    let Range { start, end } = splice.range;
    let ends_a_line =
        splice.new.last().map_or(text.is_line_start(start), |&last| last == text.terminator);
    text.line_start(start)..if ends_a_line && text.is_line_start(end) {
        end
    } else {
        text.forward(end, 1)
    }
}
