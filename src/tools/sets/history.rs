//! `undo` and `history`.

use std::time::SystemTime;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::full;
use crate::tools::output::on_one_line;
use crate::tools::table::{Arguments, Spec, read};
use crate::tools::{Effect, Output, Session, schema};
use crate::{LogFilter, Operation, Outcome, Reason, Result, ToolError};

const DEFAULT_LIMIT: usize = 50;

pub const UNDO: Spec = Spec {
    name: "undo",
    effect: Effect::Overwrites,
    description: "Reverse your last operation, or the one with `id`. Later changes to other \
        lines stay.",
    schema: schema::of::<Undo>,
    run: undo,
};

pub const HISTORY: Spec = Spec {
    name: "history",
    effect: Effect::Reads,
    description: "List every agent's operations, newest first, or show the one with `id` and \
        its diff.",
    schema: schema::of::<History>,
    run: history,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Undo {
    /// The operation, from its reply or from `history`.
    id: Option<String>,
    /// Reverse all of your operations after this checkpoint or operation, as one.
    since: Option<String>,
    /// Overwrite later changes that are in the way. They are saved, so this can be undone too.
    #[serde(default)]
    force: bool,
    /// Show the diff, and write nothing.
    #[serde(default)]
    dry_run: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct History {
    /// Show this operation alone.
    id: Option<String>,
    /// Only this agent's.
    agent: Option<String>,
    /// Only those on this file or folder.
    path: Option<String>,
    /// Only from this time on, in RFC 3339.
    since: Option<String>,
    /// Only up to this time.
    until: Option<String>,
    /// Only those that were `applied`, `refused` or `rolled_back`.
    #[schemars(with = "Option<String>")]
    outcome: Option<Outcome>,
    /// Only those with this text in their message or their changed lines.
    search: Option<String>,
    /// At most this many. The default is 50.
    #[serde(alias = "n")]
    limit: Option<usize>,
}

fn undo(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Undo { id, since, force, dry_run } = read(arguments)?;
    let receipt = session.engine.undo_with(&crate::Undo { id, since, force, dry_run })?;
    session.memory.restored(&session.engine, &receipt);
    full::answer(&receipt, dry_run)
}

fn history(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let History { id, agent, path, since, until, outcome, search, limit } = read(arguments)?;
    if let Some(id) = id {
        let operation = session.engine.operation(&id)?;
        let diff = operation.diff.as_deref().unwrap_or_default();
        return Output::new(format!("{}\n{diff}", summary(&operation)), &[], &operation);
    }
    let mut filter = LogFilter::default();
    (filter.agent, filter.path, filter.search, filter.outcome) = (agent, path, search, outcome);
    (filter.since, filter.until) = (since.map(time).transpose()?, until.map(time).transpose()?);
    filter.limit = limit.or(Some(DEFAULT_LIMIT));
    let operations = session.engine.log(&filter)?;
    let text = Vec::from_iter(operations.iter().map(summary)).join("\n");
    let text = if text.is_empty() { "No operations.".to_owned() } else { text };
    Output::new(text, &[], &json!({"operations": operations}))
}

fn time(text: String) -> Result<SystemTime> {
    let time = text.parse::<Timestamp>().ok().and_then(|time| time.try_into().ok());
    let problem = format!("{text:?} is not a time such as 2026-01-31T12:00:00Z");
    time.ok_or_else(|| ToolError::new(Reason::Malformed, problem))
}

fn summary(operation: &Operation) -> String {
    let Operation { id, time, kind, outcome, files, .. } = operation;
    let agent = operation.agent.as_deref().unwrap_or("-");
    let what = format!("{kind:?} {outcome:?}").to_lowercase();
    let paths = Vec::from_iter(files.iter().take(3).map(|file| file.path())).join(", ");
    let more = if files.len() > 3 { ", …" } else { "" };
    let undone = if operation.undone { " (undone)" } else { "" };
    let message = operation.message.as_ref().map_or(String::new(), |text| format!(": {text}"));
    on_one_line(&format!("{id} {time} {agent} {what} {paths}{more}{undone}{message}"))
}
