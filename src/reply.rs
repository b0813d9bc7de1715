//! What a call answers with. These types are the JSON replies too.

use serde::{Deserialize, Serialize};

use crate::request::{from_json_name, is_default};
use crate::{FileId, Reason};

/// What a request did, or on a dry run would do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Receipt {
    /// The operation's id, or `None` on a dry run.
    pub id: Option<String>,
    /// Whether this is the first reply to the same `key` again, with nothing written.
    pub replayed: bool,
    /// On a replay, whether that operation has been undone since.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undone: bool,
    /// For an undo, the id of the operation that it reverses.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undoes: Option<String>,
    /// For an undo of several operations, the ids of the earlier ones, newest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub also_undoes: Vec<String>,
    /// Each changed file once, sorted by path.
    pub files: Vec<FileChange>,
    /// Where the edits landed, in the order of the request.
    pub matches: Vec<Match>,
    /// What the caller should know although the request succeeded.
    pub warnings: Vec<String>,
    /// The change as `git diff` would print it.
    pub diff: String,
    /// The id of the commit that holds the change, if one was made.
    #[serde(default, skip_serializing_if = "is_default")]
    pub commit: Option<String>,
    /// On a `pr:` target, the folder of the linked work tree.
    #[serde(default, skip_serializing_if = "is_default")]
    pub worktree: Option<String>,
    /// The address of the pull request, if the change was published.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pull_request: Option<String>,
}

impl Receipt {
    /// The reply to a dry run that changes nothing.
    pub(crate) fn empty() -> Self {
        let (id, replayed, undone, undoes, files, matches, warnings, diff) = Default::default();
        let (commit, worktree, pull_request) = Default::default();
        Self {
            id,
            replayed,
            undone,
            undoes,
            also_undoes: Vec::new(),
            files,
            matches,
            warnings,
            diff,
            commit,
            worktree,
            pull_request,
        }
    }
}

/// A recorded state of the files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Checkpoint {
    /// What a diff, a rewind and an undo's `since` take.
    pub id: String,
    /// How many files and links it holds.
    pub files: usize,
    /// What it had to leave out.
    pub warnings: Vec<String>,
}

/// What happened to one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FileChange {
    /// Its path from the root, with links resolved. For a moved file, the new one.
    pub path: String,
    /// The kind of change.
    pub change: Change,
    /// The old path of a moved file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// Its id before, unless it was created.
    pub before: Option<FileId>,
    /// Its id after, unless it was deleted.
    pub after: Option<FileId>,
    /// The number of lines added.
    pub added: usize,
    /// The number of lines removed.
    pub removed: usize,
}

/// The kind of a file's change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Change {
    /// It did not exist before.
    Created,
    /// Its bytes or its mode changed.
    Modified,
    /// It no longer exists.
    Deleted,
    /// It has a new path, and perhaps new bytes.
    Moved,
}

impl Change {
    pub(crate) fn of(existed: bool, exists: bool, has_moved: bool) -> Self {
        match (existed, exists, has_moved) {
            (false, ..) => Self::Created,
            (_, false, _) => Self::Deleted,
            (.., true) => Self::Moved,
            _ => Self::Modified,
        }
    }
}

/// One place where an edit landed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Match {
    /// The edit's index in the request, counted from 0.
    pub edit: usize,
    /// The file's path from the root.
    pub path: String,
    /// The first and last line of the old text, in the file as the request found it.
    pub lines: [usize; 2],
    /// What had to be forgiven.
    pub how: How,
}

/// The tier at which an old text matched, which says what had to be forgiven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum How {
    /// The same bytes.
    Exact,
    /// LF, CRLF and CR taken as equal.
    LineEnds,
    /// Blanks at line ends ignored.
    TrailingSpace,
    /// One consistent change of indentation.
    Indent,
    /// Typographic quotes, dashes and spaces taken as ASCII, and NFC as NFD.
    Unicode,
    /// A viewer's line numbers removed.
    Gutter,
    /// It matched in the request's `base` version, and was merged onto the present file.
    Rebased,
    /// Blank lines, runs of blanks and uneven indentation ignored where the edit changes nothing.
    Layout,
    /// Comments and docstrings in the context misremembered or left out.
    Comments,
    /// Lines of `...` taken for lines of the file that stay.
    Gaps,
    /// A patch's hunk that lies above one before it, and is unique.
    Reordered,
}

/// Some lines of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct View {
    /// The file's path from the root, with links resolved.
    pub path: String,
    /// The id of the whole file, for a later request's `base`.
    pub id: FileId,
    /// The first and last line shown, or `[0, 0]` for an empty file.
    pub lines: [usize; 2],
    /// The number of lines in the file.
    pub total_lines: usize,
    /// Those lines with their own line ends, decoded and not numbered.
    pub text: String,
    /// What the caller should know about them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub warnings: Vec<String>,
}

impl View {
    /// Each line's number and its text without the line end.
    pub fn numbered_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let lines = crate::text::lines::Lines::new(self.text.as_bytes()).iter();
        (self.lines[0]..).zip(lines.map(|line| &self.text[line.start..line.content_end()]))
    }
}

/// One entry of the log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Operation {
    /// What [`Engine::undo`](crate::Engine::undo) takes.
    pub id: String,
    /// When it began, in RFC 3339 and UTC.
    pub time: String,
    /// Who asked.
    pub agent: Option<String>,
    /// What was asked.
    pub kind: OperationKind,
    /// Where it was to be written: `worktree`, `memory`, or a name such as `branch:topic`.
    pub target: String,
    /// How it ended.
    pub outcome: Outcome,
    /// Why it was refused.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<Reason>,
    /// The request's message.
    pub message: Option<String>,
    /// The request's idempotency key.
    pub key: Option<String>,
    /// Its files, with paths from the top of the work tree.
    pub files: Vec<LoggedFile>,
    /// For an undo, the id of the operation that it reverses.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undoes: Option<String>,
    /// For an undo of several operations, the ids of the earlier ones, newest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub also_undoes: Vec<String>,
    /// Whether it has been undone since.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undone: bool,
    /// Its diff, from [`Engine::operation`](crate::Engine::operation) only.
    #[serde(default, skip_serializing_if = "is_default")]
    pub diff: Option<String>,
    /// Whether some of that diff is missing because old content was dropped.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expired: bool,
    /// The commit that it made on a target of commits.
    #[serde(default, skip_serializing_if = "is_default")]
    pub commit: Option<String>,
}

/// What an operation was asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OperationKind {
    /// Apply a request.
    Apply,
    /// Reverse another operation.
    Undo,
    /// Switch branch or restore paths.
    Checkout,
    /// Create a branch.
    Branch,
    /// Commit files.
    Commit,
    /// Record the files.
    Checkpoint = 6,
    /// Make the files as a checkpoint has them.
    Rewind,
    /// Record what other programs changed.
    Run,
    /// Something that only a newer version of this crate does.
    // It must come last, but keeps the number that it was released with.
    #[serde(other)]
    Other = 5,
}

/// How an operation ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// All of it landed.
    Applied,
    /// It was refused, or failed, before any file changed.
    Refused,
    /// It failed or was killed while its files were being put in place, and was taken back.
    RolledBack,
}

from_json_name!(Outcome);

/// A file in the log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum LoggedFile {
    /// One that the operation changed, or began to.
    Changed(FileChange),
    /// One that a refused request named, or that a checkout or a commit changed.
    #[non_exhaustive]
    Named {
        /// Its path.
        path: String,
    },
}

impl LoggedFile {
    /// Its path from the top of the work tree.
    pub fn path(&self) -> &str {
        match self {
            Self::Changed(FileChange { path, .. }) | Self::Named { path } => path,
        }
    }
}
