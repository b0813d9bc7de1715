//! Checkout, branch, status and commit on the work tree.

mod operation;

use super::Engine;
use super::commits::message::describe;
use crate::error::refuse;
use crate::git::{Transition, Workspace};
use crate::journal::Journal;
use crate::journal::record::{Keyed, Record};
use crate::{
    Branch, Buffers, CheckedOut, Checkout, Committed, FileChange, OperationKind, PathChange, Plan,
    Receipt, Request, Result, Status,
};
use operation::Decided;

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
    ///
    /// ```no_run
    /// for branch in gixedit::Engine::open(".")?.branches()? {
    ///     println!("{} is at {}", branch.name, branch.commit);
    /// }
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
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
    /// let engine = gixedit::Engine::open(".")?;
    /// let done = engine.commit("Fix the parser", &["src/parse.rs", "tests"])?;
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
    ///
    /// ```no_run
    /// let mut request = gixedit::Request::from(gixedit::Edit::replace("a.py", "x = 1", "x = 2"));
    /// request.message = Some("Raise x".into());
    /// println!("{:?}", gixedit::Engine::open(".")?.apply_and_commit(&request)?.commit);
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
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
}
