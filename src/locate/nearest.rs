//! The passage that a missed edit most likely meant. It is only ever suggested, never edited.

use std::ops::Range;

use super::candidates;
use crate::text::floor_char_boundary;
use crate::text::lines::{Line, Lines};

/// Only this much of a long old text is compared.
const MAX_BYTES: usize = 16 * 1024;
const MAX_LINES: usize = 400;
/// Only this much of a line is compared.
const MAX_LINE_BYTES: usize = 256;
/// A line longer than this is not shown whole for the sake of a small part of it.
const LONG_LINE: usize = 1024;
/// The share of an old text that must be recognisable in a passage.
const PLAUSIBLE_LINES: f32 = 0.5;
const PLAUSIBLE_PIECE: f32 = 0.6;

/// The whole lines in `window` that are most like `old`, or a part of a very long line.
pub(crate) fn find(text: Lines<'_>, window: Range<usize>, old: &[u8]) -> Option<Range<usize>> {
    let text = Lines { bytes: &text.bytes[..window.end], first: window.start, ..text };
    let wanted = &old[..old.len().min(MAX_BYTES)];
    let ranges = candidates::find(&text.bytes[window.clone()], wanted);
    let ranges =
        ranges.into_iter().map(|range| window.start + range.start..window.start + range.end);
    let mut old_lines = Lines::new(old).iter();
    match (old_lines.next()?, old_lines.next()) {
        (only, None) => nearest_piece(text, ranges, only.body()),
        _ => nearest_lines(text, ranges, old),
    }
}

/// How many bytes of the start of `old` must change for it to be a part of the start of `passage`.
pub(crate) fn distance(old: &[u8], passage: &[u8]) -> usize {
    let wanted = old[..old.len().min(LONG_LINE)].to_ascii_lowercase();
    let closest = closest_substring(&wanted, &passage[..passage.len().min(2 * LONG_LINE)]);
    closest.map_or(wanted.len(), |(distance, _)| distance)
}

/// The first of the items with the highest score.
fn best<T>(scored: impl Iterator<Item = (f32, T)>) -> Option<T> {
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, item)| item)
}

fn nearest_lines(
    text: Lines<'_>,
    ranges: impl Iterator<Item = Range<usize>>,
    old: &[u8],
) -> Option<Range<usize>> {
    let old = Lines::new(old);
    let compared = old.iter().take_while(|line| line.start < MAX_BYTES).take(MAX_LINES);
    let wanted: Vec<Bigrams> = compared.map(|line| Bigrams::of(&line)).collect();
    let total: f32 = wanted.iter().map(|bigrams| bigrams.len).sum();
    let aligned = ranges.filter_map(|range| {
        let range = text.back(range.start, 1).max(text.first)..text.forward(range.end, 2);
        let lines: Vec<Line<'_>> = text.within(range).take(16 * MAX_LINES).collect();
        let (end, path) = align_lines(&wanted, &lines)?;
        let range = lines.get(path.start)?.start..lines[end - 1].end();
        (path.recognised > PLAUSIBLE_LINES * total).then_some((path.score, range))
    });
    let range = best(aligned)?;
    Some(range.start..text.forward(range.end, old.count() - wanted.len()))
}

/// The best way so far to line up some old lines with lines of the file.
#[derive(Clone, Copy)]
struct Path {
    score: f32,
    /// How many bytes of the old lines it accounts for.
    recognised: f32,
    start: usize,
}

/// Aligns all of `wanted` with a run of `lines`, and gives the end of that run.
///
/// Pairing unlike lines costs a little less than dropping one, so that a line which was
/// misremembered entirely still stands for the file's line in its place.
fn align_lines(wanted: &[Bigrams], lines: &[Line<'_>]) -> Option<(usize, Path)> {
    const UNLIKE: f32 = 0.3;
    const DROPPED: f32 = 0.35;
    const SKIPPED: f32 = 0.1;
    let line_bigrams: Vec<Bigrams> = lines.iter().map(Bigrams::of).collect();
    let mut paths: Vec<Path> =
        (0..=lines.len()).map(|start| Path { score: 0.0, recognised: 0.0, start }).collect();
    for old in wanted {
        let weight = (old.len / 32.0).clamp(0.2, 1.0);
        let less = |path: Path, cost: f32| Path { score: path.score - cost, ..path };
        let mut diagonal = paths[0];
        paths[0] = less(diagonal, DROPPED * weight);
        for (index, line) in line_bigrams.iter().enumerate() {
            let similarity = old.similarity(line);
            let mut paired = less(diagonal, (UNLIKE - similarity) * weight);
            paired.recognised += similarity * old.len;
            diagonal = paths[index + 1];
            let choices = [paired, less(diagonal, DROPPED * weight), less(paths[index], SKIPPED)];
            paths[index + 1] = best(choices.into_iter().map(|path| (path.score, path)))?;
        }
    }
    let ends = paths.into_iter().enumerate().filter(|(end, path)| path.start < *end);
    best(ends.map(|(end, path)| (path.score, (end, path))))
}

/// The set of letter pairs in a line, ignoring blanks and letter case.
struct Bigrams {
    pairs: [u64; 8],
    count: u32,
    len: f32,
}

impl Bigrams {
    fn of(line: &Line<'_>) -> Self {
        let letters = line.content.iter().take(MAX_LINE_BYTES).filter(|b| !b.is_ascii_whitespace());
        let (mut pairs, mut previous, mut len) = ([0_u64; 8], 0, 0.0);
        for letter in letters.map(|byte| u32::from(byte.to_ascii_lowercase())).chain([0]) {
            let bit = (previous << 8 | letter).wrapping_mul(0x9e37_79b1) >> 23;
            pairs[bit as usize / 64] |= 1 << (bit % 64);
            (previous, len) = (letter, len + 1.0);
        }
        Self { count: pairs.iter().map(|word| word.count_ones()).sum(), pairs, len: len - 1.0 }
    }

    /// Dice's coefficient, from 0 to 1.
    fn similarity(&self, other: &Self) -> f32 {
        let shared: u32 =
            self.pairs.iter().zip(other.pairs).map(|(a, b)| (a & b).count_ones()).sum();
        2.0 * shared as f32 / (self.count + other.count) as f32
    }
}

/// The line that holds something like `piece`, by edit distance.
fn nearest_piece(
    text: Lines<'_>,
    ranges: impl Iterator<Item = Range<usize>>,
    piece: &[u8],
) -> Option<Range<usize>> {
    let wanted = piece[..piece.len().min(MAX_LINE_BYTES)].to_ascii_lowercase();
    let found = ranges.flat_map(|range| text.within(range)).filter_map(|line| {
        let (distance, range) = closest_substring(&wanted, line.content)?;
        let similarity = 1.0 - distance as f32 / wanted.len() as f32;
        // Of equally good lines, one that holds little else is the likelier.
        let excess = line.body().len().abs_diff(piece.len()).min(LONG_LINE) as f32;
        let range = line.start + range.start..line.start + range.end;
        (similarity >= PLAUSIBLE_PIECE).then_some((similarity - excess * 1e-6, range))
    });
    let range = best(found)?;
    let line = text.line_start(range.start).max(text.first)..text.forward(range.start, 1);
    if line.len() <= LONG_LINE.max(2 * piece.len()) {
        return Some(line);
    }
    let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    let end = line.end.min(range.end + piece.len() - wanted.len());
    let start = range.start
        - text.bytes[line.start..range.start].iter().rev().take(32).take_while(is_word).count();
    let end = end + text.bytes[end..line.end].iter().take(32).take_while(is_word).count();
    Some(floor_char_boundary(text.bytes, start)..floor_char_boundary(text.bytes, end))
}

/// The least edit distance from `wanted`, in lower case, to a part of `line`, and that part.
fn closest_substring(wanted: &[u8], line: &[u8]) -> Option<(usize, Range<usize>)> {
    // Each cell is the distance for a prefix of `wanted`, and where that attempt started.
    let mut column: Vec<(usize, usize)> =
        (0..=wanted.len()).map(|distance| (distance, 0)).collect();
    let mut closest: Option<(usize, Range<usize>)> = None;
    for (at, byte) in line.iter().map(u8::to_ascii_lowercase).enumerate() {
        let mut diagonal = std::mem::replace(&mut column[0], (0, at + 1));
        for (index, &letter) in wanted.iter().enumerate() {
            let paired = (diagonal.0 + usize::from(letter != byte), diagonal.1);
            diagonal = column[index + 1];
            let gap = diagonal.min(column[index]);
            column[index + 1] = paired.min((gap.0 + 1, gap.1));
        }
        let (distance, start) = column[wanted.len()];
        if closest.as_ref().is_none_or(|(least, _)| distance < *least) {
            closest = Some((distance, start..at + 1));
        }
    }
    closest
}
