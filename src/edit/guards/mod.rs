//! Checks of an edit's new text that hold for every kind of edit, once its place is known.

mod line_numbers;
mod notes;
mod phrases;
mod placeholder;

use std::ops::Range;

use super::context::FileOptions;
use crate::Result;
use crate::text::lines::Lines;
use crate::text::splice::Splice;

/// A range of a file and the text that is to replace it.
#[derive(Clone)]
pub(super) struct Change<'a> {
    pub range: Range<usize>,
    pub new: &'a [u8],
}

impl<'a> From<&'a Splice> for Change<'a> {
    fn from(splice: &'a Splice) -> Self {
        Self { range: splice.range.clone(), new: &splice.new }
    }
}

/// Refuses sorted `changes` of `file` that write a placeholder or a viewer's line numbers.
pub(super) fn check<'a>(
    file: Lines<'a>,
    changes: impl Iterator<Item = Change<'a>> + Clone,
    options: &FileOptions<'_>,
) -> Result<()> {
    if options.force.placeholder {
        return Ok(());
    }
    // Each check may count the file's lines, and an edit of many places repeats one text.
    let mut numbered = changes.clone().filter(|it| line_numbers::may_be_in(it.new)).take(8);
    numbered.try_for_each(|change| line_numbers::check(file, &change, options.file_type))?;
    placeholder::check(file, changes, options.file_type)
}

/// Whether [`check`] could refuse `new`. If not, it need not see the file.
pub(crate) fn is_suspect(new: &[u8], options: &FileOptions<'_>) -> bool {
    !options.force.placeholder
        && (line_numbers::may_be_in(new) || placeholder::may_be_in(new, options.file_type))
}
