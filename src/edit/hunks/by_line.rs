//! Places a unified diff's hunks: each at its stated line, else at the only place that fits.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::strays::Strays;
use super::{HunkQuery, Place};
use crate::Result;
use crate::edit::context::EditContext;
use crate::edit::refusal::{ambiguous, out_of_range};
use crate::error::refuse;
use crate::text::line_index::LineIndex;

pub(super) fn place(context: &EditContext<'_>, hunks: &[HunkQuery<'_>]) -> Result<Vec<Place>> {
    // In a series, each patch numbers the result of the one before.
    let own = OnceCell::new();
    let shared = context
        .document
        .survey_if_untouched()
        .map(|survey| &survey.index)
        .filter(|_| context.text.first == context.document.original().first);
    let index = shared.unwrap_or_else(|| own.get_or_init(|| LineIndex::new(context.text)));
    let (mut taken, mut strays) = (HashSet::new(), Strays::default());
    let places = hunks.iter().map(|hunk| {
        let place =
            place_one(context, index, hunk, &mut strays).map_err(|error| hunk.tag_error(error))?;
        let range = place.range().filter(|_| hunk.has_old_lines());
        if range.is_some_and(|range| !taken.insert((range.start, &hunk.source.body))) {
            refuse!(Overlap, "hunk {} repeats an earlier one at the same place", hunk.index + 1);
        }
        Ok(place)
    });
    places.collect()
}

fn place_one<'a>(
    context: &EditContext<'a>,
    index: &LineIndex,
    hunk: &HunkQuery<'_>,
    strays: &mut Strays<'a>,
) -> Result<Place> {
    let text = context.text;
    if !hunk.has_old_lines() {
        return match hunk.source.line {
            Some(line) if line > index.line_count() + 1 => {
                let problem = format!(
                    "hunk {} has no context and adds lines before line {line}",
                    hunk.index + 1
                );
                Err(out_of_range(context.document, context.options, problem))
            }
            Some(line) if !hunk.is_at_end() => Ok(Place::between_lines(index.start_of(text, line))),
            _ => Ok(Place::between_lines(text.bytes.len())),
        };
    }
    let window = hunk.window(text, text.first);
    let stated = hunk
        .source
        .line
        .map(|line| index.start_of(text, line))
        .filter(|start| window.contains(start));
    if let Some(found) = stated.and_then(|start| hunk.query.at_line(&context.haystack, start)) {
        return Ok(Place::Found(found));
    }
    if let Some(only) =
        strays.only_place(context, hunk).filter(|it| window.contains(&it.range.start))
    {
        return Ok(Place::Found(only));
    }
    context.document.count_pass()?;
    let Some((_, mut matches)) = hunk.query.decide(&context.haystack, window) else {
        return hunk.realign(context, text.first);
    };
    match (matches.next(), matches.next()) {
        (Some(only), None) => Ok(Place::Found(only)),
        (first, second) => {
            let ranges = first.into_iter().chain(second).chain(matches).map(|found| found.range);
            Err(ambiguous(
                context,
                &hunk.name(),
                ranges,
                "give it the right line number, or more context lines",
            ))
        }
    }
}
