//! Checkout, branch, status and commit on the work tree, and their undo.

use std::collections::BTreeMap;

use super::Engine;
use super::commits::message::describe;
use super::turn::{Turn, UNFINISHED};
use crate::error::refuse;
use crate::git::{Repo, Transition, Update, Workspace};
use crate::journal::Journal;
use crate::journal::record::{Keyed, Record};
use crate::path::TreePath;
use crate::target::worktree::Worktree;
use crate::tree::Blob;
use crate::{
    Branch, Buffers, Change, CheckedOut, Checkout, Committed, FileChange, OperationKind,
    PathChange, Plan, Reason, Receipt, Request, Result, Status, ToolError,
};

/// What a command makes of the repository: what to write, if anything, and its own answer.
trait Decide<T>: FnOnce(&mut Workspace<'_>, &Journal<'_>) -> Result<(Option<Update>, T)> {}

impl<T, F: FnOnce(&mut Workspace<'_>, &Journal<'_>) -> Result<(Option<Update>, T)>> Decide<T>
    for F
{
}

struct Decided<T> {
    update: Option<Update>,
    answer: T,
    warnings: Vec<String>,
}

impl Engine {
    /// Switches branch or restores paths, as `git checkout` would: all of it lands, or none.
    ///
    /// Whatever git would destroy is saved first, and [`undo`](Self::undo) takes all of it back.
    ///
    /// ```no_run
    /// use gixedit::{Checkout, Engine, Reason};
    ///
    /// let engine = Engine::open(".")?;
    /// match engine.checkout(&Checkout::new("main")) {
    ///     Ok(done) => println!("{}", done.message),
    ///     Err(error) if error.reason() == Reason::LocalChanges => {
    ///         println!("in the way: {:?}", error.data::<Vec<String>>("paths"));
    ///     }
    ///     Err(error) => return Err(error),
    /// }
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn checkout(&self, asked: &Checkout) -> Result<CheckedOut> {
        self.try_checkout(asked).map_err(|error| {
            let (reason, is_recoverable) = (error.reason(), error.is_recoverable());
            let message =
                format!("failed to checkout branch/ref '{}': {}", asked.name(), error.message());
            error.recast(reason, message).with_recoverable(is_recoverable)
        })
    }

    fn try_checkout(&self, asked: &Checkout) -> Result<CheckedOut> {
        asked.validate()?;
        if asked.force && !self.shared.config.allow_force {
            refuse!(Denied, "the host does not allow `force`");
        }
        let decide = |workspace: &mut Workspace<'_>, _: &Journal<'_>| {
            let (transition, lines) = workspace.checkout(asked)?;
            Ok((Some(workspace.prepare(transition)?), lines))
        };
        let (id, decided) = match asked.dry_run {
            true => (None, self.dry_run_in_git(decide)?),
            false => {
                let (id, decided) = self.operate_in_git(OperationKind::Checkout, None, decide)?;
                (Some(id), decided)
            }
        };
        let Decided { update: Some(update), answer: lines, warnings } = decided else {
            refuse!(Bug, "a checkout has nothing to write");
        };
        let [_, head] = &update.refs.head;
        let files = self
            .files_of(&update)
            .into_iter()
            .map(|FileChange { path, change, .. }| PathChange { path, change });
        Ok(CheckedOut {
            id,
            message: format!(
                "Successfully checked out branch/ref '{}'.\nOutput:\n{}",
                asked.name(),
                lines.join("\n")
            ),
            branch: head.short_branch(),
            head: head.commit.map(|id| id.to_string()),
            files: files.collect(),
            saved: update.saved().into_iter().filter_map(|path| self.shown(path)).collect(),
            warnings,
        })
    }

    /// The local branches, sorted by name.
    pub fn branches(&self) -> Result<Vec<Branch>> {
        self.recover_for_reading()?;
        self.repo()?.branches()
    }

    /// Creates a branch at `start` or else at `HEAD`, and does not switch to it.
    ///
    /// ```no_run
    /// let engine = gixedit::Engine::open(".")?;
    /// let branch = engine.create_branch("fix", Some("origin/main"))?;
    /// assert_eq!(branch.upstream.as_deref(), Some("origin/main"));
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn create_branch(&self, name: &str, start: Option<&str>) -> Result<Branch> {
        let decide = |workspace: &mut Workspace<'_>, _: &Journal<'_>| {
            let (refs, branch) = workspace.repo.create_branch(name, start)?;
            Ok((Some(workspace.prepare(Transition::new(refs))?), branch))
        };
        Ok(self.operate_in_git(OperationKind::Branch, Some(name), decide)?.1.answer)
    }

    /// What `git status --porcelain` would list within the root. It writes nothing.
    ///
    /// ```no_run
    /// for file in gixedit::Engine::open(".")?.status()?.files {
    ///     println!("{}{} {}", file.index_status, file.worktree_status, file.path);
    /// }
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn status(&self) -> Result<Status> {
        let warnings = self.recover_for_reading()?.into_iter().collect();
        let status = self.worktree()?.workspace(&self.repo()?, &self.shared.policy)?.status()?;
        Ok(Status { warnings, ..status })
    }

    /// Commits exactly these files as the work tree has them, new and deleted ones too. Whatever
    /// else is staged stays staged.
    ///
    /// ```no_run
    /// let done = gixedit::Engine::open(".")?.commit("Fix the parser", &["src/parse.rs", "tests"])?;
    /// println!("{}", done.commit);
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn commit(&self, message: &str, paths: &[impl AsRef<str>]) -> Result<Committed> {
        let paths: Vec<&str> = paths.iter().map(AsRef::as_ref).collect();
        if paths.is_empty() || paths.contains(&"") {
            refuse!(Malformed, "name the files to commit; `.` stands for all");
        }
        crate::git::tidied(message)?;
        let decide = |workspace: &mut Workspace<'_>, _: &Journal<'_>| {
            let contents = workspace.contents_of_paths(&paths)?;
            let Some((transition, files)) = workspace.commit(&contents, message)? else {
                refuse!(
                    AlreadyApplied,
                    "nothing to commit: HEAD already has those files as they are"
                );
            };
            let head = transition.refs.head[1].clone();
            Ok((Some(workspace.prepare(transition)?), (head, files)))
        };
        let (id, Decided { answer: (head, files), warnings, .. }) =
            self.operate_in_git(OperationKind::Commit, Some(message), decide)?;
        let commit = head.commit.map(|id| id.to_string()).unwrap_or_default();
        Ok(Committed { id, commit, branch: head.short_branch(), files, warnings })
    }

    /// [`apply`](Self::apply), and a commit of the files that it changes, as one operation.
    ///
    /// The commit's message is the request's. The receipt has its id, unless `HEAD` already has
    /// the result. On a target of commits, this is the same as `apply`.
    pub fn apply_and_commit(&self, request: &Request) -> Result<Receipt> {
        if self.attached.is_some() {
            return self.apply(request);
        }
        self.worktree()?.check_in_repository()?;
        let decide = |plan: &Plan, workspace: &mut Workspace<'_>| {
            let contents = workspace.contents_of_plan(plan)?;
            let given = request.message.clone().filter(|message| !message.trim().is_empty());
            let message = given.unwrap_or_else(|| describe(&plan.files, workspace.root, None));
            let commit = workspace.commit(&contents, &message)?;
            Ok((commit.map(|(transition, _)| workspace.prepare(transition)).transpose()?, ()))
        };
        if request.dry_run {
            let mut receipt = self.apply(request)?;
            if !receipt.replayed {
                let plan = self.prepare(request)?;
                receipt.warnings.extend(
                    self.dry_run_in_git(|workspace: &mut Workspace<'_>, _: &Journal<'_>| {
                        decide(&plan, workspace)
                    })?
                    .warnings,
                );
            }
            return Ok(receipt);
        }
        let mut turn = self.take_turn()?;
        let record = Record {
            key: self.key_of(request).map(Keyed::new),
            ..self.record(OperationKind::Apply, request)
        };
        let result = turn.replay(record.key.as_ref()).transpose().unwrap_or_else(|| {
            let plan = self.plan(request, &Buffers::new(), Some(&turn.journal))?;
            self.write_in_git(
                &mut turn,
                record.clone(),
                &plan,
                &plan.read,
                |workspace: &mut Workspace<'_>, _: &Journal<'_>| decide(&plan, workspace),
            )
        });
        let named = request.edits.iter().filter_map(|edit| self.overlay().locate(edit.path()).ok());
        result.map_err(|error| turn.refuse(record, named, error))
    }

    /// Writes `plan`, the undo of the edits in `done`, together with the undo of its part in git.
    pub(super) fn undo_in_git(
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
    pub(super) fn plan_undo_in_git(&self, plan: &mut Plan, done: &Record) -> Result<()> {
        let decided =
            self.dry_run_in_git(|workspace: &mut Workspace<'_>, journal: &Journal<'_>| {
                undo(workspace, journal, done)
            })?;
        plan.checked_out = decided.update.map(|update| self.files_of(&update)).unwrap_or_default();
        plan.warnings = decided.warnings;
        Ok(())
    }

    /// One operation that has no edits, from the lock to its record. Gives its id.
    fn operate_in_git<T>(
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
                decided.warnings.extend(turn.sweep());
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
    fn write_in_git(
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

    fn dry_run_in_git<T>(&self, decide: impl Decide<T>) -> Result<Decided<T>> {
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
    fn files_of(&self, update: &Update) -> Vec<FileChange> {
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

    fn shown(&self, from_top: &TreePath) -> Option<String> {
        from_top.below(self.shared.target.root()).map(|path| path.to_string())
    }

    fn repo(&self) -> Result<Repo> {
        self.worktree()?.open_repo(self.shared.config.allow_programs)
    }

    fn worktree(&self) -> Result<&Worktree> {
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
