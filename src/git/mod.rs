//! Repositories, through `gix`: what to write for a checkout, a commit or their undo, and status.
//!
//! Nothing here changes the work tree or the index. A command makes a [`Transition`] and gives it as
//! an [`Update`], which the work tree's transaction commits. Only [`direct`] moves a ref by itself.

mod attributes;
mod authoring;
mod branch;
mod checkout;
mod clearing;
mod commands;
mod commit;
mod convert;
mod direct;
mod draft;
mod filters;
mod hooks;
mod ignored;
mod index;
mod lookup;
mod pathspec;
mod probe;
mod refs;
mod reply;
mod repo;
mod revision;
mod site;
mod status;
mod tracked;
mod trees;
mod undo;
mod unfinished;
mod update;
mod walk;
mod workspace;

pub(crate) use attributes::is_normalised;
pub(crate) use authoring::tidied;
pub use checkout::Checkout;
pub(crate) use commands::Prepared;
pub(crate) use convert::Converter;
pub(crate) use draft::{CommitRequest, Draft};
pub(crate) use filters::Filters;
pub(crate) use hooks::{COMMIT_HOOKS, Call};
pub(crate) use index::{Encoded, Index};
pub(crate) use lookup::Lookup;
pub(crate) use probe::{Found, Probe};
pub(crate) use refs::{RefChanges, Swap};
pub use reply::{Branch, CheckedOut, Committed, FileStatus, PathChange, Status, Unfinished};
pub(crate) use repo::{Repo, git_error, is_missing_object};
pub(crate) use site::Site;
pub(crate) use tracked::{Objects, Tracked};
pub(crate) use trees::{Object, Trees};
pub(crate) use update::{Keep, Transition, Update, Want};
pub(crate) use walk::Walk;
pub(crate) use workspace::Workspace;
