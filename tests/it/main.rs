//! The integration tests, in one binary so that the dependencies link once.

#![allow(clippy::unwrap_used, clippy::expect_used, reason = "a failed test should panic")]

mod agents;
mod cases;
mod cli;
mod flaws;
mod git;
mod history;
mod library;
mod processes;
mod properties;
mod real_diffs;
mod refusals;
mod saved_forms;
mod seeded;
mod support;
mod targets;
mod worktree;
