//! `checkpoint` and `rewind`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::full;
use crate::Result;
use crate::tools::output::count;
use crate::tools::table::{Arguments, Spec, read};
use crate::tools::{Effect, Output, Session, Toolset, render, schema};

pub const CHECKPOINT: Spec = Spec {
    name: "checkpoint",
    effect: Effect::Adds,
    description: "Record the files. Gives an id for diff, rewind and undo.",
    schema: schema::plain::<Checkpoint>,
    run: checkpoint,
};

pub const REWIND: Spec = Spec {
    name: "rewind",
    effect: Effect::Overwrites,
    description: "Restore a checkpoint's files, whoever changed them. undo reverses it.",
    schema: schema::plain::<Rewind>,
    run: rewind,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Checkpoint {
    #[serde(default)]
    label: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Rewind {
    id: String,
    #[serde(default)]
    paths: Vec<String>,
    #[serde(default)]
    dry_run: bool,
}

fn checkpoint(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Checkpoint { label } = read(arguments)?;
    let taken = session.engine.checkpoint(Some(&*label).filter(|label| !label.is_empty()))?;
    let text = format!("Checkpoint {} holds {}.", taken.id, count(taken.files, "file"));
    Output::new(text, &taken.warnings, &taken)
}

fn rewind(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Rewind { id, paths, dry_run } = read(arguments)?;
    let receipt = session.engine.rewind(&crate::Rewind { id, paths, dry_run })?;
    session.memory.restored(&session.engine, &receipt);
    match session.toolset {
        Toolset::Full => full::answer(&receipt, dry_run),
        _ => Ok(render::edited(session, &receipt)),
    }
}
