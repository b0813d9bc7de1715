//! Takes the lock, recovers from a crash, and records what a write leaves to record.

use std::time::Duration;

use super::{Held, Journaled};
use crate::journal::record::{Entry, Record};
use crate::journal::{self, Journal};
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::{FileId, OperationKind, Reason, Result, ToolError};

pub(super) const UNFINISHED: &str =
    "an operation is being written or was interrupted, so some files may not be final";

/// Holds the work tree's lock. Crash recovery has already run.
pub(crate) struct WriteGuard<'a> {
    pub journal: Journal<'a>,
    backend: &'a Journaled,
    _lock: Box<dyn Held + 'a>,
}

impl Journaled {
    /// The journal as it is, without the lock.
    pub fn journal(&self) -> Result<Journal<'_>> {
        self.open_journal(false)
    }

    fn open_journal(&self, is_writable: bool) -> Result<Journal<'_>> {
        let (sync, content_limit) = (self.settings.sync, self.settings.history_bytes);
        Journal::open(&*self.state, journal::Settings { is_writable, sync, content_limit })
    }

    /// Waits for the lock, and recovers nothing.
    pub fn lock(&self, monitor: &Monitor) -> Result<Box<dyn Held + '_>> {
        self.settings.check_writable()?;
        self.storage.lock(self.settings.lock_timeout, monitor)
    }

    pub fn write_guard(&self, monitor: &Monitor) -> Result<WriteGuard<'_>> {
        self.recover(self.lock(monitor)?)
    }

    fn recover<'a>(&'a self, lock: Box<dyn Held + 'a>) -> Result<WriteGuard<'a>> {
        let mut journal = self.open_journal(true)?;
        if journal.unfinished().next().is_some() {
            if !journal.finish_observed()? {
                self.storage.recover(&mut journal)?;
            }
            journal = self.open_journal(true)?;
        }
        Ok(WriteGuard { journal, backend: self, _lock: lock })
    }

    /// The lock, if this engine may write and nobody holds it. A read never waits for it.
    fn lock_if_free(&self) -> Option<Box<dyn Held + '_>> {
        self.settings.check_writable().ok()?;
        self.storage.lock(Duration::ZERO, &Monitor::default()).ok()
    }

    /// Finishes an interrupted operation before something is read. If its writer is still alive,
    /// or this engine may not write, it gives a warning.
    pub fn recover_for_reading(&self) -> Result<Option<String>> {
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

    /// Keeps a copy of a version of the file at this path from the top. Gives warnings.
    pub(super) fn remember(
        &self,
        path: &TreePath,
        id: &FileId,
        bytes: &[u8],
    ) -> Result<Vec<String>> {
        self.settings.check_writable()?;
        let is_new = self.journal()?.remember(path, id, bytes)?;
        // While a writer is at work the copy goes uncounted, which only delays the next sweep.
        let Some(_lock) = is_new.then(|| self.lock_if_free()).flatten() else {
            return Ok(Vec::new());
        };
        let mut journal = self.open_journal(true)?;
        journal.count_remembered(bytes.len())?;
        journal.sweep(None)
    }
}

impl WriteGuard<'_> {
    /// Drops old content after the operation `id`, and gives warnings. A failure is only one more.
    pub(super) fn sweep(&mut self, id: &str) -> Vec<String> {
        let failed =
            |error: ToolError| format!("old history could not be dropped: {}", error.message());
        self.journal.sweep(Some(id)).unwrap_or_else(|error| vec![failed(error)])
    }

    /// Puts a refusal on record. If even that fails, the refusal is still what the caller needs.
    pub(super) fn record_refusal(&mut self, record: Record) {
        let is_undo = matches!(record.kind(), OperationKind::Undo | OperationKind::Rewind);
        let is_skipped = match self.journal.newest_first().next() {
            // One that was rolled back is on record already.
            Some(last) => last.is_ok_and(|last| last.record.id == record.id),
            // An `undo` in the wrong folder must not leave a `.gixedit` there to mark a root.
            None => {
                is_undo
                    && self
                        .backend
                        .state
                        .folder()
                        .is_some_and(|it| it.ends_with(crate::path::STATE_FOLDER))
            }
        };
        if !is_skipped && self.journal.unfinished().next().is_none() {
            let _ = self.journal.append(Entry::Refused(record));
        }
    }
}
