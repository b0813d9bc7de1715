//! Line numbers in a large text, without a table of every line.

use std::ops::Range;

use super::lines::Lines;

const BLOCK: usize = 4096;

/// The number of line ends before each block of a text.
///
/// Building it is one vectorised pass. A query then scans at most one block.
#[derive(Debug)]
pub(crate) struct LineIndex {
    ends_before_block: Vec<usize>,
    lines: usize,
}

impl LineIndex {
    pub fn new(text: Lines<'_>) -> Self {
        Self::counting(text, |block| text.count_ends(block))
    }

    /// `count_ends` is given each block in turn, and may take note of more than its line ends.
    pub fn counting(text: Lines<'_>, mut count_ends: impl FnMut(Range<usize>) -> usize) -> Self {
        let len = text.bytes.len();
        let mut ends = 0;
        let ends_before_block = (0..=len).step_by(BLOCK).map(|start| {
            let before = ends;
            ends += count_ends(start..len.min(start + BLOCK));
            before
        });
        let ends_before_block = ends_before_block.collect();
        Self { ends_before_block, lines: ends + usize::from(text.is_open_ended()) }
    }

    pub fn line_count(&self) -> usize {
        self.lines
    }

    /// The line, counted from 1, that holds `offset`.
    pub fn line_of(&self, text: Lines<'_>, offset: usize) -> usize {
        let block = offset / BLOCK;
        1 + self.ends_before_block[block] + text.count_ends(block * BLOCK..offset)
    }

    /// Where `line` starts. Past the last line, that is the end of the text.
    pub fn start_of(&self, text: Lines<'_>, line: usize) -> usize {
        let ends = line.saturating_sub(1);
        match self.ends_before_block.partition_point(|&before| before < ends).checked_sub(1) {
            Some(block) => text.forward(block * BLOCK, ends - self.ends_before_block[block]),
            None => text.first,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_walk_over_the_lines() {
        let mut random = fastrand::Rng::with_seed(1);
        let line = |_| "x".repeat([0, 9, 63, 9000][random.usize(..4)]) + "\n";
        let text: String = (0..300).map(line).chain(["open".to_owned()]).collect();
        let lines = Lines::new(text.as_bytes());
        let index = LineIndex::new(lines);
        for (line, number) in lines.iter().zip(1..) {
            assert_eq!(index.start_of(lines, number), line.start);
            assert_eq!(index.line_of(lines, line.content_end()), number);
        }
        assert_eq!(index.line_count(), 301);
        assert_eq!(index.start_of(lines, 302), text.len());
    }
}
