//! Searches one file, with ripgrep's matcher and searcher.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::{self, Read};

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};

use super::{FileMatches, FoundLine, Search};
use crate::error::refuse;
use crate::path::TreePath;
use crate::text::Bytes;
use crate::text::charset::{Charset, has_early_nul};
use crate::text::lines::{LF, Lines};
use crate::tree::Tree;
use crate::{Limits, Reason, Result, ToolError};

/// How much is read before deciding whether a file is binary. Most source files end sooner.
const HEAD: usize = 64 << 10;
/// How many bytes of a line are shown, and how many of those come before its first match.
const MAX_LINE: usize = 1000;
const LEAD: usize = 200;
/// More context than this is the whole of any file that may be read.
const MAX_CONTEXT: usize = 1 << 30;

/// A compiled search.
#[derive(Clone)]
pub(super) struct Pattern<'a> {
    search: &'a Search,
    matcher: RegexMatcher,
    crosses_lines: bool,
    /// It deals with CR itself, and so must see line ends as they are.
    keeps_cr: bool,
}

/// A pattern with the buffers of one thread.
pub(super) struct FileSearcher<'a> {
    pattern: Pattern<'a>,
    searcher: Searcher,
    bytes: Vec<u8>,
}

impl<'a> Pattern<'a> {
    pub fn new(search: &'a Search) -> Result<Self> {
        if search.pattern.is_empty() {
            refuse!(Malformed, "the pattern is empty; give the text to find");
        }
        let pattern = search.pattern.replace("\r\n", "\n");
        let mut builder = RegexMatcherBuilder::new();
        builder.fixed_strings(!search.regex).word(search.word).case_insensitive(search.ignore_case);
        builder.multi_line(true).dot_matches_new_line(search.multiline);
        // Only the first of these lets the searcher go line by line. It fails on a pattern that
        // spells out a line end, and that one is meant to cross lines.
        let by_line = (!search.multiline)
            .then(|| builder.clone().line_terminator(Some(b'\n')).build(&pattern));
        let (matcher, crosses_lines) = match by_line {
            Some(Ok(matcher)) => (matcher, false),
            _ => (builder.build(&pattern).map_err(invalid)?, true),
        };
        let keeps_cr = pattern.contains('\r') || (search.regex && pattern.contains("\\r"));
        Ok(Self { search, matcher, crosses_lines, keeps_cr })
    }

    pub fn searcher(&self) -> FileSearcher<'a> {
        let Search { count_only, before, after, .. } = *self.search;
        let context = |lines: usize| if count_only { 0 } else { lines.min(MAX_CONTEXT) };
        let searcher = SearcherBuilder::new()
            .multi_line(self.crosses_lines)
            .bom_sniffing(false)
            .line_number(!count_only)
            .before_context(context(before))
            .after_context(context(after))
            .build();
        FileSearcher { pattern: self.clone(), searcher, bytes: Vec::with_capacity(HEAD) }
    }
}

impl FileSearcher<'_> {
    /// Searches the file at `path`, or its `buffer`. A binary file has no matches.
    pub fn search(
        &mut self,
        tree: &dyn Tree,
        path: &TreePath,
        buffer: Option<&Bytes>,
        limits: &Limits,
    ) -> Result<Option<FileMatches>> {
        let charset_of = |bytes: &[u8]| Charset::of(bytes, || tree.attributes(path).encoding);
        let failure = |error| ToolError::io(format_args!("read {path}"), &error);
        if buffer.is_none() {
            let mut file = tree.open(path, limits)?.take(HEAD as u64);
            self.bytes.clear();
            if file.read_to_end(&mut self.bytes).map_err(failure)? == HEAD {
                if has_early_nul(&self.bytes) && charset_of(&self.bytes) == Charset::Binary {
                    return Ok(None);
                }
                file.set_limit(limits.file_bytes.saturating_sub(HEAD as u64 - 1));
                file.read_to_end(&mut self.bytes).map_err(failure)?;
            }
            limits.check_file_size(self.bytes.len() as u64).map_err(|error| error.about(path))?;
        }
        let bytes = buffer.map_or(&self.bytes[..], |buffer| buffer);
        let decoded = match charset_of(bytes) {
            Charset::Binary => return Ok(None),
            Charset::Utf8 => None,
            charset => Some(charset.decode(bytes)),
        };
        let lines = Lines::of_file(decoded.as_deref().map_or(bytes, str::as_bytes));
        // So `$` matches in any file, and the line numbers are those of a view.
        let has_other_ends = lines.terminator != b'\n'
            || (!self.pattern.keeps_cr && memchr::memchr(b'\r', lines.bytes).is_some());
        let text =
            if has_other_ends { Cow::Owned(lines.with_line_ends(LF)) } else { lines.bytes.into() };
        let mut found = Found { pattern: &self.pattern, count: 0, lines: Vec::new() };
        self.searcher
            .search_slice(&self.pattern.matcher, &text[lines.first..], &mut found)
            .map_err(failure)?;
        let Found { count, lines, .. } = found;
        Ok((count > 0).then(|| FileMatches { path: path.to_string(), count, lines }))
    }
}

fn invalid(error: grep_regex::Error) -> ToolError {
    ToolError::new(Reason::Malformed, format!("the pattern is not a valid regex: {error}"))
}

/// Collects what the searcher reports.
struct Found<'a> {
    pattern: &'a Pattern<'a>,
    count: usize,
    lines: Vec<FoundLine>,
}

impl Sink for Found<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        let Some(first_line) = found.line_number() else {
            self.count += found.lines().count();
            return Ok(true);
        };
        let mut ranges = VecDeque::new();
        let _ = self.pattern.matcher.find_iter(found.bytes(), |it| {
            ranges.push_back([it.start(), it.end()]);
            true
        });
        let mut start = 0;
        for (number, line) in (first_line..).zip(found.lines()) {
            let end = start + line.len();
            let own = ranges.iter().take_while(|range| range[0] < end);
            let own = own.map(|range| range.map(|at| at.saturating_sub(start)));
            self.lines.push(FoundLine { is_match: true, ..shown(number, line, own.collect()) });
            while ranges.pop_front_if(|range| range[1] <= end).is_some() {}
            (start, self.count) = (end, self.count + 1);
        }
        // One line past the limit shows that there is more.
        Ok(self.pattern.search.limit.is_none_or(|limit| self.count <= limit))
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        self.lines.push(shown(line.line_number().unwrap_or(0), line.bytes(), Vec::new()));
        Ok(true)
    }
}

/// A line without its end, cut down to the part around the first of its `ranges` if it is long.
fn shown(number: u64, line: &[u8], ranges: Vec<[usize; 2]>) -> FoundLine {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    let line = String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(line));
    let first = ranges.first().filter(|_| line.len() > MAX_LINE).map_or(0, |range| range[0]);
    let start = line.floor_char_boundary(first.saturating_sub(LEAD));
    let end = line.floor_char_boundary(start + MAX_LINE);
    let [before, after] = [start > 0, end < line.len()].map(|is_cut| if is_cut { "…" } else { "" });
    let within = |at: usize| line.floor_char_boundary(at.clamp(start, end)) - start + before.len();
    let ranges = ranges.into_iter().map(|range| range.map(within));
    FoundLine {
        line: number as usize,
        text: format!("{before}{}{after}", &line[start..end]),
        is_match: false,
        ranges: ranges.filter(|[start, end]| start < end).collect(),
    }
}
