//! Where a change of a file took its lines.

use crate::diff::{Run, changed_runs};
use crate::text::lines::Lines;

/// A run of lines that became a run of another length.
#[derive(Debug, PartialEq, Eq)]
struct Resize {
    /// Its first line in the old file.
    start: usize,
    removed: usize,
    added: usize,
}

#[derive(Debug, Default)]
pub struct Shifts(Vec<Resize>);

impl Shifts {
    /// For a change that cannot be read. No line can be followed through it.
    pub fn unknown() -> Self {
        Self(vec![Resize { start: 0, removed: usize::MAX, added: 0 }])
    }

    pub fn between(old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|text| {
            Vec::from_iter(Lines::of_file(text.as_bytes()).iter().map(|line| line.content))
        });
        let resized =
            changed_runs(&old, &new).into_iter().filter(|it| it.old.len() != it.new.len());
        let resize = |it: Run| Resize {
            start: it.old.start + 1,
            removed: it.old.len(),
            added: it.new.len(),
        };
        Self(resized.map(resize).collect())
    }

    /// Reads one file's part of a diff. Gives the number of lines added and removed as well.
    pub fn read(diff: &str) -> (Self, [usize; 2]) {
        let (mut runs, mut line, mut in_run) = (Vec::<Resize>::new(), 0, false);
        for text in diff.split('\n').skip_while(|text| !text.starts_with("@@ ")) {
            let is_change = text.starts_with(['-', '+']);
            if is_change && !in_run {
                runs.push(Resize { start: line, removed: 0, added: 0 });
            }
            in_run = is_change || (in_run && text.starts_with('\\'));
            match (text.as_bytes().first(), runs.last_mut()) {
                (Some(b'@'), _) => line = first_line(text).unwrap_or(0),
                (Some(b' '), _) => line += 1,
                (Some(b'-'), Some(run)) => (run.removed, line) = (run.removed + 1, line + 1),
                (Some(b'+'), Some(run)) => run.added += 1,
                _ => {}
            }
        }
        let counts = runs.iter().fold([0, 0], |[a, r], run| [a + run.added, r + run.removed]);
        runs.retain(|run| run.added != run.removed);
        (Self(runs), counts)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether both add and remove the same amounts, in the same order.
    pub fn is_like(&self, other: &Self) -> bool {
        let growth = |run: &Resize| run.added.wrapping_sub(run.removed);
        self.0.iter().map(growth).eq(other.0.iter().map(growth))
    }

    /// A line's new number, unless it was in a run that changed its length.
    pub fn follow(&self, line: usize) -> Option<usize> {
        self.0.iter().take_while(|run| run.start <= line).try_fold(line, |now, run| {
            (line - run.start >= run.removed).then(|| now.saturating_add(run.added) - run.removed)
        })
    }
}

/// The old line at which a hunk starts. One with no old lines names the line above it.
fn first_line(header: &str) -> Option<usize> {
    let range = header.strip_prefix("@@ -")?.split(' ').next()?;
    let (start, count) = range.split_once(',').unwrap_or((range, "1"));
    Some(start.parse::<usize>().ok()? + usize::from(count == "0"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_followed_through_every_kind_of_run() {
        let diff = "--- a/f\n+++ b/f\n@@ -1,6 +1,6 @@\n 1\n+new\n 2\n-3\n+three\n 4\n--5\n 6\n";
        let (shifts, counts) = Shifts::read(diff);
        let followed = Vec::from_iter((1..=7).map(|line| shifts.follow(line)));
        assert_eq!(followed, [Some(1), Some(3), Some(4), Some(5), None, Some(6), Some(7)]);
        assert_eq!(counts, [2, 2]);
        assert_eq!(Shifts::unknown().follow(1), None);
    }
}
