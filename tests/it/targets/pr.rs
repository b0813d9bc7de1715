//! `pr:NAME`: the linked work tree, and publishing with the real git and a stand-in for gh.

use std::fs;
use std::path::{Path, PathBuf};

use gixedit::target::conformance;
use serde_json::{Value, json};

use super::{Repository, TOKEN, append, done, reason, run_with};
use crate::support::{Node, Scratch, git};

const APPLY: [&str; 3] = ["apply", "--target", "pr:fix/it"];

fn worktree(reply: &Value) -> PathBuf {
    reply["worktree"].as_str().unwrap().into()
}

fn status(worktree: &Path) -> String {
    String::from_utf8(git(worktree, &["status", "--porcelain", "--branch"], b"")).unwrap()
}

#[test]
fn it_conforms_with_and_without_a_main_work_tree() {
    let plain = Repository::with(&[("a", "a\n")]);
    for repository in [plain.bare_clone(), plain] {
        let address = "pr:topic".parse().unwrap();
        assert_eq!(conformance::check(|config| config.open(&repository.root)?.at(&address)), []);
        repository.assert_sound();
        let listed = repository.ask("worktree list --porcelain");
        let linked = listed.split("\n\n").nth(1).unwrap();
        assert!(linked.ends_with("\nbranch refs/heads/topic"), "{listed}");
        let top = linked.lines().next().unwrap().strip_prefix("worktree ").unwrap();
        assert_eq!(status(Path::new(top)), "## topic\n");
    }
}

#[test]
fn the_linked_work_tree_follows_and_the_main_one_is_untouched() {
    let repository =
        Repository::with(&[("f", "a\n"), ("g", "g\n"), (".gitattributes", "g eol=crlf\n")]);
    repository.done(&[&APPLY[..], &["-n"]].concat(), append("f", "b"));
    assert_eq!(repository.refusal(&APPLY, json!({"op": "delete", "path": "x"})), "no_file");
    assert_eq!(repository.ask("worktree list").lines().count(), 1);

    let reply = repository.done(&[&APPLY[..], &["--deny", "g"]].concat(), append("f", "b"));
    let top = worktree(&reply);
    assert_eq!(reply["commit"], repository.ask("rev-parse fix/it"));
    assert_eq!(
        [fs::read(top.join("f")).unwrap(), fs::read(top.join("g")).unwrap()],
        [&b"a\nb\n"[..], b"g\r\n"]
    );
    assert_eq!(
        (status(&repository.root), status(&top)),
        ("## main\n".into(), "## fix/it\n".into())
    );
    assert_eq!(
        repository.refusal(&["apply", "--target", "branch:fix/it"], append("f", "c")),
        "branch_in_use"
    );
    assert_eq!(
        repository.refusal(&["apply", "--target", "pr:main"], append("f", "c")),
        "branch_in_use"
    );

    repository.done(&[&["-C", top.to_str().unwrap()], &APPLY[..]].concat(), append("g", "h"));
    repository.done(&["undo", reply["id"].as_str().unwrap()], "");
    assert_eq!(
        [fs::read(top.join("f")).unwrap(), fs::read(top.join("g")).unwrap()],
        [&b"a\n"[..], b"g\r\nh\r\n"]
    );
    assert_eq!(repository.ask("rev-list --count main..fix/it"), "3");
    repository.git(&["worktree", "remove", top.to_str().unwrap()]);
    repository.assert_sound();
}

#[test]
fn uncommitted_work_there_is_neither_lost_nor_committed() {
    let repository = Repository::with(&[("f", "a\n"), ("g", "g\n")]);
    let top = worktree(&repository.done(&APPLY, append("f", "b")));
    fs::write(top.join("g"), "by hand\n").unwrap();
    for more in [&[][..], &["-n"]] {
        let refusal = repository.json(&[&APPLY[..], more].concat(), append("g", "h").to_string());
        assert_eq!(
            (reason(&refusal), &refusal.1["data"]["paths"]),
            ("local_changes", &json!(["g"]))
        );
    }
    repository.done(&APPLY, append("f", "c"));
    assert_eq!(status(&top), "## fix/it\n M g\n");
    assert_eq!(repository.ask("diff --name-only main fix/it"), "f");
    git(&top, &["checkout", "-qb", "theirs"], b"");
    assert_eq!(repository.refusal(&APPLY, append("f", "d")), "branch_in_use");
}

#[test]
fn a_work_tree_that_was_detached_moved_or_deleted_is_taken_up_again() {
    let repository = Repository::with(&[("f", "a\n")]);
    let top = worktree(&repository.done(&APPLY, append("f", "b")));
    git(&top, &["checkout", "-q", "--detach", "main"], b"");
    assert_eq!(status(&worktree(&repository.done(&APPLY, append("f", "c")))), "## fix/it\n");
    repository.git(&["worktree", "move", top.to_str().unwrap(), "../moved"]);
    let moved = worktree(&repository.done(&APPLY, append("f", "d")));
    assert!(moved.ends_with("moved"));
    fs::remove_dir_all(moved).unwrap();
    assert_eq!(worktree(&repository.done(&APPLY, append("f", "e"))), top);
    assert_eq!(fs::read_to_string(top.join("f")).unwrap(), "a\nb\nc\nd\ne\n");
    assert_eq!(status(&top), "## fix/it\n");
}

/// A repository with a bare remote, and a `PATH` of its own that has git.
struct Publishing {
    repository: Repository,
    remote: Repository,
    programs: Scratch,
}

impl Publishing {
    fn new() -> Self {
        let (repository, programs) = (Repository::with(&[("f", "a\n")]), Scratch::new());
        let remote = repository.bare_clone();
        repository.git(&["remote", "add", "origin", remote.root.to_str().unwrap()]);
        programs.put("git", &Node::Link(Path::new(&repository.ask("--exec-path")).join("git")));
        Self { repository, remote, programs }
    }

    /// A gh that writes down its arguments and then runs `script`.
    fn install_gh(&self, script: &str) {
        let text = format!("#!/bin/sh\nprintf '%s\\0' \"$@\" > \"$0.arguments\"\n{script}\n");
        self.programs.put("gh", &Node::File(0o755, text.into()));
    }

    fn publish(&self, more: &[&str], line: &str) -> (i32, Value) {
        let variables = [("PATH", self.programs.root.to_str().unwrap()), ("GH_TOKEN", TOKEN)];
        run_with(
            &self.repository,
            &variables,
            &[&APPLY[..], &["--publish"], more].concat(),
            append("f", line),
        )
    }
}

#[test]
fn a_missing_program_or_remote_is_found_before_anything_changes() {
    let it = Publishing::new();
    let refusal = it.publish(&[], "b");
    assert_eq!(
        (refusal.0, reason(&refusal), &refusal.1["data"]["programs"]),
        (3, "no_program", &json!(["gh"]))
    );
    let install = refusal.1["data"]["install"].as_str().unwrap();
    assert!(
        install.ends_with("install gh") && refusal.1["message"].as_str().unwrap().contains(install)
    );
    it.install_gh("");
    it.repository.ask("remote remove origin");
    assert_eq!(reason(&it.publish(&[], "b")), "no_repository");
    fs::remove_file(it.programs.root.join("git")).unwrap();
    assert_eq!(it.publish(&[], "b").1["data"]["programs"], json!(["git"]));
    assert_eq!(it.repository.ask("branch --format=%(refname)"), "refs/heads/main");
    assert_eq!(it.repository.ask("worktree list").lines().count(), 1);
}

#[test]
fn publishing_pushes_and_passes_text_as_plain_arguments() {
    let it = Publishing::new();
    it.install_gh("echo https://forge.invalid/pull/1");
    let reply = done(
        it.publish(&["--from", "main", "--message=--web $(touch x)\n\n`id`; \"quoted\""], "b"),
    );
    assert_eq!(reply["commit"], it.remote.ask("rev-parse fix/it"));
    assert_eq!(reply["pull_request"], "https://forge.invalid/pull/1");
    let wanted = [
        "pr",
        "create",
        "--head",
        "fix/it",
        "--title=--web $(touch x)",
        "--body",
        "`id`; \"quoted\"",
        "--base",
        "main",
    ];
    assert_eq!(Vec::from_iter(it.programs.read("gh.arguments").split_terminator('\0')), wanted);

    it.install_gh("echo 'a pull request already exists: https://forge.invalid/pull/1' >&2; exit 1");
    assert_eq!(done(it.publish(&[], "c"))["pull_request"], reply["pull_request"]);
    it.remote.ask(&format!(
        "update-ref refs/heads/fix/it {}",
        it.remote.ask("commit-tree -m Theirs main^{tree}")
    ));
    assert_eq!(reason(&it.publish(&[], "d")), "stale");
    assert_eq!(it.remote.ask("log -1 --format=%s fix/it"), "Theirs");
}

#[test]
fn a_failed_publication_keeps_the_commit_and_its_key_finishes_it() {
    let it = Publishing::new();
    it.install_gh("echo \"$GH_TOKEN fails at https://bot:password@forge.invalid/\" >&2; exit 1");
    let failure = it.publish(&[], "b");
    assert_eq!(
        (reason(&failure), &failure.1["data"]["commit"]),
        ("remote", &json!(it.remote.ask("rev-parse fix/it")))
    );
    assert!(failure.1["message"].as_str().unwrap().contains("*** fails at https://forge.invalid/"));
    it.install_gh("echo https://forge.invalid/pull/1");
    let reply = done(it.publish(&["--key", failure.1["data"]["key"].as_str().unwrap()], "b"));
    assert_eq!(
        (&reply["replayed"], &reply["pull_request"]),
        (&json!(true), &json!("https://forge.invalid/pull/1"))
    );
    assert_eq!(it.repository.ask("show fix/it:f"), "a\nb");
}
