//! The one primitive of change: sorted, disjoint replacements of byte ranges.

use std::ops::Range;

use super::{common_prefix, common_suffix, floor_char_boundary, is_char_boundary};

/// Puts `new` in place of `range`. Lists of splices are always sorted and disjoint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Splice {
    pub range: Range<usize>,
    pub new: Vec<u8>,
}

impl Splice {
    pub fn new(range: Range<usize>, new: impl Into<Vec<u8>>) -> Self {
        Self { range, new: new.into() }
    }

    /// How much longer the text gets.
    fn growth(&self) -> isize {
        self.new.len() as isize - self.range.len() as isize
    }

    /// The same change without the bytes that it would rewrite as they are, if any change is left.
    ///
    /// It cuts neither a UTF-8 character nor a CRLF, so that an editor can make the same change.
    pub fn narrowed(self, text: &[u8]) -> Option<Self> {
        let old = &text[self.range.clone()];
        if old == self.new {
            return None;
        }
        let mut prefix = common_prefix(old, &self.new);
        prefix = floor_char_boundary(old, prefix).min(floor_char_boundary(&self.new, prefix));
        prefix -= usize::from(old[..prefix].ends_with(b"\r"));
        let mut suffix = common_suffix(&old[prefix..], &self.new[prefix..]);
        // UTF-16 is cut between units, and never before the second of a surrogate pair.
        let low_byte = [b"\xff\xfe", b"\xfe\xff"].iter().position(|bom| text.starts_with(*bom));
        if let Some(low_byte) = low_byte {
            let splits_a_pair =
                |at: usize| text.get(at + 1 - low_byte).is_some_and(|high| high & 0xfc == 0xdc);
            let is_clean = |at: usize| at.is_multiple_of(2) && !splits_a_pair(at);
            prefix = (0..=prefix).rev().find(|n| is_clean(self.range.start + n)).unwrap_or(0);
            suffix = (0..=suffix).rev().find(|n| is_clean(self.range.end - n)).unwrap_or(0);
            return Some(self.without(prefix, suffix));
        }
        let is_clean_cut = |side: &[u8], suffix: usize| {
            let (before, after) = side.split_at(side.len() - suffix);
            is_char_boundary(after, 0) && !(before.ends_with(b"\r") && after.starts_with(b"\n"))
        };
        while suffix > 0 && !(is_clean_cut(old, suffix) && is_clean_cut(&self.new, suffix)) {
            suffix -= 1;
        }
        Some(self.without(prefix, suffix))
    }

    fn without(mut self, prefix: usize, suffix: usize) -> Self {
        self.range = self.range.start + prefix..self.range.end - suffix;
        self.new.truncate(self.new.len() - suffix);
        self.new.drain(..prefix);
        self
    }
}

/// The pieces that `range` of `text` consists of once `splices`, which lie in it, are applied.
pub(crate) fn pieces_within<'a>(
    text: &'a [u8],
    range: Range<usize>,
    splices: &'a [Splice],
) -> impl Iterator<Item = &'a [u8]> + Clone {
    let kept_from = std::iter::once(range.start).chain(splices.iter().map(|s| s.range.end));
    let last = splices.last().map_or(range.start, |splice| splice.range.end);
    kept_from
        .zip(splices)
        .flat_map(move |(from, splice)| [&text[from..splice.range.start], &splice.new])
        .chain([&text[last..range.end]])
}

/// The pieces that `text` consists of once `splices` are applied. Nothing is copied.
pub(crate) fn pieces<'a>(
    text: &'a [u8],
    splices: &'a [Splice],
) -> impl Iterator<Item = &'a [u8]> + Clone {
    pieces_within(text, 0..text.len(), splices)
}

/// The length of a text of `len` bytes once `splices` are applied.
pub(crate) fn len_after(len: usize, splices: &[Splice]) -> usize {
    len.saturating_add_signed(splices.iter().map(Splice::growth).sum())
}

/// `range` of `text` with `splices`, which lie in it, applied.
pub(crate) fn apply_within(text: &[u8], range: Range<usize>, splices: &[Splice]) -> Vec<u8> {
    let mut result = Vec::with_capacity(len_after(range.len(), splices));
    pieces_within(text, range, splices).for_each(|piece| result.extend_from_slice(piece));
    result
}

pub(crate) fn apply(text: &[u8], splices: &[Splice]) -> Vec<u8> {
    apply_within(text, 0..text.len(), splices)
}

/// At most one splice, which turns `old` into `new`.
pub(crate) fn between(old: &[u8], new: Vec<u8>) -> Vec<Splice> {
    Splice::new(0..old.len(), new).narrowed(old).into_iter().collect()
}

/// Whether `splices`, which keep the length of `text`, together leave it as it is.
pub(crate) fn cancel_out(text: &[u8], splices: &[Splice]) -> bool {
    let (Some(first), Some(last)) = (splices.first(), splices.last()) else { return true };
    let range = first.range.start..last.range.end;
    let mut pieces = pieces_within(text, range.clone(), splices);
    pieces.try_fold(&text[range], |rest, piece| rest.strip_prefix(piece)).is_some()
}

/// The splices that do what `first` and then `second` do. `middle` is the text between the two.
///
/// Splices that only touch stay apart. The cost is linear in both lists.
pub(crate) fn compose(first: Vec<Splice>, second: Vec<Splice>, middle: &[u8]) -> Vec<Splice> {
    let mut composed = Vec::with_capacity(first.len() + second.len());
    let (mut first, mut second) = (first.into_iter().peekable(), second.into_iter().peekable());
    // How far an offset in `middle` is ahead of the same place in the original.
    let mut shift = 0;
    let in_middle = |splice: &Splice, shift: isize| {
        let start = splice.range.start.saturating_add_signed(shift);
        start..start + splice.new.len()
    };
    while let Some(next) = second.next() {
        while let Some(earlier) = first.next_if(|s| in_middle(s, shift).end <= next.range.start) {
            shift += earlier.growth();
            composed.push(earlier);
        }
        let mut span = next.range.clone();
        if let Some(earlier) = first.peek() {
            span.start = span.start.min(in_middle(earlier, shift).start);
        }
        let start = span.start.saturating_add_signed(-shift);
        let mut cluster = vec![next];
        loop {
            if let Some(earlier) = first.next_if(|s| in_middle(s, shift).start < span.end) {
                span.end = span.end.max(in_middle(&earlier, shift).end);
                shift += earlier.growth();
            } else if let Some(later) = second.next_if(|s| s.range.start < span.end) {
                span.end = span.end.max(later.range.end);
                cluster.push(later);
            } else {
                break;
            }
        }
        let end = span.end.saturating_add_signed(-shift);
        composed.push(Splice::new(start..end, apply_within(middle, span, &cluster)));
    }
    composed.extend(first);
    composed
}

/// Translates offsets between a text and its spliced version, each in logarithmic time.
#[derive(Debug, Default)]
pub(crate) struct OffsetMap {
    /// Each splice's range before and after.
    spans: Vec<[Range<usize>; 2]>,
}

impl OffsetMap {
    pub fn new(splices: &[Splice]) -> Self {
        let mut shift = 0;
        let spans = splices.iter().map(|splice| {
            let start = splice.range.start.saturating_add_signed(shift);
            shift += splice.growth();
            [splice.range.clone(), start..start + splice.new.len()]
        });
        Self { spans: spans.collect() }
    }

    /// Where `offset` of the old text is now: after text inserted there, or if it was replaced,
    /// at the start of the replacement.
    pub fn forward(&self, offset: usize) -> usize {
        self.translate(offset, 0, 1)
    }

    /// Where `offset` of the new text was.
    pub fn backward(&self, offset: usize) -> usize {
        self.translate(offset, 1, 0)
    }

    fn translate(&self, offset: usize, from: usize, to: usize) -> usize {
        let passed = self.spans.partition_point(|span| span[from].end <= offset);
        match (self.spans.get(passed), passed.checked_sub(1)) {
            (Some(span), _) if span[from].start <= offset => span[to].start,
            (_, Some(last)) => offset - self.spans[last][from].end + self.spans[last][to].end,
            (_, None) => offset,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_splices(random: &mut fastrand::Rng, len: usize) -> Vec<Splice> {
        let mut cuts: Vec<usize> =
            (0..2 * random.usize(..4)).map(|_| random.usize(..=len)).collect();
        cuts.sort_unstable();
        let mut new = || (0..random.usize(..4)).map(|_| random.u8(b'A'..=b'Z')).collect::<Vec<_>>();
        cuts.chunks(2).map(|cut| Splice::new(cut[0]..cut[1], new())).collect()
    }

    #[test]
    fn composing_equals_applying_in_turn() {
        let mut random = fastrand::Rng::with_seed(2);
        let text = b"abcdefghij";
        for _ in 0..20_000 {
            let first = random_splices(&mut random, text.len());
            let middle = apply(text, &first);
            let second = random_splices(&mut random, middle.len());
            let expected = apply(&middle, &second);
            let composed = compose(first, second, &middle);
            assert!(composed.is_sorted_by(|a, b| a.range.end <= b.range.start));
            assert_eq!(apply(text, &composed), expected);
        }
    }

    #[test]
    fn kept_bytes_are_found_through_the_map() {
        let mut random = fastrand::Rng::with_seed(3);
        let text = b"abcdefghij";
        for _ in 0..2_000 {
            let splices = random_splices(&mut random, text.len());
            let (map, after) = (OffsetMap::new(&splices), apply(text, &splices));
            for (at, byte) in after.iter().enumerate().filter(|(_, b)| b.is_ascii_lowercase()) {
                assert_eq!(text[map.backward(at)], *byte);
                assert_eq!(map.forward(map.backward(at)), at);
            }
        }
    }

    #[test]
    fn narrowing_keeps_characters_and_line_ends_whole() {
        let narrow = |old: &str, new: &str| Splice::new(0..old.len(), new).narrowed(old.as_bytes());
        assert_eq!(narrow("aéz", "aèz"), Some(Splice::new(1..3, "è")));
        assert_eq!(narrow("a\r\nb", "a\nb"), Some(Splice::new(1..3, "\n")));
        assert_eq!(narrow("same", "same"), None);
    }
}
