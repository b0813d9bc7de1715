//! `branch:NAME`, with git as the judge.

use std::fs;
use std::time::Duration;

use gixedit::target::{Address, conformance};
use gixedit::{Config, Edit, Engine, Reason, Stage};
use serde_json::{Value, json};

use super::{Repository, append};
use crate::support::{Node, Scratch, files_below};

const APPLY: [&str; 3] = ["apply", "--target", "branch:topic"];

fn apply_with<'a>(more: &[&'a str]) -> Vec<&'a str> {
    [&APPLY, more].concat()
}

fn topic() -> Address {
    "branch:topic".parse().unwrap()
}

fn everything_in(repository: &Repository) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let files = files_below(&repository.root).into_iter();
    files.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[test]
fn it_conforms_in_every_kind_of_repository() {
    let plain = Repository::with(&[("a", "a\n")]);
    let unborn = Repository(Scratch::repository(&[]));
    super::give_identity(&unborn.root);
    let sha256 = Repository::made_by(&["--object-format=sha256"], &[("a", "a\n")]);
    for repository in [plain.bare_clone(), plain, sha256, unborn] {
        assert_eq!(conformance::check(|config| config.open(&repository.root)?.at(&topic())), []);
        repository.assert_sound();
    }
}

#[test]
fn an_edit_is_one_commit_and_touches_nothing_else() {
    let repository = Repository::with(&[("src/a", "x = 1\n"), ("other/b", "b\n")]);
    repository.write("src/a", "unsaved\n");
    let (files, index) =
        (repository.snapshot(), fs::read(repository.root.join(".git/index")).unwrap());
    let args = ["-C", "src", "replace", "a", "1", "2", "-m", "Raise x", "--target", "branch:topic"];
    let reply = repository.done(&args, "");
    assert_eq!(reply["commit"], repository.ask("rev-parse topic"));
    assert_eq!(reply["files"][0]["after"], repository.ask("rev-parse topic:src/a"));
    assert_eq!(repository.ask("rev-parse topic^"), repository.ask("rev-parse main"));
    assert_eq!(repository.ask("diff --name-only main topic"), "src/a");
    assert_eq!(repository.ask("reflog --format=%gs topic"), "commit: Raise x");
    assert_eq!(repository.snapshot(), files);
    assert_eq!(fs::read(repository.root.join(".git/index")).unwrap(), index);
    assert_eq!(
        repository.done(&["view", "src/a", "--target", "branch:topic"], "")["text"],
        "x = 2\n"
    );
    assert_eq!(repository.ask("fsck --strict"), "");
}

#[test]
fn a_dry_run_a_view_and_a_log_write_nothing() {
    let repository = Repository::with(&[("f", "a\n")]);
    let before = everything_in(&repository);
    let reply = repository.done(&apply_with(&["--dry-run", "--key", "k"]), append("f", "b"));
    assert_eq!((&reply["id"], reply.get("commit")), (&Value::Null, None));
    let view = repository.done(&["view", "f", "--target", "branch:topic"], "");
    assert!(view["warnings"][0].as_str().unwrap().contains("does not exist yet"));
    assert_eq!(repository.done(&["log", "--target", "branch:topic"], "")["operations"], json!([]));
    assert!(everything_in(&repository) == before);
}

#[test]
fn a_request_that_changes_nothing_makes_no_commit_and_no_branch() {
    let repository = Repository::with(&[("f", "a\n")]);
    let request = json!({"op": "write", "path": "f", "content": "a\n"});
    let reply = repository.done(&apply_with(&["--key", "k"]), &request);
    assert_eq!((&reply["files"], reply.get("commit")), (&json!([]), None));
    assert_eq!(repository.done(&apply_with(&["--key", "k"]), &request)["id"], reply["id"]);
    assert_eq!(repository.ask("branch --list topic"), "");
}

#[test]
fn a_missing_branch_starts_at_from() {
    let repository = Repository::with(&[("f", "old\n")]);
    repository.ask("tag -a -m v1 v1");
    repository.write("f", "new\n");
    repository.commit_all();
    assert_eq!(repository.refusal(&apply_with(&["--from", "v2"]), append("f", "b")), "no_ref");
    repository.done(&apply_with(&["--from", "v1"]), append("f", "b"));
    repository.done(&apply_with(&["--from", "main"]), append("f", "c"));
    assert_eq!(repository.ask("show topic:f"), "old\nb\nc");
}

#[test]
fn a_branch_that_any_work_tree_uses_is_refused() {
    let repository = Repository::with(&[("f", "a\n")]);
    assert_eq!(
        repository.refusal(&["apply", "--target", "branch:main"], append("f", "b")),
        "branch_in_use"
    );
    repository.ask("worktree add -q ../linked -b topic");
    assert_eq!(repository.refusal(&apply_with(&["-n"]), append("f", "b")), "branch_in_use");
    repository.git(&[
        "-C",
        "../linked",
        "-c",
        "sequence.editor=echo break >",
        "rebase",
        "-i",
        "HEAD",
    ]);
    assert_eq!(repository.refusal(&APPLY, append("f", "b")), "branch_in_use");
    assert_eq!(repository.done(&["view", "f", "--target", "branch:topic"], "")["text"], "a\n");
    repository.bare_clone().done(&["apply", "--target", "branch:main"], append("f", "b"));
}

#[test]
fn bad_targets_get_a_typed_error() {
    let repository = Repository::with(&[("f", "a\n")]);
    repository.ask("branch packed/name");
    repository.ask("pack-refs --all");
    repository.ask("symbolic-ref refs/heads/alias refs/heads/main");
    let refusal =
        |args: &[&str]| repository.refusal(&[&["apply"], args].concat(), append("f", "b"));
    for name in ["", "-x", "a..b", "../x", "a b", "HEAD", "x.lock", "a/", "a\nb", "@{-1}"] {
        assert_eq!(refusal(&["--target", &format!("branch:{name}")]), "malformed", "{name:?}");
    }
    for target in ["github:o@b", "github:o/r", "gitea:../r@b", "gitea:o/r@b"] {
        assert_eq!(refusal(&["--target", target]), "malformed", "{target}");
    }
    assert_eq!(refusal(&["--target", "branch:packed"]), "exists");
    assert_eq!(refusal(&["--target", "branch:packed/name/more"]), "exists");
    assert_eq!(refusal(&["--target", "branch:alias"]), "unsupported");
    assert_eq!(refusal(&["--target", "branch:x", "--publish"]), "unsupported");
    assert_eq!(refusal(&["--from", "main"]), "malformed");
    assert_eq!(Repository(Scratch::new()).refusal(&APPLY, append("f", "b")), "no_repository");
    let reftable = Repository::made_by(&["--ref-format=reftable"], &[]);
    assert_eq!(reftable.refusal(&APPLY, append("f", "b")), "unsupported");
}

#[test]
fn links_submodules_and_modes_in_the_tree_are_respected() {
    let repository =
        Repository::with(&[("real/f", "a\n"), ("swap", "s\n"), ("folder/only", "o\n")]);
    repository.put("run", &Node::File(0o755, b"a\n".into()));
    repository.put("inside", &Node::Link("real".into()));
    repository.put("outside", &Node::Link("../elsewhere".into()));
    repository.ask("add -A");
    repository.ask(&format!("update-index --add --cacheinfo 160000,{},module", "1".repeat(40)));
    repository.ask("commit -qm Odd");
    for (edit, reason) in [
        (append("outside/f", "b"), "outside_root"),
        (append("module/f", "b"), "unsupported"),
        (json!({"op": "delete", "path": "module"}), "unsupported"),
        (json!({"op": "link", "path": ".gitmodules", "target": "run"}), "unsupported"),
        (append(".gitmodules/f", "b"), "unsupported"),
        (append("GIT~1/f", "b"), "protected"),
    ] {
        assert_eq!(repository.refusal(&APPLY, &edit), reason, "{edit}");
    }
    let edits = json!([
        append("inside/f", "b"),
        append("run", "b"),
        {"op": "move", "path": "swap", "to": "swap/now"},
        {"op": "delete", "path": "folder/only"},
        {"op": "create", "path": "folder", "content": "file"}
    ]);
    repository.done(&APPLY, edits);
    let listed = repository.git(&["ls-tree", "-r", "--format=%(objectmode) %(path)", "topic"]);
    let wanted = "100644 folder\n120000 inside\n160000 module\n120000 outside\n100644 real/f\n\
                  100755 run\n100644 swap/now\n";
    assert_eq!(String::from_utf8(listed).unwrap(), wanted);
    repository.done(&["undo", "--target", "branch:topic"], "");
    assert_eq!(repository.ask("rev-parse topic^{tree}"), repository.ask("rev-parse main^{tree}"));
    repository.assert_sound();
}

#[test]
fn a_new_text_file_is_stored_as_git_would_store_it() {
    let attributes = [(".gitattributes", "*.bat eol=crlf\n"), ("raw/.gitattributes", "* binary\n")];
    let repository = Repository::with(&attributes);
    let create = |path| json!({"op": "create", "path": path, "content": "a\r\nb"});
    repository.done(&APPLY, json!([create("d/a.bat"), create("raw/a.bat"), create("plain")]));
    let stored =
        ["d/a.bat", "raw/a.bat", "plain"].map(|path| repository.ask(&format!("show topic:{path}")));
    assert_eq!(stored, ["a\nb", "a\r\nb", "a\r\nb"]);
}

#[test]
fn the_root_confines_a_branch_too() {
    let repository = Repository::with(&[("sub/f", "a\n"), ("top", "secret\n")]);
    let outer = repository.done(&APPLY, append("top", "b"));
    let inside =
        |args: &[&'static str]| [&["-C", "sub", "--root", "."], args, &APPLY[1..]].concat();
    assert_eq!(repository.refusal(&inside(&["apply"]), append("../top", "c")), "outside_root");
    assert_eq!(repository.refusal(&inside(&["undo"]), ""), "no_operation");
    let base = json!({"f": outer["files"][0]["before"]});
    let based = json!({"edits": [append("f", "b")], "base": base, "on_stale": "refuse"});
    assert!(
        !repository.json(&inside(&["apply"]), based.to_string()).1.to_string().contains("secret")
    );
    let reply = repository.done(&inside(&["apply"]), json!({"op": "move", "path": "f", "to": "g"}));
    assert_eq!(reply["files"][0]["path"], "g");
    assert_eq!(repository.ask("show topic:sub/g"), "a");
    repository.done(&inside(&["undo"]), "");
    assert_eq!(repository.ask("show topic:sub/f"), "a");
}

#[test]
fn the_commits_alone_carry_keys_undo_and_the_log() {
    let repository = Repository::with(&[("f", "a\nb\nc\n")]);
    let request = json!({
        "edits": [
            {"op": "replace", "path": "f", "old": "a", "new": "A"},
            {"op": "move", "path": "f", "to": "g"}
        ],
        "key": "k\nGixedit-Key: other", "agent": "ann\n", "message": "Move\n\nGixedit-Key: third"
    });
    let mut first = repository.done(&APPLY, &request);
    let keys = repository.ask("log -1 --format=%(trailers:key=Gixedit-Key,valueonly) topic");
    assert_eq!(keys, "k%0AGixedit-Key: other");
    // Someone else's merge has the operation on its second parent.
    repository.write("theirs", "t\n");
    repository.commit_all();
    repository.ask("merge -q --no-edit topic");
    repository.ask("branch -f topic main");

    let clone = repository.bare_clone();
    first["replayed"] = json!(true);
    assert_eq!(clone.done(&APPLY, &request), first);
    assert_eq!(
        clone.refusal(&apply_with(&["--key", "k\nGixedit-Key: other"]), append("g", "x")),
        "key_reused"
    );
    for unused in ["other", "third"] {
        assert_eq!(
            clone.done(&apply_with(&["--key", unused]), append("g", unused))["replayed"],
            false
        );
    }
    let log = clone.bare_clone().done(&["log", "--target", "branch:topic", "--agent", "ann\n"], "");
    assert_eq!(
        (&log["operations"][0]["id"], &log["operations"][0]["files"]),
        (&first["id"], &first["files"])
    );
    clone.done(&["undo", "--target", "branch:topic", "--agent", "ann\n"], "");
    assert_eq!(clone.ask("show topic:f"), "a\nb\nc\nother\nthird");
    assert_eq!(clone.done(&APPLY, &request)["undone"], true);
    assert!(clone.root.join("gixedit").is_dir());
}

#[test]
fn a_shallow_clone_still_knows_its_newest_key() {
    let repository = Repository::with(&[("f", "a\n")]);
    let first = repository.done(&apply_with(&["--key", "k"]), append("f", "b"));
    let clone = Repository(Scratch::new());
    clone
        .ask(&format!("clone -q --bare --depth 1 -b topic file://{} .", repository.root.display()));
    assert_eq!(
        clone.done(&["log", "--target", "branch:topic"], "")["operations"][0]["id"],
        first["id"]
    );
    let again = clone.done(&apply_with(&["--key", "k"]), append("f", "b"));
    assert_eq!((&again["replayed"], &again["commit"]), (&json!(true), &first["commit"]));
    assert_eq!(clone.refusal(&["undo", "--target", "branch:topic"], ""), "unsupported");
}

#[test]
fn a_bare_repositorys_own_files_are_out_of_reach() {
    let bare = Repository::with(&[("config", "a\n")]).bare_clone();
    assert_eq!(bare.refusal(&["apply"], append("hooks/update", "b")), "protected");
    assert_eq!(bare.refusal(&["view", "config"], ""), "protected");
    bare.done(&apply_with(&["-C", "refs"]), append("config", "b"));
    assert_eq!(bare.ask("show topic:config"), "a\nb");
    assert_eq!(bare.done(&["log", "-n", "1"], "")["operations"][0]["target"], "branch:topic");
}

#[test]
fn a_key_outlives_its_branch_where_there_is_state() {
    let repository = Repository::with(&[("f", "a\n")]);
    let first = repository.done(&apply_with(&["--key", "k"]), append("f", "b"));
    repository.ask("branch -qD topic");
    assert_eq!(
        repository.done(&apply_with(&["--key", "k"]), append("f", "b"))["diff"],
        first["diff"]
    );
    repository.ask("gc -q --prune=now");
    let again = repository.done(&apply_with(&["--key", "k"]), append("f", "b"));
    assert_eq!((&again["replayed"], &again["files"]), (&json!(true), &first["files"]));
    assert_eq!(repository.ask("branch --list topic"), "");
}

#[test]
fn the_work_trees_log_lists_it_and_only_its_id_undoes_it() {
    let repository = Repository::with(&[("f", "a\n")]);
    repository.done(&["apply"], append("f", "local"));
    let reply = repository.done(&APPLY, append("f", "needle"));
    let id = reply["id"].as_str().unwrap();
    let log = |args: &[&str]| -> Vec<Value> {
        let log = repository.done(&[&["log"], args].concat(), "");
        log["operations"].as_array().unwrap().iter().map(|it| it["target"].clone()).collect()
    };
    assert_eq!(log(&[]), ["branch:topic", "worktree"]);
    assert_eq!(log(&["--search", "needle"]), ["branch:topic"]);
    assert_eq!(repository.done(&["log", id], "")["diff"], reply["diff"]);
    assert_eq!(
        repository.refusal(&["log", "--purge", "--target", "branch:topic"], ""),
        "unsupported"
    );

    repository.done(&["undo"], "");
    assert_eq!(repository.refusal(&["undo"], ""), "no_operation");
    assert_eq!(
        (repository.read("f"), repository.ask("show topic:f")),
        ("a\n".into(), "a\nneedle".into())
    );
    assert_eq!(
        repository.refusal(&["undo", "--target", "branch:child", "--from", "topic"], ""),
        "no_operation"
    );
    assert_eq!(repository.done(&["undo", id], "")["commit"], repository.ask("rev-parse topic"));
    assert_eq!(reply["commit"], repository.ask("rev-parse topic^"));
    assert_eq!(repository.ask("show topic:f"), "a");
    assert_eq!(repository.done(&["log", id], "")["undone"], true);
}

#[test]
fn stored_trailers_and_notes_stay_readable() {
    let repository = Repository::with(&[("f", "a\n")]);
    repository.ask("mv f g");
    let message = "Move f\n\nGixedit-Operation: def1004478608b28\nGixedit-Target: branch:topic\n\
                   Gixedit-Agent: ann%0A\nGixedit-Key: k\nGixedit-Request: \
                   7dfafc028e6cd5dbba7944186f89dd3eb34321f6b7f86a036209267f32d7ab8a\n\
                   Gixedit-Move: f -> g\nGixedit-Later: ignored\n";
    repository.git(&["commit", "-qm", message]);
    repository.ask("branch topic");
    let note = json!({
        "id": "1", "time": "2020-01-01T00:00:00.000Z", "agent": null, "kind": "apply",
        "target": "branch:topic", "outcome": "refused", "reason": "no_match", "message": null,
        "key": null, "files": [{"path": "f"}]
    });
    repository.write(".git/gixedit/targets", format!("\n{note}"));

    let log = &repository.done(&["log", "--target", "branch:topic"], "")["operations"];
    assert_eq!(
        (&log[0]["agent"], &log[0]["files"][0]["from"], &log[1]),
        (&json!("ann\n"), &json!("f"), &note)
    );
    let request = json!({"op": "move", "path": "f", "to": "g"});
    assert_eq!(repository.done(&apply_with(&["--key", "k"]), request)["id"], "def1004478608b28");
}

#[test]
fn a_key_is_found_in_the_notes_whatever_became_of_their_index() {
    let repository = Repository::with(&[("f", "a\n")]);
    let index = repository.root.join(".git/gixedit/targets-index");
    // Its note is longer than one read.
    let many = Value::from_iter((0..60).map(|n| append(&format!("new/{n}"), "b")));
    let send = |target: &str, key: &str| {
        repository.done(&["apply", "--target", target, "--key", key], many.clone())
    };
    send("branch:other", "k");
    let behind = fs::read(&index).unwrap();
    let first = send("branch:topic", "k");
    assert_eq!(first["replayed"], false);
    repository.ask("branch -D topic");

    let present = fs::read(&index).unwrap();
    let mut astray = present.clone();
    astray[64..].chunks_mut(16).for_each(|slot| slot[8] ^= 1);
    for bytes in [present, behind, astray, b"damaged".to_vec()] {
        fs::write(&index, bytes).unwrap();
        let again = send("branch:topic", "k");
        assert_eq!((&again["id"], &again["replayed"]), (&first["id"], &json!(true)));
    }
}

#[test]
fn a_note_that_was_cut_short_spoils_no_other() {
    let repository = Repository::with(&[("f", "a\n")]);
    repository.done(&APPLY, append("f", "b"));
    let notes = repository.read(".git/gixedit/targets");
    repository.write(".git/gixedit/targets", notes.clone() + &notes[..40]);
    repository.done(&APPLY, append("f", "c"));
    assert_eq!(repository.done(&["log"], "")["operations"].as_array().unwrap().len(), 2);
}

#[test]
fn thirty_two_parallel_writers_give_thirty_two_commits() {
    let repository = Repository::with(&[("f", "")]);
    // Each work tree has a lock of its own, so between them only the swap of the ref decides.
    let folders = [".", "../b", "../c", "../d"];
    folders[1..]
        .iter()
        .for_each(|folder| _ = repository.ask(&format!("worktree add -qd {folder}")));
    std::thread::scope(|scope| {
        for n in 0..32 {
            let (repository, args) = (&repository, apply_with(&["-C", folders[n % 4]]));
            scope.spawn(move || repository.done(&args, append("f", &n.to_string())));
        }
    });
    assert_eq!(repository.ask("rev-list --count main..topic"), "32");
    let mut lines: Vec<usize> =
        repository.ask("show topic:f").lines().map(|n| n.parse().unwrap()).collect();
    lines.sort_unstable();
    assert_eq!(lines, Vec::from_iter(0..32));
    repository.assert_sound();
}

#[test]
fn a_writer_who_loses_to_git_plans_again() {
    let repository = Repository::with(&[("f", "a\n")]);
    repository.ask("branch topic");
    repository.write("f", "a\ntheirs\n");
    repository.commit_all();
    let root = repository.root.clone();
    let engine = Engine::open(&root).unwrap().at(&topic()).unwrap();
    let once = std::sync::Once::new();
    let overtaken = engine.with_progress(move |progress| {
        if progress.stage == Stage::Writing {
            once.call_once(|| {
                _ = crate::support::git(&root, &["branch", "-f", "topic", "main"], b"")
            });
        }
    });
    overtaken.apply(&Edit::append("f", "ours").into()).unwrap();
    assert_eq!(repository.ask("show topic:f"), "a\ntheirs\nours");
}

#[test]
fn a_locked_ref_is_reported_and_left_alone() {
    let repository = Repository::with(&[("f", "a\n")]);
    repository.write(".git/refs/heads/topic.lock", "");
    let engine =
        Config::new().lock_timeout(Duration::ZERO).sync(true).open(&repository.root).unwrap();
    let apply = || engine.at(&topic())?.apply(&Edit::append("f", "b").into());
    assert_eq!(apply().unwrap_err().reason(), Reason::Locked);
    fs::remove_file(repository.root.join(".git/refs/heads/topic.lock")).unwrap();
    assert_eq!(apply().unwrap().commit, Some(repository.ask("rev-parse topic")));
}
