//! The `hunks` operation: every hunk is placed in the same text, and then all are written.

mod anchors;
mod by_line;
mod in_order;

use std::ops::Range;

use super::applied;
use super::document::Document;
use super::line_ends::keep_open_end;
use super::numbered::insertion;
use super::rewrite::Rewrite;
use super::scene::{Context, Outcome, Scene};
use crate::diff::Run;
use crate::error::refuse;
use crate::locate::{Found, Query, Tier};
use crate::request::Sides;
use crate::text::lines::Lines;
use crate::text::splice::Splice;
use crate::{How, Hunk, HunkStyle, Reason, Result, ToolError};

/// A hunk that is ready to be searched for.
struct Sought<'a> {
    index: usize,
    hunk: &'a Hunk,
    sides: &'a Sides,
    query: Query<'a>,
}

impl Sought<'_> {
    fn has_old_lines(&self) -> bool {
        !self.sides.old.is_empty()
    }

    fn is_at_end(&self) -> bool {
        self.hunk.at_end || self.sides.final_newline.is_some()
    }

    /// What messages call it.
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

    fn blame(&self, error: ToolError) -> ToolError {
        error.or_data("hunk", self.index)
    }
}

/// The place of a hunk that has no old lines.
fn between_lines(offset: usize) -> Found {
    Found { range: offset..offset, how: How::Exact, reindented: false }
}

pub(super) fn place(
    document: &mut Document,
    context: &Context<'_>,
    style: HunkStyle,
    hunks: &[Hunk],
) -> Result<Outcome> {
    let sides = hunks.iter().map(|hunk| Sides::of(&hunk.body)).collect::<Result<Vec<_>, _>>();
    let sides = sides.map_err(|problem| ToolError::new(Reason::Malformed, problem))?;
    let scene = &Scene::new(document, context, sides.first().map_or(&[], |first| &first.old));
    // A diff's hunks at their lines need no pass, but the text after earlier edits does.
    if !scene.document.splices().is_empty() {
        scene.document.count_pass()?;
    }
    let sought = hunks.iter().zip(&sides).enumerate().map(|(index, (hunk, sides))| {
        let query = Query::new(&sides.old, &sides.new, true, context.last_tier(Tier::Gutter));
        Sought { index, hunk, sides, query }
    });
    let sought: Vec<Sought<'_>> = sought.collect();
    let places = match style {
        HunkStyle::Patch => in_order::place(scene, &sought)?,
        HunkStyle::Diff => by_line::place(scene, &sought)?,
    };

    let mut outcome = Outcome { is_byte_for_byte: style == HunkStyle::Diff, ..Outcome::default() };
    let mut end_is_written = false;
    for (sought, found) in sought.iter().zip(&places) {
        outcome.record(scene, found);
        check_not_applied(scene, sought, found).map_err(|error| sought.blame(error))?;
        if is_verbatim(scene, sought, found, style) {
            outcome.splices.extend(verbatim(sought.sides, found.range.start));
            end_is_written |= sought.sides.final_newline.is_some();
        } else {
            fit(scene, sought, found, &mut outcome.splices)?;
            outcome.is_byte_for_byte = false;
            outcome.final_newline = sought.sides.final_newline.or(outcome.final_newline);
        }
    }
    outcome.splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    if let Some([_, later]) =
        outcome.splices.array_windows().find(|[a, b]| a.range.end > b.range.start)
    {
        let [line, _] = scene.document.line_span(&later.range);
        refuse!(Overlap, "two hunks change line {line}; merge them into one");
    }
    if !end_is_written {
        keep_open_end(scene.text, &mut outcome.splices);
    }
    Ok(outcome)
}

fn check_not_applied(scene: &Scene<'_>, sought: &Sought<'_>, found: &Found) -> Result<()> {
    applied::check_reads_as_new(scene, &sought.query, found)?;
    // With context on both sides, added lines that are already there would have broken the match.
    let Sides { old, changes, .. } = sought.sides;
    let is_at_an_edge =
        |[at, _]: &[Range<usize>; 2]| at.is_empty() && (at.start == 0 || at.end == old.len());
    if sought.has_old_lines() && changes.iter().all(is_at_an_edge) {
        applied::check_added_before(scene, &sought.query, std::slice::from_ref(found))?;
    }
    Ok(())
}

fn is_verbatim(scene: &Scene<'_>, sought: &Sought<'_>, found: &Found, style: HunkStyle) -> bool {
    let Sides { old, new, .. } = sought.sides;
    // One open line says nothing about the line ends that the sender saw.
    let shows_line_ends = old.contains(&b'\n') || new.contains(&b'\r') || !scene.haystack.has_cr();
    sought.has_old_lines()
        && scene.text.bytes[found.range.clone()] == **old
        && (scene.context.exact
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
    scene: &Scene<'_>,
    sought: &Sought<'_>,
    found: &Found,
    splices: &mut Vec<Splice>,
) -> Result<()> {
    if !sought.has_old_lines() {
        splices.extend(insertion(scene.text, scene.context, found.range.start, &sought.sides.new));
        return Ok(());
    }
    let query = sought.query.as_matched(found);
    let (mut old, new) = (Lines::new(query.old()), Lines::new(query.new_text()));
    if found.how == How::Exact && scene.text.terminator == b'\n' {
        // A lone CR that matched literally is content.
        old = Lines::at_lf(old.bytes);
    }
    let stated = stated_runs(sought.sides);
    let lines_agree = |matched: Lines<'_>, sent| matched.count() == Lines::at_lf(sent).count();
    let stated = (lines_agree(old, &sought.sides.old) && lines_agree(new, &sought.sides.new))
        .then_some(&stated[..]);
    Rewrite::of_changes(scene.text, old, new.bytes, true, stated).splice(found, usize::MAX, splices)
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
