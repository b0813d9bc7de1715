//! A store of commits as one call finds it: planned on at its tip, which is then swapped.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::rc::Rc;

use sha2::{Digest, Sha256};

use super::message::Message;
use super::notes::{Note, Notes};
use super::recorded::CommitRecord;
use super::store::Draft;
use super::tree::{Reader, RevisionTree};
use super::{Commits, OperationCommit};
use crate::backend::journaled::Held;
use crate::backend::{Access, Files, Job, Lookup, Operations, Recorded, Snapshot, Written};
use crate::error::refuse;
use crate::journal::record::Record;
use crate::monitor::Monitor;
use crate::pair::Pair;
use crate::plan::Scope;
use crate::{
    ErrorType, FileChange, LoggedFile, Operation, OperationKind, Outcome, PlannedFile, Receipt,
    Result, Stage, ToolError,
};

pub(super) struct CommitSnapshot<'a> {
    commits: &'a Commits,
    access: Access,
    monitor: &'a Monitor,
    reader: Rc<Reader<'a>>,
    /// Both are fetched when first needed. The tip is `None` while the branch does not exist.
    tip: OnceCell<Result<Option<String>>>,
    /// The revision to plan on: the tip, or else where the branch would start.
    base: OnceCell<Result<RevisionTree<'a>>>,
    /// The base of the last attempt, whose history need not be searched for the key again.
    lost_on: Option<String>,
    lost_races: u32,
    /// The text of the commit that the operation has made, in this call or in an earlier one.
    landed: Cell<Option<String>>,
    is_noted: Cell<bool>,
    lock: Option<Box<dyn Held + 'a>>,
}

impl<'a> CommitSnapshot<'a> {
    pub fn open(commits: &'a Commits, access: Access, monitor: &'a Monitor) -> Result<Self> {
        // Writers on one machine take turns, which spares them the races and their leftovers.
        let lock =
            (access == Access::Write && commits.holds_lock).then(|| commits.local.lock(monitor));
        let (reader, lock) = (Reader::new(commits), lock.transpose()?);
        let (tip, base, lost_on, lost_races, landed, is_noted) = Default::default();
        Ok(Self {
            commits,
            access,
            monitor,
            reader,
            tip,
            base,
            lost_on,
            lost_races,
            landed,
            is_noted,
            lock,
        })
    }

    fn tip(&self) -> Result<Option<String>> {
        self.tip.get_or_init(|| self.commits.target.tip()).clone()
    }

    fn base(&self) -> Result<&RevisionTree<'a>> {
        let revision =
            || self.tip()?.map_or_else(|| self.commits.extras.start(), |tip| Ok(Some(tip)));
        self.base.get_or_init(|| Ok(self.reader.at(revision()?))).as_ref().map_err(Clone::clone)
    }

    fn message(&self, job: &Job<'_>) -> Message {
        let (root, target, record) = (&self.commits.root, self.commits.target.name(), &job.record);
        let key = record.key.clone().map(|keyed| (keyed.key, keyed.request));
        // A retry must send a server the same bytes, so a key decides the id.
        let derived = key.as_ref().map(|(key, request)| {
            let named = serde_json::json!([target, key, request]).to_string();
            format!("{:.16}", hex::encode(Sha256::digest(named)))
        });
        let moves =
            job.plan.files.iter().filter_map(|file| Some((file.from.as_ref()?, &file.path)));
        Message {
            text: job.commit_text(root).trim().to_owned(),
            operation: derived.unwrap_or_else(|| record.id.clone()),
            target,
            agent: record.agent.clone(),
            key,
            undoes: record.undoes.clone(),
            moves: moves.map(|(from, to)| (root.then(from), root.then(to))).collect(),
        }
    }

    fn note(&self, record: &Record, receipt: Option<&Receipt>) -> Note {
        let Commits { target, extras, place, root, .. } = self.commits;
        let operation = match receipt {
            Some(receipt) => {
                let from_top = |path: &str| {
                    if root.is_root() { path.to_owned() } else { format!("{root}/{path}") }
                };
                let files = receipt.files.iter().map(|file| {
                    let (path, from) = (from_top(&file.path), file.from.as_deref().map(from_top));
                    LoggedFile::Changed(FileChange { path, from, ..file.clone() })
                });
                let (id, commit) = (receipt.id.clone().unwrap_or_default(), receipt.commit.clone());
                Operation {
                    id,
                    commit,
                    files: files.collect(),
                    ..record.operation(target.name(), Outcome::Applied)
                }
            }
            None => {
                let files =
                    record.named.iter().map(|path| LoggedFile::Named { path: path.to_string() });
                Operation {
                    files: files.collect(),
                    ..record.operation(target.name(), Outcome::Refused)
                }
            }
        };
        let request = record.key.as_ref().map(|keyed| keyed.request.clone());
        Note { operation, place: place.clone(), request, token_hash: extras.token_hash() }
    }
}

impl Snapshot for CommitSnapshot<'_> {
    fn ready(&self) -> Result<Vec<String>> {
        self.base()?;
        if self.access != Access::Read {
            return self.commits.extras.ready(self.access == Access::DryRun).map(|()| Vec::new());
        }
        let name = self.commits.target.name();
        let is_missing =
            || format!("{name} does not exist yet, so this shows what it would start with");
        Ok(Vec::from_iter(self.tip()?.is_none().then(is_missing)))
    }

    fn files(&self) -> Result<&dyn Files> {
        Ok(self.base()?)
    }

    fn changes(&self, revision: Option<&str>, scope: &mut Scope<'_>) -> Result<Vec<PlannedFile>> {
        let old = match revision {
            Some(name) => self.commits.files_at(name)?,
            None => self.reader.at(self.commits.extras.start()?),
        };
        super::compare::within(Pair::new(&old, self.base()?), scope)
    }

    fn find(&self, lookup: Lookup<'_>) -> Result<Option<Box<dyn Recorded + '_>>> {
        let commits = self.commits;
        let (from, known) = match lookup {
            Lookup::Any(_) => (self.tip()?, None),
            Lookup::Applied(_) => (self.base()?.revision.clone(), None),
            Lookup::Key(_) => (self.base()?.revision.clone(), self.lost_on.as_deref()),
        };
        let is_it = |found: &OperationCommit| match lookup {
            Lookup::Any(id) | Lookup::Applied(id) => {
                found.message.operation == id || found.revision.id == id
            }
            Lookup::Key(key) => found.message.key.as_ref().is_some_and(|it| it.0 == key),
        };
        let mut operations = commits.operations(from.as_deref(), known, self.monitor);
        let commit = operations.find(|found| found.as_ref().map_or(true, is_it)).transpose()?;
        // The notes also remember a refusal, and a commit that is no longer on the branch.
        let note = match lookup {
            Lookup::Applied(_) => None,
            Lookup::Any(id) => {
                Notes::read(&commits.local)?.having("id", id).find(|it| commits.is_own(it))
            }
            // The commits are enough for a caller whose state cannot be read.
            Lookup::Key(key) => Notes::with_key(
                &commits.local,
                &commits.target.name(),
                commits.place.as_deref(),
                key,
            ),
        };
        let commit = commit.or_else(|| commits.commit_of(note.as_ref()?));
        if let Lookup::Key(_) = lookup {
            let exists = self.tip()?.is_some();
            self.landed.set(commit.as_ref().filter(|_| exists).map(|it| it.message.text.clone()));
            self.is_noted.set(note.is_some());
        }
        Ok(CommitRecord::new(self.reader.clone(), commit, note).map(|it| Box::new(it) as _))
    }

    /// The operations among the commits, and between them those that made none.
    fn operations(&self) -> Result<Operations<'_>> {
        let commits = self.commits;
        let (own, unreadable) = match Notes::read(&commits.local) {
            Ok(notes) => {
                (Vec::from_iter(notes.newest_first().filter(|it| commits.is_own(it))), None)
            }
            // It comes last, since an undo needs only the commits.
            Err(error) => (Vec::new(), Some(error)),
        };
        let (noted, others): (Vec<_>, Vec<_>) =
            own.into_iter().zip(0_usize..).partition(|(note, _)| note.operation.commit.is_some());
        let mut noted: HashMap<_, _> =
            noted.into_iter().map(|it| (it.0.operation.commit.clone(), it)).collect();
        let mut others = others.into_iter().peekable();
        let mut made = commits.operations(self.tip()?.as_deref(), None, self.monitor).peekable();
        let merged = std::iter::from_fn(move || {
            // Several can fall in one millisecond, so the order of the notes decides where it can.
            let is_newer = |(other, its_age): &(Note, usize)| match made.peek() {
                Some(Ok(next)) => match noted.get(&Some(next.revision.id.clone())) {
                    Some((_, age)) => its_age < age,
                    None => other.operation.time > next.operation().time,
                },
                next => next.is_none(),
            };
            let (note, commit) = match others.next_if(is_newer) {
                Some(other) => (Some(other), None),
                None => match made.next()? {
                    Ok(commit) => (noted.remove(&Some(commit.revision.id.clone())), Some(commit)),
                    Err(error) => return Some(Err(error)),
                },
            };
            // Each has a reader of its own, or a long log would keep every file in memory.
            let record =
                CommitRecord::new(Reader::new(commits), commit, note.map(|(note, _)| note));
            record.map(|it| Ok(Box::new(it) as _))
        });
        Ok(Box::new(merged.chain(unreadable.map(Err))))
    }

    fn write(&mut self, job: &Job<'_>) -> Result<Option<Written>> {
        let (Commits { target, root, .. }, plan) = (self.commits, job.plan);
        let (message, parent) = (self.message(job), self.base()?.revision.clone());
        if message.text.contains('\0') {
            refuse!(Malformed, "a commit message cannot hold a NUL");
        }
        let files: Cow<'_, [_]> = match root.is_root() {
            true => Cow::Borrowed(&plan.files),
            false => plan.files.iter().map(|file| file.below(root)).collect(),
        };
        let draft = Draft {
            parent: parent.as_deref(),
            message: &message.print(),
            files: &files,
            is_new: self.tip()?.is_none(),
            is_dry_run: self.access != Access::Write,
            key: message.key.as_ref().map(|(key, _)| key.as_str()),
            lost_races: self.lost_races,
        };
        let mut commit = None;
        if !files.is_empty() {
            target.check(&draft)?;
        }
        if !files.is_empty() && !draft.is_dry_run {
            self.monitor.step(Stage::Writing, 0, files.len())?;
            commit = target.commit(&draft)?;
            if commit.is_none() {
                (self.tip, self.base) = Default::default();
                (self.lost_on, self.lost_races) = (parent, self.lost_races + 1);
                return Ok(None);
            }
            // It is too late to cancel.
            let _ = self.monitor.step(Stage::Writing, files.len(), files.len());
            self.landed.set(Some(message.text));
        }
        Ok(Some(Written { id: message.operation, commit, ..Written::default() }))
    }

    fn finish(mut self: Box<Self>, record: Record, result: Result<Receipt>) -> Result<Receipt> {
        let local = &self.commits.local;
        let mut noted = Ok(());
        if result.is_err() || !self.is_noted.get() {
            // What has happened goes on record even if the call was cancelled meanwhile.
            let lock = self.lock.take().map_or_else(|| local.lock(&Monitor::default()), Ok);
            noted = lock
                .and_then(|_lock| Notes::append(local, &self.note(&record, result.as_ref().ok())));
        }
        self.lock = None;
        let key = record.key.as_ref().map(|keyed| &keyed.key);
        let mut receipt = result.map_err(|error| match key {
            Some(key) if error.error_type() == ErrorType::Transient => error.with_key(key),
            _ => error,
        })?;
        receipt.warnings.extend(noted.err().map(|error| {
            format!("only this target's own log will list the operation: {}", error.message())
        }));
        if let Some(text) = self.landed.take() {
            let finished = self.commits.extras.finish(&mut receipt, &text);
            finished.map_err(|error| unfinished(error, &receipt, &record).with_data("key", key))?;
        }
        Ok(receipt)
    }
}

/// A failure after the commit, which the caller must not take for a refusal.
fn unfinished(error: ToolError, receipt: &Receipt, record: &Record) -> ToolError {
    let advice = match record.kind() {
        OperationKind::Undo => "",
        _ => "; the same request with `data.key` as its key finishes the rest",
    };
    let commit = receipt.commit.as_deref().unwrap_or_default();
    let message = format!("the change is committed as {commit}, but {}{advice}", error.message());
    let (reason, is_recoverable) = (error.reason(), error.is_recoverable());
    let error = error.recast(reason, message).with_recoverable(is_recoverable);
    error.with_commit(commit).with_data("operation", &receipt.id)
}
