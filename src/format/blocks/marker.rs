//! The marker lines of a block, and lines that come close to being one.

use crate::format::input::is_one_of;
use crate::format::markup::bare;

pub(super) const DIVIDER: &[u8] = b"=======";
pub(super) const HINT_RULE: &[u8] = b"-------";
pub(super) const START_LINE: &[u8] = b":start_line:";
const END_LINE: &[u8] = b":end_line:";
/// Longer lines are no markers.
const MAX_LINE: usize = 256;

/// The length of the run of one of `fills` that starts `line`, and the words after it.
fn after_run<'a>(line: &'a [u8], fills: &[u8]) -> Option<(usize, &'a [u8])> {
    let fill = *line.first().filter(|fill| fills.contains(fill) && line.get(2) == Some(fill))?;
    let count = line.iter().take_while(|&&byte| byte == fill).count();
    Some((count, bare(&line[count..])))
}

/// Reads an opening marker, which gives Zed's line hint if it has one. Models miscount the outer
/// markers, but their word makes them unmistakable.
pub(super) fn opener(line: &[u8]) -> Option<Option<usize>> {
    match after_run(line, b"<-")? {
        (3..=9, b"SEARCH" | b"SEARCH>") => Some(None),
        (7, b"ORIGINAL") if line[0] == b'<' => Some(None),
        (3..=9, words) => {
            let hint = str::from_utf8(words.strip_prefix(b"SEARCH line=")?).ok()?.trim_matches('"');
            hint.split([':', '-']).next()?.parse().ok().map(Some)
        }
        _ => None,
    }
}

pub(in crate::format) fn is_opener(line: &[u8]) -> bool {
    opener(line).is_some()
}

pub(in crate::format) fn is_closer(line: &[u8]) -> bool {
    match after_run(line, b">+") {
        Some((3..=9, b"REPLACE" | b"REPLACE>")) => true,
        Some((7, b"UPDATED")) => line[0] == b'>',
        _ => false,
    }
}

pub(in crate::format) fn is_divider(line: &[u8]) -> bool {
    line.starts_with(DIVIDER) && line.trim_ascii_end() == DIVIDER
}

/// The length of a line that is nothing but three or more `=`.
pub(super) fn rule_length(line: &[u8]) -> Option<usize> {
    after_run(line, b"=").filter(|(_, words)| words.is_empty()).map(|(count, _)| count)
}

pub(in crate::format) fn is_hint(line: &[u8]) -> bool {
    line.starts_with(START_LINE) || line.starts_with(END_LINE)
}

pub(super) fn starts_conflict(line: &[u8]) -> bool {
    matches!(after_run(line, b"<"), Some((7, _)))
}

pub(super) fn ends_conflict(line: &[u8]) -> bool {
    matches!(after_run(line, b">"), Some((7, _)))
}

/// `line` without the backslash that makes a marker content.
///
/// Models also escape the markers of a merge conflict, which they cannot tell from these.
pub(in crate::format) fn unescaped(line: &[u8]) -> &[u8] {
    let needs_escape = |rest: &&[u8]| {
        let is_conflict = rest.starts_with(b"<<<<<<<") || rest.starts_with(b">>>>>>>");
        let is_rule = rule_length(rest).is_some() || rest.trim_ascii_end() == HINT_RULE;
        is_conflict || is_rule || is_opener(rest) || is_closer(rest) || is_hint(rest)
    };
    line.strip_prefix(b"\\").filter(needs_escape).unwrap_or(line)
}

/// Whether a line is an outer marker that is misnamed, miscounted, emphasised or HTML-escaped.
pub(in crate::format) fn resembles_marker(line: &[u8]) -> bool {
    const FILLS: [&str; 11] =
        ["<", ">", "-", "+", "&lt;", "&gt;", "&#60;", "&#62;", "\\u003c", "\\<", "\\>"];
    let line = line.strip_prefix(b"**").unwrap_or(line);
    if line.len() > MAX_LINE
        || !matches!(line.first(), Some(b'<' | b'>' | b'-' | b'+' | b'&' | b'\\'))
    {
        return false;
    }
    let Some(fill) = FILLS.iter().find(|fill| line.starts_with(fill.as_bytes())) else {
        return false;
    };
    let count = line.chunks(fill.len()).take_while(|chunk| *chunk == fill.as_bytes()).count();
    let words = bare(&line[count * fill.len()..]);
    let (word, after) =
        words.split_at(words.iter().take_while(|b| b.is_ascii_alphabetic()).count());
    // A sentence about a marker, or a branch such as `search-box`, goes on in lowercase words.
    let goes_on = matches!(after, [b'-' | b'_' | b'/', next, ..] if next.is_ascii_alphanumeric())
        || after.split(|&byte| byte == b' ').filter(|word| !word.is_empty()).count() > 2;
    let is_capitals = word.len() >= 3 && word.iter().all(u8::is_ascii_uppercase);
    let is_marker = match *fill {
        // Rules around a title and Python's prompt look like these.
        "-" | "+" => {
            count >= 3 && matches!(word, b"SEARCH" | b"REPLACE") && !after.ends_with(b"--")
        }
        ">" if count <= 3 => count >= 2 && word == b"REPLACE",
        _ if count >= 5 && is_capitals => !is_one_of(word, "head merge"),
        _ => count >= 2 && is_one_of(word, "search replace find original"),
    };
    is_marker && !goes_on
}

/// Whether a line is the word `SEARCH` with at most a colon, emphasis or a heading's marks.
pub(in crate::format) fn is_bare_word(line: &[u8]) -> bool {
    let letters = line.iter().filter(|byte| !b"*#:[]= ".contains(byte));
    letters.eq(b"SEARCH")
}

/// Whether a line is what is left of an opening marker when the reply is cut off in it.
pub(in crate::format) fn is_start_of_opener(line: &[u8]) -> bool {
    let Some(&fill @ (b'<' | b'-')) = line.first() else { return false };
    let count = line.iter().take_while(|&&byte| byte == fill).count();
    let words = line[count..].trim_ascii_start();
    let is_start = b"SEARCH".starts_with(words) || b"ORIGINAL".starts_with(words);
    is_start && if fill == b'<' { count >= 2 } else { count >= 3 && !words.is_empty() }
}
