//! Finds where a diff's hunk ends. Its counts say so if they are right, which from a model is rare.

use std::ops::Range;

use super::ending::Ending;
use super::{starts_names, starts_section};
use crate::Result;
use crate::format::hunk_header::{Header, is_header};
use crate::format::input::Body;
use crate::format::markup::without_closer;
use crate::format::reader::Fence;

/// What bears on where the hunks of a section end.
pub(super) struct Surroundings<'a> {
    pub fences: &'a [Fence],
    pub is_from_git: bool,
    /// The file is new or deleted, so no line of it is context.
    pub has_one_side: bool,
}

/// Numbers of old and new lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Counts {
    pub old: usize,
    pub new: usize,
}

impl Counts {
    fn with(self, line: &[u8]) -> Self {
        let Self { old, new } = self;
        match line.first() {
            Some(b'\\') => self,
            Some(b'-') => Self { old: old + 1, new },
            Some(b'+') => Self { old, new: new + 1 },
            _ => Self { old: old + 1, new: new + 1 },
        }
    }

    fn of(body: Body<'_, '_>, lines: Range<usize>) -> Self {
        lines.fold(Self::default(), |counts, index| counts.with(body.line(index)))
    }

    /// How many lines are missing from `seen`, unless it has too many.
    fn minus(self, seen: Self) -> Option<Self> {
        Some(Self { old: self.old.checked_sub(seen.old)?, new: self.new.checked_sub(seen.new)? })
    }
}

pub(super) struct Extent<'a> {
    pub lines: Range<usize>,
    pub counts: Counts,
    /// The last line without the closing tags that are stuck to it, if there are any.
    pub before_closers: Option<&'a [u8]>,
}

/// How far the lines look like a hunk's.
struct Scan {
    reach: usize,
    /// The counts up to `reach`.
    seen: Counts,
    /// Where the stated counts are met.
    counted_end: Option<usize>,
}

pub(super) fn find<'a>(
    body: Body<'_, 'a>,
    start: usize,
    header: Header<'_>,
    around: &Surroundings<'_>,
) -> Result<Extent<'a>> {
    let stated =
        header.old.zip(header.new).map(|(old, new)| Counts { old: old.count, new: new.count });
    let Scan { reach, seen, counted_end } = scan(body, start, stated, around.is_from_git);
    if let Some((last, kept)) = stuck_closers(body, start..reach, around.fences) {
        let lines = start..last + 1;
        return Ok(Extent {
            counts: Counts::of(body, lines.clone()),
            lines,
            before_closers: Some(kept),
        });
    }
    let in_fence = !around.fences.is_empty();
    let mut end = match counted_end.filter(|&end| !continues(body, end..reach, in_fence)) {
        Some(end) if body.input.next_text(reach).is_some() => end,
        Some(end) => without_trailing_prose(body, start..end, true),
        None => without_trailing_prose(body, start..reach, in_fence),
    };
    let counts_to = |end| if end == reach { seen } else { Counts::of(body, start..end) };
    if let Some(counted_end) =
        counted_end.filter(|&counted| counted > end && counts_to(end).old == 0)
    {
        // Those blank lines are all the context that there is.
        end = counted_end;
    }
    let counts = counts_to(end);
    let missing = stated.and_then(|stated| stated.minus(counts));
    let ending = Ending {
        body,
        lines: start..end,
        reach,
        stated,
        missing,
        is_counted: counted_end.is_some(),
        around,
    };
    ending.check()?;
    Ok(Extent { lines: start..end, counts, before_closers: None })
}

fn scan(body: Body<'_, '_>, start: usize, stated: Option<Counts>, is_from_git: bool) -> Scan {
    let mut scan = Scan { reach: start, seen: Counts::default(), counted_end: None };
    while body.input.has(scan.reach) && body.is_hunk_line(scan.reach) {
        let (index, line) = (scan.reach, body.line(scan.reach));
        if line.starts_with(b"--- ") && starts_names(body, index) {
            // Removing `-- a` and adding `++ b` reads the same, but git starts files otherwise.
            let is_content = is_from_git && stated == Some(scan.seen.with(b" "));
            let names_a_file = is_header(body.line(index + 2))
                || line.starts_with(b"--- a/")
                || line.starts_with(b"--- /dev/null");
            if scan.counted_end.is_some() || (names_a_file && !is_content) {
                break;
            }
        }
        (scan.reach, scan.seen) = (index + 1, scan.seen.with(line));
        if stated == Some(scan.seen) {
            scan.counted_end = Some(scan.reach);
        }
    }
    scan
}

/// The last of `lines` that has the open tags' closers stuck to it, and its text before them.
///
/// They are taken as content if the diff goes on, or if a closer stands below them.
fn stuck_closers<'a>(
    body: Body<'_, 'a>,
    lines: Range<usize>,
    fences: &[Fence],
) -> Option<(usize, &'a [u8])> {
    let innermost = fences.last().filter(|fence| !fence.is_run())?;
    let below = body.input.trimmed(lines.end);
    if innermost.is_closed_by(below) || is_header(below) || starts_section(body, lines.end) {
        return None;
    }
    lines.rev().find_map(|index| {
        let mut kept = body.line(index).trim_ascii_end();
        // An unknown wrapper, such as `</content>`, may close after the innermost fence too.
        for _ in 0..8 {
            let (before, closer) = without_closer(kept)?;
            if innermost.is_closed_by(closer) {
                return Some((index, before));
            }
            kept = before;
        }
        None
    })
}

/// Whether the lines after the stated counts hold more of the hunk.
fn continues(body: Body<'_, '_>, rest: Range<usize>, in_fence: bool) -> bool {
    if rest.is_empty() {
        return false;
    }
    let first = body.line(rest.start).trim_ascii_end();
    // A mail's signature, a rule, or a header that was cut off. The reader judges them.
    let is_last = || body.input.next_text(rest.start + 1).is_none();
    let is_apart = matches!(first, b"--" | b"---")
        || (is_last()
            && (first.starts_with(b"--- ")
                || (first == b"-" && body.input.is_unterminated(rest.start))));
    let rest = rest.start + usize::from(is_apart)..without_trailing_prose(body, rest, in_fence);
    rest.into_iter()
        .any(|index| is_change(body.line(index)) && !(is_apart && is_bullet(body.line(index))))
}

pub(super) fn is_change(line: &[u8]) -> bool {
    matches!(line, [b'-' | b'+', ..])
}

/// Whether a line reads as an item of a list.
pub(in crate::format) fn is_bullet(line: &[u8]) -> bool {
    match line {
        // One blank and a star is a line of a block comment, but two stars are emphasis.
        [b'-' | b'+', b' ', b'*', rest @ ..] => rest.starts_with(b"*"),
        [b'-' | b'+', b' ', first, ..] => {
            first.is_ascii_alphabetic() || *first == b'`' || !first.is_ascii()
        }
        _ => false,
    }
}

/// Whether a line reads as a rule. Four dashes are more likely the removal of a `---`.
pub(super) fn is_rule(line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    line.len() >= 3 && line.len() != 4 && line.iter().all(|&byte| byte == b'-')
}

/// Where `lines` end without empty lines, and outside a fence without a list that follows them.
fn without_trailing_prose(body: Body<'_, '_>, lines: Range<usize>, is_enclosed: bool) -> usize {
    let mut end = lines.end;
    let mut has_bullet = false;
    for index in lines.rev() {
        let line = body.line(index);
        if body.is_empty(index) {
            end = if has_bullet || end == index + 1 { index } else { end };
            has_bullet = false;
        } else if !is_enclosed && (is_bullet(line) || is_rule(line)) {
            has_bullet = true;
        } else if is_enclosed || !(line.starts_with(b"  ") || line.trim_ascii().is_empty()) {
            // A list item goes on with two blanks or more, and context starts with one.
            break;
        }
    }
    end
}
