//! The edit that replaces text in many files.

use serde::{Deserialize, Serialize};

use super::{Edit, is_default};

/// Replaces every occurrence of `old` in the files that match `glob` and are not ignored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ReplaceInFiles {
    /// The files, such as `src/**/*.py`.
    pub glob: String,
    /// The text to find.
    pub old: String,
    /// The text to put there.
    pub new: String,
    /// `old` is a regular expression, and `new` may use `$1` and `${name}`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub regex: bool,
    /// Match whole words only.
    #[serde(default, skip_serializing_if = "is_default")]
    pub word: bool,
    /// Refuse unless there are exactly this many occurrences in all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub count: Option<usize>,
}

impl ReplaceInFiles {
    /// Replaces `old` wherever it occurs.
    pub fn new(glob: impl Into<String>, old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { glob: glob.into(), old: old.into(), new: new.into(), ..Self::default() }
    }

    /// Reads `old` as a regular expression.
    #[must_use]
    pub fn regex(self) -> Self {
        Self { regex: true, ..self }
    }

    /// Matches whole words only.
    #[must_use]
    pub fn word(self) -> Self {
        Self { word: true, ..self }
    }

    /// Refuses unless there are exactly `count` occurrences in all.
    #[must_use]
    pub fn count(self, count: usize) -> Self {
        Self { count: Some(count), ..self }
    }
}

impl From<ReplaceInFiles> for Edit {
    fn from(edit: ReplaceInFiles) -> Self {
        Self::ReplaceInFiles(edit)
    }
}
