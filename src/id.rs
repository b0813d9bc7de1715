//! File ids: the hash that git gives a blob of the same bytes.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha1::Digest;

/// The hash function of a repository.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum HashKind {
    #[default]
    Sha1,
    Sha256,
}

impl HashKind {
    /// The length of a whole id says which hash it is.
    pub fn of_id(id: &str) -> Self {
        if id.len() == 40 { Self::Sha1 } else { Self::Sha256 }
    }
}

/// The id of one version of a file, in hex: what `git hash-object --no-filters` prints for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FileId(String);

impl FileId {
    pub(crate) fn of(kind: HashKind, bytes: &[u8]) -> Self {
        Self::of_pieces(kind, [bytes].into_iter())
    }

    /// Hashes the file that `pieces` make up, in one pass and without joining them.
    pub(crate) fn of_pieces<'a>(
        kind: HashKind,
        pieces: impl Iterator<Item = &'a [u8]> + Clone,
    ) -> Self {
        fn digest<'a, D: Digest>(pieces: impl Iterator<Item = &'a [u8]> + Clone) -> String {
            let len: usize = pieces.clone().map(<[u8]>::len).sum();
            let mut hasher = D::new_with_prefix(format!("blob {len}\0"));
            pieces.for_each(|piece| hasher.update(piece));
            hex::encode(hasher.finalize())
        }
        Self(match kind {
            HashKind::Sha1 => digest::<sha1::Sha1>(pieces),
            HashKind::Sha256 => digest::<sha2::Sha256>(pieces),
        })
    }

    /// The id as lower-case hex digits.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn from_hex(id: String) -> Self {
        Self(id)
    }

    /// Whether this is the id of `bytes`.
    pub(crate) fn is_of(&self, bytes: &[u8]) -> bool {
        *self == Self::of(HashKind::of_id(&self.0), bytes)
    }

    /// Whether this id starts with the hex digits `prefix`, in either letter case.
    pub(crate) fn has_prefix(&self, prefix: &str) -> bool {
        self.0.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    }
}

impl fmt::Display for FileId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
