//! Rewrites a pattern and a replacement for Python's `re.sub` into this crate's.

use std::iter::Peekable;
use std::str::Chars;

use crate::Result;
use crate::format::json::malformed;

const IGNORECASE: u32 = 2;
const MULTILINE: u32 = 8;
const DOTALL: u32 = 16;
/// Python's default for text, so it changes nothing.
const UNICODE: u32 = 32;
const VERBOSE: u32 = 64;

pub(super) fn translate(pattern: &str, replacement: &str, flags: u32) -> Result<(String, String)> {
    if flags & !(IGNORECASE | MULTILINE | DOTALL | UNICODE | VERBOSE) != 0 {
        return Err(malformed("`search_flags` may only combine 2, 8, 16 and 64"));
    }
    let letters = [(IGNORECASE, 'i'), (MULTILINE, 'm'), (DOTALL, 's'), (VERBOSE, 'x')];
    let letters: String =
        letters.into_iter().filter(|(bit, _)| flags & bit != 0).map(|(_, letter)| letter).collect();
    let mut old = if letters.is_empty() { String::new() } else { format!("(?{letters})") };

    let (mut chars, mut in_class) = (pattern.chars().peekable(), false);
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some('Z') => old.push_str("\\z"),
                // Plain characters in Python, but word boundaries here.
                Some(angle @ ('<' | '>')) => old.push(angle),
                escaped => old.extend(['\\'].into_iter().chain(escaped)),
            },
            '[' if !in_class => {
                in_class = true;
                old.push('[');
                old.extend(chars.next_if_eq(&'^'));
                old.extend(chars.next_if_eq(&']').map(|_| "\\]"));
            }
            // Python has no nested classes, no set operations and no comments in a class.
            '[' | '&' | '~' | '#' | ' ' if in_class => old.extend(['\\', c]),
            '{' if !in_class && chars.peek() == Some(&',') => old.push_str("{0"),
            '{' if !chars.peek().is_some_and(char::is_ascii_digit) => old.push_str("\\{"),
            _ => {
                in_class &= c != ']';
                old.push(c);
            }
        }
    }
    Ok((old, translate_replacement(replacement)?))
}

fn translate_replacement(replacement: &str) -> Result<String> {
    let (mut new, mut chars) = (String::new(), replacement.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '$' => new.push_str("$$"),
            '\\' => new.push_str(&translate_escape(&mut chars)?),
            _ => new.push(c),
        }
    }
    Ok(new)
}

fn translate_escape(chars: &mut Peekable<Chars<'_>>) -> Result<String> {
    let control = "abfnrtv".chars().zip("\x07\x08\x0c\n\r\t\x0b".chars());
    Ok(match chars.next() {
        Some('\\') => "\\".to_owned(),
        Some('$') => "\\$$".to_owned(),
        Some('g') if chars.next_if_eq(&'<').is_some() => {
            let name: String =
                std::iter::from_fn(|| chars.next_if(|&c| c.is_ascii_alphanumeric() || c == '_'))
                    .collect();
            if name.is_empty() || chars.next() != Some('>') {
                return Err(malformed(
                    "`replace` has a \\g< that is not followed by a group's name and >",
                ));
            }
            format!("${{{name}}}")
        }
        Some('0') => {
            let digits =
                std::iter::from_fn(|| chars.next_if(|c| c.is_digit(8))?.to_digit(8)).take(2);
            char::from(digits.fold(0, |code, digit| 8 * code + digit as u8))
                .to_string()
                .replace('$', "$$")
        }
        Some(digit @ '1'..='9') => {
            format!("${{{digit}{}}}", String::from_iter(chars.next_if(char::is_ascii_digit)))
        }
        Some(other) if !other.is_ascii_alphabetic() => format!("\\{other}"),
        letter => match control.into_iter().find(|&(name, _)| Some(name) == letter) {
            Some((_, character)) => character.to_string(),
            None => {
                return Err(malformed(
                    "`replace` has a backslash that starts no escape; write two for one",
                ));
            }
        },
    })
}
