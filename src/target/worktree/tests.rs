//! The transaction on a file system that fails at every possible point.

use std::collections::BTreeMap;

use crate::fs::layout::Layout;
use crate::fs::twin::{Fault, Quirks, Twin};
use crate::path::TreePath;
use crate::tree::Mode;
use crate::{Config, Edit, Engine, LogFilter, Outcome, Reason, Request, Result};

type Tree = BTreeMap<String, Option<(Mode, String)>>;

const PLAIN: Mode = Mode::File(0o644);

/// A tree, and a request that creates, modifies, moves, deletes, and swaps files and folders.
struct Scene {
    start: Twin,
    request: Request,
    sync: bool,
    /// Only something to lock.
    top: tempfile::TempDir,
}

impl Scene {
    fn new(quirks: Quirks, sync: bool) -> Self {
        let start = Twin::default();
        start.world().quirks = quirks;
        for path in
            ["a", "d/b", "gone", "moved", "moved-and-changed", "file", "folder/inner/x", "script"]
        {
            start.world().put(path, &format!("{path}\nsecond line\n"), PLAIN);
        }
        start.world().put("link", "d", Mode::Link);
        let mut request = Request::new([
            Edit::replace("a", "second line", "2"),
            Edit::insert("d/b", 1, "a longer first line"),
            Edit::delete("gone"),
            Edit::create("new/deep/c", "c\n"),
            Edit::rename("moved", "d/here"),
            Edit::rename("moved-and-changed", "new/there"),
            Edit::append("new/there", "more"),
            Edit::rename("file", "file/inside"),
            Edit::rename("folder/inner/x", "folder"),
            Edit::delete("link"),
            Edit::create("link/b", "b\n"),
            Edit::chmod("script", true),
        ]);
        request.key = Some("key".into());
        Self { start, request, sync, top: tempfile::tempdir().unwrap() }
    }

    /// What a new process would have.
    fn engine(&self, twin: &Twin) -> Engine {
        self.engine_with(Config::new().sync(self.sync), twin)
    }

    fn engine_with(&self, config: Config, twin: &Twin) -> Engine {
        let layout = Layout::discover(self.top.path(), Some(self.top.path())).unwrap();
        config.open_on(Box::new(twin.clone()), Box::new(twin.clone()), layout).unwrap()
    }

    fn trees(&self) -> [Tree; 2] {
        let twin = self.start.fork();
        self.engine(&twin).apply(&self.request).unwrap();
        [self.start.world().tree(), twin.world().tree()]
    }

    /// Runs `act` on a copy of `from` with the fault at each call in turn, until it no longer
    /// strikes.
    fn at_every_call<T>(
        &self,
        from: &Twin,
        fault: Fault,
        act: impl Fn(&Engine) -> T,
        mut check: impl FnMut(&Twin, T),
    ) -> usize {
        let strikes = |calls: &usize| {
            let twin = from.fork();
            twin.world().arm(*calls, fault);
            let result = act(&self.engine(&twin));
            let has_struck = twin.world().restart();
            check(&twin, result);
            has_struck
        };
        (0..).take_while(strikes).count()
    }

    /// Runs the next command, checks that tree, log and key agree, and says whether all is new.
    fn is_new_after_recovery(&self, twin: &Twin, [old, new]: &[Tree; 2]) -> bool {
        let engine = self.engine(twin);
        let log = engine.log(&LogFilter::default()).unwrap();
        let tree = twin.world().tree();
        assert!(tree == *old || tree == *new, "{tree:#?}");
        assert_eq!(log.iter().any(|operation| operation.outcome == Outcome::Applied), tree == *new);
        assert_eq!(engine.apply(&self.request).unwrap().replayed, tree == *new);
        assert_eq!(twin.world().tree(), *new);
        engine.undo(None).unwrap();
        assert_eq!(
            twin.world().tree().into_iter().filter(|(_, file)| file.is_some()).collect::<Tree>(),
            old.clone().into_iter().filter(|(_, file)| file.is_some()).collect()
        );
        tree == *new
    }
}

fn every_kind_of_file_system() -> [Quirks; 3] {
    let mount_points = ["a", "d/b"].map(|path| TreePath::parse(path).unwrap()).into();
    [
        Quirks::default(),
        Quirks { lacks_hard_links: true, ..Quirks::default() },
        Quirks { mount_points, ..Quirks::default() },
    ]
}

#[test]
fn a_failure_of_any_call_leaves_all_old_or_all_new_at_once() {
    for (quirks, sync) in every_kind_of_file_system().into_iter().zip([true, false, false]) {
        let scene = Scene::new(quirks, sync);
        let trees = scene.trees();
        let calls = scene.at_every_call(
            &scene.start,
            Fault::Error,
            |engine| engine.apply(&scene.request),
            |twin, result| {
                assert_eq!(twin.world().tree(), trees[usize::from(result.is_ok())], "{result:?}");
                assert_eq!(scene.is_new_after_recovery(twin, &trees), result.is_ok());
            },
        );
        assert!(calls > 100);
    }
}

#[test]
fn a_crash_at_any_call_is_recovered_even_if_recovery_crashes_too() {
    for quirks in every_kind_of_file_system() {
        let scene = Scene::new(quirks, false);
        let (trees, mut seen) = (scene.trees(), Vec::new());
        scene.at_every_call(
            &scene.start,
            Fault::Crash,
            |engine| engine.apply(&scene.request),
            |crashed, result| {
                let is_new = scene.is_new_after_recovery(&crashed.fork(), &trees);
                assert!(is_new || result.is_err());
                // Recovery goes by the tree, so one pass for each distinct tree covers its paths.
                let tree: Vec<_> = crashed.world().tree().into_values().collect();
                if !seen.contains(&tree) {
                    seen.push(tree);
                    scene.at_every_call(
                        crashed,
                        Fault::Crash,
                        |engine| engine.read("a"),
                        |twin, _| {
                            scene.engine(twin).read("a").unwrap();
                            assert_eq!(twin.world().tree(), trees[usize::from(is_new)]);
                        },
                    );
                }
            },
        );
        assert!(seen.len() > 20);
    }
}

#[test]
fn with_sync_an_acknowledged_operation_survives_power_loss_and_no_other_is_half_done() {
    for quirks in every_kind_of_file_system() {
        let scene = Scene::new(quirks, true);
        let trees = scene.trees();
        scene.at_every_call(
            &scene.start,
            Fault::Crash,
            |engine| engine.apply(&scene.request),
            |crashed, result| {
                for keeps_names in [false, true] {
                    let twin = crashed.fork();
                    twin.world().lose_power(keeps_names);
                    assert!(scene.is_new_after_recovery(&twin, &trees) || result.is_err());
                }
            },
        );
    }
}

#[test]
fn without_sync_the_twin_does_lose_an_acknowledged_operation() {
    let scene = Scene::new(Quirks::default(), false);
    let twin = scene.start.fork();
    scene.engine(&twin).apply(&scene.request).unwrap();
    twin.world().lose_power(false);
    assert_eq!(twin.world().tree(), scene.trees()[0]);
}

#[test]
fn an_undo_is_all_or_nothing_too() {
    let scene = Scene::new(Quirks::default(), false);
    let applied = scene.start.fork();
    scene.engine(&applied).apply(&scene.request).unwrap();
    let undone = applied.fork();
    scene.engine(&undone).undo(None).unwrap();
    assert!(!undone.world().tree().contains_key("new"));
    let trees = [applied.world().tree(), undone.world().tree()];
    scene.at_every_call(
        &applied,
        Fault::Crash,
        |engine| engine.undo(None),
        |twin, result| {
            scene.engine(twin).read("a").unwrap();
            let tree = twin.world().tree();
            assert!(tree == trees[1] || (tree == trees[0] && result.is_err()), "{tree:#?}");
        },
    );
}

#[test]
fn a_file_changed_after_a_crash_is_left_alone_and_reported_once() {
    let scene = Scene::new(Quirks::default(), false);
    let (mut trees, mut reports) = (scene.trees(), 0);
    for tree in &mut trees {
        tree.insert("a".into(), Some((PLAIN, "mine\n".into())));
    }
    scene.at_every_call(
        &scene.start,
        Fault::Crash,
        |engine| engine.apply(&scene.request),
        |twin, _| {
            twin.world().put("a", "mine\n", PLAIN);
            let engine = scene.engine(twin);
            if let Err(error) = engine.view("d/b", ..) {
                assert_eq!(error.reason(), Reason::RecoveryConflict);
                let saved = error.data::<serde_json::Value>("conflicts").unwrap()[0].take();
                let text = |version: &str| {
                    twin.world().state_file(saved[version].as_str().unwrap()).to_vec()
                };
                assert_eq!([text("old"), text("new")], [&b"a\nsecond line\n"[..], b"a\n2\n"]);
                reports += 1;
            }
            engine.view("d/b", ..).unwrap();
            assert!(trees.contains(&twin.world().tree()), "{:#?}", twin.world().tree());
        },
    );
    assert!(reports > 20);
}

#[test]
fn a_dry_run_and_a_read_only_engine_only_warn() {
    let scene = Scene::new(Quirks::default(), false);
    let (mut dry_run, mut warned) = (Request::from(Edit::append("a", "x")), 0);
    dry_run.dry_run = true;
    scene.at_every_call(
        &scene.start,
        Fault::Crash,
        |engine| engine.apply(&scene.request),
        |twin, _| {
            let tree = twin.world().tree();
            let read_only = scene.engine_with(Config::new().read_only(true), twin);
            let warnings = scene.engine(twin).apply(&dry_run).unwrap().warnings;
            assert_eq!(read_only.view("a", ..).unwrap().warnings, warnings);
            assert_eq!(twin.world().tree(), tree);
            assert!(!warnings.is_empty() || !tree.keys().any(|path| path.contains(".gixedit-")));
            warned += warnings.len();
        },
    );
    assert!(warned > 20);
}

#[test]
fn where_case_is_ignored_two_spellings_are_one_file() -> Result<()> {
    let scene = Scene::new(Quirks { folds_case: true, ..Quirks::default() }, false);
    let (twin, engine) = (&scene.start, scene.engine(&scene.start));
    let receipt =
        engine.apply(&Request::new([Edit::append("D/B", "x"), Edit::append("d/b", "y")]))?;
    assert_eq!(
        (receipt.files.len(), receipt.files[0].path.as_str(), receipt.files[0].added),
        (1, "d/b", 2)
    );
    assert_eq!(engine.apply(&Edit::create("A", "").into()).unwrap_err().reason(), Reason::Exists);

    engine.apply_plan(&engine.prepare(&Edit::rename("a", "A").into())?)?;
    assert!(twin.world().tree().contains_key("A") && !twin.world().tree().contains_key("a"));
    engine.undo(None)?;
    let before = twin.world().tree();
    assert!(before.contains_key("a"));
    assert!(engine.apply(&Request::new([Edit::create("n", "1"), Edit::create("N", "2")])).is_err());
    assert_eq!(twin.world().tree(), before);

    let guarded = scene.engine_with(Config::new().deny("d"), twin);
    assert_eq!(guarded.read("D/b").unwrap_err().reason(), Reason::Protected);
    Ok(())
}

#[test]
fn a_fault_on_any_thread_leaves_all_old_or_all_new() {
    let mut scene = Scene::new(Quirks::default(), false);
    for path in (0..50).flat_map(|n| [format!("kept/{n}"), format!("old/{n}")]) {
        scene.start.world().put(&path, "text\n", PLAIN);
        scene.request.edits.push(match path.strip_prefix("old") {
            Some(name) => Edit::rename(&path, format!("d{name}")),
            None => Edit::append(&path, "more"),
        });
    }
    let trees = scene.trees();
    for fault in [Fault::Error, Fault::Crash] {
        let strikes = |calls: &usize| {
            let twin = scene.start.fork();
            twin.world().arm(*calls, fault);
            let result = scene.engine(&twin).apply(&scene.request);
            let has_struck = twin.world().restart();
            assert!(scene.is_new_after_recovery(&twin, &trees) || result.is_err());
            has_struck
        };
        assert!((0..).step_by(41).take_while(strikes).count() > 20);
    }
}
