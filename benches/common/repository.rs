//! A scratch repository, and the programs that run in it.

use std::ffi::OsStr;
use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;
use std::process::{Command, Stdio};

pub struct Repository {
    folder: tempfile::TempDir,
}

impl Repository {
    /// `options` are for `git init`.
    pub fn init(options: &str) -> Self {
        let repository = Self { folder: tempfile::tempdir().unwrap() };
        repository.git(&format!("init -q -b main {options}"), "");
        repository.git("config user.name Bench", "");
        repository.git("config user.email bench@example.invalid", "");
        repository.git("config commit.gpgSign false", "");
        repository
    }

    pub fn top(&self) -> &Path {
        self.folder.path()
    }

    /// Packs a commit of numbered files on `branch`, which unless it is `main` starts there. A
    /// folder has 50 files, and the one above it 32 folders.
    pub fn import(&self, branch: &str, files: impl Iterator<Item = (usize, String)>) {
        let mut stream = format!(
            "commit refs/heads/{branch}\ncommitter B <b@example.invalid> 0 +0000\ndata 0\n"
        );
        stream.extend((branch != "main").then_some("from refs/heads/main^0\n"));
        for (n, text) in files {
            let path = format!("d{}/d{}/f{}.rs", n / 1600, n / 50 % 32, n % 50);
            write!(stream, "M 100644 inline {path}\ndata {}\n{text}", text.len()).unwrap();
        }
        self.git("fast-import --quiet", &stream);
    }

    pub fn git(&self, command: &str, stdin: &str) -> String {
        self.run("git", &command.split_whitespace().collect::<Vec<_>>(), stdin)
    }

    /// Gives what the program prints. It must read all its input before it prints much.
    pub fn run(&self, program: &str, arguments: &[impl AsRef<OsStr>], stdin: &str) -> String {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.folder);
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{command:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }
}
