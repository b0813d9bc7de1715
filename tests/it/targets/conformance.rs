//! The suite passes sound targets that need no git, and fails broken ones.

#[path = "../../../examples/custom_target.rs"]
#[allow(dead_code, reason = "the example's own main")]
mod example;

use gixedit::target::{Draft, Entry, Kind, Node, Revision, Target, conformance};
use gixedit::{Config, Edit, Reason, Result};

use crate::support::Scratch;
use example::Snapshots;

#[test]
fn the_work_tree_memory_and_the_example_conform() {
    let scratch = Scratch::new();
    assert_eq!(conformance::check(|config| config.open(&scratch.root)), []);
    assert_eq!(conformance::check(|config| config.in_memory([("a", "")])), []);
    assert_eq!(conformance::check(|config| config.with_target(Snapshots::default())), []);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    /// Says that it committed after losing a race.
    HidesRaces,
    DropsTrailers,
    ConvertsLineEnds,
    ForgetsModes,
    KeepsNoOldVersions,
    NeverAccepts,
}

struct Broken(Snapshots, Flaw);

impl Target for Broken {
    fn name(&self) -> String {
        self.0.name()
    }

    fn tip(&self) -> Result<Option<String>> {
        self.0.tip()
    }

    fn history(&self, from: &str) -> Box<dyn Iterator<Item = Result<Revision>> + '_> {
        Box::new(self.0.history(from).map(|revision| {
            let mut revision = revision?;
            match self.1 {
                Flaw::DropsTrailers => {
                    revision.message = revision.message.lines().take(1).collect()
                }
                Flaw::KeepsNoOldVersions => revision.parent = None,
                _ => {}
            }
            Ok(revision)
        }))
    }

    fn list(&self, folder: Node<'_>) -> Result<Vec<Entry>> {
        let mut entries = self.0.list(folder)?;
        let forgotten =
            |entry: &&mut Entry| self.1 == Flaw::ForgetsModes && entry.kind == Kind::Executable;
        entries.iter_mut().filter(forgotten).for_each(|entry| entry.kind = Kind::File);
        Ok(entries)
    }

    fn read(&self, file: Node<'_>) -> Result<Vec<u8>> {
        let mut bytes = self.0.read(file)?;
        bytes.retain(|&byte| self.1 != Flaw::ConvertsLineEnds || byte != b'\r');
        Ok(bytes)
    }

    fn commit(&self, draft: &Draft<'_>) -> Result<Option<String>> {
        match self.1 {
            Flaw::NeverAccepts => Ok(None),
            Flaw::HidesRaces => self.0.commit(draft)?.map_or_else(|| self.tip(), |id| Ok(Some(id))),
            _ => self.0.commit(draft),
        }
    }
}

#[test]
fn the_suite_fails_a_broken_target() {
    for (flaw, case) in [
        (Flaw::HidesRaces, "races"),
        (Flaw::DropsTrailers, "rollback"),
        (Flaw::ConvertsLineEnds, "bytes"),
        (Flaw::ForgetsModes, "modes"),
        (Flaw::KeepsNoOldVersions, "files"),
    ] {
        let failures =
            conformance::check(|config| config.with_target(Broken(Snapshots::default(), flaw)));
        assert!(failures.iter().any(|failure| failure.case == case), "{flaw:?}: {failures:?}");
    }
}

#[test]
fn a_store_that_never_accepts_is_given_up_on() {
    let engine =
        Config::new().with_target(Broken(Snapshots::default(), Flaw::NeverAccepts)).unwrap();
    assert_eq!(engine.apply(&Edit::create("f", "").into()).unwrap_err().reason(), Reason::Stale);
}

#[test]
fn refusals_and_commits_within_a_millisecond_keep_their_order() {
    let engine = Config::new().with_target(Snapshots::default()).unwrap();
    for _ in 0..50 {
        engine.apply(&Edit::append("f", "x").into()).unwrap();
        engine.apply(&Edit::create("f", "x").into()).unwrap_err();
    }
    let log = engine.log(&gixedit::LogFilter::default()).unwrap();
    let are_refusals = Vec::from_iter(log.iter().map(|operation| operation.reason.is_some()));
    assert_eq!(are_refusals, [true, false].repeat(50));
}
