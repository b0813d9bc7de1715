//! Many `replace` edits of one file in one pass over it, where they do not affect each other.
//!
//! Alone, each must search the whole file to prove that its match is unique. Here one automaton
//! finds all old texts. An edit is taken only if it is sure to do what it would have done in its
//! turn: its text is there once, on lines of its own, and no edit before it has written it anew.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::AhoCorasick;

use super::place_text;
use crate::Replace;
use crate::edit::context::{EditContext, FileOptions, Outcome, Report};
use crate::edit::encoding::charset_for;
use crate::edit::{Document, applied, guards};
use crate::text::BOM;
use crate::text::charset::Charset;
use crate::text::lines::{LF, Lines};
use crate::text::splice::{self, Splice};

/// Around each change, as much as the longest old text must be searched again.
const MAX_OLD: usize = 2048;

/// Whether the edit can be part of a batch.
pub(crate) fn is_plain(edit: &Replace) -> bool {
    let is_plain_text =
        |text: &[u8]| memchr::memchr2(0, b'\r', text).is_none() && str::from_utf8(text).is_ok();
    let selects =
        edit.all || edit.first.is_some() || edit.occurrence.is_some() || edit.within.is_some();
    !(selects || edit.regex || edit.old.starts_with(BOM))
        && (1..=MAX_OLD).contains(&edit.old.len())
        && is_plain_text(&edit.old)
        && is_plain_text(&edit.new)
}

/// Applies as many of the first `edits` as it can be sure of, and gives a report for each.
pub(crate) fn apply(
    document: &mut Document,
    options: &FileOptions<'_>,
    edits: &[&Replace],
) -> Vec<Report> {
    let new_is_ascii = edits.iter().all(|edit| edit.new.is_ascii());
    if options.named_encoding.is_some()
        || charset_for(document, options, new_is_ascii) != Charset::Utf8
    {
        return Vec::new();
    }
    let context = EditContext::new(document, options, b"");
    let Some(mut batch) = Batch::new(&context, edits) else { return Vec::new() };
    let outcomes = (0..edits.len()).map_while(|index| batch.place(index));
    let (mut splices, mut reports) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        splices.extend(outcome.splices);
        reports.push(outcome.report);
    }
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    document.apply(splices);
    reports
}

#[derive(Clone)]
enum Place {
    Nowhere,
    Only(Range<usize>),
    Several,
}

struct Batch<'a> {
    context: &'a EditContext<'a>,
    edits: &'a [&'a Replace],
    finder: AhoCorasick,
    /// The line end that the last line lacks, if any. Whole lines match there as if it had it.
    missing_end: &'static [u8],
    places: Vec<Place>,
    /// The lines that the edits so far have touched and what they now hold, by their start.
    changed: BTreeMap<usize, Splice>,
}

impl<'a> Batch<'a> {
    fn new(context: &'a EditContext<'a>, edits: &'a [&'a Replace]) -> Option<Self> {
        // With mixed line ends, an old text has more than one spelling.
        let line_end = match context.haystack.has_cr() {
            true => context
                .text
                .uniform_line_end()
                .filter(|end| end.len() == 2 && !context.options.exact)?,
            false => LF,
        };
        let needles = edits.iter().map(|edit| Lines::at_lf(&edit.old).with_line_ends(line_end));
        let (finder, places) = (AhoCorasick::new(needles).ok()?, vec![Place::Nowhere; edits.len()]);
        let missing_end = if context.text.is_open_ended() { line_end } else { b"" };
        let mut batch =
            Self { context, edits, finder, missing_end, places, changed: BTreeMap::new() };
        let (len, mut closed) = (context.text.bytes.len(), Cow::from(context.text.bytes));
        if !missing_end.is_empty() {
            closed.to_mut().extend(missing_end);
        }
        for (index, range) in batch.occurrences(Lines { bytes: &closed, ..context.text }, len)? {
            let place = &mut batch.places[index];
            let is_only = matches!(place, Place::Nowhere) && range.end <= len;
            *place = if is_only { Place::Only(range) } else { Place::Several };
        }
        Some(batch)
    }

    /// Each edit's old text in `text`, unless there are many more of them than `expected`.
    fn occurrences(&self, text: Lines<'_>, expected: usize) -> Option<Vec<(usize, Range<usize>)>> {
        let mut all = self.finder.try_find_overlapping_iter(text.bytes).ok()?;
        let found = all
            .by_ref()
            .take(expected + 64)
            .map(|found| (found.pattern().as_usize(), found.range()));
        let counts = |(index, range): &(usize, Range<usize>)| {
            let ends_a_line = || {
                text.is_line_start(range.end)
                    || range.end == text.bytes.len()
                    || !text.line_end_at(range.end).is_empty()
            };
            !self.edits[*index].whole_lines || (text.is_line_start(range.start) && ends_a_line())
        };
        let found = found.filter(counts).collect();
        all.next().is_none().then_some(found)
    }

    fn place(&mut self, index: usize) -> Option<Outcome> {
        let (EditContext { text, options, .. }, edit) = (self.context, self.edits[index]);
        let Place::Only(range) = self.places[index].clone() else { return None };
        let lines = text.line_start(range.start)..text.forward(range.end - 1, 1);
        // Whether an edit was already applied shows in as many lines around it as it has.
        let height = Some(Lines::new(&edit.new).count())
            .filter(|&height| height > 1 && applied::only_adds(&edit.old, &edit.new));
        let seen = height.map_or(lines.clone(), |n| {
            text.back(lines.start, n + 1)..text.forward(lines.end, n + 1)
        });
        let is_touched = self
            .changed
            .range(..seen.end)
            .next_back()
            .is_some_and(|(_, last)| last.range.end > seen.start);
        // A file's open end belongs to whichever line is the last.
        let is_at_open_end = text.is_open_ended() && text.forward(lines.end, 1) == text.bytes.len();
        if is_touched || is_at_open_end || lines.len() > 2 * MAX_OLD {
            return None;
        }
        let outcome = place_text(self.context, edit, lines.clone()).ok()?;
        let is_inside =
            |splice: &Splice| lines.start <= splice.range.start && splice.range.end <= lines.end;
        let is_suspect = |splice: &Splice| guards::is_suspect(&splice.new, options);
        if !outcome.splices.iter().all(is_inside) || outcome.splices.iter().any(is_suspect) {
            return None;
        }
        let new = splice::apply_within(text.bytes, lines.clone(), &outcome.splices);
        if new.starts_with(BOM) || !(new.is_empty() || new.ends_with(LF)) {
            return None;
        }
        self.note(Splice::new(lines, new))?;
        Some(outcome)
    }

    /// Marks the old texts that the changed lines are now a part of.
    fn note(&mut self, change: Splice) -> Option<()> {
        let (text, reach) = (self.context.text, self.finder.max_pattern_len() + 2);
        // Bytes that earlier edits removed must not count towards the reach.
        let mut around = change.range.start.saturating_sub(reach)
            ..text.bytes.len().min(change.range.end + reach);
        let mut near = vec![change.clone()];
        for (_, earlier) in self.changed.range(..change.range.start).rev() {
            if earlier.range.end <= around.start {
                break;
            }
            let shrinkage = earlier.range.len().saturating_sub(earlier.new.len());
            around.start = around.start.saturating_sub(shrinkage).min(earlier.range.start);
            near.push(Some(earlier.clone()).filter(|_| near.len() <= reach)?);
        }
        near.reverse();
        let start = splice::len_after(change.range.start - around.start, &near[..near.len() - 1]);
        let written = start..start + change.new.len();
        for (_, later) in self.changed.range(change.range.end..) {
            if later.range.start >= around.end {
                break;
            }
            let shrinkage = later.range.len().saturating_sub(later.new.len());
            around.end = text.bytes.len().min(around.end + shrinkage).max(later.range.end);
            near.push(Some(later.clone()).filter(|_| near.len() <= 2 * reach)?);
        }
        let mut window = splice::apply_within(text.bytes, around.clone(), &near);
        window.extend(self.missing_end.iter().filter(|_| around.end == text.bytes.len()));
        for (index, range) in self.occurrences(Lines::of_file(&window), window.len())? {
            if range.start < written.end && written.start < range.end {
                self.places[index] = Place::Several;
            }
        }
        self.changed.insert(change.range.start, change);
        Some(())
    }
}
