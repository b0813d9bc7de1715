//! The commands that change a repository. Each gives what to write and its reply, and writes only
//! objects.

use super::{
    Branch, COMMIT_HOOKS, CheckedOut, Checkout, Committed, Draft, PathChange, Transition, Update,
    Workspace,
};
use crate::error::refuse;
use crate::journal::Journal;
use crate::journal::record::Record;
use crate::{FileChange, Plan, Reason, Result, ToolError};

/// What a command makes of the repository.
pub(crate) struct Prepared<T> {
    /// `None` if there is nothing to write.
    pub update: Option<Update>,
    /// The command's reply, without the operation's id and without warnings.
    pub reply: T,
    pub warnings: Vec<String>,
}

impl Workspace<'_> {
    pub fn checkout(&mut self, asked: &Checkout) -> Result<Prepared<CheckedOut>> {
        let (transition, lines) = self.plan_checkout(asked)?;
        let update = self.prepare(transition)?;
        let (name, output, head) = (asked.name(), lines.join("\n"), &update.refs.head.new);
        let files = update
            .files(self.root)
            .map(|FileChange { path, change, .. }| PathChange { path, change });
        let reply = CheckedOut {
            id: None,
            message: format!("Successfully checked out branch/ref '{name}'.\nOutput:\n{output}"),
            branch: head.short_branch(),
            head: head.commit.map(|id| id.to_string()),
            files: files.collect(),
            saved: update
                .saved()
                .iter()
                .filter_map(|it| self.shown(it.as_str().as_bytes()))
                .collect(),
            warnings: Vec::new(),
        };
        Ok(self.prepared(Some(update), reply))
    }

    pub fn create_branch(&mut self, name: &str, start: Option<&str>) -> Result<Prepared<Branch>> {
        let (refs, branch) = self.repo.create_branch(name, start)?;
        let update = self.prepare(Transition::new(refs))?;
        Ok(self.prepared(Some(update), branch))
    }

    pub fn commit_draft(&mut self, draft: &Draft) -> Result<Prepared<Committed>> {
        let (transition, files) = self.commit(draft)?.ok_or_else(nothing_to_commit)?;
        let todo = std::fs::read(self.repo.gix.git_dir().join("sequencer/todo"));
        if let Some(merging) = draft.merging.as_ref().filter(|_| todo.is_ok()) {
            let kind = merging.kind;
            self.warnings
                .push(format!("it was one of a series; go on with `git {kind} --continue`"));
        }
        let update = self.prepare(transition)?;
        let (commit, branch) =
            (update.record.commit().unwrap_or_default(), self.head.short_branch());
        let reply = Committed { id: String::new(), commit, branch, files, warnings: Vec::new() };
        Ok(self.prepared(Some(update), reply))
    }

    /// Commits what `plan` will have written, unless `HEAD` has that already.
    pub fn commit_plan(&mut self, plan: &Plan, message: &str) -> Result<Prepared<()>> {
        let contents = self.contents_of_plan(plan)?;
        let commit = self.commit(&self.partial_draft(contents, message)?)?;
        self.warnings.extend(commit.iter().flat_map(|_| self.repo.hook_warnings(&COMMIT_HOOKS)));
        let update = commit.map(|(transition, _)| self.prepare(transition)).transpose()?;
        Ok(self.prepared(update, ()))
    }

    /// Takes back the part of an operation that is in git.
    pub fn undo(
        &mut self,
        done: &Record,
        journal: &Journal<'_>,
        on_clash: crate::plan::OnClash,
    ) -> Result<Prepared<()>> {
        let Some((git, details)) = done.git.as_ref().zip(journal.details(&done.id)) else {
            refuse!(Expired, "what operation {} changed was dropped from the history", done.id);
        };
        let update = self
            .reverse(git, &details, journal, on_clash)
            .map_err(|error| error.with_operation(&done.id))?;
        Ok(self.prepared(Some(update), ()))
    }

    fn prepared<T>(&mut self, update: Option<Update>, reply: T) -> Prepared<T> {
        Prepared { update, reply, warnings: std::mem::take(&mut self.warnings) }
    }
}

pub(super) fn nothing_to_commit() -> ToolError {
    let message = "nothing to commit: HEAD already has those files as they are";
    ToolError::new(Reason::AlreadyApplied, message)
}
