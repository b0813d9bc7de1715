//! Says whether a file holds an edit's old or new text, without placing the edit.

use super::context::{EditContext, FileOptions};
use super::document::Document;
use super::encoding::charset_for;
use crate::locate::{Numbering, Query, Tier};
use crate::{Edit, Result};

/// The number of the first line at which `document` has `text`, blanks and quotes aside.
pub(crate) fn line_of(
    document: &mut Document,
    options: &FileOptions<'_>,
    text: &[u8],
    whole_lines: bool,
) -> Result<Option<usize>> {
    let charset = charset_for(document, options, true);
    document.read_as(charset.encoding())?;
    let context = EditContext::new(document, options, text);
    context.document.count_pass()?;
    let query = Query::new(text, text, whole_lines, options.last_tier(Tier::Unicode));
    let found = query.decide(&context.haystack, context.text.all());
    let first = found.and_then(|(_, mut matches)| matches.next());
    Ok(first.map(|found| context.document.line_number(found.range.start)))
}

/// Whether `edit` may have been applied to `document` before, although it would land there now.
///
/// An edit that must find one unique text cannot land twice. One that goes by line number or by
/// order can, so only the absence of its new text clears it. `skipped` lists hunks to ignore.
pub(crate) fn may_repeat(
    document: &mut Document,
    options: &FileOptions<'_>,
    edit: &Edit,
    skipped: &dyn Fn(usize) -> bool,
) -> Result<bool> {
    let mut may_be_there = |new: &[u8], whole_lines| {
        Ok(new.trim_ascii().is_empty() || line_of(document, options, new, whole_lines)?.is_some())
    };
    match edit {
        Edit::Replace(edit) if edit.regex => Ok(true),
        Edit::Replace(edit) => {
            let selects = edit.first.or(edit.occurrence).or(edit.start_line).is_some();
            Ok((selects || edit.within.is_some()) && may_be_there(&edit.new, edit.whole_lines)?)
        }
        Edit::Lines { new, .. } | Edit::Insert { new, .. } | Edit::Append { new, .. } => {
            may_be_there(new, true)
        }
        Edit::Hunks { hunks, .. } => {
            let others = hunks.iter().enumerate().filter(|(index, _)| !skipped(*index));
            for sides in others.filter_map(|(_, hunk)| crate::request::Sides::of(&hunk.body).ok()) {
                // What is left of a text after a deletion at its edge was there all along.
                let is_part_of_old = memchr::memmem::find(&sides.old, &sides.new).is_some();
                if !is_part_of_old && may_be_there(&sides.new, true)? {
                    return Ok(true);
                }
            }
            Ok(false)
        }
        // These give the same result a second time, or are refused then.
        Edit::Create { .. }
        | Edit::Write { .. }
        | Edit::Delete { .. }
        | Edit::Move { .. }
        | Edit::Copy { .. }
        | Edit::Chmod { .. }
        | Edit::Symbol { .. }
        | Edit::Resolve { .. }
        | Edit::Binary(_)
        | Edit::Link { .. } => Ok(false),
        _ => Ok(true),
    }
}
