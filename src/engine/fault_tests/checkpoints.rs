//! A checkpoint, a rewind and the end of a run, with a fault at every call in turn.

use crate::sys::fs::fake::{FakeFs, Fault, Quirks};
use crate::sys::fs::layout::Layout;
use crate::tree::Mode;
use crate::{Config, Engine, LogFilter, OperationKind, Outcome, Result, Rewind};

const PLAIN: Mode = Mode::File(0o644);

struct Fixture {
    fake: FakeFs,
    /// Only something to lock.
    top: tempfile::TempDir,
}

impl Fixture {
    fn new() -> Self {
        let fake = FakeFs::default();
        fake.volume().quirks = Quirks { state_folder: Some("state".into()), ..Quirks::default() };
        for path in ["a", "d/b", "gone/c", "file", "script"] {
            fake.volume().put(path, &format!("{path}\n"), PLAIN);
        }
        fake.volume().put("large", &"x".repeat(17_000), PLAIN);
        Self { fake, top: tempfile::tempdir().unwrap() }
    }

    fn engine(&self, fake: &FakeFs) -> Engine {
        let layout = Layout::discover(self.top.path(), Some(self.top.path())).unwrap();
        let config = Config::new().sync(true);
        config.open_on(Box::new(fake.clone()), Box::new(fake.clone()), layout).unwrap()
    }

    /// Runs `act` on a copy with each kind of fault at each call, and then a power loss or none.
    fn at_every_call<T>(
        &self,
        act: impl Fn(&Engine, &FakeFs) -> Result<T>,
        check: impl Fn(&Engine, &FakeFs, &Result<T>),
    ) {
        for fault in [Fault::Error, Fault::Crash] {
            let strikes = |calls: &usize| {
                let fake = self.fake.fork();
                fake.volume().arm(*calls, fault);
                let result = act(&self.engine(&fake), &fake);
                let has_struck = fake.volume().restart();
                if matches!(fault, Fault::Crash) {
                    let cut_off = fake.fork();
                    cut_off.volume().lose_power(false);
                    check(&self.engine(&cut_off), &cut_off, &result);
                }
                check(&self.engine(&fake), &fake, &result);
                has_struck
            };
            assert!((0..).take_while(strikes).count() > 15);
        }
    }
}

/// What a shell might do.
fn make_a_mess(fake: &FakeFs) {
    let mut volume = fake.volume();
    volume.remove_where(|path| ["gone/c", "file", "large"].contains(&path));
    volume.put("a", "changed\n", PLAIN);
    volume.put("file/inside", "new\n", PLAIN);
    volume.put("new/deep/e", "new\n", PLAIN);
    volume.put("script", "script\n", Mode::File(0o755));
    volume.put("d/b", "a", Mode::Link);
}

fn has_applied(engine: &Engine, kind: OperationKind) -> bool {
    let log = engine.log(&LogFilter::default()).unwrap();
    log.iter().any(|it| it.kind == kind && it.outcome == Outcome::Applied)
}

#[test]
fn a_rewind_is_all_or_nothing_and_can_be_undone_after_any_fault() {
    let fixture = Fixture::new();
    let clean = fixture.fake.volume().tree();
    let rewind = Rewind::new(fixture.engine(&fixture.fake).checkpoint(None).unwrap().id);
    make_a_mess(&fixture.fake);
    let mess = fixture.fake.volume().tree();
    fixture.at_every_call(
        |engine, _| engine.rewind(&rewind),
        |engine, fake, result| {
            let is_done = has_applied(engine, OperationKind::Rewind);
            assert!(is_done || result.is_err());
            assert_eq!(fake.volume().tree(), *if is_done { &clean } else { &mess }, "{result:?}");
            if !is_done {
                engine.rewind(&rewind).unwrap();
                assert_eq!(fake.volume().tree(), clean);
            }
            engine.undo(None).unwrap();
            assert_eq!(fake.volume().tree(), mess);
        },
    );
}

#[test]
fn a_checkpoint_is_whole_or_missing_and_never_spoils_the_next() {
    let fixture = Fixture::new();
    let clean = fixture.fake.volume().tree();
    fixture.at_every_call(
        |engine, _| engine.checkpoint(None),
        |engine, fake, result| {
            engine.checkpoint(None).unwrap();
            assert_eq!(fake.volume().tree(), clean);
            let log = engine.log(&LogFilter::default()).unwrap();
            assert!(result.is_err() || log.len() == 2);
            for checkpoint in log {
                make_a_mess(fake);
                engine.rewind(&Rewind::new(checkpoint.id)).unwrap();
                assert_eq!(fake.volume().tree(), clean);
            }
        },
    );
}

#[test]
fn a_fault_in_recording_a_run_never_takes_its_changes_back() {
    let fixture = Fixture::new();
    let clean = fixture.fake.volume().tree();
    let start = fixture.engine(&fixture.fake).checkpoint(None).unwrap().id;
    make_a_mess(&fixture.fake);
    let mess = fixture.fake.volume().tree();
    fixture.at_every_call(
        |engine, _| engine.local.record_run(&start, None, &Default::default()),
        |engine, fake, result| {
            let is_recorded = has_applied(engine, OperationKind::Run);
            assert!(is_recorded || result.is_err());
            assert_eq!(fake.volume().tree(), mess);
            match is_recorded {
                true => engine.undo(None).unwrap(),
                false => engine.rewind(&Rewind::new(&start)).unwrap(),
            };
            assert_eq!(fake.volume().tree(), clean, "{result:?}");
        },
    );
}
