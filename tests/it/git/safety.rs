//! Hostile trees, changes within one tick of the clock, git running alongside, and real kills.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::repo::Repo;
use crate::support::Node;

/// A commit of a tree that git would not make. Each entry is a mode, a name and an id.
fn commit_of(repo: &Repo, entries: &[(&str, &str, &str)]) -> String {
    repo.git(&["commit-tree", "-m", "Hostile", &tree_of(repo, entries)])
}

fn tree_of(repo: &Repo, entries: &[(&str, &str, &str)]) -> String {
    let entry = |(mode, name, id): &(&str, &str, &str)| {
        [format!("{mode} {name}\0").into_bytes(), hex::decode(id).unwrap()].concat()
    };
    let tree: Vec<u8> = entries.iter().flat_map(entry).collect();
    repo.git_with(&["hash-object", "-w", "-t", "tree", "--literally", "--stdin"], &tree)
}

#[test]
fn a_tree_cannot_write_into_git_outside_or_through_a_link() {
    let repo = Repo::with_two_branches();
    let blob = repo.git_with(&["hash-object", "-w", "--stdin"], b"..");
    let folder = tree_of(&repo, &[("100644", "planted", &blob)]);
    for (entries, reason) in [
        (&[("40000", ".git", &*folder)][..], "protected"),
        (&[("40000", ".GIT ", &folder)], "protected"),
        (&[("40000", "git~1", &folder)], "protected"),
        (&[("120000", ".gitmodules", &blob)], "protected"),
        (&[("40000", "..", &folder)], "outside_root"),
        (&[("40000", ".", &folder)], "malformed"),
        (&[("100644", "../planted", &blob)], "unsupported"),
        (&[("120000", "a", &blob), ("40000", "a", &folder)], "unsupported"),
    ] {
        let commit = commit_of(&repo, entries);
        repo.refused(&["checkout", &commit], reason);
        repo.refused(&["checkout", "--force", &commit], reason);
        assert!(repo.gixedit(&["checkout", &commit, "--", "."]).is_err());
    }
    repo.put("d", &Node::Link("..".into()));
    repo.refused(&["checkout", "other"], "local_changes");
    repo.done(&["checkout", "--force", "other"]);
    assert!(!repo.root.join("../new").exists() && !repo.root.join("d").is_symlink());
}

#[test]
fn a_repository_in_the_way_is_never_removed() {
    let repo = Repo::with_two_branches();
    repo.git(&["init", "-q", "d/new"]);
    repo.refused(&["checkout", "other"], "local_changes");
    repo.refused(&["checkout", "--force", "other"], "unsupported");
}

/// Changes `path` so that nothing but its content tells, as within one tick of the clock.
fn change_unnoticeably(repo: &Repo, path: &str, text: &str) {
    let tick = SystemTime::now() - Duration::from_secs(100);
    let date = |path: &str| File::open(repo.root.join(path)).unwrap().set_modified(tick).unwrap();
    repo.git(&["config", "core.trustCtime", "false"]);
    date(path);
    repo.git(&["update-index", "--refresh"]);
    repo.write(path, text);
    [path, ".git/index"].into_iter().for_each(date);
}

#[test]
fn a_change_within_the_tick_of_the_index_is_neither_lost_nor_hidden() {
    let repo = Repo::with_two_branches();
    change_unnoticeably(&repo, "f", "MAIN\n");
    assert_eq!(repo.done(&["status"])["files"][0]["worktree_status"], "M");
    repo.refused(&["checkout", "other"], "local_changes");

    for args in [
        &["checkout", "other"][..],
        &["checkout", "other", "--", "d"],
        &["replace", "f", "main", "x", "--commit"],
    ] {
        let repo = Repo::with_two_branches();
        change_unnoticeably(&repo, "same", "SAME\n");
        repo.done(args);
        assert!(repo.status().contains(" M same"), "{args:?}");
    }
}

#[test]
fn a_change_that_git_itself_cannot_see_is_still_saved() {
    let repo = Repo::with_two_branches();
    change_unnoticeably(&repo, "f", "MAIN\n");
    File::open(repo.root.join(".git/index")).unwrap().set_modified(SystemTime::now()).unwrap();
    assert_eq!(repo.status(), "");
    assert_eq!(repo.done(&["checkout", "other"])["saved"][0], "f");
    repo.done(&["undo"]);
    assert_eq!(repo.read("f"), "MAIN\n");
}

#[test]
fn a_lock_of_gits_is_respected_and_left_alone() {
    let repo = Repo::with_two_branches();
    let engine = gixedit::Config::new().lock_timeout(Duration::ZERO).open(&repo.root).unwrap();
    for lock in [".git/index.lock", ".git/HEAD.lock", ".git/refs/heads/new.lock"] {
        repo.write(lock, "");
        let before = repo.observe();
        let error = engine.checkout(&gixedit::Checkout::new_branch("new")).unwrap_err();
        assert!(error.reason() == gixedit::Reason::Locked && error.is_recoverable());
        repo.observe().assert_is(&before);
        std::fs::remove_file(repo.root.join(lock)).unwrap();
    }
}

#[test]
fn git_staging_alongside_loses_nothing() {
    let repo = Repo::with_two_branches();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for name in (0..20).map(|n| format!("added-{n}")) {
                repo.write(&name, &name);
                while !repo.try_git(&["add", &name], b"").status.success() {}
            }
        });
        for branch in ["other", "main"].repeat(10) {
            while let Err(error) = repo.gixedit(&["checkout", branch]) {
                assert_eq!(error["data"]["reason"], "locked");
            }
        }
    });
    let status = repo.status();
    assert!(
        status.lines().count() == 20 && status.lines().all(|line| line.starts_with("A  added-")),
        "{status}"
    );
}

#[test]
fn a_killed_checkout_is_settled_by_the_next_command() {
    let repo = Repo::init(&[]);
    for branch in ["main", "other"] {
        repo.try_git(&["checkout", "-qb", branch], b"");
        (0..150).for_each(|n| repo.write(&format!("{}/{n}", n % 5), format!("{branch} {n}\n")));
        repo.commit(&[]);
    }
    let mut interrupted = 0;
    for pause in 0..12 {
        let to = if repo.read("0/0") == "main 0\n" { "other" } else { "main" };
        let mut child = repo
            .gixedit_command(&["checkout", to])
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        while !repo.root.join(".git/HEAD.lock").exists() && child.try_wait().unwrap().is_none() {}
        std::thread::sleep(Duration::from_millis(pause * pause));
        child.kill().unwrap();
        child.wait().unwrap();
        interrupted += usize::from(repo.root.join(".git/index.lock").exists());
        assert_eq!(repo.done(&["status"])["is_clean"], true);
        assert_eq!(repo.status(), "");
        assert!(
            repo.observe()
                .git_files
                .keys()
                .all(|name| !name.contains("lock") && !name.contains("gixedit"))
        );
    }
    assert!(interrupted > 0);
}
