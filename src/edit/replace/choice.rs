//! Which of a `replace` edit's matches it means.

use std::ops::Range;

use crate::edit::context::EditContext;
use crate::edit::refusal::{MAX_CANDIDATES, ambiguous, with_preview};
use crate::{Advice, Reason, Replace, Result, ToolError};

/// The matches that the edit's fields select. There is at least one to choose from.
pub(super) fn choose<T>(
    context: &EditContext<'_>,
    edit: &Replace,
    mut matches: impl Iterator<Item = T>,
    range_of: impl Fn(&T) -> &Range<usize>,
) -> Result<Vec<T>> {
    if let Some(wanted) = edit.occurrence {
        let mut count = 0_usize;
        let found = matches.inspect(|_| count += 1).nth(wanted - 1);
        return found.map(|found| vec![found]).ok_or_else(|| {
            let message = format!(
                "`occurrence` is {wanted}, but the last occurrence of the old text is number \
                 {count}"
            );
            let error = ToolError::new(Reason::OutOfRange, message).with_occurrences(count);
            with_preview(error, context.document, context.options)
        });
    }
    if edit.all || edit.first.is_some() {
        let mut free_from = 0;
        let apart = matches.filter(|found| {
            let range = range_of(found);
            let is_free = range.start >= free_from;
            free_from = if is_free { range.end } else { free_from };
            is_free
        });
        let places: Vec<T> = apart.take(edit.first.unwrap_or(usize::MAX)).collect();
        return check_count(edit, places.len()).map(|()| places);
    }
    let first_two: Vec<T> = matches.by_ref().take(2).collect();
    if first_two.len() < 2 {
        return Ok(first_two);
    }
    let hinted =
        edit.start_line.filter(|&line| (1..=context.document.line_count()).contains(&line));
    let hinted = hinted
        .map(|line| context.document.start_now(line))
        .map(|start| start..context.text.forward(start, 1));
    let (mut ranges, mut on_hinted_line) = (Vec::new(), Vec::new());
    for found in first_two.into_iter().chain(matches) {
        let start = range_of(&found).start;
        if ranges.len() <= MAX_CANDIDATES {
            ranges.push(range_of(&found).clone());
        } else if hinted.as_ref().is_none_or(|line| start >= line.end) || on_hinted_line.len() > 1 {
            break;
        }
        on_hinted_line
            .extend(hinted.as_ref().is_some_and(|line| line.contains(&start)).then_some(found));
    }
    match on_hinted_line.len() {
        1 => Ok(on_hinted_line),
        _ => {
            let remedy = format!("add neighbouring lines to the old text{}", Advice::ChoosePlace);
            Err(ambiguous(context, "the old text", ranges.into_iter(), &remedy))
        }
    }
}

/// Refuses if the edit says how many occurrences there are, and is wrong.
fn check_count(edit: &Replace, count: usize) -> Result<()> {
    let Some(expected) = edit.expect_count.filter(|&expected| expected != count) else {
        return Ok(());
    };
    let reason = if count < expected { Reason::NoMatch } else { Reason::Ambiguous };
    let message = format!(
        "the edit expects {expected} occurrences of the old text, but the file has {count}; \
         correct the number or the text"
    );
    Err(ToolError::new(reason, message).with_occurrences(count))
}
