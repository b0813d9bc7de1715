//! Git's index, kept as the bytes of its file.
//!
//! gix decodes and encodes every entry, which is most of the time of a small switch in a large
//! repository. Here an entry is decoded when it is asked for, and the others are copied in runs.

mod cache_tree;
mod entry;
mod file;
mod stats;

use std::collections::BTreeMap;
use std::ops::Range;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::Stat;

use crate::tree::Stamp;
use cache_tree::Node;
use entry::Slot;
pub(crate) use entry::{Entry, kind_of, stat_of};
pub(crate) use file::Encoded;

/// For each path, all the entries that it is to have: none, one, or the stages of a conflict.
pub(crate) type Changes = BTreeMap<BString, Vec<Entry>>;

pub(crate) struct Index {
    /// Entries as version 3 lays them out. New ones are added at the end.
    bytes: Vec<u8>,
    /// The entries in order.
    slots: Vec<Slot>,
    hash: gix::hash::Kind,
    /// Whether it is written as version 4, which compresses paths.
    is_compressed: bool,
    /// Which forms git's config asks for.
    may_be_sparse: bool,
    may_be_split: bool,
    cache: Node,
    /// Git's memory of resolved conflicts, which is passed on unread.
    pub resolved_conflicts: Option<Vec<u8>>,
    /// That of its file, if there is one.
    pub stamp: Option<Stamp>,
}

impl Index {
    /// The positions of all entries.
    pub fn all(&self) -> Range<usize> {
        0..self.slots.len()
    }

    pub fn path(&self, at: usize) -> &BStr {
        self.slots[at].path(&self.bytes)
    }

    pub fn entry(&self, at: usize) -> Entry {
        self.slots[at].entry(&self.bytes, self.hash)
    }

    /// The positions of a path's entries, or the empty range where they would be.
    pub fn positions(&self, path: &[u8]) -> Range<usize> {
        let start = self.slots.partition_point(|slot| slot.path(&self.bytes).as_bytes() < path);
        let stages = self.slots[start..].iter().take_while(|slot| slot.path(&self.bytes) == path);
        start..start + stages.count()
    }

    pub fn stages(&self, path: &[u8]) -> Vec<Entry> {
        self.positions(path).map(|at| self.entry(at)).collect()
    }

    /// The entry of a path that has no conflict.
    pub fn get(&self, path: &[u8]) -> Option<Entry> {
        self.positions(path).next().map(|at| self.entry(at)).filter(|entry| entry.stage == 0)
    }

    /// The positions of the entries at any depth in `folder`.
    pub fn below(&self, folder: &[u8]) -> Range<usize> {
        self.starting_with(&[folder, b"/"].concat(), self.all())
    }

    fn starting_with(&self, prefix: &[u8], within: Range<usize>) -> Range<usize> {
        let slots = &self.slots[within.clone()];
        let start = slots.partition_point(|slot| slot.path(&self.bytes).as_bytes() < prefix);
        let len = slots[start..].partition_point(|slot| slot.path(&self.bytes).starts_with(prefix));
        within.start + start..within.start + start + len
    }

    /// The names right in a folder, each once and with its first position. `entries` are all that
    /// is below the folder, whose path has `prefix_len` bytes. A folder's name ends in `/`.
    pub fn children(
        &self,
        prefix_len: usize,
        mut entries: Range<usize>,
    ) -> impl Iterator<Item = (&[u8], usize)> {
        std::iter::from_fn(move || {
            let at = entries.next()?;
            let path = self.path(at).as_bytes();
            let rest = path.get(prefix_len..)?;
            let Some(slash) = rest.find_byte(b'/') else {
                entries.start +=
                    entries.clone().take_while(|&next| self.path(next) == path).count();
                return Some((rest, at));
            };
            let folder = &path[..=prefix_len + slash];
            entries.start = self.starting_with(folder, entries.clone()).end;
            Some((&rest[..=slash], at))
        })
    }

    /// The top and every folder with entries, which has a `/` at its end, and their positions.
    pub fn folders(&self) -> Vec<(&BStr, Range<usize>)> {
        let (mut folders, mut pending) = (Vec::new(), vec![(BStr::new(""), self.all())]);
        while let Some((folder, entries)) = pending.pop() {
            for (name, at) in self
                .children(folder.len(), entries.clone())
                .filter(|(name, _)| name.ends_with(b"/"))
            {
                let inner = &self.path(at)[..folder.len() + name.len()];
                pending.push((inner, self.starting_with(inner, at..entries.end)));
            }
            folders.push((folder, entries));
        }
        folders
    }

    /// Each path that has a conflict, once.
    pub fn unmerged(&self) -> Vec<BString> {
        let conflicts = self.slots.iter().filter(|slot| slot.stage(&self.bytes, self.hash) != 0);
        let mut paths: Vec<_> = conflicts.map(|slot| slot.path(&self.bytes).to_owned()).collect();
        paths.dedup();
        paths
    }

    /// The positions of the entries whose last name is `name`.
    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = usize> + 'a {
        self.all().filter(move |&at| {
            let folder = self.path(at).strip_suffix(name.as_bytes());
            folder.is_some_and(|folder| folder.is_empty() || folder.ends_with(b"/"))
        })
    }

    /// Whether a file could have changed after `stat` was taken and still have that `stat`: git
    /// compares whole seconds, unless it was built otherwise.
    pub fn is_racy(&self, stat: &Stat) -> bool {
        self.stamp.is_some_and(|index| i128::from(stat.mtime.secs) >= index.mtime / 1_000_000_000)
    }

    pub fn stat(&self, at: usize) -> Stat {
        self.slots[at].stat(&self.bytes)
    }

    pub fn set_stat(&mut self, at: usize, stat: Stat) {
        self.slots[at].set_stat(&mut self.bytes, stat);
    }

    pub fn apply(&mut self, changes: &Changes) {
        let (mut slots, mut copied) = (Vec::with_capacity(self.slots.len() + changes.len()), 0);
        for (path, entries) in changes {
            let old = self.positions(path);
            let place = |entry: &Entry| (entry.object, entry.stage, entry.is_intent_to_add);
            if !old.clone().map(|at| place(&self.entry(at))).eq(entries.iter().map(place)) {
                self.cache.invalidate(path);
            }
            slots.extend_from_slice(&self.slots[copied..old.start]);
            slots.extend(entries.iter().map(|entry| entry.append(path, &mut self.bytes)));
            copied = old.end;
        }
        slots.extend_from_slice(&self.slots[copied..]);
        self.slots = slots;
    }
}
