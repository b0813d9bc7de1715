//! The edit that a binary patch comes to.

use serde::{Deserialize, Serialize};

use super::{Text, is_default};

/// One file's part of `git diff --binary`. It applies only to the very version that it was made for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct BinaryPatch {
    /// The file.
    pub path: String,
    /// Its whole id before, unless it is new.
    pub before: Option<String>,
    /// Its whole id after, unless it is deleted.
    pub after: Option<String>,
    /// Whether `data` is a delta in git's format, and not the file itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub delta: bool,
    /// The number of bytes that `data` inflates to.
    pub size: u64,
    /// Compressed with zlib.
    pub data: Text,
}
