//! The host's settings for an engine.

#[cfg(feature = "fs")]
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Engine, Shared};
use crate::path::TreePath;
use crate::policy::{Globs, Policy};
use crate::sys::store::MemoryStore;
use crate::target::memory::Memory;
use crate::{Limits, Result};
#[cfg(feature = "fs")]
use crate::{
    sys::fs::{Disk, FileSystem, layout::Layout, state::StateFolder},
    sys::store::Store,
    target::worktree::Worktree,
};

/// What the host allows, and where. No request can change any of it.
///
/// ```
/// use gixedit::{Config, Edit, Reason};
///
/// let engine = Config::new().deny("*.pem").allow_force(false).in_memory([("key.pem", "secret")])?;
/// let refusal = engine.apply(&Edit::delete("key.pem").into()).unwrap_err();
/// assert_eq!(refusal.reason(), Reason::Protected);
/// # Ok::<(), gixedit::ToolError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Config {
    #[cfg(feature = "fs")]
    root: Option<PathBuf>,
    #[cfg(feature = "fs")]
    state: State,
    pub(crate) sync: bool,
    pub(super) history_bytes: u64,
    pub(super) agent: Option<String>,
    pub(super) read_only: bool,
    pub(super) allow_force: bool,
    #[cfg_attr(not(feature = "git"), allow(dead_code))]
    pub(crate) allow_programs: bool,
    pub(crate) lock_timeout: Duration,
    pub(crate) limits: Limits,
    deny: Vec<String>,
    sensitive: Vec<String>,
}

#[cfg(feature = "fs")]
#[derive(Clone, Debug)]
enum State {
    BesideTheFiles,
    Folder(PathBuf),
    Memory,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            #[cfg(feature = "fs")]
            root: None,
            #[cfg(feature = "fs")]
            state: State::BesideTheFiles,
            sync: false,
            history_bytes: 256 << 20,
            agent: None,
            read_only: false,
            allow_force: true,
            allow_programs: true,
            lock_timeout: Duration::from_secs(30),
            limits: Limits::default(),
            deny: Vec::new(),
            sensitive: Vec::new(),
        }
    }
}

impl Config {
    /// The defaults: everything in the work tree may be edited.
    pub fn new() -> Self {
        Self::default()
    }

    /// The name of whoever uses this engine. It overrides a request's `agent`.
    pub fn agent(self, name: impl Into<String>) -> Self {
        Self { agent: Some(name.into()), ..self }
    }

    /// Refuses every write as `read_only`. Plans, dry runs and views still work.
    pub fn read_only(self, read_only: bool) -> Self {
        Self { read_only, ..self }
    }

    /// Whether a request may use `force`. If not, one that does is `denied`.
    pub fn allow_force(self, allow_force: bool) -> Self {
        Self { allow_force, ..self }
    }

    /// Whether the filter and signing programs that git's config names may run. If not, work that
    /// needs one is `denied`.
    pub fn allow_programs(self, allow_programs: bool) -> Self {
        Self { allow_programs, ..self }
    }

    /// How long to wait for another writer before giving up as `locked`. 30 seconds by default.
    pub fn lock_timeout(self, lock_timeout: Duration) -> Self {
        Self { lock_timeout, ..self }
    }

    /// The sizes past which the answer is `too_large`.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// How much old content the history keeps before it drops the oldest. 256 MiB by default.
    pub fn history_bytes(self, history_bytes: u64) -> Self {
        Self { history_bytes, ..self }
    }

    /// Refuses to read or write the paths that match `glob`, as `protected`.
    ///
    /// Globs are matched on resolved paths from the root, so no link gets around them. One without
    /// a `/` matches at any depth, and one that matches a folder covers all that is in it.
    pub fn deny(mut self, glob: impl Into<String>) -> Self {
        self.deny.push(glob.into());
        self
    }

    /// Lets the paths that match `glob` be edited, but keeps their text out of every reply.
    pub fn sensitive(mut self, glob: impl Into<String>) -> Self {
        self.sensitive.push(glob.into());
        self
    }

    /// An engine on a map from paths to bytes, which touches no disk.
    pub fn in_memory<P: Into<String>, B: Into<Vec<u8>>>(
        self,
        files: impl IntoIterator<Item = (P, B)>,
    ) -> Result<Engine> {
        let target =
            Memory::new(files.into_iter().map(|(path, bytes)| (path.into(), bytes.into())))?;
        let (store, policy) = (Box::<MemoryStore>::default(), self.policy(Vec::new())?);
        Ok(Engine::new(Shared::new(Box::new(target), store, policy, self)))
    }

    fn policy(&self, protected: Vec<TreePath>) -> Result<Policy> {
        Ok(Policy {
            limits: self.limits,
            deny: Globs::new(&self.deny)?,
            sensitive: Globs::new(&self.sensitive)?,
            protected,
        })
    }
}

#[cfg(feature = "fs")]
impl Config {
    /// The folder that requests cannot leave. By default it is the top of the work tree.
    pub fn root(self, root: impl Into<PathBuf>) -> Self {
        Self { root: Some(root.into()), ..self }
    }

    /// Acknowledges a write only once it would survive a power loss, which is much slower.
    pub fn sync(self, sync: bool) -> Self {
        Self { sync, ..self }
    }

    /// Keeps the history in `folder`, instead of in the git folder or in `.gixedit`.
    ///
    /// Processes in one work tree must agree on it, or they will not recover each other's
    /// operations.
    pub fn state_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { state: State::Folder(folder.into()), ..self }
    }

    /// Keeps the history only as long as the engine, so nothing recovers from a kill.
    pub fn state_in_memory(self) -> Self {
        Self { state: State::Memory, ..self }
    }

    /// An engine on the files around `current_folder`, where relative paths start.
    pub fn open(self, current_folder: impl AsRef<Path>) -> Result<Engine> {
        let mut layout = Layout::discover(current_folder.as_ref(), self.root.as_deref())?;
        let disk = Disk::open(&layout.root)
            .map_err(|error| crate::ToolError::io("open the root", &error))?;
        let folder = match &self.state {
            State::BesideTheFiles => Some(match bare_repository(&layout) {
                Some(git_folder) => git_folder.join("gixedit"),
                None => layout.usual_state_folder(),
            }),
            State::Folder(folder) => {
                layout.keep_state_in(folder);
                layout.chosen_state_folder(&layout.top)
            }
            State::Memory => None,
        };
        let store: Box<dyn Store> = match folder {
            Some(folder) => Box::new(StateFolder::new(folder, &layout.top)),
            None => Box::<MemoryStore>::default(),
        };
        self.open_on(Box::new(disk), store, layout)
    }

    /// For bringing a whole linked work tree to a commit whose edits have passed this policy.
    #[cfg(feature = "git")]
    pub(crate) fn for_checkouts(&self) -> Self {
        let Self { sync, history_bytes, allow_programs, lock_timeout, .. } = *self;
        let agent = self.agent.clone();
        Self { sync, history_bytes, allow_programs, lock_timeout, agent, ..Self::default() }
    }

    pub(crate) fn open_on(
        self,
        fs: Box<dyn FileSystem>,
        store: Box<dyn Store>,
        layout: Layout,
    ) -> Result<Engine> {
        let policy = self.policy(layout.protected())?;
        let target = Box::new(Worktree::new(fs, layout.clone())?);
        let (is_bare, layout) = (bare_repository(&layout).is_some(), Some(layout));
        Ok(Engine::new(Shared { layout, is_bare, ..Shared::new(target, store, policy, self) }))
    }
}

#[cfg(all(feature = "fs", not(feature = "git")))]
fn bare_repository(_layout: &Layout) -> Option<PathBuf> {
    None
}

#[cfg(feature = "git")]
fn bare_repository(layout: &Layout) -> Option<PathBuf> {
    crate::target::branch::Site::bare(layout)
}
