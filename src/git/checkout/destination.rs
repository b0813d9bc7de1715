//! Where a switch takes `HEAD`, and what else it changes in the git folder.

use super::Checkout;
use crate::git::Repo;
use crate::git::refs::{Head, RefChanges};
use crate::git::revision::Revision;
use crate::pair::Pair;
use crate::{Reason, Result, ToolError};

impl Repo {
    /// Also gives the upstream of a new branch.
    pub(super) fn destination(
        &self,
        head: &Head,
        asked: &Checkout,
    ) -> Result<(RefChanges, Option<String>)> {
        let mut changes = RefChanges::none(head);
        let given = asked.revision.as_deref().unwrap_or("HEAD");
        let mut new_branch =
            asked.new_branch.as_deref().map(|name| self.free_branch_name(name)).transpose()?;
        if head.commit.is_none() && asked.revision.is_none() && new_branch.is_some() {
            changes.head.new.branch = new_branch;
            return Ok((changes, None));
        }
        let (revision, is_guessed) = match self.revision(given)? {
            Some(revision) => (revision, false),
            None => (self.guess(given, asked)?, true),
        };
        if is_guessed {
            new_branch = Some(self.free_branch_name(given)?);
        }
        let stays = revision.name == "HEAD" && !asked.detach;
        let branch =
            new_branch.clone().or(revision.branch().filter(|_| !asked.detach).map(str::to_owned));
        if branch.is_some() || !stays {
            let to = new_branch.as_deref().map_or(&*revision.name, crate::git::refs::short);
            changes.head.new = Head { branch, commit: Some(revision.commit) };
            let is_news = changes.head.new.branch.is_some() || changes.head.new != *head;
            changes.message =
                is_news.then(|| format!("checkout: moving from {} to {to}", head.describe()));
        }
        self.check_free(&changes)?;
        let upstream =
            new_branch.and_then(|name| self.add_branch(name, &revision, is_guessed, &mut changes));
        self.drop_markers(&mut changes)?;
        Ok((changes, upstream))
    }

    /// A name that only one remote has stands for a new branch that tracks it.
    fn guess(&self, given: &str, asked: &Checkout) -> Result<Revision> {
        let may_guess =
            asked.new_branch.is_none() && !asked.detach && self.is_set("checkout.guess", true);
        let guessed = may_guess.then(|| self.remote_branch(given)).transpose()?.flatten();
        guessed.ok_or_else(|| match self.no_ref(given) {
            error if self.gix.workdir_path(given).is_some_and(|path| path.exists()) => {
                let message = format!(
                    "{}; to restore a file, give it as a path, after `--`",
                    error.message()
                );
                error.recast(Reason::NoRef, message)
            }
            error => error,
        })
    }

    /// Refuses to take `HEAD` onto a branch that another work tree has.
    pub(in crate::git) fn check_free(
        &self,
        RefChanges { head: Pair { old, new }, .. }: &RefChanges,
    ) -> Result<()> {
        let Some(branch) = new.branch.as_deref().filter(|_| new.branch != old.branch) else {
            return Ok(());
        };
        let own = std::fs::canonicalize(self.gix.git_dir()).unwrap_or_default();
        let elsewhere =
            self.checked_out_in(branch.into()).into_iter().find(|(folder, _)| *folder != own);
        let Some((_, top)) = elsewhere else { return Ok(()) };
        let message =
            format!("'{}' is already used by the work tree at {}", new.describe(), top.display());
        Err(ToolError::new(Reason::BranchInUse, message).with_worktree(top.to_string_lossy()))
    }
}
