//! Why a text did not parse, and how that is told.

use super::{Language, Source};
use crate::text::clip;
use crate::text::lines::Lines;
use crate::{Reason, ToolError};

/// How many lines are shown on each side of a syntax error, and how many characters of each.
const AROUND: usize = 2;
const WIDTH: usize = 120;

#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// A syntax error: its offset, and what is wrong there.
    At(usize, String),
    /// The parser could not get through the text, for this reason.
    Unchecked(&'static str),
    /// The parser needs a stack of this many bytes, which is more than it has.
    NeedsStack(u64),
}

impl Fault {
    /// Words the fault as a `syntax` error, or as `too_large` if the text was not checked.
    pub fn to_error(&self, source: Source<'_>, is_sensitive: bool) -> ToolError {
        let why = match self {
            Self::At(offset, problem) => {
                // A parser's words can quote the file too.
                return describe(source, *offset, Some(problem.as_str()).filter(|_| !is_sensitive));
            }
            Self::Unchecked(why) => why,
            Self::NeedsStack(_) => "its nesting needs a larger stack than can be had",
        };
        ToolError::new(Reason::TooLarge, format!("its syntax was not checked, since {why}"))
    }
}

/// Names the line and column of `offset`. With a `problem`, it shows the lines around it too.
fn describe(source: Source<'_>, offset: usize, problem: Option<&str>) -> ToolError {
    let Source { language, text, .. } = source;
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
    if let Some(problem) = problem {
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
    ToolError::new(Reason::Syntax, message).with_line(line).with_column(column)
}
