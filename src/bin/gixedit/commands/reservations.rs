//! `reserve`, `release` and `conflicts`, whose replies the MCP server shares.

use std::io;
use std::time::Duration;

use clap::Subcommand;
use gixedit::{Conflict, Engine, Reason, Release, Reservation, Reserve, Result, ToolError};
use serde::Serialize;

use crate::global::Global;
use crate::output::{Console, PLAIN, Reply, Show, count, on_one_line};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Keep other agents from changing some paths; reserving again renews
    Reserve {
        /// Files, folders or quoted globs, such as 'src/**/*.rs'
        #[arg(required = true, value_name = "PATTERN")]
        patterns: Vec<String>,
        /// How long to hold them [default: 15]
        #[arg(long, value_name = "MINUTES", allow_negative_numbers = true)]
        ttl_minutes: Option<f64>,
        /// Let other agents change them, with a warning
        #[arg(long)]
        shared: bool,
        /// Why, for other agents to read
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// End some of your reservations
    Release {
        /// Their ids
        #[arg(required_unless_present = "all", value_name = "ID")]
        ids: Vec<String>,
        /// End all of them
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
    /// List other agents' reservations that stand in the way of yours
    Conflicts {
        /// Files, folders or quoted globs; '**' lists them all
        #[arg(required = true, value_name = "PATTERN")]
        patterns: Vec<String>,
        /// Only those in the way of a shared reservation
        #[arg(long)]
        shared: bool,
    },
}

impl Command {
    pub fn run(self, global: &Global) -> Result<Reply> {
        let engine = global.open()?;
        match self {
            Self::Reserve { patterns, ttl_minutes, shared, reason } => {
                reserve(&engine, patterns, !shared, ttl_minutes, reason).map(Reply::new)
            }
            Self::Release { ids, all } => release(&engine, ids, all).map(Reply::new),
            Self::Conflicts { patterns, shared } => {
                conflicts(&engine, patterns, !shared).map(Reply::new)
            }
        }
    }
}

pub fn reserve(
    engine: &Engine,
    patterns: Vec<String>,
    exclusive: bool,
    ttl_minutes: Option<f64>,
    reason: Option<String>,
) -> Result<Answer> {
    let mut wanted = Reserve::new(patterns);
    (wanted.exclusive, wanted.reason) = (exclusive, reason);
    if let Some(minutes) = ttl_minutes {
        // The engine refuses no time at all, and says what it takes.
        wanted.ttl = Duration::try_from_secs_f64(minutes * 60.0).unwrap_or_default();
    }
    Ok(Answer::Reserved { reservations: engine.reserve(&wanted)? })
}

pub fn release(engine: &Engine, ids: Vec<String>, all: bool) -> Result<Answer> {
    if all != ids.is_empty() {
        let message = "give either `reservation_ids` or `all`";
        return Err(ToolError::new(Reason::Malformed, message));
    }
    let reservations = engine.release(&if all { Release::all() } else { Release::new(ids) })?;
    Ok(Answer::Released { released: reservations.len(), reservations })
}

pub fn conflicts(engine: &Engine, patterns: Vec<String>, exclusive: bool) -> Result<Answer> {
    let mut wanted = Reserve::new(patterns);
    wanted.exclusive = exclusive;
    let conflicts = engine.conflicts(&wanted)?;
    Ok(Answer::Checked { clear: conflicts.is_empty(), conflicts })
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Answer {
    Reserved { reservations: Vec<Reservation> },
    Released { released: usize, reservations: Vec<Reservation> },
    Checked { clear: bool, conflicts: Vec<Conflict> },
}

impl Answer {
    pub fn lines(&self) -> Vec<String> {
        let held = |held: &Reservation| {
            let Reservation { id, agent_id, path_pattern, expires_at, .. } = held;
            let shared = if held.exclusive { "" } else { ", shared," };
            format!("{id} reserves {path_pattern}{shared} for {agent_id} until {expires_at}")
        };
        let lines = match self {
            Self::Reserved { reservations } => reservations.iter().map(held).collect(),
            Self::Released { released, .. } => {
                vec![format!("Released {}.", count(*released, "reservation"))]
            }
            Self::Checked { clear: true, .. } => vec!["No conflicts.".to_owned()],
            Self::Checked { conflicts, .. } => conflicts.iter().map(Conflict::to_string).collect(),
        };
        lines.iter().map(|line| on_one_line(line)).collect()
    }
}

impl Show for Answer {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        self.lines().iter().try_for_each(|line| console.out.line(PLAIN, line))
    }
}
