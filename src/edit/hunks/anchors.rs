//! The `@@` lines of a patch, which lead to a hunk's place.

use std::ops::Range;

use super::in_order::{Cursor, Failure};
use crate::edit::context::EditContext;
use crate::edit::refusal::{ambiguous, missed};
use crate::locate::{Numbering, Query, Tier, exact};
use crate::text::{clip, is_blank};
use crate::{Reason, Result, Text};

/// The previous hunk's anchors, each with the start of its line.
#[derive(Default)]
pub(super) struct Anchors<'a> {
    in_force: Vec<(&'a [u8], usize)>,
}

impl<'a> Anchors<'a> {
    /// The start of the line that the last of `stack` leads to, if there are any anchors.
    pub fn resolve(
        &mut self,
        context: &EditContext<'_>,
        stack: &'a [Text],
        cursor: Cursor,
    ) -> Result<Option<usize>, Failure> {
        let previous = std::mem::take(&mut self.in_force);
        for anchor in stack.iter().map(|anchor| anchor.trim_ascii()) {
            let outer = self.in_force.last().map(|&(_, line)| line);
            let repeated = previous
                .iter()
                .find(|&&(text, line)| text == anchor && outer.is_none_or(|o| o < line));
            let line = match repeated {
                Some(&(_, line)) => line,
                None => find(context, anchor, outer, cursor)?,
            };
            self.in_force.push((anchor, line));
        }
        Ok(self.in_force.last().map(|&(_, line)| line))
    }
}

/// The first anchor of a stack must be unique. Below an `outer` one, the first match counts.
fn find(
    context: &EditContext<'_>,
    anchor: &[u8],
    outer: Option<usize>,
    cursor: Cursor,
) -> Result<usize, Failure> {
    let len = context.text.bytes.len();
    let starts = match outer {
        Some(outer) => [context.text.forward(outer, 1); 2],
        None => [cursor.after_hunk, cursor.after_change],
    };
    let wanted = if outer.is_some() { 1 } else { 64 };
    let lines = starts
        .into_iter()
        .map(|from| lines_of(context, anchor, from..len, wanted))
        .find(|l| !l.is_empty());
    let name = format!("the `@@` anchor `{}`", clip(anchor, 80));
    match lines.as_deref() {
        Some(&[only]) => Ok(only),
        Some(several) => {
            let remedy = "put an `@@` line for the enclosing class or function above it";
            Err(ambiguous(context, &name, several.iter().map(|&line| line..line), remedy).into())
        }
        None => Err(missing(context, anchor, &name, starts[1], outer.is_some())),
    }
}

/// The failure for an anchor, called `name`, that is not among the lines from `from` on.
fn missing(
    context: &EditContext<'_>,
    anchor: &[u8],
    name: &str,
    from: usize,
    is_nested: bool,
) -> Failure {
    let query = Query::new(anchor, &[][..], false, Tier::Exact);
    let error = missed(context, &query, from..context.text.bytes.len(), name);
    let above = lines_of(context, anchor, context.text.first..from, 1);
    let problem = match (above.first().map(|&at| context.document.line_number(at)), error.nearest())
    {
        (Some(line), _) if is_nested => format!("is at line {line}, above the anchor before it"),
        (Some(line), _) => format!("is at line {line}, above the hunk before it"),
        (None, Some(nearest)) => format!("is not in the file ({})", nearest.difference),
        (None, None) => "is not in the file".to_owned(),
    };
    let message = format!(
        "{name} {problem}, so its hunk has no place; copy a line from above the change, or send \
         a bare `@@`"
    );
    let error = error.recast(Reason::NoMatch, message);
    if above.is_empty() || is_nested { error.into() } else { Failure::OutOfOrder(error) }
}

/// The starts of up to `limit` lines that are `anchor`, else of those that start with it.
fn lines_of(
    context: &EditContext<'_>,
    anchor: &[u8],
    window: Range<usize>,
    limit: usize,
) -> Vec<usize> {
    let text = context.text;
    let at_line_starts = || {
        exact::anywhere(text.bytes, window.clone(), anchor).filter_map(|range| {
            let blanks =
                text.bytes[..range.start].iter().rev().take_while(|&&byte| is_blank(byte)).count();
            text.is_line_start(range.start - blanks).then_some(range.start - blanks..range.end)
        })
    };
    let is_whole = |range: &Range<usize>| {
        let end =
            range.end + text.bytes[range.end..].iter().take_while(|&&byte| is_blank(byte)).count();
        end == text.bytes.len() || !text.line_end_at(end).is_empty()
    };
    let mut lines: Vec<usize> =
        at_line_starts().filter(is_whole).take(limit).map(|range| range.start).collect();
    if lines.is_empty() {
        lines.extend(at_line_starts().take(limit).map(|range| range.start));
    }
    if lines.is_empty() && !context.options.exact {
        let query = Query::new(anchor, anchor, true, Tier::Unicode);
        let lookalikes = query.matches(&context.haystack, window, Tier::Unicode);
        lines.extend(lookalikes.take(limit).map(|found| found.range.start));
    }
    lines
}
