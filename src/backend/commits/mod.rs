//! The backend on a store of commits, where each operation is a commit and those are the history.

pub(crate) mod address;
#[cfg(feature = "git")]
mod branch;
mod compare;
mod extras;
#[cfg(feature = "forge")]
pub(crate) mod forge;
mod message;
mod notes;
mod open;
#[cfg(feature = "git")]
mod pr;
#[cfg(feature = "git")]
pub(crate) mod programs;
mod recorded;
pub(crate) mod sent;
mod snapshot;
pub(crate) mod store;
mod tree;
mod versions;

use std::sync::Arc;

use extras::Extras;
use message::Message;
use notes::{Note, Undone};
use store::{Revision, Target};

use super::journaled::{Journaled, Storage};
use super::{Access, Backend, Snapshot};
use crate::error::refuse;
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::{Cancel, Result};

/// A store of commits, with the engine's own backend for its policy, its lock and its notes.
#[derive(Clone)]
pub(crate) struct Commits {
    target: Arc<dyn Target>,
    extras: Arc<dyn Extras>,
    local: Arc<Journaled>,
    /// As in a [`Note`].
    place: Option<String>,
    /// The work tree in which paths mean the same, if there is one.
    work_tree: Option<Arc<dyn Storage>>,
    root: TreePath,
    /// A write is short, so it can hold the local lock.
    holds_lock: bool,
}

/// A commit that an operation made.
struct OperationCommit {
    revision: Revision,
    message: Message,
    is_undone: bool,
}

impl Commits {
    /// The files of the revision that `name` stands for.
    pub fn files_at(&self, name: &str) -> Result<tree::RevisionTree<'_>> {
        let Some(revision) = self.extras.revision(name)? else {
            refuse!(NoRef, "'{name}' is no branch, tag or commit");
        };
        Ok(tree::Reader::new(self).at(Some(revision)))
    }

    /// Returns the same backend, with waits for a server that `cancel` ends.
    pub fn with_cancel(&self, cancel: &Cancel) -> Self {
        match self.extras.with_cancel(cancel) {
            Some((target, extras)) => Self { target, extras, ..self.clone() },
            None => self.clone(),
        }
    }

    fn is_own(&self, note: &Note) -> bool {
        note.operation.target == self.target.name() && note.place == self.place
    }

    /// The operations from `tip` back, as far as `known` or the store's reach.
    fn operations<'a>(
        &'a self,
        tip: Option<&str>,
        known: Option<&'a str>,
        monitor: &'a Monitor,
    ) -> impl Iterator<Item = Result<OperationCommit>> + use<'a> {
        let revisions = tip.map(|tip| self.target.history(tip)).into_iter().flatten();
        let is_new =
            move |it: &Result<Revision>| !it.as_ref().is_ok_and(|it| Some(&*it.id) == known);
        let mut undone = Undone::default();
        let mut read = move |revision: Revision| {
            monitor.check()?;
            Ok(Message::parse(&revision.message).map(|message| {
                let is_undone = undone.is_next(&message.operation, message.undoes.as_deref());
                OperationCommit { revision, message, is_undone }
            }))
        };
        let revisions = revisions.take(self.extras.reach().operations).take_while(is_new);
        revisions.filter_map(move |revision| revision.and_then(&mut read).transpose())
    }

    /// The commit that a note names, if the store still has it, on the branch or off it.
    fn commit_of(&self, note: &Note) -> Option<OperationCommit> {
        let revision = self.target.history(note.operation.commit.as_deref()?).next()?.ok()?;
        Some(OperationCommit {
            message: Message::parse(&revision.message)?,
            revision,
            is_undone: false,
        })
    }
}

impl Backend for Commits {
    fn root(&self) -> &TreePath {
        &self.root
    }

    fn current_folder(&self) -> &str {
        self.work_tree.as_ref().map_or("", |tree| tree.current_folder())
    }

    fn fresh_key(&self) -> Option<String> {
        self.extras.fresh_key()
    }

    fn snapshot<'a>(
        &'a self,
        access: Access,
        monitor: &'a Monitor,
    ) -> Result<Box<dyn Snapshot + 'a>> {
        Ok(Box::new(snapshot::CommitSnapshot::open(self, access, monitor)?))
    }
}
