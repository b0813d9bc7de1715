//! Finds many hunks that are not at their stated lines, without a pass over the file for each.

use std::collections::HashMap;

use super::HunkQuery;
use crate::edit::context::EditContext;
use crate::locate::Found;
use crate::text::lines::Lines;

/// Listing the lines costs about as much as this many searches.
const SEARCHES_FIRST: usize = 32;
/// A hunk whose every line is more common than this is searched for as usual.
const MAX_CANDIDATES: usize = 16;

#[derive(Default)]
pub(super) struct Strays<'a> {
    count: usize,
    /// Where each line's text occurs, up to one time more than is of use.
    starts: HashMap<&'a [u8], Vec<usize>>,
}

impl<'a> Strays<'a> {
    /// The hunk's one match at the first tier, if it has just one and that is cheap to tell.
    pub fn only_place(&mut self, context: &EditContext<'a>, hunk: &HunkQuery<'_>) -> Option<Found> {
        self.count += 1;
        if self.count == SEARCHES_FIRST {
            for line in context.text.iter() {
                let starts = self.starts.entry(line.content).or_default();
                starts.extend((starts.len() <= MAX_CANDIDATES).then_some(line.start));
            }
        }
        // The first tier forgives no more than line ends, so each match has all of these lines.
        let lines = Lines::at_lf(&hunk.sides.old).iter().enumerate();
        let known = lines.map(|(above, line)| (above, self.starts.get(line.content)));
        let (above, starts) = known.min_by_key(|(_, starts)| starts.map(Vec::len))?;
        let starts = starts.filter(|starts| starts.len() <= MAX_CANDIDATES)?;
        let tier = hunk.query.tiers().next()?;
        let mut matches = starts.iter().filter_map(|&start| {
            hunk.query.at_line_in_tier(&context.haystack, context.text.back(start, above), tier)
        });
        matches.next().filter(|_| matches.next().is_none())
    }
}
