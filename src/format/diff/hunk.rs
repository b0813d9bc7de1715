//! Reads one hunk of a diff.

use super::extent::{self, Surroundings};
use super::section::Section;
use crate::format::hunk_header::{Header, is_only_context};
use crate::format::input::{Body, Position};
use crate::{Hunk, Result};

/// Reads the hunk whose lines begin at `start` into `section`, and gives the place after it.
pub(super) fn read(
    body: Body<'_, '_>,
    header_line: Option<usize>,
    start: usize,
    around: &Surroundings<'_>,
    section: &mut Section,
) -> Result<Position> {
    let input = body.input;
    let header = header_line.map(|line| Header::parse(body.line(line))).unwrap_or_default();
    let extent = extent::find(body, start, header, around)?;
    let last = extent.lines.end.saturating_sub(1);
    let mut text = body.hunk(extent.lines.clone())?;
    let mut next = input.start_of(extent.lines.end);
    if let Some(kept) = extent.before_closers {
        text.truncate(text.len() - 1 - (body.line(last).len() - kept.len()));
        text.push(b'\n');
        next = input.after(last, kept);
    }
    section.list_item = input.next_text(next.line).and_then(|line| {
        let text = body.line(line);
        extent::is_bullet(text).then(|| (line, text[1..].trim_ascii().to_vec()))
    });
    let has_old_lines = extent.counts.old > 0;
    let mut hunk = Hunk { line: header.line(has_old_lines), ..Hunk::new(text) };
    let only_adds = !has_old_lines && !around.has_one_side;
    // A hunk of nothing but context can only be meant to lead to these lines.
    if only_adds
        && hunk.line.is_none()
        && header.anchor_of_addition().is_none()
        && let Some(above) = section.hunks.pop_if(|above| is_only_context(&above.body))
    {
        hunk = Hunk { body: [&above.body[..], &hunk.body].concat().into(), ..above };
    }
    match header.anchor_of_addition().filter(|_| only_adds) {
        Some(anchor) => section.anchored.push(Hunk { anchors: vec![anchor.into()], ..hunk }),
        None => section.push(hunk, header, extent.counts),
    }
    Ok(next)
}
