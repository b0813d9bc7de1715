//! Writes a plan's files all or not at all, in step with the journal.
//!
//! Everything that can run out of space happens first, in temporary files. What follows is only
//! renames, each of which can be taken back, and nothing is deleted until the journal says so.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};

use super::failure;
use super::recovery::{Interrupted, sync_folders};
use super::steps::{Steps, is_in_place, work_out};
use crate::fs::{FileSystem, NewFile};
use crate::journal::Journal;
use crate::journal::record::{Entry, Intent, Step};
use crate::path::TreePath;
use crate::plan::stale;
use crate::target::Job;
use crate::tree::{Kind, Mode, Stamp};
use crate::{PlannedFile, Result, Stage, ToolError};

pub(super) fn run(
    fs: &dyn FileSystem,
    root: &TreePath,
    job: Job<'_>,
    journal: &mut Journal<'_>,
) -> Result<()> {
    let Steps { staged, steps } = work_out(fs, &job.record.id, &job.plan.files, job.read)?;
    journal.append(Entry::Begin(Intent {
        root: root.clone(),
        steps: steps.clone(),
        prune: job.plan.prune.clone(),
    }))?;
    let mut transaction = Transaction { fs, job, journal, unstaged: BTreeSet::new(), begun: 0 };
    let result = transaction.stage(&staged).and_then(|()| transaction.commit(root, &steps));
    let begun = transaction.begun;
    let interrupted = Interrupted::of(journal);
    let Err(error) = result else {
        // The operation stands. What cannot be tidied up now, the next command will.
        let _ = interrupted.clean_up(fs, journal);
        return Ok(());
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

struct Transaction<'a, 'j> {
    fs: &'a dyn FileSystem,
    job: Job<'a>,
    journal: &'a mut Journal<'j>,
    /// Files in folders that take no temporary file, which can only be rewritten in place.
    unstaged: BTreeSet<TreePath>,
    /// How many steps were done or tried.
    begun: usize,
}

impl Transaction<'_, '_> {
    fn stage(&mut self, staged: &[(TreePath, &PlannedFile)]) -> Result<()> {
        for (done, (temporary, file)) in staged.iter().enumerate() {
            self.job.monitor.step(Stage::Writing, done, staged.len())?;
            let Some(mode) = file.mode else { continue };
            let predecessor =
                file.before.as_ref().filter(|before| before.mode.kind() == Kind::File);
            let successor_of = predecessor.map(|_| file.from.as_ref().unwrap_or(&file.path));
            let new = NewFile {
                pieces: &mut file.pieces(),
                mode,
                successor_of,
                sync: self.journal.is_synced(),
            };
            match self.fs.create(temporary, new) {
                Err(error) if calls_for_rewriting(file, &error) => {
                    self.unstaged.insert(file.path.clone());
                }
                created => created.map_err(failure("write", &file.path))?,
            }
        }
        self.job.monitor.step(Stage::Writing, staged.len(), staged.len())
    }

    fn commit(&mut self, root: &TreePath, steps: &[Step]) -> Result<()> {
        let mut record = self.job.record.clone();
        record.folders.extend(steps.iter().filter_map(|step| match step {
            Step::CreateFolder(folder) => Some(root.then(folder)),
            _ => None,
        }));
        self.journal.append_ready(record, &self.job.plan.files, root)?;
        self.check_unchanged()?;
        for step in steps {
            self.begun += 1;
            self.take(step)?;
        }
        if self.journal.is_synced() {
            sync_folders(self.fs, steps)?;
        }
        self.journal.append(Entry::End { applied: true })
    }

    /// Programs that do not take the lock, such as an editor, may have saved a file meanwhile.
    fn check_unchanged(&self) -> Result<()> {
        for (path, blob) in
            self.job.read.iter().filter_map(|(path, blob)| Some((path, blob.as_ref()?)))
        {
            let now = self.fs.stat(path).map_err(failure("look at", path))?;
            if now.is_none_or(|now| now.stamp != Stamp { is_foreign: false, ..blob.stamp }) {
                return Err(stale(path));
            }
        }
        Ok(())
    }

    fn take(&mut self, step: &Step) -> Result<()> {
        let fs = self.fs;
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
            Step::Replace { temporary, path, backup } => self.replace(temporary, path, backup),
        }
    }

    fn replace(&mut self, temporary: &TreePath, path: &TreePath, backup: &TreePath) -> Result<()> {
        let (fs, files) = (self.fs, &self.job.plan.files);
        let file = files
            .binary_search_by(|file| file.path.cmp(path))
            .map(|index| &files[index])
            .map_err(|_| stale(path))?;
        if !self.unstaged.contains(path) {
            // Without hard links, the path is free for a moment.
            let kept = fs.hard_link(path, backup).or_else(|_| fs.rename(path, backup));
            match kept.and_then(|()| fs.rename(temporary, path)) {
                Err(error)
                    if calls_for_rewriting(file, &error)
                        && fs.stat(path).is_ok_and(|stat| stat.is_some()) => {}
                renamed => return renamed.map_err(failure("replace", path)),
            }
        }
        self.journal.append(Entry::InPlace(path.clone()))?;
        fs.overwrite(path, &file.to_vec(), self.journal.is_synced())
            .map_err(failure("rewrite", path))
    }
}

/// Whether `error` says that the file is a mount point, or that its folder may not be changed.
fn calls_for_rewriting(file: &PlannedFile, error: &io::Error) -> bool {
    let keeps_its_mode = file.before.as_ref().map(|blob| blob.mode) == file.mode
        && matches!(file.mode, Some(Mode::File(_)));
    let is_fixed =
        matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
            || (cfg!(unix)
                && matches!(error.kind(), ErrorKind::ResourceBusy | ErrorKind::CrossesDevices));
    is_in_place(file) && keeps_its_mode && is_fixed
}
