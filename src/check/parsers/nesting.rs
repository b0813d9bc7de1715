//! Refuses nesting that no real file has, before a parser spends time and memory on it.
//!
//! It skips strings and comments only roughly. Safety does not rest on it, but on `stack`.

use super::{Fault, Parsed, after_closing, after_comment, line_end};
use crate::check::Language;

/// How many brackets or blocks may be open at once.
pub(super) const MAX_DEPTH: usize = 1000;
/// How many operators and keywords may follow each other with no comma, semicolon or line end.
const MAX_CHAIN: usize = 10_000;
/// A bracket after an open `<` may be parsed once as a type and once as an expression, so each
/// within another can double the time.
const MAX_DOUBLINGS: usize = 14;

pub(super) fn too_deep(offset: usize) -> Fault {
    Fault::At(offset, "it is nested too deeply to be parsed".to_owned())
}

/// What has piled up at one place.
#[derive(Clone, Copy, Default)]
struct Pile {
    chain: usize,
    /// TypeScript's open `<`.
    angles: usize,
    doublings: usize,
}

pub(super) fn check(language: Language, text: &str) -> Parsed {
    let bytes = text.as_bytes();
    // The piles at the open brackets, which what is in them builds on.
    let (mut outer, mut pile) = (Vec::<Pile>::new(), Pile::default());
    let (mut at, mut last, mut most_doublings) = (0, b';', 0);
    // After a quote with no end on its line, that line is not searched again.
    let mut plain_until = 0;
    while let Some(&byte) = bytes.get(at) {
        let (floor, mut next) = (outer.last().copied().unwrap_or_default(), at + 1);
        match byte {
            b'(' | b'[' | b'{' => {
                pile.doublings = floor.doublings + usize::from(pile.angles > floor.angles);
                most_doublings = most_doublings.max(pile.doublings);
                outer.push(pile);
            }
            b')' | b']' | b'}' => {
                outer.pop();
                let chain =
                    if byte == b'}' { outer.last().map_or(0, |p| p.chain) } else { floor.chain };
                pile = Pile { chain: chain + 1, ..floor };
            }
            b';' => pile = floor,
            b',' | b'\n' => pile.chain = floor.chain,
            b'<' if language == Language::TypeScript => pile.angles += 1,
            b'>' if pile.angles > floor.angles => pile.angles -= 1,
            _ if byte.is_ascii_whitespace() => {}
            _ if at >= plain_until
                && let Some(end) = after_opaque(language, bytes, at, last) =>
            {
                next = end
            }
            _ if is_in_word(byte) => {
                next = at + bytes[at..].iter().take_while(|&&byte| is_in_word(byte)).count();
                pile.chain += usize::from(is_in_word(last));
            }
            b'"' | b'\'' if at >= plain_until && language != Language::Rust => {
                plain_until = line_end(bytes, at)
            }
            _ => pile.chain += 1,
        }
        if outer.len() + pile.angles > MAX_DEPTH || pile.chain > MAX_CHAIN {
            return Err(too_deep(at));
        }
        if !byte.is_ascii_whitespace() {
            last = byte;
        }
        at = next;
    }
    match most_doublings {
        0..=MAX_DOUBLINGS => Ok(()),
        _ => Err(Fault::Unknown("its type arguments are nested too deeply")),
    }
}

pub(super) fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The offset after the string, comment or regular expression at `at`, if one starts there.
fn after_opaque(language: Language, bytes: &[u8], at: usize, last: u8) -> Option<usize> {
    let rest = &bytes[at..];
    let or_the_end = |end: Option<usize>| end.or(Some(bytes.len()));
    let quoted =
        |quotes, is_one_line| after_closing(bytes, at + quotes, &rest[..quotes], is_one_line);
    match (language, rest) {
        (Language::Python, [b'#', ..]) => Some(line_end(bytes, at)),
        (Language::Python, [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..]) => {
            or_the_end(quoted(3, false))
        }
        (Language::Python, [b'/' | b'`', ..]) => None,
        (_, [b'/', b'/' | b'*', ..]) => or_the_end(after_comment(bytes, at)),
        (Language::Rust, [b'r', rest @ ..] | [b'b' | b'c', b'r', rest @ ..]) => {
            let hashes = rest.iter().take_while(|&&byte| byte == b'#').count();
            let body = rest[hashes..].strip_prefix(b"\"")?;
            let closer = [b"\"", &rest[..hashes]].concat();
            let len = memchr::memmem::find(body, &closer);
            or_the_end(len.map(|len| bytes.len() - body.len() + len + closer.len()))
        }
        (Language::Rust, [b'\'', b'\\', _, b'\'', ..]) => Some(at + 4),
        (Language::Rust, [b'\'', _, b'\'', ..]) => Some(at + 3),
        (Language::Rust, [b'"', ..]) | (_, [b'`', ..]) => or_the_end(quoted(1, false)),
        (Language::Rust, _) => None,
        (_, [b'/', ..]) if !b"(,=:[!&|?;".contains(&last) => None,
        (_, [b'"' | b'\'' | b'/', ..]) => quoted(1, true),
        _ => None,
    }
}
