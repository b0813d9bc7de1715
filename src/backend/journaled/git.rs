//! Runs a git command on the work tree: takes the locks, and commits the update that it gives.

use std::collections::BTreeSet;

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

const MAX_REPACKS: usize = 10;

impl Journaled {
    /// Where the files are on disk, if they are.
    pub fn layout(&self) -> Option<&Layout> {
        Some(&self.worktree.as_ref()?.layout)
    }

    /// The work tree, if it is a repository's.
    pub(super) fn in_repository(&self) -> Result<&Worktree> {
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
        let worktree = self.in_repository()?;
        let status =
            self.despite_repacks(|repo| worktree.workspace(&repo, &self.policy)?.status())?;
        Ok(Status { warnings, ..status })
    }

    pub(super) fn changes(
        &self,
        revision: Option<&str>,
        scope: &mut Scope<'_>,
    ) -> Result<Vec<PlannedFile>> {
        let worktree = self.in_repository()?;
        self.despite_repacks(|repo| worktree.workspace(&repo, &self.policy)?.diff(revision, scope))
    }

    pub fn checkout(&self, asked: &Checkout, monitor: &Monitor) -> Result<CheckedOut> {
        let command = |workspace: &mut Workspace<'_>, _: &Journal<'_>| {
            if !self.settings.hooks {
                workspace.warnings.extend(workspace.repo.hook_warnings(&["post-checkout"]));
            }
            workspace.checkout(asked)
        };
        if asked.dry_run {
            let Prepared { reply, mut warnings, .. } = self.rehearse(command)?;
            warnings.extend(self.journal()?.unfinished().next().map(|_| UNFINISHED.to_owned()));
            return Ok(CheckedOut { warnings, ..reply });
        }
        let (id, mut done) = self.run(OperationKind::Checkout, None, monitor, command)?;
        if self.settings.hooks {
            done.warnings.extend(self.after_checkout(asked, &done, monitor));
        }
        Ok(CheckedOut { id: Some(id), warnings: done.warnings, ..done.reply })
    }

    /// Runs a command that has no edits as one operation, from the lock to its record. Gives its id.
    pub fn run<T>(
        &self,
        kind: OperationKind,
        message: Option<&str>,
        monitor: &Monitor,
        command: impl Fn(&mut Workspace<'_>, &Journal<'_>) -> Result<Prepared<T>>,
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
            Some(done) => workspace.undo(done, journal, job.plan.on_clash),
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
        command: impl Fn(&mut Workspace<'_>, &Journal<'_>) -> Result<Prepared<T>>,
    ) -> Result<Prepared<T>> {
        let (worktree, timeout) = (self.in_repository()?, self.settings.lock_timeout);
        self.despite_repacks(|repo| {
            let mut lock = worktree.lock_index(&repo, &record.id, timeout, monitor, journal)?;
            let mut workspace = worktree.workspace(&repo, &self.policy)?;
            let mut prepared = self.admit(command(&mut workspace, lock.journal)?)?;
            if let Some(update) = &mut prepared.update {
                lock.write(&mut workspace, update, record.clone(), edits)?;
            }
            Ok(prepared)
        })
    }

    /// Runs `work` again if it misses an object, which `git repack` may just have moved. Objects
    /// are read before anything is put in place, so a try that fails so has changed nothing.
    fn despite_repacks<T>(&self, mut work: impl FnMut(Repo) -> Result<T>) -> Result<T> {
        let mut packs = None;
        for _ in 0..MAX_REPACKS {
            let repo = self.repo()?;
            let folder = repo.gix.objects.store_ref().path().join("pack");
            let error = match work(repo) {
                Err(error) if crate::git::is_missing_object(&error) => error,
                result => return result,
            };
            let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
            let now = BTreeSet::from_iter(
                entries.map(|it| (it.file_name(), it.metadata().and_then(|it| it.modified()).ok())),
            );
            if packs.replace(now.clone()) == Some(now) {
                return Err(error);
            }
        }
        Err(ToolError::new(Reason::Locked, "git keeps repacking the objects; try again"))
    }

    /// Runs a command as a dry run: with no lock, and with new objects kept in memory.
    fn rehearse<T>(
        &self,
        command: impl Fn(&mut Workspace<'_>, &Journal<'_>) -> Result<Prepared<T>>,
    ) -> Result<Prepared<T>> {
        self.despite_repacks(|repo| {
            let repo = repo.for_dry_run()?;
            let mut workspace = self.in_repository()?.workspace(&repo, &self.policy)?;
            let prepared = self.admit(command(&mut workspace, &self.journal()?)?)?;
            prepared.update.iter().try_for_each(|update| repo.check_objects(update))?;
            Ok(prepared)
        })
    }

    /// Refuses an update to a path that another agent has reserved.
    fn admit<T>(&self, prepared: Prepared<T>) -> Result<Prepared<T>> {
        let paths = prepared.update.iter().flat_map(|update| update.paths()).cloned().collect();
        let mut warnings = self.respect_reservations(None, paths)?;
        warnings.extend(prepared.warnings);
        Ok(Prepared { warnings, ..prepared })
    }
}
