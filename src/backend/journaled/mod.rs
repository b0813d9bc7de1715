//! The backend whose files change in place, and whose history is therefore a journal.

mod checkpoint;
#[cfg(feature = "git")]
mod git;
mod guard;
#[cfg(feature = "git")]
mod hooks;
mod memory;
mod recorded;
mod reservations;
mod snapshot;
mod storage;
#[cfg(feature = "fs")]
mod worktree;

use std::sync::Arc;

pub(crate) use storage::{Held, Sighted, Storage};

use super::{Access, Backend, Settings, Snapshot};
use crate::Result;
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::policy::Policy;
#[cfg(feature = "fs")]
use crate::sys::fs::{Disk, FileSystem, layout::Layout, state::StateFolder};
use crate::sys::store::{MemoryStore, Store};

/// A work tree or a map of files, with its state. Every engine has one, wherever its edits go.
pub(crate) struct Journaled {
    pub storage: Arc<dyn Storage>,
    pub state: Box<dyn Store>,
    pub policy: Policy,
    pub settings: Settings,
    /// The same as `storage`, if that is on disk.
    #[cfg(feature = "git")]
    worktree: Option<Arc<worktree::Worktree>>,
    /// The root is in a bare repository, all of whose files are git's own.
    pub is_bare: bool,
}

impl Journaled {
    pub fn in_memory(
        files: impl IntoIterator<Item = (String, Vec<u8>)>,
        policy: Policy,
        settings: Settings,
    ) -> Result<Self> {
        Ok(Self {
            storage: Arc::new(memory::Memory::new(files)?),
            state: Box::<MemoryStore>::default(),
            policy,
            settings,
            #[cfg(feature = "git")]
            worktree: None,
            is_bare: false,
        })
    }

    /// Opens the files on disk, with their state where the layout has it unless it is given.
    #[cfg(feature = "fs")]
    pub fn open(
        layout: Layout,
        state: Option<Box<dyn Store>>,
        policy: Policy,
        settings: Settings,
    ) -> Result<Self> {
        let disk = Disk::open(&layout.root)
            .map_err(|error| crate::ToolError::io("open the root", &error))?;
        Self::open_on(Box::new(disk), layout, state, policy, settings)
    }

    #[cfg(feature = "fs")]
    pub fn open_on(
        fs: Box<dyn FileSystem>,
        layout: Layout,
        state: Option<Box<dyn Store>>,
        policy: Policy,
        settings: Settings,
    ) -> Result<Self> {
        #[cfg(feature = "git")]
        let bare = crate::git::Site::bare(&layout);
        #[cfg(not(feature = "git"))]
        let bare = None::<std::path::PathBuf>;
        let state = state.unwrap_or_else(|| {
            let chosen = layout.chosen_state_folder(&layout.top);
            let folder = chosen.or_else(|| Some(bare.as_ref()?.join("gixedit")));
            Box::new(StateFolder::new(
                folder.unwrap_or_else(|| layout.usual_state_folder()),
                &layout.top,
            ))
        });
        let policy = Policy { protected: layout.protected(), ..policy };
        let worktree = Arc::new(worktree::Worktree::new(fs, layout)?);
        Ok(Self {
            #[cfg(feature = "git")]
            worktree: Some(worktree.clone()),
            storage: worktree,
            state,
            policy,
            settings,
            is_bare: bare.is_some(),
        })
    }

    /// Whether the host's present policy lets the text at this path from the top be shown.
    pub fn may_show(&self, root: &TreePath, path: &TreePath) -> bool {
        let is_open =
            |path| self.policy.check(&path).is_ok() && !self.policy.sensitive.covers(&path);
        path.below(root).is_some_and(is_open)
    }

    /// Whether a version may be fetched by its id alone. If the host shields any file, the id
    /// could name that file's text, and `stale` would show it.
    pub fn may_read_any(&self, root: &TreePath) -> bool {
        root.is_root() && self.policy.deny.is_empty() && self.policy.sensitive.is_empty()
    }
}

impl Backend for Journaled {
    fn root(&self) -> &TreePath {
        self.storage.root()
    }

    fn current_folder(&self) -> &str {
        self.storage.current_folder()
    }

    fn snapshot<'a>(
        &'a self,
        access: Access,
        monitor: &'a Monitor,
    ) -> Result<Box<dyn Snapshot + 'a>> {
        Ok(Box::new(snapshot::JournalSnapshot::open(self, access, monitor)?))
    }
}
