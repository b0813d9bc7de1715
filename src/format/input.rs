//! A reply as lines, of which more may still arrive.

use std::cell::Cell;
use std::ops::Range;

use crate::error::refuse;
use crate::request::Sides;
use crate::{Result, ToolError};

/// A place in the reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Position {
    /// The index of its line.
    pub line: usize,
    /// Its byte offset in the whole reply.
    pub offset: usize,
}

/// Where each whole line of a growing text ends.
#[derive(Clone, Debug, Default)]
pub(super) struct LineEnds {
    /// The offset of each LF, and of the text's end once a last line without one is complete.
    ends: Vec<usize>,
    scanned: usize,
}

impl LineEnds {
    /// Takes in the bytes of `text` that are new since the last call.
    pub fn extend(&mut self, text: &[u8], is_complete: bool) {
        let from = std::mem::replace(&mut self.scanned, text.len());
        self.ends.extend(memchr::memchr_iter(b'\n', &text[from..]).map(|at| from + at));
        if is_complete && text.last().is_some_and(|&last| last != b'\n') {
            self.ends.push(text.len());
        }
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// The offset after the last LF.
    pub fn end(&self) -> usize {
        self.ends.last().map_or(0, |end| end + 1)
    }

    /// The lines of `text`, with the one at `cursor` starting there.
    pub fn of<'a>(&'a self, text: &'a [u8], cursor: Position, is_complete: bool) -> Input<'a> {
        let text = if is_complete { text } else { &text[..self.end()] };
        Input { text, cursor, ends: &self.ends, is_complete, ran_out: Cell::new(false) }
    }
}

/// The whole lines that have arrived.
///
/// It records any look past the last of them while more may come. The reader then drops whatever
/// was concluded, and tries again later. That is why no chunking can change the result.
pub(super) struct Input<'a> {
    pub text: &'a [u8],
    /// Where reading goes on. The part of that line before it is hidden.
    pub cursor: Position,
    ends: &'a [usize],
    is_complete: bool,
    ran_out: Cell<bool>,
}

impl<'a> Input<'a> {
    /// Whether something was concluded from lines that have not arrived yet.
    pub fn ran_out(&self) -> bool {
        self.ran_out.get()
    }

    /// Records a look at the end of [`text`](Self::text).
    pub fn touch_end(&self) {
        self.ran_out.set(!self.is_complete);
    }

    /// Whether there is a line with this index.
    pub fn has(&self, index: usize) -> bool {
        if index >= self.ends.len() {
            self.touch_end();
        }
        index < self.ends.len()
    }

    /// The indices of the lines from `first` on.
    pub fn lines_from(&self, first: usize) -> impl Iterator<Item = usize> {
        (first..).take_while(|&index| self.has(index))
    }

    /// A line without its LF, but with any CR. Past the last, an empty one.
    pub fn raw(&self, index: usize) -> &'a [u8] {
        if !self.has(index) {
            return &self.text[self.text.len()..];
        }
        &self.text[self.start_of(index).offset..self.ends[index]]
    }

    /// A line without blanks at either end.
    pub fn trimmed(&self, index: usize) -> &'a [u8] {
        self.raw(index).trim_ascii()
    }

    /// Where a line starts, or for the one after the last, where the text ends.
    pub fn start_of(&self, line: usize) -> Position {
        if line == self.cursor.line {
            return self.cursor;
        }
        let above = line.checked_sub(1).map(|above| self.ends.get(above));
        let offset = above.map_or(0, |end| end.map_or(usize::MAX, |end| end + 1));
        Position { line, offset: offset.min(self.text.len()) }
    }

    pub fn position_at(&self, offset: usize) -> Position {
        let ahead = self.ends.get(self.cursor.line..).unwrap_or_default();
        Position { line: self.cursor.line + ahead.partition_point(|&end| end < offset), offset }
    }

    /// The bytes that `part` covers. It must be a slice of [`text`](Self::text).
    pub fn range_of(&self, part: &[u8]) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    /// The place after `part` of line `index`, or the next line if only blanks are left.
    pub fn after(&self, index: usize, part: &[u8]) -> Position {
        let offset = self.range_of(part).end;
        match self.text[offset..self.ends[index]].trim_ascii_start() {
            [] => self.start_of(index + 1),
            _ => Position { line: index, offset },
        }
    }

    pub fn is_blank(&self, index: usize) -> bool {
        self.raw(index).trim_ascii_start().is_empty()
    }

    /// The first line from `index` on that is not blank.
    pub fn next_text(&self, index: usize) -> Option<usize> {
        self.lines_from(index).find(|&index| !self.is_blank(index))
    }

    /// Whether this is the reply's last line, and has no line end.
    pub fn is_unterminated(&self, index: usize) -> bool {
        self.ends.get(index) == Some(&self.text.len())
    }

    /// Reads the lines of an edit whose first marker is at `index`.
    pub fn body(&self, index: usize) -> Body<'_, 'a> {
        Body { input: self, strips_cr: self.raw(index).ends_with(b"\r"), margin: b"" }
    }
}

/// A fault at the line with this index.
pub(super) fn fault(index: usize, problem: impl std::fmt::Display) -> ToolError {
    ToolError::malformed_at(index + 1, problem)
}

/// A path on the line with this index.
pub(super) fn path(index: usize, bytes: &[u8]) -> Result<String> {
    match str::from_utf8(bytes) {
        Ok("") => Err(fault(index, "the path is missing")),
        Ok(path) => Ok(path.to_owned()),
        Err(_) => refuse!(Unsupported, "line {} of the input: a path must be UTF-8", index + 1),
    }
}

/// The lines of one edit. A CR before LF is content unless the edit's markers have it too.
#[derive(Clone, Copy)]
pub(super) struct Body<'i, 'a> {
    pub input: &'i Input<'a>,
    strips_cr: bool,
    margin: &'a [u8],
}

impl<'a> Body<'_, 'a> {
    /// Removes the indentation of line `index` from each line.
    pub fn indented_like(self, index: usize) -> Self {
        Self { margin: margin_of(self.input.raw(index)), ..self }
    }

    /// Removes the indentation of the first of `lines` from each, if all of them have it.
    pub fn without_margin(self, mut lines: Range<usize>) -> Self {
        let indented = self.indented_like(lines.start);
        let is_shared = indented.margin.is_empty() || lines.all(|index| indented.has_margin(index));
        if is_shared { indented } else { self }
    }

    fn has_margin(&self, index: usize) -> bool {
        self.margin.is_empty()
            || self.input.raw(index).starts_with(self.margin)
            || self.input.is_blank(index)
    }

    pub fn line(&self, index: usize) -> &'a [u8] {
        let line = self.input.raw(index);
        let line = line.strip_suffix(b"\r").filter(|_| self.strips_cr).unwrap_or(line);
        if self.margin.is_empty() {
            return line;
        }
        line.strip_prefix(self.margin).unwrap_or_else(|| line.trim_ascii_start())
    }

    /// Whether a line is empty, as a blank context line is when it has lost its space.
    pub fn is_empty(&self, index: usize) -> bool {
        matches!(self.line(index), b"" | b"\r")
    }

    /// Room for the text of `lines`.
    pub fn buffer_for(&self, lines: &Range<usize>) -> Vec<u8> {
        let offset = |index| self.input.start_of(index).offset;
        Vec::with_capacity(offset(lines.end).saturating_sub(offset(lines.start)) + 1)
    }

    /// `lines` as they are, each ended by LF.
    pub fn text(&self, lines: Range<usize>) -> Vec<u8> {
        let mut text = self.buffer_for(&lines);
        for index in lines {
            text.extend_from_slice(self.line(index));
            text.push(b'\n');
        }
        text
    }

    /// `lines` as the body of a hunk, with the space put back that a context line has lost.
    pub fn hunk(&self, lines: Range<usize>) -> Result<Vec<u8>> {
        let mut body = self.buffer_for(&lines);
        let mut needs_check = lines.is_empty();
        for index in lines.clone() {
            let line = self.line(index);
            needs_check |= line.starts_with(b"\\");
            push_hunk_line(&mut body, line);
        }
        // In a file that is itself a diff, the line above has a sign of its own.
        if let Some(above) = body.strip_suffix(b"+\\ No newline at end of file\n")
            && let Some([b'+', first, ..]) = above.rsplit(|&byte| byte == b'\n').nth(1)
            && !b"+-".contains(first)
            && !contains(above, "@@")
        {
            let problem = "this remark has a + before it, so it would be written to the file; take that + out";
            return Err(fault(lines.end - 1, problem));
        }
        if needs_check {
            Sides::of(&body).map_err(|problem| fault(lines.start.saturating_sub(1), problem))?;
        }
        Ok(body)
    }

    /// Whether a line can be part of a hunk.
    pub fn is_hunk_line(&self, index: usize) -> bool {
        is_hunk_line(self.line(index)) && self.has_margin(index)
    }
}

pub(super) fn is_hunk_line(line: &[u8]) -> bool {
    matches!(line, [] | [b'\r'] | [b' ' | b'-' | b'+' | b'\t', ..] | [b'\\', b' ', ..])
}

/// Adds a line to a hunk's body, as context if it has no sign.
pub(super) fn push_hunk_line(body: &mut Vec<u8>, line: &[u8]) {
    if !matches!(line, [b' ' | b'-' | b'+' | b'\\', ..]) {
        body.push(b' ');
    }
    body.extend_from_slice(line);
    body.push(b'\n');
}

pub(super) fn margin_of(line: &[u8]) -> &[u8] {
    &line[..line.iter().take_while(|&&byte| crate::text::is_blank(byte)).count()]
}

pub(super) fn contains(text: &[u8], part: &str) -> bool {
    memchr::memmem::find(text, part.as_bytes()).is_some()
}

/// Whether `word` is one of the space-separated `words`, in any letter case.
pub(crate) fn is_one_of(word: impl AsRef<[u8]>, words: &str) -> bool {
    words.split(' ').any(|known| known.as_bytes().eq_ignore_ascii_case(word.as_ref()))
}
