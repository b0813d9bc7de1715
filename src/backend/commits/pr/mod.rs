//! A branch with a linked work tree that follows it, and if asked a pull request.

mod linked;
mod publish;

use std::path::{Path, PathBuf};

use super::branch::Branch;
use crate::backend::Settings;
use crate::backend::commits::extras::Extras;
use crate::backend::commits::store::{Draft, Entry, Node, Revision, Target};
use crate::backend::journaled::Journaled;
use crate::error::refuse;
use crate::id::HashKind;
use crate::monitor::Monitor;
use crate::policy::Policy;
use crate::sys::fs::layout::Layout;
use crate::sys::fs::lock::Lock;
use crate::sys::fs::state::StateFolder;
use crate::sys::store::{Access, Store};
use crate::{Checkout, Reason, Receipt, Result, ToolError};
use linked::Linked;
use publish::Publisher;

pub(super) struct Pr {
    branch: Branch,
    linked: Linked,
    /// The folder of all `pr:` work trees, which their writers lock.
    home: StateFolder,
    settings: Settings,
}

impl Pr {
    pub fn open(branch: Branch, layout: &Layout, settings: &Settings) -> Result<Self> {
        let common = std::fs::canonicalize(branch.reader().gix.common_dir())
            .map_err(|error| ToolError::io("open the repository", &error))?;
        let linked = Linked::of(&common, &branch.address.branch);
        let home = StateFolder::new(linked.home().to_owned(), &layout.top);
        // The edits have passed the host's limits and policy, and the whole tree must follow them.
        let settings =
            Settings { read_only: false, limits: Default::default(), ..settings.clone() };
        Ok(Self { branch, linked, home, settings })
    }

    fn lock(&self) -> Result<Lock> {
        self.home
            .open(".gitignore", Access::Create)
            .map_err(|error| ToolError::io("make a folder for linked work trees", &error))?;
        Lock::on_state(&self.home, self.settings.lock_timeout)
    }

    fn work_tree(&self, top: &Path) -> Result<Journaled> {
        Journaled::open(
            Layout::discover(top, None)?,
            None,
            Policy::default(),
            self.settings.clone(),
        )
    }

    fn check_out(&self, top: &Path, checkout: &Checkout) -> Result<()> {
        self.work_tree(top)?.checkout(checkout, &Monitor::default()).map(drop)
    }

    fn check_unused(&self) -> Result<()> {
        self.branch.check_unused(&self.branch.reader(), Some(&self.linked.git_folder))?;
        let is_elsewhere = self.linked.branch().is_some_and(|name| name != self.branch.full_name());
        match self.linked.top() {
            Some(top) if is_elsewhere || self.linked.is_busy() => refuse!(
                BranchInUse,
                "someone is merging, rebasing or on another branch in {}; finish that first",
                top.display()
            ),
            _ => Ok(()),
        }
    }

    /// Brings the work tree to `commit` with `HEAD` detached, makes it if need be, and gives its top.
    fn detach_at(&self, commit: &str) -> Result<PathBuf> {
        let checkout = Checkout { detach: true, ..Checkout::new(commit) };
        if let Some(top) = self.linked.top() {
            let failure = |error: ToolError| match &error.details().paths {
                Some(paths) if error.reason() == Reason::LocalChanges => in_the_way(&top, paths),
                _ => error,
            };
            return self.check_out(&top, &checkout).map_err(failure).map(|()| top);
        }
        let fill = |top: &Path| {
            self.check_out(top, &Checkout { force: true, ..checkout }).map(|()| top.to_owned())
        };
        self.linked.register(commit).and_then(fill).inspect_err(|_| self.linked.unregister())
    }

    fn attach(&self, top: &Path) -> Result<()> {
        self.check_out(top, &Checkout::new(&self.branch.address.branch))
    }
}

fn in_the_way(top: &Path, paths: &[String]) -> ToolError {
    let top = top.display().to_string();
    let message = format!("uncommitted work in {top} is in the way; commit or discard it first");
    ToolError::new(Reason::LocalChanges, message).with_worktree(top).with_paths(paths)
}

impl Target for Pr {
    fn name(&self) -> String {
        self.branch.name()
    }

    fn tip(&self) -> Result<Option<String>> {
        self.branch.tip()
    }

    fn history(&self, from: &str) -> Box<dyn Iterator<Item = Result<Revision>> + '_> {
        self.branch.history(from)
    }

    fn list(&self, folder: Node<'_>) -> Result<Vec<Entry>> {
        self.branch.list(folder)
    }

    fn read(&self, file: Node<'_>) -> Result<Vec<u8>> {
        self.branch.read(file)
    }

    /// The files go first, as they may be refused, and the branch decides whether they stay. A
    /// process that is killed in between leaves `HEAD` detached, which the next call mends.
    fn commit(&self, draft: &Draft<'_>) -> Result<Option<String>> {
        let _lock = self.lock()?;
        if self.tip()?.as_deref() != draft.parent.filter(|_| !draft.is_new) {
            return Ok(None);
        }
        self.check_unused()?;
        let repo = self.branch.writer()?;
        let commit = self.branch.store(&repo, draft)?;
        let top = self.detach_at(&commit.to_string())?;
        let is_swapped = self.branch.swap(&repo, draft, commit);
        // After a swap, `finish` tries again and reports a failure.
        if self.attach(&top).is_err() && is_swapped != Ok(true) {
            let _ = draft.parent.map(|parent| self.detach_at(parent));
        }
        Ok(is_swapped?.then(|| commit.to_string()))
    }

    fn check(&self, draft: &Draft<'_>) -> Result<()> {
        self.branch.check(draft)?;
        // A real write hears this from its checkout, without a look at every file.
        let Some(top) = self.linked.top().filter(|_| draft.is_dry_run) else { return Ok(()) };
        let is_changed = |path: &String| {
            draft.files.iter().any(|file| file.path() == path || file.moved_from() == Some(path))
        };
        let uncommitted = self.work_tree(&top)?.status()?.files.into_iter().map(|file| file.path);
        let paths: Vec<String> = uncommitted.filter(is_changed).collect();
        if paths.is_empty() { Ok(()) } else { Err(in_the_way(&top, &paths)) }
    }
}

impl Extras for Pr {
    fn start(&self) -> Result<Option<String>> {
        self.branch.start()
    }

    fn revision(&self, name: &str) -> Result<Option<String>> {
        self.branch.revision(name)
    }

    fn git_hash(&self, revision: Option<&str>) -> Option<HashKind> {
        self.branch.git_hash(revision)
    }

    fn stored(&self, prefix: &str) -> Option<Vec<u8>> {
        self.branch.stored(prefix)
    }

    fn ready(&self, _is_dry_run: bool) -> Result<()> {
        if self.branch.address.publish {
            Publisher::new(&self.branch.writer()?, &self.branch.address)?;
        }
        self.check_unused()
    }

    fn fresh_key(&self) -> Option<String> {
        self.branch.address.publish.then(crate::sys::unique_id)
    }

    fn finish(&self, receipt: &mut Receipt, message: &str) -> Result<()> {
        let (repo, top) = (self.branch.writer()?, self.linked.top());
        if let Some(top) =
            top.as_ref().filter(|_| self.linked.branch().is_none() && !self.linked.is_busy())
        {
            let _lock = self.lock()?;
            self.attach(top)?;
        }
        receipt.worktree = top.as_ref().map(|top| top.display().to_string());
        receipt.warnings.extend(repo.hook_warnings(&["pre-commit", "commit-msg", "post-commit"]));
        if self.branch.address.publish {
            let folder = top.as_deref().or(repo.gix.workdir()).unwrap_or(repo.gix.git_dir());
            receipt.pull_request =
                Publisher::new(&repo, &self.branch.address)?.publish(folder, message)?;
        }
        Ok(())
    }
}
