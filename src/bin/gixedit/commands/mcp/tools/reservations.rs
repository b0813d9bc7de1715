//! `reserve_files`, `release_files` and `check_conflicts`.

use gixedit::Result;
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Answer, read};
use crate::commands::mcp::session::Session;
use crate::commands::reservations;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reserve {
    /// Files, folders or globs, such as `src/**/*.rs`.
    patterns: Vec<String>,
    /// What you are about to do, for other agents to read.
    reason: Option<String>,
    /// The default is 15.
    ttl_minutes: Option<f64>,
    /// If false, other agents may change them too, with a warning. The default is true.
    exclusive: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Release {
    /// The ids that `reserve_files` gave.
    #[serde(default)]
    reservation_ids: Vec<String>,
    /// End all of yours instead.
    #[serde(default)]
    all: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Conflicts {
    /// Files, folders or globs. `**` lists every reservation.
    patterns: Vec<String>,
}

pub fn reserve(session: &mut Session, arguments: JsonObject) -> Result<Answer> {
    let Reserve { patterns, reason, ttl_minutes, exclusive } = read(arguments)?;
    let exclusive = exclusive.unwrap_or(true);
    answer(&reservations::reserve(&session.engine, patterns, exclusive, ttl_minutes, reason)?)
}

pub fn release(session: &mut Session, arguments: JsonObject) -> Result<Answer> {
    let Release { reservation_ids, all } = read(arguments)?;
    answer(&reservations::release(&session.engine, reservation_ids, all)?)
}

pub fn conflicts(session: &mut Session, arguments: JsonObject) -> Result<Answer> {
    let Conflicts { patterns } = read(arguments)?;
    answer(&reservations::conflicts(&session.engine, patterns, true)?)
}

fn answer(reply: &reservations::Answer) -> Result<Answer> {
    Answer::new(reply.lines().join("\n"), &[], reply)
}
