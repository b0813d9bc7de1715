//! Reverses an operation's steps, from the files that they displaced or else from the undo data.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};

use super::super::cleanup::{REBUILT, kind_at};
use super::Recovery;
use crate::Result;
use crate::journal::Journal;
use crate::journal::record::Step;
use crate::path::TreePath;
use crate::sys::fs::NewFile;
use crate::sys::fs::failure;
use crate::tree::Kind;

/// What may be trusted and what may be touched while steps are reversed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// The displaced files are fresh. One that is not the old version is someone's save, and goes
    /// back all the same.
    InProcess,
    /// A displaced file may since have been damaged, so only the old version goes back.
    AfterKill,
    /// The same, but every file that is there stays.
    MissingFiles,
}

impl Recovery<'_> {
    /// Reverses whichever of the first `begun` steps were done. Gives the paths that they reached
    /// and that are not as they were, although they should be.
    pub(super) fn take_back(
        &self,
        begun: usize,
        scope: Scope,
        journal: &Journal<'_>,
    ) -> Result<BTreeSet<TreePath>> {
        let mut reached = BTreeSet::new();
        for step in self.cleanup.intent.steps[..begun].iter().rev() {
            if self.reverse(step, scope, journal)? {
                reached.insert(step.path());
            }
        }
        let mut changed = BTreeSet::new();
        for path in reached {
            if !self.read(path, journal)?.is_old {
                changed.insert(path.clone());
            }
        }
        Ok(changed)
    }

    /// Reverses a step if it was done. Says whether its path should now hold the old version.
    fn reverse(&self, step: &Step, scope: Scope, journal: &Journal<'_>) -> Result<bool> {
        let (fs, path) = (self.cleanup.fs, step.path());
        let failed = || failure("restore", path);
        // Only the operation's own version is ever taken out of the work tree.
        let holds_ours = || -> Result<bool> {
            let now = self.read(path, journal)?;
            Ok(now.exists
                && !now.is_old
                && (now.is_new || now.is_torn)
                && scope != Scope::MissingFiles)
        };
        match step {
            Step::CreateFolder(_) if kind_at(fs, path)? == Some(Kind::Folder) => {
                match fs.remove_folder(path) {
                    Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => Ok(false),
                    removed => removed.map(|()| false).map_err(failed()),
                }
            }
            Step::CreateFolder(_) => Ok(false),
            Step::RemoveFolder(_) => self.make_folders(path).map(|_| false),
            Step::Place { temporary, .. } => {
                let was_done = !self.exists(temporary)?;
                if was_done && holds_ours()? {
                    fs.rename(path, temporary).map_err(failed())?;
                }
                Ok(was_done)
            }
            Step::SetAside { aside, .. } if self.exists(path)? => self.exists(aside),
            Step::SetAside { aside, .. } => self.put_back(step, aside, scope, journal),
            Step::Replace { .. } if self.in_place.contains(path) => {
                if holds_ours()? {
                    let lost = || io::Error::other("its old bytes cannot be read from the journal");
                    let old = self.old_bytes(path, journal).ok_or_else(lost);
                    old.and_then(|old| fs.overwrite(path, 0, &old, true)).map_err(failed())?;
                }
                Ok(true)
            }
            Step::Replace { temporary, backup, .. } => {
                let has_backup = self.exists(backup)?;
                let is_waiting = self.compare(self.blob_at(temporary)?.as_ref(), path).is_new;
                if (!is_waiting && holds_ours()?)
                    || (!self.exists(path)? && self.is_between_renames(step)?)
                {
                    return self.put_back(
                        step,
                        if has_backup { backup } else { temporary },
                        scope,
                        journal,
                    );
                }
                Ok(has_backup || !is_waiting)
            }
        }
    }

    /// Moves the file at `displaced` back to the step's path, after rebuilding it if it is gone or
    /// damaged. Says whether the path should now hold the old version.
    fn put_back(
        &self,
        step: &Step,
        displaced: &TreePath,
        scope: Scope,
        journal: &Journal<'_>,
    ) -> Result<bool> {
        let (fs, path) = (self.cleanup.fs, step.path());
        let (is_there, mut source) = (self.exists(displaced)?, displaced.clone());
        let is_old = is_there && self.compare(self.blob_at(displaced)?.as_ref(), path).is_old;
        let is_a_save = is_there && !is_old && scope == Scope::InProcess;
        // `git clean` removes a folder whose files were all set aside.
        if !self.make_folders(&path.parent())? {
            return Ok(true);
        }
        if !is_old && !is_a_save {
            let mode = self.states.get(path).and_then(|states| Some(states.old.as_ref()?.mode));
            match mode.zip(self.old_bytes(path, journal)) {
                Some((mode, bytes)) => {
                    source = displaced.with_suffix(REBUILT);
                    let (pieces, sync) = (&mut [&bytes[..]].into_iter(), journal.is_synced());
                    let new =
                        NewFile { pieces, mode, successor_of: Some(path), born_in: None, sync };
                    let _ = fs.remove_file(&source);
                    fs.create(&source, new).map_err(failure("restore", path))?;
                }
                // What is left of the file is better than nothing.
                None if is_there && !self.exists(path)? => {}
                None => return Ok(true),
            }
        }
        // An exchange keeps what it displaces, in case someone has just saved that too.
        let restored = match self.exists(path)? {
            true => fs.exchange(path, &source).or_else(|error| match error.kind() {
                ErrorKind::Unsupported => fs.rename(&source, path),
                _ => Err(error),
            }),
            false => fs.place(&source, path),
        };
        match restored {
            // Someone has just made a file there.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(true),
            restored => restored.map(|()| !is_a_save).map_err(failure("restore", path)),
        }
    }

    /// The old version of `path` from the undo data, or from git, which a checkout relies on.
    pub(super) fn old_bytes(&self, path: &TreePath, journal: &Journal<'_>) -> Option<Vec<u8>> {
        let id = &self.states.get(path)?.old.as_ref()?.id;
        let from_top = self.cleanup.intent.root.then(path);
        let edited = self.file(path).and_then(|file| journal.before(file));
        let stored = edited.or_else(|| journal.saved(&from_top, id.as_str()));
        stored.or_else(|| (self.blobs)(id.as_str())).filter(|bytes| id.is_of(bytes))
    }

    /// Makes `folder` and those above it. Says whether it could: a file may be in the way.
    fn make_folders(&self, folder: &TreePath) -> Result<bool> {
        let fs = self.cleanup.fs;
        match kind_at(fs, folder)? {
            Some(kind) => Ok(kind == Kind::Folder),
            None if !folder.is_root() && self.make_folders(&folder.parent())? => {
                fs.create_folder(folder).map(|()| true).map_err(failure("restore", folder))
            }
            None => Ok(false),
        }
    }
}
