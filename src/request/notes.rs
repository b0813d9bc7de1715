//! What the reader saw in a reply besides its edits.

/// Remarks that travel from the reader to the planner. They are no part of the request's JSON, of
/// its idempotency hash, or of its equality.
#[derive(Clone, Debug, Default, Eq)]
pub(crate) struct Notes {
    /// What the reply holds that was not applied, such as a listing.
    pub warnings: Vec<String>,
    /// The diff headers whose first folder was taken for a prefix like `a/`.
    pub shortened_names: Vec<ShortenedName>,
    /// Git wrote the paths, so they are meant however odd they look.
    pub has_literal_names: bool,
}

/// A name in a diff's header, which is only right without its first folder if no such file exists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ShortenedName {
    /// The header's line in the reply, counted from 1.
    pub line: usize,
    pub written: String,
}

impl PartialEq for Notes {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Notes {
    /// Adds the notes on a later part of the same reply.
    pub fn append(&mut self, mut later: Self) {
        self.warnings.append(&mut later.warnings);
        self.shortened_names.append(&mut later.shortened_names);
        self.has_literal_names |= later.has_literal_names;
    }
}
