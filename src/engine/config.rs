//! The host's settings for an engine.

#[cfg(feature = "fs")]
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Engine;
use crate::backend::Settings;
use crate::backend::journaled::Journaled;
use crate::error::refuse;
use crate::policy::{Globs, Policy};
#[cfg(feature = "fs")]
use crate::sys::{fs::layout::Layout, store::MemoryStore};
use crate::{Limits, Result};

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
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Config {
    #[cfg(feature = "fs")]
    root: Option<PathBuf>,
    #[cfg(feature = "fs")]
    state: State,
    settings: Settings,
    deny: Vec<String>,
    sensitive: Vec<String>,
    mount: Option<String>,
}

#[cfg(feature = "fs")]
#[derive(Clone, Debug, Default)]
enum State {
    #[default]
    BesideTheFiles,
    Folder(PathBuf),
    Memory,
}

impl Config {
    /// The defaults: everything in the work tree may be edited.
    pub fn new() -> Self {
        Self::default()
    }

    /// The name of whoever uses this engine. It overrides a request's `agent`.
    pub fn agent(self, name: impl Into<String>) -> Self {
        Self { settings: Settings { agent: Some(name.into()), ..self.settings }, ..self }
    }

    /// Refuses every write as `read_only`. Plans, dry runs and views still work.
    pub fn read_only(self, read_only: bool) -> Self {
        Self { settings: Settings { read_only, ..self.settings }, ..self }
    }

    /// Whether a request may use `force`. If not, one that does is `denied`.
    pub fn allow_force(self, allow_force: bool) -> Self {
        Self { settings: Settings { allow_force, ..self.settings }, ..self }
    }

    /// Whether the filter and signing programs that git's config names may run. If not, work that
    /// needs one is `denied`.
    pub fn allow_programs(self, allow_programs: bool) -> Self {
        Self { settings: Settings { allow_programs, ..self.settings }, ..self }
    }

    /// Whether a commit or a checkout in the work tree runs git's hooks. By default it only warns
    /// of each that it skips.
    pub fn hooks(self, hooks: bool) -> Self {
        Self { settings: Settings { hooks, ..self.settings }, ..self }
    }

    /// How long to wait for another writer before giving up as `locked`. 30 seconds by default.
    pub fn lock_timeout(self, lock_timeout: Duration) -> Self {
        Self { settings: Settings { lock_timeout, ..self.settings }, ..self }
    }

    /// The sizes past which the answer is `too_large`.
    pub fn limits(self, limits: Limits) -> Self {
        Self { settings: Settings { limits, ..self.settings }, ..self }
    }

    /// How much old content the history keeps before it drops the oldest. 256 MiB by default.
    pub fn history_bytes(self, history_bytes: u64) -> Self {
        Self { settings: Settings { history_bytes, ..self.settings }, ..self }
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

    /// Lets an absolute path such as `/` or `/repo` stand for the root, for a model that was told
    /// of that one.
    ///
    /// ```
    /// let engine = gixedit::Config::new().mount("/repo").in_memory([("a.py", "")])?;
    /// assert_eq!(engine.resolve("/repo/a.py")?, "a.py");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn mount(self, path: impl Into<String>) -> Self {
        Self { mount: Some(path.into()), ..self }
    }

    /// An engine on a map from paths to bytes, which touches no disk.
    pub fn in_memory<P: Into<String>, B: Into<Vec<u8>>>(
        self,
        files: impl IntoIterator<Item = (P, B)>,
    ) -> Result<Engine> {
        let files = files.into_iter().map(|(path, bytes)| (path.into(), bytes.into()));
        Journaled::in_memory(files, self.policy()?, self.settings).map(Engine::new)
    }

    fn policy(&self) -> Result<Policy> {
        let (deny, sensitive) = (Globs::new(&self.deny)?, Globs::new(&self.sensitive)?);
        if let Some(mount) = self.mount.as_ref().filter(|mount| !mount.starts_with('/')) {
            refuse!(Malformed, "the mount point {mount:?} must start with a slash");
        }
        let mount = self.mount.as_ref().map(|mount| mount.trim_end_matches('/').to_owned());
        Ok(Policy { limits: self.settings.limits, deny, sensitive, protected: Vec::new(), mount })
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
        Self { settings: Settings { sync, ..self.settings }, ..self }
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
        if let State::Folder(folder) = &self.state {
            layout.keep_state_in(folder);
        }
        let state = matches!(self.state, State::Memory).then(|| Box::<MemoryStore>::default() as _);
        Journaled::open(layout, state, self.policy()?, self.settings).map(Engine::new)
    }

    /// An engine on a file system and a state folder that can be made to fail.
    #[cfg(test)]
    pub(super) fn open_on(
        self,
        fs: Box<dyn crate::sys::fs::FileSystem>,
        state: Box<dyn crate::sys::store::Store>,
        layout: Layout,
    ) -> Result<Engine> {
        Journaled::open_on(fs, layout, Some(state), self.policy()?, self.settings).map(Engine::new)
    }
}
