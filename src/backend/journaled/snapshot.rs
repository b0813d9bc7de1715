//! A journaled backend as one call finds it.

use std::cell::OnceCell;

use super::Journaled;
use super::guard::{UNFINISHED, WriteGuard};
use super::recorded::JournalRecord;
use crate::Advice::TargetABranch;
use crate::backend::{
    Access, Backend, Files, Job, Lookup, Operations, Recorded, Snapshot, Written,
};
use crate::error::refuse;
use crate::journal::record::{MatchRecord, Record};
use crate::journal::{Finished, Journal};
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::plan::History;
use crate::plan::Scope;
use crate::sys::threads::while_hashing;
use crate::tree::Tree;
use crate::{FileId, Outcome, PlannedFile, Receipt, Result};

/// How many versions a miss is tried in, and how many bytes may be rebuilt for that.
const MAX_VERSIONS: usize = 8;
const BUDGET: u64 = 32 << 20;
/// A larger file is not copied merely for being looked at.
const MAX_REMEMBERED: usize = 16 << 20;

pub(super) struct JournalSnapshot<'a> {
    backend: &'a Journaled,
    access: Access,
    /// Only a write has it.
    guard: Option<WriteGuard<'a>>,
    /// Any other call opens the journal when it first needs it.
    unlocked: OnceCell<Result<Journal<'a>>>,
    /// Why a read did not recover an unfinished operation.
    warning: Option<String>,
}

impl<'a> JournalSnapshot<'a> {
    pub fn open(backend: &'a Journaled, access: Access, monitor: &Monitor) -> Result<Self> {
        let (guard, warning) = match access {
            Access::Write => (Some(backend.write_guard(monitor)?), None),
            Access::Read => (None, backend.recover_for_reading()?),
            Access::DryRun => (None, None),
        };
        Ok(Self { backend, access, guard, unlocked: OnceCell::new(), warning })
    }

    fn journal(&self) -> Result<&Journal<'a>> {
        match &self.guard {
            Some(guard) => Ok(&guard.journal),
            None => {
                self.unlocked.get_or_init(|| self.backend.journal()).as_ref().map_err(Clone::clone)
            }
        }
    }

    fn recorded<'s>(
        &'s self,
        finished: impl Iterator<Item = Result<Finished>> + 's,
    ) -> Result<Operations<'s>> {
        let (journal, target) = (self.journal()?, self.backend.storage.name());
        Ok(Box::new(finished.map(move |finished| {
            let (outcome, record) = finished.map(|it| (it.outcome, it.record.into()))?;
            Ok(Box::new(JournalRecord { journal, target, record, outcome }) as _)
        })))
    }

    /// The operation that the job undoes, if that changed git's own files. An undo of several
    /// leaves those alone.
    fn undone_in_git(&self, job: &Job<'_>) -> Result<Option<std::rc::Rc<Record>>> {
        let Some(id) = job.plan.undoes.as_ref().filter(|_| job.record.since.is_none()) else {
            return Ok(None);
        };
        Ok(self.journal()?.by_id(id)?.filter(|done| done.git.is_some()))
    }
}

impl Snapshot for JournalSnapshot<'_> {
    fn ready(&self) -> Result<Vec<String>> {
        if self.backend.is_bare {
            refuse!(
                Protected,
                "this is a bare repository, whose files no request may touch; {TargetABranch}"
            );
        }
        Ok(Vec::from_iter(match (self.access == Access::DryRun).then(|| self.journal()) {
            Some(Ok(journal)) => journal.unfinished().next().map(|_| UNFINISHED.to_owned()),
            Some(Err(error)) => Some(error.message().to_owned()),
            None => self.warning.clone(),
        }))
    }

    fn files(&self) -> Result<&dyn Files> {
        Ok(self)
    }

    fn changes(&self, revision: Option<&str>, scope: &mut Scope<'_>) -> Result<Vec<PlannedFile>> {
        self.backend.changes(revision, scope)
    }

    fn find(&self, lookup: Lookup<'_>) -> Result<Option<Box<dyn Recorded + '_>>> {
        let (journal, target) = (self.journal()?, self.backend.storage.name());
        let applied = match lookup {
            Lookup::Any(id) | Lookup::Applied(id) => journal.by_id(id)?,
            Lookup::Key(key) => journal.by_key(key)?,
        };
        match (applied, lookup) {
            (Some(record), _) => Ok(Some(Box::new(JournalRecord {
                journal,
                target,
                record,
                outcome: Outcome::Applied,
            }))),
            // Only applied operations are in the index.
            (None, Lookup::Any(id)) => self
                .operations()?
                .find(|it| it.as_ref().map_or(true, |it| it.operation().id == id))
                .transpose(),
            (None, _) => Ok(None),
        }
    }

    fn operations(&self) -> Result<Operations<'_>> {
        self.recorded(self.journal()?.newest_first())
    }

    fn operations_before(&self, id: &str) -> Result<Option<Operations<'_>>> {
        self.journal()?.before_id(id)?.map(|earlier| self.recorded(earlier)).transpose()
    }

    fn write(&mut self, job: &Job<'_>) -> Result<Option<Written>> {
        let (backend, plan, mut record) = (self.backend, job.plan, job.record.clone());
        let paths = plan.paths().map(|path| backend.root().then(path)).collect();
        let mut warnings = backend.respect_reservations(record.agent.as_deref(), paths)?;
        if let Some(key) = &mut record.key {
            key.matches = plan.matches.iter().cloned().map(MatchRecord::new).collect();
            key.warnings = plan.warnings.clone();
            key.warnings.extend(warnings.iter().filter(|it| !plan.warnings.contains(it)).cloned());
        }
        let undone = self.undone_in_git(job)?;
        let journal = self.guard.as_mut().map(|guard| &mut guard.journal);
        // A dry run is not to hash what nobody may ask for.
        let bytes = journal.as_ref().map_or(0, |_| plan.files.iter().map(PlannedFile::len).sum());
        let [old_ids, new_ids] = [PlannedFile::old_id, PlannedFile::new_id]
            .map(|id| move || plan.files.iter().for_each(|file| _ = id(file)));
        let mut written = while_hashing(bytes, &[&old_ids, &new_ids], || match journal {
            journal if job.commits || undone.is_some() => {
                backend.write_with_git(job, record, undone.as_deref(), journal)
            }
            Some(journal) => {
                backend.storage.write(job, record, journal).map(|()| Written::default())
            }
            None => Ok(Written::default()),
        })?;
        warnings.append(&mut written.warnings);
        warnings.extend(self.guard.iter_mut().flat_map(|guard| guard.sweep(&job.record.id)));
        Ok(Some(Written { id: job.record.id.clone(), warnings, ..written }))
    }

    fn finish(self: Box<Self>, record: Record, result: Result<Receipt>) -> Result<Receipt> {
        if let Some(mut guard) = self.guard.filter(|_| result.is_err()) {
            guard.record_refusal(record);
        }
        result
    }

    fn remember(&self, path: &TreePath, id: &FileId, bytes: &[u8]) -> Vec<String> {
        let (backend, is_small) = (self.backend, bytes.len() <= MAX_REMEMBERED);
        // Without the copy, a later `base` is only unknown, so a failure must not cost the view.
        let kept = is_small.then(|| backend.remember(&backend.root().then(path), id, bytes).ok());
        kept.flatten().unwrap_or_default()
    }
}

impl Files for JournalSnapshot<'_> {
    fn tree(&self) -> &dyn Tree {
        &*self.backend.storage
    }

    fn history(&self) -> &dyn History {
        self
    }
}

/// Earlier versions come from the journal, and then from git's objects.
impl History for JournalSnapshot<'_> {
    fn version(&self, path: &TreePath, prefix: &str) -> Option<Vec<u8>> {
        let (storage, root) = (&self.backend.storage, self.backend.root());
        let kind = storage.hash_kind();
        let recorded =
            self.journal().ok().and_then(|it| it.version(&root.then(path), prefix, kind));
        recorded.or_else(|| {
            let in_git = if self.backend.may_read_any(root) {
                storage.stored(prefix)
            } else {
                storage.committed(path)
            };
            in_git.filter(|bytes| FileId::of(kind, bytes).has_prefix(prefix))
        })
    }

    fn earlier<'a>(&'a self, path: &'a TreePath) -> Box<dyn Iterator<Item = Vec<u8>> + 'a> {
        let from_top = self.backend.root().then(path);
        let recorded = self.journal().map(|journal| journal.earlier_versions(from_top, BUDGET));
        let committed = std::iter::once_with(|| self.backend.storage.committed(path)).flatten();
        Box::new(recorded.into_iter().flatten().take(MAX_VERSIONS).chain(committed))
    }
}

#[cfg(not(feature = "git"))]
impl Journaled {
    fn changes(&self, _: Option<&str>, _: &mut Scope<'_>) -> Result<Vec<PlannedFile>> {
        refuse!(Unsupported, "comparing with a revision needs the `git` feature")
    }

    fn write_with_git(
        &self,
        _: &Job<'_>,
        _: Record,
        _: Option<&Record>,
        _: Option<&mut Journal<'_>>,
    ) -> Result<Written> {
        refuse!(Unsupported, "undoing an operation in git needs the `git` feature")
    }
}
