//! The tools: what each is called, what a model is told about it, and what runs.

mod files;
mod git;
mod history;
mod reservations;

use gixedit::{Reason, Request, Result, SafeEditFile, ToolError};
use rmcp::model::{JsonObject, ToolAnnotations};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::schema;
use super::session::Session;

pub struct Tool {
    pub name: &'static str,
    pub effect: Effect,
    pub description: &'static str,
    pub schema: fn() -> JsonObject,
    pub run: fn(&mut Session, JsonObject) -> Result<Answer>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// It writes, but takes nothing away.
    Adds,
    Overwrites,
}

pub static TOOLS: &[Tool] = &[
    Tool {
        name: "view",
        effect: Effect::Reads,
        description: "Show a text file, or some of it, with line numbers. Later edits by number \
            land on the lines shown, even if someone else changes the file meanwhile.",
        schema: schema::of::<files::View>,
        run: files::view,
    },
    Tool {
        name: "edit",
        effect: Effect::Overwrites,
        description: "Edit, create, move or delete files, all or nothing. Prefer `replace`, with \
            just enough `old` text to be unique. Line numbers all mean the file before this call. \
            A miss gives the nearest text, to send back as `old`. `check` defaults to `warn`.",
        schema: schema::of::<Request>,
        run: files::edit,
    },
    Tool {
        name: "apply_patch",
        effect: Effect::Overwrites,
        description: "Apply a unified diff, a `*** Begin Patch` envelope, SEARCH/REPLACE blocks \
            or JSON edits, all or nothing.",
        schema: schema::of::<files::ApplyPatch>,
        run: files::apply_patch,
    },
    Tool {
        name: "safe_edit_file",
        effect: Effect::Overwrites,
        description: "Edit one file, with a syntax check. Give exactly one of `content`, \
            `line_edits`, `insert_lines`, or `search` with `replace`.",
        schema: schema::of::<SafeEditFile>,
        run: files::safe_edit_file,
    },
    Tool {
        name: "undo",
        effect: Effect::Overwrites,
        description: "Reverse your last operation, or the one with `id`. Later changes to other \
            lines stay.",
        schema: schema::of::<history::Undo>,
        run: history::undo,
    },
    Tool {
        name: "history",
        effect: Effect::Reads,
        description: "List every agent's operations, newest first, or show the one with `id` and \
            its diff.",
        schema: schema::of::<history::History>,
        run: history::history,
    },
    Tool {
        name: "git_checkout",
        effect: Effect::Overwrites,
        description: "Switch to a branch or any other revision, or restore `paths` from it, as \
            git does. `undo` reverses it.",
        schema: schema::of::<git::Checkout>,
        run: git::checkout,
    },
    Tool {
        name: "git_new_branch",
        effect: Effect::Adds,
        description: "Create a branch at the current commit and switch to it. Local changes stay.",
        schema: schema::of::<git::NewBranch>,
        run: git::new_branch,
    },
    Tool {
        name: "git_status",
        effect: Effect::Reads,
        description: "Show the current branch, and the changed and untracked files.",
        schema: schema::of::<git::Status>,
        run: git::status,
    },
    Tool {
        name: "git_commit",
        effect: Effect::Adds,
        description: "Commit exactly these files as they are now. Other staged work stays staged.",
        schema: schema::of::<git::Commit>,
        run: git::commit,
    },
    Tool {
        name: "reserve_files",
        effect: Effect::Adds,
        description: "Keep other agents from changing some paths while you work on them. You get \
            all of the patterns or none. Call it again to renew.",
        schema: schema::of::<reservations::Reserve>,
        run: reservations::reserve,
    },
    Tool {
        name: "release_files",
        effect: Effect::Adds,
        description: "End your reservations once you are done with those paths.",
        schema: schema::of::<reservations::Release>,
        run: reservations::release,
    },
    Tool {
        name: "check_conflicts",
        effect: Effect::Reads,
        description: "List other agents' reservations that overlap some paths.",
        schema: schema::of::<reservations::Conflicts>,
        run: reservations::conflicts,
    },
];

impl Tool {
    pub fn describe(&self) -> rmcp::model::Tool {
        let hints = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Overwrites)
            .open_world(false);
        rmcp::model::Tool::new(self.name, self.description, (self.schema)()).annotate(hints)
    }
}

/// A client may show its model either form, so each holds all that the model must know.
pub struct Answer {
    pub text: String,
    pub structured: Value,
}

impl Answer {
    fn new(mut text: String, warnings: &[String], reply: &impl Serialize) -> Result<Self> {
        text.extend(warnings.iter().map(|warning| format!("\nWarning: {warning}")));
        let structured = serde_json::to_value(reply).map_err(|error| ToolError::wrap(&error))?;
        Ok(Self { text, structured })
    }
}

/// Reads a call's arguments. A null one counts as absent, and a wrong one is named.
fn read<T: DeserializeOwned>(mut arguments: JsonObject) -> Result<T> {
    arguments.retain(|_, value| !value.is_null());
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| {
        ToolError::new(Reason::Malformed, error.to_string().replace("usize", "a whole number"))
    })
}

/// The same error, with `more` at the end of its message.
pub fn amended(error: &ToolError, more: &str) -> ToolError {
    let mut json = serde_json::to_value(error).unwrap_or_default();
    json["message"] = format!("{}{more}", error.message()).into();
    // Setting any field again brings it back within its size limit.
    serde_json::from_value::<ToolError>(json)
        .map_or_else(|_| error.clone(), |new| new.with_recoverable(error.is_recoverable()))
}
