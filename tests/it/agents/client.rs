//! A bare MCP client, which can also send what no real one would.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Scratch;

/// Only there so that a server which never answers fails the test instead of hanging it.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Client {
    child: Child,
    input: Option<ChildStdin>,
    lines: Receiver<String>,
    last_id: u64,
}

impl Client {
    pub fn start(scratch: &Scratch, args: &[&str]) -> Self {
        let mut command = scratch.command(&[&["mcp"], args].concat());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (child.stdout.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            BufReader::new(output).lines().try_for_each(|line| sender.send(line.unwrap()))
        });
        let mut client = Self { input: child.stdin.take(), child, lines, last_id: 0 };
        let about = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about});
        assert_eq!(client.ask("initialize", hello)["result"]["serverInfo"]["name"], "gixedit");
        client.send(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        client
    }

    pub fn send(&mut self, line: impl AsRef<[u8]>) {
        self.input.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    /// The next line of output, which must be a message.
    pub fn receive(&mut self) -> Value {
        let line = self.lines.recv_timeout(PATIENCE).unwrap();
        let message: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(message["jsonrpc"], "2.0");
        message
    }

    /// Sends a request without waiting, and gives its id.
    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        self.send(request.to_string());
        self.last_id
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let (id, answer) = (self.request(method, params), self.receive());
        assert_eq!(answer["id"], id, "{answer}");
        answer
    }

    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": name, "arguments": arguments}))["result"].take()
    }

    /// The structured reply of a call that must succeed.
    pub fn done(&mut self, name: &str, arguments: Value) -> Value {
        let mut result = self.call(name, arguments);
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    }

    /// The `ToolError` of a call that must fail for `reason`.
    pub fn refused(&mut self, name: &str, arguments: Value, reason: &str) -> Value {
        let error = error_in(&self.call(name, arguments));
        assert_eq!(error["data"]["reason"], reason, "{error}");
        error
    }

    pub fn tools(&mut self) -> Vec<Value> {
        serde_json::from_value(self.ask("tools/list", json!({}))["result"]["tools"].take()).unwrap()
    }

    /// Closes the server's input, and gives what it still printed before it ended well.
    pub fn close(mut self) -> Vec<String> {
        self.input = None;
        assert!(self.child.wait().unwrap().success());
        self.lines.iter().collect()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub fn text_of(result: &Value) -> &str {
    assert_eq!(result["content"].as_array().map(Vec::len), Some(1), "{result}");
    result["content"][0]["text"].as_str().unwrap()
}

pub fn error_in(result: &Value) -> Value {
    assert_eq!(result["isError"], true, "{result}");
    serde_json::from_str(text_of(result)).unwrap()
}

/// The arguments of an `edit` call with one edit of the file `f`.
pub fn edit_of_f(mut edit: Value) -> Value {
    edit["path"] = "f".into();
    json!({"edits": [edit]})
}
