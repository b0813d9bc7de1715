//! Narrows a tolerant search to the parts of a file that could hold a match.
//!
//! Whatever a tier forgives, some pieces of the old text must be in the file literally. Looking
//! for those is vectorised, so the slower line-by-line comparison sees only a few kilobytes.

use std::cmp::Reverse;
use std::ops::Range;

use memchr::memmem::Finder;

use crate::text::fold::has_typographic_form;
use crate::text::lines::Lines;

const MAX_KEYS: usize = 8;
/// The least that a region advances, so that a frequent key does not mean many tiny regions.
const MIN_STRIDE: usize = 2048;
/// Regions overlap by a match's height. Where they are many, they grow up to this, to overlap less.
const MAX_STRIDE: usize = 128 * 1024;

/// Whole lines to search. A match that starts at or after `starts_before` belongs to the next.
pub(super) struct Region {
    pub lines: Range<usize>,
    pub starts_before: usize,
}

/// How large a match can be.
pub(super) struct Size {
    /// The most lines that it spans.
    pub lines: usize,
    /// About how many bytes it has.
    pub bytes: usize,
}

impl Size {
    pub fn of(old: &[u8]) -> Self {
        Self { lines: Lines::new(old).count(), bytes: old.len() }
    }
}

/// What must be there literally when only blanks and line ends may differ.
pub(super) fn line_keys(old: &[u8]) -> Vec<&[u8]> {
    Lines::new(old).iter().map(|line| line.body()).collect()
}

/// What must be there literally when typographic forms and accents may differ too.
pub(super) fn ascii_keys(old: &[u8]) -> Vec<&[u8]> {
    let is_stable = |byte: u8| byte.is_ascii_graphic() && !has_typographic_form(byte);
    let runs = old.split_inclusive(|&byte| !is_stable(byte));
    runs.map(|run| match run {
        // An accent that follows may have merged with the last letter.
        [stable @ .., _, next] if !next.is_ascii() => stable,
        [stable @ .., next] if !is_stable(*next) => stable,
        stable => stable,
    })
    .collect()
}

/// The regions of `window` in which all of the longest `keys` are near each other.
pub(super) fn search<'a>(
    text: Lines<'a>,
    window: Range<usize>,
    size: Size,
    mut keys: Vec<&'a [u8]>,
) -> impl Iterator<Item = Region> + use<'a> {
    keys.retain(|key| !key.is_empty());
    keys.sort_unstable_by_key(|key| (Reverse(key.len()), *key));
    keys.dedup();
    let mut finders: Vec<Finder<'a>> = keys.into_iter().take(MAX_KEYS).map(Finder::new).collect();
    let (height, stride) = (size.lines, MIN_STRIDE.max(2 * size.bytes));
    let text = Lines { bytes: &text.bytes[..window.end], ..text };
    let (mut cursor, mut searched) = (window.start, 0);
    std::iter::from_fn(move || {
        while cursor < window.end {
            let rest = Lines { bytes: &text.bytes[cursor..], first: 0, ..text };
            let hit = finders.first().map_or(Some(0), |first| first.find(rest.bytes))?;
            let start = cursor + rest.back(hit, height);
            let stride = stride.max(MAX_STRIDE.min(searched / 8));
            cursor = text.forward(window.end.min(cursor + hit + stride), height);
            let lines = start..text.forward(cursor, height);
            let is_absent = |finder: &Finder<'_>| finder.find(&text.bytes[lines.clone()]).is_none();
            match finders.iter().position(is_absent) {
                // That key is evidently the rarer one, so it leads from here on.
                Some(absent) => finders.swap(0, absent),
                None => {
                    searched += lines.len();
                    return Some(Region { lines, starts_before: cursor });
                }
            }
        }
        None
    })
}
