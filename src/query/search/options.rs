//! What a search looks for, and where.

use serde::{Deserialize, Serialize};

use crate::Buffers;
use crate::setters::setters;

/// What [`Engine::search`](crate::Engine::search) looks for, and where.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Search {
    /// The text to find. A line end in it matches any kind of line end.
    pub pattern: String,
    /// Whether `pattern` is a regex, in the syntax of the `regex` crate.
    pub regex: bool,
    /// Lets a regex match across lines, where `.` then matches a line end too.
    pub multiline: bool,
    /// Matches only whole words.
    pub word: bool,
    /// Takes upper and lower case as equal.
    pub ignore_case: bool,
    /// The files, folders or globs to search. By default, the current folder.
    pub paths: Vec<String>,
    /// Keeps only the files that match one of these. One that starts with `!` leaves files out.
    pub globs: Vec<String>,
    /// Also searches what ignore files leave out.
    pub include_ignored: bool,
    /// How many lines to show before each match.
    pub before: usize,
    /// How many lines to show after each match.
    pub after: usize,
    /// Gives each file's count without its lines.
    pub count_only: bool,
    /// Stops after this many matching lines or, with `count_only`, files.
    pub limit: Option<usize>,
    /// An editor's unsaved text, which is searched in place of the files.
    #[serde(skip)]
    pub buffers: Buffers,
}

impl Search {
    /// A search for plain text below the current folder.
    pub fn new(pattern: impl Into<String>) -> Self {
        Self { pattern: pattern.into(), ..Self::default() }
    }
}

setters!(Search {
    with_regex(regex: bool);
    with_multiline(multiline: bool);
    with_word(word: bool);
    with_ignore_case(ignore_case: bool);
    with_paths(paths: Vec<String>);
    with_globs(globs: Vec<String>);
    with_include_ignored(include_ignored: bool);
    with_before(before: usize);
    with_after(after: usize);
    with_count_only(count_only: bool);
    with_limit(limit? usize);
    with_buffers(buffers: Buffers);
});
