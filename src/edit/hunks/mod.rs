//! The `hunks` operation: every hunk is placed in the same text, and then all are written.

mod anchors;
mod by_line;
mod in_order;
mod past_end;
mod reordered;
mod rewritten;
mod strays;
mod write;

use std::ops::Range;

use super::context::{EditContext, FileOptions, Outcome};
use super::document::Document;
use super::realign::{self, Realigned};
use super::refusal::{is_surely_applied, missed};
use crate::locate::{Found, Query, Tier};
use crate::request::Sides;
use crate::text::lines::Lines;
use crate::{How, Hunk, HunkStyle, Reason, Result, ToolError};

/// A hunk that is ready to be searched for.
struct HunkQuery<'a> {
    index: usize,
    is_last: bool,
    source: &'a Hunk,
    sides: &'a Sides,
    query: Query<'a>,
}

impl HunkQuery<'_> {
    fn has_old_lines(&self) -> bool {
        !self.sides.old.is_empty()
    }

    fn is_at_end(&self) -> bool {
        self.source.at_end || self.sides.final_newline.is_some()
    }

    /// Names the hunk's old text in a message.
    fn name(&self) -> String {
        format!("the old text of hunk {}", self.index + 1)
    }

    /// The lines from `from` on in which it may lie.
    fn window(&self, text: Lines<'_>, from: usize) -> Range<usize> {
        let len = text.bytes.len();
        if !self.is_at_end() {
            return from..len;
        }
        from.max(text.back(len, self.query.height() - usize::from(text.is_open_ended())))..len
    }

    /// Tries the last tiers on the lines from `from` on, once the others have missed.
    fn realign(&self, context: &EditContext<'_>, from: usize) -> Result<Place> {
        let (text, name) = (context.text, self.name());
        let miss = || missed(context, &self.query, self.window(text, from), &name);
        // That reading of the hunk needs less forgiveness, and `place` tries it next.
        if self.is_last && past_end::ends_the_file(context, self.source) {
            return Err(miss());
        }
        match realign::place(context, &self.query, from..text.bytes.len(), &name) {
            Ok(place)
                if self.is_at_end() && !text.bytes[place.range.end..].trim_ascii().is_empty() =>
            {
                Err(miss())
            }
            Ok(place) => Ok(Place::Realigned(place)),
            Err(refusal) => Place::unless_applied(context, refusal),
        }
    }

    /// Adds the hunk's index to `error`.
    fn tag_error(&self, error: ToolError) -> ToolError {
        if error.details().hunk.is_some() { error } else { error.with_hunk(self.index) }
    }
}

/// Where a hunk goes.
enum Place {
    Found(Found),
    Realigned(Realigned),
    /// Nowhere, since it is already applied. This is its refusal.
    Applied(ToolError),
}

impl Place {
    /// The place of a hunk that has no old lines.
    fn between_lines(offset: usize) -> Self {
        Self::Found(Found { range: offset..offset, how: How::Exact, reindented: false })
    }

    /// Lets the other hunks go on if `refusal` only says that this one is applied.
    fn unless_applied(context: &EditContext<'_>, refusal: ToolError) -> Result<Self> {
        if context.options.exact || !is_surely_applied(&refusal) {
            return Err(refusal);
        }
        Ok(Self::Applied(refusal))
    }

    fn range(&self) -> Option<Range<usize>> {
        match self {
            Self::Found(Found { range, .. }) | Self::Realigned(Realigned { range, .. }) => {
                Some(range.clone())
            }
            Self::Applied(_) => None,
        }
    }
}

/// Places `hunks`. If the last one misses, a blank line at its end may lie past the file's end.
pub(super) fn place(
    document: &mut Document,
    options: &FileOptions<'_>,
    style: HunkStyle,
    hunks: &[Hunk],
) -> Result<Outcome> {
    place_as_written(document, options, style, hunks).or_else(|miss| {
        let Some((last, earlier)) = hunks.split_last() else { return Err(miss) };
        let last_missed =
            miss.reason() == Reason::NoMatch && miss.details().hunk == Some(earlier.len());
        match past_end::without_blank_line(last).filter(|_| last_missed && !options.exact) {
            Some(last) => place_as_written(document, options, style, &[earlier, &[last]].concat())
                .map_err(|error| if error.reason() == Reason::NoMatch { miss } else { error }),
            None => Err(miss),
        }
    })
}

fn place_as_written(
    document: &mut Document,
    options: &FileOptions<'_>,
    style: HunkStyle,
    hunks: &[Hunk],
) -> Result<Outcome> {
    let sides = hunks.iter().map(|hunk| Sides::of(&hunk.body)).collect::<Result<Vec<_>, _>>();
    let sides = sides.map_err(|problem| ToolError::new(Reason::Malformed, problem))?;
    let context =
        &EditContext::new(document, options, sides.first().map_or(&[], |first| &first.old));
    // A diff's hunks at their lines need no pass, but the text after earlier edits does.
    if !context.document.splices().is_empty() {
        context.document.count_pass()?;
    }
    let queries = hunks.iter().zip(&sides).enumerate().map(|(index, (source, sides))| {
        let query = Query::new(&sides.old, &sides.new, true, options.last_tier(Tier::Gutter));
        HunkQuery { index, is_last: index + 1 == hunks.len(), source, sides, query }
    });
    let queries: Vec<HunkQuery<'_>> = queries.collect();
    let places = match style {
        HunkStyle::Patch => reordered::place(context, &queries)?,
        HunkStyle::Diff => by_line::place(context, &queries)?,
    };

    write::write(context, style, &queries, places)
}
