//! Which faults are the edit's, and how they are told.

use std::borrow::Cow;

use super::Language;
use super::parsers::{self, Fault, Source};
use crate::text::charset::Charset;
use crate::text::clip;
use crate::text::lines::Lines;
use crate::{Check, PlannedFile, Reason, Result, ToolError};

/// How many lines are shown on each side of a fault, and how many characters of each.
const AROUND: usize = 2;
const WIDTH: usize = 120;
/// After this many broken files, a refused request's others are not looked at.
const MAX_REFUSALS: usize = 20;

pub(super) fn judge<'a>(
    check: Check,
    files: impl Iterator<Item = (&'a PlannedFile, Language)>,
) -> Result<Vec<String>> {
    let (mut warnings, mut refusals) = (Vec::new(), Vec::new());
    for (file, language) in files {
        match examine(file, language) {
            Ok(()) => {}
            Err(error) if error.reason() == Reason::Syntax && check == Check::Reject => {
                refusals.push(error)
            }
            Err(error) => warnings.push(error.message().to_owned()),
        }
        if refusals.len() == MAX_REFUSALS {
            break;
        }
    }
    match &refusals[..] {
        [] => Ok(warnings),
        [only] => Err(only.clone()),
        [first, more @ ..] => Err(first.clone().with_data("more", more)),
    }
}

/// The old text is parsed only if the new one has a fault.
fn examine(file: &PlannedFile, language: Language) -> Result<()> {
    let bytes = file.to_vec();
    let named = || file.charset.and_then(Charset::encoding);
    let charset = Charset::of(&bytes, named);
    // A new binary file only shares the extension, as a video stream does with TypeScript.
    if charset == Charset::Binary && file.before.is_none() {
        return Ok(());
    }
    let text = parsable(&bytes, charset);
    let earlier = file.old_bytes().map(|old| parsable(old, file.old_charset()));
    let source = Source { path: &file.path, text: &text, earlier: earlier.as_deref() };
    let Err(fault) = parsers::parse(language, source) else { return Ok(()) };
    let was_broken =
        |text| matches!(parsers::parse(language, Source { text, ..source }), Err(Fault::At(..)));
    if source.earlier.is_some_and(was_broken) {
        return Ok(());
    }
    let error = match fault {
        Fault::At(offset, problem) => describe(file, language, &text, offset, &problem),
        Fault::Unknown(why) => {
            ToolError::new(Reason::Unsupported, format!("its syntax was not checked, since {why}"))
        }
    };
    Err(error.about(&file.path))
}

/// The text with no BOM, and with LF where its lines end in CR alone.
fn parsable(bytes: &[u8], charset: Charset) -> Cow<'_, str> {
    let mut text = charset.decode(bytes);
    if let Some(rest) = text.strip_prefix('\u{feff}') {
        text = rest.to_owned().into();
    }
    if Lines::new(text.as_bytes()).terminator == b'\r' {
        text.replace('\r', "\n").into()
    } else {
        text
    }
}

fn describe(
    file: &PlannedFile,
    language: Language,
    text: &str,
    offset: usize,
    problem: &str,
) -> ToolError {
    // A fault at the very end is shown after the last thing written, not on a line below it.
    let offset = text.floor_char_boundary(offset.min(text.trim_end().len()));
    let lines = Lines::at_lf(text.as_bytes());
    let line = lines.count_ends(0..offset) + 1;
    let column = text[lines.line_start(offset)..offset].chars().count() + 1;
    let name = match language {
        Language::Json | Language::Toml | Language::Yaml => format!("{language:?}").to_uppercase(),
        _ => format!("{language:?}"),
    };
    let mut message = format!("{name} syntax error at line {line}, column {column}");
    // A parser's words can quote the file too.
    if !file.is_sensitive {
        message += &format!(": {}", clip(problem.as_bytes(), 2 * WIDTH));
        let first = line.saturating_sub(AROUND).max(1);
        let shown = text[lines.back(offset, AROUND)..].lines().zip(first..=line + AROUND);
        for (content, number) in shown {
            let skipped = if number == line && column > WIDTH { column - WIDTH / 2 } else { 0 };
            let start = content.char_indices().nth(skipped).map_or(content.len(), |(at, _)| at);
            let mark = if number == line { '>' } else { ' ' };
            let cut = if skipped > 0 { "…" } else { "" };
            let content = clip(&content.as_bytes()[start..], WIDTH);
            message += &format!("\n{mark}{number:>3}: {cut}{content}");
        }
    }
    ToolError::new(Reason::Syntax, message).with_data("line", line).with_data("column", column)
}
