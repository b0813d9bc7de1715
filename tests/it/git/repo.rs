//! A scratch repository, and all that git can tell of it.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Deref;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

use crate::support::{Scratch, Snapshot, feed};

/// With these, git and gixedit make the very same commits and reflog lines.
const IDENTITY: [(&str, &str); 8] = [
    ("GIT_AUTHOR_NAME", "Test"),
    ("GIT_AUTHOR_EMAIL", "test@example.invalid"),
    ("GIT_AUTHOR_DATE", "1700000000 +0100"),
    ("GIT_COMMITTER_NAME", "Test"),
    ("GIT_COMMITTER_EMAIL", "test@example.invalid"),
    ("GIT_COMMITTER_DATE", "1700000000 +0100"),
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
];

pub struct Repo(pub Scratch);

impl Deref for Repo {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

#[derive(Debug, PartialEq)]
pub struct Observed {
    pub files: Snapshot,
    pub folders: Vec<String>,
    pub entries: String,
    pub status: String,
    /// `HEAD`, loose branches, the config and the files of an unfinished merge.
    pub git_files: BTreeMap<String, String>,
    pub reflogs: BTreeMap<String, String>,
}

impl Repo {
    pub fn init(options: &[&str]) -> Self {
        let repo = Self(Scratch::new());
        repo.git(&[&["init", "-q", "-b", "main", "--template="], options].concat());
        repo
    }

    /// `main` has `f` and `same`; `other` changes `f` and adds `d/new`.
    pub fn with_two_branches() -> Self {
        let repo = Self::init(&[]);
        repo.commit(&[("f", "main\n"), ("same", "same\n")]);
        repo.git(&["checkout", "-qb", "other"]);
        repo.commit(&[("f", "other\n"), ("d/new", "new\n")]);
        repo.git(&["checkout", "-q", "main"]);
        repo
    }

    pub fn commit(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, text)| self.write(path, text));
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "Change files"]);
    }

    pub fn git_command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.args(args).current_dir(&self.root).envs(IDENTITY);
        command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TEST_FSYNC", "0").env("LC_ALL", "C");
        command
    }

    pub fn try_git(&self, args: &[&str], stdin: &[u8]) -> Output {
        feed(&mut self.git_command(args), stdin)
    }

    pub fn git_with(&self, args: &[&str], stdin: &[u8]) -> String {
        let output = self.try_git(args, stdin);
        assert!(output.status.success(), "git {args:?}: {output:?}");
        String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned()
    }

    pub fn git(&self, args: &[&str]) -> String {
        self.git_with(args, b"")
    }

    /// With an empty `PATH`, unless it is to run hooks.
    pub fn gixedit_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(&[&["--json"], args].concat());
        let path = std::env::var_os("PATH").filter(|_| args.contains(&"--hooks"));
        command.envs(IDENTITY).env("PATH", path.unwrap_or_default());
        command
    }

    pub fn gixedit(&self, args: &[&str]) -> Result<Value, Value> {
        reply_of(&mut self.gixedit_command(args))
    }

    pub fn done(&self, args: &[&str]) -> Value {
        self.gixedit(args).unwrap()
    }

    /// The error, after checking its reason and that nothing changed.
    pub fn refused(&self, args: &[&str], reason: &str) -> Value {
        let before = self.observe();
        let error = self.gixedit(args).unwrap_err();
        assert_eq!(error["data"]["reason"], reason, "{error}");
        self.observe().assert_is(&before);
        error
    }

    pub fn status(&self) -> String {
        self.git(&["status", "--porcelain"])
    }

    pub fn observe(&self) -> Observed {
        let text = |args| String::from_utf8_lossy(&self.try_git(args, b"").stdout).into_owned();
        let (mut git_files, mut reflogs, git) =
            (BTreeMap::new(), BTreeMap::new(), self.root.join(".git"));
        for path in paths_below(&git, &["objects", "gixedit", "modules"]) {
            let is_kept = !path.ends_with("index")
                && !path.starts_with("sharedindex")
                && path != "COMMIT_EDITMSG";
            if let Some(content) = fs::read_to_string(git.join(&path)).ok().filter(|_| is_kept) {
                if path.contains("logs/") { &mut reflogs } else { &mut git_files }
                    .insert(path, content);
            }
        }
        let is_folder =
            |path: &String| fs::symlink_metadata(self.root.join(path)).unwrap().is_dir();
        Observed {
            files: self.snapshot(),
            folders: paths_below(&self.root, &[".git"]).into_iter().filter(is_folder).collect(),
            entries: text(&["ls-files", "--stage", "-v"]),
            status: text(&["status", "--porcelain", "-z"]),
            git_files,
            reflogs,
        }
    }
}

impl Observed {
    /// Like `assert_eq!`, but shows only the lines that differ.
    #[track_caller]
    pub fn assert_is(&self, expected: &Self) {
        let [own, other] = [self, expected].map(|all| format!("{all:#?}").replace("\\n", "\n"));
        let only = |a: &str, b: &str| {
            a.lines().filter(|line| !b.lines().any(|l| l == *line)).collect::<Vec<_>>().join("\n")
        };
        assert!(self == expected, "has:\n{}\nlacks:\n{}", only(&own, &other), only(&other, &own));
    }

    /// An undo adds to the reflogs, like any other change.
    pub fn without_reflogs(self) -> Self {
        Self { reflogs: BTreeMap::new(), ..self }
    }
}

pub fn reply_of(command: &mut Command) -> Result<Value, Value> {
    let output = feed(command, b"");
    let reply = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    if output.status.success() { Ok(reply) } else { Err(reply) }
}

fn paths_below(top: &Path, skipped: &[&str]) -> Vec<String> {
    let (mut paths, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(top.join(&folder)).into_iter().flatten().map(Result::unwrap) {
            let name = entry.file_name().to_string_lossy().into_owned();
            if !skipped.contains(&name.as_str()) {
                folders.extend(
                    entry.file_type().unwrap().is_dir().then(|| format!("{folder}{name}/")),
                );
                paths.push(format!("{folder}{name}"));
            }
        }
    }
    paths.sort();
    paths
}

/// `git status --porcelain -z` from gixedit's reply.
pub fn porcelain(status: &Value) -> String {
    let line = |file: &Value| {
        let [x, y, path, from] = ["index_status", "worktree_status", "path", "original_path"]
            .map(|field| file[field].as_str());
        format!(
            "{}{} {}\0{}",
            x.unwrap(),
            y.unwrap(),
            path.unwrap(),
            from.map_or(String::new(), |from| format!("{from}\0"))
        )
    };
    status["files"].as_array().unwrap().iter().map(line).collect()
}
