//! Repositories, through `gix`.

mod authoring;
mod lookup;
mod repo;

use std::path::Path;

pub(crate) use lookup::Lookup;
pub(crate) use repo::{Repo, git_error};

/// Whether the `.git` in `top` is a repository, or points at one.
pub(crate) fn is_repository(top: &Path) -> bool {
    gix::discover::is_git(&top.join(".git")).is_ok()
}
