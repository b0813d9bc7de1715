//! File names in a diff's headers: quoting, time stamps, and the `a/` and `b/` before them.

use crate::format::input::{Input, contains, fault, path};
use crate::{Result, ToolError};

/// Longer `diff --git` lines are not searched for the place where one name ends.
const MAX_HEADER: usize = 16 * 1024;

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

/// What a `---` or `+++` line says.
pub(super) struct Name {
    /// `None` for `/dev/null`.
    pub path: Option<String>,
    pub exists: bool,
    pub has_stamp: bool,
}

/// Reads a `---` or `+++` line. `diff -N` and svn give a missing file its name, and say beside it
/// that it is missing.
pub(super) fn of_side(input: &Input<'_>, index: usize) -> Result<Name> {
    let line = input.raw(index).trim_ascii_start();
    let text = line.get(4..).unwrap_or_default();
    // Git ends a name that has spaces with a tab, so trailing spaces count only before one.
    let (name, stamp) = match memchr::memchr(b'\t', text) {
        Some(tab) => text.split_at(tab),
        None => text.trim_ascii().split_at(start_of_stamp(text.trim_ascii())),
    };
    let (stamp, has_stamp) = (stamp.trim_ascii(), !stamp.trim_ascii().is_empty());
    if matches!(
        name,
        b"/dev/null"
            | b"dev/null"
            | b"a/dev/null"
            | b"b/dev/null"
            | b"a//dev/null"
            | b"b//dev/null"
            | b"NUL"
            | b"nul"
    ) {
        return Ok(Name { path: None, exists: false, has_stamp });
    }
    let may_be_missing = stamp.starts_with(b"1970-01-01 ")
        || stamp.starts_with(b"1969-12-31 ")
        || stamp == b"(revision 0)";
    let empty_side = if line.starts_with(b"---") { "@@ -0,0 " } else { " +0,0 @@" };
    let is_empty = || (1..=2).any(|below| contains(input.raw(index + below), empty_side));
    let exists = !(stamp == b"(nonexistent)" || (may_be_missing && is_empty()));
    Ok(Name { path: Some(whole(index, name)?), exists, has_stamp })
}

pub(super) fn without_prefix(name: &str) -> &str {
    name.strip_prefix("a/").or(name.strip_prefix("b/")).unwrap_or(name)
}

/// Where a time stamp or svn's remark starts whose tab was turned into spaces, else the end.
fn start_of_stamp(text: &[u8]) -> usize {
    let is_date = |rest: &[u8]| {
        let shape = b" 0000-00-00 00:00";
        let fits = |(s, b): (&u8, &u8)| if *s == b'0' { b.is_ascii_digit() } else { s == b };
        rest.len() >= shape.len() && shape.iter().zip(rest).all(fits)
    };
    let is_remark = |rest: &[u8]| {
        let remarks: [&[u8]; 5] =
            [b" (nonexistent)", b" (working copy)", b" (revision ", b" (new file)", b" (original)"];
        remarks.iter().any(|remark| rest.starts_with(remark))
    };
    memchr::memchr_iter(b' ', text)
        .find(|&at| is_date(&text[at..]) || is_remark(&text[at..]))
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

/// The file of which `new` names a changed copy, as `a.py.new` does below `a.py` or `a.py.orig`.
pub(super) fn of_copies<'a>(old: &'a str, new: &'a str) -> Option<&'a str> {
    let without = |name: &'a str, endings: &str| {
        endings.split(' ').find_map(|ending| name.strip_suffix(ending))
    };
    let new =
        without(new, ".new .modified .fixed .patched .updated .tmp").filter(|_| old != new)?;
    let old = without(old, ".orig .original .old .bak ~").unwrap_or(old);
    let unprefixed = old.strip_prefix("a/").filter(|&old| new.strip_prefix("b/") == Some(old));
    unprefixed.or((old == new).then_some(old))
}

/// Whether two names in one header can stand for one file, a prefix aside.
pub(super) fn agree(file: &str, side: &str) -> bool {
    let [file, side] = [file, side].map(|name| name.trim_start_matches("./"));
    without_prefix(file) == without_prefix(side)
        || without_prefix(side) == file
        || without_prefix(file) == side
}

pub(super) fn disagreement(line: usize, first: &str, second: &str) -> ToolError {
    let problem = format_args!(
        "this line names {first}, but the `---` and `+++` lines below it name {}; give them all \
         the same path",
        without_prefix(second)
    );
    fault(line, problem)
}

/// The second name of a `diff --git` line whose names differ, if it is clear where that starts.
pub(super) fn second_of_git_header(names: &[u8]) -> Option<String> {
    let (_, second) = str::from_utf8(names).ok()?.split_once(' ')?;
    (!second.contains([' ', '"'])).then(|| second.to_owned())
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
