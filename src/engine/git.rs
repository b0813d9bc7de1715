//! Checkout, branch, status and commit on the work tree.

use super::Engine;
use super::write::Work;
use crate::backend::default_message;
use crate::backend::journaled::Journaled;
use crate::error::refuse;
use crate::git::CommitRequest;
use crate::path::TreePath;
use crate::{
    Branch, Buffers, Cancel, CheckedOut, Checkout, Committed, FileChange, OperationKind, Reason,
    Receipt, Request, Result, Status,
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
        self.relative(from_root)
    }

    /// A path from the root, as one from the current folder.
    fn relative(&self, from_root: &str) -> String {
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
        self.commit_as_asked(Some(message), paths, false)
    }

    /// Concludes an unfinished merge, cherry-pick or revert with the commit that git would make.
    ///
    /// It takes all that is staged, and the conflicted files and `paths` as the work tree has them.
    /// Without a `message` it uses the one that git prepared. A file that still has its conflict
    /// markers is `local_changes`.
    ///
    /// ```no_run
    /// use gixedit::{Edit, Engine, Take};
    ///
    /// let engine = Engine::open(".")?;
    /// engine.apply(&Edit::resolve("CHANGES.md", Take::Both, None).into())?;
    /// engine.commit_merge(None, &["tests/new.rs"])?;
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn commit_merge(&self, message: Option<&str>, paths: &[&str]) -> Result<Committed> {
        self.commit_as_asked(message, paths, true)
    }

    fn commit_as_asked(
        &self,
        message: Option<&str>,
        paths: &[impl AsRef<str>],
        concludes_merge: bool,
    ) -> Result<Committed> {
        let paths = Vec::from_iter(paths.iter().map(|path| self.unmounted(path.as_ref())));
        let paths = &Vec::from_iter(paths.iter().map(String::as_str));
        if paths.contains(&"") || (paths.is_empty() && !concludes_merge) {
            refuse!(Malformed, "name the files to commit; `.` stands for all");
        }
        message.map(crate::git::tidied).transpose()?;
        self.work_tree()?.commit(CommitRequest { message, paths, concludes_merge }, &self.monitor)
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
            if !request.dry_run && self.local.runs_commit_hooks()? {
                return self.apply_then_commit(request);
            }
        }
        self.write(Work::Request { request, buffers: &Buffers::new(), commits: true })
    }

    /// Hooks must find the edits in the files, so with them those are an operation of their own.
    fn apply_then_commit(&self, request: &Request) -> Result<Receipt> {
        let mut receipt = self.apply(request)?;
        let changed = receipt.files.iter().flat_map(|file| file.from.iter().chain([&file.path]));
        let paths = Vec::from_iter(changed.map(|path| self.relative(path)));
        if paths.is_empty() || receipt.replayed {
            return Ok(receipt);
        }
        let from_top = |it: &FileChange| {
            Ok((self.backend().root().then(&TreePath::parse(&it.path)?), it.change))
        };
        let message = match request.message.clone().filter(|text| !text.trim().is_empty()) {
            Some(message) => message,
            None => default_message(
                &receipt.files.iter().map(from_top).collect::<Result<Vec<_>>>()?,
                None,
            ),
        };
        match self.commit(&message, &paths) {
            Ok(done) => {
                receipt.commit = Some(done.commit);
                receipt.warnings.extend(done.warnings);
            }
            Err(error) if error.reason() == Reason::AlreadyApplied => {}
            Err(error) => {
                // Even a cancelled call has to take its edits back.
                let undone = self.with_cancel(&Cancel::new()).undo(receipt.id.as_deref());
                let stays = "the edits stay uncommitted, since a hook has changed the same lines";
                return Err(match undone {
                    Ok(_) => error,
                    Err(_) => error
                        .clone()
                        .recast(error.reason(), format!("{stays}; {}", error.message())),
                });
            }
        }
        Ok(receipt)
    }

    fn work_tree(&self) -> Result<&Journaled> {
        if self.commits.is_some() {
            refuse!(NoRepository, "this engine has no work tree");
        }
        Ok(&self.local)
    }
}
