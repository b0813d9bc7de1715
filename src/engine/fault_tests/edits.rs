//! The transaction on a file system that fails at every possible point.

use std::collections::BTreeMap;

use crate::path::TreePath;
use crate::sys::fs::fake::{FakeFs, Fault, Quirks, Save};
use crate::sys::fs::layout::Layout;
use crate::sys::store::Store;
use crate::tree::Mode;
use crate::{Config, Edit, Engine, LogFilter, Outcome, Reason, Request, Result};

type Tree = BTreeMap<String, Option<(Mode, String)>>;

const PLAIN: Mode = Mode::File(0o644);

/// A tree, and a request that creates, modifies, moves, deletes, and swaps files and folders.
struct Fixture {
    start: FakeFs,
    request: Request,
    sync: bool,
    /// Only something to lock.
    top: tempfile::TempDir,
}

impl Fixture {
    fn new(quirks: Quirks, sync: bool) -> Self {
        let start = FakeFs::default();
        start.volume().quirks = quirks;
        for path in
            ["a", "d/b", "gone", "moved", "moved-and-changed", "file", "folder/inner/x", "script"]
        {
            start.volume().put(path, &format!("{path}\nsecond line\n"), PLAIN);
        }
        start.volume().put("link", "d", Mode::Link);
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
    fn engine(&self, fake: &FakeFs) -> Engine {
        self.engine_with(Config::new().sync(self.sync), fake)
    }

    fn engine_with(&self, config: Config, fake: &FakeFs) -> Engine {
        let layout = Layout::discover(self.top.path(), Some(self.top.path())).unwrap();
        config.open_on(Box::new(fake.clone()), Box::new(fake.clone()), layout).unwrap()
    }

    fn trees(&self) -> [Tree; 2] {
        let fake = self.start.fork();
        self.engine(&fake).apply(&self.request).unwrap();
        [self.start.volume().tree(), fake.volume().tree()]
    }

    /// Runs `act` on a copy of `from` with the fault at each call in turn, until it no longer
    /// strikes.
    fn at_every_call<T>(
        &self,
        from: &FakeFs,
        fault: Fault,
        act: impl Fn(&Engine) -> T,
        mut check: impl FnMut(&FakeFs, T),
    ) -> usize {
        let strikes = |calls: &usize| {
            let fake = from.fork();
            fake.volume().arm(*calls, fault);
            let result = act(&self.engine(&fake));
            let has_struck = fake.volume().restart();
            check(&fake, result);
            has_struck
        };
        (0..).take_while(strikes).count()
    }

    /// Runs the next command, checks that tree, log and key agree, and says whether all is new.
    fn is_new_after_recovery(&self, fake: &FakeFs, [old, new]: &[Tree; 2]) -> bool {
        let engine = self.engine(fake);
        let log = engine.log(&LogFilter::default()).unwrap();
        let tree = fake.volume().tree();
        assert!(tree == *old || tree == *new, "{tree:#?}");
        assert_eq!(log.iter().any(|operation| operation.outcome == Outcome::Applied), tree == *new);
        assert_eq!(engine.apply(&self.request).unwrap().replayed, tree == *new);
        assert_eq!(fake.volume().tree(), *new);
        engine.undo(None).unwrap();
        assert_eq!(
            fake.volume().tree().into_iter().filter(|(_, file)| file.is_some()).collect::<Tree>(),
            old.clone().into_iter().filter(|(_, file)| file.is_some()).collect()
        );
        tree == *new
    }
}

/// A present-day Linux.
fn usual() -> Quirks {
    Quirks { state_folder: Some("state".into()), ..Quirks::default() }
}

fn every_kind_of_file_system() -> [Quirks; 4] {
    let mount_points = ["a", "d/b"].map(|path| TreePath::parse(path).unwrap()).into();
    [
        usual(),
        Quirks { lacks_exchange: true, ..Quirks::default() },
        Quirks { lacks_exchange: true, lacks_hard_links: true, ..usual() },
        Quirks { mount_points, ..usual() },
    ]
}

#[test]
fn a_failure_of_any_call_leaves_all_old_or_all_new_at_once() {
    for (quirks, sync) in every_kind_of_file_system().into_iter().zip([true, false, false, false]) {
        let fixture = Fixture::new(quirks, sync);
        let trees = fixture.trees();
        let calls = fixture.at_every_call(
            &fixture.start,
            Fault::Error,
            |engine| engine.apply(&fixture.request),
            |fake, result| {
                assert_eq!(fake.volume().tree(), trees[usize::from(result.is_ok())], "{result:?}");
                assert_eq!(fixture.is_new_after_recovery(fake, &trees), result.is_ok());
            },
        );
        assert!(calls > 100);
    }
}

#[test]
fn a_crash_at_any_call_is_recovered_even_if_recovery_crashes_too() {
    for quirks in every_kind_of_file_system() {
        let fixture = Fixture::new(quirks, false);
        let (trees, mut seen) = (fixture.trees(), Vec::new());
        fixture.at_every_call(
            &fixture.start,
            Fault::Crash,
            |engine| engine.apply(&fixture.request),
            |crashed, result| {
                let is_new = fixture.is_new_after_recovery(&crashed.fork(), &trees);
                assert!(is_new || result.is_err());
                // Recovery goes by the tree, so one pass for each distinct tree covers its paths.
                let tree = crashed.volume().contents();
                if !seen.contains(&tree) {
                    seen.push(tree);
                    fixture.at_every_call(
                        crashed,
                        Fault::Crash,
                        |engine| engine.read("a"),
                        |fake, _| {
                            fixture.engine(fake).read("a").unwrap();
                            assert_eq!(fake.volume().tree(), trees[usize::from(is_new)]);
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
        let fixture = Fixture::new(quirks, true);
        let trees = fixture.trees();
        fixture.at_every_call(
            &fixture.start,
            Fault::Crash,
            |engine| engine.apply(&fixture.request),
            |crashed, result| {
                for keeps_names in [false, true] {
                    let fake = crashed.fork();
                    fake.volume().lose_power(keeps_names);
                    assert!(fixture.is_new_after_recovery(&fake, &trees) || result.is_err());
                }
            },
        );
    }
}

#[test]
fn without_sync_the_fake_does_lose_an_acknowledged_operation() {
    let fixture = Fixture::new(usual(), false);
    let fake = fixture.start.fork();
    fixture.engine(&fake).apply(&fixture.request).unwrap();
    fake.volume().lose_power(false);
    assert_eq!(fake.volume().tree(), fixture.trees()[0]);
}

#[test]
fn an_undo_is_all_or_nothing_too() {
    let fixture = Fixture::new(usual(), false);
    let applied = fixture.start.fork();
    fixture.engine(&applied).apply(&fixture.request).unwrap();
    let undone = applied.fork();
    fixture.engine(&undone).undo(None).unwrap();
    assert!(!undone.volume().tree().contains_key("new"));
    let trees = [applied.volume().tree(), undone.volume().tree()];
    fixture.at_every_call(
        &applied,
        Fault::Crash,
        |engine| engine.undo(None),
        |fake, result| {
            fixture.engine(fake).read("a").unwrap();
            let tree = fake.volume().tree();
            assert!(tree == trees[1] || (tree == trees[0] && result.is_err()), "{tree:#?}");
        },
    );
}

#[test]
fn a_file_changed_after_a_crash_is_left_alone_and_reported_once() {
    let fixture = Fixture::new(usual(), false);
    let (mut trees, mut reports) = (fixture.trees(), 0);
    for tree in &mut trees {
        tree.insert("a".into(), Some((PLAIN, "mine\n".into())));
    }
    fixture.at_every_call(
        &fixture.start,
        Fault::Crash,
        |engine| engine.apply(&fixture.request),
        |fake, _| {
            fake.volume().put("a", "mine\n", PLAIN);
            let engine = fixture.engine(fake);
            if let Err(error) = engine.view("d/b", ..) {
                assert_eq!(error.reason(), Reason::RecoveryConflict);
                let saved = error.data::<serde_json::Value>("conflicts").unwrap()[0].take();
                let text = |version: &str| {
                    fake.volume().state_file(saved[version].as_str().unwrap()).to_vec()
                };
                assert_eq!([text("old"), text("new")], [&b"a\nsecond line\n"[..], b"a\n2\n"]);
                reports += 1;
            }
            engine.view("d/b", ..).unwrap();
            assert!(trees.contains(&fake.volume().tree()), "{:#?}", fake.volume().tree());
        },
    );
    assert!(reports > 20);
}

#[test]
fn recovery_rebuilds_what_was_cleaned_away_or_damaged() {
    let is_temporary = |path: &str| path.contains(".gixedit");
    for quirks in [usual(), Quirks::default()] {
        let fixture = Fixture::new(quirks, false);
        let trees = fixture.trees();
        let apply = |engine: &Engine| engine.apply(&fixture.request);
        fixture.at_every_call(&fixture.start, Fault::Crash, apply, |crashed, _| {
            let cleaned = crashed.fork();
            cleaned.volume().remove_where(is_temporary);
            fixture.is_new_after_recovery(&cleaned, &trees);

            let emptied = crashed.fork();
            emptied.volume().truncate_where(is_temporary);
            fixture.is_new_after_recovery(&emptied, &trees);

            // As `git clean` does, take the new files too, which may be a moved file's only copy.
            let cleaned = crashed.fork();
            cleaned.volume().remove_where(|path| !trees[0].contains_key(path));
            let log = fixture.engine(&cleaned).log(&LogFilter::default()).unwrap();
            if log.iter().all(|operation| operation.outcome != Outcome::Applied) {
                assert_eq!(cleaned.volume().tree(), trees[0]);
            }
        });
    }
}

#[test]
fn recovery_reports_a_file_that_nothing_can_bring_back() {
    let (fixture, mut reports) = (Fixture::new(usual(), false), 0);
    let trees = fixture.trees();
    let apply = |engine: &Engine| engine.apply(&fixture.request);
    fixture.at_every_call(&fixture.start, Fault::Crash, apply, |fake, _| {
        fake.volume().remove_where(|path| path.contains(".gixedit"));
        let copies =
            Store::names(fake).unwrap().into_iter().filter(|name| name.starts_with("destroyed"));
        copies.for_each(|name| Store::remove(fake, &name).unwrap());
        match fixture.engine(fake).log(&LogFilter::default()) {
            Ok(_) => assert!(trees.contains(&fake.volume().tree())),
            Err(error) => {
                assert_eq!(error.reason(), Reason::RecoveryConflict);
                assert!(error.message().contains("no copy of its old version is left"), "{error}");
                reports += 1;
            }
        }
    });
    assert!(reports > 10);
}

impl Fixture {
    /// Applies the request while another program saves, and checks that each save is somewhere.
    /// Gives the reason of a refusal, or `None` once the saves come too late to matter.
    fn apply_beside(
        &self,
        saves: &[(usize, Save)],
        [old, _]: &[Tree; 2],
    ) -> Option<Option<Reason>> {
        let fake = self.start.fork();
        saves.iter().for_each(|(calls, save)| fake.volume().schedule(*calls, save.clone()));
        let result = self.engine(&fake).apply(&self.request);
        let too_late = fake.volume().cancel_saves();
        let saves: Vec<_> =
            saves.iter().map(|(_, save)| save).filter(|it| !too_late.contains(&it.text)).collect();
        let (last, tree) = (saves.last()?, fake.volume().tree());
        let mut found: String = tree.values().flatten().map(|(_, text)| text.as_str()).collect();
        match &result {
            // A save that came before the plan was made may have been deleted as asked.
            Ok(_) if !found.contains(last.text) || !found.contains(saves[0].text) => {
                let _ = self.engine(&fake).undo(None);
                found.extend(fake.volume().tree().into_values().flatten().map(|(_, text)| text));
            }
            Ok(_) => {}
            Err(error) => {
                let conflicts =
                    error.data::<Vec<serde_json::Value>>("conflicts").unwrap_or_default();
                for saved in conflicts.iter().filter_map(|conflict| conflict["displaced"].as_str())
                {
                    assert!(error.message().contains(saved));
                    found += &String::from_utf8_lossy(fake.volume().state_file(saved));
                }
                let is_theirs = |path: &str| saves.iter().any(|save| save.path == path);
                let others = |tree: &Tree| {
                    Tree::from_iter(tree.clone().into_iter().filter(|(path, _)| !is_theirs(path)))
                };
                assert_eq!(others(&tree), others(old), "{error}");
            }
        }
        // A later save that replaces the file may take an earlier one with it.
        for save in saves.iter().filter(|save| last.is_in_place || save.text == last.text) {
            assert!(found.contains(save.text), "{save:?} is lost: {result:?}");
        }
        Some(result.err().map(|error| error.reason()))
    }
}

#[test]
fn a_save_at_any_moment_ends_in_the_file_or_where_the_error_says() {
    for quirks in [usual(), Quirks::default()] {
        let fixture = Fixture::new(quirks, false);
        let trees = fixture.trees();
        for path in ["a", "gone", "moved", "moved-and-changed", "d/here"] {
            for is_in_place in [true, false] {
                let save = Save { path, text: "second line\nsaved\n", is_in_place };
                let at = |calls| fixture.apply_beside(&[(calls, save.clone())], &trees);
                let reasons: Vec<_> = (0..).map_while(at).collect();
                assert!(
                    reasons.contains(&Some(Reason::Stale)) && reasons.contains(&None),
                    "{path}"
                );
            }
        }
    }
}

#[test]
fn a_second_save_while_the_first_is_being_put_back_is_kept_too() {
    let mut fixture = Fixture::new(usual(), false);
    fixture.request = Request::new([Edit::append("a", "ours"), Edit::append("d/b", "ours")]);
    let (trees, mut conflicts) = (fixture.trees(), 0);
    let save = |text| Save { path: "a", text, is_in_place: true };
    for first in
        (0..).take_while(|&it| fixture.apply_beside(&[(it, save("1\n"))], &trees).is_some())
    {
        for second in first..first + 60 {
            let saves = [(first, save("first save\n")), (second, save("second save\n"))];
            let reason = fixture.apply_beside(&saves, &trees).flatten();
            conflicts += usize::from(reason == Some(Reason::RecoveryConflict));
        }
    }
    assert!(conflicts > 0);
}

#[test]
fn a_dry_run_and_a_read_only_engine_only_warn() {
    let fixture = Fixture::new(Quirks::default(), false);
    let (mut dry_run, mut warned) = (Request::from(Edit::append("a", "x")), 0);
    dry_run.dry_run = true;
    fixture.at_every_call(
        &fixture.start,
        Fault::Crash,
        |engine| engine.apply(&fixture.request),
        |fake, _| {
            let tree = fake.volume().tree();
            let read_only = fixture.engine_with(Config::new().read_only(true), fake);
            let warnings = fixture.engine(fake).apply(&dry_run).unwrap().warnings;
            assert_eq!(read_only.view("a", ..).unwrap().warnings, warnings);
            assert_eq!(fake.volume().tree(), tree);
            assert!(!warnings.is_empty() || !tree.keys().any(|path| path.contains(".gixedit-")));
            warned += warnings.len();
        },
    );
    assert!(warned > 20);
}

#[test]
fn where_case_is_ignored_two_spellings_are_one_file() -> Result<()> {
    let fixture = Fixture::new(Quirks { folds_case: true, ..usual() }, false);
    let (fake, engine) = (&fixture.start, fixture.engine(&fixture.start));
    let receipt =
        engine.apply(&Request::new([Edit::append("D/B", "x"), Edit::append("d/b", "y")]))?;
    assert_eq!(
        (receipt.files.len(), receipt.files[0].path.as_str(), receipt.files[0].added),
        (1, "d/b", 2)
    );
    assert_eq!(engine.apply(&Edit::create("A", "").into()).unwrap_err().reason(), Reason::Exists);

    engine.apply_plan(&engine.prepare(&Edit::rename("a", "A").into())?)?;
    assert!(fake.volume().tree().contains_key("A") && !fake.volume().tree().contains_key("a"));
    engine.undo(None)?;
    let before = fake.volume().tree();
    assert!(before.contains_key("a"));
    assert!(engine.apply(&Request::new([Edit::create("n", "1"), Edit::create("N", "2")])).is_err());
    assert_eq!(fake.volume().tree(), before);

    let guarded = fixture.engine_with(Config::new().deny("d"), fake);
    assert_eq!(guarded.read("D/b").unwrap_err().reason(), Reason::Protected);
    Ok(())
}

#[test]
fn files_that_are_read_ahead_keep_their_true_spelling() -> Result<()> {
    let fixture = Fixture::new(Quirks { folds_case: true, ..usual() }, false);
    let mut edits = Vec::new();
    // A name without letters tells nothing about its folder.
    for path in (0..30).flat_map(|n| [format!("d/{n}"), format!("d/f{n}")]) {
        fixture.start.volume().put(&path, "text\n", PLAIN);
        edits.extend([Edit::append(&path, "x"), Edit::append(path.replace('f', "F"), "y")]);
    }
    let files = fixture.engine(&fixture.start).apply(&Request::new(edits))?.files;
    assert_eq!(files.len(), 60);
    assert!(files.iter().all(|file| file.added == 2 && !file.path.contains('F')));
    Ok(())
}

#[test]
fn a_fault_on_any_thread_leaves_all_old_or_all_new() {
    let mut fixture = Fixture::new(usual(), false);
    for path in (0..50).flat_map(|n| [format!("kept/{n}"), format!("old/{n}")]) {
        fixture.start.volume().put(&path, "text\n", PLAIN);
        fixture.request.edits.push(match path.strip_prefix("old") {
            Some(name) => Edit::rename(&path, format!("d{name}")),
            None => Edit::append(&path, "more"),
        });
    }
    let trees = fixture.trees();
    for (fault, stride) in [(Fault::Error, 41), (Fault::Crash, 19)] {
        let strikes = |calls: &usize| {
            let fake = fixture.start.fork();
            fake.volume().arm(*calls, fault);
            let result = fixture.engine(&fake).apply(&fixture.request);
            let has_struck = fake.volume().restart();
            assert!(fixture.is_new_after_recovery(&fake, &trees) || result.is_err());
            has_struck
        };
        assert!((0..).step_by(stride).take_while(strikes).count() > 20);
    }
}
