//! The commands and the tools.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use gixedit::tools::{Session, Toolset};
use serde_json::json;

use super::{open, sh};
use crate::support::Scratch;

const SH: [&str; 4] = ["run", "--", "/bin/sh", "-c"];

#[test]
fn a_mess_is_shown_and_taken_back() {
    let scratch = Scratch::with(&[("a", "1\n")]);
    let printed = scratch.run(&["checkpoint", "-m", "start"], "").stdout;
    let first = str::from_utf8(&printed).unwrap().trim_end();
    sh(&scratch, "echo 2 > a; echo 2 > b");
    let (_, second) = scratch.json(&["checkpoint"], "");
    sh(&scratch, "rm a");
    let (_, changes) =
        scratch.json(&["diff", first, second["id"].as_str().unwrap(), "--", "a"], "");
    assert!(changes["diff"].as_str().unwrap().ends_with("-1\n+2\n"), "{changes}");
    assert_eq!(scratch.json(&["undo", first], "").1["data"]["reason"], "no_operation");
    assert_eq!(scratch.json(&["rewind", "0123"], "").1["data"]["reason"], "no_operation");
    assert_eq!(scratch.json(&["rewind", first], "").0, 0);
    assert_eq!(Vec::from_iter(scratch.snapshot().into_keys()), ["a"]);

    sh(&scratch, "echo 3 > a");
    let refusal = String::from_utf8(scratch.run(&["undo"], "").stderr).unwrap();
    assert!(refusal.contains("use --force"), "{refusal}");
    assert_eq!(scratch.json(&["undo", "--force", "--since", first], "").0, 0);
    assert_eq!(Vec::from_iter(scratch.snapshot().into_keys()), ["b"]);
}

#[test]
fn run_passes_on_input_output_and_status_and_holds_no_lock() {
    let scratch = Scratch::with(&[("a", "1\n"), ("b", "1\n")]);
    let script = r#"read x; echo "$x $1"; echo err >&2; echo 2 > a; "$0" --agent bob replace b 1 2 >&2; exit 42"#;
    let arguments =
        [&["--agent", "ada"], &SH[..], &[script, env!("CARGO_BIN_EXE_gixedit"), "$(no) --json"]];
    let output = scratch.run(&arguments.concat(), "in\n");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(42), &b"in $(no) --json\n"[..]));
    assert!(output.stderr.starts_with(b"err\n"));
    assert_eq!(scratch.json(&["--agent", "ada", "undo"], "").0, 0);
    assert_eq!([scratch.read("a"), scratch.read("b")], ["1\n", "2\n"]);
    assert_eq!(
        scratch.json(&["run", "--", "/no/such/program"], "").1["data"]["reason"],
        "no_program"
    );
}

#[test]
fn run_passes_on_a_signal_and_still_records() {
    for (trap, code, signal) in [
        ("trap 'exit 9' TERM; echo; while :; do :; done", Some(9), None),
        ("echo; read x", None, Some(15)),
    ] {
        let scratch = Scratch::new();
        let mut command = scratch.command(&[&SH[..], &[&format!("echo > made; {trap}")]].concat());
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let _kept_open = child.stdin.take();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        sh(&scratch, &format!("kill -TERM {}", child.id()));
        let status = child.wait().unwrap();
        assert_eq!((status.code(), status.signal()), (code, signal));
        open(&scratch).undo(None).unwrap();
        assert!(scratch.snapshot().is_empty());
    }
}

#[test]
fn both_toolsets_have_them() {
    for toolset in [Toolset::Agent, Toolset::Full] {
        let scratch = Scratch::with(&[("a", "1\n")]);
        let mut session = Session::new(open(&scratch), toolset);
        let mut call = |name: &str, arguments| session.call(name, arguments).text;
        let taken = call("checkpoint", json!({"label": ""}));
        let id = taken.split(' ').nth(1).unwrap();
        call("edit", json!({"edits": [{"op": "replace", "path": "a", "old": "1", "new": "2"}]}));
        sh(&scratch, "echo 3 > a");
        assert!(call("diff", json!({"revision": id, "to": ""})).ends_with("-1\n+3"));
        assert!(call("undo", json!({"since": id})).contains("with `force`"));
        call("undo", json!({"since": id, "force": true}));
        assert_eq!(scratch.read("a"), "1\n");
        sh(&scratch, "rm a");
        call("rewind", json!({"id": id, "paths": []}));
        assert_eq!(scratch.read("a"), "1\n");
    }
}
