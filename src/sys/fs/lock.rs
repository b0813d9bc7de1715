//! One writer at a time for each file, across threads, processes and nested work trees.
//!
//! A writer takes the operating system's lock on its top folder, and a shared one on each folder
//! above. So it excludes the writers of the trees around it and inside it, but not those beside it.
//! These locks need no file, do not depend on where the state is, and are freed when a holder dies.

use std::fs::{File, TryLockError};
use std::io;
use std::time::{Duration, Instant};

use super::layout::Layout;
use super::state::StateFolder;
use crate::error::refuse;
use crate::monitor::Monitor;
use crate::{Result, ToolError};

/// Windows and NFS cannot lock a folder, so there this file in the state folder stands in.
pub(super) const STAND_IN: &str = "lock";
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// Held until it is dropped.
#[derive(Default)]
pub(crate) struct Lock(Vec<File>);

impl Lock {
    /// Locks the work tree.
    pub fn acquire(layout: &Layout, timeout: Duration, monitor: &Monitor) -> Result<Self> {
        Self::wait(timeout, monitor, |lock| lock.add_work_tree(layout))
    }

    /// Locks a state folder alone, and no work tree in it or around it.
    #[cfg(feature = "git")]
    pub fn on_state(state: &StateFolder, timeout: Duration) -> Result<Self> {
        Self::wait(timeout, &Monitor::default(), |lock| {
            lock.add(state.lock_file()?, File::try_lock)
        })
    }

    /// Locks a git folder, for a commit's hooks. It excludes no writer.
    #[cfg(feature = "git")]
    pub fn on_git_folder(
        folder: &std::path::Path,
        timeout: Duration,
        monitor: &Monitor,
    ) -> Result<Self> {
        Self::wait(timeout, monitor, |lock| {
            let on_folder = File::open(folder).and_then(|it| lock.add(it, File::try_lock));
            on_folder
                .or_else(|_| lock.add(File::create(folder.join("gixedit-hooks"))?, File::try_lock))
        })
    }

    /// Repeats `attempt` until it succeeds. Nothing is held in between, so no two can deadlock.
    fn wait(
        timeout: Duration,
        monitor: &Monitor,
        attempt: impl Fn(&mut Self) -> io::Result<bool>,
    ) -> Result<Self> {
        let (start, mut pause) = (Instant::now(), Duration::from_micros(100));
        loop {
            let mut lock = Self::default();
            if attempt(&mut lock).map_err(|error| ToolError::io("lock the work tree", &error))? {
                return Ok(lock);
            }
            drop(lock);
            if start.elapsed() >= timeout {
                refuse!(Locked, "another writer has held the work tree for {timeout:?}; try again");
            }
            monitor.check()?;
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }

    /// Says whether all the locks were free.
    fn add_work_tree(&mut self, layout: &Layout) -> io::Result<bool> {
        let on_top = File::open(&layout.top).and_then(|top| self.add(top, File::try_lock));
        let can_lock_folders = on_top.is_ok();
        if !on_top.or_else(|_| self.add(stand_in(layout)?, File::try_lock))? {
            return Ok(false);
        }
        for outer in layout.outer_folders() {
            let mut share =
                |path: &std::path::Path| self.add(File::open(path)?, File::try_lock_shared);
            let is_free = match can_lock_folders.then(|| share(outer)) {
                Some(Ok(is_free)) => is_free,
                // A stand-in that is missing, or closed to this user, can exclude nobody.
                _ => layout
                    .state_folders_at(outer)
                    .all(|state| share(&state.join(STAND_IN)).unwrap_or(true)),
            };
            if !is_free {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Says whether the lock was free.
    fn add(
        &mut self,
        file: File,
        try_lock: fn(&File) -> Result<(), TryLockError>,
    ) -> io::Result<bool> {
        match try_lock(&file) {
            Ok(()) => self.0.push(file),
            Err(TryLockError::WouldBlock) => return Ok(false),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        Ok(true)
    }
}

/// A child process that is being started shares the descriptors, so closing them is not enough.
impl Drop for Lock {
    fn drop(&mut self) {
        self.0.iter().for_each(|file| _ = file.unlock());
    }
}

/// It is in the usual state folder if that can be written, as every writer looks there.
fn stand_in(layout: &Layout) -> io::Result<File> {
    let open = |folder| StateFolder::new(folder, &layout.top).lock_file();
    open(layout.usual_state_folder())
        .or_else(|error| layout.chosen_state_folder(&layout.top).map_or(Err(error), open))
}
