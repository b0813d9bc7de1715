//! Removes what an ended operation left behind: temporary files, emptied folders and git's locks.

use std::collections::BTreeSet;
use std::io::ErrorKind;

use super::git_folder::GitFolder;
use crate::Result;
use crate::error::refuse;
use crate::journal::Journal;
use crate::journal::record::{Entry, Intent, Step};
use crate::path::TreePath;
use crate::sys::fs::FileSystem;
use crate::sys::fs::failure;
use crate::sys::threads::{in_parallel, while_waiting};
use crate::tree::Kind;

/// Added to a temporary name for an old version that recovery has to write again.
pub(super) const REBUILT: &str = ".rebuilt";

/// The temporary files that exist when an operation ends.
#[derive(Default)]
pub(super) struct Leftovers {
    pub doomed: Vec<TreePath>,
    /// [Displaced files](crate::journal::displaced) to keep if there is room, with their sizes.
    pub kept: Vec<(TreePath, u64)>,
}

#[derive(Clone, Copy)]
pub(super) struct Cleanup<'a> {
    pub fs: &'a dyn FileSystem,
    pub git: Option<&'a GitFolder>,
    pub intent: &'a Intent,
}

/// Tries a second time, since a leftover is only litter and the next command will not come back.
pub(super) fn twice(attempt: impl Fn() -> bool) -> bool {
    attempt() || attempt()
}

impl Cleanup<'_> {
    /// Every temporary file that the operation can have made, for when its progress is unknown.
    pub fn all_temporaries(&self) -> Leftovers {
        let doomed = self.intent.steps.iter().flat_map(temporaries_of).collect();
        Leftovers { doomed, kept: Vec::new() }
    }

    /// Tidies up, and puts on record that the operation is finished.
    pub fn finish(
        &self,
        leftovers: Leftovers,
        applied: bool,
        journal: &mut Journal<'_>,
    ) -> Result<()> {
        self.tidy(leftovers, applied, journal)?;
        journal.append(Entry::Clean)
    }

    /// A file that cannot be removed blocks nothing. A lock of git's would, so that is an error,
    /// and the operation stays unfinished until the lock is free.
    pub fn tidy(
        &self,
        leftovers: Leftovers,
        applied: bool,
        journal: &mut Journal<'_>,
    ) -> Result<()> {
        let doomed = self.keep(leftovers, journal);
        twice(|| self.remove(&doomed) & self.git.is_none_or(GitFolder::remove_temporaries));
        for folder in self.intent.prune.iter().filter(|_| applied) {
            twice(|| match kind_at(self.fs, folder) {
                Ok(Some(Kind::Folder)) => self.fs.remove_folder(folder).is_ok(),
                kind => kind.is_ok(),
            });
        }
        if !self.unlock() {
            refuse!(Io, "cannot free the locks that an earlier operation has in the git folder");
        }
        self.sync(journal)
    }

    /// Frees git's locks, and says whether all are free.
    pub fn unlock(&self) -> bool {
        self.git.is_none_or(|git| twice(|| git.unlock()))
    }

    /// With `sync`, makes every change so far durable.
    pub fn sync(&self, journal: &Journal<'_>) -> Result<()> {
        if !journal.is_synced() {
            return Ok(());
        }
        sync_folders(self.fs, &self.intent.steps)?;
        self.git.map_or(Ok(()), GitFolder::sync)
    }

    /// Hands the displaced files over to the journal, and gives all that is to be removed.
    pub fn keep(
        &self,
        Leftovers { mut doomed, kept }: Leftovers,
        journal: &mut Journal<'_>,
    ) -> Vec<TreePath> {
        let (fs, has_room) = (self.fs, journal.admit_displaced(kept.iter().map(|(_, size)| *size)));
        let refused = in_parallel(&kept, |part| {
            let is_refused = |name: &&TreePath| !has_room || fs.make_private(name).is_err();
            Ok(part.iter().map(|(name, _)| name).filter(is_refused).cloned().collect())
        });
        doomed.extend(refused.unwrap_or_default());
        doomed
    }

    /// Removes temporary files, and says whether all are gone.
    pub fn remove(&self, names: &[TreePath]) -> bool {
        // Not where a folder is to go: on some systems, an open file keeps its folder.
        let (fs, may_discard) = (self.fs, names.len() == 1 && self.intent.prune.is_empty());
        let staying = while_waiting(names, |part| {
            let fs = fs.for_a_run();
            let stays = |name: &&TreePath| {
                let removed = if may_discard { fs.discard(name) } else { fs.remove_file(name) };
                removed.is_err_and(|error| error.kind() != ErrorKind::NotFound)
            };
            Ok(part.iter().filter(stays).map(drop).collect())
        });
        staying.is_ok_and(|staying| staying.is_empty())
    }
}

/// Every temporary file that a step, or its reversal, can leave.
pub(super) fn temporaries_of(step: &Step) -> impl Iterator<Item = TreePath> {
    step.temporaries().flat_map(|name| [name.clone(), name.with_suffix(REBUILT)])
}

/// What is at `path`, if only real folders lead to it. Half way through, one may still be a link.
pub(super) fn kind_at(fs: &dyn FileSystem, path: &TreePath) -> Result<Option<Kind>> {
    let look = |at: &TreePath| Ok(fs.stat(at).map_err(failure("look at", at))?.map(|it| it.kind));
    for folder in path.ancestors().collect::<Vec<_>>().iter().rev() {
        if look(folder)? != Some(Kind::Folder) {
            return Ok(None);
        }
    }
    look(path)
}

/// Makes the changes to every folder that `steps` touch durable.
pub(super) fn sync_folders(fs: &dyn FileSystem, steps: &[Step]) -> Result<()> {
    let paths = steps.iter().flat_map(|step| step.temporaries().chain([step.path()]));
    let folders = paths.flat_map(|path| path.ancestors().chain([TreePath::default()]));
    for folder in folders.collect::<BTreeSet<_>>() {
        if kind_at(fs, &folder)? == Some(Kind::Folder) {
            fs.sync_folder(&folder).map_err(failure("flush", &folder))?;
        }
    }
    Ok(())
}
