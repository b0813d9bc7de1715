//! Undo, keys, `base`, the log, and where state lives.

mod stored;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use gixedit::{Config, Edit, Engine, How, LogFilter, Outcome, Reason, Receipt, Request};
use serde_json::json;

use crate::support::{Node, Scratch, files_below, project_path};

fn apply(engine: &Engine, edit: Edit) -> Receipt {
    engine.apply(&edit.into()).unwrap()
}

fn based(edit: Edit, id: impl ToString) -> Request {
    let mut request = Request::from(edit);
    request.base.insert(request.edits[0].path().to_owned(), id.to_string());
    request
}

fn state_holds(scratch: &Scratch, text: &str) -> bool {
    files_below(&scratch.root.join(".gixedit"))
        .iter()
        .any(|path| String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text))
}

#[test]
fn undo_restores_every_kind_of_change_and_can_be_redone() {
    let scratch =
        Scratch::with(&[("a", "1\r\n"), ("d/b", "2\n"), ("c", "3\n"), ("x", "4\n"), ("y", "5\n")]);
    scratch.put("private", &Node::File(0o600, vec![0, 255]));
    scratch.put("link", &Node::Link("a".into()));
    let (engine, before) = (Engine::open(&scratch.root).unwrap(), scratch.snapshot());
    let mut request = Request::new([
        Edit::append("a", "x"),
        Edit::rename("d/b", "new/deep/b"),
        Edit::chmod("c", true),
        Edit::delete("private"),
        Edit::delete("link"),
        Edit::create("link", "file\n"),
        Edit::rename("x", "y"),
    ]);
    request.force.exists = true;
    engine.apply(&request).unwrap();
    let after = scratch.snapshot();
    let undo = engine.undo(None).unwrap();
    assert_eq!(scratch.snapshot(), before);
    assert!(!scratch.root.join("new").exists() && scratch.root.join("d").exists());
    assert_eq!(engine.undo(undo.undoes.as_deref()).unwrap_err().reason(), Reason::AlreadyApplied);
    engine.undo(undo.id.as_deref()).unwrap();
    assert_eq!(scratch.snapshot(), after);
    engine.apply_plan(&engine.prepare_undo(None).unwrap()).unwrap();
    assert_eq!(scratch.snapshot(), before);
}

#[test]
fn undo_never_harms_later_work() {
    type Later = fn(&Scratch);
    let laters: [(Edit, Later); 5] = [
        (Edit::create("n", "1\n"), |scratch| scratch.write("n", "1\nmine\n")),
        (Edit::delete("f"), |scratch| scratch.write("f", "mine\n")),
        (Edit::delete("f"), |scratch| scratch.write("f/inside", "mine\n")),
        (Edit::rename("f", "g"), |scratch| scratch.write("f", "mine\n")),
        (Edit::append("f", "2"), |scratch| fs::remove_file(scratch.root.join("f")).unwrap()),
    ];
    for (edit, later) in laters {
        let scratch = Scratch::with(&[("f", "1\n")]);
        let engine = Engine::open(&scratch.root).unwrap();
        apply(&engine, edit);
        later(&scratch);
        let before = scratch.snapshot();
        assert_eq!(engine.undo(None).unwrap_err().reason(), Reason::UndoConflict);
        assert_eq!(scratch.snapshot(), before);
    }
    let scratch = Scratch::with(&[("f", "1\n")]);
    let engine = Engine::open(&scratch.root).unwrap();
    apply(&engine, Edit::rename("f", "d/g"));
    scratch.write("d/g", "1\nmine\n");
    scratch.write("d/other", "");
    engine.undo(None).unwrap();
    assert_eq!((scratch.read("f").as_str(), scratch.snapshot().len()), ("1\nmine\n", 2));
}

#[test]
fn an_old_operation_is_rebuilt_from_a_chain_and_few_whole_copies_are_kept() {
    // A small file's copies have no files of their own.
    for (lines, files) in [(100, 0), (2000, 4)] {
        let text: String = (0..lines).map(|n| format!("line {n};\n")).collect();
        let scratch = Scratch::with(&[("f", &text)]);
        let engine = Engine::open(&scratch.root).unwrap();
        let receipts: Vec<_> = (0..100)
            .map(|n| apply(&engine, Edit::replace("f", format!("line {n};"), format!("LINE {n};"))))
            .collect();
        let copies = files_below(&scratch.root.join(".gixedit"))
            .into_iter()
            .filter(|path| path.to_str().unwrap().contains("version-"));
        assert_eq!(copies.count(), files);
        for receipt in &receipts {
            engine.undo(receipt.id.as_deref()).unwrap();
        }
        assert_eq!(scratch.read("f"), text);
    }
}

#[test]
fn a_narrower_root_sees_and_undoes_only_its_own() {
    let scratch = Scratch::repository(&[("sub/f", "1\n"), ("top", "1\n")]);
    let (wide, narrow) = (
        Engine::open(&scratch.root).unwrap(),
        Config::new().root(".").open(scratch.root.join("sub")).unwrap(),
    );
    apply(&narrow, Edit::append("f", "2"));
    let outside = apply(&wide, Edit::append("top", "2")).id;
    let log = narrow.log(&LogFilter::default()).unwrap();
    assert_eq!(
        log.iter().map(|operation| operation.files[0].path()).collect::<Vec<_>>(),
        ["sub/f"]
    );
    assert_eq!(narrow.operation(outside.as_deref().unwrap()).unwrap().diff.unwrap(), "");
    assert_eq!(narrow.undo(outside.as_deref()).unwrap_err().reason(), Reason::OutsideRoot);
    assert_eq!(narrow.undo(None).unwrap().files[0].path, "f");
    assert_eq!([scratch.read("sub/f"), scratch.read("top")], ["1\n", "1\n2\n"]);
}

#[test]
fn a_key_replays_the_first_reply_and_a_refusal_does_not_use_it_up() {
    let engine = Engine::in_memory([("f", "a\n")]).unwrap();
    let mut request = Request::from(Edit::replace("f", "b", "c"));
    request.key = Some("k".into());
    assert_eq!(engine.apply(&request).unwrap_err().reason(), Reason::NoMatch);
    apply(&engine, Edit::append("f", "b"));
    let plan = engine.prepare(&request).unwrap();
    let mut expected = engine.apply(&request).unwrap();
    expected.replayed = true;
    assert_eq!(
        [engine.apply(&request).unwrap(), engine.apply_plan(&plan).unwrap()],
        [expected.clone(), expected.clone()]
    );
    engine.undo(None).unwrap();
    expected.undone = true;
    assert_eq!(
        (engine.apply(&request).unwrap(), engine.read("f").unwrap()),
        (expected, b"a\nb\n".to_vec())
    );
}

#[test]
#[cfg(feature = "cli")]
fn a_base_may_come_from_a_view_in_another_process_or_from_git() {
    let scratch = Scratch::repository(&[("f", "a\nb\n")]);
    scratch.git(&["add", "f"]);
    scratch.git(&["commit", "-qm", "Start"]);
    let committed = String::from_utf8(scratch.git(&["rev-parse", "--short=7", "HEAD:f"])).unwrap();
    scratch.write("f", "viewed\na\nb\n");
    let viewed = scratch.json(&["view", "f"], "").1["id"].as_str().unwrap().to_uppercase();
    scratch.write("f", "top\r\nviewed\r\na\r\nb\r\n");
    let engine = Engine::open(&scratch.root).unwrap();
    let receipt = engine.apply(&based(Edit::lines("f", 2, 2, "B"), committed.trim())).unwrap();
    assert_eq!((receipt.matches[0].how, receipt.matches[0].lines), (How::Rebased, [2, 2]));
    engine.apply(&based(Edit::write("f", "viewed\nA\nb\n"), &viewed)).unwrap();
    assert_eq!(scratch.read("f"), "top\r\nviewed\r\nA\r\nB\r\n");
    for edit in [Edit::lines("f", 2, 2, "x"), Edit::delete("f")] {
        let error = engine.apply(&based(edit, &viewed)).unwrap_err();
        assert!(
            error.reason() == Reason::Stale
                && error.data::<String>("diff").unwrap().contains("+top"),
            "{error}"
        );
    }
}

#[test]
#[cfg(feature = "cli")]
fn a_miss_names_the_committed_version_that_it_fits() {
    let scratch = Scratch::repository(&[("f", "limit = 1\n")]);
    scratch.git(&["add", "f"]);
    scratch.git(&["commit", "-qm", "Start"]);
    scratch.write("f", "limit = 2\n");
    let error = Engine::open(&scratch.root)
        .unwrap()
        .apply(&Edit::replace("f", "limit = 1", "x").into())
        .unwrap_err();
    assert_eq!(
        error.data::<String>("matched_version").unwrap() + "\n",
        String::from_utf8(scratch.git(&["rev-parse", "HEAD:f"])).unwrap()
    );
    assert!(error.message().ends_with("`-limit = 1` `+limit = 2`"), "{error}");
}

#[test]
#[cfg(feature = "cli")]
fn shielded_text_cannot_be_had_from_the_history() {
    let scratch = Scratch::repository(&[(".env", "hunter2\n"), ("f", "x\n")]);
    scratch.git(&["add", "."]);
    let earlier = apply(&Engine::open(&scratch.root).unwrap(), Edit::append(".env", "hunter3"));
    for config in [Config::new().sensitive(".env"), Config::new().deny(".env")] {
        let engine = config.open(&scratch.root).unwrap();
        let stolen =
            engine.apply(&based(Edit::delete("f"), earlier.files[0].before.as_ref().unwrap()));
        let mut search = LogFilter::default();
        search.search = Some("hunter".into());
        assert!(engine.log(&search).unwrap().is_empty());
        let replies = format!(
            "{stolen:?} {:?} {:?}",
            engine.operation(earlier.id.as_deref().unwrap()),
            engine.prepare_undo(None).map(|plan| plan.diff())
        );
        assert!(!replies.contains("hunter"), "{replies}");
    }
}

#[test]
fn undo_does_not_carry_a_secret_to_a_path_that_is_shown() {
    let scratch = Scratch::with(&[("template", "TOKEN=\n")]);
    let engine = Config::new().sensitive(".env").open(&scratch.root).unwrap();
    apply(&engine, Edit::rename("template", ".env"));
    scratch.write(".env", "TOKEN=hunter2\n");
    assert_eq!(engine.undo(None).unwrap_err().reason(), Reason::Protected);
}

#[test]
#[cfg(feature = "cli")]
fn the_log_filters_and_shows_one_operation() {
    let scratch = Scratch::with(&[("d/a", "context\n1\n"), ("b", "1\n")]);
    let first =
        scratch.json(&["--agent", "x", "replace", "d/a", "1", "2", "-m", "forged\nline"], "").1;
    std::thread::sleep(Duration::from_millis(2));
    scratch.json(&["replace", "b", "9", "2"], "");
    let count = |args: &[&str]| {
        scratch.json(&[&["log"], args].concat(), "").1["operations"].as_array().unwrap().len()
    };
    let time = scratch.json(&["log", "--outcome", "applied"], "").1["operations"][0]["time"]
        .as_str()
        .unwrap()
        .to_owned();
    let expected: [(&[&str], usize); 12] = [
        (&[], 2),
        (&["-n", "1"], 1),
        (&["--agent", "x"], 1),
        (&["--path", "d/"], 1),
        (&["-C", "d", "--path", "../b", "--outcome", "refused"], 1),
        (&["--search", "forged"], 1),
        (&["--search", "context"], 0),
        (&["--since", "1d"], 2),
        (&["--until", "2h"], 0),
        (&["--until", &time], 1),
        (&["--since", &time, "--until", "2999-01-01"], 2),
        (&["--since", "2999-01-01T00:00:00+02:00"], 0),
    ];
    for (args, wanted) in expected {
        assert_eq!(count(args), wanted, "{args:?}");
    }
    let shown = scratch.json(&["log", first["id"].as_str().unwrap()], "").1;
    assert_eq!(
        (&shown["diff"], &shown["files"], &shown["kind"]),
        (&first["diff"], &first["files"], &json!("apply"))
    );
    assert_eq!(scratch.json(&["log", "0123"], "").1["data"]["reason"], "no_operation");
    assert_eq!(scratch.run(&["log"], "").stdout.iter().filter(|&&byte| byte == b'\n').count(), 2);
}

#[test]
#[cfg(feature = "cli")]
fn purging_a_path_removes_its_text_and_no_other() {
    let scratch = Scratch::with(&[("old", "hunter1\n"), ("other", "kept\n")]);
    let engine = Engine::open(&scratch.root).unwrap();
    let other = apply(&engine, Edit::append("other", "2")).id;
    apply(&engine, Edit::append("old", "hunter2"));
    apply(&engine, Edit::rename("old", "secret"));
    engine.apply(&Edit::replace("secret", "hunter9", "").into()).unwrap_err();
    let deletion = apply(&engine, Edit::delete("secret")).id;
    assert!(
        state_holds(&scratch, "hunter")
            && engine.purge(Some("secret")).unwrap() > 0
            && !state_holds(&scratch, "hunter")
    );
    assert_eq!(engine.undo(deletion.as_deref()).unwrap_err().reason(), Reason::Expired);
    assert!(engine.operation(deletion.as_deref().unwrap()).unwrap().expired);
    engine.undo(other.as_deref()).unwrap();
    assert_eq!(scratch.json(&["log", "--purge"], "").0, 0);
    assert!(!state_holds(&scratch, "kept"));

    // A chain must not be built on what is gone.
    apply(&engine, Edit::append("other", "3"));
    scratch.write("other", "top\nkept\n3\n");
    engine.undo(None).unwrap();
    assert_eq!(scratch.read("other"), "top\nkept\n");
}

#[test]
fn past_the_size_limit_the_oldest_content_goes_but_not_the_newest_nor_a_recent_deletion() {
    let scratch = Scratch::with(&[("gone", "precious\n"), ("long-gone", "old\n")]);
    let engine = Config::new().history_bytes(100_000).open(&scratch.root).unwrap();
    let long_ago = apply(&engine, Edit::delete("long-gone")).id;
    for path in files_below(&scratch.root.join(".gixedit")) {
        fs::File::open(path)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_hours(15 * 24))
            .unwrap();
    }
    let recent = apply(&engine, Edit::delete("gone")).id;
    let first = apply(&engine, Edit::write("f", "first\n")).id;
    let second = apply(&engine, Edit::append("f", "second")).id;
    let large =
        |n: usize, lines: usize| Edit::write(format!("file-{n}"), format!("{n:9}\n").repeat(lines));
    (0..40).for_each(|n| drop(apply(&engine, large(n, 1000))));
    let content = files_below(&scratch.root.join(".gixedit"))
        .into_iter()
        .filter(|path| !path.ends_with("journal") && !path.ends_with("index"));
    assert!(content.map(|path| fs::metadata(path).unwrap().len()).sum::<u64>() < 125_000);
    for id in [long_ago, second] {
        assert_eq!(engine.undo(id.as_deref()).unwrap_err().reason(), Reason::Expired);
    }
    assert_eq!(engine.operation(first.as_deref().unwrap()).unwrap().outcome, Outcome::Applied);
    engine.undo(recent.as_deref()).unwrap();

    apply(&engine, large(39, 50_000));
    engine.undo(None).unwrap();
    assert_eq!(
        (scratch.read("gone").as_str(), scratch.read("file-39").len()),
        ("precious\n", 10_000)
    );
}

#[test]
#[cfg(feature = "cli")]
fn state_is_private_hidden_from_git_and_made_only_when_needed() {
    let scratch = Scratch::with(&[("d/f", "1\n")]);
    for args in
        [&["replace", "d/f", "1", "2", "--dry-run"][..], &["log"], &["undo"], &["log", "--purge"]]
    {
        scratch.json(args, "");
        assert!(!scratch.root.join(".gixedit").exists(), "{args:?}");
    }
    scratch.json(&["replace", "d/f", "1", "2"], "");
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o077;
    assert!(
        files_below(&scratch.root.join(".gixedit")).iter().all(|path| mode(path) == 0)
            && mode(&scratch.root.join(".gixedit")) == 0
    );
    assert_eq!(scratch.json(&["-C", "d", "undo"], "").1["files"][0]["path"], "d/f");

    scratch.git(&["init", "-q"]);
    scratch.git(&["add", "."]);
    scratch.git(&["commit", "-qm", "Start"]);
    scratch.git(&["worktree", "add", "-q", "../linked"]);
    scratch.json(&["replace", "d/f", "1", "3"], "");
    assert_eq!(scratch.git(&["status", "--porcelain"]), b" M d/f\n");
    assert_eq!(scratch.json(&["-C", "../linked", "undo"], "").1["data"]["reason"], "no_operation");
    scratch.json(&["-C", "../linked", "replace", "d/f", "1", "4"], "");
    assert!(
        ["journal", "worktrees/linked/journal"].iter().all(|path| scratch
            .root
            .join(".git/gixedit")
            .join(path)
            .exists())
    );
}

#[test]
#[cfg(feature = "cli")]
fn state_can_live_elsewhere_and_an_unusable_folder_names_that_option() {
    let scratch = Scratch::with(&[("f", "1\n"), (".gixedit", "a file is in the way")]);
    let (status, error) = scratch.json(&["replace", "f", "1", "2"], "");
    assert!(status == 6 && error["message"].as_str().unwrap().contains("--state-dir"), "{error}");
    assert_eq!((scratch.read("f").as_str(), scratch.json(&["view", "f"], "").0), ("1\n", 0));
    assert_eq!(scratch.json(&["replace", "f", "1", "2", "--state-dir", "state"], "").0, 0);
    let write = json!({"op": "write", "path": "state/x", "content": ""}).to_string();
    assert_eq!(
        scratch.json(&["apply", "--state-dir", "state"], write).1["data"]["reason"],
        "protected"
    );
    assert_eq!(scratch.json(&["undo", "--state-dir", "state"], "").0, 0);

    let engine = Config::new().state_in_memory().open(&scratch.root).unwrap();
    apply(&engine, Edit::append("f", "2"));
    engine.undo(None).unwrap();
    assert_eq!(scratch.read("f"), "1\n");
}

#[test]
fn a_torn_tail_is_dropped_and_other_damage_or_a_newer_version_is_left_alone() {
    let scratch = Scratch::with(&[("f", "1\n")]);
    let (engine, journal) =
        (Engine::open(&scratch.root).unwrap(), scratch.root.join(".gixedit/journal"));
    apply(&engine, Edit::append("f", "2"));
    let intact = fs::read(&journal).unwrap();
    let mut newer = b"GXJ\x02\0\0\0\0".to_vec();
    newer.extend(crc32fast::hash(&newer).to_le_bytes());
    let mut flipped = intact.clone();
    flipped[40] ^= 1;
    for (bytes, reason) in
        [([&intact[..], &newer].concat(), Reason::Unsupported), (flipped, Reason::Io)]
    {
        fs::write(&journal, &bytes).unwrap();
        fs::write(scratch.root.join(".gixedit/index"), "").unwrap();
        assert_eq!(engine.apply(&Edit::append("f", "3").into()).unwrap_err().reason(), reason);
        assert_eq!(
            (fs::read(&journal).unwrap(), engine.view("f", ..).unwrap().text.as_str()),
            (bytes, "1\n2\n")
        );
    }
    fs::write(&journal, [&intact[..], &intact[..30]].concat()).unwrap();
    engine.undo(None).unwrap();
    assert_eq!(
        (scratch.read("f").as_str(), engine.log(&LogFilter::default()).unwrap().len()),
        ("1\n", 2)
    );
}

#[test]
fn keys_are_found_after_the_index_has_grown_and_after_it_is_lost() {
    let scratch = Scratch::new();
    let engine = Engine::open(&scratch.root).unwrap();
    let request = |n: usize| {
        let mut request = Request::from(Edit::write("f", n.to_string()));
        request.key = Some(n.to_string());
        request
    };
    let ids: Vec<_> = (0..800).map(|n| engine.apply(&request(n)).unwrap().id).collect();
    for _ in 0..2 {
        assert!(ids.iter().enumerate().all(|(n, id)| engine.apply(&request(n)).unwrap().id == *id));
        fs::remove_file(scratch.root.join(".gixedit/index")).unwrap();
    }
}

/// Every later release must pass this with the folder as it is. `corpus/README.md` says what it
/// holds.
#[test]
#[cfg(feature = "cli")]
fn the_state_of_format_version_1_opens_whole() {
    for has_index in [true, false] {
        let (fixture, scratch) = (project_path("corpus/state-v1"), Scratch::new());
        for path in
            files_below(&fixture).iter().filter(|path| has_index || !path.ends_with("index"))
        {
            let name = path.strip_prefix(&fixture).unwrap().to_str().unwrap();
            scratch.write(
                &name.replace("state/", ".gixedit/").replace("tree/", ""),
                fs::read(path).unwrap(),
            );
        }
        let log = scratch.json(&["log"], "").1["operations"].take();
        let outcomes: Vec<_> = log
            .as_array()
            .unwrap()
            .iter()
            .map(|operation| operation["outcome"].as_str().unwrap())
            .collect();
        assert_eq!(
            outcomes,
            [
                "rolled_back",
                "applied",
                "applied",
                "refused",
                "applied",
                "applied",
                "applied",
                "applied"
            ]
        );
        assert_eq!(
            [scratch.read("notes.txt"), scratch.read("docs/b.txt")],
            ["ONE\ntwo\nthree\nfour\n", "b\n"]
        );
        assert_eq!(
            (&log[2]["undone"], &log[6]["agent"], &log[6]["message"]),
            (&json!(true), &json!("first"), &json!("Shout"))
        );

        let keyed = json!({"edits": [{"op": "replace", "path": "notes.txt", "old": "one", "new": "ONE"}], "key": "k1", "message": "Shout"});
        let replay = scratch.json(&["apply"], keyed.to_string()).1;
        assert_eq!((&replay["replayed"], &replay["id"]), (&json!(true), &log[6]["id"]));
        let rebased = json!({"edits": [{"op": "lines", "path": "notes.txt", "start": 2, "end": 2, "new": "2"}], "base": {"notes.txt": replay["files"][0]["after"]}});
        assert_eq!(scratch.json(&["apply"], rebased.to_string()).1["matches"][0]["how"], "rebased");
        assert_eq!(scratch.json(&["undo", "--agent", "first"], "").0, 0);
        assert_eq!(scratch.json(&["undo", log[4]["id"].as_str().unwrap()], "").0, 0);
        let file = |mode, text: &str| Node::File(mode, text.into());
        let expected = [
            ("b.txt", file(0o644, "b\n")),
            ("notes.txt", file(0o644, "one\n2\nthree\nfour\n")),
            ("run.sh", file(0o755, "exit\n")),
        ];
        assert_eq!(scratch.snapshot(), expected.map(|(path, node)| (path.to_owned(), node)).into());
        assert_eq!(scratch.json(&["log", log[7]["id"].as_str().unwrap()], "").1["expired"], true);
    }
}
