//! Indents a new definition to stand where the old one did.

use std::ops::Range;

use super::Target;
use crate::syntax::{Language, Outline};
use crate::text::lines::Lines;

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Tells for each line in a range of `text` whether it starts within a string.
pub(super) fn lines_in_strings(outline: &Outline, text: &str, range: &Range<usize>) -> Vec<bool> {
    let strings = &outline.strings;
    let is_in_string = |start: usize| {
        let string = strings.get(strings.partition_point(|string| string.end < start));
        string.is_some_and(|string| string.start < start)
    };
    let lines = Lines::at_lf(text.as_bytes()).within(range.clone());
    lines.map(|line| is_in_string(line.start)).collect()
}

/// Returns `text` less the lines for which `dropped` is true.
fn without(text: &str, dropped: &[bool]) -> String {
    let lines = text.split_inclusive('\n').enumerate();
    lines.filter(|(index, _)| dropped.get(*index) != Some(&true)).map(|(_, line)| line).collect()
}

/// The lines after the first that are not blank.
fn later_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().skip(1).filter(|line| !line.trim().is_empty())
}

fn is_closer(line: &str) -> bool {
    line.trim_start().starts_with([')', ']', '}'])
}

/// The indentation of a definition's body.
fn body_indent(text: &str) -> Option<&str> {
    later_lines(text).filter(|line| !is_closer(line)).map(indent_of).min_by_key(|it| it.len())
}

/// Whether `new` was copied from its first word on, so that only its first line is not indented.
fn lacks_first_indent(new: &str, old: &str, wanted: &str, language: Language) -> bool {
    if !indent_of(new).is_empty() || later_lines(new).any(|line| !line.starts_with(wanted)) {
        return false;
    }
    // A decorator or a comment is level with the definition, and so is a closing brace.
    let has_level_line = new.starts_with(['@', '#', '/'])
        || (language != Language::Python && later_lines(new).last().is_some_and(is_closer));
    has_level_line
        || body_indent(new).is_some_and(|it| it != wanted && Some(it) == body_indent(old))
}

/// What one level adds in `text`, whose first line has the indentation `base`.
fn level<'a>(text: &'a str, base: &str) -> Option<&'a str> {
    // The ` *` of a block comment is no level.
    let deeper = later_lines(text).filter_map(|line| indent_of(line).strip_prefix(base));
    deeper.filter(|&it| !it.is_empty() && it != " ").min_by_key(|it| it.len())
}

/// Returns `new` with its first line bare and the others indented for the target's place. A line
/// for which `verbatim` is true stays as it is.
pub(super) fn fit(target: &Target<'_>, new: &str, verbatim: &[bool]) -> String {
    let (text, definition) = (target.source.text, target.definition);
    let wanted = indent_of(&text[target.lines().line_start(definition.start())..]);
    let old_strings = lines_in_strings(target.outline, text, &definition.range);
    let old = &without(&text[definition.range.clone()], &old_strings);
    let code = without(new, verbatim);

    let is_copied = lacks_first_indent(&code, old, wanted, target.source.language);
    let base = if is_copied { wanted } else { indent_of(new) };

    // Between tabs and spaces each level is converted. Python would refuse a mix of them.
    let in_file = level(old, wanted).or(wanted.get(..1).filter(|&first| first == "\t"));
    let levels = level(&code, base).zip(in_file);
    let levels = levels.filter(|(sent, in_file)| sent.contains('\t') != in_file.contains('\t'));

    let lines = new.lines().enumerate().map(|(index, line)| match line.strip_prefix(base) {
        _ if index == 0 => line[indent_of(line).len()..].to_owned(),
        _ if verbatim.get(index) == Some(&true) => line.to_owned(),
        _ if line.trim().is_empty() && base != wanted => String::new(),
        Some(rest) if !line.is_empty() => {
            let (sent, in_file) = levels.unwrap_or_default();
            let body = if sent.is_empty() { rest } else { rest.trim_start_matches(sent) };
            let depth = (rest.len() - body.len()) / sent.len().max(1);
            [wanted, &in_file.repeat(depth), body].concat()
        }
        _ => line.to_owned(),
    });
    Vec::from_iter(lines).join("\n")
}
