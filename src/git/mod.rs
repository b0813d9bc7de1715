//! Repositories, through `gix`: what to write for a checkout, a commit or their undo, and status.
//!
//! Nothing here changes the work tree, the index or a ref. A command gives a [`Transition`], which
//! becomes an [`Update`], which the work tree's transaction writes.

mod authoring;
mod branch;
mod checkout;
mod clearing;
mod commit;
mod filters;
mod ignored;
mod index;
mod lookup;
mod pathspec;
mod probe;
mod refs;
mod reply;
mod repo;
mod revision;
mod status;
mod trees;
mod undo;
mod update;
mod workspace;

pub(crate) use authoring::tidied;
pub use checkout::Checkout;
pub(crate) use filters::Filters;
pub(crate) use index::{Encoded, Index};
pub(crate) use lookup::Lookup;
pub(crate) use probe::{Found, Probe};
pub(crate) use refs::{RefChanges, Swap};
pub use reply::{Branch, CheckedOut, Committed, FileStatus, PathChange, Status};
pub(crate) use repo::{Repo, git_error};
pub(crate) use trees::{Object, Trees};
pub(crate) use update::{Keep, Transition, Update, Want};
pub(crate) use workspace::Workspace;
