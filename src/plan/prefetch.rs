//! Reads the files of a long request on all cores, before its edits ask for them one by one.

use std::collections::BTreeSet;

use super::overlay::Overlay;
use crate::path::TreePath;
use crate::tree::{Entry, Kind};
use crate::{Edit, Limits};

/// Fewer files are not worth a thread.
const FEWEST: usize = 48;
/// A larger file waits its turn, since a request that fails early would never have read it.
const MAX_BYTES: u64 = 64 << 10;

impl Overlay<'_> {
    /// Only fills caches, and only for plain paths that the policy allows. Whatever goes wrong here
    /// is met again, and reported, when an edit comes to that file.
    pub(super) fn prefetch(&mut self, edits: &[Edit]) {
        let folder = TreePath::try_from(self.tree.current_folder().to_owned());
        let Some(folder) =
            folder.ok().filter(|_| edits.len() >= FEWEST && self.tree.shared().is_some())
        else {
            return;
        };
        let named =
            edits.iter().filter_map(|edit| Some(folder.then(&TreePath::parse(edit.path()).ok()?)));
        let mut paths = Vec::from_iter(BTreeSet::from_iter(named));
        paths.retain(|path| {
            let parent = path.parent();
            self.policy.check(path).is_ok()
                && (parent.is_root()
                    || self
                        .saved_entry(&parent)
                        .is_ok_and(|it| it.is_some_and(|it| it.kind == Kind::Folder)))
        });
        let limits = self.policy.limits;
        let limits = Limits { file_bytes: limits.file_bytes.min(MAX_BYTES), ..limits };
        let blobs = self.tree.read_many(&paths, &limits);
        for (path, blob) in paths.into_iter().zip(blobs).filter_map(|(path, it)| Some((path, it?)))
        {
            let entry = Entry { name: path.name().to_owned(), kind: Kind::File };
            self.entries.insert(path.clone(), Some(entry));
            self.prefetched.insert(path, blob);
        }
    }
}
