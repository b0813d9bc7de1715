//! What every edit asks about the whole of a text, answered in one pass.

use encoding_rs::Encoding;

use super::line_index::LineIndex;
use super::lines::Lines;

#[derive(Debug)]
pub(crate) struct Survey {
    pub index: LineIndex,
    pub is_utf8: bool,
    pub has_cr: bool,
}

impl Survey {
    pub fn of(text: Lines<'_>) -> Self {
        let (mut valid, mut has_cr) = (0, false);
        let index = LineIndex::counting(text, |block| {
            let tally = Tally::of(&text.bytes[block.clone()], text.terminator);
            has_cr |= tally.crs != 0;
            match block.start - valid {
                0 if tally.bits.is_ascii() => valid = block.end,
                // A character that the last block's end cut is read again.
                0..char::MAX_LEN_UTF8 => {
                    valid += Encoding::utf8_valid_up_to(&text.bytes[valid..block.end]);
                }
                _ => {}
            }
            tally.ends
        });
        Self { index, is_utf8: valid == text.bytes.len(), has_cr }
    }
}

#[derive(Default)]
struct Tally {
    ends: usize,
    /// Not 0 if there is a CR.
    crs: u8,
    /// Each bit that any byte has.
    bits: u8,
}

impl Tally {
    /// With no branch and sums of one byte, the compiler turns the inner loop into vector code.
    fn of(bytes: &[u8], terminator: u8) -> Self {
        const RUN: usize = 224;
        let mut tally = Self::default();
        for run in bytes.chunks(RUN) {
            let mut ends = 0_u8;
            for &byte in run {
                ends = ends.wrapping_add(u8::from(byte == terminator));
                tally.crs |= u8::from(byte == b'\r');
                tally.bits |= byte;
            }
            tally.ends += usize::from(ends);
        }
        tally
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_whole_passes_wherever_a_block_ends() {
        let middles: [&[u8]; 6] =
            [b"a", b"\r", "😀é".as_bytes(), b"\xf0\x9f\x98", b"\xff", b"\x80"];
        for (middle, before) in middles.iter().flat_map(|m| (4088..4100).map(move |n| (m, n))) {
            for after in [0, 1, 9000] {
                let bytes = [&vec![b'x'; before], *middle, &vec![b'x'; after]].concat();
                let survey = Survey::of(Lines::at_lf(&bytes));
                assert_eq!(survey.is_utf8, str::from_utf8(&bytes).is_ok(), "{middle:?} {before}");
                assert_eq!(survey.has_cr, *middle == b"\r");
            }
        }
        assert_eq!(Survey::of(Lines::at_lf(&[b'\n'; 9000])).index.line_count(), 9000);
    }
}
