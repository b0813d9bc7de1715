//! Read, dry run, apply, undo and audit, written once for every backend.

mod checkpoint;
mod config;
#[cfg(feature = "git")]
pub(crate) mod doctor;
#[cfg(test)]
#[cfg(feature = "fs")]
mod fault_tests;
#[cfg(feature = "git")]
mod git;
#[cfg(feature = "tools")]
mod host;
mod log;
mod preview;
mod query;
mod replay;
mod reservations;
mod targets;
mod undo;
mod write;

use std::sync::Arc;

pub use checkpoint::{Rewind, Run};
pub use config::Config;
pub use log::LogFilter;
pub use preview::Preview;
pub use undo::Undo;

use crate::backend::commits::Commits;
use crate::backend::journaled::Journaled;
use crate::backend::{Access, Backend, Snapshot};
use crate::monitor::Monitor;
use crate::{Buffers, Cancel, Plan, Progress, Receipt, Request, Result};
use write::Work;

/// Applies requests to one target.
///
/// It is `Send + Sync` and cheap to clone, and clones share the target. It never prints, exits,
/// changes the current folder or starts a runtime.
#[derive(Clone)]
pub struct Engine {
    /// The files that the engine was opened on, with their state and the host's settings.
    local: Arc<Journaled>,
    /// A store of commits that takes the place of those files.
    commits: Option<Arc<Commits>>,
    monitor: Monitor,
}

impl Engine {
    fn new(local: Journaled) -> Self {
        Self { local: Arc::new(local), commits: None, monitor: Monitor::default() }
    }

    fn backend(&self) -> &dyn Backend {
        self.commits.as_deref().map_or(&*self.local, |commits| commits)
    }

    fn snapshot(&self, access: Access) -> Result<Box<dyn Snapshot + '_>> {
        self.backend().snapshot(access, &self.monitor)
    }

    /// An engine on the work tree around `current_folder`, with the default [`Config`].
    ///
    /// ```no_run
    /// let engine = gixedit::Engine::open(".")?;
    /// print!("{}", engine.view("Cargo.toml", 1..=5)?.text);
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    #[cfg(feature = "fs")]
    pub fn open(current_folder: impl AsRef<std::path::Path>) -> Result<Self> {
        Config::new().open(current_folder)
    }

    /// An engine on a map from paths to bytes, with the default [`Config`].
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("src/a.py", "x = 1\n")])?;
    /// assert_eq!(engine.view("src/a.py", ..)?.total_lines, 1);
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn in_memory<P: Into<String>, B: Into<Vec<u8>>>(
        files: impl IntoIterator<Item = (P, B)>,
    ) -> Result<Self> {
        Config::new().in_memory(files)
    }

    /// The same engine, with calls that report their progress to `report`.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("f", "a\n")])?;
    /// let watched = engine.with_progress(|at| eprintln!("{} of {}", at.done, at.total));
    /// watched.apply(&gixedit::Edit::append("f", "b").into())?;
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    #[must_use]
    pub fn with_progress(&self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        let mut engine = self.clone();
        engine.monitor.on_progress = Some(Arc::new(report));
        engine
    }

    /// The same engine, with calls that `cancel` can stop.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("f", "a\n")])?;
    /// let cancel = gixedit::Cancel::new();
    /// cancel.cancel();
    /// let refusal = engine.with_cancel(&cancel).apply(&gixedit::Edit::append("f", "b").into());
    /// assert_eq!(refusal.unwrap_err().reason(), gixedit::Reason::Cancelled);
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    #[must_use]
    pub fn with_cancel(&self, cancel: &Cancel) -> Self {
        let mut engine = self.clone();
        engine.monitor.cancel = Some(cancel.clone());
        engine.commits = self.commits.as_ref().map(|commits| Arc::new(commits.with_cancel(cancel)));
        engine
    }

    /// Works out what `request` would write, and writes nothing.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("f", "a\n")])?;
    /// let plan = engine.prepare(&gixedit::Edit::append("f", "b").into())?;
    /// assert_eq!(plan.files()[0].new_bytes(), Some(&b"a\nb\n"[..]));
    /// assert_eq!(engine.read("f")?, b"a\n");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn prepare(&self, request: &Request) -> Result<Plan> {
        self.prepare_with(request, &Buffers::new())
    }

    /// Like [`prepare`](Self::prepare), with an editor's unsaved `buffers` in place of files.
    ///
    /// The plan's splices and diff are against the buffers. Applying it saves the edited buffers.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("f", "a\n")])?;
    /// let buffers = gixedit::Buffers::new().with("f", "typed\n");
    /// engine.apply_plan(&engine.prepare_with(&gixedit::Edit::append("f", "b").into(), &buffers)?)?;
    /// assert_eq!(engine.read("f")?, b"typed\nb\n");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn prepare_with(&self, request: &Request, buffers: &Buffers) -> Result<Plan> {
        self.rehearse(Work::Request { request, buffers, commits: false })
    }

    /// Writes exactly the planned bytes, or is `stale` if a path changed in content, existence or
    /// mode since [`prepare`](Self::prepare). The plan of a dry run writes nothing.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("f", "a\n")])?;
    /// let plan = engine.prepare(&gixedit::Edit::append("f", "b").into())?;
    /// assert_eq!(engine.apply_plan(&plan)?.diff, plan.diff());
    /// assert_eq!(engine.apply_plan(&plan).unwrap_err().reason(), gixedit::Reason::Stale);
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn apply_plan(&self, plan: &Plan) -> Result<Receipt> {
        self.write(Work::Plan(plan.against_saved().as_ref().unwrap_or(plan)))
    }

    /// Plans and writes `request` under one lock: all of it lands, or none.
    ///
    /// ```
    /// use gixedit::{Edit, Engine};
    ///
    /// let engine = Engine::in_memory([("a.py", "x = 1\r\n")])?;
    /// let receipt = engine.apply(&Edit::replace("a.py", "x = 1", "x = 2\ny = 3").into())?;
    /// assert_eq!(engine.read("a.py")?, b"x = 2\r\ny = 3\r\n");
    /// assert_eq!((receipt.files[0].added, receipt.files[0].removed), (2, 1));
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn apply(&self, request: &Request) -> Result<Receipt> {
        self.write(Work::Request { request, buffers: &Buffers::new(), commits: false })
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine").field("settings", &self.local.settings).finish_non_exhaustive()
    }
}
