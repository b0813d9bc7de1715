//! The marker lines of a block, and lines that come close to being one.

use crate::format::input::{contains, is_one_of};
use crate::format::markup::bare;

pub(super) const DIVIDER: &[u8] = b"=======";
pub(super) const HINT_RULE: &[u8] = b"-------";
pub(super) const START_LINE: &[u8] = b":start_line:";
const END_LINE: &[u8] = b":end_line:";
/// What models call the two sides of a block, and branches are seldom called.
const SIDES: &str = "old before updated after modified replacement";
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
    // Prose and code mostly start with a letter.
    if line.len() > MAX_LINE || line.first().is_none_or(u8::is_ascii_alphanumeric) {
        return false;
    }
    let Some((fill, count, words)) = disguised_run(line) else { return false };
    let words = bare(words);
    let (word, after) =
        words.split_at(words.iter().take_while(|b| b.is_ascii_alphabetic()).count());
    // A sentence about a marker, or a branch such as `search-box`, goes on in lowercase words.
    let goes_on = matches!(after, [b'-' | b'_' | b'/', next, ..] if next.is_ascii_alphanumeric())
        || after.split(|&byte| byte == b' ').filter(|word| !word.is_empty()).count() > 2;
    let is_capitals = word.len() >= 3 && word.iter().all(u8::is_ascii_uppercase);
    let is_marker = match fill {
        // Rules around a title and Python's prompt look like these.
        b'-' | b'+' | b'=' => {
            count >= 3 && matches!(word, b"SEARCH" | b"REPLACE") && !after.ends_with(&[fill; 2])
        }
        b'>' if count <= 3 => count >= 2 && word == b"REPLACE",
        _ if count >= 5 && is_capitals => !is_one_of(word, "head merge"),
        // Git names both sides of a conflict.
        b'<' if count == 7 && words.is_empty() => true,
        _ if count >= 5 && after.is_empty() && is_one_of(word, SIDES) => true,
        _ => count >= 2 && is_one_of(word, "search replace find original"),
    };
    is_marker && !goes_on
}

/// The run of marker characters that starts `line`, however they are escaped, spaced or commented
/// out: its character, its length, and what follows it.
fn disguised_run(line: &[u8]) -> Option<(u8, usize, &[u8])> {
    const SPELLINGS: [(u8, &[&str]); 5] = [
        (b'<', &["<", "\\<", "&lt;", "&amp;lt;", "&#60;", "&#x3c;", "\\u003c", "＜"]),
        (b'>', &[">", "\\>", "&gt;", "&amp;gt;", "&#62;", "&#x3e;", "\\u003e", "＞"]),
        (b'-', &["-"]),
        (b'+', &["+"]),
        (b'=', &["="]),
    ];
    const GAPS: [&str; 4] = [" ", "\u{a0}", "\u{200b}", "\u{feff}"];
    fn after_any<'a>(text: &'a [u8], starts: &[&str]) -> Option<&'a [u8]> {
        starts.iter().find_map(|start| {
            let (head, rest) = text.split_at_checked(start.len())?;
            head.eq_ignore_ascii_case(start.as_bytes()).then_some(rest)
        })
    }
    let after_gap = |text| after_any(text, &GAPS).unwrap_or(text);
    let line = after_gap(after_any(line, &["**", "# ", "// "]).unwrap_or(line));
    SPELLINGS.iter().find_map(|&(fill, spellings)| {
        let first = after_any(line, spellings)?;
        // `- - -` is a rule or a nested list.
        let skip = |rest| if matches!(fill, b'<' | b'>') { after_gap(rest) } else { rest };
        let rests = std::iter::successors(Some(first), |rest| after_any(skip(rest), spellings));
        rests.enumerate().last().map(|(index, rest)| (fill, index + 1, after_gap(rest)))
    })
}

/// Whether a line is a whole block that has lost its line ends, or has them escaped.
pub(in crate::format) fn is_flattened_block(line: &[u8]) -> bool {
    let line = line.strip_suffix(b"\\n").unwrap_or(line);
    let Some(before) = line.strip_suffix(b">>>>>>> REPLACE") else { return false };
    // At most a path stands before it. A sentence may list the markers too.
    memchr::memmem::find(before, b"<<<<<<< SEARCH")
        .is_some_and(|at| !before[..at].trim_ascii().contains(&b' ') && contains(before, "======="))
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
