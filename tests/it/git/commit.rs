//! `branch`, `commit` and `apply --commit`.

use gixedit::{Config, Reason};
use serde_json::json;

use super::repo::{Repo, reply_of};
use crate::support::{Node, files_below, project_path};

#[test]
fn a_branch_is_created_as_git_would_and_can_be_undone() {
    let (repo, twin) = (Repo::with_two_branches(), Repo::with_two_branches());
    let before = repo.observe();
    for args in [&["branch", "x/new"][..], &["branch", "from", "other~1"]] {
        repo.done(args);
        twin.git(args);
    }
    repo.observe().assert_is(&twin.observe());
    repo.refused(&["branch", "x"], "exists");
    repo.refused(&["branch", "y", "nowhere"], "no_ref");
    let branches = repo.done(&["branch"])["branches"].take();
    let listed = branches.as_array().unwrap().iter().map(|b| json!([b["name"], b["is_current"]]));
    assert_eq!(
        json!(listed.collect::<Vec<_>>()),
        json!([["from", false], ["main", true], ["other", false], ["x/new", false]])
    );
    repo.done(&["undo"]);
    repo.done(&["undo"]);
    repo.observe().assert_is(&before);

    repo.done(&["branch", "x"]);
    repo.git(&["pack-refs", "--all"]);
    repo.done(&["undo"]);
    assert_eq!(repo.git(&["branch", "--format=%(refname:short)"]), "main\nother");
}

#[test]
fn a_commit_takes_exactly_the_named_files() {
    let repo = Repo::init(&[]);
    repo.write(".gitignore", "*.log\n");
    ["staged", "i.tsx", "[id].tsx", "d/new", "d/noise.log"]
        .iter()
        .for_each(|path| repo.write(path, path));
    repo.git(&["add", "staged"]);
    let reply = repo.done(&["commit", "-m", "First", "[id].tsx", "d"]);
    assert_eq!(reply["commit"], repo.git(&["rev-parse", "HEAD"]));
    assert_eq!(repo.git(&["ls-tree", "-r", "--name-only", "HEAD"]), "[id].tsx\nd/new");
    assert_eq!(repo.status(), "A  staged\n?? .gitignore\n?? i.tsx");
    assert_eq!(repo.git(&["diff-files", "--name-only"]), "");
    repo.refused(&["commit", "-m", "Again", "d"], "already_applied");
    repo.refused(&["commit", "-m", "Noise", "d/noise.log"], "protected");
    repo.refused(&["commit", "-m", "Typo", "i.tsx", "missing"], "no_file");
    repo.refused(&["commit", "-m", " \n", "i.tsx"], "malformed");
    repo.refused(&["--deny", "i.tsx", "commit", "-m", "All", "."], "protected");
    let nameless = reply_of(
        repo.gixedit_command(&["commit", "-m", "Who", "i.tsx"]).env_remove("GIT_AUTHOR_NAME"),
    );
    assert!(nameless.unwrap_err()["message"].as_str().unwrap().contains("user.name"));
    repo.done(&["commit", "-m", "All", "."]);
    assert_eq!(repo.status(), "");
}

#[test]
fn an_edit_and_its_commit_are_one_operation() {
    let repo = Repo::with_two_branches();
    repo.write("same", "staged\n");
    repo.git(&["add", "same"]);
    let edit = ["replace", "f", "main", "edited", "--commit", "-m", "Edit f", "--key", "k"];
    let (before, objects) = (repo.observe(), repo.git(&["count-objects"]));
    assert_eq!(repo.done(&[&edit[..], &["--dry-run"]].concat())["commit"], json!(null));
    assert_eq!(repo.git(&["count-objects"]), objects);
    repo.write(".git/refs/heads/main.lock", "");
    repo.refused(&edit, "locked");
    std::fs::remove_file(repo.root.join(".git/refs/heads/main.lock")).unwrap();
    repo.observe().assert_is(&before);

    let commit = repo.done(&edit)["commit"].take();
    assert_eq!(
        repo.git(&["show", "--name-only", "--format=%H %s"]),
        format!("{} Edit f\n\nf", commit.as_str().unwrap())
    );
    assert_eq!(repo.status() + &repo.git(&["diff-files", "--name-only"]), "M  same");
    assert_eq!(repo.done(&edit)["commit"], commit);

    repo.done(&["undo"]);
    assert_eq!((repo.read("f"), repo.status()), ("main\n".into(), "M  same".into()));
    assert_eq!(repo.git(&["log", "--format=%s"]), "Revert \"Edit f\"\nEdit f\nChange files");
    repo.git(&["fsck", "--strict"]);
}

#[test]
fn a_commit_is_signed_when_the_config_says_so() {
    let repo = Repo::with_two_branches();
    let signer = "#!/bin/sh\n/bin/cat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED D\\n' >&2\n\
                  printf -- '-----BEGIN PGP SIGNATURE-----\\nsigned\\n-----END PGP SIGNATURE-----\\n'\n";
    repo.put("../signer", &Node::File(0o755, signer.into()));
    for (key, value) in [
        ("commit.gpgSign", "true"),
        ("gpg.program", "/bin/false"),
        ("user.name", "Test"),
        ("user.email", "test@example.invalid"),
    ] {
        repo.git(&["config", key, value]);
    }
    assert!(repo.gixedit(&["replace", "f", "main", "edited", "--commit"]).is_err());
    assert_eq!(repo.status(), "");
    repo.git(&["config", "gpg.program", repo.root.join("../signer").to_str().unwrap()]);
    repo.write("f", "edited\n");
    let without_programs = Config::new().allow_programs(false).open(&repo.root).unwrap();
    assert_eq!(without_programs.commit("Sign", &["f"]).unwrap_err().reason(), Reason::Denied);
    repo.done(&["commit", "-m", "Sign", "f"]);
    assert!(
        repo.git(&["cat-file", "commit", "HEAD"])
            .contains("gpgsig -----BEGIN PGP SIGNATURE-----\n signed\n")
    );
}

#[test]
fn stored_operations_in_git_can_still_be_undone() {
    // What the operations in the fixture did, by git.
    let repo = Repo::with_two_branches();
    repo.git(&["checkout", "-q", "other"]);
    repo.git(&["branch", "topic"]);
    repo.write("same", "edited\n");
    repo.git(&["commit", "-qam", "Edit"]);
    for path in files_below(&project_path("corpus/state-v1-git")) {
        let name = path.file_name().unwrap().to_str().unwrap();
        repo.write(&format!(".git/gixedit/{name}"), std::fs::read(&path).unwrap());
    }
    let log = repo.done(&["log"])["operations"].take();
    let kinds = Vec::from_iter(log.as_array().unwrap().iter().map(|operation| &operation["kind"]));
    assert_eq!(kinds, ["apply", "branch", "checkout"]);

    let rebased = json!({"edits": [{"op": "insert", "path": "same", "before": 1, "new": "x"}],
        "base": {"same": log[0]["files"][0]["before"]}, "dry_run": true});
    assert_eq!(repo.json(&["apply"], rebased.to_string()).1["matches"][0]["how"], "rebased");
    repo.done(&["undo"]);
    assert_eq!((repo.read("same"), repo.status()), ("same\n".into(), String::new()));
    repo.done(&["undo"]);
    assert_eq!(repo.git(&["branch", "--list", "topic"]), "");
    repo.git(&["reset", "-q", "--hard", "HEAD~2"]);
    repo.done(&["undo"]);
    assert_eq!((repo.read("f"), repo.status()), ("unstaged\n".into(), "MM f".into()));
    assert_eq!(repo.git(&["show", ":f"]), "staged");
}
