//! Idempotency keys: the same request under the same key is applied once.

use sha2::{Digest, Sha256};

use super::Engine;
use crate::journal::Journal;
use crate::journal::record::{Keyed, MatchRecord};
use crate::path::TreePath;
use crate::{FileChange, Reason, Receipt, Request, Result, ToolError};

impl Engine {
    /// The request's key with the hash of the request.
    pub(super) fn key_of(&self, request: &Request) -> Option<(String, String)> {
        let (key, target) = (request.key.clone()?, &self.shared.target);
        Some((key, request_hash(target.root(), target.current_folder(), request)))
    }

    /// The first reply for this key, if it has been used.
    pub(super) fn replay(&self, journal: &Journal<'_>, wanted: &Keyed) -> Result<Option<Receipt>> {
        let Some(record) = journal.by_key(&wanted.key)? else { return Ok(None) };
        let Some(first) = record.key.clone().filter(|first| first.request == wanted.request) else {
            return Err(key_reused(&record.id));
        };
        let root = self.shared.target.root();
        let files = record.files.iter().map(|file| FileChange::recorded(file, root)).collect();
        let (diff, is_whole) = self.shown_diff(journal, &record);
        let mut warnings = first.warnings;
        warnings.extend(
            (!is_whole)
                .then(|| "some of the first reply's diff was dropped from the history".to_owned()),
        );
        let undone = journal.is_undone(&record.id)?;
        Ok(Some(Receipt {
            id: Some(record.id.clone()),
            replayed: true,
            undone,

            files,
            matches: first.matches.into_iter().filter_map(MatchRecord::known).collect(),
            warnings,
            diff,
            commit: record.git.as_ref().and_then(|git| git.commit()),
            ..Receipt::empty()
        }))
    }
}

/// A hash of all that makes it this request. Stored, so it must not change.
pub(super) fn request_hash(root: &TreePath, current_folder: &str, request: &Request) -> String {
    let options = Request { dry_run: false, key: None, agent: None, ..request.without_edits() };
    let all = (root, current_folder, options, &request.edits);
    hex::encode(Sha256::digest(serde_json::to_vec(&all).unwrap_or_default()))
}

pub(super) fn key_reused(operation: &str) -> ToolError {
    let message = format!(
        "this key was used for another request, in operation {operation}; give each request its own"
    );
    ToolError::new(Reason::KeyReused, message).with_data("operation", operation)
}
