//! Turns a reply into UTF-8 with LF or CRLF, however it was saved.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::Result;
use crate::error::refuse;
use crate::text::lines::{LF, Lines};

/// Converts UTF-16, and CR as the only line end. Any other reply is borrowed, with its BOM.
pub(super) fn normalise(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    let text: Cow<'_, [u8]> = match Encoding::for_bom(bytes).or_else(|| unmarked_utf16(bytes)) {
        None => bytes.into(),
        Some((encoding, _)) if encoding == UTF_8 => bytes.into(),
        Some((encoding, bom)) => {
            match encoding.decode_without_bom_handling_and_without_replacement(&bytes[bom..]) {
                Some(text) if !text.starts_with('\0') => text.into_owned().into_bytes().into(),
                _ => refuse!(
                    Malformed,
                    "the input starts like {} but is not; send it as UTF-8",
                    encoding.name()
                ),
            }
        }
    };
    let lines = Lines::new(&text);
    Ok(if lines.terminator == b'\r' { lines.with_line_ends(LF).into() } else { text })
}

/// Markers are ASCII, so in UTF-16 a good part of the even or of the odd bytes is NUL.
fn unmarked_utf16(bytes: &[u8]) -> Option<(&'static Encoding, usize)> {
    let head = Some(&bytes[..bytes.len().min(256)]).filter(|head| head.contains(&0))?;
    let nuls = |parity| head.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count();
    let is_utf16 = |parity| head.len() >= 8 && nuls(parity) >= head.len() / 3;
    [(1, UTF_16LE), (0, UTF_16BE)]
        .into_iter()
        .find(|&(parity, _)| is_utf16(parity))
        .map(|(_, encoding)| (encoding, 0))
}
