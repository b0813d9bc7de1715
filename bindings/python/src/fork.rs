//! Lets `os.fork` happen only between calls.
//!
//! A child has none of the other threads, so a mutex that one of them held would stay locked for
//! good. Counters stand in for a lock here, because a child can simply reset them.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use pyo3::prelude::*;

static CALLS: AtomicUsize = AtomicUsize::new(0);
static FORKS: AtomicUsize = AtomicUsize::new(0);

fn wait_for_zero(count: &AtomicUsize) {
    while count.load(SeqCst) > 0 {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Runs `work`, which must not panic, while no fork is under way.
pub fn holding_off<T>(work: impl FnOnce() -> T) -> T {
    CALLS.fetch_add(1, SeqCst);
    while FORKS.load(SeqCst) > 0 {
        CALLS.fetch_sub(1, SeqCst);
        wait_for_zero(&FORKS);
        CALLS.fetch_add(1, SeqCst);
    }
    let result = work();
    CALLS.fetch_sub(1, SeqCst);
    result
}

#[pyfunction]
pub fn before_fork(py: Python<'_>) {
    FORKS.fetch_add(1, SeqCst);
    py.detach(|| wait_for_zero(&CALLS));
}

#[pyfunction]
pub fn after_fork_in_parent() {
    FORKS.fetch_sub(1, SeqCst);
}

#[pyfunction]
pub fn after_fork_in_child() {
    FORKS.store(0, SeqCst);
    CALLS.store(0, SeqCst);
}
