//! Finds the runs of Rust items and statements that lie beside a change.

use std::ops::Range;

use super::Elision;
use super::blocks::Blocks;
use crate::text::is_word_byte;

const STAND_IN: &str = "fn f() {}\n";
/// After a `;` or a `}`, each of these can only begin something new.
const STARTS: [&str; 16] = [
    "#[", "///", "async ", "const ", "enum ", "fn ", "impl ", "impl<", "let ", "mod ", "pub ",
    "pub(", "static ", "struct ", "trait ", "use ",
];

/// The bytes at which a bracket, a comment or a literal can start, or an item end.
const MARKS: [bool; 256] = {
    let (mut table, mut marks) = ([false; 256], b"{}()[];/\"'".as_slice());
    while let [mark, rest @ ..] = marks {
        (table[*mark as usize], marks) = (true, rest);
    }
    table
};

/// Two runs for each block that holds all of `change`. They may be empty. `None` if in doubt.
pub(super) fn elisions(text: &str, change: Range<usize>) -> Option<Vec<Elision<'_>>> {
    if text.starts_with("#!") && !text.starts_with("#![") {
        return None;
    }
    let (bytes, mut at, mut blocks) = (text.as_bytes(), 0, Blocks::new(change, STAND_IN));
    while let Some(skipped) = bytes.get(at..)?.iter().position(|&byte| MARKS[usize::from(byte)]) {
        at += skipped;
        let rest = &bytes[at..];
        at += match rest {
            [b'/', b'/' | b'*', ..] => comment_len(rest)?,
            [b'"', ..] => string_len(&bytes[..at], rest)?,
            [b'\'', ..] => quote_len(text.get(at..)?)?,
            [opener @ (b'{' | b'(' | b'['), ..] => {
                blocks.open(at + 1, *opener == b'{');
                1
            }
            [b'}' | b')' | b']', ..] => {
                blocks.close(at);
                1
            }
            _ => 1,
        };
        if matches!(rest[0], b';' | b'}') {
            at = next_token(bytes, at)?;
            if let Some(word) = STARTS.iter().find(|word| bytes[at..].starts_with(word.as_bytes()))
            {
                blocks.item(at..at + word.len());
            }
        }
    }
    blocks.finish(text.len())
}

/// Passes over blanks, and over comments that are no documentation.
fn next_token(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at = bytes.len() - bytes[at..].trim_ascii_start().len();
        match &bytes[at..] {
            [b'/', b'/' | b'*', b'/' | b'*' | b'!', ..] => return Some(at),
            comment @ [b'/', b'/' | b'*', ..] => at += comment_len(comment)?,
            _ => return Some(at),
        }
    }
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

/// A string from its first quote on. What is `before` that tells whether it is raw.
fn string_len(before: &[u8], text: &[u8]) -> Option<usize> {
    let hashes = before.iter().rev().take_while(|&&byte| byte == b'#').count();
    let (before, hashes) = before.split_at(before.len() - hashes);
    if matches!(before.rsplit(|&byte| !is_word_byte(byte)).next()?, b"r" | b"br" | b"cr") {
        let end = [b"\"", hashes].concat();
        return Some(1 + memchr::memmem::find(&text[1..], &end)? + end.len());
    }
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
