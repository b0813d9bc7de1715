//! Where an edit's old text is in a file: the tiers, and the nearest passage if it is nowhere.
//!
//! Every tier takes time linear in the file and the text, whatever they hold.

mod candidates;
pub(crate) mod comments;
pub(crate) mod difference;
pub(crate) mod enclosing;
pub(crate) mod exact;
pub(crate) mod gutter;
pub(crate) mod indent;
pub(crate) mod layout;
mod linewise;
pub(crate) mod nearest;
pub(crate) mod regex;
mod regex_cost;
mod regions;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use memchr::{memchr, memchr2};

use crate::How;
use crate::text::fold::Folded;
use crate::text::lines::Lines;
use linewise::{Pattern, Rule};
use regions::Size;

/// Knows the numbers that the caller calls a text's lines by.
pub(crate) trait Numbering {
    fn line_number(&self, offset: usize) -> usize;
}

/// The text of a file, ready to be searched several times.
pub(crate) struct Haystack<'a> {
    pub lines: Lines<'a>,
    numbering: &'a dyn Numbering,
    has_cr: OnceCell<bool>,
}

impl<'a> Haystack<'a> {
    /// `has_cr` spares a pass, if the caller knows it.
    pub fn new(lines: Lines<'a>, numbering: &'a dyn Numbering, has_cr: Option<bool>) -> Self {
        Self { lines, numbering, has_cr: has_cr.map(OnceCell::from).unwrap_or_default() }
    }

    pub fn has_cr(&self) -> bool {
        *self.has_cr.get_or_init(|| memchr(b'\r', self.lines.bytes).is_some())
    }
}

/// One place where the old text is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Found {
    pub range: Range<usize>,
    pub how: How,
    /// The file is indented differently, so new lines must be too.
    pub reindented: bool,
}

/// One pass over the file. Passes are tried in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tier {
    Exact,
    /// Finds exact matches too, so that both kinds are counted together.
    LineEnds,
    /// The old text ends in a line end where the file ends without one.
    MissingFinalLineEnd,
    TrailingSpace,
    Indent,
    Unicode,
    Gutter,
}

type Matches<'a> = Box<dyn Iterator<Item = Found> + 'a>;

/// An old text to find, and the new text that must fit in its place.
#[derive(Debug)]
pub(crate) struct Query<'a> {
    old: Cow<'a, [u8]>,
    new: Cow<'a, [u8]>,
    whole_lines: bool,
    last_tier: Tier,
    folded: OnceCell<[Vec<u8>; 2]>,
    /// The same query without a viewer's line numbers, and the first of those.
    without_gutter: OnceCell<Option<(Box<Query<'static>>, usize)>>,
}

impl<'a> Query<'a> {
    pub fn new(
        old: impl Into<Cow<'a, [u8]>>,
        new: impl Into<Cow<'a, [u8]>>,
        whole_lines: bool,
        last_tier: Tier,
    ) -> Self {
        let (folded, without_gutter) = Default::default();
        Self { old: old.into(), new: new.into(), whole_lines, last_tier, folded, without_gutter }
    }

    pub fn old(&self) -> &[u8] {
        &self.old
    }

    pub fn new_text(&self) -> &[u8] {
        &self.new
    }

    pub fn is_whole_lines(&self) -> bool {
        self.whole_lines
    }

    /// Whether both texts are sequences of terminated lines, or are to be taken as such.
    pub fn is_line_based(&self) -> bool {
        let is_terminated = |text| !Lines::new(text).is_open_ended();
        self.whole_lines || (is_terminated(&self.old) && is_terminated(&self.new))
    }

    /// The query whose texts stand for the file's at `found`.
    pub fn as_matched(&self, found: &Found) -> &Query<'a> {
        match self.without_gutter.get() {
            Some(Some((query, _))) if found.how == How::Gutter => query,
            _ => self,
        }
    }

    /// The tiers to try, in order.
    pub fn tiers(&self) -> impl Iterator<Item = Tier> + use<> {
        use Tier::*;
        let last = self.last_tier;
        let exact_decides_alone = last == Exact || memchr(b'\r', &self.old).is_some();
        let may_lack_line_end = !self.whole_lines && self.is_line_based();
        [Exact, LineEnds, MissingFinalLineEnd, TrailingSpace, Indent, Unicode, Gutter]
            .into_iter()
            .filter(move |&tier| tier <= last)
            .filter(move |&tier| tier != Exact || exact_decides_alone)
            .filter(move |&tier| tier != MissingFinalLineEnd || may_lack_line_end)
    }

    /// The matches of the first tier that has any, and that tier.
    pub fn decide<'s>(
        &'s self,
        haystack: &'s Haystack<'s>,
        window: Range<usize>,
    ) -> Option<(Tier, Matches<'s>)> {
        first_with_any(self.tiers(), |tier| self.matches(haystack, window.clone(), tier))
    }

    /// Like [`decide`](Self::decide), for one tier alone.
    pub fn decide_at<'s>(
        &'s self,
        haystack: &'s Haystack<'s>,
        window: Range<usize>,
        tier: Tier,
    ) -> Option<(Tier, Matches<'s>)> {
        first_with_any([tier].into_iter(), |tier| self.matches(haystack, window.clone(), tier))
    }

    /// The match that starts on the line at `line_start`, at the first tier that has one.
    pub fn at_line(&self, haystack: &Haystack<'_>, line_start: usize) -> Option<Found> {
        let (text, range) = (haystack.lines, line_start..line_start + self.old.len());
        // Most hunks are right where they say, and preparing a search costs more than looking.
        if self.whole_lines
            && text.terminator == b'\n'
            && self.old.ends_with(b"\n")
            && text.bytes.get(range.clone()) == Some(&self.old)
        {
            return Some(Found { range, how: How::Exact, reindented: false });
        }
        self.tiers().find_map(|tier| self.at_line_in_tier(haystack, line_start, tier))
    }

    /// The match of `tier` that starts on the line at `line_start`, if there is just one.
    pub fn at_line_in_tier(
        &self,
        haystack: &Haystack<'_>,
        line_start: usize,
        tier: Tier,
    ) -> Option<Found> {
        let window = line_start..haystack.lines.forward(line_start, self.height());
        let mut matches = self.matches(haystack, window, tier);
        matches.next().filter(|_| matches.next().is_none())
    }

    /// The number of lines that a match touches.
    pub fn height(&self) -> usize {
        Lines::new(&self.old).count()
    }

    /// The matches of one tier that lie in `window`, from left to right, overlapping ones too.
    ///
    /// `window` must consist of whole lines.
    pub fn matches<'s>(
        &'s self,
        haystack: &'s Haystack<'s>,
        window: Range<usize>,
        tier: Tier,
    ) -> Matches<'s> {
        let text = haystack.lines;
        match tier {
            Tier::Exact => self.exact_matches(text, window),
            Tier::LineEnds if self.line_ends_cannot_differ(haystack) => {
                self.exact_matches(text, window)
            }
            Tier::LineEnds => self.linewise_matches(text, window, Rule::LineEnds, self.whole_lines),
            Tier::MissingFinalLineEnd => {
                let last_lines = window.start.max(text.back(window.end, self.height()));
                self.linewise_matches(text, last_lines..window.end, Rule::LineEnds, true)
            }
            Tier::TrailingSpace => {
                self.linewise_matches(text, window, Rule::TrailingSpace, self.is_line_based())
            }
            Tier::Indent => self.linewise_matches(text, window, Rule::Indent, self.is_line_based()),
            Tier::Unicode => self.unicode_matches(text, window),
            Tier::Gutter => self.gutter_matches(haystack, window),
        }
    }

    fn line_ends_cannot_differ(&self, haystack: &Haystack<'_>) -> bool {
        memchr2(b'\r', b'\n', &self.old).is_none()
            || (memchr(b'\r', &self.old).is_none() && !haystack.has_cr())
    }

    fn exact_matches<'s>(&'s self, text: Lines<'s>, window: Range<usize>) -> Matches<'s> {
        let found = |range| Found { range, how: How::Exact, reindented: false };
        if self.whole_lines {
            return Box::new(exact::whole_lines(text, window, &self.old).map(found));
        }
        let may_split_crlf = self.last_tier == Tier::Exact;
        let ranges = exact::anywhere(text.bytes, window, &self.old).filter(move |range| {
            may_split_crlf || !(text.splits_crlf(range.start) || text.splits_crlf(range.end))
        });
        Box::new(ranges.map(found))
    }

    fn linewise_matches<'s>(
        &'s self,
        text: Lines<'s>,
        window: Range<usize>,
        rule: Rule,
        may_end_open: bool,
    ) -> Matches<'s> {
        let pattern = Pattern::new(text, &self.old, &self.new, self.whole_lines, may_end_open);
        let regions =
            regions::search(text, window, Size::of(&self.old), regions::line_keys(&self.old));
        Box::new(regions.flat_map(move |region| {
            let mut matches = pattern.find(text, region.lines, &[rule]);
            matches.retain(|found| found.range.start < region.starts_before);
            for found in matches.iter_mut().filter(|found| found.how == How::LineEnds) {
                if text.bytes[found.range.clone()] == *self.old {
                    found.how = How::Exact;
                }
            }
            matches
        }))
    }

    fn unicode_matches<'s>(&'s self, text: Lines<'s>, window: Range<usize>) -> Matches<'s> {
        let [old, new] =
            self.folded.get_or_init(|| [&self.old, &self.new].map(|text| Folded::new(text).bytes));
        let pattern = Pattern::new(text, old, new, self.whole_lines, self.is_line_based());
        let old_is_ascii = self.old.is_ascii();
        let regions =
            regions::search(text, window, Size::of(&self.old), regions::ascii_keys(&self.old));
        let regions =
            regions.filter(move |r| !(old_is_ascii && text.bytes[r.lines.clone()].is_ascii()));
        Box::new(regions.flat_map(move |region| {
            let folded = Folded::new(&text.bytes[region.lines.clone()]);
            let lines = Lines { bytes: &folded.bytes, first: 0, ..text };
            let matches = pattern.find(lines, lines.all(), &[Rule::TrailingSpace, Rule::Indent]);
            matches.into_iter().filter_map(move |found| {
                let start = region.lines.start + folded.source_offset(found.range.start)?;
                let end = region.lines.start + folded.source_offset(found.range.end)?;
                (start < region.starts_before).then_some(Found {
                    range: start..end,
                    how: How::Unicode,
                    ..found
                })
            })
        }))
    }

    fn gutter_matches<'s>(
        &'s self,
        haystack: &'s Haystack<'s>,
        window: Range<usize>,
    ) -> Matches<'s> {
        let Some((query, first_number)) = self.without_gutter() else {
            return Box::new(std::iter::empty());
        };
        // One number alone may be part of the code, so the line itself must confirm it.
        let is_confirmed = query.height() > 1;
        // A CR that ended a numbered line must match a line end, and not a CR within a line.
        let has_cr_line_ends = Lines::new(&query.old).terminator == b'\r';
        let tiers = query.tiers().filter(|&tier| !(has_cr_line_ends && tier == Tier::Exact));
        let decided = first_with_any(tiers, |tier| {
            Box::new(query.matches(haystack, window.clone(), tier).filter(move |found| {
                haystack.lines.is_line_start(found.range.start)
                    && (is_confirmed
                        || haystack.numbering.line_number(found.range.start) == first_number)
            }))
        });
        let matches = decided.into_iter().flat_map(|(_, matches)| matches);
        Box::new(matches.map(|found| Found { how: How::Gutter, ..found }))
    }

    /// The query without a viewer's line numbers if several lines have them, or else itself.
    pub fn without_numbered_lines(&self) -> &Query<'a> {
        let stripped = self.without_gutter().filter(|(query, _)| query.height() > 1);
        stripped.map_or(self, |(query, _)| query)
    }

    /// The query without a viewer's line numbers, and the first of those, if it has them.
    fn without_gutter(&self) -> Option<(&Query<'static>, usize)> {
        let stripped = self.without_gutter.get_or_init(|| {
            let gutter::Stripped { old, new, first_number } = gutter::strip(&self.old, &self.new)?;
            Some((Box::new(Query::new(old, new, self.whole_lines, Tier::Unicode)), first_number))
        });
        stripped.as_ref().map(|(query, first_number)| (&**query, *first_number))
    }
}

fn first_with_any<'s>(
    mut tiers: impl Iterator<Item = Tier>,
    mut matches_of: impl FnMut(Tier) -> Matches<'s>,
) -> Option<(Tier, Matches<'s>)> {
    tiers.find_map(|tier| {
        let mut matches = matches_of(tier).peekable();
        matches.peek()?;
        Some((tier, Box::new(matches) as Matches<'s>))
    })
}
