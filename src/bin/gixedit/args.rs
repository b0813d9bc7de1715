//! The command line's grammar and its help.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::SystemTime;

use clap::{Args, Parser, Subcommand};
use gixedit::{Check, Force, Format, Matching, OnStale, Outcome, Request};
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;
use jiff::{Span, Timestamp};

const EXAMPLES: &str = "\
Examples:
  gixedit apply reply.md             apply the edits in a model's reply
  git diff | gixedit apply -n        show what a diff would do
  gixedit replace a.py 'x = 1' 'x = 2'
  gixedit view a.py --lines 10:20
  gixedit undo                       take the last operation back

Exit status:
  0 done, 1 internal, 2 usage, 3 not found, 4 conflict, 5 validation, 6 permission, 7 transient";

/// Lands a model's edit byte-exact and all or nothing, or says how to succeed.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, arg_required_else_help = true, max_term_width = 100)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub folder: Option<PathBuf>,
    /// Keep requests inside DIR [default: the top of the work tree]
    #[arg(long, value_name = "DIR", global = true)]
    pub root: Option<PathBuf>,
    /// Print one JSON object: the reply or the error
    #[arg(long, global = true)]
    pub json: bool,
    /// Who is editing [default: $GIXEDIT_AGENT]; for log, whose operations to list
    #[arg(long, value_name = "NAME", global = true)]
    pub agent: Option<String>,
    /// Refuse to read or write paths that match GLOB
    #[arg(long, value_name = "GLOB", global = true)]
    pub deny: Vec<String>,
    /// Allow edits to paths that match GLOB, but never show their text
    #[arg(long, value_name = "GLOB", global = true)]
    pub sensitive: Vec<String>,
    /// Keep the history in DIR; all processes in a work tree must agree on it
    #[arg(long, value_name = "DIR", global = true)]
    pub state_dir: Option<PathBuf>,
    /// Acknowledge a write only once it would survive a power loss
    #[arg(long, global = true)]
    pub sync: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Apply the edits in a model's reply, all or none
    ///
    /// The reply may hold JSON edits, a tool call's arguments, SEARCH/REPLACE blocks, a
    /// "*** Begin Patch" envelope or a unified diff, with prose and fences around them.
    Apply {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        options: Options,
    },
    /// Replace the one occurrence of OLD in a file with NEW
    Replace {
        /// The file
        path: String,
        /// The text to find
        #[arg(allow_hyphen_values = true)]
        old: OsString,
        /// The text to put there
        #[arg(allow_hyphen_values = true)]
        new: OsString,
        /// Replace every occurrence
        #[arg(long)]
        all: bool,
        /// OLD is a regular expression, and NEW may use $1 and ${name}
        #[arg(long)]
        regex: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Print a reply as the canonical request, reading no other file
    Parse {
        #[command(flatten)]
        source: Source,
    },
    /// Print a file's lines with their numbers
    View {
        /// The file
        path: String,
        /// Only lines A to B, counted from 1; either may be left out
        #[arg(long, value_name = "A:B", value_parser = line_range)]
        lines: Option<RangeInclusive<usize>>,
    },
    /// Reverse an operation, keeping later changes to other lines
    Undo {
        /// The operation [default: the newest that is not undone; with an agent name, that
        /// agent's]
        id: Option<String>,
        /// Show what would change, and write nothing
        #[arg(long, short = 'n')]
        dry_run: bool,
    },
    /// List operations, newest first, or show one with its diff
    Log(Log),
}

#[derive(Args)]
pub struct Log {
    /// Show this operation
    #[arg(conflicts_with_all = ["path", "since", "until", "outcome", "limit", "search", "purge"])]
    pub id: Option<String>,
    /// Only operations on this file or folder
    #[arg(long)]
    pub path: Option<String>,
    /// Only from TIME on: 2026-01-31, 2026-01-31T12:00:00+01:00, or an age such as 2h or 3d
    #[arg(long, value_name = "TIME", value_parser = |text: &str| time(text, Time::MIN))]
    pub since: Option<SystemTime>,
    /// Only up to TIME
    #[arg(long, value_name = "TIME", value_parser = |text: &str| time(text, Time::MAX))]
    pub until: Option<SystemTime>,
    /// Only applied, refused or rolled_back
    #[arg(long)]
    pub outcome: Option<Outcome>,
    /// Only those with TEXT in their message or their changed lines
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub search: Option<String>,
    /// Only the newest N
    #[arg(short = 'n', value_name = "N")]
    pub limit: Option<usize>,
    /// Drop the stored text now, of --path or of everything; undoing it is then impossible
    #[arg(long, conflicts_with_all = ["since", "until", "outcome", "limit", "search"])]
    pub purge: bool,
}

#[derive(Args)]
pub struct Source {
    /// The reply [default: standard input]
    pub file: Option<PathBuf>,
    /// json, call, blocks, patch or diff [default: detected]
    #[arg(long)]
    pub format: Option<Format>,
    /// The file for edits that name none
    #[arg(long)]
    pub path: Option<String>,
}

/// Each overrides the request's option of the same name.
#[derive(Args)]
#[command(next_help_heading = "Request options")]
pub struct Options {
    /// Show what would change, and write nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// tolerant, or exact: identical bytes only, and new text as it is
    #[arg(long = "match", value_name = "MODE")]
    matching: Option<Matching>,
    /// Lift refusals: all, or some of exists,placeholder,already_applied
    #[arg(long, value_name = "REFUSALS")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    force: Option<Force>,
    /// merge or refuse, when a file is no longer its base version
    #[arg(long, value_name = "ACTION")]
    on_stale: Option<OnStale>,
    /// Apply this request once, however often it is sent
    #[arg(long)]
    key: Option<String>,
    /// off, warn or reject, when an edit breaks a file's syntax
    #[arg(long, value_name = "ACTION")]
    check: Option<Check>,
    /// The encoding of files that are not UTF-8 and have no BOM
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Why the change is made
    #[arg(long, short, value_name = "TEXT")]
    message: Option<String>,
    /// Where the edits go
    #[arg(long, default_value = "worktree")]
    pub target: String,
}

impl Options {
    pub fn apply_to(self, request: &mut Request) {
        request.dry_run |= self.dry_run;
        request.matching = self.matching.unwrap_or(request.matching);
        request.force = self.force.unwrap_or(request.force);
        request.on_stale = self.on_stale.unwrap_or(request.on_stale);
        request.check = self.check.unwrap_or(request.check);
        request.key = self.key.or(request.key.take());
        request.encoding = self.encoding.or(request.encoding.take());
        request.message = self.message.or(request.message.take());
    }
}

fn line_range(text: &str) -> Result<RangeInclusive<usize>, String> {
    let number = |text: &str, default: usize| match text {
        "" => Ok(default),
        _ => text.parse().map_err(|_| format!("{text:?} is not a line number")),
    };
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    Ok(number(first, 1)?..=number(last, usize::MAX)?)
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
