//! Plans, buffers, the host's policy, progress and cancellation.

use std::sync::{Arc, Mutex};

use gixedit::{
    Buffers, Cancel, Change, Config, Edit, Engine, Force, Limits, Parser, Reason, Request, Stage,
};

use crate::support::{Node, Scratch, utf16};

fn reason<T: std::fmt::Debug>(result: gixedit::Result<T>) -> Reason {
    result.unwrap_err().reason()
}

#[test]
fn preparing_writes_nothing_and_applying_writes_the_plan() {
    let scratch = Scratch::with(&[("a", "1\n")]);
    let engine = Engine::open(&scratch.root).unwrap();
    let plan = engine
        .prepare(&Request::new([Edit::replace("a", "1", "2"), Edit::create("d/b", "3\n")]))
        .unwrap();
    assert_eq!(std::fs::read_dir(&scratch.root).unwrap().count(), 1);
    assert_eq!(scratch.read("a"), "1\n");
    // Saving the same bytes again is no change.
    scratch.write("a", "1\n");
    let mut receipt = engine.apply_plan(&plan).unwrap();
    assert!(receipt.id.take().is_some());
    assert_eq!(receipt, plan.receipt());
    assert_eq!([scratch.read("a"), scratch.read("d/b")], ["2\n", "3\n"]);
    assert_eq!(reason(engine.apply_plan(&plan)), Reason::Stale);
}

#[test]
fn a_plan_is_stale_after_any_change_to_its_paths() {
    let changes: [fn(&Scratch); 6] = [
        |scratch| scratch.write("a", "9\n"),
        |scratch| scratch.put("a", &Node::File(0o755, "1\n".into())),
        |scratch| std::fs::remove_file(scratch.root.join("a")).unwrap(),
        |scratch| scratch.write("d/b", "mine\n"),
        |scratch| scratch.write("d/b/c", "mine\n"),
        |scratch| scratch.put("d", &Node::Link("other".into())),
    ];
    for change in changes {
        let scratch = Scratch::with(&[("a", "1\n"), ("other/x", "")]);
        let engine = Engine::open(&scratch.root).unwrap();
        let plan = engine
            .prepare(&Request::new([Edit::replace("a", "1", "2"), Edit::create("d/b", "3\n")]))
            .unwrap();
        change(&scratch);
        let before = scratch.snapshot();
        assert_eq!(reason(engine.apply_plan(&plan)), Reason::Stale);
        assert_eq!(scratch.snapshot(), before);
    }
}

#[test]
fn a_save_between_planning_and_renaming_is_not_overwritten() {
    let scratch = Scratch::with(&[("a", "1\n")]);
    let file = scratch.root.join("a");
    let engine = Engine::open(&scratch.root).unwrap().with_progress(move |progress| {
        if progress.stage == Stage::Writing {
            std::fs::write(&file, "saved\n").unwrap();
        }
    });
    assert_eq!(reason(engine.apply(&Edit::replace("a", "1", "2").into())), Reason::Stale);
    assert_eq!(
        scratch.snapshot().into_values().collect::<Vec<_>>(),
        [Node::File(0o644, "saved\n".into())]
    );
}

#[test]
fn buffers_stand_in_for_files_and_are_saved_with_the_edit() {
    let scratch = Scratch::with(&[("a", "saved\n")]);
    let engine = Engine::open(&scratch.root).unwrap();
    let buffers =
        Buffers::new().with("./a", "typed\nx\n").with("new", "y\n").with("../outside", "");
    let request = Request::new([Edit::replace("a", "x", "X"), Edit::append("new", "z")]);
    let plan = engine.prepare_with(&request, &buffers).unwrap();
    assert!(plan.diff().contains(" typed\n-x\n+X\n"), "{}", plan.diff());
    let receipt = engine.apply_plan(&plan).unwrap();
    assert!(receipt.diff.contains("-saved\n+typed\n+X\n"), "{}", receipt.diff);
    assert_eq!(receipt.files[1].change, Change::Created);
    assert_eq!([scratch.read("a"), scratch.read("new")], ["typed\nX\n", "y\nz\n"]);
}

#[test]
fn splices_have_byte_line_and_column_ranges() {
    let text = "a\r\n😀é = 1\r\nb\r\n";
    for (bytes, range) in
        [(format!("\u{feff}{text}").into_bytes(), 15..16), (utf16(text, u16::to_le_bytes), 20..22)]
    {
        let engine = Engine::in_memory([("f", bytes)]).unwrap();
        let plan = engine
            .prepare(&Request::new([
                Edit::lines("f", 3, 3, ""),
                Edit::replace("f", "é = 1", "é = 2"),
            ]))
            .unwrap();
        let splices = plan.files()[0].splices();
        assert_eq!(splices[0].range, range);
        let positions = splices.iter().flat_map(|splice| [splice.start, splice.end]);
        let positions: Vec<_> = positions.map(|at| (at.line, at.column, at.utf16_column)).collect();
        assert_eq!(positions, [(2, 6, 7), (2, 7, 8), (3, 1, 1), (4, 1, 1)]);
        let plan = engine.prepare(&Edit::replace("f", "a", "A").into()).unwrap();
        assert_eq!(plan.files()[0].splices()[0].end.column, 2, "a BOM is no column");
    }
}

#[test]
fn swapped_in_bytes_are_what_is_written_and_reported() {
    let engine = Engine::in_memory([("a", "1\n"), ("b", "1\n")]).unwrap();
    let mut plan =
        engine.prepare(&Request::new([Edit::append("a", "2"), Edit::append("b", "2")])).unwrap();
    let unformatted = plan.receipt();
    plan.set_bytes("a", "formatted\n").unwrap();
    plan.set_bytes("b", "1\n").unwrap();
    assert_eq!(reason(plan.set_bytes("c", "")), Reason::NoFile);
    let receipt = engine.apply_plan(&plan).unwrap();
    assert_eq!((receipt.files.len(), engine.read("a").unwrap()), (1, b"formatted\n".to_vec()));
    assert_eq!(receipt.files[0].after, Some(engine.view("a", ..).unwrap().id));
    assert_ne!(receipt.files[0].after, unformatted.files[0].after);
}

#[test]
fn the_host_can_forbid_writes_and_force() {
    let mut request = Request::from(Edit::replace("a", "1", "2"));
    let engine = Config::new().read_only(true).in_memory([("a", "1\n")]).unwrap();
    assert_eq!(reason(engine.apply(&request)), Reason::ReadOnly);
    assert_eq!(reason(engine.apply_plan(&engine.prepare(&request).unwrap())), Reason::ReadOnly);
    request.dry_run = true;
    assert_eq!(engine.apply(&request).unwrap().files.len(), 1);
    request.force = Force::ALL;
    assert_eq!(
        reason(Config::new().allow_force(false).in_memory([("a", "1\n")]).unwrap().apply(&request)),
        Reason::Denied
    );
}

#[test]
fn denied_paths_cannot_be_reached_by_any_route() {
    let scratch =
        Scratch::with(&[("keys/a.txt", "secret\n"), ("d/id.pem", "secret\n"), ("free", "")]);
    scratch.put("link", &Node::Link("keys".into()));
    let engine = Config::new().deny("/keys").deny("*.pem").open(&scratch.root).unwrap();
    for edit in [
        Edit::delete("keys/a.txt"),
        Edit::append("link/a.txt", "x"),
        Edit::copy("d/id.pem", "x"),
        Edit::rename("free", "new.pem"),
    ] {
        assert_eq!(reason(engine.apply(&edit.into())), Reason::Protected);
    }
    assert_eq!(reason(engine.view("d/../link/a.txt", ..)), Reason::Protected);
    assert_eq!(
        engine.view("a.txt", ..).unwrap_err().data::<Vec<String>>("similar"),
        Some(Vec::new())
    );
    let plan =
        Engine::open(&scratch.root).unwrap().prepare(&Edit::delete("d/id.pem").into()).unwrap();
    assert_eq!(reason(engine.apply_plan(&plan)), Reason::Protected);
    assert_eq!(reason(Config::new().deny("[").open(&scratch.root)), Reason::Malformed);
}

#[test]
fn each_limit_gives_too_large() {
    let mut limits = Limits::default();
    (limits.file_bytes, limits.request_bytes, limits.edits) = (8, 32, 2);
    let scratch = Scratch::with(&[("big", "123456789"), ("small", "1234")]);
    let engine = Config::new().limits(limits).open(&scratch.root).unwrap();
    for edits in [
        vec![Edit::append("big", "x")],
        vec![Edit::append("small", "56789")],
        vec![Edit::append("small", ""); 3],
        vec![Edit::replace("small", "x".repeat(32), "")],
    ] {
        assert_eq!(reason(engine.apply(&Request::new(edits))), Reason::TooLarge);
    }
    assert_eq!(reason(Parser::new().limits(limits).parse([b' '; 33])), Reason::TooLarge);
}

#[test]
fn progress_is_reported_and_cancelling_at_any_report_changes_nothing() {
    let scratch = Scratch::with(&[("a", "1\n"), ("b", "1\n")]);
    let (before, request) = (
        scratch.snapshot(),
        Request::new([Edit::append("a", "2"), Edit::rename("b", "d/c"), Edit::append("d/c", "2")]),
    );
    for cancel_at in 1.. {
        let (cancel, reports) = (Cancel::new(), Arc::new(Mutex::new(Vec::new())));
        let (switch, seen) = (cancel.clone(), reports.clone());
        let engine = Engine::open(&scratch.root).unwrap().with_cancel(&cancel).with_progress(
            move |progress| {
                let mut seen = seen.lock().unwrap();
                seen.push((progress.stage, progress.done, progress.total));
                if seen.len() == cancel_at {
                    switch.cancel();
                }
            },
        );
        let Err(error) = engine.apply(&request) else {
            assert_eq!(
                reports.lock().unwrap()[3..],
                [
                    (Stage::Planning, 3, 3),
                    (Stage::Writing, 0, 2),
                    (Stage::Writing, 1, 2),
                    (Stage::Writing, 2, 2)
                ]
            );
            break;
        };
        assert_eq!((error.reason(), scratch.snapshot()), (Reason::Cancelled, before.clone()));
    }
}

#[test]
fn threads_on_one_engine_lose_no_edit() {
    let text = |word: &str| (0..64).map(|n| format!("{word} {n};\n")).collect::<String>();
    let scratch = Scratch::with(&[("f", &text("old"))]);
    for engine in
        [Engine::open(&scratch.root).unwrap(), Engine::in_memory([("f", text("old"))]).unwrap()]
    {
        std::thread::scope(|scope| {
            for n in 0..64 {
                let engine = &engine;
                scope.spawn(move || {
                    engine
                        .apply(&Edit::replace("f", format!("old {n};"), format!("new {n};")).into())
                        .unwrap()
                });
            }
        });
        assert_eq!(engine.read("f").unwrap(), text("new").as_bytes());
    }
}

#[test]
fn a_plan_shows_its_warnings_before_it_is_applied() {
    let engine = Engine::in_memory([("f", "a\n")]).unwrap();
    let plan = engine.prepare(&Edit::replace("f", "a", "a").into()).unwrap();
    assert_eq!(plan.warnings(), ["the request changes nothing"]);
}
