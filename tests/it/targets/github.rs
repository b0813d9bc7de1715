//! `github:`, against a server written from GitHub's API description.

use serde_json::{Value, json};

use super::github_server::GitHub;
use super::{Bot, TOKEN, append, done, reason};

#[test]
fn it_conforms() {
    let github = GitHub::with(&[("a", "a\n")]).unlimited();
    github.bot().assert_conforms("fix/é#1");
    github.repository.assert_sound();
    let keys =
        github.server.writes().into_iter().map(|write| write.headers["idempotency-key"].len());
    assert!(keys.into_iter().all(|len| len == 36));
}

#[test]
fn a_fresh_machine_finds_a_key_many_pages_back() {
    let github = GitHub::with(&[("f", "a\n")]);
    let apply = |bot: &Bot| done(bot.run("main", &["apply", "--key", "k"], append("f", "b")));
    let mut first = apply(&github.bot());
    (0..30).for_each(|_| _ = github.repository.ask("commit -q --allow-empty -m Later"));
    let writes = github.server.writes().len();
    first["replayed"] = json!(true);
    assert_eq!(apply(&github.bot()), first);
    assert_eq!(github.server.writes().len(), writes);
}

#[test]
fn an_id_is_enough_to_undo_on_the_machine_that_applied() {
    let github = GitHub::with(&[("f", "a\n")]);
    let bot = github.bot();
    let reply = done(bot.run("main", &["apply"], append("f", "b")));
    let calls = github.server.seen().len();
    assert_eq!(
        done(bot.run_plain(&["log"], ""))["operations"][0]["target"],
        "github:owner/name@main"
    );
    assert_eq!(reason(&bot.run_plain(&["undo"], "")), "no_operation");
    let for_elsewhere = [("GITHUB_TOKEN", "token-of-another-server")];
    let undo = ["undo", reply["id"].as_str().unwrap()];
    assert_eq!(reason(&super::run_with(&bot.home, &for_elsewhere, &undo, "")), "denied");
    assert_eq!(github.server.seen().len(), calls);
    done(bot.run_plain(&undo, ""));
    assert_eq!((github.repository.ask("show main:f"), github.commits()), ("a".into(), 3));
    assert!(!bot.home.read(".gixedit/targets").contains(TOKEN));
}

#[test]
fn a_dry_run_and_a_refusal_send_no_write() {
    let github = GitHub::with(&[("f", "a\n")]);
    let bot = github.bot();
    done(bot.run("new", &["apply", "-n", "--publish"], append("f", "b")));
    assert_eq!(bot.home.root.read_dir().unwrap().count(), 0);
    assert_eq!(reason(&bot.run("main", &["replace", "f", "x", "y"], "")), "no_match");
    assert_eq!(
        reason(&bot.run("new", &["apply", "--from", "nowhere"], append("f", "b"))),
        "no_ref"
    );
    assert_eq!(reason(&bot.run("main", &["apply", "--publish"], append("f", "b"))), "malformed");
    let stranger = Bot::new(&github.server.url, "github:owner/name", "another-token");
    assert_eq!(reason(&stranger.run("main", &["apply"], append("f", "b"))), "denied");
    let lost = Bot::new(&github.server.url, "github:owner/other", TOKEN);
    assert_eq!(reason(&lost.run("main", &["log"], "")), "no_repository");
    assert!(github.server.writes().is_empty());
}

#[test]
fn many_files_and_a_swapped_folder_are_one_commit_in_few_calls() {
    let github = GitHub::with(&[("swap", "s\n")]);
    let mut edits = Vec::from_iter((0..25).map(|n| append(&format!("d/{n}"), "é\r\n")));
    edits.push(json!({"op": "move", "path": "swap", "to": "swap/now"}));
    let reply = done(github.bot().run("main", &["apply"], Value::from(edits)));
    assert_eq!(reply["files"][0]["after"], github.repository.ask("rev-parse main:d/0"));
    assert_eq!(github.repository.ask("show main:swap/now"), "s");
    assert_eq!((github.commits(), github.server.writes().len()), (2, 5));
}

#[test]
fn publishing_opens_one_pull_request() {
    let github = GitHub::with(&[("f", "a\n")]);
    github.repository.ask("branch release");
    let args = ["apply", "--publish", "--from", "release", "-m", "Add b\n\nBecause."];
    let publish = |line| done(github.bot().run("topic", &args, append("f", line)));
    assert_eq!(publish("b")["pull_request"], "https://forge.invalid/pull/1");
    let wanted = json!({"head": "topic", "base": "release", "title": "Add b", "body": "Because."});
    assert_eq!(github.server.writes().last().unwrap().json(), wanted);
    assert_eq!(publish("c")["pull_request"], "https://forge.invalid/pull/1");
    assert_eq!(github.repository.ask("show topic:f"), "a\nb\nc");
}
