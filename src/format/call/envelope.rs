//! The objects in which the models' APIs wrap a call's arguments.

use serde_json::{Map, Value};

use super::name;
use crate::Result;
use crate::format::json::{in_string, malformed};

const ARGUMENTS: [&str; 5] = ["arguments", "input", "args", "parameters", "params"];
const NAMES: [&str; 3] = ["name", "tool", "tool_name"];
/// The fields that hold a whole call, or a list of calls.
const WRAPPERS: [&str; 6] =
    ["operation", "function", "function_call", "functionCall", "toolUse", "tool_calls"];

pub(super) fn is_envelope_field(name: &str) -> bool {
    WRAPPERS.contains(&name) || ARGUMENTS.contains(&name)
}

/// The patch in a call of Codex's shell that only runs `apply_patch`.
pub(super) fn patch_in_command(fields: &Map<String, Value>) -> Option<&Value> {
    match &fields.get("command")?.as_array()?[..] {
        [program, patch] if program == "apply_patch" => Some(patch),
        _ => None,
    }
}

/// Takes out what `fields` wrap, if they are an envelope. Ids and the like beside it are ignored.
pub(super) fn open(fields: &mut Map<String, Value>) -> Result<Option<Value>> {
    // Unlike an id, it says which file a path means.
    if fields.get("workdir").is_some_and(|folder| folder != "." && folder != "") {
        return Err(malformed("`workdir` is not followed; leave it out, and give whole paths"));
    }
    if let Some(patch) = patch_in_command(fields) {
        return Ok(Some(Map::from_iter([("input".to_owned(), patch.clone())]).into()));
    }
    let is_wrapper =
        |name: &String, value: &Value| WRAPPERS.contains(&name.as_str()) && !value.is_string();
    if let Some((_, inner)) = fields.iter_mut().find(|(name, value)| is_wrapper(name, value)) {
        return Ok(Some(inner.take()));
    }
    let named = fields.iter().find(|(name, _)| NAMES.contains(&name.as_str()));
    let Some(tool) = named.and_then(|(_, tool)| tool.as_str()).map(str::to_owned) else {
        return Ok(None);
    };
    let arguments = fields.iter_mut().find(|(name, _)| ARGUMENTS.contains(&name.as_str()));
    let Some(arguments) = arguments.map(|(_, arguments)| arguments.take()) else { return Ok(None) };
    if !name::is_known(&tool) {
        return Err(malformed(format_args!(
            "{tool:?} is not a known editing tool, so it is not clear what its arguments mean"
        )));
    }
    Ok(Some(match in_string(&arguments) {
        Some(inner) => inner,
        // A freeform tool's argument is the patch itself.
        None if arguments.is_string() => Map::from_iter([("input".to_owned(), arguments)]).into(),
        None => arguments,
    }))
}
