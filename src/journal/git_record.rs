//! What the journal holds of an operation on git's own files: a checkout, a branch or a commit.
//!
//! These shapes are stored, so a field may be added with a default but never changed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Journal;
use super::content::{DESTROYED, VERSION};
use super::record::State;
use crate::FileId;
use crate::pair::Pair;
use crate::path::TreePath;
use crate::request::is_default;

/// What an operation is about to do in the common git folder, where these paths start.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct GitIntent {
    /// The operation's id, which its temporary files and its locks carry.
    pub id: String,
    /// The index, which is locked throughout.
    pub index: TreePath,
    pub files: Vec<GitFile>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub log_lines: Vec<LogLine>,
}

/// A line for the end of a reflog, which is too long to be written anew.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LogLine {
    pub path: TreePath,
    /// The reflog's size without it.
    pub at: u64,
    pub text: String,
}

/// A ref, a new reflog or another small file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct GitFile {
    pub path: TreePath,
    pub is_locked: bool,
    pub ids: Pair<Option<FileId>>,
}

/// The part of a record that is about refs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct GitRecord {
    pub head: Pair<Head>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<BranchMove>,
    /// Text that left the repository's config, and text that entered it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub config: Pair<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_commit: bool,
}

impl GitRecord {
    /// The commit that the operation made.
    pub fn commit(&self) -> Option<String> {
        self.head.new.commit.clone().filter(|_| self.is_commit)
    }

    pub fn is_switch(&self) -> bool {
        !self.is_commit && self.head.old != self.head.new
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Head {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct BranchMove {
    pub name: String,
    pub commits: Pair<Option<String>>,
}

/// The rest of what an undo needs. It can be large, so it is a file that can be dropped.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Details {
    pub files: BTreeMap<TreePath, Pair<Option<State>>>,
    /// The folders that only existed before, and only after.
    pub folders: Pair<Vec<TreePath>>,
    pub entries: BTreeMap<TreePath, Pair<Vec<Staged>>>,
    /// Files such as `MERGE_HEAD`.
    pub markers: BTreeMap<String, Pair<Option<Vec<u8>>>>,
}

/// An entry of git's index.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Staged {
    pub id: String,
    pub mode: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stage: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    pub assume_unchanged: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip_worktree: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub intent_to_add: bool,
}

/// The two names that an operation's details can have. They last as long as what it destroyed.
pub(super) fn details_names(id: &str) -> [String; 2] {
    [VERSION, DESTROYED].map(|kind| format!("{kind}git-{id}"))
}

impl Journal<'_> {
    /// A version that a checkout has kept, unless it was dropped.
    #[cfg(feature = "fs")]
    pub fn saved(&self, path: &TreePath, id: &str) -> Option<Vec<u8>> {
        self.version(path, id, crate::id::HashKind::of_id(id))
    }

    /// The details of an operation, unless they were dropped.
    pub fn details(&self, id: &str) -> Option<Details> {
        serde_json::from_slice(&details_names(id).iter().find_map(|name| self.read_file(name))?)
            .ok()
    }
}

#[cfg(feature = "git")]
impl Journal<'_> {
    /// With `sync`, this also makes the names of the copies that were saved before it durable.
    pub fn store_details(
        &mut self,
        id: &str,
        details: &Details,
        destroys: bool,
    ) -> crate::Result<()> {
        let name = &details_names(id)[usize::from(destroys)];
        let stored = serde_json::to_vec(details)
            .map_err(Into::into)
            .and_then(|json| self.write_file(name, &json));
        let synced =
            stored.and_then(|()| if self.settings.sync { self.store.sync() } else { Ok(()) });
        synced.map_err(|error| self.failure(error))
    }

    /// Keeps a version of a file that a checkout replaces.
    pub fn save(
        &mut self,
        path: &TreePath,
        id: &str,
        bytes: &[u8],
        is_only_copy: bool,
    ) -> crate::Result<()> {
        let name =
            super::content::copy_name(if is_only_copy { DESTROYED } else { VERSION }, path, id);
        self.write_file(&name, bytes).map_err(|error| self.failure(error))
    }
}
