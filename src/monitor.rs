//! Progress reports and cancellation for long work.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Result;
use crate::error::refuse;

/// How far a call has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done.
    pub stage: Stage,
    /// How many of the stage's items are done.
    pub done: usize,
    /// How many items the stage has.
    pub total: usize,
}

/// A part of a call's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// Placing edits.
    Planning,
    /// Writing files.
    Writing,
}

/// Stops calls from another thread. Clones share one switch.
///
/// A cancelled call fails with [`Reason::Cancelled`](crate::Reason::Cancelled) and has changed
/// nothing. One that has begun to put its files in place finishes instead.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A switch that is not yet thrown.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks every call that watches this switch to stop.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Monitor {
    pub on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub cancel: Option<Cancel>,
}

impl Monitor {
    /// Reports progress, at a point where stopping is safe.
    pub fn step(&self, stage: Stage, done: usize, total: usize) -> Result<()> {
        if let Some(report) = &self.on_progress {
            report(Progress { stage, done, total });
        }
        self.check()
    }

    /// Starts a stage whose items several threads work on.
    #[cfg(feature = "fs")]
    pub fn tally(&self, stage: Stage, total: usize) -> Result<Tally<'_>> {
        self.step(stage, 0, total).map(|()| Tally { monitor: self, stage, total, done: 0.into() })
    }

    pub fn check(&self) -> Result<()> {
        if self.cancel.as_ref().is_some_and(Cancel::is_cancelled) {
            refuse!(Cancelled, "the call was cancelled, and nothing was changed");
        }
        Ok(())
    }
}

#[cfg(feature = "fs")]
pub(crate) struct Tally<'a> {
    monitor: &'a Monitor,
    stage: Stage,
    total: usize,
    /// Held during a report, so that reports come one at a time and in order.
    done: std::sync::Mutex<usize>,
}

#[cfg(feature = "fs")]
impl Tally<'_> {
    pub fn add_one(&self) -> Result<()> {
        let mut done = self.done.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        *done += 1;
        self.monitor.step(self.stage, *done, self.total)
    }
}
