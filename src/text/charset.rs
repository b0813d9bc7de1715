//! What a file's bytes are: UTF-8, text in another encoding, or not text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};

use super::lines::Lines;

/// How far git looks for a NUL to call a file binary.
pub(crate) const BINARY_PROBE: usize = 8000;
/// How much non-ASCII text a guess is based on.
const GUESS_SAMPLE: usize = 16 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Charset {
    /// Valid UTF-8.
    Utf8,
    /// Named by a BOM, an option or an attribute, or confirmed by a match.
    Known(&'static Encoding),
    /// Detected, which is good enough to read by but not to write non-ASCII text in.
    Guessed(&'static Encoding),
    Binary,
}

impl Charset {
    /// Classifies a file. `named` is asked only if the bytes do not speak for themselves.
    pub fn of(bytes: &[u8], named: impl FnOnce() -> Option<&'static Encoding>) -> Self {
        Self::given(bytes, || Encoding::utf8_valid_up_to(bytes) == bytes.len(), named)
    }

    /// The same, for a caller that has its own way to tell whether all of `bytes` is valid UTF-8.
    pub fn given(
        bytes: &[u8],
        is_utf8: impl FnOnce() -> bool,
        named: impl FnOnce() -> Option<&'static Encoding>,
    ) -> Self {
        let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        // UTF-32 starts like UTF-16, but would be mangled as such.
        if let Some(utf16) = marked.filter(|&m| is_utf16(m) && !bytes.starts_with(b"\xff\xfe\0\0"))
        {
            return Self::Known(utf16);
        }
        if has_early_nul(bytes) {
            return named().filter(|&name| is_utf16(name)).map_or(Self::Binary, Self::Known);
        }
        if is_utf8() {
            return Self::Utf8;
        }
        marked.or_else(named).map_or_else(|| Self::Guessed(guess(bytes)), Self::Known)
    }

    /// The encoding to read by, unless the bytes can be read as they are.
    pub fn encoding(self) -> Option<&'static Encoding> {
        match self {
            Self::Known(encoding) | Self::Guessed(encoding) => Some(encoding),
            Self::Utf8 | Self::Binary => None,
        }
    }

    /// `bytes` as UTF-8 for display, with U+FFFD for what cannot be read. A BOM stays.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        self.encoding().unwrap_or(UTF_8).decode_without_bom_handling(bytes).0
    }
}

pub(crate) fn has_early_nul(bytes: &[u8]) -> bool {
    memchr::memchr(0, &bytes[..bytes.len().min(BINARY_PROBE)]).is_some()
}

pub(crate) fn is_utf16(encoding: &'static Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

/// The encoding that the web, iconv or Python calls `label`, if text in it can be spliced.
pub(crate) fn by_label(label: &str) -> Option<&'static Encoding> {
    let label = label.trim().to_ascii_lowercase().replace('_', "-");
    let label = match label.trim_end_matches("-bom").trim_end_matches("-sig") {
        "cp932" => "shift-jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        "utf16" => "utf-16",
        other => other,
    };
    [label.to_owned(), label.replace('-', "")]
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        // Its bytes mean different things depending on the escapes before them.
        .filter(|&encoding| encoding != ISO_2022_JP)
}

/// `text` in `encoding`, or the first character that would not read back as itself.
pub(crate) fn encode(text: &str, encoding: &'static Encoding) -> Result<Vec<u8>, char> {
    if is_utf16(encoding) {
        let to_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        return Ok(text.encode_utf16().flat_map(to_bytes).collect());
    }
    let bytes = encoding.encode(text).0;
    let read_back = encoding.decode_without_bom_handling(&bytes).0;
    match text.chars().zip(read_back.chars()).find(|(sent, read)| sent != read) {
        Some((sent, _)) => Err(sent),
        None => Ok(bytes.into_owned()),
    }
}

/// The likeliest encoding of bytes that are not valid UTF-8.
fn guess(bytes: &[u8]) -> &'static Encoding {
    let sample = non_ascii_sample(bytes);
    let (mut valid, mut stray) = (0, 0);
    for chunk in sample.utf8_chunks() {
        valid += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        stray += chunk.invalid().len();
    }
    if valid >= stray {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, sample.len() < GUESS_SAMPLE);
    detector.guess(None, Utf8Detection::Deny)
}

/// The first lines that are not ASCII. Detection is slow, and learns nothing from the others.
fn non_ascii_sample(bytes: &[u8]) -> Vec<u8> {
    let lines = Lines::new(bytes);
    let (mut sample, mut from) = (Vec::new(), 0);
    while sample.len() < GUESS_SAMPLE {
        let at = from + Encoding::ascii_valid_up_to(&bytes[from..]);
        if at == bytes.len() {
            break;
        }
        let start = lines.line_start(at).max(at.saturating_sub(80));
        from = lines.forward(at, 1);
        sample.extend_from_slice(&bytes[start..from.min(at + GUESS_SAMPLE)]);
    }
    sample
}

#[cfg(test)]
mod tests {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1252};

    use super::*;

    #[test]
    fn bytes_outrank_a_named_encoding() {
        let of = |bytes| Charset::of(bytes, || Some(SHIFT_JIS));
        assert_eq!(of("é".as_bytes()), Charset::Utf8);
        assert_eq!(of(b"\xff\xfea\0"), Charset::Known(UTF_16LE));
        assert_eq!(of(b"\xff\xfe\0\0a\0\0\0"), Charset::Binary);
        assert_eq!(of(b"a\0"), Charset::Binary);
        assert_eq!(of(b"\x83\x5c"), Charset::Known(SHIFT_JIS));
    }

    #[test]
    fn one_stray_byte_does_not_make_utf8_another_encoding() {
        let bytes = ["déjà vu\n".as_bytes(), b"\xb0\n"].concat();
        assert_eq!(Charset::of(&bytes, || None), Charset::Guessed(UTF_8));
    }

    #[test]
    fn labels_are_read_as_people_write_them() {
        assert_eq!(by_label("Latin-1"), Some(WINDOWS_1252));
        assert_eq!(by_label("shift_jis"), Some(SHIFT_JIS));
        assert_eq!(by_label("UTF-16LE-BOM"), Some(UTF_16LE));
        assert_eq!(by_label("iso-2022-jp"), None);
    }

    #[test]
    fn a_character_that_would_turn_into_another_is_not_encodable() {
        assert_eq!(encode("a¥", SHIFT_JIS), Err('¥'));
        assert_eq!(encode("山", WINDOWS_1252), Err('山'));
        assert_eq!(encode("é", WINDOWS_1252), Ok(vec![0xe9]));
    }
}
