//! What differs between two revisions, such as an operation's commit and its parent.
//!
//! It goes through [`Target`](super::store::Target) alone, so it works for any store.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::OperationCommit;
use super::store::{Entry, Kind};
use super::tree::{Listing, Reader, RevisionTree, named};
use crate::pair::Pair;
use crate::path::TreePath;
use crate::plan::Scope;
use crate::plan::check_reach;
use crate::tree::{Blob, Tree};
use crate::{PlannedFile, Result};

impl OperationCommit {
    /// Its files, sorted, with paths from the top of the store.
    pub(super) fn changes(&self, reader: &Rc<Reader<'_>>) -> Result<Vec<PlannedFile>> {
        let revisions = Pair::new(self.revision.parent.clone(), Some(self.revision.id.clone()));
        let trees = revisions.map(|revision| reader.at(revision));
        let (mut changed, mut sources) =
            (differing(trees.as_ref(), |_| Ok(true))?, BTreeMap::new());
        for (from, to) in &self.message.moves {
            let is_move = matches!(changed.get(from), Some(Pair { new: None, .. }))
                && matches!(changed.get(to), Some(Pair { old: None, .. }));
            if is_move && !sources.contains_key(to) {
                sources.extend(changed.remove_entry(from).map(|source| (to.clone(), source)));
            }
        }
        let files = changed.into_iter().map(|(path, blobs)| {
            let (from, before) = match sources.remove(&path) {
                Some((from, source)) => (Some(from), source.old),
                None => (None, blobs.old),
            };
            PlannedFile::between(path, from, Pair::new(before, blobs.new), trees.new.hash_kind())
        });
        Ok(files.collect())
    }
}

/// The files in `scope` that differ, with paths from the root.
pub(super) fn within(
    trees: Pair<&RevisionTree<'_>>,
    scope: &mut Scope<'_>,
) -> Result<Vec<PlannedFile>> {
    let (root, mut count) = (&trees.new.reader.commits.root, 0);
    let changed = differing(trees, |path| {
        let is_shown = path.below(root).is_some_and(|path| scope.admits(&path));
        count += usize::from(is_shown);
        check_reach(trees.new, count, "files").map(|()| is_shown)
    })?;
    let files = changed.into_iter().filter_map(|(path, blobs)| {
        Some(PlannedFile::between(path.below(root)?, None, blobs, trees.new.hash_kind()))
    });
    Ok(files.collect())
}

/// Each wanted file that is not the same in both trees. A folder with one id in both is not entered.
fn differing(
    trees: Pair<&RevisionTree<'_>>,
    mut is_wanted: impl FnMut(&TreePath) -> Result<bool>,
) -> Result<BTreeMap<TreePath, Pair<Option<Blob>>>> {
    let top = TreePath::default();
    let mut folders = vec![(top.clone(), trees.try_map(|tree| tree.listing(&top, None))?)];
    let mut changed = BTreeMap::new();
    while let Some((folder, listings)) = folders.pop() {
        let names = listings.old.iter().chain(&*listings.new).map(|entry| &entry.name);
        for name in names.collect::<BTreeSet<_>>() {
            let Pair { old, new } = listings.as_ref().map(|listing| named(listing, name));
            let is_same = old
                .zip(new)
                .is_some_and(|(a, b)| a.id.is_some() && a.id == b.id && a.kind == b.kind);
            // No request can have changed what has a name that none may use.
            let Some(path) = folder.join(name).ok().filter(|_| !is_same) else { continue };
            let sides = Pair::new((trees.old, old), (trees.new, new));
            let inside = sides.try_map(|(tree, entry)| match entry {
                Some(Entry { kind: Kind::Folder, id, .. }) => tree.listing(&path, id.as_deref()),
                _ => Ok(Listing::default()),
            })?;
            let has_bytes = |entry: &&Entry| entry.kind.mode().is_some();
            let is_read = old.iter().chain(&new).any(has_bytes) && is_wanted(&path)?;
            let blobs = sides.try_map(|(tree, entry)| {
                let file = entry.filter(|entry| is_read && has_bytes(entry));
                file.map(|entry| tree.blob(&path, entry)).transpose()
            })?;
            match (&blobs.old, &blobs.new) {
                (None, None) => {}
                (Some(old), Some(new)) if old.is_same_version(new) => {}
                _ => _ = changed.insert(path.clone(), blobs),
            }
            folders.push((path, inside));
        }
    }
    Ok(changed)
}
