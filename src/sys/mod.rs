//! All that the crate asks of the system: the clock, random ids, threads and files.

#[cfg(feature = "fs")]
pub(crate) mod fs;
pub(crate) mod store;
pub(crate) mod threads;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use host::{now, unique_id};

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod host {
    use std::hash::{BuildHasher, RandomState};

    use jiff::Timestamp;

    /// The present time.
    pub fn now() -> Timestamp {
        std::time::SystemTime::now().try_into().unwrap_or_default()
    }

    /// Makes a new id of 16 hex digits.
    pub fn unique_id() -> String {
        // Each `RandomState` has other keys. A forked child inherits them, so the time is mixed in.
        format!("{:016x}", RandomState::new().hash_one(now()))
    }
}

/// On wasm the standard library has neither a clock nor randomness, so both come from JavaScript.
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod host {
    use jiff::Timestamp;

    pub fn now() -> Timestamp {
        Timestamp::from_millisecond(js_sys::Date::now() as i64).unwrap_or_default()
    }

    pub fn unique_id() -> String {
        let half = || (js_sys::Math::random() * f64::from(u32::MAX)) as u32;
        format!("{:08x}{:08x}", half(), half())
    }
}

/// Locks `mutex`, poisoned or not: no panic can leave this crate's values half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
