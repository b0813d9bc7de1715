//! One module for each language, which finds the first fault in a text and lists its definitions.

mod depth;
mod json;
mod markdown;
mod python;
mod rust;
pub(super) mod script;
mod stack;
mod yaml;

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Fault, Goal, Language, Outline, Source};
use crate::text::is_word_byte;

pub(super) type Parsed<T = ()> = Result<T, Fault>;

impl Source<'_> {
    pub(super) fn parse(self, goal: Goal) -> Parsed<Outline> {
        let Self { language, path, text, .. } = self;
        let parse_flat = || {
            reserve_memory(language, text)?;
            match language {
                Language::Json => json::parse(self)?,
                Language::Yaml => yaml::parse(path, text)?,
                Language::Toml => parse_toml(text)?,
                _ => return Ok(markdown::outline(text)),
            }
            Ok(Outline::default())
        };
        let parse_nested = |stack| {
            reserve_memory(language, text)?;
            match language {
                Language::Rust => rust::parse(text, goal, stack),
                Language::Python => python::parse(text, goal, stack),
                _ => script::parse(path, text, goal, stack),
            }
        };
        let parse = || match language {
            Language::Json | Language::Toml | Language::Yaml | Language::Markdown => parse_flat(),
            _ => stack::run(parse_nested),
        };
        catch_unwind(AssertUnwindSafe(parse)).unwrap_or(Err(Fault::Unchecked("its parser failed")))
    }
}

fn parse_toml(text: &str) -> Parsed {
    toml::de::DeTable::parse(text).map(drop).map_err(|error| {
        Fault::At(error.span().map_or(0, |span| span.start), error.message().to_owned())
    })
}

/// Makes sure that a parser can have the memory that it needs, since running out would abort.
fn reserve_memory(language: Language, text: &str) -> Parsed {
    // The bytes that dense text took for each token, with some to spare.
    let per_token = match language {
        Language::Rust => 640,
        Language::Python | Language::Toml => 320,
        Language::JavaScript | Language::TypeScript => 160,
        Language::Yaml | Language::Markdown => 64,
        Language::Json => 2,
    };
    let has_room_for = |tokens: usize| {
        let mut probe = Vec::<u8>::new();
        let is_granted = probe.try_reserve_exact(tokens.saturating_mul(per_token)).is_ok();
        std::hint::black_box(probe);
        is_granted
    };
    // A long word or number is still one token, but counting them takes a good part of a parse.
    let words = text.as_bytes().chunk_by(|a, b| is_word_byte(*a) && is_word_byte(*b));
    let has_room = has_room_for(text.len()) || has_room_for(words.filter(|it| it != b" ").count());
    // The parsers keep offsets in 32 bits.
    match has_room && u32::try_from(text.len()).is_ok() {
        true => Ok(()),
        false => Err(Fault::Unchecked("it is too large for the memory that is free")),
    }
}

/// The offset of a line, counted from 1.
fn line_start(text: &str, line: usize) -> usize {
    crate::text::lines::Lines::at_lf(text.as_bytes()).forward(0, line.saturating_sub(1))
}

/// The offset of a place that is given as a line from 1, and characters from 0.
fn offset_of(text: &str, line: usize, column: usize) -> usize {
    let start = line_start(text, line);
    text[start..].char_indices().nth(column).map_or(text.len(), |(at, _)| start + at)
}

/// The offset after the next `"` that no backslash escapes.
fn after_closing_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        match *bytes.get(at)? {
            b'\\' => at += 2,
            b'"' => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// The offset after the `//` or `/* */` comment at `at`, if a whole one starts there.
fn after_comment(bytes: &[u8], at: usize) -> Option<usize> {
    match &bytes[at..] {
        [b'/', b'/', ..] => Some(line_end(bytes, at)),
        [b'/', b'*', rest @ ..] => memchr::memmem::find(rest, b"*/").map(|found| at + found + 4),
        _ => None,
    }
}

/// The offset of the next CR or LF, or of the end.
fn line_end(bytes: &[u8], at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |found| at + found)
}
