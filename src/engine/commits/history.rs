//! Finds operations among a store's commits, and plans their reverts.

use super::Commits;
use super::message::Message;
use super::notes::Undone;
use super::past::Past;
use super::snapshot::Snapshot;
use crate::engine::undo::{already_undone, none_left};
use crate::error::refuse;
use crate::plan::{Content, Done, Planner};
use crate::target::Revision;
use crate::text::splice::{self, Splice};
use crate::{Plan, PlannedFile, Request, Result};

/// A commit that an operation made.
pub(super) struct Made {
    pub revision: Revision,
    pub message: Message,
    pub is_undone: bool,
}

impl<'a> Commits<'a> {
    /// The operations from `tip` back, as far as `known` or the store's reach.
    pub(super) fn operations(
        self,
        tip: Option<&'a str>,
        known: Option<&'a str>,
    ) -> impl Iterator<Item = Result<Made>> {
        let revisions = tip.into_iter().flat_map(move |tip| self.target.history(tip));
        let is_new = move |revision: &Result<Revision>| {
            !revision.as_ref().is_ok_and(|revision| Some(revision.id.as_str()) == known)
        };
        let mut undone = Undone::default();
        let mut made = move |revision: Revision| {
            self.engine.monitor.check()?;
            Ok(Message::parse(&revision.message).map(|message| {
                let is_undone = undone.is_next(&message.operation, message.undoes.as_deref());
                Made { revision, message, is_undone }
            }))
        };
        let revisions = revisions.take(self.extras.reach().operations).take_while(is_new);
        revisions.filter_map(move |revision| revision.and_then(&mut made).transpose())
    }

    /// The operation that made this commit, if the store still has it.
    pub(super) fn made_as(self, commit: &str) -> Option<Made> {
        let revision = self.target.history(commit).next()?.ok()?;
        Some(Made { message: Message::parse(&revision.message)?, revision, is_undone: false })
    }

    /// The operation with this id, or the one that made the commit with this id.
    pub(super) fn by_id(self, tip: Option<&'a str>, id: &str) -> Result<Option<Made>> {
        first(self.operations(tip, None), |made| {
            Ok(made.message.operation == id || made.revision.id == id)
        })
    }

    /// Plans the reverse of an operation, or by default of the newest that is left to undo.
    pub(super) fn plan_undo(self, snapshot: Snapshot<'a>, id: Option<&str>) -> Result<Plan> {
        let made = self.choose(snapshot, id)?;
        let (id, root) = (&made.message.operation, self.root());
        if made.is_undone {
            return Err(already_undone(id));
        }
        let changes = made.changes(snapshot.reader)?;
        let files = changes.iter().map(|file| {
            Some(Done {
                path: file.path.below(&root)?,
                old_path: file.from.as_ref().unwrap_or(&file.path).below(&root)?,
                before: file.old_id().cloned().zip(file.before.as_ref().map(|blob| blob.mode)),
                after: file.new_id().cloned().zip(file.mode),
                is_sensitive: false,
                content: Box::new(file),
            })
        });
        let Some(files) = files.collect::<Option<Vec<_>>>() else {
            refuse!(OutsideRoot, "operation {id} changed files outside the root");
        };
        let plan = Planner::new(snapshot.overlay(), &Request::default(), &Past::new(snapshot))?
            .undo(&files)
            .map_err(|error| error.with_data("operation", id))?;
        Ok(Plan { undoes: Some(id.clone()), ..plan })
    }

    fn choose(self, snapshot: Snapshot<'a>, id: Option<&str>) -> Result<Made> {
        let (name, agent, root) =
            (self.target.name(), &self.engine.shared.config.agent, self.root());
        if let Some(id) = id {
            let Some(made) = self.by_id(snapshot.revision, id)? else {
                refuse!(NoOperation, "no commit on {name} is the operation {id}; `log` lists them");
            };
            return Ok(made);
        }
        let is_inside = |file: &PlannedFile| {
            file.from.iter().chain([&file.path]).all(|path| path.is_inside(&root))
        };
        // A branch also holds the operations of the one that it started from.
        let chosen = first(self.operations(snapshot.revision, None), |made| {
            Ok(made.message.target == name
                && !(made.is_undone || made.message.undoes.is_some())
                && (agent.is_none() || made.message.agent == *agent)
                && (root.is_root() || made.changes(snapshot.reader)?.iter().all(is_inside)))
        });
        chosen?.ok_or_else(|| none_left(agent.as_deref()))
    }
}

pub(super) fn first(
    operations: impl Iterator<Item = Result<Made>>,
    is_it: impl Fn(&Made) -> Result<bool>,
) -> Result<Option<Made>> {
    for made in operations {
        let made = made?;
        if is_it(&made)? {
            return Ok(Some(made));
        }
    }
    Ok(None)
}

impl Content for &PlannedFile {
    fn before(&self) -> Option<Vec<u8>> {
        Some(self.old().to_vec())
    }

    fn after(&self) -> Option<Vec<u8>> {
        Some(self.to_vec())
    }

    fn backwards(&self, _len: usize) -> Option<Vec<Splice>> {
        Some(splice::between(&self.to_vec(), self.old().to_vec()))
    }
}
