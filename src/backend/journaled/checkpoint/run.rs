//! Records what other programs changed since a checkpoint, as one operation.
//!
//! Operations that were recorded meanwhile are replayed on the checkpoint's files. What still
//! differs from the present is the programs' doing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Opened;
use crate::backend::journaled::Journaled;
use crate::diff::merge::merge;
use crate::id::HashKind;
use crate::journal::checkpoint::{Digest, Manifest, Node, Version};
use crate::journal::record::{FileRecord, Record, State};
use crate::monitor::Monitor;
use crate::pair::Pair;
use crate::path::{TreePath, some_of};
use crate::tree::{Blob, Kind, Mode};
use crate::{FileId, OperationKind, Outcome, PlannedFile, Reason, Receipt, Result};

impl Journaled {
    /// Records the changes since the checkpoint `start` that no operation accounts for.
    pub fn record_run(
        &self,
        start: &str,
        label: Option<&str>,
        monitor: &Monitor,
    ) -> Result<Receipt> {
        let mut guard = self.write_guard(monitor)?;
        let (mut record, root) =
            (self.settings.record(OperationKind::Run, label), self.storage.root());
        let (files, mut warnings) = {
            let (journal, tracked) = (&guard.journal, self.tracked());
            let then = Opened::new(start, journal, tracked.as_ref())?;
            let now = self.present(&then.manifest, journal, tracked.as_ref(), monitor)?;
            let mut replay = Replay::new(&then)?;
            let differences = then.manifest.compare(&now);
            let is_made =
                |sides: &Pair<Node>| sides.new == Node::Folder && !sides.old.is_left_out();
            let made = differences.iter().filter(|(_, sides)| is_made(sides)).map(|it| it.0);
            record.folders = made.filter(|it| !replay.folders.contains(*it)).cloned().collect();
            let paths = differences.into_keys().chain(replay.files.keys().cloned());
            let mut files = Vec::new();
            for path in BTreeSet::from_iter(paths) {
                files.extend(self.unrecorded_change(&path, &mut replay, &now)?);
            }
            let mut warnings = self.omissions(&[&then.manifest, &now], |_| true);
            warnings.extend(replay.warnings(root));
            (files, warnings)
        };
        // It is too late to keep the command off another agent's paths.
        let paths = files.iter().map(|file| root.then(&file.path)).collect();
        let reserved = self.respect_reservations(record.agent.as_deref(), paths);
        warnings.extend(reserved.unwrap_or_else(|error| {
            vec![format!("the run changed what it should not have: {}", error.message())]
        }));
        let id = record.id.clone();
        guard.journal.append_observed(record, &files, root)?;
        warnings.extend(guard.sweep(&id));
        let diff = files.iter().map(PlannedFile::diff).collect();
        let files = files.iter().map(PlannedFile::summary).collect();
        Ok(Receipt { id: Some(id), files, warnings, diff, ..Receipt::empty() })
    }

    /// How the file at this path from the top differs from what the operations would have left.
    fn unrecorded_change(
        &self,
        path: &TreePath,
        replay: &mut Replay<'_>,
        now: &Manifest,
    ) -> Result<Option<PlannedFile>> {
        let found = now.node(path);
        let is_known = !found.is_left_out() && !replay.start.manifest.node(path).is_left_out();
        let Some(shown) = path.below(&now.root).filter(|_| is_known) else { return Ok(None) };
        let (expected, found) = (replay.take(path), found.file());
        let is_as_expected = match (&expected, &found) {
            (Some(expected), Some(found)) => {
                expected.id == found.id.file_id() && expected.mode.describes(found.mode)
            }
            (expected, found) => expected.is_none() && found.is_none(),
        };
        if is_as_expected {
            return Ok(None);
        }
        let mut before = None;
        if let Some(expected) = expected {
            let Some(bytes) = replay.bytes(path, &expected)? else {
                replay.lost.push(shown);
                return Ok(None);
            };
            let kept = found.map(|it| it.mode).filter(|&mode| expected.mode.describes(mode));
            before = Some(Blob::new(bytes.into(), kept.unwrap_or(expected.mode)));
        }
        let after = found.map(|_| self.read_if_there(&shown)).transpose()?.flatten();
        let is_sensitive = self.policy.sensitive.covers(&shown);
        let mut file =
            PlannedFile::between(shown, None, Pair::new(before, after), self.storage.hash_kind());
        file.is_sensitive = is_sensitive;
        Ok(Some(file).filter(PlannedFile::is_a_change))
    }
}

/// A checkpoint's files with the operations since then applied. Paths are from the top.
struct Replay<'a> {
    start: &'a Opened<'a>,
    /// Those that an operation changed.
    files: BTreeMap<TreePath, Option<Expected>>,
    /// The folders that an operation made.
    folders: BTreeSet<TreePath>,
    /// The files in which an operation's change and the run's cannot be told apart.
    mixed: BTreeSet<TreePath>,
    /// The changed files, from the root, whose earlier content is gone.
    lost: Vec<TreePath>,
}

/// What a file would be if only recorded operations had touched it.
struct Expected {
    id: FileId,
    mode: Mode,
    source: Source,
}

enum Source {
    Checkpoint(Version),
    /// It is what this operation left.
    Edit(Box<FileRecord>),
    Checkout,
    Merged(Vec<u8>),
}

impl<'a> Replay<'a> {
    fn new(start: &'a Opened<'a>) -> Result<Self> {
        let mut since = Vec::new();
        for finished in start.journal.newest_first() {
            let finished = finished?;
            if finished.record.id == start.id {
                break;
            }
            since.extend((finished.outcome == Outcome::Applied).then_some(finished.record));
        }
        let (files, folders, mixed, lost) = Default::default();
        let mut replay = Self { start, files, folders, mixed, lost };
        since.into_iter().rev().for_each(|record| replay.apply(record));
        Ok(replay)
    }

    /// Says which of the run's changes are not recorded.
    fn warnings(&self, root: &TreePath) -> impl Iterator<Item = String> {
        let mixed = Vec::from_iter(self.mixed.iter().filter_map(|path| path.below(root)));
        let mixed = (!mixed.is_empty()).then(|| {
            format!(
                "another operation also changed {}, so some of the run's changes there are not \
                 recorded; checkpoint {} has what was there before",
                some_of(&mixed),
                self.start.id
            )
        });
        let lost = (!self.lost.is_empty()).then(|| {
            format!("not recorded, as their earlier content is gone: {}", some_of(&self.lost))
        });
        mixed.into_iter().chain(lost)
    }

    fn take(&mut self, path: &TreePath) -> Option<Expected> {
        self.files.insert(path.clone(), None).unwrap_or_else(|| {
            let version = self.start.manifest.node(path).file()?;
            let (id, mode) = (version.id.file_id(), version.mode);
            Some(Expected { id, mode, source: Source::Checkpoint(version) })
        })
    }

    fn apply(&mut self, record: Record) {
        self.folders.extend(record.folders);
        // All files leave before any arrives, since one may take another's place.
        let found = Vec::from_iter(record.files.iter().map(|file| self.take(file.old_path())));
        for (file, found) in record.files.into_iter().zip(found) {
            let path = file.path.clone();
            let result = self.edited(found, file);
            self.files.insert(path, result);
        }
        let details = record.git.and_then(|_| self.start.journal.details(&record.id));
        for (path, Pair { old, new }) in details.into_iter().flat_map(|details| details.files) {
            if self.take(&path).map(|it| it.id) != old.map(|it| it.id) {
                self.note_mixed(&path);
            }
            let left = |State { id, mode, .. }| Expected { id, mode, source: Source::Checkout };
            self.files.insert(path, new.map(left));
        }
    }

    /// Makes one operation's change to what was `found`, which lacks the run's changes so far.
    fn edited(&mut self, found: Option<Expected>, file: FileRecord) -> Option<Expected> {
        let is_untouched = found.as_ref().map(|it| &it.id) == file.before.as_ref().map(|it| &it.id);
        let merged = found.as_ref().filter(|_| !is_untouched).and_then(|it| self.merged(it, &file));
        if !is_untouched && merged.is_none() {
            self.note_mixed(file.old_path());
        }
        let State { id, mode, .. } = file.after.clone()?;
        let keeps_mode = file.before.as_ref().is_some_and(|before| before.mode == mode);
        let kept = found.map(|it| it.mode).filter(|it| keeps_mode && it.kind() == mode.kind());
        let mode = kept.unwrap_or(mode);
        Some(match merged {
            Some(bytes) => {
                let id = FileId::of(HashKind::of_id(id.as_str()), &bytes);
                Expected { id, mode, source: Source::Merged(bytes) }
            }
            None => Expected { id, mode, source: Source::Edit(file.into()) },
        })
    }

    fn merged(&self, found: &Expected, file: &FileRecord) -> Option<Vec<u8>> {
        let modes = [found.mode, file.before.as_ref()?.mode, file.after.as_ref()?.mode];
        let are_files = modes.iter().all(|mode| mode.kind() == Kind::File);
        let base = self.start.journal.before(file).filter(|_| are_files)?;
        let splices = self.start.journal.splices(file, false, base.len())?;
        merge(&base, &splices, &[], &self.bytes(file.old_path(), found).ok()??).ok()
    }

    fn note_mixed(&mut self, path: &TreePath) {
        self.mixed.extend((!self.start.manifest.node(path).is_left_out()).then(|| path.clone()));
    }

    /// `None` if they are no longer to be had.
    fn bytes(&self, path: &TreePath, expected: &Expected) -> Result<Option<Vec<u8>>> {
        Ok(match &expected.source {
            Source::Checkpoint(version) => match self.start.read(path, version) {
                Err(error) if error.reason() == Reason::Expired => None,
                read => Some(Arc::unwrap_or_clone(read?.bytes)),
            },
            Source::Edit(file) => self.start.journal.after(file),
            Source::Checkout => {
                self.start.objects.as_ref().and_then(|it| it.blob(&Digest::of(&expected.id)))
            }
            Source::Merged(bytes) => Some(bytes.clone()),
        })
    }
}
