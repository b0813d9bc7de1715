//! Resolving conflicts and concluding a merge, a cherry-pick or a revert, with git as the oracle.

use serde_json::{Value, json};

use super::repo::Repo;

const BASE: &str = "top\n1\nmiddle\na\nb\nc\nd\n2\nend\n";

/// `f` has two conflicts, `gone` is changed and deleted, and `clean` merges by itself.
fn conflicted(command: &str, style: &str, line_end: &str) -> Repo {
    let repo = Repo::init(&[]);
    let side = |name: &str| BASE.replace(['1', '2'], name).replace('\n', line_end);
    repo.git(&["config", "merge.conflictStyle", style]);
    repo.commit(&[("f", &BASE.replace('\n', line_end)), ("gone", "1\n"), ("idle", "1\n")]);
    repo.git(&["branch", "other"]);
    if command != "revert" {
        repo.git(&["checkout", "-q", "other"]);
    }
    repo.write("f", side("theirs"));
    repo.write("clean", "<<<<<<< a fixture\n=======\n>>>>>>> for good\n");
    repo.git(&["rm", "-q", "gone"]);
    repo.git(&["add", "."]);
    repo.git(&["commit", "-qm", "Theirs\n\nWhy.", "--author", "Other <other@example.invalid>"]);
    repo.git(&["checkout", "-q", "main"]);
    repo.commit(&[("f", &side("ours")), ("gone", "2\n")]);
    let what = if command == "revert" { "HEAD~" } else { "other" };
    assert!(!repo.try_git(&[command, what], b"").status.success());
    repo
}

fn apply(repo: &Repo, edit: Value) -> (i32, Value) {
    repo.json(&["apply"], edit.to_string())
}

#[test]
fn the_commit_is_the_one_that_git_makes_and_undo_brings_the_conflict_back() {
    for command in ["merge", "cherry-pick", "revert"] {
        let [repo, twin] = [(); 2].map(|()| conflicted(command, "merge", "\n"));
        assert_eq!(repo.done(&["status"])["unfinished"], command);
        let error = repo.refused(&["commit", "--merge"], "local_changes");
        assert!(error["data"]["paths"].as_array().unwrap().contains(&json!("f")), "{error}");
        for side in [&repo, &twin] {
            [("f", "resolved\n"), ("gone", "kept\n"), ("idle", "not staged\n"), ("new", "named\n")]
                .into_iter()
                .for_each(|(path, text)| side.write(path, text));
        }
        let before = repo.observe();
        repo.done(&["commit", "--merge", "new"]);
        twin.git(&["add", "f", "gone", "new"]);
        twin.git(&["-c", "core.editor=true", "commit", "-q"]);
        repo.observe().assert_is(&twin.observe());
        assert_eq!(repo.git(&["cat-file", "-p", "HEAD"]), twin.git(&["cat-file", "-p", "HEAD"]));
        repo.refused(&["commit", "--merge"], "no_operation");

        repo.done(&["undo"]);
        repo.observe().without_reflogs().assert_is(&before.without_reflogs());
        repo.git(&["add", "f", "gone", "new"]);
        repo.git(&["-c", "core.editor=true", "commit", "-q"]);
        assert_eq!(repo.git(&["rev-parse", "HEAD"]), twin.git(&["rev-parse", "HEAD"]));
    }
}

#[test]
fn markers_are_refused_though_staged_and_a_merge_may_change_nothing() {
    let repo = conflicted("merge", "merge", "\n");
    repo.git(&["add", "."]);
    assert_eq!(
        repo.refused(&["commit", "--merge"], "local_changes")["data"]["paths"],
        json!(["f"])
    );
    let partial = repo.refused(&["commit", "-m", "Part", "f"], "local_changes");
    assert!(partial["message"].as_str().unwrap().contains("--merge"));
    repo.git(&["read-tree", "--reset", "-u", "HEAD"]);
    assert_eq!(repo.done(&["commit", "--merge", "-m", "Keep ours"])["files"], json!([]));
    assert_eq!(repo.git(&["rev-parse", "HEAD^2"]), repo.git(&["rev-parse", "other"]));
}

#[test]
fn each_side_is_taken_as_git_takes_it() {
    for (style, line_end) in [("merge", "\n"), ("diff3", "\r\n"), ("zdiff3", "\n")] {
        let repo = conflicted("merge", style, line_end);
        let versions = [2, 1, 3].map(|stage| format!("stage{stage}"));
        for (name, stage) in versions.iter().zip([":2:f", ":1:f", ":3:f"]) {
            repo.write(name, repo.0.git(&["show", stage]));
        }
        for (take, flag) in [("ours", "--ours"), ("theirs", "--theirs"), ("both", "--union")] {
            let [ours, base, theirs] = versions.each_ref().map(String::as_str);
            let expected = repo.0.git(&["merge-file", "-p", flag, ours, base, theirs]);
            let (status, receipt) =
                apply(&repo, json!({"op": "resolve", "path": "f", "take": take}));
            assert_eq!((status, &receipt["warnings"]), (0, &json!([])), "{receipt}");
            assert_eq!(repo.read("f").as_bytes(), expected, "{style}, {take}");
            repo.done(&["undo"]);
        }
    }
}

#[test]
fn status_and_view_say_where_the_conflicts_are_and_each_can_go_its_own_way() {
    let repo = conflicted("merge", "merge", "\n");
    let status = repo.done(&["status"]);
    let file = status["files"].as_array().unwrap().iter().find(|it| it["path"] == "f").unwrap();
    assert_eq!(file["conflicts"], json!([[2, 6], [12, 16]]));
    assert_eq!(
        repo.done(&["view", "f"])["warnings"][0],
        "f has merge conflicts at lines 2-6, 12-16"
    );

    let resolve = |take, line| json!({"op": "resolve", "path": "f", "take": take, "line": line});
    assert_eq!(apply(&repo, resolve("ours", 8)).1["data"]["reason"], "no_match");
    assert_eq!(apply(&repo, json!([resolve("theirs", 2), resolve("ours", 14)])).0, 0);
    assert_eq!(repo.read("f"), BASE.replace('1', "theirs").replace('2', "ours"));

    repo.write("f", "<<<<<<< HEAD\nHeading\n=======\n=======\nother\n>>>>>>> other\n");
    assert_eq!(apply(&repo, resolve("ours", 1)).1["data"]["reason"], "ambiguous");
}

#[test]
fn leaving_half_a_conflict_behind_warns() {
    let repo = Repo::init(&[]);
    let text = "Title\n=======\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n";
    for (dropped, warns) in [
        (&[3][..], true),
        (&[5], true),
        (&[7], true),
        (&[3, 7], true),
        (&[3, 5, 7], false),
        (&[4], false),
    ] {
        repo.write("f", text);
        let edit =
            |line| json!({"op": "lines", "path": "f", "start": line, "end": line, "new": ""});
        let (_, receipt) = apply(&repo, dropped.iter().map(edit).collect());
        assert_eq!(
            receipt["warnings"].to_string().contains("conflict marker"),
            warns,
            "{dropped:?}"
        );
    }
}
