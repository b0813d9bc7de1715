//! What a [`Session`](crate::tools::Session) needs to know beyond the public calls.

use super::Engine;
use crate::FileId;
use crate::backend::{Access, Settings};
use crate::path::TreePath;

impl Engine {
    pub(crate) fn settings(&self) -> &Settings {
        &self.local.settings
    }

    pub(crate) fn mount(&self) -> Option<&str> {
        self.local.policy.mount.as_deref()
    }

    /// Where a relative path starts, from the root.
    pub(crate) fn current_folder(&self) -> String {
        self.resolve(".").unwrap_or_default()
    }

    pub(crate) fn is_folder(&self, path: &str) -> bool {
        let check = || {
            let snapshot = self.snapshot(Access::DryRun).ok()?;
            let mut overlay = self.overlay(snapshot.files().ok()?);
            Some(overlay.kind_at(path).ok()?? == crate::tree::Kind::Folder)
        };
        check().unwrap_or(false)
    }

    /// The text of the version `id` of a file, by its path from the root, if the history has it.
    pub(crate) fn version(&self, path: &str, id: &FileId) -> Option<String> {
        let (snapshot, path) = (self.snapshot(Access::DryRun).ok()?, TreePath::parse(path).ok()?);
        let files = snapshot.files().ok()?;
        let bytes = files.history().version(&path, id.as_str())?;
        let encoding = || files.tree().attributes(&path).encoding;
        Some(crate::text::charset::Charset::of(&bytes, encoding).decode(&bytes).into_owned())
    }

    /// Whether the file at a request's path is the version whose id starts with `prefix`.
    pub(crate) fn is_version(&self, path: &str, prefix: &str) -> bool {
        let check = || {
            let snapshot = self.snapshot(Access::DryRun).ok()?;
            let files = snapshot.files().ok()?;
            let path = self.overlay(files).locate(path).ok()?;
            let blob = files.tree().read(&path, &self.settings().limits).ok()?;
            Some(FileId::of(files.tree().hash_kind(), &blob.bytes).has_prefix(prefix))
        };
        check().unwrap_or(false)
    }
}
