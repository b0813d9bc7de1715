//! Commits and checkouts with git's hooks around them. No hook runs under the work tree's lock.

use super::Journaled;
use crate::git::{COMMIT_HOOKS, Call, CommitRequest, Draft, Prepared, Repo};
use crate::monitor::Monitor;
use crate::sys::fs::lock::Lock;
use crate::{CheckedOut, Checkout, Committed, OperationKind, Result};

impl Journaled {
    /// Whether a commit would run a hook.
    pub fn runs_commit_hooks(&self) -> Result<bool> {
        let has_one = |repo: Repo| COMMIT_HOOKS.iter().any(|event| repo.has_hook(event));
        Ok(self.settings.hooks && has_one(self.repo()?))
    }

    pub fn commit(&self, request: CommitRequest<'_>, monitor: &Monitor) -> Result<Committed> {
        let reviewed =
            self.runs_commit_hooks()?.then(|| self.review(request, monitor)).transpose()?;
        let message =
            reviewed.as_ref().map(|(draft, _)| draft.message.trim_end()).or(request.message);
        let (id, Prepared { reply, mut warnings, .. }) =
            self.run(OperationKind::Commit, message, monitor, |workspace, _| match &reviewed {
                Some((draft, _)) => workspace.commit_draft(draft),
                None => {
                    let draft = workspace.draft(request)?;
                    workspace.warnings.extend(workspace.repo.hook_warnings(&COMMIT_HOOKS));
                    workspace.commit_draft(&draft)
                }
            })?;
        if reviewed.is_some() {
            drop(reviewed);
            let after = self.repo().and_then(|repo| {
                let environment = &repo.commit_environment(repo.gix.index_path().into())?;
                let call = Call { event: "post-commit", arguments: Vec::new(), environment };
                repo.run_hooks(&call, monitor)
            });
            warnings.extend(after.err().map(|error| error.message().to_owned()));
        }
        Ok(Committed { id, warnings, ..reply })
    }

    /// The commit as its hooks leave it, and the lock that keeps other commits' hooks waiting.
    fn review(&self, request: CommitRequest<'_>, monitor: &Monitor) -> Result<(Draft, Lock)> {
        self.settings.check_writable()?;
        let repo = self.repo()?;
        repo.check_may_run_hooks()?;
        // The hooks of all commits in a work tree are handed the same files, so they take turns.
        let turn = Lock::on_git_folder(repo.gix.git_dir(), self.settings.lock_timeout, monitor)?;
        self.recover_for_reading()?;
        let mut workspace = self.in_repository()?.workspace(&repo, &self.policy)?;
        let draft = workspace.draft(request)?;
        Ok((workspace.review(draft, request.message.is_some(), monitor)?, turn))
    }

    /// Runs `post-checkout`. As in git, the checkout stands if that fails, so this gives a warning.
    pub(super) fn after_checkout(
        &self,
        asked: &Checkout,
        done: &Prepared<CheckedOut>,
        monitor: &Monitor,
    ) -> Option<String> {
        let update = done.update.as_ref()?;
        let run = |repo: Repo| {
            let null = repo.gix.object_hash().null();
            let heads =
                update.refs.head.as_ref().map(|head| head.commit.unwrap_or(null).to_string());
            let is_switch = u8::from(asked.paths.is_empty()).to_string();
            let arguments = [heads.old, heads.new, is_switch].map(Into::into).into();
            repo.run_hooks(&Call { event: "post-checkout", arguments, environment: &[] }, monitor)
        };
        self.repo().and_then(run).err().map(|error| error.message().to_owned())
    }
}
