//! Checkpoints, rewinding, runs, and undoing several operations or through a clash.

#[cfg(feature = "cli")]
mod commands;
#[cfg(feature = "git")]
mod git;
mod model;
mod undo;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;

use gixedit::{Config, Diff, Edit, Engine, Reason, Receipt, Reserve, Rewind};

use crate::support::{Node, Scratch, files_below};

fn open(scratch: &Scratch) -> Engine {
    Engine::open(&scratch.root).unwrap()
}

fn agent(scratch: &Scratch, name: &str) -> Engine {
    Config::new().agent(name).open(&scratch.root).unwrap()
}

fn sh(scratch: &Scratch, script: &str) {
    let status = Command::new("sh").args(["-ec", script]).current_dir(&scratch.root).status();
    assert!(status.unwrap().success(), "{script}");
}

fn checkpoint(engine: &Engine) -> String {
    engine.checkpoint(None).unwrap().id
}

fn rewind(engine: &Engine, id: &str) -> Receipt {
    engine.rewind(&Rewind::new(id)).unwrap()
}

fn paths(receipt: &Receipt) -> Vec<&str> {
    receipt.files.iter().map(|file| file.path.as_str()).collect()
}

fn state_size(scratch: &Scratch) -> u64 {
    let folders = [".gixedit", ".git/gixedit"].map(|it| scratch.root.join(it));
    let files = folders.iter().filter(|it| it.exists()).flat_map(|it| files_below(it));
    files.map(|file| file.metadata().unwrap().len()).sum()
}

/// Waits until the stamps of the files that were just written are trusted.
fn let_settle() {
    std::thread::sleep(Duration::from_millis(120));
}

#[test]
fn a_rewind_restores_bytes_modes_links_and_kinds_and_can_be_undone() {
    let scratch = Scratch::with(&[
        ("a", "a\r\n"),
        ("d/e/f", "f"),
        ("file", ""),
        ("odd.md,", "o"),
        ("g/h", "h"),
    ]);
    scratch.put("private", &Node::File(0o600, vec![0, 159, 1]));
    scratch.put("frozen", &Node::File(0o444, b"cold".into()));
    scratch.put("link", &Node::Link("a".into()));
    sh(&scratch, "mkdir empty");
    let (engine, clean) = (open(&scratch), scratch.snapshot());
    let id = checkpoint(&engine);
    sh(
        &scratch,
        "chmod 444 a; rm -rf d file link odd.md, frozen private; echo > d; mkdir -p file new/deep
         echo > link; echo > new/deep/x; echo > empty/y; echo > 'a.py:12'; mv g i; ln -s i g",
    );
    let mess = scratch.snapshot();
    let shown = engine.rewind(&Rewind::new(&id).with_dry_run(true)).unwrap();
    assert_eq!((&shown.id, scratch.snapshot()), (&None, mess.clone()));
    assert_eq!(rewind(&engine, &id).diff, shown.diff);
    assert_eq!(scratch.snapshot(), clean);
    assert!(!scratch.root.join("new").exists() && scratch.root.join("empty").exists());
    engine.undo(None).unwrap();
    assert_eq!(scratch.snapshot(), mess);
}

#[test]
fn a_rewind_of_paths_touches_only_those() {
    let scratch = Scratch::with(&[
        ("app/[id]/page", "1"),
        ("app/i/page", "1"),
        ("target", "1"),
        ("d/a", "1"),
    ]);
    scratch.put("link", &Node::Link("d/a".into()));
    let engine = open(&scratch);
    let id = checkpoint(&engine);
    sh(&scratch, "rm -r app/?id? d; echo 2 > app/i/page; echo 2 > target; ln -sf target link");
    let only = |path: &str| engine.rewind(&Rewind::new(&id).with_paths(vec![path.into()]));
    for (path, restored) in
        [("app/[id]/page", "app/[id]/page"), ("link", "link"), ("d/", "d/a"), ("t*", "target")]
    {
        assert_eq!(paths(&only(path).unwrap()), [restored]);
    }
    for (path, reason) in
        [("typo", Reason::NoFile), ("", Reason::Malformed), ("../x", Reason::OutsideRoot)]
    {
        assert_eq!(only(path).unwrap_err().reason(), reason);
    }
    assert_eq!(scratch.read("app/i/page"), "2\n");
}

#[test]
fn what_is_ignored_then_or_now_is_never_deleted() {
    let scratch = Scratch::with(&[
        (".gitignore", ".env\nbuild/\n"),
        (".ignore", "a\n"),
        (".env", "1"),
        ("build/x", "1"),
        ("a", "1"),
        ("d/b", "1"),
    ]);
    let engine = open(&scratch);
    let id = checkpoint(&engine);
    sh(
        &scratch,
        "printf 'later\\nd/\\n' > .gitignore; for f in .env build/y later a d/b d/c; do printf 2 > $f; done",
    );
    assert_eq!(paths(&rewind(&engine, &id)), [".gitignore", "a", "d/b"]);
    assert_eq!(
        [".env", "build/y", "later", "d/c", "d/b"].map(|it| scratch.read(it)),
        ["2", "2", "2", "2", "1"]
    );

    sh(&scratch, "rm a; mkdir a; echo > a/.env; echo 3 > d/b");
    let before = scratch.snapshot();
    assert_eq!(engine.rewind(&Rewind::new(&id)).unwrap_err().reason(), Reason::Exists);
    assert_eq!(scratch.snapshot(), before);
}

#[test]
fn what_was_left_out_is_named_and_stays() {
    let scratch =
        Scratch::with(&[("a", "1"), ("grows", "1"), ("inner/.git/HEAD", ""), ("inner/x", "1")]);
    sh(&scratch, "truncate -s 33M huge; mkfifo fifo; echo > \"$(printf 'bad\\377')\"");
    let engine = open(&scratch);
    let taken = engine.checkpoint(None).unwrap();
    let warnings = [
        "left out (in a nested repository): inner",
        "left out (cannot be read as a file): bad\u{fffd}, fifo",
        "left out (over 32 MiB): huge",
    ];
    assert_eq!(
        (taken.files, Vec::from_iter(taken.warnings.iter().map(String::as_str))),
        (2, warnings.into())
    );
    sh(&scratch, "rm -r inner/.git fifo a; echo small > huge; echo > fifo; truncate -s 33M newer");
    let receipt = rewind(&engine, &taken.id);
    assert_eq!(paths(&receipt), ["a"]);
    assert!(receipt.warnings.contains(&"left out (over 32 MiB): huge, newer".to_owned()));
    assert!(["inner/x", "huge", "fifo", "newer"].iter().all(|it| scratch.root.join(it).exists()));
}

#[test]
fn an_unreadable_file_is_left_out_and_stays() {
    let scratch = Scratch::with(&[("closed", "1")]);
    let set_mode =
        |mode| fs::set_permissions(scratch.root.join("closed"), PermissionsExt::from_mode(mode));
    set_mode(0).unwrap();
    let (engine, is_root) = (open(&scratch), fs::read(scratch.root.join("closed")).is_ok());
    let taken = engine.checkpoint(None).unwrap();
    assert_eq!(taken.warnings.is_empty(), is_root);
    set_mode(0o600).unwrap();
    assert_eq!(rewind(&engine, &taken.id).files.len(), usize::from(is_root));
    assert!(scratch.root.join("closed").exists());
}

#[test]
fn a_change_is_noticed_whatever_its_size_and_time() {
    let scratch = Scratch::with(&[("f", "0")]);
    let (engine, path) = (open(&scratch), scratch.root.join("f"));
    for n in 1..40 {
        if n % 20 == 0 {
            let_settle();
        }
        let (id, time) = (checkpoint(&engine), path.metadata().unwrap().modified().unwrap());
        fs::write(&path, (n % 10).to_string()).unwrap();
        fs::File::open(&path).unwrap().set_modified(time).unwrap();
        assert_eq!(engine.diff(&Diff::new().with_revision(id)).unwrap().files.len(), 1);
    }
}

#[test]
fn only_what_is_new_is_stored() {
    let scratch = Scratch::new();
    (0..300).for_each(|n| scratch.write(&format!("d{}/{n}", n % 7), format!("{n:>200}")));
    scratch.write("large", "1".repeat(100_000));
    let engine = open(&scratch);
    let first = checkpoint(&engine);
    let growth = |script: &str| {
        sh(&scratch, script);
        let before = state_size(&scratch);
        checkpoint(&engine);
        state_size(&scratch) - before
    };
    let_settle();
    assert!(growth("") < 1000 && growth("touch */*") < 1000);
    assert!(growth("cp large copy; mv d0/0 moved") < 1000);
    assert!(growth("echo >> large; rm copy") > 100_000);
    assert!(growth("truncate -s 100000 large") < 1000);
    assert_eq!(paths(&rewind(&engine, &first)), ["d0/0", "moved"]);
}

#[test]
fn the_oldest_checkpoints_expire_and_what_later_ones_share_stays() {
    const LIMIT: u64 = 600_000;
    let scratch = Scratch::new();
    (0..100).for_each(|n| scratch.write(&format!("{n}"), format!("{n:>100}")));
    scratch.write("shared", "s".repeat(50_000));
    let engine = Config::new().history_bytes(LIMIT).open(&scratch.root).unwrap();
    let taken = Vec::from_iter((0..40).map(|n| {
        scratch.write("changing", format!("{n:>40000}"));
        let id = checkpoint(&engine);
        assert!(state_size(&scratch) < LIMIT + LIMIT / 4);
        (id, scratch.snapshot())
    }));
    sh(&scratch, "rm *");
    let outcome = |(id, _): &(String, _)| {
        let shown = engine.rewind(&Rewind::new(id).with_dry_run(true));
        shown.map(|it| it.files.len()).map_err(|error| error.reason())
    };
    let outcomes = Vec::from_iter(taken.iter().map(outcome));
    let kept = outcomes.iter().position(Result::is_ok).unwrap();
    assert!((20..33).contains(&kept), "{outcomes:?}");
    assert!(outcomes[..kept].iter().all(|it| *it == Err(Reason::Expired)));
    assert!(outcomes[kept..].iter().all(|it| *it == Ok(102)));
    rewind(&engine, &taken[kept].0);
    assert_eq!(scratch.snapshot(), taken[kept].1);
}

#[test]
fn the_largest_files_find_no_room_in_a_small_history() {
    let scratch = Scratch::with(&[
        ("small", "1"),
        ("medium", &"1".repeat(3000)),
        ("large", &"1".repeat(4000)),
    ]);
    let engine = Config::new().history_bytes(10_000).open(&scratch.root).unwrap();
    let taken = engine.checkpoint(None).unwrap();
    assert!(taken.warnings[0].ends_with("size limit): large"), "{taken:?}");
    sh(&scratch, "rm small medium");
    assert_eq!(paths(&rewind(&engine, &taken.id)), ["medium", "small"]);
}

#[test]
fn lost_or_purged_content_expires_a_checkpoint_but_not_the_next() {
    let secrets = ["small secret".to_owned(), "large secret".repeat(2000)];
    for loss in ["d", ".", "rm .gixedit/checkpoint-pack* .gixedit/checkpoint-copy*"] {
        let scratch =
            Scratch::with(&[("d/small", &secrets[0]), ("d/large", &secrets[1]), ("other", "1")]);
        let engine = open(&scratch);
        let_settle();
        let (first, whole) = (checkpoint(&engine), scratch.snapshot());
        match loss.starts_with("rm") {
            true => sh(&scratch, loss),
            false => assert!(engine.purge(Some(loss)).unwrap() > 24_000),
        }
        sh(&scratch, "! grep -rq secret .gixedit; mv d ../d");
        assert_eq!(engine.rewind(&Rewind::new(first)).unwrap_err().reason(), Reason::Expired);
        sh(&scratch, "mv ../d d");
        let second = checkpoint(&engine);
        sh(&scratch, "rm -r d other");
        rewind(&engine, &second);
        assert_eq!(scratch.snapshot(), whole);
    }
}

#[test]
fn the_policy_and_reservations_hold() {
    let scratch = Scratch::with(&[("denied", "hush1"), (".env", "hush1"), ("held", "1")]);
    let config = Config::new().deny("denied").sensitive(".env").agent("ada");
    let (guarded, free) = (config.clone().open(&scratch.root).unwrap(), agent(&scratch, "bob"));
    let ids = [checkpoint(&guarded), checkpoint(&free)];
    let held = free.reserve(&Reserve::new(["held"])).unwrap();
    let run = guarded.begin_run(None).unwrap();
    sh(&scratch, "for f in denied .env; do echo hush2 > $f; done; echo 2 > held");
    let ran = run.finish().unwrap();
    assert_eq!(paths(&ran), [".env", "held"]);
    assert!(
        !ran.diff.contains("hush") && ran.warnings.iter().any(|it| it.contains("bob")),
        "{ran:?}"
    );
    assert_eq!(guarded.rewind(&Rewind::new(&ids[0])).unwrap_err().reason(), Reason::Reserved);
    assert_eq!(free.release(&gixedit::Release::all()).unwrap().len(), held.len());
    for id in &ids {
        let changes = guarded.diff(&Diff::new().with_revision(id)).unwrap();
        assert!(!format!("{changes:?}{:?}", rewind(&guarded, id)).contains("hush"));
        assert_eq!([scratch.read("denied"), scratch.read(".env")], ["hush2\n", "hush1"]);
        guarded.undo(None).unwrap();
    }
    assert_eq!(paths(&rewind(&free, &ids[0])), [".env", "held"]);
    let read_only = config.read_only(true).open(&scratch.root).unwrap();
    assert_eq!(read_only.checkpoint(None).unwrap_err().reason(), Reason::ReadOnly);
}

#[test]
fn a_checkpoint_reaches_no_further_than_either_root() {
    let scratch = Scratch::with(&[("a", "1"), ("sub/b", "1")]);
    let wide = open(&scratch);
    let whole = checkpoint(&wide);
    let narrow = Config::new().root("sub").open(&scratch.root).unwrap();
    let part = checkpoint(&narrow);
    for (engine, id, path) in [(&narrow, &whole, "b"), (&wide, &part, "sub/b")] {
        sh(&scratch, "echo 2 > a; echo 2 > sub/b");
        assert_eq!(paths(&rewind(engine, id)), [path]);
    }
}

#[test]
fn a_run_is_recorded_when_its_guard_is_dropped_on_another_thread() {
    let scratch = Scratch::with(&[("a", "1")]);
    let (engine, before) = (open(&scratch), scratch.snapshot());
    let run = engine.begin_run(None).unwrap();
    sh(&scratch, "chmod 400 a; mkdir -p new/empty; echo > new/b; chmod 444 new/b");
    std::thread::spawn(move || drop(run)).join().unwrap();
    engine.undo(None).unwrap();
    assert_eq!(scratch.snapshot(), before);
    assert!(!scratch.root.join("new").exists());
}

#[test]
fn a_run_says_where_its_change_and_anothers_cannot_be_told_apart() {
    let scratch = Scratch::with(&[("same", "1\n"), ("moved", "a\nb\nc\n"), ("own", "1\n")]);
    let (ada, bob) = (agent(&scratch, "ada"), agent(&scratch, "bob"));
    let run = ada.begin_run(None).unwrap();
    sh(&scratch, "echo 2 > same; echo 2 > own; echo d >> moved");
    bob.apply(&Edit::replace("same", "2", "3").into()).unwrap();
    bob.apply(&Edit::rename("moved", "there").into()).unwrap();
    let receipt = run.finish().unwrap();
    assert_eq!(paths(&receipt), ["own", "there"]);
    assert!(receipt.warnings[0].starts_with("another operation also changed same,"));
    ada.undo(None).unwrap();
    assert_eq!(["same", "there", "own"].map(|it| scratch.read(it)), ["3\n", "a\nb\nc\n", "1\n"]);
}
