//! What a journaled backend needs of the place where its files are.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::Result;
use crate::backend::Job;
use crate::journal::Journal;
use crate::journal::record::Record;
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::reserve::Nesting;
use crate::sys::store::Store;
use crate::tree::{Kind, Mode, Stamp, Tree};

/// Files that change in place: a work tree, or a map in memory.
pub(crate) trait Storage: Tree + Send + Sync {
    /// What the log calls it.
    fn name(&self) -> &'static str;

    /// The root as a path from the top of the work tree, where the journal's paths start.
    fn root(&self) -> &TreePath;

    /// The entries of a folder with what each looks like, in any order.
    fn survey(&self, folder: &TreePath) -> Result<Vec<Sighted>>;

    /// Waits until no other thread or process is writing, and keeps it so while the result lives.
    fn lock(&self, timeout: Duration, monitor: &Monitor) -> Result<Box<dyn Held + '_>>;

    /// Writes all of the job's files or none, and puts `record` in the journal. It needs the lock.
    fn write(&self, job: &Job<'_>, record: Record, journal: &mut Journal<'_>) -> Result<()>;

    /// Makes the journal's unfinished operation all-old or all-new. It needs the lock.
    fn recover(&self, journal: &mut Journal<'_>) -> Result<()>;

    /// The state of the work trees around this one, and of any whose top is one of `folders`.
    fn nested_states(&self, _folders: &BTreeSet<TreePath>) -> Vec<(Nesting, Box<dyn Store>)> {
        Vec::new()
    }

    /// The file at `path` in the commit that the files are based on.
    fn committed(&self, _path: &TreePath) -> Option<Vec<u8>> {
        None
    }

    /// The one stored file, of any path and age, whose id starts with `prefix`.
    fn stored(&self, _prefix: &str) -> Option<Vec<u8>> {
        None
    }
}

/// A folder's entry. Where files have no times, its stamp has only the size.
pub(crate) struct Sighted {
    pub name: String,
    pub kind: Kind,
    pub mode: Mode,
    pub stamp: Stamp,
}

/// A lock, of whatever kind, that is freed when dropped.
pub(crate) trait Held {}

impl<T> Held for T {}
