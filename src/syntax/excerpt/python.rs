//! Finds the runs of Python definitions that lie beside a change.

use std::ops::Range;

use super::Elision;
use crate::text::is_word_byte;

const STAND_IN: &str = "def f(): pass\n";
/// The longest comes first.
const STARTS: [&str; 4] = ["async def ", "def ", "class ", "@"];
/// The prefixes of strings that have code in braces.
const TEMPLATES: [&str; 6] = ["f", "t", "fr", "rf", "tr", "rt"];
/// How deeply those may nest before the whole file is parsed instead.
const MAX_NESTING: usize = 16;

/// The start of a logical line.
struct Line<'a> {
    start: usize,
    indent: &'a str,
    /// The rest of the file, from its first token on.
    rest: &'a str,
}

/// Two runs for each block that holds all of `change`. They may be empty. `None` if in doubt.
pub(super) fn elisions(text: &str, change: Range<usize>) -> Option<Vec<Elision<'_>>> {
    let lines = logical_lines(text)?;
    let (mut block, mut end, mut runs) = (&lines[..], text.len(), Vec::new());
    // Whether the change leaves a line's indentation and its first word alone.
    let is_above =
        |line: &Line<'_>| line.start + line.indent.len() + STARTS[0].len() < change.start;
    while let Some(first) = block.first() {
        let indent = first.indent;
        let own =
            Vec::from_iter((0..block.len()).filter(|&at| block[at].indent.len() <= indent.len()));
        if own.iter().any(|&at| block[at].indent != indent) {
            return None;
        }
        let starts = own.array_windows().filter_map(|&[last, next]| {
            let is_start = STARTS.iter().any(|start| block[next].rest.starts_with(start));
            (is_start && !block[last].rest.starts_with('@')).then_some(&block[next])
        });
        let above = starts.clone().rfind(|line| is_above(line)).map_or(first.start, |it| it.start);
        let below = starts.map(|line| line.start).find(|&start| start > change.end).unwrap_or(end);
        let ranges = [first.start..above, below..end];
        runs.extend(ranges.map(|range| Elision { range, indent, stand_in: STAND_IN }));

        // Go on in the body of the last line above the change, if the change ends within it.
        let next = own.partition_point(|&at| is_above(&block[at]));
        let body_end = own.get(next).copied().unwrap_or(block.len());
        end = block.get(body_end).map_or(end, |line| line.start);
        match next.checked_sub(1) {
            Some(header) if change.end <= end => block = &block[own[header] + 1..body_end],
            _ => break,
        }
    }
    Some(runs)
}

fn logical_lines(text: &str) -> Option<Vec<Line<'_>>> {
    let (bytes, mut at, mut lines) = (text.as_bytes(), 0, Vec::new());
    // A form feed bears on the indentation, and a lone CR ends a line.
    let mut odd = memchr::memchr2_iter(b'\x0c', b'\r', bytes);
    if odd.any(|at| !bytes[at..].starts_with(b"\r\n")) {
        return None;
    }
    while at < bytes.len() {
        let blanks = bytes[at..].iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
        let (indent, rest) = text.get(at..)?.split_at(blanks);
        match rest.as_bytes().first() {
            Some(b'\\') => return None,
            None | Some(b'#' | b'\r' | b'\n') => {}
            Some(_) => lines.push(Line { start: at, indent, rest }),
        }
        at = after_code(bytes, at + blanks, b"\n", 0)? + 1;
    }
    Some(lines)
}

/// The offset of the first of `ends` that is outside all brackets, strings and comments.
fn after_code(bytes: &[u8], mut at: usize, ends: &[u8], nesting: usize) -> Option<usize> {
    let mut depth = 0_usize;
    while let Some(&byte) = bytes.get(at) {
        at = match byte {
            b'\n' | b':' | b'}' if depth == 0 && ends.contains(&byte) => return Some(at),
            b'#' => at + memchr::memchr(b'\n', &bytes[at..]).unwrap_or(bytes.len() - at),
            b'"' | b'\'' => after_string(bytes, at, nesting)?,
            b'\\' => at + if bytes[at..].starts_with(b"\\\r\n") { 3 } else { 2 },
            b'(' | b'[' | b'{' => {
                depth += 1;
                at + 1
            }
            b')' | b']' | b'}' => {
                depth = depth.checked_sub(1)?;
                at + 1
            }
            _ => at + 1,
        };
    }
    (depth == 0 && nesting == 0).then_some(bytes.len())
}

fn after_string(bytes: &[u8], start: usize, nesting: usize) -> Option<usize> {
    let prefix = bytes[..start].rsplit(|&byte| !is_word_byte(byte)).next()?;
    let has_fields = TEMPLATES.iter().any(|it| prefix.eq_ignore_ascii_case(it.as_bytes()));
    let triple = [bytes[start]; 3];
    let quote = &triple[..if bytes[start..].starts_with(&triple) { 3 } else { 1 }];
    // How many fields are open, each of which has reached its format after a colon.
    let (mut at, mut formats) = (start + quote.len(), 0);
    loop {
        let is_special = |byte: &u8| matches!(byte, b'"' | b'\'' | b'\\' | b'{' | b'}' | b'\n');
        at += bytes.get(at..)?.iter().position(is_special)?;
        at = match &bytes[at..] {
            rest if rest.starts_with(quote) => return (formats == 0).then_some(at + quote.len()),
            [b'\n', ..] if quote.len() == 1 => return None,
            [b'\\', b'{' | b'}', ..] => at + 1,
            [b'\\', b'\r', ..] => at + 3,
            [b'\\', ..] => at + 2,
            [b'{', b'{', ..] if formats == 0 => at + 2,
            [b'{', ..] if has_fields && nesting == MAX_NESTING => return None,
            [b'{', ..] if has_fields => {
                formats += 1;
                after_code(bytes, at + 1, b":}", nesting + 1)?
            }
            [b'}', ..] if formats > 0 => {
                formats -= 1;
                at + 1
            }
            _ => at + 1,
        };
    }
}
