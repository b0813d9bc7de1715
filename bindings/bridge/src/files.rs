//! Calls on files that the host holds itself, with no engine of its own.

use std::collections::BTreeSet;

use gixedit::{Config, Edit, Engine, Limits, Parser, Reason, Request, Result, ToolError};

use crate::{Answer, Arguments, reply, unsupported};

pub(crate) fn call(verb: &str, mut args: Arguments) -> Result<Answer> {
    match verb {
        "apply_text" => {
            let before = args.bytes("before")?;
            apply_text(before, &reply::request_by(Parser::new().path("file"), args)?)
        }
        "needed" => {
            let request = reply::request(args, Limits::default())?;
            let paths = needed(&Engine::in_memory::<&str, &str>([])?, &request)?;
            Answer::object(request, paths)
        }
        "outline" => {
            let path: String = args.required("path")?;
            Answer::of(gixedit::outline(&path, &args.last::<String>("text")?)?)
        }
        _ => Err(unsupported(verb)),
    }
}

/// Takes `before` for the one file that `request` edits, whatever it calls that.
fn apply_text(before: Vec<u8>, request: &Request) -> Result<Answer> {
    let config = Config::new().mount("/");
    let empty = config.clone().in_memory::<&str, &str>([])?;
    let Some(first) = request.edits.first() else { return Answer::bytes(Some(before)) };
    let path = empty.resolve(first.path())?;
    let mut paths = needed(&empty, request)?;
    // The file may be renamed, since that leaves one text.
    for edit in &request.edits {
        if let Edit::Move { to, .. } = edit {
            paths.remove(&empty.resolve(to)?);
        }
    }
    if let Some(other) = paths.iter().find(|other| **other != path) {
        return Err(refusal(format!("the reply edits both {path} and {other}; use an engine")));
    }
    let is_new = before.is_empty() && matches!(first, Edit::Create { .. });
    let engine = config.in_memory((!is_new).then_some((&path, before.as_slice())))?;
    match engine.prepare(request)?.files() {
        [] => Answer::bytes(Some(before)),
        files => match files.iter().find_map(|file| file.new_bytes()) {
            Some(after) => Answer::bytes(Some(after)),
            None => Err(refusal(format!("the reply deletes {path}, which leaves no text"))),
        },
    }
}

/// The files that `request` reads or would replace. None of them is outside the root of `empty`.
fn needed(empty: &Engine, request: &Request) -> Result<BTreeSet<String>> {
    let mut paths = BTreeSet::new();
    for edit in &request.edits {
        let other = match edit {
            Edit::Move { to, .. } | Edit::Copy { to, .. } => Some(to.as_str()),
            Edit::MoveLines { to, .. } => to.as_deref(),
            Edit::ReplaceInFiles(_) | Edit::Delete { recursive: true, .. } => {
                return Err(refusal("an edit of a whole folder needs an engine on all its files"));
            }
            _ => None,
        };
        for path in other.into_iter().chain([edit.path()]) {
            paths.insert(empty.resolve(path)?);
        }
    }
    Ok(paths)
}

fn refusal(message: impl Into<String>) -> ToolError {
    ToolError::new(Reason::Unsupported, message)
}
