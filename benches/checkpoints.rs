//! `gixedit checkpoint` on 50,000 files against a shadow repository, and as the history grows.

#![allow(clippy::unwrap_used, missing_docs, reason = "a wrong answer should stop the run")]

mod common;

use std::fs;
use std::time::Duration;

use common::{GIXEDIT, Repository, is_measuring, is_selected, medians, source, timed};

const CHANGED: usize = 10;

/// A clean repository, and the two ways to record its files.
struct Project {
    repository: Repository,
    files: usize,
    /// Holds the shadow repositories and the state folders.
    outside: tempfile::TempDir,
}

impl Project {
    fn new(files: usize) -> Self {
        let (repository, text) = (Repository::init(""), source(1500, ""));
        repository.import("main", (0..files).map(|n| (n, format!("// {n}\n{text}"))));
        repository.git("reset -q --hard", "");
        // Neither side trusts the time of a file that is as new as the index.
        std::thread::sleep(Duration::from_millis(1100));
        repository.git("update-index --refresh --force-write-index", "");
        Self { repository, files, outside: tempfile::tempdir().unwrap() }
    }

    fn folder(&self, name: &str) -> String {
        self.outside.path().join(name).to_str().unwrap().to_owned()
    }

    fn gixedit(&self, state: &str, arguments: &[&str]) -> String {
        let global = ["--state-dir", &self.folder(state)];
        self.repository.run(GIXEDIT, &[&global, arguments].concat(), "")
    }

    fn checkpoint(&self, state: &str) -> String {
        self.gixedit(state, &["checkpoint"])
    }

    fn shadow_git(&self, name: &str, arguments: &[&str]) -> String {
        let global = ["--git-dir", &self.folder(name), "--work-tree", "."];
        self.repository.run("git", &[&global, arguments].concat(), "")
    }

    fn shadow(&self, name: &str) -> String {
        self.shadow_git(name, &["add", "-A"]);
        self.shadow_git(name, &["write-tree"])
    }

    /// Gives each of a few files, in as many folders, a text that it never had.
    fn change(&self) {
        for part in 0..CHANGED {
            let n = part * (self.files / CHANGED) + fastrand::usize(..self.files / CHANGED);
            let path = format!("d{}/d{}/f{}.rs", n / 1600, n / 50 % 32, n % 50);
            let path = self.repository.top().join(path);
            let text = fs::read_to_string(&path).unwrap();
            fs::write(path, format!("{text}// {}\n", fastrand::u64(..))).unwrap();
        }
    }

    /// Times a checkpoint after a change, and checks that it holds just that change.
    fn later_checkpoint(&self, state: &str) -> Duration {
        let (before, mut after) = (self.checkpoint(state), String::new());
        self.change();
        let elapsed = timed(|| after = self.checkpoint(state));
        let diff = self.gixedit(state, &["diff", &before, &after]);
        assert_eq!(diff.matches("diff --git").count(), CHANGED);
        elapsed
    }

    fn later_shadow(&self, name: &str) -> Duration {
        let (before, mut after) = (self.shadow(name), String::new());
        self.change();
        let elapsed = timed(|| after = self.shadow(name));
        let names = self.shadow_git(name, &["diff", "--name-only", &before, &after]);
        assert_eq!(names.lines().count(), CHANGED);
        elapsed
    }

    fn stored(&self, state: &str) -> u64 {
        let inside = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let files = inside(self.outside.path().join(state)).flat_map(inside);
        files.map(|file| file.metadata().unwrap().len()).sum()
    }
}

fn print_speed(name: &str, target: f64, [ours, shadow]: [Duration; 2]) {
    let speed = shadow.div_duration_f64(ours);
    println!("{name}: {speed:.2} times as fast ({ours:.2?} against {shadow:.2?}; target {target})");
}

fn print_growth(name: &str, target: f64, [large, small]: [Duration; 2]) {
    let growth = large.div_duration_f64(small);
    println!(
        "{name}: {growth:.2} times as long ({large:.2?} against {small:.2?}; target {target})"
    );
}

fn against_a_shadow_repository(project: &Project) {
    let tree = project.repository.git("rev-parse HEAD^{tree}", "");
    let (mut states, mut shadows) = (0.., 0..);
    let first = || {
        let state = format!("state{}", states.next().unwrap());
        timed(|| project.checkpoint(&state))
    };
    let first_shadow = || {
        let name = format!("shadow{}", shadows.next().unwrap());
        project.repository.run("git", &["init", "-q", "--bare", &project.folder(&name)], "");
        timed(|| assert_eq!(project.shadow(&name), tree))
    };
    print_speed("checkpoint/first", 20.0, medians(3, first, first_shadow));

    let before = project.stored("state0");
    project.checkpoint("state0");
    println!("checkpoint/unchanged: {} bytes (target 1000)", project.stored("state0") - before);

    let times =
        medians(21, || project.later_checkpoint("state0"), || project.later_shadow("shadow0"));
    print_speed("checkpoint/later", 1.5, times);
}

fn after_many_checkpoints(project: &Project, count: usize) {
    for _ in 0..count {
        project.change();
        project.checkpoint("many");
    }
    let edit = |state| {
        let new = format!("// {} ", fastrand::u64(..));
        timed(|| {
            project.gixedit(state, &["replace", "d0/d0/f0.rs", "// 0\n", &format!("{new}\n// 0\n")])
        })
    };
    let times =
        medians(21, || project.later_checkpoint("many"), || project.later_checkpoint("few"));
    print_growth("many_checkpoints/checkpoint", 1.1, times);
    print_growth("many_checkpoints/edit", 1.1, medians(101, || edit("many"), || edit("few")));
}

fn main() {
    let (files, many) = if is_measuring() { (50_000, 1000) } else { (200, 10) };
    if is_selected("checkpoint/") {
        against_a_shadow_repository(&Project::new(files));
    }
    if is_selected("many_checkpoints/") {
        after_many_checkpoints(&Project::new(files), many);
    }
}
