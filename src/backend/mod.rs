//! The places where files and their history live. They see paths and bytes, never a search string.
//!
//! There are two kinds. A [`journaled`] backend changes files in place and keeps a journal. A
//! backend of [`commits`] adds a revision for each operation, and those are its history.

pub(crate) mod commits;
mod contract;
pub(crate) mod journaled;
mod settings;

#[cfg(feature = "git")]
pub(crate) use contract::default_message;
pub(crate) use contract::{
    Access, Backend, FileDiff, Files, FirstReply, Job, Logged, Lookup, Operations, Recorded,
    Reversal, Snapshot, Written,
};
pub(crate) use settings::Settings;
