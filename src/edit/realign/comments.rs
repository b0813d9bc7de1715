//! The `comments` tier: the old text's code matches, and comments in its context need not.

use std::ops::Range;

use super::fit::{Fit, NeighbourRule};
use super::line_edit::LineEdit;
use super::{Attempt, Realigned, decide, repeats_nearby_lines};
use crate::How;
use crate::edit::context::EditContext;
use crate::edit::refusal::MAX_CANDIDATES;
use crate::locate::comments::Commented;
use crate::locate::{Numbering, Query, Tier, difference};
use crate::text::lines::Line;

/// Places the edit where its code is, if its changes and half of its lines match there too.
pub(super) fn place(
    context: &EditContext<'_>,
    edit: &LineEdit<'_>,
    window: &Range<usize>,
) -> Option<Attempt> {
    let file_type = context.options.file_type;
    let line_count = edit.old.iter().filter(|line| !line.is_blank()).count();
    if line_count < 2
        || (file_type.line_comments().is_empty() && file_type.block_comments().is_empty())
    {
        return None;
    }
    let required = edit.changes.iter().map(|change| edit.with_neighbours(change));
    let required = required.max_by_key(Range::len)?;
    let offsets = edit.old[required.start].start..edit.old[required.end - 1].start + 1;
    let alignments = Commented::readings(&edit.old, edit.open_ends(), offsets, file_type)
        .map(|reading| reading.find(context.text, window.clone(), MAX_CANDIDATES + 1))
        .find(|alignments| !alignments.is_empty())
        .filter(|alignments| alignments.len() <= MAX_CANDIDATES)?;
    let fit = |alignment| Fit::new(context, edit, alignment, NeighbourRule::MustMatch);
    let fits: Vec<Fit<'_>> = alignments.into_iter().map(fit).filter(Fit::has_places).collect();
    let is_half_right = |fit: &Fit<'_>| 2 * fit.alignment.iter().flatten().count() >= line_count;
    if !fits.iter().any(is_half_right) {
        return None;
    }
    match decide(context, edit, &fits, How::Comments)? {
        Attempt::Placed(realigned) if repeats_nearby_lines(context, edit, &realigned.range) => None,
        Attempt::Placed(realigned) => {
            let warning = Some(warning(context, edit, &realigned.range));
            Some(Attempt::Placed(Realigned { warning, ..realigned }))
        }
        other => Some(other),
    }
}

fn warning(context: &EditContext<'_>, edit: &LineEdit<'_>, range: &Range<usize>) -> String {
    let number = |offset| context.document.line_number(offset);
    let warning = format!(
        "the comments in the old text are not those at line {}, which were kept",
        number(range.start)
    );
    if context.options.is_sensitive {
        return warning;
    }
    let sent: Vec<&[u8]> = edit.old.iter().map(|line| line.content).collect();
    let query = Query::new(sent.join(&b'\n'), Vec::new(), !edit.cut.start, Tier::Exact);
    let passage: Vec<Line<'_>> = context.text.within(range.clone()).collect();
    format!("{warning} ({})", difference::describe(&query, &passage, number))
}
