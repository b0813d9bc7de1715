//! One edit through a running server, of generated and of real source files.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::common::{MB_10, is_measuring, timed};
use crate::edits::{Counter, gixedit, peer};
use crate::table::{Goal, compare};

/// The real files that `run-peers` sets out. In the second half of each, a statement that counts
/// goes in above the first line that starts in the given way.
const REAL_FILES: [(&str, &str, &str, &str); 3] = [
    ("Rust", "real.rs", "        let ", "        let bench_counter = 30;\n"),
    ("Python", "real.py", "    return ", "    bench_counter = 30\n"),
    ("TypeScript", "real.ts", "  const ", "  const benchCounter = 30;\n"),
];

/// A running MCP server.
struct Server(Child, BufReader<std::process::ChildStdout>, usize);

impl Server {
    fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut server = Self(child, replies, 0);
        let client = json!({"name": "bench", "version": "1"});
        server.call(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        );
        server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server
    }

    fn send(&mut self, message: &Value) {
        self.0.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn call(&mut self, method: &str, params: Value) -> Duration {
        self.2 += 1;
        let (request, mut reply) = (
            json!({"jsonrpc": "2.0", "id": self.2, "method": method, "params": params}),
            String::new(),
        );
        timed(|| (self.send(&request), self.1.read_line(&mut reply).unwrap()))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// gixedit, with its defaults unless `options` has others.
fn by_gixedit(mut counter: Counter, options: Value) -> impl FnMut() -> Duration {
    let mut server = Server::start(Command::new(gixedit()).arg("mcp").current_dir(counter.top()));
    move || {
        counter.turn(|Counter { path, .. }, [old, new]| {
            let mut arguments = options.clone();
            arguments["edits"] = json!([{"op": "replace", "path": path, "old": old, "new": new}]);
            server.call("tools/call", json!({"name": "edit", "arguments": arguments}))
        })
    }
}

/// A Node script that takes the filesystem server's `edit_file`.
fn by_node(mut counter: Counter, words: &[String]) -> impl FnMut() -> Duration + use<> {
    let mut command = Command::new("node");
    let mut server =
        Server::start(command.args(words).arg(counter.top()).current_dir(counter.top()));
    move || {
        counter.turn(|Counter { path, .. }, [old, new]| {
            let arguments = json!({"path": path, "edits": [{"oldText": old, "newText": new}]});
            server.call("tools/call", json!({"name": "edit_file", "arguments": arguments}))
        })
    }
}

pub fn rows() {
    let Some(modules) = peer("node_modules") else { return };
    let filesystem = [format!("{modules}/@modelcontextprotocol/server-filesystem/dist/index.js")];
    let pi_edit = [
        format!("{}/benches/peers/pi-edit.mjs", env!("CARGO_MANIFEST_DIR")),
        format!("{modules}/@oh-my-pi/pi-natives-linux-x64/pi_natives.linux-x64-modern.node"),
    ];
    for (language, name, start, statement) in REAL_FILES {
        let text = std::fs::read_to_string(peer(name).unwrap()).unwrap();
        let middle = text.floor_char_boundary(text.len() / 2);
        let (above, below) =
            text.split_at(middle + text[middle..].find(&format!("\n{start}")).unwrap() + 1);
        let counter = || Counter::between(name, [above, below], statement);
        let row = |against: &str, words: &[String], options, times| {
            let work = format!("MCP call, {}KB of real {language}{against}", text.len() / 1000);
            let sides = || (by_gixedit(counter(), options), by_node(counter(), words));
            compare(&work, Goal::AsFast(times), 301, sides);
        };
        row(": the filesystem server", &filesystem, json!({}), 2.0);
        if language == "Rust" {
            row(
                ", with `check` off: the filesystem server",
                &filesystem,
                json!({"check": "off"}),
                5.0,
            );
            if std::path::Path::new(&pi_edit[1]).exists() {
                row(": pi-edit", &pi_edit, json!({}), 8.0);
            }
        }
    }
    let size = if is_measuring() { MB_10 } else { MB_10 / 20 };
    let sides =
        || (by_gixedit(Counter::new(size), json!({})), by_node(Counter::new(size), &filesystem));
    compare("MCP call, 10MB: the filesystem server", Goal::None { as_fast: true }, 11, sides);
}
