//! Corrects an edit whose context is misremembered, for its sender to confirm.

use std::ops::Range;

use super::fit::{Fit, NeighbourRule};
use super::line_edit::LineEdit;
use super::repeats_nearby_lines;
use crate::Replace;
use crate::edit::context::EditContext;
use crate::edit::line_ends::keep_open_end;
use crate::edit::refusal::Suggestion;
use crate::edit::{guards, replace};
use crate::locate::layout::{KeyedLines, align, pair_keys};
use crate::text::splice;

/// The most bytes of old and new text together. More would not fit in an error beside `nearest`.
const MAX_BYTES: usize = 7 * 1024;

/// The same changes with `passage` as their context, if every line that they remove is in it.
pub(super) fn suggest(
    context: &EditContext<'_>,
    edit: &LineEdit<'_>,
    passage: Range<usize>,
) -> Option<Suggestion> {
    let text = context.text;
    let is_whole_lines = text.is_line_start(passage.start)
        && (text.is_line_start(passage.end) || passage.end == text.bytes.len());
    if !is_whole_lines || passage.len() > MAX_BYTES || edit.changes.is_empty() {
        return None;
    }
    let (old, file) = (edit.block().keyed, KeyedLines::new(text.within(passage.clone())));
    let pairs = pair_keys(&old.all_keys(), &file.all_keys());
    let alignment = align(&edit.old, pairs.into_iter().map(|pair| Some(file.lines[pair?])));
    let fit = Fit::new(context, edit, alignment, NeighbourRule::MayDiffer);
    let mut splices = fit.splices().filter(|_| !repeats_nearby_lines(context, edit, &passage))?;
    keep_open_end(text, &mut splices);

    let changed = splices.first()?.range.start..splices.last()?.range.end;
    let range = text.line_start(passage.start.min(changed.start))..passage.end.max(changed.end);
    let new = splice::apply_within(text.bytes, range.clone(), &splices);
    let (old, new) = (str::from_utf8(&text.bytes[range]).ok()?, String::from_utf8(new).ok()?);
    if old.len() + new.len() > MAX_BYTES {
        return None;
    }
    // It must apply as it stands. This also rules out a passage that is only one of several.
    let outcome = replace::place(context, &Replace::new("", old, new.as_str())).ok()?;
    guards::check(text, outcome.splices.iter().map(Into::into), context.options).ok()?;
    Some(Suggestion { old: old.to_owned(), new })
}
