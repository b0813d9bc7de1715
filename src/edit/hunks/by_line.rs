//! Places a unified diff's hunks: each at its stated line, else at the only place that fits.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::{Sought, between_lines};
use crate::Result;
use crate::edit::refusal::{ambiguous, missed, out_of_range};
use crate::edit::scene::Scene;
use crate::error::refuse;
use crate::locate::Found;
use crate::text::line_index::LineIndex;

pub(super) fn place(scene: &Scene<'_>, hunks: &[Sought<'_>]) -> Result<Vec<Found>> {
    // In a series, each patch numbers the result of the one before.
    let own = OnceCell::new();
    let shared = scene
        .document
        .survey_if_untouched()
        .map(|survey| &survey.index)
        .filter(|_| scene.text.first == scene.document.original().first);
    let index = shared.unwrap_or_else(|| own.get_or_init(|| LineIndex::new(scene.text)));
    let mut taken = HashSet::new();
    let places = hunks.iter().map(|sought| {
        let found = place_one(scene, index, sought).map_err(|error| sought.blame(error))?;
        if sought.has_old_lines() && !taken.insert((found.range.start, &sought.hunk.body)) {
            refuse!(Overlap, "hunk {} repeats an earlier one at the same place", sought.index + 1);
        }
        Ok(found)
    });
    places.collect()
}

fn place_one(scene: &Scene<'_>, index: &LineIndex, sought: &Sought<'_>) -> Result<Found> {
    let text = scene.text;
    if !sought.has_old_lines() {
        return match sought.hunk.line {
            Some(line) if line > index.line_count() + 1 => {
                let problem = format!(
                    "hunk {} has no context and adds lines before line {line}",
                    sought.index + 1
                );
                Err(out_of_range(scene.document, scene.context, problem))
            }
            Some(line) if !sought.is_at_end() => Ok(between_lines(index.start_of(text, line))),
            _ => Ok(between_lines(text.bytes.len())),
        };
    }
    let window = sought.window(text, text.first);
    let stated = sought
        .hunk
        .line
        .map(|line| index.start_of(text, line))
        .filter(|start| window.contains(start));
    if let Some(found) = stated.and_then(|start| sought.query.at_line(&scene.haystack, start)) {
        return Ok(found);
    }
    scene.document.count_pass()?;
    let Some((_, mut matches)) = sought.query.decide(&scene.haystack, window.clone()) else {
        return Err(missed(scene, &sought.query, window, &sought.name()));
    };
    match (matches.next(), matches.next()) {
        (Some(only), None) => Ok(only),
        (first, second) => {
            let starts =
                first.into_iter().chain(second).chain(matches).map(|found| found.range.start);
            Err(ambiguous(
                scene,
                &sought.name(),
                starts,
                "give it the right line number, or more context lines",
            ))
        }
    }
}
