//! What the git commands answer with. These types are the JSON replies too.

use serde::{Deserialize, Serialize};

use crate::Change;

/// What a checkout did, or on a dry run would do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CheckedOut {
    /// The operation's id, or `None` on a dry run.
    pub id: Option<String>,
    /// What happened, in the lines that git would print.
    pub message: String,
    /// The current branch afterwards, unless `HEAD` is detached.
    pub branch: Option<String>,
    /// The current commit afterwards, unless the branch has none yet.
    pub head: Option<String>,
    /// The files that changed in the work tree, sorted by path.
    pub files: Vec<PathChange>,
    /// The paths whose uncommitted content was replaced or removed. An undo brings it back.
    pub saved: Vec<String>,
    /// What the caller should know although the checkout succeeded.
    pub warnings: Vec<String>,
}

/// A commit that was made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Committed {
    /// The operation's id.
    pub id: String,
    /// The commit's id.
    pub commit: String,
    /// The branch that it is on, unless `HEAD` is detached.
    pub branch: Option<String>,
    /// What it changes, sorted by path.
    pub files: Vec<PathChange>,
    /// What the caller should know although the commit succeeded.
    pub warnings: Vec<String>,
}

/// A path that a checkout or a commit changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PathChange {
    /// The path from the root.
    pub path: String,
    /// Created, modified or deleted.
    pub change: Change,
}

/// A local branch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Branch {
    /// Its name, without `refs/heads/`.
    pub name: String,
    /// The id of its newest commit.
    pub commit: String,
    /// Whether this work tree has it checked out.
    pub is_current: bool,
    /// The branch that it tracks, such as `origin/main`.
    pub upstream: Option<String>,
}

/// How the work tree and the index differ from `HEAD`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// The current branch, unless `HEAD` is detached.
    pub branch: Option<String>,
    /// The current commit, unless the branch has none yet.
    pub head: Option<String>,
    /// The branch that it tracks, such as `origin/main`.
    pub upstream: Option<String>,
    /// The number of commits that the upstream lacks, or 0 without one.
    pub ahead: usize,
    /// The number of commits that only the upstream has, or 0 without one.
    pub behind: usize,
    /// Whether `files` is empty.
    pub is_clean: bool,
    /// What git has begun, and `commit_merge` can conclude.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<Unfinished>,
    /// The lines of `git status --porcelain`, in its order.
    pub files: Vec<FileStatus>,
    /// What the caller should know about them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// One line of `git status --porcelain`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FileStatus {
    /// The path from the root. An untracked folder's ends in `/`.
    pub path: String,
    /// The index against `HEAD`: a space, `M`, `T`, `A`, `D`, `R`, `U` or `?`.
    pub index_status: char,
    /// The work tree against the index, in the same letters.
    pub worktree_status: char,
    /// The old path of a renamed file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original_path: Option<String>,
    /// The first and last line of each conflict that an unmerged file still has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<[usize; 2]>,
}

/// An operation that git has begun and not yet committed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Unfinished {
    /// `git merge` or `git pull`.
    Merge,
    /// `git cherry-pick`.
    CherryPick,
    /// `git revert`.
    Revert,
}

impl std::fmt::Display for Unfinished {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
