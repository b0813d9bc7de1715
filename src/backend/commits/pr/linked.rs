//! The linked work tree of a `pr:` target, laid out as `git worktree add` does it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::id::HashKind;
use crate::{FileId, Result, ToolError};

pub(super) struct Linked {
    /// Its own git folder, whose name says that it is this branch's.
    pub git_folder: PathBuf,
    /// Where it is made: in the state folder, which no `git status` looks into.
    usual_top: PathBuf,
}

impl Linked {
    pub fn of(common: &Path, branch: &str) -> Self {
        let readable =
            branch.chars().take(40).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' });
        let hash = FileId::of(HashKind::Sha1, branch.as_bytes());
        let name = format!("{}-{:.8}", readable.collect::<String>(), hash.as_str());
        Self {
            git_folder: common.join("worktrees").join(format!("gixedit-{name}")),
            usual_top: common.join("gixedit").join("pr").join(name),
        }
    }

    /// The folder that holds the work trees of all `pr:` targets.
    pub fn home(&self) -> &Path {
        self.usual_top.parent().unwrap_or(&self.usual_top)
    }

    /// Where it is, if it has been filled. `git worktree move` may have taken it elsewhere.
    pub fn top(&self) -> Option<PathBuf> {
        let dot_git = fs::read_to_string(self.git_folder.join("gitdir")).ok()?;
        let dot_git = self.git_folder.join(dot_git.trim_end());
        let is_whole = dot_git.is_file() && self.git_folder.join("index").is_file();
        is_whole.then(|| fs::canonicalize(dot_git.parent()?).ok())?
    }

    /// The full name of the branch that it is on, unless `HEAD` is detached.
    pub fn branch(&self) -> Option<String> {
        let head = fs::read_to_string(self.git_folder.join("HEAD")).ok()?;
        Some(head.strip_prefix("ref: ")?.trim_end().to_owned())
    }

    /// Whether someone is in the middle of a rebase, a merge or the like there.
    pub fn is_busy(&self) -> bool {
        let signs = [
            "rebase-merge",
            "rebase-apply",
            "BISECT_START",
            "MERGE_HEAD",
            "CHERRY_PICK_HEAD",
            "REVERT_HEAD",
        ];
        signs.iter().any(|name| self.git_folder.join(name).exists())
    }

    /// Makes it known to git, detached at `commit` and with no files, and gives its top.
    ///
    /// This also takes over what a killed process or a deleted folder has left.
    pub fn register(&self, commit: &str) -> Result<&Path> {
        let (git_folder, dot_git) = (&self.git_folder, self.usual_top.join(".git"));
        let register = || {
            fs::create_dir_all(git_folder)?;
            fs::create_dir_all(&self.usual_top)?;
            if git_folder.join("index").exists() {
                fs::remove_file(git_folder.join("index"))?;
            }
            fs::write(git_folder.join("commondir"), "../..\n")?;
            fs::write(git_folder.join("HEAD"), format!("{commit}\n"))?;
            fs::write(&dot_git, line("gitdir: ", git_folder))?;
            fs::write(git_folder.join("gitdir"), line("", &dot_git))
        };
        register()
            .map_err(|error: io::Error| ToolError::io("make the linked work tree", &error))?;
        Ok(&self.usual_top)
    }

    /// Takes [`register`](Self::register) back. A folder that holds files stays.
    pub fn unregister(&self) {
        let _ = fs::remove_dir_all(&self.git_folder);
        let _ = fs::remove_file(self.usual_top.join(".git"));
        let _ = fs::remove_dir(&self.usual_top);
    }
}

/// Git reads neither the backslashes nor the `\\?\` of a Windows path.
fn line(start: &str, path: &Path) -> Vec<u8> {
    let path = path.as_os_str().as_encoded_bytes();
    let path = path.strip_prefix(br"\\?\").unwrap_or(path).iter();
    let path = path.map(|&byte| if cfg!(windows) && byte == b'\\' { b'/' } else { byte });
    start.bytes().chain(path).chain([b'\n']).collect()
}
