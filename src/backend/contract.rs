//! What the engine asks of a backend.

use std::collections::BTreeMap;

use crate::journal::record::{Record, Shortcut};
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::plan::Scope;
use crate::plan::{Done, History};
use crate::tree::{Blob, Tree};
use crate::{
    Change, FileChange, FileId, LoggedFile, Match, Operation, Plan, PlannedFile, Receipt, Result,
    ToolError,
};

/// A place that holds files and the record of what was done to them.
///
/// The engine plans on paths from the root. Records have theirs from the top, which is the root or
/// a folder above it.
pub(crate) trait Backend: Send + Sync {
    /// The root, as a path from the top.
    fn root(&self) -> &TreePath;

    /// Where a request's relative paths start.
    fn current_folder(&self) -> &str;

    /// A key for a request that has none, where a call can fail after its write has landed.
    fn fresh_key(&self) -> Option<String> {
        None
    }

    /// Opens the backend for one call.
    fn snapshot<'a>(
        &'a self,
        access: Access,
        monitor: &'a Monitor,
    ) -> Result<Box<dyn Snapshot + 'a>>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// Waits for nobody, but finishes an operation whose writer has died.
    Read,
    /// Changes nothing at all.
    DryRun,
    /// Waits for other writers, and finishes any interrupted operation.
    Write,
}

/// A backend's files and history as one call finds them.
pub(crate) trait Snapshot {
    /// Refuses a call that cannot succeed whatever it asks, and gives warnings for one that may.
    fn ready(&self) -> Result<Vec<String>>;

    fn files(&self) -> Result<&dyn Files>;

    /// The files in `scope` that differ from a revision, or by default from the one that they are
    /// based on. Their paths are from the root.
    fn changes(&self, revision: Option<&str>, scope: &mut Scope<'_>) -> Result<Vec<PlannedFile>>;

    fn find(&self, lookup: Lookup<'_>) -> Result<Option<Box<dyn Recorded + '_>>>;

    /// Every operation on record, newest first. It reads only as far back as it is followed.
    fn operations(&self) -> Result<Operations<'_>>;

    /// Those before the applied operation `id`, if the backend can go straight there.
    fn operations_before(&self, _id: &str) -> Result<Option<Operations<'_>>> {
        Ok(None)
    }

    /// Writes all of a job or none of it. On a dry run, it makes every check and writes nothing.
    ///
    /// `None` if another writer came first. The snapshot then shows what that one wrote.
    fn write(&mut self, job: &Job<'_>) -> Result<Option<Written>>;

    /// Ends a write: puts a refusal on record, frees any lock, and does whatever follows a success.
    fn finish(self: Box<Self>, record: Record, result: Result<Receipt>) -> Result<Receipt>;

    /// Keeps a version that was shown, so that it can be a request's `base`. Gives warnings.
    fn remember(&self, _path: &TreePath, _id: &FileId, _bytes: &[u8]) -> Vec<String> {
        Vec::new()
    }
}

/// What a request is planned on.
pub(crate) trait Files {
    fn tree(&self) -> &dyn Tree;

    fn history(&self) -> &dyn History;

    /// Why a search in the history broke off, if one did. The version is then not simply unknown.
    fn failure(&self) -> Option<ToolError> {
        None
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Lookup<'a> {
    /// The operation with this id, however it ended.
    Any(&'a str),
    /// The operation with this id, if it is part of what the files are now.
    Applied(&'a str),
    /// The applied operation with this idempotency key.
    Key(&'a str),
}

pub(crate) type Operations<'a> = Box<dyn Iterator<Item = Result<Box<dyn Recorded + 'a>>> + 'a>;

/// An operation as the log shows it. Each part is read only when it is asked for.
pub(crate) trait Logged {
    /// Its entry, without `files`, `undone` and `diff`.
    fn operation(&self) -> Operation;

    fn is_undone(&self) -> Result<bool>;

    fn files(&self) -> Result<Vec<LoggedFile>>;

    /// Its diff, file by file. `None` if only a server that is not to be asked has it.
    fn diffs(&self) -> Result<Option<Vec<FileDiff>>>;
}

/// An operation that its backend can also replay and undo.
pub(crate) trait Recorded: Logged {
    /// For one with a key, the hash of its request.
    fn request_hash(&self) -> Option<&str>;

    fn first_reply(&self) -> FirstReply<'_>;

    /// Whether it changed something here, and nothing outside `root`.
    fn is_change_within(&self, root: &TreePath) -> Result<bool>;

    fn reversal(&self) -> Result<Reversal<'_>>;

    fn shortcut(&self) -> Option<&Shortcut> {
        None
    }
}

#[derive(Default)]
pub(crate) struct FileDiff {
    /// The paths whose text it shows. One that was sensitive at the time shows none.
    pub shows: Vec<TreePath>,
    /// `None` if it can no longer be read.
    pub text: Option<String>,
}

/// What the first reply to a key had that its files and its diff do not give.
pub(crate) enum FirstReply<'a> {
    Stored {
        matches: Vec<Match>,
        warnings: Vec<String>,
    },
    /// It was not stored, but the same request on these files gives it again.
    PlannedOn(Box<dyn Files + 'a>),
}

/// What undoing an operation has to take back, with paths from the top.
pub(crate) struct Reversal<'a> {
    pub files: Vec<Done<'a>>,
    /// The folders that it made, outermost first.
    pub folders: &'a [TreePath],
}

/// One operation to write.
pub(crate) struct Job<'a> {
    pub plan: &'a Plan,
    /// What the snapshot has at each of the plan's paths.
    #[cfg_attr(not(feature = "fs"), allow(dead_code))]
    pub read: &'a BTreeMap<TreePath, Option<Blob>>,
    /// The operation's record, without its files.
    pub record: Record,
    /// Whether a work tree is to commit the files too.
    pub commits: bool,
    pub monitor: &'a Monitor,
}

impl Job<'_> {
    /// The text for its commit: the request's message, or else one that says what changed.
    pub fn commit_text(&self, root: &TreePath) -> String {
        if let Some(text) = self.record.message.as_deref().filter(|text| !text.trim().is_empty()) {
            return text.to_owned();
        }
        let files = self.plan.files.iter().map(|file| (root.then(&file.path), file.change()));
        default_message(&Vec::from_iter(files), self.plan.undoes.as_deref())
    }
}

/// What a write adds to its plan's receipt.
#[derive(Default)]
pub(crate) struct Written {
    pub id: String,
    pub commit: Option<String>,
    /// For the undo of a checkout, its files.
    pub checked_out: Vec<FileChange>,
    pub warnings: Vec<String>,
}

/// A commit message that says what changed, or which operation is undone.
pub(crate) fn default_message(files: &[(TreePath, Change)], undoes: Option<&str>) -> String {
    let what = match files {
        [(only, _)] => only.as_str().replace(char::is_control, "?"),
        _ => format!("{} files", files.len()),
    };
    let all = |change| files.iter().all(|file| file.1 == change);
    match undoes {
        Some(id) => format!("Revert operation {id} in {what}"),
        None if all(Change::Created) => format!("Create {what}"),
        None if all(Change::Deleted) => format!("Delete {what}"),
        None => format!("Edit {what}"),
    }
}
