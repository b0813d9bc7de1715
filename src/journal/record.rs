//! What the journal's frames hold, as JSON. A record's paths are from the top of the work tree.
//!
//! These shapes are stored, so a field may be added with a default but never changed. None holds a
//! public enum, which a newer version may extend: it holds the [`Tag`] of one instead.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::checkpoint::CheckpointRecord;
use super::compat::Tag;
use super::displaced::STAGED;
use super::git_record::{GitIntent, GitRecord};
use crate::path::{STATE_FOLDER, TreePath};
use crate::request::is_default;
use crate::tree::Mode;
use crate::{Change, FileId, How, Match, Operation, OperationKind, Outcome, Reason};

/// An operation that writes is `Begin`, `Ready`, any `InPlace`, `End` and `Clean`, in that order.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry {
    /// Temporary files and git's locks may exist from here on. A later one takes its place.
    Begin(Intent),
    /// They are complete and the undo data is stored. Files may change from here on.
    Ready(Record),
    /// This file cannot be renamed over, and may be half rewritten from here on.
    InPlace(TreePath),
    /// Every file is new, or every file is old.
    End {
        applied: bool,
    },
    /// No temporary file is left.
    Clean,
    Refused(Record),
    /// Content of the records before this offset may be gone.
    Dropped {
        before: u64,
    },
    /// An entry of a newer version. One that is not inside an operation is passed over.
    #[serde(skip)]
    Unknown {
        begins: bool,
    },
}

/// What an operation is about to do to the file system.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Intent {
    /// The folder at which the paths of `steps`, `prune` and any `InPlace` start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub root: TreePath,
    pub steps: Vec<Step>,
    /// Folders to remove afterwards if they are empty, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prune: Vec<TreePath>,
    /// Where `steps` are instead, if they are many. They matter only until the operation ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps_at: Option<Piece>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git: Option<GitIntent>,
}

/// One visible change. An operation's steps come in the order of these variants.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    /// Renames a file that is deleted or moved to a temporary name.
    SetAside {
        path: TreePath,
        #[serde(deserialize_with = "temporary")]
        aside: TreePath,
    },
    /// Removes an emptied folder where a file will be.
    RemoveFolder(TreePath),
    CreateFolder(TreePath),
    /// Renames a temporary file to a path that is free.
    Place {
        #[serde(deserialize_with = "temporary")]
        temporary: TreePath,
        path: TreePath,
    },
    /// Exchanges a temporary file with a file. Where the system cannot, the file is linked as
    /// `backup` and then renamed over.
    Replace {
        #[serde(deserialize_with = "temporary")]
        temporary: TreePath,
        path: TreePath,
        #[serde(deserialize_with = "temporary")]
        backup: TreePath,
    },
}

/// Accepts only a temporary file's name, so that a journal which came with someone else's files
/// cannot have any other file removed.
fn temporary<'de, D: serde::Deserializer<'de>>(from: D) -> Result<TreePath, D::Error> {
    let text = String::deserialize(from)?;
    let path = match text.split_once('/') {
        Some((STATE_FOLDER, name)) if name.starts_with(STAGED) => TreePath::in_state(name).ok(),
        _ => TreePath::parse(&text).ok().filter(|path| path.name().starts_with(".gixedit-")),
    };
    path.ok_or_else(|| serde::de::Error::custom("not the name of a temporary file"))
}

#[cfg(feature = "fs")]
impl Step {
    /// The path whose content it changes.
    pub fn path(&self) -> &TreePath {
        match self {
            Self::SetAside { path, .. } | Self::Place { path, .. } | Self::Replace { path, .. } => {
                path
            }
            Self::RemoveFolder(path) | Self::CreateFolder(path) => path,
        }
    }

    /// The temporary files that it may leave.
    pub fn temporaries(&self) -> impl Iterator<Item = &TreePath> {
        match self {
            Self::SetAside { aside: name, .. } | Self::Place { temporary: name, .. } => {
                [Some(name), None]
            }
            Self::Replace { temporary, backup, .. } => [Some(backup), Some(temporary)],
            Self::RemoveFolder(_) | Self::CreateFolder(_) => [None, None],
        }
        .into_iter()
        .flatten()
    }
}

/// One operation: its audit record, its key, and where its undo data is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub id: String,
    pub time: Timestamp,
    pub kind: Tag<OperationKind>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<Keyed>,
    /// The id of the operation that this one reverses.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undoes: Option<String>,
    /// The earlier operations that it reverses as well, newest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub also_undoes: Vec<String>,
    /// For an undo of all that an agent did since some operation, that one's id.
    #[serde(default, skip_serializing_if = "is_default")]
    pub since: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shortcut: Option<Shortcut>,
    /// Sorted by path.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileRecord>,
    /// The folders that it made, outermost first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub folders: Vec<TreePath>,
    /// Why it was refused. The message is not kept, since it may quote a file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub refusal: Option<Tag<Reason>>,
    /// The paths that a refused request named, or some of those that `git` changed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub named: Vec<TreePath>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git: Option<GitRecord>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<CheckpointRecord>,
}

/// Marks an undo that took the newest operation that was left. Its agent had nothing to undo
/// between the two, so the next undo need not look there again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Shortcut {
    /// The root within which it looked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub root: TreePath,
    /// It passes an undo that may have brought an operation back, which voids older shortcuts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub voids_older: bool,
}

impl Record {
    pub fn new(id: String, kind: OperationKind) -> Self {
        // To the millisecond, as the log shows it, so that a time from there filters exactly.
        let time =
            Timestamp::from_millisecond(crate::sys::now().as_millisecond()).unwrap_or_default();
        let (agent, message, key, undoes, files, folders, refusal, named) = Default::default();
        Self {
            id,
            time,
            kind: kind.into(),
            agent,
            message,
            key,
            undoes,
            also_undoes: Vec::new(),
            since: None,
            shortcut: None,
            files,
            folders,
            refusal,
            named,
            git: None,
            checkpoint: None,
        }
    }

    /// Marks it as refused for `reason`, with some of the paths from the top that it named.
    pub fn refused(self, reason: Reason, named: impl Iterator<Item = TreePath>) -> Self {
        const MAX_NAMED: usize = 100;
        let named = std::collections::BTreeSet::from_iter(named.take(MAX_NAMED));
        Self { refusal: Some(reason.into()), named: Vec::from_iter(named), ..self }
    }

    /// Its entry in the log of `target`, without its files.
    pub fn operation(&self, target: String, outcome: Outcome) -> Operation {
        Operation {
            id: self.id.clone(),
            time: format!("{:.3}", self.time),
            agent: self.agent.clone(),
            kind: self.kind(),
            target,
            outcome,
            reason: self.refusal.as_ref().and_then(Tag::known),
            message: self.message.clone(),
            key: self.key.as_ref().map(|keyed| keyed.key.clone()),
            files: Vec::new(),
            undoes: self.undoes.clone(),
            also_undoes: self.also_undoes.clone(),
            undone: false,
            diff: None,
            expired: false,
            commit: self.git.as_ref().and_then(GitRecord::commit),
        }
    }

    /// What was asked. `Other` marks a record that only a newer version can undo.
    pub fn kind(&self) -> OperationKind {
        self.kind.known().unwrap_or(OperationKind::Other)
    }

    /// The ids of all the operations that it reverses.
    pub fn undone_ids(&self) -> impl Iterator<Item = &str> {
        self.undoes.iter().chain(&self.also_undoes).map(String::as_str)
    }

    /// Whether there is anything in it to undo.
    pub fn is_a_change(&self) -> bool {
        !self.files.is_empty()
            || self.kind() == OperationKind::Other
            || self.git.as_ref().is_some_and(|git| {
                git.head.old != git.head.new || git.branch.is_some() || !self.named.is_empty()
            })
    }

    pub fn file(&self, path: &TreePath) -> Option<&FileRecord> {
        self.files.binary_search_by(|file| file.path.cmp(path)).ok().map(|index| &self.files[index])
    }

    /// Every path that it changed or named.
    pub fn paths(&self) -> impl Iterator<Item = &TreePath> {
        self.files.iter().flat_map(|file| file.from.iter().chain([&file.path])).chain(&self.named)
    }
}

/// An idempotency key, and the parts of the reply that only its replay needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Keyed {
    pub key: String,
    /// A hash of the request.
    pub request: String,
    pub matches: Vec<MatchRecord>,
    pub warnings: Vec<String>,
}

impl Keyed {
    pub fn new((key, request): (String, String)) -> Self {
        Self { key, request, matches: Vec::new(), warnings: Vec::new() }
    }
}

/// A [`Match`] as it is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct MatchRecord {
    edit: usize,
    path: String,
    lines: [usize; 2],
    how: Tag<How>,
}

impl MatchRecord {
    pub fn new(Match { edit, path, lines, how }: Match) -> Self {
        Self { edit, path, lines, how: how.into() }
    }

    /// The match, unless it was made at a tier that this version lacks.
    pub fn known(self) -> Option<Match> {
        Some(Match { edit: self.edit, path: self.path, lines: self.lines, how: self.how.known()? })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FileRecord {
    pub path: TreePath,
    #[serde(default, skip_serializing_if = "is_default")]
    pub from: Option<TreePath>,
    pub before: Option<State>,
    pub after: Option<State>,
    pub added: usize,
    pub removed: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sensitive: bool,
    /// Each with its old and its new bytes. A deleted file has none, but a whole copy.
    pub splices: Piece,
    pub diff: Piece,
    /// The whole copy of `before`, if that is too small for a file of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copy: Option<Piece>,
    /// The offset of the record whose result `before` is. Without one, `before` has a whole copy.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parent: Option<u64>,
    /// How many parents lie between this record and a whole copy.
    #[serde(default, skip_serializing_if = "is_default")]
    pub depth: u32,
    /// The offset of the last earlier record of the old path.
    #[serde(default, skip_serializing_if = "is_default")]
    pub previous: Option<u64>,
}

impl FileRecord {
    pub fn old_path(&self) -> &TreePath {
        self.from.as_ref().unwrap_or(&self.path)
    }

    pub fn change(&self) -> Change {
        Change::of(self.before.is_some(), self.after.is_some(), self.from.is_some())
    }
}

/// One version of a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    pub id: FileId,
    pub size: u64,
    pub mode: Mode,
}

/// Bytes in a content file.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Piece {
    pub file: u64,
    pub at: u64,
    pub len: u64,
    pub crc: u32,
}
