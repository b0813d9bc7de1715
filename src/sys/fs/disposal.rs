//! Closes handles on another thread, where closing the last one frees a removed file's blocks.
//!
//! That takes as long as writing them did, and nothing has to wait for it.

use std::fs::File;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{SyncSender, sync_channel};

/// Past this many, the caller closes its own, so that handles and space cannot pile up.
const MAX_WAITING: usize = 4;

/// Its thread ends when it is dropped.
#[derive(Default)]
pub(super) struct Disposal {
    was_asked: AtomicBool,
    queue: OnceLock<SyncSender<File>>,
}

impl Disposal {
    /// True only the first time that it is asked.
    pub fn is_first_chance(&self) -> bool {
        !self.was_asked.swap(true, Ordering::Relaxed)
    }

    pub fn close(&self, handle: File) {
        let queue = self.queue.get_or_init(|| {
            let (queue, handles) = sync_channel(MAX_WAITING);
            let _ = std::thread::Builder::new().spawn(move || handles.into_iter().for_each(drop));
            queue
        });
        let _ = queue.try_send(handle);
    }
}
