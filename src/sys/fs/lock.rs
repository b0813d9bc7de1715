//! One writer at a time in a work tree, across threads and processes.
//!
//! It is the operating system's lock on the top folder itself: it needs no file, does not depend on
//! where the state is kept, and is freed when its holder dies.

use std::fs::{File, TryLockError};
use std::io;
use std::time::{Duration, Instant};

use super::layout::Layout;
use crate::error::refuse;
use crate::monitor::Monitor;
use crate::{Result, ToolError};

const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// Held until it is dropped.
pub(crate) struct Lock(File);

impl Lock {
    pub fn acquire(layout: &Layout, timeout: Duration, monitor: &Monitor) -> Result<Self> {
        let (start, mut pause) = (Instant::now(), Duration::from_micros(100));
        loop {
            let attempt =
                try_lock(File::open(&layout.top)).or_else(|_| try_lock(stand_in(&layout.top_id())));
            if let Some(lock) =
                attempt.map_err(|error| ToolError::io("lock the work tree", &error))?
            {
                return Ok(lock);
            }
            if start.elapsed() >= timeout {
                refuse!(Locked, "another writer has held the work tree for {timeout:?}; try again");
            }
            monitor.check()?;
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }
}

/// A child process that is being started shares the descriptor, so closing it is not enough.
impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

fn try_lock(file: io::Result<File>) -> io::Result<Option<Lock>> {
    let file = file?;
    match file.try_lock() {
        Ok(()) => Ok(Some(Lock(file))),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Windows and NFS cannot lock a folder, so there an empty file in the temporary folder stands in.
fn stand_in(id: &str) -> io::Result<File> {
    File::options()
        .append(true)
        .read(true)
        .create(true)
        .open(std::env::temp_dir().join(format!("gixedit-{id}.lock")))
}
