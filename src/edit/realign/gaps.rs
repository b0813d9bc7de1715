//! The `gaps` tier: lines of only `...` stand for lines of the file that the edit leaves alone.

use std::ops::Range;

use super::fit::{Fit, NeighbourRule};
use super::line_edit::LineEdit;
use super::{Attempt, Realigned, is_added_already};
use crate::How;
use crate::edit::context::EditContext;
use crate::edit::refusal::MAX_CANDIDATES;
use crate::locate::indent::{Reindent, columns};
use crate::locate::layout::{OpenEnds, align_match};
use crate::text::lines::Line;

fn is_gap(line: &Line<'_>) -> bool {
    line.body() == b"..." || line.body() == "…".as_bytes()
}

/// Places each piece between the gaps at its only match below the piece before it.
pub(super) fn place(
    context: &EditContext<'_>,
    edit: &LineEdit<'_>,
    mut window: Range<usize>,
) -> Option<Attempt> {
    let pieces = pieces(edit)?;
    let mut fits: Vec<Fit<'_>> = Vec::new();
    for piece in &pieces {
        // Proving that a piece is unique takes a pass over the rest of the file.
        context.document.count_pass().ok()?;
        let fit_at = |range| {
            let alignment = align_match(&piece.edit.old, context.text, range);
            Fit::new(context, &piece.edit, alignment, NeighbourRule::MustMatch)
        };
        let block = piece.edit.block();
        let matches = block.find(context.text, window.clone()).take(MAX_CANDIDATES + 1);
        let mut matches: Vec<Fit<'_>> = matches.map(fit_at).collect();
        let is_unshifted = |fit: &Fit<'_>| {
            fit.pairs(0..piece.edit.old.len()).iter().all(|pair| pair.sent == pair.file)
        };
        if matches.len() <= MAX_CANDIDATES && matches.iter().any(is_unshifted) {
            matches.retain(is_unshifted);
        }
        if matches.len() > 1 {
            return Some(Attempt::Ambiguous(matches.iter().map(Fit::range).collect()));
        }
        let fit = matches.pop()?;
        if let Some((above, previous)) = fits.last().zip(pieces[..fits.len()].last())
            && leaves_its_block(context, (previous, above), (piece, &fit))
        {
            return None;
        }
        window.start = fit.range().end;
        fits.push(fit);
    }

    let range = fits.first()?.range().start..window.start;
    let changed = || pieces.iter().zip(&fits).filter(|(piece, _)| !piece.edit.changes.is_empty());
    let applied = changed().filter(|(p, fit)| is_added_already(context, &p.edit, &fit.range()));
    match applied.count() {
        0 => {}
        count if count == changed().count() => return Some(Attempt::Applied(range)),
        _ => return None,
    }
    // All pieces come from one passage, so they must have one shift.
    let pairs = pieces.iter().zip(&fits).flat_map(|(piece, fit)| {
        let lines = 0..piece.edit.old.len();
        let is_first_cut = fit.skipped_indent(lines.clone()).is_some();
        fit.pairs(usize::from(is_first_cut)..lines.end)
    });
    Reindent::between(&pairs.collect::<Vec<_>>(), &[])?;
    let splices: Vec<Vec<_>> = fits.iter().map(Fit::splices).collect::<Option<_>>()?;
    let splices = splices.concat();
    // Two pieces may both have claimed the blank lines between them.
    let are_apart = splices.array_windows().all(|[a, b]| a.range.end <= b.range.start);
    are_apart.then_some(Attempt::Placed(Realigned {
        range,
        how: How::Gaps,
        splices,
        warning: None,
    }))
}

/// The lines between two gaps.
struct Piece<'a> {
    edit: LineEdit<'a>,
    /// The `...` line above it.
    gap: Option<Line<'a>>,
}

/// Splits the edit at its gaps, if both texts have equally many and all new text has a place.
fn pieces<'a>(edit: &LineEdit<'a>) -> Option<Vec<Piece<'a>>> {
    let (old, new): (Vec<_>, Vec<_>) =
        (edit.old.split(is_gap).collect(), edit.new.split(is_gap).collect());
    if old.len() == 1 || old.len() != new.len() {
        return None;
    }
    // A gap's lines stay as they are, so they cannot follow it into another block.
    let depths = |lines: &[Line<'_>]| {
        Vec::from_iter(lines.iter().filter(|line| is_gap(line)).map(|gap| columns(gap.indent())))
    };
    if depths(&edit.old) != depths(&edit.new) {
        return None;
    }
    let last = old.len() - 1;
    let mut gaps = edit.old.iter().copied().filter(is_gap);
    let mut pieces = Vec::new();
    for (index, (old, new)) in old.into_iter().zip(new).enumerate() {
        let gap = if index > 0 { gaps.next() } else { None };
        if old.iter().all(Line::is_blank) {
            new.iter().all(Line::is_blank).then_some(())?;
            continue;
        }
        let cut =
            OpenEnds { start: edit.cut.start && index == 0, end: edit.cut.end && index == last };
        pieces.push(Piece { edit: LineEdit::new(old.to_vec(), new.to_vec(), cut)?, gap });
    }
    Some(pieces)
}

/// Whether a gap that the edit shows inside a block would run past that block's end in the file.
///
/// Then the lower piece has matched in some later function, and the line that was meant is gone.
fn leaves_its_block(
    context: &EditContext<'_>,
    (upper, upper_fit): (&Piece<'_>, &Fit<'_>),
    (lower, lower_fit): (&Piece<'_>, &Fit<'_>),
) -> bool {
    let depth = |line: &Line<'_>| columns(line.indent());
    let aligned = upper.edit.old.iter().zip(&upper_fit.alignment);
    let aligned = aligned.filter_map(|(sent, file)| Some((depth(sent), depth(file.as_ref()?))));
    let Some((sent_floor, floor)) = aligned.min() else { return false };
    let first = lower.edit.old.iter().find(|line| !line.is_blank());
    let is_inside = lower.gap.iter().chain(first).all(|line| depth(line) > sent_floor);
    let ends_the_block = |line: Line<'_>| {
        // These continue a header, or are set at the margin wherever they are.
        let is_neutral =
            matches!(line.body(), [] | [b')' | b']' | b'{' | b'#', ..] | [b'/', b'/', ..]);
        !is_neutral && depth(&line) <= floor
    };
    is_inside
        && context.text.within(upper_fit.range().end..lower_fit.range().start).any(ends_the_block)
}
