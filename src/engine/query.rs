//! View, list, search and diff. They go through the sandbox, and wait for no writer.

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use super::Engine;
use crate::Advice::ReadTheLog;
use crate::backend::commits::Commits;
use crate::backend::{Access, Files, Snapshot};
use crate::error::refuse;
use crate::{Changes, Diff, List, Listing, Matches, Reason, Result, Search, View, ViewOptions};

impl Engine {
    /// A request's path as replies give it: from the root, with links resolved. The file need not
    /// exist.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("src/a.rs", "")])?;
    /// assert_eq!(engine.resolve("./src/../src/a.rs")?, "src/a.rs");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn resolve(&self, path: &str) -> Result<String> {
        let snapshot = self.snapshot(Access::DryRun)?;
        Ok(self.overlay(snapshot.files()?).locate(path)?.to_string())
    }

    /// A file's bytes. A sensitive file is `protected`.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("f", "a\n")])?;
    /// assert_eq!(engine.read("f")?, b"a\n");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let read = self.query(|_, files| self.overlay(files).read(path));
        let ((_, bytes), _) = read.map_err(|error| error.or_path(path))?;
        Ok(Arc::unwrap_or_clone(bytes))
    }

    /// Some lines of a text file, counted from 1. A range that ends past the last line stops there.
    ///
    /// The version is kept in the history, so that its id can be a later request's `base`.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("a.txt", "one\ntwo\nthree\n")])?;
    /// let view = engine.view("a.txt", 2..=9)?;
    /// assert_eq!((view.lines, view.text.as_str()), ([2, 3], "two\nthree\n"));
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn view(&self, path: &str, lines: impl RangeBounds<usize>) -> Result<View> {
        let first = match lines.start_bound() {
            Bound::Included(&line) => line,
            Bound::Excluded(&line) => line.saturating_add(1),
            Bound::Unbounded => 1,
        };
        let last = match lines.end_bound() {
            Bound::Included(&line) => line,
            Bound::Excluded(&line) => line.saturating_sub(1),
            Bound::Unbounded => usize::MAX,
        };
        let [first, last] = [first, last].map(|line| i64::try_from(line).unwrap_or(i64::MAX));
        self.view_with(path, &ViewOptions::new().with_lines([first, last]))
    }

    /// Like [`view`](Self::view), with lines counted from the end, a revision or unsaved text.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("a.txt", "one\ntwo\nthree\n")])?;
    /// let tail = engine.view_with("a.txt", &gixedit::ViewOptions::new().with_lines([-2, -1]))?;
    /// assert_eq!(tail.text, "two\nthree\n");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn view_with(&self, path: &str, options: &ViewOptions) -> Result<View> {
        let at_revision = |revision| {
            let commits = self.revisions()?;
            let files = commits.files_at(revision)?;
            let (path, bytes) = self.overlay(&files).read(path)?;
            options.run(files.tree(), &path, &bytes)
        };
        let present = || {
            let (view, warnings) = self.query(|snapshot, files| {
                let mut overlay = self.overlay(files);
                overlay.take_buffers(&options.buffers)?;
                let (path, bytes) = overlay.read(path)?;
                let view = options.run(files.tree(), &path, &bytes)?;
                let warnings = [snapshot.remember(&path, &view.id, &bytes), view.warnings].concat();
                Ok(View { warnings, ..view })
            })?;
            Ok(View { warnings: [warnings, view.warnings].concat(), ..view })
        };
        let view: Result<View> = options.revision.as_deref().map_or_else(present, at_revision);
        view.map_err(|error| error.or_path(path))
    }

    /// The entries of a folder, or those that match a glob, less what ignore files leave out.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("src/a.rs", ""), ("src/b.md", "")])?;
    /// let listing = engine.list(&gixedit::List::new("**/*.rs"))?;
    /// assert_eq!(listing.entries[0].path, "src/a.rs");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn list(&self, list: &List) -> Result<Listing> {
        let (listing, warnings) = self.query(|_, files| list.run(self.overlay(files)))?;
        Ok(Listing { warnings: [warnings, listing.warnings].concat(), ..listing })
    }

    /// Finds lines in the text files that are not ignored, on all cores.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("a.py", "total = 1\nsubtotal = 2\n")])?;
    /// let found = engine.search(&gixedit::Search::new("total").with_word(true))?;
    /// assert_eq!((found.files[0].count, found.files[0].lines[0].line), (1, 1));
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn search(&self, search: &Search) -> Result<Matches> {
        let (found, warnings) =
            self.query(|_, files| search.run(self.overlay(files), &self.monitor))?;
        Ok(Matches { warnings: [warnings, found.warnings].concat(), ..found })
    }

    /// How the files differ from `HEAD`, another revision or a checkpoint, untracked ones included.
    ///
    /// ```no_run
    /// let changes = gixedit::Engine::open(".")?.diff(&gixedit::Diff::new().with_revision("main"))?;
    /// print!("{}", changes.diff);
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn diff(&self, diff: &Diff) -> Result<Changes> {
        let (from, to, mut omissions) = (diff.revision.as_deref(), diff.to.as_deref(), Vec::new());
        let (changes, warnings) = self.query(|snapshot, files| {
            diff.run(self.overlay(files), |scope| match from {
                Some(from) if to.is_some() || self.names_a_checkpoint(from) => {
                    let files;
                    (files, omissions) =
                        self.checkpoints()?.changes_since((from, to), scope, &self.monitor)?;
                    Ok(files)
                }
                None if to.is_some() => refuse!(Malformed, "name the first checkpoint too"),
                _ => snapshot.changes(from, scope).map_err(|error| match from {
                    Some(id) if error.reason() == Reason::NoRepository => {
                        let message = format!(
                            "{id} is no checkpoint ({ReadTheLog}), and this is no repository"
                        );
                        error.recast(Reason::NoRepository, message)
                    }
                    _ => error,
                }),
            })
        })?;
        Ok(Changes { warnings: [warnings, omissions, changes.warnings].concat(), ..changes })
    }

    fn names_a_checkpoint(&self, revision: &str) -> bool {
        self.commits.is_none() && self.local.has_checkpoint(revision)
    }

    /// Asks something of the present files. Gives the backend's warnings with the answer.
    fn query<T>(
        &self,
        ask: impl FnOnce(&dyn Snapshot, &dyn Files) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        let snapshot = self.snapshot(Access::Read)?;
        let warnings = snapshot.ready()?;
        Ok((ask(&*snapshot, snapshot.files()?)?, warnings))
    }

    /// The store in which a revision is looked up: the target, or else the work tree's repository.
    fn revisions(&self) -> Result<Arc<Commits>> {
        self.commits.clone().map_or_else(|| Commits::of_repository(&self.local).map(Arc::new), Ok)
    }
}
