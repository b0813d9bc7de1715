//! Holds git's index lock, and writes a checkout or a commit under it in one transaction.

use std::time::Duration;

use super::checkout::CheckoutFiles;
use super::cleanup::Cleanup;
use super::edits::Edits;
use super::git_folder::GitFolder;
use super::recovery::Recovery;
use super::temporary::Temporaries;
use super::{Worktree, transaction, with_state};
use crate::backend::Job;
use crate::error::refuse;
use crate::git::{Repo, Update, Workspace, git_error};
use crate::id::HashKind;
use crate::journal::Journal;
use crate::journal::git_record::{GitFile, GitIntent};
use crate::journal::record::{Entry, Intent, Record};
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::policy::Policy;
use crate::{FileId, Result, ToolError};

/// A checkout's record names this many of its paths, and all that it saved.
const MAX_NAMED: usize = 1000;
/// Git holds its locks for moments, and one that is older was most likely left by a crash.
const PATIENCE: Duration = Duration::from_secs(2);

/// Holds `index.lock` for one operation, and frees it when dropped.
pub(crate) struct IndexLock<'a, 'j> {
    worktree: &'a Worktree,
    folder: GitFolder,
    patience: Duration,
    monitor: &'a Monitor,
    pub journal: &'a mut Journal<'j>,
}

impl Worktree {
    pub fn check_in_repository(&self) -> Result<()> {
        if self.layout.git_folder.is_none() {
            refuse!(
                NoRepository,
                "{} is not in the work tree of a git repository",
                self.layout.root.display()
            );
        }
        Ok(())
    }

    pub fn open_repo(&self, allow_programs: bool) -> Result<Repo> {
        self.check_in_repository()?;
        let repo = Repo::open(&self.layout.top, allow_programs)?;
        if repo.gix.workdir().and_then(|top| top.canonicalize().ok()).as_ref()
            != Some(&self.layout.top)
        {
            refuse!(
                Unsupported,
                "git's config has the work tree elsewhere (core.worktree or core.bare)"
            );
        }
        Ok(repo)
    }

    pub fn workspace<'r>(&'r self, repo: &'r Repo, policy: &'r Policy) -> Result<Workspace<'r>> {
        let current = self.layout.current_from_top().unwrap_or_else(|| self.root.clone());
        Workspace::read(repo, &self.root, current, policy)
    }

    /// Locks git's index. The lock is on record first, so that the next command frees it if this
    /// process is killed.
    pub fn lock_index<'a, 'j>(
        &'a self,
        repo: &Repo,
        id: &str,
        timeout: Duration,
        monitor: &'a Monitor,
        journal: &'a mut Journal<'j>,
    ) -> Result<IndexLock<'a, 'j>> {
        let (index, (files, log_lines)) = (repo.own_file("index")?, Default::default());
        let git = GitIntent { id: id.to_owned(), index, files, log_lines };
        let (folder, patience) = (self.git_folder(git.clone())?, timeout.min(PATIENCE));
        journal.begin(&Intent { git: Some(git), ..Intent::default() })?;
        let lock = IndexLock { worktree: self, folder, patience, monitor, journal };
        lock.folder.lock(patience, monitor).map(|()| lock)
    }
}

impl Drop for IndexLock<'_, '_> {
    fn drop(&mut self) {
        // Once a transaction has begun, the lock is its to free.
        if matches!(self.journal.unfinished().collect::<Vec<_>>()[..], [Entry::Begin(_)]) {
            let cleanup = Cleanup {
                fs: &*self.worktree.fs,
                git: Some(&self.folder),
                intent: &Intent::default(),
            };
            let _ = Recovery::new(cleanup, &|_| None, self.journal).roll_back(0, self.journal);
        }
    }
}

impl IndexLock<'_, '_> {
    /// Writes `update`, and with it the files of `edits`, in which case it has none of its own.
    pub fn write(
        &mut self,
        workspace: &mut Workspace<'_>,
        update: &mut Update,
        mut record: Record,
        edits: Option<&Job<'_>>,
    ) -> Result<()> {
        let Self { worktree, patience, monitor, .. } = *self;
        self.folder.intent.files.extend(
            update.ref_files.swaps.iter().map(|swap| GitFile {
                path: swap.path.clone(),
                is_locked: swap.is_locked,
                ids: swap
                    .content
                    .as_ref()
                    .map(|bytes| Some(FileId::of(HashKind::Sha1, bytes.as_ref()?))),
            }),
        );
        self.folder.intent.log_lines.clone_from(&update.ref_files.log_lines);
        // Edits have their paths from the root, and a checkout from the top.
        let (folder, top) = (&self.folder, TreePath::default());
        let whole =
            worktree.folder(&top).map_err(|error| ToolError::io("open the work tree", &error))?;
        let fs = &*with_state(if edits.is_some() { &*worktree.fs } else { &*whole }, self.journal)?;
        let edits = edits.map(|job| Edits::new(fs, &worktree.root, job)).transpose()?;
        let (mut files, own_intent) =
            CheckoutFiles::new(Temporaries::new(fs, &top, &record.id), update)?;
        let (mut edits, intent) =
            edits.map_or((None, own_intent), |(it, intent)| (Some(it), intent));
        let intent = Intent { git: Some(folder.intent.clone()), ..intent };
        record.git = Some(update.record.clone());
        let summary =
            update.refs.message.as_deref().map(|line| line.trim_start_matches("checkout: "));
        record.message = record.message.take().or(summary.map(str::to_owned));
        if edits.is_none() {
            let all = update.paths().chain(update.details.entries.keys());
            record.named = all.take(MAX_NAMED).chain(update.saved()).cloned().collect();
            record.named.sort();
            record.named.dedup();
        }
        transaction::run(fs, Some(folder), intent, self.journal, |transaction| {
            folder.lock(patience, monitor)?;
            folder.check_unchanged(workspace.repo, &update.refs)?;
            match &mut edits {
                Some(edits) => edits.stage(transaction),
                None => files.stage(workspace, update, monitor, transaction),
            }?;
            let sync = transaction.journal.is_synced();
            let ready_at = folder.stage(&update.ref_files.swaps, sync)?;
            if sync && update.record.is_commit {
                crate::sys::fs::sync_volume(workspace.repo.gix.common_dir())?;
            }
            files.save(update, transaction)?;
            for (path, id) in &update.unstaged {
                let blob = workspace
                    .repo
                    .gix
                    .find_blob(*id)
                    .map_err(git_error(format!("save the staged {path}")))?;
                transaction.journal.save(path, &id.to_string(), &blob.data, true)?;
            }
            transaction.journal.store_details(
                &record.id,
                &update.details,
                !update.saved().is_empty(),
            )?;
            match &mut edits {
                Some(edits) => edits.put_in_place(record, transaction),
                None => files.put_in_place(record, update, transaction),
            }?;
            let index =
                update.restaged.as_ref().map(|paths| workspace.finish_index(paths, &files.written));
            folder.land(index, ready_at, sync)
        })?;
        workspace.repo.share_folders(&update.ref_files.swaps);
        Ok(())
    }
}
