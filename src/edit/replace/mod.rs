//! The `replace` operation.

mod all;
pub(crate) mod batch;
mod choice;
mod regex;

use std::ops::Range;

use super::context::{EditContext, MAX_LISTED_MATCHES, Outcome};
use super::line_ends::{keep_open_end, terminated};
use super::refusal::{missed, out_of_range};
use super::rewrite::Rewrite;
use super::{applied, realign};
use crate::diff::between_common_ends;
use crate::error::refuse;
use crate::locate::{Found, Numbering, Query, Tier};
use crate::text::charset::{BINARY_PROBE, has_early_nul, is_utf16};
use crate::text::lines::Lines;
use crate::text::splice::{self, Splice};
use crate::{Advice, How, Replace, Result};
use choice::choose;

pub(super) fn place(context: &EditContext<'_>, edit: &Replace) -> Result<Outcome> {
    context.document.count_pass()?;
    let window = window(context, edit)?;
    let outcome = if edit.regex {
        regex::place(context, edit, window)
    } else {
        place_text(context, edit, window)
    }?;
    let is_utf16 = context.document.decoded().is_some_and(|decoded| is_utf16(decoded.encoding));
    if !context.options.exact && !is_utf16 && edit.new.contains(&0) {
        let result = splice::pieces(context.text.bytes, &outcome.splices).flatten();
        if has_early_nul(&result.take(BINARY_PROBE).copied().collect::<Vec<u8>>()) {
            refuse!(
                Binary,
                "the new text holds a NUL, which would make the file binary; if that is meant, \
                 {}",
                Advice::MatchExactly
            );
        }
    }
    Ok(outcome)
}

fn window(context: &EditContext<'_>, edit: &Replace) -> Result<Range<usize>> {
    let Some([first, last]) = edit.within else { return Ok(context.text.all()) };
    if first == 0 || first > last || first > context.document.line_count() {
        let problem =
            format!("`within` is [{first}, {last}], but must be a range of lines counted from 1");
        return Err(out_of_range(context.document, context.options, problem));
    }
    Ok(context.document.start_now(first)..context.document.start_now(last.saturating_add(1)))
}

/// Places an edit that is no regex among the lines of `window`.
fn place_text(context: &EditContext<'_>, edit: &Replace, window: Range<usize>) -> Result<Outcome> {
    let counts = edit.all || edit.first.is_some() || edit.occurrence.is_some();
    let last_tier = context.options.last_tier(if counts { Tier::LineEnds } else { Tier::Gutter });
    let query = Query::new(&*edit.old, &*edit.new, edit.whole_lines, last_tier);
    let reindented = || {
        let is_allowed = edit.all && !context.options.exact;
        is_allowed.then(|| query.decide_at(&context.haystack, window.clone(), Tier::Indent))?
    };
    let decided = query.decide(&context.haystack, window.clone()).or_else(reindented);
    let Some((_, matches)) = decided else {
        let what =
            if edit.within.is_some() { "within those lines, the old text" } else { "the old text" };
        if counts {
            return Err(missed(context, &query, window, what));
        }
        let mut outcome = Outcome::default();
        realign::place(context, &query, window, what)?.add_to(&mut outcome, context);
        keep_open_end(context.text, &mut outcome.splices);
        return Ok(outcome);
    };
    let mut places = choose(context, edit, matches, |found| &found.range)?;
    let mut left_out = None;
    if edit.all {
        left_out = all::check_none_is_left(context, &query, window, &places)?;
        all::drop_applied(context, &query, &mut places);
    }
    applied::check_added_before(context, &query, &places)?;
    places.iter().try_for_each(|found| applied::check_reads_as_new(context, &query, found))?;

    let mut outcome = Outcome::default();
    let query = places.first().map_or(&query, |first| query.as_matched(first));
    let rewrite = Rewrite::new(
        context.text,
        Lines::new(query.old()),
        query.new_text(),
        query.is_line_based(),
    );
    let is_verbatim = context.options.exact || query.old().contains(&b'\r');
    for (index, found) in places.iter().enumerate() {
        outcome.record(context, found);
        if is_verbatim && found.how == How::Exact {
            outcome.splices.extend(verbatim(
                context.text,
                &found.range,
                &edit.new,
                edit.whole_lines,
            ));
        } else {
            let limit = places.get(index + 1).map_or(usize::MAX, |next| next.range.start);
            rewrite.splice(found, limit, &mut outcome.splices)?;
        }
    }
    let is_as_sent = is_verbatim && !edit.whole_lines && places.iter().all(|f| f.how == How::Exact);
    if query.is_line_based() && !is_as_sent {
        keep_open_end(context.text, &mut outcome.splices);
    }
    let outdented = places.first().and_then(|first| lacks_indentation(context, query, first));
    outcome
        .report
        .warnings
        .extend(outdented.into_iter().chain(left_out).chain(unlisted(places.len())));
    Ok(outcome)
}

/// `new` byte for byte in place of `range`, less the lines that stay as they are.
fn verbatim(
    text: Lines<'_>,
    range: &Range<usize>,
    new: &[u8],
    whole_lines: bool,
) -> Option<Splice> {
    let completed;
    let new = if whole_lines {
        completed = terminated(Lines::new(new), text.line_end_near(range.start), true);
        &completed
    } else {
        new
    };
    let [old_lines, new_lines] = [&text.bytes[range.clone()], new]
        .map(|bytes| bytes.split_inclusive(|&byte| byte == text.terminator).collect::<Vec<_>>());
    let run = between_common_ends(&old_lines, &new_lines);
    let offset =
        |line: usize| range.start + old_lines[..line].iter().map(|line| line.len()).sum::<usize>();
    let splice =
        Splice::new(offset(run.old.start)..offset(run.old.end), new_lines[run.new].concat());
    Some(splice).filter(|splice| !(splice.range.is_empty() && splice.new.is_empty()))
}

fn unlisted(places: usize) -> Option<String> {
    (places > MAX_LISTED_MATCHES).then(|| {
        format!("it changed {places} places, and `matches` lists the first {MAX_LISTED_MATCHES}")
    })
}

/// A warning if the match starts after its line's indentation, and lines are added without it.
fn lacks_indentation(
    context: &EditContext<'_>,
    query: &Query<'_>,
    found: &Found,
) -> Option<String> {
    let start = found.range.start;
    let line = context.text.within(context.text.line_start(start)..found.range.end).next()?;
    let indent = line.indent();
    if found.reindented || start == line.start || start > line.start + indent.len() {
        return None;
    }
    let later_lines = |text| Lines::new(text).iter().skip(1).filter(|line| !line.is_blank());
    let outdented =
        |text| later_lines(text).filter(|line| !line.content.starts_with(indent)).count();
    (outdented(query.new_text()) > outdented(query.old())).then(|| {
        let line = context.document.line_number(start);
        format!(
            "line {line} is indented, but the new text adds lines below it that lack that \
             indentation"
        )
    })
}
