//! Text stays text, and what the host shields stays unseen, on every route.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::json;

use crate::agents::client::Client;
use crate::support::{Node, Scratch, feed};

const CONTROLS: &str = "\x1b[2J\u{9b}1m\x07\x7f\u{202e}\r";
const SECRET: &str = "hunter2";

fn repository(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::repository(files);
    scratch.git(&["config", "user.name", "Test"]);
    scratch.git(&["config", "user.email", "test@example.invalid"]);
    scratch.git(&["add", "-A"]);
    scratch.git(&["commit", "-qm", "Start", "--allow-empty"]);
    scratch
}

fn printed(output: std::process::Output) -> String {
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn no_name_or_text_drives_a_terminal() {
    let (path, line) = (&format!("f{CONTROLS}"), &format!("{CONTROLS} wait(30)\n"));
    let scratch = repository(&[(path, line)]);
    let colours = regex::Regex::new("\x1b\\[[0-9]+m").unwrap();
    for format in [&[][..], &["--json"]] {
        for args in [
            &["view", path][..],
            &["replace", path, "wait(20)", "x"],
            &["replace", path, "30", "60", "-m", CONTROLS],
            &["status"],
            &["commit", "-m", CONTROLS, path],
            &["undo"],
            &["checkout", "--", path],
            &["log"],
            &["reserve", "g", "--reason", CONTROLS],
            &["checkout", CONTROLS],
        ] {
            let mut command = scratch.command(&[&["--agent", CONTROLS], format, args].concat());
            let shown = printed(feed(command.env("CLICOLOR_FORCE", "1"), b""));
            let plain = colours.replace_all(&shown, "");
            assert!(
                !plain.is_empty()
                    && !plain.contains(['\x1b', '\u{9b}', '\x07', '\x7f', '\u{202e}', '\r']),
                "{args:?}: {plain:?}"
            );
        }
    }
}

#[test]
fn no_name_forges_a_diff_header_a_trailer_or_a_log_line() {
    let scratch = repository(&[]);
    let (path, agent) = ("f\n+++ b", "ada\nGixedit-Undoes: 1\r\nSigned-off-by: Eve");
    let edit = json!({"op": "create", "path": path, "content": "x\n"});
    let request = json!({"edits": [edit], "key": agent, "force": ["name"]});
    let apply = |target| {
        scratch.json(&["--agent", agent, "apply", "--target", target], request.to_string())
    };

    assert_eq!(apply("branch:topic").0, 0);
    let trailers =
        scratch.git(&["log", "-1", "--format=%(trailers:keyonly,separator=%x20)", "topic"]);
    let expected = "Gixedit-Operation Gixedit-Target Gixedit-Agent Gixedit-Key Gixedit-Request\n";
    assert_eq!(str::from_utf8(&trailers), Ok(expected));

    let (_, reply) = apply("worktree");
    assert_eq!(reply["diff"].as_str().unwrap().matches("\n+++").count(), 1);
    assert_eq!(printed(scratch.run(&["log"], "")).lines().count(), 2);
    assert_eq!(printed(scratch.run(&["status"], "")).lines().count(), 2);
    assert_eq!(scratch.json(&["log"], "").1["operations"][1]["agent"], agent);
}

#[test]
fn shielded_text_is_in_no_reply_of_the_command_line_or_the_server() {
    let text = &format!("{{\"token\": \"{SECRET}\",\n\"port\": 80,\n\"other\": 80}}\n");
    let scratch = repository(&[("keys.json", text), ("open", "open\n")]);
    scratch.put("link.json", &Node::Link("keys.json".into()));
    let id = scratch.json(&["view", "keys.json"], "").1["id"].take();
    // An operation from before the host shielded the file.
    let earlier = scratch.json(&["replace", "keys.json", "token", "key", "--key", "k"], "").1;
    let earlier = earlier["id"].as_str().unwrap();
    let replace = |path, old, new| json!({"op": "replace", "path": path, "old": old, "new": new});
    let requests = ["keys.json", "link.json"].map(|path| {
        [
            json!({"edits": [replace(path, "\"key\": \"hunter3\",", "")]}),
            json!({"edits": [replace(path, "\"token\"", "")]}),
            json!({"edits": [replace(path, "80", "")]}),
            json!({"edits": [replace(path, "\"port\": 80,", "")], "dry_run": true}),
            json!({"edits": [replace(path, "\"port\": 80,", "}}")], "check": "reject"}),
            json!({"edits": [replace(path, "token", "x")], "base": {path: id}}),
            json!({"edits": [replace("open", "token", "x")], "base": {"open": id}}),
            json!({"edits": [{"op": "copy", "path": path, "to": "copy"}, replace("copy", "zzz", "")]}),
            json!({"edits": [{"op": "move", "path": path, "to": "moved"}, replace("moved", "zzz", "")]}),
            json!({"edits": [{"op": "link", "path": "new", "target": path}, replace("new", "zzz", "")]}),
            json!({"edits": [{"op": "delete", "path": path}], "dry_run": true}),
        ]
    });
    let commands = [
        &["view", "link.json"][..],
        &["view", "keys.json", "--target", "branch:topic"],
        &["replace", "keys.json", "token", "key", "--key", "k"],
        &["log", earlier],
        &["undo", earlier, "--dry-run"],
    ];
    let shown_with = |flags: &[&str]| {
        let run = |args: &[&str], stdin: &str| printed(scratch.run(&[flags, args].concat(), stdin));
        let mut client = Client::start(&scratch, flags);
        let mut shown: Vec<String> = commands.iter().map(|args| run(args, "")).collect();
        for request in requests.iter().flatten() {
            shown.push(run(&["--json", "apply"], &request.to_string()));
            shown.push(run(
                &["--json", "apply", "-n", "--target", "branch:topic"],
                &request.to_string(),
            ));
            shown.push(client.call("edit", request.clone()).to_string());
        }
        let miss = json!({"path": "link.json", "search": "zzz", "replace": ""});
        shown.push(client.call("safe_edit_file", miss).to_string());
        shown.push(client.call("view", json!({"path": "link.json"})).to_string());
        shown.push(client.call("history", json!({"id": earlier})).to_string());
        shown.push(run(&["log", "--search", SECRET], "").replace(earlier, SECRET));
        shown.retain(|reply| reply.contains(SECRET));
        shown
    };
    for flag in ["--deny", "--sensitive"] {
        assert_eq!(shown_with(&[flag, "keys.json"]), [""; 0]);
    }
    assert!(shown_with(&[]).len() > 50, "without a shield, these routes show the text");
}

#[test]
fn odd_files_get_a_clear_result() {
    let scratch = repository(&[("f", "a\n")]);
    let (reason, odd) = (
        |args: &[&str]| scratch.json(args, "").1["data"]["reason"].take(),
        OsStr::from_bytes(b"caf\xe9"),
    );
    scratch.put("loop", &Node::Link("loop".into()));
    scratch.put("to-odd", &Node::Link(odd.into()));
    scratch.put("device", &Node::Link("/dev/zero".into()));
    std::fs::write(scratch.root.join(odd), "a\n").unwrap();
    assert_eq!(reason(&["view", "loop"]), "unsupported");
    assert_eq!(reason(&["replace", "to-odd", "a", "b"]), "unsupported");
    assert_eq!(reason(&["view", "device"]), "outside_root");
    assert_eq!(reason(&["apply", "device"]), "too_large");
    assert_eq!(reason(&["view", "cafe"]), "no_file");
    assert_eq!(reason(&["commit", "-m", "All", "."]), "unsupported");
    assert_eq!(scratch.json(&["status"], "").1["files"][0]["path"], "caf\u{fffd}");
    let output = feed(scratch.command(&["view"]).arg(odd), b"");
    assert!(output.status.code() == Some(2) && printed(output).contains("UTF-8"));
}
