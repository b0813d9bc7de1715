//! One operation from the lock to its record: recover, look up the key, plan, write.

use std::collections::BTreeMap;

use super::Engine;
use crate::journal::record::{Entry, Keyed, Record};
use crate::journal::{Journal, Settings};
use crate::path::TreePath;
use crate::sys::threads::while_hashing;
use crate::sys::unique_id;
use crate::target::{Held, Job};
use crate::tree::Blob;
use crate::{OperationKind, Plan, PlannedFile, Receipt, Request, Result, ToolError};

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
        let lock = self.shared.target.lock(self.shared.config.lock_timeout, &self.monitor)?;
        let mut journal = self.open_journal(true)?;
        if journal.unfinished().next().is_some() {
            self.shared.target.recover(&mut journal)?;
            journal = self.open_journal(true)?;
        }
        Ok(Turn { engine: self, journal, _lock: lock })
    }

    /// Finishes an interrupted operation before something is read. If it may not, it gives a
    /// warning.
    pub(super) fn recover_for_reading(&self) -> Result<Option<String>> {
        // A journal that cannot be read is no reason to hide the files.
        if !self.journal().is_ok_and(|journal| journal.unfinished().next().is_some()) {
            return Ok(None);
        }
        if self.shared.config.read_only {
            return Ok(Some(UNFINISHED.to_owned()));
        }
        self.take_turn().map(|_| None)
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
            (key.matches, key.warnings) = (plan.matches.clone(), warnings.clone());
        }
        let job = Job { plan, read, record, monitor: &self.engine.monitor };
        let [old_ids, new_ids] = [PlannedFile::old_id, PlannedFile::new_id]
            .map(|id| move || plan.files.iter().for_each(|file| _ = id(file)));
        let bytes = plan.files.iter().map(PlannedFile::len).sum();
        while_hashing(bytes, &[&old_ids, &new_ids], || write(job, &mut self.journal))?;
        warnings.extend(self.sweep());
        Ok(Receipt { id: Some(id), warnings, ..plan.receipt() })
    }

    /// Drops old content past the limit. A failure to is only a warning.
    pub fn sweep(&mut self) -> Option<String> {
        let error = self.journal.sweep().err()?;
        Some(format!("old history could not be dropped: {}", error.message()))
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
            record.refusal = Some(error.reason());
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
