//! Places an edit that names text by all of that text, if the present file has it exactly once.

use std::cell::Cell;
use std::ops::Range;

use memchr::memmem;

use super::pairing::{Pairing, Version};
use super::record::key;
use crate::text::lines::{Line, Lines};
use crate::text::splice::Splice;
use crate::text::{common_prefix, common_suffix};

/// How many bytes one merge may search for passages that hold no anchor.
const SEARCH_BUDGET: usize = 1 << 30;
/// Among at most this many lines, a changed line is compared with the others that changed.
const MAX_RIVALS: usize = 256;

/// The text of the base that an edit matched.
pub(crate) struct Passage<'a> {
    /// Its lines, counted from 0.
    pub lines: Range<usize>,
    /// The part of those lines that the edit named, unless it is all of them.
    pub text: Option<&'a [u8]>,
}

/// Splices of the present file, and those of the base that no passage placed.
#[derive(Default)]
pub(super) struct Placed {
    pub in_present: Vec<Splice>,
    pub left: Vec<Splice>,
}

/// A version with an LF before and after every line, so that line ends make no difference.
struct Searchable {
    bytes: Vec<u8>,
    starts: Vec<usize>,
}

impl Searchable {
    fn new(lines: &[Line<'_>]) -> Self {
        let (mut bytes, mut starts) = (vec![b'\n'], vec![1]);
        for line in lines {
            bytes.extend_from_slice(line.content);
            bytes.push(b'\n');
            starts.push(bytes.len());
        }
        Self { bytes, starts }
    }

    fn line_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset) - 1
    }

    /// The offset here of an offset in the file whose lines these are.
    fn offset_of(&self, lines: &[Line<'_>], offset: usize) -> usize {
        let index = lines.partition_point(|line| line.end() <= offset);
        let column = lines.get(index).map_or(0, |line| line.content.len().min(offset - line.start));
        self.starts[index] + column
    }

    fn offset_in_file(&self, lines: &[Line<'_>], offset: usize) -> usize {
        let index = self.line_at(offset);
        let start = lines.get(index).map_or(lines.last().map_or(0, Line::end), |line| line.start);
        start + offset - self.starts[index]
    }

    /// The rest of the words or numbers that `range` starts and ends in.
    fn overhang(&self, range: &Range<usize>) -> (usize, usize) {
        let is_word =
            |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte) || **byte > 127;
        let run =
            |bytes: &mut dyn Iterator<Item = &u8>| bytes.take_while(is_word).take(256).count();
        (
            run(&mut self.bytes[..=range.start].iter().rev()),
            run(&mut self.bytes[range.end - 1..].iter()),
        )
    }
}

/// A passage as a range of the searchable base.
struct Quoted {
    range: Range<usize>,
    is_whole_lines: bool,
}

struct Finder<'a> {
    theirs: &'a Pairing<'a>,
    base: Searchable,
    present: Searchable,
    budget: Cell<usize>,
}

/// Carries each of `splices` that lies in a passage over to where that passage is now.
pub(super) fn place(theirs: &Pairing<'_>, passages: &[Passage<'_>], splices: &[Splice]) -> Placed {
    let (base, present) = (Searchable::new(theirs.old.lines), Searchable::new(theirs.new.lines));
    let finder = Finder { theirs, base, present, budget: SEARCH_BUDGET.into() };
    let (mut placed, mut rest) = (Placed::default(), splices);
    for mut quoted in finder.quoted(passages) {
        let mut take = |is_taken: &dyn Fn(Range<usize>) -> bool| {
            let count = rest.iter().take_while(|it| is_taken(finder.range_of(it))).count();
            rest.split_off(..count).unwrap_or_default()
        };
        placed.left.extend_from_slice(take(&|range| range.end < quoted.range.start));
        let own = take(&|range| range.start <= quoted.range.end);
        let (Some(first), Some(last)) = (own.first(), own.last()) else { continue };
        quoted.range.start = quoted.range.start.min(finder.range_of(first).start);
        quoted.range.end = quoted.range.end.max(finder.range_of(last).end);
        match finder.carry(&quoted, own) {
            Some(carried) => placed.in_present.extend(carried),
            None => placed.left.extend_from_slice(own),
        }
    }
    placed.left.extend_from_slice(rest);
    placed
}

impl Finder<'_> {
    fn range_of(&self, splice: &Splice) -> Range<usize> {
        let offset = |offset| self.base.offset_of(self.theirs.old.lines, offset);
        offset(splice.range.start)..offset(splice.range.end)
    }

    /// The passages in order. Those that touch are joined, since a splice could belong to either.
    fn quoted(&self, passages: &[Passage<'_>]) -> Vec<Quoted> {
        let quote = |Passage { lines, text }: &Passage<'_>| {
            let whole = *self.base.starts.get(lines.start)?..*self.base.starts.get(lines.end)?;
            let part = text.and_then(|text| self.only(&self.base.bytes[whole.clone()], text));
            Some(match part.zip(*text) {
                Some((at, text)) => Quoted {
                    range: whole.start + at..whole.start + at + text.len(),
                    is_whole_lines: false,
                },
                None => Quoted { range: whole, is_whole_lines: true },
            })
        };
        let mut all: Vec<Quoted> = passages.iter().filter_map(quote).collect();
        all.retain(|quoted| !quoted.range.is_empty());
        all.sort_by_key(|quoted| quoted.range.start);
        all.dedup_by(|later, earlier| {
            let touch = later.range.start <= earlier.range.end;
            if touch {
                earlier.range.end = earlier.range.end.max(later.range.end);
                earlier.is_whole_lines &= later.is_whole_lines;
            }
            touch
        });
        all
    }

    /// Where `needle` is, if it is there exactly once and the budget allows the search.
    fn only(&self, haystack: &[u8], needle: &[u8]) -> Option<usize> {
        self.budget.set(self.budget.get().checked_sub(haystack.len())?);
        let first = memmem::find(haystack, needle)?;
        memmem::find(haystack.get(first + 1..)?, needle).is_none().then_some(first)
    }

    /// Where the passage starts in the searchable present file.
    fn find(&self, Quoted { range, is_whole_lines }: &Quoted) -> Option<usize> {
        let (base, present) = (&self.base, &self.present);
        let lead = usize::from(*is_whole_lines);
        let needle = &base.bytes[range.start - lead..range.end];
        let lines = base.line_at(range.start)..base.line_at(range.end - 1) + 1;
        let anchor = self.theirs.anchor_in(&lines);
        let start = match anchor {
            Some(it) => (present.starts[it.new] + range.start).checked_sub(base.starts[it.old])?,
            None => self.only(&base.bytes, needle).and(self.only(&present.bytes, needle))? + lead,
        };
        let now = start..start + range.len();
        let is_there = start > 0 && present.bytes.get(start - lead..now.end) == Some(needle);
        // `x = 1` is not the start of `x = 10`.
        if !is_there || base.overhang(range) != present.overhang(&now) {
            return None;
        }
        let ends = [(range.start, now.start), (range.end - 1, now.end - 1)];
        let is_same_line =
            |(old, new)| self.is_same_line(range, &now, base.line_at(old), present.line_at(new));
        (anchor.is_some() || ends.into_iter().all(is_same_line)).then_some(start)
    }

    /// Whether the line `new` is what became of `old`, where the passage covers part of each.
    /// A file may have a record on each line, so the rest of the line must not point to another.
    fn is_same_line(
        &self,
        then: &Range<usize>,
        now: &Range<usize>,
        old: usize,
        new: usize,
    ) -> bool {
        let theirs = self.theirs;
        if theirs.old.tokens[old] == theirs.new.tokens[new] {
            return true;
        }
        let span = theirs.span_holding(old, new);
        let Some(span) = span.filter(|it| it.old.len().max(it.new.len()) <= MAX_RIVALS) else {
            return false;
        };
        let (rest_then, rest_now) =
            (Rest::of(&self.base, old, then), Rest::of(&self.present, new, now));
        rest_then.is_most_like(new, span.new, &theirs.new, &theirs.old)
            && rest_now.is_most_like(old, span.old, &theirs.old, &theirs.new)
    }

    fn carry(&self, quoted: &Quoted, splices: &[Splice]) -> Option<Vec<Splice>> {
        let (theirs, base, present) = (self.theirs, &self.base, &self.present);
        let (start, first_line) = (self.find(quoted)?, base.line_at(quoted.range.start));
        let now = |offset: usize| start + offset - quoted.range.start;
        let line_now = |line: usize| present.line_at(start) + line - first_line;
        let carry = |splice: &Splice| {
            let range = self.range_of(splice);
            // An insertion belongs to the text before it, if the passage has any.
            let lead = usize::from(range.is_empty() && range.start > quoted.range.start);
            let first = range.start - lead;
            let lines = base.line_at(first)..base.line_at(range.end.max(first + 1) - 1) + 1;
            let (old, new) =
                (theirs.old.lines[lines.start], theirs.new.lines[line_now(lines.start)]);
            let text = Lines::new(&splice.new).with_line_ends(b"\n");
            // They may have added the same text or field, which leaves the passage as it was.
            let start = if text.ends_with(b"\n") { key(&text) } else { &text };
            let stands_at = |version: &Searchable, at: usize| {
                (version.bytes[at..].starts_with(start), version.bytes[..at].ends_with(&text))
            };
            let is_placed = theirs.are_in_their_records(lines.clone(), line_now(lines.start))
                && (!range.is_empty()
                    || stands_at(base, range.end) == stands_at(present, now(range.end)))
                && (old.indent() == new.indent() || !text.contains(&b'\n'))
                && !(text.is_empty() && theirs.has_grown(lines.clone(), line_now(lines.end)));
            let offset = |offset| present.offset_in_file(theirs.new.lines, now(offset));
            let bytes = super::with_present_line_ends(&splice.new, &old, &new);
            is_placed.then(|| Splice::new(offset(range.start)..offset(range.end), bytes))
        };
        splices.iter().map(carry).collect()
    }
}

/// What a line has before and after a passage.
struct Rest<'a> {
    before: &'a [u8],
    after: &'a [u8],
}

impl<'a> Rest<'a> {
    fn of(version: &'a Searchable, line: usize, passage: &Range<usize>) -> Self {
        let (start, end) = (version.starts[line], version.starts[line + 1] - 1);
        let part = |range| version.bytes.get(range).unwrap_or_default();
        Self { before: part(start..passage.start), after: part(passage.end..end) }
    }

    /// Whether no line of `span` that `own` lacks has more of this rest than `line` of `other`.
    fn is_most_like(
        &self,
        line: usize,
        span: Range<usize>,
        other: &Version<'_>,
        own: &Version<'_>,
    ) -> bool {
        let likeness = |line: usize| {
            let content = other.lines[line].content;
            common_prefix(self.before, content) + common_suffix(self.after, content)
        };
        let rivals = span.filter(|&rival| other.is_missing_from(rival, own));
        rivals.map(likeness).max().unwrap_or(0) <= likeness(line)
    }
}
