//! What an error says besides its message.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::ToolError;
use crate::FileId;

/// Declares each detail once: its field, which is also its key in JSON, its setter and its type.
macro_rules! details {
    ($($(#[$doc:meta])* $field:ident, $setter:ident: $type:ty;)*) => {
        /// The fields of an error's `data`. Which are set depends on its [`Reason`](super::Reason).
        ///
        /// They are whole here, even where the error's JSON has to cut them.
        #[derive(Clone, Debug, Default, PartialEq, Serialize)]
        #[non_exhaustive]
        pub struct Details {
            $($(#[$doc])* #[serde(skip_serializing_if = "Option::is_none")] pub $field: Option<$type>,)*
            #[serde(flatten)]
            other: Map<String, Value>,
        }

        impl Details {
            /// Sets a field from its JSON. One of another name or type is kept as it is.
            pub(super) fn set(&mut self, key: &str, value: Value) {
                let is_typed = match key {
                    $(stringify!($field) => {
                        self.$field = Deserialize::deserialize(&value).ok();
                        self.$field.is_some()
                    })*
                    _ => false,
                };
                self.other.shift_remove(key);
                self.other.extend((!is_typed).then(|| (key.to_owned(), value)));
            }
        }

        #[allow(dead_code, reason = "some are set only with a feature")]
        impl ToolError {
            $(pub(crate) fn $setter(mut self, value: impl Into<$type>) -> Self {
                self.0.details.other.shift_remove(stringify!($field));
                self.0.details.$field = Some(value.into());
                self
            })*
        }
    };
}

details! {
    /// The file that the error is about.
    path, with_path: String;
    /// The files that are in the way.
    paths, with_paths: Vec<String>;
    /// The failed edit, counted from 0.
    edit, with_edit: usize;
    /// The failed hunk of that edit, counted from 0.
    hunk, with_hunk: usize;
    /// The line of a fault in the input, or of a syntax error.
    line, with_line: usize;
    /// The column of a syntax error.
    column, with_column: usize;
    /// The first and last line at which the new text already stands.
    lines, with_lines: [usize; 2];
    /// The first line of each place that the edit fits.
    candidates, with_candidates: Vec<usize>;
    /// How many lines the file has.
    total_lines, with_total_lines: usize;
    /// How often the old text occurs.
    occurrences, with_occurrences: usize;
    /// Numbered lines of the file: its start, or the candidates.
    preview, with_preview: String;
    /// The passage that a missed edit most likely meant.
    nearest, with_nearest: Nearest;
    /// A missed edit, corrected.
    suggestion, with_suggestion: Suggestion;
    /// Another file that has the old text.
    found_in, with_found_in: String;
    /// Paths or branches like the one that is missing.
    similar, with_similar: Vec<String>;
    /// The version that the request was written against.
    base, with_base: String;
    /// The version that the file is now.
    present, with_present: FileId;
    /// An earlier version that a missed edit fits.
    matched_version, with_matched_version: FileId;
    /// What changed since the version that the request relied on.
    diff, with_diff: String;
    /// The id of the operation concerned.
    operation, with_operation: String;
    /// The key with which a retry is safe.
    key, with_key: String;
    /// The commit that was made before the failure.
    commit, with_commit: String;
    /// The work tree that has the branch.
    worktree, with_worktree: String;
    /// The errors of the request's later edits.
    more, with_more: Vec<ToolError>;
}

/// The passage that a missed edit most likely meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Nearest {
    /// Its first and last line, counted from 1.
    pub lines: [usize; 2],
    /// The file's exact text there. Sent back as `old` it matches, unless `clipped`.
    pub text: String,
    /// The first line that differs from what was sent, and any invisible cause.
    pub difference: String,
    /// Whether `text` is only the start of the passage.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub clipped: bool,
}

/// A missed edit with the file's own context. It applies as it stands, as a `replace`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Suggestion {
    /// The text to find.
    pub old: String,
    /// The text to put there.
    pub new: String,
}
