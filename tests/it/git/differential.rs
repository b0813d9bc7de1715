//! The same command by git in one random repository and by gixedit in its twin.
//!
//! `GIXEDIT_GIT_SEEDS=0..5000` tries other seeds than the first few hundred.

use std::collections::BTreeMap;

use super::random::Scene;
use super::repo::{Repo, porcelain};

const ONCE_FAILED: &[u64] = &[
    1145, 1624, 1930, 2051, 2220, 2299, 3090, 3454, 3479, 3643, 4267, 5017, 5086, 5479, 5485, 5553,
];

pub fn seeds(default: u64) -> Vec<u64> {
    let Ok(range) = std::env::var("GIXEDIT_GIT_SEEDS") else {
        return (0..default).chain(ONCE_FAILED.iter().copied()).collect();
    };
    let (start, end) = range.split_once("..").unwrap();
    (start.parse().unwrap()..end.parse().unwrap()).collect()
}

/// Runs `trial` on each seed, and counts what it says of them.
pub fn tally(
    seeds: Vec<u64>,
    trial: fn(&mut Scene, &Repo) -> &'static str,
) -> BTreeMap<&'static str, u64> {
    let (mut counts, mut failures) = (BTreeMap::new(), Vec::new());
    for seed in seeds {
        let (mut scene, twin) = (Scene::new(seed), Scene::new(seed).repo);
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| trial(&mut scene, &twin))) {
            Ok(outcome) => *counts.entry(outcome).or_default() += 1,
            Err(_) => {
                eprintln!("seed {seed}:\n{}", scene.story);
                failures.push(seed);
            }
        }
    }
    println!("{counts:?}");
    assert_eq!(failures, [0_u64; 0], "seeds that failed");
    counts
}

fn some_checkout(scene: &mut Scene) -> Vec<String> {
    let revision = scene.pick(&[
        "other",
        "other",
        "other",
        "main",
        "main",
        "far",
        "v1",
        "origin/far",
        "-",
        "HEAD",
        "other~1",
    ]);
    let path = scene.some_path();
    let pathspec = scene.pick(&[&path, &path, ".", "a", "*.txt"]);
    let mut args = match scene.rng.u8(..16) {
        0 => vec!["--detach", revision],
        1 => vec!["-b", "new", revision],
        2 if scene.one_in(2) => vec!["-b", "new"],
        3 | 4 => vec!["--", pathspec],
        5 | 6 => vec![scene.pick(&["other", "main", "HEAD", "origin/far"]), "--", pathspec],
        7..=9 => vec!["--force", revision],
        _ => vec![revision],
    };
    args.insert(0, "checkout");
    scene.story += &format!("{args:?}\n");
    args.into_iter().map(str::to_owned).collect()
}

/// The tree that git makes from the index, trusting its cache, must be that of the entries.
fn check_with_git(repo: &Repo, twin: &Repo) {
    assert_eq!(
        repo.try_git(&["write-tree"], b"").stdout,
        twin.try_git(&["write-tree"], b"").stdout
    );
    repo.git(&["fsck", "--strict"]);
}

/// Git can leave a file and a folder of one name in its index, which it then cannot commit.
fn is_broken(entries: &str) -> bool {
    let paths: Vec<&str> = entries
        .lines()
        .filter_map(|line| Some(line.split_once('\t')?.1.trim_matches('"')))
        .collect();
    paths.iter().any(|file| paths.iter().any(|other| other.starts_with(&format!("{file}/"))))
}

/// Git calls a file modified for its size alone, even if it converts to the staged blob.
fn goes_by_size(repo: &Repo, status: &str) -> bool {
    let mut modified = status.split('\0').filter(|line| line.get(1..3) == Some("M "));
    modified.any(|line| repo.git(&["diff", "--", &line[3..]]).is_empty())
}

/// With a sparse index, git can lose entries around one that is only meant to be added, and can
/// hide a file at the top, taking it for the folder that was in its place.
fn trips_over_sparse_index(story: &str, entries: &str) -> bool {
    let is_hidden = |line: &str| line.starts_with('S') && !line.contains('/');
    story.contains("--sparse-index") && (story.contains("-fN") || entries.lines().any(is_hidden))
}

#[test]
fn checkout_agrees_with_git_and_is_undone_exactly() {
    let counts = tally(seeds(300), |scene, twin| {
        let args = some_checkout(scene);
        let (args, repo): (Vec<&str>, _) = (args.iter().map(String::as_str).collect(), &scene.repo);
        let before = repo.observe();
        let is_status_fleeting = goes_by_size(repo, &before.status);
        let dry_run = repo.gixedit(&[&["checkout", "--dry-run"], &args[1..]].concat());
        let (reply, by_git) = (repo.gixedit(&args), twin.try_git(&args, b""));
        let (after, expected) = (repo.observe(), twin.observe());
        if is_broken(&before.entries)
            || is_broken(&expected.entries)
            || by_git.status.code().is_none()
            || trips_over_sparse_index(&scene.story, &expected.entries)
        {
            return "git breaks its index";
        }
        let is_clean =
            |status: &str| status.split_terminator('\0').all(|line| line.starts_with('?'));
        let is_forced = args.contains(&"--force") && by_git.status.success();
        if is_forced && reply.is_ok() && is_clean(&after.status) && !is_clean(&expected.status) {
            return "git leaves changes after --force";
        }
        let is_flagged = before.entries.lines().any(|line| line.starts_with(['h', 'S', 's']));
        if is_flagged
            && !by_git.status.success()
            && reply.as_ref().is_ok_and(|reply| reply["saved"] == serde_json::json!([]))
            && String::from_utf8_lossy(&by_git.stderr).contains("not uptodate")
        {
            return "git refuses a file that was only touched";
        }
        assert_eq!(reply.is_ok(), by_git.status.success(), "{reply:?}\n{by_git:?}");
        let Ok(mut reply) = reply else {
            assert_eq!((after, dry_run), (before, reply));
            return "refused";
        };
        after.assert_is(&expected);
        let id = reply["id"].take();
        assert_eq!(dry_run.as_ref(), Ok(&reply));
        check_with_git(repo, twin);
        let undo = repo.done(&["undo", id.as_str().unwrap()]);
        let mut undone = repo.observe();
        if is_status_fleeting {
            undone.status.clone_from(&before.status);
        }
        undone.without_reflogs().assert_is(&before.without_reflogs());
        repo.done(&["undo", undo["id"].as_str().unwrap()]);
        repo.observe().without_reflogs().assert_is(&after.without_reflogs());
        if reply["saved"] == serde_json::json!([]) { "done" } else { "done, with work saved" }
    });
    assert!(
        ["refused", "done", "done, with work saved"].iter().all(|kind| counts.contains_key(kind))
    );
}

#[test]
fn status_and_commit_agree_with_git() {
    let counts = tally(seeds(200), |scene, twin| {
        let before = scene.repo.observe();
        if is_broken(&before.entries) {
            return "git breaks its index";
        }
        // As where a link stands in a submodule's place, or a loop of links in a folder's.
        let by_git = twin.try_git(&["status"], b"");
        if !by_git.status.success() || String::from_utf8_lossy(&by_git.stderr).contains("levels of")
        {
            return "git has no status";
        }
        assert_eq!(porcelain(&scene.repo.done(&["status"])), before.status);
        // Changed files, as a caller would name them.
        let listed = twin.git(&["status", "--porcelain", "-z", "--no-renames", "-uall"]);
        let mut paths: Vec<&str> = listed.split_terminator('\0').map(|line| &line[3..]).collect();
        paths.retain(|_| !scene.one_in(3));
        scene.story += &format!("commit {paths:?}\n");
        let repo = &scene.repo;
        let is_plain =
            |path: &&str| !repo.root.join(path).is_dir() && !before.entries.contains("160000");
        // Whether git keeps the flag of such a file depends on the clock.
        let is_assumed = before.entries.lines().any(|line| line.starts_with('h'));
        if paths.is_empty() || is_assumed || !paths.iter().all(is_plain) {
            return "only status";
        }
        let is_status_fleeting = goes_by_size(repo, &before.status);
        let args = [&["commit", "-m", "  Subject \n\n\nBody\n", "--"], &paths[..]].concat();
        let reply = repo.gixedit(&args);
        for path in &paths {
            twin.try_git(&["add", "-A", "--", path], b"");
        }
        let by_git = twin.try_git(&args, b"");
        if String::from_utf8_lossy(&by_git.stderr).contains("did not match") {
            return "git needs the file staged";
        } else if by_git.status.code().is_none() {
            return "git breaks its index";
        }
        assert_eq!(reply.is_ok(), by_git.status.success(), "{reply:?}\n{by_git:?}");
        if reply.is_err() {
            repo.observe().assert_is(&before);
            return "refused";
        }
        // Git converts line ends twice, by HEAD's blob and by the index's, and the two can differ.
        let compare = [&["diff", "--cached", "--quiet", "--"], &paths[..]].concat();
        if [repo, twin].map(|repo| repo.try_git(&compare, b"").status.success()) == [true, false] {
            return "git commits other bytes than it stages";
        }
        repo.observe().assert_is(&twin.observe());
        check_with_git(repo, twin);
        repo.done(&["undo"]);
        let undone = repo.observe();
        assert_eq!((undone.files, undone.entries), (before.files, before.entries));
        assert!(is_status_fleeting || undone.status == before.status, "{}", undone.status);
        "committed"
    });
    assert!(counts.contains_key("committed"));
}
