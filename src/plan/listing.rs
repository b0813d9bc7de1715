//! Lists a folder as the request's edits so far have left it, and tells which files git ignores.

use std::collections::{BTreeMap, HashMap};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::overlay::Overlay;
use crate::Result;
use crate::path::TreePath;
use crate::tree::{Excludes, Kind};

/// A folder's ignore files. The rules of a later one win.
const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];

impl Overlay<'_> {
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
    pub(super) fn peek(&mut self, path: &TreePath) -> Result<crate::edit::Bytes> {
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

/// The rules of the ignore files in the tree, and those that the target has besides.
pub(super) struct IgnoreRules<'a> {
    by_folder: HashMap<TreePath, Gitignore>,
    excludes: Option<Excludes<'a>>,
}

impl<'a> IgnoreRules<'a> {
    pub fn new(overlay: &Overlay<'a>) -> Self {
        Self { by_folder: HashMap::new(), excludes: overlay.tree.excludes() }
    }

    /// Whether a rule names `path` itself. The caller has asked about the folders above it.
    pub fn cover(
        &mut self,
        overlay: &mut Overlay<'_>,
        path: &TreePath,
        kind: Kind,
    ) -> Result<bool> {
        let is_folder = kind == Kind::Folder;
        for folder in path.ancestors().chain([TreePath::default()]) {
            if !self.by_folder.contains_key(&folder) {
                self.by_folder.insert(folder.clone(), read_rules(overlay, &folder)?);
            }
            let below = path.below(&folder).unwrap_or_default();
            let rule = self.by_folder[&folder].matched(below.as_str(), is_folder);
            if !rule.is_none() {
                return Ok(rule.is_ignore());
            }
        }
        Ok(self.excludes.as_mut().is_some_and(|excludes| excludes(path, is_folder)))
    }
}

fn read_rules(overlay: &mut Overlay<'_>, folder: &TreePath) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(".");
    for name in IGNORE_FILES {
        let (path, Some(Kind::File)) = overlay.child(folder, name)? else { continue };
        let bytes = overlay.peek(&path)?;
        for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
            // Git, too, passes over a pattern that is not valid.
            let _ = builder.add_line(None, line);
        }
    }
    builder.build().map_err(|error| {
        let message = format!("the ignore rules in `{folder}/` cannot be used: {error}");
        crate::ToolError::new(crate::Reason::TooLarge, message)
    })
}
