//! The integration tests, in one binary so that the dependencies link once.
//!
//! With only the feature `fs`, those of the library alone remain, and build many times as fast.

#![allow(clippy::unwrap_used, clippy::expect_used, reason = "a failed test should panic")]
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod agents;
mod cases;
mod checkpoints;
#[cfg(feature = "cli")]
mod choosing;
#[cfg(feature = "cli")]
mod cli;
mod flaws;
#[cfg(feature = "cli")]
mod git;
mod history;
mod layers;
mod library;
mod long_requests;
#[cfg(feature = "cli")]
mod manual;
#[cfg(feature = "cli")]
mod processes;
mod properties;
#[cfg(feature = "cli")]
mod real_diffs;
mod refusals;
mod replies;
mod saved_forms;
mod seeded;
mod sensitive;
mod support;
#[cfg(feature = "cli")]
mod targets;
#[cfg(feature = "cli")]
mod untrusted_text;
#[cfg(feature = "cli")]
mod worktree;
