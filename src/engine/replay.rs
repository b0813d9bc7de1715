//! Idempotency keys: the same request under the same key is applied once.

use sha2::{Digest, Sha256};

use super::Engine;
use super::write::Work;
use crate::backend::{FirstReply, Lookup, Snapshot};
use crate::journal::record::Keyed;
use crate::path::TreePath;
use crate::{FileChange, LoggedFile, Reason, Receipt, Request, Result, ToolError};

impl Engine {
    /// The request's key, or else one that the backend makes up, with the hash of the request.
    ///
    /// The hash covers all that makes it this request. It is stored, so it must never change.
    pub(super) fn key_of(&self, request: &Request) -> Option<(String, String)> {
        let backend = self.backend();
        let key = request.key.clone().or_else(|| backend.fresh_key())?;
        let options = Request { dry_run: false, key: None, agent: None, ..request.without_edits() };
        let all = (backend.root(), backend.current_folder(), options, &request.edits);
        Some((key, hex::encode(Sha256::digest(serde_json::to_vec(&all).unwrap_or_default()))))
    }

    /// The first reply for this key, if it has been used.
    pub(super) fn replay(
        &self,
        snapshot: &dyn Snapshot,
        key: &Keyed,
        work: Work<'_>,
    ) -> Result<Option<Receipt>> {
        let Some(first) = snapshot.find(Lookup::Key(&key.key))? else { return Ok(None) };
        let operation = first.operation();
        if first.request_hash() != Some(&key.request) {
            let id = &operation.id;
            let message = format!(
                "this key was used for another request, in operation {id}; give each request its own"
            );
            return Err(ToolError::new(Reason::KeyReused, message).with_operation(id));
        }
        let files = first.files()?.into_iter().filter_map(|file| match file {
            LoggedFile::Changed(change) => Some(from_root(change, self.backend().root())),
            LoggedFile::Named { .. } => None,
        });
        let (diff, is_whole) = self.shown_diff(&*first)?.unwrap_or_default();
        let mut receipt = Receipt { files: files.collect(), diff, ..Receipt::empty() };
        match first.first_reply() {
            FirstReply::Stored { matches, warnings } => {
                (receipt.matches, receipt.warnings) = (matches, warnings)
            }
            FirstReply::PlannedOn(parent) => {
                let results = |receipt: &Receipt| {
                    Vec::from_iter(
                        receipt.files.iter().map(|file| (file.path.clone(), file.after.clone())),
                    )
                };
                let again = self.plan_on(&*parent, work).map(|planned| planned.plan.receipt());
                receipt =
                    again.ok().filter(|it| results(it) == results(&receipt)).unwrap_or(receipt);
            }
        }
        let lost = || "some of the first reply's diff can no longer be read".to_owned();
        receipt.warnings.extend((!is_whole).then(lost));
        let (id, commit, undone) = (Some(operation.id), operation.commit, first.is_undone()?);
        Ok(Some(Receipt { id, commit, undone, undoes: operation.undoes, ..receipt }))
    }
}

fn from_root(change: FileChange, root: &TreePath) -> FileChange {
    let shown = |path: String| {
        let below = TreePath::parse(&path).ok().and_then(|path| path.below(root));
        below.map_or(path, |below| below.to_string())
    };
    FileChange { path: shown(change.path), from: change.from.map(shown), ..change }
}
