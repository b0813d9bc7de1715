//! Ends an operation that failed or was killed, as all-old or all-new.
//!
//! It goes by what is on disk and not by how far anything got, so it can be interrupted and run
//! again.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};

use serde::Serialize;

use super::failure;
use crate::fs::FileSystem;
use crate::journal::Journal;
use crate::journal::record::{Entry, FileRecord, Intent, Record, State, Step};
use crate::path::TreePath;
use crate::tree::{Blob, Kind};
use crate::{Reason, Result, ToolError};

/// What the journal says of its unfinished operation.
#[derive(Default)]
pub(super) struct Interrupted {
    pub intent: Intent,
    record: Option<Record>,
    in_place: Vec<TreePath>,
    applied: Option<bool>,
}

/// A path that is neither as the operation found it nor as it meant to leave it.
#[derive(Serialize)]
struct Conflict {
    path: TreePath,
    /// Where those two versions are saved.
    old: Option<String>,
    new: Option<String>,
}

/// Which of the operation's two versions a path has. It may be both, or neither.
#[derive(Clone, Copy)]
struct Reading<'a> {
    file: &'a FileRecord,
    is_old: bool,
    is_new: bool,
}

impl Interrupted {
    pub fn of(journal: &Journal<'_>) -> Self {
        let mut interrupted = Self::default();
        for entry in journal.unfinished().cloned() {
            match entry {
                Entry::Begin(intent) => interrupted.intent = intent,
                Entry::Ready(record) => interrupted.record = Some(record),
                Entry::InPlace(path) => interrupted.in_place.push(path),
                Entry::End { applied } => interrupted.applied = Some(applied),
                _ => {}
            }
        }
        interrupted
    }

    /// Keeps the operation if all of it arrived, and otherwise takes it back.
    pub fn settle(&self, fs: &dyn FileSystem, journal: &mut Journal<'_>) -> Result<()> {
        if self.applied.is_some() {
            return self.clean_up(fs, journal);
        }
        let readings = self.read_paths(fs, journal)?;
        let is_changed = |reading: &Reading<'_>| !reading.is_old && !reading.is_new;
        let (changed, untouched): (BTreeMap<_, _>, BTreeMap<_, _>) =
            readings.into_iter().partition(|(_, r)| is_changed(r));
        let conflicts =
            changed.iter().map(|(path, reading)| self.keep_both(fs, path, reading.file, journal));
        let conflicts = conflicts.collect::<Result<Vec<_>>>()?;
        let applied = !untouched.is_empty() && untouched.values().all(|reading| reading.is_new);
        if !applied {
            let begun = if self.record.is_some() { self.intent.steps.len() } else { 0 };
            self.take_back(fs, begun, &changed.into_keys().collect(), journal)?;
        }
        if journal.is_synced() {
            sync_folders(fs, &self.intent.steps)?;
        }
        journal.append(Entry::End { applied })?;
        let cleaned = Self::of(journal).clean_up(fs, journal);
        let Some(first) = conflicts.first() else { return cleaned };
        let message = format!(
            "an interrupted operation was {}, but {} had changed since and was left alone; its \
             old and intended versions are saved (see `data.conflicts`); this call did nothing \
             else, so send it again",
            if applied { "completed" } else { "taken back" },
            first.path,
        );
        let error =
            ToolError::new(Reason::RecoveryConflict, message).with_data("path", &first.path);
        Err(error
            .with_data("operation", self.record.as_ref().map(|record| &record.id))
            .with_data("conflicts", conflicts))
    }

    /// For an operation whose whole root is gone.
    pub fn abandon(&self, journal: &mut Journal<'_>) -> Result<()> {
        if self.applied.is_none() {
            journal.append(Entry::End { applied: false })?;
        }
        journal.append(Entry::Clean)
    }

    /// Takes back an operation that failed in this process after `begun` steps.
    pub fn roll_back(
        &self,
        fs: &dyn FileSystem,
        begun: usize,
        journal: &mut Journal<'_>,
    ) -> Result<()> {
        self.take_back(fs, begun, &BTreeSet::new(), journal)?;
        if journal.is_synced() {
            sync_folders(fs, &self.intent.steps)?;
        }
        // Every file is old again, so this order is safe, and a full disk may need the room.
        let removed = self.remove_temporaries(fs);
        if journal.append(Entry::End { applied: false }).is_ok() && removed {
            let _ = journal.append(Entry::Clean);
        }
        Ok(())
    }

    /// Removes what an ended operation left behind. A file that cannot be removed blocks nothing.
    pub fn clean_up(&self, fs: &dyn FileSystem, journal: &mut Journal<'_>) -> Result<()> {
        if !self.remove_temporaries(fs) {
            self.remove_temporaries(fs);
        }
        if journal.is_synced() {
            sync_folders(fs, &self.intent.steps)?;
        }
        for folder in self.intent.prune.iter().filter(|_| self.applied == Some(true)) {
            if kind_at(fs, folder).is_ok_and(|kind| kind == Some(Kind::Folder)) {
                let _ = fs.remove_folder(folder);
            }
        }
        journal.append(Entry::Clean)
    }

    fn remove_temporaries(&self, fs: &dyn FileSystem) -> bool {
        let names = self.intent.steps.iter().flat_map(|step| match step {
            Step::SetAside { aside: name, .. } | Step::Place { temporary: name, .. } => {
                [Some(name), None]
            }
            Step::Replace { temporary, backup, .. } => [Some(temporary), Some(backup)],
            Step::RemoveFolder(_) | Step::CreateFolder(_) => [None, None],
        });
        // A journal that came with someone else's files must not be able to remove others.
        let temporaries = names.flatten().filter(|name| name.name().starts_with(".gixedit-"));
        temporaries
            .filter(|name| {
                fs.remove_file(name).is_err_and(|error| error.kind() != ErrorKind::NotFound)
            })
            .count()
            == 0
    }

    fn read_paths(
        &self,
        fs: &dyn FileSystem,
        journal: &Journal<'_>,
    ) -> Result<BTreeMap<TreePath, Reading<'_>>> {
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
                let is_there = matches!(kind_at(fs, &path)?, Some(Kind::File | Kind::Link));
                let blob = is_there
                    .then(|| fs.read(&path, u64::MAX))
                    .transpose()
                    .map_err(failure("read", &path))?;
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
                readings.insert(path, Reading { file, is_old, is_new });
            }
        }
        Ok(readings)
    }

    fn keep_both(
        &self,
        fs: &dyn FileSystem,
        path: &TreePath,
        file: &FileRecord,
        journal: &mut Journal<'_>,
    ) -> Result<Conflict> {
        // What was set aside is about to go, and after a power loss it may be the only old copy.
        let set_aside = || {
            self.intent.steps.iter().filter(|step| step.path() == path).find_map(
                |step| match step {
                    Step::SetAside { aside, .. } | Step::Replace { backup: aside, .. } => {
                        Some(fs.read(aside, u64::MAX).ok()?.bytes.to_vec())
                    }
                    _ => None,
                },
            )
        };
        let old = file.before.as_ref().and_then(|_| journal.before(file).or_else(set_aside));
        let (path, id) =
            (self.intent.root.then(path), self.record.as_ref().map_or("", |record| &record.id));
        let versions = [("old", old), ("new", journal.after(file))];
        let [old, new] = versions.map(|(label, bytes)| {
            bytes
                .map(|bytes| journal.keep_for_conflict(&path, &format!("{id}.{label}"), &bytes))
                .transpose()
        });
        Ok(Conflict { old: old?, new: new?, path })
    }

    /// Reverses whichever of the first `begun` steps were done, but not on the `spared` paths.
    fn take_back(
        &self,
        fs: &dyn FileSystem,
        begun: usize,
        spared: &BTreeSet<TreePath>,
        journal: &Journal<'_>,
    ) -> Result<()> {
        for step in
            self.intent.steps[..begun].iter().rev().filter(|step| !spared.contains(step.path()))
        {
            let (path, kind) = (step.path(), kind_at(fs, step.path())?);
            let exists = |name| kind_at(fs, name).map(|kind| kind.is_some());
            let result = match step {
                Step::Replace { .. } if self.in_place.contains(path) => {
                    self.restore_in_place(fs, path, journal)
                }
                Step::Replace { temporary, backup, .. }
                    if exists(backup)? && !(kind.is_some() && exists(temporary)?) =>
                {
                    fs.rename(backup, path)
                }
                Step::Place { temporary, .. }
                    if matches!(kind, Some(Kind::File | Kind::Link)) && !exists(temporary)? =>
                {
                    fs.rename(path, temporary)
                }
                Step::CreateFolder(_) if kind == Some(Kind::Folder) => match fs.remove_folder(path)
                {
                    Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => Ok(()),
                    removed => removed,
                },
                Step::RemoveFolder(_) if kind.is_none() && is_reachable(fs, path)? => {
                    fs.create_folder(path)
                }
                Step::SetAside { aside, .. } if exists(aside)? => match kind {
                    None if is_reachable(fs, path)? => fs.rename(aside, path),
                    // Someone's file has taken its place, so it stays beside that, under a lasting
                    // name.
                    _ => fs.rename(
                        aside,
                        &aside.parent().join(&format!("{}.orig{}", path.name(), aside.name()))?,
                    ),
                },
                _ => Ok(()),
            };
            result.map_err(failure("restore", path))?;
        }
        Ok(())
    }

    fn restore_in_place(
        &self,
        fs: &dyn FileSystem,
        path: &TreePath,
        journal: &Journal<'_>,
    ) -> io::Result<()> {
        let file =
            self.record.as_ref().and_then(|record| record.file(&self.intent.root.then(path)));
        let old = file
            .and_then(|file| journal.before(file))
            .ok_or_else(|| io::Error::other("its old bytes cannot be read from the journal"))?;
        if *fs.read(path, u64::MAX)?.bytes == old { Ok(()) } else { fs.overwrite(path, &old, true) }
    }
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

/// Whether only real folders lead to `path`. Half way through, one of them may still be a link.
fn is_reachable(fs: &dyn FileSystem, path: &TreePath) -> Result<bool> {
    for folder in path.ancestors().collect::<Vec<_>>().iter().rev() {
        if fs
            .stat(folder)
            .map_err(failure("look at", folder))?
            .is_none_or(|stat| stat.kind != Kind::Folder)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn kind_at(fs: &dyn FileSystem, path: &TreePath) -> Result<Option<Kind>> {
    let stat = if is_reachable(fs, path)? {
        fs.stat(path).map_err(failure("look at", path))?
    } else {
        None
    };
    Ok(stat.map(|stat| stat.kind))
}

/// Makes the changes to every folder that `steps` touch durable.
pub(super) fn sync_folders(fs: &dyn FileSystem, steps: &[Step]) -> Result<()> {
    for folder in steps
        .iter()
        .flat_map(|step| step.path().ancestors().chain([TreePath::default()]))
        .collect::<BTreeSet<_>>()
    {
        if kind_at(fs, &folder)? == Some(Kind::Folder) {
            fs.sync_folder(&folder).map_err(failure("flush", &folder))?;
        }
    }
    Ok(())
}
