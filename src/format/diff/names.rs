//! File names in a diff's headers: quoting, time stamps, and the `a/` and `b/` before them.

use crate::Result;
use crate::format::input::{Input, fault, path};

/// Longer `diff --git` lines are not searched for the place where one name ends.
const MAX_HEADER: usize = 16 * 1024;

/// A header line, without a tag that is stuck to its start.
pub(super) fn line<'a>(input: &Input<'a>, index: usize) -> &'a [u8] {
    if input.raw(index).starts_with(b"<") {
        input.marker(index)
    } else {
        input.raw(index).trim_ascii_end()
    }
}

/// A name that fills the rest of its line, such as after `rename from`.
pub(super) fn whole(index: usize, text: &[u8]) -> Result<String> {
    match text.first() {
        Some(b'"') => path(
            index,
            &unquote(text)
                .ok_or_else(|| {
                    fault(index, "a quoted path is not closed, or has an unknown escape")
                })?
                .0,
        ),
        _ => path(index, text),
    }
}

/// The name on a `---` or `+++` line, unless it is `/dev/null`, and whether that file exists.
/// `diff -N` gives a missing file its name and the start of the epoch.
pub(super) fn of_side(input: &Input<'_>, index: usize) -> Result<(Option<String>, bool)> {
    let raw = input.raw(index);
    // Git ends a name that has spaces with a tab, so trailing spaces count only before one.
    let text =
        if raw.contains(&b'\t') && !raw.starts_with(b"<") { raw } else { line(input, index) };
    let text = text.get(4..).unwrap_or_default();
    let (name, stamp) =
        text.split_at(memchr::memchr(b'\t', text).unwrap_or_else(|| start_of_stamp(text)));
    let is_epoch = [&b"1970-01-01 "[..], b"1969-12-31 "]
        .iter()
        .any(|day| stamp.trim_ascii_start().starts_with(day));
    let empty_side = if raw.starts_with(b"---") { &b"@@ -0,0 "[..] } else { b" +0,0 @@" };
    let is_empty = || {
        (1..=2).any(|below| memchr::memmem::find(input.raw(index + below), empty_side).is_some())
    };
    if name == b"/dev/null" {
        return Ok((None, false));
    }
    Ok((Some(whole(index, name)?), !(is_epoch && is_empty())))
}

/// Where a time stamp starts whose tab was turned into spaces, else the end.
fn start_of_stamp(text: &[u8]) -> usize {
    let is_stamp = |rest: &[u8]| {
        let shape = b" 0000-00-00 00:00";
        rest.len() >= shape.len()
            && shape
                .iter()
                .zip(rest)
                .all(|(s, b)| if *s == b'0' { b.is_ascii_digit() } else { s == b })
    };
    (0..text.len())
        .find(|&at| is_stamp(&text[at..]))
        .map_or(text.len(), |at| text[..at].trim_ascii_end().len())
}

/// The one file that two names stand for, if they are equal or differ only in their first folder.
pub(super) fn common<'a>(old: &'a str, new: &'a str) -> Option<&'a str> {
    if old == new {
        return Some(new);
    }
    let [old, new] = [old, new].map(|name| name.split_once('/').map(|(_, rest)| rest));
    new.filter(|_| old == new)
}

/// The file of a `diff --git` line, unless it is renamed or copied. Names may hold spaces.
pub(super) fn of_git_header(index: usize, names: &[u8]) -> Result<Option<String>> {
    if let Some((old, rest)) = unquote(names) {
        return Ok(
            common(&path(index, &old)?, &whole(index, rest.trim_ascii_start())?).map(str::to_owned)
        );
    }
    let Some(names) = str::from_utf8(names).ok().filter(|names| names.len() <= MAX_HEADER) else {
        return Ok(None);
    };
    Ok(names
        .match_indices(' ')
        .find_map(|(space, _)| common(&names[..space], &names[space + 1..]))
        .map(str::to_owned))
}

/// A name in C quotes at the start of `text`, and what follows it.
fn unquote(text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let (mut name, mut rest) = (Vec::new(), text.strip_prefix(b"\"")?);
    loop {
        let (byte, used) = match rest {
            [b'"', after @ ..] => return Some((name, after)),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', letter, ..] => (
                b"\x07\x08\t\n\x0b\x0c\r\"\\"
                    [b"abtnvfr\"\\".iter().position(|known| known == letter)?],
                2,
            ),
            [byte, ..] => (*byte, 1),
            [] => return None,
        };
        name.push(byte);
        rest = &rest[used..];
    }
}
