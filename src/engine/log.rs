//! Reading the history, and dropping its content.

use std::time::SystemTime;

use super::Engine;
use crate::error::refuse;
use crate::journal::Journal;
use crate::journal::record::{FileRecord, Record};
use crate::path::TreePath;
use crate::{FileChange, LoggedFile, Operation, Outcome, Result};

/// Which operations [`Engine::log`] lists. By default, all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LogFilter {
    /// Only this agent's.
    pub agent: Option<String>,
    /// Only those that changed or named this file, or one in this folder. Spelled as in a request.
    pub path: Option<String>,
    /// Only those at or after this time.
    pub since: Option<SystemTime>,
    /// Only those at or before this time.
    pub until: Option<SystemTime>,
    /// Only those that ended so.
    pub outcome: Option<Outcome>,
    /// Only those with this text in their message, or in a line that they added or removed.
    pub search: Option<String>,
    /// Only the newest this many of those that pass the other filters.
    pub limit: Option<usize>,
}

impl Engine {
    /// The operations within the root, newest first, refusals included.
    ///
    /// ```
    /// use gixedit::{Edit, Engine, LogFilter};
    ///
    /// let engine = Engine::in_memory([("f", "a\n")])?;
    /// let receipt = engine.apply(&Edit::append("f", "needle").into())?;
    /// engine.apply(&Edit::append("f", "hay").into())?;
    /// let mut filter = LogFilter::default();
    /// filter.search = Some("needle".into());
    /// assert_eq!(engine.log(&filter)?.pop().map(|operation| operation.id), receipt.id);
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn log(&self, filter: &LogFilter) -> Result<Vec<Operation>> {
        self.recover_for_reading()?;
        let (journal, scope) = (self.journal()?, self.scope(filter.path.as_deref())?);
        let mut operations = Vec::new();
        for finished in journal.newest_first() {
            if filter.limit == Some(operations.len()) {
                break;
            }
            let (outcome, record) = finished.map(|finished| (finished.outcome, finished.record))?;
            let time = SystemTime::UNIX_EPOCH + record.time.as_duration().unsigned_abs();
            let passes = (scope.is_root()
                || record.paths().any(|path| *path == scope || path.is_inside(&scope)))
                && (filter.agent.is_none() || record.agent == filter.agent)
                && filter.outcome.is_none_or(|wanted| wanted == outcome)
                && filter.since.is_none_or(|since| time >= since)
                && filter.until.is_none_or(|until| time <= until)
                && filter
                    .search
                    .as_deref()
                    .is_none_or(|text| self.mentions(&journal, &record, text));
            if passes {
                operations.push(self.logged(&journal, record, outcome)?);
            }
        }
        Ok(operations)
    }

    /// One operation, with its diff.
    pub fn operation(&self, id: &str) -> Result<Operation> {
        self.recover_for_reading()?;
        let journal = self.journal()?;
        let (record, outcome) = match journal.by_id(id)? {
            Some(record) => (Record::clone(&record), Outcome::Applied),
            None => match journal
                .newest_first()
                .find(|found| found.as_ref().map_or(true, |found| found.record.id == id))
            {
                Some(found) => found.map(|found| (found.record, found.outcome))?,
                None => refuse!(NoOperation, "no operation has the id {id}; `log` lists them"),
            },
        };
        let (diff, is_whole) = self.shown_diff(&journal, &record);
        Ok(Operation {
            diff: Some(diff),
            expired: !is_whole,
            ..self.logged(&journal, record, outcome)?
        })
    }

    /// Drops the stored text of a file or folder, or of the whole root, and gives its size in
    /// bytes.
    ///
    /// The operations stay in the log, but undoing one that needs that text is `expired`.
    pub fn purge(&self, path: Option<&str>) -> Result<u64> {
        self.take_turn()?.journal.purge(&self.scope(path)?)
    }

    /// A request's path, or else the root, as a path from the top.
    fn scope(&self, path: Option<&str>) -> Result<TreePath> {
        let path = path.map(|path| self.overlay().locate(path)).transpose()?;
        Ok(self.shared.target.root().then(&path.unwrap_or_default()))
    }

    /// Whether the host's present policy lets a recorded file's text be shown.
    fn may_show(&self, file: &FileRecord) -> bool {
        let policy = &self.shared.policy;
        [&file.path, file.old_path()].iter().all(|path| {
            path.below(self.shared.target.root())
                .is_some_and(|path| policy.check(&path).is_ok() && !policy.sensitive.covers(&path))
        })
    }

    /// An operation's diff without the files that may not be shown, and whether none was dropped.
    pub(super) fn shown_diff(&self, journal: &Journal<'_>, record: &Record) -> (String, bool) {
        // The diff of a file that was sensitive at the time holds no text.
        let diffs = record
            .files
            .iter()
            .filter(|file| file.sensitive || self.may_show(file))
            .map(|file| journal.diff(file));
        diffs.fold((String::new(), true), |(all, is_whole), diff| {
            (all + diff.as_deref().unwrap_or_default(), is_whole && diff.is_some())
        })
    }

    fn mentions(&self, journal: &Journal<'_>, record: &Record, text: &str) -> bool {
        let changes_it = |diff: String| {
            let hunks = diff.split('\n').skip_while(|line| !line.starts_with("@@"));
            hunks.filter_map(|line| line.strip_prefix(['-', '+'])).any(|line| line.contains(text))
        };
        record.message.as_ref().is_some_and(|message| message.contains(text))
            || record
                .files
                .iter()
                .filter(|file| self.may_show(file))
                .filter_map(|file| journal.diff(file))
                .any(changes_it)
    }

    fn logged(&self, journal: &Journal<'_>, record: Record, outcome: Outcome) -> Result<Operation> {
        let changed = record
            .files
            .iter()
            .map(|file| LoggedFile::Changed(FileChange::recorded(file, &TreePath::default())));
        let named = record.named.iter().map(|path| LoggedFile::Named { path: path.to_string() });
        Ok(Operation {
            files: changed.chain(named).collect(),
            undone: outcome == Outcome::Applied && journal.is_undone(&record.id)?,
            id: record.id,
            time: format!("{:.3}", record.time),
            agent: record.agent,
            kind: record.kind,
            target: self.shared.target.name().to_owned(),
            outcome,
            reason: record.refusal,
            message: record.message,
            key: record.key.map(|keyed| keyed.key),
            undoes: record.undoes,
            diff: None,
            expired: false,
            commit: None,
        })
    }
}

impl FileChange {
    /// A recorded change, with its paths from `root`.
    pub(super) fn recorded(file: &FileRecord, root: &TreePath) -> Self {
        let shown = |path: &TreePath| path.below(root).as_ref().unwrap_or(path).to_string();
        Self {
            path: shown(&file.path),
            change: file.change(),
            from: file.from.as_ref().map(shown),
            before: file.before.as_ref().map(|state| state.id.clone()),
            after: file.after.as_ref().map(|state| state.id.clone()),
            added: file.added,
            removed: file.removed,
        }
    }
}
