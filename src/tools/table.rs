//! What a tool is, and which tools each set has.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[cfg(feature = "git")]
use super::git;
use super::{Output, Session, full, history, reservations};
use crate::{Reason, Result, ToolError};

/// A set of tools, with its own names, schemas and wording.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Toolset {
    /// Every call of the engine, with the JSON of the matching command in each result.
    #[default]
    Full,
}

crate::request::from_json_name!(Toolset);

impl Toolset {
    pub(super) fn specs(self) -> impl Iterator<Item = &'static Spec> {
        #[cfg(feature = "git")]
        const GIT: &[Spec] = &[git::CHECKOUT, git::NEW_BRANCH, git::STATUS, git::COMMIT];
        #[cfg(not(feature = "git"))]
        const GIT: &[Spec] = &[];
        let groups: &[&[Spec]] = match self {
            Self::Full => &[
                &[full::VIEW, full::EDIT, full::APPLY_PATCH, full::SAFE_EDIT_FILE],
                &[history::UNDO, history::HISTORY],
                GIT,
                &[reservations::RESERVE, reservations::RELEASE, reservations::CONFLICTS],
            ],
        };
        groups.iter().copied().flatten()
    }
}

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
