//! One hunk near the end of a source file, by every tool and in every way.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use gixedit::{Edit, Engine, Request};

use crate::common::{GIXEDIT, Repository, SIZES, TARGET, is_measuring, source, timed};
use crate::table::{Goal, compare};

const FILE: &str = "source.rs";

/// A repository with a file whose one number counts up, so that each edit makes a new version.
pub struct Counter {
    repository: Repository,
    pub path: PathBuf,
    /// The lines with the number, which starts at 30, and the file's text before and after them.
    target: &'static str,
    around: [String; 2],
    count: usize,
}

impl Counter {
    /// In generated source of about `size` bytes.
    pub fn new(size: usize) -> Self {
        Self::between(FILE, source(size, TARGET).split_once(TARGET).unwrap().into(), TARGET)
    }

    pub fn between(name: &str, around: [&str; 2], target: &'static str) -> Self {
        let repository = Repository::init("");
        let path = repository.top().join(name);
        fs::write(&path, around.join(target)).unwrap();
        repository.git("add .", "");
        repository.git("commit -qm Add", "");
        Self { repository, path, target, around: around.map(str::to_owned), count: 30 }
    }

    pub fn top(&self) -> &Path {
        self.repository.top()
    }

    /// Times `edit`, which gets the old and the new text, and checks the file.
    pub fn turn(&mut self, edit: impl FnOnce(&Self, [String; 2]) -> Duration) -> Duration {
        self.count += 1;
        let texts =
            [self.count - 1, self.count].map(|count| self.target.replace("30", &count.to_string()));
        let elapsed = edit(self, texts.clone());
        let (found, [before, after]) = (fs::read_to_string(&self.path).unwrap(), &self.around);
        assert_eq!(
            found.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)),
            Some(&*texts[1])
        );
        elapsed
    }

    fn diff(&self, texts: &[String; 2]) -> String {
        let line = memchr::memchr_iter(b'\n', self.around[0].as_bytes()).count() + 1;
        format!("--- a/{FILE}\n+++ b/{FILE}\n@@ -{line},5 +{line},5 @@\n{}", hunk(texts))
    }

    /// Reads, scans for a unique match, writes a temporary file and renames it.
    fn floor(&self, [old, new]: [String; 2]) -> Duration {
        timed(|| {
            let bytes = fs::read(&self.path).unwrap();
            let mut places = memchr::memmem::find_iter(&bytes, &old);
            let (at, None) = (places.next().unwrap(), places.next()) else { panic!("ambiguous") };
            let temporary = self.path.with_extension("tmp");
            let mut file = File::create(&temporary).unwrap();
            for piece in [&bytes[..at], new.as_bytes(), &bytes[at + old.len()..]] {
                file.write_all(piece).unwrap();
            }
            drop(file);
            fs::rename(temporary, &self.path).unwrap();
        })
    }
}

fn hunk([old, new]: &[String; 2]) -> String {
    let pair = |(old, new): (&str, &str)| {
        if old == new { format!(" {old}\n") } else { format!("-{old}\n+{new}\n") }
    };
    old.lines().zip(new.lines()).map(pair).collect()
}

pub fn peer(path: &str) -> Option<String> {
    Some(format!("{}/{path}", std::env::var("GIXEDIT_PEERS").ok()?))
}

/// The command as it is released, if `run-peers` has built that.
pub fn gixedit() -> &'static str {
    static PATH: LazyLock<String> = LazyLock::new(|| peer("gixedit").unwrap_or(GIXEDIT.to_owned()));
    &PATH
}

/// A whole process for each edit. `words` are the program and its arguments.
fn by_process(size: usize, words: &[&str]) -> impl FnMut() -> Duration + use<> {
    let (mut counter, words) =
        (Counter::new(size), Vec::from_iter(words.iter().map(|word| word.to_string())));
    move || {
        counter.turn(|counter, texts| {
            let input = match words[0].ends_with("apply_patch") {
                true => format!(
                    "*** Begin Patch\n*** Update File: {FILE}\n@@\n{}*** End Patch\n",
                    hunk(&texts)
                ),
                false => counter.diff(&texts),
            };
            timed(|| counter.repository.run(&words[0], &words[1..], &input))
        })
    }
}

fn by_library(size: usize, is_first: bool) -> impl FnMut() -> Duration {
    let mut counter = Counter::new(size);
    let engine = Engine::open(counter.repository.top()).unwrap();
    move || {
        // After another program has changed it, the journal must keep a copy of the file.
        if is_first {
            counter.turn(Counter::floor);
        }
        counter.turn(|_, [old, new]| {
            timed(|| engine.apply(&Edit::replace(FILE, old, new).into()).unwrap())
        })
    }
}

fn in_memory(size: usize) -> (impl FnMut() -> Duration, impl FnMut() -> Duration) {
    let texts = [TARGET.to_owned(), TARGET.replace("30", "60")];
    let (diff, [old, new]) =
        (Counter::new(size).diff(&texts), texts.map(|text| source(size, &text)));
    let (engine, (ours, expected)) =
        (Engine::in_memory([(FILE, old.clone())]).unwrap(), (diff.clone(), new.clone()));
    let by_gixedit = move || {
        let (start, plan) =
            (std::time::Instant::now(), engine.prepare(&Request::parse(&ours).unwrap()).unwrap());
        let (bytes, elapsed) = (plan.files()[0].new_bytes(), start.elapsed());
        assert!(bytes == Some(expected.as_bytes()));
        elapsed
    };
    let by_diffy = move || {
        let start = std::time::Instant::now();
        let (text, elapsed) =
            (diffy::apply(&old, &diffy::Patch::from_str(&diff).unwrap()), start.elapsed());
        assert!(text.unwrap() == new);
        elapsed
    };
    (by_gixedit, by_diffy)
}

pub fn rows() {
    const REPORTED: Goal = Goal::None { as_fast: true };
    let has_patch = Command::new("patch").arg("--version").output().is_ok();
    for ((name, size), (rounds, against_git)) in SIZES.into_iter().zip([(301, 1.1), (41, 2.0)]) {
        let size = if is_measuring() { size } else { size.min(500_000) };
        let process = |peer: &str, words: &[&str], goal| {
            let sides = || (by_process(size, &[gixedit(), "apply"]), by_process(size, words));
            compare(&format!("Process, {name}: {peer}"), goal, rounds, sides);
        };
        process("`git apply`", &["git", "apply"], Goal::AsFast(against_git));
        if has_patch {
            process("GNU patch", &["patch", "-p1"], Goal::AsFast(1.0));
        }
        peer("apply_patch").inspect(|codex| process("Codex's `apply_patch`", &[codex], REPORTED));

        let floor = || {
            let mut counter = Counter::new(size);
            move || counter.turn(Counter::floor)
        };
        let reported = Goal::None { as_fast: false };
        let goal = if name == "10MB" { Goal::AsLong(1.5) } else { reported };
        compare(&format!("Library, {name}: the floor"), goal, rounds, || {
            (by_library(size, false), floor())
        });
        compare(&format!("Library, {name}, first edit: the floor"), reported, rounds, || {
            (by_library(size, true), floor())
        });
        compare(&format!("Memory, {name}: `diffy`"), Goal::AsFast(5.0), rounds, || in_memory(size));
    }
    let files = if is_measuring() { 1000 } else { 20 };
    for (name, are_saved, times) in
        [("files on disk", true, 2.0), ("files just written", false, 1.0)]
    {
        let sides =
            || (many_files(files, gixedit(), are_saved), many_files(files, "git", are_saved));
        compare(&format!("Process, 1,000 {name}: `git apply`"), Goal::AsFast(times), 15, sides);
    }
    // One call in many frees what the others have kept, so only a sum over many is fair.
    let sum = |program| {
        let mut round = many_files(files, program, true);
        move || (0..if is_measuring() { 100 } else { 1 }).map(|_| round()).sum()
    };
    let work = "Process, 100 times 1,000 files on disk, with the history's sweeps: `git apply`";
    compare(work, REPORTED, 1, || (sum(gixedit()), sum("git")));
}

/// One diff that changes a line in each of `count` files of 2 KB.
///
/// Unless they `are_saved` before each round, they may never reach the disk, and are cheap to drop.
pub fn many_files(
    count: usize,
    program: &'static str,
    are_saved: bool,
) -> impl FnMut() -> Duration {
    let (repository, mut round) = (Repository::init(""), 30);
    let paths: Vec<String> = (0..count).map(|n| format!("d{}/f{n}.rs", n / 50)).collect();
    let text = |path: &str, round: usize| {
        source(2000, &TARGET.replace("30", &round.to_string())) + "// " + path + "\n"
    };
    for path in &paths {
        fs::create_dir_all(repository.top().join(path).parent().unwrap()).unwrap();
        fs::write(repository.top().join(path), text(path, round)).unwrap();
    }
    let line = source(2000, TARGET).split(TARGET).next().unwrap().lines().count() + 1;
    move || {
        round += 1;
        let hunk = hunk(&[round - 1, round].map(|count| TARGET.replace("30", &count.to_string())));
        let diff: String = paths
            .iter()
            .map(|path| format!("--- a/{path}\n+++ b/{path}\n@@ -{line},5 +{line},5 @@\n{hunk}"))
            .collect();
        if are_saved && is_measuring() {
            repository.run("sync", &["-f", "."], "");
        }
        let elapsed = timed(|| repository.run(program, &["apply"], &diff));
        assert!(
            paths.iter().all(|path| fs::read_to_string(repository.top().join(path)).unwrap()
                == text(path, round))
        );
        elapsed
    }
}
