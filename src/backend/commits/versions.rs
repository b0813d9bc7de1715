//! Earlier versions of a file, from the revisions before one.

use super::store::Entry;
use super::tree::RevisionTree;
use crate::path::TreePath;
use crate::plan::History;
use crate::tree::Tree;
use crate::{FileId, Result};

/// How many versions a miss is tried in.
const MAX_VERSIONS: usize = 8;

impl RevisionTree<'_> {
    /// The versions of `path` in the newest `depth` revisions whose entries pass `is_wanted`.
    fn versions(
        &self,
        path: &TreePath,
        depth: usize,
        is_wanted: impl Fn(&Entry) -> bool,
    ) -> impl Iterator<Item = Result<Vec<u8>>> {
        let Self { reader, revision, .. } = self;
        let (path, mut last_id) = (self.whole_path(path), None);
        let mut version_in = move |revision: &str| {
            let tree = reader.at(Some(revision.to_owned()));
            let entry = tree.find(&path)?.filter(|entry| {
                let is_repeated = entry.id.is_some() && entry.id == last_id;
                last_id.clone_from(&entry.id);
                entry.kind.mode().is_some() && !is_repeated && is_wanted(entry)
            });
            entry.map(|entry| Ok(tree.blob(&path, &entry)?.bytes.to_vec())).transpose()
        };
        let revisions = revision.iter().flat_map(|tip| reader.commits.target.history(tip));
        let mut last = None;
        revisions
            .take(depth)
            .filter_map(move |revision| revision.and_then(|it| version_in(&it.id)).transpose())
            .filter(move |version| {
                let hash = version.as_ref().ok().map(|bytes| FileId::of(Default::default(), bytes));
                hash.is_none() || std::mem::replace(&mut last, hash.clone()) != hash
            })
    }
}

impl History for RevisionTree<'_> {
    fn version(&self, path: &TreePath, prefix: &str) -> Option<Vec<u8>> {
        let (commits, prefix) = (self.reader.commits, prefix.to_ascii_lowercase());
        let is_it = |bytes: &Vec<u8>| FileId::of(self.hash_kind(), bytes).has_prefix(&prefix);
        let may_read_any = commits.local.may_read_any(&commits.root);
        let stored = may_read_any.then(|| commits.extras.stored(&prefix)).flatten().filter(is_it);
        let has_git_ids = commits.extras.git_hash(self.revision.as_deref()).is_some();
        let may_be_it = |entry: &Entry| {
            !has_git_ids || entry.id.as_ref().is_some_and(|id| id.starts_with(&prefix))
        };
        stored.or_else(|| {
            let mut versions = self.versions(path, commits.extras.reach().versions, may_be_it);
            let found = versions.find(|version| version.as_ref().map_or(true, is_it))?;
            found.map_err(|error| self.failure.set(Some(error))).ok()
        })
    }

    fn earlier<'a>(&'a self, path: &'a TreePath) -> Box<dyn Iterator<Item = Vec<u8>> + 'a> {
        let depth = self.reader.commits.extras.reach().hints;
        Box::new(self.versions(path, depth, |_| true).map_while(Result::ok).take(MAX_VERSIONS))
    }
}
