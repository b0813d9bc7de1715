//! `reserve_files`, `release_files` and `check_conflicts`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Result;
use crate::error::refuse;
use crate::tools::output::{count, on_one_line};
use crate::tools::table::{Arguments, Spec, read};
use crate::tools::{Effect, Output, Session, schema};

pub const RESERVE: Spec = Spec {
    name: "reserve_files",
    effect: Effect::Adds,
    description: "Keep other agents from changing some paths while you work on them. You get \
        all of the patterns or none. Call it again to renew.",
    schema: schema::of::<Reserve>,
    run: reserve,
};

pub const RELEASE: Spec = Spec {
    name: "release_files",
    effect: Effect::Adds,
    description: "End your reservations once you are done with those paths.",
    schema: schema::of::<Release>,
    run: release,
};

pub const CONFLICTS: Spec = Spec {
    name: "check_conflicts",
    effect: Effect::Reads,
    description: "List other agents' reservations that overlap some paths.",
    schema: schema::of::<Conflicts>,
    run: conflicts,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Reserve {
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
struct Release {
    /// The ids that `reserve_files` gave.
    #[serde(default)]
    reservation_ids: Vec<String>,
    /// End all of yours instead.
    #[serde(default)]
    all: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Conflicts {
    /// Files, folders or globs. `**` lists every reservation.
    patterns: Vec<String>,
}

fn reserve(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Reserve { patterns, reason, ttl_minutes, exclusive } = read(arguments)?;
    let mut wanted = crate::Reserve::new(patterns).with_exclusive(exclusive.unwrap_or(true));
    wanted.reason = reason;
    if let Some(minutes) = ttl_minutes {
        // The engine refuses no time at all, and says what it takes.
        wanted.ttl = Duration::try_from_secs_f64(minutes * 60.0).unwrap_or_default();
    }
    let reservations = session.engine.reserve(&wanted)?;
    listing(&reservations, &json!({"reservations": reservations}))
}

fn release(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Release { reservation_ids: ids, all } = read(arguments)?;
    if all != ids.is_empty() {
        refuse!(Malformed, "give either `reservation_ids` or `all`");
    }
    let release = if all { crate::Release::all() } else { crate::Release::new(ids) };
    let ended = session.engine.release(&release)?;
    let text = format!("Released {}.", count(ended.len(), "reservation"));
    listing(&[text], &json!({"released": ended.len(), "reservations": ended}))
}

fn conflicts(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Conflicts { patterns } = read(arguments)?;
    let conflicts = session.engine.conflicts(&crate::Reserve::new(patterns))?;
    let json = json!({"clear": conflicts.is_empty(), "conflicts": conflicts});
    if conflicts.is_empty() {
        listing(&["No conflicts."], &json)
    } else {
        listing(&conflicts, &json)
    }
}

fn listing(items: &[impl ToString], json: &Value) -> Result<Output> {
    let lines = Vec::from_iter(items.iter().map(|item| on_one_line(&item.to_string())));
    Output::new(lines.join("\n"), &[], json)
}
