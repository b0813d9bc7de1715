//! Identical bytes, found with `memchr`'s vectorised search. Nearly every edit ends here.

use std::ops::Range;

use memchr::memmem::Finder;

use crate::text::lines::Lines;

/// Every occurrence of `needle` in `window`, overlapping ones too, in linear time.
pub(crate) fn anywhere<'a>(
    text: &'a [u8],
    window: Range<usize>,
    needle: &'a [u8],
) -> impl Iterator<Item = Range<usize>> + use<'a> {
    let (text, finder, len) = (&text[..window.end], Finder::new(needle), needle.len());
    let mut last: Option<usize> = None;
    // Two occurrences this close make the needle periodic. Searching again from the next byte
    // would then compare all of it each time, where only one more period needs checking.
    let mut period: Option<usize> = None;
    std::iter::from_fn(move || {
        let start = match (last, period) {
            (Some(last), Some(period))
                if text[last + len..].starts_with(&needle[len - period..]) =>
            {
                last + period
            }
            _ => {
                let from = last.map_or(window.start, |last| last + 1);
                from + finder.find(text.get(from..)?)?
            }
        };
        period = last.map(|last| start - last).filter(|&distance| 2 * distance <= len);
        last = Some(start);
        Some(start..start + len)
    })
}

/// The occurrences of `old` that are whole lines, each with the line end that follows it.
///
/// The last line of `old` may lack its line end, and so may the last line of the file.
pub(crate) fn whole_lines<'a>(
    text: Lines<'a>,
    window: Range<usize>,
    old: &'a [u8],
) -> impl Iterator<Item = Range<usize>> + use<'a> {
    let wanted = Lines::new(old).line_end_before(old.len());
    let window_end = window.end;
    // Where CR ends the file's lines, it cannot be the content that it is beside an LF.
    let ends_open_as_lines =
        text.terminator == b'\n' || !(old.contains(&b'\n') && old.contains(&b'\r'));
    anywhere(text.bytes, window, &old[..old.len() - wanted.len()]).filter_map(move |range| {
        let line_end = text.line_end_at(range.end);
        let ends_well = match line_end {
            [] => {
                range.end == text.bytes.len()
                    && !text.is_line_start(range.end)
                    && ends_open_as_lines
            }
            _ => !text.splits_crlf(range.end) && (wanted.is_empty() || wanted == line_end),
        };
        let end = range.end + line_end.len();
        (ends_well && text.is_line_start(range.start) && end <= window_end)
            .then_some(range.start..end)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_a_naive_search_finds() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut text = |len| -> Vec<u8> {
            let len = random.usize(1..len);
            (0..len).map(|_| if random.u8(..5) == 0 { b'b' } else { b'a' }).collect()
        };
        for _ in 0..20_000 {
            let (haystack, needle) = (text(40), text(9));
            let naive = (0..haystack.len()).filter(|&at| haystack[at..].starts_with(&needle));
            let fast = anywhere(&haystack, 0..haystack.len(), &needle).map(|range| range.start);
            assert!(fast.eq(naive), "{haystack:?} {needle:?}");
        }
    }
}
