//! The engine on a store of commits, where the commits are the history.

#[cfg(feature = "git")]
mod attributes;
mod compare;
mod history;
mod log;
pub(super) mod message;
mod notes;
mod open;
mod past;
mod replay;
mod snapshot;
mod write;

use std::borrow::Cow;

pub(super) use open::Attached;
pub(super) use write::Work;

use super::Engine;
use super::keys::request_hash;
use super::view::Fetched;
use crate::path::TreePath;
use crate::target::{Draft, Extras, Journaled, Target};
use crate::tree::Tree;
use crate::{Buffers, Plan, PlannedFile, Reason, Request, Result};
use notes::Note;
use past::Past;
use snapshot::{Reader, Snapshot};

/// An engine together with the store that its calls go to.
#[derive(Clone, Copy)]
pub(super) struct Commits<'a> {
    engine: &'a Engine,
    target: &'a dyn Target,
    extras: &'a dyn Extras,
    /// As in a [`Note`].
    place: Option<&'a str>,
    /// Paths mean what they do in the engine's work tree.
    follows_work_tree: bool,
    /// A write is short, so it can hold the engine's lock.
    takes_turns: bool,
}

impl<'a> Commits<'a> {
    fn work_tree(self) -> Option<&'a dyn Journaled> {
        self.follows_work_tree.then_some(&*self.engine.shared.target)
    }

    /// The root as a path from the top of the store.
    fn root(self) -> TreePath {
        self.work_tree().map(|tree| tree.root().clone()).unwrap_or_default()
    }

    fn is_own(self, note: &Note) -> bool {
        note.operation.target == self.target.name() && note.place.as_deref() == self.place
    }

    /// The revision to plan on, and whether the branch is yet to be made.
    fn tip_or_start(self) -> Result<(Option<String>, bool)> {
        match self.target.tip()? {
            None => Ok((self.extras.start()?, true)),
            tip => Ok((tip, false)),
        }
    }

    fn key_of(self, request: &Request) -> Option<(String, String)> {
        let key = request.key.clone().or_else(|| self.extras.fresh_key())?;
        let current_folder = self.work_tree().map_or("", |tree| tree.current_folder());
        Some((key, request_hash(&self.root(), current_folder, request)))
    }

    /// The plan's files with their paths from the top of the store.
    fn files_from_top(self, plan: &Plan) -> Cow<'_, [PlannedFile]> {
        let root = self.root();
        if root.is_root() {
            return Cow::Borrowed(&plan.files);
        }
        plan.files.iter().map(|file| file.below(&root)).collect()
    }

    fn plan(self, snapshot: Snapshot<'_>, request: &Request, buffers: &Buffers) -> Result<Plan> {
        let past = Past::new(snapshot);
        let plan = self.engine.plan_on(snapshot.overlay(), &past, request, buffers);
        plan.map_err(|error| {
            past.failure.take().filter(|cause| cause.reason() == Reason::Remote).unwrap_or(error)
        })
    }

    pub fn prepare(self, request: &Request, buffers: &Buffers) -> Result<Plan> {
        let plan = self.prepare_by(|snapshot| self.plan(snapshot, request, buffers))?;
        Ok(Plan { key: self.key_of(request), ..plan })
    }

    pub fn prepare_undo(self, id: Option<&str>) -> Result<Plan> {
        self.prepare_by(|snapshot| self.plan_undo(snapshot, id))
    }

    /// A plan on the tip that the store is able to take.
    fn prepare_by(self, plan: impl FnOnce(Snapshot<'_>) -> Result<Plan>) -> Result<Plan> {
        let (tip, is_new) = self.tip_or_start()?;
        self.extras.ready(true)?;
        let plan = plan(Reader::new(self).at(tip.as_deref()))?;
        let files = &self.files_from_top(&plan);
        let parent = tip.as_deref();
        self.target.check(&Draft {
            parent,
            message: "",
            files,
            is_new,
            is_dry_run: true,
            key: None,
            lost_races: 0,
        })?;
        Ok(plan)
    }

    pub fn fetch(self, path: &str) -> Result<Fetched> {
        let ((tip, is_new), reader) = (self.tip_or_start()?, Reader::new(self));
        let snapshot = reader.at(tip.as_deref());
        let (path, blob) = snapshot.overlay().read(path)?;
        let warning = is_new.then(|| {
            format!(
                "{} does not exist yet, so this is the file that it would start with",
                self.target.name()
            )
        });
        Ok(Fetched { path, blob, hash_kind: snapshot.hash_kind(), warning })
    }
}
