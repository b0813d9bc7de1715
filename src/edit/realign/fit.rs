//! Writes an edit's changes at the lines that its old text was aligned with.
//!
//! Context is never written, so whatever was forgiven there keeps the file's bytes.

use std::ops::Range;

use super::blank_lines::{self, Neighbours, Side};
use super::line_edit::LineEdit;
use super::spacing::{self, Respaced};
use crate::How;
use crate::diff::Run;
use crate::edit::context::EditContext;
use crate::edit::numbered::insertion;
use crate::edit::preserve::{self, Partner, Parts};
use crate::edit::rewrite::Rewrite;
use crate::locate::Found;
use crate::locate::indent::{Pair, Reindent};
use crate::locate::layout::Alignment;
use crate::text::lines::{Line, Lines};
use crate::text::splice::Splice;

/// What a change needs of the lines just outside it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NeighbourRule {
    /// Each must stand next to it in the file too.
    MustMatch,
    /// They may be wrong, as long as the change has a place. Only a suggestion may rest on that.
    MayDiffer,
}

/// An edit, and the lines of the file that its old lines stand for.
pub(super) struct Fit<'a> {
    context: &'a EditContext<'a>,
    edit: &'a LineEdit<'a>,
    pub alignment: Alignment<'a>,
    rule: NeighbourRule,
}

/// Where one change goes.
struct Place<'a> {
    /// Its old lines in the file, with the blank ones around them.
    range: Range<usize>,
    neighbours: Neighbours<'a>,
    /// The old lines that show its indentation.
    witnesses: Range<usize>,
}

impl<'a> Fit<'a> {
    pub fn new(
        context: &'a EditContext<'a>,
        edit: &'a LineEdit<'a>,
        alignment: Alignment<'a>,
        rule: NeighbourRule,
    ) -> Self {
        Self { context, edit, alignment, rule }
    }

    /// The file's lines from the first that is aligned to the last.
    pub fn range(&self) -> Range<usize> {
        let mut lines = self.alignment.iter().flatten();
        let first = lines.next();
        first.map_or(0..0, |first| first.start..lines.next_back().unwrap_or(first).end())
    }

    /// Whether every change has its old lines and the neighbours that it needs.
    pub fn has_places(&self) -> bool {
        self.edit.changes.iter().all(|change| self.place(change).is_some())
    }

    /// The splices, in whole lines. There are none if a change would overwrite what was forgiven.
    pub fn splices(&self) -> Option<Vec<Splice>> {
        let added = indents(self.edit.added());
        let even = Reindent::between(&self.pairs(0..self.edit.old.len()), &added);
        let mut splices = Vec::new();
        for change in &self.edit.changes {
            let place = self.place(change)?;
            let new = self.new_text(change, &place, even.as_ref())?;
            self.replace(place.range, &new, &mut splices)?;
        }
        Some(splices)
    }

    /// The indentation, as sent and as found, of those of the old `lines` that are whole lines.
    pub fn pairs(&self, lines: Range<usize>) -> Vec<Pair<'a>> {
        let is_cut_short = |index: usize, sent: &Parts<'_>, file: &Parts<'_>| {
            index == 0
                && self.edit.open_ends().start
                && !file.body.starts_with(first_word(sent.body))
        };
        let pairs = lines.filter_map(|index| {
            let sent = Parts::of(self.edit.old[index].content);
            let file = Parts::of(self.alignment[index]?.content);
            let pair = Pair { sent: sent.indent, file: file.indent };
            (!is_cut_short(index, &sent, &file)).then_some(pair)
        });
        pairs.collect()
    }

    /// The indentation that the first old line lacks because the text starts inside that line,
    /// if that is all that sets `lines` apart from the file's.
    pub fn skipped_indent(&self, lines: Range<usize>) -> Option<&'a [u8]> {
        let first =
            *self.pairs(0..1).first().filter(|_| self.edit.cut.start && lines.start == 0)?;
        let others_agree = self.pairs(1..lines.end).iter().all(|pair| pair.sent == pair.file);
        first.file.strip_suffix(first.sent).filter(|_| others_agree)
    }

    fn place(&self, change: &Run) -> Option<Place<'a>> {
        let (text, old) = (self.context.text, &self.edit.old);
        let own = change.old.clone().filter(|&index| !old[index].is_blank());
        let own: Vec<Line<'a>> = own.map(|index| self.alignment[index]).collect::<Option<_>>()?;
        let are_adjacent = |a: &Line<'_>, b: &Line<'_>| {
            a.end() <= b.start && text.within(a.end()..b.start).all(|line| line.is_blank())
        };
        let wanted = self.edit.with_neighbours(change);
        let mut above = self.alignment[wanted.start..change.old.start].first().copied().flatten();
        let mut below = self.alignment[change.old.end..wanted.end].first().copied().flatten();
        if let (Some(first), Some(last)) = (own.first(), own.last()) {
            above = above.filter(|above| are_adjacent(above, first));
            below = below.filter(|below| are_adjacent(last, below));
        }
        let witnesses = change.old.start - usize::from(above.is_some())
            ..change.old.end + usize::from(below.is_some());
        let lines: Vec<Line<'a>> = above.into_iter().chain(own).chain(below).collect();
        if (self.rule == NeighbourRule::MustMatch && witnesses != wanted)
            || !lines.array_windows().all(|[a, b]| are_adjacent(a, b))
        {
            return None;
        }
        // Without a neighbour, a change reaches over only as many blank lines as it names.
        let sent = &old[change.old.clone()];
        let start = match above {
            Some(above) => above.end(),
            None => {
                let count = sent.iter().take_while(|line| line.is_blank()).count();
                let end = lines.first()?.start;
                let near: Vec<Line<'_>> = text.within(text.back(end, count)..end).collect();
                near.iter().rev().take_while(|line| line.is_blank()).last().map_or(end, |l| l.start)
            }
        };
        let end = match below {
            Some(below) => below.start,
            None => {
                let count = sent.iter().rev().take_while(|line| line.is_blank()).count();
                let start = lines.last()?.end();
                let near = text.within(start..text.forward(start, count));
                near.take_while(Line::is_blank).last().map_or(start, |line| line.end())
            }
        };
        Some(Place { range: start..end, neighbours: Neighbours { above, below }, witnesses })
    }

    /// The lines that take the place of `change`, each ended by the file's terminator.
    fn new_text(
        &self,
        change: &Run,
        place: &Place<'a>,
        even: Option<&Reindent<'_>>,
    ) -> Option<Vec<u8>> {
        let text = self.context.text;
        let old = Side::of(self.edit.old[change.old.clone()].iter().copied());
        let new = Side::of(self.edit.new[change.new.clone()].iter().copied());
        let file = Side::of(text.within(place.range.clone()));
        let contents = |side: &Side<'a>| side.text.iter().map(|l| l.content).collect::<Vec<_>>();
        if contents(&file) == contents(&new) && contents(&file) != contents(&old) {
            // The edit changes only what was forgiven, and shifting it would do so twice.
            return None;
        }

        let pairs = self.pairs(place.witnesses.clone());
        let local = || Reindent::between(&pairs, &indents(new.text.iter().copied()));
        let local = if even.is_none() { local() } else { None };
        let (mut first_shift, mut shift) = (None, even.or(local.as_ref()));
        let unshifted = Reindent::Add(b"");
        if shift.is_none() {
            let skipped = self.skipped_indent(place.witnesses.clone())?;
            if change.old.start == 0 {
                new.blanks[0].is_empty().then_some(new.text.first()?)?;
                first_shift = Some(Reindent::Add(skipped));
            }
            shift = Some(&unshifted);
        }

        let predecessors = preserve::predecessors(&old.text, &new.text, |_| true);
        let mut successors = vec![None; old.text.len()];
        for (line, predecessor) in predecessors.iter().enumerate() {
            predecessor.iter().for_each(|&index| successors[index] = Some(line));
        }
        let is_lost = |index: usize| {
            successors[index].is_none()
                && spacing::differs(old.text[index].body(), file.text[index].body())
        };
        if (0..old.text.len()).any(is_lost) {
            return None;
        }

        let mut bytes = Vec::new();
        let blanks = blank_lines::merge(&old, &file, &new, &successors, place.neighbours);
        for (index, blank_lines) in blanks.iter().enumerate() {
            for line in blank_lines {
                bytes.extend(line.content.iter().chain([&text.terminator]));
            }
            let Some(line) = new.text.get(index) else { break };
            let shift = first_shift.as_ref().filter(|_| index == 0).or(shift);
            let predecessor = predecessors[index].map(|at| (old.text[at], file.text[at]));
            write_line(line, predecessor, shift, &mut bytes)?;
            bytes.push(text.terminator);
        }
        Some(bytes)
    }

    /// Adds the splices that turn the lines of `range` into `new`, with the file's line ends.
    fn replace(&self, range: Range<usize>, new: &[u8], splices: &mut Vec<Splice>) -> Option<()> {
        let EditContext { text, options, .. } = *self.context;
        if range.is_empty() {
            splices.extend(insertion(text, options, range.start, new));
            return Some(());
        }
        let old = Lines { bytes: &text.bytes[range.clone()], first: 0, ..text };
        let found = Found { range, how: How::Exact, reindented: false };
        Rewrite::new(text, old, new, true).splice(&found, usize::MAX, splices).ok()
    }
}

/// Appends a new line's content. `predecessor` is the line that it was, as sent and as found.
fn write_line(
    new: &Line<'_>,
    predecessor: Option<(Line<'_>, Line<'_>)>,
    shift: Option<&Reindent<'_>>,
    out: &mut Vec<u8>,
) -> Option<()> {
    let Some((old, file)) = predecessor else {
        preserve::write(new.content, None, shift, out);
        return Some(());
    };
    let bodies = match spacing::differs(old.body(), file.body()) {
        true => spacing::respace(old.body(), file.body(), new.body())?,
        false => Respaced { old: old.body().to_vec(), new: new.body().to_vec() },
    };
    let with_body = |line: &Line<'_>, body: &[u8]| [line.indent(), body, line.trail()].concat();
    let (old, new) = (with_body(&old, &bodies.old), with_body(new, &bodies.new));
    preserve::write(&new, Some(Partner::new(&old, file.content, &new)), shift, out);
    Some(())
}

fn indents<'a>(lines: impl Iterator<Item = Line<'a>>) -> Vec<&'a [u8]> {
    lines.map(|line| Parts::of(line.content).indent).collect()
}

fn first_word(body: &[u8]) -> &[u8] {
    body.split(|byte| !byte.is_ascii_graphic()).next().unwrap_or(body)
}
