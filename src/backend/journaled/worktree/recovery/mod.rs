//! Ends an operation that failed or was killed, as all-old or all-new.
//!
//! It goes by what the files hold and not by how far anything got. So it can be interrupted and run
//! again, and it copes with whatever was done to the files in between.

mod conflicts;
mod reading;
mod restore;

use std::collections::{BTreeMap, BTreeSet};

use super::cleanup::Cleanup;
use super::git_folder::GitFolder;
use crate::journal::Journal;
use crate::journal::record::{Entry, Record, State};
use crate::pair::Pair;
use crate::path::TreePath;
use crate::{Result, ToolError};
use restore::Scope;

/// Finds the bytes of a git blob by its id.
pub(super) type Blobs<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

/// The journal's unfinished operation.
pub(super) struct Recovery<'a> {
    cleanup: Cleanup<'a>,
    blobs: Blobs<'a>,
    /// `None` if it never got ready, and so has changed no file.
    record: Option<Record>,
    /// What each of its paths held, and was to hold. `None` is no file.
    states: BTreeMap<TreePath, Pair<Option<State>>>,
    /// The files that it began to rewrite in place.
    in_place: Vec<TreePath>,
    /// How it ended, if that is on record.
    applied: Option<bool>,
}

impl<'a> Recovery<'a> {
    pub fn new(cleanup: Cleanup<'a>, blobs: Blobs<'a>, journal: &Journal<'_>) -> Self {
        let (mut record, mut in_place, mut applied) = (None, Vec::new(), None);
        for entry in journal.unfinished() {
            match entry {
                Entry::Ready(ready) => record = Some(ready.clone()),
                Entry::InPlace(path) => in_place.push(path.clone()),
                Entry::End { applied: ended } => applied = Some(*ended),
                _ => {}
            }
        }
        let states = record.iter().flat_map(|record| reading::states_of(record, journal));
        let states = states.filter_map(|(path, it)| Some((path.below(&cleanup.intent.root)?, it)));
        Self { cleanup, blobs, states: states.collect(), record, in_place, applied }
    }

    /// After a kill: keeps the operation if all of it arrived, and otherwise takes it back.
    pub fn resume(&self, journal: &mut Journal<'_>) -> Result<()> {
        let cleanup = self.cleanup;
        if let Some(applied) = self.applied {
            return cleanup.finish(cleanup.all_temporaries(), applied, journal);
        }
        let (applied, conflicts) = match self.record {
            Some(_) => {
                let (applied, changed) = self.complete_or_take_back(journal)?;
                (applied, self.save_conflicts(changed, journal)?.conflicts)
            }
            None => (false, Vec::new()),
        };
        cleanup.sync(journal)?;
        journal.append(Entry::End { applied })?;
        let cleaned = cleanup.finish(cleanup.all_temporaries(), applied, journal);
        let outcome = if applied { "completed" } else { "taken back" };
        let before = format!("an interrupted operation was {outcome}");
        let after = "this call did nothing else, so send it again";
        self.report(conflicts, &before, after).map_or(cleaned, Err)
    }

    /// Says whether the operation stands, and which paths are not as that would have them.
    fn complete_or_take_back(&self, journal: &Journal<'_>) -> Result<(bool, BTreeSet<TreePath>)> {
        let scope = match self.cleanup.git {
            Some(git) if git.has_landed()? => return Ok((true, BTreeSet::new())),
            // Git's later work builds on the files as they are.
            Some(git) if git.is_disturbed()? => Scope::MissingFiles,
            Some(git) => git.take_back().map(|()| Scope::AfterKill)?,
            None => {
                // Edits stand if all of them arrived, not counting files that have changed since.
                let (changed, untouched): (BTreeMap<_, _>, BTreeMap<_, _>) =
                    self.read_edited(journal)?.into_iter().partition(|(_, it)| it.is_foreign());
                if !untouched.is_empty() && untouched.values().all(|reading| reading.is_new) {
                    return Ok((true, changed.into_keys().collect()));
                }
                Scope::AfterKill
            }
        };
        let mut changed = self.take_back(self.cleanup.intent.steps.len(), scope, journal)?;
        let edited = self.read_edited(journal)?.into_iter();
        changed.extend(edited.filter(|(_, reading)| !reading.is_old).map(|(path, _)| path));
        Ok((false, changed))
    }

    /// Takes back an operation that failed in this process after `begun` steps. Gives the error to
    /// report instead of that failure, if someone's save could not simply stay or be put back.
    pub fn roll_back(&self, begun: usize, journal: &mut Journal<'_>) -> Result<Option<ToolError>> {
        let cleanup = self.cleanup;
        let (mut leftovers, mut conflicts) = (cleanup.all_temporaries(), Vec::new());
        if self.record.is_some() {
            cleanup.git.map(GitFolder::take_back).transpose()?;
        }
        if begun > 0 {
            let changed = self.take_back(begun, Scope::InProcess, journal)?;
            let saved = self.save_conflicts(changed, journal)?;
            (leftovers.kept, conflicts) = (self.keep_withdrawn(saved.withdrawn), saved.conflicts);
        }
        cleanup.sync(journal)?;
        // No temporary file is needed any more, and a full disk may need the room for the entries.
        let are_gone = cleanup.remove(&cleanup.keep(leftovers, journal)) & cleanup.unlock();
        let has_ended = journal.append(Entry::End { applied: false }).is_ok();
        // Git's token goes only now, since an operation without it counts as applied.
        if has_ended && cleanup.git.is_none_or(GitFolder::remove_temporaries) && are_gone {
            let _ = journal.append(Entry::Clean);
        }
        let after = "look at the file before you send the request again";
        Ok(self.report(conflicts, "the request was taken back", after))
    }

    /// Ends an operation whose whole root is gone.
    pub fn abandon(&self, journal: &mut Journal<'_>) -> Result<()> {
        if self.applied.is_none() {
            journal.append(Entry::End { applied: false })?;
        }
        self.cleanup.git.inspect(|git| _ = git.unlock() & git.remove_temporaries());
        journal.append(Entry::Clean)
    }
}
