//! The places that a plan can be written to. They see bytes and paths, never a search string.
//!
//! - A work tree, or memory, changes its files in place and keeps a journal.
//! - [`Engine::at`](crate::Engine::at) commits to an [`Address`]: a branch here or on a forge.
//! - [`Config::with_target`](crate::Config::with_target) commits to a [`Target`] of your own.
//!
//! All of them pass the [`conformance`] suite.

mod address;
#[cfg(feature = "git")]
pub(crate) mod branch;
pub mod conformance;
mod extras;
#[cfg(feature = "forge")]
pub(crate) mod forge;
pub(crate) mod memory;
#[cfg(feature = "git")]
pub(crate) mod pr;
#[cfg(feature = "git")]
pub(crate) mod programs;
mod store;
#[cfg(feature = "fs")]
pub(crate) mod worktree;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

#[cfg(feature = "git")]
pub use crate::engine::doctor::Finding;
pub use address::Address;
pub(crate) use address::Scheme;
pub(crate) use extras::Extras;
pub use store::{Draft, Entry, Kind, Node, Revision, Target};

use crate::journal::Journal;
use crate::journal::record::Record;
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::reserve::Nesting;
use crate::sys::store::Store;
use crate::tree::{Blob, Tree};
use crate::{Plan, Result};

/// Files that change in place, and whose history is therefore the journal.
pub(crate) trait Journaled: Tree + Send + Sync {
    /// What the log calls it.
    fn name(&self) -> &'static str;

    /// The root as a path from the top of the work tree, where the journal's paths start.
    fn root(&self) -> &TreePath;

    /// Waits until no other thread or process is writing, and keeps it so while the result lives.
    fn lock(&self, timeout: Duration, monitor: &Monitor) -> Result<Box<dyn Held + '_>>;

    /// Writes all of the job's files or none, and says so in the journal. It needs the lock.
    fn write(&self, job: Job<'_>, journal: &mut Journal<'_>) -> Result<()>;

    /// Makes the journal's unfinished operation all-old or all-new. It needs the lock.
    fn recover(&self, journal: &mut Journal<'_>) -> Result<()>;

    /// The state of the work trees around this one, and of any whose top is one of `folders`.
    fn nested_states(&self, _folders: &BTreeSet<TreePath>) -> Vec<(Nesting, Box<dyn Store>)> {
        Vec::new()
    }

    /// Only a work tree has an index and a `HEAD`.
    #[cfg(feature = "git")]
    fn as_worktree(&self) -> Option<&worktree::Worktree> {
        None
    }

    /// The file at `path` in the commit that the target is based on.
    fn committed(&self, _path: &TreePath) -> Option<Vec<u8>> {
        None
    }

    /// The one stored file, of any path and age, whose id starts with `prefix`.
    fn stored(&self, _prefix: &str) -> Option<Vec<u8>> {
        None
    }
}

/// A lock, of whatever kind, that is freed when dropped.
pub(crate) trait Held {}

impl<T> Held for T {}

/// One operation to write.
pub(crate) struct Job<'a> {
    pub plan: &'a Plan,
    /// What the target has at each of the plan's paths, read under the lock.
    #[cfg_attr(not(feature = "fs"), allow(dead_code))]
    pub read: &'a BTreeMap<TreePath, Option<Blob>>,
    /// The operation's record, without its files.
    pub record: Record,
    pub monitor: &'a Monitor,
}
