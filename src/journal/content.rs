//! File text in the state folder. It is kept apart from the journal so that it can be dropped.
//!
//! `content-N` files hold operations' splices and diffs, one after the other. `version-…` and
//! `destroyed-…` files each hold one whole version of one path.

use std::io;

use super::Journal;
use super::index::{ID_DIGITS, Name};
use super::record::Piece;
use crate::path::TreePath;
use crate::sys::store::Access;
use crate::text::splice::Splice;

pub(super) const CONTENT: &str = "content-";
pub(super) const VERSION: &str = "version-";
/// The only copy of a deleted file, which is kept for longer.
pub(super) const DESTROYED: &str = "destroyed-";

/// The least room that a file takes, which counts when there are many small ones.
pub(super) const BLOCK: usize = 4096;

pub(super) fn content_name(number: u64) -> String {
    format!("{CONTENT}{number}")
}

/// How the names of one path's copies of one kind start.
pub(super) fn copy_prefix(kind: &str, path: &TreePath) -> String {
    format!("{kind}{:016x}-", Name::Path(path).hash())
}

/// A copy is named by its path too, so that an id alone never leads to another file's text.
pub(super) fn copy_name(kind: &str, path: &TreePath, id: &str) -> String {
    copy_prefix(kind, path) + id
}

/// Every name that a copy can have. The first release named copies by the start of their id.
pub(super) fn copy_names(path: &TreePath, id: &str) -> impl Iterator<Item = String> {
    let ids = [id, id.get(..ID_DIGITS).unwrap_or(id)];
    ids.into_iter().flat_map(move |id| [DESTROYED, VERSION].map(|kind| copy_name(kind, path, id)))
}

/// Splices with the bytes that they remove, so that they can be applied in either direction.
pub(super) fn encode_splices(old: &[u8], splices: &[Splice], out: &mut Vec<u8>) {
    for Splice { range, new } in splices {
        out.extend(
            [range.start, range.len(), new.len()]
                .into_iter()
                .flat_map(|n| (n as u64).to_le_bytes()),
        );
        out.extend_from_slice(&old[range.clone()]);
        out.extend_from_slice(new);
    }
}

/// The splices that lead from the old text to the new, or back, if they fit a text of `len` bytes.
pub(super) fn decode_splices(mut bytes: &[u8], backwards: bool, len: usize) -> Option<Vec<Splice>> {
    let mut splices: Vec<Splice> = Vec::new();
    let (mut old_end, mut new_end) = (0_usize, 0_usize);
    while !bytes.is_empty() {
        let mut number =
            || usize::try_from(u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?)).ok();
        let (start, old_len, new_len) = (number()?, number()?, number()?);
        let (old, new) = (bytes.split_off(..old_len)?, bytes.split_off(..new_len)?);
        let new_start = new_end.checked_add(start.checked_sub(old_end)?)?;
        (old_end, new_end) = (start.checked_add(old_len)?, new_start.checked_add(new_len)?);
        splices.push(if backwards {
            Splice::new(new_start..new_end, old)
        } else {
            Splice::new(start..old_end, new)
        });
    }
    splices.last().is_none_or(|last| last.range.end <= len).then_some(splices)
}

impl Journal<'_> {
    /// A piece's bytes, unless they were dropped.
    pub(super) fn read_piece(&self, piece: Piece) -> Option<Vec<u8>> {
        let file = self.store.open(&content_name(piece.file), Access::Read).ok()??;
        file.read(piece.at, piece.len).ok().filter(|bytes| crc32fast::hash(bytes) == piece.crc)
    }

    pub(super) fn read_file(&self, name: &str) -> Option<Vec<u8>> {
        let file = self.store.open(name, Access::Read).ok()??;
        file.read(0, file.size().ok()?).ok()
    }

    /// A copy that a crash cut short has the wrong size.
    pub(super) fn has_copy(&self, name: &str, size: usize) -> io::Result<bool> {
        let Some(file) = self.store.open(name, Access::Write)? else { return Ok(false) };
        if self.settings.sync {
            file.sync()?;
        }
        Ok(file.size()? == size as u64)
    }

    pub(super) fn write_file(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let file = self.store.create(name)?;
        if file.size()? > bytes.len() as u64 {
            file.resize(0)?;
        }
        file.write_at(0, bytes)?;
        self.count_stored(bytes.len().max(BLOCK));
        if self.settings.sync { file.sync() } else { Ok(()) }
    }

    /// Counts bytes towards the next sweep.
    pub fn count_stored(&mut self, bytes: usize) {
        if let Some(files) = &mut self.files {
            files.index.summary.unswept = files.index.summary.unswept.saturating_add(bytes as u64);
        }
    }
}
