//! Git's two-way merge: which local changes a switch carries over, and which stop it.

use std::collections::BTreeSet;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};

use super::sparse::Sparse;
use crate::git::ignored::Ignored;
use crate::git::index::Entry;
use crate::git::trees::folders_above;
use crate::git::workspace::some_of;
use crate::git::{Found, Object, Transition, Want, Workspace};
use crate::pair::Pair;
use crate::{Reason, Result, ToolError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    /// The index and the file stay as they are.
    Keep,
    /// They become what the new tree has, unless the work tree has something to lose there.
    Follow,
    /// A staged change would be lost.
    Refuse,
}

/// The decision for a path that the two trees differ at.
fn decide<T: PartialEq>(staged: Option<T>, Pair { old, new }: Pair<Option<T>>) -> Verdict {
    match staged {
        None if new.is_none() => Verdict::Follow,
        staged if staged == new => Verdict::Keep,
        staged if staged == old => Verdict::Follow,
        _ => Verdict::Refuse,
    }
}

pub(super) struct Merge<'a, 'r> {
    pub workspace: &'a mut Workspace<'r>,
    pub transition: &'a mut Transition,
    /// The ignore rules, which most switches never need.
    pub ignored: Option<Ignored<'r>>,
    pub sparse: Option<Sparse>,
    pub is_forced: bool,
    /// Tracked paths whose changes would be lost.
    pub changed: BTreeSet<BString>,
    /// Untracked files that would be lost, or folders with such files.
    pub untracked: BTreeSet<BString>,
}

impl<'r> Workspace<'r> {
    /// Adds to `transition` what takes the index and the files to `tree`.
    pub(super) fn merge(
        &mut self,
        tree: ObjectId,
        is_forced: bool,
        transition: &mut Transition,
    ) -> Result<()> {
        let (sparse, ignored) = (Sparse::of(self.repo)?, None);
        let (changed, untracked) = Default::default();
        let mut merge =
            Merge { workspace: self, transition, ignored, sparse, is_forced, changed, untracked };
        if is_forced { merge.reset(tree) } else { merge.two_way(tree) }?;
        merge.refuse_if_in_the_way()?;
        merge.follow_sparse_patterns()?;
        merge.transition.renews_index = true;
        merge.workspace.index.resolved_conflicts = None;
        Ok(())
    }
}

impl Merge<'_, '_> {
    fn two_way(&mut self, tree: ObjectId) -> Result<()> {
        let Workspace { index, trees, tree: old_tree, .. } = &*self.workspace;
        let unmerged = index.unmerged();
        if !unmerged.is_empty() {
            return Err(unresolved(&unmerged));
        }
        let mut differences = trees.differences(Pair::new(*old_tree, Some(tree)))?;
        // Without an index file, nothing has been staged for deletion: it was never checked out.
        if index.stamp.is_none() {
            differences.retain(|_, objects| objects.new.is_none());
            differences.extend(trees.differences(Pair::new(None, Some(tree)))?);
        }
        for (path, Pair { old, new }) in differences {
            let staged = self.staged(path.as_bstr());
            match decide(staged.map(|entry| entry.object), Pair { old, new }) {
                Verdict::Keep => {}
                Verdict::Refuse => _ = self.changed.insert(path),
                Verdict::Follow => {
                    match staged {
                        Some(entry) => self.check_unchanged(path.as_bstr(), &entry)?,
                        None => self.check_absent(path.as_bstr(), old, new)?,
                    }
                    self.follow(path, staged, new)?;
                }
            }
        }
        self.settle_files_against_folders();
        Ok(())
    }

    /// Everything becomes what `tree` has, changed files and conflicts included.
    fn reset(&mut self, tree: ObjectId) -> Result<()> {
        let Workspace { index, trees, .. } = &mut *self.workspace;
        for (path, Pair { old: new, .. }) in index.differences(trees, Some(tree))? {
            let staged = self.workspace.index.stages(&path).pop();
            if let Some(entry) = staged.filter(|e| e.is_assumed_unchanged || e.skips_worktree) {
                self.check_unchanged(path.as_bstr(), &entry)?;
            }
            self.follow(path, staged, new)?;
        }
        for at in self.workspace.index.all() {
            let (path, entry) =
                (self.workspace.index.path(at).to_owned(), self.workspace.index.entry(at));
            if !entry.skips_worktree && !self.transition.entries.contains_key(&path) {
                self.workspace.rewrite_if_modified(path, entry, self.transition)?;
            }
        }
        Ok(())
    }

    /// A path's entry, unless this merge has already removed it with its folder.
    pub fn staged(&self, path: &BStr) -> Option<Entry> {
        self.workspace.index.get(path).filter(|_| !self.transition.entries.contains_key(path))
    }

    pub fn is_outside_sparse(&self, path: &BStr, object: Object) -> bool {
        self.sparse.as_ref().is_some_and(|sparse| !sparse.includes(path, object))
    }

    pub fn follow(
        &mut self,
        path: BString,
        staged: Option<Entry>,
        new: Option<Object>,
    ) -> Result<()> {
        // Git writes a file that had a conflict, whatever the patterns say.
        let had_conflict = staged.is_some_and(|entry| entry.stage != 0);
        let is_outside = !had_conflict
            && new.is_some_and(|object| self.is_outside_sparse(path.as_bstr(), object));
        let was_skipped = staged.is_some_and(|entry| entry.skips_worktree);
        let has_no_file = staged.is_none() || (was_skipped && self.sparse.is_some());
        let skips_worktree = if self.sparse.is_some() { is_outside } else { was_skipped };
        let entry = new.map(|object| Entry { skips_worktree, ..object.into() });
        if staged.is_some() || entry.is_some() {
            self.transition.entries.insert(path.clone(), Vec::from_iter(entry));
        }
        match (entry.filter(|_| !is_outside), staged) {
            (Some(entry), _) => _ = self.transition.files.insert(path, Want::of(entry.object)),
            (None, Some(old)) if !has_no_file => {
                // What leaves a sparse checkout is removed as what it has become.
                self.transition.files.insert(path, Want::gone(new.unwrap_or(old.object)));
            }
            (None, _) => {}
        }
        Ok(())
    }

    /// Where a staged file and a new folder have one path, or the reverse, the folder stays.
    fn settle_files_against_folders(&mut self) {
        let (index, entries) = (&self.workspace.index, &self.transition.entries);
        let is_kept = |path: &BStr| !entries.contains_key(path) && index.get(path).is_some();
        let mut losers: Vec<BString> = Vec::new();
        for (path, _) in entries.iter().filter(|(_, entries)| !entries.is_empty()) {
            losers.extend(folders_above(path).filter(|above| is_kept(above)).map(BStr::to_owned));
            losers
                .extend(index.below(path).any(|at| is_kept(index.path(at))).then(|| path.clone()));
        }
        for path in losers {
            self.transition.files.remove(&path);
            self.transition.entries.insert(path, Vec::new());
        }
    }

    fn refuse_if_in_the_way(&self) -> Result<()> {
        let [changed, untracked] = [&self.changed, &self.untracked]
            .map(|paths| paths.iter().map(ToString::to_string).collect::<Vec<_>>());
        let parts = [("your local changes to", &changed), ("untracked files at", &untracked)];
        let parts = parts.iter().filter(|(_, paths)| !paths.is_empty());
        let parts: Vec<_> =
            parts.map(|(what, paths)| format!("{what} {}", some_of(paths))).collect();
        if parts.is_empty() {
            return Ok(());
        }
        let message = format!(
            "{} would be overwritten by checkout; {}",
            parts.join(", and "),
            match self.is_forced {
                true => "git is told to leave them alone (assume-unchanged or skip-worktree)",
                false => "commit or move them, or use force, which saves them for an undo",
            }
        );
        let paths: BTreeSet<_> = changed.iter().chain(&untracked).collect();
        Err(ToolError::new(Reason::LocalChanges, message)
            .with_paths(Vec::from_iter(paths.into_iter().cloned())))
    }
}

impl Workspace<'_> {
    /// Has the file written, unless the index has `entry` and the file already holds it.
    pub(super) fn rewrite_if_modified(
        &mut self,
        path: BString,
        entry: Entry,
        transition: &mut Transition,
    ) -> Result<()> {
        let is_right = match self.probe.find(path.as_bstr())? {
            Found::Here(found) if self.index.get(&path) == Some(entry) => {
                !self.probe.is_modified(&self.index, path.as_bstr(), &entry, &found)?
            }
            _ => false,
        };
        if !is_right {
            transition.entries.insert(path.clone(), vec![entry.without_stat()]);
            transition.files.insert(path, Want::of(entry.object));
        }
        Ok(())
    }
}

pub(in crate::git) fn unresolved(paths: &[BString]) -> ToolError {
    let message = format!("you need to resolve the conflicts in {} first", some_of(paths));
    let paths: Vec<String> = paths.iter().map(ToString::to_string).collect();
    ToolError::new(Reason::LocalChanges, message).with_paths(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_staged_version_is_kept_or_refused_but_never_replaced() {
        let versions = [None, Some(1), Some(2), Some(3)];
        for [staged, old, new] in versions.iter().flat_map(|&staged| {
            versions.iter().flat_map(move |&old| versions.map(|new| [staged, old, new]))
        }) {
            let verdict = decide(staged, Pair { old, new });
            let is_own_work = staged != old && staged != new;
            assert_eq!(verdict == Verdict::Refuse, is_own_work, "{staged:?} {old:?} {new:?}");
            assert!(verdict != Verdict::Keep || staged == new);
        }
    }
}
