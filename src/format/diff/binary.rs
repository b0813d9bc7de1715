//! Reads what follows `GIT binary patch`: compressed data in base 85, one way and then back.

use crate::Result;
use crate::format::input::{Input, fault};

const DIGITS: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

/// The value of each byte as a digit, or more than any digit's.
const VALUES: [u8; 256] = {
    let (mut values, mut digit) = ([u8::MAX; 256], 0);
    while digit < DIGITS.len() {
        values[DIGITS[digit] as usize] = digit as u8;
        digit += 1;
    }
    values
};

#[derive(Clone, Debug)]
pub(super) struct Payload {
    pub is_delta: bool,
    pub size: u64,
    pub data: Vec<u8>,
}

pub(super) fn starts_at(input: &Input<'_>, index: usize) -> bool {
    input.trimmed(index).trim_ascii_end() == b"GIT binary patch"
}

/// Reads from the line that [`starts_at`] knows, and moves past the patch.
pub(super) fn read(input: &Input<'_>, index: &mut usize) -> Result<Payload> {
    *index += 1;
    let Some(forward) = read_payload(input, index)? else {
        return Err(fault(*index, "a binary patch goes on with `literal` or `delta` and a size"));
    };
    if input.is_blank(*index) && header(input.trimmed(*index + 1)).is_some() {
        // The way back is only for `git apply --reverse`.
        *index += 1;
        read_payload(input, index)?;
    }
    Ok(forward)
}

fn read_payload(input: &Input<'_>, index: &mut usize) -> Result<Option<Payload>> {
    let Some(mut payload) = header(input.trimmed(*index)) else { return Ok(None) };
    *index += 1;
    while input.has(*index)
        && decode(input.trimmed(*index).trim_ascii_end(), &mut payload.data).is_some()
    {
        *index += 1;
    }
    let is_ended = input.is_blank(*index) || crate::format::markup::is_boundary(input.raw(*index));
    if payload.data.is_empty() || !is_ended {
        return Err(fault(*index, "this line of a binary patch is damaged or cut off"));
    }
    Ok(Some(payload))
}

fn header(line: &[u8]) -> Option<Payload> {
    let (kind @ ("literal" | "delta"), size) = str::from_utf8(line).ok()?.split_once(' ')? else {
        return None;
    };
    Some(Payload { is_delta: kind == "delta", size: size.trim().parse().ok()?, data: Vec::new() })
}

/// Adds one line's bytes to `data`. Its first letter says how many there are.
fn decode(line: &[u8], data: &mut Vec<u8>) -> Option<()> {
    let (count, digits) = match line.split_first()? {
        (letter @ b'A'..=b'Z', digits) => (usize::from(letter - b'A') + 1, digits),
        (letter @ b'a'..=b'z', digits) => (usize::from(letter - b'a') + 27, digits),
        _ => return None,
    };
    if digits.len() != count.div_ceil(4) * 5 {
        return None;
    }
    let mut bytes = [0; 52];
    for (group, word) in digits.chunks(5).zip(bytes.chunks_mut(4)) {
        let value = group.iter().try_fold(0_u32, |value, &digit| {
            let digit = Some(VALUES[usize::from(digit)]).filter(|&digit| digit < 85)?;
            value.checked_mul(85)?.checked_add(digit.into())
        })?;
        word.copy_from_slice(&value.to_be_bytes());
    }
    data.extend_from_slice(&bytes[..count]);
    Some(())
}
