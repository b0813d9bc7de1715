//! `reserve`, `release` and `conflicts`.

use std::io;
use std::time::Duration;

use clap::Subcommand;
use gixedit::{Conflict, Release, Reservation, Reserve, Result};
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
        Ok(Reply::new(match self {
            Self::Reserve { patterns, ttl_minutes, shared, reason } => {
                let mut wanted = Reserve::new(patterns).with_exclusive(!shared);
                wanted.reason = reason;
                if let Some(minutes) = ttl_minutes {
                    // The engine refuses no time at all, and says what it takes.
                    wanted.ttl = Duration::try_from_secs_f64(minutes * 60.0).unwrap_or_default();
                }
                Answer::Reserved { reservations: engine.reserve(&wanted)? }
            }
            Self::Release { ids, all } => {
                let release = if all { Release::all() } else { Release::new(ids) };
                let reservations = engine.release(&release)?;
                Answer::Released { released: reservations.len(), reservations }
            }
            Self::Conflicts { patterns, shared } => {
                let conflicts =
                    engine.conflicts(&Reserve::new(patterns).with_exclusive(!shared))?;
                Answer::Checked { clear: conflicts.is_empty(), conflicts }
            }
        }))
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Reserved { reservations: Vec<Reservation> },
    Released { released: usize, reservations: Vec<Reservation> },
    Checked { clear: bool, conflicts: Vec<Conflict> },
}

impl Show for Answer {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        let lines = match self {
            Self::Reserved { reservations } => {
                reservations.iter().map(Reservation::to_string).collect()
            }
            Self::Released { released, .. } => {
                vec![format!("Released {}.", count(*released, "reservation"))]
            }
            Self::Checked { clear: true, .. } => vec!["No conflicts.".to_owned()],
            Self::Checked { conflicts, .. } => conflicts.iter().map(Conflict::to_string).collect(),
        };
        lines.iter().try_for_each(|line| console.out.line(PLAIN, &on_one_line(line)))
    }
}
