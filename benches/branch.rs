//! One edit committed to a branch: against git's plumbing, and as the repository grows.

#![allow(clippy::unwrap_used, missing_docs, reason = "a wrong answer should stop the run")]

mod common;

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};
use std::time::Duration;

use gixedit::{Engine, Request};

use common::{is_measuring, is_selected, print_ratio, timed};

const EDITED: &str = "d0/d0/f0.rs";

/// A packed bare repository whose `main` has 50 files in a folder and 32 folders in one above.
struct Repository {
    folder: tempfile::TempDir,
}

impl Repository {
    fn with(files: usize) -> Self {
        let repository = Self { folder: tempfile::tempdir().unwrap() };
        repository.git("init -q --bare -b main", "");
        repository.git("config user.name Bench", "");
        repository.git("config user.email bench@example.invalid", "");
        repository.git("config commit.gpgSign false", "");
        let mut stream =
            "commit refs/heads/main\ncommitter B <b@example.invalid> 0 +0000\ndata 0\n".to_owned();
        for n in 0..files {
            let (path, text) = (format!("d{}/d{}/f{}.rs", n / 1600, n / 50 % 32, n % 50), text(n));
            write!(stream, "M 100644 inline {path}\ndata {}\n{text}", text.len()).unwrap();
        }
        repository.git("fast-import --quiet", &stream);
        repository
    }

    fn git(&self, command: &str, stdin: &str) -> String {
        let mut git = Command::new("git");
        git.args(command.split(' ')).current_dir(&self.folder).stdin(Stdio::piped());
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        let mut child = git.stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "git {command}");
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    /// Times `commit` on a new branch, with the diff for each round in turn, and checks it.
    ///
    /// Each branch's text is its own, so that no way finds its objects stored by another.
    fn rounds(
        &self,
        branch: &'static str,
        commit: fn(&Self, &str, &str),
    ) -> impl FnMut() -> Duration {
        self.git(&format!("branch {branch} main"), "");
        let (mut line, mut round) = ("let value = 0;".to_owned(), 0);
        move || {
            round += 1;
            let old = std::mem::replace(&mut line, format!("let {branch} = {round};"));
            let diff = format!(
                "--- a/{EDITED}\n+++ b/{EDITED}\n@@ -1,3 +1,3 @@\n fn f0() {{\n\
                 -{old}\n+{line}\n }}\n"
            );
            let elapsed = timed(|| commit(self, branch, &diff));
            assert_eq!(
                self.git(&format!("diff --name-only {branch}~{round} {branch}"), ""),
                EDITED
            );
            assert_eq!(
                self.git(&format!("show {branch}:{EDITED}"), ""),
                format!("fn f0() {{\n{line}\n}}")
            );
            elapsed
        }
    }

    /// Everything from opening the repository on, as a bot that visits it once would do it.
    fn by_library(&self, branch: &str, diff: &str) {
        let address = format!("branch:{branch}").parse().unwrap();
        let engine = Engine::open(&self.folder).unwrap().at(&address).unwrap();
        engine.apply(&Request::parse(diff).unwrap()).unwrap();
    }

    #[cfg(feature = "cli")]
    fn by_command(&self, branch: &str, diff: &str) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gixedit"));
        command
            .args(["--json", "apply", "--target", &format!("branch:{branch}")])
            .current_dir(&self.folder);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(diff.as_bytes()).unwrap();
        assert!(child.wait().unwrap().success());
    }

    fn by_plumbing(&self, branch: &str, diff: &str) {
        self.git(&format!("read-tree {branch}"), "");
        self.git("apply --cached", diff);
        let tree = self.git("write-tree", "");
        let commit = self.git(&format!("commit-tree -m Edit -p {branch} {tree}"), "");
        self.git(&format!("update-ref refs/heads/{branch} {commit}"), "");
    }
}

fn text(file: usize) -> String {
    format!("fn f{file}() {{\nlet value = 0;\n}}\n")
}

fn main() {
    let names =
        ["branch_to_plumbing/library", "branch_to_plumbing/command", "branch_50000_to_5000"];
    if !names.into_iter().any(is_selected) {
        return;
    }
    let [small, large] =
        if is_measuring() { [5000, 50_000] } else { [50, 500] }.map(Repository::with);
    let mut plumbing = large.rounds("plumbing", Repository::by_plumbing);
    let mut library = large.rounds("library", Repository::by_library);
    print_ratio(names[0], 31, &mut library, &mut plumbing);
    #[cfg(feature = "cli")]
    print_ratio(names[1], 31, large.rounds("command", Repository::by_command), &mut plumbing);
    print_ratio(names[2], 101, &mut library, small.rounds("library", Repository::by_library));
}
