//! A reply as lines, however it was saved and whatever stands around its edits.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Format;
use crate::error::refuse;
use crate::text::lines::{LF, Lines};
use crate::{Result, ToolError};

/// The HTML tags that models use as fences, opening and closing.
const TAGS: [(&str, &str); 3] =
    [("<source>", "</source>"), ("<pre>", "</pre>"), ("<code>", "</code>")];

/// Undoes what saving did to a reply: a BOM, UTF-16, or CR as the only line end.
pub(super) fn normalise(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    let text: Cow<'_, [u8]> = match Encoding::for_bom(bytes).or_else(|| unmarked_utf16(bytes)) {
        None => bytes.into(),
        Some((encoding, bom)) if encoding == UTF_8 => bytes[bom..].into(),
        Some((encoding, bom)) => {
            match encoding.decode_without_bom_handling_and_without_replacement(&bytes[bom..]) {
                Some(text) if !text.starts_with('\0') => text.into_owned().into_bytes().into(),
                _ => refuse!(
                    Malformed,
                    "the input starts like {} but is not; send it as UTF-8",
                    encoding.name()
                ),
            }
        }
    };
    let lines = Lines::new(&text);
    Ok(if lines.terminator == b'\r' { lines.with_line_ends(LF).into() } else { text })
}

/// Markers are ASCII, so in UTF-16 a good part of the even or of the odd bytes is NUL.
fn unmarked_utf16(bytes: &[u8]) -> Option<(&'static Encoding, usize)> {
    let head = Some(&bytes[..bytes.len().min(256)]).filter(|head| head.contains(&0))?;
    let nuls = |parity| head.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count();
    let is_utf16 = |parity| head.len() >= 8 && nuls(parity) >= head.len() / 3;
    [(1, UTF_16LE), (0, UTF_16BE)]
        .into_iter()
        .find(|&(parity, _)| is_utf16(parity))
        .map(|(_, encoding)| (encoding, 0))
}

pub(super) struct Input<'a> {
    pub text: &'a [u8],
    /// The file for edits that name none.
    pub default_path: Option<&'a str>,
    /// The format was detected, not given, so an edit in another one must not pass for prose.
    pub is_detected: bool,
    /// Each without its LF.
    lines: Vec<&'a [u8]>,
}

impl<'a> Input<'a> {
    pub fn new(text: &'a [u8], default_path: Option<&'a str>) -> Self {
        let with_cr = |line: crate::text::lines::Line<'a>| {
            &text[line.start..line.end() - line.line_end.len().min(1)]
        };
        Self {
            text,
            default_path,
            is_detected: false,
            lines: Lines::at_lf(text).iter().map(with_cr).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// A line as it is, with any CR. Past the last, an empty one.
    pub fn raw(&self, index: usize) -> &'a [u8] {
        self.lines.get(index).copied().unwrap_or_default()
    }

    /// Where a line starts in the text.
    pub fn offset(&self, index: usize) -> usize {
        self.lines.iter().take(index).map(|line| line.len() + 1).sum::<usize>().min(self.text.len())
    }

    pub fn is_blank(&self, index: usize) -> bool {
        self.raw(index).trim_ascii().is_empty()
    }

    /// Whether only blank lines follow from `index` on.
    pub fn ends_at(&self, index: usize) -> bool {
        (index..self.len()).all(|index| self.is_blank(index))
    }

    /// A line that may be a marker: without blanks, and without tags stuck to it.
    pub fn marker(&self, index: usize) -> &'a [u8] {
        let mut line = self.raw(index).trim_ascii();
        if line.starts_with(b"<") || line.ends_with(b">") {
            for (open, close) in TAGS {
                line = line.strip_prefix(open.as_bytes()).unwrap_or(line);
                line = line.strip_suffix(close.as_bytes()).unwrap_or(line);
            }
        }
        line
    }

    pub fn is_fence(&self, index: usize) -> bool {
        let marker = self.marker(index);
        marker.starts_with(b"```")
            || marker.starts_with(b"~~~")
            || (marker.is_empty() && !self.is_blank(index))
    }

    /// Removes closing tags that are stuck to the last line of the edits which start at `first`.
    /// They are taken as content unless a tag opens right there and nothing else closes it.
    pub fn drop_closing_tags(&mut self, first: usize) {
        let opens = |index: usize| {
            TAGS.iter().any(|(open, _)| self.raw(index).starts_with(open.as_bytes()))
        };
        let closes = |index: usize| {
            TAGS.iter()
                .any(|(_, close)| self.raw(index).trim_ascii_end().ends_with(close.as_bytes()))
        };
        let opener = [first, first.saturating_sub(1)].into_iter().find(|&index| opens(index));
        let closers = || (first..self.len()).filter(|&index| closes(index));
        let Some(opener) = opener.filter(|_| !closers().any(|index| self.is_fence(index))) else {
            return;
        };
        let Some(last) = closers().next_back() else { return };
        let mut line = self.raw(last).trim_ascii_end();
        for (open, close) in TAGS {
            if memchr::memmem::find(self.raw(opener), open.as_bytes()).is_some() {
                line = line.strip_suffix(close.as_bytes()).unwrap_or(line);
            }
        }
        self.lines[last] = line;
        if opener != first {
            self.lines[opener] = b"";
        }
    }

    /// Reads the lines of an edit whose first marker is at `index`.
    pub fn body(&self, index: usize) -> Body<'_, 'a> {
        Body { input: self, strips_cr: self.raw(index).ends_with(b"\r"), margin: b"" }
    }

    /// Refuses a line of prose at which an edit in another format starts, since it would be lost.
    pub fn check_prose(&self, index: usize, own: Format) -> Result<()> {
        match super::opening_at(self, index).filter(|&other| self.is_detected && other != own) {
            Some(Format::Diff) if self.raw(index).starts_with(b"@@") => Ok(()),
            Some(other) => Err(mixed_formats(index, own, other)),
            None => Ok(()),
        }
    }
}

/// A fault at the line with this index.
pub(super) fn fault(index: usize, problem: impl std::fmt::Display) -> ToolError {
    ToolError::malformed_at(index + 1, problem)
}

pub(super) fn mixed_formats(index: usize, first: Format, second: Format) -> ToolError {
    fault(
        index,
        format_args!(
            "an edit in the `{second}` format follows one in the `{first}` format; use one, or \
             name the format that counts"
        ),
    )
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
    /// Removes the indentation of the first of `lines` from each, if all of them have it.
    pub fn without_margin(self, lines: Range<usize>) -> Self {
        let margin = margin_of(self.input.raw(lines.start));
        let has_margin =
            |index| self.input.raw(index).starts_with(margin) || self.input.is_blank(index);
        if !margin.is_empty() && lines.into_iter().all(has_margin) {
            Self { margin, ..self }
        } else {
            self
        }
    }

    pub fn line(&self, index: usize) -> &'a [u8] {
        let line = self.input.raw(index);
        let line = line.strip_suffix(b"\r").filter(|_| self.strips_cr).unwrap_or(line);
        line.strip_prefix(self.margin).unwrap_or(line.trim_ascii_start())
    }

    /// Whether a line is empty, as a blank context line is when it has lost its space.
    pub fn is_empty(&self, index: usize) -> bool {
        matches!(self.line(index), b"" | b"\r")
    }

    /// `lines` as the body of a hunk, with the space put back that a context line has lost.
    pub fn hunk(&self, lines: Range<usize>) -> Result<Vec<u8>> {
        let mut body = Vec::new();
        for line in lines.clone().map(|index| self.line(index)) {
            if !matches!(line, [b' ' | b'-' | b'+' | b'\\', ..]) {
                body.push(b' ');
            }
            body.extend_from_slice(line);
            body.push(b'\n');
        }
        if lines.is_empty() || lines.clone().any(|index| self.line(index).starts_with(b"\\")) {
            crate::request::Sides::of(&body)
                .map_err(|problem| fault(lines.start.saturating_sub(1), problem))?;
        }
        Ok(body)
    }

    /// Whether a line can be part of a hunk.
    pub fn is_hunk_line(&self, index: usize) -> bool {
        matches!(
            self.line(index),
            [] | [b'\r'] | [b' ' | b'-' | b'+' | b'\t', ..] | [b'\\', b' ', ..]
        )
    }
}

pub(super) fn margin_of(line: &[u8]) -> &[u8] {
    &line[..line.iter().take_while(|&&byte| crate::text::is_blank(byte)).count()]
}
