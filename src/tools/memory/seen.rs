//! What the client knows of one file.

use std::collections::BTreeSet;

use super::shifts::Shifts;
use crate::{FileId, View};

#[derive(Debug)]
pub struct Seen {
    /// The version that it last viewed or wrote.
    pub latest: FileId,
    /// The version whose line numbers it was last shown.
    pub numbered: FileId,
    /// The oldest version that its idea of the whole file may stem from.
    pub oldest: FileId,
    /// How many lines `numbered` has, if that is known.
    total_lines: Option<usize>,
    /// The ranges of `numbered` that it has viewed.
    viewed: Vec<[usize; 2]>,
    /// The changes from `numbered` to `latest` that moved lines.
    steps: Vec<(Shifts, Mover)>,
    /// The lines of `latest` that it was shown with their numbers, by an edit or a search.
    shown: BTreeSet<usize>,
}

/// Who moved some lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mover {
    Client,
    /// Someone else, in a change that one of the client's edits then landed on.
    Other,
}

impl Seen {
    pub fn new(id: &FileId, total_lines: Option<usize>) -> Self {
        let [latest, numbered, oldest] = [(); 3].map(|()| id.clone());
        let (viewed, steps, shown) = Default::default();
        Self { latest, numbered, oldest, total_lines, viewed, steps, shown }
    }

    /// The client now counts lines as the version `id` has them.
    pub fn renumber(&mut self, id: &FileId) {
        if self.numbered != *id {
            *self = Self { oldest: self.oldest.clone(), ..Self::new(id, None) };
        }
        self.latest = id.clone();
        self.steps.clear();
        self.shown.clear();
    }

    /// Views of the parts of one version add up to a view of all of it.
    pub fn view(&mut self, view: &View) {
        self.renumber(&view.id);
        self.total_lines = Some(view.total_lines);
        self.viewed.push(view.lines);
        self.viewed.sort_unstable();
        self.viewed.dedup();
        let extend = |end: usize, &[first, last]: &[usize; 2]| {
            if first <= end + 1 { end.max(last) } else { end }
        };
        if self.viewed.iter().fold(0, extend) == view.total_lines {
            self.oldest = view.id.clone();
        }
    }

    /// The client's edit made the version `after`. The shifts lead there from `latest`.
    pub fn advance(&mut self, after: &FileId, (shifts, mover): (Shifts, Mover)) {
        self.latest = after.clone();
        if !shifts.is_empty() {
            self.shown.clear();
            self.steps.push((shifts, mover));
        }
    }

    pub fn show(&mut self, lines: impl IntoIterator<Item = usize>) {
        self.shown.extend(lines);
    }

    /// Who is to blame if one of `lines` means different lines in `numbered` and in `latest`.
    /// `fewest` is how many lines a file must have for all of them to make sense.
    pub fn shifted(&self, lines: &[usize], fewest: usize) -> Option<Mover> {
        if self.total_lines.is_some_and(|total| fewest > total) {
            return None;
        }
        let blame = |&line: &usize| {
            let (mut now, mut mover) = (Some(line), None);
            for (shifts, by) in &self.steps {
                let next = now.and_then(|line| shifts.follow(line));
                mover = mover.max((next != now).then_some(*by));
                now = next;
            }
            mover.filter(|_| now != Some(line))
        };
        // Text can go in below the last line that was shown.
        let is_known =
            |line: usize| self.shown.range(line.saturating_sub(1)..=line).next().is_some();
        lines.iter().filter(|&&line| !is_known(line)).filter_map(blame).max()
    }
}
