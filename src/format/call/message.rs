//! Finds the tool calls in a whole message or response of a model's API.

use serde_json::Value;

use crate::Result;
use crate::format::input::is_one_of;
use crate::format::json::{holds_an_edit, malformed};

/// The fields that list a response's alternatives.
const CHOICES: [&str; 2] = ["choices", "candidates"];
/// The fields that lead on to its parts, for Anthropic, OpenAI, Gemini, Bedrock and Ollama.
const CONTAINERS: [&str; 4] = ["output", "message", "content", "parts"];
const STOP_FIELDS: [&str; 6] =
    ["stop_reason", "stopReason", "finish_reason", "finishReason", "done_reason", "status"];
/// The tools that change no file, and so may stand beside edits.
const QUERIES: &str = "glob grep list_dir list_directory list_files ls read read_file search_files \
                       todowrite update_plan view";

/// The calls in `value`, if it is a message that has some.
pub(in crate::format) fn calls_in(value: &Value) -> Result<Option<Value>> {
    if !is_message(value) {
        return Ok(None);
    }
    let mut calls = Vec::new();
    collect(value, &mut calls)?;
    Ok((!calls.is_empty()).then(|| calls.into()))
}

fn type_of(value: &Value) -> &str {
    value.get("type").and_then(Value::as_str).unwrap_or_default()
}

fn is_message(value: &Value) -> bool {
    let is_prose = |part| matches!(type_of(part), "text" | "thinking" | "reasoning" | "message");
    match value {
        Value::Array(parts) => parts.iter().any(is_prose),
        _ if value.get("path").is_some() || value.get("file_path").is_some() => false,
        _ => {
            value.get("role").is_some_and(|role| role == "assistant" || role == "model")
                || CHOICES
                    .iter()
                    .chain(&CONTAINERS)
                    .filter_map(|name| value.get(name))
                    .any(is_nested)
        }
    }
}

fn is_nested(value: &Value) -> bool {
    value.is_array() || value.is_object()
}

fn collect(part: &Value, calls: &mut Vec<Value>) -> Result<()> {
    let fields = match part {
        Value::Array(parts) => return parts.iter().try_for_each(|part| collect(part, calls)),
        Value::Object(fields) => fields,
        Value::String(text) if holds_an_edit(text) => {
            return Err(malformed("the message's text holds an edit; send that text itself"));
        }
        _ => return Ok(()),
    };
    let is_reasoning = matches!(type_of(part), "thinking" | "redacted_thinking" | "reasoning")
        || fields.contains_key("reasoningContent")
        || part["thought"] == true;
    if is_reasoning {
        return Ok(());
    }
    check_is_one_whole_reply(part)?;
    let is_wrapper = is_message(part)
        || matches!(type_of(part), "text" | "output_text" | "message")
        || (fields.contains_key("text")
            && fields.keys().all(|name| name == "text" || name == "thoughtSignature"));
    if !is_wrapper {
        calls.extend((!only_looks(part)).then(|| part.clone()));
        return Ok(());
    }
    if let Some(call) = fields.get("function_call") {
        calls.push(call.clone());
    }
    // A response's own `text` is an object of options.
    let text = fields.get("text").filter(|text| text.is_string());
    let inner = CHOICES
        .iter()
        .chain(&CONTAINERS)
        .chain(&["tool_calls"])
        .filter_map(|&name| fields.get(name));
    inner.chain(text).try_for_each(|part| collect(part, calls))
}

fn check_is_one_whole_reply(part: &Value) -> Result<()> {
    let mut stops = STOP_FIELDS.iter().filter_map(|name| part.get(name)?.as_str());
    if stops.any(|stop| is_one_of(stop, "max_tokens length incomplete")) {
        return Err(malformed("the message was cut off at its length limit; send it again, whole"));
    }
    if CHOICES.iter().any(|name| part[name].get(1).is_some()) {
        return Err(malformed("the response has several choices; send only one of them"));
    }
    Ok(())
}

fn only_looks(call: &Value) -> bool {
    let inner = ["function", "functionCall", "toolUse"].iter().find_map(|name| call.get(name));
    inner.unwrap_or(call)["name"].as_str().is_some_and(|name| is_one_of(name, QUERIES))
}
