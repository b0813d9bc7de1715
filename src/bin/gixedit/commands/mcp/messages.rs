//! JSON-RPC messages, one to a line. A request that cannot be read still gets an answer.

use std::io::{self, BufRead, Read, Write};

use gixedit::{Limits, Reason, ToolError};
use regex::bytes::Regex;
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::protocol::{self, INVALID_REQUEST, PARSE_ERROR, id_of};

/// How much of each end of a line is taken to be the message around its arguments.
const ENVELOPE: usize = 4096;
pub const CHUNK: usize = 64 << 10;

pub fn write(message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}

/// The next line, or the answer to one that is too long to be kept.
pub fn read_line(input: &mut impl BufRead) -> io::Result<Option<Result<Vec<u8>, Value>>> {
    let most = Limits::default().request_bytes;
    let mut read = |line: &mut Vec<u8>, most: usize| {
        let count = input.by_ref().take(most as u64).read_until(b'\n', line)?;
        io::Result::Ok(count < most || line.ends_with(b"\n"))
    };
    let mut line = Vec::new();
    if read(&mut line, most + ENVELOPE)? {
        return Ok((!line.is_empty()).then_some(Ok(line)));
    }
    while !read(&mut line, CHUNK)? {
        line.drain(ENVELOPE..line.len() - ENVELOPE);
    }
    let message = format!("the request is over {most} bytes; send it in parts");
    Ok(Some(Err(refusal(&envelope(&line), ToolError::new(Reason::TooLarge, message)))))
}

/// The message in a line, if it needs handling, or else the answer to what is wrong with it.
pub fn decode(line: &[u8]) -> Result<Option<Value>, Value> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return Ok(None);
    }
    let message: Value = serde_json::from_slice(line).map_err(|error| {
        let (envelope, problem) = (envelope(line), format!("the JSON cannot be read: {error}"));
        // Well-formed JSON fails for its depth or for half a surrogate pair.
        match serde_json::from_slice::<IgnoredAny>(line) {
            Ok(_) => refusal(&envelope, ToolError::new(Reason::Malformed, problem)),
            Err(_) => protocol::error(&envelope, PARSE_ERROR, &problem, Value::Null),
        }
    })?;
    // The server asks nothing, so an answer has nowhere to go.
    if message.get("method").is_none() && message.get("result").or(message.get("error")).is_some() {
        return Ok(None);
    }
    match (message["method"].is_string(), message.get("id")) {
        // A notification is never answered, even if it makes no sense.
        (true, None) => Ok(Some(message)),
        (true, _) if message["jsonrpc"] == "2.0" && id_of(&message).is_some() => Ok(Some(message)),
        _ => {
            let problem = "this is not one JSON-RPC 2.0 request";
            Err(protocol::error(&message, INVALID_REQUEST, problem, Value::Null))
        }
    }
}

/// The plain members at the two ends of a message that cannot be read whole, where clients put
/// its id and its method.
fn envelope(line: &[u8]) -> Value {
    const MEMBER: &str = r#"\s*"\w+"\s*:\s*(?:"(?:[^"\\]|\\.)*"|-?\d+)\s*"#;
    let head = (format!(r"^\s*\{{((?:{MEMBER},)+)"), &line[..line.len().min(ENVELOPE)]);
    let tail = (format!(r"((?:,{MEMBER})+)\}}\s*$"), &line[line.len().saturating_sub(ENVELOPE)..]);
    let members = [head, tail].into_iter().filter_map(|(pattern, end)| {
        let found = Regex::new(&pattern).ok()?.captures(end)?;
        Some(str::from_utf8(found.get(1)?.as_bytes()).ok()?.trim_matches(',').to_owned())
    });
    serde_json::from_str(&format!("{{{}}}", Vec::from_iter(members).join(","))).unwrap_or_default()
}

/// A tool's result if `message` calls one, so that the model reads it.
fn refusal(message: &Value, error: ToolError) -> Value {
    if id_of(message).is_none() || message["method"] != "tools/call" {
        return protocol::error(message, INVALID_REQUEST, error.message(), json!(error));
    }
    let mut result = protocol::called(error.into());
    // Its revision could not be read. The newest needs this field, and the others ignore it.
    result["resultType"] = "complete".into();
    protocol::success(message, result)
}
