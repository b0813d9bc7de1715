//! The transaction, with a fault, a crash or another program's save at every call in turn.

mod checkpoints;
mod edits;
#[cfg(feature = "git")]
mod git;
