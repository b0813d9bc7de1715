//! Places a change that names no text, or whose text is not unique, by the lines that it changes.

use std::ops::Range;

use super::Clash;
use super::pairing::{Anchor, Pairing};
use super::record::key;
use crate::diff::{Run, between_common_ends, changed_runs};
use crate::text::lines::Line;

/// Lines of the base that give way to lines of the wanted version.
pub(super) struct Change {
    pub lines: Run,
    /// The lines of the base that must be intact. Among repeated lines, these are all that the
    /// change could have been meant for.
    extent: Range<usize>,
    /// It takes or brings a unique line that the other end of a move brings or takes.
    is_move: bool,
}

impl Change {
    /// Whether its first lines may be new ones, which belong to the record of the line above.
    fn starts_by_adding(&self, theirs: &Pairing<'_>, wanted: &[Line<'_>]) -> bool {
        let Run { old, new } = &self.lines;
        let is_same_field =
            || key(theirs.old.lines[old.start].content) == key(wanted[new.start].content);
        old.is_empty() || (new.len() > old.len() && !is_same_field())
    }
}

/// What differs between the base and the wanted version, in order.
pub(super) fn changes(own: &Pairing<'_>) -> Vec<Change> {
    let differs = |gap: &Run| {
        let same_ends =
            || ends(&own.old.lines[gap.old.clone()]).eq(ends(&own.new.lines[gap.new.clone()]));
        !(own.is_intact(gap) && same_ends())
    };
    let mut anchors = own.anchors_in_order();
    anchors.retain(|it| own.old.lines[it.old].line_end == own.new.lines[it.new].line_end);
    let (mut changes, mut start, mut is_in_a_change) =
        (Vec::new(), Anchor { old: 0, new: 0 }, false);
    for (index, &anchor) in anchors.iter().enumerate() {
        let after = Anchor { old: anchor.old + 1, new: anchor.new + 1 };
        let (above, below) =
            (gap(start, anchor), gap(after, anchors.get(index + 1).copied().unwrap_or(own.end())));
        // A unique value that the edit gave to another record is part of the change.
        let has_change_above = is_in_a_change || differs(&above);
        is_in_a_change =
            (has_change_above || differs(&below)) && !own.is_in_its_record(anchor.old, anchor.new);
        if !is_in_a_change {
            changes.extend(has_change_above.then(|| changes_in(own, &above)).into_iter().flatten());
            start = after;
        }
    }
    changes.extend(changes_in(own, &gap(start, own.end())));
    changes
}

fn gap(start: Anchor, end: Anchor) -> Run {
    Run { old: start.old..end.old, new: start.new..end.new }
}

fn ends<'a>(lines: &'a [Line<'_>]) -> impl Iterator<Item = &'a [u8]> {
    lines.iter().map(|line| line.line_end)
}

fn changes_in(own: &Pairing<'_>, gap: &Run) -> Vec<Change> {
    let (old, new) = (&own.old.lines[gap.old.clone()], &own.new.lines[gap.new.clone()]);
    let in_file = |run: &Run| run.offset(gap.old.start, gap.new.start);
    let exact =
        |run: &Run| Change { lines: in_file(run), extent: in_file(run).old, is_move: false };
    let has_anchors = own.anchor_in(&gap.old).is_some() || own.count_new_anchors(&gap.new) > 0;
    let is_move = has_anchors && !own.is_intact(gap);
    let whole = |lines: &[Line<'_>]| {
        Vec::from_iter(lines.iter().map(|it| [it.content, it.line_end].concat()))
    };
    let (old, new) = (whole(old), whole(new));
    if !is_move && old.len() == new.len() {
        let differing = Vec::from_iter((0..old.len()).filter(|&line| old[line] != new[line]));
        let runs = differing.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len());
        return runs.map(|lines| exact(&Run { old: lines.clone(), new: lines })).collect();
    }
    let slices = |lines| Vec::from_iter(<[Vec<u8>]>::iter(lines).map(Vec::as_slice));
    let runs = changed_runs(&slices(&old), &slices(&new));
    let takes_only_unique_lines =
        |run: &Run| !run.old.is_empty() && in_file(run).old.all(|line| own.old.is_unique(line));
    if (runs.is_empty() || !is_move) && runs.iter().all(takes_only_unique_lines) {
        return runs.iter().map(exact).collect();
    }
    vec![Change {
        lines: in_file(&between_common_ends(&old, &new)),
        extent: gap.old.clone(),
        is_move,
    }]
}

/// The line of the present file at which each change starts. One that it has already is left out.
pub(super) fn place<'c>(
    theirs: &Pairing<'_>,
    wanted: &[Line<'_>],
    changes: &'c [Change],
) -> Result<Vec<(&'c Change, usize)>, Clash> {
    let mut placed = Vec::new();
    let span_of = |change: &Change| theirs.span_around(&change.extent);
    // Changes that share a span share its comparison, which keeps a repetitive file linear.
    for group in changes.chunk_by(|a, b| span_of(a) == span_of(b)) {
        let span = span_of(&group[0]);
        if span.as_ref().is_some_and(|span| is_made(theirs, wanted, span, group)) {
            continue;
        }
        let intact = span.filter(|span| theirs.is_intact(span));
        for change in group {
            let lines = &change.lines.old;
            let start = match &intact {
                Some(span) => Some(span.new.start + lines.start - span.old.start),
                None if change.is_move => None,
                None if change.extent.is_empty() => beside_an_edit(theirs, wanted, change),
                None => by_own_anchor(theirs, change),
            };
            let above = usize::from(lines.start > 0 && change.starts_by_adding(theirs, wanted));
            let is_in_its_record = |&start: &usize| {
                start >= above
                    && theirs.are_in_their_records(lines.start - above..lines.end, start - above)
            };
            placed.push((change, start.filter(is_in_its_record).ok_or(Clash(lines.start + 1))?));
        }
    }
    Ok(placed)
}

/// Whether the other side made the same changes in `span`.
fn is_made(theirs: &Pairing<'_>, wanted: &[Line<'_>], span: &Run, changes: &[Change]) -> bool {
    let (base, mut kept_from, mut expected) = (theirs.old.lines, span.old.start, Vec::new());
    for Change { lines, is_move, .. } in changes {
        // Half of a move looks like a deletion that is made, and so does a line that they moved.
        if *is_move || theirs.anchor_in(&lines.old).is_some() {
            return false;
        }
        expected.extend([&base[kept_from..lines.old.start], &wanted[lines.new.clone()]]);
        kept_from = lines.old.end;
    }
    expected.push(&base[kept_from..span.old.end]);
    let present = theirs.new.lines[span.new.clone()].iter().map(|line| line.content);
    expected.into_iter().flatten().map(|line| line.content).eq(present)
}

/// Follows changed lines that have an anchor among them, wherever they are now.
fn by_own_anchor(theirs: &Pairing<'_>, Change { lines, extent, .. }: &Change) -> Option<usize> {
    let anchor = theirs.anchor_in(&lines.old)?;
    let now = |line: usize| (anchor.new + line).checked_sub(anchor.old);
    let run = Run { old: extent.clone(), new: now(extent.start)?..now(extent.end)? };
    let leaves_orphans = |end| lines.new.is_empty() && theirs.has_grown(lines.old.clone(), end);
    (theirs.is_intact(&run) && !leaves_orphans(now(lines.old.end)?))
        .then_some(now(lines.old.start)?)
}

/// Places an insertion between an anchor and a unique line that the other side rewrote.
fn beside_an_edit(theirs: &Pairing<'_>, wanted: &[Line<'_>], change: &Change) -> Option<usize> {
    let (at, span) = (change.extent.start, theirs.span_around(&change.extent)?);
    let (old, new, start) = match (span.old.start == at, span.old.end == at) {
        (true, false) => (at, span.new.start, span.new.start),
        (false, true) => (at - 1, span.new.end.checked_sub(1)?, span.new.end),
        _ => return None,
    };
    let first_added = wanted[change.lines.new.start].content;
    let is_rewritten = span.old.len() == span.new.len()
        && theirs.span_holding(old, new).is_some()
        && theirs.old.is_unique(old)
        && theirs.old.is_missing_from(old, &theirs.new)
        && theirs.new.is_missing_from(new, &theirs.old);
    // They may have added the same lines along with their edit.
    let is_added = || theirs.new.lines[span.new.clone()].iter().any(|it| it.content == first_added);
    (is_rewritten && !is_added()).then_some(start)
}
