//! The refusals of a text edit, each with what the caller needs to succeed on the next call.

use std::ops::Range;

use encoding_rs::Encoding;

use super::context::{EditContext, FileOptions};
use super::document::Document;
use crate::locate::{Numbering, Query, Tier, difference, nearest};
use crate::text::floor_char_boundary;
use crate::text::lines::{Line, Lines};
use crate::text::preview::{PREVIEW_LINES, numbered};
use crate::{Nearest, Reason, ToolError};

pub(super) const MAX_CANDIDATES: usize = 50;
const MAX_NEAREST_BYTES: usize = 8 * 1024;
/// A new text this long is unlikely to be in the file by chance.
const TELLING_LENGTH: usize = 12;

pub(super) fn with_preview(
    error: ToolError,
    document: &Document,
    options: &FileOptions<'_>,
) -> ToolError {
    if options.is_sensitive {
        return error;
    }
    error.with_data("preview", numbered(document.original().bytes, PREVIEW_LINES))
}

pub(super) fn out_of_range(
    document: &Document,
    options: &FileOptions<'_>,
    problem: String,
) -> ToolError {
    let total = document.line_count();
    let plural = if total == 1 { "" } else { "s" };
    let error =
        ToolError::new(Reason::OutOfRange, format!("{problem}; the file has {total} line{plural}"));
    with_preview(error.with_data("total_lines", total), document, options)
}

pub(super) fn unencodable(character: char, encoding: &'static Encoding) -> ToolError {
    let (code, name) = (u32::from(character), encoding.name());
    let message = format!(
        "the file is {name}, in which {character:?} (U+{code:04X}) cannot be written; leave it \
         out, or use an escape of the file's language"
    );
    ToolError::new(Reason::Encoding, message).with_data("encoding", name)
}

pub(super) fn unknown_encoding(guess: &'static Encoding) -> String {
    format!(
        "the file is not valid UTF-8, so text that is not ASCII needs its encoding: set \
         `encoding` (it looks like {})",
        guess.name()
    )
}

/// What `what` names fits each of the places that start at `starts`. `remedy` says how to choose.
pub(super) fn ambiguous(
    context: &EditContext<'_>,
    what: &str,
    starts: impl Iterator<Item = usize>,
    remedy: &str,
) -> ToolError {
    let mut lines: Vec<usize> =
        starts.take(MAX_CANDIDATES + 1).map(|start| context.document.line_number(start)).collect();
    let count = if lines.len() > MAX_CANDIDATES {
        format!("over {MAX_CANDIDATES}")
    } else {
        lines.len().to_string()
    };
    lines.truncate(MAX_CANDIDATES);
    let shown: Vec<String> = lines.iter().take(10).map(usize::to_string).collect();
    let more = if lines.len() > shown.len() { ", …" } else { "" };
    let message =
        format!("{what} fits {count} places (at line {}{more}); {remedy}", shown.join(", "));
    let error = ToolError::new(Reason::Ambiguous, message).with_data("candidates", lines);
    with_preview(error, context.document, context.options)
}

pub(super) fn already_applied(context: &EditContext<'_>, range: &Range<usize>) -> ToolError {
    let lines = context.document.line_span(range);
    let message = format!(
        "the file already reads as the new text at line {}, so this edit seems to be applied; to \
         apply it again, set `force`",
        lines[0]
    );
    ToolError::new(Reason::AlreadyApplied, message).with_data("lines", lines)
}

/// The old text, which `what` names, is nowhere in `window`.
pub(super) fn missed(
    context: &EditContext<'_>,
    query: &Query<'_>,
    window: Range<usize>,
    what: &str,
) -> ToolError {
    let numbered_lines = query.without_gutter().filter(|(query, _)| query.height() > 1);
    let query = numbered_lines.map_or(query, |(query, _)| query);
    let applied = only_place_of_new(context, query, window.clone());
    let passage = nearest::find(context.text, window.clone(), query.old())
        .or_else(|| {
            nearest::find(context.text, context.text.all(), query.old())
                .filter(|_| window != context.text.all())
        })
        .or_else(|| applied.clone());
    let nearest = passage
        .filter(|_| !context.options.is_sensitive)
        .map(|passage| suggest(context, query, passage));

    let advice = match &nearest {
        Some(Nearest { lines: [first, last], difference, clipped, .. }) => {
            let retry = if *clipped {
                "view those lines and send them as they are"
            } else {
                "send `nearest.text` instead"
            };
            let lines = if first == last {
                format!("line {first}")
            } else {
                format!("lines {first}-{last}")
            };
            format!(
                "the nearest passage is at {lines} ({difference}); if that is the place, {retry}"
            )
        }
        None if context.options.is_sensitive => {
            "the file is sensitive, so none of it can be shown".to_owned()
        }
        None => "nothing in the file is like it, so check the path".to_owned(),
    };
    let error = match applied.filter(|_| !context.options.force.already_applied) {
        Some(range) => {
            let line = context.document.line_number(range.start);
            let message = format!(
                "{what} is not in the file, but the new text is at line {line}, so this edit \
                 seems to be applied; otherwise {advice}"
            );
            ToolError::new(Reason::AlreadyApplied, message)
        }
        None => ToolError::new(Reason::NoMatch, format!("{what} is not there: {advice}")),
    };
    let error = with_preview(error, context.document, context.options);
    nearest.into_iter().fold(error, |error, nearest| error.with_data("nearest", nearest))
}

fn only_place_of_new(
    context: &EditContext<'_>,
    query: &Query<'_>,
    window: Range<usize>,
) -> Option<Range<usize>> {
    let new = query.new_text();
    let is_telling = String::from_utf8_lossy(new).chars().nth(TELLING_LENGTH - 1).is_some()
        && memchr::memmem::find(query.old(), new).is_none();
    let new = Query::new(new, new, query.is_whole_lines(), Tier::LineEnds);
    let (_, mut places) = is_telling.then(|| new.decide(&context.haystack, window))??;
    places.next().filter(|_| places.next().is_none()).map(|found| found.range)
}

fn suggest(context: &EditContext<'_>, query: &Query<'_>, passage: Range<usize>) -> Nearest {
    let lines: Vec<Line<'_>> = context.text.within(passage.clone()).collect();
    let difference = difference::describe(query, &lines, |at| context.document.line_number(at));
    // Like the old text, the passage ends with a line end or without one.
    let is_open = Lines::new(query.old()).is_open_ended();
    let shaped = |range: Range<usize>| {
        let line_end = if is_open { context.text.line_end_before(range.end).len() } else { 0 };
        Some(range.start..range.end - line_end).filter(|shaped| !shaped.is_empty()).unwrap_or(range)
    };
    let range = widened_until_unique(context, &passage, shaped).unwrap_or_else(|| shaped(passage));
    let bytes = &context.text.bytes[range.clone()];
    let shown = &bytes[..floor_char_boundary(bytes, MAX_NEAREST_BYTES)];
    Nearest {
        lines: context.document.line_span(&range),
        text: String::from_utf8_lossy(shown).into_owned(),
        difference,
        clipped: shown.len() < bytes.len(),
    }
}

/// The passage with as few lines around it as make it occur once, so that it can be sent back.
fn widened_until_unique(
    context: &EditContext<'_>,
    passage: &Range<usize>,
    shaped: impl Fn(Range<usize>) -> Range<usize>,
) -> Option<Range<usize>> {
    let text = context.text;
    let widened = [1, 2, 3, 5, 8, 16, 32]
        .into_iter()
        .map(|lines| text.back(passage.start, lines)..text.forward(passage.end, lines));
    let attempts = std::iter::once(passage.clone()).chain(widened).map(shaped);
    attempts.take_while(|range| range.len() <= MAX_NEAREST_BYTES).find(|range| {
        let old = &text.bytes[range.clone()];
        let query = Query::new(old, old, false, context.options.last_tier(Tier::LineEnds));
        query
            .decide(&context.haystack, text.all())
            .is_some_and(|(_, mut places)| places.nth(1).is_none())
    })
}
