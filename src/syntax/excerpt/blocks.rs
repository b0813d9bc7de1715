//! Follows the brackets and items that a scanner meets, and gives the runs beside a change.

use std::ops::Range;

use super::Elision;

/// The file, or what is between a pair of brackets.
struct Group {
    start: usize,
    /// Whether it is a list of items or statements.
    is_block: bool,
    /// The starts of items: the last that is clear of the change above it, and the first below it.
    above: Option<usize>,
    below: Option<usize>,
}

pub(super) struct Blocks {
    change: Range<usize>,
    stand_in: &'static str,
    /// The groups that are open, from the file inwards.
    open: Vec<Group>,
    runs: Vec<Elision<'static>>,
}

impl Blocks {
    pub fn new(change: Range<usize>, stand_in: &'static str) -> Self {
        let mut blocks = Self { change, stand_in, open: Vec::new(), runs: Vec::new() };
        blocks.open(0, true);
        blocks
    }

    /// A group starts at `start`, which is after its bracket.
    pub fn open(&mut self, start: usize, is_block: bool) {
        self.open.push(Group { start, is_block, above: None, below: None });
    }

    /// An item starts with the word at `word`.
    pub fn item(&mut self, word: Range<usize>) {
        let Some(group) = self.open.last_mut() else { return };
        if word.start > self.change.end {
            group.below.get_or_insert(word.start);
        } else if word.end < self.change.start {
            group.above = Some(word.start);
        }
    }

    /// The innermost group ends at `end`. Gives its start, if it holds all of the change.
    pub fn close(&mut self, end: usize) -> Option<usize> {
        let Group { start, is_block, above, below } = self.open.pop()?;
        let holds_it = start <= self.change.start && self.change.end <= end;
        if holds_it && is_block {
            let ranges = [start..above.unwrap_or(start), below.unwrap_or(end)..end];
            let stand_in = self.stand_in;
            self.runs.extend(ranges.map(|range| Elision { range, indent: "", stand_in }));
        }
        holds_it.then_some(start)
    }

    /// The file ends at `end`. `None` if its brackets do not balance.
    pub fn finish(mut self, end: usize) -> Option<Vec<Elision<'static>>> {
        let is_balanced = matches!(self.open[..], [Group { start: 0, .. }]);
        self.close(end);
        is_balanced.then_some(self.runs)
    }
}
