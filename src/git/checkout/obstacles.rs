//! What the work tree has to lose where a switch would write: changed and untracked files.

use gix::bstr::{BStr, BString, ByteSlice};

use super::merge::Merge;
use crate::Result;
use crate::git::ignored::Ignored;
use crate::git::index::Entry;
use crate::git::{Found, Object, Workspace};
use crate::tree::Kind;

impl Merge<'_, '_> {
    /// A tracked file must be unchanged or missing.
    pub fn check_unchanged(&mut self, path: &BStr, entry: &Entry) -> Result<()> {
        if !(entry.skips_worktree && self.is_outside_sparse(path, entry.object))
            && self.has_changes(path, entry)?
        {
            self.changed.insert(path.to_owned());
        }
        Ok(())
    }

    pub fn has_changes(&mut self, path: &BStr, entry: &Entry) -> Result<bool> {
        let Workspace { probe, index, .. } = &mut *self.workspace;
        Ok(match probe.find(path)? {
            Found::Nothing => false,
            Found::Here(_) if entry.object.is_submodule() => false,
            Found::Here(found) => probe.is_modified(index, path, entry, &found)?,
            // Git looks through a link here. It reads nothing there, and nor does this.
            Found::Blocked(..) => match std::fs::symlink_metadata(probe.native(path)?) {
                Ok(found) => !probe.looks_unchanged(entry, &crate::sys::fs::Stat::of(found)),
                Err(error) => error.kind() != std::io::ErrorKind::NotFound,
            },
        })
    }

    /// An untracked path that gets `new`, or loses `old`, must hold only what git may replace.
    pub fn check_absent(
        &mut self,
        path: &BStr,
        old: Option<Object>,
        new: Option<Object>,
    ) -> Result<()> {
        let is_submodule = new.or(old).is_some_and(Object::is_submodule);
        let (obstacle, found) = match self.workspace.probe.find(path)? {
            Found::Nothing => return Ok(()),
            Found::Here(found) => (path, found),
            Found::Blocked(above, found) => (above, found),
        };
        if self.is_ignored(obstacle, is_submodule && obstacle == path)? {
            return Ok(());
        }
        // In a sparse checkout git only warns of what is lost. It is saved.
        let only_warns = self.sparse.is_some() && new.is_some();
        let is_lost = match found.kind {
            Kind::Folder if !is_submodule => {
                // In a sparse checkout git looks only after the merge, so it removes nothing.
                if !only_warns {
                    self.remove_tracked_files_in(path)?;
                }
                self.has_untracked_files(path)?
            }
            Kind::Folder => false,
            _ => !self.is_removed(obstacle) && !self.is_tracked_in_other_case(obstacle),
        };
        if is_lost && !only_warns {
            self.untracked.insert(obstacle.to_owned());
        }
        Ok(())
    }

    fn is_ignored(&mut self, path: &BStr, is_folder: bool) -> Result<bool> {
        match &mut self.ignored {
            Some(ignored) => ignored,
            none => none.insert(Ignored::new(self.workspace.repo)?),
        }
        .covers(path, is_folder)
    }

    fn is_removed(&self, path: &BStr) -> bool {
        self.transition.entries.get(path).is_some_and(Vec::is_empty)
    }

    fn is_tracked_in_other_case(&self, path: &BStr) -> bool {
        let Workspace { repo, index, .. } = &*self.workspace;
        let is_twin =
            |at: usize| index.path(at) != path && index.path(at).eq_ignore_ascii_case(path);
        repo.is_set("core.ignoreCase", false) && index.all().any(is_twin)
    }

    fn remove_tracked_files_in(&mut self, folder: &BStr) -> Result<()> {
        // Git looks for them right after the folder's own name, so `a.b` hides those in `a/`.
        let below = self.workspace.index.below(folder);
        let are_found = self.workspace.index.positions(folder).end == below.start;
        for at in below.filter(|_| are_found) {
            let path = self.workspace.index.path(at).to_owned();
            if let Some(entry) = self.staged(path.as_bstr()) {
                self.check_unchanged(path.as_bstr(), &entry)?;
                self.follow(path, Some(entry), None)?;
            }
        }
        Ok(())
    }

    fn has_untracked_files(&mut self, folder: &BStr) -> Result<bool> {
        let mut folders = vec![BString::from(folder)];
        while let Some(folder) = folders.pop() {
            for (path, found) in self.workspace.probe.list(folder.as_bstr())? {
                let is_folder = found.kind == Kind::Folder;
                if path.ends_with(b"/.git") {
                    return Ok(true);
                } else if self
                    .workspace
                    .index
                    .get(&path)
                    .is_some_and(|e| !is_folder || e.object.is_submodule())
                    || self.is_ignored(path.as_bstr(), is_folder)?
                {
                    continue;
                } else if !is_folder {
                    return Ok(true);
                }
                folders.push(path);
            }
        }
        Ok(false)
    }
}
