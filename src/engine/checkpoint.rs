//! Checkpoints, rewinding to one, and recording what other programs change.

use serde::{Deserialize, Serialize};

use super::Engine;
use super::write::Work;
use crate::backend::Files;
use crate::backend::journaled::Journaled;
use crate::error::refuse;
use crate::monitor::Monitor;
use crate::plan::Planner;
use crate::{Checkpoint, Plan, Receipt, Request, Result};

/// What [`Engine::rewind`] takes back.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Rewind {
    /// The checkpoint's id.
    pub id: String,
    /// Only these files, folders or globs. By default, all of the root.
    #[serde(default)]
    pub paths: Vec<String>,
    /// Give the receipt, and write nothing.
    #[serde(default)]
    pub dry_run: bool,
}

crate::setters::setters!(Rewind {
    with_paths(paths: Vec<String>);
    with_dry_run(dry_run: bool);
});

impl Rewind {
    /// Every file, to the checkpoint `id`.
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), paths: Vec::new(), dry_run: false }
    }
}

/// A stretch of time whose changes to the files become one operation. It holds no lock.
///
/// Dropping it records them too, but only [`finish`](Self::finish) tells how that went.
#[derive(Debug)]
#[must_use = "the run ends when this is dropped"]
pub struct Run {
    /// `None` once it is finished.
    engine: Option<Engine>,
    checkpoint: Checkpoint,
    label: Option<String>,
}

impl Run {
    /// The checkpoint that it started with.
    pub fn checkpoint(&self) -> &Checkpoint {
        &self.checkpoint
    }

    /// Records what has changed since the start, less what other operations did meanwhile.
    pub fn finish(mut self) -> Result<Receipt> {
        self.record()
    }

    fn record(&mut self) -> Result<Receipt> {
        let Some(engine) = self.engine.take() else { refuse!(Bug, "the run is already finished") };
        // The changes are made, so they go on record even if the call was cancelled meanwhile.
        engine.local.record_run(&self.checkpoint.id, self.label.as_deref(), &Monitor::default())
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = self.record();
    }
}

impl Engine {
    /// Records every file that is not ignored, for [`diff`](Self::diff) and
    /// [`rewind`](Self::rewind). It changes no file, and nothing of git's.
    ///
    /// ```
    /// use gixedit::{Diff, Edit, Engine};
    ///
    /// let engine = Engine::in_memory([("f", "a\n")])?;
    /// let start = engine.checkpoint(Some("before the turn"))?;
    /// engine.apply(&Edit::append("f", "b").into())?;
    /// assert!(engine.diff(&Diff::new().with_revision(start.id))?.diff.ends_with("+b\n"));
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn checkpoint(&self, label: Option<&str>) -> Result<Checkpoint> {
        self.checkpoints()?.checkpoint(label, &self.monitor)
    }

    /// Makes the files as a checkpoint has them, whoever changed them since. All of it lands or
    /// none, and [`undo`](Self::undo) reverses it.
    ///
    /// ```
    /// use gixedit::{Edit, Engine, Rewind};
    ///
    /// let engine = Engine::in_memory([("f", "a\n")])?;
    /// let start = engine.checkpoint(None)?;
    /// engine.apply(&Edit::rename("f", "g").into())?;
    /// engine.rewind(&Rewind::new(start.id))?;
    /// assert_eq!(engine.read("f")?, b"a\n");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn rewind(&self, rewind: &Rewind) -> Result<Receipt> {
        self.checkpoints()?;
        self.write(Work::Rewind(rewind))
    }

    /// Takes a checkpoint, and gives a guard that records what any program changes from here on as
    /// one operation of this agent.
    ///
    /// ```no_run
    /// let engine = gixedit::Engine::open(".")?;
    /// let run = engine.begin_run(Some("cargo fmt"))?;
    /// std::process::Command::new("cargo").arg("fmt").status()?;
    /// let receipt = run.finish()?;
    /// engine.undo(receipt.id.as_deref())?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn begin_run(&self, label: Option<&str>) -> Result<Run> {
        let checkpoint = self.checkpoint(label.map(|it| format!("before {it}")).as_deref())?;
        Ok(Run { engine: Some(self.clone()), checkpoint, label: label.map(str::to_owned) })
    }

    pub(super) fn plan_rewind(&self, files: &dyn Files, rewind: &Rewind) -> Result<Plan> {
        let restoration = self.local.restoration(
            &rewind.id,
            &rewind.paths,
            self.overlay(files),
            &self.monitor,
        )?;
        Planner::new(self.overlay(files), &Request::default(), files.history())?.rewind(restoration)
    }

    pub(super) fn checkpoints(&self) -> Result<&Journaled> {
        if self.commits.is_some() {
            refuse!(Unsupported, "this target has no checkpoints, since each change is a commit");
        }
        Ok(&self.local)
    }
}
