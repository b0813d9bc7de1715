//! The refusals of a text edit, each with what the caller needs to succeed on the next call.

mod ambiguous;
mod miss;

use std::ops::Range;

use encoding_rs::Encoding;

pub(super) use crate::error::Suggestion;
pub(super) use ambiguous::{MAX_CANDIDATES, ambiguous};
pub(super) use miss::{Miss, missed, only_place_of_new};

use super::context::{EditContext, FileOptions};
use super::document::Document;
use crate::text::preview::{PREVIEW_LINES, numbered};
use crate::{Advice, Reason, ToolError};

pub(super) fn with_preview(
    error: ToolError,
    document: &Document,
    options: &FileOptions<'_>,
) -> ToolError {
    if options.is_sensitive {
        return error;
    }
    error.with_preview(numbered(document.original().bytes, PREVIEW_LINES))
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
    with_preview(error.with_total_lines(total), document, options)
}

pub(super) fn binary() -> ToolError {
    let message = "the file is binary, so it can only be written whole, moved or deleted";
    ToolError::new(Reason::Binary, message)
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
        "the file is not valid UTF-8, so text that is not ASCII needs its encoding: {} \
         (it looks like {})",
        Advice::SetEncoding,
        guess.name()
    )
}

pub(super) fn already_applied(context: &EditContext<'_>, range: &Range<usize>) -> ToolError {
    let lines = context.document.line_span(range);
    let message = format!(
        "the file already reads as the new text at line {}, so this edit seems to be applied; to \
         apply it again, {}",
        lines[0],
        Advice::Force
    );
    ToolError::new(Reason::AlreadyApplied, message).with_lines(lines)
}

/// Whether `error` shows where its edit's new text stands, and no place that may be meant instead.
pub(crate) fn is_surely_applied(error: &ToolError) -> bool {
    error.reason() == Reason::AlreadyApplied
        && error.details().lines.is_some()
        && error.details().candidates.is_none()
}
