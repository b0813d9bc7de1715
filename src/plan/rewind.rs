//! Plans to put files back as they once were, whatever they are now.

use std::collections::BTreeSet;

use super::overlay::{Draft, Slot};
use super::planner::Planner;
use super::resolve::{LastLink, Resolved};
use crate::edit::Document;
use crate::path::TreePath;
use crate::tree::{Blob, Kind};
use crate::{Plan, Reason, Result, ToolError};

/// What a rewind has to do. Paths are from the root.
pub(crate) struct Restoration {
    /// What each file is to be. `None` removes it.
    pub files: Vec<(TreePath, Option<Blob>)>,
    /// The folders that go if they are empty afterwards.
    pub folders: BTreeSet<TreePath>,
    pub warnings: Vec<String>,
}

impl Planner<'_> {
    pub(crate) fn rewind(mut self, restoration: Restoration) -> Result<Plan> {
        let Restoration { files, folders, warnings } = restoration;
        (self.emptied_folders, self.warnings) = (folders, warnings);
        // All files leave before any returns, since one's path may be another's folder.
        for (path, _) in &files {
            self.remove_file(path)?;
        }
        for (path, blob) in files {
            let Some(Blob { bytes, mode, .. }) = blob else { continue };
            let Some(resolved) = self.resolve_free(&path)? else {
                let message = "something that a rewind does not remove is in its way, such as an \
                    ignored file; move that away, or rewind other paths";
                return Err(ToolError::new(Reason::Exists, message).about(&path));
            };
            let draft = Draft { document: Document::as_found(bytes), mode, origin: None };
            self.overlay.slot(&resolved.path)?.now = Some(draft);
        }
        self.finish()
    }

    /// Resolves a path that was recorded. `None` if it now leads through a link.
    pub(super) fn resolve_recorded(&mut self, path: &TreePath) -> Result<Option<Resolved>> {
        for folder in Vec::from_iter(path.ancestors()).into_iter().rev() {
            if self.overlay.child(&folder.parent(), folder.name())?.1 == Some(Kind::Link) {
                return Ok(None);
            }
        }
        let resolved = self.overlay.resolve_from("", path.as_str(), LastLink::Keep)?;
        Ok(Some(resolved).filter(|resolved| resolved.path == *path))
    }

    /// The same, but only if a file can be put there. A folder without files makes way.
    pub(super) fn resolve_free(&mut self, path: &TreePath) -> Result<Option<Resolved>> {
        let Some(resolved) = self.resolve_recorded(path)? else { return Ok(None) };
        let is_free = match resolved.kind {
            None => resolved.blocked_by.is_none(),
            Some(Kind::Folder) => self.overlay.holds_no_file(path)?,
            Some(_) => false,
        };
        Ok(is_free.then_some(resolved))
    }

    /// Removes the file or link at a recorded path, if there is one.
    pub(super) fn remove_file(&mut self, path: &TreePath) -> Result<()> {
        let is_file = |it: &Resolved| matches!(it.kind, Some(Kind::File | Kind::Link));
        if let Some(resolved) = self.resolve_recorded(path)?.filter(is_file) {
            self.replaceable_slot(&resolved)?.now = None;
        }
        Ok(())
    }

    /// Like [`writable_slot`](Self::writable_slot), for a file whose mode is being taken back too.
    pub(super) fn replaceable_slot(&mut self, resolved: &Resolved) -> Result<&mut Slot> {
        let slot = self.overlay.slot(&resolved.path)?;
        slot.is_sensitive |= resolved.is_sensitive;
        if slot
            .saved
            .iter()
            .map(|it| it.mode)
            .chain(slot.now.iter().map(|it| it.mode))
            .any(|it| it.is_read_only())
        {
            return self.overlay.slot(&resolved.path);
        }
        self.writable_slot(resolved)
    }
}
