//! Places a patch's hunks: one after the other, each near its anchor or in the only way that fits.

use std::ops::Range;

use super::anchors::Anchors;
use super::{Sought, between_lines};
use crate::edit::refusal::{already_applied, ambiguous, missed};
use crate::edit::scene::Scene;
use crate::locate::{Found, Query, Tier, exact};
use crate::text::lines::Lines;
use crate::{How, Result};

/// Where the next hunk may start.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    /// After the previous hunk.
    pub after_hunk: usize,
    /// After its last change, for a hunk that fits only by sharing context lines with it.
    pub after_change: usize,
}

/// A hunk that took the first of perhaps several places.
struct Unsettled<'a> {
    sought: &'a Sought<'a>,
    tier: Tier,
    start: usize,
}

pub(super) fn place(scene: &Scene<'_>, hunks: &[Sought<'_>]) -> Result<Vec<Found>> {
    let text = scene.text;
    let mut cursor = Cursor { after_hunk: text.first, after_change: text.first };
    let mut anchors = Anchors::default();
    let mut unsettled: Option<Unsettled<'_>> = None;
    let mut places = Vec::with_capacity(hunks.len());
    for sought in hunks {
        let anchor =
            anchors.resolve(scene, &sought.hunk.anchors, cursor).map_err(|e| sought.blame(e))?;
        let (found, tier) = match anchor {
            None if !sought.has_old_lines() => {
                places.push(between_lines(text.bytes.len()));
                continue;
            }
            Some(line) if !sought.has_old_lines() => {
                let offset =
                    if sought.is_at_end() { text.bytes.len() } else { text.forward(line, 1) };
                (between_lines(offset), None)
            }
            Some(line) => {
                (near_anchor(scene, sought, line, cursor).map_err(|e| sought.blame(e))?, None)
            }
            None => earliest(scene, sought, cursor).map_err(|e| sought.blame(e))?,
        };
        // Otherwise the search stopped at the match, and the next one starts there.
        if anchor.is_some() || found.how > How::LineEnds || found.range.start < cursor.after_hunk {
            scene.document.count_pass().map_err(|error| sought.blame(error))?;
        }
        // Each hunk took its earliest place. If none can move up to the next, that is the only way.
        let next_start =
            anchor.filter(|&line| line >= cursor.after_hunk).unwrap_or(found.range.start);
        let this = tier.map(|tier| Unsettled { sought, tier, start: found.range.start });
        if let Some(previous) = std::mem::replace(&mut unsettled, this) {
            previous.check_is_alone(scene, next_start)?;
        }
        if found.range.end >= cursor.after_hunk {
            let context = sought.sides.changes.last().map_or(0, |[old, _]| old.end);
            let changed_lines = Lines::at_lf(&sought.sides.old[..context]).count();
            let after_change = text.forward(found.range.start, changed_lines);
            cursor = Cursor { after_hunk: found.range.end, after_change };
        }
        places.push(found);
    }
    if let Some(last) = unsettled {
        last.check_is_alone(scene, text.bytes.len())?;
    }
    Ok(places)
}

impl Unsettled<'_> {
    fn check_is_alone(&self, scene: &Scene<'_>, before: usize) -> Result<()> {
        let starts = |end: usize| {
            let matches = self.sought.query.matches(
                &scene.haystack,
                self.start..end.max(self.start),
                self.tier,
            );
            matches.map(|found| found.range.start)
        };
        if starts(before).nth(1).is_none() {
            return Ok(());
        }
        let remedy = "add context lines, or an `@@` anchor that names a line above the right one";
        Err(self.sought.blame(ambiguous(scene, &self.sought.name(), starts(before), remedy)))
    }
}

fn earliest(
    scene: &Scene<'_>,
    sought: &Sought<'_>,
    cursor: Cursor,
) -> Result<(Found, Option<Tier>)> {
    let first_in = |window: Range<usize>| {
        let (tier, mut matches) = sought.query.decide(&scene.haystack, window)?;
        Some((matches.next()?, Some(tier)))
    };
    let [ahead, sharing] =
        [cursor.after_hunk, cursor.after_change].map(|from| sought.window(scene.text, from));
    let shared = || (sharing != ahead).then(|| first_in(sharing.clone())).flatten();
    first_in(ahead.clone()).or_else(shared).ok_or_else(|| miss(scene, sought, sharing.clone()))
}

fn near_anchor(
    scene: &Scene<'_>,
    sought: &Sought<'_>,
    anchor: usize,
    cursor: Cursor,
) -> Result<Found> {
    let [ahead, sharing] = [cursor.after_hunk, cursor.after_change]
        .map(|from| sought.window(scene.text, from.max(anchor)));
    let is_in_shared_context = (cursor.after_change..cursor.after_hunk).contains(&anchor);
    let windows = if is_in_shared_context { [&sharing, &ahead] } else { [&ahead, &sharing] };
    let nearest = windows.into_iter().find_map(|window| {
        Some((window.start, nearest_at_any_tier(scene, &sought.query, window.clone())?))
    });
    let (from, found) = nearest.ok_or_else(|| miss(scene, sought, sharing.clone()))?;

    let (old, new) = (Lines::at_lf(&sought.sides.old), &sought.sides.new[..]);
    let is_part_of_old = new.is_empty() || exact::whole_lines(old, old.all(), new).next().is_some();
    if !is_part_of_old && !scene.context.force.already_applied {
        let new = Query::new(new, new, true, scene.context.last_tier(Tier::Unicode));
        if let Some(applied) = nearest_at_any_tier(scene, &new, from..found.range.start) {
            return Err(already_applied(scene, &applied.range));
        }
    }
    Ok(found)
}

fn nearest_at_any_tier(
    scene: &Scene<'_>,
    query: &Query<'_>,
    mut window: Range<usize>,
) -> Option<Found> {
    let mut nearest: Option<Found> = None;
    for tier in query.tiers() {
        let first = query.matches(&scene.haystack, window.clone(), tier).next();
        if let Some(found) =
            first.filter(|f| nearest.as_ref().is_none_or(|n| f.range.start < n.range.start))
        {
            window.end = found.range.end;
            nearest = Some(found);
        }
    }
    nearest
}

/// Tells a hunk that is out of order from one that is nowhere.
fn miss(scene: &Scene<'_>, sought: &Sought<'_>, window: Range<usize>) -> crate::ToolError {
    let elsewhere = (window != scene.text.all())
        .then(|| sought.query.decide(&scene.haystack, scene.text.all()));
    let Some(found) = elsewhere.flatten().and_then(|(_, mut matches)| matches.next()) else {
        return missed(scene, &sought.query, window, &sought.name());
    };
    let [line, _] = scene.document.line_span(&found.range);
    let rule = match sought.is_at_end() {
        true => "it must be at the end of the file",
        false => "hunks must come in the order of the file, each at or below its anchor",
    };
    let error = missed(scene, &sought.query, scene.text.all(), &sought.name());
    error.recast(crate::Reason::NoMatch, format!("{} is at line {line}, but {rule}", sought.name()))
}
