//! An operation on a store of commits, as the engine logs, replays and undoes it.

use std::cell::OnceCell;
use std::rc::Rc;

use super::OperationCommit;
use super::notes::Note;
use super::tree::Reader;
use crate::backend::{FileDiff, FirstReply, Logged, Recorded, Reversal};
use crate::journal::record::Record;
use crate::path::TreePath;
use crate::plan::{Content, Done};
use crate::text::splice::{self, Splice};
use crate::{LoggedFile, Operation, OperationKind, Outcome, PlannedFile, Reason, Result};

/// What is known of an operation from its commit, from its local note, or from both.
pub(super) struct CommitRecord<'a> {
    reader: Rc<Reader<'a>>,
    commit: Option<OperationCommit>,
    /// It has files only if it is from the note.
    operation: Operation,
    is_noted: bool,
    request_hash: Option<String>,
    changes: OnceCell<Result<Vec<PlannedFile>>>,
}

impl<'a> CommitRecord<'a> {
    /// `None` without either.
    pub fn new(
        reader: Rc<Reader<'a>>,
        commit: Option<OperationCommit>,
        note: Option<Note>,
    ) -> Option<Self> {
        let is_noted = note.is_some();
        let (noted, noted_hash) = note.map(|note| (note.operation, note.request)).unzip();
        // A note's time is finer than a commit's.
        let mut operation = noted.or_else(|| commit.as_ref().map(OperationCommit::operation))?;
        let mut request_hash = noted_hash.flatten();
        if let Some(OperationCommit { revision, message, is_undone }) = &commit {
            (operation.commit, operation.undone) = (Some(revision.id.clone()), *is_undone);
            request_hash = message.key.clone().map(|(_, request)| request);
        }
        Some(Self { reader, commit, operation, is_noted, request_hash, changes: OnceCell::new() })
    }

    /// What its commit changed, with paths from the top of the store.
    fn changes(&self) -> Result<&[PlannedFile]> {
        let compare = || self.commit.as_ref().map_or(Ok(Vec::new()), |it| it.changes(&self.reader));
        self.changes.get_or_init(compare).as_deref().map_err(Clone::clone)
    }

    /// The same, but `None` if the commit is gone, the store lacks a side, or it is too large, as
    /// at the edge of a shallow clone. The rest of the record is still good then.
    fn known_changes(&self) -> Result<Option<&[PlannedFile]>> {
        match self.changes() {
            Err(error) if matches!(error.reason(), Reason::Unsupported | Reason::TooLarge) => {
                Ok(None)
            }
            _ if self.commit.is_none() && self.operation.commit.is_some() => Ok(None),
            changes => changes.map(Some),
        }
    }
}

impl OperationCommit {
    /// Its entry in the log, from its trailers alone.
    pub(super) fn operation(&self) -> Operation {
        let message = self.message.clone();
        let kind =
            if message.undoes.is_some() { OperationKind::Undo } else { OperationKind::Apply };
        let time = self.revision.time.try_into().unwrap_or_default();
        let (agent, undoes, text) = (message.agent, message.undoes, Some(message.text));
        let record =
            Record { time, agent, undoes, message: text, ..Record::new(message.operation, kind) };
        Operation {
            key: message.key.map(|(key, _)| key),
            ..record.operation(message.target, Outcome::Applied)
        }
    }
}

impl Logged for CommitRecord<'_> {
    fn operation(&self) -> Operation {
        Operation { files: Vec::new(), ..self.operation.clone() }
    }

    fn is_undone(&self) -> Result<bool> {
        Ok(self.operation.undone)
    }

    fn files(&self) -> Result<Vec<LoggedFile>> {
        if self.is_noted {
            return Ok(self.operation.files.clone());
        }
        let files = self.known_changes()?.unwrap_or_default().iter();
        Ok(files.map(|file| LoggedFile::Changed(file.summary())).collect())
    }

    fn diffs(&self) -> Result<Option<Vec<FileDiff>>> {
        let Some(files) = self.known_changes()? else { return Ok(Some(vec![FileDiff::default()])) };
        let diff = |file: &PlannedFile| FileDiff {
            shows: paths_of(file).cloned().collect(),
            text: Some(file.diff().to_owned()),
        };
        Ok(Some(files.iter().map(diff).collect()))
    }
}

impl Recorded for CommitRecord<'_> {
    fn request_hash(&self) -> Option<&str> {
        self.request_hash.as_deref()
    }

    fn first_reply(&self) -> FirstReply<'_> {
        if let Some(commit) = &self.commit {
            return FirstReply::PlannedOn(Box::new(self.reader.at(commit.revision.parent.clone())));
        }
        let unchanged =
            self.operation.commit.is_none().then(|| "the request changes nothing".to_owned());
        FirstReply::Stored { matches: Vec::new(), warnings: Vec::from_iter(unchanged) }
    }

    fn is_change_within(&self, root: &TreePath) -> Result<bool> {
        // A branch also holds the operations of the one that it started from.
        let is_own =
            self.commit.is_some() && self.operation.target == self.reader.commits.target.name();
        Ok(is_own
            && (root.is_root()
                || self.changes()?.iter().flat_map(paths_of).all(|it| it.is_inside(root))))
    }

    fn reversal(&self) -> Result<Reversal<'_>> {
        let files = self.changes()?.iter().map(|file| Done {
            path: file.path.clone(),
            old_path: file.from.as_ref().unwrap_or(&file.path).clone(),
            before: file.old_id().cloned().zip(file.before.as_ref().map(|blob| blob.mode)),
            after: file.new_id().cloned().zip(file.mode),
            is_sensitive: false,
            content: Box::new(file),
        });
        Ok(Reversal { files: files.collect(), folders: &[] })
    }
}

fn paths_of(file: &PlannedFile) -> impl Iterator<Item = &TreePath> {
    file.from.iter().chain([&file.path])
}

impl Content for &PlannedFile {
    fn before(&self) -> Option<Vec<u8>> {
        Some(self.old().to_vec())
    }

    fn after(&self) -> Option<Vec<u8>> {
        Some(self.to_vec())
    }

    fn backwards(&self, _len: usize) -> Option<Vec<Splice>> {
        Some(splice::between(&self.to_vec(), self.old().to_vec()))
    }
}
