//! Reads a JSON object's fields as what they were meant to be.

use std::fmt;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::strict::Strict;
use crate::{Result, ToolError};

pub(in crate::format) fn malformed(problem: impl fmt::Display) -> ToolError {
    ToolError::new(crate::Reason::Malformed, problem.to_string())
}

/// Reads `value` as a `T`. A wrong type is reported with the name of its field.
pub(in crate::format) fn typed<T: DeserializeOwned>(value: &Value) -> Result<T> {
    let problem_of = |value: &Value| T::deserialize(value).err().map(|error| error.to_string());
    T::deserialize(value).map_err(|error| {
        let problem = error.to_string();
        let fields =
            value.as_object().filter(|fields| problem.starts_with("invalid") && fields.len() <= 16);
        let is_culprit = |field: &&String| {
            let others = fields.into_iter().flatten().filter(|(other, _)| other != field);
            problem_of(&others.map(|(key, value)| (key.clone(), value.clone())).collect()).as_ref()
                != Some(&problem)
        };
        match fields.into_iter().flat_map(Map::keys).filter(|field| *field != "op").find(is_culprit)
        {
            Some(field) => malformed(format_args!(
                "`{field}` has an {}",
                problem.replace("usize", "a whole number")
            )),
            None => malformed(problem),
        }
    })
}

/// Adds `path` to an object that has none.
pub(in crate::format) fn supply_path(value: &mut Value, path: Option<&str>) {
    if let Some((fields, path)) = value.as_object_mut().zip(path) {
        fields.entry("path").or_insert_with(|| path.into());
    }
}

/// The JSON that a string holds.
pub(in crate::format) fn in_string(value: &Value) -> Option<Value> {
    serde_json::from_str(value.as_str()?).ok().map(|Strict(value)| value)
}

/// The fields that only explain an edit.
const REMARKS: [&str; 5] = ["explanation", "instruction", "instructions", "description", "reason"];

/// Mends the types that models and their clients get wrong: a list sent as a string or as its one
/// item, a boolean sent as a string, and an `op` in capitals. Drops the fields that only explain.
pub(in crate::format) fn coerce(fields: &mut Map<String, Value>) {
    fields.retain(|name, _| !REMARKS.contains(&name.as_str()));
    for (name, value) in fields {
        match (name.as_str(), &mut *value) {
            ("op", Value::String(op)) => op.make_ascii_lowercase(),
            (
                "edits" | "replacements" | "operations" | "hunks" | "line_edits" | "insert_lines",
                _,
            ) => {
                if let Some(inner) = in_string(value) {
                    *value = inner;
                }
                if value.is_object() {
                    *value = Value::Array(vec![value.take()]);
                }
                for item in value.as_array_mut().into_iter().flatten() {
                    if let Some(inner) = in_string(item) {
                        *item = inner;
                    }
                }
            }
            (
                "all" | "regex" | "whole_lines" | "fill_empty" | "executable" | "recursive"
                | "word" | "force" | "dry_run" | "dryRun" | "replace_all" | "replaceAll"
                | "allow_multiple" | "show_diff",
                Value::String(text),
            ) => {
                if let Ok(flag) = text.to_ascii_lowercase().parse::<bool>() {
                    *value = flag.into();
                }
            }
            ("within" | "insert_line" | "expected_replacements", Value::String(_)) => {
                if let Some(inner) = in_string(value) {
                    *value = inner;
                }
            }
            _ => {}
        }
    }
}
