//! Lists a folder and reads a file as the request's edits so far have left them.

use std::collections::BTreeMap;

use super::overlay::Overlay;
use super::resolve::{LastLink, Resolved};
use crate::path::TreePath;
use crate::tree::Kind;
use crate::{Buffers, Result};

impl Overlay<'_> {
    /// Puts an editor's unsaved text in place of files. An editor may pass all that it has open, so
    /// a buffer that no request could reach is ignored.
    pub fn take_buffers(&mut self, buffers: &Buffers) -> Result<()> {
        for (path, bytes) in &buffers.0 {
            if let Ok(Resolved { path, kind: None | Some(Kind::File), .. }) =
                self.resolve(path, LastLink::Follow)
            {
                self.policy.limits.check_file_size(bytes.len() as u64)?;
                self.buffers.insert(path, bytes.clone());
            }
        }
        Ok(())
    }

    /// Returns the name and kind of each entry, with unsaved buffers and the request's changes.
    pub(super) fn list(&mut self, folder: &TreePath) -> Result<BTreeMap<String, Kind>> {
        let mut entries = BTreeMap::new();
        if folder.is_root() || self.saved_entry(folder)?.is_some_and(|it| it.kind == Kind::Folder) {
            entries.extend(self.tree.list(folder)?.into_iter().map(|it| (it.name, it.kind)));
        }
        let buffers = self.buffers.keys().filter(|path| !self.slots.contains_key(path));
        let touched = folder.descendants_in(&self.slots);
        let touched =
            touched.map(|(path, slot)| (path, slot.now.as_ref().map(|it| it.mode.kind())));
        for (path, kind) in touched.chain(buffers.map(|path| (path, Some(Kind::File)))) {
            let Some(below) = path.below(folder) else { continue };
            let name = below.as_str();
            match (name.split_once('/'), kind) {
                (Some((first, _)), Some(_)) => entries.insert(first.to_owned(), Kind::Folder),
                (None, Some(kind)) => entries.insert(name.to_owned(), kind),
                (None, None) if entries.get(name) != Some(&Kind::Folder) => entries.remove(name),
                _ => None,
            };
        }
        Ok(entries)
    }

    /// Returns a file's bytes without making the plan depend on them.
    pub(super) fn peek(&mut self, path: &TreePath) -> Result<crate::text::Bytes> {
        match (self.slots.get_mut(path), self.buffers.get(path)) {
            (Some(slot), _) => {
                let bytes = slot.now.as_mut().map(|draft| draft.document.result());
                Ok(bytes.transpose()?.unwrap_or_default().into())
            }
            (None, Some(buffer)) => Ok(buffer.clone()),
            (None, None) => Ok(self.tree.read(path, &self.policy.limits)?.bytes),
        }
    }
}
