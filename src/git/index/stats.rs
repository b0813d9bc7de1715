//! Completes a new index with what its files look like, so that git need not read them.
//!
//! Git trusts an entry whose file looks the same and is older than the index. A new index makes
//! every file older, so one that changed within the old index's last tick must be marked now.

use std::collections::BTreeMap;

use gix::bstr::BStr;
use gix::index::entry::Stat;

use super::{Encoded, stat_of};
use crate::git::{Found, Probe, Workspace};
use crate::path::TreePath;
use crate::tree::Stamp;

impl Workspace<'_> {
    /// The index file, once the work tree is final. `restaged` are the paths with new entries, and
    /// `written` says what those files looked like that were made from their entries' blobs.
    ///
    /// A file that cannot be read is left for git to compare, so this cannot fail.
    pub fn finish_index(
        &mut self,
        restaged: &[TreePath],
        written: &BTreeMap<TreePath, Stamp>,
    ) -> Encoded<'_> {
        let (index, mut probe) = (&mut self.index, Probe::new(self.repo));
        for at in index.all() {
            if !index.is_racy(&index.stat(at)) {
                continue;
            }
            let (path, entry) = (index.path(at), index.entry(at));
            let is_hidden = match probe.find(path) {
                _ if entry.object.is_submodule() => false,
                Ok(Found::Here(found)) => {
                    probe.looks_unchanged(&entry, &found)
                        && probe.holds(index, path, &entry, &found) != Ok(true)
                }
                found => found.is_err(),
            };
            if is_hidden {
                index.set_stat(at, Stat { size: 0, ..entry.stat });
            }
        }
        for path in restaged {
            let name = BStr::new(path.as_str());
            let entry = index.get(name).filter(|entry| !entry.is_intent_to_add);
            let (Some(entry), Ok(Found::Here(found))) = (entry, probe.find(name)) else { continue };
            // The rename into place has changed the other time.
            let identity = |stamp: &Stamp| (stamp.inode, stamp.size, stamp.mtime);
            if written.get(path).map(identity) == Some(identity(&found.stamp))
                || probe.holds(index, name, &entry, &found) == Ok(true)
            {
                index.set_stat(index.positions(name).start, stat_of(&found));
            }
        }
        let skips_hash =
            self.repo.is_set("index.skipHash", self.repo.is_set("feature.manyFiles", false));
        index.encode(!skips_hash)
    }
}
