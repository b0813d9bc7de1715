//! The `move_lines` operation, which takes lines out of a file and puts them in elsewhere.

use super::context::{FileOptions, Report};
use super::document::Document;
use super::encoding::charset_for;
use super::refusal::{binary, unknown_encoding};
use super::{apply, commit, numbered, terminated};
use crate::error::refuse;
use crate::text::charset::Charset;
use crate::text::lines::{LF, Lines};
use crate::{Edit, Force, Reason, Result, ToolError};

/// Moves the lines from `start` to `end` before line `before` of the same file. They keep their
/// bytes and their line ends.
pub(crate) fn within(
    document: &mut Document,
    options: &FileOptions<'_>,
    [start, end]: [usize; 2],
    before: usize,
) -> Result<Report> {
    let options = &FileOptions { exact: true, ..unguarded(options) };
    let lines = read(document, options, [start, end])?;
    if before == start || before == end + 1 {
        return Ok(Report::default());
    } else if (start..=end).contains(&before) {
        refuse!(Overlap, "`before` is {before}, which is among the lines to move");
    }
    let insertion = numbered::insert(document, options, before, &lines)?;
    let mut report = remove(document, options, [start, end])?;
    report.matches.extend(commit(document, options, insertion)?.matches);
    Ok(report)
}

/// Removes the lines from `start` to `end`, and returns them as text for another file.
pub(crate) fn cut(
    document: &mut Document,
    options: &FileOptions<'_>,
    range: [usize; 2],
) -> Result<(Vec<u8>, Report)> {
    let mut lines = read(document, options, range)?;
    if let Some(Charset::Guessed(guess)) = document.charset.filter(|_| !lines.is_ascii()) {
        return Err(ToolError::new(Reason::Encoding, unknown_encoding(guess)));
    }
    if document.original().terminator == b'\r' {
        lines = Lines::new(&lines).with_line_ends(LF);
    }
    Ok((lines, remove(document, &unguarded(options), range)?))
}

/// Inserts what [`cut`] has returned, in this file's encoding and with its line ends. Without
/// a line to go `before`, it goes to the end.
pub(crate) fn paste(
    document: &mut Document,
    options: &FileOptions<'_>,
    before: Option<usize>,
    lines: &[u8],
) -> Result<Report> {
    let edit = match before {
        Some(before) => Edit::insert("", before, lines),
        None => Edit::append("", terminated(Lines::at_lf(lines), b"", true)),
    };
    apply(document, &unguarded(options), &edit)
}

/// The guards are for text that a model wrote, and these lines were in a file already.
fn unguarded<'a>(options: &FileOptions<'a>) -> FileOptions<'a> {
    FileOptions { force: Force::ALL, ..*options }
}

/// Returns the lines, decoded if the file's encoding is known.
fn read(
    document: &mut Document,
    options: &FileOptions<'_>,
    [start, end]: [usize; 2],
) -> Result<Vec<u8>> {
    match charset_for(document, options, true) {
        Charset::Binary => return Err(binary()),
        Charset::Known(encoding) => document.read_as(Some(encoding))?,
        Charset::Utf8 | Charset::Guessed(_) => document.read_as(None)?,
    }
    let lines = &document.original().bytes[numbered::range_of(document, options, [start, end])?];
    if document.decoded().is_some() && String::from_utf8_lossy(lines).contains('\u{fffd}') {
        refuse!(Encoding, "those lines hold bytes that are not valid in the file's encoding");
    }
    Ok(lines.to_vec())
}

fn remove(document: &mut Document, options: &FileOptions<'_>, range: [usize; 2]) -> Result<Report> {
    let removal = numbered::replace_lines(document, options, range, b"")?;
    commit(document, options, removal)
}
