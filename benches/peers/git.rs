//! Checkout, status and search in a large repository, against git in a twin of it, and ripgrep.

use std::cell::LazyCell;
use std::time::{Duration, Instant};

use crate::common::{Repository, is_measuring, timed};
use crate::edits::gixedit;
use crate::table::{Goal, compare};

/// `few` changes every 500th file of `main`, and `all` changes each.
fn repository(files: usize) -> Repository {
    let repository = Repository::init("");
    for (branch, step) in [("main", 1), ("few", 500), ("all", 1)] {
        let text =
            |n: usize| format!("// File {n} on {branch}.\n") + &"fn filler() {}\n".repeat(n % 64);
        repository.import(branch, (0..files).step_by(step).map(|n| (n, text(n))));
    }
    repository.git("reset -q --hard", "");
    // Files that are as new as the index would have to be read, by either side.
    std::thread::sleep(Duration::from_millis(if is_measuring() { 1100 } else { 0 }));
    repository.git("status", "");
    repository
}

/// Goes back and forth between `main` and `branch`.
fn switching<'a>(
    repository: &'a Repository,
    program: &'a str,
    branch: &'a str,
) -> impl FnMut() -> Duration {
    repository.git("checkout -q main", "");
    let mut branches = [branch, "main"].into_iter().cycle();
    move || {
        let to = branches.next().unwrap();
        let quietly = if program == "git" { "-q" } else { "--json" };
        let elapsed = timed(|| repository.run(program, &["checkout", quietly, to], ""));
        assert_eq!(
            repository.git("--no-optional-locks status --porcelain -b", ""),
            format!("## {to}")
        );
        elapsed
    }
}

pub fn rows() {
    let files = if is_measuring() { 50_000 } else { 1000 };
    let twins = LazyCell::new(|| [(); 2].map(|()| repository(files)));
    let sides =
        |branch| (switching(&twins[0], gixedit(), branch), switching(&twins[1], "git", branch));
    compare("Status of 50,000 files: `git status`", Goal::AsFast(1.0), 21, || {
        let status = |repository: &Repository, program: &str, option: &str, expected: &str| {
            std::fs::write(repository.top().join("d0/untracked"), "").unwrap();
            let (start, output) =
                (Instant::now(), repository.run(program, &["status", option], ""));
            let elapsed = start.elapsed();
            assert!(output.ends_with(expected), "{output}");
            std::fs::remove_file(repository.top().join("d0/untracked")).unwrap();
            elapsed
        };
        let [ours, theirs] = &*twins;
        let listed =
            r#""files":[{"path":"d0/untracked","index_status":"?","worktree_status":"?"}]}"#;
        (
            move || status(ours, gixedit(), "--json", listed),
            move || status(theirs, "git", "--porcelain", "?? d0/untracked"),
        )
    });
    if std::process::Command::new("rg").arg("--version").output().is_ok() {
        compare("Search of 50,000 files: ripgrep", Goal::AsLong(1.2), 15, || {
            let repository = &twins[0];
            repository.git("checkout -q main", "");
            let search = move |program: &str, arguments: &[&str]| {
                let (start, output) = (Instant::now(), repository.run(program, arguments, ""));
                let elapsed = start.elapsed();
                assert_eq!(output.lines().count(), files / 1000, "{output}");
                elapsed
            };
            (
                move || search(gixedit(), &["search", "777 on main"]),
                move || search("rg", &["--no-config", "-nF", "777 on main", "."]),
            )
        });
    }
    compare("Checkout of 100 of 50,000 files: `git checkout`", Goal::AsFast(3.5), 31, || {
        sides("few")
    });
    compare("Checkout of all 50,000 files: `git checkout`", Goal::AsFast(1.3), 3, || sides("all"));
}
