//! Read, dry run, apply, undo and audit, written once for every target.

mod commits;
mod config;
#[cfg(feature = "git")]
pub(crate) mod doctor;
#[cfg(feature = "git")]
mod git;
mod keys;
mod log;
mod past;
mod preview;
mod reservations;
mod turn;
mod undo;
mod view;

use std::sync::Arc;

pub use config::Config;
pub use log::LogFilter;
pub use preview::Preview;

use crate::error::refuse;
use crate::journal::Journal;
use crate::journal::record::{Keyed, Record};
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::plan::{History, Overlay, Planner};
use crate::policy::Policy;
use crate::sys::store::Store;
use crate::target::Journaled;
use crate::{Buffers, Cancel, Force, OperationKind, Plan, Progress, Receipt, Request, Result};
use commits::{Attached, Work};
use past::Past;

/// Applies requests to one target.
///
/// It is `Send + Sync` and cheap to clone, and clones share the target. It never prints, exits,
/// changes the current folder or starts a runtime.
#[derive(Clone)]
pub struct Engine {
    shared: Arc<Shared>,
    monitor: Monitor,
    /// A store of commits that takes the place of the shared target's files.
    attached: Option<Arc<Attached>>,
}

struct Shared {
    target: Box<dyn Journaled>,
    store: Box<dyn Store>,
    policy: Policy,
    config: Config,
    /// Where the target is on disk, if it is.
    #[cfg(feature = "fs")]
    #[cfg_attr(not(feature = "git"), allow(dead_code))]
    layout: Option<crate::sys::fs::layout::Layout>,
    /// The root is in a bare repository, all of whose files are git's own.
    is_bare: bool,
}

impl Shared {
    fn new(
        target: Box<dyn Journaled>,
        store: Box<dyn Store>,
        policy: Policy,
        config: Config,
    ) -> Self {
        Self {
            target,
            store,
            policy,
            config,
            #[cfg(feature = "fs")]
            layout: None,
            is_bare: false,
        }
    }

    fn check_has_files(&self) -> Result<()> {
        if self.is_bare {
            refuse!(
                Protected,
                "this is a bare repository, whose files no request may touch; name a target \
                 such as branch:NAME"
            );
        }
        Ok(())
    }

    fn check_writable(&self) -> Result<()> {
        if self.config.read_only {
            refuse!(ReadOnly, "the host allows no writes; a dry run still works");
        }
        Ok(())
    }

    /// Whether the host's present policy lets the text at this path from the top be shown.
    fn may_show(&self, root: &TreePath, path: &TreePath) -> bool {
        let is_open =
            |path| self.policy.check(&path).is_ok() && !self.policy.sensitive.covers(&path);
        path.below(root).is_some_and(is_open)
    }

    /// An id alone could name the text of a file that the host shields, and `stale` would show it.
    fn may_read_any(&self, root: &TreePath) -> bool {
        root.is_root() && self.policy.deny.is_empty() && self.policy.sensitive.is_empty()
    }
}

impl Engine {
    fn new(shared: Shared) -> Self {
        Self { shared: Arc::new(shared), monitor: Monitor::default(), attached: None }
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
        if let Some(commits) = self.commits() {
            return commits.prepare(request, buffers);
        }
        let journal = self.journal();
        let mut plan = self.plan(request, buffers, journal.as_ref().ok())?;
        plan.key = self.key_of(request);
        let agent = self.shared.config.agent.as_deref().or(request.agent.as_deref());
        let holds = self.respect_reservations(agent, plan.paths())?;
        plan.warnings.extend(holds);
        plan.warnings.extend(match &journal {
            Ok(journal) => journal.unfinished().next().map(|_| turn::UNFINISHED.to_owned()),
            Err(error) => Some(error.message().to_owned()),
        });
        Ok(plan)
    }

    fn plan(
        &self,
        request: &Request,
        buffers: &Buffers,
        journal: Option<&Journal<'_>>,
    ) -> Result<Plan> {
        self.shared.check_has_files()?;
        self.plan_on(self.overlay(), &Past { shared: &self.shared, journal }, request, buffers)
    }

    fn plan_on(
        &self,
        overlay: Overlay<'_>,
        past: &dyn History,
        request: &Request,
        buffers: &Buffers,
    ) -> Result<Plan> {
        if request.force != Force::NONE && !self.shared.config.allow_force {
            refuse!(Denied, "the host does not allow `force`; send the request without it");
        }
        Planner::new(overlay, request, past)?.plan(buffers, &self.monitor)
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
        let saved = plan.against_saved();
        let plan = saved.as_ref().unwrap_or(plan);
        if let Some(commits) = self.commits() {
            return commits.write(Work::Plan(plan));
        }
        if plan.request.dry_run {
            return plan.revalidate(self.overlay()).map(|_| plan.receipt());
        }

        let mut turn = self.take_turn()?;
        let record = Record {
            key: plan.key.clone().map(Keyed::new),
            ..self.record(plan.kind(), &plan.request)
        };
        let result = turn
            .replay(record.key.as_ref())
            .transpose()
            .unwrap_or_else(|| turn.write(record.clone(), plan, &plan.revalidate(self.overlay())?));
        result.map_err(|error| {
            turn.refuse(record, plan.files.iter().map(|file| file.path.clone()), error)
        })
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
        if let Some(commits) = self.commits() {
            return commits.write(Work::Request(request));
        }
        let key = self.key_of(request).map(Keyed::new);
        if request.dry_run {
            let first = key.map(|key| self.replay(&self.journal()?, &key)).transpose()?.flatten();
            return first.map_or_else(
                || Ok(self.prepare(request)?.receipt()),
                |first| Ok(Receipt { id: None, ..first }),
            );
        }
        let mut turn = self.take_turn()?;
        let record = Record { key, ..self.record(OperationKind::Apply, request) };
        let result = turn.replay(record.key.as_ref()).transpose().unwrap_or_else(|| {
            let plan = self.plan(request, &Buffers::new(), Some(&turn.journal))?;
            turn.write(record.clone(), &plan, &plan.read)
        });
        let named = request.edits.iter().filter_map(|edit| self.overlay().locate(edit.path()).ok());
        result.map_err(|error| turn.refuse(record, named, error))
    }

    fn overlay(&self) -> Overlay<'_> {
        Overlay::new(&*self.shared.target, &self.shared.policy)
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine").field("config", &self.shared.config).finish_non_exhaustive()
    }
}
