//! Finds a run of lines whatever its layout: its blank lines, its indentation and the length of
//! each run of blanks.
//!
//! Both sides are reduced to one key for each line that is not blank. The keys are joined, so
//! that the exact search finds the run in linear time.

use std::cmp::Reverse;
use std::ops::Range;

use memchr::memmem::{self, Finder};

use super::exact;
use super::regions::{self, Region};
use crate::text::fold::Folded;
use crate::text::lines::{Line, Lines};
use crate::text::{is_blank, is_word_byte};

/// How many of a block's lines are looked for singly, before a region is searched in full.
const MAX_PROBES: usize = 8;
/// How many bytes a probe checks at once for unusual spacing.
const CHUNK: usize = 512;

/// For each line of an old text, the line of the file that it stands for, if there is one.
pub(crate) type Alignment<'a> = Vec<Option<Line<'a>>>;

/// Appends what is compared of a line: its words, folded, with one space between them.
fn push_key(content: &[u8], key: &mut Vec<u8>) {
    let folded = (!content.is_ascii()).then(|| Folded::new(content).bytes);
    let start = key.len();
    for word in folded.as_deref().unwrap_or(content).split(|&byte| is_blank(byte)) {
        if !word.is_empty() && key.len() > start {
            key.push(b' ');
        }
        key.extend_from_slice(word);
    }
}

/// Lines that are not blank, with their keys.
pub(crate) struct KeyedLines<'a> {
    pub lines: Vec<Line<'a>>,
    /// An LF, and then each key with an LF after it.
    joined: Vec<u8>,
    /// Where each key starts in `joined`, and where the next one would.
    starts: Vec<usize>,
}

impl<'a> KeyedLines<'a> {
    /// Takes those of `lines` that are not blank.
    pub fn new(lines: impl IntoIterator<Item = Line<'a>>) -> Self {
        let mut keyed = Self { lines: Vec::new(), joined: vec![b'\n'], starts: vec![1] };
        for line in lines.into_iter().filter(|line| !line.is_blank()) {
            push_key(line.content, &mut keyed.joined);
            keyed.joined.push(b'\n');
            keyed.starts.push(keyed.joined.len());
            keyed.lines.push(line);
        }
        keyed
    }

    pub fn key(&self, index: usize) -> &[u8] {
        &self.joined[self.starts[index]..self.starts[index + 1] - 1]
    }

    pub fn keys(&self, range: Range<usize>) -> Vec<&[u8]> {
        range.map(|index| self.key(index)).collect()
    }

    pub fn all_keys(&self) -> Vec<&[u8]> {
        self.keys(0..self.lines.len())
    }

    /// Whether the lines of `other` are a run of these.
    pub fn contains(&self, other: &KeyedLines<'_>) -> bool {
        memmem::find(&self.joined, &other.joined).is_some()
    }
}

/// Which ends of an old text may lie inside a line of the file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OpenEnds {
    pub start: bool,
    pub end: bool,
}

/// A run of lines to find.
pub(crate) struct Block<'a> {
    pub keyed: KeyedLines<'a>,
    open: OpenEnds,
}

impl<'a> Block<'a> {
    pub fn new(lines: impl IntoIterator<Item = Line<'a>>, open: OpenEnds) -> Self {
        Self { keyed: KeyedLines::new(lines), open }
    }

    /// The most lines that a match may span, which bounds how many blank ones it passes over.
    pub fn max_height(&self) -> usize {
        4 * self.keyed.lines.len() + 32
    }

    /// The whole lines of each match in `window`, from left to right.
    pub fn find<'s>(
        &'s self,
        text: Lines<'s>,
        window: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> {
        let (count, height) = (self.keyed.lines.len(), self.max_height());
        self.regions(text, window, height).flat_map(move |region| {
            let file = KeyedLines::new(text.within(region.lines));
            // Counting each line once keeps overlapping matches from costing their whole length.
            let numbers = line_numbers(text, &file.lines);
            let firsts = self.find_in(&file).filter(|&first| {
                file.lines[first].start < region.starts_before
                    && numbers[first + count - 1] - numbers[first] < height
            });
            let range = |first: usize| file.lines[first].start..file.lines[first + count - 1].end();
            firsts.map(range).collect::<Vec<_>>()
        })
    }

    /// The index in `file` of the first line of each match.
    pub(super) fn find_in<'s>(&'s self, file: &'s KeyedLines<'s>) -> impl Iterator<Item = usize> {
        let (text, joined) = (&file.joined, &self.keyed.joined);
        let needle =
            &joined[usize::from(self.open.start)..joined.len() - usize::from(self.open.end)];
        let splits_a_word = move |at: usize| {
            (1..text.len()).contains(&at) && is_word_byte(text[at - 1]) && is_word_byte(text[at])
        };
        let mut previous = None;
        exact::anywhere(text, 0..text.len(), needle)
            .filter(move |range| !splits_a_word(range.start) && !splits_a_word(range.end))
            .filter_map(move |range| {
                let key_start = range.start + usize::from(!self.open.start);
                let first =
                    file.starts.partition_point(|&start| start <= key_start).checked_sub(1)?;
                let is_whole = first + self.keyed.lines.len() <= file.lines.len();
                (is_whole && previous.replace(first) != Some(first)).then_some(first)
            })
    }

    /// The parts of `window` that could hold a match of up to `height` lines.
    pub(super) fn regions<'s>(
        &'s self,
        text: Lines<'s>,
        window: Range<usize>,
        height: usize,
    ) -> impl Iterator<Item = Region> {
        let window = if self.keyed.lines.is_empty() { window.end..window.end } else { window };
        let lines = self.keyed.lines.iter().map(|line| line.content);
        let words = lines.clone().flat_map(regions::ascii_keys).collect();
        let mut probes: Vec<Probe<'s>> = (lines.enumerate())
            .filter_map(|(index, content)| Probe::new(content, self.keyed.key(index)))
            .collect();
        probes.sort_by_key(|probe| (Reverse(probe.key.len()), probe.key));
        probes.dedup_by_key(|probe| probe.key);
        probes.truncate(MAX_PROBES);
        let size = regions::Size { lines: height, bytes: self.keyed.joined.len() };
        regions::search(text, window, size, words).filter(move |region| {
            let absent = probes.iter().position(|probe| !probe.is_in(text, region.lines.clone()));
            // The line that is missing here is likely to be missing from the next region too.
            absent.inspect(|&absent| probes.swap(0, absent)).is_none()
        })
    }
}

/// Looks for one line, which spares reducing all lines to their keys.
struct Probe<'a> {
    key: &'a [u8],
    /// Its longest piece that is in the file literally, whatever the layout.
    word: &'a [u8],
}

impl<'a> Probe<'a> {
    fn new(content: &'a [u8], key: &'a [u8]) -> Option<Self> {
        let word = regions::ascii_keys(content).into_iter().max_by_key(|word| word.len())?;
        (!word.is_empty()).then_some(Self { key, word })
    }

    /// Most lines hold their own key. Only the few others need reducing, if they have the word.
    fn is_in(&self, text: Lines<'_>, range: Range<usize>) -> bool {
        let (wanted, word, mut key) = (Finder::new(self.key), Finder::new(self.word), Vec::new());
        if wanted.find(&text.bytes[range.clone()]).is_some() {
            return true;
        }
        let mut done = range.start;
        for start in range.clone().step_by(CHUNK) {
            let end = range.end.min(start + CHUNK);
            if end <= done || is_plainly_spaced(&text.bytes[start..range.end.min(end + 2)]) {
                continue;
            }
            let lines = text.line_start(start.max(done))..text.forward(end - 1, 1);
            done = lines.end;
            for line in text.within(lines).filter(|line| word.find(line.content).is_some()) {
                key.clear();
                push_key(line.content, &mut key);
                if wanted.find(&key).is_some() {
                    return true;
                }
            }
        }
        false
    }
}

/// Whether `text` is ASCII, and no word in it is followed by more blanks than one space.
fn is_plainly_spaced(text: &[u8]) -> bool {
    let [Some(second), Some(third)] = [1, 2].map(|skip| text.get(skip..)) else { return false };
    // Without an early exit or a branch, the compiler vectorises this.
    let odd = text.iter().zip(second).zip(third).fold(false, |odd, ((&a, &b), &c)| {
        let is_in_line = (a != b' ') & (a != b'\t') & (a != b'\n');
        odd | (is_in_line & ((b == b'\t') | ((b == b' ') & ((c == b' ') | (c == b'\t')))))
    });
    !odd && text.is_ascii()
}

/// The number of each of `lines`, counted from the first.
fn line_numbers(text: Lines<'_>, lines: &[Line<'_>]) -> Vec<usize> {
    let steps = lines.array_windows().map(|[a, b]| 1 + text.count_ends(a.end()..b.start));
    let later = steps.scan(0, |number, step| {
        *number += step;
        Some(*number)
    });
    std::iter::once(0).chain(later).collect()
}

/// Pairs the lines of `old` that are not blank, in turn, with what `file` gives for them.
pub(crate) fn align<'a>(
    old: &[Line<'_>],
    file: impl IntoIterator<Item = Option<Line<'a>>>,
) -> Alignment<'a> {
    let mut file = file.into_iter();
    old.iter().map(|line| if line.is_blank() { None } else { file.next().flatten() }).collect()
}

/// The alignment of `old` with a match that [`Block::find`] gave.
pub(crate) fn align_match<'a>(
    old: &[Line<'_>],
    text: Lines<'a>,
    range: Range<usize>,
) -> Alignment<'a> {
    align(old, text.within(range).filter(|line| !line.is_blank()).map(Some))
}

/// For each of the `old` keys, the index of the `file` key that a diff pairs it with.
pub(crate) fn pair_keys(old: &[&[u8]], file: &[&[u8]]) -> Vec<Option<usize>> {
    let mut pairs = Vec::with_capacity(old.len());
    let mut next = 0;
    for run in crate::diff::changed_runs(old, file) {
        pairs.extend((next..run.new.start).map(Some));
        pairs.resize(run.old.end, None);
        next = run.new.end;
    }
    pairs.extend((next..file.len()).map(Some));
    pairs
}
