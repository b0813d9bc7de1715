//! The target's files as a request's edits so far have left them. Nothing is written.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::Result;
use crate::edit::Document;
use crate::path::TreePath;
use crate::policy::Policy;
use crate::text::Bytes;
use crate::tree::{Blob, Entry, Kind, Mode, Tree};

/// A path that the request has read or changed.
#[derive(Debug)]
pub(super) struct Slot {
    /// What the target has there.
    pub saved: Option<Blob>,
    /// What the request found there: `saved`, or an editor's buffer.
    pub found: Option<Blob>,
    pub now: Option<Draft>,
    pub is_sensitive: bool,
}

/// A file or link in the making.
#[derive(Debug)]
pub(super) struct Draft {
    pub document: Document,
    pub mode: Mode,
    /// The path that it was found at, unless the request made it.
    pub origin: Option<TreePath>,
}

pub(crate) struct Overlay<'a> {
    pub tree: &'a dyn Tree,
    pub policy: &'a Policy,
    pub(super) slots: BTreeMap<TreePath, Slot>,
    pub buffers: HashMap<TreePath, Bytes>,
    /// Paths are taken as they are written, with no blanks or URL scheme removed.
    pub(super) has_literal_names: bool,
    /// The paths that lose their `a/` or `b/` unless there is such a file.
    pub(super) prefixed: HashSet<String>,
    pub(super) entries: HashMap<TreePath, Option<Entry>>,
    /// Files that were read ahead of their slots.
    pub(super) prefetched: HashMap<TreePath, Blob>,
}

impl<'a> Overlay<'a> {
    pub fn new(tree: &'a dyn Tree, policy: &'a Policy) -> Self {
        Self {
            tree,
            policy,
            slots: BTreeMap::new(),
            buffers: HashMap::new(),
            has_literal_names: false,
            prefixed: HashSet::new(),
            entries: HashMap::new(),
            prefetched: HashMap::new(),
        }
    }

    /// What the target has at `path`. Below anything but a folder it has nothing.
    pub(super) fn saved_entry(&mut self, path: &TreePath) -> Result<Option<Entry>> {
        if let Some(known) = self.entries.get(path) {
            return Ok(known.clone());
        }
        let parent = path.parent();
        let in_folder =
            parent.is_root() || self.saved_entry(&parent)?.is_some_and(|e| e.kind == Kind::Folder);
        let entry = if in_folder { self.tree.entry(path)? } else { None };
        self.entries.insert(path.clone(), entry.clone());
        Ok(entry)
    }

    /// The entry `name` of `folder` under its true spelling, and what it is now.
    pub(super) fn child(
        &mut self,
        folder: &TreePath,
        name: &str,
    ) -> Result<(TreePath, Option<Kind>)> {
        let asked = folder.join(name)?;
        if let Some(draft) = self.slots.get(&asked).and_then(|slot| slot.now.as_ref()) {
            return Ok((asked, Some(draft.mode.kind())));
        }
        let saved = self.saved_entry(&asked)?;
        let path = saved.as_ref().map_or(Ok(asked.clone()), |entry| folder.join(&entry.name))?;
        let kind = match self.slots.get(&path) {
            Some(slot) => slot.now.as_ref().map(|draft| draft.mode.kind()),
            None => saved.map(|entry| entry.kind).or(self.buffers.get(&path).map(|_| Kind::File)),
        };
        if kind.is_some() {
            return Ok((path, kind));
        }
        let holds_new_files = asked.descendants_in(&self.slots).any(|(_, slot)| slot.now.is_some());
        Ok((asked, holds_new_files.then_some(Kind::Folder)))
    }

    /// The slot of a resolved path, read from the target the first time.
    pub(super) fn slot(&mut self, path: &TreePath) -> Result<&mut Slot> {
        if !self.slots.contains_key(path) {
            let slot = self.load(path)?;
            return Ok(self.slots.entry(path.clone()).or_insert(slot));
        }
        let vanished = || crate::ToolError::new(crate::Reason::Bug, "a slot vanished");
        self.slots.get_mut(path).ok_or_else(vanished)
    }

    fn load(&mut self, path: &TreePath) -> Result<Slot> {
        let is_there =
            |e: Entry| matches!(e.kind, Kind::File | Kind::Link) && e.name == path.name();
        let is_saved = self.saved_entry(path)?.is_some_and(is_there);
        let read = || {
            self.prefetched
                .remove(path)
                .map_or_else(|| self.tree.read(path, &self.policy.limits), Ok)
        };
        let saved = is_saved.then(read).transpose()?;
        let found = match (self.buffers.get(path).cloned(), saved.clone()) {
            (Some(bytes), Some(saved)) => Some(Blob { bytes, ..saved }),
            (Some(bytes), None) => Some(Blob::new(bytes, Mode::New { executable: false })),
            (None, saved) => saved,
        };
        let now = found.as_ref().map(|blob| Draft {
            document: Document::as_found(blob.bytes.clone()),
            mode: blob.mode,
            origin: Some(path.clone()),
        });
        Ok(Slot { saved, found, now, is_sensitive: self.policy.sensitive.covers(path) })
    }

    /// Whether the request has removed files from `folder`, and none are left in it at any depth.
    pub(super) fn is_emptied(&mut self, folder: &TreePath) -> Result<bool> {
        let is_touched = folder.descendants_in(&self.slots).next().is_some();
        Ok(is_touched && self.holds_no_file(folder)?)
    }

    /// Whether no file is left in `folder` at any depth.
    pub(super) fn holds_no_file(&mut self, folder: &TreePath) -> Result<bool> {
        if folder.descendants_in(&self.slots).any(|(_, slot)| slot.now.is_some()) {
            return Ok(false);
        }
        let mut folders = vec![folder.clone()];
        while let Some(folder) = folders.pop() {
            for entry in self.tree.list(&folder)? {
                match folder.join(&entry.name) {
                    Ok(path) if entry.kind == Kind::Folder => folders.push(path),
                    Ok(path) if self.slots.contains_key(&path) => {}
                    _ => return Ok(false),
                }
            }
        }
        Ok(true)
    }
}
