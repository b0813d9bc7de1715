//! Text as bytes: lines, splices, encodings and the preview. Nothing here touches a file.

pub(crate) mod charset;
pub(crate) mod conflicts;
pub(crate) mod decoded;
pub(crate) mod file_type;
pub(crate) mod fold;
pub(crate) mod line_index;
pub(crate) mod lines;
pub(crate) mod preview;
pub(crate) mod splice;
pub(crate) mod survey;

/// Bytes that several owners read.
pub(crate) type Bytes = std::sync::Arc<Vec<u8>>;

/// The UTF-8 byte order mark.
pub(crate) const BOM: &[u8] = b"\xef\xbb\xbf";

/// Whether `byte` is a space or a tab.
pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Whether `byte` can be part of a name or a number.
pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Whether `text` holds more than blanks and punctuation.
pub(crate) fn has_words(text: &[u8]) -> bool {
    text.iter().copied().any(is_word_byte)
}

/// Whether `offset` is not in the middle of a UTF-8 character.
pub(crate) fn is_char_boundary(text: &[u8], offset: usize) -> bool {
    text.get(offset).is_none_or(|byte| byte & 0xc0 != 0x80)
}

/// The last character boundary at or before `offset`.
pub(crate) fn floor_char_boundary(text: &[u8], offset: usize) -> usize {
    let offset = offset.min(text.len());
    let nearby = offset.saturating_sub(3)..=offset;
    nearby.rev().find(|&at| is_char_boundary(text, at)).unwrap_or(offset)
}

/// How many bytes `a` and `b` share at their start.
pub(crate) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let blocks = a.chunks_exact(64).zip(b.chunks_exact(64));
    let equal = 64 * blocks.take_while(|(a, b)| a == b).count();
    equal + a[equal..].iter().zip(&b[equal..]).take_while(|(a, b)| a == b).count()
}

/// How many bytes `a` and `b` share at their end.
pub(crate) fn common_suffix(a: &[u8], b: &[u8]) -> usize {
    let blocks = a.rchunks_exact(64).zip(b.rchunks_exact(64));
    let equal = 64 * blocks.take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[..a.len() - equal], &b[..b.len() - equal]);
    equal + a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
}

/// `bytes` for a message: at most `limit` characters, and an ellipsis if there were more.
pub(crate) fn clip(bytes: &[u8], limit: usize) -> String {
    let start = &bytes[..bytes.len().min(4 * (limit + 1))];
    let mut text = String::from_utf8_lossy(start).into_owned();
    if let Some((cut, _)) = text.char_indices().nth(limit) {
        text.replace_range(cut.., "…");
    }
    text
}
