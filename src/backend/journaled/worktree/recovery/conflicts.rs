//! Saves every version that ending an operation would otherwise lose, and says where.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::super::cleanup::temporaries_of;
use super::Recovery;
use crate::journal::Journal;
use crate::journal::displaced::staged_name;
use crate::journal::record::Step;
use crate::path::TreePath;
use crate::tree::{Mode, Stamp};
use crate::{Reason, Result, ToolError};

/// A path that someone changed while the operation was under way, or that could not be restored.
#[derive(Serialize)]
pub(super) struct Conflict {
    path: TreePath,
    /// Where the version that the operation found is saved.
    old: Option<String>,
    /// Where the version that it meant to write is saved.
    new: Option<String>,
    /// Where a version is saved that someone else wrote, and that is not in the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    displaced: Option<String>,
}

pub(super) struct Saved {
    pub conflicts: Vec<Conflict>,
    /// The operation's own versions that are in the state folder, each with the path it was for.
    pub withdrawn: Vec<(TreePath, TreePath, Stamp)>,
}

impl Recovery<'_> {
    /// Saves both versions of each `changed` path, and each temporary file that holds neither.
    pub(super) fn save_conflicts(
        &self,
        changed: BTreeSet<TreePath>,
        journal: &mut Journal<'_>,
    ) -> Result<Saved> {
        let id = self.record.as_ref().map_or("", |record| &record.id);
        let root = &self.cleanup.intent.root;
        let save = |journal: &mut Journal<'_>, path: &TreePath, label: &str, bytes: &[u8]| {
            journal.keep_for_conflict(&root.then(path), &format!("{id}.{label}"), bytes)
        };
        let (mut foreign, mut set_aside, mut withdrawn) =
            (BTreeMap::new(), BTreeMap::new(), Vec::new());
        let mut seen = BTreeSet::new();
        for step in &self.cleanup.intent.steps {
            let path = step.path();
            // A moved file's temporary name is in two steps.
            for name in temporaries_of(step).filter(|name| seen.insert(name.clone())) {
                let Some(blob) = self.blob_at(&name)? else { continue };
                // Only bytes count here, since a kept file is made private.
                let is = self.states.get(path).map(|states| {
                    states.as_ref().map(|it| it.as_ref().is_some_and(|it| it.id.is_of(&blob.bytes)))
                });
                let is = is.unwrap_or_default();
                // An empty one is what a power cut leaves, and holds nobody's work.
                if !is.old && !is.new && !blob.bytes.is_empty() {
                    let label = format!("{:08x}", crc32fast::hash(&blob.bytes));
                    foreign.insert(path.clone(), save(journal, path, &label, &blob.bytes)?);
                } else if is.old && changed.contains(path) {
                    // After a power cut, this may be the only old copy.
                    set_aside.insert(path, save(journal, path, "old", &blob.bytes)?);
                } else if matches!(step, Step::Replace { .. }) && blob.mode != Mode::Link {
                    withdrawn.extend(
                        name.state_name().map(|_| (name.clone(), path.clone(), blob.stamp)),
                    );
                }
            }
        }
        let mut conflicts = Vec::new();
        for path in changed.iter().chain(foreign.keys()).collect::<BTreeSet<_>>() {
            let old = match set_aside.remove(path) {
                None => self
                    .old_bytes(path, journal)
                    .map(|it| save(journal, path, "old", &it))
                    .transpose()?,
                saved => saved,
            };
            let from_top = root.then(path);
            let new =
                self.record.as_ref().and_then(|record| journal.after(record.file(&from_top)?));
            let new = new.map(|bytes| save(journal, path, "new", &bytes)).transpose()?;
            conflicts.push(Conflict {
                path: from_top,
                old,
                new,
                displaced: foreign.get(path).cloned(),
            });
        }
        Ok(Saved { conflicts, withdrawn })
    }

    /// Turns versions that were briefly in place into displaced files, as a program may have opened
    /// one in that moment. Gives their new names and sizes.
    pub(super) fn keep_withdrawn(
        &self,
        withdrawn: Vec<(TreePath, TreePath, Stamp)>,
    ) -> Vec<(TreePath, u64)> {
        let id = self.record.as_ref().map_or("", |record| &record.id);
        let kept = withdrawn.into_iter().filter_map(|(name, path, stamp)| {
            let from_top = self.cleanup.intent.root.then(&path);
            let kept = TreePath::in_state(&staged_name(&from_top, id, stamp)).ok()?;
            self.cleanup.fs.rename(&name, &kept).ok().map(|()| (kept, stamp.size))
        });
        kept.collect()
    }

    /// The error for `conflicts`, if there are any, between what happened and what to do next.
    pub(super) fn report(
        &self,
        conflicts: Vec<Conflict>,
        outcome: &str,
        advice: &str,
    ) -> Option<ToolError> {
        let first = conflicts.iter().find(|it| it.displaced.is_some()).or(conflicts.first())?;
        let path = &first.path;
        let problem = match &first.displaced {
            Some(saved) => format!(
                "a version of {path} that another program saved meanwhile is not in that file; it is at {saved}"
            ),
            None if first.old.is_none() && self.had_file(path) => {
                format!("{path} is not as it was, and no copy of its old version is left")
            }
            None => format!("{path} had changed meanwhile and was left alone"),
        };
        let message = format!(
            "{outcome}, but {problem}; `data.conflicts` says where the old and intended versions \
             are saved; {advice}"
        );
        let error = ToolError::new(Reason::RecoveryConflict, message).with_data("path", path);
        let operation = self.record.as_ref().map(|record| &record.id);
        Some(error.with_data("operation", operation).with_data("conflicts", conflicts))
    }

    fn had_file(&self, from_top: &TreePath) -> bool {
        let states =
            from_top.below(&self.cleanup.intent.root).and_then(|path| self.states.get(&path));
        states.is_some_and(|states| states.old.is_some())
    }
}
