//! One hunk near the end of a source file, by every tool and in every way.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use gixedit::{Edit, Engine, Request};
use serde_json::{Value, json};

use crate::common::{GIXEDIT, Repository, SIZES, TARGET, is_measuring, source, timed};
use crate::table::{Goal, compare};

const FILE: &str = "source.rs";

/// A repository with a file whose one number counts up, so that each edit makes a new version.
struct Counter {
    repository: Repository,
    path: PathBuf,
    /// The file's text before and after [`TARGET`].
    around: [String; 2],
    count: usize,
}

impl Counter {
    fn new(size: usize) -> Self {
        let (repository, text) = (Repository::init(""), source(size, TARGET));
        let (path, (before, after)) =
            (repository.top().join(FILE), text.split_once(TARGET).unwrap());
        fs::write(&path, &text).unwrap();
        repository.git("add .", "");
        repository.git("commit -qm Add", "");
        Self { repository, path, around: [before, after].map(str::to_owned), count: 30 }
    }

    /// Times `edit`, which gets the old and the new text, and checks the file.
    fn turn(&mut self, edit: impl FnOnce(&Self, [String; 2]) -> Duration) -> Duration {
        self.count += 1;
        let texts =
            [self.count - 1, self.count].map(|count| TARGET.replace("30", &count.to_string()));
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

fn peer(path: &str) -> Option<String> {
    Some(format!("{}/{path}", std::env::var("GIXEDIT_PEERS").ok()?))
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

/// A running MCP server.
struct Server(Child, BufReader<std::process::ChildStdout>, usize);

impl Server {
    fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut server = Self(child, replies, 0);
        let client = json!({"name": "bench", "version": "1"});
        server.call(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        );
        server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server
    }

    fn send(&mut self, message: &Value) {
        self.0.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn call(&mut self, method: &str, params: Value) -> Duration {
        self.2 += 1;
        let (request, mut reply) = (
            json!({"jsonrpc": "2.0", "id": self.2, "method": method, "params": params}),
            String::new(),
        );
        timed(|| (self.send(&request), self.1.read_line(&mut reply).unwrap()))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn by_server(size: usize, script: Option<&str>) -> impl FnMut() -> Duration + use<> {
    let (mut counter, is_ours) = (Counter::new(size), script.is_none());
    let mut command = Command::new(if is_ours { GIXEDIT } else { "node" });
    let mut server = Server::start(match script {
        None => command.arg("mcp").current_dir(counter.repository.top()),
        Some(script) => command.arg(script).arg(counter.repository.top()),
    });
    move || {
        counter.turn(|Counter { path, .. }, [old, new]| {
            let edit = json!({"op": "replace", "path": path, "old": old, "new": new});
            let ours = json!({"name": "edit", "arguments": {"edits": [edit], "check": "off"}});
            let theirs = json!({"name": "edit_file", "arguments": {"path": path, "edits": [{"oldText": old, "newText": new}]}});
            server.call("tools/call", if is_ours { ours } else { theirs })
        })
    }
}

pub fn rows() {
    const REPORTED: Goal = Goal::None { as_fast: true };
    let has_patch = Command::new("patch").arg("--version").output().is_ok();
    for ((name, size), (rounds, against_git)) in SIZES.into_iter().zip([(301, 1.0), (41, 2.0)]) {
        let size = if is_measuring() { size } else { size.min(500_000) };
        let process = |peer: &str, words: &[&str], goal| {
            let sides = || (by_process(size, &[GIXEDIT, "apply"]), by_process(size, words));
            compare(&format!("Process, {name}: {peer}"), goal, rounds, sides);
        };
        process("`git apply`", &["git", "apply"], Goal::AsFast(against_git));
        if has_patch {
            process("GNU patch", &["patch", "-p1"], REPORTED);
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

        if let Some(script) =
            peer("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js")
        {
            let goal = if name == "10MB" { REPORTED } else { Goal::AsFast(5.0) };
            let sides = || (by_server(size, None), by_server(size, Some(&script)));
            compare(&format!("MCP call, {name}: the filesystem server"), goal, rounds, sides);
        }
    }
    let files = if is_measuring() { 1000 } else { 20 };
    for (name, are_saved) in [("files on disk", true), ("files just written", false)] {
        let sides = || (many_files(files, GIXEDIT, are_saved), many_files(files, "git", are_saved));
        compare(&format!("Process, 1,000 {name}: `git apply`"), Goal::AsFast(1.5), 15, sides);
    }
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
