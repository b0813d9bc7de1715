//! What an operation's commit changed, found by comparing it with its parent.

use std::collections::{BTreeMap, BTreeSet};

use super::history::Made;
use super::snapshot::{Listing, Reader, Snapshot, named};
use crate::path::TreePath;
use crate::target::{Entry, Kind};
use crate::text::splice;
use crate::tree::{Blob, Tree};
use crate::{PlannedFile, Reason, Result};

impl Made {
    /// Like [`changes`](Self::changes), but `None` if the store lacks a side or it is too large, as
    /// at the edge of a shallow clone. The record is still good then.
    pub fn known_changes(&self, reader: &Reader<'_>) -> Result<Option<Vec<PlannedFile>>> {
        match self.changes(reader) {
            Err(error) if matches!(error.reason(), Reason::Unsupported | Reason::TooLarge) => {
                Ok(None)
            }
            changes => changes.map(Some),
        }
    }

    /// Its files, sorted, with paths from the top of the store.
    pub fn changes(&self, reader: &Reader<'_>) -> Result<Vec<PlannedFile>> {
        let sides =
            [reader.at(self.revision.parent.as_deref()), reader.at(Some(&self.revision.id))];
        let mut changed = differing(sides)?;
        let mut sources = BTreeMap::new();
        for (from, to) in &self.message.moves {
            let is_move = matches!(changed.get(from), Some([Some(_), None]))
                && matches!(changed.get(to), Some([None, Some(_)]));
            if is_move && !sources.contains_key(to) {
                sources.extend(changed.remove_entry(from).map(|source| (to.clone(), source)));
            }
        }
        let files = changed.into_iter().map(|(path, [before, after])| {
            let (from, before) = match sources.remove(&path) {
                Some((from, [before, _])) => (Some(from), before),
                None => (None, before),
            };
            let old = before.as_ref().map_or(&[][..], |blob| &blob.bytes);
            let after = after.map(|new| (new.mode, splice::between(old, new.bytes.to_vec())));
            PlannedFile::new(path, from, before, after, sides[1].hash_kind())
        });
        Ok(files.collect())
    }
}

/// Each file that is not the same on both sides. A folder with the same id on both is not entered.
fn differing(sides: [Snapshot<'_>; 2]) -> Result<BTreeMap<TreePath, [Option<Blob>; 2]>> {
    let top = TreePath::default();
    let mut folders = vec![(top.clone(), both(|side| sides[side].listing(&top, None))?)];
    let mut changed = BTreeMap::new();
    while let Some((folder, listings)) = folders.pop() {
        let names = listings.iter().flat_map(|listing| listing.iter().map(|entry| &entry.name));
        for name in names.collect::<BTreeSet<_>>() {
            let entries = [0, 1].map(|side| named(&listings[side], name));
            // No request can have changed what has a name that none may use.
            let Some(path) = folder.join(name).ok().filter(|_| !is_same(entries)) else { continue };
            let inside = both(|side| match entries[side] {
                Some(Entry { kind: Kind::Folder, id, .. }) => {
                    sides[side].listing(&path, id.as_deref())
                }
                _ => Ok(Listing::default()),
            })?;
            let blobs = both(|side| {
                let file = entries[side].filter(|entry| entry.kind.mode().is_some());
                file.map(|entry| sides[side].blob(&path, entry)).transpose()
            })?;
            match &blobs {
                [None, None] => {}
                [Some(old), Some(new)] if old.is_same_version(new) => {}
                _ => _ = changed.insert(path.clone(), blobs),
            }
            folders.push((path, inside));
        }
    }
    Ok(changed)
}

fn is_same(entries: [Option<&Entry>; 2]) -> bool {
    let [Some(old), Some(new)] = entries else { return false };
    old.id.is_some() && old.id == new.id && old.kind == new.kind
}

fn both<T>(on_side: impl Fn(usize) -> Result<T>) -> Result<[T; 2]> {
    Ok([on_side(0)?, on_side(1)?])
}
