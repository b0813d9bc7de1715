//! Choosing the operations to undo, and undoing them.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::Engine;
use super::write::Work;
use crate::Advice::ReadTheLog;
use crate::backend::{Lookup, Recorded, Reversal, Snapshot};
use crate::error::refuse;
use crate::journal::needs_upgrade;
use crate::journal::record::{Record, Shortcut};
use crate::path::{TreePath, some_of};
use crate::plan::{Done, OnClash, Planner};
use crate::{LoggedFile, Operation, OperationKind, Outcome, Plan, Receipt, Request, Result};

/// What [`Engine::undo_with`] reverses, and how. By default, the newest operation that is left.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Undo {
    /// The one operation to reverse.
    pub id: Option<String>,
    /// Reverse all of this agent's operations after this checkpoint or operation, as one. An engine
    /// without an agent name takes those that have none.
    pub since: Option<String>,
    /// Where a later change is in the way, overwrite the file. Undoing the undo brings it back.
    pub force: bool,
    /// Give the receipt, and write nothing.
    pub dry_run: bool,
}

crate::setters::setters!(Undo {
    with_id(id? impl Into<String>);
    with_since(since? impl Into<String>);
    with_force(force: bool);
    with_dry_run(dry_run: bool);
});

type Chosen<'s> = Box<dyn Recorded + 's>;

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
        self.undo_with(&Undo { id: id.map(str::to_owned), ..Undo::default() })
    }

    /// Like [`undo`](Self::undo), for several operations at once or through a clash.
    ///
    /// ```
    /// use gixedit::{Edit, Engine, Undo};
    ///
    /// let engine = Engine::in_memory([("f", "a\n")])?;
    /// let start = engine.checkpoint(None)?;
    /// engine.apply(&Edit::append("f", "b").into())?;
    /// engine.apply(&Edit::append("f", "c").into())?;
    /// engine.undo_with(&Undo::default().with_since(start.id))?;
    /// assert_eq!(engine.read("f")?, b"a\n");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn undo_with(&self, undo: &Undo) -> Result<Receipt> {
        self.write(Work::Undo(undo))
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
        self.rehearse(Work::Undo(&Undo { id: id.map(str::to_owned), ..Undo::default() }))
    }

    /// Plans an undo. What it is about goes in `record`, in case of a refusal.
    pub(super) fn plan_undo(
        &self,
        snapshot: &dyn Snapshot,
        undo: &Undo,
        record: &mut Record,
    ) -> Result<Plan> {
        let on_clash = match (undo.force, self.local.settings.allow_force) {
            (true, false) => refuse!(Denied, "the host does not allow `force`"),
            (true, true) => OnClash::Overwrite,
            (false, true) => OnClash::SuggestForce,
            (false, false) => OnClash::Refuse,
        };
        let mut warnings = Vec::new();
        let chosen = match (&undo.id, &undo.since) {
            (Some(_), Some(_)) => refuse!(Malformed, "name one operation or `since`, not both"),
            (None, Some(start)) => {
                let chosen = self.choose_since(snapshot, start, &mut warnings)?;
                record.since = Some(start.clone());
                chosen
            }
            (Some(id), None) => vec![applied(snapshot, id)?],
            (None, None) => vec![self.choose_newest(snapshot, record)?],
        };
        let (mut operations, mut folders) = (Vec::new(), BTreeSet::new());
        for chosen in &chosen {
            operations.push(self.reversal_of(&**chosen, record, &mut folders)?);
        }
        let files = snapshot.files()?;
        let mut plan = Planner::new(self.overlay(files), &Request::default(), files.history())?
            .undo(&operations, folders, on_clash)?;
        let mut ids = operations.into_iter().map(|(id, _)| id);
        (plan.undoes, plan.also_undoes) = (ids.next(), ids.collect());
        plan.warnings.extend(warnings);
        Ok(plan)
    }

    /// An operation's id and what it did to each file. The folders that it made go in `made`.
    fn reversal_of<'c>(
        &self,
        chosen: &'c dyn Recorded,
        record: &mut Record,
        made: &mut BTreeSet<TreePath>,
    ) -> Result<(String, Vec<Done<'c>>)> {
        let (Operation { id, kind, .. }, root) = (chosen.operation(), self.backend().root());
        record.undoes = Some(id.clone());
        let named = chosen.files()?.into_iter().flat_map(|file| TreePath::parse(file.path()));
        record.named.extend(named.filter(|path| path.is_inside(root)));
        if record.since.is_none() && chosen.is_undone()? {
            refuse!(
                AlreadyApplied,
                "operation {id} is already undone; to bring it back, undo its undo"
            );
        } else if kind == OperationKind::Checkpoint {
            refuse!(NoOperation, "{id} is a checkpoint; rewind to it, or undo what came since");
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
        made.extend(folders.iter().filter_map(|folder| folder.below(root)));
        Ok((id, done))
    }

    /// The newest operation that is left to undo. It leaves a shortcut in `record` and follows those
    /// of earlier undos, so that undos in a row do not pass the same operations again and again.
    fn choose_newest<'s>(
        &self,
        snapshot: &'s dyn Snapshot,
        record: &mut Record,
    ) -> Result<Chosen<'s>> {
        let (agent, root) = (&self.local.settings.agent, self.backend().root());
        let (mut operations, mut voids_older) = (snapshot.operations()?, false);
        while let Some(recorded) = operations.next().transpose()? {
            let operation = recorded.operation();
            if operation.outcome != Outcome::Applied {
                continue;
            } else if operation.kind == OperationKind::Undo {
                let is_own = |it: &&Shortcut| operation.agent == *agent && it.root == *root;
                if let Some(shortcut) = recorded.shortcut().filter(is_own).filter(|_| !voids_older)
                    && let Some(undone) = &operation.undoes
                    && let Some(earlier) = snapshot.operations_before(undone)?
                {
                    (operations, voids_older) = (earlier, shortcut.voids_older);
                }
                // Only an undo that named its operation can have brought one back.
                voids_older |= recorded.shortcut().is_none();
            } else if (agent.is_none() || operation.agent == *agent)
                && !recorded.is_undone()?
                && recorded.is_change_within(root)?
            {
                record.shortcut = Some(Shortcut { root: root.clone(), voids_older });
                return Ok(recorded);
            }
        }
        let whose = agent.as_ref().map_or(String::new(), |agent| format!(" by {agent}"));
        refuse!(NoOperation, "there is no operation{whose} left to undo")
    }

    /// This agent's operations after `start` that still stand and changed files, newest first.
    fn choose_since<'s>(
        &self,
        snapshot: &'s dyn Snapshot,
        start: &str,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Chosen<'s>>> {
        if self.commits.is_some() {
            refuse!(Unsupported, "on this target, undo the operations one at a time");
        }
        applied(snapshot, start)?;
        let mut later = Vec::new();
        for recorded in snapshot.operations()? {
            let (operation, recorded) = recorded.map(|it| (it.operation(), it))?;
            if operation.id == start {
                break;
            }
            later.extend((operation.outcome == Outcome::Applied).then_some((operation, recorded)));
        }
        let agent = &self.local.settings.agent;
        let own = later.iter().filter(|(it, _)| it.agent == *agent);
        let own: HashSet<_> = own.map(|(it, _)| it.id.clone()).collect();
        let (mut chosen, mut cancelled) = (Vec::new(), HashSet::new());
        let (mut in_git, mut others) = (Vec::new(), BTreeSet::new());
        for (operation, recorded) in later {
            let Operation { id, kind, commit, undoes, also_undoes, .. } = operation;
            let undone = Vec::from_iter(undoes.into_iter().chain(also_undoes));
            if cancelled.contains(&id) {
                continue;
            } else if !own.contains(&id) {
                others.extend(operation.agent.filter(|_| kind != OperationKind::Checkpoint));
                cancelled.extend(undone);
                continue;
            } else if !undone.is_empty() && undone.iter().all(|id| own.contains(id)) {
                // An operation and its undo leave nothing to reverse.
                cancelled.extend(undone);
                continue;
            }
            let files = recorded.files()?;
            let edits = files.iter().any(|file| matches!(file, LoggedFile::Changed(_)));
            if !edits && !files.is_empty() && commit.is_none() && kind != OperationKind::Other {
                refuse!(Unsupported, "operation {id} checked files out; undo that one first");
            }
            let moves_refs = matches!(kind, OperationKind::Branch | OperationKind::Checkout);
            in_git.extend((moves_refs || commit.is_some()).then_some(id));
            chosen.extend((edits || kind == OperationKind::Other).then_some(recorded));
        }
        if chosen.is_empty() {
            let whose =
                agent.as_ref().map_or("without an agent name".into(), |it| format!("by {it}"));
            let others = match Vec::from_iter(others) {
                others if others.is_empty() => String::new(),
                others => format!("; there are some by {}", some_of(&others)),
            };
            refuse!(NoOperation, "no change {whose} since {start} is left to undo{others}");
        }
        let stay = || format!("the commits and branches of {} stay", some_of(&in_git));
        warnings.extend((!in_git.is_empty()).then(stay));
        Ok(chosen)
    }
}

fn applied<'s>(snapshot: &'s dyn Snapshot, id: &str) -> Result<Chosen<'s>> {
    let Some(found) = snapshot.find(Lookup::Applied(id))? else {
        refuse!(NoOperation, "no applied operation here has the id {id}; {ReadTheLog}");
    };
    Ok(found)
}
