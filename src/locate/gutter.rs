//! Removes the line numbers that a viewer put before text which was then copied with them.

use crate::text::is_blank;
use crate::text::lines::Lines;

/// What viewers put between the number and the text. On an empty line the last space may be lost.
pub(crate) const SEPARATORS: [&str; 5] = ["\t", ": ", " | ", "| ", "→"];

pub(super) struct Stripped {
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    pub first_number: usize,
}

/// Both texts without their numbers, if every line of `old` has one and they count up.
pub(super) fn strip(old: &[u8], new: &[u8]) -> Option<Stripped> {
    SEPARATORS.iter().map(|separator| separator.as_bytes()).find_map(|separator| {
        let mut numbers =
            Lines::new(old).iter().map(|line| Some(split(line.content, separator)?.0));
        let first_number = numbers.next()??;
        let counts_up =
            numbers.zip(1..).all(|(number, step)| number == first_number.checked_add(step));
        let old =
            counts_up.then(|| without_numbers(old, separator)).filter(|old| !old.is_empty())?;
        Some(Stripped { old, new: without_numbers(new, separator), first_number })
    })
}

/// The line's number and its text.
pub(crate) fn split<'a>(line: &'a [u8], separator: &[u8]) -> Option<(usize, &'a [u8])> {
    let line = &line[line.iter().position(|&byte| !is_blank(byte))?..];
    let (digits, rest) =
        line.split_at(line.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let is_empty_line = !rest.is_empty() && rest == separator.trim_ascii_end();
    let text = if is_empty_line { &[] } else { rest.strip_prefix(separator)? };
    Some((str::from_utf8(digits).ok()?.parse().ok()?, text))
}

/// A line that has no number, as an added one often does not, stays as it is.
fn without_numbers(text: &[u8], separator: &[u8]) -> Vec<u8> {
    let mut stripped = Vec::with_capacity(text.len());
    for line in Lines::new(text).iter() {
        let numbered = split(line.content, separator);
        stripped.extend_from_slice(numbered.map_or(line.content, |(_, text)| text));
        stripped.extend_from_slice(line.line_end);
    }
    stripped
}
