//! The answers to the protocol's requests, in each of its revisions.

use gixedit::Cancel;
use gixedit::tools::{Effect, Output, Session, Tool};
use serde_json::{Value, json};

/// Oldest first. The last has no handshake: each request names it.
const REVISIONS: [&str; 5] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"];
const STATELESS: &str = REVISIONS[4];

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const UNSUPPORTED_REVISION: i32 = -32022;

pub fn answer(mut request: Value, session: &mut Session, cancel: &Cancel) -> Value {
    let revision = revision_of(&request);
    if !revision.is_null() && !REVISIONS.iter().any(|known| revision == known) {
        let data = json!({"requested": revision, "supported": REVISIONS});
        return error(&request, UNSUPPORTED_REVISION, "Unsupported protocol version", data);
    }
    let is_stateless = revision == STATELESS;
    let about = || json!({"name": "gixedit", "version": env!("CARGO_PKG_VERSION")});
    let result = match request["method"].as_str().unwrap_or_default() {
        "initialize" => {
            let asked = &request["params"]["protocolVersion"];
            let agreed = REVISIONS[..4].iter().find(|&known| asked == known);
            json!({
                "protocolVersion": agreed.unwrap_or(&REVISIONS[3]),
                "capabilities": {"tools": {}},
                "serverInfo": about(),
                "instructions": session.instructions(),
            })
        }
        "server/discover" => uncached(json!({
            "supportedVersions": REVISIONS,
            "capabilities": {"tools": {}},
            "instructions": session.instructions(),
            "_meta": {"io.modelcontextprotocol/serverInfo": about()},
        })),
        "tools/list" => {
            let list = json!({"tools": Vec::from_iter(session.tools().into_iter().map(listed))});
            if is_stateless { uncached(list) } else { list }
        }
        "tools/call" => {
            let arguments = request.pointer_mut("/params/arguments").map(Value::take);
            let Some(name) = request["params"]["name"].as_str() else {
                return error(&request, INVALID_PARAMS, "the call names no tool", Value::Null);
            };
            let output = session.call_with_cancel(name, arguments.unwrap_or_default(), cancel);
            // The specification makes an unknown tool an error of the protocol.
            if let Some(unknown) = output.error.as_ref().filter(|_| !session.has_tool(name)) {
                return error(&request, INVALID_PARAMS, unknown.message(), json!(unknown));
            }
            called(output)
        }
        other => {
            let message = format!("there is no method {other:.64}");
            return error(&request, METHOD_NOT_FOUND, &message, Value::Null);
        }
    };
    success(&request, result)
}

pub fn pong(request: &Value) -> Value {
    success(request, json!({}))
}

pub fn called(Output { text, structured, error, .. }: Output) -> Value {
    // `json!` would copy the large parts.
    let mut result = json!({"content": [{"type": "text"}], "isError": error.is_some()});
    result["content"][0]["text"] = text.into();
    structured.into_iter().for_each(|json| result["structuredContent"] = json);
    result
}

pub fn success(request: &Value, mut result: Value) -> Value {
    if revision_of(request) == STATELESS {
        result["resultType"] = "complete".into();
    }
    let mut answer = json!({"jsonrpc": "2.0", "id": id_of(request)});
    answer["result"] = result;
    answer
}

pub fn error(request: &Value, code: i32, message: &str, data: Value) -> Value {
    let mut error = json!({"code": code, "message": message});
    if !data.is_null() {
        error["data"] = data;
    }
    json!({"jsonrpc": "2.0", "id": id_of(request), "error": error})
}

pub fn id_of(message: &Value) -> Option<&Value> {
    message.get("id").filter(|id| id.is_string() || id.is_number())
}

fn revision_of(request: &Value) -> &Value {
    &request["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"]
}

fn uncached(mut result: Value) -> Value {
    (result["ttlMs"], result["cacheScope"]) = (0.into(), "private".into());
    result
}

fn listed(Tool { name, description, input_schema, effect, .. }: Tool) -> Value {
    let hints = json!({
        "readOnlyHint": effect == Effect::Reads,
        "destructiveHint": effect == Effect::Overwrites,
        "openWorldHint": false,
    });
    json!({"name": name, "description": description, "inputSchema": input_schema, "annotations": hints})
}
