//! What every edit asks about the whole of a text, answered in one pass.
//!
//! Each answer is a vectorised scan that waits on memory. Taken block by block, all but the first
//! scan read from the cache.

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
        let index = LineIndex::visiting(text, |block| {
            // A character that a block's end cuts is read again with the next block.
            if block.start - valid < char::MAX_LEN_UTF8 {
                valid += Encoding::utf8_valid_up_to(&text.bytes[valid..block.end]);
            }
            has_cr = has_cr || memchr::memchr(b'\r', &text.bytes[block]).is_some();
        });
        Self { index, is_utf8: valid == text.bytes.len(), has_cr }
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
    }
}
