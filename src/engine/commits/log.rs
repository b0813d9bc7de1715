//! The log of a store of commits, and its operations' part in the work tree's log.

use std::collections::HashMap;

use jiff::Timestamp;

use super::Commits;
use super::history::Made;
use super::notes::{Note, Notes};
use super::snapshot::Reader;
use crate::engine::log::{changes_text, no_operation};
use crate::path::TreePath;
use crate::{
    Engine, LogFilter, LoggedFile, Operation, OperationKind, Outcome, PlannedFile, Result,
};

impl Commits<'_> {
    /// The operations among the commits, and between them those that made none.
    pub fn log(self, filter: &LogFilter) -> Result<Vec<Operation>> {
        let tip = self.target.tip()?;
        let path = filter.path.as_deref();
        let path = path.map(|path| Reader::new(self).at(tip.as_deref()).overlay().locate(path));
        let scope = self.root().then(&path.transpose()?.unwrap_or_default());
        let notes = Notes::read(self.engine)?;
        let own = notes.newest_first().filter(|note| self.is_own(note)).map(|note| note.operation);
        let (noted, others): (Vec<_>, Vec<_>) =
            own.zip(0_usize..).partition(|(it, _)| it.commit.is_some());
        let noted: HashMap<_, _> =
            noted.into_iter().map(|(it, age)| (it.commit.clone(), (it, age))).collect();
        let mut others =
            others.into_iter().filter(|(it, _)| passes(filter, &scope, it, || false)).peekable();
        let (mut commits, mut listed) = (self.operations(tip.as_deref(), None), Vec::new());
        let limit = filter.limit.unwrap_or(usize::MAX);
        while listed.len() < limit {
            let Some(made) = commits.next().transpose()? else { break };
            let (note, age) =
                noted.get(&Some(made.revision.id.clone())).map(|(it, age)| (it, age)).unzip();
            let mut operation = logged(&made, note);
            // Several can fall in one millisecond, so the order of the notes decides where it can.
            let is_newer = |(other, its_age): &(Operation, usize)| {
                age.map_or(other.time > operation.time, |age| its_age < age)
            };
            listed.extend(std::iter::from_fn(|| Some(others.next_if(is_newer)?.0)));
            if !filter.passes_record(&operation) {
                continue;
            }
            let must_read = note.is_none() || filter.search.is_some();
            let files = if must_read { made.known_changes(&Reader::new(self))? } else { None };
            if let Some(files) = &files {
                operation.files = summaries(files);
            }
            let is_in_files = || self.mentions(files.as_deref().unwrap_or_default(), filter);
            listed.extend(passes(filter, &scope, &operation, is_in_files).then_some(operation));
        }
        Ok(listed.into_iter().chain(others.map(|(it, _)| it)).take(limit).collect())
    }

    pub fn operation(self, id: &str) -> Result<Operation> {
        let (tip, notes) = (self.target.tip()?, Notes::read(self.engine)?);
        let note = notes.having("id", id).find(|note| self.is_own(note)).map(|note| note.operation);
        let off_the_branch = || self.made_as(note.as_ref()?.commit.as_deref()?);
        let Some(made) = self.by_id(tip.as_deref(), id)?.or_else(off_the_branch) else {
            let note = note.ok_or_else(|| no_operation(id))?;
            return Ok(Operation {
                diff: Some(String::new()),
                expired: note.commit.is_some(),
                ..note
            });
        };
        let operation = logged(&made, note.as_ref());
        let Some(files) = made.known_changes(&Reader::new(self))? else {
            return Ok(Operation { diff: Some(String::new()), expired: true, ..operation });
        };
        Ok(Operation {
            diff: Some(self.shown(&files).map(PlannedFile::diff).collect()),
            files: summaries(&files),
            ..operation
        })
    }

    /// Those of a commit's files whose text the host's present policy lets be shown.
    pub(super) fn shown(self, files: &[PlannedFile]) -> impl Iterator<Item = &PlannedFile> {
        let (shared, root) = (&self.engine.shared, self.root());
        files.iter().filter(move |file| {
            file.from.iter().chain([&file.path]).all(|path| shared.may_show(&root, path))
        })
    }

    fn mentions(self, files: &[PlannedFile], filter: &LogFilter) -> bool {
        let text = filter.search.as_deref().unwrap_or_default();
        self.shown(files).any(|file| changes_text(file.diff(), text))
    }
}

impl Engine {
    /// The operations that were sent from this work tree to stores of commits, newest first.
    pub(in crate::engine) fn log_of_other_targets(
        &self,
        filter: &LogFilter,
        scope: &TreePath,
    ) -> Result<Vec<Operation>> {
        let is_in_files = |note: &Note| {
            let engine = self.local_target_of(note)?;
            let commits = engine.commits()?;
            let made = commits.made_as(note.operation.commit.as_deref()?)?;
            Some(commits.mentions(&made.changes(&Reader::new(commits)).ok()?, filter))
        };
        let notes = Notes::read(self)?;
        let passing = notes.newest_first().filter(|note| {
            passes(filter, scope, &note.operation, || is_in_files(note).unwrap_or(false))
        });
        Ok(passing.map(|note| note.operation).take(filter.limit.unwrap_or(usize::MAX)).collect())
    }

    /// One of those operations. A forge is not asked for its diff.
    pub(in crate::engine) fn operation_of_other_target(
        &self,
        id: &str,
    ) -> Result<Option<Operation>> {
        let notes = Notes::read(self)?;
        let Some(note) = notes.newest_first().find(|note| note.operation.id == id) else {
            return Ok(None);
        };
        let with_diff = self.local_target_of(&note).and_then(|engine| engine.operation(id).ok());
        Ok(with_diff.or(Some(note.operation)))
    }
}

/// An operation without its files, unless the note has them. Its time is finer there too.
fn logged(made: &Made, note: Option<&Operation>) -> Operation {
    let (message, undone) = (made.message.clone(), made.is_undone);
    let commit = Some(made.revision.id.clone());
    if let Some(note) = note {
        return Operation { undone, commit, ..note.clone() };
    }
    let time = Timestamp::try_from(made.revision.time).unwrap_or_default();
    Operation {
        id: message.operation,
        time: format!("{time:.3}"),
        agent: message.agent,
        kind: if message.undoes.is_some() { OperationKind::Undo } else { OperationKind::Apply },
        target: message.target,
        outcome: Outcome::Applied,
        reason: None,
        message: Some(message.text),
        key: message.key.map(|(key, _)| key),
        files: Vec::new(),
        undoes: message.undoes,
        undone,
        diff: None,
        expired: false,
        commit,
    }
}

fn summaries(files: &[PlannedFile]) -> Vec<LoggedFile> {
    files.iter().map(|file| LoggedFile::Changed(file.summary())).collect()
}

fn passes(
    filter: &LogFilter,
    scope: &TreePath,
    operation: &Operation,
    is_in_files: impl FnOnce() -> bool,
) -> bool {
    let is_in_scope = |path: &str| {
        TreePath::parse(path).is_ok_and(|path| path == *scope || path.is_inside(scope))
    };
    let touches_scope = |file: &LoggedFile| match file {
        LoggedFile::Changed(change) if change.from.as_deref().is_some_and(is_in_scope) => true,
        _ => is_in_scope(file.path()),
    };
    let is_in_message = |text| operation.message.as_ref().is_some_and(|it| it.contains(text));
    filter.passes_record(operation)
        && (scope.is_root() || operation.files.iter().any(touches_scope))
        && (filter.search.as_deref().is_none_or(is_in_message) || is_in_files())
}
