//! Runs a git command on the work tree: takes the locks, and commits the update that it gives.

use super::Journaled;
use super::guard::UNFINISHED;
use super::worktree::Worktree;
use crate::backend::{Backend, Job, Written};
use crate::git::{Prepared, Repo, Workspace};
use crate::journal::Journal;
use crate::journal::record::Record;
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::plan::Scope;
use crate::sys::fs::layout::Layout;
use crate::{CheckedOut, Checkout, OperationKind, PlannedFile, Reason, Result, Status, ToolError};

impl Journaled {
    /// Where the files are on disk, if they are.
    pub fn layout(&self) -> Option<&Layout> {
        Some(&self.worktree.as_ref()?.layout)
    }

    /// The work tree, if it is a repository's.
    fn in_repository(&self) -> Result<&Worktree> {
        let missing = || ToolError::new(Reason::NoRepository, "this engine has no work tree");
        let worktree = self.worktree.as_deref().ok_or_else(missing)?;
        worktree.check_in_repository().map(|()| worktree)
    }

    pub fn check_in_repository(&self) -> Result<()> {
        self.in_repository().map(drop)
    }

    pub fn repo(&self) -> Result<Repo> {
        self.in_repository()?.open_repo(self.settings.allow_programs)
    }

    pub fn status(&self) -> Result<Status> {
        let warnings = self.recover_for_reading()?.into_iter().collect();
        let status = self.in_repository()?.workspace(&self.repo()?, &self.policy)?.status()?;
        Ok(Status { warnings, ..status })
    }

    pub(super) fn changes(
        &self,
        revision: Option<&str>,
        scope: &mut Scope<'_>,
    ) -> Result<Vec<PlannedFile>> {
        self.in_repository()?.workspace(&self.repo()?, &self.policy)?.diff(revision, scope)
    }

    pub fn checkout(&self, asked: &Checkout, monitor: &Monitor) -> Result<CheckedOut> {
        let command = |workspace: &mut Workspace<'_>, _: &Journal<'_>| workspace.checkout(asked);
        if asked.dry_run {
            let Prepared { reply, mut warnings, .. } = self.rehearse(command)?;
            warnings.extend(self.journal()?.unfinished().next().map(|_| UNFINISHED.to_owned()));
            return Ok(CheckedOut { warnings, ..reply });
        }
        let (id, Prepared { reply, warnings, .. }) =
            self.run(OperationKind::Checkout, None, monitor, command)?;
        Ok(CheckedOut { id: Some(id), warnings, ..reply })
    }

    /// Runs a command that has no edits as one operation, from the lock to its record. Gives its id.
    pub fn run<T>(
        &self,
        kind: OperationKind,
        message: Option<&str>,
        monitor: &Monitor,
        command: impl FnOnce(&mut Workspace<'_>, &Journal<'_>) -> Result<Prepared<T>>,
    ) -> Result<(String, Prepared<T>)> {
        self.in_repository()?;
        let mut guard = self.write_guard(monitor)?;
        let record = self.settings.record(kind, message);
        match self.transact(record.clone(), None, &mut guard.journal, monitor, command) {
            Ok(mut prepared) => {
                prepared.warnings.extend(guard.sweep(&record.id));
                Ok((record.id, prepared))
            }
            Err(error) => {
                let named =
                    error.details().paths.iter().flatten().flat_map(|it| TreePath::parse(it));
                guard.record_refusal(
                    record.refused(error.reason(), named.filter(|it| it.is_inside(self.root()))),
                );
                Err(error)
            }
        }
    }

    /// Writes a job together with its commit, or with the undo of `undone`'s part in git. Without
    /// a `journal` it is a dry run.
    pub(super) fn write_with_git(
        &self,
        job: &Job<'_>,
        record: Record,
        undone: Option<&Record>,
        journal: Option<&mut Journal<'_>>,
    ) -> Result<Written> {
        let command = |workspace: &mut Workspace<'_>, journal: &Journal<'_>| match undone {
            Some(done) => workspace.undo(done, journal),
            None => workspace.commit_plan(job.plan, &job.commit_text(self.root())),
        };
        let Prepared { update, warnings, .. } = match journal {
            Some(journal) => {
                let edits = Some(job).filter(|_| !job.plan.files.is_empty());
                let prepared =
                    self.transact(record.clone(), edits, journal, job.monitor, command)?;
                // `HEAD` has the result already, so there are only the files to write.
                if prepared.update.is_none() {
                    self.storage.write(job, record, journal)?;
                }
                prepared
            }
            None => self.rehearse(command)?,
        };
        let checked_out = update.iter().flat_map(|update| update.files(self.root())).collect();
        let commit = update.and_then(|update| update.record.commit());
        Ok(Written { commit, checked_out, warnings, ..Written::default() })
    }

    fn transact<T>(
        &self,
        record: Record,
        edits: Option<&Job<'_>>,
        journal: &mut Journal<'_>,
        monitor: &Monitor,
        command: impl FnOnce(&mut Workspace<'_>, &Journal<'_>) -> Result<Prepared<T>>,
    ) -> Result<Prepared<T>> {
        let (worktree, repo) = (self.in_repository()?, self.repo()?);
        let mut lock =
            worktree.lock_index(&repo, &record.id, self.settings.lock_timeout, monitor, journal)?;
        let mut workspace = worktree.workspace(&repo, &self.policy)?;
        let mut prepared = self.admit(command(&mut workspace, lock.journal)?)?;
        if let Some(update) = &mut prepared.update {
            lock.write(&mut workspace, update, record, edits)?;
        }
        Ok(prepared)
    }

    /// Runs a command as a dry run: with no lock, and with new objects kept in memory.
    fn rehearse<T>(
        &self,
        command: impl FnOnce(&mut Workspace<'_>, &Journal<'_>) -> Result<Prepared<T>>,
    ) -> Result<Prepared<T>> {
        let repo = self.repo()?.for_dry_run()?;
        let mut workspace = self.in_repository()?.workspace(&repo, &self.policy)?;
        let prepared = self.admit(command(&mut workspace, &self.journal()?)?)?;
        prepared.update.iter().try_for_each(|update| repo.check_objects(update))?;
        Ok(prepared)
    }

    /// Refuses an update to a path that another agent has reserved.
    fn admit<T>(&self, prepared: Prepared<T>) -> Result<Prepared<T>> {
        let paths = prepared.update.iter().flat_map(|update| update.paths()).cloned().collect();
        let mut warnings = self.respect_reservations(None, paths)?;
        warnings.extend(prepared.warnings);
        Ok(Prepared { warnings, ..prepared })
    }
}
