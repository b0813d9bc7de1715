//! A plan's part in a transaction.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};

use super::failure;
use super::steps::{Steps, is_in_place, work_out};
use super::transaction::Transaction;
use crate::journal::record::{Intent, Record, Step};
use crate::path::TreePath;
use crate::plan::stale;
use crate::sys::fs::{FileSystem, NewFile};
use crate::sys::threads::in_parallel;
use crate::target::Job;
use crate::tree::{Kind, Mode};
use crate::{PlannedFile, Result, Stage};

pub(super) struct Edits<'a> {
    job: &'a Job<'a>,
    staged: Vec<(TreePath, &'a PlannedFile)>,
    /// Files in folders that take no temporary file, which can only be rewritten in place.
    unstaged: BTreeSet<TreePath>,
}

impl<'a> Edits<'a> {
    pub fn new(fs: &dyn FileSystem, root: &TreePath, job: &'a Job<'a>) -> Result<(Self, Intent)> {
        let Steps { staged, steps } = work_out(fs, &job.record.id, &job.plan.files, job.read)?;
        let intent = Intent {
            root: root.clone(),
            steps,
            prune: job.plan.prune.clone(),
            ..Intent::default()
        };
        Ok((Self { job, staged, unstaged: BTreeSet::new() }, intent))
    }

    pub fn stage(&mut self, transaction: &Transaction<'_, '_>) -> Result<()> {
        let (fs, sync) = (transaction.fs, transaction.journal.is_synced());
        let tally = self.job.monitor.tally(Stage::Writing, self.staged.len())?;
        let unstaged = in_parallel(&self.staged, |part| {
            let (fs, mut unstaged) = (fs.for_a_run(), Vec::new());
            for (temporary, file) in part {
                let Some(mode) = file.mode else { continue };
                let predecessor =
                    file.before.as_ref().filter(|before| before.mode.kind() == Kind::File);
                let successor_of = predecessor.map(|_| file.from.as_ref().unwrap_or(&file.path));
                let new = NewFile { pieces: &mut file.pieces(), mode, successor_of, sync };
                match fs.create(temporary, new) {
                    Err(error) if calls_for_rewriting(file, &error) => {
                        unstaged.push(file.path.clone())
                    }
                    created => created.map_err(failure("write", &file.path))?,
                }
                // The record needs it next, and here it is made on every core.
                file.diff();
                tally.add_one()?;
            }
            Ok(unstaged)
        })?;
        self.unstaged.extend(unstaged);
        Ok(())
    }

    /// Stores the undo data with `record`, and changes the files.
    pub fn put_in_place(
        &self,
        mut record: Record,
        transaction: &mut Transaction<'_, '_>,
    ) -> Result<()> {
        let Intent { root, steps, .. } = transaction.intent;
        record.folders.extend(steps.iter().filter_map(|step| match step {
            Step::CreateFolder(folder) => Some(root.then(folder)),
            _ => None,
        }));
        transaction.journal.append_ready(record, &self.job.plan.files, root)?;
        let read = self.job.read.iter();
        transaction
            .check_unchanged(read.filter_map(|(path, blob)| Some((path, blob.as_ref()?.stamp))))?;
        transaction.take_steps(|fs, paths| self.replace(fs, paths))
    }

    fn replace(
        &self,
        fs: &dyn FileSystem,
        [temporary, path, backup]: [&TreePath; 3],
    ) -> Result<Option<Vec<u8>>> {
        let files = &self.job.plan.files;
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
                renamed => return renamed.map(|()| None).map_err(failure("replace", path)),
            }
        }
        Ok(Some(file.to_vec()))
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
