//! Places a patch's hunks: one after the other, each near its anchor or in the only way that fits.

use std::ops::Range;

use super::anchors::Anchors;
use super::{HunkQuery, between_lines};
use crate::edit::context::EditContext;
use crate::edit::refusal::{already_applied, ambiguous, missed};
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
struct Tentative<'a> {
    hunk: &'a HunkQuery<'a>,
    tier: Tier,
    start: usize,
}

pub(super) fn place(context: &EditContext<'_>, hunks: &[HunkQuery<'_>]) -> Result<Vec<Found>> {
    let text = context.text;
    let mut cursor = Cursor { after_hunk: text.first, after_change: text.first };
    let mut anchors = Anchors::default();
    let mut tentative: Option<Tentative<'_>> = None;
    let mut places = Vec::with_capacity(hunks.len());
    for hunk in hunks {
        let anchor = anchors
            .resolve(context, &hunk.source.anchors, cursor)
            .map_err(|e| hunk.tag_error(e))?;
        let (found, tier) = match anchor {
            None if !hunk.has_old_lines() => {
                places.push(between_lines(text.bytes.len()));
                continue;
            }
            Some(line) if !hunk.has_old_lines() => {
                let offset =
                    if hunk.is_at_end() { text.bytes.len() } else { text.forward(line, 1) };
                (between_lines(offset), None)
            }
            Some(line) => {
                (near_anchor(context, hunk, line, cursor).map_err(|e| hunk.tag_error(e))?, None)
            }
            None => earliest(context, hunk, cursor).map_err(|e| hunk.tag_error(e))?,
        };
        // Otherwise the search stopped at the match, and the next one starts there.
        if anchor.is_some() || found.how > How::LineEnds || found.range.start < cursor.after_hunk {
            context.document.count_pass().map_err(|error| hunk.tag_error(error))?;
        }
        // Each hunk took its earliest place. If none can move up to the next, that is the only way.
        let next_start =
            anchor.filter(|&line| line >= cursor.after_hunk).unwrap_or(found.range.start);
        let this = tier.map(|tier| Tentative { hunk, tier, start: found.range.start });
        if let Some(previous) = std::mem::replace(&mut tentative, this) {
            previous.check_is_alone(context, next_start)?;
        }
        if found.range.end >= cursor.after_hunk {
            let last_change_end = hunk.sides.changes.last().map_or(0, |[old, _]| old.end);
            let changed_lines = Lines::at_lf(&hunk.sides.old[..last_change_end]).count();
            let after_change = text.forward(found.range.start, changed_lines);
            cursor = Cursor { after_hunk: found.range.end, after_change };
        }
        places.push(found);
    }
    if let Some(last) = tentative {
        last.check_is_alone(context, text.bytes.len())?;
    }
    Ok(places)
}

impl Tentative<'_> {
    fn check_is_alone(&self, context: &EditContext<'_>, before: usize) -> Result<()> {
        let starts = |end: usize| {
            let matches = self.hunk.query.matches(
                &context.haystack,
                self.start..end.max(self.start),
                self.tier,
            );
            matches.map(|found| found.range.start)
        };
        if starts(before).nth(1).is_none() {
            return Ok(());
        }
        let remedy = "add context lines, or an `@@` anchor that names a line above the right one";
        Err(self.hunk.tag_error(ambiguous(context, &self.hunk.name(), starts(before), remedy)))
    }
}

fn earliest(
    context: &EditContext<'_>,
    hunk: &HunkQuery<'_>,
    cursor: Cursor,
) -> Result<(Found, Option<Tier>)> {
    let first_in = |window: Range<usize>| {
        let (tier, mut matches) = hunk.query.decide(&context.haystack, window)?;
        Some((matches.next()?, Some(tier)))
    };
    let [ahead, sharing] =
        [cursor.after_hunk, cursor.after_change].map(|from| hunk.window(context.text, from));
    let shared = || (sharing != ahead).then(|| first_in(sharing.clone())).flatten();
    first_in(ahead.clone()).or_else(shared).ok_or_else(|| miss(context, hunk, sharing.clone()))
}

fn near_anchor(
    context: &EditContext<'_>,
    hunk: &HunkQuery<'_>,
    anchor: usize,
    cursor: Cursor,
) -> Result<Found> {
    let [ahead, sharing] = [cursor.after_hunk, cursor.after_change]
        .map(|from| hunk.window(context.text, from.max(anchor)));
    let is_in_shared_context = (cursor.after_change..cursor.after_hunk).contains(&anchor);
    let windows = if is_in_shared_context { [&sharing, &ahead] } else { [&ahead, &sharing] };
    let nearest = windows.into_iter().find_map(|window| {
        Some((window.start, nearest_at_any_tier(context, &hunk.query, window.clone())?))
    });
    let (from, found) = nearest.ok_or_else(|| miss(context, hunk, sharing.clone()))?;

    let (old, new) = (Lines::at_lf(&hunk.sides.old), &hunk.sides.new[..]);
    let is_part_of_old = new.is_empty() || exact::whole_lines(old, old.all(), new).next().is_some();
    if !is_part_of_old && !context.options.force.already_applied {
        let new = Query::new(new, new, true, context.options.last_tier(Tier::Unicode));
        if let Some(applied) = nearest_at_any_tier(context, &new, from..found.range.start) {
            return Err(already_applied(context, &applied.range));
        }
    }
    Ok(found)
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

/// Tells a hunk that is out of order from one that is nowhere.
fn miss(context: &EditContext<'_>, hunk: &HunkQuery<'_>, window: Range<usize>) -> crate::ToolError {
    let elsewhere = (window != context.text.all())
        .then(|| hunk.query.decide(&context.haystack, context.text.all()));
    let Some(found) = elsewhere.flatten().and_then(|(_, mut matches)| matches.next()) else {
        return missed(context, &hunk.query, window, &hunk.name());
    };
    let [line, _] = context.document.line_span(&found.range);
    let rule = match hunk.is_at_end() {
        true => "it must be at the end of the file",
        false => "hunks must come in the order of the file, each at or below its anchor",
    };
    let error = missed(context, &hunk.query, context.text.all(), &hunk.name());
    error.recast(crate::Reason::NoMatch, format!("{} is at line {line}, but {rule}", hunk.name()))
}
