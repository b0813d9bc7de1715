//! An edit as whole lines: which of them it changes, and which are only context.

use std::ops::Range;

use crate::diff::{Run, changed_runs};
use crate::locate::Query;
use crate::locate::layout::{Block, OpenEnds};
use crate::text::lines::{Line, Lines, lines_replacing};

pub(super) struct LineEdit<'a> {
    pub old: Vec<Line<'a>>,
    pub new: Vec<Line<'a>>,
    /// The changes, each with the blank lines around it. So the lines just outside a change are
    /// context that is not blank: its neighbours.
    pub changes: Vec<Run>,
    /// The ends at which the sender may have cut a line short.
    pub cut: OpenEnds,
}

impl<'a> LineEdit<'a> {
    /// Reads `query` as whole lines, unless it joins lines or changes only blanks at a cut end.
    pub fn of(query: &'a Query<'a>, file: Lines<'_>) -> Option<Self> {
        let old = Lines::new(query.old());
        let new = lines_replacing(file, old, query.new_text());
        if query.is_line_based() {
            let cut = OpenEnds { start: !query.is_whole_lines(), end: false };
            return Self::new(old.iter().collect(), new.iter().collect(), cut);
        }
        let cut = OpenEnds { start: true, end: true };
        Self::new(old.segments(old.all()), new.segments(new.all()), cut)
    }

    pub fn new(old: Vec<Line<'a>>, new: Vec<Line<'a>>, cut: OpenEnds) -> Option<Self> {
        let contents = |lines: &[Line<'a>]| -> Vec<&'a [u8]> {
            lines.iter().map(|line| if line.is_blank() { b"" } else { line.content }).collect()
        };
        let runs = changed_runs(&contents(&old), &contents(&new));
        // A blank piece at a cut end belongs to a line that the edit does not show.
        let changes_first = runs.first().is_some_and(|run| run.old.start == 0);
        let changes_last = runs.last().is_some_and(|run| run.old.end == old.len());
        if (cut.start && changes_first && old.first()?.is_blank())
            || (cut.end && changes_last && old.last()?.is_blank())
        {
            return None;
        }
        let changes = with_blank_lines(&runs, &old);
        Some(Self { old, new, changes, cut })
    }

    /// The old text as a search wants it. Only a line of context may be part of a longer one.
    pub fn block(&self) -> Block<'a> {
        Block::new(self.old.iter().copied(), self.open_ends())
    }

    pub fn open_ends(&self) -> OpenEnds {
        let is_text = |line: Option<&Line<'_>>| line.is_some_and(|line| !line.is_blank());
        let (first, last) = (self.changes.first(), self.changes.last());
        OpenEnds {
            start: self.cut.start
                && is_text(self.old.first())
                && first.is_none_or(|change| change.old.start > 0),
            end: self.cut.end
                && is_text(self.old.last())
                && last.is_none_or(|change| change.old.end < self.old.len()),
        }
    }

    /// The old lines of `change` and its neighbours.
    pub fn with_neighbours(&self, change: &Run) -> Range<usize> {
        change.old.start.saturating_sub(1)..self.old.len().min(change.old.end + 1)
    }

    /// The lines that it removes, but for blank ones.
    pub fn removed(&self) -> impl Iterator<Item = Line<'a>> {
        let lines = self.changes.iter().flat_map(|change| &self.old[change.old.clone()]);
        lines.filter(|line| !line.is_blank()).copied()
    }

    /// The lines that it adds, but for blank ones.
    pub fn added(&self) -> impl Iterator<Item = Line<'a>> {
        let lines = self.changes.iter().flat_map(|change| &self.new[change.new.clone()]);
        lines.filter(|line| !line.is_blank()).copied()
    }

    pub fn has_context(&self) -> bool {
        self.old.iter().filter(|line| !line.is_blank()).count() > self.removed().count()
    }
}

/// Widens each of `runs` over the blank lines around it, and joins those that then touch.
fn with_blank_lines(runs: &[Run], old: &[Line<'_>]) -> Vec<Run> {
    let mut widened: Vec<Run> = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let from = widened.last().map_or(0, |last| last.old.end);
        let to = runs.get(index + 1).map_or(old.len(), |next| next.old.start);
        let above = old[from..run.old.start].iter().rev().take_while(|l| l.is_blank()).count();
        let below = old[run.old.end..to].iter().take_while(|line| line.is_blank()).count();
        let widen = |lines: &Range<usize>| lines.start - above..lines.end + below;
        let run = Run { old: widen(&run.old), new: widen(&run.new) };
        match widened.last_mut() {
            Some(last) if last.old.end == run.old.start => {
                (last.old.end, last.new.end) = (run.old.end, run.new.end);
            }
            _ => widened.push(run),
        }
    }
    widened
}
