//! What `all` adds to the search: matches at any indentation, and no place left out unseen.

use std::ops::Range;

use crate::edit::context::EditContext;
use crate::edit::{applied, realign};
use crate::locate::{Found, Numbering, Query};
use crate::{How, Reason, Result, ToolError};

/// Drops those of `places` that already read as the new text, unless they all do.
pub(super) fn drop_applied(context: &EditContext<'_>, query: &Query<'_>, places: &mut Vec<Found>) {
    let is_applied = |found: &Found| applied::reads_as_new(context, query, found);
    if !places.iter().all(is_applied) {
        places.retain(|found| !is_applied(found));
    }
}

/// Looks for one more place that differs from the old text only in its layout.
///
/// Beside exact matches that is worth a warning. Beside matches that were themselves forgiven
/// their indentation, nothing says that it is not meant too, so the edit is refused.
pub(super) fn check_none_is_left(
    context: &EditContext<'_>,
    query: &Query<'_>,
    window: Range<usize>,
    places: &[Found],
) -> Result<Option<String>> {
    let is_forgiven = places.iter().any(|found| found.how > How::LineEnds);
    if context.options.exact || !(is_forgiven || query.height() > 1) {
        return Ok(None);
    }
    let other = realign::other_place(context, query, window, places.iter().map(|f| &f.range));
    let Some(line) = other.map(|other| context.document.line_number(other.start)) else {
        return Ok(None);
    };
    if !is_forgiven {
        return Ok(Some(format!(
            "line {line} has the old text in another layout, and was left as it is"
        )));
    }
    let message = format!(
        "the old text is not there as it was sent, and at line {line} it differs in more than \
         one shift of indentation; send an edit for each place"
    );
    Err(ToolError::new(Reason::NoMatch, message))
}
