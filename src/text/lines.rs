//! What a line is: it ends at LF or CRLF, or at CR in a text that has no LF at all.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr, memrchr_iter};

use super::{BOM, is_blank};

pub(crate) const LF: &[u8] = b"\n";
pub(crate) const CRLF: &[u8] = b"\r\n";
pub(crate) const CR: &[u8] = b"\r";

/// A text seen as lines. It holds no table, so each query costs what it scans.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lines<'a> {
    pub bytes: &'a [u8],
    /// Where line 1 starts: after the BOM, if that is skipped.
    pub first: usize,
    /// The last byte of every line end.
    pub terminator: u8,
}

/// One line, or the part of one that lies in a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Line<'a> {
    pub start: usize,
    pub content: &'a [u8],
    /// Empty if the line is not terminated.
    pub line_end: &'static [u8],
}

impl<'a> Lines<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let only_cr = memchr(b'\n', bytes).is_none() && memchr(b'\r', bytes).is_some();
        Self { bytes, first: 0, terminator: if only_cr { b'\r' } else { b'\n' } }
    }

    /// Lines in which a lone CR is always content, as in git.
    pub fn at_lf(bytes: &'a [u8]) -> Self {
        Self { bytes, first: 0, terminator: b'\n' }
    }

    /// The lines of a file, whose BOM is no part of line 1.
    pub fn of_file(bytes: &'a [u8]) -> Self {
        Self::new(bytes).skipping_bom()
    }

    pub fn skipping_bom(self) -> Self {
        Self { first: if self.bytes.starts_with(BOM) { BOM.len() } else { 0 }, ..self }
    }

    /// The range of all lines.
    pub fn all(&self) -> Range<usize> {
        self.first..self.bytes.len()
    }

    /// Whether there is a last line without a line end.
    pub fn is_open_ended(&self) -> bool {
        !self.is_line_start(self.bytes.len())
    }

    pub fn is_line_start(&self, offset: usize) -> bool {
        offset <= self.first || self.bytes[offset - 1] == self.terminator
    }

    /// Whether `offset` is between the two bytes of a CRLF.
    pub fn splits_crlf(&self, offset: usize) -> bool {
        offset > 0 && self.bytes[offset - 1..].starts_with(CRLF)
    }

    /// The line end that starts at `offset`, or nothing.
    pub fn line_end_at(&self, offset: usize) -> &'static [u8] {
        match (self.terminator, &self.bytes[offset..]) {
            (b'\r', [b'\r', ..]) => CR,
            (b'\n', [b'\r', b'\n', ..]) => CRLF,
            (b'\n', [b'\n', ..]) => LF,
            _ => b"",
        }
    }

    /// The line end that stops at `offset`, or nothing.
    pub fn line_end_before(&self, offset: usize) -> &'static [u8] {
        match (self.terminator, &self.bytes[..offset]) {
            (b'\r', [.., b'\r']) => CR,
            (b'\n', [.., b'\r', b'\n']) => CRLF,
            (b'\n', [.., b'\n']) => LF,
            _ => b"",
        }
    }

    /// The line end of the line that holds `offset`, else of the line above, else nothing.
    pub fn line_end_near(&self, offset: usize) -> &'static [u8] {
        match self.line_end_before(self.forward(offset, 1)) {
            [] => self.line_end_before(self.line_start(offset)),
            own => own,
        }
    }

    /// The line end of the line above the one that starts at `offset`, else its own.
    pub fn line_end_above(&self, offset: usize) -> &'static [u8] {
        match self.line_end_before(offset) {
            [] => self.line_end_near(offset),
            above => above,
        }
    }

    /// The line end that every line has, if there is a line end and they all agree.
    pub fn uniform_line_end(&self) -> Option<&'static [u8]> {
        let mut ends =
            memchr_iter(self.terminator, self.bytes).map(|last| self.line_end_before(last + 1));
        let first = ends.next()?;
        ends.all(|end| end.len() == first.len()).then_some(first)
    }

    /// The start of the line that holds `offset`.
    pub fn line_start(&self, offset: usize) -> usize {
        memrchr(self.terminator, &self.bytes[..offset]).map_or(self.first.min(offset), |at| at + 1)
    }

    /// The start of the line `count` above the one that holds `offset`, or of the first line.
    pub fn back(&self, offset: usize, count: usize) -> usize {
        let mut ends = memrchr_iter(self.terminator, &self.bytes[..offset]);
        ends.nth(count).map_or(self.first.min(offset), |at| at + 1)
    }

    /// The offset after `count` more line ends, or the end of the text.
    pub fn forward(&self, offset: usize, count: usize) -> usize {
        let Some(skipped) = count.checked_sub(1) else { return offset };
        let mut ends = memchr_iter(self.terminator, &self.bytes[offset..]);
        ends.nth(skipped).map_or(self.bytes.len(), |at| offset + at + 1)
    }

    /// The number of line ends in `range`.
    pub fn count_ends(&self, range: Range<usize>) -> usize {
        memchr_iter(self.terminator, &self.bytes[range]).count()
    }

    /// The number of lines, an unterminated last one included.
    pub fn count(&self) -> usize {
        self.count_ends(self.all()) + usize::from(self.is_open_ended())
    }

    /// The lines in `range`. The first and last are cut where the range cuts them.
    pub fn within(&self, range: Range<usize>) -> impl Iterator<Item = Line<'a>> + Clone + use<'a> {
        let (terminator, offset) = (self.terminator, range.start);
        let part = Self { bytes: &self.bytes[range], first: 0, terminator };
        let mut start = 0;
        std::iter::from_fn(move || {
            (start < part.bytes.len()).then(|| {
                let next = part.forward(start, 1);
                let line_end = part.line_end_before(next);
                let content = &part.bytes[start..next - line_end.len()];
                Line { start: offset + std::mem::replace(&mut start, next), content, line_end }
            })
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = Line<'a>> + Clone + use<'a> {
        self.within(self.all())
    }

    /// The pieces of `range` between line ends: its lines, and an empty one after a last line end.
    pub fn segments(&self, range: Range<usize>) -> Vec<Line<'a>> {
        let mut segments: Vec<Line<'a>> = self.within(range.clone()).collect();
        if segments.last().is_none_or(|last| !last.line_end.is_empty()) {
            segments.push(Line { start: range.end, content: b"", line_end: b"" });
        }
        segments
    }

    /// The text with every line end replaced by `line_end`.
    pub fn with_line_ends(&self, line_end: &[u8]) -> Vec<u8> {
        let mut converted = Vec::with_capacity(self.bytes.len());
        for line in self.within(0..self.bytes.len()) {
            converted.extend_from_slice(line.content);
            if !line.line_end.is_empty() {
                converted.extend_from_slice(line_end);
            }
        }
        converted
    }
}

/// The lines of a new text for `file`. A lone CR in it is content, unless the file's lines end so.
pub(crate) fn lines_for<'a>(file: Lines<'_>, new: &'a [u8]) -> Lines<'a> {
    if file.terminator == b'\r' { Lines::new(new) } else { Lines::at_lf(new) }
}

/// The lines of a new text in place of `old`, which may have been sent with CR for line ends too.
///
/// A match must be judged by the same lines that are then written.
pub(crate) fn lines_replacing<'a>(file: Lines<'_>, old: Lines<'_>, new: &'a [u8]) -> Lines<'a> {
    lines_for(if old.terminator == b'\r' { old } else { file }, new)
}

/// The first of `line_ends` that is not empty, else LF.
pub(crate) fn first_or_lf<const N: usize>(line_ends: [&'static [u8]; N]) -> &'static [u8] {
    line_ends.into_iter().find(|line_end| !line_end.is_empty()).unwrap_or(LF)
}

impl<'a> Line<'a> {
    /// The offset after the content.
    pub fn content_end(&self) -> usize {
        self.start + self.content.len()
    }

    /// The offset after the line end.
    pub fn end(&self) -> usize {
        self.content_end() + self.line_end.len()
    }

    /// The content without trailing blanks.
    pub fn trimmed(&self) -> &'a [u8] {
        let blanks = self.content.iter().rev().take_while(|&&byte| is_blank(byte)).count();
        &self.content[..self.content.len() - blanks]
    }

    /// The blanks before the body. A blank line has none: all of it is trailing.
    pub fn indent(&self) -> &'a [u8] {
        let blanks = self.content.iter().position(|&byte| !is_blank(byte));
        &self.content[..blanks.unwrap_or(0)]
    }

    /// The content without blanks at either side.
    pub fn body(&self) -> &'a [u8] {
        &self.trimmed()[self.indent().len()..]
    }

    /// The blanks after the body.
    pub fn trail(&self) -> &'a [u8] {
        &self.content[self.trimmed().len()..]
    }

    pub fn is_blank(&self) -> bool {
        self.content.iter().all(|&byte| is_blank(byte))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(text: &str) -> Vec<&str> {
        let lines = Lines::of_file(text.as_bytes());
        assert_eq!(lines.count(), lines.iter().count());
        lines.iter().map(|line| str::from_utf8(line.content).unwrap()).collect()
    }

    #[test]
    fn only_lf_and_crlf_end_a_line_when_there_is_an_lf() {
        assert_eq!(contents("a\r\nb\rc\x0c\u{2028}\n\nd"), ["a", "b\rc\x0c\u{2028}", "", "d"]);
    }

    #[test]
    fn cr_ends_a_line_when_there_is_no_lf() {
        assert_eq!(contents("a\rb\r"), ["a", "b"]);
    }

    #[test]
    fn a_bom_alone_is_no_line() {
        assert!(contents("\u{feff}").is_empty());
        assert_eq!(contents("\u{feff}a\n"), ["a"]);
    }

    #[test]
    fn an_open_last_line_borrows_the_line_end_above() {
        assert_eq!(Lines::new(b"a\nb\r\nc").line_end_near(5), CRLF);
        assert_eq!(Lines::new(b"c").line_end_near(0), b"");
    }
}
