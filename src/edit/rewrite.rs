//! Writes a new text over a match so that only what the edit changes is changed.
//!
//! The old and new text are compared with each other, not with the file. Lines that they share
//! are not touched at all, and the others are fitted to the file's line ends and indentation.

use std::cell::Cell;

use super::preserve::{self, Parts};
use crate::diff::{Run, changed_runs};
use crate::locate::Found;
use crate::locate::indent::{Pair, Reindent};
use crate::text::lines::{Line, Lines, first_or_lf, lines_replacing};
use crate::text::splice::Splice;
use crate::{How, Reason, Result, ToolError};

pub(super) struct Rewrite<'a> {
    file: Lines<'a>,
    old: Vec<Line<'a>>,
    new: Vec<Line<'a>>,
    /// Both texts are whole lines. Otherwise their last lines stop where the match does.
    is_line_based: bool,
    runs: Vec<Run>,
    /// A line end, and up to which offset it is the nearest. Many matches may share a huge line.
    nearby_line_end: Cell<(usize, &'static [u8])>,
}

impl<'a> Rewrite<'a> {
    pub fn new(file: Lines<'a>, old: Lines<'a>, new: &'a [u8], is_line_based: bool) -> Self {
        Self::of_changes(file, old, new, is_line_based, None)
    }

    /// Like [`new`](Self::new), but lines outside `stated` are known to be shared.
    pub fn of_changes(
        file: Lines<'a>,
        old: Lines<'a>,
        new: &'a [u8],
        is_line_based: bool,
        stated: Option<&[Run]>,
    ) -> Self {
        let new = lines_replacing(file, old, new);
        let split = |text: Lines<'a>| match is_line_based {
            true => text.iter().collect(),
            false => text.segments(text.all()),
        };
        let (old, new): (Vec<Line<'a>>, Vec<Line<'a>>) = (split(old), split(new));
        let contents =
            |lines: &[Line<'a>]| lines.iter().map(|line| line.content).collect::<Vec<_>>();
        let whole = [Run { old: 0..old.len(), new: 0..new.len() }];
        let runs = stated.unwrap_or(&whole).iter().flat_map(|run| {
            let inner =
                changed_runs(&contents(&old[run.old.clone()]), &contents(&new[run.new.clone()]));
            inner.into_iter().map(|inner| inner.offset(run.old.start, run.new.start))
        });
        let runs = runs.collect();
        Self { file, old, new, is_line_based, runs, nearby_line_end: Cell::new((0, b"")) }
    }

    /// Adds the splices for one match. They stay before `limit`, where the next match starts.
    ///
    /// If the texts are whole lines, so are the splices, even at an open end of the file.
    pub fn splice(&self, found: &Found, limit: usize, splices: &mut Vec<Splice>) -> Result<()> {
        if let ([_], [only], How::Exact, false) =
            (&self.old[..], &self.new[..], found.how, self.is_line_based)
        {
            splices
                .extend(self.runs.first().map(|_| Splice::new(found.range.clone(), only.content)));
            return Ok(());
        }
        let matched = self.matched_lines(found, limit);
        let misfit =
            || ToolError::new(Reason::Bug, "a match does not fit the text that it matched");
        if matched.len() != self.old.len() {
            return Err(misfit());
        }
        let starts_a_line = self.file.is_line_start(found.range.start);
        let reindent = match found.reindented {
            true => Some(self.reindent(&matched, starts_a_line).ok_or_else(misfit)?),
            false => None,
        };
        for run in &self.runs {
            let shifted = |index: usize| reindent.as_ref().filter(|_| index > 0 || starts_a_line);
            splices.push(self.splice_run(run, &matched, shifted));
        }
        Ok(())
    }

    /// The file's part in each old line. A match that stops at a line end takes it along, so that
    /// each line keeps its own when lines are added or removed after it.
    fn matched_lines(&self, found: &Found, limit: usize) -> Vec<Line<'a>> {
        if self.is_line_based {
            return self.file.within(found.range.clone()).collect();
        }
        let mut segments = self.file.segments(found.range.clone());
        let following = self.file.line_end_at(found.range.end);
        if let Some(last) =
            segments.last_mut().filter(|_| found.range.end + following.len() <= limit)
        {
            last.line_end = following;
        }
        segments
    }

    fn reindent(&self, matched: &[Line<'a>], starts_a_line: bool) -> Option<Reindent<'a>> {
        let skipped = usize::from(!starts_a_line);
        let filled =
            |line: &Line<'a>| Some(Parts::of(line.content)).filter(|parts| !parts.body.is_empty());
        let pairs = self.old.iter().zip(matched).skip(skipped).filter_map(|(old, file)| {
            Some(Pair { sent: filled(old)?.indent, file: filled(file)?.indent })
        });
        let new = self.new.iter().skip(skipped).filter_map(|line| Some(filled(line)?.indent));
        Reindent::between(&pairs.collect::<Vec<_>>(), &new.collect::<Vec<_>>())
    }

    fn splice_run<'r>(
        &self,
        run: &Run,
        matched: &[Line<'a>],
        reindent_of: impl Fn(usize) -> Option<&'r Reindent<'r>>,
    ) -> Splice {
        let (replaced, new) = (&matched[run.old.clone()], &self.new[run.new.clone()]);
        let above = matched[..run.old.start].last();
        let start = above.map_or(matched[0].start, Line::end);
        let mut range = start..replaced.last().map_or(start, Line::end);

        let mut line_end = match (replaced.first(), above) {
            (Some(line), _) | (None, Some(line)) if !line.line_end.is_empty() => line.line_end,
            (None, None) if self.file.is_line_start(start) => self.file.line_end_above(start),
            _ => self.line_end_near(start),
        };
        let partners = preserve::partners(&self.old[run.old.clone()], replaced, new);
        let mut bytes = Vec::new();
        for (index, line) in new.iter().enumerate() {
            let reindent = reindent_of(run.new.start + index);
            preserve::write(line.content, partners[index], reindent, &mut bytes);
            let own = replaced.get(index).map_or(&b""[..], |line| line.line_end);
            line_end = first_or_lf([own, line_end, line.line_end]);
            bytes.extend_from_slice(line_end);
        }

        let stops_mid_line = !self.is_line_based && matched[matched.len() - 1].line_end.is_empty();
        if stops_mid_line && run.old.end == matched.len() {
            // The line end goes between the lines, not after the last.
            if new.is_empty() {
                range.start = above.map_or(start, Line::content_end);
            } else if replaced.is_empty() {
                bytes.rotate_right(line_end.len());
            } else {
                bytes.truncate(bytes.len() - line_end.len());
            }
        }
        Splice::new(range, bytes)
    }

    fn line_end_near(&self, offset: usize) -> &'static [u8] {
        if offset >= self.nearby_line_end.get().0 {
            self.nearby_line_end
                .set((self.file.forward(offset, 1), self.file.line_end_near(offset)));
        }
        self.nearby_line_end.get().1
    }
}
