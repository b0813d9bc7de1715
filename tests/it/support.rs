//! Scratch folders, and the programs that tests run in them.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

/// What is at a path: a file's permission bits and bytes, or a link's target.
#[derive(Clone, PartialEq, Eq)]
pub enum Node {
    File(u32, Vec<u8>),
    Link(PathBuf),
}

impl std::fmt::Debug for Node {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::File(mode, bytes) => write!(f, "{mode:o} \"{}\"", bytes.escape_ascii()),
            Self::Link(target) => write!(f, "-> {}", target.display()),
        }
    }
}

pub type Snapshot = BTreeMap<String, Node>;

/// An empty folder `root` inside a temporary one, so that there is an outside to protect.
pub struct Scratch {
    pub root: PathBuf,
    outer: tempfile::TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().canonicalize().unwrap().join("root");
        fs::create_dir(&root).unwrap();
        Self { root, outer }
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self::new();
        files.iter().for_each(|(path, text)| scratch.write(path, text));
        scratch
    }

    pub fn repository(files: &[(&str, &str)]) -> Self {
        let scratch = Self::with(files);
        scratch.git(&["init", "-q", "-b", "main"]);
        scratch
    }

    pub fn put(&self, path: &str, node: &Node) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match node {
            Node::Link(target) => symlink(target, path).unwrap(),
            Node::File(mode, bytes) => {
                fs::write(&path, bytes).unwrap();
                set_mode(&path, *mode);
            }
        }
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        self.put(path, &Node::File(0o644, bytes.as_ref().to_vec()));
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Every file and link, outside the root too, but not in git or state folders.
    pub fn snapshot(&self) -> Snapshot {
        let mut snapshot = Snapshot::new();
        let mut folders = vec![(self.outer.path().to_owned(), "../".to_owned())];
        while let Some((folder, prefix)) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let (name, metadata) =
                    (entry.file_name().into_string().unwrap(), entry.metadata().unwrap());
                let path = format!("{prefix}{name}");
                if metadata.is_symlink() {
                    snapshot.insert(path, Node::Link(fs::read_link(entry.path()).unwrap()));
                } else if metadata.is_file() {
                    let mode = mode_of(&metadata);
                    snapshot.insert(path, Node::File(mode, fs::read(entry.path()).unwrap()));
                } else if metadata.is_dir() && name != ".git" && name != ".gixedit" {
                    folders.push((
                        entry.path(),
                        if path == "../root" { String::new() } else { path + "/" },
                    ));
                }
            }
        }
        snapshot
    }

    /// The binary, ready to run in the root.
    #[cfg(feature = "cli")]
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gixedit"));
        command.args(args).current_dir(&self.root).env_clear();
        command
    }

    #[cfg(feature = "cli")]
    pub fn run(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Output {
        feed(&mut self.command(args), stdin.as_ref())
    }

    /// The exit status and the one JSON object that the binary prints.
    #[cfg(feature = "cli")]
    pub fn json(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> (i32, Value) {
        let output = self.run(&[&["--json"], args].concat(), stdin);
        let reply = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("no JSON: {output:?}"));
        (output.status.code().unwrap(), reply)
    }

    /// What the binary would answer to a plain `apply`.
    #[cfg(not(feature = "cli"))]
    pub fn json(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> (i32, Value) {
        assert_eq!(args, ["apply"]);
        let engine = gixedit::Engine::open(&self.root).unwrap();
        match gixedit::Request::parse(stdin).and_then(|request| engine.apply(&request)) {
            Ok(receipt) => (0, serde_json::json!(receipt)),
            Err(error) => {
                let reply = serde_json::json!(error);
                (crate::cases::status_for(&reply["type"]).unwrap_or(1), reply)
            }
        }
    }

    pub fn git(&self, args: &[&str]) -> Vec<u8> {
        git(&self.root, args, b"")
    }
}

#[cfg(unix)]
fn mode_of(metadata: &fs::Metadata) -> u32 {
    metadata.permissions().mode() & 0o777
}

#[cfg(windows)]
fn mode_of(metadata: &fs::Metadata) -> u32 {
    if metadata.permissions().readonly() { 0o444 } else { 0o644 }
}

fn set_mode(path: &Path, mode: u32) {
    let mut permissions = fs::metadata(path).unwrap().permissions();
    #[cfg(unix)]
    permissions.set_mode(mode);
    #[cfg(windows)]
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions).unwrap();
}

/// Runs git with no user's settings, and gives what it prints.
pub fn git(folder: &Path, args: &[&str], stdin: &[u8]) -> Vec<u8> {
    let mut command = Command::new("git");
    command
        .current_dir(folder)
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1");
    command.args([
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "safe.directory=*",
    ]);
    let output = feed(command.args(args), stdin);
    assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

pub fn feed(command: &mut Command, stdin: &[u8]) -> Output {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut pipe = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        // The program may exit without reading its input.
        scope.spawn(move || pipe.write_all(stdin).ok());
        child.wait_with_output().unwrap()
    })
}

pub fn project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files below `folder`, sorted.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).unwrap().map(Result::unwrap).collect();
    entries.sort_by_key(fs::DirEntry::path);
    let files = entries.iter().flat_map(|entry| match entry.file_type().unwrap() {
        kind if kind.is_dir() => files_below(&entry.path()),
        kind => Vec::from_iter(kind.is_file().then(|| entry.path())),
    });
    files.collect()
}

pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}
