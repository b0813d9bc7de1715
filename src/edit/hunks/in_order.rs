//! Places a patch's hunks: one after the other, each near its anchor or in the only way that fits.

use std::ops::Range;

use super::anchors::Anchors;
use super::{HunkQuery, Place};
use crate::edit::context::EditContext;
use crate::edit::refusal::{already_applied, ambiguous, missed};
use crate::locate::indent::columns;
use crate::locate::{Found, Numbering, Query, Tier, exact};
use crate::text::lines::Lines;
use crate::{How, Reason, Result, ToolError};

/// Where the next hunk may start.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    /// After the previous hunk.
    pub after_hunk: usize,
    /// After its last change, for a hunk that fits only by sharing context lines with it.
    pub after_change: usize,
}

/// A hunk that took the first of perhaps several places.
struct Tentative<'a> {
    hunk: &'a HunkQuery<'a>,
    tier: Tier,
    start: usize,
}

/// Why hunks could not be placed in order.
pub(super) enum Failure {
    /// A hunk or its anchor is in the file, but above the hunk before it.
    OutOfOrder(ToolError),
    Other(ToolError),
}

impl From<ToolError> for Failure {
    fn from(error: ToolError) -> Self {
        Self::Other(error)
    }
}

impl Failure {
    pub fn into_error(self) -> ToolError {
        let (Self::OutOfOrder(error) | Self::Other(error)) = self;
        error
    }

    fn of_hunk(self, hunk: &HunkQuery<'_>) -> Self {
        match self {
            Self::OutOfOrder(error) => Self::OutOfOrder(hunk.tag_error(error)),
            Self::Other(error) => Self::Other(hunk.tag_error(error)),
        }
    }
}

pub(super) fn place(
    context: &EditContext<'_>,
    hunks: &[HunkQuery<'_>],
) -> Result<Vec<Place>, Failure> {
    let text = context.text;
    let mut cursor = Cursor { after_hunk: text.first, after_change: text.first };
    let mut anchors = Anchors::default();
    let mut tentative: Option<Tentative<'_>> = None;
    let mut places = Vec::with_capacity(hunks.len());
    for hunk in hunks {
        let anchor =
            anchors.resolve(context, &hunk.source.anchors, cursor).map_err(|e| e.of_hunk(hunk))?;
        if anchor.is_none() && !hunk.has_old_lines() {
            places.push(Place::between_lines(text.bytes.len()));
            continue;
        }
        let (place, tier) =
            place_one(context, hunk, anchor, cursor).map_err(|e| e.of_hunk(hunk))?;
        // Such a search stopped at its match, and the next one starts there.
        let went_straight_on = matches!(&place, Place::Found(found)
            if anchor.is_none() && found.how <= How::LineEnds && found.range.start >= cursor.after_hunk);
        if !went_straight_on {
            context.document.count_pass().map_err(|error| hunk.tag_error(error))?;
        }
        if let Some(range) = place.range() {
            // Each hunk took its earliest place. If none can move up to the next, that is the
            // only way.
            let next_start =
                anchor.filter(|&line| line >= cursor.after_hunk).unwrap_or(range.start);
            let this = tier.map(|tier| Tentative { hunk, tier, start: range.start });
            if let Some(previous) = std::mem::replace(&mut tentative, this) {
                previous.check_is_alone(context, next_start)?;
            }
            if range.end >= cursor.after_hunk {
                let after_change = match &place {
                    Place::Realigned(realigned) => realigned.end_of_changes(),
                    _ => text.forward(range.start, lines_up_to_last_change(hunk)),
                };
                cursor = Cursor { after_hunk: range.end, after_change };
            }
        }
        places.push(place);
    }
    if let Some(last) = tentative {
        last.check_is_alone(context, text.bytes.len())?;
    }
    Ok(places)
}

fn lines_up_to_last_change(hunk: &HunkQuery<'_>) -> usize {
    let end = hunk.sides.changes.last().map_or(0, |[old, _]| old.end);
    Lines::at_lf(&hunk.sides.old[..end]).count()
}

/// The hunk's place, and its tier if it only took the earliest of perhaps several.
fn place_one(
    context: &EditContext<'_>,
    hunk: &HunkQuery<'_>,
    anchor: Option<usize>,
    cursor: Cursor,
) -> Result<(Place, Option<Tier>), Failure> {
    let text = context.text;
    let placed = match anchor {
        Some(line) if !hunk.has_old_lines() => {
            let offset = if hunk.is_at_end() { text.bytes.len() } else { text.forward(line, 1) };
            Some((Place::between_lines(offset), None))
        }
        Some(line) => near_anchor(context, hunk, line, cursor)?.map(|place| (place, None)),
        None => earliest(context, hunk, cursor).map(|(tier, it)| (Place::Found(it), Some(tier))),
    };
    placed.map_or_else(|| Ok((after_miss(context, hunk, anchor, cursor)?, None)), Ok)
}

impl Tentative<'_> {
    fn check_is_alone(&self, context: &EditContext<'_>, before: usize) -> Result<()> {
        let ranges = |end: usize| {
            let matches = self.hunk.query.matches(
                &context.haystack,
                self.start..end.max(self.start),
                self.tier,
            );
            matches.map(|found| found.range)
        };
        if ranges(before).nth(1).is_none() {
            return Ok(());
        }
        let remedy = "add context lines, or an `@@` anchor that names a line above the right one";
        Err(self.hunk.tag_error(ambiguous(context, &self.hunk.name(), ranges(before), remedy)))
    }
}

fn earliest(
    context: &EditContext<'_>,
    hunk: &HunkQuery<'_>,
    cursor: Cursor,
) -> Option<(Tier, Found)> {
    let first_in = |window: Range<usize>| {
        let (tier, mut matches) = hunk.query.decide(&context.haystack, window)?;
        Some((tier, matches.next()?))
    };
    let [ahead, sharing] =
        [cursor.after_hunk, cursor.after_change].map(|from| hunk.window(context.text, from));
    let shared = || (sharing != ahead).then(|| first_in(sharing.clone())).flatten();
    first_in(ahead.clone()).or_else(shared)
}

fn near_anchor(
    context: &EditContext<'_>,
    hunk: &HunkQuery<'_>,
    anchor: usize,
    cursor: Cursor,
) -> Result<Option<Place>> {
    let [ahead, sharing] = [cursor.after_hunk, cursor.after_change]
        .map(|from| hunk.window(context.text, from.max(anchor)));
    let is_in_shared_context = (cursor.after_change..cursor.after_hunk).contains(&anchor);
    let windows = if is_in_shared_context { [&sharing, &ahead] } else { [&ahead, &sharing] };
    let nearest = windows.into_iter().find_map(|window| {
        Some((window.start, nearest_at_any_tier(context, &hunk.query, window.clone())?))
    });
    let Some((from, found)) = nearest else { return Ok(None) };
    let Some(applied) = new_text_in(context, hunk, from..found.range.start) else {
        return Ok(Some(Place::Found(found)));
    };
    let mut refusal = already_applied(context, &applied.range);
    // While the old text is still in the anchor's own block, it may be what the hunk means.
    let mut depths = (context.text.within(anchor..found.range.end))
        .filter(|line| !line.is_blank())
        .map(|line| columns(line.indent()));
    if depths.next().is_some_and(|own| depths.all(|depth| depth > own)) {
        refusal = refusal.with_candidates([context.document.line_number(found.range.start)]);
    }
    Place::unless_applied(context, refusal).map(Some)
}

/// The first place in `window` that has the hunk's new text, if that shows it to be applied.
fn new_text_in(
    context: &EditContext<'_>,
    hunk: &HunkQuery<'_>,
    window: Range<usize>,
) -> Option<Found> {
    let (old, new) = (Lines::at_lf(&hunk.sides.old), &hunk.sides.new[..]);
    let is_part_of_old = new.is_empty() || exact::whole_lines(old, old.all(), new).next().is_some();
    if is_part_of_old || context.options.force.already_applied {
        return None;
    }
    let new = Query::new(new, new, true, context.options.last_tier(Tier::Unicode));
    nearest_at_any_tier(context, &new, window)
}

fn nearest_at_any_tier(
    context: &EditContext<'_>,
    query: &Query<'_>,
    mut window: Range<usize>,
) -> Option<Found> {
    let mut nearest: Option<Found> = None;
    for tier in query.tiers() {
        let first = query.matches(&context.haystack, window.clone(), tier).next();
        if let Some(found) =
            first.filter(|f| nearest.as_ref().is_none_or(|n| f.range.start < n.range.start))
        {
            window.end = found.range.end;
            nearest = Some(found);
        }
    }
    nearest
}

/// For a hunk that is not where it must be: tells one that is out of order from one that needs
/// the last tiers, and from one that is nowhere.
fn after_miss(
    context: &EditContext<'_>,
    hunk: &HunkQuery<'_>,
    anchor: Option<usize>,
    cursor: Cursor,
) -> Result<Place, Failure> {
    let (text, floor) = (context.text, anchor.unwrap_or(context.text.first));
    let searched = hunk.window(text, floor.max(cursor.after_change));
    let first_from = |from: usize| {
        let window = Some(from..text.bytes.len()).filter(|window| *window != searched)?;
        Some(hunk.query.decide(&context.haystack, window)?.1.next()?.range)
    };
    let misplaced = |range: Range<usize>| {
        let line = context.document.line_number(range.start);
        let rule = match hunk.is_at_end() {
            true => "it must be at the end of the file",
            false => "hunks must come in the order of the file, each at or below its anchor",
        };
        let error = missed(context, &hunk.query, text.all(), &hunk.name());
        error.recast(Reason::NoMatch, format!("{} is at line {line}, but {rule}", hunk.name()))
    };
    if let Some(range) = first_from(floor) {
        // If the new text stands where the order says, the match above is only a look-alike.
        let is_applied = new_text_in(context, hunk, searched.clone()).is_some();
        let error = misplaced(range);
        return Err(if is_applied || hunk.is_at_end() {
            error.into()
        } else {
            Failure::OutOfOrder(error)
        });
    }
    match hunk.realign(context, floor) {
        Ok(place) => match place.range().filter(|range| range.start < cursor.after_change) {
            Some(range) => Err(Failure::OutOfOrder(misplaced(range))),
            None => Ok(place),
        },
        Err(miss) if miss.reason() == Reason::NoMatch && floor > text.first => {
            Err(first_from(text.first).map_or(miss, misplaced).into())
        }
        Err(refusal) => Err(refusal.into()),
    }
}
