//! One operation from the lock to its record: recover, look up the key, plan, write.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Engine;
use crate::journal::record::{Entry, Keyed, MatchRecord, Record};
use crate::journal::{Journal, Settings};
use crate::path::TreePath;
use crate::sys::threads::while_hashing;
use crate::sys::unique_id;
use crate::target::{Held, Job};
use crate::tree::Blob;
use crate::{
    FileId, OperationKind, Plan, PlannedFile, Reason, Receipt, Request, Result, ToolError,
};

/// How many of a refused request's paths are recorded.
pub(super) const MAX_NAMED: usize = 100;

pub(super) const UNFINISHED: &str =
    "an operation is being written or was interrupted, so some files may not be final";

/// The right to write, with every earlier operation finished.
pub(super) struct Turn<'a> {
    engine: &'a Engine,
    pub journal: Journal<'a>,
    _lock: Box<dyn Held + 'a>,
}

impl Engine {
    /// The journal as it is, without the lock.
    pub(super) fn journal(&self) -> Result<Journal<'_>> {
        self.open_journal(false)
    }

    fn open_journal(&self, is_writable: bool) -> Result<Journal<'_>> {
        let config = &self.shared.config;
        Journal::open(
            &*self.shared.store,
            Settings { is_writable, sync: config.sync, content_limit: config.history_bytes },
        )
    }

    pub(super) fn take_turn(&self) -> Result<Turn<'_>> {
        self.shared.check_writable()?;
        self.recover(self.shared.target.lock(self.shared.config.lock_timeout, &self.monitor)?)
    }

    fn recover<'a>(&'a self, lock: Box<dyn Held + 'a>) -> Result<Turn<'a>> {
        let mut journal = self.open_journal(true)?;
        if journal.unfinished().next().is_some() {
            self.shared.target.recover(&mut journal)?;
            journal = self.open_journal(true)?;
        }
        Ok(Turn { engine: self, journal, _lock: lock })
    }

    /// The lock, if this engine may write and nobody holds it. A read never waits for it.
    fn lock_if_free(&self) -> Option<Box<dyn Held + '_>> {
        self.shared.check_writable().ok()?;
        self.shared.target.lock(Duration::ZERO, &self.monitor).ok()
    }

    /// Finishes an interrupted operation before something is read. If its writer is still alive,
    /// or this engine may not write, it gives a warning.
    pub(super) fn recover_for_reading(&self) -> Result<Option<String>> {
        // A journal that cannot be read is no reason to hide the files.
        if !self.journal().is_ok_and(|journal| journal.unfinished().next().is_some()) {
            return Ok(None);
        }
        match self.lock_if_free().map(|lock| self.recover(lock)) {
            Some(Ok(_)) => Ok(None),
            // Only a newer version can recover it.
            Some(Err(error)) if error.reason() == Reason::Unsupported => {
                Ok(Some(error.message().to_owned()))
            }
            Some(Err(error)) => Err(error),
            None => Ok(Some(UNFINISHED.to_owned())),
        }
    }

    /// Keeps a viewed version, so that a request can name it as its `base` after the file changes.
    /// Gives warnings.
    pub(super) fn remember(
        &self,
        path: &TreePath,
        id: &FileId,
        bytes: &[u8],
    ) -> Result<Vec<String>> {
        self.shared.check_writable()?;
        let is_new = self.journal()?.remember(path, id, bytes)?;
        // While a writer is at work the copy goes uncounted, which only delays the next sweep.
        let Some(_lock) = is_new.then(|| self.lock_if_free()).flatten() else {
            return Ok(Vec::new());
        };
        let mut journal = self.open_journal(true)?;
        journal.count_remembered(bytes.len())?;
        journal.sweep(None)
    }

    /// A new record for `options`, which are a request's.
    pub(super) fn record(&self, kind: OperationKind, options: &Request) -> Record {
        let agent = self.shared.config.agent.clone().or_else(|| options.agent.clone());
        Record { agent, message: options.message.clone(), ..Record::new(unique_id(), kind) }
    }
}

impl Turn<'_> {
    /// The first reply for this key, if it has been used.
    pub fn replay(&self, key: Option<&Keyed>) -> Result<Option<Receipt>> {
        key.map_or(Ok(None), |key| self.engine.replay(&self.journal, key))
    }

    pub fn write(
        &mut self,
        record: Record,
        plan: &Plan,
        read: &BTreeMap<TreePath, Option<Blob>>,
    ) -> Result<Receipt> {
        let engine = self.engine;
        let done = plan.undoes.as_deref().map(|id| self.journal.by_id(id)).transpose()?.flatten();
        if let Some(done) = done.filter(|done| done.git.is_some()) {
            return engine.undo_in_git(self, record, (plan, read), &done);
        }
        self.write_with(record, plan, read, |job, journal| engine.shared.target.write(job, journal))
    }

    pub fn write_with(
        &mut self,
        mut record: Record,
        plan: &Plan,
        read: &BTreeMap<TreePath, Option<Blob>>,
        write: impl FnOnce(Job<'_>, &mut Journal<'_>) -> Result<()>,
    ) -> Result<Receipt> {
        let id = record.id.clone();
        let mut warnings = plan.warnings.clone();
        let holds = self.engine.respect_reservations(record.agent.as_deref(), plan.paths())?;
        warnings.extend(holds.into_iter().filter(|hold| !plan.warnings.contains(hold)));
        record.undoes = plan.undoes.clone();
        if let Some(key) = &mut record.key {
            key.matches = plan.matches.iter().cloned().map(MatchRecord::new).collect();
            key.warnings.clone_from(&warnings);
        }
        let job = Job { plan, read, record, monitor: &self.engine.monitor };
        let [old_ids, new_ids] = [PlannedFile::old_id, PlannedFile::new_id]
            .map(|id| move || plan.files.iter().for_each(|file| _ = id(file)));
        let bytes = plan.files.iter().map(PlannedFile::len).sum();
        while_hashing(bytes, &[&old_ids, &new_ids], || write(job, &mut self.journal))?;
        warnings.extend(self.sweep(&id));
        Ok(Receipt { id: Some(id), warnings, ..plan.receipt() })
    }

    /// Drops old content after the operation `id`, and gives warnings. A failure is only one more.
    pub fn sweep(&mut self, id: &str) -> Vec<String> {
        let failed =
            |error: ToolError| format!("old history could not be dropped: {}", error.message());
        self.journal.sweep(Some(id)).unwrap_or_else(|error| vec![failed(error)])
    }

    /// Puts a refusal on record. If even that fails, the refusal is still what the caller needs.
    pub fn refuse(
        &mut self,
        mut record: Record,
        named: impl Iterator<Item = TreePath>,
        error: ToolError,
    ) -> ToolError {
        let last = self.journal.newest_first().next().and_then(Result::ok);
        let is_recorded = last.is_some_and(|last| last.record.id == record.id);
        if !is_recorded && self.journal.unfinished().next().is_none() {
            record.refusal = Some(error.reason().into());
            record.named = named
                .take(MAX_NAMED)
                .map(|path| self.engine.shared.target.root().then(&path))
                .collect();
            record.named.sort();
            record.named.dedup();
            let _ = self.journal.append(Entry::Refused(record));
        }
        error
    }
}
