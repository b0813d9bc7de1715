//! What matters most on Windows: the data cases, locks, open files, letter case and kills.
//!
//! The other tests need Unix. `.ci/test-wine` runs these on Linux.

#![cfg(windows)]
#![allow(clippy::unwrap_used, reason = "a failed test should panic")]

#[path = "it/cases.rs"]
mod cases;
#[path = "it/processes.rs"]
mod processes;
#[allow(dead_code, reason = "most of it is for the other tests")]
#[path = "it/support.rs"]
mod support;

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::sync::mpsc::channel;
use std::sync::{Mutex, Once};
use std::time::Duration;

use gixedit::{Config, Edit, Engine, Reason, Request, Stage};

use support::Scratch;

const SHARE_READ: u32 = 1;
const SHARE_WRITE: u32 = 2;

/// Opens a file so that others may do only what `shared` says, and never replace or delete it.
fn hold_open(scratch: &Scratch, path: &str, shared: u32) -> File {
    File::options().read(true).share_mode(shared).open(scratch.root.join(path)).unwrap()
}

#[test]
fn an_open_file_that_may_be_written_is_rewritten_in_place() {
    let scratch = Scratch::with(&[("a", "1\r\n")]);
    let engine = Engine::open(&scratch.root).unwrap();
    let held = hold_open(&scratch, "a", SHARE_READ | SHARE_WRITE);
    engine.apply(&Edit::append("a", "2").into()).unwrap();
    assert_eq!(std::io::read_to_string(&held).unwrap(), "1\r\n2\r\n");
    engine.undo(None).unwrap();
    assert_eq!(scratch.read("a"), "1\r\n");
}

#[test]
#[ignore = "a known fault: the backup, a hard link to the open file, cannot be removed"]
fn a_file_that_stays_open_is_locked_and_nothing_changes() {
    let scratch = Scratch::with(&[("a", "1\r\n"), ("z", "1\r\n")]);
    let (engine, before) = (Engine::open(&scratch.root).unwrap(), scratch.snapshot());
    let held = hold_open(&scratch, "z", SHARE_READ);
    for last in [Edit::append("z", "2"), Edit::delete("z"), Edit::rename("z", "y")] {
        let refusal = engine.apply(&Request::new([Edit::append("a", "2"), last])).unwrap_err();
        assert_eq!(refusal.reason(), Reason::Locked, "{refusal}");
        assert_eq!(scratch.snapshot(), before);
    }
    drop(held);
    engine.apply(&Edit::append("z", "2").into()).unwrap();
    assert_eq!(scratch.read("z"), "1\r\n2\r\n");
}

#[test]
fn a_file_that_is_open_for_a_moment_is_waited_for() {
    let scratch = Scratch::with(&[("a", "1\n")]);
    let held = Mutex::new(Some(hold_open(&scratch, "a", SHARE_READ)));
    let engine = Engine::open(&scratch.root).unwrap().with_progress(move |at| {
        if let Some(file) = held.lock().unwrap().take_if(|_| at.stage == Stage::Writing) {
            std::thread::spawn(move || {
                std::thread::sleep(Duration::from_millis(100));
                drop(file);
            });
        }
    });
    engine.apply(&Edit::append("a", "2").into()).unwrap();
    assert_eq!(scratch.read("a"), "1\n2\n");
}

#[test]
fn a_second_writer_times_out_and_a_reader_does_not_wait() {
    let scratch = Scratch::with(&[("a", "1\n"), ("b", "1\n")]);
    let second = Config::new().lock_timeout(Duration::from_millis(50)).open(&scratch.root).unwrap();
    let ((report, reported), once) = (channel(), Once::new());
    let first = Engine::open(&scratch.root).unwrap().with_progress(move |at| {
        if at.stage == Stage::Writing {
            let write = || second.apply(&Edit::append("b", "2").into()).map_err(|it| it.reason());
            once.call_once(|| report.send((write().err(), second.read("b").ok())).unwrap());
        }
    });
    first.apply(&Edit::append("a", "2").into()).unwrap();
    assert_eq!(reported.recv().unwrap(), (Some(Reason::Locked), Some(b"1\n".to_vec())));
}

#[test]
fn two_spellings_are_one_file() {
    let scratch = Scratch::with(&[("Src/Main.rs", "a\r\nb\r\n")]);
    let engine = Engine::open(&scratch.root).unwrap();
    let edits = [Edit::replace("src/main.rs", "a", "A"), Edit::replace("SRC/MAIN.RS", "b", "B")];
    let receipt = engine.apply(&Request::new(edits)).unwrap();
    assert_eq!(Vec::from_iter(receipt.files.iter().map(|file| &file.path)), ["Src/Main.rs"]);
    assert_eq!(scratch.read("Src/Main.rs"), "A\r\nB\r\n");
    let refusal = engine.apply(&Edit::create("src/MAIN.rs", "other").into()).unwrap_err();
    assert_eq!(refusal.reason(), Reason::Exists);

    engine.apply(&Edit::rename("Src/Main.rs", "Src/main.rs").into()).unwrap();
    assert_eq!(Vec::from_iter(scratch.snapshot().into_keys()), ["Src/main.rs"]);
    engine.undo(None).unwrap();
    assert_eq!(Vec::from_iter(scratch.snapshot().into_keys()), ["Src/Main.rs"]);
}

#[test]
fn no_spelling_reaches_a_denied_file() {
    let scratch = Scratch::with(&[("secret.pem", "key\n")]);
    let engine = Config::new().deny("secret.pem").open(&scratch.root).unwrap();
    for path in ["SECRET.PEM", "secret.pem.", "secret.pem ", "secret.pem::$DATA"] {
        assert!(engine.read(path).is_err(), "{path}");
    }
}

#[test]
fn an_absolute_path_with_a_drive_leads_into_the_root_only() {
    let scratch = Scratch::with(&[("d/a", "1\n"), ("../outside", "1\n")]);
    let engine = Engine::open(&scratch.root).unwrap();
    let root = scratch.root.to_str().unwrap().trim_start_matches(r"\\?\");
    for path in [format!(r"{root}\d\a"), format!("{}/d/a", root.replace('\\', "/")), r"d\a".into()]
    {
        assert_eq!(engine.resolve(&path).as_deref(), Ok("d/a"), "{path}");
    }
    let refusal = engine.read(&format!(r"{root}\..\outside")).unwrap_err();
    assert_eq!(refusal.reason(), Reason::OutsideRoot);
}
