//! One module for each language, which finds the first fault in a text.

mod json;
mod nesting;
mod python;
mod rust;
mod script;
mod stack;
mod yaml;

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Language;
use crate::path::TreePath;

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub path: &'a TreePath,
    pub text: &'a str,
    /// The file before the edit, which can tell its dialect.
    pub earlier: Option<&'a str>,
}

#[derive(Clone, Debug)]
pub(super) enum Fault {
    /// What is wrong at this byte.
    At(usize, String),
    /// Why there is no telling.
    Unknown(&'static str),
}

type Parsed = Result<(), Fault>;

pub(super) fn parse(language: Language, source: Source<'_>) -> Parsed {
    let Source { path, text, .. } = source;
    let code = |parse: &(dyn Fn() -> Parsed + Sync)| {
        nesting::check(language, text)?;
        stack::with_enough(language, text, parse)
    };
    let parse = || match language {
        Language::Json => json::parse(source),
        Language::Toml => toml::de::DeTable::parse(text).map(drop).map_err(|error| {
            Fault::At(error.span().map_or(0, |span| span.start), error.message().to_owned())
        }),
        Language::Yaml => yaml::parse(path, text),
        Language::Rust => code(&|| rust::parse(text)),
        Language::JavaScript | Language::TypeScript => code(&|| script::parse(path, text)),
        Language::Python => code(&|| python::parse(text)),
    };
    catch_unwind(AssertUnwindSafe(parse)).unwrap_or(Err(Fault::Unknown("its parser failed")))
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

/// The offset after the next `closer` that no backslash escapes.
fn after_closing(bytes: &[u8], mut at: usize, closer: &[u8], is_one_line: bool) -> Option<usize> {
    loop {
        match *bytes.get(at)? {
            b'\\' if bytes[at..].starts_with(b"\\\r\n") => at += 3,
            b'\\' => at += 2,
            b'\n' if is_one_line => return None,
            byte if byte == closer[0] && bytes[at..].starts_with(closer) => {
                return Some(at + closer.len());
            }
            _ => at += 1,
        }
    }
}

/// The offset of the next LF, or of the end.
fn line_end(bytes: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |found| at + found)
}

/// The offset after the `//` or `/* */` comment at `at`, if a whole one starts there.
fn after_comment(bytes: &[u8], at: usize) -> Option<usize> {
    match &bytes[at..] {
        [b'/', b'/', ..] => Some(line_end(bytes, at)),
        [b'/', b'*', rest @ ..] => memchr::memmem::find(rest, b"*/").map(|found| at + found + 4),
        _ => None,
    }
}
