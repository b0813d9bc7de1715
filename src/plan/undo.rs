//! Plans the reverse of an operation, keeping whatever has happened to its files since.

use super::base::changes;
use super::overlay::Draft;
use super::planner::Planner;
use super::resolve::{LastLink, Resolved};
use crate::diff::merge::{Clash, merge};
use crate::edit::Document;
use crate::error::refuse;
use crate::path::TreePath;
use crate::text::splice::Splice;
use crate::tree::{Kind, Mode};
use crate::{FileId, Plan, Reason, Result, ToolError};

/// What an operation did to one file. Paths are from the root.
pub(crate) struct Done<'a> {
    pub path: TreePath,
    pub old_path: TreePath,
    pub before: Option<(FileId, Mode)>,
    pub after: Option<(FileId, Mode)>,
    pub is_sensitive: bool,
    pub content: Box<dyn Content + 'a>,
}

/// The bytes of a [`Done`], each of which may have been dropped.
pub(crate) trait Content {
    fn before(&self) -> Option<Vec<u8>>;
    fn after(&self) -> Option<Vec<u8>>;
    /// The splices that turn `after`, which has `len` bytes, back into `before`.
    fn backwards(&self, len: usize) -> Option<Vec<Splice>>;
}

impl Planner<'_> {
    pub(crate) fn undo(mut self, files: &[Done<'_>]) -> Result<Plan> {
        // All files leave before any returns, since one's old path may be another's folder.
        let drafts =
            files.iter().map(|done| self.take_reversed(done)).collect::<Result<Vec<_>>>()?;
        for (done, draft) in files.iter().zip(drafts).filter(|(_, draft)| draft.is_some()) {
            let resolved = self.resolve_recorded(&done.old_path, done)?;
            let occupant = self.overlay.slot(&resolved.path)?.now.as_ref();
            let is_restored = occupant
                .zip(done.before.as_ref())
                .is_some_and(|(now, (id, _))| id.is_of(now.document.raw()));
            if !(is_restored && done.after.is_none()) {
                let in_the_way = |error: ToolError| match error.reason() {
                    Reason::Exists | Reason::Unsupported => {
                        conflict(&done.old_path, "something else is in its place now")
                    }
                    _ => error,
                };
                self.vacate(&resolved).map_err(in_the_way)?.now = draft;
            }
        }
        self.finish()
    }

    /// A path that now leads through a link is not the operation's any more.
    fn resolve_recorded(&mut self, path: &TreePath, done: &Done<'_>) -> Result<Resolved> {
        let mut resolved = self.overlay.resolve_from("", path.as_str(), LastLink::Keep)?;
        resolved.is_sensitive |= done.is_sensitive;
        if resolved.path != *path {
            return Err(conflict(path, "its path leads elsewhere now"));
        }
        Ok(resolved)
    }

    /// Takes the file from where the operation left it, and gives it as it should be again.
    fn take_reversed(&mut self, done: &Done<'_>) -> Result<Option<Draft>> {
        let path = &done.path;
        let expired = || {
            ToolError::new(Reason::Expired, "its old content was dropped from the history")
                .about(path)
        };
        let Some((left_id, left_mode)) = &done.after else {
            let Some((_, mode)) = done.before else { return Ok(None) };
            return Ok(Some(Draft {
                document: Document::fresh(done.content.before().ok_or_else(expired)?),
                mode,
                origin: None,
            }));
        };
        let resolved = self.resolve_recorded(path, done)?;
        let draft = self
            .writable_slot(&resolved)?
            .now
            .take()
            .filter(|draft| draft.mode.kind() == left_mode.kind());
        let mut draft = draft.ok_or_else(|| conflict(path, "it was deleted or moved since"))?;
        let present = draft.document.raw().clone();
        let is_as_left = left_id.is_of(&present);
        let Some((old_id, old_mode)) = &done.before else {
            let is_untouched = is_as_left && left_mode.describes(draft.mode);
            return if is_untouched {
                Ok(None)
            } else {
                Err(conflict(path, "the operation created it, and it has changed since"))
            };
        };
        let sensitive = &self.overlay.policy.sensitive;
        if !is_as_left && sensitive.covers(path) && !sensitive.covers(&done.old_path) {
            refuse!(
                Protected,
                "the host marks {path} as sensitive, and at its old path its later changes could \
                 be shown"
            );
        }
        if old_id != left_id && is_as_left {
            draft.document.apply(done.content.backwards(present.len()).ok_or_else(expired)?);
        } else if old_id != left_id {
            let left = done.content.after().ok_or_else(expired)?;
            let backwards = done.content.backwards(left.len()).ok_or_else(expired)?;
            let is_text = [old_mode, left_mode].iter().all(|mode| mode.kind() == Kind::File);
            match if is_text { merge(&left, &backwards, &[], &present) } else { Err(Clash(1)) } {
                Ok(merged) => draft.document = Document::fresh(merged),
                Err(Clash(line)) => {
                    let error = conflict(
                        path,
                        &format!(
                            "line {line}, as the operation left it, has changed again since, or its \
                             place is no longer certain"
                        ),
                    );
                    return Err(if resolved.is_sensitive {
                        error
                    } else {
                        error.with_diff(changes(path, left.into(), &present))
                    });
                }
            }
        }
        if left_mode.describes(draft.mode) && !left_mode.describes(*old_mode) {
            draft.mode = *old_mode;
        }
        Ok(Some(draft))
    }
}

fn conflict(path: &TreePath, why: &str) -> ToolError {
    let message = format!(
        "{why}, so nothing was undone; undo the later change first, or make the edit by hand"
    );
    ToolError::new(Reason::UndoConflict, message).about(path)
}
