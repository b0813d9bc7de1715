//! The refusal of an old text that fits several places, with what tells those places apart.

use std::ops::Range;

use crate::edit::context::EditContext;
use crate::locate::Numbering;
use crate::locate::enclosing::enclosing_definitions;
use crate::text::lines::{Line, Lines};
use crate::text::{clip, floor_char_boundary};
use crate::{Reason, ToolError};

pub(in crate::edit) const MAX_CANDIDATES: usize = 50;
/// How many candidates the message names. With more, each is shown with fewer lines around it.
const MAX_NAMED: usize = 10;
const LINE_LIMIT: usize = 100;
/// How many bytes around a candidate are looked at, however long the lines are there.
const REACH: usize = 64 * 1024;

/// The text that `what` names fits each of `places`. `remedy` says how to choose.
pub(in crate::edit) fn ambiguous(
    context: &EditContext<'_>,
    what: &str,
    places: impl Iterator<Item = Range<usize>>,
    remedy: &str,
) -> ToolError {
    let mut places: Vec<Range<usize>> = places.take(MAX_CANDIDATES + 1).collect();
    let count = if places.len() > MAX_CANDIDATES {
        format!("over {MAX_CANDIDATES}")
    } else {
        places.len().to_string()
    };
    places.truncate(MAX_CANDIDATES);
    let candidates: Vec<Candidate<'_>> =
        places.into_iter().map(|range| Candidate::new(context, range)).collect();
    let named: Vec<String> = candidates.iter().take(MAX_NAMED).map(Candidate::name).collect();
    let more = if candidates.len() > named.len() { ", …" } else { "" };
    let message =
        format!("{what} fits {count} places (at line {}{more}); {remedy}", named.join(", "));
    let lines: Vec<usize> = candidates.iter().map(|candidate| candidate.line).collect();
    let error = ToolError::new(Reason::Ambiguous, message).with_candidates(lines);
    if context.options.is_sensitive {
        return error;
    }
    let margin = if candidates.len() > MAX_NAMED { 1 } else { 2 };
    let excerpts: Vec<String> = candidates.iter().map(|it| it.excerpt(context, margin)).collect();
    error.with_preview(excerpts.join("\n\n"))
}

struct Candidate<'a> {
    range: Range<usize>,
    line: usize,
    /// The first lines of the definitions that it is in, outermost first.
    definitions: Vec<Line<'a>>,
}

impl<'a> Candidate<'a> {
    fn new(context: &EditContext<'a>, range: Range<usize>) -> Self {
        let EditContext { text, options, document, .. } = *context;
        let above = range.start.saturating_sub(REACH).max(text.first)..range.start;
        let definitions = match options.is_sensitive {
            true => Vec::new(),
            false => enclosing_definitions(text, above, options.file_type),
        };
        Self { line: document.line_number(range.start), range, definitions }
    }

    fn name(&self) -> String {
        match self.definitions.last() {
            Some(definition) => format!("{} in `{}`", self.line, clip(definition.body(), 60)),
            None => self.line.to_string(),
        }
    }

    /// Its definitions, its first and last line, and `margin` lines on each side, all numbered.
    fn excerpt(&self, context: &EditContext<'a>, margin: usize) -> String {
        let Range { start, end } = self.range;
        let last = end.saturating_sub(1).max(start);
        let mut lines = self.definitions.clone();
        lines.extend(lines_around(context.text, start, margin, 0));
        lines.extend(lines_around(context.text, last, 0, margin));
        lines.sort_by_key(|line| line.start);
        lines.dedup_by_key(|line| context.document.line_number(line.start));

        let (mut shown, mut previous) = (Vec::new(), None);
        for line in lines {
            let number = context.document.line_number(line.start);
            if previous.replace(number).is_some_and(|previous| previous + 1 < number) {
                shown.push("     …".to_owned());
            }
            // In a long line, the part that tells this candidate apart is the part around it.
            let is_late = (line.start + LINE_LIMIT..line.content_end()).contains(&start);
            let skip = if is_late { start - line.start - LINE_LIMIT / 2 } else { 0 };
            let text = clip(&line.content[floor_char_boundary(line.content, skip)..], LINE_LIMIT);
            shown.push(format!("{number:>3}: {}{text}", if is_late { "…" } else { "" }));
        }
        shown.join("\n")
    }
}

/// The line at `offset` with some lines above and below it, cut off at [`REACH`] bytes from it.
fn lines_around(
    text: Lines<'_>,
    offset: usize,
    above: usize,
    below: usize,
) -> impl Iterator<Item = Line<'_>> {
    let from = floor_char_boundary(text.bytes, offset.saturating_sub(REACH)).max(text.first);
    let to = text.bytes.len().min(offset + REACH);
    let near = Lines { bytes: &text.bytes[from.min(offset)..to], first: 0, ..text };
    let (from, offset) = (from.min(offset), offset.saturating_sub(from));
    text.within(from + near.back(offset, above)..from + near.forward(offset, below + 1))
}
