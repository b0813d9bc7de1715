//! What a tool is, and how its arguments are read.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Output, Session};
use crate::{Reason, Result, ToolError};

/// What a model is told about one tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tool {
    /// What [`Session::call`] takes.
    pub name: &'static str,
    /// What it does, for the model.
    pub description: &'static str,
    /// The JSON Schema of its arguments.
    pub input_schema: Value,
    /// The most that it can do, for a host that asks before it allows a call.
    pub effect: Effect,
}

/// What a tool can do to the files and the repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effect {
    /// It changes nothing.
    Reads,
    /// It writes, but takes nothing away.
    Adds,
    /// It can replace or remove what is there.
    Overwrites,
}

pub(super) type Arguments = Map<String, Value>;

/// A tool's row in the table.
pub(super) struct Spec {
    pub name: &'static str,
    pub effect: Effect,
    pub description: &'static str,
    pub schema: fn() -> Value,
    pub run: fn(&mut Session, Arguments) -> Result<Output>,
}

/// Reads a call's arguments, and names a wrong one.
pub(super) fn read<T: DeserializeOwned>(arguments: Arguments) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| {
        ToolError::new(Reason::Malformed, error.to_string().replace("usize", "a whole number"))
    })
}

/// Reads `"10"`, `"true"` and `"[1, 5]"` as meant, where `schema` asks for another type than text.
pub(super) fn unquote(arguments: &mut Arguments, schema: &Value) {
    for (name, value) in arguments {
        let is_wanted = |meant: &Value| match schema["properties"][name]["type"].as_str() {
            Some("integer") => meant.is_number(),
            Some("boolean") => meant.is_boolean(),
            Some("array") => meant.as_array().is_some_and(|it| it.iter().all(Value::is_number)),
            _ => false,
        };
        let short = value.as_str().filter(|text| text.len() <= 64).map(str::to_ascii_lowercase);
        if let Some(meant) = short.and_then(|it| serde_json::from_str(&it).ok()).filter(is_wanted) {
            *value = meant;
        }
    }
}
