//! One edit committed to a branch: against git's plumbing, and as the repository grows.

#![allow(clippy::unwrap_used, missing_docs, reason = "a wrong answer should stop the run")]

mod common;

use std::time::Duration;

use gixedit::{Engine, Request};

use common::{Repository, is_measuring, is_selected, print_ratio, timed};

const EDITED: &str = "d0/d0/f0.rs";

impl Repository {
    fn with(files: usize) -> Self {
        let repository = Self::init("--bare");
        repository.import("main", (0..files).map(|n| (n, text(n))));
        repository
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
        let engine = Engine::open(self.top()).unwrap().at(&address).unwrap();
        engine.apply(&Request::parse(diff).unwrap()).unwrap();
    }

    #[cfg(feature = "cli")]
    fn by_command(&self, branch: &str, diff: &str) {
        let target = format!("branch:{branch}");
        self.run(common::GIXEDIT, &["--json", "apply", "--target", &target], diff);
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
