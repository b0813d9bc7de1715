//! Finds an old text by its code, where its whole-line comments and docstrings may differ.

use std::ops::Range;

use super::layout::{Alignment, Block, KeyedLines, OpenEnds, align, pair_keys};
use crate::text::file_type::{Delimiters, FileType};
use crate::text::lines::{Line, Lines};

/// How many lines of comments a match may pass over, beyond its share of blank lines.
const MAX_SKIPPED: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Code,
    LineComment,
    /// Part of a block comment or a docstring.
    BlockComment,
}

/// Tells comments from code, one line after another.
struct Classifier {
    file_type: FileType,
    /// What closes the block comment that the next line is in.
    closer: Option<&'static str>,
    /// Whether a string that starts the next line is a docstring.
    expects_docstring: bool,
}

impl Classifier {
    /// The kind of each of `lines`, none of which is blank.
    fn classify(mut self, lines: &[Line<'_>]) -> Vec<Kind> {
        lines.iter().map(|line| self.next(line.body())).collect()
    }

    fn next(&mut self, body: &[u8]) -> Kind {
        let opened = || Some((body, self.closer?));
        let Some((rest, closer)) = opened().or_else(|| self.opening(body)) else {
            let is_comment = |mark: &&str| {
                body.starts_with(mark.as_bytes()) || body == mark.trim_end().as_bytes()
            };
            if self.file_type.line_comments().iter().any(is_comment) {
                return Kind::LineComment;
            }
            self.expects_docstring = self.file_type == FileType::Python && ends_a_header(body);
            return Kind::Code;
        };
        let end = memchr::memmem::find(rest, closer.as_bytes()).map(|at| at + closer.len());
        (self.closer, self.expects_docstring) = (Some(closer).filter(|_| end.is_none()), false);
        if end.is_some_and(|end| end < rest.len()) { Kind::Code } else { Kind::BlockComment }
    }

    /// If `body` opens a block comment, the text after the opener, and the closer.
    fn opening<'a>(&self, body: &'a [u8]) -> Option<(&'a [u8], &'static str)> {
        let body = match self.file_type {
            FileType::Python if !self.expects_docstring => return None,
            FileType::Python => body.strip_prefix(b"r").unwrap_or(body),
            _ => body,
        };
        let opens =
            |&(open, close): &Delimiters| Some((body.strip_prefix(open.as_bytes())?, close));
        self.file_type.block_comments().iter().find_map(opens)
    }
}

/// Whether `body` is the last line of a Python `def` or `class` header.
fn ends_a_header(body: &[u8]) -> bool {
    let starts = ["def ", "async def ", "class ", ")"];
    body.ends_with(b":")
        && (starts.iter().any(|start| body.starts_with(start.as_bytes()))
            || body.ends_with(b"):")
            || memchr::memmem::find(body, b") ->").is_some())
}

/// An old text, read in one way as code and comments.
pub(crate) struct Commented<'a> {
    old: &'a [Line<'a>],
    file_type: FileType,
    keyed: KeyedLines<'a>,
    kinds: Vec<Kind>,
    /// The lines of `keyed` that a search looks for: its code, or in a text of only comments the
    /// lines that must match anyway.
    anchors: Vec<usize>,
    /// Whether it has part of a block comment above its first anchor.
    starts_in_a_block: bool,
    block: Block<'a>,
}

impl<'a> Commented<'a> {
    /// The ways to read `old`: from outside a block comment, and perhaps from inside one.
    ///
    /// `required` gives the offsets in `old` of some neighbouring lines that must match.
    pub fn readings(
        old: &'a [Line<'a>],
        open: OpenEnds,
        required: Range<usize>,
        file_type: FileType,
    ) -> impl Iterator<Item = Self> {
        let is_closed = |closer: &&str| old.iter().any(|l| l.body().ends_with(closer.as_bytes()));
        let closers = file_type.block_comments().iter().map(|&(_, close)| close).filter(is_closed);
        let mut closers: Vec<_> = [None].into_iter().chain(closers.map(Some)).collect();
        // With neither of its ends in sight, all of the text may lie in a block comment.
        closers.extend(file_type.block_comments().first().map(|_| Some("\n")));
        closers.into_iter().map(move |closer| {
            let keyed = KeyedLines::new(old.iter().copied());
            let kinds =
                Classifier { file_type, closer, expects_docstring: true }.classify(&keyed.lines);
            let all = 0..kinds.len();
            let mut anchors: Vec<usize> = all.clone().filter(|&i| kinds[i] == Kind::Code).collect();
            if anchors.is_empty() {
                anchors.extend(all.filter(|&i| required.contains(&keyed.lines[i].start)));
            }
            let open = OpenEnds {
                start: open.start && anchors.first() == Some(&0),
                end: open.end && anchors.last().map(|last| last + 1) == Some(kinds.len()),
            };
            let block = Block::new(anchors.iter().map(|&index| keyed.lines[index]), open);
            let above = &kinds[..anchors.first().copied().unwrap_or_default()];
            let starts_in_a_block = above.contains(&Kind::BlockComment);
            Self { old, file_type, keyed, kinds, anchors, starts_in_a_block, block }
        })
    }

    /// Aligns the text with the first `limit` places in `window` that have its code.
    pub fn find<'t>(
        &self,
        text: Lines<'t>,
        window: Range<usize>,
        limit: usize,
    ) -> Vec<Alignment<'t>> {
        let has_code = self.kinds.contains(&Kind::Code);
        let height = self.block.max_height() + MAX_SKIPPED;
        let mut alignments = Vec::new();
        for region in self.block.regions(text, window.clone(), height) {
            // Only the lines above show whether the region starts inside a block comment.
            let start = text.back(region.lines.start, MAX_SKIPPED);
            let end = text.forward(region.lines.end, MAX_SKIPPED).min(window.end);
            let file = KeyedLines::new(text.within(start..end));
            let expects_docstring = start == text.first;
            let kinds = Classifier { file_type: self.file_type, closer: None, expects_docstring }
                .classify(&file.lines);
            let searched: Vec<usize> =
                (0..kinds.len()).filter(|&i| !has_code || kinds[i] == Kind::Code).collect();
            let haystack = KeyedLines::new(searched.iter().map(|&index| file.lines[index]));
            let own = region.lines.start..region.starts_before;
            let firsts = self.block.find_in(&haystack);
            for first in firsts.filter(|&first| own.contains(&haystack.lines[first].start)) {
                let anchors = &searched[first..first + self.anchors.len()];
                if self.starts_alike(&kinds, anchors) {
                    alignments.push(self.align_around(&file, &kinds, anchors, window.start));
                }
                if alignments.len() == limit {
                    return alignments;
                }
            }
        }
        alignments
    }

    /// Whether the file has a comment where the text was taken to start in one. If not, what
    /// looked like a comment is code, and must not be forgiven.
    fn starts_alike(&self, kinds: &[Kind], anchors: &[usize]) -> bool {
        let first = self.anchors[0];
        if self.kinds[first] != Kind::Code {
            let last = anchors[anchors.len() - 1];
            return kinds[anchors[0]] == self.kinds[first] && kinds[last] != Kind::Code;
        }
        let above = kinds[..anchors[0]].iter().rev().take_while(|&&kind| kind != Kind::Code);
        !self.starts_in_a_block || above.take(MAX_SKIPPED).any(|&kind| kind == Kind::BlockComment)
    }

    /// Pairs the anchors with the file's lines at `anchors`, and the comments around them by a diff.
    fn align_around<'t>(
        &self,
        file: &KeyedLines<'t>,
        kinds: &[Kind],
        anchors: &[usize],
        window_start: usize,
    ) -> Alignment<'t> {
        let is_comment = |&i: &usize| kinds[i] != Kind::Code && file.lines[i].start >= window_start;
        let (first, last) = (anchors[0], anchors[anchors.len() - 1]);
        let start = (0..first).rev().take_while(is_comment).last().unwrap_or(first);
        let end = (last + 1..kinds.len()).take_while(is_comment).last().unwrap_or(last) + 1;
        let stops = self.anchors.iter().zip(anchors).map(|(&own, &theirs)| (own, theirs));
        let (mut paired, mut next) = (Vec::new(), start);
        for (own, theirs) in stops.chain([(self.kinds.len(), end)]) {
            let pairs = pair_keys(&self.keyed.keys(paired.len()..own), &file.keys(next..theirs));
            paired.extend(pairs.into_iter().map(|pair| Some(file.lines[next + pair?])));
            paired.extend(
                file.lines.get(theirs).filter(|_| own < self.kinds.len()).map(|l| Some(*l)),
            );
            next = theirs + 1;
        }
        align(self.old, paired)
    }
}
