//! Ends an operation that failed or was killed, as all-old or all-new.
//!
//! It goes by what is on disk and not by how far anything got, so it can be interrupted and run
//! again.

mod verdict;

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};

use serde::Serialize;

use super::failure;
use super::git_folder::GitFolder;
use crate::error::refuse;
use crate::journal::Journal;
use crate::journal::record::{Entry, Intent, Record, Step};
use crate::path::TreePath;
use crate::sys::fs::FileSystem;
use crate::sys::threads::while_waiting;
use crate::tree::Kind;
use crate::{Reason, Result, ToolError};
use verdict::Verdict;

/// What the journal says of its unfinished operation.
pub(super) struct Interrupted<'g> {
    intent: Intent,
    git: Option<&'g GitFolder>,
    record: Option<Record>,
    in_place: Vec<TreePath>,
    applied: Option<bool>,
    /// This process has taken all its steps, so the files that it renamed are known to be gone.
    is_completed: bool,
}

/// A path that is neither as the operation found it nor as it meant to leave it.
#[derive(Serialize)]
struct Conflict {
    path: TreePath,
    /// Where those two versions are saved.
    old: Option<String>,
    new: Option<String>,
}

impl<'g> Interrupted<'g> {
    pub fn with_intent(intent: Intent, git: Option<&'g GitFolder>, journal: &Journal<'_>) -> Self {
        let mut interrupted = Self {
            intent,
            git,
            record: None,
            in_place: Vec::new(),
            applied: None,
            is_completed: false,
        };
        for entry in journal.unfinished().filter(|entry| !matches!(entry, Entry::Begin(_))).cloned()
        {
            match entry {
                Entry::Ready(record) => interrupted.record = Some(record),
                Entry::InPlace(path) => interrupted.in_place.push(path),
                Entry::End { applied } => interrupted.applied = Some(applied),
                _ => {}
            }
        }
        interrupted
    }

    pub fn completed(self) -> Self {
        Self { is_completed: true, ..self }
    }

    /// Keeps the operation if all of it arrived, and otherwise takes it back.
    pub fn settle(&self, fs: &dyn FileSystem, journal: &mut Journal<'_>) -> Result<()> {
        if let Some(applied) = self.applied {
            return self.clean_up(fs, applied, journal);
        }
        let Verdict { applied, changed, mut spared } =
            match self.git.filter(|_| self.record.is_some()) {
                Some(git) => self.judge_with_git(fs, git, journal)?,
                None => self.judge_edits(fs, journal)?,
            };
        let conflicts = changed.iter().map(|path| self.keep_both(fs, path, journal));
        let conflicts = conflicts.collect::<Result<Vec<_>>>()?;
        if !applied && self.record.is_some() {
            spared.extend(changed);
            self.take_back(fs, self.intent.steps.len(), &spared, journal)?;
        }
        self.sync(fs, journal)?;
        journal.append(Entry::End { applied })?;
        let cleaned = self.clean_up(fs, applied, journal);
        let Some(first) = conflicts.first() else { return cleaned };
        let message = format!(
            "an interrupted operation was {}, but {} had changed since and was left alone; its \
             old and intended versions are saved (see `data.conflicts`); this call did nothing \
             else, so send it again",
            if applied { "completed" } else { "taken back" },
            first.path,
        );
        let error =
            ToolError::new(Reason::RecoveryConflict, message).with_data("path", &first.path);
        Err(error
            .with_data("operation", self.record.as_ref().map(|record| &record.id))
            .with_data("conflicts", conflicts))
    }

    /// For an operation whose whole root is gone.
    pub fn abandon(&self, journal: &mut Journal<'_>) -> Result<()> {
        if self.applied.is_none() {
            journal.append(Entry::End { applied: false })?;
        }
        self.git.inspect(|git| _ = git.unlock() & git.remove_temporaries());
        journal.append(Entry::Clean)
    }

    /// Takes back an operation that failed in this process after `begun` steps.
    pub fn roll_back(
        &self,
        fs: &dyn FileSystem,
        begun: usize,
        journal: &mut Journal<'_>,
    ) -> Result<()> {
        if self.record.is_some() {
            self.git.map(GitFolder::take_back).transpose()?;
        }
        self.take_back(fs, begun, &BTreeSet::new(), journal)?;
        self.sync(fs, journal)?;
        // Every file is old again, so this order is safe, and a full disk may need the room.
        let removed =
            self.remove_temporaries(fs) & self.git.is_none_or(|git| git.unlock() || git.unlock());
        let has_ended = journal.append(Entry::End { applied: false }).is_ok();
        if has_ended && self.git.is_none_or(GitFolder::remove_temporaries) && removed {
            let _ = journal.append(Entry::Clean);
        }
        Ok(())
    }

    pub fn clean_up(
        &self,
        fs: &dyn FileSystem,
        applied: bool,
        journal: &mut Journal<'_>,
    ) -> Result<()> {
        self.tidy(fs, applied, journal)?;
        journal.append(Entry::Clean)
    }

    /// Removes what an ended operation left behind. A file that cannot be removed blocks nothing,
    /// but a lock of git's would, so the operation stays unfinished until that is free.
    pub fn tidy(&self, fs: &dyn FileSystem, applied: bool, journal: &Journal<'_>) -> Result<()> {
        let remove =
            || self.remove_temporaries(fs) & self.git.is_none_or(GitFolder::remove_temporaries);
        let _ = remove() || remove();
        for folder in self.intent.prune.iter().filter(|_| applied) {
            let prune = || match kind_at(fs, folder) {
                Ok(Some(Kind::Folder)) => fs.remove_folder(folder).is_ok(),
                kind => kind.is_ok(),
            };
            let _ = prune() || prune();
        }
        if !self.git.is_none_or(|git| git.unlock() || git.unlock()) {
            refuse!(Io, "cannot free the locks that an earlier operation has in the git folder");
        }
        self.sync(fs, journal)
    }

    fn sync(&self, fs: &dyn FileSystem, journal: &Journal<'_>) -> Result<()> {
        if !journal.is_synced() {
            return Ok(());
        }
        sync_folders(fs, &self.intent.steps)?;
        self.git.map_or(Ok(()), GitFolder::sync)
    }

    fn remove_temporaries(&self, fs: &dyn FileSystem) -> bool {
        let are_renamed = self.is_completed && self.in_place.is_empty();
        let names = self.intent.steps.iter().flat_map(|step| match step {
            Step::SetAside { aside, .. } => [Some(aside), None],
            Step::Place { temporary, .. } => [Some(temporary).filter(|_| !are_renamed), None],
            Step::Replace { temporary, backup, .. } => {
                [Some(temporary).filter(|_| !are_renamed), Some(backup)]
            }
            Step::RemoveFolder(_) | Step::CreateFolder(_) => [None, None],
        });
        // A journal that came with someone else's files must not be able to remove others.
        let names =
            Vec::from_iter(names.flatten().filter(|name| name.name().starts_with(".gixedit-")));
        // Not where a folder is to go: on some systems, an open file keeps its folder.
        let may_discard = are_renamed && names.len() == 1 && self.intent.prune.is_empty();
        let staying = while_waiting(&names, |part| {
            let fs = fs.for_a_run();
            let stays = |name: &&&TreePath| {
                let removed = if may_discard { fs.discard(name) } else { fs.remove_file(name) };
                removed.is_err_and(|error| error.kind() != ErrorKind::NotFound)
            };
            Ok(part.iter().filter(stays).map(drop).collect())
        });
        staying.is_ok_and(|staying| staying.is_empty())
    }

    fn keep_both(
        &self,
        fs: &dyn FileSystem,
        path: &TreePath,
        journal: &mut Journal<'_>,
    ) -> Result<Conflict> {
        // What was set aside is about to go, and after a power loss it may be the only old copy.
        let set_aside = || {
            self.intent.steps.iter().filter(|step| step.path() == path).find_map(
                |step| match step {
                    Step::SetAside { aside, .. } | Step::Replace { backup: aside, .. } => {
                        Some(fs.read(aside, u64::MAX).ok()?.bytes.to_vec())
                    }
                    _ => None,
                },
            )
        };
        let path = self.intent.root.then(path);
        let (id, files) =
            self.record.as_ref().map_or(("", &[][..]), |record| (&record.id, &record.files));
        let file = files.iter().find(|file| file.path == path || *file.old_path() == path);
        let recorded =
            file.filter(|file| file.before.is_some()).and_then(|file| journal.before(file));
        let versions = [
            ("old", recorded.or_else(set_aside)),
            ("new", file.and_then(|file| journal.after(file))),
        ];
        let [old, new] = versions.map(|(label, bytes)| {
            bytes
                .map(|bytes| journal.keep_for_conflict(&path, &format!("{id}.{label}"), &bytes))
                .transpose()
        });
        Ok(Conflict { old: old?, new: new?, path })
    }

    /// Reverses whichever of the first `begun` steps were done, but not on the `spared` paths.
    fn take_back(
        &self,
        fs: &dyn FileSystem,
        begun: usize,
        spared: &BTreeSet<TreePath>,
        journal: &Journal<'_>,
    ) -> Result<()> {
        for step in
            self.intent.steps[..begun].iter().rev().filter(|step| !spared.contains(step.path()))
        {
            let (path, kind) = (step.path(), kind_at(fs, step.path())?);
            let exists = |name| kind_at(fs, name).map(|kind| kind.is_some());
            let result = match step {
                Step::Replace { .. } if self.in_place.contains(path) => {
                    self.restore_in_place(fs, path, journal)
                }
                Step::Replace { temporary, backup, .. }
                    if exists(backup)? && !(kind.is_some() && exists(temporary)?) =>
                {
                    fs.rename(backup, path)
                }
                Step::Place { temporary, .. }
                    if matches!(kind, Some(Kind::File | Kind::Link)) && !exists(temporary)? =>
                {
                    fs.rename(path, temporary)
                }
                Step::CreateFolder(_) if kind == Some(Kind::Folder) => match fs.remove_folder(path)
                {
                    Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => Ok(()),
                    removed => removed,
                },
                Step::RemoveFolder(_) if kind.is_none() && is_reachable(fs, path)? => {
                    fs.create_folder(path)
                }
                Step::SetAside { aside, .. } if exists(aside)? => match kind {
                    None if is_reachable(fs, path)? => fs.rename(aside, path),
                    // Someone's file has taken its place, so it stays beside that, under a lasting
                    // name.
                    _ => fs.rename(
                        aside,
                        &aside.parent().join(&format!("{}.orig{}", path.name(), aside.name()))?,
                    ),
                },
                _ => Ok(()),
            };
            result.map_err(failure("restore", path))?;
        }
        Ok(())
    }

    fn restore_in_place(
        &self,
        fs: &dyn FileSystem,
        path: &TreePath,
        journal: &Journal<'_>,
    ) -> io::Result<()> {
        let file =
            self.record.as_ref().and_then(|record| record.file(&self.intent.root.then(path)));
        let old = file
            .and_then(|file| journal.before(file))
            .ok_or_else(|| io::Error::other("its old bytes cannot be read from the journal"))?;
        if *fs.read(path, u64::MAX)?.bytes == old { Ok(()) } else { fs.overwrite(path, &old, true) }
    }
}

/// Whether only real folders lead to `path`. Half way through, one of them may still be a link.
fn is_reachable(fs: &dyn FileSystem, path: &TreePath) -> Result<bool> {
    for folder in path.ancestors().collect::<Vec<_>>().iter().rev() {
        if fs
            .stat(folder)
            .map_err(failure("look at", folder))?
            .is_none_or(|stat| stat.kind != Kind::Folder)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn kind_at(fs: &dyn FileSystem, path: &TreePath) -> Result<Option<Kind>> {
    let stat = if is_reachable(fs, path)? {
        fs.stat(path).map_err(failure("look at", path))?
    } else {
        None
    };
    Ok(stat.map(|stat| stat.kind))
}

/// Makes the changes to every folder that `steps` touch durable.
pub(super) fn sync_folders(fs: &dyn FileSystem, steps: &[Step]) -> Result<()> {
    for folder in steps
        .iter()
        .flat_map(|step| step.path().ancestors().chain([TreePath::default()]))
        .collect::<BTreeSet<_>>()
    {
        if kind_at(fs, &folder)? == Some(Kind::Folder) {
            fs.sync_folder(&folder).map_err(failure("flush", &folder))?;
        }
    }
    Ok(())
}
