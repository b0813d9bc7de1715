//! The places that a plan can be written to. They see bytes and paths, never a search string.
//!
//! - A work tree, or memory, changes its files in place and keeps a journal.
//! - [`Engine::at`](crate::Engine::at) commits to an [`Address`]: a branch here or on a forge.
//! - [`Config::with_target`](crate::Config::with_target) commits to a [`Target`] of your own.
//!
//! All of them pass the [`conformance`] suite.

pub mod conformance;

pub use crate::backend::commits::address::Address;
pub use crate::backend::commits::store::{Draft, Entry, Kind, Node, Revision, Target};
#[cfg(feature = "git")]
pub use crate::engine::doctor::Finding;
