//! Finds the root, the top of the work tree and its git folder, from a current folder.

use std::path::{Component, Path, PathBuf};

use crate::error::refuse;
use crate::id::HashKind;
use crate::path::{STATE_FOLDER, TreePath, is_guarded};
use crate::{FileId, Result, ToolError};

/// All paths here are absolute and pass through no link.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub current: PathBuf,
    pub root: PathBuf,
    /// The top of the work tree: the root, or a folder above it.
    pub top: PathBuf,
    /// The work tree's own git folder, which for a linked one is not the common one.
    pub git_folder: Option<PathBuf>,
    /// A state folder that the host chose.
    state_folder: Option<PathBuf>,
}

impl Layout {
    /// A relative `root` starts at `current`.
    pub fn discover(current: &Path, root: Option<&Path>) -> Result<Self> {
        let current = real_folder(current)?;
        let root = root.map(|root| real_folder(&current.join(root))).transpose()?;
        let start = root.as_ref().unwrap_or(&current);
        let (top, git_folder) = match find_repository(start) {
            Some((top, git_folder)) => (top, Some(git_folder)),
            None => {
                let marked = start.ancestors().find(|folder| folder.join(STATE_FOLDER).is_dir());
                (marked.unwrap_or(start).to_owned(), None)
            }
        };
        let root = root.unwrap_or_else(|| top.clone());
        let mut below_top = root.strip_prefix(&top).unwrap_or(&root).components();
        if below_top.any(|name| is_guarded(&name.as_os_str().to_string_lossy())) {
            refuse!(
                Protected,
                "the root is inside a git or state folder, which no request may touch"
            );
        }
        Ok(Self { current, root, top, git_folder, state_folder: None })
    }

    /// `path` from the root, with `/` between its names, if it is inside the root and is UTF-8.
    pub fn relative(&self, path: &Path) -> Option<String> {
        with_slashes(path.strip_prefix(&self.root).ok()?)
    }

    pub fn root_from_top(&self) -> Option<TreePath> {
        with_slashes(self.root.strip_prefix(&self.top).ok()?)?.try_into().ok()
    }

    #[cfg(feature = "git")]
    pub fn current_from_top(&self) -> Option<TreePath> {
        with_slashes(self.current.strip_prefix(&self.top).ok()?)?.try_into().ok()
    }

    pub fn common_git_folder(&self) -> Option<PathBuf> {
        let own = self.git_folder.as_ref()?;
        let common = std::fs::read_to_string(own.join("commondir"));
        Some(common.map_or(own.clone(), |common| own.join(common.trim_end())))
    }

    /// In the repository's common git folder, with one for each linked work tree, or else at the
    /// top.
    pub fn usual_state_folder(&self) -> PathBuf {
        let Some(own) = &self.git_folder else { return self.top.join(STATE_FOLDER) };
        match self.common_git_folder().filter(|common| common != own).zip(own.file_name()) {
            Some((common, name)) => common.join("gixedit").join("worktrees").join(name),
            None => own.join("gixedit"),
        }
    }

    /// This work tree's part of `folder`, which several may share. It need not exist yet.
    pub fn keep_state_in(&mut self, folder: &Path) -> PathBuf {
        let folder = self.current.join(folder);
        let real = |above: &Path| {
            Some(std::fs::canonicalize(above).ok()?.join(folder.strip_prefix(above).ok()?))
        };
        let folder = folder.ancestors().find_map(real).unwrap_or_else(|| folder.clone());
        let own = folder.join(format!("gixedit-{}", self.top_id()));
        self.state_folder = Some(if folder == self.root { own.clone() } else { folder });
        own
    }

    /// A name for this work tree, for use outside it.
    pub fn top_id(&self) -> String {
        let id = FileId::of(HashKind::Sha1, self.top.as_os_str().as_encoded_bytes());
        format!("{:.16}", id.as_str())
    }

    /// The rest of `path`, which is absolute or starts `../`, from where it enters the root.
    ///
    /// It may get there through links, as a path below `/tmp` does on macOS. Its last name is never
    /// followed, since that may be a link which the request means itself.
    pub fn enter(&self, path: &str) -> Option<String> {
        let path = match path.strip_prefix("../") {
            Some(rest) => self.root.parent().unwrap_or(&self.root).join(rest),
            None => PathBuf::from(path),
        };
        self.relative(&path).or_else(|| {
            let names: Vec<Component<'_>> = path.components().collect();
            (1..names.len()).find_map(|count| {
                let folder = std::fs::canonicalize(PathBuf::from_iter(&names[..count])).ok()?;
                self.relative(&folder.join(PathBuf::from_iter(&names[count..])))
            })
        })
    }

    /// The git and state folders that lie in the root under a name that does not guard them.
    pub fn protected(&self) -> Vec<TreePath> {
        let folders = self.git_folder.iter().chain(&self.state_folder);
        folders.filter_map(|folder| self.relative(folder)?.try_into().ok()).collect()
    }
}

fn with_slashes(path: &Path) -> Option<String> {
    let names = path.components().map(|name| name.as_os_str().to_str());
    Some(names.collect::<Option<Vec<_>>>()?.join("/"))
}

fn real_folder(path: &Path) -> Result<PathBuf> {
    let real = std::fs::canonicalize(path)
        .map_err(|e| ToolError::io(format_args!("open {}", path.display()), &e))?;
    if !real.is_dir() {
        refuse!(NoFile, "{} is not a folder", path.display());
    }
    Ok(real)
}

/// The top of the work tree around `start`, and its git folder.
fn find_repository(start: &Path) -> Option<(PathBuf, PathBuf)> {
    start.ancestors().find_map(|top| {
        let dot_git = top.join(".git");
        let git_folder = match std::fs::metadata(&dot_git).ok()?.is_dir() {
            true => dot_git,
            false => {
                top.join(std::fs::read_to_string(dot_git).ok()?.strip_prefix("gitdir:")?.trim())
            }
        };
        #[cfg(feature = "git")]
        let is_repository = gix::discover::is_git(&top.join(".git")).is_ok();
        #[cfg(not(feature = "git"))]
        let is_repository = git_folder.join("HEAD").is_file();
        is_repository.then(|| Some((top.to_owned(), std::fs::canonicalize(git_folder).ok()?)))?
    })
}
