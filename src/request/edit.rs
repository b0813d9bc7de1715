//! The operations that a request is made of.

use serde::{Deserialize, Serialize};

use super::{BinaryPatch, CellEdit, ReplaceInFiles, Text, is_default};

/// One operation, mostly on one file. Lines count from 1, in the file as the request found it.
///
/// ```
/// use gixedit::{Edit, Replace, Request};
///
/// let request = Request::new([
///     Edit::replace("src/a.rs", "x = 1", "x = 2"),
///     Replace::new("src/b.rs", "colour", "color").all().into(),
///     Edit::rename("src/b.rs", "src/color.rs"),
/// ]);
/// assert_eq!(request.edits[2].path(), "src/b.rs");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Edit {
    /// Finds text and replaces it.
    Replace(Replace),
    /// Replaces the lines from `start` to `end`, inclusive. An empty `new` deletes them.
    /// `expect_first` and `expect_last` are the text of those two lines, and catch a wrong number.
    #[non_exhaustive]
    Lines {
        path: String,
        start: usize,
        end: usize,
        new: Text,
        #[serde(default, skip_serializing_if = "is_default")]
        expect_first: Option<String>,
        #[serde(default, skip_serializing_if = "is_default")]
        expect_last: Option<String>,
    },
    /// Inserts lines before line `before`; one past the last line appends.
    #[non_exhaustive]
    Insert { path: String, before: usize, new: Text },
    /// Adds lines at the end, creating a missing file.
    #[non_exhaustive]
    Append { path: String, new: Text },
    /// Applies `hunks`, placing them by the rules of `style`.
    #[non_exhaustive]
    Hunks { path: String, style: HunkStyle, hunks: Vec<Hunk> },
    /// Makes a new file and its folders. With `fill_empty`, an empty file may be there already.
    #[non_exhaustive]
    Create {
        path: String,
        content: Text,
        #[serde(default, skip_serializing_if = "is_default")]
        fill_empty: bool,
    },
    /// Creates or overwrites a file, which keeps its BOM, encoding and uniform line ends.
    #[non_exhaustive]
    Write { path: String, content: Text },
    /// Removes a file or a link, but if `expect` is given only one that reads so. With
    /// `recursive`, removes a folder and all in it.
    #[non_exhaustive]
    Delete {
        path: String,
        #[serde(default, skip_serializing_if = "is_default")]
        expect: Option<Text>,
        #[serde(default, skip_serializing_if = "is_default")]
        recursive: bool,
    },
    /// Gives a file, a link or a folder the path `to`.
    #[non_exhaustive]
    Move { path: String, to: String },
    /// Makes a copy of a file or a link at `to`.
    #[non_exhaustive]
    Copy { path: String, to: String },
    /// Sets or clears a file's executable bit.
    #[non_exhaustive]
    Chmod { path: String, executable: bool },
    /// Makes a symbolic link that points at `target`.
    #[non_exhaustive]
    Link { path: String, target: String },
    /// Replaces a whole definition such as `Cart.clear` in Python, Rust, JavaScript or TypeScript,
    /// or a Markdown section. Its decorators and doc comments stay unless `new` has its own.
    #[non_exhaustive]
    Symbol { path: String, symbol: String, new: String },
    /// Moves the lines from `start` to `end` before line `before` of the file `to`, or of this one.
    #[non_exhaustive]
    MoveLines {
        path: String,
        start: usize,
        end: usize,
        #[serde(default, skip_serializing_if = "is_default")]
        to: Option<String>,
        before: usize,
    },
    /// Replaces every occurrence of `old` in the files that match `glob` and are not ignored.
    ReplaceInFiles(ReplaceInFiles),
    /// Replaces, inserts or deletes a cell of a Jupyter notebook.
    Cell(CellEdit),
    /// Resolves the merge conflict that `line` is in, or without it all of the file's.
    #[non_exhaustive]
    Resolve {
        path: String,
        take: Take,
        #[serde(default, skip_serializing_if = "is_default")]
        line: Option<usize>,
    },
    /// Applies one file's part of a binary patch.
    #[cfg_attr(feature = "schema", schemars(skip))]
    Binary(BinaryPatch),
}

/// Which side of a merge conflict stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Take {
    /// The upper one.
    Ours,
    /// The lower one.
    Theirs,
    /// The upper one, and then the lower one.
    Both,
}

impl Edit {
    /// Replaces the one occurrence of `old`. [`Replace`] has more options.
    pub fn replace(path: impl Into<String>, old: impl Into<Text>, new: impl Into<Text>) -> Self {
        Replace::new(path, old, new).into()
    }

    /// Replaces the lines from `start` to `end`, inclusive.
    pub fn lines(path: impl Into<String>, start: usize, end: usize, new: impl Into<Text>) -> Self {
        let (path, new) = (path.into(), new.into());
        Self::Lines { path, start, end, new, expect_first: None, expect_last: None }
    }

    /// The same, but only if the first and the last line, each given by number and text, read so.
    pub fn checked_lines(
        path: impl Into<String>,
        (start, first): (usize, &str),
        (end, last): (usize, &str),
        new: impl Into<Text>,
    ) -> Self {
        let (expect_first, expect_last) = (Some(first.into()), Some(last.into()));
        Self::Lines { path: path.into(), start, end, new: new.into(), expect_first, expect_last }
    }

    /// Replaces the definition or the Markdown section called `symbol`.
    pub fn symbol(
        path: impl Into<String>,
        symbol: impl Into<String>,
        new: impl Into<String>,
    ) -> Self {
        Self::Symbol { path: path.into(), symbol: symbol.into(), new: new.into() }
    }

    /// Moves the lines from `start` to `end` before line `before` of `to`, which may be `path`.
    pub fn move_lines(
        path: impl Into<String>,
        start: usize,
        end: usize,
        to: impl Into<String>,
        before: usize,
    ) -> Self {
        Self::MoveLines { path: path.into(), start, end, to: Some(to.into()), before }
    }

    /// Resolves the merge conflict that `line` is in, or with `None` all of the file's.
    pub fn resolve(path: impl Into<String>, take: Take, line: Option<usize>) -> Self {
        Self::Resolve { path: path.into(), take, line }
    }

    /// Inserts lines before line `before`.
    pub fn insert(path: impl Into<String>, before: usize, new: impl Into<Text>) -> Self {
        Self::Insert { path: path.into(), before, new: new.into() }
    }

    /// Adds lines at the end, creating a missing file.
    pub fn append(path: impl Into<String>, new: impl Into<Text>) -> Self {
        Self::Append { path: path.into(), new: new.into() }
    }

    /// Applies hunks with context.
    pub fn hunks(path: impl Into<String>, style: HunkStyle, hunks: Vec<Hunk>) -> Self {
        Self::Hunks { path: path.into(), style, hunks }
    }

    /// Makes a file that must not exist yet.
    pub fn create(path: impl Into<String>, content: impl Into<Text>) -> Self {
        Self::Create { path: path.into(), content: content.into(), fill_empty: false }
    }

    /// Creates or overwrites a file.
    pub fn write(path: impl Into<String>, content: impl Into<Text>) -> Self {
        Self::Write { path: path.into(), content: content.into() }
    }

    /// Removes a file or a link.
    pub fn delete(path: impl Into<String>) -> Self {
        Self::Delete { path: path.into(), expect: None, recursive: false }
    }

    /// Removes a folder and all in it.
    pub fn delete_recursive(path: impl Into<String>) -> Self {
        Self::Delete { path: path.into(), expect: None, recursive: true }
    }

    /// The `move` operation.
    #[doc(alias = "move")]
    pub fn rename(path: impl Into<String>, to: impl Into<String>) -> Self {
        Self::Move { path: path.into(), to: to.into() }
    }

    /// Copies a file or a link.
    pub fn copy(path: impl Into<String>, to: impl Into<String>) -> Self {
        Self::Copy { path: path.into(), to: to.into() }
    }

    /// Sets or clears a file's executable bit.
    pub fn chmod(path: impl Into<String>, executable: bool) -> Self {
        Self::Chmod { path: path.into(), executable }
    }

    /// Makes a symbolic link.
    pub fn link(path: impl Into<String>, target: impl Into<String>) -> Self {
        Self::Link { path: path.into(), target: target.into() }
    }

    /// The path as the request spells it. For `replace_in_files`, that is its glob.
    pub fn path(&self) -> &str {
        match self {
            Self::Replace(Replace { path, .. })
            | Self::Lines { path, .. }
            | Self::Insert { path, .. }
            | Self::Append { path, .. }
            | Self::Hunks { path, .. }
            | Self::Create { path, .. }
            | Self::Write { path, .. }
            | Self::Delete { path, .. }
            | Self::Move { path, .. }
            | Self::Copy { path, .. }
            | Self::Chmod { path, .. }
            | Self::Link { path, .. }
            | Self::Symbol { path, .. }
            | Self::MoveLines { path, .. }
            | Self::Resolve { path, .. }
            | Self::Binary(BinaryPatch { path, .. })
            | Self::ReplaceInFiles(ReplaceInFiles { glob: path, .. })
            | Self::Cell(CellEdit { path, .. }) => path,
        }
    }
}

/// Finds `old` and puts `new` in its place. `old` must occur once unless a field says which.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Replace {
    /// The file.
    pub path: String,
    /// The text to find. It must not be empty.
    pub old: Text,
    /// The text to put there.
    pub new: Text,
    /// Replace every occurrence, from left to right and without overlap.
    #[serde(default, alias = "replace_all", skip_serializing_if = "is_default")]
    pub all: bool,
    /// Replace only this occurrence, counted from 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub occurrence: Option<usize>,
    /// Replace at most this many occurrences, from the first on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub first: Option<usize>,
    /// With `all`: refuse unless there are exactly this many occurrences.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expect_count: Option<usize>,
    /// The first and last line that a match may touch.
    #[serde(default, skip_serializing_if = "is_default")]
    pub within: Option<[usize; 2]>,
    /// Of several matches, take the one that starts on this line.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start_line: Option<usize>,
    /// Match and write whole lines only.
    #[serde(default, skip_serializing_if = "is_default")]
    pub whole_lines: bool,
    /// `old` is a regular expression, and `new` may use `$1` and `${name}`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub regex: bool,
}

impl Replace {
    /// Replaces the one occurrence of `old`.
    pub fn new(path: impl Into<String>, old: impl Into<Text>, new: impl Into<Text>) -> Self {
        Self { path: path.into(), old: old.into(), new: new.into(), ..Self::default() }
    }

    /// Replaces every occurrence.
    #[must_use]
    pub fn all(self) -> Self {
        Self { all: true, ..self }
    }

    /// Replaces only occurrence `number`, counted from 1.
    #[must_use]
    pub fn occurrence(self, number: usize) -> Self {
        Self { occurrence: Some(number), ..self }
    }

    /// Replaces the first `count` occurrences.
    #[must_use]
    pub fn first(self, count: usize) -> Self {
        Self { first: Some(count), ..self }
    }

    /// Looks only in the lines from `start` to `end`, inclusive.
    #[must_use]
    pub fn within(self, start: usize, end: usize) -> Self {
        Self { within: Some([start, end]), ..self }
    }

    /// Matches and writes whole lines only.
    #[must_use]
    pub fn whole_lines(self) -> Self {
        Self { whole_lines: true, ..self }
    }

    /// Reads `old` as a regular expression.
    #[must_use]
    pub fn regex(self) -> Self {
        Self { regex: true, ..self }
    }
}

impl From<Replace> for Edit {
    fn from(replace: Replace) -> Self {
        Self::Replace(replace)
    }
}

/// Whose rules place the hunks of a `hunks` edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HunkStyle {
    /// In order, guided by anchors, as in a `*** Begin Patch` envelope.
    Patch,
    /// At the stated line, else at the only place that fits, as in a unified diff.
    Diff,
}

/// Lines to keep, remove and add at one place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Hunk {
    /// Lines that lead to the place, outermost first. For style `patch`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub anchors: Vec<Text>,
    /// The line at which the old text starts when this edit's turn comes. For style `diff`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: Option<usize>,
    /// The lines, each led by a space, `-` or `+` and ended by LF. A line that starts with `\`
    /// says that the one above is the file's last and has no line end.
    pub body: Text,
    /// The old text must reach the end of the file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at_end: bool,
}

impl Hunk {
    /// A hunk with no anchors and no line hint.
    pub fn new(body: impl Into<Text>) -> Self {
        Self { body: body.into(), ..Self::default() }
    }
}
