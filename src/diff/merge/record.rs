//! Checks that a line is still in its own record.
//!
//! Unique text can change owners. If only Alice has `role = "admin"`, and then only Bob, the line
//! is unique in both versions and yet not the same line. So the layout is read for the record that
//! a line is part of, and that record's other anchors must have come along.
//!
//! The layout is only a reason to refuse a place. It never finds one.

use std::collections::HashSet;
use std::ops::Range;

use super::pairing::{Anchor, Pairing, Version};
use crate::diff::Run;
use crate::text::lines::Line;

/// How many lines a record may reach above and below a line.
const REACH: usize = 128;
/// The depth of a blank line, which neither starts nor ends a block.
const BLANK: usize = usize::MAX;

pub(super) struct Layouts<'a> {
    old: Layout<'a>,
    new: Layout<'a>,
}

impl<'a> Layouts<'a> {
    pub fn new(old: &Version<'a>, new: &Version<'a>) -> Self {
        let (old_keys, new_keys) = Version::pair(old.lines, new.lines, key);
        let mut repeated_keys = HashSet::new();
        for (version, keys) in [(old, &old_keys), (new, &new_keys)] {
            let repeated = (0..version.len()).filter(|&line| !version.is_unique(line));
            repeated_keys.extend(repeated.map(|line| keys.tokens[line]));
        }
        Self {
            old: Layout::new(old_keys, &repeated_keys),
            new: Layout::new(new_keys, &repeated_keys),
        }
    }
}

/// How well a unique line serves as its record's name, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// Its key's last word is `id` or `name`, or is unique and heads a block.
    Name,
    Heading,
    /// No two lines with its key are equal.
    Distinct,
    /// Other values of its key repeat, so it is unique by chance.
    Value,
}

struct Layout<'a> {
    /// The lines by their keys. Lines that share a key are the same field of different records.
    keys: Version<'a>,
    /// A line heads the deeper lines that follow it.
    depths: Vec<usize>,
    ranks: Vec<Rank>,
}

/// What names a line's field: `role` in `role = 1`, `role: 1`, `role(1)`, `<role>1` and `role 1`.
pub(super) fn key(content: &[u8]) -> &[u8] {
    let indent = content.len() - content.trim_ascii_start().len();
    let mut spaces = memchr::memchr_iter(b' ', &content[indent..]);
    let only_space = || spaces.next().filter(|_| spaces.next().is_none()).map(|at| indent + at);
    let end = content.iter().position(|byte| b"=:(>".contains(byte)).or_else(only_space);
    &content[..end.unwrap_or(content.len())]
}

impl<'a> Layout<'a> {
    /// `repeated_keys` are those that some version has with the same value twice.
    fn new(keys: Version<'a>, repeated_keys: &HashSet<usize>) -> Self {
        // The start of a paragraph or an INI section heads the lines that are indented like it.
        let depth = |(index, line): (usize, &Line<'_>)| {
            let opens = line.content.starts_with(b"[")
                || keys.lines[..index].last().is_none_or(Line::is_blank);
            if line.is_blank() { BLANK } else { 2 * line.indent().len() + usize::from(!opens) }
        };
        let depths = keys.lines.iter().enumerate().map(depth).collect();
        let layout = Self { depths, keys, ranks: Vec::new() };
        let rank =
            |(line, key)| if repeated_keys.contains(key) { Rank::Value } else { layout.rank(line) };
        Self { ranks: layout.keys.tokens.iter().enumerate().map(rank).collect(), ..layout }
    }

    fn rank(&self, line: usize) -> Rank {
        let mut words =
            key(self.keys.lines[line].content).split(|byte| !byte.is_ascii_alphanumeric());
        let word = words.rfind(|word| !word.is_empty()).unwrap_or_default();
        let is_heading = self.next_depth(line + 1) > self.depths[line];
        let is_name = word.eq_ignore_ascii_case(b"id") || word.eq_ignore_ascii_case(b"name");
        match is_heading {
            _ if is_name => Rank::Name,
            true if self.keys.is_unique(line) => Rank::Name,
            true => Rank::Heading,
            false => Rank::Distinct,
        }
    }

    /// The block around `line`, from the nearest line no deeper than `depth` up to the next.
    fn block(&self, line: usize, depth: usize) -> Option<Range<usize>> {
        let is_head = |&line: &usize| self.depths.get(line).is_none_or(|&own| own <= depth);
        let start = (0..=line).rev().take(REACH).find(is_head)?;
        Some(start..(line + 1..).take(REACH).find(is_head)?)
    }

    /// The blocks around `line` with their depths, innermost first, as long as they can be one
    /// record: a block that has the line's key twice is a list of them.
    fn records(&self, line: usize) -> impl Iterator<Item = (Range<usize>, usize)> {
        let at = move |depth: usize| Some((self.block(line, depth)?, depth));
        let outer = move |(block, _): &(Range<usize>, usize)| {
            let depth = self.depths[block.start].checked_sub(1)?;
            let head = self.depths[..block.start].iter().rev().take(REACH).find(|&&d| d <= depth);
            at(*head?)
        };
        std::iter::successors(at(self.depths[line]), outer)
            .take_while(move |(block, _)| self.count_like(line, block.clone()) == 1)
    }

    /// How many of `lines` have the key of `line`.
    fn count_like(&self, line: usize, lines: Range<usize>) -> usize {
        self.keys.tokens[lines].iter().filter(|&&key| key == self.keys.tokens[line]).count()
    }

    /// The lines above `line`, nearest first, up to the last one that has its key.
    fn since_last_like(&self, line: usize) -> impl Iterator<Item = usize> {
        let keys = &self.keys.tokens;
        (0..line).rev().take(REACH).take_while(move |&above| keys[above] != keys[line])
    }

    /// The depth of the first line from `line` on that is not blank.
    fn next_depth(&self, line: usize) -> usize {
        self.depths[line..].iter().take(REACH).copied().find(|&depth| depth != BLANK).unwrap_or(0)
    }
}

impl Pairing<'_> {
    /// Whether the first and last of these old lines are in their own records, if they now start at
    /// the line `start`.
    pub fn are_in_their_records(&self, lines: Range<usize>, start: usize) -> bool {
        let mut visible = lines.clone().filter(|&line| !self.old.lines[line].is_blank());
        let mut ends = [visible.next(), visible.next_back()].into_iter().flatten();
        ends.all(|old| self.is_in_its_record(old, start + old - lines.start))
    }

    /// Whether the line `new` is in the record that the line `old` was in.
    pub fn is_in_its_record(&self, old: usize, new: usize) -> bool {
        Check { pairing: self, line: Anchor { old, new } }.by_blocks()
    }

    /// Whether a block that these old lines held whole has grown at its end, if they now end at the
    /// line `end`. Deleting them would leave the added lines to the record above.
    pub fn has_grown(&self, lines: Range<usize>, end: usize) -> bool {
        let Layouts { old, new } = &self.layouts;
        let mut depths = old.depths[lines.clone()].iter().copied().filter(|&depth| depth != BLANK);
        let Some(top) = depths.clone().min() else { return false };
        depths.any(|depth| depth > top)
            && old.next_depth(lines.end) <= top
            && new.next_depth(end) > top
    }
}

/// The check of one line's place.
struct Check<'a> {
    pairing: &'a Pairing<'a>,
    line: Anchor,
}

/// One of the two versions, as a check sees it.
struct Side<'a> {
    version: &'a Version<'a>,
    other: &'a Version<'a>,
    layout: &'a Layout<'a>,
    /// The line that is checked.
    line: usize,
}

impl Side<'_> {
    fn rank(&self, line: usize) -> Rank {
        self.layout.ranks[line]
    }

    /// The unique lines among `lines`, apart from the one that is checked.
    fn unique(&self, lines: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
        let is_visible = |line: usize| !self.version.lines[line].is_blank();
        lines.filter(move |&line| {
            line != self.line && self.version.is_unique(line) && is_visible(line)
        })
    }

    /// The first of the best names among `lines`.
    fn name(&self, lines: impl Iterator<Item = usize>) -> Option<usize> {
        self.unique(lines).min_by_key(|&line| self.rank(line))
    }

    /// The same, among the anchors alone.
    fn witness(&self, lines: impl Iterator<Item = usize>) -> Option<usize> {
        self.name(lines.filter(|&line| self.partner(line).is_some()))
    }

    fn partner(&self, line: usize) -> Option<usize> {
        self.version.partner(line, self.other)
    }

    /// How many lines like the checked one there are between it and `other`.
    fn count_like_up_to(&self, other: usize) -> usize {
        self.layout.count_like(self.line, self.line.min(other)..self.line.max(other))
    }
}

impl<'a> Check<'a> {
    fn sides(&self) -> (Side<'a>, Side<'a>) {
        let Pairing { old, new, layouts, .. } = self.pairing;
        (
            Side { version: old, other: new, layout: &layouts.old, line: self.line.old },
            Side { version: new, other: old, layout: &layouts.new, line: self.line.new },
        )
    }

    fn is_unique(&self) -> bool {
        self.pairing.old.is_unique(self.line.old) && self.pairing.new.is_unique(self.line.new)
    }

    /// Whether even its key is unique, so that it is no value of a field that records share.
    fn has_its_own_key(&self) -> bool {
        let Layouts { old, new } = &self.pairing.layouts;
        old.keys.is_unique(self.line.old) && new.keys.is_unique(self.line.new)
    }

    /// Whether the line is a better name for its record than `rival`.
    fn outranks(&self, rival: Option<usize>) -> bool {
        let (old, _) = self.sides();
        self.is_unique() && old.rank(old.line) < rival.map_or(Rank::Heading, |line| old.rank(line))
    }

    /// Goes by the innermost block that has another anchor.
    fn by_blocks(&self) -> bool {
        let (old, new) = self.sides();
        if self.outranks(None) {
            return true;
        }
        let mut outermost = old.line..old.line;
        for (then, depth) in old.layout.records(old.line) {
            let now = new.layout.block(new.line, depth).unwrap_or(new.line..new.line);
            if new.layout.count_like(new.line, now.clone()) > 1 {
                break;
            }
            let blocks = Run { old: then, new: now };
            if old.witness(blocks.old.clone()).or(new.witness(blocks.new.clone())).is_some() {
                return self.is_one_record(&blocks)
                    || (self.has_its_own_key() && !self.are_alike(&blocks));
            }
            outermost = blocks.old;
        }
        let visible = outermost.clone().filter(|&line| !old.version.lines[line].is_blank()).count();
        match old.name(outermost) {
            _ if self.has_its_own_key() => true,
            // The record's name is gone. It was renamed if it is still in the same place.
            Some(name) => self.outranks(Some(name)) || self.has_stayed(),
            None => (self.is_unique() && visible > 1) || self.by_lines_above(),
        }
    }

    fn is_one_record(&self, blocks: &Run) -> bool {
        let (old, _) = self.sides();
        let name = old.name(blocks.old.clone());
        let [then, now] = self.witnesses(blocks.old.clone(), blocks.new.clone());
        let came_along = |it: Anchor| blocks.old.contains(&it.old) && blocks.new.contains(&it.new);
        if name.is_some() && self.outranks(name) {
            true
        } else if [then, now].into_iter().all(|witness| witness.is_some_and(came_along)) {
            // If the best name is gone, the record was renamed only if it is in the same place.
            name == then.map(|it| it.old) || self.is_in_place(blocks)
        } else {
            // A blank line that comes or goes changes the blocks, and yet moves nothing.
            self.has_stayed_with([then, now])
        }
    }

    /// For records with nothing between them: each is taken to start after the last line that has
    /// this line's key.
    fn by_lines_above(&self) -> bool {
        let (old, new) = self.sides();
        let old_lines = || old.layout.since_last_like(old.line);
        let is_as_far_below_an_anchor = || {
            let span = self.pairing.span_around(&(old.line..old.line));
            span.is_some_and(|span| span.new.start + old.line == span.old.start + new.line)
        };
        let [then, now] = self.witnesses(old_lines(), new.layout.since_last_like(new.line));
        let name = old.name(old_lines());
        let is_shown = match name {
            Some(name) => now.is_some_and(|witness| witness.old == name),
            None => now.is_none() && (self.is_unique() || is_as_far_below_an_anchor()),
        };
        is_shown || self.outranks(name) || self.has_stayed_with([then, now])
    }

    /// The anchor that best names the record among these old lines, and among these new ones.
    fn witnesses(
        &self,
        then: impl Iterator<Item = usize>,
        now: impl Iterator<Item = usize>,
    ) -> [Option<Anchor>; 2] {
        let (old, new) = self.sides();
        [
            old.witness(then).and_then(|line| Some(Anchor { old: line, new: old.partner(line)? })),
            new.witness(now).and_then(|line| Some(Anchor { old: new.partner(line)?, new: line })),
        ]
    }

    fn has_stayed_with(&self, witnesses: [Option<Anchor>; 2]) -> bool {
        self.has_stayed() && witnesses.into_iter().flatten().all(|it| self.keeps_its_distance(it))
    }

    /// Whether it is between the same two anchors, with as many lines like it on either side, or
    /// for a unique line, as many lines of any kind.
    fn has_stayed(&self) -> bool {
        let (old, new) = self.sides();
        let Some(span) = self.pairing.span_holding(old.line, new.line) else { return false };
        let has_same_offset = old.line - span.old.start == new.line - span.new.start;
        if self.is_unique() && has_same_offset && span.old.len() == span.new.len() {
            return true;
        }
        span.old.len().max(span.new.len()) <= 2 * REACH
            && old.count_like_up_to(span.old.start) == new.count_like_up_to(span.new.start)
            && old.count_like_up_to(span.old.end) == new.count_like_up_to(span.new.end)
            && (self.is_unique() || old.unique(span.old.start..old.line).next().is_none())
    }

    /// Whether the block is between the same two anchors, with no other anchor beside it.
    fn is_in_place(&self, blocks: &Run) -> bool {
        self.pairing.span_around(&blocks.old).is_some_and(|span| {
            let beside = [span.new.start..blocks.new.start, blocks.new.end..span.new.end];
            beside.iter().all(|it| it.start <= it.end && self.pairing.count_new_anchors(it) == 0)
        })
    }

    /// Whether as many lines as before lie between it and `witness`, or at least as many anchors
    /// and lines like it.
    fn keeps_its_distance(&self, witness: Anchor) -> bool {
        let (pairing, (old, new)) = (self.pairing, self.sides());
        if witness.old + new.line == witness.new + old.line {
            return true;
        }
        pairing.anchors_above_old(witness.old) + pairing.anchors_above_new(new.line)
            == pairing.anchors_above_new(witness.new) + pairing.anchors_above_old(old.line)
            && witness.old.abs_diff(old.line).max(witness.new.abs_diff(new.line)) <= 2 * REACH
            && old.count_like_up_to(witness.old) == new.count_like_up_to(witness.new)
    }

    /// Whether two blocks have a field in common that other records have too.
    fn are_alike(&self, blocks: &Run) -> bool {
        let Layouts { old, new } = &self.pairing.layouts;
        let is_field = |&line: &usize| {
            !old.keys.is_unique(line)
                && old.keys.lines[line].content.iter().any(u8::is_ascii_alphanumeric)
        };
        let fields = blocks.old.clone().filter(is_field).map(|line| old.keys.tokens[line]);
        let fields: HashSet<_> = fields.collect();
        new.keys.tokens[blocks.new.clone()].iter().any(|key| fields.contains(key))
    }
}
