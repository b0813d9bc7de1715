//! The `hunks` operation: every hunk is placed in the same text, and then all are written.

mod anchors;
mod by_line;
mod in_order;
mod past_end;
mod reordered;
mod rewritten;

use std::ops::Range;

use super::applied;
use super::context::{EditContext, FileOptions, Outcome};
use super::document::Document;
use super::line_ends::keep_open_end;
use super::numbered::insertion;
use super::realign::{self, Realigned};
use super::refusal::{is_surely_applied, missed};
use super::rewrite::Rewrite;
use crate::diff::Run;
use crate::error::refuse;
use crate::locate::{Found, Query, Tier};
use crate::request::Sides;
use crate::text::lines::Lines;
use crate::text::splice::Splice;
use crate::{How, Hunk, HunkStyle, Reason, Result, ToolError};

/// A hunk that is ready to be searched for.
struct HunkQuery<'a> {
    index: usize,
    is_last: bool,
    source: &'a Hunk,
    sides: &'a Sides,
    query: Query<'a>,
}

impl HunkQuery<'_> {
    fn has_old_lines(&self) -> bool {
        !self.sides.old.is_empty()
    }

    fn is_at_end(&self) -> bool {
        self.source.at_end || self.sides.final_newline.is_some()
    }

    /// Names the hunk's old text in a message.
    fn name(&self) -> String {
        format!("the old text of hunk {}", self.index + 1)
    }

    /// The lines from `from` on in which it may lie.
    fn window(&self, text: Lines<'_>, from: usize) -> Range<usize> {
        let len = text.bytes.len();
        if !self.is_at_end() {
            return from..len;
        }
        from.max(text.back(len, self.query.height() - usize::from(text.is_open_ended())))..len
    }

    /// Tries the last tiers on the lines from `from` on, once the others have missed.
    fn realign(&self, context: &EditContext<'_>, from: usize) -> Result<Place> {
        let (text, name) = (context.text, self.name());
        let miss = || missed(context, &self.query, self.window(text, from), &name);
        // That reading of the hunk needs less forgiveness, and `place` tries it next.
        if self.is_last && past_end::ends_the_file(context, self.source) {
            return Err(miss());
        }
        match realign::place(context, &self.query, from..text.bytes.len(), &name) {
            Ok(place)
                if self.is_at_end() && !text.bytes[place.range.end..].trim_ascii().is_empty() =>
            {
                Err(miss())
            }
            Ok(place) => Ok(Place::Realigned(place)),
            Err(refusal) => Place::unless_applied(context, refusal),
        }
    }

    /// Adds the hunk's index to `error`.
    fn tag_error(&self, error: ToolError) -> ToolError {
        error.or_data("hunk", self.index)
    }
}

/// Where a hunk goes.
enum Place {
    Found(Found),
    Realigned(Realigned),
    /// Nowhere, since it is already applied. This is its refusal.
    Applied(ToolError),
}

impl Place {
    /// The place of a hunk that has no old lines.
    fn between_lines(offset: usize) -> Self {
        Self::Found(Found { range: offset..offset, how: How::Exact, reindented: false })
    }

    /// Lets the other hunks go on if `refusal` only says that this one is applied.
    fn unless_applied(context: &EditContext<'_>, refusal: ToolError) -> Result<Self> {
        if context.options.exact || !is_surely_applied(&refusal) {
            return Err(refusal);
        }
        Ok(Self::Applied(refusal))
    }

    fn range(&self) -> Option<Range<usize>> {
        match self {
            Self::Found(Found { range, .. }) | Self::Realigned(Realigned { range, .. }) => {
                Some(range.clone())
            }
            Self::Applied(_) => None,
        }
    }
}

/// Places `hunks`. If the last one misses, a blank line at its end may lie past the file's end.
pub(super) fn place(
    document: &mut Document,
    options: &FileOptions<'_>,
    style: HunkStyle,
    hunks: &[Hunk],
) -> Result<Outcome> {
    place_as_written(document, options, style, hunks).or_else(|miss| {
        let Some((last, earlier)) = hunks.split_last() else { return Err(miss) };
        let last_missed =
            miss.reason() == Reason::NoMatch && miss.data("hunk") == Some(earlier.len());
        match past_end::without_blank_line(last).filter(|_| last_missed && !options.exact) {
            Some(last) => place_as_written(document, options, style, &[earlier, &[last]].concat())
                .map_err(|error| if error.reason() == Reason::NoMatch { miss } else { error }),
            None => Err(miss),
        }
    })
}

fn place_as_written(
    document: &mut Document,
    options: &FileOptions<'_>,
    style: HunkStyle,
    hunks: &[Hunk],
) -> Result<Outcome> {
    let sides = hunks.iter().map(|hunk| Sides::of(&hunk.body)).collect::<Result<Vec<_>, _>>();
    let sides = sides.map_err(|problem| ToolError::new(Reason::Malformed, problem))?;
    let context =
        &EditContext::new(document, options, sides.first().map_or(&[], |first| &first.old));
    // A diff's hunks at their lines need no pass, but the text after earlier edits does.
    if !context.document.splices().is_empty() {
        context.document.count_pass()?;
    }
    let queries = hunks.iter().zip(&sides).enumerate().map(|(index, (source, sides))| {
        let query = Query::new(&sides.old, &sides.new, true, options.last_tier(Tier::Gutter));
        HunkQuery { index, is_last: index + 1 == hunks.len(), source, sides, query }
    });
    let queries: Vec<HunkQuery<'_>> = queries.collect();
    let places = match style {
        HunkStyle::Patch => reordered::place(context, &queries)?,
        HunkStyle::Diff => by_line::place(context, &queries)?,
    };

    write(context, style, &queries, places)
}

/// Turns each hunk into splices at its place. Those that are already applied are left out.
fn write(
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
