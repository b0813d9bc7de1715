//! `git_checkout`, `git_new_branch`, `git_status` and `git_commit`.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::text::conflicts::describe;
use crate::tools::output::{count, on_one_line};
use crate::tools::table::{Arguments, Spec, read};
use crate::tools::{Effect, Output, Session, schema};
use crate::{Advice, FileStatus, Result};

pub const CHECKOUT: Spec = Spec {
    name: "git_checkout",
    effect: Effect::Overwrites,
    description: "Switch to a branch or any other revision, or restore `paths` from it, as \
        git does. `undo` reverses it.",
    schema: schema::plain::<Checkout>,
    run: checkout,
};

pub const NEW_BRANCH: Spec = Spec {
    name: "git_new_branch",
    effect: Effect::Adds,
    description: "Create a branch at the current commit and switch to it. Local changes stay.",
    schema: schema::plain::<NewBranch>,
    run: new_branch,
};

pub const STATUS: Spec = Spec {
    name: "git_status",
    effect: Effect::Reads,
    description: "Show the current branch, and the changed and untracked files.",
    schema: schema::plain::<Status>,
    run: status,
};

pub const COMMIT: Spec = Spec {
    name: "git_commit",
    effect: Effect::Adds,
    description: "Commit exactly these files as they are now. Other staged work stays staged.",
    schema: schema::plain::<Commit>,
    run: commit,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Checkout {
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
struct NewBranch {
    branch_name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Status {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Commit {
    #[serde(default)]
    message: String,
    /// New and deleted files count.
    #[serde(default)]
    paths: Vec<String>,
    /// Conclude a merge. The rest is then optional.
    #[serde(default)]
    merge: bool,
}

fn checkout(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Checkout { branch_name, paths, create, force } = read(arguments)?;
    let mut checkout = match create {
        true => crate::Checkout::new_branch(branch_name),
        false => crate::Checkout::new(branch_name),
    };
    (checkout.paths, checkout.force) = (paths, force);
    check_out(session, &checkout)
}

fn new_branch(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let NewBranch { branch_name } = read(arguments)?;
    check_out(session, &crate::Checkout::new_branch(branch_name))
}

fn check_out(session: &Session, checkout: &crate::Checkout) -> Result<Output> {
    let reply = session.engine.checkout(checkout)?;
    Output::new(reply.message.clone(), &reply.warnings, &reply)
}

fn status(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Status {} = read(arguments)?;
    let status = session.engine.status()?;
    let mut text = format!("On {}", status.branch.as_deref().unwrap_or("a detached HEAD"));
    if let Some(upstream) = &status.upstream {
        let _ = write!(text, ", {} ahead of {upstream} and {} behind", status.ahead, status.behind);
    }
    text.extend(status.unfinished.map(|what| format!(", in an unfinished {what}")));
    text += if status.is_clean { ", with no changes." } else { ":" };
    for FileStatus { path, index_status, worktree_status, original_path, conflicts } in
        &status.files
    {
        let from = original_path.as_ref().map_or(String::new(), |from| format!("{from} -> "));
        let _ = write!(text, "\n{index_status}{worktree_status} {}", on_one_line(&(from + path)));
        if !conflicts.is_empty() {
            let _ = write!(text, " (conflicts at {})", describe(conflicts));
        }
    }
    Output::new(text, &status.warnings, &status)
}

fn commit(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Commit { message, paths, merge } = read(arguments)?;
    let (engine, paths) = (&session.engine, Vec::from_iter(paths.iter().map(String::as_str)));
    let reply = match merge {
        true => engine.commit_merge(Some(&*message).filter(|it| !it.is_empty()), &paths),
        false => engine.commit(&message, &paths),
    };
    let words = |advice| (advice == Advice::ConcludeMerge).then_some("to conclude it, set `merge`");
    let reply = reply.map_err(|error| error.reworded(words))?;
    let text = format!("Committed {} as {}.", count(reply.files.len(), "file"), reply.commit);
    Output::new(text, &reply.warnings, &reply)
}
