//! `doctor`.

use serde_json::Value;

use super::{Repository, TOKEN, done, run_with};
use crate::support::{Node, Scratch, files_below};

/// The names of the checks that fail, each of which must give its fix.
fn faults(scratch: &Scratch, variables: &[(&str, &str)], more: &[&str]) -> Vec<String> {
    let before = files_below(&scratch.root);
    let report = done(run_with(scratch, variables, &[&["doctor"], more].concat(), ""));
    assert_eq!(files_below(&scratch.root), before);
    let checks: &Vec<Value> = report["checks"].as_array().unwrap();
    assert!(checks.iter().all(|check| check["ok"] == check["fix"].is_null()), "{report}");
    let failing = checks.iter().filter(|check| check["ok"] == false);
    failing.map(|check| check["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn it_names_each_missing_piece_and_writes_nothing() {
    let all = ["repository", "branch", "pr", "github", "gitea", "git", "gh"];
    assert_eq!(faults(&Scratch::new(), &[], &[]), all);

    let repository = Repository::with(&[("f", "a\n")]);
    for name in ["bin/git", "bin/gh"] {
        repository.put(name, &Node::File(0o755, Vec::new()));
    }
    let path = repository.root.join("bin");
    let equipped =
        [("PATH", path.to_str().unwrap()), ("GITHUB_TOKEN", TOKEN), ("GITEA_TOKEN", TOKEN)];
    assert_eq!(faults(&repository, &equipped, &[]), [""; 0]);
    assert_eq!(faults(&repository, &equipped, &["--state-dir", "f/below"]), ["state", "worktree"]);
    assert_eq!(faults(&repository.bare_clone(), &equipped, &[]), ["worktree"]);
    assert_eq!(faults(&Scratch::repository(&[]), &equipped, &[]), ["branch", "pr"]);
    let reftable = Repository::made_by(&["--ref-format=reftable"], &[]);
    assert_eq!(faults(&reftable, &equipped, &[]), all[..3]);
}
