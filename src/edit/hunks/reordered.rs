//! Places a patch's hunks that do not come in the order of the file. Each must then be unique.

use super::in_order::{self, Failure};
use super::{HunkQuery, Place};
use crate::Result;
use crate::edit::context::EditContext;
use crate::edit::refusal::ambiguous;

/// Places `hunks` in order, or if one lies above an earlier one, each on its own.
pub(super) fn place(context: &EditContext<'_>, hunks: &[HunkQuery<'_>]) -> Result<Vec<Place>> {
    match in_order::place(context, hunks) {
        Err(Failure::OutOfOrder(_)) if !context.options.exact => {}
        result => return result.map_err(Failure::into_error),
    }
    let mut places = Vec::with_capacity(hunks.len());
    for (index, hunk) in hunks.iter().enumerate() {
        context.document.count_pass().map_err(|error| hunk.tag_error(error))?;
        let alone = in_order::place(context, std::slice::from_ref(hunk));
        places.extend(alone.map_err(Failure::into_error)?);
        // Under a repeated anchor, only the order would have told which match is meant.
        let repeats_anchors =
            hunks[..index].last().is_some_and(|above| above.source.anchors == hunk.source.anchors);
        if let Some(Place::Found(found)) = places.last()
            && repeats_anchors
            && hunk.has_old_lines()
        {
            check_is_last(context, hunk, found.range.start).map_err(|e| hunk.tag_error(e))?;
        }
    }
    Ok(places)
}

/// Refuses if the hunk also matches below its match at `start`.
fn check_is_last(context: &EditContext<'_>, hunk: &HunkQuery<'_>, start: usize) -> Result<()> {
    let ranges = || {
        let decided = hunk.query.decide(&context.haystack, hunk.window(context.text, start));
        decided.into_iter().flat_map(|(_, matches)| matches).map(|found| found.range)
    };
    if ranges().all(|range| range.start == start) {
        return Ok(());
    }
    let remedy = "send the hunks in the order of the file, or add context lines";
    Err(ambiguous(context, &hunk.name(), ranges(), remedy))
}
