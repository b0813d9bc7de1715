//! Catches a new version of a whole file that is sent as a hunk of only added lines.

use std::collections::HashSet;

use super::HunkQuery;
use crate::edit::context::EditContext;
use crate::error::refuse;
use crate::text::lines::Lines;
use crate::{Advice, Result};

/// Refuses if `hunk`, which has no old lines and goes at `offset`, would double much of the file.
pub(super) fn check(context: &EditContext<'_>, hunk: &HunkQuery<'_>, offset: usize) -> Result<()> {
    let (file, new) = (context.text, Lines::new(&hunk.sides.new));
    let is_at_top = offset == file.first;
    if context.options.force.already_applied {
        return Ok(());
    }
    let first_line = significant(file).next();
    let starts_alike = first_line.is_some() && significant(new).next() == first_line;
    // The size check also keeps many small hunks from each reading all of a large file.
    if !(starts_alike && is_at_top) && 4 * new.bytes.len() < file.bytes.len() {
        return Ok(());
    }
    let (old, new): (HashSet<_>, HashSet<_>) =
        (significant(file).collect(), significant(new).collect());
    let (shared, total) = (old.intersection(&new).count(), old.len());
    if 2 * shared > total || (starts_alike && (is_at_top || 3 * shared >= total)) {
        refuse!(
            AlreadyApplied,
            "hunk {} only adds lines, and {shared} of the file's {total} are among them, so it \
             seems to be a new version of the whole file; to replace the file, write it whole \
             or list the old lines with `-`, or {} to add these lines all the same",
            hunk.index + 1,
            Advice::Force
        );
    }
    Ok(())
}

/// The lines that hold more than blanks and brackets, without their indentation.
fn significant(text: Lines<'_>) -> impl Iterator<Item = &[u8]> {
    text.iter().map(|line| line.body()).filter(|body| crate::text::has_words(body))
}
