//! The `binary` operation: inflates a patch, and holds both sides to their ids.

use zlib_rs::{InflateConfig, ReturnCode};

use super::overlay::Draft;
use super::planner::Planner;
use super::resolve::LastLink;
use crate::diff::delta::Delta;
use crate::edit::Document;
use crate::error::refuse;
use crate::id::HashKind;
use crate::path::TreePath;
use crate::tree::{Kind, Mode};
use crate::{BinaryPatch, FileId, Reason, Result, ToolError};

/// No byte of zlib's data stands for more than this many.
const MAX_RATIO: u64 = 1032;

impl Planner<'_> {
    pub(super) fn patch_binary(&mut self, patch: &BinaryPatch) -> Result<TreePath> {
        if patch.before.is_none() {
            let resolved = self.overlay.resolve(&patch.path, LastLink::Keep)?;
            let document = Document::fresh(self.patched(patch, &[])?);
            let mode = Mode::New { executable: false };
            self.vacate(&resolved)?.now = Some(Draft { document, mode, origin: None });
            return Ok(resolved.path);
        }
        let resolved = self.overlay.resolve_existing(&patch.path, LastLink::Keep)?;
        let old = self.change(&resolved, |draft, _| {
            let old = draft.document.result()?;
            if resolved.kind == Some(Kind::File) && has_id(&old, &patch.before) {
                return Ok(old);
            } else if has_id(&old, &patch.after) {
                refuse!(AlreadyApplied, "it is already what the binary patch would make it");
            }
            refuse!(Stale, "the binary patch was made for another version of it; make it again")
        })?;
        let new = patch.after.as_ref().map(|_| self.patched(patch, &old)).transpose()?;
        let now = &mut self.overlay.slot(&resolved.path)?.now;
        *now = now
            .take()
            .zip(new)
            .map(|(draft, new)| Draft { document: Document::fresh(new), ..draft });
        Ok(resolved.path)
    }

    fn patched(&mut self, patch: &BinaryPatch, old: &[u8]) -> Result<Vec<u8>> {
        let damaged = || {
            let message = format!("{}: the binary patch is damaged or cut off", patch.path);
            ToolError::new(Reason::Malformed, message)
        };
        self.count_inflated(patch.size)?;
        let mut new = inflate(&patch.data, patch.size).ok_or_else(damaged)?;
        if patch.delta {
            let delta = Delta::parse(&new).ok_or_else(damaged)?;
            self.count_inflated(delta.new_size)?;
            new = delta.apply(old).ok_or_else(damaged)?;
        }
        if has_id(&new, &patch.after) { Ok(new) } else { Err(damaged()) }
    }

    /// A few bytes can stand for very many, so a request's patches share the limit of one file.
    fn count_inflated(&mut self, size: u64) -> Result<()> {
        self.inflated = self.inflated.saturating_add(size);
        self.overlay.policy.limits.check_file_size(self.inflated)
    }
}

fn has_id(bytes: &[u8], id: &Option<String>) -> bool {
    let is_it =
        |id: &String| FileId::of(HashKind::of_id(id), bytes).as_str().eq_ignore_ascii_case(id);
    id.as_ref().is_some_and(is_it)
}

fn inflate(data: &[u8], size: u64) -> Option<Vec<u8>> {
    let size = usize::try_from(size).ok().filter(|_| size / MAX_RATIO <= data.len() as u64)?;
    let mut bytes = vec![0; size];
    let (filled, code) = zlib_rs::decompress_slice(&mut bytes, data, InflateConfig::default());
    (code == ReturnCode::Ok && filled.len() == size).then_some(bytes)
}
