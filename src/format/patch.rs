//! The `patch` format: the envelope from `*** Begin Patch` to `*** End Patch`.

use std::collections::HashSet;
use std::ops::Range;

use super::hunk_header::{Header, has_old_lines, is_only_context};
use super::input::{Body, Input, contains, fault, path};
use super::markup::bare;
use super::reader::{Context, Kind, Parsed, Span};
use super::shell;
use crate::{Edit, Hunk, HunkStyle, Result};

const BEGIN: &[u8] = b"*** Begin Patch";
const END: &[u8] = b"*** End Patch";
const ENVIRONMENT: &[u8] = b"*** Environment ID:";
const MOVE: &[u8] = b"*** Move to:";
const END_OF_FILE: &[u8] = b"*** End of File";
/// Longer lines do not begin a patch.
const MAX_COMMAND: usize = 4096;

const SIGNED_MARKER: &str =
    "this marker is on a line that starts with +, so it would be written to the file; take it out";

/// What a patch does to one file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Add,
    Delete,
    Update,
}

/// A line that may be a marker, without the stars that models also put after one.
fn marker(line: &[u8]) -> &[u8] {
    let line = bare(line);
    line.strip_suffix(b"***").filter(|text| text.len() > 3).map_or(line, <[u8]>::trim_ascii_end)
}

/// What stands before `*** Begin Patch` on this line: nothing, or a command that quotes the patch.
fn before_begin(line: &[u8]) -> Option<&[u8]> {
    let before = (line.len() <= MAX_COMMAND).then(|| marker(line).strip_suffix(BEGIN))??;
    let is_command =
        || contains(before, "apply_patch") && matches!(before, [.., b'\'' | b'"' | b' ']);
    (before.is_empty() || is_command()).then_some(before)
}

pub(super) fn is_end(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(END)
        && matches!(marker(line).strip_prefix(END), Some(b"" | b"'" | b"\""))
}

/// Reads a line such as `*** Update File: a.py`.
pub(super) fn file_header(line: &[u8]) -> Option<(Action, &[u8])> {
    line.trim_ascii_start().strip_prefix(b"*** ")?;
    let headers: [(&[u8], _); 3] = [
        (b"*** Add File:", Action::Add),
        (b"*** Delete File:", Action::Delete),
        (b"*** Update File:", Action::Update),
    ];
    let line = marker(line);
    headers.into_iter().find_map(|(start, action)| Some((action, name(line.strip_prefix(start)?))))
}

/// A path without the blanks, backticks or quotes around it.
fn name(text: &[u8]) -> &[u8] {
    match text.trim_ascii() {
        [b'`', inside @ .., b'`'] | [b'"', inside @ .., b'"'] => inside,
        name => name,
    }
}

pub(super) fn opens(context: &Context<'_>) -> bool {
    before_begin(context.rest).is_some()
}

/// The folder at which the paths of the patch at the cursor start.
pub(super) fn folder(context: &Context<'_>) -> Result<Option<String>> {
    shell::folder(context, before_begin(context.rest).unwrap_or_default())
}

pub(super) fn read(context: &Context<'_>) -> Result<Span> {
    let (input, begin) = (context.input, context.line);
    let end = find_end(input, begin)?;
    let folder = folder(context)?;
    let body = input.body(begin).without_margin(begin..end + 1);
    let is_preamble =
        |index| input.is_blank(index) || input.trimmed(index).starts_with(ENVIRONMENT);
    let Some(mut index) = (begin + 1..end).find(|&index| !is_preamble(index)) else {
        return Err(fault(begin, "this patch holds no edit"));
    };
    let mut edits = Vec::new();
    while index < end {
        index = read_file(body, index..end, folder.as_deref(), &mut edits)?;
    }
    check_numbers_are_clear(&edits, begin)?;
    let next = input.after(end, bare(input.raw(end)));
    Ok(Span { kind: Kind::Edit(Parsed::Patch(edits, folder)), next })
}

/// Refuses line numbers in a file's second section, which may or may not count the first's lines.
fn check_numbers_are_clear(edits: &[Edit], begin: usize) -> Result<()> {
    let is_numbered = |edit: &Edit| matches!(edit, Edit::Hunks { style: HunkStyle::Diff, .. });
    let Some(last) = edits.iter().rposition(is_numbered) else { return Ok(()) };
    let mut seen = HashSet::new();
    match edits[..=last].iter().find(|edit| !seen.insert(edit.path()) && is_numbered(edit)) {
        Some(edit) => {
            let problem = format_args!(
                "{} has two sections in this patch, so its line numbers are unclear; put all its \
                 hunks under one header",
                edit.path()
            );
            Err(fault(begin, problem))
        }
        None => Ok(()),
    }
}

/// A padded marker looks like a context line that quotes one, so an unpadded one outranks it.
fn find_end(input: &Input<'_>, begin: usize) -> Result<usize> {
    let is_padded = |line: &[u8]| line.starts_with(b" ");
    let (all_are_padded, mut padded) = (is_padded(input.raw(begin)), None);
    for index in input.lines_from(begin + 1) {
        let line = input.raw(index);
        let counts = all_are_padded || !is_padded(line);
        if matches!(line.trim_ascii_start(), [b'+' | b'-', ..]) {
            continue;
        } else if is_end(line) {
            if counts {
                return Ok(index);
            }
            padded = Some(index);
        } else if counts && before_begin(line).is_some() {
            break;
        }
    }
    padded.ok_or_else(|| {
        fault(begin, "this patch is cut off: it has no `*** End Patch`; send it again, whole")
    })
}

/// Adds the edits of the file whose header is the first of `lines`, and gives the next header's line.
pub(super) fn read_file(
    body: Body<'_, '_>,
    lines: Range<usize>,
    folder: Option<&str>,
    edits: &mut Vec<Edit>,
) -> Result<usize> {
    let (input, header) = (body.input, lines.start);
    let Some((action, name)) = file_header(input.raw(header)) else {
        let problem =
            "expected `*** Add File:`, `*** Update File:` or `*** Delete File:` and a path";
        return Err(fault(header, problem));
    };
    let file = in_folder(folder, path(header, name)?);
    let starts_file = |&next: &usize| {
        let Some((next_action, _)) = file_header(input.raw(next)) else { return false };
        let is_padded = |index| body.line(index).starts_with(b" ");
        let may_be_context = action == Action::Update && is_padded(next) && !is_padded(header);
        !may_be_context || (next_action == Action::Update && body.line(next + 1).starts_with(b"@@"))
    };
    let lines = header + 1..(header + 1..lines.end).find(starts_file).unwrap_or(lines.end);
    check_for_stray_marker(body, lines.clone())?;
    match action {
        Action::Add => edits.push(Edit::create(file, added_text(body, lines.clone())?)),
        Action::Update => update(body, file, lines.clone(), folder, edits)?,
        Action::Delete => match lines.clone().find(|&index| !input.is_blank(index)) {
            Some(stray) => {
                return Err(fault(
                    stray,
                    "nothing may follow `*** Delete File:` but the next file",
                ));
            }
            None => edits.push(Edit::delete(file)),
        },
    }
    Ok(lines.end)
}

fn in_folder(folder: Option<&str>, path: String) -> String {
    if folder.is_some() { shell::join(folder, &path) } else { path }
}

/// Refuses a closing marker that was given a `+`, unless the file is itself about patches.
pub(super) fn check_for_stray_marker(body: Body<'_, '_>, lines: Range<usize>) -> Result<()> {
    let Some(last) = without_trailing_empty(body, lines.clone()).next_back() else { return Ok(()) };
    let added = body.line(last).strip_prefix(b"+").map(<[u8]>::trim_ascii);
    if added.is_some_and(|added| added.ends_with(END) || added == END_OF_FILE)
        && !(lines.start..last).any(|index| contains(body.line(index), "*** "))
    {
        return Err(fault(last, SIGNED_MARKER));
    }
    Ok(())
}

fn without_trailing_empty(body: Body<'_, '_>, lines: Range<usize>) -> Range<usize> {
    lines.start
        ..lines.clone().rfind(|&index| !body.is_empty(index)).map_or(lines.start, |last| last + 1)
}

/// The text of a new file, whose lines each start with `+`.
pub(super) fn added_text(body: Body<'_, '_>, lines: Range<usize>) -> Result<Vec<u8>> {
    let mut text = body.buffer_for(&lines);
    let mut is_about_patches = None;
    for index in without_trailing_empty(body, lines.clone()) {
        let mut is_about_patches = || {
            let mentions = |index| contains(body.line(index), "atch");
            *is_about_patches.get_or_insert_with(|| lines.clone().any(mentions))
        };
        match body.line(index) {
            [b'+', rest @ ..] if file_header(rest).is_some() && !is_about_patches() => {
                return Err(fault(index, SIGNED_MARKER));
            }
            [b'+', content @ ..] | content @ ([] | [b'\r']) => {
                text.extend_from_slice(content);
                text.push(b'\n');
            }
            [b'\\', b' ', ..] => text.truncate(text.len().saturating_sub(1)),
            line if marker(line) == END_OF_FILE => {}
            _ => return Err(fault(index, "each line of a new file must start with +")),
        }
    }
    Ok(text)
}

fn update(
    body: Body<'_, '_>,
    file: String,
    mut lines: Range<usize>,
    folder: Option<&str>,
    edits: &mut Vec<Edit>,
) -> Result<()> {
    let header = lines.start - 1;
    let first = lines.clone().next().map(|first| marker(body.input.raw(first)));
    let destination = first.and_then(|first| first.strip_prefix(MOVE));
    let destination = destination.map(|text| path(lines.start, name(text))).transpose()?;
    lines.start += usize::from(destination.is_some());
    let only_moves = destination.is_some()
        && lines.clone().all(|index| matches!(body.input.trimmed(index), b"" | b"@@"));
    if !only_moves {
        if without_trailing_empty(body, lines.clone()).is_empty() {
            return Err(fault(header, "this update has no hunk"));
        }
        read_hunks(body, lines, &file, edits)?;
    }
    edits.extend(destination.map(|to| Edit::rename(file, in_folder(folder, to))));
    Ok(())
}

/// Adds the edits for the hunks of `file`. Each starts with `@@` lines, except perhaps the first.
pub(super) fn read_hunks(
    body: Body<'_, '_>,
    lines: Range<usize>,
    file: &str,
    edits: &mut Vec<Edit>,
) -> Result<()> {
    let is_header = |index: usize| body.line(index).starts_with(b"@@");
    let is_end_of_file = |index: usize| {
        body.line(index).starts_with(END_OF_FILE) && marker(body.line(index)) == END_OF_FILE
    };
    let (mut hunks, mut numbered, mut anchors) = (Vec::<Hunk>::new(), Vec::new(), Vec::new());
    let (mut index, mut open_header) = (lines.start, None);
    while index < lines.end {
        if is_header(index) {
            let header = Header::parse(body.line(index));
            anchors.extend(header.anchor.map(Into::into));
            open_header = Some((index, header));
            index += 1;
            continue;
        }
        let end = (index..lines.end).find(|&next| !body.is_hunk_line(next)).unwrap_or(lines.end);
        let at_end = end < lines.end && is_end_of_file(end);
        if end < lines.end && !at_end && !is_header(end) {
            return Err(fault(
                end,
                "each line of a hunk must start with a space (context), - or +",
            ));
        }
        // Empty lines after a hunk only set it apart. As context they would be a guess.
        let content = if at_end { index..end } else { without_trailing_empty(body, index..end) };
        if !content.is_empty() || at_end {
            let mut hunk = Hunk {
                anchors: std::mem::take(&mut anchors),
                at_end,
                ..Hunk::new(body.hunk(content)?)
            };
            let header = open_header.take().map(|(_, header)| header).unwrap_or_default();
            let line = header.line(false);
            if hunk.anchors.is_empty() && !has_old_lines(&hunk.body) {
                hunk.anchors.extend(header.anchor_of_addition().map(Into::into));
            }
            let would_fall_to_end =
                !has_old_lines(&hunk.body) && hunk.anchors.is_empty() && !at_end;
            match hunks.last_mut() {
                _ if would_fall_to_end && line.is_some() => numbered.push(Hunk { line, ..hunk }),
                // A hunk of nothing but context can only be meant to lead to these lines.
                Some(above) if would_fall_to_end && is_only_context(&above.body) => {
                    above.body = [&above.body[..], &hunk.body].concat().into();
                }
                _ => hunks.push(hunk),
            }
        }
        index = end + usize::from(at_end);
    }
    let is_empty = hunks.is_empty() && numbered.is_empty();
    if let Some((header, _)) = open_header.filter(|_| is_empty || !anchors.is_empty()) {
        return Err(fault(header, "this hunk has no lines"));
    }
    // Numbers mean the file before this update, so their hunks go first.
    edits.extend((!numbered.is_empty()).then(|| Edit::hunks(file, HunkStyle::Diff, numbered)));
    edits.extend(
        (is_empty || !hunks.is_empty()).then(|| Edit::hunks(file, HunkStyle::Patch, hunks)),
    );
    Ok(())
}
