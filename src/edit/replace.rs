//! The `replace` operation.

use std::ops::Range;

use super::applied;
use super::line_ends::{keep_open_end, terminated};
use super::refusal::{ambiguous, missed, out_of_range, with_preview};
use super::rewrite::Rewrite;
use super::scene::{MAX_LISTED_MATCHES, Outcome, Scene};
use crate::diff::between_common_ends;
use crate::error::refuse;
use crate::locate::regex::{Subject, Substitution};
use crate::locate::{Found, Numbering, Query, Tier};
use crate::text::charset::{BINARY_PROBE, has_early_nul, is_utf16};
use crate::text::lines::Lines;
use crate::text::splice::{self, Splice};
use crate::{How, Reason, Replace, Result, ToolError};

const HOW_TO_CHOOSE: &str =
    "add neighbouring lines to the old text, or set `occurrence`, `within` or `all`";

pub(super) fn place(scene: &Scene<'_>, edit: &Replace) -> Result<Outcome> {
    let window = window(scene, edit)?;
    let outcome = if edit.regex {
        place_regex(scene, edit, window)
    } else {
        place_text(scene, edit, window)
    }?;
    let is_utf16 = scene.document.decoded().is_some_and(|decoded| is_utf16(decoded.encoding));
    if !scene.context.exact && !is_utf16 && edit.new.contains(&0) {
        let result = splice::pieces(scene.text.bytes, &outcome.splices).flatten();
        if has_early_nul(&result.take(BINARY_PROBE).copied().collect::<Vec<u8>>()) {
            refuse!(
                Binary,
                "the new text holds a NUL, which would make the file binary; if that is meant, \
                 set `match` to `exact`"
            );
        }
    }
    Ok(outcome)
}

fn window(scene: &Scene<'_>, edit: &Replace) -> Result<Range<usize>> {
    let Some([first, last]) = edit.within else { return Ok(scene.text.all()) };
    if first == 0 || first > last || first > scene.document.line_count() {
        let problem =
            format!("`within` is [{first}, {last}], but must be a range of lines counted from 1");
        return Err(out_of_range(scene.document, scene.context, problem));
    }
    Ok(scene.document.start_now(first)..scene.document.start_now(last.saturating_add(1)))
}

fn place_text(scene: &Scene<'_>, edit: &Replace, window: Range<usize>) -> Result<Outcome> {
    let counts = edit.all || edit.first.is_some() || edit.occurrence.is_some();
    let last_tier = scene.context.last_tier(if counts { Tier::LineEnds } else { Tier::Gutter });
    let query = Query::new(&*edit.old, &*edit.new, edit.whole_lines, last_tier);
    let Some((_, matches)) = query.decide(&scene.haystack, window.clone()) else {
        let what =
            if edit.within.is_some() { "within those lines, the old text" } else { "the old text" };
        return Err(missed(scene, &query, window, what));
    };
    let places = choose(scene, edit, matches, |found| &found.range)?;
    applied::check_added_before(scene, &query, &places)?;
    places.iter().try_for_each(|found| applied::check_reads_as_new(scene, &query, found))?;

    let mut outcome = Outcome::default();
    let query = places.first().map_or(&query, |first| query.as_matched(first));
    let rewrite =
        Rewrite::new(scene.text, Lines::new(query.old()), query.new_text(), query.is_line_based());
    let is_verbatim = scene.context.exact || query.old().contains(&b'\r');
    for (index, found) in places.iter().enumerate() {
        outcome.record(scene, found);
        if is_verbatim && found.how == How::Exact {
            outcome.splices.extend(verbatim(scene.text, &found.range, &edit.new, edit.whole_lines));
        } else {
            let limit = places.get(index + 1).map_or(usize::MAX, |next| next.range.start);
            rewrite.splice(found, limit, &mut outcome.splices)?;
        }
    }
    if query.is_line_based()
        && !(is_verbatim && !edit.whole_lines && places.iter().all(|f| f.how == How::Exact))
    {
        keep_open_end(scene.text, &mut outcome.splices);
    }
    outcome
        .report
        .warnings
        .extend(places.first().and_then(|first| lacks_indentation(scene, query, first)));
    outcome.report.warnings.extend(unlisted(places.len()));
    Ok(outcome)
}

/// The matches that the edit's fields select. There is at least one to choose from.
fn choose<T>(
    scene: &Scene<'_>,
    edit: &Replace,
    mut matches: impl Iterator<Item = T>,
    range_of: impl Fn(&T) -> &Range<usize>,
) -> Result<Vec<T>> {
    if let Some(wanted) = edit.occurrence {
        let mut count = 0;
        let found = matches.inspect(|_| count += 1).nth(wanted - 1);
        return found.map(|found| vec![found]).ok_or_else(|| {
            let message = format!(
                "`occurrence` is {wanted}, but the last occurrence of the old text is number \
                 {count}"
            );
            let error = ToolError::new(Reason::OutOfRange, message).with_data("occurrences", count);
            with_preview(error, scene.document, scene.context)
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
        return Ok(apart.take(edit.first.unwrap_or(usize::MAX)).collect());
    }
    let first_two: Vec<T> = matches.by_ref().take(2).collect();
    if first_two.len() < 2 {
        return Ok(first_two);
    }
    let hinted = edit.start_line.filter(|&line| (1..=scene.document.line_count()).contains(&line));
    let hinted = hinted
        .map(|line| scene.document.start_now(line))
        .map(|start| start..scene.text.forward(start, 1));
    let (mut starts, mut on_hinted_line) = (Vec::new(), Vec::new());
    for found in first_two.into_iter().chain(matches) {
        let start = range_of(&found).start;
        if starts.len() <= MAX_LISTED_MATCHES {
            starts.push(start);
        } else if hinted.as_ref().is_none_or(|line| start >= line.end) || on_hinted_line.len() > 1 {
            break;
        }
        on_hinted_line
            .extend(hinted.as_ref().is_some_and(|line| line.contains(&start)).then_some(found));
    }
    match on_hinted_line.len() {
        1 => Ok(on_hinted_line),
        _ => Err(ambiguous(scene, "the old text", starts.into_iter(), HOW_TO_CHOOSE)),
    }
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

fn place_regex(scene: &Scene<'_>, edit: &Replace, lines: Range<usize>) -> Result<Outcome> {
    let substitution = Substitution::new(&edit.old, &edit.new)?;
    let sees_cr = scene.context.exact || substitution.mentions_cr();
    let subject = Subject::new(scene.text, !sees_cr && scene.haystack.has_cr());
    let window = subject.window(lines);
    let text = scene.text;
    let fits = |range: &Range<usize>| {
        let is_whole = || {
            let ends_a_line =
                text.is_line_start(range.end) || !text.line_end_at(range.end).is_empty();
            text.is_line_start(range.start) && (ends_a_line || range.end == text.bytes.len())
        };
        (scene.context.exact || !(text.splits_crlf(range.start) || text.splits_crlf(range.end)))
            && (!edit.whole_lines || is_whole())
    };
    let placed = |range: Range<usize>| {
        Some((subject.in_file(&range), range)).filter(|(in_file, _)| fits(in_file))
    };
    let mut matches = substitution.matches(&subject, window.clone()).filter_map(placed).peekable();
    let Some((_, first)) = matches.peek().cloned() else {
        let error = ToolError::new(
            Reason::NoMatch,
            "the regex matches nothing; `^` and `$` mean lines only after `(?m)`",
        );
        return Err(with_preview(error, scene.document, scene.context));
    };
    let must_be_unique = !edit.all && edit.first.is_none() && edit.occurrence.is_none();
    let rival = must_be_unique.then(|| substitution.overlapping(&subject, window.clone(), &first));
    let matches = matches.next().into_iter().chain(rival.flatten().and_then(placed)).chain(matches);
    let places = choose(scene, edit, matches, |(in_file, _)| in_file)?;

    let mut outcome = Outcome::default();
    for (index, (range, in_subject)) in places.iter().enumerate() {
        let (old, new) =
            (&text.bytes[range.clone()], substitution.expand(&subject, window.clone(), in_subject));
        let how =
            if *old == subject.bytes()[in_subject.clone()] { How::Exact } else { How::LineEnds };
        outcome.record_range(scene, range, how);
        let is_verbatim = scene.context.exact || (sees_cr && old.contains(&b'\r'));
        if is_verbatim
            || !new.contains(&b'\n')
            || !(scene.haystack.has_cr() || new.contains(&b'\r'))
        {
            outcome.splices.push(Splice::new(range.clone(), new));
        } else {
            let found = Found { range: range.clone(), how, reindented: false };
            let limit = places.get(index + 1).map_or(usize::MAX, |(next, _)| next.start);
            let old = Lines { bytes: old, first: 0, ..text };
            Rewrite::new(text, old, &new, false).splice(&found, limit, &mut outcome.splices)?;
        }
    }
    outcome.report.warnings.extend(unlisted(places.len()));
    Ok(outcome)
}

fn unlisted(places: usize) -> Option<String> {
    (places > MAX_LISTED_MATCHES).then(|| {
        format!("it changed {places} places, and `matches` lists the first {MAX_LISTED_MATCHES}")
    })
}

/// A warning if the match starts after its line's indentation, and lines are added without it.
fn lacks_indentation(scene: &Scene<'_>, query: &Query<'_>, found: &Found) -> Option<String> {
    let start = found.range.start;
    let line = scene.text.within(scene.text.line_start(start)..found.range.end).next()?;
    let indent = line.indent();
    if found.reindented || start == line.start || start > line.start + indent.len() {
        return None;
    }
    let later_lines = |text| Lines::new(text).iter().skip(1).filter(|line| !line.is_blank());
    let outdented =
        |text| later_lines(text).filter(|line| !line.content.starts_with(indent)).count();
    (outdented(query.new_text()) > outdented(query.old())).then(|| {
        let line = scene.document.line_number(start);
        format!(
            "line {line} is indented, but the new text adds lines below it that lack that \
             indentation"
        )
    })
}
