//! What the work tree has to lose where a switch would write: changed and untracked files.

use gix::bstr::{BStr, BString, ByteSlice};

use super::merge::Merge;
use crate::Result;
use crate::git::ignored::Ignored;
use crate::git::index::Entry;
use crate::git::{Found, Object, Workspace};
use crate::tree::Kind;

/// The ignore rules, which most switches never need.
#[derive(Default)]
pub(super) struct Obstacles<'r> {
    ignored: Option<Ignored<'r>>,
    ignored_inside: Option<Ignored<'r>>,
}

impl Merge<'_, '_> {
    /// A tracked file must be unchanged or missing.
    pub fn check_unchanged(&mut self, path: &BStr, entry: &Entry) -> Result<()> {
        if !(entry.skips_worktree && self.is_outside_sparse(path))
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
                Ok(found) => !probe.looks_unchanged(entry, &crate::fs::Stat::of(found)),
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
        let ignored = match &mut self.obstacles.ignored {
            Some(ignored) => ignored,
            none => none.insert(Ignored::new(self.workspace.repo)?),
        };
        if ignored.covers(obstacle, is_submodule && obstacle == path)? {
            return Ok(());
        }
        let is_lost = match found.kind {
            Kind::Folder => !is_submodule && self.clear_folder(path)?,
            _ => !self.is_removed(obstacle) && !self.is_tracked_in_other_case(obstacle),
        };
        // In a sparse checkout git only warns of this. The file is saved.
        if is_lost && !(self.sparse.is_some() && new.is_some()) {
            self.untracked.insert(obstacle.to_owned());
        }
        Ok(())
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

    /// Removes the tracked files in a folder, and says whether untracked ones are left.
    fn clear_folder(&mut self, folder: &BStr) -> Result<bool> {
        for at in self.workspace.index.below(folder) {
            let path = self.workspace.index.path(at).to_owned();
            if let Some(entry) = self.staged(path.as_bstr()) {
                self.check_unchanged(path.as_bstr(), &entry)?;
                self.follow(path, Some(entry), None)?;
            }
        }
        let Workspace { repo, probe, index, .. } = &mut *self.workspace;
        let ignored =
            self.obstacles.ignored_inside.get_or_insert_with(|| Ignored::by_gitignore_alone(repo));
        let mut folders = vec![BString::from(folder)];
        while let Some(folder) = folders.pop() {
            for (path, found) in probe.list(folder.as_bstr())? {
                let is_folder = found.kind == Kind::Folder;
                if path.ends_with(b"/.git") {
                    return Ok(true);
                } else if index.get(&path).is_some_and(|e| !is_folder || e.object.is_submodule())
                    || ignored.covers(path.as_bstr(), is_folder)?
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
