//! An operation in the journal, as the engine logs, replays and undoes it.

use std::rc::Rc;

use crate::backend::{FileDiff, FirstReply, Logged, Recorded, Reversal};
use crate::journal::Journal;
use crate::journal::record::{FileRecord, MatchRecord, Record, Shortcut, State};
use crate::path::TreePath;
use crate::plan::{Content, Done};
use crate::text::splice::Splice;
use crate::{FileChange, LoggedFile, Operation, Outcome, Result};

pub(super) struct JournalRecord<'s, 'j> {
    pub journal: &'s Journal<'j>,
    pub target: &'static str,
    pub record: Rc<Record>,
    pub outcome: Outcome,
}

impl Logged for JournalRecord<'_, '_> {
    fn operation(&self) -> Operation {
        self.record.operation(self.target.to_owned(), self.outcome)
    }

    fn is_undone(&self) -> Result<bool> {
        Ok(self.outcome == Outcome::Applied && self.journal.is_undone(&self.record.id)?)
    }

    fn files(&self) -> Result<Vec<LoggedFile>> {
        let changed = self.record.files.iter().map(|file| {
            LoggedFile::Changed(FileChange {
                path: file.path.to_string(),
                change: file.change(),
                from: file.from.as_ref().map(TreePath::to_string),
                before: file.before.as_ref().map(|state| state.id.clone()),
                after: file.after.as_ref().map(|state| state.id.clone()),
                added: file.added,
                removed: file.removed,
            })
        });
        let named =
            self.record.named.iter().map(|path| LoggedFile::Named { path: path.to_string() });
        Ok(changed.chain(named).collect())
    }

    fn diffs(&self) -> Result<Option<Vec<FileDiff>>> {
        let diffs = self.record.files.iter().map(|file| {
            let paths = file.from.iter().chain([&file.path]).filter(|_| !file.sensitive);
            FileDiff { shows: paths.cloned().collect(), text: self.journal.diff(file) }
        });
        Ok(Some(diffs.collect()))
    }
}

impl Recorded for JournalRecord<'_, '_> {
    fn request_hash(&self) -> Option<&str> {
        self.record.key.as_ref().map(|keyed| keyed.request.as_str())
    }

    fn first_reply(&self) -> FirstReply<'_> {
        let (matches, warnings) =
            self.record.key.clone().map(|it| (it.matches, it.warnings)).unwrap_or_default();
        FirstReply::Stored {
            matches: matches.into_iter().filter_map(MatchRecord::known).collect(),
            warnings,
        }
    }

    fn is_change_within(&self, root: &TreePath) -> Result<bool> {
        let record = &self.record;
        // A switch or a new branch is the whole work tree's business.
        let is_for_all = record
            .git
            .as_ref()
            .is_some_and(|git| !git.is_commit && (git.is_switch() || git.branch.is_some()));
        Ok(record.is_a_change()
            && record.paths().all(|path| path.is_inside(root))
            && (root.is_root() || !is_for_all))
    }

    fn reversal(&self) -> Result<Reversal<'_>> {
        let state =
            |state: &Option<State>| state.as_ref().map(|state| (state.id.clone(), state.mode));
        let files = self.record.files.iter().map(|file| Done {
            path: file.path.clone(),
            old_path: file.old_path().clone(),
            before: state(&file.before),
            after: state(&file.after),
            is_sensitive: file.sensitive,
            content: Box::new((self.journal, file)),
        });
        Ok(Reversal { files: files.collect(), folders: &self.record.folders })
    }

    fn shortcut(&self) -> Option<&Shortcut> {
        self.record.shortcut.as_ref()
    }
}

impl Content for (&Journal<'_>, &FileRecord) {
    fn before(&self) -> Option<Vec<u8>> {
        self.0.before(self.1)
    }

    fn after(&self) -> Option<Vec<u8>> {
        self.0.after(self.1)
    }

    fn backwards(&self, len: usize) -> Option<Vec<Splice>> {
        self.0.splices(self.1, true, len)
    }
}
