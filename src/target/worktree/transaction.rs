//! Changes files all or not at all, in step with the journal.
//!
//! Everything that can run out of space happens first, in temporary files. What follows is only
//! renames, each of which can be taken back, and nothing is deleted until the journal says so.

use super::failure;
use super::git_folder::GitFolder;
use super::recovery::{Interrupted, sync_folders};
use crate::fs::FileSystem;
use crate::journal::Journal;
use crate::journal::record::{Entry, Intent, Step};
use crate::path::TreePath;
use crate::plan::stale;
use crate::tree::Stamp;
use crate::{Reason, Result, ToolError};

pub(super) struct Transaction<'a, 'j> {
    pub fs: &'a dyn FileSystem,
    pub journal: &'a mut Journal<'j>,
    pub intent: &'a Intent,
    /// How many steps were done or tried.
    begun: usize,
}

/// Puts `intent` on record, and keeps all that `body` does for it or none.
///
/// With a `git` folder, the body's last act is the one that makes the operation stand.
pub(super) fn run(
    fs: &dyn FileSystem,
    git: Option<&GitFolder>,
    intent: Intent,
    journal: &mut Journal<'_>,
    body: impl FnOnce(&mut Transaction<'_, '_>) -> Result<()>,
) -> Result<()> {
    journal.begin(&intent)?;
    let mut transaction = Transaction { fs, journal, intent: &intent, begun: 0 };
    let (result, begun) = (body(&mut transaction), transaction.begun);
    let interrupted = Interrupted::with_intent(intent, git, journal);
    let flushed = match git.filter(|_| result.is_ok() && journal.is_synced()) {
        Some(git) => git.sync().or_else(|_| git.sync()),
        None => Ok(()),
    };
    let error = match result
        .map(|()| flushed.clone().and_then(|()| journal.append(Entry::End { applied: true })))
    {
        // The operation stands. What cannot be recorded or tidied up now, the next command will.
        Ok(Ok(())) => {
            let _ = interrupted.clean_up(fs, true, journal);
            return Ok(());
        }
        Ok(Err(_)) if git.is_some() => {
            let _ = interrupted.tidy(fs, true, journal);
            let unflushed = |error: ToolError| {
                format!("it is done, but may not survive a power loss: {}", error.message())
            };
            return flushed.map_err(|error| ToolError::new(Reason::Io, unflushed(error)));
        }
        Ok(Err(error)) | Err(error) => error,
    };
    match interrupted.roll_back(fs, begun, journal) {
        Ok(()) => Err(error),
        Err(stuck) => {
            let message = format!(
                "{}; then {}; the next command will finish taking it back",
                error.message(),
                stuck.message()
            );
            Err(ToolError::new(error.reason(), message))
        }
    }
}

impl Transaction<'_, '_> {
    /// Programs that do not take the lock, such as an editor, may have saved a file meanwhile.
    pub fn check_unchanged(&self, path: &TreePath, then: Stamp) -> Result<()> {
        match self.fs.stat(path).map_err(failure("look at", path))? {
            Some(now) if now.stamp == (Stamp { is_foreign: false, ..then }) => Ok(()),
            _ => Err(stale(path)),
        }
    }

    /// `replace` is given a temporary file, the path that it is for, and the name for a backup.
    pub fn take_steps(
        &mut self,
        mut replace: impl FnMut(&mut Self, [&TreePath; 3]) -> Result<()>,
    ) -> Result<()> {
        let fs = self.fs;
        for step in &self.intent.steps {
            self.begun += 1;
            match step {
                Step::SetAside { path, aside } => {
                    fs.rename(path, aside).map_err(failure("remove", path))
                }
                Step::RemoveFolder(path) => {
                    fs.remove_folder(path).map_err(failure("remove the folder", path))
                }
                Step::CreateFolder(path) => {
                    fs.create_folder(path).map_err(failure("create the folder", path))
                }
                Step::Place { temporary, path } => {
                    match fs.stat(path).map_err(failure("look at", path))? {
                        Some(_) => Err(stale(path)),
                        None => fs.rename(temporary, path).map_err(failure("create", path)),
                    }
                }
                Step::Replace { temporary, path, backup } => {
                    replace(self, [temporary, path, backup])
                }
            }?;
        }
        if self.journal.is_synced() { sync_folders(fs, &self.intent.steps) } else { Ok(()) }
    }
}
