//! A checkout's part in the work tree.
//!
//! Each blob is converted and written on its own, so memory follows the largest file and not their
//! sum. A file that `HEAD` has byte for byte is not copied for the undo.

use std::collections::{BTreeMap, HashSet};

use super::swap::{swap, swap_failure};
use super::temporary::{Temporaries, Temporary};
use super::transaction::{Original, Transaction};
use crate::git::{Converter, Keep, Update, Want, Workspace};
use crate::journal::record::{Entry, Intent, Record, Step};
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::plan::stale;
use crate::sys::fs::failure;
use crate::sys::threads::in_parallel;
use crate::tree::Stamp;
use crate::{Result, Stage};

pub(super) struct CheckoutFiles {
    /// One for each of the update's writes.
    temporaries: Vec<Temporary>,
    /// What each file that was made from its entry's blob looked like then.
    pub written: BTreeMap<TreePath, Stamp>,
}

impl CheckoutFiles {
    pub fn new(
        mut names: Temporaries<'_>,
        Update { clearing, .. }: &Update,
    ) -> Result<(Self, Intent)> {
        let mut name = |path: &TreePath| names.name(&clearing.lasting_folder_of(path), path, None);
        let (mut steps, mut temporaries) = (Vec::new(), Vec::new());
        // Windows has no exchange, and renames nothing over a read-only file.
        let is_swapped = |path: &&TreePath| cfg!(unix) && clearing.displaced.contains_key(path);
        let written = clearing.writes.iter().map(|(path, _)| path);
        let swapped: HashSet<_> = written.filter(is_swapped).collect();
        for path in clearing.displaced.keys().filter(|path| !swapped.contains(path)) {
            steps.push(Step::SetAside { path: path.clone(), aside: name(path)?.path });
        }
        steps.extend(clearing.removed.iter().rev().cloned().map(Step::RemoveFolder));
        steps.extend(clearing.created.iter().cloned().map(Step::CreateFolder));
        for (path, _) in &clearing.writes {
            let new = name(path)?;
            let (temporary, path) = (new.path.clone(), path.clone());
            steps.push(match swapped.contains(&path) {
                true => Step::Replace { backup: name(&path)?.path, temporary, path },
                false => Step::Place { temporary, path },
            });
            temporaries.push(new);
        }
        let prune = clearing.pruned.iter().rev().cloned().collect();
        Ok((
            Self { temporaries, written: BTreeMap::new() },
            Intent { steps, prune, ..Intent::default() },
        ))
    }

    /// Writes the temporary files, and notes their versions in the update's details.
    pub fn stage(
        &mut self,
        workspace: &Workspace<'_>,
        update: &mut Update,
        monitor: &Monitor,
        transaction: &Transaction<'_, '_>,
    ) -> Result<()> {
        let writes: Vec<_> = update.clearing.writes.iter().zip(&self.temporaries).collect();
        let (fs, sync) = (transaction.fs, transaction.journal.is_synced());
        let (reopen, has_links) = (workspace.repo.for_threads(), workspace.probe.has_links);
        let tally = monitor.tally(Stage::Writing, writes.len())?;
        let versions = in_parallel(&writes, |part| {
            let (repo, fs, mut versions) = (reopen(), &*fs.for_a_run(), Vec::new());
            let mut converter = Converter::new(&repo, update, has_links);
            for ((path, want), temporary) in part {
                let (bytes, state) = converter.content(path, want)?;
                let written = temporary.write(fs, [&bytes[..]].into_iter(), state.mode, None, sync);
                let stat = written.and_then(|()| fs.stat(&temporary.path));
                let stat = stat.map_err(failure("write", path))?.ok_or_else(|| stale(path))?;
                versions.push((state, stat.stamp));
                tally.add_one()?;
            }
            Ok(versions)
        })?;
        for ((path, want), (state, stamp)) in update.clearing.writes.iter().zip(versions) {
            update.details.files.entry(path.clone()).or_default().new = Some(state);
            self.written.extend(matches!(want, Want::Object(_)).then(|| (path.clone(), stamp)));
        }
        monitor.check()
    }

    /// Copies the files that git's objects cannot give back.
    pub fn save(&self, update: &Update, transaction: &mut Transaction<'_, '_>) -> Result<()> {
        for (path, keep) in update.displaced.iter().filter(|(_, keep)| **keep != Keep::Nothing) {
            let blob = transaction.fs.read(path, u64::MAX).map_err(failure("save", path))?;
            let before = update.details.files.get(path).and_then(|states| states.old.as_ref());
            let id = before
                .map(|state| &state.id)
                .filter(|id| id.is_of(&blob.bytes))
                .ok_or_else(|| stale(path))?;
            transaction.journal.save(path, id.as_str(), &blob.bytes, *keep == Keep::OnlyCopy)?;
        }
        Ok(())
    }

    pub fn put_in_place(
        &self,
        record: Record,
        update: &Update,
        transaction: &mut Transaction<'_, '_>,
    ) -> Result<()> {
        transaction.journal.append(Entry::Ready(record))?;
        let originals = update.clearing.displaced.iter().map(|(path, found)| {
            (path, Original { stamp: found.stamp, mode: found.mode, bytes: None })
        });
        transaction.take_steps(&originals.collect(), |fs, names @ [_, path, _]| {
            swap(fs, names).map_err(swap_failure(fs, path))
        })
    }
}
