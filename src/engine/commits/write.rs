//! One operation on a store of commits: plan on the tip, swap it, and start again if it moved.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use super::Commits;
use super::message::{Message, describe};
use super::notes::{Note, Notes};
use super::replay::Landed;
use super::snapshot::{Reader, Snapshot};
use crate::engine::turn::MAX_NAMED;
use crate::error::refuse;
use crate::journal::record::Record;
use crate::path::TreePath;
use crate::target::Draft;
use crate::{
    Buffers, ErrorType, FileChange, LoggedFile, Operation, OperationKind, Outcome, Plan, Reason,
    Receipt, Request, Result, Stage, ToolError,
};

/// Each lost race is another writer's success, so this only stops a store that never accepts.
const MAX_LOST_RACES: u32 = 10_000;

#[derive(Clone, Copy)]
pub(in crate::engine) enum Work<'a> {
    Request(&'a Request),
    Plan(&'a Plan),
    Undo(Option<&'a str>),
}

/// An operation in progress.
struct Attempt<'a> {
    work: Work<'a>,
    options: &'a Request,
    record: Record,
    /// The request's own key or a fresh one, and the hash of the request.
    key: Option<(String, String)>,
    /// The tip that it was last planned on.
    tip: Option<String>,
}

impl Commits<'_> {
    pub fn write(self, work: Work<'_>) -> Result<Receipt> {
        let (none, engine) = (Request::default(), self.engine);
        let (options, key, kind) = match work {
            Work::Request(request) => (request, self.key_of(request), OperationKind::Apply),
            Work::Plan(plan) => (&plan.request, plan.key.clone(), plan.kind()),
            Work::Undo(_) => (&none, None, OperationKind::Undo),
        };
        let key = key.or_else(|| Some((self.extras.fresh_key()?, String::new())));
        let record = engine.record(kind, options);
        let mut attempt = Attempt { work, options, record, key, tip: None };
        let reader = Reader::new(self);
        if options.dry_run {
            return self.land(&reader, &mut attempt).map(|it| Receipt { id: None, ..it.receipt });
        }
        engine.shared.check_writable()?;
        // Writers on one machine take turns, which spares them the races and their leftovers.
        let take_turn =
            || engine.shared.target.lock(engine.shared.config.lock_timeout, &engine.monitor);
        let turn = self.takes_turns.then(take_turn).transpose()?;
        let result = self.land(&reader, &mut attempt);
        let note = self.note(&reader, &attempt, &result);
        let append = if turn.is_some() { Notes::append } else { Notes::lock_and_append };
        let noted = note.map_or(Ok(()), |note| append(engine, &note));
        drop(turn);
        let with_key = |error: ToolError| match &attempt.key {
            Some((key, _)) if error.error_type() == ErrorType::Transient => {
                error.with_data("key", key)
            }
            _ => error,
        };
        let Landed { mut receipt, text, .. } = result.map_err(with_key)?;
        receipt.warnings.extend(noted.err().map(|error| {
            format!("only this target's own log will list the operation: {}", error.message())
        }));
        if let Some(text) = text {
            self.extras
                .finish(&mut receipt, &text)
                .map_err(|it| unfinished(it, &receipt, &attempt))?;
        }
        Ok(receipt)
    }

    fn land(self, reader: &Reader<'_>, attempt: &mut Attempt<'_>) -> Result<Landed> {
        let Attempt { work, options, .. } = *attempt;
        if options.message.as_ref().is_some_and(|message| message.contains('\0')) {
            refuse!(Malformed, "a commit message cannot hold a NUL");
        }
        for lost_races in 0..MAX_LOST_RACES {
            let (tip, is_new) = self.tip_or_start()?;
            let known = std::mem::replace(&mut attempt.tip, tip.clone());
            // A fresh key can only be in a commit that an attempt thought lost.
            if let Some(key) =
                attempt.key.as_ref().filter(|_| options.key.is_some() || lost_races > 0)
                && let Some(mut first) =
                    self.replay(reader, (tip.as_deref(), known.as_deref()), key, work)?
            {
                first.receipt.replayed = options.key.is_some();
                first.text = first.text.filter(|_| !is_new);
                return Ok(first);
            }
            self.extras.ready(options.dry_run)?;
            let plan = self.plan_work(reader.at(tip.as_deref()), work)?;
            attempt.record.undoes.clone_from(&plan.undoes);
            let message = self.message(attempt, &plan);
            let draft = Draft {
                parent: tip.as_deref(),
                message: &message.print(),
                files: &self.files_from_top(&plan),
                is_new,
                is_dry_run: options.dry_run,
                key: attempt.key.as_ref().map(|(key, _)| key.as_str()),
                lost_races,
            };
            let commit = match (plan.files.len(), options.dry_run) {
                (0, _) => None,
                (_, true) => self.target.check(&draft).map(|()| None)?,
                (total, false) => {
                    self.target.check(&draft)?;
                    self.engine.monitor.step(Stage::Writing, 0, total)?;
                    let Some(commit) = self.target.commit(&draft)? else { continue };
                    // It is too late to cancel.
                    let _ = self.engine.monitor.step(Stage::Writing, total, total);
                    Some(commit)
                }
            };
            let text = commit.as_ref().map(|_| message.text);
            let receipt = Receipt { id: Some(message.operation), commit, ..plan.receipt() };
            return Ok(Landed { receipt, text, is_noted: false });
        }
        refuse!(Stale, "the tip moved before each of {MAX_LOST_RACES} commits; nothing was written")
    }

    pub(super) fn plan_work<'w>(
        self,
        snapshot: Snapshot<'_>,
        work: Work<'w>,
    ) -> Result<Cow<'w, Plan>> {
        match work {
            Work::Request(request) => self.plan(snapshot, request, &Buffers::new()).map(Cow::Owned),
            Work::Plan(plan) => plan.revalidate(snapshot.overlay()).map(|_| Cow::Borrowed(plan)),
            Work::Undo(id) => self.plan_undo(snapshot, id).map(Cow::Owned),
        }
    }

    fn message(self, attempt: &Attempt<'_>, plan: &Plan) -> Message {
        let (root, target, record) = (self.root(), self.target.name(), &attempt.record);
        let text = record.message.as_deref().map(str::trim).filter(|text| !text.is_empty());
        // A retry must send a server the same bytes, so a key decides the id.
        let derived = attempt.key.as_ref().map(|(key, request)| {
            let named = serde_json::json!([target, key, request]).to_string();
            format!("{:.16}", hex::encode(Sha256::digest(named)))
        });
        let moves = plan.files.iter().filter_map(|file| Some((file.from.as_ref()?, &file.path)));
        Message {
            text: text.map_or_else(
                || describe(&plan.files, &root, plan.undoes.as_deref()),
                str::to_owned,
            ),
            operation: derived.unwrap_or_else(|| record.id.clone()),
            target,
            agent: record.agent.clone(),
            key: attempt.key.clone(),
            undoes: plan.undoes.clone(),
            moves: moves.map(|(from, to)| (root.then(from), root.then(to))).collect(),
        }
    }

    /// `None` if the operation is on record already.
    fn note(
        self,
        reader: &Reader<'_>,
        attempt: &Attempt<'_>,
        result: &Result<Landed>,
    ) -> Option<Note> {
        let (record, root) = (&attempt.record, self.root());
        let (key, request) = attempt.key.clone().unzip();
        let operation =
            Operation { key, ..Operation::new(record, self.target.name(), Outcome::Applied) };
        let operation = match result {
            Ok(Landed { is_noted: true, .. }) => return None,
            Ok(Landed { receipt, .. }) => {
                let from_top = |path: &str| match root.is_root() {
                    true => path.to_owned(),
                    false => format!("{root}/{path}"),
                };
                let files = receipt.files.iter().map(|file| {
                    let (path, from) = (from_top(&file.path), file.from.as_deref().map(from_top));
                    LoggedFile::Changed(FileChange { path, from, ..file.clone() })
                });
                let (id, commit) = (receipt.id.clone()?, receipt.commit.clone());
                Operation { id, commit, files: files.collect(), ..operation }
            }
            Err(error) => {
                // A server that has just failed is not asked where links lead.
                let tip = attempt.tip.as_deref().filter(|_| error.reason() != Reason::Remote);
                let mut named = named(reader.at(tip), attempt.work, error);
                named.sort();
                named.dedup();
                let named = named.iter().map(|path| root.then(path).to_string());
                let files = named.map(|path| LoggedFile::Named { path }).collect();
                Operation {
                    outcome: Outcome::Refused,
                    reason: Some(error.reason()),
                    files,
                    ..operation
                }
            }
        };
        let (place, token_hash) = (self.place.map(str::to_owned), self.extras.token_hash());
        Some(Note { operation, place, request, token_hash })
    }
}

fn named(snapshot: Snapshot<'_>, work: Work<'_>, error: &ToolError) -> Vec<TreePath> {
    match work {
        Work::Request(request) => {
            let edits = request.edits.iter().take(MAX_NAMED);
            edits.filter_map(|edit| snapshot.overlay().locate(edit.path()).ok()).collect()
        }
        Work::Plan(plan) => plan.paths().take(MAX_NAMED).cloned().collect(),
        Work::Undo(_) => error.data("path").into_iter().collect(),
    }
}

/// A failure after the commit, which the caller must not take for a refusal.
fn unfinished(error: ToolError, receipt: &Receipt, attempt: &Attempt<'_>) -> ToolError {
    let advice = match attempt.work {
        Work::Undo(_) => "",
        _ => "; the same request with `data.key` as its key finishes the rest",
    };
    let commit = receipt.commit.as_deref().unwrap_or_default();
    let message = format!("the change is committed as {commit}, but {}{advice}", error.message());
    let (reason, is_recoverable) = (error.reason(), error.is_recoverable());
    error
        .recast(reason, message)
        .with_recoverable(is_recoverable)
        .with_data("commit", commit)
        .with_data("operation", &receipt.id)
        .with_data("key", attempt.key.as_ref().map(|(key, _)| key))
}
