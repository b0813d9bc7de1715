//! Tells which of an operation's two versions a file holds.

use std::collections::BTreeMap;

use super::super::cleanup::kind_at;
use super::super::spelling;
use super::Recovery;
use crate::Result;
use crate::journal::Journal;
use crate::journal::record::{FileRecord, Record, State, Step};
use crate::pair::Pair;
use crate::path::TreePath;
use crate::sys::fs::failure;
use crate::tree::{Blob, Kind};

/// What a name holds. It may be both versions, or neither.
#[derive(Clone)]
pub(super) struct Reading {
    pub is_old: bool,
    pub is_new: bool,
    /// A step has begun to change it, and not finished.
    pub is_torn: bool,
    /// Whether there is anything at all, even a folder.
    pub exists: bool,
}

impl Reading {
    /// Whether it is someone else's doing.
    pub fn is_foreign(&self) -> bool {
        !(self.is_old || self.is_new || self.is_torn)
    }
}

/// What each path from the top held before the operation, and was to hold after it.
pub(super) fn states_of(
    record: &Record,
    journal: &Journal<'_>,
) -> BTreeMap<TreePath, Pair<Option<State>>> {
    let mut states = BTreeMap::<_, Pair<_>>::new();
    for file in &record.files {
        // One path can be where one file is moved from and another is made.
        if let Some(before) = &file.before {
            states.entry(file.old_path().clone()).or_default().old = Some(before.clone());
        }
        if let Some(after) = &file.after {
            states.entry(file.path.clone()).or_default().new = Some(after.clone());
        }
    }
    if record.files.is_empty() {
        let checked_out = journal.details(&record.id).unwrap_or_default().files;
        states.extend(checked_out);
    }
    states
}

impl Recovery<'_> {
    /// The file or link at `name`.
    pub(super) fn blob_at(&self, name: &TreePath) -> Result<Option<Blob>> {
        let fs = self.cleanup.fs;
        let is_there = matches!(kind_at(fs, name)?, Some(Kind::File | Kind::Link));
        is_there.then(|| fs.read(name, u64::MAX)).transpose().map_err(failure("read", name))
    }

    pub(super) fn exists(&self, name: &TreePath) -> Result<bool> {
        Ok(kind_at(self.cleanup.fs, name)?.is_some())
    }

    /// Compares a file, or the lack of one, with the two versions of `path`.
    pub(super) fn compare(&self, blob: Option<&Blob>, path: &TreePath) -> Reading {
        let is = |state: &Option<State>| match (blob, state) {
            (Some(blob), Some(state)) => {
                state.mode.describes(blob.mode) && state.id.is_of(&blob.bytes)
            }
            (blob, state) => blob.is_none() && state.is_none(),
        };
        let is = self.states.get(path).map(|states| states.as_ref().map(is)).unwrap_or_default();
        Reading { is_old: is.old, is_new: is.new, is_torn: false, exists: blob.is_some() }
    }

    /// What is at `path` itself.
    pub(super) fn read(&self, path: &TreePath, journal: &Journal<'_>) -> Result<Reading> {
        let blob = self.blob_at(path)?;
        let mut reading = self.compare(blob.as_ref(), path);
        let Some(blob) = blob else { return Ok(Reading { exists: self.exists(path)?, ..reading }) };
        // Where letter case is ignored, a file that only changes its case answers to both paths.
        let entry = spelling::look_up(self.cleanup.fs, path).map_err(failure("look at", path))?;
        if entry.is_some_and(|entry| entry.name != path.name()) {
            let absent = self.compare(None, path);
            reading.is_old |= absent.is_old;
            reading.is_new |= absent.is_new;
        }
        reading.is_torn = reading.is_foreign()
            && self.in_place.contains(path)
            && self.file(path).is_some_and(|file| is_half_rewritten(&blob.bytes, file, journal));
        Ok(reading)
    }

    /// Reads every path that the operation's edits change.
    pub(super) fn read_edited(&self, journal: &Journal<'_>) -> Result<BTreeMap<TreePath, Reading>> {
        let mut readings = BTreeMap::new();
        if self.record.as_ref().is_some_and(|record| !record.files.is_empty()) {
            for path in self.states.keys() {
                readings.insert(path.clone(), self.read(path, journal)?);
            }
        }
        for step in &self.cleanup.intent.steps {
            let Step::Replace { path, .. } = step else { continue };
            let Some(reading) = readings.get_mut(path) else { continue };
            reading.is_torn |= !reading.exists && self.is_between_renames(step)?;
        }
        Ok(readings)
    }

    /// Whether a missing file is one that is being replaced where there are no hard links.
    pub(super) fn is_between_renames(&self, step: &Step) -> Result<bool> {
        step.temporaries().try_fold(true, |all, name| Ok(all && self.exists(name)?))
    }

    /// The record of the edit that changes `path`, or moves it away.
    pub(super) fn file(&self, path: &TreePath) -> Option<&FileRecord> {
        let (record, path) = (self.record.as_ref()?, self.cleanup.intent.root.then(path));
        let edited = record.file(&path).filter(|file| file.before.is_some() && file.from.is_none());
        edited.or_else(|| record.files.iter().find(|file| file.from.as_ref() == Some(&path)))
    }
}

/// A rewrite in place that was cut short leaves each byte as one version or the other has it.
fn is_half_rewritten(bytes: &[u8], file: &FileRecord, journal: &Journal<'_>) -> bool {
    journal.before(file).zip(journal.after(file)).is_some_and(|(old, new)| {
        let is_either = |(at, byte)| [old.get(at), new.get(at)].contains(&Some(byte));
        bytes.len() >= old.len().min(new.len()) && bytes.iter().enumerate().all(is_either)
    })
}
