//! `git_checkout`, `git_new_branch`, `git_status` and `git_commit`.

use std::fmt::Write;

use gixedit::{FileStatus, Result};
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Answer, read};
use crate::commands::mcp::session::Session;
use crate::output::{count, on_one_line};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Checkout {
    /// A branch, a tag, any other revision, or `-` for the one before.
    branch_name: String,
    /// Restore only these files from it, and stay on the current branch.
    #[serde(default)]
    paths: Vec<String>,
    /// Create the branch first.
    #[serde(default)]
    create: bool,
    /// Replace local changes that are in the way. `undo` brings them back.
    #[serde(default)]
    force: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewBranch {
    branch_name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Commit {
    message: String,
    /// The files to commit, new and deleted ones too.
    paths: Vec<String>,
}

pub fn checkout(session: &mut Session, arguments: JsonObject) -> Result<Answer> {
    let Checkout { branch_name, paths, create, force } = read(arguments)?;
    let mut checkout = match create {
        true => gixedit::Checkout::new_branch(branch_name),
        false => gixedit::Checkout::new(branch_name),
    };
    (checkout.paths, checkout.force) = (paths, force);
    check_out(session, &checkout)
}

pub fn new_branch(session: &mut Session, arguments: JsonObject) -> Result<Answer> {
    let NewBranch { branch_name } = read(arguments)?;
    check_out(session, &gixedit::Checkout::new_branch(branch_name))
}

fn check_out(session: &Session, checkout: &gixedit::Checkout) -> Result<Answer> {
    let reply = session.engine.checkout(checkout)?;
    Answer::new(reply.message.clone(), &reply.warnings, &reply)
}

pub fn status(session: &mut Session, arguments: JsonObject) -> Result<Answer> {
    let Status {} = read(arguments)?;
    let status = session.engine.status()?;
    let mut text = format!("On {}", status.branch.as_deref().unwrap_or("a detached HEAD"));
    if let Some(upstream) = &status.upstream {
        let _ = write!(text, ", {} ahead of {upstream} and {} behind", status.ahead, status.behind);
    }
    text += if status.is_clean { ", with no changes." } else { ":" };
    for FileStatus { path, index_status, worktree_status, original_path, .. } in &status.files {
        let from = original_path.as_ref().map_or(String::new(), |from| format!("{from} -> "));
        let _ = write!(text, "\n{index_status}{worktree_status} {}", on_one_line(&(from + path)));
    }
    Answer::new(text, &status.warnings, &status)
}

pub fn commit(session: &mut Session, arguments: JsonObject) -> Result<Answer> {
    let Commit { message, paths } = read(arguments)?;
    let reply = session.engine.commit(&message, &paths)?;
    let text = format!("Committed {} as {}.", count(reply.files.len(), "file"), reply.commit);
    Answer::new(text, &reply.warnings, &reply)
}
