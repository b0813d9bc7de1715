//! Catches an edit that swaps real lines for a note saying that they were left out.

use std::collections::HashSet;
use std::ops::Range;

use memchr::memmem;

use super::Change;
use super::phrases::{Marking, says_left_out};
use crate::Result;
use crate::error::refuse;
use crate::text::clip;
use crate::text::file_type::FileType;
use crate::text::lines::{Line, Lines};

const MAX_BYTES: usize = 200;
/// How many bytes around the changes are enough to see a placeholder's neighbouring lines.
const MARGIN: usize = 512;
/// A code sample that loses this many lines to a placeholder was cut short, not rewritten.
const LOST_SAMPLE_LINES: usize = 5;
const ELLIPSES: [&str; 2] = ["...", "…"];

/// How comments open and close. Longer openers come before their own prefixes.
const COMMENT_MARKS: [(&str, &str); 11] = [
    ("{/*", "*/}"),
    ("/*", "*/"),
    ("<!--", "-->"),
    ("(*", "*)"),
    ("{#", "#}"),
    ("\"\"\"", "\"\"\""),
    ("//", ""),
    ("#", ""),
    ("--", ""),
    (";", ""),
    ("%", ""),
];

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
    let is_markdown = file_type == FileType::Markdown;
    let (result, added) = changed_text(file, changes, is_markdown);
    let lines: Vec<Line<'_>> = Lines::new(&result).iter().filter(|l| !l.is_blank()).collect();
    let mut fence = Fence::default();
    let in_sample: Vec<bool> = lines.iter().map(|l| is_markdown && fence.holds(l)).collect();
    let old_samples = if is_markdown { sample_lines(file) } else { HashSet::new() };
    let loses_a_sample = old_samples.intersection(&lost).count() >= LOST_SAMPLE_LINES;

    let mut seen = HashSet::new();
    for piece in added.into_iter().flat_map(|range| Lines::new(&result).within(range)) {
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
            placeholder_in(piece.body(), file_type)
                .filter(|_| !in_sample[index] || cuts_a_sample())
                .filter(|note| seen.insert(*note) && memmem::find(file.bytes, note).is_none())
        };
        if let Some(placeholder) = placeholder {
            refuse!(
                Placeholder,
                "the edit removes lines and adds the placeholder `{}`, which would replace real \
                 text; write that text out or edit only what changes, or set `force` if it is meant",
                clip(placeholder, MAX_BYTES)
            );
        }
    }
    Ok(())
}

/// Whether [`check`] would have to look at the file.
pub(super) fn may_be_in(new: &[u8], file_type: FileType) -> bool {
    bodies(new)
        .any(|line| is_bare_ellipsis(line, file_type) || placeholder_in(line, file_type).is_some())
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

/// The part of `line` that only says that text was left out: all of it, or a comment in it.
fn placeholder_in(line: &[u8], file_type: FileType) -> Option<&[u8]> {
    let line = str::from_utf8(line).ok().filter(|line| line.len() <= MAX_BYTES)?;
    let whole = is_placeholder(line, file_type == FileType::Markdown).then_some(line);
    whole.or_else(|| inline_placeholder(line)).map(str::as_bytes)
}

/// Finds a placeholder beside code, as in `fn run() { /* ... existing code ... */ }`.
fn inline_placeholder(line: &str) -> Option<&str> {
    let is_elided = |text: &str| ELLIPSES.iter().any(|dots| text.contains(dots));
    if !(is_elided(line) || line.contains("*/") || line.contains("-->")) {
        return None;
    }
    let marks = [("/*", "*/"), ("<!--", "-->"), ("//", ""), ("#", ""), ("...[", ""), ("... [", "")];
    marks.into_iter().find_map(|(open, close)| {
        let (code, rest) = line.split_at(line.find(open)?);
        let end = if close.is_empty() { rest.len() } else { rest.find(close)? + close.len() };
        let is_quoted = ['"', '\'', '`'].iter().any(|&quote| code.matches(quote).count() % 2 == 1);
        // After a statement, `// existing code` is more often a label than a stand-in.
        let is_all_of_a_body = code.trim_end().ends_with(['{', '[', '(', '>']) && end < rest.len();
        let note = &rest[..end];
        let stands_in = !is_quoted && (is_all_of_a_body || is_elided(note));
        (stands_in && is_placeholder(note, false)).then_some(note)
    })
}

fn is_placeholder(line: &str, is_markdown: bool) -> bool {
    let is_sentence = line.starts_with(|c: char| c.is_ascii_alphanumeric());
    if is_sentence && !(line.contains("est of ") && line.len() <= 80) {
        return false;
    }
    let comment = COMMENT_MARKS.iter().find_map(|(open, close)| {
        let inside = line.strip_prefix(open)?.trim_start_matches(['/', '*', '#', '!', ';', '%']);
        Some(inside.strip_suffix(close).unwrap_or(inside).trim())
    });
    let is_comment = comment.is_some() && !(is_markdown && line.starts_with('#'));
    let text = comment.unwrap_or(line).trim_matches(['*', '_']);
    let inside = text.trim_start_matches(['(', '[', '<', '（', '【']);
    let inside = inside.trim_end_matches([')', ']', '>', '）', '】']);
    let is_bracketed = !text.starts_with(inside) && !text.ends_with(inside);
    let inside = inside.trim();
    let is_elided = ELLIPSES.iter().any(|dots| inside.starts_with(dots) || inside.ends_with(dots));
    // One bare word is code, such as `...rest` or `(same)`, and so is a list of them.
    let words = inside.trim_matches(['.', '…']);
    let is_phrase = !text.contains([',', ':'])
        && (words.contains(' ') || !words.is_ascii() || words.starts_with(['[', '(', '<']));
    let is_tag = text.starts_with('[') && words.eq_ignore_ascii_case("truncated");
    let marking = match (is_elided, is_bracketed) {
        _ if !(is_comment || is_phrase || is_tag) => return false,
        (true, _) => Marking::Ellipsis,
        (_, true) => Marking::Brackets,
        _ if is_comment => Marking::Comment,
        _ if is_sentence => Marking::None,
        _ => return false,
    };
    // Anything else is code, or prose that quotes the phrase.
    let is_plain = |c: char| c.is_alphanumeric() || " ._…,:-/()[]<>'’，。、：（）【】".contains(c);
    text.chars().all(is_plain) && says_left_out(inside, marking)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_found(line: &str) -> bool {
        placeholder_in(line.as_bytes(), FileType::Unknown).is_some()
    }

    #[test]
    fn comments_that_only_say_code_was_left_out() {
        for line in [
            "// ... rest unchanged",
            "# ... existing code ...",
            "/* ... other methods ... */",
            "{/* … rest of the component … */}",
            "<!-- rest of the file remains the same -->",
            "# (previous code unchanged)",
            "// Rest of the code here",
            "// rest of the function",
            "// ... rest of handle_click stays the same",
            "-- code omitted for brevity",
            "# [... unchanged ...]",
            "... rest of the file ...",
            "// ...existing imports...",
            "// ... existing parse_args and run_job code ...",
            "// ... more logic ...",
            "// existing handle_click code unchanged",
            "// existing code",
            "...[truncated]",
            "... [truncated]",
            "... (truncated)",
            "[truncated]",
            "[... 120 lines omitted ...]",
            "... 40 more lines",
            "x = load(a, ...[truncated]",
            "{ /* ... existing code ... */ }",
            "fn run() { /* existing implementation */ }",
            "<ul><!-- remaining items unchanged --></ul>",
            "pass  # ... existing code ...",
            "[Rest of the document remains unchanged]",
            "*(remaining sections unchanged)*",
            "Rest of the file remains the same.",
            "<!-- remaining items unchanged -->",
            "// no changes to the rest",
            "# 其余代码保持不变",
            "// ... 其他方法 ...",
            "# 此处省略",
            "// 其餘程式碼不變",
            "// 残りのコードは変更なし",
            "// 나머지 코드는 동일",
            "# ... resto del código sin cambios ...",
            "// El resto del código permanece igual",
            "// o restante do código continua igual",
            "// le reste du code est inchangé",
            "// il resto del codice rimane invariato",
            "# Rest des Codes bleibt unverändert",
            "// остальной код без изменений",
        ] {
            assert!(is_found(line), "{line}");
        }
    }

    #[test]
    fn ordinary_comments_and_code() {
        for line in [
            "...",
            "// ...",
            "...rest,",
            "...rest",
            "... other, rest)",
            "// Other methods",
            "// unchanged",
            "# the rest of the buffer is unchanged",
            "// Existing code relies on this order.",
            "// Keep existing behavior",
            "# Never write \"... rest unchanged\"",
            "print('... rest unchanged')",
            "// Loading...",
            "#include <rest.h>",
            "// same as above",
            "// ... other parse_args run_job threads",
            "// ... code",
            "// the rest",
            "// existing tests",
            "// previous value unchanged",
            "[...rest]",
            "(...other)",
            "[existing]",
            "(previous, same)",
            "run(); // existing code",
            "log(\"{ /* ... existing code ... */ }\");",
            "See [the rest of the document](rest.md).",
            "The rest of the week was the same.",
            "// the rest of the list",
            "# 保持原有顺序不变",
            "# 计算剩余时间",
            "// el resto de la división",
            "// Rest der Division",
            "f(/* same */ 1);",
        ] {
            assert!(!is_found(line), "{line}");
        }
        assert!(!is_placeholder("## Existing code", true));
    }
}
