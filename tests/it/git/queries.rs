//! `search`, `list` and `diff` in random repositories, against git.

use std::collections::BTreeSet;

use serde_json::Value;

use super::differential::{seeds, tally};
use super::repo::Repo;

fn paths(list: &Value, keep: impl Fn(&Value) -> bool) -> BTreeSet<String> {
    let kept = list.as_array().unwrap().iter().filter(|it| keep(it));
    kept.map(|it| it["path"].as_str().unwrap().to_owned()).collect()
}

/// The files and links on disk that no ignore rule matches, whether or not they are tracked.
fn unignored(repo: &Repo) -> BTreeSet<String> {
    let list = ["-c", "index.sparse=false", "ls-files", "-z", "--others", "--exclude-standard"];
    let mut git = repo.git_command(&list);
    let output = git.env("GIT_INDEX_FILE", ".git/no-index").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let listed = String::from_utf8(output.stdout).unwrap();
    listed.split_terminator('\0').map(str::to_owned).collect()
}

#[test]
fn list_and_search_agree_with_git() {
    let counts = tally(seeds(100), |scene, _| {
        let (pattern, repo) = (scene.pick(&["1", "e", "main", "[0-9]$"]), &scene.repo);
        let (nested, files): (BTreeSet<_>, _) =
            unignored(repo).into_iter().partition(|it| it.ends_with('/'));
        let is_own =
            |it: &Value| !nested.iter().any(|top| it["path"].as_str().unwrap().starts_with(top));
        let listed = repo.done(&["list"]);
        assert_eq!(paths(&listed["entries"], |it| it["kind"] != "folder" && is_own(it)), files);

        let found = repo.done(&["search", "--regex", pattern]);
        let mut ours = BTreeSet::new();
        for file in found["files"].as_array().unwrap().iter().filter(|it| is_own(it)) {
            let lines = file["lines"].as_array().unwrap().iter();
            ours.extend(
                lines.map(|it| format!("{}\0{}", file["path"].as_str().unwrap(), it["line"])),
            );
        }
        // To git, a CR before the line end is part of the line.
        let pattern = pattern.replace('$', "\r?$");
        let grep = ["grep", "-znIE", "--no-index", "--exclude-standard", &pattern];
        let theirs = String::from_utf8(repo.try_git(&grep, b"").stdout).unwrap();
        let theirs = theirs.lines().filter_map(|line| Some(line.rsplit_once('\0')?.0.to_owned()));
        let is_listed = |line: &String| files.contains(line.split('\0').next().unwrap());
        assert_eq!(ours, theirs.filter(is_listed).collect());
        if ours.is_empty() { "nothing" } else { "found" }
    });
    assert!(counts["found"] > 20);
}

#[test]
fn diff_agrees_with_git() {
    let counts = tally(seeds(100), |scene, twin| {
        let revision = scene.pick(&["HEAD", "HEAD", "other", "main"]);
        if scene.story.contains("sparse") || !twin.try_git(&["add", "-A"], b"").status.success() {
            return "not comparable";
        }
        let stat = ["diff", "--cached", "--numstat", "-z", "--no-renames", "--ignore-submodules"];
        let theirs = twin.try_git(&[&stat[..], &[revision, "--"]].concat(), b"");
        let Ok(ours) = scene.repo.gixedit(&["diff", revision]) else {
            assert!(!theirs.status.success());
            return "no such revision";
        };
        let theirs = String::from_utf8(theirs.stdout).unwrap();
        let theirs = theirs.split_terminator('\0').map(|it| it.splitn(3, '\t').last().unwrap());
        let mut changed = paths(&ours["files"], |_| true);
        let files = ours["files"].as_array().unwrap();
        changed.extend(files.iter().filter_map(|it| Some(it["from"].as_str()?.to_owned())));
        assert_eq!(changed, theirs.map(str::to_owned).collect());
        if changed.is_empty() { "same" } else { "changed" }
    });
    assert!(counts["changed"] > 20);
}
