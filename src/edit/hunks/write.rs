//! Writes hunks at their places, once it is known that they do not repeat what is there.

use std::ops::Range;

use super::{HunkQuery, Place, rewritten};
use crate::diff::Run;
use crate::edit::applied;
use crate::edit::context::{EditContext, Outcome};
use crate::edit::line_ends::keep_open_end;
use crate::edit::numbered::insertion;
use crate::edit::rewrite::Rewrite;
use crate::error::refuse;
use crate::locate::{Found, Query, Tier};
use crate::request::Sides;
use crate::text::lines::Lines;
use crate::text::splice::Splice;
use crate::{How, HunkStyle, Result};

/// Turns each hunk into splices at its place. Those that are already applied are left out.
pub(super) fn write(
    context: &EditContext<'_>,
    style: HunkStyle,
    hunks: &[HunkQuery<'_>],
    places: Vec<Place>,
) -> Result<Outcome> {
    let mut outcome = Outcome { is_byte_for_byte: style == HunkStyle::Diff, ..Outcome::default() };
    let (mut end_is_written, mut furthest) = (false, 0);
    for (hunk, place) in hunks.iter().zip(places) {
        let place = checked(context, hunk, place).map_err(|error| hunk.tag_error(error))?;
        let start = place.range().filter(|_| hunk.has_old_lines()).map(|range| range.start);
        let is_reordered = style == HunkStyle::Patch && start.is_some_and(|at| at < furthest);
        furthest = furthest.max(start.unwrap_or_default());
        let mut is_fitted = true;
        match place {
            Place::Applied(refusal) => {
                outcome.report.skipped.push(hunk.tag_error(refusal));
                continue;
            }
            Place::Realigned(realigned) => realigned.add_to(&mut outcome, context),
            Place::Found(found) => {
                let how = if is_reordered { How::Reordered } else { found.how };
                outcome.record_range(context, &found.range, how);
                is_fitted = !is_verbatim(context, hunk, &found, style);
                if is_fitted {
                    fit(context, hunk, &found, &mut outcome.splices)?;
                } else {
                    outcome.splices.extend(verbatim(hunk.sides, found.range.start));
                    end_is_written |= hunk.sides.final_newline.is_some();
                }
            }
        }
        if is_fitted {
            outcome.is_byte_for_byte = false;
            outcome.final_newline = hunk.sides.final_newline.or(outcome.final_newline);
        }
    }
    if !hunks.is_empty() && outcome.report.skipped.len() == hunks.len() {
        return Err(outcome.report.skipped.swap_remove(0));
    }
    outcome.splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    if let Some([_, later]) =
        outcome.splices.array_windows().find(|[a, b]| a.range.end > b.range.start)
    {
        let [line, _] = context.document.line_span(&later.range);
        refuse!(Overlap, "two hunks change line {line}; merge them into one");
    }
    if !end_is_written {
        keep_open_end(context.text, &mut outcome.splices);
    }
    Ok(outcome)
}

/// `place`, unless the hunk would repeat there what the file already has.
fn checked(context: &EditContext<'_>, hunk: &HunkQuery<'_>, place: Place) -> Result<Place> {
    let Place::Found(found) = &place else { return Ok(place) };
    if !hunk.has_old_lines() {
        return rewritten::check(context, hunk, found.range.start).map(|()| place);
    }
    match check_not_applied(context, hunk, found) {
        Ok(()) => Ok(place),
        Err(refusal) => Place::unless_applied(context, refusal),
    }
}

fn check_not_applied(context: &EditContext<'_>, hunk: &HunkQuery<'_>, found: &Found) -> Result<()> {
    applied::check_reads_as_new(context, &hunk.query, found)?;
    let Sides { old, new, changes, .. } = hunk.sides;
    if !changes.iter().all(|[removed, _]| removed.is_empty()) {
        return Ok(());
    }
    // A diff that adds one more to a run of equal lines has its new text in the file beforehand.
    // So at its stated line, only several added lines that start right there show a repeat.
    let is_at_an_edge = |[at, _]: &[Range<usize>; 2]| at.start == 0 || at.end == old.len();
    let is_at_stated_line =
        || hunk.source.line == Some(context.document.line_span(&found.range)[0]);
    let starts_new = || {
        let new = Query::new(new, new, true, context.options.last_tier(Tier::LineEnds));
        new.height() > hunk.query.height() + 1
            && new.at_line(&context.haystack, found.range.start).is_some()
    };
    if changes.iter().all(is_at_an_edge) || !is_at_stated_line() || starts_new() {
        applied::check_added_before(context, &hunk.query, std::slice::from_ref(found))?;
    }
    Ok(())
}

fn is_verbatim(
    context: &EditContext<'_>,
    hunk: &HunkQuery<'_>,
    found: &Found,
    style: HunkStyle,
) -> bool {
    let Sides { old, new, .. } = hunk.sides;
    // One open line says nothing about the line ends that the sender saw.
    let shows_line_ends =
        old.contains(&b'\n') || new.contains(&b'\r') || !context.haystack.has_cr();
    hunk.has_old_lines()
        && context.text.bytes[found.range.clone()] == **old
        && (context.options.exact
            || old.contains(&b'\r')
            || (style == HunkStyle::Diff && shows_line_ends))
}

fn verbatim(sides: &Sides, start: usize) -> impl Iterator<Item = Splice> {
    let changes = sides.changes.iter();
    changes.map(move |[old, new]| {
        Splice::new(start + old.start..start + old.end, &sides.new[new.clone()])
    })
}

fn fit(
    context: &EditContext<'_>,
    hunk: &HunkQuery<'_>,
    found: &Found,
    splices: &mut Vec<Splice>,
) -> Result<()> {
    if !hunk.has_old_lines() {
        splices.extend(insertion(
            context.text,
            context.options,
            found.range.start,
            &hunk.sides.new,
        ));
        return Ok(());
    }
    let query = hunk.query.as_matched(found);
    let (mut old, new) = (Lines::new(query.old()), Lines::new(query.new_text()));
    if found.how == How::Exact && context.text.terminator == b'\n' {
        // A lone CR that matched literally is content.
        old = Lines::at_lf(old.bytes);
    }
    let stated = stated_runs(hunk.sides);
    let lines_agree = |matched: Lines<'_>, sent| matched.count() == Lines::at_lf(sent).count();
    let stated = (lines_agree(old, &hunk.sides.old) && lines_agree(new, &hunk.sides.new))
        .then_some(&stated[..]);
    Rewrite::of_changes(context.text, old, new.bytes, true, stated).splice(
        found,
        usize::MAX,
        splices,
    )
}

/// The hunk's runs of `-` and `+` lines, as line indices.
fn stated_runs(sides: &Sides) -> Vec<Run> {
    let mut reached = [(0, 0); 2];
    let mut line_at = |side: usize, text: &[u8], offset: usize| {
        let (from, line) = reached[side];
        reached[side] = (offset, line + Lines::at_lf(&text[from..offset]).count());
        reached[side].1
    };
    let runs = sides.changes.iter().map(|[old, new]| Run {
        old: line_at(0, &sides.old, old.start)..line_at(0, &sides.old, old.end),
        new: line_at(1, &sides.new, new.start)..line_at(1, &sides.new, new.end),
    });
    runs.collect()
}
