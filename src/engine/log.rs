//! Reading the history, and dropping its content.

use std::time::SystemTime;

use jiff::Timestamp;

use super::Engine;
use crate::Advice::ReadTheLog;
use crate::backend::commits::sent;
use crate::backend::{Access, FileDiff, Logged, Lookup, Snapshot};
use crate::error::refuse;
use crate::path::TreePath;
use crate::{LoggedFile, Operation, Outcome, Result};

/// After this many operations in a row from before `since`, the log stops looking. One would not
/// do, since a writer that waited for the lock, or a clock that was set back, breaks the order.
const MAX_OUT_OF_ORDER: usize = 256;

/// Which operations [`Engine::log`] lists. By default, all.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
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

crate::setters::setters!(LogFilter {
    with_agent(agent? impl Into<String>);
    with_path(path? impl Into<String>);
    with_since(since? SystemTime);
    with_until(until? SystemTime);
    with_outcome(outcome? Outcome);
    with_search(search? impl Into<String>);
    with_limit(limit? usize);
});

impl LogFilter {
    /// Whether the operation passes the filters that need none of its files.
    fn passes_record(&self, operation: &Operation) -> bool {
        (self.agent.is_none() || operation.agent == self.agent)
            && self.outcome.is_none_or(|wanted| wanted == operation.outcome)
            && !self.is_too_old(operation)
            && self.until.is_none_or(|until| time_of(operation) <= until)
    }

    fn is_too_old(&self, operation: &Operation) -> bool {
        self.since.is_some_and(|since| time_of(operation) < since)
    }
}

fn time_of(operation: &Operation) -> SystemTime {
    let since_1970 = |time: Timestamp| SystemTime::UNIX_EPOCH + time.as_duration().unsigned_abs();
    operation.time.parse().map_or(SystemTime::UNIX_EPOCH, since_1970)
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
    /// let filter = LogFilter::default().with_search("needle");
    /// assert_eq!(engine.log(&filter)?.pop().map(|operation| operation.id), receipt.id);
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn log(&self, filter: &LogFilter) -> Result<Vec<Operation>> {
        let snapshot = self.snapshot(Access::Read)?;
        let scope = self.scope(&*snapshot, filter.path.as_deref())?;
        let (mut own, mut sent) =
            (snapshot.operations()?.peekable(), self.sent_elsewhere()?.peekable());
        let (mut listed, mut too_old) = (Vec::new(), 0);
        while filter.limit != Some(listed.len()) && too_old < MAX_OUT_OF_ORDER {
            let other = sent.next_if(|other| match own.peek() {
                Some(Ok(next)) => other.operation().time > next.operation().time,
                next => next.is_none(),
            });
            let next = other.map(Ok).or_else(|| Some(own.next()?.map(|it| it as Box<dyn Logged>)));
            let Some(logged) = next.transpose()? else { break };
            let operation = logged.operation();
            too_old = if filter.is_too_old(&operation) { too_old + 1 } else { 0 };
            listed.extend(self.entry_if_wanted(&*logged, operation, filter, &scope)?);
        }
        Ok(listed)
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
        let snapshot = self.snapshot(Access::Read)?;
        let found: Option<Box<dyn Logged>> = match snapshot.find(Lookup::Any(id))? {
            Some(own) => Some(own),
            None => self.sent_elsewhere()?.find(|sent| sent.operation().id == id),
        };
        let Some(logged) = found else {
            refuse!(NoOperation, "no operation has the id {id}; {ReadTheLog}");
        };
        let (diff, is_whole) = self.shown_diff(&*logged)?.unzip();
        let (files, undone, expired) =
            (logged.files()?, logged.is_undone()?, is_whole == Some(false));
        Ok(Operation { files, undone, diff, expired, ..logged.operation() })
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
        if self.commits.is_some() {
            refuse!(Unsupported, "this target's text is in its commits, which are never rewritten");
        }
        let scope = self.scope(&*self.snapshot(Access::DryRun)?, path)?;
        self.local.write_guard(&self.monitor)?.journal.purge(&scope)
    }

    /// A request's path, or else the root, as a path from the top.
    fn scope(&self, snapshot: &dyn Snapshot, path: Option<&str>) -> Result<TreePath> {
        let path = path.map(|path| self.overlay(snapshot.files()?).locate(path)).transpose()?;
        Ok(self.backend().root().then(&path.unwrap_or_default()))
    }

    /// The operations that went from the engine's own files to other targets, if it is on those.
    fn sent_elsewhere(&self) -> Result<impl Iterator<Item = Box<dyn Logged + '_>>> {
        let sent = self.commits.is_none().then(|| sent::operations(&self.local)).transpose()?;
        Ok(sent.into_iter().flatten())
    }

    /// The operation's entry in the log, if it passes the filter. The cheapest checks come first.
    fn entry_if_wanted(
        &self,
        logged: &dyn Logged,
        operation: Operation,
        filter: &LogFilter,
        scope: &TreePath,
    ) -> Result<Option<Operation>> {
        if !filter.passes_record(&operation) {
            return Ok(None);
        }
        let is_in_scope =
            |path: &str| TreePath::parse(path).is_ok_and(|it| it == *scope || it.is_inside(scope));
        let touches_scope = |file: &LoggedFile| match file {
            LoggedFile::Changed(change) if change.from.as_deref().is_some_and(is_in_scope) => true,
            _ => is_in_scope(file.path()),
        };
        let files = logged.files()?;
        if !scope.is_root() && !files.iter().any(touches_scope) {
            return Ok(None);
        }
        if let Some(text) = filter.search.as_deref()
            && !operation.message.as_ref().is_some_and(|message| message.contains(text))
            && !self
                .shown_diffs(logged)?
                .iter()
                .flatten()
                .flatten()
                .any(|it| changes_text(it, text))
        {
            return Ok(None);
        }
        Ok(Some(Operation { files, undone: logged.is_undone()?, ..operation }))
    }

    /// The diff of each file that the host's present policy lets be shown, if it can still be read.
    fn shown_diffs(&self, logged: &dyn Logged) -> Result<Option<Vec<Option<String>>>> {
        let root = self.backend().root();
        let may_show =
            |diff: &FileDiff| diff.shows.iter().all(|path| self.local.may_show(root, path));
        Ok(logged.diffs()?.map(|all| all.into_iter().filter(may_show).map(|it| it.text).collect()))
    }

    /// Those diffs as one, and whether all of them could be read.
    pub(super) fn shown_diff(&self, logged: &dyn Logged) -> Result<Option<(String, bool)>> {
        Ok(self.shown_diffs(logged)?.map(|diffs| {
            let is_whole = diffs.iter().all(Option::is_some);
            (diffs.into_iter().flatten().collect(), is_whole)
        }))
    }
}

/// Whether one file's diff adds or removes a line with `text` in it.
fn changes_text(diff: &str, text: &str) -> bool {
    let hunks = diff.split('\n').skip_while(|line| !line.starts_with("@@"));
    hunks.filter_map(|line| line.strip_prefix(['-', '+'])).any(|line| line.contains(text))
}
