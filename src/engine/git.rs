//! Checkout, branch, status and commit on the work tree.

use super::Engine;
use super::write::Work;
use crate::backend::journaled::Journaled;
use crate::error::refuse;
use crate::git::Prepared;
use crate::{
    Branch, Buffers, CheckedOut, Checkout, Committed, OperationKind, Receipt, Request, Result,
    Status,
};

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
    ///         println!("in the way: {:?}", error.details().paths);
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
        if asked.force && !self.local.settings.allow_force {
            refuse!(Denied, "the host does not allow `force`");
        }
        let paths = asked.paths.iter().map(|path| self.unmounted(path)).collect();
        self.work_tree()?.checkout(&Checkout { paths, ..asked.clone() }, &self.monitor)
    }

    /// A pathspec that starts at the mount point, as one from the current folder.
    fn unmounted(&self, pathspec: &str) -> String {
        let Some(from_root) = self.local.policy.below_mount(pathspec) else {
            return pathspec.to_owned();
        };
        let depth = self.local.storage.current_folder().split_terminator('/').count();
        format!("./{}{from_root}", "../".repeat(depth))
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
        let work_tree = self.work_tree()?;
        work_tree.recover_for_reading()?;
        work_tree.repo()?.branches()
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
        let (_, created) =
            self.work_tree()?.run(OperationKind::Branch, Some(name), &self.monitor, |it, _| {
                it.create_branch(name, start)
            })?;
        Ok(created.reply)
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
        self.work_tree()?.status()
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
        let paths = Vec::from_iter(paths.iter().map(|path| self.unmounted(path.as_ref())));
        let paths = Vec::from_iter(paths.iter().map(String::as_str));
        if paths.is_empty() || paths.contains(&"") {
            refuse!(Malformed, "name the files to commit; `.` stands for all");
        }
        crate::git::tidied(message)?;
        let (id, Prepared { reply, warnings, .. }) = self.work_tree()?.run(
            OperationKind::Commit,
            Some(message),
            &self.monitor,
            |it, _| it.commit_paths(&paths, message),
        )?;
        Ok(Committed { id, warnings, ..reply })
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
        if self.commits.is_none() {
            self.local.check_in_repository()?;
        }
        self.write(Work::Request { request, buffers: &Buffers::new(), commits: true })
    }

    fn work_tree(&self) -> Result<&Journaled> {
        if self.commits.is_some() {
            refuse!(NoRepository, "this engine has no work tree");
        }
        Ok(&self.local)
    }
}
