//! The matcher finds the places that a naive one finds, at the same tier, and writes only what
//! the edit changes.

pub mod tiers;

use gixedit::{Engine, Force, How, Reason, Replace, Request};

use super::Choices;

pub fn check(data: &[u8]) {
    check_against_naive(data);
    tiers::check(data);
}

fn check_against_naive(data: &[u8]) {
    let mut choices = Choices(data);
    let line_ends: &[&str] = choices.pick(&[&["\n"][..], &["\r\n"], &["\n", "\r\n"], &["\r"]]);
    // Padding moves the text across the border between two of the matcher's regions.
    let padding = if choices.one_in(8) {
        format!("a a ’ b {}{}", "z".repeat(2030), line_ends[0])
    } else {
        String::new()
    };
    let text = choices.lines(8, line_ends);
    let old =
        if choices.one_in(4) { choices.lines(3, &["\n"]) } else { choices.flawed_part(&text) };
    let (text, whole_lines) = (padding + &text, choices.one_in(2));
    if old.is_empty() || ![&text, &old].into_iter().all(|text| is_known_to_naive(text)) {
        return;
    }
    let mut replace = Replace::new("f", old.as_str(), "");
    replace.whole_lines = whole_lines;
    let mut request = Request::from(replace);
    request.force = Force::ALL;
    let found = match Engine::in_memory([("f", text.as_str())]).unwrap().prepare(&request) {
        Ok(plan) => {
            (vec![plan.matches()[0].lines[0]], Some(plan.matches()[0].how.max(How::LineEnds)))
        }
        Err(error) if error.reason() == Reason::Ambiguous => {
            (error.data("candidates").unwrap(), None)
        }
        Err(error) => {
            assert_eq!(error.reason(), Reason::NoMatch, "{error}");
            (Vec::new(), None)
        }
    };
    let (mut lines, how) = naive(&text, &old, whole_lines);
    if lines.is_empty() && found.1.is_none_or(|how| how == How::Layout) {
        let laid_out = in_any_layout(&text, &old);
        // A match may start with blank lines that the edit removes.
        let reach = if found.1.is_some() { old.lines().count() } else { 1 };
        let is_there = |&line: &usize| laid_out.iter().any(|at| (line..line + reach).contains(at));
        return assert!(found.0.iter().all(is_there), "{found:?} in text {text:?}, old {old:?}");
    }
    lines.truncate(50);
    let how = (lines.len() == 1).then_some(how);
    assert_eq!(found, (lines, how), "text {text:?}, old {old:?}, whole lines: {whole_lines}");
}

/// The naive matcher knows few foldings and no gutters, so it is no judge of other characters.
fn is_known_to_naive(text: &str) -> bool {
    let is_known = |c: char| c.is_ascii_alphabetic() || " \t\r\n'’é(){};".contains(c);
    text.replace("e\u{301}", "").trim_start_matches('\u{301}').chars().all(is_known)
}

/// The first line of each match of the first tier that has any. Exact ones count as `LineEnds`.
fn naive(text: &str, old: &str, whole_lines: bool) -> (Vec<usize>, How) {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    // Each folds to one character, as a match may not split an accent from its letter.
    let fold = |text: &str| text.replace('’', "'").replace("e\u{301}", "é");
    let readings =
        |text: &str, old: &str, readings: &[Reading]| places(text, old, whole_lines, readings);
    let indents = [Reading::Indent(4), Reading::Indent(8), Reading::Indent(2)];
    let splits_accent = old.starts_with('\u{301}') || old.trim_start().starts_with('\u{301}');
    let tiers = [
        (readings(&text, old, &[Reading::Literal { may_end_open: whole_lines }]), How::LineEnds),
        (readings(&text, old, &[Reading::Literal { may_end_open: true }]), How::LineEnds),
        (readings(&text, old, &[Reading::Trimmed]), How::TrailingSpace),
        (readings(&text, old, &indents), How::Indent),
        (
            if splits_accent {
                Vec::new()
            } else {
                readings(&fold(&text), &fold(old), &[&[Reading::Trimmed], &indents[..]].concat())
            },
            How::Unicode,
        ),
    ];
    tiers.into_iter().find(|(lines, _)| !lines.is_empty()).unwrap_or((Vec::new(), How::Exact))
}

/// The first line of each run that has the words of `old`'s lines, blank lines aside.
fn in_any_layout(text: &str, old: &str) -> Vec<usize> {
    let words = |text: &str| -> Vec<(usize, String)> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let text = text.replace('’', "'").replace("e\u{301}", "é");
        let lines = text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
        (1..).zip(lines).filter(|(_, words)| !words.is_empty()).collect()
    };
    let (text, old) = (words(text), words(old));
    let runs = text.windows(old.len().max(1));
    let is_equal = |run: &&[(usize, String)]| run.iter().map(|l| &l.1).eq(old.iter().map(|l| &l.1));
    runs.filter(is_equal).map(|run| run[0].0).collect()
}

#[derive(Clone, Copy)]
enum Reading {
    Literal {
        may_end_open: bool,
    },
    Trimmed,
    /// With the width of a tab.
    Indent(usize),
}

fn places(text: &str, old: &str, whole_lines: bool, readings: &[Reading]) -> Vec<usize> {
    let (lines, sent): (Vec<&str>, Vec<&str>) = (text.lines().collect(), old.lines().collect());
    let mut found = Vec::new();
    for (index, window) in lines.windows(sent.len()).enumerate() {
        if !whole_lines && !old.contains('\n') {
            let columns = (0..window[0].len())
                .filter(|&column| readings.iter().any(|&r| is_in_line(window[0], column, old, r)));
            found.extend(columns.map(|_| index + 1));
            continue;
        }
        let is_open = index + sent.len() == lines.len() && !text.ends_with('\n');
        let fits = |reading: &Reading| {
            let needs_line_end =
                old.ends_with('\n') && matches!(reading, Reading::Literal { may_end_open: false });
            let is_nothing = !whole_lines
                && old.trim_matches(' ').trim_matches('\t').trim_matches(' ').trim().is_empty()
                && sent.len() == 1
                && (sent[0].is_empty() || window[0].trim_end().len() == window[0].len());
            !(is_open && (needs_line_end || is_nothing))
                && lines_fit(
                    window,
                    &sent,
                    !whole_lines,
                    !whole_lines && !old.ends_with('\n'),
                    *reading,
                )
        };
        found.extend(readings.iter().any(fits).then_some(index + 1));
    }
    found
}

/// Whether an old text without line ends is in `line` with its first visible character at `column`.
fn is_in_line(line: &str, column: usize, old: &str, reading: Reading) -> bool {
    let Some((before, rest)) = line.split_at_checked(column) else { return false };
    if old.trim().is_empty() {
        return !matches!(reading, Reading::Indent(_)) && rest.starts_with(old);
    }
    let (indent, visible) = old.split_at(old.len() - old.trim_start().len());
    let is_at_line_end = rest.trim_end() == old.trim();
    match reading {
        Reading::Literal { .. } => before.ends_with(indent) && rest.starts_with(visible),
        Reading::Trimmed => {
            before.ends_with(indent) && (rest.starts_with(visible) || is_at_line_end)
        }
        Reading::Indent(_) => {
            before.trim().is_empty() && (rest.starts_with(visible) || is_at_line_end)
        }
    }
}

fn lines_fit(
    lines: &[&str],
    sent: &[&str],
    may_start_late: bool,
    may_end_early: bool,
    reading: Reading,
) -> bool {
    let mut shifts = Vec::new();
    let all_fit = lines.iter().zip(sent).enumerate().all(|(index, (line, sent_line))| {
        let (is_head, is_tail) =
            (may_start_late && index == 0, may_end_early && index + 1 == sent.len());
        match reading {
            Reading::Literal { .. } if is_head => line.ends_with(sent_line),
            Reading::Literal { .. } if is_tail => line.starts_with(sent_line),
            Reading::Literal { .. } => line == sent_line,
            Reading::Trimmed if is_head => line.trim_end().ends_with(sent_line.trim_end()),
            Reading::Trimmed => {
                line.trim_end() == sent_line.trim_end() || (is_tail && line.starts_with(sent_line))
            }
            Reading::Indent(_) if sent_line.trim().is_empty() => {
                is_head || (!is_tail && line.trim().is_empty())
            }
            Reading::Indent(_) if is_head && line.trim() != sent_line.trim() => {
                line.trim_end().ends_with(sent_line.trim_end())
            }
            Reading::Indent(tab) => {
                let width = |line: &str| {
                    line[..line.len() - line.trim_start().len()]
                        .replace('\t', &" ".repeat(tab))
                        .len() as isize
                };
                shifts.push(width(line) - width(sent_line));
                line.trim() == sent_line.trim()
                    || (is_tail && line.trim_start().starts_with(sent_line.trim_start()))
            }
        }
    });
    all_fit
        && shifts.iter().all(|shift| *shift == shifts[0])
        && !(matches!(reading, Reading::Indent(_)) && shifts.is_empty())
}
