//! The checks that every target passes: the built-in ones, and yours.
//!
//! ```
//! use gixedit::target::conformance;
//!
//! let failures = conformance::check(|config| config.in_memory([("README", "hello\n")]));
//! assert_eq!(failures, []);
//! ```

use std::fmt::Debug;
use std::time::Duration;

use crate::{
    Change, Config, Edit, Engine, How, LogFilter, OperationKind, Outcome, Reason, Receipt, Request,
    Result, Stage, ToolError,
};

/// A case that a target did not pass.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The case's name.
    pub case: &'static str,
    /// The first thing in it that went wrong.
    pub problem: String,
}

/// Runs every case, and gives those that failed.
///
/// `open` is called once for each case, and must open the target with the given settings. It may
/// give a new store each time or the same one, but not one that has been checked before. The cases
/// write some 25 revisions below the folder `conformance`, and leave them there.
///
/// Links and the executable bit may be refused as [`Unsupported`](Reason::Unsupported).
#[must_use]
pub fn check(mut open: impl FnMut(Config) -> Result<Engine>) -> Vec<Failure> {
    type Case = fn(&Folder) -> Verdict;
    let config = || Config::new().deny("*.denied").sensitive("*.secret");
    let cases: [(&str, Case); 9] = [
        ("bytes", bytes_survive_and_a_refusal_changes_none),
        ("files", files_come_and_go_together),
        ("modes", modes_are_kept_or_refused),
        ("keys", a_key_applies_once),
        ("versions", edits_of_old_versions_merge_or_are_stale),
        ("rollback", rollback_keeps_later_changes),
        ("policy", the_hosts_policy_holds),
        ("races", parallel_writers_lose_nothing),
        ("read-only", a_read_only_engine_only_plans),
    ];
    let failures = cases.into_iter().filter_map(|(case, run)| {
        let engine = open(config().agent(case).read_only(case == "read-only"));
        let verdict =
            engine.map_err(Problem::from).and_then(|engine| run(&Folder { engine, case }));
        verdict.err().map(|Problem(problem)| Failure { case, problem })
    });
    failures.collect()
}

struct Problem(String);

type Verdict = Result<(), Problem>;

impl From<ToolError> for Problem {
    fn from(error: ToolError) -> Self {
        Self(error.to_string())
    }
}

fn same<T: PartialEq + Debug>(what: &str, got: T, wanted: T) -> Verdict {
    if got == wanted {
        Ok(())
    } else {
        Err(Problem(format!("{what}: got {got:?}, not {wanted:?}")))
    }
}

fn refused<T>(what: &str, result: Result<T>, reason: Reason) -> Verdict {
    same(what, result.err().map(|error| error.reason()), Some(reason))
}

/// One case's own part of the target.
struct Folder {
    engine: Engine,
    case: &'static str,
}

impl Folder {
    fn path(&self, name: &str) -> String {
        format!("conformance/{}/{name}", self.case)
    }

    fn apply(&self, edits: impl IntoIterator<Item = Edit>) -> Result<Receipt> {
        self.engine.apply(&Request::new(edits))
    }

    fn seed(&self, files: &[(&str, &[u8])]) -> Result<Receipt> {
        self.apply(files.iter().map(|(name, bytes)| Edit::create(self.path(name), bytes.to_vec())))
    }

    fn replace(&self, name: &str, old: &str, new: &str) -> Edit {
        Edit::replace(self.path(name), old, new)
    }

    fn holds(&self, name: &str, bytes: &[u8]) -> Verdict {
        let shown = |bytes: &[u8]| bytes.escape_ascii().to_string();
        same(name, shown(&self.engine.read(&self.path(name))?), shown(bytes))
    }

    fn lacks(&self, name: &str) -> Verdict {
        refused(name, self.engine.read(&self.path(name)), Reason::NoFile)
    }

    /// This case's operations that pass the filter, as their kind and outcome.
    fn log(&self, narrow: impl FnOnce(&mut LogFilter)) -> Result<Vec<(OperationKind, Outcome)>> {
        let mut filter = LogFilter { agent: Some(self.case.to_owned()), ..LogFilter::default() };
        narrow(&mut filter);
        Ok(self.engine.log(&filter)?.iter().map(|it| (it.kind, it.outcome)).collect())
    }
}

const APPLIED: (OperationKind, Outcome) = (OperationKind::Apply, Outcome::Applied);
const REFUSED: (OperationKind, Outcome) = (OperationKind::Apply, Outcome::Refused);
const UNDID: (OperationKind, Outcome) = (OperationKind::Undo, Outcome::Applied);

fn bytes_survive_and_a_refusal_changes_none(it: &Folder) -> Verdict {
    let (text, binary) = ("\u{feff}if a:\r\n\tb = 1\r\nend".as_bytes(), b"\0\xff\r\n\x80");
    it.seed(&[("a b#é%.py", text), ("binary", binary), ("empty", b"")])?;
    it.holds("binary", binary)?;
    it.holds("empty", b"")?;
    let edit = it.replace("a b#é%.py", "if a:\n    b = 1", "if a:\n    b = 2");
    refused("a miss", it.apply([edit.clone(), it.replace("empty", "x", "y")]), Reason::NoMatch)?;
    let dry = it.engine.apply(&Request { dry_run: true, ..edit.clone().into() })?;
    same("a dry run's id", &dry.id, &None)?;
    it.holds("a b#é%.py", text)?;
    let real = it.apply([edit])?;
    same("the dry run's reply", (dry.files, dry.diff), (real.files.clone(), real.diff.clone()))?;
    same("the tier", real.matches.first().map(|found| found.how), Some(How::Indent))?;
    it.holds("a b#é%.py", "\u{feff}if a:\r\n\tb = 2\r\nend".as_bytes())?;
    let view = it.engine.view(&it.path("a b#é%.py"), 2..=2)?;
    let after = real.files.first().and_then(|file| file.after.clone());
    same("the view", (Some(view.id), &*view.text), (after, "\tb = 2\r\n"))?;
    same("the log", it.log(|_| ())?, vec![APPLIED, REFUSED, APPLIED])?;
    let logged = it.engine.operation(real.id.as_deref().unwrap_or_default())?;
    same("the logged diff", logged.diff, Some(real.diff))
}

fn files_come_and_go_together(it: &Folder) -> Verdict {
    it.seed(&[("gone/deep/a", b"a\n"), ("b", b"b\n"), ("c", b"c\n"), ("c.d/e", b"e\n")])?;
    let patch = format!(
        "*** Begin Patch\n*** Delete File: {}\n*** Update File: {}\n*** Move to: {}\n@@\n-b\n+B\n\
         *** Add File: {}\n+n\n*** End Patch\n",
        it.path("gone/deep/a"),
        it.path("b"),
        it.path("new/b"),
        it.path("new/n")
    );
    let receipt = it.engine.apply(&Request::parse(patch)?)?;
    let changes = receipt.files.iter().map(|file| file.change).collect();
    same("the changes", changes, vec![Change::Deleted, Change::Moved, Change::Created])?;
    ["gone/deep/a", "b"].into_iter().try_for_each(|name| it.lacks(name))?;
    let files = [("new/b", b"B\n"), ("new/n", b"n\n"), ("c", b"c\n"), ("c.d/e", b"e\n")];
    files.into_iter().try_for_each(|(name, bytes)| it.holds(name, bytes))?;
    refused("a second creation", it.seed(&[("c", b"")]), Reason::Exists)?;
    refused("a file as a folder", it.seed(&[("c/x", b"")]), Reason::Exists)?;
    it.engine.undo(None)?;
    ["new/b", "new/n"].into_iter().try_for_each(|name| it.lacks(name))?;
    it.holds("gone/deep/a", b"a\n")?;
    it.holds("b", b"b\n")
}

fn modes_are_kept_or_refused(it: &Folder) -> Verdict {
    it.seed(&[("run", b"a\n")])?;
    let is_done = |edit: Edit, name: &str| match it.apply([edit, Edit::create(it.path(name), "")]) {
        Err(error) if error.reason() == Reason::Unsupported => it.lacks(name).map(|()| false),
        result => Ok(result.map(|_| true)?),
    };
    let chmod = Edit::chmod(it.path("run"), true);
    if is_done(chmod.clone(), "with-the-mode")? && cfg!(unix) {
        it.apply([it.replace("run", "a", "b")])?;
        same(
            "files that a second chmod changes",
            it.engine.prepare(&chmod.into())?.files().len(),
            0,
        )?;
    }
    if is_done(Edit::link(it.path("link"), "run"), "with-the-link")? {
        it.apply([Edit::write(it.path("link"), "through\n")])?;
        it.holds("run", b"through\n")?;
    }
    Ok(())
}

fn a_key_applies_once(it: &Folder) -> Verdict {
    let key = Some("a key\nGixedit-Key: odd".to_owned());
    let keyed = |edit: Edit| Request { key: key.clone(), ..edit.into() };
    refused("a miss", it.engine.apply(&keyed(it.replace("f", "a", "b"))), Reason::NoFile)?;
    let request = keyed(Edit::append(it.path("f"), "once"));
    let first = it.engine.apply(&request)?;
    it.apply([Edit::append(it.path("f"), "later")])?;
    same("the replay", it.engine.apply(&request)?, Receipt { replayed: true, ..first })?;
    it.holds("f", b"once\nlater\n")?;
    let other = keyed(Edit::append(it.path("f"), "other"));
    refused("another request", it.engine.apply(&other), Reason::KeyReused)
}

fn edits_of_old_versions_merge_or_are_stale(it: &Folder) -> Verdict {
    it.seed(&[("f", b"a\nb\nc\n")])?;
    let read = it.engine.view(&it.path("f"), ..)?.id;
    let based = |edit: Edit| Request {
        base: [(it.path("f"), format!("{:.8}", read.as_str()))].into(),
        ..edit.into()
    };
    let approved = it.engine.prepare(&it.replace("f", "b", "approved").into())?;
    let unrelated = it.engine.prepare(&Edit::create(it.path("g"), "g\n").into())?;
    it.apply([Edit::lines(it.path("f"), 1, 1, "new\nfirst")])?;
    refused("an outdated plan", it.engine.apply_plan(&approved), Reason::Stale)?;
    it.engine.apply_plan(&unrelated)?;
    it.holds("g", b"g\n")?;
    refused("a clash", it.engine.apply(&based(it.replace("f", "a", "A"))), Reason::Stale)?;
    it.engine.apply(&based(Edit::lines(it.path("f"), 3, 3, "C")))?;
    it.holds("f", b"new\nfirst\nb\nC\n")
}

fn rollback_keeps_later_changes(it: &Folder) -> Verdict {
    let created = it.seed(&[("f", b"a\nb\nc\nd\ne\n")])?;
    let ends = it.apply([it.replace("f", "a", "A"), it.replace("f", "e", "E")])?;
    it.engine.apply(&Request {
        message: Some("Raise it".into()),
        ..it.replace("f", "c", "needle").into()
    })?;
    let undo = it.engine.undo(ends.id.as_deref())?;
    same("what the undo names", &undo.undoes, &ends.id)?;
    it.holds("f", b"a\nb\nneedle\nd\ne\n")?;
    refused("a second undo", it.engine.undo(ends.id.as_deref()), Reason::AlreadyApplied)?;
    refused("undoing a creation", it.engine.undo(created.id.as_deref()), Reason::UndoConflict)?;
    refused("an unknown id", it.engine.undo(Some("0123456789abcdef")), Reason::NoOperation)?;
    it.engine.undo(undo.id.as_deref())?;
    it.holds("f", b"A\nb\nneedle\nd\nE\n")?;
    let applied =
        it.log(|filter| (filter.outcome, filter.limit) = (Some(Outcome::Applied), Some(3)))?;
    same("the newest operations", applied, vec![UNDID, UNDID, APPLIED])?;
    for text in ["needle", "Raise it"] {
        same(text, it.log(|filter| filter.search = Some(text.into()))?, vec![APPLIED])?;
    }
    same("another path's log", it.log(|filter| filter.path = Some(it.path("other")))?, Vec::new())
}

fn the_hosts_policy_holds(it: &Folder) -> Verdict {
    refused("a denied path", it.seed(&[("a.denied", b"")]), Reason::Protected)?;
    refused("a git folder", it.seed(&[(".git/config", b"")]), Reason::Protected)?;
    refused("a way out", it.seed(&[("../../../out", b"")]), Reason::OutsideRoot)?;
    let receipt = it.seed(&[("a.secret", b"hidden\n")])?;
    refused("reading a secret", it.engine.read(&it.path("a.secret")), Reason::Protected)?;
    let logged = it.engine.operation(receipt.id.as_deref().unwrap_or_default())?;
    same("a secret is shown", format!("{receipt:?}{logged:?}").contains("hidden"), false)?;
    same(
        "a search for a secret",
        it.log(|filter| filter.search = Some("hidden".into()))?,
        Vec::new(),
    )
}

fn parallel_writers_lose_nothing(it: &Folder) -> Verdict {
    it.seed(&[("f", b"start\n")])?;
    // Each dawdles after reading the file, so that they all plan on one version unless they wait.
    let slow = it.engine.with_progress(|progress| {
        if progress.stage == Stage::Planning && progress.done == progress.total {
            std::thread::sleep(Duration::from_millis(200));
        }
    });
    let append = |line: &'static str| slow.apply(&Edit::append(it.path("f"), line).into());
    std::thread::scope(|scope| -> Verdict {
        let writers = ["1", "2", "3"].map(|line| scope.spawn(move || append(line)));
        for result in writers.map(|writer| writer.join()) {
            result.map_err(|_| Problem("a writer panicked".to_owned()))??;
        }
        Ok(())
    })?;
    let text = it.engine.view(&it.path("f"), ..)?.text;
    let mut lines: Vec<&str> = text.lines().collect();
    lines.sort_unstable();
    same("the lines", lines, vec!["1", "2", "3", "start"])?;
    same("the log", it.log(|_| ())?, vec![APPLIED; 4])
}

fn a_read_only_engine_only_plans(it: &Folder) -> Verdict {
    let plan = it.engine.prepare(&Edit::create(it.path("f"), "text\n").into())?;
    refused("a plan", it.engine.apply_plan(&plan), Reason::ReadOnly)?;
    refused("a request", it.seed(&[("f", b"text\n")]), Reason::ReadOnly)?;
    it.lacks("f")
}
