//! Merges the blank lines of one change, where the old text has other ones than the file.
//!
//! It is a three-way merge: the file's blank lines stay, and the edit adds or removes only as many
//! as its new text has more or fewer than its old one.

use crate::text::common_prefix;
use crate::text::lines::Line;

/// One side of a change: its lines of text, and the blank lines before, between and after them.
pub(super) struct Side<'a> {
    pub text: Vec<Line<'a>>,
    /// One more than there are lines of text.
    pub blanks: Vec<Vec<Line<'a>>>,
}

impl<'a> Side<'a> {
    pub fn of(lines: impl IntoIterator<Item = Line<'a>>) -> Self {
        let mut side = Self { text: Vec::new(), blanks: vec![Vec::new()] };
        for line in lines {
            if line.is_blank() {
                side.blanks[side.text.len()].push(line);
            } else {
                side.text.push(line);
                side.blanks.push(Vec::new());
            }
        }
        side
    }
}

/// The lines just outside a change, where the edit shows them.
#[derive(Clone, Copy)]
pub(super) struct Neighbours<'a> {
    pub above: Option<Line<'a>>,
    pub below: Option<Line<'a>>,
}

/// The blank lines to write before, between and after the lines of `new`.
///
/// `successors` gives for each old line of text the new one that it became.
pub(super) fn merge<'a>(
    old: &Side<'a>,
    file: &Side<'a>,
    new: &Side<'a>,
    successors: &[Option<usize>],
    neighbours: Neighbours<'_>,
) -> Vec<Vec<Line<'a>>> {
    let (last_old, last_new) = (old.text.len(), new.text.len());
    let mut merged = new.blanks.clone();
    let mut merge_at = |at_old: usize, at_new: usize| {
        merged[at_new] =
            merge_run(old.blanks[at_old].len(), &file.blanks[at_old], &new.blanks[at_new]);
    };
    match (last_old, last_new) {
        (0, 0) => merge_at(0, 0),
        (_, 0) => {
            // A passage that is set apart on both sides takes one of its two separators along.
            let sent = [0, last_old].map(|at| old.blanks[at].len());
            if !sent.contains(&0) && sent[0] == new.blanks[0].len() {
                return vec![file.blanks[0].clone()];
            }
            let around = |side: &Side<'a>| [&side.blanks[0][..], &side.blanks[last_old]].concat();
            return vec![merge_run(around(old).len(), &around(file), &new.blanks[0])];
        }
        (0, _) => {
            // Past the last line that the edit shows, its blank lines set the new text apart.
            let is_at_an_edge = neighbours.above.is_none() || neighbours.below.is_none();
            if !(is_at_an_edge && file.blanks[0].len() < old.blanks[0].len()) {
                let stay_below = stay_below_insertion(old.blanks[0].len(), new, neighbours);
                merge_at(0, if stay_below { last_new } else { 0 });
            }
        }
        _ => {
            for at in (1..last_old).filter(|&at| old.blanks[at].len() != file.blanks[at].len()) {
                let is_inner = |at_new: &usize| (1..last_new).contains(at_new);
                let after_previous = successors[at - 1].map(|line| line + 1);
                if let Some(at_new) =
                    successors[at].into_iter().chain(after_previous).find(is_inner)
                {
                    merge_at(at, at_new);
                }
            }
            merge_at(0, 0);
            merge_at(last_old, last_new);
        }
    }
    merged
}

fn merge_run<'a>(old: usize, file: &[Line<'a>], new: &[Line<'a>]) -> Vec<Line<'a>> {
    if new.len() > old {
        // Blank lines that the edit adds may be the very ones that it overlooked.
        return file.iter().chain(new.iter().skip(file.len())).copied().collect();
    }
    let left = file.len().saturating_sub(old - new.len()).max(new.len());
    file.iter().take(left).copied().collect()
}

/// Whether the blank lines at the place of an insertion end up below it, rather than above.
fn stay_below_insertion(old_blanks: usize, new: &Side<'_>, neighbours: Neighbours<'_>) -> bool {
    let (before, after) = (new.blanks[0].len(), new.blanks[new.text.len()].len());
    if before > 0 || after > 0 || old_blanks > 0 {
        return before < old_blanks.max(1) && before < after;
    }
    // The edit shows no blank line at all, so the new lines join the neighbour that they resemble.
    let (first, last) = (new.text[0], new.text[new.text.len() - 1]);
    let leads_into_next =
        ["@", "#[", "///", "*/"].iter().any(|s| last.body().starts_with(s.as_bytes()));
    let shared = |line: Line<'_>, neighbour: Option<Line<'_>>| {
        neighbour.map_or(0, |neighbour| common_prefix(line.content, neighbour.content))
    };
    !leads_into_next && shared(first, neighbours.above) >= shared(last, neighbours.below)
}
