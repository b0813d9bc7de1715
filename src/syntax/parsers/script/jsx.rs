//! Scans JSX, in which quotes and brackets are only text.

use super::nesting::{Expect, Mode, Scanner, word_len};
use crate::syntax::parsers::depth::TooDeep;

impl Scanner<'_> {
    /// Whether the `<` that is next starts an element.
    pub(super) fn starts_element(&mut self, expect: Expect) -> bool {
        if !self.kind.is_jsx() || expect == Expect::Operator {
            return false;
        }
        let (name, after_name) = split_word(&self.rest()[1..]);
        let (second, after_second) = split_word(after_name);
        // In TypeScript, type parameters start the same way.
        let (is_element, is_sure) = match (name, second, after_second) {
            (b"", _, next) => (next.starts_with(b">"), next.starts_with(b">")),
            _ if self.kind.is_javascript() => (true, true),
            (b"const" | b"in" | b"out", ..) => (false, false),
            _ if !(name.is_ascii() && second.is_ascii()) => (true, false),
            (_, b"extends", [b'=' | b'>' | b'/', ..]) => (true, false),
            (_, b"extends", _) | (_, b"", [b',' | b'=', ..]) => (false, true),
            (_, b"", [b'>', rest @ ..]) if rest.trim_ascii_start().starts_with(b"(") => {
                (name[0].is_ascii_lowercase(), false)
            }
            (_, b"", [b'>', rest @ ..] | rest) => (true, !starts_with_trivia(rest)),
            _ => (true, true),
        };
        if !is_sure || expect == Expect::Either {
            self.guess();
        }
        is_element
    }

    /// Scans one token of a tag.
    pub(super) fn tag(&mut self) -> Result<(), TooDeep> {
        if self.skip_trivia() {
            return Ok(());
        }
        match self.rest() {
            [b'{', ..] => return self.open(1, Mode::Code, Expect::Either),
            [b'/', b'>', ..] => self.close(2),
            [b'>', ..] if *self.mode() == Mode::ClosingTag => self.close(1),
            [b'>', ..] => {
                *self.mode() = Mode::Children;
                self.at += 1;
            }
            // These strings have no escapes, and may span lines.
            [quote @ (b'"' | b'\''), rest @ ..] => {
                self.pass_literal(memchr::memchr(*quote, rest).unwrap_or(rest.len()) + 2);
            }
            // Type arguments, or an element as a value.
            [b'<', ..] => {
                self.guess();
                return self.open(1, Mode::ClosingTag, Expect::Either);
            }
            [b'/', ..] => {
                self.guess();
                *self.mode() = Mode::ClosingTag;
                self.at += 1;
            }
            _ => self.at += 1,
        }
        Ok(())
    }

    /// Scans an element's text, up to and with the next `{` or `<`.
    pub(super) fn children(&mut self) -> Result<(), TooDeep> {
        self.at += memchr::memchr2(b'{', b'<', self.rest()).unwrap_or(self.rest().len());
        match self.rest() {
            [b'<', b'/', next, ..] if !matches!(next, b'/' | b'*') => {
                *self.mode() = Mode::ClosingTag;
                self.at += 2;
                Ok(())
            }
            [b'<', ..] => self.open(1, Mode::OpeningTag, Expect::Either),
            [b'{', ..] => self.open(1, Mode::Code, Expect::Either),
            _ => Ok(()),
        }
    }
}

/// Splits off the first word, and drops the spaces around it.
fn split_word(bytes: &[u8]) -> (&[u8], &[u8]) {
    let bytes = bytes.trim_ascii_start();
    let (word, rest) = bytes.split_at(word_len(bytes));
    (word, rest.trim_ascii_start())
}

/// Whether `bytes` start with a comment or an unusual space, which could hide what is next.
fn starts_with_trivia(bytes: &[u8]) -> bool {
    let bytes = bytes.trim_ascii_start();
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(3)]);
    start.starts_with("//")
        || start.starts_with("/*")
        || start.starts_with(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'))
}
