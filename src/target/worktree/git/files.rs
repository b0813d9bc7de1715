//! A checkout's part in the work tree.
//!
//! Each blob is converted and written on its own, so memory follows the largest file and not their
//! sum. A file that `HEAD` has byte for byte is not copied for the undo.

use std::borrow::Cow;
use std::collections::BTreeMap;

use gix::ObjectId;

use super::super::failure;
use super::super::temporary::{Temporaries, Temporary};
use super::super::transaction::{Original, Transaction};
use crate::error::refuse;
use crate::git::{Filters, Keep, Repo, Update, Want, Workspace, git_error};
use crate::journal::record::{Entry, Intent, Record, State, Step};
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::plan::stale;
use crate::sys::fs::FileSystem;
use crate::sys::threads::in_parallel;
use crate::tree::{Mode, Stamp};
use crate::{FileId, Result, Stage};

pub(super) struct Files {
    /// One for each of the update's writes.
    temporaries: Vec<Temporary>,
    /// What each file that was made from its entry's blob looked like then.
    pub written: BTreeMap<TreePath, Stamp>,
}

impl Files {
    pub fn new(
        mut names: Temporaries<'_>,
        Update { clearing, .. }: &Update,
    ) -> Result<(Self, Intent)> {
        let mut name = |path: &TreePath| names.name(&clearing.lasting_folder_of(path), path, None);
        let (mut steps, mut temporaries) = (Vec::new(), Vec::new());
        for path in clearing.displaced.keys() {
            steps.push(Step::SetAside { path: path.clone(), aside: name(path)?.path });
        }
        steps.extend(clearing.removed.iter().rev().cloned().map(Step::RemoveFolder));
        steps.extend(clearing.created.iter().cloned().map(Step::CreateFolder));
        for (path, _) in &clearing.writes {
            let temporary = name(path)?;
            steps.push(Step::Place { temporary: temporary.path.clone(), path: path.clone() });
            temporaries.push(temporary);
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
            let mut stager = Stager { fs, sync, has_links, repo: &repo, filters: None, update };
            for ((path, want), temporary) in part {
                versions.push(stager.write(path, want, temporary)?);
                tally.add_one()?;
            }
            Ok(versions)
        })?;
        for ((path, want), (state, stamp)) in update.clearing.writes.iter().zip(versions) {
            update.details.files.entry(path.clone()).or_default()[1] = Some(state);
            self.written.extend(matches!(want, Want::Object(_)).then(|| (path.clone(), stamp)));
        }
        monitor.check()
    }

    /// Copies the files that git's objects cannot give back.
    pub fn save(&self, update: &Update, transaction: &mut Transaction<'_, '_>) -> Result<()> {
        for (path, keep) in update.displaced.iter().filter(|(_, keep)| **keep != Keep::Nothing) {
            let blob = transaction.fs.read(path, u64::MAX).map_err(failure("save", path))?;
            let before = update.details.files.get(path).and_then(|[before, _]| before.as_ref());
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
        transaction.take_steps(&originals.collect(), |_, [_, path, _]| {
            refuse!(Bug, "a checkout would rename over {path}")
        })
    }
}

/// One thread's means to write files.
struct Stager<'a> {
    fs: &'a dyn FileSystem,
    sync: bool,
    has_links: bool,
    repo: &'a Repo,
    filters: Option<Filters<'a>>,
    update: &'a Update,
}

impl Stager<'_> {
    fn write(
        &mut self,
        path: &TreePath,
        want: &Want,
        temporary: &Temporary,
    ) -> Result<(State, Stamp)> {
        let (bytes, id, mode) = self.content(path, want)?;
        let written = temporary.write(self.fs, [&bytes[..]].into_iter(), mode, None, self.sync);
        let stat = written.and_then(|()| self.fs.stat(&temporary.path));
        let stat = stat.map_err(failure("write", path))?.ok_or_else(|| stale(path))?;
        Ok((State { id, size: bytes.len() as u64, mode }, stat.stamp))
    }

    fn content<'w>(
        &mut self,
        path: &TreePath,
        want: &'w Want,
    ) -> Result<(Cow<'w, [u8]>, FileId, Mode)> {
        let read = |id: gix::Result<ObjectId>| {
            let blob = id.and_then(|id| self.repo.gix.find_blob(id));
            blob.map(|mut blob| blob.take_data())
                .map_err(git_error(format_args!("read the blob for {path}")))
        };
        match want {
            Want::Earlier(State { id, mode, .. }, saved) => {
                let stored = || read(ObjectId::from_hex(id.as_str().as_bytes())).map(Cow::Owned);
                Ok((
                    saved.as_deref().map_or_else(stored, |saved| Ok(saved.into()))?,
                    id.clone(),
                    *mode,
                ))
            }
            Want::Object(object) => {
                let (blob, mode) = (read(Ok(object.id))?, object.mode(self.has_links));
                let filters = match &mut self.filters {
                    Some(filters) => filters,
                    none => none.insert(Filters::for_writing(self.repo, &self.update.attributes)?),
                };
                let converted =
                    object.is_file().then(|| filters.file_for(path.as_str().into(), &blob));
                Ok(match converted.transpose()?.flatten() {
                    Some(file) => {
                        let id = FileId::of(self.repo.hash_kind(), &file);
                        (file.into(), id, mode)
                    }
                    None => (blob.into(), object.file_id(), mode),
                })
            }
            _ => refuse!(Bug, "{path} is not to be a file"),
        }
    }
}
