//! Files that are a map from paths to bytes.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, TryLockError};
use std::time::Duration;

use super::{Held, Sighted, Storage};
use crate::backend::Job;
use crate::error::refuse;
use crate::journal::{Journal, record};
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::sys::lock;
use crate::tree::{Blob, Entry, Kind, Mode, Stamp, Tree};
use crate::{Limits, Result, Stage};

type Files = BTreeMap<TreePath, Blob>;

pub(crate) struct Memory {
    files: RwLock<Files>,
    writer: Mutex<()>,
    root: TreePath,
}

impl Memory {
    pub fn new(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Result<Self> {
        let files = files.into_iter().map(|(path, bytes)| {
            Ok((TreePath::parse(&path)?, Blob::new(bytes.into(), Mode::File(0o644))))
        });
        let files: Files = files.collect::<Result<_>>()?;
        if let Some(both) =
            files.keys().flat_map(TreePath::ancestors).find(|folder| files.contains_key(folder))
        {
            refuse!(Malformed, "{both} cannot be both a file and a folder");
        }
        Ok(Self { files: RwLock::new(files), writer: Mutex::default(), root: TreePath::default() })
    }

    /// A panic elsewhere cannot leave the map half changed, so a poisoned lock is still good.
    fn files(&self) -> RwLockReadGuard<'_, Files> {
        self.files.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Tree for Memory {
    fn entry(&self, path: &TreePath) -> Result<Option<Entry>> {
        let files = self.files();
        let folder = || path.descendants_in(&files).next().map(|_| Kind::Folder);
        let kind = files.get(path).map(|blob| blob.mode.kind()).or_else(folder);
        Ok(kind.map(|kind| Entry { name: path.name().to_owned(), kind }))
    }

    fn read(&self, path: &TreePath, limits: &Limits) -> Result<Blob> {
        let Some(blob) = self.files().get(path).cloned() else {
            refuse!(NoFile, "{path} does not exist");
        };
        limits.check_file_size(blob.bytes.len() as u64)?;
        Ok(blob)
    }

    fn shared(&self) -> Option<&(dyn Tree + Sync)> {
        Some(self)
    }

    fn list(&self, folder: &TreePath) -> Result<Vec<Entry>> {
        let files = self.files();
        let entries = folder.descendants_in(&files).map(|(path, blob)| {
            match path.ancestors().find(|above| above.parent() == *folder) {
                Some(child) => Entry { name: child.name().to_owned(), kind: Kind::Folder },
                None => Entry { name: path.name().to_owned(), kind: blob.mode.kind() },
            }
        });
        let mut entries: Vec<Entry> = entries.collect();
        entries.dedup();
        Ok(entries)
    }
}

impl Storage for Memory {
    fn name(&self) -> &'static str {
        "memory"
    }

    fn root(&self) -> &TreePath {
        &self.root
    }

    fn survey(&self, folder: &TreePath) -> Result<Vec<Sighted>> {
        let (entries, files) = (self.list(folder)?, self.files());
        let sighted = entries.into_iter().map(|Entry { name, kind }| {
            let blob = files.get(&folder.join(&name)?);
            let (mode, size) =
                blob.map_or((Mode::File(0), 0), |it| (it.mode, it.bytes.len() as u64));
            Ok(Sighted { name, kind, mode, stamp: Stamp { size, ..Stamp::default() } })
        });
        sighted.collect()
    }

    /// Only this process can hold the lock, and never for long, so any time-out but zero is endless.
    fn lock(&self, timeout: Duration, _monitor: &Monitor) -> Result<Box<dyn Held + '_>> {
        if timeout.is_zero() && matches!(self.writer.try_lock(), Err(TryLockError::WouldBlock)) {
            refuse!(Locked, "another thread is writing; try again");
        }
        Ok(Box::new(lock(&self.writer)))
    }

    fn write(
        &self,
        job: &Job<'_>,
        record: record::Record,
        journal: &mut Journal<'_>,
    ) -> Result<()> {
        let Job { plan, monitor, .. } = job;
        let mut written = Vec::new();
        for (done, file) in plan.files.iter().enumerate() {
            monitor.step(Stage::Writing, done, plan.files.len())?;
            let mode = file.mode.map(|mode| match mode {
                Mode::New { executable } => Mode::File(0o644).with_executable(executable),
                existing => existing,
            });
            written.extend(
                mode.map(|mode| (file.path.clone(), Blob::new(file.to_vec().into(), mode))),
            );
        }
        monitor.step(Stage::Writing, plan.files.len(), plan.files.len())?;
        journal.append(record::Entry::Begin(record::Intent::default()))?;
        journal.append_ready(record, &plan.files, &self.root)?;
        journal.append(record::Entry::End { applied: true })?;
        let mut files = self.files.write().unwrap_or_else(PoisonError::into_inner);
        for file in &plan.files {
            files.remove(file.from.as_ref().unwrap_or(&file.path));
        }
        files.extend(written);
        journal.append(record::Entry::Clean)
    }

    /// The map changes in one step, right after the operation's end is recorded.
    fn recover(&self, journal: &mut Journal<'_>) -> Result<()> {
        if !journal.unfinished().any(|entry| matches!(entry, record::Entry::End { .. })) {
            journal.append(record::Entry::End { applied: false })?;
        }
        journal.append(record::Entry::Clean)
    }
}
