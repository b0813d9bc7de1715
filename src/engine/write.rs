//! The one way that a request, a plan or an undo is written, on any backend.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::Engine;
use crate::backend::{Access, Files, Job, Snapshot, Written};
use crate::error::refuse;
use crate::journal::record::{Keyed, Record};
use crate::path::TreePath;
use crate::plan::{Overlay, Planner};
use crate::tree::Blob;
use crate::{
    Buffers, Force, OperationKind, Plan, Reason, Receipt, Request, Result, Rewind, ToolError, Undo,
};

/// Each lost race is another writer's success, so this only stops a store that never accepts.
const MAX_LOST_RACES: u32 = 10_000;

/// What a call asks to have written.
#[derive(Clone, Copy)]
pub(super) enum Work<'a> {
    Request {
        request: &'a Request,
        buffers: &'a Buffers,
        /// Whether a work tree is to commit the files too.
        commits: bool,
    },
    Plan(&'a Plan),
    Undo(&'a Undo),
    Rewind(&'a Rewind),
}

/// A plan, with the files that it depends on if they had to be read again.
pub(super) struct Planned<'a> {
    pub plan: Cow<'a, Plan>,
    reread: Option<BTreeMap<TreePath, Option<Blob>>>,
}

impl Work<'_> {
    fn options(&self) -> Option<&Request> {
        match self {
            Self::Request { request, .. } => Some(request),
            Self::Plan(plan) => Some(&plan.request),
            Self::Undo(_) | Self::Rewind(_) => None,
        }
    }

    fn is_dry_run(&self) -> bool {
        match self {
            Self::Undo(Undo { dry_run, .. }) | Self::Rewind(Rewind { dry_run, .. }) => *dry_run,
            _ => self.options().is_some_and(|options| options.dry_run),
        }
    }
}

impl Engine {
    /// Looks up the key, plans, and writes. Whatever comes of that goes on record.
    pub(super) fn write(&self, work: Work<'_>) -> Result<Receipt> {
        let mut record = self.record(work);
        if work.is_dry_run() {
            let receipt = self.land(&mut *self.snapshot(Access::DryRun)?, work, &mut record)?;
            return Ok(Receipt {
                id: None,
                commit: receipt.commit.filter(|_| receipt.replayed),
                ..receipt
            });
        }
        self.local.settings.check_writable()?;
        let mut snapshot = self.snapshot(Access::Write)?;
        let result = self.land(&mut *snapshot, work, &mut record);
        if let Err(error) = &result {
            let named =
                self.named_by(work, &*snapshot, error).chain(std::mem::take(&mut record.named));
            record = record.refused(error.reason(), named);
        }
        snapshot.finish(record, result)
    }

    /// Plans, and makes every check that a write would.
    pub(super) fn rehearse(&self, work: Work<'_>) -> Result<Plan> {
        let (mut snapshot, mut record) = (self.snapshot(Access::DryRun)?, self.record(work));
        let (planned, written) = self.attempt(&mut *snapshot, work, &mut record)?;
        let key = record.key.map(|keyed| (keyed.key, keyed.request));
        let mut plan = Plan { key, ..planned.plan.into_owned() };
        let Written { checked_out, warnings, .. } = written.unwrap_or_default();
        plan.checked_out = checked_out;
        add_warnings(&mut plan.warnings, warnings);
        Ok(plan)
    }

    fn record(&self, work: Work<'_>) -> Record {
        let (kind, key) = match work {
            Work::Request { request, .. } => (OperationKind::Apply, self.key_of(request)),
            Work::Plan(plan) => (plan.kind(), plan.key.clone()),
            Work::Undo(_) => (OperationKind::Undo, None),
            Work::Rewind(_) => (OperationKind::Rewind, None),
        };
        let key = key.or_else(|| Some((self.backend().fresh_key()?, String::new())));
        let options = work.options();
        let message = match work {
            Work::Rewind(rewind) => Some(format!("to {:.64}", rewind.id)),
            _ => options.and_then(|it| it.message.clone()),
        };
        let record = self.local.settings.record(kind, message.as_deref());
        let agent = record.agent.or_else(|| options?.agent.clone());
        Record { agent, key: key.map(Keyed::new), ..record }
    }

    fn land(
        &self,
        snapshot: &mut dyn Snapshot,
        work: Work<'_>,
        record: &mut Record,
    ) -> Result<Receipt> {
        let has_own_key = work.options().is_some_and(|options| options.key.is_some());
        for lost_races in 0..MAX_LOST_RACES {
            // A key that the backend made up can only be in a write that an attempt thought lost.
            if let Some(key) = record.key.as_ref().filter(|_| has_own_key || lost_races > 0)
                && let Some(first) = self.replay(snapshot, key, work)?
            {
                return Ok(Receipt { replayed: has_own_key, ..first });
            }
            if let (Planned { plan, .. }, Some(written)) = self.attempt(snapshot, work, record)? {
                let mut receipt =
                    Receipt { id: Some(written.id), commit: written.commit, ..plan.receipt() };
                receipt.files.splice(plan.files.len().., written.checked_out);
                add_warnings(&mut receipt.warnings, written.warnings);
                return Ok(receipt);
            }
        }
        refuse!(Stale, "the tip moved before each of {MAX_LOST_RACES} commits; nothing was written")
    }

    /// Plans on the snapshot and writes once. Nothing is written if another writer came first.
    fn attempt<'w>(
        &self,
        snapshot: &mut dyn Snapshot,
        work: Work<'w>,
        record: &mut Record,
    ) -> Result<(Planned<'w>, Option<Written>)> {
        let warnings = snapshot.ready()?;
        let planned = match work {
            Work::Undo(undo) => {
                Planned { plan: Cow::Owned(self.plan_undo(snapshot, undo, record)?), reread: None }
            }
            _ => self.plan_on(snapshot.files()?, work)?,
        };
        record.undoes.clone_from(&planned.plan.undoes);
        record.also_undoes.clone_from(&planned.plan.also_undoes);
        let mut written = snapshot.write(&Job {
            plan: &planned.plan,
            read: planned.reread.as_ref().unwrap_or(&planned.plan.read),
            record: Record { named: Vec::new(), ..record.clone() },
            commits: matches!(work, Work::Request { commits: true, .. }),
            monitor: &self.monitor,
        })?;
        written.iter_mut().for_each(|written| written.warnings.extend_from_slice(&warnings));
        Ok((planned, written))
    }

    /// Plans a request on `files`, or checks that they still fit a plan.
    pub(super) fn plan_on<'w>(&self, files: &dyn Files, work: Work<'w>) -> Result<Planned<'w>> {
        match work {
            Work::Request { request, buffers, .. } => {
                if request.force != Force::NONE && !self.local.settings.allow_force {
                    refuse!(Denied, "the host does not allow `force`; send the request without it");
                }
                let plan = Planner::new(self.overlay(files), request, files.history())
                    .and_then(|planner| planner.plan(buffers, &self.monitor));
                let plan = plan.map_err(|error| files.failure().unwrap_or(error))?;
                Ok(Planned { plan: Cow::Owned(plan), reread: None })
            }
            Work::Plan(plan) => Ok(Planned {
                plan: Cow::Borrowed(plan),
                reread: Some(plan.revalidate(self.overlay(files))?),
            }),
            Work::Rewind(rewind) => {
                Ok(Planned { plan: Cow::Owned(self.plan_rewind(files, rewind)?), reread: None })
            }
            Work::Undo(_) => {
                refuse!(NoOperation, "an undo is planned on a history, not on files alone")
            }
        }
    }

    pub(super) fn overlay<'a>(&'a self, files: &'a dyn Files) -> Overlay<'a> {
        Overlay::new(files.tree(), &self.local.policy)
    }

    /// The paths from the top that a refused request or plan named.
    fn named_by<'a>(
        &'a self,
        work: Work<'a>,
        snapshot: &'a dyn Snapshot,
        error: &ToolError,
    ) -> impl Iterator<Item = TreePath> + use<'a> {
        // A server that has just failed is not asked where links lead.
        let files = (error.reason() != Reason::Remote).then(|| snapshot.files().ok()).flatten();
        let locate = move |path: &str| match files {
            Some(files) => self.overlay(files).locate(path).ok(),
            None => TreePath::parse(path).ok(),
        };
        let paths: Box<dyn Iterator<Item = TreePath>> = match work {
            Work::Request { request, .. } => {
                Box::new(request.edits.iter().filter_map(move |it| locate(it.path())))
            }
            Work::Plan(plan) => Box::new(plan.paths().cloned()),
            Work::Undo(_) | Work::Rewind(_) => Box::new(std::iter::empty()),
        };
        paths.map(|path| self.backend().root().then(&path))
    }
}

/// A plan that was prepared earlier has some of these warnings already.
fn add_warnings(warnings: &mut Vec<String>, mut more: Vec<String>) {
    more.retain(|warning| !warnings.contains(warning));
    warnings.append(&mut more);
}
