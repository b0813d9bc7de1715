//! The few stretches of a file that share the most with a text, found in one cheap pass.
//!
//! A window of the text's length slides over the file and counts the short byte sequences that
//! both hold. Large files are sampled, which still sees every long run that they share.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ops::Range;

use crate::text::lines::Lines;

/// A text this small is cheaper to compare in full.
const SMALL: usize = 4096;
const MAX_CANDIDATES: usize = 12;
/// How many pieces of the text are searched for, and how often one may occur to be worth a look.
const MAX_PIECES: usize = 6;
const RARE: usize = 3;
/// The number of places at which a file of any size is sampled, if the text is long enough.
const SAMPLES: usize = 256 * 1024;

/// Ranges of `text`, each wide enough to hold the passage that it stands for.
pub(super) fn find(text: &[u8], wanted: &[u8]) -> Vec<Range<usize>> {
    if text.len() <= SMALL.max(2 * wanted.len()) {
        return std::iter::once(0..text.len()).collect();
    }
    let span = wanted.len() * 3 / 2 + 16;
    // An odd stride keeps lines of equal length from being sampled in the same columns.
    let stride = (text.len() / SAMPLES).min(wanted.len() / 8) | 1;
    let mut ranges = if stride > 1 { around_rare_pieces(text, wanted, span) } else { Vec::new() };
    ranges.extend(densest(text, wanted, span, stride));
    ranges
}

/// Sampling can miss the few bytes that tell look-alikes apart, but a search for them cannot.
fn around_rare_pieces(text: &[u8], wanted: &[u8], span: usize) -> Vec<Range<usize>> {
    let mut pieces: Vec<&[u8]> = Lines::new(wanted).iter().map(|line| line.body()).collect();
    if let [line] = pieces[..] {
        pieces = line.chunks(line.len().div_ceil(3).max(1)).collect();
    }
    pieces.retain(|piece| piece.len() >= 4);
    pieces.sort_by_key(|piece| Reverse(piece.len()));
    let rare = pieces.into_iter().take(MAX_PIECES).filter_map(|piece| {
        let hits: Vec<usize> = memchr::memmem::find_iter(text, piece).take(RARE + 1).collect();
        (hits.len() <= RARE).then_some(hits)
    });
    rare.flatten().map(|at| at.saturating_sub(span)..text.len().min(at + span)).collect()
}

fn densest(text: &[u8], wanted: &[u8], span: usize, stride: usize) -> Vec<Range<usize>> {
    let grams = Grams::of(wanted);
    let mut in_window = vec![0_u16; grams.counts.len()];
    let mut hits: VecDeque<(usize, usize)> = VecDeque::new();
    let mut peaks: Vec<(usize, usize)> = Vec::new();
    let mut score = 0;
    for (at, gram) in text.array_windows().enumerate().step_by(stride) {
        let slot = grams.slot(gram);
        if grams.counts[slot] == 0 {
            continue;
        }
        while let Some((_, left)) = hits.pop_front_if(|(seen, _)| *seen + span <= at) {
            in_window[left] -= 1;
            score -= usize::from(in_window[left] < grams.counts[left]);
        }
        score += usize::from(in_window[slot] < grams.counts[slot]);
        in_window[slot] += 1;
        hits.push_back((at, slot));
        match peaks.last_mut() {
            Some(peak) if peak.1 + span > at && score <= peak.0 => {}
            Some(peak) if peak.1 + span > at => *peak = (score, at),
            _ => peaks.push((score, at)),
        }
    }
    let by_rank = |&(score, at): &(usize, usize)| (Reverse(score), at);
    // A long text is costly to compare, and its score is less a matter of chance.
    let kept = (MAX_CANDIDATES * 512 / span).clamp(2, MAX_CANDIDATES);
    if peaks.len() > kept {
        peaks.select_nth_unstable_by_key(kept, by_rank);
        peaks.truncate(kept);
    }
    peaks.sort_unstable_by_key(by_rank);
    let best = peaks.first().map_or(0, |peak| peak.0);
    let close = peaks.into_iter().filter(|(score, _)| 2 * score >= best);
    close.map(|(_, at)| at.saturating_sub(span * 3 / 2)..text.len().min(at + span)).collect()
}

/// How often each hashed sequence of three or four bytes occurs in a text, ignoring letter case.
struct Grams {
    counts: Vec<u16>,
    mask: u32,
    shift: u32,
}

impl Grams {
    fn of(text: &[u8]) -> Self {
        let slots = (16 * text.len()).next_power_of_two().clamp(1 << 12, 1 << 18);
        let mask = if text.len() < 24 { 0x00ff_ffff } else { u32::MAX };
        let mut grams = Self { counts: vec![0; slots], mask, shift: 32 - slots.trailing_zeros() };
        let padded = [text, b"\n"].concat();
        for gram in padded.array_windows() {
            // Indentation is everywhere, and tells places apart least.
            if gram.iter().filter(|byte| byte.is_ascii_whitespace()).count() < 3 {
                let slot = grams.slot(gram);
                grams.counts[slot] = grams.counts[slot].saturating_add(1);
            }
        }
        grams
    }

    fn slot(&self, gram: &[u8; 4]) -> usize {
        let folded = (u32::from_le_bytes(*gram) | 0x2020_2020) & self.mask;
        (folded.wrapping_mul(0x9e37_79b1) >> self.shift) as usize
    }
}
