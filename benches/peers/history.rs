//! How time grows with the history that a call works on, or that lies behind it.

use std::fs;
use std::time::{Duration, SystemTime};

use gixedit::{Checkout, Edit, Engine, LogFilter, Request};

use crate::common::{Repository, TARGET, is_measuring, source, timed};
use crate::table::{Goal, compare};

/// Ten times the work may cost this much more.
const LINEAR: Goal = Goal::AsLong(12.0);
/// A call should not slow as the history behind it grows.
const LEVEL: Goal = Goal::AsLong(1.1);

/// An engine on a new folder, after this many edits.
fn edited(count: usize) -> (Engine, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let engine = Engine::open(folder.path()).unwrap();
    (0..count).for_each(|n| _ = engine.apply(&Edit::write("f", n.to_string()).into()).unwrap());
    (engine, folder)
}

fn undo_all(count: usize) -> Duration {
    let (engine, folder) = edited(count);
    let elapsed = timed(|| (0..count).for_each(|_| _ = engine.undo(None).unwrap()));
    assert!(!folder.path().join("f").exists());
    elapsed
}

fn log_since(count: usize) -> impl FnMut() -> Duration {
    let history = edited(count);
    move || {
        let (engine, _folder) = &history;
        std::thread::sleep(Duration::from_millis(2));
        let filter = LogFilter::default().with_since(SystemTime::now());
        std::thread::sleep(Duration::from_millis(2));
        engine.apply(&Edit::append("f", "more").into()).unwrap();
        timed(|| assert_eq!(engine.log(&filter).unwrap().len(), 1))
    }
}

/// Plans an edit of files that were viewed, and that another program has changed since.
fn merging(count: usize) -> impl FnMut() -> Duration {
    let ((engine, folder), text) = (edited(0), source(2000, TARGET));
    let mut request = Request::new([]);
    for name in (0..count).map(|n| format!("f{n}")) {
        fs::write(folder.path().join(&name), &text).unwrap();
        let seen = engine.view(&name, ..).unwrap().id;
        fs::write(folder.path().join(&name), format!("// Changed.\n{text}")).unwrap();
        request.edits.push(Edit::replace(&name, "total, 30", "total, 60"));
        request.base.insert(name, seen.as_str()[..8].to_owned());
    }
    let merged = format!("// Changed.\n{}", text.replace("total, 30", "total, 60"));
    move || {
        let (mut plan, _folder) = (None, &folder);
        let elapsed = timed(|| plan = engine.prepare(&request).ok());
        let is_merged = |file: &&gixedit::PlannedFile| file.new_bytes() == Some(merged.as_bytes());
        assert_eq!(plan.unwrap().files().iter().filter(is_merged).count(), count);
        elapsed
    }
}

fn with_one_file() -> (Repository, Engine) {
    let repository = Repository::init("");
    repository.import("main", [(0, "text\n".to_owned())].into_iter());
    repository.git("reset -q --hard", "");
    let engine = Engine::open(repository.top()).unwrap();
    (repository, engine)
}

/// A keyed edit of a new branch, after `count` others were sent to branches that are gone.
fn keyed(count: usize) -> impl FnMut() -> Duration {
    let ((repository, engine), mut keys) = (with_one_file(), 0..);
    let topic = engine.at(&"branch:topic".parse().unwrap()).unwrap();
    let mut send = move || {
        let mut request = Request::from(Edit::write("f", "text"));
        request.key = keys.next().map(|key| key.to_string());
        let elapsed = timed(|| assert!(!topic.apply(&request).unwrap().replayed));
        fs::remove_file(repository.top().join(".git/refs/heads/topic")).unwrap();
        assert!(topic.apply(&request).unwrap().replayed);
        elapsed
    };
    (0..count).for_each(|_| _ = send());
    send
}

/// Detaches `HEAD` and comes back, with a reflog of about `size` bytes.
fn switching(size: usize) -> impl FnMut() -> Duration {
    let (repository, engine) = with_one_file();
    let reflog = repository.top().join(".git/logs/HEAD");
    let lines = fs::read(&reflog).unwrap();
    fs::write(&reflog, lines.repeat(size / lines.len())).unwrap();
    move || {
        let both = [true, false].map(|detach| Checkout::new("main").with_detach(detach));
        let elapsed = timed(|| both.each_ref().map(|it| engine.checkout(it).unwrap()));
        assert!(repository.git("reflog -1", "").ends_with("to main"));
        elapsed
    }
}

pub fn rows() {
    let count = if is_measuring() { 1000 } else { 10 };
    compare("Ten times the undos in a row, 1,000: 100", LINEAR, 5, || {
        (|| undo_all(count), || undo_all(count / 10))
    });
    compare("Ten times the stale files to merge, 5,000: 500", LINEAR, 11, || {
        (merging(5 * count), merging(count / 2))
    });
    compare("`log --since` after 10,000 operations: 1,000", LEVEL, 51, || {
        (log_since(10 * count), log_since(count))
    });
    compare("A keyed edit of a branch after 5,000 others: 500", LEVEL, 51, || {
        (keyed(5 * count), keyed(count / 2))
    });
    compare("Two checkouts with a reflog of 28MB: 28KB", LEVEL, 51, || {
        (switching(28_000 * count), switching(28 * count))
    });
}
