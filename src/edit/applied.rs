//! Recognises an edit that is sent a second time, and would now do harm.

use super::context::EditContext;
use super::refusal::already_applied;
use crate::locate::{Found, Query, Tier};
use crate::text::lines::{LF, Lines};
use crate::{How, Result};

/// Refuses if a tolerant match already reads as the new text: the edit changed only what the
/// match forgave, such as indentation.
pub(super) fn check_reads_as_new(
    context: &EditContext<'_>,
    query: &Query<'_>,
    found: &Found,
) -> Result<()> {
    if reads_as_new(context, query, found) {
        return Err(already_applied(context, &found.range));
    }
    Ok(())
}

pub(super) fn reads_as_new(context: &EditContext<'_>, query: &Query<'_>, found: &Found) -> bool {
    let query = query.as_matched(found);
    let contents = |text| Lines::new(text).iter().map(|line| line.content);
    let is_new = |text| contents(text).eq(contents(query.new_text()));
    found.how >= How::TrailingSpace
        && !context.options.force.already_applied
        && is_new(&context.text.bytes[found.range.clone()])
        && !is_new(query.old())
}

/// Refuses if the new text only adds to the old, and already stands around each of `places`.
pub(super) fn check_added_before(
    context: &EditContext<'_>,
    query: &Query<'_>,
    places: &[Found],
) -> Result<()> {
    let (Some(first), Some(last)) = (places.first(), places.last()) else { return Ok(()) };
    let query = query.as_matched(first);
    if context.options.force.already_applied || !only_adds(query.old(), query.new_text()) {
        return Ok(());
    }
    // The added lines were fitted to the file, so they need the forgiveness that the old ones did.
    let last_tier =
        if first.how <= How::LineEnds { Tier::MissingFinalLineEnd } else { Tier::Unicode };
    let new = query.new_text();
    let new = Query::new(new, new, query.is_whole_lines(), context.options.last_tier(last_tier));
    let window = context.text.back(first.range.start, new.height())
        ..context.text.forward(last.range.end, new.height());
    let covers_every_place = |tier| {
        let mut applied = new.matches(&context.haystack, window.clone(), tier).peekable();
        places.iter().all(|place| {
            while applied.next_if(|new| new.range.end < place.range.end).is_some() {}
            applied.peek().is_some_and(|new| new.range.start <= place.range.start)
        })
    };
    if new.tiers().any(covers_every_place) {
        return Err(already_applied(context, &first.range));
    }
    Ok(())
}

pub(super) fn only_adds(old: &[u8], new: &[u8]) -> bool {
    let [old, new] = [old, new].map(|text| Lines::new(text).with_line_ends(LF));
    let visible = |text: &[u8]| text.iter().filter(|byte| !byte.is_ascii_whitespace()).count();
    visible(&new) > visible(&old) && memchr::memmem::find(&new, &old).is_some()
}
