//! Finds the runs of Rust items and statements that lie beside a change.

use std::ops::Range;

use super::Elision;
use crate::text::is_word_byte;

const STAND_IN: &str = "fn f() {}\n";
/// After a `;` or a `}`, each of these can only begin something new.
const STARTS: [&str; 16] = [
    "#[", "///", "async ", "const ", "enum ", "fn ", "impl ", "impl<", "let ", "mod ", "pub ",
    "pub(", "static ", "struct ", "trait ", "use ",
];

/// The file, or what is between a pair of brackets.
struct Group {
    start: usize,
    is_block: bool,
    /// The starts of items: the last that is clear of the change above it, and the first below it.
    above: Option<usize>,
    below: Option<usize>,
}

impl Group {
    fn new(start: usize, is_block: bool) -> Self {
        Self { start, is_block, above: None, below: None }
    }

    /// Takes note of an item, if one starts with `rest`, which is at `at`.
    fn note(&mut self, at: usize, rest: &[u8], change: &Range<usize>) {
        let word = || STARTS.iter().find(|word| rest.starts_with(word.as_bytes()));
        if at > change.end {
            self.below = self.below.or_else(|| word().map(|_| at));
        } else if word().is_some_and(|word| at + word.len() < change.start) {
            self.above = Some(at);
        }
    }

    /// Its runs above and below the change, if it ends at `end` and holds all of that.
    fn runs(
        self,
        end: usize,
        change: &Range<usize>,
    ) -> impl Iterator<Item = Elision<'static>> + use<> {
        let holds_it = self.is_block && self.start <= change.start && change.end <= end;
        let ranges = [self.start..self.above.unwrap_or(self.start), self.below.unwrap_or(end)..end];
        let ranges = holds_it.then_some(ranges).into_iter().flatten();
        ranges.map(|range| Elision { range, indent: "", stand_in: STAND_IN })
    }
}

/// Two runs for each block that holds all of `change`. They may be empty. `None` if in doubt.
pub(super) fn elisions(text: &str, change: Range<usize>) -> Option<Vec<Elision<'_>>> {
    if text.starts_with("#!") && !text.starts_with("#![") {
        return None;
    }
    let (bytes, mut at, mut follows_item) = (text.as_bytes(), 0, false);
    let (mut group, mut outer, mut runs) = (Group::new(0, true), Vec::new(), Vec::new());
    while let Some(&byte) = bytes.get(at) {
        let rest = &bytes[at..];
        if byte.is_ascii_whitespace() {
            at += rest.iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            continue;
        } else if follows_item {
            group.note(at, rest, &change);
        }
        let len = match rest {
            _ if is_word_byte(byte) => word_len(rest)?,
            [b'/', b'/' | b'*', b'/' | b'*' | b'!', ..] => comment_len(rest)?,
            // A comment that is no documentation does not count as a token.
            [b'/', b'/' | b'*', ..] => {
                at += comment_len(rest)?;
                continue;
            }
            [b'"', ..] => string_len(rest)?,
            [b'\'', ..] => quote_len(text.get(at..)?)?,
            [b'{' | b'(' | b'[', ..] => {
                outer.push(std::mem::replace(&mut group, Group::new(at + 1, byte == b'{')));
                1
            }
            [b'}' | b')' | b']', ..] => {
                runs.extend(std::mem::replace(&mut group, outer.pop()?).runs(at, &change));
                1
            }
            _ => 1,
        };
        (at, follows_item) = (at + len, matches!(byte, b';' | b'}'));
    }
    runs.extend(group.runs(text.len(), &change));
    outer.is_empty().then_some(runs)
}

fn comment_len(text: &[u8]) -> Option<usize> {
    if text[1] == b'/' {
        return Some(memchr::memchr(b'\n', text).unwrap_or(text.len()));
    }
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        (at, depth) = match text.get(at..at + 2)? {
            b"/*" => (at + 2, depth + 1),
            b"*/" => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}

fn string_len(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr2(b'"', b'\\', text.get(at..)?)?;
        if text[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// A character in quotes, or the quote of a lifetime.
fn quote_len(text: &str) -> Option<usize> {
    let mut chars = text[1..].chars();
    Some(match (chars.next()?, chars.next()) {
        ('\\', _) => 4 + memchr::memchr(b'\'', text.as_bytes().get(3..)?)?,
        (only, Some('\'')) => 2 + only.len_utf8(),
        _ => 1,
    })
}

/// A word, with the raw string that it may begin.
fn word_len(text: &[u8]) -> Option<usize> {
    let (word, rest) = text.split_at(text.iter().take_while(|&&byte| is_word_byte(byte)).count());
    let hashes = rest.iter().take_while(|&&byte| byte == b'#').count();
    if rest.get(hashes) != Some(&b'"') || !matches!(word, b"r" | b"br" | b"cr") {
        return Some(word.len());
    }
    let end = [b"\"", &rest[..hashes]].concat();
    Some(word.len() + 2 * end.len() + memchr::memmem::find(&rest[end.len()..], &end)?)
}
