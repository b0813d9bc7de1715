//! Apply, undo and key look-up after 100,000 operations, against the same on an empty journal.

#![allow(clippy::unwrap_used, missing_docs, reason = "a wrong answer should stop the run")]

mod common;

use std::time::Duration;

use gixedit::{Edit, Engine, Request};

use common::{TARGET, is_measuring, is_selected, print_ratio, source, timed};

struct Tree {
    engine: Engine,
    operations: usize,
    _folder: tempfile::TempDir,
}

impl Tree {
    fn after(operations: usize) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("f"), source(2000, TARGET)).unwrap();
        let mut tree =
            Self { engine: Engine::open(folder.path()).unwrap(), operations: 0, _folder: folder };
        (0..operations).for_each(|_| _ = tree.apply());
        tree
    }

    /// Each gives the file a version that it never had, under a key of its own.
    fn request(number: usize) -> Request {
        let mut request = Request::from(Edit::lines("f", 1, 1, format!("// {number}")));
        request.key = Some(number.to_string());
        request
    }

    fn apply(&mut self) -> Duration {
        let request = Self::request(self.operations);
        self.operations += 1;
        timed(|| assert_eq!(self.engine.apply(&request).unwrap().files.len(), 1))
    }

    fn undo(&mut self) -> Duration {
        let before = self.engine.read("f").unwrap();
        self.apply();
        let elapsed = timed(|| self.engine.undo(None).unwrap());
        assert_eq!(self.engine.read("f").unwrap(), before);
        elapsed
    }

    fn look_up(&mut self) -> Duration {
        let request = Self::request(fastrand::usize(..self.operations));
        timed(|| assert!(self.engine.apply(&request).unwrap().replayed))
    }
}

fn main() {
    if !is_selected("full_to_empty/") {
        return;
    }
    let mut full = Tree::after(if is_measuring() { 100_000 } else { 100 });
    let measures = [
        ("apply", Tree::apply as fn(&mut Tree) -> Duration),
        ("undo", Tree::undo),
        ("key", Tree::look_up),
    ];
    for (name, measure) in measures {
        let mut empty = Tree::after(1);
        print_ratio(
            &format!("full_to_empty/{name}"),
            501,
            || measure(&mut full),
            || measure(&mut empty),
        );
    }
}
