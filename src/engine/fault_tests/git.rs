//! The transaction in a real repository, with a fault at every call.

use std::collections::BTreeMap;
use std::path::Path;

use tempfile::TempDir;

use crate::sys::fs::Disk;
use crate::sys::fs::fake::{FakeFs, Fault};
use crate::sys::fs::faulty::Faulty;
use crate::sys::fs::layout::Layout;
use crate::{Checkout, Config, Edit, Engine, LogFilter, Outcome, Reason, Result};

/// `other` changes, deletes and adds a file, and swaps a file and a folder. There is staged,
/// unstaged and untracked work, and an unfinished merge.
const SET_UP: &str = "
    git init -q -b main --template= . && git config user.name T && git config user.email t@example.invalid
    mkdir folder && echo a >a && echo x >folder/x && echo file >file && git add . && git commit -qm main
    git checkout -qb other && git rm -qr folder file && mkdir file
    echo A >a && echo f >folder && echo y >file/y && git add . && git commit -qm other
    git checkout -q main && echo staged >a && git add a && echo mine >a && echo u >folder/u
    echo message >.git/MERGE_MSG";

type Act = fn(&Engine) -> Result<()>;

fn forced_checkout(engine: &Engine) -> Result<()> {
    let asked =
        Checkout { revision: Some("other".into()), force: true, ..Checkout::new_branch("x/new") };
    engine.checkout(&asked).map(drop)
}

const ACTS: [Act; 4] = [
    forced_checkout,
    |engine| engine.checkout(&Checkout::paths(["a"])).map(drop),
    |engine| engine.create_branch("new", None).map(drop),
    |engine| engine.apply_and_commit(&Edit::append("a", "more").into()).map(drop),
];

/// A repository on disk, whose journal is in memory.
struct Fixture {
    top: TempDir,
    fake: FakeFs,
    sync: bool,
}

impl Fixture {
    fn new() -> Self {
        let fixture =
            Self { top: tempfile::tempdir().unwrap(), fake: FakeFs::default(), sync: false };
        fixture.shell(SET_UP);
        fixture
    }

    fn shell(&self, script: &str) {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-ec", script]).current_dir(&self.top).env("GIT_CONFIG_GLOBAL", "/dev/null");
        assert!(shell.status().unwrap().success());
    }

    fn fork(&self) -> Self {
        let top = tempfile::tempdir().unwrap();
        for (path, content) in walk(self.top.path(), "") {
            match content {
                Some(bytes) => std::fs::write(top.path().join(path), bytes).unwrap(),
                None => std::fs::create_dir(top.path().join(path)).unwrap(),
            }
        }
        Self { top, fake: self.fake.fork(), sync: self.sync }
    }

    fn engine(&self) -> Engine {
        let layout = Layout::discover(self.top.path(), None).unwrap();
        std::fs::create_dir_all(layout.usual_state_folder()).unwrap();
        self.fake.volume().quirks.state_folder = Some(layout.usual_state_folder());
        let fs =
            Faulty { real: Box::new(Disk::open(&layout.root).unwrap()), fake: self.fake.clone() };
        Config::new()
            .sync(self.sync)
            .open_on(Box::new(fs), Box::new(self.fake.clone()), layout)
            .unwrap()
    }

    /// Every file and index entry. Commits hold the time, so a ref only shows its tree, and a
    /// reflog its length.
    fn state(&self) -> BTreeMap<String, String> {
        let repo = gix::open(self.top.path()).unwrap();
        let shown = |(path, content): (String, Option<Vec<u8>>)| {
            let text =
                String::from_utf8_lossy(content.as_deref().unwrap_or(b"folder")).into_owned();
            let text = match path.strip_prefix(".git/") {
                Some(inner) if content.is_none() || inner.starts_with("objects") => return None,
                Some(inner) if inner.starts_with("gixedit/") => return None,
                Some("index") => {
                    let index = repo.open_index().unwrap();
                    format!(
                        "{:?}",
                        Vec::from_iter(index.entries().iter().map(|e| (e.path(&index), e.id)))
                    )
                }
                Some(inner) if inner.starts_with("logs") => text.lines().count().to_string(),
                Some(inner) if inner.starts_with("refs") && !inner.ends_with(".lock") => {
                    repo.rev_parse_single(&*format!("{inner}^{{tree}}")).unwrap().to_string()
                }
                _ => text,
            };
            Some((path, text))
        };
        walk(self.top.path(), "").into_iter().filter_map(shown).collect()
    }

    /// Runs `act` on a fork with the fault at each call in turn, until it no longer strikes.
    fn at_every_call(&self, fault: Fault, act: Act, mut check: impl FnMut(&Self, Result<()>)) {
        let strikes = |calls: &usize| {
            let fork = self.fork();
            fork.fake.volume().arm(*calls, fault);
            let result = act(&fork.engine());
            let has_struck = fork.fake.volume().restart();
            check(&fork, result);
            has_struck
        };
        assert!((0..).take_while(strikes).count() > 3);
    }

    fn states(&self, act: Act) -> [BTreeMap<String, String>; 2] {
        let fork = self.fork();
        act(&fork.engine()).unwrap();
        [self.state(), fork.state()]
    }

    /// The number of operations that stand, once the next command has run.
    fn applied(&self) -> usize {
        let log = self.engine().log(&LogFilter::default()).unwrap();
        log.iter().filter(|operation| operation.outcome == Outcome::Applied).count()
    }
}

fn walk(top: &Path, folder: &str) -> BTreeMap<String, Option<Vec<u8>>> {
    let mut found = BTreeMap::new();
    for entry in std::fs::read_dir(top.join(folder)).unwrap().map(Result::unwrap) {
        let path = format!("{folder}{}", entry.file_name().to_str().unwrap());
        let content = std::fs::read(entry.path()).ok();
        found.extend(
            content.is_none().then(|| walk(top, &format!("{path}/"))).into_iter().flatten(),
        );
        found.insert(path, content);
    }
    found
}

/// Each act from the start, and the undo of the first.
fn every_act() -> impl Iterator<Item = (Fixture, Act)> {
    let done = Fixture::new();
    forced_checkout(&done.engine()).unwrap();
    let undo: Act = |engine| engine.undo(None).map(drop);
    ACTS.map(|act| (Fixture::new(), act)).into_iter().chain([(done, undo)])
}

#[test]
fn a_failure_of_any_call_leaves_all_old_or_all_new_at_once() {
    for (at, (fixture, act)) in every_act().enumerate() {
        let fixture = Fixture { sync: at == 1, ..fixture };
        fixture.fake.volume().quirks.lacks_hard_links = at == 2;
        let (states, earlier) = (fixture.states(act), fixture.applied());
        fixture.at_every_call(Fault::Error, act, |fork, result| {
            let (expected, mut state) = (&states[usize::from(result.is_ok())], fork.state());
            state.retain(|path, _| !path.starts_with(".git/.gixedit-"));
            assert_eq!(state, *expected, "{result:?}");
            assert_eq!(fork.applied(), earlier + usize::from(result.is_ok()));
            assert_eq!(fork.state(), *expected);
        });
    }
}

#[test]
fn a_crash_at_any_call_is_recovered() {
    for (fixture, act) in every_act() {
        let (states, earlier) = (fixture.states(act), fixture.applied());
        fixture.at_every_call(Fault::Crash, act, |fork, result| {
            let is_new = fork.applied() > earlier;
            assert_eq!(fork.state(), states[usize::from(is_new)]);
            assert!(is_new || result.is_err());
        });
    }
}

#[test]
fn a_killed_checkout_is_taken_back_after_git_clean_and_without_its_backups() {
    let fixture = Fixture::new();
    fixture.shell("git add folder/u");
    let (states, earlier) = (fixture.states(forced_checkout), fixture.applied());
    fixture.at_every_call(Fault::Crash, forced_checkout, |fork, _| {
        fork.shell("git clean -fdq; rm -f .git/gixedit/staged-*");
        let is_new = fork.applied() > earlier;
        assert_eq!(fork.state(), states[usize::from(is_new)]);
    });
}

/// The checkout, killed when all but its last act is done.
fn killed_at_the_last_moment(fixture: &Fixture) -> Fixture {
    let mut last = None;
    fixture.at_every_call(Fault::Crash, forced_checkout, |fork, _| {
        if fork.state().keys().any(|path| path.ends_with(".index")) {
            last = Some(fork.fork());
        }
    });
    last.unwrap()
}

#[test]
fn recovery_survives_a_crash_and_harms_no_later_work() {
    let fixture = Fixture::new();
    let (killed, mut old) = (killed_at_the_last_moment(&fixture), fixture.state());
    assert_eq!(killed.state()[".git/HEAD"], "ref: refs/heads/x/new\n");
    killed.at_every_call(
        Fault::Crash,
        |engine| engine.status().map(drop),
        |fork, _| {
            assert_eq!((fork.applied(), fork.state()), (0, old.clone()));
        },
    );

    let edited = killed.fork();
    edited.shell("echo later >a");
    let error = edited.engine().status().unwrap_err();
    assert_eq!(error.reason(), Reason::RecoveryConflict);
    let saved = error.data::<serde_json::Value>("conflicts").unwrap()[0]["old"].take();
    assert_eq!(edited.fake.volume().state_file(saved.as_str().unwrap()), b"mine\n");
    old.insert("a".into(), "later\n".into());
    assert_eq!((edited.applied(), edited.state()), (0, old));

    // Someone removes the locks and goes on by hand, and another git is running.
    killed.shell(
        "find .git -name '*.lock' -delete; git add -u; git commit -qm on; : >.git/index.lock",
    );
    let moved_on = killed.state();
    assert_eq!(killed.engine().status().unwrap_err().reason(), Reason::RecoveryConflict);
    let now = killed.state();
    assert!(
        moved_on
            .iter()
            .all(|(path, text)| path.contains(".gixedit-") || now.get(path) == Some(text))
    );
}

#[test]
fn half_a_line_leaves_the_reflog_and_a_later_one_of_gits_stays() {
    let fixture = Fixture::new();
    let killed = killed_at_the_last_moment(&fixture);
    let reflog = |it: &Fixture| it.top.path().join(".git/logs/HEAD");
    let [old, new] = [&fixture, &killed].map(|it| std::fs::read(reflog(it)).unwrap());
    assert!(new.starts_with(&old) && new.len() > old.len());

    let torn = killed.fork();
    std::fs::write(reflog(&torn), &new[..new.len() - 9]).unwrap();
    assert_eq!((torn.applied(), std::fs::read(reflog(&torn)).unwrap()), (0, old.clone()));

    for start in [&old, &new] {
        let (fork, theirs) = (killed.fork(), [&start[..], b"git's own line\n"].concat());
        std::fs::write(reflog(&fork), &theirs).unwrap();
        let _ = fork.engine().status();
        assert_eq!((fork.applied(), std::fs::read(reflog(&fork)).unwrap()), (0, theirs));
    }
}
