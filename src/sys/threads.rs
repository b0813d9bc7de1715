//! Spreads work on much text, or on many files, over several threads.
//!
//! Where no thread can be started, as on wasm, the caller's thread does all of it.

#![cfg_attr(not(feature = "fs"), allow(dead_code))]

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::Result;

/// Fewer items than this are not worth a thread.
const PER_THREAD: usize = 24;
const MAX_THREADS: usize = 8;
/// With several, a thread that is held up leaves its later ones to the others.
const PARTS_PER_THREAD: usize = 8;

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// Runs `work` on consecutive parts of `items` on all cores, and joins the results in order.
pub(crate) fn in_parallel<T: Sync, U: Send>(
    items: &[T],
    work: impl Fn(&[T]) -> Result<Vec<U>> + Sync,
) -> Result<Vec<U>> {
    in_parts(|| *CORES, items, work, || ())
}

/// The same for work that waits for the disk, where more threads than cores pay.
pub(crate) fn while_waiting<T: Sync, U: Send>(
    items: &[T],
    work: impl Fn(&[T]) -> Result<Vec<U>> + Sync,
) -> Result<Vec<U>> {
    in_parts(|| MAX_THREADS, items, work, || ())
}

/// Like [`in_parallel`], but if other threads are at work, the caller's first runs `meanwhile`.
pub(crate) fn in_parallel_with<T: Sync, U: Send>(
    items: &[T],
    work: impl Fn(&[T]) -> Result<Vec<U>> + Sync,
    meanwhile: impl FnOnce(),
) -> Result<Vec<U>> {
    in_parts(|| *CORES, items, work, meanwhile)
}

fn in_parts<T: Sync, U: Send>(
    wanted: fn() -> usize,
    items: &[T],
    work: impl Fn(&[T]) -> Result<Vec<U>> + Sync,
    meanwhile: impl FnOnce(),
) -> Result<Vec<U>> {
    if items.len() < 2 * PER_THREAD {
        return work(items);
    }
    let threads = wanted().min(MAX_THREADS).min(items.len() / PER_THREAD);
    let size = items.len().div_ceil(threads * PARTS_PER_THREAD).max(PER_THREAD);
    let (parts, has_failed) = (Vec::from_iter(items.chunks(size)), AtomicBool::new(false));
    let worker =
        || |part: &&[T]| work(part).inspect_err(|_| has_failed.store(true, Ordering::Relaxed));
    let results =
        share_out(threads, &parts, || has_failed.load(Ordering::Relaxed), worker, meanwhile);
    Ok(results.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Maps items of uneven cost on all cores, each of which takes the next item when it is free.
///
/// `worker` makes one thread's function. No item is begun after `is_enough` says so, and the results
/// are always those of the first items, in order.
pub(crate) fn map_balanced<T: Sync, U: Send, W: FnMut(&T) -> U>(
    items: &[T],
    is_enough: impl Fn() -> bool + Sync,
    worker: impl Fn() -> W + Sync,
) -> Vec<U> {
    let threads = if items.len() < PER_THREAD { 1 } else { CORES.min(items.len() / 8) };
    share_out(threads, items, is_enough, worker, || ())
}

fn share_out<T: Sync, U: Send, W: FnMut(&T) -> U>(
    threads: usize,
    items: &[T],
    is_enough: impl Fn() -> bool + Sync,
    worker: impl Fn() -> W + Sync,
    meanwhile: impl FnOnce(),
) -> Vec<U> {
    let next = AtomicUsize::new(0);
    let run = || {
        let mut work = worker();
        let take = || (!is_enough()).then(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(std::iter::from_fn(take).map_while(|at| Some((at, work(items.get(at)?)))))
    };
    let mut results = std::thread::scope(|scope| {
        let start = |_| std::thread::Builder::new().spawn_scoped(scope, run).ok();
        let others: Vec<_> = (1..threads).filter_map(start).collect();
        if !others.is_empty() {
            meanwhile();
        }
        let mut results = run();
        others.into_iter().for_each(|thread| results.extend(joined(thread)));
        results
    });
    results.sort_by_key(|&(at, _)| at);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Runs `other` on a thread while the caller's runs `own`.
pub(crate) fn join<A, B: Send>(own: impl FnOnce() -> A, other: impl Fn() -> B + Sync) -> (A, B) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, &other);
        (own(), thread.map_or_else(|_| other(), joined))
    })
}

fn joined<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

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

/// Where no thread can be started, how many bytes of the caller's stack may be used.
///
/// Rust gives a WebAssembly module 1 MiB.
#[cfg(feature = "syntax")]
pub(crate) const FIXED_STACK: Option<u64> =
    if cfg!(target_family = "wasm") { Some(768 << 10) } else { None };

/// Runs `work` on a new thread with a stack of `size` bytes, unless the system refuses one.
#[cfg(feature = "syntax")]
pub(crate) fn with_stack<T: Send>(size: usize, work: impl FnOnce() -> T + Send) -> Option<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(size).spawn_scoped(scope, work).ok()?;
        Some(joined(thread))
    })
}
