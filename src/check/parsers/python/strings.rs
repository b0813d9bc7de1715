//! Reads f-strings and t-strings as Python 3.12 and later do: a field may hold any expression,
//! with the same quotes, backslashes, comments and line ends.

use std::ops::Range;

use crate::check::parsers::nesting::{is_in_word, too_deep};
use crate::check::parsers::{Fault, after_closing, line_end};

/// Python's own limit on f-strings within f-strings.
const MAX_NESTED: usize = 150;

/// The text with each such string blanked to a plain one of the same length, and the places of the
/// expressions that were in them.
pub(super) fn take_out_fields(text: &str) -> Result<(String, Vec<Range<usize>>), Fault> {
    let mut reader = Reader { bytes: text.as_bytes(), at: 0, depth: 0, fields: Vec::new() };
    let mut plain = text.as_bytes().to_vec();
    while reader.at < text.len() {
        let start = reader.at;
        match reader.token()? {
            Token::Formatted(quote) => {
                plain[start..reader.at].fill(b' ');
                (plain[start], plain[start + 1], plain[reader.at - 1]) = (b'u', quote, quote);
            }
            // The parser does not know every character's name.
            Token::Plain => memchr::memmem::find_iter(&reader.bytes[start..reader.at], b"\\N{")
                .for_each(|found| plain[start + found + 1] = b'n'),
            // Nor does it take a tab after a space at the start of a line, as Python does.
            Token::Other(b'\t') if start > 0 && plain[start - 1] == b' ' => plain[start] = b' ',
            Token::Other(_) => {}
        }
    }
    Ok((String::from_utf8_lossy(&plain).into_owned(), reader.fields))
}

enum Token {
    /// An f-string or a t-string in this quote.
    Formatted(u8),
    Plain,
    /// A word, a comment or one byte, by its first byte.
    Other(u8),
}

struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
    /// How many fields are open.
    depth: usize,
    /// The outermost expressions. Those within them are found when these are parsed.
    fields: Vec<Range<usize>>,
}

#[derive(Clone, Copy)]
struct Quoting<'a> {
    closer: &'a [u8],
    is_raw: bool,
    /// The string's fields are among the outermost.
    is_outermost: bool,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    fn fault<T>(&self, problem: &str) -> Result<T, Fault> {
        Err(Fault::At(self.at, format!("f-string: {problem}")))
    }

    /// There must be a byte left.
    fn token(&mut self) -> Result<Token, Fault> {
        let rest = self.rest();
        let word = &rest[..rest.iter().take_while(|&&byte| is_in_word(byte)).count()];
        let closer = match rest[word.len()..] {
            [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => &rest[word.len()..][..3],
            [b'"' | b'\'', ..] => &rest[word.len()..][..1],
            _ => {
                let is_comment = rest[0] == b'#';
                self.at += if is_comment { line_end(rest, 0) } else { word.len().max(1) };
                return Ok(Token::Other(rest[0]));
            }
        };
        self.at += word.len() + closer.len();
        let is_raw = match &word.to_ascii_lowercase()[..] {
            b"f" | b"t" => false,
            b"fr" | b"rf" | b"tr" | b"rt" => true,
            _ => {
                // The parser reports a string that has no end.
                let end = after_closing(self.bytes, self.at, closer, closer.len() == 1);
                self.at = end.unwrap_or(self.bytes.len());
                return Ok(Token::Plain);
            }
        };
        self.literal(Quoting { closer, is_raw, is_outermost: self.depth == 0 }, false)?;
        self.at += closer.len();
        Ok(Token::Formatted(closer[0]))
    }

    /// Reads up to the closing quote, or in a format specification up to the closing brace.
    fn literal(&mut self, quoting: Quoting<'_>, is_specification: bool) -> Result<(), Fault> {
        while !self.rest().starts_with(quoting.closer) {
            self.at += match self.rest() {
                [b'}', ..] if is_specification => break,
                [b'{', b'{', ..] | [b'}', b'}', ..] if !is_specification => 2,
                [b'{', ..] => self.field(quoting).map(|()| 1)?,
                [b'}', ..] => return self.fault("a single `}` must be doubled"),
                [b'\\', b'N', b'{', name @ ..] if !quoting.is_raw => {
                    4 + name.iter().take_while(|&&byte| byte != b'}').count()
                }
                [b'\\', b'{' | b'}', ..] => 1,
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'\\', ..] => 2,
                [b'\n', ..] if quoting.closer.len() == 1 && !is_specification => {
                    return self.fault("it has no closing quote");
                }
                [] => return self.fault("it has no closing quote"),
                _ => 1,
            };
        }
        Ok(())
    }

    /// Reads from a field's opening brace to its closing one.
    fn field(&mut self, quoting: Quoting<'_>) -> Result<(), Fault> {
        if self.depth == MAX_NESTED {
            return Err(too_deep(self.at));
        }
        self.depth += 1;
        let expression = self.expression()?;
        if self.bytes[expression.clone()].trim_ascii().is_empty() {
            return self.fault("a field needs an expression");
        }
        self.fields.extend(quoting.is_outermost.then_some(expression));
        if let [b'!', conversion @ ..] = self.rest() {
            let [b'r' | b's' | b'a', after @ ..] = conversion else {
                return self.fault("`!` must be followed by r, s or a");
            };
            self.at = self.bytes.len() - after.trim_ascii_start().len();
        }
        if self.rest().starts_with(b":") {
            self.at += 1;
            self.literal(quoting, true)?;
        }
        self.depth -= 1;
        if self.rest().starts_with(b"}") { Ok(()) } else { self.fault("expected `}`") }
    }

    /// Reads from the opening brace to the `!`, `:` or `}`. A last `=` is left out.
    fn expression(&mut self) -> Result<Range<usize>, Fault> {
        let brace = self.at;
        self.at += 1;
        let (mut brackets, mut equals_sign) = (0, None);
        loop {
            match self.rest() {
                [b'!', b'=', ..] => {}
                [b'!' | b':' | b'}', ..] if brackets == 0 => break,
                [b'(' | b'[' | b'{', ..] => brackets += 1,
                [b')' | b']' | b'}', ..] if brackets > 0 => brackets -= 1,
                [b')' | b']', ..] | [] => {
                    self.at = brace;
                    return self.fault("this `{` is not closed");
                }
                _ => {}
            }
            match self.token()? {
                Token::Other(b'=') => equals_sign = Some(self.at - 1),
                Token::Other(byte) if byte == b'#' || byte.is_ascii_whitespace() => {}
                _ => equals_sign = None,
            }
        }
        Ok(brace + 1..equals_sign.unwrap_or(self.at))
    }
}
