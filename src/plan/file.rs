//! One file's part of a plan.

use std::sync::{Arc, OnceLock};

use super::render::{self, Rendered};
use crate::id::HashKind;
use crate::pair::Pair;
use crate::path::TreePath;
use crate::text::charset::Charset;
use crate::text::splice;
use crate::tree::{Blob, Mode};
use crate::{Change, FileChange, FileId, Splice};

/// What a [`Plan`](crate::Plan) does to one file.
#[derive(Clone)]
pub struct PlannedFile {
    pub(crate) path: TreePath,
    /// Where `before` is, if not at `path`.
    pub(crate) from: Option<TreePath>,
    pub(crate) before: Option<Blob>,
    /// `None` if the file is deleted.
    pub(crate) mode: Option<Mode>,
    /// Against the bytes of `before`, or against nothing.
    pub(crate) splices: Vec<splice::Splice>,
    pub(crate) is_sensitive: bool,
    /// How the edits read the file, if they did.
    pub(crate) charset: Option<Charset>,
    pub(crate) hash_kind: HashKind,
    ids: [OnceLock<Option<FileId>>; 2],
    bytes: OnceLock<Vec<u8>>,
    rendered: OnceLock<Rendered>,
}

impl PlannedFile {
    pub(crate) fn new(
        path: TreePath,
        from: Option<TreePath>,
        before: Option<Blob>,
        after: Option<(Mode, Vec<splice::Splice>)>,
        hash_kind: HashKind,
    ) -> Self {
        let old_len = before.as_ref().map_or(0, |blob| blob.bytes.len());
        let (mode, splices) = match after {
            Some((mode, splices)) => (Some(mode), splices),
            None => {
                (None, Vec::from_iter((old_len > 0).then(|| splice::Splice::new(0..old_len, []))))
            }
        };
        let (ids, bytes, rendered) = Default::default();
        Self {
            path,
            from,
            before,
            mode,
            splices,
            is_sensitive: false,
            charset: None,
            hash_kind,
            ids,
            bytes,
            rendered,
        }
    }

    /// The change from one whole version to another. `None` is no file.
    pub(crate) fn between(
        path: TreePath,
        from: Option<TreePath>,
        Pair { old, new }: Pair<Option<Blob>>,
        hash_kind: HashKind,
    ) -> Self {
        let old_bytes = old.as_ref().map_or(&[][..], |blob| &blob.bytes);
        let after =
            new.map(|new| (new.mode, splice::between(old_bytes, Arc::unwrap_or_clone(new.bytes))));
        Self::new(path, from, old, after, hash_kind)
    }

    /// The same path and mode, from another `before` to other `bytes`.
    pub(crate) fn redone(
        &self,
        from: Option<TreePath>,
        before: Option<Blob>,
        bytes: Vec<u8>,
    ) -> Self {
        let old = before.as_ref().map_or(&[][..], |blob| &blob.bytes);
        let after = self.mode.map(|mode| (mode, splice::between(old, bytes)));
        let file = Self::new(self.path.clone(), from, before, after, self.hash_kind);
        Self { is_sensitive: self.is_sensitive, charset: self.charset, ..file }
    }

    /// The same file with only the splices at these indexes, which must be in order.
    pub(super) fn only(&self, splices: impl IntoIterator<Item = usize>) -> Self {
        let splices = splices.into_iter().map(|index| self.splices[index].clone()).collect();
        let (after, before) = (self.mode.map(|mode| (mode, splices)), self.before.clone());
        let file = Self::new(self.path.clone(), self.from.clone(), before, after, self.hash_kind);
        Self { is_sensitive: self.is_sensitive, charset: self.charset, ..file }
    }

    /// The same change, with its paths taken as starting at `folder`.
    pub(crate) fn below(&self, folder: &TreePath) -> Self {
        let from = self.from.as_ref().map(|from| folder.then(from));
        Self { path: folder.then(&self.path), from, ..self.clone() }
    }

    /// Its path from the root, with links resolved. For a moved file, the new one.
    pub fn path(&self) -> &str {
        self.path.as_str()
    }

    /// The old path of a moved file.
    pub fn moved_from(&self) -> Option<&str> {
        self.from.as_ref().map(TreePath::as_str)
    }

    /// The kind of change.
    pub fn change(&self) -> Change {
        Change::of(self.before.is_some(), self.mode.is_some(), self.from.is_some())
    }

    /// Its bytes as the request found them, unless it is created. For a link, where it points.
    pub fn old_bytes(&self) -> Option<&[u8]> {
        self.before.as_ref().map(|blob| &blob.bytes[..])
    }

    /// The bytes that will be written, unless it is deleted.
    pub fn new_bytes(&self) -> Option<&[u8]> {
        self.mode.map(|_| &self.bytes.get_or_init(|| self.to_vec())[..])
    }

    /// The sorted, disjoint replacements that turn the old bytes into the new ones.
    pub fn splices(&self) -> Vec<Splice> {
        super::splices::locate(self.old(), self.old_charset(), &self.splices)
    }

    /// This file's part of the diff.
    pub fn diff(&self) -> &str {
        &self.rendered().diff
    }

    /// This file's entry in the reply. The first call hashes both versions.
    pub fn summary(&self) -> FileChange {
        FileChange {
            path: self.path.to_string(),
            change: self.change(),
            from: self.moved_from().map(str::to_owned),
            before: self.old_id().cloned(),
            after: self.new_id().cloned(),
            added: self.rendered().added,
            removed: self.rendered().removed,
        }
    }

    pub(crate) fn old_id(&self) -> Option<&FileId> {
        let hash = || Some(FileId::of(self.hash_kind, self.old_bytes()?));
        self.ids[0].get_or_init(hash).as_ref()
    }

    pub(crate) fn new_id(&self) -> Option<&FileId> {
        let hash = || match self.mode {
            Some(_) if self.splices.is_empty() && self.before.is_some() => self.old_id().cloned(),
            mode => mode.map(|_| FileId::of_pieces(self.hash_kind, self.pieces())),
        };
        self.ids[1].get_or_init(hash).as_ref()
    }

    fn rendered(&self) -> &Rendered {
        self.rendered.get_or_init(|| render::render(self))
    }

    pub(crate) fn old(&self) -> &[u8] {
        self.old_bytes().unwrap_or_default()
    }

    /// How to read the old bytes. Only a known encoding is worth more than a look at them.
    pub(crate) fn old_charset(&self) -> Charset {
        Charset::of(self.old(), || self.charset.and_then(Charset::encoding))
    }

    /// The new bytes in pieces, straight from the old ones and the splices.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = &[u8]> + Clone {
        splice::pieces(self.old(), &self.splices)
    }

    pub(crate) fn to_vec(&self) -> Vec<u8> {
        splice::apply(self.old(), &self.splices)
    }

    /// The number of new bytes.
    pub(crate) fn len(&self) -> usize {
        splice::len_after(self.old().len(), &self.splices)
    }

    fn keeps_bytes_and_mode(&self) -> bool {
        let is_same_text =
            || self.len() == self.old().len() && splice::cancel_out(self.old(), &self.splices);
        self.before.as_ref().map(|blob| blob.mode) == self.mode && is_same_text()
    }

    pub(crate) fn is_a_change(&self) -> bool {
        self.from.is_some() || !self.keeps_bytes_and_mode()
    }

    /// Whether renaming the file is all that it takes.
    pub(crate) fn is_plain_move(&self) -> bool {
        self.from.is_some() && self.keeps_bytes_and_mode()
    }
}

/// Leaves out the bytes, which may be huge or sensitive.
impl std::fmt::Debug for PlannedFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PlannedFile")
            .field("path", &self.path())
            .field("change", &self.change())
            .finish_non_exhaustive()
    }
}
