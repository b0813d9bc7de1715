//! One operation in git, from the locks to its record, and the undo of one.

use std::collections::BTreeMap;

use crate::engine::turn::{Turn, UNFINISHED};
use crate::error::refuse;
use crate::git::{Repo, Update, Workspace};
use crate::journal::Journal;
use crate::journal::record::Record;
use crate::path::TreePath;
use crate::target::worktree::Worktree;
use crate::tree::Blob;
use crate::{
    Change, Engine, FileChange, OperationKind, Plan, Reason, Receipt, Request, Result, ToolError,
};

/// What a command makes of the repository: what to write, if anything, and its own answer.
pub(super) trait Decide<T>:
    FnOnce(&mut Workspace<'_>, &Journal<'_>) -> Result<(Option<Update>, T)>
{
}

impl<T, F: FnOnce(&mut Workspace<'_>, &Journal<'_>) -> Result<(Option<Update>, T)>> Decide<T>
    for F
{
}

pub(super) struct Decided<T> {
    pub update: Option<Update>,
    pub answer: T,
    pub warnings: Vec<String>,
}

impl Engine {
    /// Writes `plan`, the undo of the edits in `done`, together with the undo of its part in git.
    pub(in crate::engine) fn undo_in_git(
        &self,
        turn: &mut Turn<'_>,
        record: Record,
        (plan, read): (&Plan, &BTreeMap<TreePath, Option<Blob>>),
        done: &Record,
    ) -> Result<Receipt> {
        let plan = Plan { checked_out: Vec::new(), warnings: Vec::new(), ..plan.clone() };
        self.write_in_git(
            turn,
            record,
            &plan,
            read,
            |workspace: &mut Workspace<'_>, journal: &Journal<'_>| undo(workspace, journal, done),
        )
    }

    /// Adds to `plan` what the undo of `done` would do in git.
    pub(in crate::engine) fn plan_undo_in_git(&self, plan: &mut Plan, done: &Record) -> Result<()> {
        let decided =
            self.dry_run_in_git(|workspace: &mut Workspace<'_>, journal: &Journal<'_>| {
                undo(workspace, journal, done)
            })?;
        plan.checked_out = decided.update.map(|update| self.files_of(&update)).unwrap_or_default();
        plan.warnings = decided.warnings;
        Ok(())
    }

    /// One operation that has no edits, from the lock to its record. Gives its id.
    pub(super) fn operate_in_git<T>(
        &self,
        kind: OperationKind,
        message: Option<&str>,
        decide: impl Decide<T>,
    ) -> Result<(String, Decided<T>)> {
        self.worktree()?.check_in_repository()?;
        let mut turn = self.take_turn()?;
        let record = Record {
            message: message.map(str::to_owned),
            ..self.record(kind, &Request::default())
        };
        match self.transact(&mut turn.journal, record.clone(), None, decide) {
            Ok(mut decided) => {
                decided.warnings.extend(turn.sweep(&record.id));
                Ok((record.id, decided))
            }
            Err(error) => {
                let paths = error.data::<Vec<TreePath>>("paths").unwrap_or_default();
                let named = paths.iter().filter_map(|path| path.below(self.shared.target.root()));
                Err(turn.refuse(record, named, error))
            }
        }
    }

    /// A plan and a change in git as one operation.
    pub(super) fn write_in_git(
        &self,
        turn: &mut Turn<'_>,
        record: Record,
        plan: &Plan,
        read: &BTreeMap<TreePath, Option<Blob>>,
        decide: impl Decide<()>,
    ) -> Result<Receipt> {
        let (mut update, mut warnings) = (None, Vec::new());
        let mut receipt = turn.write_with(record, plan, read, |job, journal| {
            let edits = Some(&job).filter(|_| !plan.files.is_empty());
            Decided { update, warnings, .. } =
                self.transact(journal, job.record.clone(), edits, decide)?;
            if update.is_none() { self.shared.target.write(job, journal) } else { Ok(()) }
        })?;
        receipt.warnings.extend(warnings);
        receipt.files.extend(update.iter().flat_map(|update| self.files_of(update)));
        Ok(Receipt { commit: update.and_then(|update| update.record.commit()), ..receipt })
    }

    fn transact<T>(
        &self,
        journal: &mut Journal<'_>,
        mut record: Record,
        edits: Option<&crate::target::Job<'_>>,
        decide: impl Decide<T>,
    ) -> Result<Decided<T>> {
        let (worktree, repo, id) = (self.worktree()?, self.repo()?, record.id.clone());
        let waiting = (self.shared.config.lock_timeout, &self.monitor);
        worktree.with_index_locked(&repo, &id, waiting, journal, |locked| {
            let mut workspace = worktree.workspace(&repo, &self.shared.policy)?;
            let mut decided = self.decide(&mut workspace, locked.journal, decide)?;
            if let Some(update) = &mut decided.update {
                let summary = update
                    .refs
                    .message
                    .as_deref()
                    .map(|line| line.trim_start_matches("checkout: "));
                record.message = record.message.take().or(summary.map(str::to_owned));
                locked.write(&mut workspace, update, record, edits)?;
            }
            Ok(decided)
        })
    }

    pub(super) fn dry_run_in_git<T>(&self, decide: impl Decide<T>) -> Result<Decided<T>> {
        let (repo, journal) = (self.repo()?.for_dry_run()?, self.journal()?);
        let mut workspace = self.worktree()?.workspace(&repo, &self.shared.policy)?;
        let mut decided = self.decide(&mut workspace, &journal, decide)?;
        decided.update.iter().try_for_each(|update| repo.check_objects(update))?;
        decided.warnings.extend(journal.unfinished().next().map(|_| UNFINISHED.to_owned()));
        Ok(decided)
    }

    fn decide<T>(
        &self,
        workspace: &mut Workspace<'_>,
        journal: &Journal<'_>,
        decide: impl Decide<T>,
    ) -> Result<Decided<T>> {
        let (update, answer) = decide(workspace, journal)?;
        let paths =
            update.iter().flat_map(Update::paths).filter_map(|path| path.below(workspace.root));
        let paths: Vec<TreePath> = paths.collect();
        let mut warnings =
            self.respect_reservations(self.shared.config.agent.as_deref(), paths.iter())?;
        warnings.append(&mut workspace.warnings);
        Ok(Decided { update, answer, warnings })
    }

    /// A checkout computes no diff, so no lines are counted.
    pub(super) fn files_of(&self, update: &Update) -> Vec<FileChange> {
        let written: std::collections::BTreeSet<_> =
            update.clearing.writes.iter().map(|(path, _)| path).collect();
        let files = update.details.files.iter().filter_map(|(path, states)| {
            let [before, after] = states.each_ref().map(|state| Some(state.as_ref()?.id.clone()));
            let change = Change::of(before.is_some(), written.contains(path), false);
            Some(FileChange {
                path: self.shown(path)?,
                change,
                from: None,
                before,
                after,
                added: 0,
                removed: 0,
            })
        });
        files.collect()
    }

    pub(super) fn shown(&self, from_top: &TreePath) -> Option<String> {
        from_top.below(self.shared.target.root()).map(|path| path.to_string())
    }

    pub(super) fn repo(&self) -> Result<Repo> {
        self.worktree()?.open_repo(self.shared.config.allow_programs)
    }

    pub(super) fn worktree(&self) -> Result<&Worktree> {
        let worktree = self.shared.target.as_worktree().filter(|_| self.attached.is_none());
        worktree.ok_or_else(|| ToolError::new(Reason::NoRepository, "this engine has no work tree"))
    }
}

fn undo(
    workspace: &mut Workspace<'_>,
    journal: &Journal<'_>,
    done: &Record,
) -> Result<(Option<Update>, ())> {
    let Some((git, details)) = done.git.as_ref().zip(journal.details(&done.id)) else {
        refuse!(Expired, "what operation {} changed was dropped from the history", done.id);
    };
    let update = workspace
        .undo(git, &details, journal)
        .map_err(|error| error.with_data("operation", &done.id))?;
    Ok((Some(update), ()))
}
