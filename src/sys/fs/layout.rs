//! Finds the root, the top of the work tree and its git folder, from a current folder.

use std::path::{Component, Path, PathBuf};

use super::state::marks_the_top;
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
    /// A folder that the host chose for the state of this work tree and of others.
    state_home: Option<PathBuf>,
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
                let marked = start.ancestors().find(|folder| marks_the_top(folder));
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
        Ok(Self { current, root, top, git_folder, state_home: None })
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
        self.git_folder.as_deref().map(common_folder)
    }

    /// Where the state is unless the host chooses a folder.
    pub fn usual_state_folder(&self) -> PathBuf {
        usual_state_folder(&self.top, self.git_folder.as_deref())
    }

    /// Keeps the state in `folder`, which several work trees may share. It need not exist yet.
    pub fn keep_state_in(&mut self, folder: &Path) {
        let folder = self.current.join(folder);
        let real = |above: &Path| {
            Some(std::fs::canonicalize(above).ok()?.join(folder.strip_prefix(above).ok()?))
        };
        self.state_home = Some(folder.ancestors().find_map(real).unwrap_or_else(|| folder.clone()));
    }

    /// The part of the host's chosen folder that is for the work tree at `top`.
    pub fn chosen_state_folder(&self, top: &Path) -> Option<PathBuf> {
        let home = self.state_home.as_ref()?;
        let id = FileId::of(HashKind::Sha1, top.as_os_str().as_encoded_bytes());
        Some(home.join(format!("gixedit-{:.16}", id.as_str())))
    }

    /// The state folders that exist for a work tree at `top`, if there is one.
    pub fn state_folders_at(&self, top: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        let usual = usual_state_folder(top, git_folder_in(top).as_deref());
        [usual].into_iter().chain(self.chosen_state_folder(top)).filter(|folder| folder.is_dir())
    }

    /// The folders above the top, nearest first, from which a request could reach this work tree.
    pub fn outer_folders(&self) -> impl Iterator<Item = &Path> {
        let is_open = |folder: &&Path| {
            folder.file_name().is_none_or(|name| !is_guarded(&name.to_string_lossy()))
        };
        self.top.ancestors().skip(1).take_while(is_open)
    }

    /// The top as a path from `outer`, which is above it.
    pub fn top_from(&self, outer: &Path) -> Option<TreePath> {
        with_slashes(self.top.strip_prefix(outer).ok()?)?.try_into().ok()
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
        let home = self.state_home.clone().filter(|home| *home != self.root);
        let state = home.or_else(|| self.chosen_state_folder(&self.top));
        let folders = self.git_folder.iter().chain(&state);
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
        let git_folder = git_folder_in(top)?;
        #[cfg(feature = "git")]
        let is_repository = gix::discover::is_git(&top.join(".git")).is_ok();
        #[cfg(not(feature = "git"))]
        let is_repository = git_folder.join("HEAD").is_file();
        is_repository.then(|| Some((top.to_owned(), std::fs::canonicalize(git_folder).ok()?)))?
    })
}

/// The folder that the `.git` in `top` is, or points at.
fn git_folder_in(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    if std::fs::metadata(&dot_git).ok()?.is_dir() {
        return Some(dot_git);
    }
    Some(top.join(std::fs::read_to_string(dot_git).ok()?.strip_prefix("gitdir:")?.trim()))
}

fn common_folder(git_folder: &Path) -> PathBuf {
    let common = std::fs::read_to_string(git_folder.join("commondir"));
    common.map_or(git_folder.to_owned(), |common| git_folder.join(common.trim_end()))
}

/// In the repository's common git folder, with one for each linked work tree, or else at the top.
fn usual_state_folder(top: &Path, git_folder: Option<&Path>) -> PathBuf {
    let Some(own) = git_folder else { return top.join(STATE_FOLDER) };
    match (common_folder(own), own.file_name()) {
        (common, Some(name)) if common != own => {
            common.join("gixedit").join("worktrees").join(name)
        }
        _ => own.join("gixedit"),
    }
}
