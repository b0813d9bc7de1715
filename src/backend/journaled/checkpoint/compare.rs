//! What has changed since a checkpoint: as a diff, and as the files that would take it back.

use std::collections::BTreeSet;

use super::{Opened, Tracked};
use crate::backend::journaled::Journaled;
use crate::journal::checkpoint::{Node, Omission};
use crate::monitor::Monitor;
use crate::pair::Pair;
use crate::path::TreePath;
use crate::plan::{Overlay, Restoration, Scope};
use crate::tree::Blob;
use crate::{PlannedFile, Reason, Result};

impl Journaled {
    /// The files in `scope` that differ between the checkpoint `from` and the checkpoint `to`, or
    /// else the present. It also gives warnings.
    pub fn changes_since(
        &self,
        (from, to): (&str, Option<&str>),
        scope: &mut Scope<'_>,
        monitor: &Monitor,
    ) -> Result<(Vec<PlannedFile>, Vec<String>)> {
        if !scope.overlay.buffers.is_empty() {
            crate::error::refuse!(Unsupported, "a checkpoint is compared with saved files only");
        }
        let (journal, tracked) = (self.journal()?, self.tracked());
        let open = |id| Opened::new(id, &journal, tracked.as_ref());
        let (old, new) = (open(from)?, to.map(open).transpose()?);
        let present;
        let now = match &new {
            Some(new) => &new.manifest,
            None => {
                present = self.present(&old.manifest, &journal, tracked.as_ref(), monitor)?;
                &present
            }
        };
        let mut differences = old.manifest.compare(now);
        differences.retain(|_, sides| !sides.old.is_left_out() && !sides.new.is_left_out());
        let mut files = Vec::new();
        for (path, sides) in differences {
            let Some(path) = path.below(self.storage.root()) else { continue };
            let sides = sides.map(Node::file);
            if sides == Pair::default() || !scope.admits(&path) {
                continue;
            }
            let before = sides.old.map(|version| old.read(&path, &version)).transpose()?;
            let after = match (sides.new, &new) {
                (Some(version), Some(new)) => Some(new.read(&path, &version)?),
                (Some(_), None) => self.read_if_there(&path)?,
                (None, _) => None,
            };
            let (sides, hash_kind) = (Pair::new(before, after), self.storage.hash_kind());
            files.push(PlannedFile::between(path, None, sides, hash_kind));
        }
        files.retain(PlannedFile::is_a_change);
        Ok((files, self.omissions(&[&old.manifest, now], |path| scope.covers(path))))
    }

    /// What makes `paths`, or else all files, as the checkpoint `id` has them.
    pub fn restoration(
        &self,
        id: &str,
        paths: &[String],
        mut overlay: Overlay<'_>,
        monitor: &Monitor,
    ) -> Result<Restoration> {
        let (journal, tracked, root) = (self.journal()?, self.tracked(), self.storage.root());
        let then = Opened::new(id, &journal, tracked.as_ref())?;
        let existed = |path: &TreePath| then.manifest.node(&root.then(path)) != Node::Absent;
        let selections = paths.iter().map(|path| overlay.select_past(path, existed));
        let mut scope = Scope::new(selections.collect::<Result<_>>()?, overlay);
        let now = self.present(&then.manifest, &journal, tracked.as_ref(), monitor)?;
        let (mut files, mut folders) = (Vec::new(), BTreeSet::new());
        let mut restored = BTreeSet::new();
        for (path, Pair { old, new }) in then.manifest.compare(&now) {
            let Some(path) = path.below(root) else { continue };
            let wanted = match (old, new) {
                // What could not be saved for an undo is not replaced.
                (_, Node::LeftOut(Omission::Denied | Omission::Unreadable)) => continue,
                (Node::File(version), _) => Some(version),
                (Node::Absent | Node::Folder, Node::File(_)) => None,
                _ => continue,
            };
            if !scope.admits(&path) {
                continue;
            } else if wanted.is_none() {
                let is_new = |it: &TreePath| then.manifest.node(&root.then(it)) != Node::Folder;
                folders.extend(path.ancestors().take_while(is_new));
            } else if new.is_left_out() {
                restored.insert(path.clone());
            }
            let blob = wanted.map(|version| then.read(&path, &version)).transpose()?;
            files.push((path, blob));
        }
        let stays = |path: &TreePath| scope.covers(path) && !restored.contains(path);
        let mut warnings = self.omissions(&[&then.manifest, &now], stays);
        if !root.is_inside(&then.manifest.root) && *root != then.manifest.root {
            warnings.push(format!("the checkpoint holds only the folder {}", then.manifest.root));
        }
        if then.head != tracked.as_ref().and_then(Tracked::head) {
            let was = then.head.as_ref().map_or(String::new(), |it| format!(" from {it:.12}"));
            warnings.push(format!("HEAD has moved{was} since the checkpoint, and stays"));
        }
        Ok(Restoration { files, folders, warnings })
    }

    /// Other programs take no lock, so a file that a scan has just seen may be gone.
    pub(super) fn read_if_there(&self, path: &TreePath) -> Result<Option<Blob>> {
        match self.storage.read(path, &self.policy.limits) {
            Err(error) if error.reason() == Reason::NoFile => Ok(None),
            read => read.map(Some),
        }
    }
}
