//! Finds the line that divides a block. It has no word, so a file's own lines can look like it.

use std::ops::Range;

use super::marker::{DIVIDER, ends_conflict, rule_length, starts_conflict, unescaped};
use crate::Result;
use crate::format::input::{Input, fault};

/// A line of `=` in a block.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub line: usize,
    pub length: usize,
}

impl Rule {
    /// The number of characters in the line above, which is its title if this is an underline.
    fn title_length(self, input: &Input<'_>) -> usize {
        String::from_utf8_lossy(input.trimmed(self.line - 1)).chars().count()
    }

    fn fits_title(self, input: &Input<'_>) -> bool {
        self.title_length(input) == self.length
    }
}

/// Picks the divider from the `rules` among a block's `lines`.
pub(super) fn choose(input: &Input<'_>, lines: Range<usize>, rules: &[Rule]) -> Result<Rule> {
    let opener = lines.start - 1;
    let outside = outside_conflicts(input, lines.clone(), rules);
    let exact = || outside.iter().filter(|rule| rule.length == DIVIDER.len());
    let candidates: Vec<Rule> = match (exact().next(), exact().nth(1)) {
        (Some(&only), None) => {
            let rival = outside.iter().find(|other| is_rival(input, only, **other));
            let Some(&rival) = rival else { return Ok(only) };
            vec![only, rival]
        }
        (Some(_), Some(_)) => exact().copied().collect(),
        (None, _) => outside,
    };
    match candidates[..] {
        [only] if only.length <= 12 => Ok(only),
        [] | [_] => Err(fault(lines.end, "this block has no divider, a line of exactly seven =")),
        _ => {
            let numbers = candidates.iter().take(10).map(|rule| (rule.line + 1).to_string());
            let problem = format_args!(
                "the divider of this block could be any of the lines {}; write exactly seven = \
                 between the old and the new text, and put a backslash before each of the others, \
                 which are the file's own",
                Vec::from_iter(numbers).join(", ")
            );
            Err(fault(opener, problem))
        }
    }
}

/// Whether `exact` may be a title's underline, and `other` the divider, miscounted.
fn is_rival(input: &Input<'_>, exact: Rule, other: Rule) -> bool {
    if other.line <= exact.line || !(5..=9).contains(&other.length) || other.fits_title(input) {
        return false;
    }
    let is_no_underline = !(1..=other.length).contains(&other.title_length(input));
    exact.fits_title(input)
        || (is_no_underline && (1..exact.length).contains(&exact.title_length(input)))
}

/// Refuses a miscounted divider that may be an underline in a block that has no divider at all.
pub(super) fn check_is_no_underline(input: &Input<'_>, divider: Rule, path: &str) -> Result<()> {
    let is_document =
        || [".md", ".markdown", ".rst", ".adoc", ".txt"].iter().any(|end| path.ends_with(end));
    if divider.length != DIVIDER.len() && is_document() && divider.fits_title(input) {
        let problem =
            "this may be a title's underline, and the block has no line of exactly seven =";
        return Err(fault(divider.line, problem));
    }
    Ok(())
}

/// The rules that are not the middle of a whole git conflict.
fn outside_conflicts(input: &Input<'_>, lines: Range<usize>, rules: &[Rule]) -> Vec<Rule> {
    let mut middles = Vec::new();
    // The lines of seven `=` since the conflict started.
    let mut open: Option<Vec<usize>> = None;
    for index in lines {
        let line = input.raw(index);
        if !matches!(line.first(), Some(b'<' | b'=' | b'>' | b'\\' | b' ')) {
            continue;
        }
        let line = unescaped(line.trim_ascii_start());
        if starts_conflict(line) {
            open = Some(Vec::new());
        } else if ends_conflict(line) {
            middles.extend(open.take().filter(|found| found.len() == 1).into_iter().flatten());
        } else if let Some(found) =
            open.as_mut().filter(|_| rule_length(line) == Some(DIVIDER.len()))
        {
            found.push(index);
        }
    }
    rules.iter().copied().filter(|rule| middles.binary_search(&rule.line).is_err()).collect()
}
