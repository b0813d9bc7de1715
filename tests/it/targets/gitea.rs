//! `gitea:`, against the real program.

use serde_json::{Value, json};

use super::faults::{self, is_ref_update, proxy};
use super::gitea_server::Gitea;
use super::server::{Response, Server};
use super::{Bot, Repository, TOKEN, append, done, reason};
use crate::support::Node;

#[test]
#[ignore = "needs Gitea: see docs/testing.md"]
fn it_conforms_from_an_empty_repository_on() {
    let gitea = Gitea::shared();
    gitea.bot("conforms", None).assert_conforms("main");
    gitea.git("conforms", "fsck --strict");
}

#[test]
#[ignore = "needs Gitea: see docs/testing.md"]
fn faults_and_races_give_one_commit() {
    let gitea = Gitea::shared();
    let bot = gitea.bot("faults", Some(&Repository::with(&[("f", "a\n")])));
    let commits = || gitea.git("faults", "rev-list --count main").parse().unwrap();
    faults::assert_lost_replies_give_one_commit_each(&bot, commits);
    faults::assert_a_lasting_failure_gets_two_attempts(&bot, commits);

    let rival = bot.on_a_fresh_machine();
    let overtaken = proxy(&bot.api_url, 1, is_ref_update, move |_, pass_on| {
        done(rival.run("main", &["apply"], append("f", "theirs")));
        Some(pass_on())
    });
    done(bot.through(&overtaken.url).run("main", &["apply"], append("f", "ours")));
    assert_eq!(gitea.git("faults", "show main:f"), "a\n0\n1\n2\nb\ntheirs\nours");
}

#[test]
#[ignore = "needs Gitea: see docs/testing.md"]
fn large_files_long_folders_and_modes_survive_and_the_rest_is_refused() {
    let gitea = Gitea::shared();
    let source = Repository::with(&[("large é#", &"line\n".repeat(1000))]);
    (0..12).for_each(|n| source.write(&format!("many/{n:02}"), "a\n"));
    source.write("pointer", "version https://git-lfs.github.com/spec/v1\n");
    source.put("run", &Node::File(0o755, b"a\n".into()));
    source.put("link", &Node::Link("many/11".into()));
    source.commit_all();
    let bot = gitea.bot("files", Some(&source));
    let watched = proxy(&bot.api_url, 0, |_| false, |_, _| None);
    for edit in [
        json!({"op": "chmod", "path": "run", "executable": false}),
        json!({"op": "copy", "path": "run", "to": "again"}),
        json!({"op": "move", "path": "link", "to": "other"}),
        json!({"op": "move", "path": "run", "to": "run/inside"}),
        json!({"op": "move", "path": "pointer", "to": "other"}),
        append("-option", "a"),
    ] {
        let refusal =
            bot.through(&watched.url).run("new", &["apply"], json!([append("f", "a"), edit]));
        assert_eq!(reason(&refusal), "unsupported", "{edit}");
    }
    assert!(watched.writes().is_empty());
    let moved = json!({"op": "move", "path": "run", "to": "bin/run"});
    let edits = json!([append("large é#", "end"), append("link", "b"), append("run", "b"), moved]);
    let reply = done(bot.run("main", &["apply"], edits));
    for file in reply["files"].as_array().unwrap() {
        let entry = format!(
            "{} blob {}",
            if file["path"] == "bin/run" { "100755" } else { "100644" },
            file["after"].as_str().unwrap()
        );
        assert!(gitea.git("files", "ls-tree -r main").contains(&entry), "{file}");
    }
    assert_eq!(gitea.git("files", "show main:many/11"), "a\nb");
    assert_eq!(reply["files"][1]["added"], 1);
}

#[test]
#[ignore = "needs Gitea: see docs/testing.md"]
fn a_large_blob_with_empty_content_is_read_raw() {
    let repository = Repository::with(&[("f", "a\n")]);
    let [tip, blob] = ["main", "main:f"].map(|name| repository.ask(&format!("rev-parse {name}")));
    let older = Server::start(move |request| {
        let body = match request.path.split('/').skip(6).take(2).collect::<Vec<_>>()[..] {
            ["git", "refs"] => json!([{"ref": "refs/heads/main", "object": {"sha": tip}}]),
            ["git", "trees"] => {
                json!({"total_count": 1, "tree": [{"path": "f", "mode": "100644", "sha": blob}]})
            }
            ["git", "blobs"] => json!({"content": "", "encoding": "base64", "size": 2}),
            _ => Value::Null,
        };
        let mut response = Response::new(200, body);
        if request.path.contains("/raw/f?") {
            response.body = b"a\n".into();
        }
        Some(response)
    });
    let view = done(Bot::new(&older.url, "gitea:o/r", TOKEN).run("main", &["view", "f"], ""));
    assert_eq!(view["text"], "a\n");
}

#[test]
#[ignore = "needs Gitea: see docs/testing.md"]
fn a_new_branch_starts_where_asked_and_is_published_once() {
    let gitea = Gitea::shared();
    let source = Repository::made_by(&["--object-format=sha256"], &[("f", "old\n")]);
    source.ask("tag -a -m v1 releases/v1");
    source.write("f", "new\n");
    source.commit_all();
    let bot = gitea.bot("pulls", Some(&source));
    done(bot.run("fix/old", &["apply", "--from", "releases/v1"], append("f", "b")));
    assert_eq!(gitea.git("pulls", "show fix/old:f"), "old\nb");

    let publish = |key| {
        let args = ["apply", "--publish", "--key", key, "-m", "Add a line"];
        done(bot.on_a_fresh_machine().run("fix/o", &args, append("f", key)))["pull_request"].clone()
    };
    let url = publish("1");
    assert_eq!([publish("1"), publish("2")], [url.clone(), url.clone()]);
    let pulls = gitea.call("GET", "/repos/bot/pulls/pulls", Value::Null);
    assert_eq!(
        (&pulls[0]["html_url"], &pulls[0]["title"], &pulls[1]),
        (&url, &json!("Add a line"), &Value::Null)
    );
    assert_eq!(gitea.git("pulls", "show fix/o:f"), "new\n1\n2");
    assert_eq!(gitea.git("pulls", "show main:f"), "new");
}
