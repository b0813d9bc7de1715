//! Changes files all or not at all, in step with the journal.
//!
//! Everything that can run out of space happens first, in temporary files. What follows is only
//! renames, each of which can be taken back, and nothing is deleted until the journal says so.
//!
//! Editors take no lock, so one may save a file at any moment. Every rename therefore keeps the
//! file that it displaces, and the operation stands only if those are the files it was planned on.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;

use super::cleanup::{Cleanup, Leftovers, sync_folders};
use super::git_folder::GitFolder;
use super::recovery::Recovery;
use crate::journal::Journal;
use crate::journal::record::{Entry, Intent, Step};
use crate::path::TreePath;
use crate::plan::stale;
use crate::sys::fs::FileSystem;
use crate::sys::fs::failure;
use crate::sys::threads::in_parallel;
use crate::tree::{Mode, Stamp};
use crate::{Reason, Result, ToolError};

/// A displaced file of up to this size is compared byte for byte, and a larger one by its stamp.
const MAX_COMPARED: usize = 1 << 20;

pub(super) struct Transaction<'a, 'j> {
    pub fs: &'a dyn FileSystem,
    pub journal: &'a mut Journal<'j>,
    pub intent: &'a Intent,
    /// How many steps were done or tried.
    begun: usize,
    leftovers: Leftovers,
}

/// A file as the operation found it.
pub(super) struct Original<'a> {
    pub stamp: Stamp,
    pub mode: Mode,
    /// A checkout does not hold its files in memory.
    pub bytes: Option<&'a [u8]>,
}

pub(super) type Originals<'a> = BTreeMap<&'a TreePath, Original<'a>>;

/// How a [`Step::Replace`] went.
pub(super) enum Replaced {
    /// The new file is in place, and what was there has this temporary name.
    Displaced(TreePath),
    /// The file cannot be renamed, so these bytes must be written over its own.
    NeedsRewriting(Vec<u8>),
}

/// Puts `intent` on record, and keeps all that `body` does for it or none.
///
/// The commit point is the journal's `end` entry, or with a `git` folder the body's final rename.
pub(super) fn run(
    fs: &dyn FileSystem,
    git: Option<&GitFolder>,
    intent: Intent,
    journal: &mut Journal<'_>,
    body: impl FnOnce(&mut Transaction<'_, '_>) -> Result<()>,
) -> Result<()> {
    journal.begin(&intent)?;
    let leftovers = Leftovers::default();
    let mut transaction = Transaction { fs, journal, intent: &intent, begun: 0, leftovers };
    let result = body(&mut transaction);
    let Transaction { begun, leftovers, .. } = transaction;
    let cleanup = Cleanup { fs, git, intent: &intent };
    let error = match result.map(|()| commit(git, journal)) {
        // The operation stands. What cannot be recorded or tidied up now, the next command will.
        Ok(Ok(())) => {
            let _ = cleanup.finish(leftovers, true, journal);
            return Ok(());
        }
        Ok(Err(Unrecorded { flush, .. })) if git.is_some() => {
            let _ = cleanup.tidy(leftovers, true, journal);
            return flush.map_or(Ok(()), |error| {
                let message = "it is done, but may not survive a power loss";
                Err(ToolError::new(Reason::Io, format!("{message}: {}", error.message())))
            });
        }
        Ok(Err(Unrecorded { error, .. })) | Err(error) => error,
    };
    match Recovery::new(cleanup, &|_| None, journal).roll_back(begun, journal) {
        Ok(None) => Err(error),
        Ok(Some(conflict)) => Err(conflict),
        Err(stuck) => {
            let (first, then) = (error.message(), stuck.message());
            let message =
                format!("{first}; then {then}; the next command will finish taking it back");
            Err(ToolError::new(error.reason(), message))
        }
    }
}

/// Why an operation's end is not in the journal.
struct Unrecorded {
    error: ToolError,
    /// The same, if it was git's folder that could not be flushed.
    flush: Option<ToolError>,
}

fn commit(git: Option<&GitFolder>, journal: &mut Journal<'_>) -> Result<(), Unrecorded> {
    if let Some(git) = git.filter(|_| journal.is_synced()) {
        // It is too late to take the operation back, so a failure gets a second try.
        let flushed = git.sync().or_else(|_| git.sync());
        flushed.map_err(|error| Unrecorded { flush: Some(error.clone()), error })?;
    }
    journal.append(Entry::End { applied: true }).map_err(|error| Unrecorded { error, flush: None })
}

impl Transaction<'_, '_> {
    /// Takes the intent's steps, or is `stale` if one of `originals` has been saved meanwhile.
    ///
    /// `replace` is given a temporary file, the path that it is for, and the name for a backup.
    pub fn take_steps(
        &mut self,
        originals: &Originals<'_>,
        replace: impl Fn(&dyn FileSystem, [&TreePath; 3]) -> Result<Replaced> + Sync,
    ) -> Result<()> {
        let (fs, sync) = (self.fs, self.journal.is_synced());
        // Most saves are noticed here, before anything has to be taken back.
        check_each(fs, &Vec::from_iter(originals), |fs, (path, original)| {
            original.check_at(fs, path)
        })?;
        for steps in self.intent.steps.chunk_by(are_independent) {
            // Taking back one of these that was not reached does nothing.
            self.begun += steps.len();
            let taken = in_parallel(steps, |part| {
                let fs = fs.for_a_run();
                part.iter().map(|step| take(&*fs, step, &replace)).collect()
            })?;
            let mut displaced = Vec::new();
            for (step, taken) in steps.iter().zip(taken) {
                let path = step.path();
                match taken.zip(originals.get(path)) {
                    Some((Replaced::Displaced(to), original)) => {
                        displaced.push((path, original, to))
                    }
                    Some((Replaced::NeedsRewriting(bytes), original)) => {
                        original.check_content_at(fs, path, path)?;
                        self.journal.append(Entry::InPlace(path.clone()))?;
                        fs.overwrite(path, 0, &bytes, sync).map_err(failure("rewrite", path))?;
                        self.leftovers.doomed.extend(step.temporaries().cloned());
                    }
                    None => {}
                }
            }
            check_each(fs, &displaced, |fs, (path, original, to)| {
                original.check_content_at(fs, to, path)
            })?;
            self.note_leftovers(displaced.into_iter().map(|(_, original, to)| (original, to)));
        }
        if sync { sync_folders(fs, &self.intent.steps) } else { Ok(()) }
    }

    /// Sorts displaced files into those to keep for a while and those to remove.
    fn note_leftovers<'o>(
        &mut self,
        displaced: impl Iterator<Item = (&'o Original<'o>, TreePath)>,
    ) {
        let moved_on = self.intent.steps.iter().filter_map(|step| match step {
            Step::Place { temporary, .. } => Some(temporary),
            _ => None,
        });
        let mut displaced = displaced.peekable();
        let moved_on: BTreeSet<_> =
            displaced.peek().map(|_| moved_on.collect()).unwrap_or_default();
        for (original, name) in displaced.filter(|(_, name)| !moved_on.contains(name)) {
            // A late write to a file with another hard link is not lost, and a link takes none.
            let is_worth_keeping = original.bytes.is_some()
                && original.stamp.hard_links == 1
                && original.mode != Mode::Link;
            match name.state_name().filter(|_| is_worth_keeping) {
                Some(_) => self.leftovers.kept.push((name, original.stamp.size)),
                None => self.leftovers.doomed.push(name),
            }
        }
    }
}

impl Original<'_> {
    /// Refuses unless the file at `path` has not been touched in any way.
    fn check_at(&self, fs: &dyn FileSystem, path: &TreePath) -> Result<()> {
        match fs.stat(path).map_err(failure("look at", path))? {
            Some(now) if now.stamp == (Stamp { is_foreign: false, ..self.stamp }) => Ok(()),
            _ => Err(stale(path)),
        }
    }

    /// Refuses unless the file from `path`, which is now `at` some name, has its content still.
    ///
    /// A rename changes a file's `ctime`, so that says nothing here. Two writes in one tick of the
    /// clock share an `mtime`, which is why bytes are compared where that is cheap.
    fn check_content_at(&self, fs: &dyn FileSystem, at: &TreePath, path: &TreePath) -> Result<()> {
        let is_it = |stamp: Stamp, mode: Mode| {
            let then = self.stamp;
            (stamp.inode, stamp.size, stamp.mtime, mode)
                == (then.inode, then.size, then.mtime, self.mode)
        };
        let is_unchanged = match self.bytes.filter(|bytes| bytes.len() <= MAX_COMPARED) {
            Some(bytes) => match fs.read(at, bytes.len() as u64) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::FileTooLarge | ErrorKind::Unsupported) =>
                {
                    Ok(false)
                }
                read => read.map(|now| is_it(now.stamp, now.mode) && **now.bytes == *bytes),
            },
            None => fs.stat(at).map(|now| now.is_some_and(|now| is_it(now.stamp, now.mode))),
        };
        if is_unchanged.map_err(failure("look at", path))? { Ok(()) } else { Err(stale(path)) }
    }
}

fn check_each<T: Sync>(
    fs: &dyn FileSystem,
    items: &[T],
    check: impl Fn(&dyn FileSystem, &T) -> Result<()> + Sync,
) -> Result<()> {
    let checked = in_parallel(items, |part| {
        let fs = fs.for_a_run();
        part.iter().map(|item| check(&*fs, item)).collect()
    });
    checked.map(drop)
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

/// Takes one step, and says what became of the file that was at its path, if there was one.
fn take(
    fs: &dyn FileSystem,
    step: &Step,
    replace: impl Fn(&dyn FileSystem, [&TreePath; 3]) -> Result<Replaced>,
) -> Result<Option<Replaced>> {
    let (done, doing) = match step {
        Step::SetAside { path, aside } => {
            (fs.rename(path, aside).map(|()| Some(Replaced::Displaced(aside.clone()))), "remove")
        }
        Step::RemoveFolder(path) => (fs.remove_folder(path).map(|()| None), "remove the folder"),
        Step::CreateFolder(path) => (fs.create_folder(path).map(|()| None), "create the folder"),
        Step::Place { temporary, path } => match fs.place(temporary, path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(stale(path)),
            placed => (placed.map(|()| None), "create"),
        },
        Step::Replace { temporary, path, backup } => {
            return replace(fs, [temporary, path, backup]).map(Some);
        }
    };
    done.map_err(failure(doing, step.path()))
}
