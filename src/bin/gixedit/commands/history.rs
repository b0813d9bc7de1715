//! `undo` and `log`, and `doctor`, which tells whether the history can be kept.

use std::io;
use std::time::SystemTime;

use clap::{Args, Subcommand};
use gixedit::{LogFilter, Operation, OperationKind, Outcome, Receipt, Result, Undo};
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;
use jiff::{Span, Timestamp};
use serde::Serialize;

use super::target::{Destination, Target};
use crate::global::Global;
use crate::output::{Console, DIM, PLAIN, Reply, Show, Stream, YELLOW, count, on_one_line};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Reverse an operation, keeping later changes to other lines
    Undo {
        /// The operation [default: the newest that is not undone; with an agent name, that
        /// agent's]
        id: Option<String>,
        /// Reverse all of this agent's operations after this checkpoint or operation, as one
        #[arg(long, value_name = "ID", conflicts_with = "id")]
        since: Option<String>,
        /// Overwrite later changes that are in the way; undoing the undo brings them back
        #[arg(long)]
        force: bool,
        /// Show what would change, and write nothing
        #[arg(long, short = 'n')]
        dry_run: bool,
        #[command(flatten)]
        target: Destination,
    },
    /// List operations, newest first, or show one with its diff
    Log(Log),
    /// Say what works here, and how to fix what does not
    Doctor,
}

#[derive(Args)]
pub struct Log {
    /// Show this operation
    #[arg(conflicts_with_all = ["path", "since", "until", "outcome", "limit", "search", "purge"])]
    id: Option<String>,
    /// Only operations on this file or folder
    #[arg(long)]
    path: Option<String>,
    /// Only from TIME on: 2026-01-31, 2026-01-31T12:00:00+01:00, or an age such as 2h or 3d
    #[arg(long, value_name = "TIME", value_parser = |text: &str| time(text, Time::MIN))]
    since: Option<SystemTime>,
    /// Only up to TIME
    #[arg(long, value_name = "TIME", value_parser = |text: &str| time(text, Time::MAX))]
    until: Option<SystemTime>,
    /// Only applied, refused or rolled_back
    #[arg(long)]
    outcome: Option<Outcome>,
    /// Only those with TEXT in their message or their changed lines
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    search: Option<String>,
    /// Show each one's diff
    #[arg(long, short, conflicts_with = "purge")]
    patch: bool,
    /// Only the newest N
    #[arg(short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// Drop the stored text now, of --path or of everything; undoing it is then impossible
    #[arg(long, conflicts_with_all = ["since", "until", "outcome", "limit", "search"])]
    purge: bool,
    #[command(flatten)]
    target: Target,
}

impl Command {
    pub fn run(self, global: &Global) -> Result<Reply> {
        match self {
            Self::Undo { id, since, force, dry_run, target } => {
                let engine = target.open(global, id.as_deref())?;
                let mut undo = Undo::default().with_force(force).with_dry_run(dry_run);
                (undo.id, undo.since) = (id, since);
                let receipt = engine.undo_with(&undo)?;
                // The undo is done, so failing to describe it must not fail the command.
                let undone = receipt.undoes.as_ref().filter(|_| !global.json);
                let operation = undone.and_then(|id| engine.operation(id).ok());
                Ok(Reply::new(Undone { receipt, operation }))
            }
            Self::Log(arguments) => log(global, arguments),
            Self::Doctor => super::doctor::run(global),
        }
    }
}

fn log(
    global: &Global,
    Log { id, path, since, until, outcome, search, patch, limit, purge, target }: Log,
) -> Result<Reply> {
    let engine = target.open(global, id.as_deref())?;
    if let Some(id) = id {
        return engine.operation(&id).map(Reply::new);
    }
    if purge {
        return Ok(Reply::new(Purged { purged_bytes: engine.purge(path.as_deref())? }));
    }
    let mut filter = LogFilter::default();
    (filter.agent, filter.path, filter.search) = (global.agent.clone(), path, search);
    (filter.since, filter.until, filter.outcome, filter.limit) = (since, until, outcome, limit);
    let mut operations = engine.log(&filter)?;
    for operation in operations.iter_mut().filter(|it| patch && it.outcome == Outcome::Applied) {
        *operation = engine.operation(&operation.id)?;
    }
    Ok(Reply::new(Listing { operations }))
}

/// A moment, an age, or a day at `time_of_day`. Without an offset it is UTC, as the log shows it.
fn time(text: &str, time_of_day: Time) -> Result<SystemTime, String> {
    let day = || {
        text.parse::<Date>()
            .ok()
            .filter(|_| !text.contains(':'))
            .map(|day| day.to_datetime(time_of_day))
    };
    let civil = || Offset::UTC.to_timestamp(day().or(text.parse::<DateTime>().ok())?).ok();
    let age = || {
        let age = text.parse::<Span>().ok()?.abs();
        Offset::UTC
            .to_timestamp(Offset::UTC.to_datetime(Timestamp::now()).checked_sub(age).ok()?)
            .ok()
    };
    let moment = text.parse::<Timestamp>().ok().or_else(civil).or_else(age);
    moment
        .and_then(|moment| moment.try_into().ok())
        .ok_or_else(|| "give a date, an RFC 3339 time, or an age such as 2h".to_owned())
}

#[derive(Serialize)]
#[serde(transparent)]
struct Undone {
    receipt: Receipt,
    /// What the receipt reverses.
    #[serde(skip)]
    operation: Option<Operation>,
}

impl Show for Undone {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        self.receipt.show(console)?;
        let Some(operation) = &self.operation else { return Ok(()) };
        let verb = if self.receipt.id.is_some() { "Undid" } else { "Would undo" };
        let Operation { id, time, .. } = operation;
        let what = match self.receipt.also_undoes.len() {
            0 => format!("{id} of {time}: {}", describe(operation, "")),
            more => format!("{id} and {}.", count(more, "earlier operation")),
        };
        console.remark(PLAIN, &format!("{verb} {what}"))
    }
}

#[derive(Serialize)]
struct Listing {
    operations: Vec<Operation>,
}

impl Show for Listing {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        self.operations.iter().try_for_each(|operation| operation.show(console))
    }
}

impl Show for Operation {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        summary(&mut console.out, self)?;
        console.out.diff(self.diff.as_deref().unwrap_or_default())?;
        console.warn(self.expired.then_some("some of this diff was dropped from the history"))
    }
}

#[derive(Serialize)]
struct Purged {
    purged_bytes: u64,
}

impl Show for Purged {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        console.out.line(PLAIN, &format!("Dropped {} bytes of old content.", self.purged_bytes))
    }
}

fn summary(out: &mut Stream, operation: &Operation) -> io::Result<()> {
    out.write(YELLOW, &operation.id)?;
    out.write(DIM, &format!(" {} ", operation.time))?;
    let undone = if operation.undone { " (undone)" } else { "" };
    out.line(PLAIN, &describe(operation, undone))
}

/// One line. What a caller wrote is escaped, so that it cannot pass for another line.
fn describe(operation: &Operation, remark: &str) -> String {
    let what = match (operation.outcome, operation.kind, &operation.undoes) {
        (Outcome::Refused, ..) => {
            operation.reason.map_or("refused".to_owned(), |reason| format!("refused ({reason})"))
        }
        (Outcome::RolledBack, ..) => "rolled back".to_owned(),
        (_, OperationKind::Undo, Some(id)) if operation.files.is_empty() => format!("undid {id}"),
        (_, OperationKind::Undo, Some(id)) => match operation.also_undoes.len() {
            0 => format!("undid {id} in"),
            more => format!("undid {id} and {more} more in"),
        },
        (_, OperationKind::Checkpoint, _) => "checkpoint".to_owned(),
        (_, OperationKind::Rewind, _) => "rewound".to_owned(),
        (_, OperationKind::Run, _) if operation.files.is_empty() => "ran".to_owned(),
        (_, OperationKind::Run, _) => "ran and changed".to_owned(),
        (_, OperationKind::Checkout, _) => "checked out".to_owned(),
        (_, OperationKind::Branch, _) => "made a branch".to_owned(),
        (_, OperationKind::Commit, _) => "committed".to_owned(),
        _ => "changed".to_owned(),
    };
    let mut files: Vec<String> =
        operation.files.iter().take(3).map(|file| file.path().to_owned()).collect();
    files
        .extend((operation.files.len() > 3).then(|| format!("{} more", operation.files.len() - 3)));
    let agent = operation.agent.as_ref().map_or(String::new(), |agent| format!("{agent} "));
    let message =
        operation.message.as_ref().map_or(String::new(), |message| format!(": {message}"));
    let target = match &*operation.target {
        "worktree" => String::new(),
        other => format!(" on {other}"),
    };
    let what = format!("{what} {}", files.join(", "));
    on_one_line(&format!("{agent}{}{target}{remark}{message}", what.trim_end()))
}
