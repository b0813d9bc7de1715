//! The tiers that align an old text with the file line by line: `layout`, `comments` and `gaps`.
//!
//! They run only once the others have missed. Each forgives only what the edit does not change,
//! keeps the file's bytes there, and needs a unique place.

mod blank_lines;
mod comments;
mod fit;
mod gaps;
mod line_edit;
mod spacing;
mod suggestion;

use std::collections::HashSet;
use std::ops::Range;

use super::context::{EditContext, Outcome};
use super::refusal::{MAX_CANDIDATES, Miss, already_applied, ambiguous, only_place_of_new};
use crate::locate::Query;
use crate::locate::layout::{Block, KeyedLines, align_match};
use crate::text::has_words;
use crate::text::splice::Splice;
use crate::{How, Result};
use fit::{Fit, NeighbourRule};
use line_edit::LineEdit;

/// How many lines from a match an added line counts as standing nearby.
const NEARBY: usize = 20;

/// An edit that one of these tiers has placed.
pub(super) struct Realigned {
    pub range: Range<usize>,
    pub how: How,
    /// In whole, terminated lines.
    splices: Vec<Splice>,
    warning: Option<String>,
}

impl Realigned {
    /// The end of the last change, or else the start of the match.
    pub fn end_of_changes(&self) -> usize {
        self.splices.last().map_or(self.range.start, |splice| splice.range.end)
    }

    pub fn add_to(self, outcome: &mut Outcome, context: &EditContext<'_>) {
        // A change may reach over blank lines before and after the first and last line of text.
        let start = self.splices.first().map_or(usize::MAX, |splice| splice.range.start);
        let range = self.range.start.min(start)..self.range.end.max(self.end_of_changes());
        outcome.record_range(context, &range, self.how);
        outcome.splices.extend(self.splices);
        outcome.report.warnings.extend(self.warning);
    }
}

/// What a tier that recognised the old text made of it.
enum Attempt {
    Placed(Realigned),
    Ambiguous(Vec<Range<usize>>),
    Applied(Range<usize>),
}

/// Places an old text that the other tiers missed in `window`, or refuses with how to succeed.
///
/// `what` names the old text in a refusal.
pub(super) fn place(
    context: &EditContext<'_>,
    query: &Query<'_>,
    window: Range<usize>,
    what: &str,
) -> Result<Realigned> {
    let unnumbered = query.without_numbered_lines();
    let readings = [Some(query), Some(unnumbered).filter(|&other| !std::ptr::eq(other, query))];
    let attempt = readings.into_iter().flatten().find_map(|query| attempt(context, query, &window));
    match attempt {
        Some(Attempt::Placed(realigned)) => Ok(realigned),
        Some(Attempt::Applied(range)) => Err(already_applied(context, &range)),
        Some(Attempt::Ambiguous(places)) => {
            let remedy = "copy it exactly from the right one, with more lines around it";
            Err(ambiguous(context, what, places.into_iter(), remedy))
        }
        None => {
            let miss = Miss::find(context, query, window);
            let suggestion = miss.passage_to_correct().and_then(|passage| {
                suggestion::suggest(context, &LineEdit::of(unnumbered, context.text)?, passage)
            });
            Err(miss.refusal(what, suggestion))
        }
    }
}

fn attempt(context: &EditContext<'_>, query: &Query<'_>, window: &Range<usize>) -> Option<Attempt> {
    if context.options.exact {
        return None;
    }
    let edit = LineEdit::of(query, context.text)?;
    let block = edit.block();
    let matches = block.find(context.text, window.clone()).take(MAX_CANDIDATES + 1);
    let fit_at = |range| {
        let alignment = align_match(&edit.old, context.text, range);
        Fit::new(context, &edit, alignment, NeighbourRule::MustMatch)
    };
    let fits: Vec<Fit<'_>> = matches.map(fit_at).collect();
    let attempt = if !fits.is_empty() {
        decide(context, &edit, &fits, How::Layout)
    } else {
        comments::place(context, &edit, window)
            .or_else(|| gaps::place(context, &edit, window.clone()))
    }?;
    // If the new text stands elsewhere with its context, this is a look-alike of the right place.
    let is_applied_elsewhere = || {
        edit.has_context()
            && !context.options.force.already_applied
            && only_place_of_new(context, query, window.clone()).is_some()
    };
    (matches!(attempt, Attempt::Applied(_)) || !is_applied_elsewhere()).then_some(attempt)
}

/// Takes the only one of `fits`, if the edit can be written there.
fn decide(
    context: &EditContext<'_>,
    edit: &LineEdit<'_>,
    fits: &[Fit<'_>],
    how: How,
) -> Option<Attempt> {
    // A place where the edit cannot be written is still a rival for one where it can.
    let splices = fits.iter().find_map(Fit::splices)?;
    let [fit] = fits else {
        return Some(Attempt::Ambiguous(fits.iter().map(Fit::range).collect()));
    };
    let range = fit.range();
    let changes_nothing = splices.is_empty() && !edit.changes.is_empty();
    if (changes_nothing && !context.options.force.already_applied)
        || is_added_already(context, edit, &range)
    {
        return Some(Attempt::Applied(range));
    }
    Some(Attempt::Placed(Realigned { range, how, splices, warning: None }))
}

/// Whether the edit only adds lines, and all of its new text already stands around `place`.
fn is_added_already(context: &EditContext<'_>, edit: &LineEdit<'_>, place: &Range<usize>) -> bool {
    let only_adds = edit.removed().next().is_none() && edit.added().next().is_some();
    if !only_adds || context.options.force.already_applied {
        return false;
    }
    let (text, new) = (context.text, Block::new(edit.new.iter().copied(), edit.open_ends()));
    let window =
        text.back(place.start, new.max_height())..text.forward(place.end, new.max_height());
    new.find(text, window).any(|found| found.start <= place.start && place.end <= found.end)
}

/// Whether half of the lines that the edit adds stand near `place` already, as after an earlier
/// attempt at the same change. Lines that it only moves, and lone brackets, say nothing.
fn repeats_nearby_lines(
    context: &EditContext<'_>,
    edit: &LineEdit<'_>,
    place: &Range<usize>,
) -> bool {
    let (added, removed) = (KeyedLines::new(edit.added()), KeyedLines::new(edit.removed()));
    let removed: HashSet<&[u8]> = removed.all_keys().into_iter().collect();
    let mut added = added.all_keys();
    added.retain(|key| has_words(key) && !removed.contains(key));

    let (text, reach) = (context.text, NEARBY + edit.new.len());
    let nearby = text.within(text.back(place.start, reach)..text.forward(place.end, reach));
    let nearby = KeyedLines::new(nearby);
    let nearby: HashSet<&[u8]> = nearby.all_keys().into_iter().collect();
    let repeated = added.iter().filter(|key| nearby.contains(*key)).count();
    repeated > 0 && 2 * repeated >= added.len() && !context.options.force.already_applied
}

/// The first place in `window` that has the old text in some layout, apart from sorted `places`.
pub(super) fn other_place<'p>(
    context: &EditContext<'_>,
    query: &Query<'_>,
    window: Range<usize>,
    places: impl Iterator<Item = &'p Range<usize>>,
) -> Option<Range<usize>> {
    let block = LineEdit::of(query, context.text)?.block();
    let mut places = places.peekable();
    block.find(context.text, window).find(|found| {
        while places.next_if(|place| place.end <= found.start).is_some() {}
        places.peek().is_none_or(|place| found.end <= place.start)
    })
}
