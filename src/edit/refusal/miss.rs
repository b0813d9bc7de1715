//! The refusal of an old text that is not there, with the passage that it most likely meant.

use std::cmp;
use std::ops::Range;

use memchr::memmem;

use super::with_preview;
use crate::diff::between_common_ends;
use crate::edit::context::EditContext;
use crate::error::Suggestion;
use crate::locate::indent::{Pair, Reindent};
use crate::locate::layout::{Block, KeyedLines, OpenEnds};
use crate::locate::{Numbering, Query, Tier, difference, nearest};
use crate::text::floor_char_boundary;
use crate::text::lines::{Line, Lines};
use crate::{Advice, Nearest, Reason, ToolError};

const MAX_NEAREST_BYTES: usize = 8 * 1024;
/// A new text this long is unlikely to be in the file by chance.
const TELLING_LENGTH: usize = 12;

/// The old text, which `what` names, is nowhere in `window`.
pub(in crate::edit) fn missed(
    context: &EditContext<'_>,
    query: &Query<'_>,
    window: Range<usize>,
    what: &str,
) -> ToolError {
    Miss::find(context, query, window).refusal(what, None)
}

/// What a file has in place of an old text.
pub(in crate::edit) struct Miss<'a> {
    context: &'a EditContext<'a>,
    query: &'a Query<'a>,
    /// The passage most like the old text.
    passage: Option<Range<usize>>,
    /// Where the new text already stands.
    applied: Option<Range<usize>>,
}

impl<'a> Miss<'a> {
    pub fn find(context: &'a EditContext<'a>, query: &'a Query<'a>, window: Range<usize>) -> Self {
        let (text, query) = (context.text, query.without_numbered_lines());
        let anywhere =
            || (window != text.all()).then(|| nearest::find(text, text.all(), query.old()));
        let place_of_new = only_place_of_new(context, query, window.clone());
        // A reply that is sent again misses with every edit, and a search of the whole file is slow.
        let at_new = || {
            let new = place_of_new.as_ref().filter(|_| has_no_rival(text, query))?;
            nearest::find(
                text,
                text.line_start(new.start)..text.forward(new.end - 1, 1),
                query.old(),
            )
        };
        let passage = at_new()
            .or_else(|| nearest::find(text, window.clone(), query.old()))
            .or_else(|| anywhere()?);
        let applied = place_of_new
            .or_else(|| new_in_other_layout(context, query, passage.as_ref()?))
            .filter(|applied| window.contains(&applied.start));
        Self { context, query, passage, applied }
    }

    /// The passage for which a corrected edit may be suggested.
    pub fn passage_to_correct(&self) -> Option<Range<usize>> {
        self.passage
            .clone()
            .filter(|_| self.applied.is_none() && !self.context.options.is_sensitive)
    }

    /// The refusal, in which `what` names the old text.
    pub fn refusal(self, what: &str, suggestion: Option<Suggestion>) -> ToolError {
        let Self { context, query, .. } = self;
        let passage = self.passage.clone().or_else(|| self.applied.clone());
        let nearest = passage
            .filter(|_| !context.options.is_sensitive)
            .map(|passage| describe_passage(context, query, passage));
        let advice = advice(context, nearest.as_ref(), suggestion.is_some());
        let error = match self.applied.as_ref().filter(|_| !context.options.force.already_applied) {
            Some(range) => {
                let lines = context.document.line_span(range);
                let message = format!(
                    "{what} is not in the file, but the new text is at line {}, so this edit \
                     seems to be applied; otherwise {advice}",
                    lines[0]
                );
                let error = ToolError::new(Reason::AlreadyApplied, message);
                if self.is_in_place(range) { error.with_lines(lines) } else { error }
            }
            None => ToolError::new(Reason::NoMatch, format!("{what} is not there: {advice}")),
        };
        let error = with_preview(error, context.document, context.options);
        let error = nearest.into_iter().fold(error, |error, it| error.with_nearest(it));
        suggestion.into_iter().fold(error, |error, it| error.with_suggestion(it))
    }

    /// Whether the new text at `applied` stands where the old one stood. It may instead be there
    /// by chance, while the old text was misremembered from some other place.
    fn is_in_place(&self, applied: &Range<usize>) -> bool {
        let Some(passage) = &self.passage else { return true };
        let text = self.context.text;
        let lines = text.line_start(applied.start)..text.forward(applied.end - 1, 1);
        let is_as_near = || {
            let old = self.query.old();
            let distance =
                |range: &Range<usize>| nearest::distance(old, &text.bytes[range.clone()]);
            distance(&lines) <= distance(passage)
        };
        (passage.start < lines.end && lines.start < passage.end) || is_as_near()
    }
}

fn advice(context: &EditContext<'_>, nearest: Option<&Nearest>, has_suggestion: bool) -> String {
    let Some(Nearest { lines: [first, last], difference, clipped, .. }) = nearest else {
        return match context.options.is_sensitive {
            true => "the file is sensitive, so none of it can be shown".to_owned(),
            false => "nothing in the file is like it, so view the file again".to_owned(),
        };
    };
    let retry = match (has_suggestion, clipped) {
        (true, _) => Advice::SendSuggestion.to_string(),
        (_, true) => "view those lines and send them as they are".to_owned(),
        _ => Advice::SendNearest.to_string(),
    };
    let lines =
        if first == last { format!("line {first}") } else { format!("lines {first}-{last}") };
    format!("the nearest passage is at {lines} ({difference}); if that is the place, {retry}")
}

/// Whether no place but that of the new text can be meant: a telling start or end that both texts
/// share is there alone, and the longest line that the edit removes is nowhere.
fn has_no_rival(text: Lines<'_>, query: &Query<'_>) -> bool {
    let (old, new) = (query.old(), query.new_text());
    let changed = between_common_ends(old, new).old;
    let shared = cmp::max_by_key(&old[..changed.start], &old[changed.end..], |part| part.len());
    let shared = shared.trim_ascii();
    let removed =
        Lines::new(old).iter().filter(|it| it.start < changed.end && changed.start < it.end());
    let removed = removed.map(|line| line.body()).max_by_key(|line| line.len());
    shared.len() >= TELLING_LENGTH
        && memmem::find_iter(text.bytes, shared).take(2).count() == 1
        && removed.is_none_or(|line| memmem::find(text.bytes, line).is_none())
}

fn is_telling(query: &Query<'_>) -> bool {
    let new = query.new_text();
    String::from_utf8_lossy(new).chars().nth(TELLING_LENGTH - 1).is_some()
        && memmem::find(query.old(), new).is_none()
}

/// Where the new text is in `window`, if it is there once and that can hardly be chance.
pub(in crate::edit) fn only_place_of_new(
    context: &EditContext<'_>,
    query: &Query<'_>,
    window: Range<usize>,
) -> Option<Range<usize>> {
    let new =
        Query::new(query.new_text(), query.new_text(), query.is_whole_lines(), Tier::LineEnds);
    let (_, mut places) = is_telling(query).then(|| new.decide(&context.haystack, window))??;
    places.next().filter(|_| places.next().is_none()).map(|found| found.range)
}

/// Where the new text stands at `passage` as a tolerant match would have written it.
fn new_in_other_layout(
    context: &EditContext<'_>,
    query: &Query<'_>,
    passage: &Range<usize>,
) -> Option<Range<usize>> {
    let text = context.text;
    let new = Block::new(Lines::new(query.new_text()).iter(), OpenEnds::default());
    let old = KeyedLines::new(Lines::new(query.old()).iter());
    let length: usize = new.keyed.all_keys().iter().map(|key| key.len()).sum();
    if context.options.exact
        || !is_telling(query)
        || length < TELLING_LENGTH
        || old.contains(&new.keyed)
    {
        return None;
    }
    let window =
        text.back(passage.start, new.max_height())..text.forward(passage.end, new.max_height());
    let found =
        new.find(text, window).find(|it| passage.start < it.end && it.start < passage.end)?;
    let file = text.within(found.clone()).filter(|line| !line.is_blank());
    let pairs = new.keyed.lines.iter().zip(file);
    let pairs: Vec<Pair<'_>> =
        pairs.map(|(sent, file)| Pair { sent: sent.indent(), file: file.indent() }).collect();
    Reindent::between(&pairs, &[]).map(|_| found)
}

fn describe_passage(
    context: &EditContext<'_>,
    query: &Query<'_>,
    passage: Range<usize>,
) -> Nearest {
    let lines: Vec<Line<'_>> = context.text.within(passage.clone()).collect();
    let difference = difference::describe(query, &lines, |at| context.document.line_number(at));
    // Like the old text, the passage ends with a line end or without one.
    let is_open = Lines::new(query.old()).is_open_ended();
    let shaped = |range: Range<usize>| {
        let line_end = if is_open { context.text.line_end_before(range.end).len() } else { 0 };
        Some(range.start..range.end - line_end).filter(|shaped| !shaped.is_empty()).unwrap_or(range)
    };
    let range = widened_until_unique(context, &passage, shaped).unwrap_or_else(|| shaped(passage));
    let bytes = &context.text.bytes[range.clone()];
    let shown = &bytes[..floor_char_boundary(bytes, MAX_NEAREST_BYTES)];
    Nearest {
        lines: context.document.line_span(&range),
        text: String::from_utf8_lossy(shown).into_owned(),
        difference,
        clipped: shown.len() < bytes.len(),
    }
}

/// The passage with as few lines around it as make it occur once, so that it can be sent back.
fn widened_until_unique(
    context: &EditContext<'_>,
    passage: &Range<usize>,
    shaped: impl Fn(Range<usize>) -> Range<usize>,
) -> Option<Range<usize>> {
    let text = context.text;
    let widened = [1, 2, 3, 5, 8, 16, 32]
        .into_iter()
        .map(|lines| text.back(passage.start, lines)..text.forward(passage.end, lines));
    let attempts = std::iter::once(passage.clone()).chain(widened).map(shaped);
    attempts.take_while(|range| range.len() <= MAX_NEAREST_BYTES).find(|range| {
        let old = &text.bytes[range.clone()];
        let query = Query::new(old, old, false, context.options.last_tier(Tier::LineEnds));
        query
            .decide(&context.haystack, text.all())
            .is_some_and(|(_, mut places)| places.nth(1).is_none())
    })
}
