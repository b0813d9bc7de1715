//! The canonical request, which every input format is turned into.

mod binary;
mod cell;
mod edit;
mod notes;
mod options;
mod replace_in_files;
#[cfg(feature = "schema")]
mod schema;
mod sides;
mod text;
mod validate;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use binary::BinaryPatch;
pub use cell::{CellEdit, CellMode, CellName, CellType};
pub use edit::{Edit, Hunk, HunkStyle, Replace, Take};
pub(crate) use notes::{Doubt, Evidence, Notes};
pub use options::{Check, Force, Matching, OnStale};
pub(crate) use options::{from_json_name, variant_named};
pub use replace_in_files::ReplaceInFiles;
pub(crate) use sides::Sides;
pub use text::Text;
pub use validate::Limits;

/// Edits that land together or not at all, and the options for them.
///
/// Build one with [`Request::new`], or read a model's reply with [`Request::parse`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Request {
    /// The edits, in order. Each sees the result of those before it.
    pub edits: Vec<Edit>,
    /// Give the same reply, but write nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dry_run: bool,
    /// How much a match may differ from the text that was sent.
    #[serde(rename = "match", default, skip_serializing_if = "is_default")]
    pub matching: Matching,
    /// The refusals to lift.
    #[serde(default, skip_serializing_if = "is_default")]
    pub force: Force,
    /// For each path, 7 or more hex digits of the id of the version that the caller read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub base: BTreeMap<String, String>,
    /// What to do when a file is no longer its `base` version.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_stale: OnStale,
    /// An idempotency key: the same request under the same key is applied once.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Option<String>,
    /// What to do when an edit breaks a file's syntax.
    #[serde(default, skip_serializing_if = "is_default")]
    pub check: Check,
    /// The encoding of files that are neither UTF-8 nor marked by a BOM, such as `shift_jis`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub encoding: Option<String>,
    /// Who asks. The engine's own agent name overrides it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    /// Why, in words.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<String>,
    /// The paths in `base` that the host put there.
    #[serde(skip)]
    pub(crate) assumed: BTreeSet<String>,
    /// What the reader saw in the reply besides the edits.
    #[serde(skip)]
    pub(crate) notes: Notes,
}

impl Request {
    /// A request for `edits`, with every option at its default.
    pub fn new(edits: impl IntoIterator<Item = Edit>) -> Self {
        Self { edits: edits.into_iter().collect(), ..Self::default() }
    }

    /// Sets the `base` of `path` on the caller's behalf, unless it has one.
    ///
    /// What a `key` stands for leaves it out, so a retry is still the same request when the host
    /// would by then assume another version.
    ///
    /// ```
    /// use gixedit::{Edit, Engine, Request};
    ///
    /// let engine = Engine::in_memory([("f", "a\n")])?;
    /// for is_retry in [false, true] {
    ///     let mut request = Request::from(Edit::insert("f", 1, "b"));
    ///     request.key = Some("once".into());
    ///     request.assume_base("f", engine.view("f", ..)?.id.as_str());
    ///     assert_eq!(engine.apply(&request)?.replayed, is_retry);
    /// }
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn assume_base(&mut self, path: &str, id: &str) {
        if !self.base.contains_key(path) {
            self.base.insert(path.to_owned(), id.to_owned());
            self.assumed.insert(path.to_owned());
        }
    }

    /// What the parsed reply holds that is not applied, such as a file's listing beside the edits.
    ///
    /// The plan and the receipt repeat these.
    pub fn warnings(&self) -> &[String] {
        &self.notes.warnings
    }

    /// The options alone, as the caller gave them.
    pub(crate) fn without_edits(&self) -> Self {
        let Self { key, encoding, agent, message, .. } = self;
        let (key, encoding, agent, message) =
            (key.clone(), encoding.clone(), agent.clone(), message.clone());
        let mut base = self.base.clone();
        base.retain(|path, _| !self.assumed.contains(path));
        let (edits, assumed, notes) = Default::default();
        Self { edits, base, key, encoding, agent, message, assumed, notes, ..*self }
    }
}

impl From<Edit> for Request {
    fn from(edit: Edit) -> Self {
        Self::new([edit])
    }
}

impl From<Replace> for Request {
    fn from(replace: Replace) -> Self {
        Self::new([replace.into()])
    }
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
