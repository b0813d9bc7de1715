//! Finds where a diff's hunk ends. Its counts say so if they are right, which from a model is rare.

use std::ops::Range;

use super::{opens, starts_names};
use crate::format::input::{Body, Input, fault};
use crate::{Hunk, Result};

/// `@@ -1,3 +1,4 @@`, `@@ ... @@` or a bare `@@`.
pub(super) fn is_header(line: &[u8]) -> bool {
    line.trim_ascii_end() == b"@@" || line.starts_with(b"@@ ")
}

/// What a header states.
#[derive(Clone, Copy)]
struct Numbers {
    old_start: usize,
    /// The old and the new lines.
    counts: [usize; 2],
}

fn numbers(header: &[u8]) -> Option<Numbers> {
    let range = |word: &[u8], sign: &[u8]| -> Option<(usize, usize)> {
        let text = str::from_utf8(word.strip_prefix(sign)?).ok()?.trim_end_matches('@');
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        Some((start.parse().ok()?, count.parse().ok()?))
    };
    let mut words = header.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).skip(1);
    let ((old_start, old), (_, new)) = (range(words.next()?, b"-")?, range(words.next()?, b"+")?);
    Some(Numbers { old_start, counts: [old, new] })
}

/// Reads the hunk whose header is at `index`, and moves past it.
pub(super) fn read(
    input: &Input<'_>,
    index: &mut usize,
    in_fence: bool,
    is_from_git: bool,
) -> Result<Hunk> {
    let (header, body) = (*index, input.body(*index));
    let stated = numbers(input.raw(header));
    let (reach, counted_end) = scan(body, header + 1, stated, is_from_git);
    let nothing_follows = input.ends_at(reach);
    let end = match counted_end.filter(|&end| !continues(body, end..reach, in_fence)) {
        Some(end) if !nothing_follows => end,
        end => without_trailing_prose(
            body,
            header + 1..end.unwrap_or(reach),
            in_fence || end.is_some(),
        ),
    };
    let mut lines = header + 1..end;
    if let Some(counted_end) =
        counted_end.filter(|&counted| counted > end && count(body, lines.clone())[0] == 0)
    {
        // Those blank lines are all the context that there is.
        lines.end = counted_end;
    }
    if counted_end.is_none()
        && input.ends_at(lines.end)
        && is_cut_off(body, lines.clone(), stated, in_fence)
    {
        return Err(fault(header, "this hunk is cut off; send the diff again, whole"));
    }
    // A fence in a Markdown file's context may have lost its space too.
    let may_be_context = counted_end.is_none() && input.is_fence(reach);
    check_nothing_is_lost(input, reach, usize::from(may_be_context), in_fence && !may_be_context)?;
    *index = lines.end;
    // A hunk without old lines names the line after which it goes.
    let has_old_lines = count(body, lines.clone())[0] > 0;
    let line = stated.map(|stated| {
        stated.old_start.saturating_add(usize::from(!has_old_lines && stated.counts[0] == 0)).max(1)
    });
    Ok(Hunk { line, ..Hunk::new(body.hunk(lines)?) })
}

fn count(body: Body<'_, '_>, lines: Range<usize>) -> [usize; 2] {
    lines.fold([0, 0], |[old, new], index| match body.line(index).first() {
        Some(b'\\') => [old, new],
        Some(b'-') => [old + 1, new],
        Some(b'+') => [old, new + 1],
        _ => [old + 1, new + 1],
    })
}

/// How far the lines from `start` on look like a hunk's, and where the stated counts are met.
fn scan(
    body: Body<'_, '_>,
    start: usize,
    stated: Option<Numbers>,
    is_from_git: bool,
) -> (usize, Option<usize>) {
    let input = body.input;
    let (mut seen, mut counted_end) = ([0, 0], None);
    let is_met = |seen: [usize; 2]| stated.is_some_and(|stated| stated.counts == seen);
    let mut index = start;
    while index < input.len() && body.is_hunk_line(index) {
        if starts_names(input, index) {
            // Removing `-- a` and adding `++ b` reads the same, but git starts files otherwise.
            let is_content =
                is_from_git && counted_end.is_none() && is_met(seen.map(|count| count + 1));
            let has_hunk = is_header(input.raw(index + 2));
            if counted_end.is_some() || (has_hunk && !is_content) {
                break;
            }
        }
        let [old, new] = count(body, index..index + 1);
        seen = [seen[0] + old, seen[1] + new];
        index += 1;
        counted_end = if is_met(seen) { Some(index) } else { counted_end };
    }
    (index, counted_end)
}

/// Whether the lines after the stated counts hold more of the hunk.
fn continues(body: Body<'_, '_>, rest: Range<usize>, in_fence: bool) -> bool {
    let first = body.line(rest.start).trim_ascii_end();
    let is_signature = matches!(first, b"--" | b"---")
        || (first.starts_with(b"--- ") && body.input.ends_at(rest.start + 1));
    let rest = rest.start..without_trailing_prose(body, rest, in_fence);
    !is_signature && rest.into_iter().any(|index| matches!(body.line(index), [b'-' | b'+', ..]))
}

fn is_bullet_or_rule(line: &[u8]) -> bool {
    match line {
        // One blank and a star is a line of a block comment, but two stars are emphasis.
        [b'-' | b'+', b' ', first, rest @ ..] => {
            first.is_ascii_alphabetic()
                || *first == b'`'
                || (*first == b'*' && rest.starts_with(b"*"))
        }
        _ => line.starts_with(b"---") && line.trim_ascii_end().iter().all(|&byte| byte == b'-'),
    }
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
        } else if !is_enclosed && is_bullet_or_rule(line) {
            has_bullet = true;
        } else if is_enclosed || !line.starts_with(b" ") {
            break;
        }
    }
    end
}

/// For a hunk with nothing after it: missing context alone is harmless, but missing changes are
/// not.
fn is_cut_off(
    body: Body<'_, '_>,
    lines: Range<usize>,
    stated: Option<Numbers>,
    in_fence: bool,
) -> bool {
    let seen = count(body, lines.clone());
    let missing = stated.and_then(|Numbers { counts, .. }| {
        counts[0].checked_sub(seen[0]).zip(counts[1].checked_sub(seen[1]))
    });
    let ends_in_change =
        lines.last().is_none_or(|last| matches!(body.line(last), [b'-' | b'+', ..]));
    in_fence || missing.is_some_and(|(old, new)| ends_in_change || old != new)
}

/// Refuses a line without a sign if more changes follow it, since they would be taken for prose.
fn check_nothing_is_lost(
    input: &Input<'_>,
    stray: usize,
    skipped: usize,
    in_fence: bool,
) -> Result<()> {
    let is_inside = |&index: &usize| {
        !input.is_fence(index) && !opens(input, index) && (in_fence || !input.is_blank(index))
    };
    let is_change =
        |index| matches!(input.raw(index), line @ [b'-' | b'+', ..] if !is_bullet_or_rule(line));
    if (stray + skipped..input.len()).take_while(is_inside).any(is_change) {
        return Err(fault(stray, "each line of a hunk must start with a space (context), - or +"));
    }
    Ok(())
}
