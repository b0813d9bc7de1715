//! YAML, read as events only, so that tags need no meaning and aliases are never expanded.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use saphyr_parser::{Event, Marker, Parser};

use super::depth::{MAX_DEPTH, too_deep};
use super::{Fault, Parsed, after_closing_quote, offset_of};
use crate::path::TreePath;
use crate::text::lines::Lines;

/// How many bytes may be parsed again to find out whether only indentation is amiss.
const RETRY_BUDGET: usize = 8 << 20;

pub(super) fn parse(path: &TreePath, text: &str) -> Parsed {
    if events(text).is_ok() || is_template(path, text) {
        return Ok(());
    }
    let text = fill_placeholders(text);
    events(&text).or_else(|fault| is_only_under_indented(&text, &fault).then_some(()).ok_or(fault))
}

/// Writes letters over the placeholders that a build fills in, so every byte keeps its place.
fn fill_placeholders(text: &str) -> Cow<'_, str> {
    // `${{ }}` is matched only to be kept: GitHub Actions reads the YAML before it fills that in.
    static PLACEHOLDER: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
        Regex::new(
            r"(?x-u) \$\{\{ | @@?[\w.-]+@@? | %[\w.():-]+% | \$\{[\w.:=?/+-]+\}
            | \{\{ (?u:[^{}\n])+ \}\} | \{% (?u:[^%\n])+ %\} | <% (?u:[^%\n])+ %>",
        )
    });
    let Ok(placeholder) = &*PLACEHOLDER else { return text.into() };
    placeholder.replace_all(text, |found: &Captures<'_>| match &found[0] {
        kept @ "${{" => kept.to_owned(),
        filled => "x".repeat(filled.len()),
    })
}

/// The specification wants the further lines of a bracketed or quoted value indented. The widely
/// used parsers do not, so many files are not.
fn is_only_under_indented(text: &str, first: &Fault) -> bool {
    let deepest = text.lines().map(|line| line.len() - line.trim_start().len()).max().unwrap_or(0);
    let (mut text, mut fault, mut spent) = (text.to_owned(), first.clone(), 0);
    while let Fault::At(at, problem) = &fault {
        let (at, bytes) = (*at, text.as_bytes());
        let lines = match problem.as_str() {
            "invalid indentation" | "invalid indentation in flow construct" => {
                Lines::at_lf(bytes).line_start(at).saturating_sub(1)..at
            }
            "invalid indentation in quoted scalar" => at..after_quoted(bytes, at),
            _ => break,
        };
        let Some(part) = text.get(lines.clone()) else { break };
        let breaks = part.matches('\n').count();
        spent += text.len() + breaks.saturating_mul(deepest);
        if breaks == 0 || spent > RETRY_BUDGET {
            break;
        }
        // Each `- ` can put a value two columns further in than its line starts.
        let indented = part.replace('\n', &format!("\n{}", " ".repeat(deepest + 8)));
        text.replace_range(lines, &indented);
        match events(&text) {
            Ok(()) => return true,
            Err(next) => fault = next,
        }
    }
    false
}

/// The offset after the quoted text at `start`, or `start` if it has no end.
fn after_quoted(bytes: &[u8], start: usize) -> usize {
    if bytes.get(start) == Some(&b'"') {
        return after_closing_quote(bytes, start + 1).unwrap_or(start);
    }
    // Within single quotes a quote is doubled, so the last is an even one that no other follows.
    let quotes = memchr::memchr_iter(b'\'', &bytes[start..]).map(|found| start + found + 1);
    quotes.skip(1).step_by(2).find(|&end| bytes.get(end) != Some(&b'\'')).unwrap_or(start)
}

fn events(text: &str) -> Parsed {
    let offset = |mark: &Marker| offset_of(text, mark.line(), mark.col());
    let mut depth = 0;
    for event in Parser::new_from_str(text).keep_tags(true) {
        match event.map_err(|error| Fault::At(offset(error.marker()), error.info().to_owned()))? {
            (Event::SequenceStart(..) | Event::MappingStart(..), span) if depth == MAX_DEPTH => {
                return Err(too_deep(offset(&span.start)));
            }
            (Event::SequenceStart(..) | Event::MappingStart(..), _) => depth += 1,
            (Event::SequenceEnd | Event::MappingEnd, _) => depth -= 1,
            _ => {}
        }
    }
    Ok(())
}

/// Helm, Jinja and ERB files become YAML only once they are filled in.
fn is_template(path: &TreePath, text: &str) -> bool {
    let is_directive = |line: &str| ["{{", "{%", "<%"].iter().any(|s| line.trim().starts_with(s));
    let is_among_templates = path.ancestors().any(|folder| folder.name() == "templates");
    (is_among_templates && text.contains("{{")) || text.lines().any(is_directive)
}
