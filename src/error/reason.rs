//! The closed vocabulary of failures: a broad type to branch on, and an exact reason.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The broad class of a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum ErrorType {
    /// Something that the request names is not there.
    NotFound,
    /// The request clashes with the present state.
    Conflict,
    /// The request is wrong or unclear as written.
    Validation,
    /// The request is not allowed.
    Permission,
    /// The same request may succeed later.
    Transient,
    /// A fault of the machine or of this crate.
    Internal,
}

/// The exact cause of a failure, `data.reason` in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// The text to replace is not in the file.
    NoMatch,
    /// The file does not exist.
    NoFile,
    /// There is no such branch, tag or revision.
    NoRef,
    /// There is no such operation, or none left to undo.
    NoOperation,
    /// The operation's undo data was dropped.
    Expired,
    /// The folder is in no git repository.
    NoRepository,
    /// There is no such reservation.
    NoReservation,
    /// A program that the call needs is not installed.
    NoProgram,
    /// A file is already where one would be created.
    Exists,
    /// The file already reads as the edit would make it.
    AlreadyApplied,
    /// The file changed since it was read.
    Stale,
    /// The idempotency key was used for another request.
    KeyReused,
    /// A later change is in the way of an undo.
    UndoConflict,
    /// A file changed between an interrupted operation and its recovery, and was left alone.
    RecoveryConflict,
    /// Uncommitted work or an unfinished merge is in the way.
    LocalChanges,
    /// The branch is checked out in a work tree.
    BranchInUse,
    /// Another agent has reserved the path.
    Reserved,
    /// The input holds no edit, or a broken one.
    Malformed,
    /// The edit fits more than one place.
    Ambiguous,
    /// A line number or an occurrence is past the last.
    OutOfRange,
    /// A line range overlaps another change of the same request.
    Overlap,
    /// The edit swaps code for a comment such as "rest unchanged".
    Placeholder,
    /// The file's encoding is unknown, or cannot hold the new text.
    Encoding,
    /// A text edit of a binary file.
    Binary,
    /// The edit would break the file's syntax.
    Syntax,
    /// A file or a request is past its limit.
    TooLarge,
    /// The request is understood, but cannot be carried out safely.
    Unsupported,
    /// The path leads out of the root.
    OutsideRoot,
    /// The path is in a git or state folder, or the host shields it.
    Protected,
    /// The file or the engine is read-only.
    ReadOnly,
    /// The operating system or the host's policy said no.
    Denied,
    /// Another writer holds the lock, or another program the file.
    Locked,
    /// The disk, the quota or the file size limit is exhausted.
    NoSpace,
    /// A server failed or could not be reached.
    Remote,
    /// The host cancelled the call.
    Cancelled,
    /// Any other failure of the operating system.
    Io,
    /// A fault in this crate.
    Bug,
    /// One of git's hooks refused the commit.
    Hook,
}

impl Reason {
    /// The class that this reason belongs to.
    pub fn error_type(self) -> ErrorType {
        use Reason::*;
        match self {
            NoMatch | NoFile | NoRef | NoOperation | Expired | NoRepository | NoReservation
            | NoProgram => ErrorType::NotFound,
            Exists | AlreadyApplied | Stale | KeyReused | UndoConflict | RecoveryConflict
            | LocalChanges | BranchInUse | Reserved => ErrorType::Conflict,
            Malformed | Ambiguous | OutOfRange | Overlap | Placeholder | Encoding | Binary
            | Syntax | TooLarge | Unsupported | Hook => ErrorType::Validation,
            OutsideRoot | Protected | ReadOnly | Denied => ErrorType::Permission,
            Locked | NoSpace | Remote | Cancelled => ErrorType::Transient,
            Io | Bug => ErrorType::Internal,
        }
    }
}

/// Shows the name used in JSON, such as `NOT_FOUND`.
impl fmt::Display for ErrorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Shows the name used in JSON, such as `no_match`.
impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
