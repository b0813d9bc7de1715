//! Says how a passage differs from the old text, above all where the eye would not see it.

use super::Query;
use crate::diff::changed_runs;
use crate::text::fold::ascii_form;
use crate::text::lines::{Line, Lines};
use crate::text::{clip, common_prefix, floor_char_boundary};

const MAX_DIFFERENCES: usize = 3;
const QUOTE_LIMIT: usize = 100;
/// Only this much of a line is searched for causes.
const CAUSE_LIMIT: usize = 2048;

/// Describes the first differences between the query's old text and the file's `passage`.
///
/// `number` gives the line number at an offset of the file.
pub(crate) fn describe(
    query: &Query<'_>,
    passage: &[Line<'_>],
    number: impl Fn(usize) -> usize,
) -> String {
    let old = Lines::new(query.old());
    let sent: Vec<Line<'_>> = old.iter().collect();
    // Blank lines are forgiven, so they are named only if nothing else differs.
    let (sent_text, file_text) = (without_blank_lines(&sent), without_blank_lines(passage));
    let differs_in_text = !sent_text.iter().map(Line::body).eq(file_text.iter().map(Line::body));
    let (sent, passage) = match differs_in_text && !file_text.is_empty() {
        true => (sent_text, &file_text[..]),
        false => (sent, passage),
    };
    let Some(last) = passage.last() else { return String::new() };
    let mut sent_bodies: Vec<&[u8]> = sent.iter().map(Line::body).collect();
    let bodies: Vec<&[u8]> = passage.iter().map(Line::body).collect();
    // Where a match may start or end inside a line, one that was sent in part is no difference.
    if let ([first, .., end], [file_first, .., file_end]) = (&mut sent_bodies[..], &bodies[..])
        && !query.is_whole_lines()
    {
        if !first.is_empty() && file_first.ends_with(first) {
            *first = file_first;
        }
        if old.is_open_ended() && !end.is_empty() && file_end.starts_with(end) {
            *end = file_end;
        }
    }
    let mut differences = Vec::new();
    for run in changed_runs(&sent_bodies, &bodies).into_iter().take(MAX_DIFFERENCES) {
        let at = number(passage.get(run.new.start).unwrap_or(last).start);
        differences.push(match (sent[run.old].first(), passage[run.new].first()) {
            (Some(sent), Some(file)) => format!("line {at}: {}", compare(sent.body(), file.body())),
            (Some(sent), None) => format!("line {at}: the file lacks {}", quote(sent.body())),
            (None, Some(file)) => format!("line {at}: the edit leaves out {}", quote(file.body())),
            (None, None) => continue,
        });
    }
    if differences.is_empty() {
        differences.extend(
            blank_difference(&sent, passage)
                .map(|(start, what)| format!("line {}: {what}", number(start))),
        );
    }
    if differences.is_empty() {
        return format!(
            "line {}: the text is there, but not where the edit needs it",
            number(passage[0].start)
        );
    }
    differences.join("; ")
}

fn without_blank_lines<'a>(lines: &[Line<'a>]) -> Vec<Line<'a>> {
    lines.iter().filter(|line| !line.is_blank()).copied().collect()
}

/// For lines that read the same: the first that differs in its blanks or its line end.
fn blank_difference(sent: &[Line<'_>], passage: &[Line<'_>]) -> Option<(usize, String)> {
    let pairs = || sent.iter().zip(passage);
    let shift = |(sent, file): (&Line<'_>, &Line<'_>)| {
        file.indent().len() as isize - sent.indent().len() as isize
    };
    let filled = || pairs().filter(|(sent, _)| !sent.is_blank());
    let first_shift = filled().next().map(shift);
    let differs = |(sent, file): &(&Line<'_>, &Line<'_>)| sent.indent() != file.indent();
    let uneven = filled().find(|&pair| Some(shift(pair)) != first_shift);
    // A line that breaks the shift by being right is no help, so the line that set it is named.
    if let Some((sent, file)) = uneven.filter(differs).or_else(|| pairs().find(differs)) {
        let (has, sent) = (blanks(file.indent()), blanks(sent.indent()));
        let what = match (has == sent, uneven.is_some()) {
            (true, _) => format!("the file and the edit indent by {has}, but in another order"),
            (_, true) => format!(
                "the file's indentation is {has}, the edit's is {sent}, and other lines differ by \
                 another amount"
            ),
            _ => format!("the file's indentation is {has}, the edit's is {sent}"),
        };
        return Some((file.start, what));
    }
    pairs().find_map(|(sent, file)| {
        let what = if sent.trail() != file.trail() {
            format!(
                "the file's line ends in {}, the edit's in {}",
                blanks(file.trail()),
                blanks(sent.trail())
            )
        } else if !sent.line_end.is_empty() && sent.line_end != file.line_end {
            format!(
                "the file's line end is {}, the edit's is {}",
                name(file.line_end),
                name(sent.line_end)
            )
        } else {
            return None;
        };
        Some((file.start, what))
    })
}

fn blanks(blanks: &[u8]) -> String {
    let tabs = blanks.iter().filter(|&&byte| byte == b'\t').count();
    let counted =
        |count: usize, name: &str| format!("{count} {name}{}", if count == 1 { "" } else { "s" });
    match (tabs, blanks.len() - tabs) {
        (0, spaces) => counted(spaces, "space"),
        (tabs, 0) => counted(tabs, "tab"),
        (tabs, spaces) => format!("{} and {}", counted(tabs, "tab"), counted(spaces, "space")),
    }
}

fn name(line_end: &[u8]) -> &'static str {
    match line_end {
        b"\n" => "LF",
        b"\r\n" => "CRLF",
        b"\r" => "CR",
        _ => "missing",
    }
}

fn compare(sent: &[u8], file: &[u8]) -> String {
    // In long lines, show the part where they differ.
    let skip = floor_char_boundary(file, common_prefix(sent, file).saturating_sub(QUOTE_LIMIT / 2));
    let (sent, file) = (&sent[skip..], &file[skip..]);
    let causes = invisible_causes(&clip(sent, CAUSE_LIMIT), &clip(file, CAUSE_LIMIT));
    let causes =
        if causes.is_empty() { String::new() } else { format!(" ({})", causes.join(", ")) };
    format!("the file has {} where the edit has {}{causes}", quote(file), quote(sent))
}

fn quote(text: &[u8]) -> String {
    if text.is_empty() {
        "a blank line".to_owned()
    } else {
        format!("`{}`", clip(text, QUOTE_LIMIT))
    }
}

fn invisible_causes(sent: &str, file: &str) -> Vec<String> {
    let mut causes = Vec::new();
    for (side, own, other) in [("file", file, sent), ("edit", sent, file)] {
        if let Some(odd) = own.chars().find(|&c| is_easy_to_miss(c) && !other.contains(c)) {
            let name =
                if odd == '\t' { "a tab".to_owned() } else { format!("U+{:04X}", u32::from(odd)) };
            causes.push(format!("the {side} has {name}"));
        }
    }
    let explains = |normalise: fn(&str) -> String| {
        !file.contains(sent) && normalise(file).contains(&normalise(sent))
    };
    if explains(str::to_lowercase) {
        causes.push("letter case differs".to_owned());
    }
    if causes.is_empty() && explains(|text| text.split_whitespace().collect()) {
        causes.push("the spaces differ".to_owned());
    }
    let longest_run = |text: &str| text.split(|c| c != '\\').map(str::len).max();
    if sent.contains("\\\\") && longest_run(sent) > longest_run(file) {
        causes.push("the edit has a doubled backslash".to_owned());
    } else if file.contains("\\\\") && longest_run(sent) < longest_run(file) {
        causes.push("the file has a doubled backslash".to_owned());
    } else if ["\\n", "\\t", "\\\""]
        .iter()
        .any(|escape| sent.contains(escape) && !file.contains(escape))
    {
        causes.push("the edit has a backslash escape, which is taken literally".to_owned());
    }
    causes
}

fn is_easy_to_miss(c: char) -> bool {
    let is_accent = matches!(c, '\u{300}'..='\u{36f}');
    let is_formatting = matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{ad}' | '\u{2060}'..='\u{2069}' | '\u{fe0f}' | '\u{feff}');
    c.is_control() || ascii_form(c).is_some() || is_accent || is_formatting
}
