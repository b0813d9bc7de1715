//! A branch with a linked work tree that follows it, and if asked a pull request.

mod linked;
mod publish;

use std::path::Path;

use super::branch::Branch;
use super::{Draft, Entry, Extras, Node, Revision, Target};
use crate::error::refuse;
use crate::id::HashKind;
use crate::sys::fs::layout::Layout;
use crate::sys::fs::lock::Lock;
use crate::sys::fs::state::StateFolder;
use crate::sys::store::{Access, Store};
use crate::{Checkout, Config, Engine, Reason, Receipt, Result, ToolError};
use linked::Linked;
use publish::Publisher;

pub(crate) struct Pr {
    branch: Branch,
    linked: Linked,
    /// The folder of all `pr:` work trees, which their writers lock.
    home: StateFolder,
    config: Config,
}

impl Pr {
    pub fn open(branch: Branch, layout: &Layout, config: &Config) -> Result<Self> {
        let common = std::fs::canonicalize(branch.reader().gix.common_dir())
            .map_err(|error| ToolError::io("open the repository", &error))?;
        let linked = Linked::of(&common, &branch.address.branch);
        let home = StateFolder::new(linked.home().to_owned(), &layout.top);
        Ok(Self { branch, linked, home, config: config.for_checkouts() })
    }

    fn take_turn(&self) -> Result<Lock> {
        self.home
            .open(".gitignore", Access::Create)
            .map_err(|error| ToolError::io("make a folder for linked work trees", &error))?;
        Lock::on_state(&self.home, self.config.lock_timeout)
    }

    fn engine(&self, top: &Path) -> Result<Engine> {
        self.config.clone().open(top)
    }

    fn check_unused(&self) -> Result<()> {
        self.branch.check_unused(&self.branch.reader(), Some(&self.linked.git_folder))?;
        let is_elsewhere =
            self.linked.branch().is_some_and(|name| name != self.branch.full_name.as_bstr());
        match self.linked.top() {
            Some(top) if is_elsewhere || self.linked.is_busy() => refuse!(
                BranchInUse,
                "someone is merging, rebasing or on another branch in {}; finish that first",
                top.display()
            ),
            _ => Ok(()),
        }
    }

    /// Brings the work tree to `commit` with `HEAD` detached, and makes it first if need be.
    fn detach_at(&self, commit: &str) -> Result<Engine> {
        let mut checkout = Checkout::new(commit);
        checkout.detach = true;
        if let Some(top) = self.linked.top() {
            let engine = self.engine(&top)?;
            let failure = |error: ToolError| match error.data::<Vec<String>>("paths") {
                Some(paths) if error.reason() == Reason::LocalChanges => in_the_way(&top, &paths),
                _ => error,
            };
            return engine.checkout(&checkout).map(|_| engine).map_err(failure);
        }
        checkout.force = true;
        let engine = self.linked.register(commit).and_then(|top| self.engine(top));
        let filled = engine.and_then(|engine| engine.checkout(&checkout).map(|_| engine));
        filled.inspect_err(|_| self.linked.unregister())
    }

    fn attach(&self, engine: &Engine) -> Result<()> {
        engine.checkout(&Checkout::new(&self.branch.address.branch)).map(drop)
    }
}

fn in_the_way(top: &Path, paths: &[String]) -> ToolError {
    let top = top.display().to_string();
    let message = format!("uncommitted work in {top} is in the way; commit or discard it first");
    ToolError::new(Reason::LocalChanges, message)
        .with_data("worktree", top)
        .with_data("paths", paths)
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
        let _turn = self.take_turn()?;
        if self.tip()?.as_deref() != draft.parent.filter(|_| !draft.is_new) {
            return Ok(None);
        }
        self.check_unused()?;
        let repo = self.branch.writer()?;
        let commit = self.branch.store(&repo, draft)?;
        let engine = self.detach_at(&commit.to_string())?;
        let is_swapped = self.branch.swap(&repo, draft, commit);
        // After a swap, `finish` tries again and reports a failure.
        if self.attach(&engine).is_err() && is_swapped != Ok(true) {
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
        let uncommitted = self.engine(&top)?.status()?.files.into_iter().map(|file| file.path);
        let paths: Vec<String> = uncommitted.filter(is_changed).collect();
        if paths.is_empty() { Ok(()) } else { Err(in_the_way(&top, &paths)) }
    }
}

impl Extras for Pr {
    fn start(&self) -> Result<Option<String>> {
        self.branch.start()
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
            let _turn = self.take_turn()?;
            self.attach(&self.engine(top)?)?;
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
