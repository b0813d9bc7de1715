//! Reads from the files whether an interrupted operation stands, and what has changed since.

use std::collections::{BTreeMap, BTreeSet};

use super::super::failure;
use super::super::git_folder::GitFolder;
use super::{Interrupted, kind_at};
use crate::Result;
use crate::journal::Journal;
use crate::journal::record::{FileRecord, State, Step};
use crate::path::TreePath;
use crate::sys::fs::FileSystem;
use crate::tree::{Blob, Kind};

#[derive(Default)]
pub(super) struct Verdict {
    pub applied: bool,
    /// The paths that someone has changed since. They are left alone, and reported.
    pub changed: BTreeSet<TreePath>,
    /// The paths that someone has already restored.
    pub spared: BTreeSet<TreePath>,
}

/// Which of the operation's two versions a path has. It may be both, or neither.
#[derive(Clone, Copy)]
struct Reading {
    is_old: bool,
    is_new: bool,
}

impl Interrupted<'_> {
    /// Edits stand if all of them arrived.
    pub(super) fn judge_edits(
        &self,
        fs: &dyn FileSystem,
        journal: &Journal<'_>,
    ) -> Result<Verdict> {
        let readings = self.read_paths(fs, journal)?.into_iter();
        let (changed, untouched): (BTreeMap<_, _>, BTreeMap<_, _>) =
            readings.partition(|(_, reading)| !reading.is_old && !reading.is_new);
        let applied = !untouched.is_empty() && untouched.values().all(|reading| reading.is_new);
        Ok(Verdict { applied, changed: changed.into_keys().collect(), spared: BTreeSet::new() })
    }

    /// An operation in git stands if its last act there was done. If not, that part is taken back
    /// here, unless git has moved on since: then every file that is there is left as it is.
    pub(super) fn judge_with_git(
        &self,
        fs: &dyn FileSystem,
        git: &GitFolder,
        journal: &Journal<'_>,
    ) -> Result<Verdict> {
        if git.has_landed()? {
            return Ok(Verdict { applied: true, ..Verdict::default() });
        }
        let is_disturbed = git.is_disturbed()?;
        if !is_disturbed {
            git.take_back()?;
        }
        let mut verdict = Verdict { applied: false, ..self.judge_edits(fs, journal)? };
        let details = journal.details(&git.intent.id).unwrap_or_default();
        for (path, was_placed) in self.touched_paths(fs)? {
            let Some(blob) = file_at(fs, &path)? else { continue };
            let from_top = self.intent.root.then(&path);
            let is_an_edit = self.record.iter().any(|record| !record.files.is_empty());
            let states = details.files.get(&from_top).into_iter().flatten();
            let is: Vec<bool> = states.map(|state| is_state(Some(&blob), state.as_ref())).collect();
            match is[..] {
                _ if is_an_edit && !is_disturbed => {}
                [_, true] if was_placed && !is_disturbed => {}
                [true, _] => _ = verdict.spared.insert(path),
                _ => _ = verdict.changed.insert(path),
            }
        }
        Ok(verdict)
    }

    /// The paths that a step has reached, and whether it put a file there.
    fn touched_paths(&self, fs: &dyn FileSystem) -> Result<BTreeMap<TreePath, bool>> {
        let mut touched = BTreeMap::new();
        for step in &self.intent.steps {
            match step {
                Step::SetAside { path, aside } if kind_at(fs, aside)?.is_some() => {
                    touched.insert(path.clone(), false)
                }
                Step::Place { temporary, path } | Step::Replace { temporary, path, .. }
                    if kind_at(fs, temporary)?.is_none() =>
                {
                    touched.insert(path.clone(), true)
                }
                _ => None,
            };
        }
        Ok(touched)
    }

    fn read_paths(
        &self,
        fs: &dyn FileSystem,
        journal: &Journal<'_>,
    ) -> Result<BTreeMap<TreePath, Reading>> {
        // A replaced file is missing for a moment where there are no hard links.
        let between_renames = self.intent.steps.iter().filter_map(|step| match step {
            Step::Replace { temporary, path, backup } => Some((path, [temporary, backup])),
            _ => None,
        });
        let between_renames: BTreeMap<_, _> = between_renames.collect();
        let mut readings = BTreeMap::new();
        for file in self.record.iter().flat_map(|record| &record.files) {
            for from_top in file.from.iter().chain([&file.path]) {
                let Some(path) = from_top.below(&self.intent.root) else { continue };
                let blob = file_at(fs, &path)?;
                let mut is_old = is_state(
                    blob.as_ref(),
                    file.before.as_ref().filter(|_| from_top == file.old_path()),
                );
                let is_new =
                    is_state(blob.as_ref(), file.after.as_ref().filter(|_| *from_top == file.path));
                match (&blob, between_renames.get(&path)) {
                    (None, Some([temporary, backup])) => {
                        is_old = kind_at(fs, temporary)?.and(kind_at(fs, backup)?).is_some()
                    }
                    (Some(blob), _) if self.in_place.contains(&path) => {
                        is_old |= is_half_rewritten(&blob.bytes, file, journal)
                    }
                    _ => {}
                }
                readings.insert(path, Reading { is_old, is_new });
            }
        }
        Ok(readings)
    }
}

fn file_at(fs: &dyn FileSystem, path: &TreePath) -> Result<Option<Blob>> {
    let is_there = matches!(kind_at(fs, path)?, Some(Kind::File | Kind::Link));
    is_there.then(|| fs.read(path, u64::MAX)).transpose().map_err(failure("read", path))
}

fn is_state(blob: Option<&Blob>, state: Option<&State>) -> bool {
    match (blob, state) {
        (Some(blob), Some(state)) => state.mode.describes(blob.mode) && state.id.is_of(&blob.bytes),
        (blob, state) => blob.is_none() && state.is_none(),
    }
}

/// A rewrite in place that was cut short leaves each byte as one version or the other has it.
fn is_half_rewritten(bytes: &[u8], file: &FileRecord, journal: &Journal<'_>) -> bool {
    journal.before(file).zip(journal.after(file)).is_some_and(|(old, new)| {
        bytes.len() >= old.len().min(new.len())
            && bytes
                .iter()
                .enumerate()
                .all(|(at, byte)| [old.get(at), new.get(at)].contains(&Some(byte)))
    })
}
