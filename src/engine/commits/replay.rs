//! The first reply to a key again, from the commit that carries it.

use super::Commits;
use super::history::{Made, first};
use super::notes::{Note, Notes};
use super::snapshot::Reader;
use super::write::Work;
use crate::engine::keys::key_reused;
use crate::path::TreePath;
use crate::{FileChange, LoggedFile, Outcome, PlannedFile, Receipt, Result};

const UNREADABLE: &str = "what the operation's commit changed cannot be read here";

/// An operation that has landed, and its commit's text if it made one.
pub(super) struct Landed {
    pub receipt: Receipt,
    pub text: Option<String>,
    pub is_noted: bool,
}

impl<'a> Commits<'a> {
    /// Looks for the key among the commits from `tip` back to `known`, and then in the notes,
    /// which also remember a commit that is no longer on the branch.
    pub(super) fn replay(
        self,
        reader: &Reader<'_>,
        (tip, known): (Option<&'a str>, Option<&'a str>),
        (key, request): &(String, String),
        work: Work<'_>,
    ) -> Result<Option<Landed>> {
        let has_key = |made: &Made| Ok(made.message.key.as_ref().is_some_and(|it| it.0 == *key));
        let made = first(self.operations(tip, known), has_key)?;
        // The commits are enough for a caller whose state cannot be read.
        let note = Notes::read(self.engine).ok().and_then(|notes| {
            let is_used =
                |note: &Note| self.is_own(note) && note.operation.outcome == Outcome::Applied;
            notes.having("key", key).find(is_used)
        });
        let made = made.or_else(|| self.made_as(note.as_ref()?.operation.commit.as_deref()?));
        let is_noted = note.is_some();
        match (made, note) {
            (Some(Made { message, .. }), _)
                if message.key.as_ref().is_none_or(|it| it.1 != *request) =>
            {
                Err(key_reused(&message.operation))
            }
            (Some(made), _) => {
                let receipt = Receipt {
                    id: Some(made.message.operation.clone()),
                    replayed: true,
                    undone: made.is_undone,
                    commit: Some(made.revision.id.clone()),
                    ..self.first_reply(reader, &made, work)?
                };
                Ok(Some(Landed { receipt, text: Some(made.message.text), is_noted }))
            }
            (None, Some(note)) if note.request.as_ref() != Some(request) => {
                Err(key_reused(&note.operation.id))
            }
            (None, Some(note)) => {
                Ok(Some(Landed { receipt: self.noted_reply(note), text: None, is_noted }))
            }
            (None, None) => Ok(None),
        }
    }

    /// No commit holds its matches and warnings, but the same request on its parent gives them.
    fn first_reply(self, reader: &Reader<'_>, made: &Made, work: Work<'_>) -> Result<Receipt> {
        let (Some(changes), root) = (made.known_changes(reader)?, self.root()) else {
            return Ok(Receipt { warnings: vec![UNREADABLE.to_owned()], ..Receipt::empty() });
        };
        let files: Vec<_> = changes.iter().map(|file| from_root(file.summary(), &root)).collect();
        let results = |files: &[FileChange]| -> Vec<_> {
            files.iter().map(|file| (file.path.clone(), file.after.clone())).collect()
        };
        let again = self.plan_work(reader.at(made.revision.parent.as_deref()), work);
        let again = again.ok().map(|plan| plan.receipt());
        Ok(again.filter(|it| results(&it.files) == results(&files)).unwrap_or_else(|| {
            let diff = self.shown(&changes).map(PlannedFile::diff).collect();
            Receipt { files, diff, ..Receipt::empty() }
        }))
    }

    /// For an operation that made no commit, or whose commit is gone.
    fn noted_reply(self, Note { operation, .. }: Note) -> Receipt {
        let files = operation.files.into_iter().filter_map(|file| match file {
            LoggedFile::Changed(change) => Some(from_root(change, &self.root())),
            _ => None,
        });
        let warning = match operation.commit {
            Some(_) => UNREADABLE,
            None => "the request changes nothing",
        };
        Receipt {
            id: Some(operation.id),
            replayed: true,
            files: files.collect(),
            warnings: vec![warning.to_owned()],
            commit: operation.commit,
            ..Receipt::empty()
        }
    }
}

fn from_root(change: FileChange, root: &TreePath) -> FileChange {
    let shown = |path: String| {
        let below = TreePath::parse(&path).ok().and_then(|path| path.below(root));
        below.map_or(path, |below| below.to_string())
    };
    FileChange { path: shown(change.path), from: change.from.map(shown), ..change }
}
