//! What the reader saw in a reply besides its edits.

use crate::ToolError;

/// Remarks that travel from the reader to the planner. They are no part of the request's JSON, of
/// its idempotency hash, or of its equality.
#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    /// What the reply holds that was not applied, such as a listing.
    pub warnings: Vec<String>,
    pub doubts: Vec<Doubt>,
    /// Git wrote the paths, so they are meant however odd they look.
    pub has_literal_names: bool,
    /// The paths whose `a/` or `b/` is a diff's prefix, unless there is such a file.
    pub prefixed: Vec<String>,
}

/// A reading that the reader chose, and that only the files can show to be in doubt.
#[derive(Clone, Debug)]
pub(crate) struct Doubt {
    pub evidence: Evidence,
    /// The answer if the evidence is found.
    pub refusal: ToolError,
}

/// What would give a reply a second reading.
#[derive(Clone, Debug)]
pub(crate) enum Evidence {
    /// There is a file at `path`, and it is not the one that `besides` leads to.
    File { path: String, besides: Option<String> },
    /// The file at `path` has this line, indentation aside.
    Line { path: String, text: Vec<u8> },
    /// `path` could start in `folder`: it has a file there, or is new and fits there as well.
    StartIn { folder: String, path: String },
}

impl Eq for Notes {}

impl PartialEq for Notes {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Notes {
    /// Adds the notes on a later part of the same reply.
    pub fn append(&mut self, mut later: Self) {
        self.warnings.append(&mut later.warnings);
        self.doubts.append(&mut later.doubts);
        self.prefixed.append(&mut later.prefixed);
        self.has_literal_names |= later.has_literal_names;
    }
}
