//! Agents' claims on paths. Nothing here reads a clock: the time is passed in.

mod glob;
mod ledger;
mod pattern;
mod stored;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(crate) use ledger::{Ledger, Nesting};
pub(crate) use pattern::{anchor, reach_of};
pub(crate) use stored::ReservationStore;

/// Who a caller with no name is.
pub(crate) const ANONYMOUS: &str = "anonymous";

/// The paths that an agent asks to hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Reserve {
    /// Globs, which start where a request's paths do. `**` spans folders, and the name of a folder
    /// covers all that is in it.
    pub patterns: Vec<String>,
    /// How long to hold them. 15 minutes by default.
    #[serde(default = "default_ttl")]
    pub ttl: Duration,
    /// Whether other agents' writes are refused, as by default, or only warned about.
    #[serde(default = "default_exclusive")]
    pub exclusive: bool,
    /// Why, for other agents to read.
    pub reason: Option<String>,
    /// Who asks. The engine's own agent name overrides it.
    pub agent: Option<String>,
}

crate::setters::setters!(Reserve {
    with_ttl(ttl: Duration);
    with_exclusive(exclusive: bool);
    with_reason(reason? impl Into<String>);
    with_agent(agent? impl Into<String>);
});

impl Reserve {
    /// Asks for `patterns` exclusively, for 15 minutes.
    pub fn new(patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let patterns = patterns.into_iter().map(Into::into).collect();
        Self {
            patterns,
            ttl: default_ttl(),
            exclusive: default_exclusive(),
            reason: None,
            agent: None,
        }
    }
}

fn default_ttl() -> Duration {
    Duration::from_mins(15)
}

fn default_exclusive() -> bool {
    true
}

/// The reservations that an agent gives up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Release {
    /// Their ids, or `None` for all that the agent holds.
    pub ids: Option<Vec<String>>,
    /// Who asks. The engine's own agent name overrides it.
    pub agent: Option<String>,
}

crate::setters::setters!(Release {
    with_agent(agent? impl Into<String>);
});

impl Release {
    /// Gives up the reservations with these ids.
    pub fn new(ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { ids: Some(ids.into_iter().map(Into::into).collect()), agent: None }
    }

    /// Gives up all that the agent holds.
    pub fn all() -> Self {
        Self { ids: None, agent: None }
    }
}

/// One agent's hold on the paths that match one pattern.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reservation {
    /// What [`Release::new`] takes.
    pub id: String,
    /// The holder.
    pub agent_id: String,
    /// The glob, from the top of the work tree.
    pub path_pattern: String,
    /// Whether other agents' writes are refused, or only warned about.
    #[serde(default = "default_exclusive")]
    pub exclusive: bool,
    /// Why it is held.
    pub reason: Option<String>,
    /// When it was first made, in RFC 3339 and UTC.
    pub created_at: String,
    /// When it ends, unless it is renewed.
    pub expires_at: String,
}

/// Another agent's reservation that is in the way. A `reserved` error lists them in
/// `data.conflicts`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conflict {
    /// Its id.
    pub reservation_id: String,
    /// Its holder.
    pub agent_id: String,
    /// Its glob, from the top of the work tree.
    pub pattern: String,
    /// Whether it refuses writes, or only warns about them.
    pub exclusive: bool,
    /// Why it is held.
    pub reason: Option<String>,
    /// When it ends, in RFC 3339 and UTC.
    pub expires_at: String,
}

/// Shows it as a clause, such as `ada holds src/** until 2026-01-31T12:15:00.000Z (renaming)`.
impl std::fmt::Display for Reservation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { id, agent_id, path_pattern, expires_at, .. } = self;
        let shared = if self.exclusive { "" } else { ", shared," };
        write!(f, "{id} reserves {path_pattern}{shared} for {agent_id} until {expires_at}")
    }
}

impl std::fmt::Display for Conflict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verb = if self.exclusive { "holds" } else { "has a shared hold on" };
        write!(f, "{} {verb} {} until {}", self.agent_id, self.pattern, self.expires_at)?;
        self.reason.iter().try_for_each(|reason| write!(f, " ({reason})"))
    }
}
