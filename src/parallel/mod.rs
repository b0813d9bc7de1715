//! Spreads work on much text, or on many files, over several threads.

#[cfg(feature = "fs")]
mod items;

#[cfg(feature = "fs")]
pub(crate) use items::{in_parallel, while_waiting};

/// Below this many bytes, starting a thread costs more than hashing them.
const WORTH_A_THREAD: usize = 256 * 1024;

/// Runs `work` while each of `hashers` goes through `bytes` on a thread, to cache a hash for it.
///
/// They may not run at all, so `work` must be able to compute those hashes itself.
pub(crate) fn while_hashing<T>(
    bytes: usize,
    hashers: &[&(dyn Fn() + Sync)],
    work: impl FnOnce() -> T,
) -> T {
    if bytes < WORTH_A_THREAD {
        return work();
    }
    std::thread::scope(|scope| {
        for hash in hashers {
            let _ = std::thread::Builder::new().spawn_scoped(scope, hash);
        }
        work()
    })
}
