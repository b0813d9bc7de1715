//! Large changes on `github:`, within its limits on the rate and the size of calls.

use serde_json::{Value, json};

use super::github_server::GitHub;
use super::{done, reason};

fn creating(contents: impl IntoIterator<Item = String>) -> Value {
    let create = |(n, text)| json!({"op": "create", "path": format!("d/{n:03}"), "content": text});
    contents.into_iter().enumerate().map(create).collect()
}

/// Applies `edits` with so many writes allowed a minute, each minute from a fresh machine. Returns
/// the number of minutes.
fn land(github: &GitHub, edits: &Value, writes_per_minute: usize) -> usize {
    for minute in 1..=5 {
        github.rules().writes_left = writes_per_minute;
        let answer = github.bot().run("main", &["apply", "--key", "k"], edits);
        if answer.0 == 0 {
            let files = answer.1["files"].as_array().unwrap();
            let ids = Vec::from_iter(files.iter().map(|file| file["after"].as_str().unwrap()));
            let stored = github.repository.ask("ls-tree -r --object-only main:d");
            assert_eq!((stored, ids.len()), (ids.join("\n"), edits.as_array().unwrap().len()));
            assert_eq!(github.commits(), 2);
            return minute;
        }
        assert_eq!(answer.1["data"]["retry_after"], 60, "{}", answer.1);
    }
    panic!("it never landed");
}

fn calls(github: &GitHub, kind: &str) -> Vec<usize> {
    let writes = github.server.writes().into_iter();
    writes.filter(|call| call.path.ends_with(kind)).map(|call| call.body.len()).collect()
}

#[test]
fn each_distinct_blob_is_sent_once() {
    let github = GitHub::with(&[("f", "a\n")]);
    let contents = ["", "\0binary", "a repeated text\n"].map(String::from);
    assert_eq!(land(&github, &creating(contents.into_iter().cycle().take(99)), 80), 1);
    let sent = String::from_iter(github.server.writes().iter().map(|it| it.json().to_string()));
    assert_eq!((calls(&github, "blobs").len(), sent.matches("a repeated text").count()), (2, 1));
}

#[test]
fn a_retry_sends_only_the_blobs_that_are_missing() {
    let github = GitHub::with(&[("f", "a\n")]);
    assert_eq!(land(&github, &creating((0..25).map(|n| format!("\0{n}"))), 10), 3);
    // Two of them met the limit.
    assert_eq!(calls(&github, "blobs").len(), 25 + 2);
}

/// JSON takes six bytes for each of these characters, so three such texts fill a call.
fn swelling(n: usize) -> String {
    format!("{n}{}", "\u{1}".repeat(50_000))
}

#[test]
fn texts_go_in_chained_trees_and_a_retry_goes_on_from_the_last() {
    let github = GitHub::with(&[("f", "a\n")]);
    assert_eq!(land(&github, &creating((0..21).map(swelling)), 5), 2);
    assert!(calls(&github, "blobs").is_empty());
    assert!(calls(&github, "trees").iter().all(|&len| len < 1_001_000));
}

#[test]
fn a_text_that_the_repository_has_is_not_taken_for_an_earlier_attempt() {
    let github = GitHub::with(&[("f", &swelling(2))]);
    let contents = (0..4).map(swelling).chain((4..21).map(|n| n.to_string()));
    assert_eq!(land(&github, &creating(contents), 80), 1);
}

#[test]
fn an_oversized_upload_and_a_missing_scope_are_named() {
    let github = GitHub::with(&[("f", "a\n"), (".github/workflows/ci.yml", "on: push\n")]);
    github.rules().max_blob = 1000;
    github.rules().has_workflow_scope = false;
    let refusal = github.bot().run("main", &["apply"], creating(["x".repeat(2000)]));
    assert_eq!(reason(&refusal), "too_large");
    for edit in [
        json!({"op": "delete", "path": ".github/workflows/ci.yml"}),
        json!({"op": "move", "path": "f", "to": ".github/workflows/new.yml"}),
    ] {
        let refusal = github.bot().run("main", &["apply"], edit);
        assert_eq!(reason(&refusal), "denied");
        assert!(refusal.1["message"].as_str().unwrap().contains("`workflow` scope"));
    }
    done(github.bot().run("main", &["apply"], creating(["x".into()])));
}
