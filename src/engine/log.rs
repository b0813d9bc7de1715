//! Reading the history, and dropping its content.

use std::time::SystemTime;

use jiff::Timestamp;

use super::Engine;
use crate::error::refuse;
use crate::journal::Journal;
use crate::journal::record::{FileRecord, Record};
use crate::path::TreePath;
use crate::{FileChange, LoggedFile, Operation, Outcome, Reason, Result, ToolError};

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

impl LogFilter {
    /// Whether the operation passes the filters that need none of its files.
    pub(super) fn passes_record(&self, operation: &Operation) -> bool {
        let since_1970 =
            |time: Timestamp| SystemTime::UNIX_EPOCH + time.as_duration().unsigned_abs();
        let time = || operation.time.parse().map_or(SystemTime::UNIX_EPOCH, since_1970);
        (self.agent.is_none() || operation.agent == self.agent)
            && self.outcome.is_none_or(|wanted| wanted == operation.outcome)
            && self.since.is_none_or(|since| time() >= since)
            && self.until.is_none_or(|until| time() <= until)
    }
}

impl Engine {
    /// The operations within the root, newest first, refusals included.
    ///
    /// A work tree's log also lists those that were sent from it to an [`at`](Self::at) target.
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
        if let Some(commits) = self.commits() {
            return commits.log(filter);
        }
        self.recover_for_reading()?;
        let (journal, scope) = (self.journal()?, self.scope(filter.path.as_deref())?);
        let mut operations = Vec::new();
        for finished in journal.newest_first() {
            if filter.limit == Some(operations.len()) {
                break;
            }
            let (outcome, record) = finished.map(|finished| (finished.outcome, finished.record))?;
            let passes = (scope.is_root()
                || record.paths().any(|path| *path == scope || path.is_inside(&scope)))
                && filter.passes_record(&Operation::new(&record, String::new(), outcome))
                && filter
                    .search
                    .as_deref()
                    .is_none_or(|text| self.mentions(&journal, &record, text));
            if passes {
                operations.push(self.logged(&journal, record, outcome)?);
            }
        }
        let mut others = self.log_of_other_targets(filter, &scope)?.into_iter().peekable();
        let mut all = Vec::new();
        for operation in operations {
            all.extend(std::iter::from_fn(|| others.next_if(|other| other.time > operation.time)));
            all.push(operation);
        }
        Ok(all.into_iter().chain(others).take(filter.limit.unwrap_or(usize::MAX)).collect())
    }

    /// One operation, with its diff.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("f", "a\n")])?;
    /// let receipt = engine.apply(&gixedit::Edit::append("f", "b").into())?;
    /// assert_eq!(engine.operation(&receipt.id.unwrap())?.diff, Some(receipt.diff));
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn operation(&self, id: &str) -> Result<Operation> {
        if let Some(commits) = self.commits() {
            return commits.operation(id);
        }
        self.recover_for_reading()?;
        let journal = self.journal()?;
        let (record, outcome) = match journal.by_id(id)? {
            Some(record) => (Record::clone(&record), Outcome::Applied),
            None => match journal
                .newest_first()
                .find(|found| found.as_ref().map_or(true, |found| found.record.id == id))
            {
                Some(found) => found.map(|found| (found.record, found.outcome))?,
                None => return self.operation_of_other_target(id)?.ok_or_else(|| no_operation(id)),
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
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("f", "a\n")])?;
    /// engine.apply(&gixedit::Edit::append("f", "b").into())?;
    /// assert!(engine.purge(Some("f"))? > 0);
    /// assert_eq!(engine.undo(None).unwrap_err().reason(), gixedit::Reason::Expired);
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn purge(&self, path: Option<&str>) -> Result<u64> {
        if self.attached.is_some() {
            refuse!(Unsupported, "this target's text is in its commits, which are never rewritten");
        }
        self.take_turn()?.journal.purge(&self.scope(path)?)
    }

    /// A request's path, or else the root, as a path from the top.
    fn scope(&self, path: Option<&str>) -> Result<TreePath> {
        let path = path.map(|path| self.overlay().locate(path)).transpose()?;
        Ok(self.shared.target.root().then(&path.unwrap_or_default()))
    }

    fn may_show(&self, file: &FileRecord) -> bool {
        let root = self.shared.target.root();
        [&file.path, file.old_path()].iter().all(|path| self.shared.may_show(root, path))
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
        record.message.as_ref().is_some_and(|message| message.contains(text))
            || record
                .files
                .iter()
                .filter(|file| self.may_show(file))
                .filter_map(|file| journal.diff(file))
                .any(|diff| changes_text(&diff, text))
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
            ..Operation::new(&record, self.shared.target.name().to_owned(), outcome)
        })
    }
}

pub(super) fn no_operation(id: &str) -> ToolError {
    ToolError::new(Reason::NoOperation, format!("no operation has the id {id}; `log` lists them"))
}

/// Whether one file's diff adds or removes a line with `text` in it.
pub(super) fn changes_text(diff: &str, text: &str) -> bool {
    let hunks = diff.split('\n').skip_while(|line| !line.starts_with("@@"));
    hunks.filter_map(|line| line.strip_prefix(['-', '+'])).any(|line| line.contains(text))
}

impl Operation {
    /// A record without its files.
    pub(super) fn new(record: &Record, target: String, outcome: Outcome) -> Self {
        Self {
            id: record.id.clone(),
            time: format!("{:.3}", record.time),
            agent: record.agent.clone(),
            kind: record.kind(),
            target,
            outcome,
            reason: record.refusal.as_ref().and_then(|reason| reason.known()),
            message: record.message.clone(),
            key: record.key.as_ref().map(|keyed| keyed.key.clone()),
            files: Vec::new(),
            undoes: record.undoes.clone(),
            undone: false,
            diff: None,
            expired: false,
            commit: record.git.as_ref().and_then(|git| git.commit()),
        }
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
