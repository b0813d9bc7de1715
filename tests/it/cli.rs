//! The command line: flags, output and exit statuses.

use std::process::Stdio;

use serde_json::json;

use crate::support::{Scratch, feed, project_path};

const DIFF: &str = "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n";

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[test]
fn a_pipe_gets_a_plain_diff_and_colour_is_there_when_asked_for() {
    let scratch = Scratch::with(&[("f", "a\n")]);
    let plain = scratch.run(&["replace", "f", "a", "b", "--dry-run"], "");
    assert_eq!(
        (text(&plain.stdout), text(&plain.stderr)),
        (DIFF, "Dry run: would change 1 file (+1 -1).\n")
    );
    let coloured = |no_color: &str| {
        let mut command = scratch.command(&["replace", "f", "a", "b", "-n"]);
        feed(command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color), b"").stdout
    };
    assert!(text(&coloured("")).contains("\x1b[32m+b\x1b[0m\n"));
    assert_eq!(text(&coloured("1")), DIFF);
}

#[test]
fn an_error_goes_to_standard_error_with_the_nearest_passage() {
    let output = Scratch::with(&[("f", "wait(30)\n")]).run(&["replace", "f", "wait(20)", "x"], "");
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(3), ""));
    assert!(
        text(&output.stderr).starts_with("[NOT_FOUND] f: ")
            && text(&output.stderr).ends_with(":\nwait(30)\n")
    );
}

#[test]
fn usage_errors_exit_with_2_and_are_json_when_asked() {
    let scratch = Scratch::new();
    for args in [
        &["frobnicate"][..],
        &["view"],
        &["apply", "--format", "xml"],
        &["apply", "--force=everything"],
        &["view", "f", "--lines", "x"],
    ] {
        assert_eq!(scratch.run(args, "").status.code(), Some(2), "{args:?}");
        let (status, reply) = scratch.json(args, "");
        assert_eq!((status, &reply["data"]["reason"]), (2, &json!("malformed")));
    }
    let help = scratch.run(&["apply", "--help"], "");
    assert!(help.status.success() && text(&help.stdout).contains("--dry-run"));
}

#[test]
fn global_flags_work_on_either_side_of_the_command() {
    let scratch = Scratch::with(&[("d/f", "a\n"), ("d/reply", DIFF)]);
    assert!(
        scratch
            .run(&["apply", "reply", "-C", "d", "--sync", "--json"], "")
            .stdout
            .starts_with(b"{\"id\":")
    );
    assert_eq!(scratch.read("d/f"), "b\n");
    assert_eq!(scratch.json(&["--deny", "f", "view", "d/f"], "").0, 6);
    assert_eq!(scratch.json(&["apply", "no-such-reply"], "").0, 3);
    assert_eq!(scratch.json(&["-C", "nowhere", "view", "f"], "").0, 3);
}

#[test]
fn flags_set_the_requests_options() {
    let scratch = Scratch::with(&[("f", "-a -a\n")]);
    assert_eq!(scratch.json(&["replace", "f", "-a", "-b"], "").0, 5);
    assert_eq!(scratch.json(&["replace", "--all", "--regex", "f", "-(a)", "--$1"], "").0, 0);
    assert_eq!(scratch.read("f"), "--a --a\n");
    let create = json!({"op": "create", "path": "f", "content": "new\n"}).to_string();
    assert_eq!(scratch.json(&["apply", "--force=placeholder"], &create).0, 4);
    assert_eq!(scratch.json(&["apply", "--force", "-"], &create).0, 0);
    assert_eq!(
        scratch.json(&["apply", "--target", "nowhere"], &create).1["data"]["reason"],
        "unsupported"
    );
}

#[test]
fn parse_prints_a_request_that_apply_accepts() {
    let scratch = Scratch::new();
    let diff = b"--- a/f\n+++ b/f\n@@ -1 +1 @@\n-caf\xe9\n+th\xe9\n";
    let request = scratch.run(&["parse"], diff).stdout;
    scratch.write("f", b"caf\xe9\n");
    assert_eq!(scratch.json(&["apply"], request).0, 0);
    assert_eq!(std::fs::read(scratch.root.join("f")).unwrap(), b"th\xe9\n");
}

#[test]
fn view_numbers_lines() {
    let scratch = Scratch::with(&[("f", "\u{feff}a\r\nb\r\nc"), ("empty", "")]);
    assert_eq!(text(&scratch.run(&["view", "f"], "").stdout), "  1: a\n  2: b\n  3: c\n");
    assert_eq!(text(&scratch.run(&["view", "f", "--lines", "2:"], "").stdout), "  2: b\n  3: c\n");
    let (_, reply) = scratch.json(&["view", "empty"], "");
    assert_eq!((&reply["lines"], &reply["total_lines"]), (&json!([0, 0]), &json!(0)));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let scratch = Scratch::with(&[("f", &"line\n".repeat(100_000))]);
    let mut child = scratch
        .command(&["view", "f"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), ""));
}

#[test]
fn the_readmes_sample_applies() {
    let sample = project_path("examples/sample");
    let scratch =
        Scratch::with(&[("greet.py", &std::fs::read_to_string(sample.join("greet.py")).unwrap())]);
    let output = scratch.run(&["apply", sample.join("reply.md").to_str().unwrap()], "");
    let hunks = text(&output.stdout).split_once("@@").unwrap().1;
    assert!(std::fs::read_to_string(project_path("README.md")).unwrap().contains(hunks), "{hunks}");
}
