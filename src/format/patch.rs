//! The `patch` format: the envelope from `*** Begin Patch` to `*** End Patch`.

use std::ops::Range;

use super::Format;
use super::input::{Body, Input, fault, path};
use crate::{Edit, Hunk, HunkStyle, Request, Result, Text};

const BEGIN: &[u8] = b"*** Begin Patch";
const END: &[u8] = b"*** End Patch";
const ADD: &[u8] = b"*** Add File:";
const DELETE: &[u8] = b"*** Delete File:";
const UPDATE: &[u8] = b"*** Update File:";
const MOVE: &[u8] = b"*** Move to:";
const END_OF_FILE: &[u8] = b"*** End of File";

pub(super) fn opens(input: &Input<'_>, index: usize) -> bool {
    is_begin(input, index) || file_header(input.raw(index)).is_some()
}

fn is_begin(input: &Input<'_>, index: usize) -> bool {
    let before = input.marker(index).strip_suffix(BEGIN);
    // A shell command may pass the patch as one quoted argument.
    before.is_some_and(|before| {
        before.is_empty() || (before.starts_with(b"apply_patch") && before.len() <= 16)
    })
}

fn is_end(input: &Input<'_>, index: usize) -> bool {
    matches!(input.marker(index).strip_prefix(END), Some(b"" | b"'" | b"\""))
}

fn is_padded(input: &Input<'_>, index: usize) -> bool {
    input.raw(index).starts_with(b" ")
}

fn file_header(line: &[u8]) -> Option<(&'static [u8], &[u8])> {
    [ADD, DELETE, UPDATE]
        .into_iter()
        .find_map(|kind| Some((kind, line.strip_prefix(kind)?.trim_ascii())))
}

pub(super) fn parse(input: &Input<'_>) -> Result<Request> {
    let (mut edits, mut index) = (Vec::new(), 0);
    while index < input.len() {
        if is_begin(input, index) {
            let end = find_end(input, index)?;
            envelope(input, index, end, &mut edits)?;
            index = end;
        } else if opens(input, index) {
            return Err(fault(
                index,
                "a file's changes must stand between `*** Begin Patch` and `*** End Patch`",
            ));
        } else {
            input.check_prose(index, Format::Patch)?;
        }
        index += 1;
    }
    Ok(Request::new(edits))
}

/// A padded marker looks like a context line that quotes one, so an unpadded one outranks it.
fn find_end(input: &Input<'_>, begin: usize) -> Result<usize> {
    let mut padded = None;
    for index in begin + 1..input.len() {
        let counts = !is_padded(input, index) || is_padded(input, begin);
        if is_end(input, index) {
            if counts {
                return Ok(index);
            }
            padded = Some(index);
        } else if counts && is_begin(input, index) {
            break;
        }
    }
    padded.ok_or_else(|| {
        fault(begin, "this patch is cut off: it has no `*** End Patch`; send it again, whole")
    })
}

fn envelope(input: &Input<'_>, begin: usize, end: usize, edits: &mut Vec<Edit>) -> Result<()> {
    let body = input.body(begin).without_margin(begin..end + 1);
    let Some(mut index) = (begin + 1..end).find(|&index| !input.is_blank(index)) else {
        return Err(fault(begin, "this patch holds no edit"));
    };
    while index < end {
        let Some((kind, name)) = file_header(input.marker(index)) else {
            return Err(fault(
                index,
                "expected `*** Add File:`, `*** Update File:` or `*** Delete File:` and a path",
            ));
        };
        let file = path(index, name)?;
        let may_be_context = |next: usize| {
            let starts_hunks =
                body.line(next + 1).starts_with(b"@@") && input.marker(next).starts_with(UPDATE);
            kind == UPDATE
                && body.line(next).starts_with(b" ")
                && !starts_hunks
                && !body.line(index).starts_with(b" ")
        };
        let next = (index + 1..end)
            .find(|&next| file_header(input.marker(next)).is_some() && !may_be_context(next));
        let lines = index + 1..next.unwrap_or(end);
        match kind {
            ADD => edits.push(Edit::create(file, added_text(body, lines.clone())?)),
            UPDATE => update(body, file, lines.clone(), edits)?,
            _ => match lines.clone().find(|&index| !input.is_blank(index)) {
                Some(stray) => {
                    return Err(fault(
                        stray,
                        "nothing may follow `*** Delete File:` but the next file",
                    ));
                }
                None => edits.push(Edit::delete(file)),
            },
        }
        index = lines.end;
    }
    Ok(())
}

fn without_trailing_empty(body: Body<'_, '_>, lines: Range<usize>) -> Range<usize> {
    lines.start
        ..lines.clone().rfind(|&index| !body.is_empty(index)).map_or(lines.start, |last| last + 1)
}

/// The text of a new file, whose lines each start with `+`.
pub(super) fn added_text(body: Body<'_, '_>, lines: Range<usize>) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    for index in without_trailing_empty(body, lines) {
        match body.line(index) {
            [b'+', content @ ..] | content @ ([] | [b'\r']) => {
                text.extend([content, b"\n"].into_iter().flatten())
            }
            [b'\\', b' ', ..] => text.truncate(text.len().saturating_sub(1)),
            marker if marker.trim_ascii() == END_OF_FILE => {}
            _ => return Err(fault(index, "each line of a new file must start with +")),
        }
    }
    Ok(text)
}

fn update(
    body: Body<'_, '_>,
    file: String,
    mut lines: Range<usize>,
    edits: &mut Vec<Edit>,
) -> Result<()> {
    let header = lines.start - 1;
    let destination =
        lines.clone().next().and_then(|first| body.input.marker(first).strip_prefix(MOVE));
    let destination = destination.map(|name| path(lines.start, name.trim_ascii())).transpose()?;
    lines.start += usize::from(destination.is_some());
    let only_moves = destination.is_some()
        && lines.clone().all(|index| matches!(body.input.marker(index), b"" | b"@@"));
    if !only_moves {
        if without_trailing_empty(body, lines.clone()).is_empty() {
            return Err(fault(header, "this update has no hunk"));
        }
        edits.push(Edit::hunks(&file, HunkStyle::Patch, hunks(body, lines)?));
    }
    edits.extend(destination.map(|to| Edit::rename(file, to)));
    Ok(())
}

/// The hunks of one file. Each starts with `@@` lines, except perhaps the first.
pub(super) fn hunks(body: Body<'_, '_>, lines: Range<usize>) -> Result<Vec<Hunk>> {
    let is_header = |index: usize| body.line(index).starts_with(b"@@");
    let is_end_of_file = |index: usize| body.line(index).trim_ascii_end() == END_OF_FILE;
    let (mut hunks, mut anchors) = (Vec::new(), Vec::new());
    let (mut index, mut open_header) = (lines.start, None);
    while index < lines.end {
        if is_header(index) {
            anchors.extend(anchor(body.line(index)));
            open_header = Some(index);
            index += 1;
            continue;
        }
        let end = (index..lines.end)
            .find(|&next| is_header(next) || is_end_of_file(next))
            .unwrap_or(lines.end);
        if let Some(stray) = (index..end).find(|&index| !body.is_hunk_line(index)) {
            return Err(fault(
                stray,
                "each line of a hunk must start with a space (context), - or +",
            ));
        }
        let at_end = end < lines.end && is_end_of_file(end);
        // Empty lines after a hunk only set it apart. As context they would be a guess.
        let content = if at_end { index..end } else { without_trailing_empty(body, index..end) };
        if !content.is_empty() || at_end {
            hunks.push(Hunk {
                anchors: std::mem::take(&mut anchors),
                at_end,
                ..Hunk::new(body.hunk(content)?)
            });
            open_header = None;
        }
        index = end + usize::from(at_end);
    }
    match open_header {
        Some(header) if hunks.is_empty() || !anchors.is_empty() => {
            Err(fault(header, "this hunk has no lines"))
        }
        _ => Ok(hunks),
    }
}

/// The text after `@@`, unless it is a unified diff's line numbers or an ellipsis in their place.
fn anchor(header: &[u8]) -> Option<Text> {
    let text = header[2..].trim_ascii();
    let is_numbered = matches!(text, [b'-', digit, ..] if digit.is_ascii_digit())
        && memchr::memmem::find(text, b" +").is_some();
    let text = text.strip_suffix(b"@@").unwrap_or(text).trim_ascii();
    (!is_numbered && !matches!(text, b"" | b"...")).then(|| text.into())
}
