//! Checkpoints in a repository.

use std::fs;

use gixedit::{Checkout, Edit, Reason, Request, Rewind, Undo};

use super::{agent, checkpoint, open, paths, rewind, sh, state_size};
use crate::support::{Scratch, files_below};

fn commit(scratch: &Scratch, options: &[&str]) {
    scratch.git(&["add", "-A"]);
    scratch.git(&[&["commit", "-qm", "Work"], options].concat());
}

/// Makes git's index vouch for the files, which it does only for those that are older than it.
fn age(scratch: &Scratch) {
    sh(scratch, "touch -t 202001010000 *");
    scratch.git(&["update-index", "--refresh"]);
}

#[test]
fn what_head_holds_is_not_stored_and_git_is_not_touched() {
    for format in ["--object-format=sha1", "--object-format=sha256"] {
        let scratch =
            Scratch::with(&[("a", &"a".repeat(200_000)), ("b", &"b".repeat(200_000)), ("c", "c")]);
        scratch.git(&["init", "-q", format]);
        commit(&scratch, &[]);
        age(&scratch);
        sh(&scratch, "mv b moved; echo staged > c; git add c; echo untracked > d");
        let of_git = || {
            let mut files = files_below(&scratch.root.join(".git"));
            files.retain(|path| !path.starts_with(scratch.root.join(".git/gixedit")));
            Vec::from_iter(files.into_iter().map(|path| (fs::read(&path).unwrap(), path)))
        };
        let (engine, before, git_before) = (open(&scratch), scratch.snapshot(), of_git());
        let id = checkpoint(&engine);
        assert!(state_size(&scratch) < 20_000);
        sh(&scratch, "rm *");
        assert_eq!(rewind(&engine, &id).warnings, [""; 0]);
        assert!(scratch.snapshot() == before && of_git() == git_before);
    }
}

#[test]
fn a_file_comes_back_as_it_was_on_disk_whatever_git_makes_of_it() {
    let attributes = "crlf text\nupper filter=upper\n";
    let files = [
        (".gitattributes", attributes),
        ("crlf", "a\r\n"),
        ("upper", "abc"),
        ("assumed", "1"),
        ("forced", "1"),
    ];
    let scratch = Scratch::repository(&files);
    scratch.git(&["config", "filter.upper.clean", "tr a-z A-Z"]);
    commit(&scratch, &[]);
    age(&scratch);
    scratch.git(&["update-index", "--assume-unchanged", "assumed"]);
    sh(
        &scratch,
        "printf 2 > assumed; touch -t 202001010000 assumed; echo forced > .git/info/exclude",
    );
    let (engine, before) = (open(&scratch), scratch.snapshot());
    let id = checkpoint(&engine);
    sh(&scratch, "rm *");
    rewind(&engine, &id);
    assert_eq!(scratch.snapshot(), before);
}

#[test]
fn a_filter_that_only_attr_tree_names_does_not_change_what_comes_back() {
    let scratch = Scratch::repository(&[(".gitattributes", "upper filter=upper\n")]);
    commit(&scratch, &[]);
    scratch.git(&["config", "filter.upper.clean", "tr a-z A-Z"]);
    scratch.git(&["tag", "attributes"]);
    scratch.git(&["config", "attr.tree", "attributes"]);
    scratch.write("upper", "abc");
    scratch.git(&["add", "upper"]);
    scratch.git(&["rm", "-q", ".gitattributes"]);
    commit(&scratch, &[]);
    age(&scratch);
    let engine = open(&scratch);
    let id = checkpoint(&engine);
    sh(&scratch, "rm upper");
    rewind(&engine, &id);
    assert_eq!(scratch.read("upper"), "abc");
}

#[test]
fn head_stays_and_pruned_objects_expire_only_the_checkpoints_that_need_them() {
    let scratch = Scratch::repository(&[("a", "1"), ("b", "only in the first commit")]);
    commit(&scratch, &[]);
    let engine = open(&scratch);
    super::let_settle();
    let first = checkpoint(&engine);
    scratch.git(&["rm", "-q", "--cached", "b"]);
    scratch.git(&["commit", "-qm", "Without b", "--amend"]);
    let (second, head) = (checkpoint(&engine), scratch.git(&["rev-parse", "HEAD"]));
    sh(&scratch, "rm a");
    assert!(rewind(&engine, &first).warnings[0].starts_with("HEAD has moved"));
    assert_eq!(scratch.git(&["rev-parse", "HEAD"]), head);

    sh(&scratch, "rm a b; git reflog expire --expire=now --all; git gc -q --prune=now");
    assert_eq!(engine.rewind(&Rewind::new(first)).unwrap_err().reason(), Reason::Expired);
    assert!(scratch.snapshot().is_empty());
    assert_eq!(paths(&rewind(&engine, &second)), ["a", "b"]);
}

#[test]
fn a_reftable_repository_works_and_its_ignore_rules_count() {
    let scratch = Scratch::with(&[(".gitignore", "*.o\n"), ("a", "1")]);
    scratch.git(&["init", "-q", "--ref-format=reftable"]);
    commit(&scratch, &[]);
    let engine = open(&scratch);
    let id = checkpoint(&engine);
    sh(&scratch, "rm a; echo > b; echo > b.o");
    assert_eq!(paths(&rewind(&engine, &id)), ["a", "b"]);
    assert!(scratch.read("a") == "1" && scratch.root.join("b.o").exists());
}

#[test]
fn since_leaves_commits_and_a_run_leaves_anothers_checkout() {
    let scratch = Scratch::repository(&[("a", "1\n"), ("b", "1\n")]);
    sh(&scratch, "git config user.name Test; git config user.email test@example.invalid");
    commit(&scratch, &[]);
    let (ada, bob) = (agent(&scratch, "ada"), agent(&scratch, "bob"));
    let since = Undo::default().with_since(checkpoint(&ada));
    ada.apply_and_commit(&Request::from(Edit::append("a", "2"))).unwrap();
    let head = scratch.git(&["rev-parse", "HEAD"]);
    assert!(ada.undo_with(&since).unwrap().warnings[0].ends_with("stay"));
    assert_eq!((scratch.read("a"), scratch.git(&["rev-parse", "HEAD"])), ("1\n".into(), head));

    let mut restore = Checkout::new("HEAD");
    restore.paths = vec!["a".into()];
    let run = ada.begin_run(None).unwrap();
    bob.checkout(&restore).unwrap();
    sh(&scratch, "echo 3 >> a; rm b");
    assert!(run.finish().unwrap().diff.contains(" 2\n+3\n"));
    assert_eq!(bob.undo_with(&since).unwrap_err().reason(), Reason::Unsupported);

    assert!(bob.undo(None).unwrap_err().message().contains("with `force`"));
    let forced = bob.undo_with(&Undo::default().with_force(true)).unwrap();
    assert_eq!(scratch.read("a"), "1\n");
    bob.undo(forced.id.as_deref()).unwrap();
    assert_eq!(scratch.read("a"), "1\n2\n3\n");
}
