//! Catches an edit that swaps real lines for a note saying that they were left out.

use std::collections::HashSet;
use std::ops::Range;

use memchr::memmem;

use super::Change;
use super::notes::{MAX_BYTES, is_wordless, placeholder_in};
use crate::error::refuse;
use crate::text::clip;
use crate::text::file_type::FileType;
use crate::text::lines::{Line, Lines};
use crate::{Advice, Result};

/// How many bytes around the changes are enough to see a placeholder's neighbouring lines.
const MARGIN: usize = 512;
/// A code sample that loses this many lines to a placeholder was cut short, not rewritten.
const LOST_SAMPLE_LINES: usize = 5;
/// A comment such as `// ...` stands in for code if the text gets this many lines shorter.
const LOST_TO_AN_ELLIPSIS: usize = 3;

/// Refuses if `changes` add a placeholder that `file` does not have, while they lose lines of it.
pub(super) fn check<'a>(
    file: Lines<'a>,
    changes: impl Iterator<Item = Change<'a>> + Clone,
    file_type: FileType,
) -> Result<()> {
    if file.all().is_empty() || !changes.clone().any(|change| may_be_in(change.new, file_type)) {
        return Ok(());
    }
    let kept: HashSet<&[u8]> = changes.clone().flat_map(|change| bodies(change.new)).collect();
    let removed = changes.clone().flat_map(|change| bodies(&file.bytes[change.range]));
    let lost: HashSet<&[u8]> = removed.filter(|l| !l.is_empty() && !kept.contains(l)).collect();
    if lost.is_empty() {
        return Ok(());
    }
    let count = |text| bodies(text).filter(|line| !line.is_empty()).count();
    let before: usize = changes.clone().map(|change| count(&file.bytes[change.range])).sum();
    let after: usize = changes.clone().map(|change| count(change.new)).sum();
    let shrinks = before >= after + LOST_TO_AN_ELLIPSIS;
    let is_markdown = file_type == FileType::Markdown;
    let (result, added) = changed_text(file, changes, is_markdown);
    let result = Lines::new(&result);
    let lines: Vec<Line<'_>> = result.iter().filter(|l| !l.is_blank()).collect();
    let mut fence = Fence::default();
    let in_sample: Vec<bool> = lines.iter().map(|l| is_markdown && fence.holds(l)).collect();
    let old_samples = if is_markdown { sample_lines(file) } else { HashSet::new() };
    let loses_a_sample = old_samples.intersection(&lost).count() >= LOST_SAMPLE_LINES;

    let mut seen = HashSet::new();
    for piece in added.into_iter().flat_map(|range| result.within(range)) {
        let index = lines.partition_point(|line| line.end() <= piece.start);
        let (above, below) = (lines[..index].last(), lines.get(index + 1));
        let placeholder = if is_bare_ellipsis(piece.body(), file_type) {
            let stands_for_code = |line: &&Line<'_>| {
                line.body() == piece.body() && !is_real_ellipsis(line, above, below, file_type)
            };
            lines.get(index).filter(stands_for_code).map(Line::body)
        } else {
            let cuts_a_sample = || {
                let mut neighbours = above.into_iter().chain(below);
                loses_a_sample && neighbours.any(|line| old_samples.contains(line.body()))
            };
            let is_whole_line = || lines.get(index).is_some_and(|line| line.body() == piece.body());
            placeholder_in(piece.body(), file_type)
                .or_else(|| {
                    Some(piece.body()).filter(|it| shrinks && is_wordless(it) && is_whole_line())
                })
                .filter(|_| !in_sample[index] || cuts_a_sample())
                .filter(|note| seen.insert(*note) && memmem::find(file.bytes, note).is_none())
        };
        if let Some(placeholder) = placeholder {
            refuse!(
                Placeholder,
                "the edit removes lines and adds the placeholder `{}`, which would replace real \
                 text; write that text out or edit only what changes, or {} if it is meant",
                clip(placeholder, MAX_BYTES),
                Advice::Force
            );
        }
    }
    Ok(())
}

/// Whether [`check`] would have to look at the file.
pub(super) fn may_be_in(new: &[u8], file_type: FileType) -> bool {
    bodies(new).any(|line| {
        is_bare_ellipsis(line, file_type)
            || is_wordless(line)
            || placeholder_in(line, file_type).is_some()
    })
}

fn bodies(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    Lines::new(text).iter().map(|line| line.body())
}

/// The changed part of `file` with a margin or from its start, and where the new texts are in it.
fn changed_text<'a>(
    file: Lines<'_>,
    changes: impl Iterator<Item = Change<'a>>,
    from_start: bool,
) -> (Vec<u8>, Vec<Range<usize>>) {
    let (mut text, mut added) = (Vec::new(), Vec::new());
    let mut copied_to = from_start.then_some(file.first);
    for Change { range, new } in changes {
        let from = copied_to.replace(range.end).unwrap_or(range.start.saturating_sub(MARGIN));
        text.extend_from_slice(&file.bytes[from.min(range.start)..range.start]);
        added.push(text.len()..text.len() + new.len());
        text.extend_from_slice(new);
    }
    text.extend(file.bytes[copied_to.unwrap_or_default()..].iter().take(MARGIN));
    (text, added)
}

/// Follows the code fences of a Markdown text, line by line.
#[derive(Default)]
struct Fence<'a> {
    /// The backticks or tildes that opened the current one.
    open: Option<&'a [u8]>,
}

impl<'a> Fence<'a> {
    /// Takes the next line, and says whether it is inside a fence.
    fn holds(&mut self, line: &Line<'a>) -> bool {
        let body = line.body();
        let mark = body.first().filter(|byte| matches!(byte, b'`' | b'~'));
        let (marks, info) = body.split_at(body.iter().take_while(|b| Some(*b) == mark).count());
        match self.open {
            Some(open) if marks.starts_with(open) && info.is_empty() => self.open = None,
            Some(_) => return true,
            None if marks.len() >= 3 && !info.contains(&b'`') => self.open = Some(marks),
            None => {}
        }
        false
    }
}

fn sample_lines(markdown: Lines<'_>) -> HashSet<&[u8]> {
    let mut fence = Fence::default();
    markdown.iter().filter(|line| fence.holds(line)).map(|line| line.body()).collect()
}

fn is_bare_ellipsis(line: &[u8], file_type: FileType) -> bool {
    matches!(file_type, FileType::Python | FileType::CLike) && line == b"..."
}

/// Whether a line of only `...` is part of the program: a stub's body, an argument or a doctest.
fn is_real_ellipsis(
    line: &Line<'_>,
    above: Option<&Line<'_>>,
    below: Option<&Line<'_>>,
    file_type: FileType,
) -> bool {
    let Some(above) = above.map(Line::body) else { return true };
    let ends_with = |ends: &[&str]| ends.iter().any(|end| above.ends_with(end.as_bytes()));
    let starts_with = |starts: &[&str]| starts.iter().any(|s| above.starts_with(s.as_bytes()));
    let is_last_in_block = below.is_none_or(|below| below.indent().len() < line.indent().len());
    let is_only_statement = file_type == FileType::Python
        && is_last_in_block
        && (ends_with(&[":", "\"\"\"", "'''"]) || above.contains(&b'#'));
    let is_last_argument = below.is_some_and(|below| matches!(below.body(), [b')' | b']', ..]));
    is_only_statement
        || (is_last_argument && ends_with(&[",", "(", "["]))
        || starts_with(&[">>>", "...", "Traceback"])
}
