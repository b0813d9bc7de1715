//! Diffs that git wrote: each commit applied to its parent gives the commit, and so does the
//! reply's diff.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::support::{Node, Scratch, git, project_path};

/// The files of a commit. Git keeps no mode but the executable bit.
fn checkout(repository: &Path, commit: &str) -> Scratch {
    let scratch = Scratch::new();
    let listing = git(repository, &["ls-tree", "-r", "-z", commit], b"");
    let entries: Vec<(&str, &str)> = str::from_utf8(&listing)
        .unwrap()
        .split_terminator('\0')
        .map(|e| e.split_once('\t').unwrap())
        .collect();
    let ids: String = entries.iter().map(|(about, _)| format!("{}\n", &about[12..])).collect();
    let blobs = git(repository, &["cat-file", "--batch=%(objectsize)"], ids.as_bytes());
    let mut rest = &blobs[..];
    for (about, path) in entries {
        let (size, after) = rest.split_at(rest.iter().position(|&byte| byte == b'\n').unwrap());
        let (bytes, after) = after[1..].split_at(str::from_utf8(size).unwrap().parse().unwrap());
        rest = &after[1..];
        scratch.put(
            path,
            &match &about[..6] {
                "120000" => Node::Link(str::from_utf8(bytes).unwrap().into()),
                mode => Node::File(u32::from_str_radix(&mode[3..], 8).unwrap(), bytes.to_vec()),
            },
        );
    }
    scratch
}

/// Applies `diff` to the files of `parent`, and then the reply's diff with git, expecting
/// `commit`'s.
fn check(repository: &Path, parent: &str, commit: &str, diff: &[u8], what: &str) {
    let binary = git(repository, &["diff", "--numstat", "--no-renames", "-z", parent, commit], b"");
    let binary: Vec<&str> = str::from_utf8(&binary)
        .unwrap()
        .split('\0')
        .filter_map(|l| l.strip_prefix("-\t-\t"))
        .collect();
    let text_files = |scratch: &Scratch| {
        let mut files = scratch.snapshot();
        files.retain(|path, _| !binary.contains(&path.as_str()));
        files
    };
    let assert_gives_commit = |scratch: &Scratch, by: &str| {
        let (got, wanted) = (text_files(scratch), text_files(&checkout(repository, commit)));
        let wrong: Vec<_> = got
            .keys()
            .chain(wanted.keys())
            .filter(|path| got.get(*path) != wanted.get(*path))
            .collect();
        assert!(wrong.is_empty(), "{what} of {commit}, applied by {by}, differs in {wrong:?}");
    };
    let ours = checkout(repository, parent);
    let (status, reply) = ours.json(&["apply", "--force=placeholder"], diff);
    assert_eq!(status, 0, "{what} of {commit}: {reply}");
    assert_gives_commit(&ours, "gixedit");
    if str::from_utf8(diff).is_ok() {
        let theirs = checkout(repository, parent);
        git(
            &theirs.root,
            &["apply", "--whitespace=nowarn"],
            reply["diff"].as_str().unwrap().as_bytes(),
        );
        assert_gives_commit(&theirs, "git apply");
    }
}

fn check_commit(repository: &Path, parent: &str, commit: &str, forms: &[&[&str]]) {
    let binary = git(repository, &["diff", "--numstat", "--no-renames", "-z", parent, commit], b"");
    let excluded =
        str::from_utf8(&binary).unwrap().split('\0').filter_map(|line| line.strip_prefix("-\t-\t"));
    let excluded: Vec<String> = excluded.map(|path| format!(":(exclude,literal){path}")).collect();
    for form in forms {
        let range: &[&str] = if form[0] == "diff" { &[parent, commit] } else { &["-1", commit] };
        let paths: Vec<&str> =
            ["--", "."].into_iter().chain(excluded.iter().map(String::as_str)).collect();
        let diff = git(repository, &[form, range, &paths].concat(), b"");
        if diff.windows(10).any(|window| window == b"diff --git") {
            check(repository, parent, commit, &diff, &form.join(" "));
        }
    }
}

const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

/// The 20 commits up to the first release, or as many as `GIXEDIT_HISTORY_COMMITS` says.
#[test]
#[ignore = "needs the project's whole history, which a shallow clone or a package lacks"]
fn this_projects_own_history() {
    const RELEASE: &str = "acc058ee69742d0347c33bd37156ac3d9bee1104";
    let project = project_path("");
    let count = std::env::var("GIXEDIT_HISTORY_COMMITS").unwrap_or("20".into());
    let commits =
        git(&project, &["rev-list", "--no-merges", "--parents", "-n", &count, RELEASE], b"");
    for line in str::from_utf8(&commits).unwrap().lines() {
        let (commit, parent) = line.split_once(' ').unwrap_or((line, EMPTY_TREE));
        check_commit(&project, parent, commit, &[&["diff"], &["format-patch", "--stdout"]]);
    }
}

/// A repository whose commits hold every kind of change that a diff can.
fn awkward_history() -> Scratch {
    let long: String = (1..=30).map(|n| format!("line {n}\n")).collect();
    let repository = Scratch::repository(&[]);
    let path = |name: &str| repository.root.join(name);
    let remove = |name: &str| std::fs::remove_file(path(name)).unwrap();
    let commit = |message: &str| {
        repository.git(&["add", "-A"]);
        repository.git(&["commit", "-qm", message]);
    };
    let files = [
        ("long", long.as_str()),
        ("with space", "a\n"),
        ("qu\"ote\té", "a\n"),
        ("empty", ""),
        ("open", "a\nb"),
        ("crlf", "a\r\nb\r\n"),
        ("mixed", "a\r\nb\nc\r\n"),
        ("cr", "a\rb\r"),
        ("bom", "\u{feff}a\nb\n"),
        ("file", "f\n"),
        ("folder/inner/x", "x\n"),
        ("b/a", "-- \n--- a/x\n+++ b/x\n@@ -1 +1 @@\n"),
        ("script", "exit\n"),
    ];
    files.iter().for_each(|(name, text)| repository.write(name, text));
    repository.put("link", &Node::Link("open".into()));
    commit(
        "Add files\n\n<<<<<<< SEARCH\n--- a/long\n+++ b/long\n@@ -1 +1 @@\n-line \
         1\n+quoted\n\n---\ndiff --git a/x b/x\n",
    );

    repository.write("a copy", long.replace("line 9\n", "nine\n"));
    repository.write("long", long.replace("line 2\n", "").replace("line 29", "x\ny"));
    let changed = [
        ("with space", "b\n"),
        ("qu\"ote\té", "b\n"),
        ("empty", "x"),
        ("open", "a\nb\n"),
        ("crlf", "a\nb\r\nc\r\n"),
        ("mixed", "a\r\nB\r\nc"),
        ("cr", "a\rc\r"),
        ("bom", "\u{feff}x\na\nb\n"),
        ("b/a", "++ \n+++ b/x\n"),
    ];
    changed.iter().for_each(|(name, text)| repository.write(name, text));
    std::fs::set_permissions(path("script"), std::fs::Permissions::from_mode(0o755)).unwrap();
    remove("link");
    repository.put("link", &Node::Link("crlf".into()));
    commit("Change them");

    std::fs::rename(path("long"), path("b/re named")).unwrap();
    repository.write("b/re named", long.replace("line 29", "x\ny"));
    std::fs::remove_dir_all(path("folder")).unwrap();
    ["file", "link", "script", "empty", "qu\"ote\té"].into_iter().for_each(remove);
    [
        ("folder", "now a file\n"),
        ("file/x", "now a folder\n"),
        ("link", "now a file\n"),
        ("open", ""),
        ("b/new", ""),
    ]
    .into_iter()
    .for_each(|(name, text)| repository.write(name, text));
    repository.put("script", &Node::Link("link".into()));
    commit("Change their kinds");

    repository.write("latin", b"caf\xe9\nx\n");
    ["script", "open"].into_iter().for_each(remove);
    commit("Add a Latin-1 file");
    repository.write("latin", b"th\xe9\nx\n");
    commit("Change it");
    repository
}

#[test]
fn every_kind_of_change_in_every_form_that_git_prints() {
    let repository = awkward_history();
    let forms: [&[&str]; 7] = [
        &["diff"],
        &["diff", "-U0"],
        &["diff", "--no-renames", "--no-prefix"],
        &["diff", "-C", "--find-copies-harder", "-U1"],
        &["diff", "--src-prefix=i/", "--dst-prefix=w/", "--full-index"],
        &["format-patch", "--stdout"],
        &["log", "-p"],
    ];
    for back in 0..5 {
        let parent = if back == 4 { EMPTY_TREE.to_owned() } else { format!("HEAD~{}", back + 1) };
        check_commit(&repository.root, &parent, &format!("HEAD~{back}"), &forms);
    }
}

#[test]
fn a_series_applies_as_one_request() {
    let repository = awkward_history();
    for (parent, range) in [(EMPTY_TREE, &["--root", "HEAD"][..]), ("HEAD~4", &["HEAD~4..HEAD"])] {
        let series = repository.git(&[&["format-patch", "--stdout"], range].concat());
        check(&repository.root, parent, "HEAD", &series, "the series");
    }
}
