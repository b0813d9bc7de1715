//! `HEAD`, the index and the work tree as one command finds them.

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};

use super::refs::Head;
use super::{Index, Probe, Repo, Trees};
use crate::error::refuse;
use crate::path::TreePath;
pub(super) use crate::path::some_of;
use crate::policy::Policy;
use crate::{Result, ToolError};

/// Its paths are from the top of the work tree.
pub(crate) struct Workspace<'r> {
    pub repo: &'r Repo,
    pub head: Head,
    /// `HEAD`'s tree, unless its branch has no commit yet.
    pub tree: Option<ObjectId>,
    pub trees: Trees<'r>,
    pub index: Index,
    pub probe: Probe<'r>,
    pub root: &'r TreePath,
    /// Where relative paths start.
    pub current: TreePath,
    pub policy: &'r Policy,
    pub warnings: Vec<String>,
}

impl<'r> Workspace<'r> {
    pub fn read(
        repo: &'r Repo,
        root: &'r TreePath,
        current: TreePath,
        policy: &'r Policy,
    ) -> Result<Self> {
        let (head, trees) = (repo.head()?, Trees::new(&repo.gix));
        let tree = head.commit.map(|commit| repo.tree_of(commit)).transpose()?;
        let (index, probe) = (Index::read(repo, &trees)?, Probe::new(repo));
        Ok(Self {
            repo,
            head,
            tree,
            trees,
            index,
            probe,
            root,
            current,
            policy,
            warnings: Vec::new(),
        })
    }

    /// A path that may be written. A tree can hold any bytes as a name, such as `..` or `.git`.
    pub fn admit(&self, path: &BStr) -> Result<TreePath> {
        let about = |error: ToolError| error.with_path(path.to_string());
        let admit = || {
            let Ok(text) = path.to_str() else {
                refuse!(Unsupported, "{path:?} would change, and its name is not UTF-8");
            };
            if text.split('/').any(|name| name == "..") {
                refuse!(OutsideRoot, "{path} leads out of the work tree");
            }
            let path = TreePath::parse(text)?;
            let Some(from_root) = path.below(self.root) else {
                refuse!(OutsideRoot, "{path} is outside the root");
            };
            self.policy.check(&from_root).map(|()| path)
        };
        admit().map_err(about)
    }

    /// A path as replies give it, if it is inside the root.
    pub fn shown(&self, path: &[u8]) -> Option<String> {
        let rest = path.strip_prefix(self.root.as_str().as_bytes())?;
        let rest = if self.root.is_root() { rest } else { rest.strip_prefix(b"/")? };
        Some(rest.to_str_lossy().into_owned())
    }
}
