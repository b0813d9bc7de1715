//! All that the crate asks of the system: the clock, random ids, threads and files.

#[cfg(feature = "fs")]
pub(crate) mod fs;
pub(crate) mod store;
pub(crate) mod threads;

use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;

/// The present time, or the epoch where there is no clock.
pub(crate) fn now() -> Timestamp {
    let has_clock = !cfg!(all(target_family = "wasm", target_os = "unknown"));
    has_clock.then(|| std::time::SystemTime::now().try_into().ok()).flatten().unwrap_or_default()
}

/// Makes a new id of 16 hex digits.
pub(crate) fn unique_id() -> String {
    // Each `RandomState` has other keys. A forked child inherits them, so the time is mixed in.
    format!("{:016x}", RandomState::new().hash_one(now()))
}

/// Locks `mutex`, poisoned or not: no panic can leave this crate's values half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
