//! The worst inputs that we know, each through the binary under a 4 GiB address limit.
//!
//! Each must end as expected, with an error under 16 KiB. The goal for each is two seconds.

#![allow(clippy::unwrap_used, missing_docs, reason = "a wrong answer should stop the run")]

mod common;

use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use common::{GIXEDIT, is_measuring, is_selected};

const GOAL: Duration = Duration::from_secs(2);

/// Applies `request` to the file that `fill` makes. `expected` is a reason, or `applied`.
fn try_with(name: &str, path: &str, fill: impl FnOnce(File), request: &str, expected: &str) {
    let folder = tempfile::tempdir().unwrap();
    fill(File::create(folder.path().join(path)).unwrap());
    fs::write(folder.path().join("request"), request).unwrap();
    let limited = r#"ulimit -v 4194304; exec "$0" --json apply request"#;
    let start = Instant::now();
    let output = Command::new("sh").args(["-c", limited, GIXEDIT]).current_dir(&folder).output();
    let (elapsed, output) = (start.elapsed(), output.unwrap());
    let reply: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{name}: {output:?}"));
    let outcome = reply["data"]["reason"].as_str().unwrap_or("applied");
    assert_eq!(outcome, expected, "{name}: {}", reply["message"]);
    assert!(output.status.success() || output.stdout.len() <= 16 * 1024 + 1, "{name}");
    assert!(!output.status.success() || reply["files"][0]["path"].is_string(), "{name}");
    let mark = if elapsed > GOAL { ", **missed**" } else { "" };
    println!("| {name} | `{outcome}` | {:.2} s{mark} |", elapsed.as_secs_f64());
}

/// Cases on one file.
struct On<'a> {
    what: &'a str,
    path: &'a str,
    text: String,
}

impl On<'_> {
    fn case(&self, how: &str, expected: &str, request: impl ToString) -> &Self {
        let name = format!("{}: {how}", self.what);
        let fill = |mut file| std::io::Write::write_all(&mut file, self.text.as_bytes()).unwrap();
        if is_selected(&name) {
            try_with(&name, self.path, fill, &request.to_string(), expected);
        }
        self
    }
}

fn on(what: &str, text: String) -> On<'_> {
    On { what, path: "f", text }
}

fn replace(old: &str, new: &str) -> Value {
    json!({"op": "replace", "path": "f", "old": old, "new": new})
}

fn with(mut edit: Value, flags: &[&str]) -> Value {
    flags.iter().for_each(|flag| edit[flag] = true.into());
    edit
}

/// A run that only checks the answers is not optimised, so it takes smaller inputs.
fn scaled(count: usize) -> usize {
    if is_measuring() { count } else { count / 100 }
}

fn equal_lines() {
    let (line, count) = ("    value += 1;\n", scaled(500_000));
    let (many, hunk) = (line.repeat(1000), format!(" {line}").repeat(1000));
    let rewritten = format!("{}other\n", line.repeat(9)).repeat(count / 10);
    on("500,000 equal lines", line.repeat(count))
        .case("one of them", "ambiguous", replace(line, ""))
        .case("1,000, outdented", "ambiguous", replace(&many.replace("    ", ""), ""))
        .case("1,000 and one that differs", "no_match", replace(&(many + "other\n"), ""))
        .case("all of them", "applied", with(replace("1", "2"), &["all"]))
        .case(
            "a `write` that changes every tenth",
            "applied",
            json!({"op": "write", "path": "f", "content": rewritten}),
        )
        .case(
            "a patch's hunk",
            "ambiguous",
            format!("*** Begin Patch\n*** Update File: f\n@@\n{hunk}+new\n{hunk}*** End Patch\n"),
        );
}

fn one_line() {
    let (size, part) = (scaled(8_000_000), "a".repeat(5000));
    on("One line of 8 MB", "a".repeat(size) + "b")
        .case("a hit at its end", "applied", replace("ab", "ac"))
        .case("a part that is everywhere", "ambiguous", replace(&part, ""))
        .case("a miss", "no_match", replace(&(part + "c"), ""))
        .case("a million matches", "applied", with(replace("aaaaaaaa", "x"), &["all"]))
        .case(
            "a million regex matches",
            "applied",
            with(replace("(a{4})a{4}", "$1-"), &["all", "regex"]),
        );
}

fn regexes() {
    let regex = |pattern: &str| with(replace(pattern, "x"), &["all", "regex"]);
    let (mut random, size) = (fastrand::Rng::with_seed(1), scaled(8_000_000));
    on("A regex on 8 MB", "a".repeat(size))
        .case("one that would backtrack", "no_match", regex("(a+)+b"))
        .case("one that reads to the end for each match", "too_large", regex(".*b|a"))
        .case("one that is huge when compiled", "too_large", regex(r"(\w{500}){500}"));
    on("A regex on 8 MB", (0..size).map(|_| if random.bool() { 'a' } else { 'b' }).collect()).case(
        "one with too many states",
        "too_large",
        regex("[ab]*a[ab]{900}[cd]"),
    );
}

fn brackets() {
    let nested = "[".repeat(200_000) + &"]".repeat(200_000);
    for path in ["f.json", "f.toml", "f.yaml", "f.rs", "f.ts", "f.py"] {
        let (prefix, empty) = match path {
            "f.json" | "f.yaml" => ("", "[]"),
            "f.rs" => ("const A: A = ", "[];"),
            _ => ("a = ", "[]"),
        };
        let edit = json!({"op": "replace", "path": path, "old": "[]", "new": nested});
        On { what: "200,000 nested brackets", path, text: format!("{prefix}{empty}\n") }.case(
            &format!("checked in `{path}`"),
            "syntax",
            json!({"edits": [edit], "check": "reject"}),
        );
    }
    on("200,000 nested brackets", String::new()).case("as the request", "malformed", &nested).case(
        "as a regex",
        "malformed",
        with(replace(&nested, ""), &["regex"]),
    );
}

fn many_edits() {
    let count = scaled(100_000);
    let json = |edit: &dyn Fn(usize) -> Value| Value::from_iter((1..=count).map(edit));
    let text = |part: &dyn Fn(usize) -> String| String::from_iter((1..=count).map(part));
    let renaming = |n| replace(&format!("item_{n} ="), &format!("thing_{n} ="));
    let change = |n| format!("-item_{n} = 0\n+item_{n} = 1\n");
    let block =
        |n| format!("f\n<<<<<<< SEARCH\nitem_{n} = 0\n=======\nitem_{n} = 1\n>>>>>>> REPLACE\n");
    let patch = |hunk: &dyn Fn(usize) -> String| {
        format!("*** Begin Patch\n*** Update File: f\n{}*** End Patch\n", text(hunk))
    };
    on("100,000 edits", text(&|n| format!("item_{n} = 0\n")))
        .case("`replace`", "applied", json(&renaming))
        .case("`replace`, last first", "applied", json(&|n| renaming(count + 1 - n)))
        .case(
            "`replace`, all missing",
            "no_match",
            json(&|n| replace(&format!("item_{n} = 1"), "")),
        )
        .case(
            "`lines`",
            "applied",
            json(&|n| json!({"op": "lines", "path": "f", "start": n, "end": n, "new": "x"})),
        )
        .case(
            "`insert` at one line",
            "applied",
            json(&|_| json!({"op": "insert", "path": "f", "before": 1, "new": "x"})),
        )
        .case("`append`", "applied", json(&|_| json!({"op": "append", "path": "f", "new": "x"})))
        .case("blocks", "applied", text(&block))
        .case(
            "a diff's hunks",
            "applied",
            "--- a/f\n+++ b/f\n".to_owned() + &text(&|n| format!("@@ -{n} +{n} @@\n{}", change(n))),
        )
        .case("a patch's hunks", "applied", patch(&|n| format!("@@\n{}", change(n))));
    // Each of these needs a pass of its own. The run that checks the answers stays under the limit.
    let (outcome, spaced) = (if is_measuring() { "too_large" } else { "applied" }, |n| {
        change(n).replace("0\n", "0 \n")
    });
    on("100,000 edits", text(&|n| format!("item_{n} = 0\n")))
        .case("`all`", outcome, json(&|n| with(renaming(n), &["all"])))
        .case("`regex`", outcome, json(&|n| with(renaming(n), &["regex"])))
        .case("tolerant", outcome, json(&|n| replace(&format!("item_{n} = 0 \n"), "x\n")))
        .case(
            "hunks without lines",
            outcome,
            "--- a/f\n+++ b/f\n".to_owned() + &text(&|n| format!("@@ ... @@\n{}", change(n))),
        )
        .case("a patch's tolerant hunks", outcome, patch(&|n| format!("@@\n{}", spaced(n))))
        .case("a patch's anchors", outcome, patch(&|n| format!("@@ item_{n} = 0\n{}", change(n))));
    on("100,000 edits", "<0>\n".to_owned()).case(
        "each of the one before",
        "applied",
        json(&|n| replace(&format!("<{}>", n - 1), &format!("<{n}>"))),
    );
}

fn past_the_limits() {
    let append = json!({"op": "append", "path": "f", "new": "x"});
    on("Past a limit", String::new())
        .case("100,001 edits", "too_large", Value::from(vec![append.clone(); 100_001]))
        .case("a request of 65 MiB", "too_large", " ".repeat(65 << 20));
    let name = "Past a limit: a file of 100 GiB";
    if is_selected(name) {
        try_with(
            name,
            "f",
            |file| file.set_len(100 << 30).unwrap(),
            &append.to_string(),
            "too_large",
        );
    }
}

fn main() {
    println!("| Input | Result | Time |\n|---|---|---|");
    equal_lines();
    one_line();
    regexes();
    brackets();
    many_edits();
    past_the_limits();
}
