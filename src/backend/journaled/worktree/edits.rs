//! A plan's part in a transaction.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};

use super::steps::{Steps, is_in_place, work_out};
use super::swap::{is_there, swap, swap_failure};
use super::temporary::{Temporaries, Temporary};
use super::transaction::{Original, Replaced, Transaction};
use crate::backend::Job;
use crate::journal::record::{Entry, FileRecord, Intent, Record, Step};
use crate::path::TreePath;
use crate::plan::stale;
use crate::sys::fs::FileSystem;
use crate::sys::fs::failure;
use crate::sys::threads::in_parallel_with;
use crate::tree::{Kind, Mode};
use crate::{PlannedFile, Result, Stage};

pub(super) struct Edits<'a> {
    job: &'a Job<'a>,
    staged: Vec<(Temporary, &'a PlannedFile)>,
    /// Files in folders that take no temporary file, which can only be rewritten in place.
    unstaged: BTreeSet<TreePath>,
    recorded: Vec<FileRecord>,
}

impl<'a> Edits<'a> {
    pub fn new(fs: &dyn FileSystem, root: &TreePath, job: &'a Job<'a>) -> Result<(Self, Intent)> {
        let temporaries = Temporaries::new(fs, root, &job.record.id);
        let Steps { staged, steps } = work_out(fs, temporaries, &job.plan.files, job.read)?;
        let intent = Intent {
            root: root.clone(),
            steps,
            prune: job.plan.prune.clone(),
            ..Intent::default()
        };
        Ok((Self { job, staged, unstaged: BTreeSet::new(), recorded: Vec::new() }, intent))
    }

    /// Writes the temporary files, and stores the undo data.
    pub fn stage(&mut self, transaction: &mut Transaction<'_, '_>) -> Result<()> {
        let (fs, sync) = (transaction.fs, transaction.journal.is_synced());
        let tally = self.job.monitor.tally(Stage::Writing, self.staged.len())?;
        let write = |part: &[(Temporary, &PlannedFile)]| {
            let (fs, mut unstaged) = (fs.for_a_run(), Vec::new());
            for (temporary, file) in part {
                let Some(mode) = file.mode else { continue };
                let predecessor =
                    file.before.as_ref().filter(|before| before.mode.kind() == Kind::File);
                let successor_of = predecessor.map(|_| file.from.as_ref().unwrap_or(&file.path));
                match temporary.write(&*fs, file.pieces(), mode, successor_of, sync) {
                    Err(error) if calls_for_rewriting(file, &error) => {
                        unstaged.push(file.path.clone())
                    }
                    created => created.map_err(failure("write", &file.path))?,
                }
                tally.add_one()?;
            }
            Ok(unstaged)
        };
        let (files, root, mut stored) = (&self.job.plan.files, &transaction.intent.root, None);
        let mut store = || transaction.journal.store_undo_data(files, root);
        self.unstaged.extend(in_parallel_with(&self.staged, write, || stored = Some(store()))?);
        self.recorded = stored.unwrap_or_else(store)?;
        Ok(())
    }

    /// Appends `record` as ready, and changes the files.
    pub fn put_in_place(
        &mut self,
        mut record: Record,
        transaction: &mut Transaction<'_, '_>,
    ) -> Result<()> {
        let Intent { root, steps, .. } = transaction.intent;
        record.folders.extend(steps.iter().filter_map(|step| match step {
            Step::CreateFolder(folder) => Some(root.then(folder)),
            _ => None,
        }));
        record.files = std::mem::take(&mut self.recorded);
        transaction.journal.append(Entry::Ready(record))?;
        let originals = self.job.read.iter().filter_map(|(path, blob)| {
            let blob = blob.as_ref()?;
            Some((path, Original { stamp: blob.stamp, mode: blob.mode, bytes: Some(&blob.bytes) }))
        });
        transaction.take_steps(&originals.collect(), |fs, paths| self.replace(fs, paths))
    }

    fn replace(
        &self,
        fs: &dyn FileSystem,
        [temporary, path, backup]: [&TreePath; 3],
    ) -> Result<Replaced> {
        let files = &self.job.plan.files;
        let file = files
            .binary_search_by(|file| file.path.cmp(path))
            .map(|index| &files[index])
            .map_err(|_| stale(path))?;
        if self.unstaged.contains(path) {
            return Ok(Replaced::NeedsRewriting(file.to_vec()));
        }
        match swap(fs, [temporary, path, backup]) {
            Err(error) if calls_for_rewriting(file, &error) && is_there(fs, path) == Some(true) => {
                Ok(Replaced::NeedsRewriting(file.to_vec()))
            }
            swapped => swapped.map_err(swap_failure(fs, path)),
        }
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
