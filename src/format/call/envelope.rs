//! The objects in which the models' APIs wrap a call's arguments.

use serde_json::{Map, Value};

use super::shapes::TOOLS;
use crate::Result;
use crate::format::input::is_one_of;
use crate::format::json::{in_string, malformed};

const ARGUMENTS: [&str; 5] = ["arguments", "input", "args", "parameters", "params"];
const NAMES: [&str; 3] = ["name", "tool", "tool_name"];
/// The fields that hold a whole call, or a list of calls.
const WRAPPERS: [&str; 4] = ["operation", "function", "functionCall", "tool_calls"];

pub(super) fn is_envelope_field(name: &str) -> bool {
    WRAPPERS.contains(&name) || ARGUMENTS.contains(&name)
}

/// Takes out what `fields` wrap, if they are an envelope. Ids and the like beside it are ignored.
pub(super) fn open(fields: &mut Map<String, Value>) -> Result<Option<Value>> {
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
    if !is_one_of(&tool, TOOLS) {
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
