//! Changes files all or not at all, in step with the journal.
//!
//! Everything that can run out of space happens first, in temporary files. What follows is only
//! renames, each of which can be taken back, and nothing is deleted until the journal says so.

use std::io::ErrorKind;

use super::failure;
use super::git_folder::GitFolder;
use super::recovery::{Interrupted, sync_folders};
use crate::journal::Journal;
use crate::journal::record::{Entry, Intent, Step};
use crate::path::TreePath;
use crate::plan::stale;
use crate::sys::fs::FileSystem;
use crate::sys::threads::in_parallel;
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
            let _ = interrupted.completed().clean_up(fs, true, journal);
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
    pub fn check_unchanged<'p>(
        &self,
        files: impl Iterator<Item = (&'p TreePath, Stamp)>,
    ) -> Result<()> {
        let fs = self.fs;
        let checked = in_parallel(&Vec::from_iter(files), |part| {
            let fs = fs.for_a_run();
            let check = |&(path, then): &(&TreePath, Stamp)| match fs
                .stat(path)
                .map_err(failure("look at", path))?
            {
                Some(now) if now.stamp == (Stamp { is_foreign: false, ..then }) => Ok(()),
                _ => Err(stale(path)),
            };
            part.iter().map(check).collect()
        });
        checked.map(drop)
    }

    /// `replace` is given a temporary file, the path that it is for, and the name for a backup.
    /// If it can only be rewritten in place, it gives the bytes for that.
    pub fn take_steps(
        &mut self,
        replace: impl Fn(&dyn FileSystem, [&TreePath; 3]) -> Result<Option<Vec<u8>>> + Sync,
    ) -> Result<()> {
        let (fs, sync) = (self.fs, self.journal.is_synced());
        for steps in self.intent.steps.chunk_by(are_independent) {
            // Taking back one of these that was not reached does nothing.
            self.begun += steps.len();
            let rewrites = in_parallel(steps, |part| {
                let (fs, mut rewrites) = (fs.for_a_run(), Vec::new());
                for step in part {
                    let bytes = take(&*fs, step, &replace)?;
                    rewrites.extend(bytes.map(|bytes| (step.path().clone(), bytes)));
                }
                Ok(rewrites)
            })?;
            for (path, bytes) in rewrites {
                self.journal.append(Entry::InPlace(path.clone()))?;
                fs.overwrite(&path, &bytes, sync).map_err(failure("rewrite", &path))?;
            }
        }
        if sync { sync_folders(fs, &self.intent.steps) } else { Ok(()) }
    }
}

/// Whether two neighbouring steps can be taken in either order.
fn are_independent(first: &Step, second: &Step) -> bool {
    use Step::*;
    matches!(
        (first, second),
        (SetAside { .. }, SetAside { .. })
            | (Place { .. } | Replace { .. }, Place { .. } | Replace { .. })
    )
}

fn take(
    fs: &dyn FileSystem,
    step: &Step,
    replace: impl Fn(&dyn FileSystem, [&TreePath; 3]) -> Result<Option<Vec<u8>>>,
) -> Result<Option<Vec<u8>>> {
    let (done, doing) = match step {
        Step::SetAside { path, aside } => (fs.rename(path, aside), "remove"),
        Step::RemoveFolder(path) => (fs.remove_folder(path), "remove the folder"),
        Step::CreateFolder(path) => (fs.create_folder(path), "create the folder"),
        Step::Place { temporary, path } => match fs.place(temporary, path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(stale(path)),
            placed => (placed, "create"),
        },
        Step::Replace { temporary, path, backup } => return replace(fs, [temporary, path, backup]),
    };
    done.map(|()| None).map_err(failure(doing, step.path()))
}
