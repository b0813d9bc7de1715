//! Sparse checkouts: the patterns say which tracked files are in the work tree.

use gix::bstr::{BStr, ByteSlice};
use gix::glob::pattern::Case;

use super::merge::Merge;
use crate::git::index::{Changes, Entry};
use crate::git::refs::read_if_there;
use crate::git::trees::folders_above;
use crate::git::workspace::some_of;
use crate::git::{Found, Object, Repo, Want, Workspace};
use crate::{Result, ToolError};

pub(in crate::git) struct Sparse {
    /// Those of cone mode mean the same when read as plain ones.
    patterns: gix::ignore::Search,
    case: Case,
    is_cone: bool,
}

impl Sparse {
    pub fn of(repo: &Repo) -> Result<Option<Self>> {
        let file = repo.gix.git_dir().join("info/sparse-checkout");
        let is_on = repo.is_set("core.sparseCheckout", false);
        let Some(text) = is_on.then(|| read_if_there(&file)).transpose()?.flatten() else {
            return Ok(None);
        };
        let mut patterns = gix::ignore::Search::default();
        patterns
            .add_patterns_buffer(&text, file, None, Default::default())
            .map_err(|error| ToolError::io("read the sparse checkout's patterns", &error))?;
        Ok(Some(Self {
            patterns,
            case: repo.case(),
            is_cone: repo.is_set("core.sparseCheckoutCone", false),
        }))
    }

    /// The last pattern that matches decides, and without one, that of the nearest folder above.
    pub fn includes(&self, path: &BStr, object: Object) -> bool {
        let folders = folders_above(path).rev().map(|folder| (folder, true));
        let mut candidates =
            std::iter::once((path, object.is_submodule() && !self.is_cone)).chain(folders);
        let found = candidates.find_map(|(path, is_folder)| {
            self.patterns.pattern_matching_relative_path(path, Some(is_folder), self.case)
        });
        found.is_some_and(|found| !found.pattern.is_negative())
    }
}

impl Workspace<'_> {
    /// A file that is there although it is marked as left out counts like any other, as in git.
    pub(in crate::git) fn clear_skip_of_present_files(&mut self) -> Result<()> {
        if !self.repo.is_set("core.sparseCheckout", false)
            || self.repo.is_set("sparse.expectFilesOutsideOfPatterns", false)
        {
            return Ok(());
        }
        let mut present = Changes::new();
        for at in self.index.all() {
            let (path, entry) = (self.index.path(at), self.index.entry(at));
            if entry.skips_worktree && matches!(self.probe.find(path)?, Found::Here(_)) {
                present.insert(path.to_owned(), vec![Entry { skips_worktree: false, ..entry }]);
            }
        }
        self.index.apply(&present);
        Ok(())
    }
}

impl Merge<'_, '_> {
    /// Adds and removes the files that the switch itself leaves alone, as the patterns say.
    pub fn follow_sparse_patterns(&mut self) -> Result<()> {
        let mut left = Vec::new();
        for at in self.workspace.index.all().filter(|_| self.sparse.is_some()).collect::<Vec<_>>() {
            let (path, entry) =
                (self.workspace.index.path(at).to_owned(), self.workspace.index.entry(at));
            let skips_worktree = self.is_outside_sparse(path.as_bstr(), entry.object);
            let is_rewritten =
                self.transition.entries.get(&path).map(|new| new[..] == [entry.without_stat()]);
            if entry.skips_worktree == skips_worktree || is_rewritten == Some(false) {
                continue;
            }
            if skips_worktree && !self.is_forced && self.has_changes(path.as_bstr(), &entry)? {
                left.push(path);
                continue;
            }
            let want =
                if skips_worktree { Want::gone(entry.object) } else { Want::of(entry.object) };
            self.transition
                .entries
                .insert(path.clone(), vec![Entry { skips_worktree, ..entry.without_stat() }]);
            self.transition.files.insert(path, want);
        }
        if !left.is_empty() {
            let warning =
                format!("changed files stay despite the sparse patterns: {}", some_of(&left));
            self.workspace.warnings.push(warning);
        }
        Ok(())
    }
}
