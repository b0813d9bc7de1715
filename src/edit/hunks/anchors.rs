//! The `@@` lines of a patch, which lead to a hunk's place.

use std::ops::Range;

use super::in_order::Cursor;
use crate::edit::context::EditContext;
use crate::edit::refusal::{ambiguous, missed};
use crate::locate::{Query, Tier, exact};
use crate::text::{clip, is_blank};
use crate::{Result, Text};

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
    ) -> Result<Option<usize>> {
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
) -> Result<usize> {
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
    let name = format!("the anchor `{}`", clip(anchor, 80));
    match lines.as_deref() {
        Some(&[only]) => Ok(only),
        Some(several) => {
            let remedy = "put an `@@` line for the enclosing class or function above it";
            Err(ambiguous(context, &name, several.iter().copied(), remedy))
        }
        None => Err(missed(
            context,
            &Query::new(anchor, &[][..], false, Tier::Exact),
            starts[1]..len,
            &name,
        )),
    }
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
