//! Two versions of a file, joined by their anchors: the lines that each has exactly once.
//!
//! A line diff pairs equal lines by guessing. An anchor has only one possible partner.

use std::ops::Range;

use imara_diff::Interner;

use super::record::Layouts;
use crate::diff::Run;
use crate::text::lines::Line;

/// One version's lines, compared without their line ends.
pub(super) struct Version<'a> {
    pub lines: &'a [Line<'a>],
    /// For each line, a number that equal lines of both versions share.
    pub tokens: Vec<usize>,
    /// For each token, how many lines have it, and the last of them.
    occurrences: Vec<Occurrences>,
}

#[derive(Clone, Copy, Default)]
struct Occurrences {
    count: usize,
    last: usize,
}

impl<'a> Version<'a> {
    /// The two versions, with lines counting as equal if `text_of` gives the same for them.
    pub fn pair(
        old: &'a [Line<'a>],
        new: &'a [Line<'a>],
        text_of: fn(&'a [u8]) -> &'a [u8],
    ) -> (Self, Self) {
        let mut interner = Interner::new(old.len());
        let mut tokens_of = |lines: &[Line<'a>]| -> Vec<usize> {
            lines.iter().map(|line| interner.intern(text_of(line.content)).0 as usize).collect()
        };
        let (old_tokens, new_tokens) = (tokens_of(old), tokens_of(new));
        let version = |lines, tokens: Vec<usize>| {
            let mut occurrences = vec![Occurrences::default(); interner.num_tokens() as usize];
            for (line, &token) in tokens.iter().enumerate() {
                occurrences[token] =
                    Occurrences { count: occurrences[token].count + 1, last: line };
            }
            Self { lines, tokens, occurrences }
        };
        (version(old, old_tokens), version(new, new_tokens))
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn count(&self, token: usize) -> usize {
        self.occurrences[token].count
    }

    pub fn is_unique(&self, line: usize) -> bool {
        self.count(self.tokens[line]) == 1
    }

    /// Whether `other` has no line like this one.
    pub fn is_missing_from(&self, line: usize, other: &Self) -> bool {
        other.count(self.tokens[line]) == 0
    }

    /// Where `other` has this line, if it is an anchor.
    pub fn partner(&self, line: usize, other: &Self) -> Option<usize> {
        let there = other.occurrences[self.tokens[line]];
        (there.count == 1 && self.is_unique(line)).then_some(there.last)
    }
}

/// A line that each version has exactly once.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Anchor {
    pub old: usize,
    pub new: usize,
}

pub(super) struct Pairing<'a> {
    pub old: Version<'a>,
    pub new: Version<'a>,
    /// In the order of the old version.
    pub anchors: Vec<Anchor>,
    /// The anchors' lines in the new version, in its order.
    new_anchors: Vec<usize>,
    pub layouts: Layouts<'a>,
}

impl<'a> Pairing<'a> {
    pub fn new(old: &'a [Line<'a>], new: &'a [Line<'a>]) -> Self {
        let (old, new) = Version::pair(old, new, |content| content);
        let layouts = Layouts::new(&old, &new);
        let anchors = (0..old.len())
            .filter_map(|line| Some(Anchor { old: line, new: old.partner(line, &new)? }))
            .collect();
        let new_anchors =
            (0..new.len()).filter(|&line| new.partner(line, &old).is_some()).collect();
        Self { old, new, anchors, new_anchors, layouts }
    }

    /// Where the old version has this new line, if it is an anchor.
    pub fn backward(&self, new: usize) -> Option<usize> {
        self.new.partner(new, &self.old)
    }

    /// The first anchor among these old lines.
    pub fn anchor_in(&self, lines: &Range<usize>) -> Option<Anchor> {
        let next = self.anchors.get(self.anchors_above_old(lines.start));
        next.copied().filter(|anchor| anchor.old < lines.end)
    }

    pub fn anchors_above_old(&self, line: usize) -> usize {
        self.anchors.partition_point(|anchor| anchor.old < line)
    }

    pub fn anchors_above_new(&self, line: usize) -> usize {
        self.new_anchors.partition_point(|&anchor| anchor < line)
    }

    /// What each version has between the nearest anchors above and below these old lines, unless
    /// those two have changed their order. The file's start and end count as anchors.
    pub fn span_around(&self, lines: &Range<usize>) -> Option<Run> {
        let above = self.anchors[..self.anchors_above_old(lines.start)].last();
        let start = above
            .map_or(Anchor { old: 0, new: 0 }, |it| Anchor { old: it.old + 1, new: it.new + 1 });
        let end =
            self.anchors.get(self.anchors_above_old(lines.end)).copied().unwrap_or(self.end());
        (start.new <= end.new).then_some(Run { old: start.old..end.old, new: start.new..end.new })
    }

    /// The span around an old line, if a new line lies in it too and no other anchor does.
    pub fn span_holding(&self, old: usize, new: usize) -> Option<Run> {
        let own = usize::from(self.backward(new).is_some());
        let span = self.span_around(&(old..old + 1))?;
        (span.new.contains(&new) && self.count_new_anchors(&span.new) == own).then_some(span)
    }

    pub fn count_new_anchors(&self, lines: &Range<usize>) -> usize {
        self.anchors_above_new(lines.end) - self.anchors_above_new(lines.start)
    }

    /// Whether both sides of `run` read the same.
    pub fn is_intact(&self, run: &Run) -> bool {
        self.new.tokens.get(run.new.clone()) == Some(&self.old.tokens[run.old.clone()])
    }

    /// The place just past the last line of both.
    pub fn end(&self) -> Anchor {
        Anchor { old: self.old.len(), new: self.new.len() }
    }

    /// The most anchors that have the same order in both versions, by patience sorting.
    pub fn anchors_in_order(&self) -> Vec<Anchor> {
        // For each length, the chain of that length that ends earliest in the new version.
        let mut chain_ends: Vec<usize> = Vec::new();
        let mut previous = Vec::with_capacity(self.anchors.len());
        for (index, anchor) in self.anchors.iter().enumerate() {
            let length = chain_ends.partition_point(|&end| self.anchors[end].new < anchor.new);
            previous.push(chain_ends[..length].last().copied());
            match chain_ends.get_mut(length) {
                Some(end) => *end = index,
                None => chain_ends.push(index),
            }
        }
        let chain = std::iter::successors(chain_ends.last().copied(), |&index| previous[index]);
        let mut chain: Vec<Anchor> = chain.map(|index| self.anchors[index]).collect();
        chain.reverse();
        chain
    }
}
