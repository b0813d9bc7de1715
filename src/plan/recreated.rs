//! Guards the files that a request adds, since deleting and adding is one more way to overwrite.

use std::collections::HashSet;

use super::planner::Planner;
use super::resolve::Resolved;
use crate::Result;
use crate::edit::{Document, is_suspect, whole};
use crate::path::TreePath;
use crate::text::Bytes;
use crate::text::has_words;
use crate::text::lines::Lines;
use crate::tree::Kind;

/// A new file is compared with at most this many deleted ones, besides the one at its own path.
const MAX_DELETED: usize = 16;

impl Planner<'_> {
    /// Checks each new file as an overwrite of the deleted file that it succeeds, or of nothing.
    pub(super) fn check_recreated(&mut self) -> Result<()> {
        let slots = || self.overlay.slots.iter();
        let deleted: Vec<(TreePath, Bytes)> = slots()
            .filter(|(_, slot)| slot.now.is_none())
            .filter_map(|(path, slot)| Some((path.clone(), slot.found.clone()?.bytes)))
            .take(MAX_DELETED)
            .collect();
        let added = slots().filter_map(|(path, slot)| {
            let draft = slot.now.as_ref().filter(|draft| draft.origin.is_none())?;
            let own = slot.found.as_ref().map(|blob| blob.bytes.clone());
            let is_written = draft.document.is_fresh && draft.mode.kind() == Kind::File;
            is_written.then(|| (path.clone(), own, draft.document.raw().clone()))
        });
        for (path, own, content) in added.collect::<Vec<_>>() {
            let file = Resolved { path, kind: None, blocked_by: None, is_sensitive: false };
            self.with_options(&file, |_, options| {
                let is_predecessor = |(path, old): &&(TreePath, Bytes)| {
                    path.name() == file.path.name() || share_a_line(old, &content)
                };
                let moved = || {
                    let is_worth_a_look = !deleted.is_empty() && is_suspect(&content, options);
                    let found = is_worth_a_look.then(|| deleted.iter().find(is_predecessor))?;
                    found.map(|(_, old)| old.clone())
                };
                let mut old = Document::as_found(own.or_else(moved).unwrap_or_default());
                whole::check_overwrite(&mut old, options, &content)
            })
            .map_err(|error| error.about(&file.path))?;
        }
        Ok(())
    }
}

fn share_a_line(old: &[u8], new: &[u8]) -> bool {
    let bodies = |text| Lines::new(text).iter().map(|line| line.body()).filter(|b| has_words(b));
    let new: HashSet<&[u8]> = bodies(new).collect();
    bodies(old).any(|line| new.contains(line))
}
