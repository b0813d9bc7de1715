//! A plan in parts, of which a person can choose some.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Plan, PlannedFile, check};
use crate::error::refuse;
use crate::text::charset::Charset;
use crate::tree::Kind;
use crate::{Change, Match, Result};

/// What one edit does at one place, or a change that cannot be divided, such as a file's move.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// The file's path from the root. If there are several, the first one's.
    pub path: String,
    /// This part alone, as `git diff` would print it.
    pub diff: String,
}

/// A part, by indexes into the plan's files.
enum Piece {
    /// Files that can only change together.
    Files(Vec<usize>),
    /// Some splices of a file.
    Splices(usize, Range<usize>),
}

impl Plan {
    /// The parts that [`select`](Self::select) chooses from, by file and line.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = Part> {
        self.pieces().into_iter().map(|piece| match piece {
            Piece::Files(files) => Part {
                path: self.files[files[0]].path().to_owned(),
                diff: files.iter().map(|&file| self.files[file].diff()).collect(),
            },
            Piece::Splices(file, range) => {
                let file = self.files[file].only(range);
                Part { path: file.path().to_owned(), diff: file.diff().to_owned() }
            }
        })
    }

    /// The plan of only some [`parts`](Self::parts), counted from 0. Its syntax is checked anew.
    ///
    /// ```
    /// use gixedit::{Edit, Engine, Request};
    ///
    /// let engine = Engine::in_memory([("f", "a\nb\n")])?;
    /// let edits = [Edit::replace("f", "a", "A"), Edit::replace("f", "b", "B")];
    /// engine.apply_plan(&engine.prepare(&Request::new(edits))?.select([1])?)?;
    /// assert_eq!(engine.read("f")?, b"a\nB\n");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn select(&self, parts: impl IntoIterator<Item = usize>) -> Result<Self> {
        if self.undoes.is_some() {
            refuse!(Unsupported, "an operation is undone whole or not at all");
        }
        let pieces = self.pieces();
        let mut chosen = vec![None::<Vec<usize>>; self.files.len()];
        for part in BTreeSet::from_iter(parts) {
            match pieces.get(part) {
                None => refuse!(OutOfRange, "the plan has {} parts, counted from 0", pieces.len()),
                Some(Piece::Splices(file, range)) => {
                    chosen[*file].get_or_insert_default().extend(range.clone());
                }
                Some(Piece::Files(files)) => {
                    for &file in files {
                        chosen[file] = Some(Vec::from_iter(0..self.files[file].splices.len()));
                    }
                }
            }
        }
        let mut plan = Self { files: Vec::new(), matches: Vec::new(), ..self.clone() };
        for (file, splices) in self.files.iter().zip(chosen) {
            let Some(splices) = splices else { continue };
            let matches = self.matches.iter().filter(|it| it.path == file.path());
            if splices.len() == file.splices.len() {
                plan.matches.extend(matches.cloned());
                plan.files.push(file.clone());
                continue;
            }
            let file = file.only(splices);
            let lines = Vec::from_iter(file.splices().iter().map(|splice| splice.start.line));
            plan.matches
                .extend(matches.filter(|it| lines.iter().any(|&at| covers(it, at))).cloned());
            plan.warnings.extend(check::syntax(self.request.check, [&file].into_iter())?);
            plan.files.extend(file.is_a_change().then_some(file));
        }
        plan.matches.sort_by_key(|it| it.edit);
        Ok(plan)
    }

    fn pieces(&self) -> Vec<Piece> {
        let mut matches = HashMap::<&str, Vec<&Match>>::new();
        self.matches.iter().for_each(|it| matches.entry(&it.path).or_default().push(it));
        let mut pieces = Vec::new();
        for files in self.dependent_files() {
            let file = &self.files[files[0]];
            if files.len() == 1 && is_divisible(file) {
                let runs = runs(file, matches.remove(file.path()).unwrap_or_default());
                pieces.extend(runs.into_iter().map(|run| Piece::Splices(files[0], run)));
            } else {
                pieces.push(Piece::Files(files));
            }
        }
        pieces
    }

    /// Groups the files of which one takes another's path, or that of its folder.
    fn dependent_files(&self) -> Vec<Vec<usize>> {
        let paths = self.files.iter().enumerate().flat_map(|(index, file)| {
            file.from.iter().chain([&file.path]).map(move |path| (path, index))
        });
        let owners: HashMap<_, _> = paths.clone().collect();
        // Each file leads to an earlier one of its group, or to itself.
        let mut leaders = Vec::from_iter(0..self.files.len());
        let leader = |leaders: &[usize], mut file: usize| {
            while leaders[file] != file {
                file = leaders[file];
            }
            file
        };
        for (path, file) in paths {
            for &other in path.ancestors().chain([path.clone()]).filter_map(|it| owners.get(&it)) {
                let [a, b] = [file, other].map(|file| leader(&leaders, file));
                leaders[a.max(b)] = a.min(b);
            }
        }
        let mut groups = vec![Vec::new(); self.files.len()];
        (0..self.files.len()).for_each(|file| groups[leader(&leaders, file)].push(file));
        groups.retain(|group| !group.is_empty());
        groups
    }
}

/// In other encodings, a splice may hold half a character.
fn is_divisible(file: &PlannedFile) -> bool {
    file.change() == Change::Modified
        && file.before.as_ref().map(|blob| blob.mode) == file.mode
        && file.mode.is_some_and(|mode| mode.kind() == Kind::File)
        && file.old_charset() == Charset::Utf8
}

fn covers(found: &Match, line: usize) -> bool {
    (found.lines[0]..=found.lines[1]).contains(&line)
}

/// Cuts a file's splices into runs that each start on one line, or within one match.
fn runs(file: &PlannedFile, mut matches: Vec<&Match>) -> Vec<Range<usize>> {
    matches.sort_by_key(|it| it.lines);
    let (mut matches, mut runs, mut last_line) =
        (matches.iter().peekable(), Vec::<Range<usize>>::new(), 0);
    for (index, splice) in file.splices().iter().enumerate() {
        let line = splice.start.line;
        match runs.last_mut().filter(|_| line <= last_line) {
            Some(run) => run.end += 1,
            None => runs.push(index..index + 1),
        }
        last_line = last_line.max(line);
        while let Some(found) = matches.next_if(|it| it.lines[0] <= line) {
            last_line = last_line.max(found.lines[1]);
        }
    }
    runs
}
