//! Choosing an operation to undo, and undoing it.

use super::Engine;
use super::commits::Work;
use super::past::Past;
use super::turn::UNFINISHED;
use crate::error::refuse;
use crate::journal::record::{FileRecord, Record, State};
use crate::journal::{Journal, needs_upgrade};
use crate::plan::{Content, Done, Planner};
use crate::text::splice::Splice;
use crate::{OperationKind, Outcome, Plan, Reason, Receipt, Request, Result, ToolError};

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
        if let Some(commits) = self.commits() {
            return commits.write(Work::Undo(id));
        }
        let mut turn = self.take_turn()?;
        let mut record = self.record(OperationKind::Undo, &Request::default());
        let chosen = self.choose(&turn.journal, id)?;
        record.undoes = Some(chosen.id.clone());
        let result = self
            .plan_undo(&turn.journal, &chosen)
            .and_then(|plan| turn.write(record.clone(), &plan, &plan.read));
        let named = chosen.paths().filter_map(|path| path.below(self.shared.target.root()));
        result.map_err(|error| turn.refuse(record, named, error))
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
        if let Some(commits) = self.commits() {
            return commits.prepare_undo(id);
        }
        let journal = self.journal()?;
        let chosen = self.choose(&journal, id)?;
        let mut plan = self.plan_undo(&journal, &chosen)?;
        if chosen.git.is_some() {
            self.plan_undo_in_git(&mut plan, &chosen)?;
        }
        let holds = self.respect_reservations(self.shared.config.agent.as_deref(), plan.paths())?;
        plan.warnings.extend(holds);
        plan.warnings.extend(journal.unfinished().next().map(|_| UNFINISHED.to_owned()));
        Ok(plan)
    }

    fn choose(&self, journal: &Journal<'_>, id: Option<&str>) -> Result<Record> {
        if let Some(id) = id {
            let Some(record) = journal.by_id(id)? else {
                refuse!(NoOperation, "no applied operation has the id {id}; `log` lists them");
            };
            return Ok(Record::clone(&record));
        }
        let (agent, root) = (&self.shared.config.agent, self.shared.target.root());
        for finished in journal.newest_first() {
            let (outcome, record) = finished.map(|finished| (finished.outcome, finished.record))?;
            let is_change = outcome == Outcome::Applied
                && record.kind() != OperationKind::Undo
                && record.is_a_change();
            let is_own = (agent.is_none() || record.agent == *agent)
                && record.paths().all(|path| path.is_inside(root))
                && (root.is_root()
                    || record.git.as_ref().is_none_or(|git| {
                        git.is_commit || (!git.is_switch() && git.branch.is_none())
                    }));
            if is_change && is_own && !journal.is_undone(&record.id)? {
                return Ok(record);
            }
        }
        Err(none_left(agent.as_deref()))
    }

    fn plan_undo(&self, journal: &Journal<'_>, record: &Record) -> Result<Plan> {
        let (id, root) = (&record.id, self.shared.target.root());
        if journal.is_undone(id)? {
            return Err(already_undone(id));
        }
        if record.kind() == OperationKind::Other {
            return Err(needs_upgrade(format_args!("undo {id}")));
        }
        let state =
            |state: &Option<State>| state.as_ref().map(|state| (state.id.clone(), state.mode));
        let files = record.files.iter().map(|file| {
            Some(Done {
                path: file.path.below(root)?,
                old_path: file.old_path().below(root)?,
                before: state(&file.before),
                after: state(&file.after),
                is_sensitive: file.sensitive,
                content: Box::new((journal, file)),
            })
        });
        let Some(files) = files.collect::<Option<Vec<_>>>() else {
            refuse!(OutsideRoot, "operation {id} changed files outside the root");
        };
        let (request, past) = (Request::default(), Past { shared: &self.shared, journal: None });
        let plan = Planner::new(self.overlay(), &request, &past)?
            .undo(&files)
            .map_err(|error| error.with_data("operation", id))?;
        let prune = record.folders.iter().rev().filter_map(|folder| folder.below(root)).collect();
        Ok(Plan { undoes: Some(id.clone()), prune, ..plan })
    }
}

pub(super) fn none_left(agent: Option<&str>) -> ToolError {
    let whose = agent.map_or(String::new(), |agent| format!(" by {agent}"));
    ToolError::new(Reason::NoOperation, format!("there is no operation{whose} left to undo"))
}

pub(super) fn already_undone(id: &str) -> ToolError {
    let message = format!("operation {id} is already undone; to bring it back, undo its undo");
    ToolError::new(Reason::AlreadyApplied, message)
}

impl Content for (&Journal<'_>, &FileRecord) {
    fn before(&self) -> Option<Vec<u8>> {
        self.0.before(self.1)
    }

    fn after(&self) -> Option<Vec<u8>> {
        self.0.after(self.1)
    }

    fn backwards(&self, len: usize) -> Option<Vec<Splice>> {
        self.0.splices(self.1, true, len)
    }
}

#[cfg(not(feature = "git"))]
impl Engine {
    pub(super) fn undo_in_git<T>(
        &self,
        _: &mut super::turn::Turn<'_>,
        _: Record,
        _: T,
        done: &Record,
    ) -> Result<Receipt> {
        refuse!(Unsupported, "undoing operation {} needs the `git` feature", done.id)
    }

    fn plan_undo_in_git(&self, _: &mut Plan, done: &Record) -> Result<()> {
        refuse!(Unsupported, "undoing operation {} needs the `git` feature", done.id)
    }
}
