//! Line numbers in a file that has several sections in one diff.

use std::ops::RangeInclusive;

use super::section::Section;
use crate::Result;
use crate::format::hunk_header::has_old_lines;
use crate::format::input::fault;

/// How some hunks move the lines below them.
#[derive(Clone, Debug, Default)]
pub(super) struct Shift {
    /// The lines added, less those removed.
    pub growth: isize,
    /// The first and last stated line of the hunks that change the number of lines.
    pub lines: Option<RangeInclusive<usize>>,
    /// The new number less the old one, in the first hunk's header.
    pub stated_offset: Option<isize>,
    /// The id of the version that the hunks are for.
    pub old_id: Vec<u8>,
}

impl Shift {
    /// The shift of one hunk, which may be anywhere if it has no `line`.
    pub fn of_hunk(line: Option<usize>, growth: isize) -> Self {
        let lines = Some(line.map_or(0..=usize::MAX, |line| line..=line));
        Self { growth, lines, ..Self::default() }
    }

    pub fn include(&mut self, other: &Self) {
        self.growth = self.growth.saturating_add(other.growth);
        self.lines = match (self.lines.take(), other.lines.clone()) {
            (Some(a), Some(b)) => Some(*a.start().min(b.start())..=*a.end().max(b.end())),
            (a, b) => a.or(b),
        };
    }

    fn moves(&self, line: usize) -> bool {
        self.lines.as_ref().is_some_and(|lines| line >= *lines.start())
    }

    fn is_all_above(&self, line: usize) -> bool {
        self.lines.as_ref().is_none_or(|lines| line >= *lines.end())
    }
}

/// Makes the numbers of a file's second section mean the text that its first one leaves.
///
/// A model may count from the original file or from that text. The new side's numbers tell which.
pub(super) fn renumber(section: &mut Section, earlier: &Shift) -> Result<()> {
    let (stated, first_line) = (section.shift.stated_offset, section.first_line);
    for hunk in &mut section.hunks {
        let Some(line) = hunk.line.filter(|&line| earlier.moves(line)) else { continue };
        if stated == Some(earlier.growth) && earlier.is_all_above(line) {
            hunk.line = Some(line.saturating_add_signed(earlier.growth).max(1));
        } else if has_old_lines(&hunk.body) {
            // Without a number, it must match in just one place.
            hunk.line = None;
        } else {
            let problem = "this file has hunks above that move its lines, so it is not clear where \
                           these go; put all its hunks under one header, or give them context";
            return Err(fault(first_line, problem));
        }
    }
    Ok(())
}
