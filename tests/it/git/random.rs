//! Random repositories with random local changes. Few names and texts make many collisions.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use fastrand::Rng;

use super::repo::Repo;
use crate::support::Node;

const NAMES: [&str; 5] = ["a", "b", "a.b", "c.txt", "é x"];
const IGNORED: [&str; 4] = ["b\n", "*.txt\n", "a/\n", "/a.b\n!c.txt\n"];
const ATTRIBUTES: [&str; 4] =
    ["*.txt text eol=crlf\n", "* text=auto\n", "b eol=crlf\n", "a.b -text\n"];

/// For each path, git's mode and the content.
type Tree = BTreeMap<String, (&'static str, String)>;

pub struct Scene {
    pub repo: Repo,
    pub rng: Rng,
    /// Every path that a commit or a local change has.
    pub paths: Vec<String>,
    /// What was done, for a failure's message.
    pub story: String,
}

impl Scene {
    /// The same seed builds the same scene.
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let is_sha256 = rng.u8(..12) == 0;
        let repo = Repo::init(if is_sha256 { &["--object-format=sha256"] } else { &[] });
        let mut scene = Self { repo, rng, paths: Vec::new(), story: String::new() };
        scene.import_history(if is_sha256 { 64 } else { 40 });
        scene.configure();
        for _ in 0..scene.rng.u8(..6) {
            scene.change_something();
        }
        scene
    }

    pub fn one_in(&mut self, n: u8) -> bool {
        self.rng.u8(..n) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn some_path(&mut self) -> String {
        if !self.paths.is_empty() && !self.one_in(4) {
            return self.paths[self.rng.usize(..self.paths.len())].clone();
        }
        let names: Vec<_> = (0..self.pick(&[1, 1, 2, 2, 3])).map(|_| self.pick(&NAMES)).collect();
        self.paths.push(names.join("/"));
        names.join("/")
    }

    /// Texts of one size that are alike to different degrees, for renames to be found among them.
    fn some_text(&mut self) -> String {
        let (own, lines, end) =
            (self.rng.u8(..3), self.pick(&[1, 2, 4]), self.pick(&["\n", "\n", "\n", "\r\n"]));
        let line = |at: u8| {
            if at < lines {
                format!("line {at} of {own}{end}")
            } else {
                format!("common line{end}")
            }
        };
        if self.one_in(15) { String::new() } else { (0..self.pick(&[4, 4, 5])).map(line).collect() }
    }

    fn vary(&mut self, tree: &mut Tree, id_digits: usize) {
        let (path, file) = match self.rng.u8(..24) {
            0 => (".gitignore".to_owned(), ("100644", self.pick(&IGNORED).to_owned())),
            1 => (".gitattributes".to_owned(), ("100644", self.pick(&ATTRIBUTES).to_owned())),
            2 | 3 => (self.some_path(), ("120000", self.pick(&["a", "b", "nowhere"]).to_owned())),
            4 => (self.some_path(), ("160000", self.pick(&["1", "2"]).repeat(id_digits))),
            5 | 6 => (self.some_path(), ("100755", self.some_text())),
            7..=10 => return drop(tree.remove(&self.some_path())),
            _ => (self.some_path(), ("100644", self.some_text())),
        };
        let is_in = |a: &str, b: &str| a.starts_with(&format!("{b}/"));
        tree.retain(|other, _| !is_in(other, &path) && !is_in(&path, other));
        tree.insert(path, file);
    }

    fn import_history(&mut self, id_digits: usize) {
        let (mut stream, mut tree) = (String::new(), Tree::new());
        for (mark, name) in ["heads/main", "heads/other", "remotes/origin/far"].iter().enumerate() {
            (0..self.rng.u8(1..if mark == 0 { 14 } else { 6 }))
                .for_each(|_| self.vary(&mut tree, id_digits));
            writeln!(self.story, "{name}: {tree:?}").unwrap();
            let who = "Test <test@example.invalid> 1700000000 +0100";
            write!(
                stream,
                "commit refs/{name}\nmark :{}\ncommitter {who}\ndata 2\nc{mark}\n",
                mark + 1
            )
            .unwrap();
            stream.extend((mark > 0).then(|| format!("from :{mark}\ndeleteall\n")));
            for (path, (mode, text)) in &tree {
                match *mode {
                    "160000" => writeln!(stream, "M {mode} {text} {path}"),
                    _ => writeln!(stream, "M {mode} inline {path}\ndata {}\n{text}", text.len()),
                }
                .unwrap();
            }
        }
        stream +=
            "tag v1\nfrom :2\ntagger Test <test@example.invalid> 1700000000 +0100\ndata 2\nv1\n";
        self.repo.git_with(&["fast-import", "--quiet"], stream.as_bytes());
    }

    fn configure(&mut self) {
        let mut config =
            "[remote \"origin\"]\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n".to_owned();
        for (odds, setting) in [
            (10, "[core]\n\tautocrlf = true\n"),
            (15, "[core]\n\tfileMode = false\n"),
            (6, "[status]\n\tshowUntrackedFiles = all\n"),
            (25, "[core]\n\tsymlinks = false\n"),
            (8, "[index]\n\tversion = 4\n"),
            (20, "[core]\n\tsplitIndex = true\n"),
            (4, "[branch \"other\"]\n\tremote = origin\n\tmerge = refs/heads/far\n"),
        ] {
            config.extend(self.one_in(odds).then_some(setting));
        }
        writeln!(self.story, "{config:?}").unwrap();
        self.repo.write(".git/config", self.repo.read(".git/config") + &config);
        if self.one_in(10) {
            self.repo.write(".git/info/exclude", IGNORED[self.rng.usize(..IGNORED.len())]);
            writeln!(self.story, "exclude {:?}", self.repo.read(".git/info/exclude")).unwrap();
        }
        match self.rng.u8(..30) {
            0 => {}
            1 => self.git(&["symbolic-ref", "HEAD", "refs/heads/unborn"]),
            2..=4 => self.git(&["checkout", "-qf", "main~0"]),
            5..=12 => self.git(&["checkout", "-qf", "other"]),
            _ => self.git(&["reset", "-q", "--hard"]),
        }
        match self.rng.u8(..40) {
            0 => self.git(&["sparse-checkout", "set", "a"]),
            1 => self.git(&["sparse-checkout", "set", "--sparse-index", "b"]),
            2 => self.git(&["sparse-checkout", "set", "--no-cone", "/*", "!*.txt", "!/a/"]),
            3..=10 => self.git(&["pack-refs", "--all"]),
            11 | 12 => {
                self.repo.write(".git/MERGE_HEAD", self.repo.git(&["rev-parse", "other"]) + "\n")
            }
            _ => {}
        }
    }

    /// It may fail, which only makes another scene.
    fn git(&mut self, args: &[&str]) {
        writeln!(self.story, "git {args:?}").unwrap();
        self.repo.try_git(args, b"");
    }

    fn change_something(&mut self) {
        let path = self.some_path();
        match self.rng.u8(..22) {
            0..=6 => {
                let node =
                    Node::File(self.pick(&[0o644, 0o644, 0o644, 0o755]), self.some_text().into());
                self.put(&path, Some(node));
            }
            7 => {
                let node = Node::Link(self.pick(&["a", "b", "nowhere"]).into());
                self.put(&path, Some(node));
            }
            8..=10 => self.put(&path, None),
            11 => self.git(&["rm", "-q", "--cached", "-r", "-f", "--", &path]),
            12 => self.git(&["checkout", "-q", "other", "--", &path]),
            13 => {
                let to = self.some_path();
                self.git(&["mv", "--", &path, &to]);
            }
            14 => {
                let flag = self.pick(&["--assume-unchanged", "--skip-worktree"]);
                self.git(&["update-index", flag, "--", &path]);
            }
            15 if self.one_in(2) => self.put_in_conflict(&path),
            16 => {
                self.put(&path, None);
                writeln!(self.story, "folder {path}").unwrap();
                fs::create_dir_all(self.repo.root.join(&path)).unwrap();
            }
            _ => {
                let node = Node::File(0o644, self.some_text().into());
                self.put(&path, Some(node));
                let how = self.pick(&["-f", "-f", "-f", "-fN"]);
                self.git(&["add", how, "--", &path]);
            }
        }
    }

    /// Replaces whatever is at `path` or in the way of it.
    fn put(&mut self, path: &str, node: Option<Node>) {
        writeln!(self.story, "put {path} {node:?}").unwrap();
        for (end, _) in path.match_indices('/').chain([(path.len(), "")]) {
            let native = self.repo.root.join(&path[..end]);
            match fs::symlink_metadata(&native) {
                Ok(found) if !found.is_dir() => fs::remove_file(native).unwrap(),
                Ok(_) if end == path.len() => fs::remove_dir_all(native).unwrap(),
                _ => {}
            }
        }
        node.inspect(|node| self.repo.put(path, node));
    }

    fn put_in_conflict(&mut self, path: &str) {
        let stages = self.rng.u8(1..8);
        writeln!(self.story, "conflict {path} {stages:03b}").unwrap();
        let id = self.repo.git_with(&["hash-object", "-w", "--stdin"], b"side\n");
        let mut info = format!("0 {}\t{path}\n", "0".repeat(id.len()));
        info.extend(
            (1..=3)
                .filter(|n| stages << 1 >> n & 1 == 1)
                .map(|n| format!("100644 {id} {n}\t{path}\n")),
        );
        // No merge leaves a conflict below a file, or at a folder.
        let is_near = |other: &str| {
            other.starts_with(&format!("{path}/")) || path.starts_with(&format!("{other}/"))
        };
        if !self.paths.iter().any(|other| is_near(other)) {
            self.repo.git_with(&["update-index", "--index-info"], info.as_bytes());
            // Git would hide a deleted file that resembles the conflicted one.
            self.git(&["config", "status.renames", "false"]);
        }
    }
}
