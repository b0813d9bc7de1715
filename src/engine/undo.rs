//! Choosing an operation to undo, and undoing it.

use super::Engine;
use super::write::Work;
use crate::Advice::ReadTheLog;
use crate::backend::{Lookup, Recorded, Reversal, Snapshot};
use crate::error::refuse;
use crate::journal::needs_upgrade;
use crate::journal::record::Record;
use crate::path::TreePath;
use crate::plan::{Done, Planner};
use crate::{Operation, OperationKind, Outcome, Plan, Receipt, Request, Result};

impl Engine {
    /// Reverses an operation as a new operation, which can be undone in turn.
    ///
    /// Without an `id` it takes the newest within the root that is neither undone nor an undo, and
    /// if the engine has an agent name, that agent's. Later changes to other lines stay.
    ///
    /// ```
    /// use gixedit::{Edit, Engine};
    ///
    /// let engine = Engine::in_memory([("f", "a\nb\n")])?;
    /// let first = engine.apply(&Edit::replace("f", "a", "A").into())?;
    /// engine.apply(&Edit::replace("f", "b", "B").into())?;
    /// engine.undo(first.id.as_deref())?;
    /// assert_eq!(engine.read("f")?, b"a\nB\n");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn undo(&self, id: Option<&str>) -> Result<Receipt> {
        self.write(Work::Undo(id))
    }

    /// Works out what [`undo`](Self::undo) would write, for [`apply_plan`](Self::apply_plan).
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("f", "a\n")])?;
    /// engine.apply(&gixedit::Edit::append("f", "b").into())?;
    /// assert!(engine.prepare_undo(None)?.diff().ends_with("-b\n"));
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn prepare_undo(&self, id: Option<&str>) -> Result<Plan> {
        self.rehearse(Work::Undo(id))
    }

    /// Plans the reverse of an operation. Which one it is goes in `record`, in case of a refusal.
    pub(super) fn plan_undo(
        &self,
        snapshot: &dyn Snapshot,
        id: Option<&str>,
        record: &mut Record,
    ) -> Result<Plan> {
        let (chosen, root) = (self.choose(snapshot, id)?, self.backend().root());
        let Operation { id, kind, .. } = chosen.operation();
        record.undoes = Some(id.clone());
        let named = chosen.files()?.into_iter().flat_map(|file| TreePath::parse(file.path()));
        record.named = named.filter(|path| path.is_inside(root)).collect();
        if chosen.is_undone()? {
            refuse!(
                AlreadyApplied,
                "operation {id} is already undone; to bring it back, undo its undo"
            );
        } else if kind == OperationKind::Other {
            return Err(needs_upgrade(format_args!("undo {id}")));
        }
        let Reversal { files, folders } = chosen.reversal()?;
        let done = files.into_iter().map(|done| {
            Some(Done {
                path: done.path.below(root)?,
                old_path: done.old_path.below(root)?,
                ..done
            })
        });
        let Some(done) = done.collect::<Option<Vec<_>>>() else {
            refuse!(OutsideRoot, "operation {id} changed files outside the root");
        };
        let files = snapshot.files()?;
        let plan = Planner::new(self.overlay(files), &Request::default(), files.history())?
            .undo(&done)
            .map_err(|error| error.with_operation(&id))?;
        let prune = folders.iter().rev().filter_map(|folder| folder.below(root)).collect();
        Ok(Plan { undoes: Some(id), prune, ..plan })
    }

    fn choose<'s>(
        &self,
        snapshot: &'s dyn Snapshot,
        id: Option<&str>,
    ) -> Result<Box<dyn Recorded + 's>> {
        if let Some(id) = id {
            let Some(found) = snapshot.find(Lookup::Applied(id))? else {
                refuse!(NoOperation, "no applied operation here has the id {id}; {ReadTheLog}");
            };
            return Ok(found);
        }
        let agent = &self.local.settings.agent;
        for recorded in snapshot.operations()? {
            let recorded = recorded?;
            let operation = recorded.operation();
            if operation.outcome == Outcome::Applied
                && operation.kind != OperationKind::Undo
                && (agent.is_none() || operation.agent == *agent)
                && !recorded.is_undone()?
                && recorded.is_change_within(self.backend().root())?
            {
                return Ok(recorded);
            }
        }
        let whose = agent.as_ref().map_or(String::new(), |agent| format!(" by {agent}"));
        refuse!(NoOperation, "there is no operation{whose} left to undo")
    }
}
