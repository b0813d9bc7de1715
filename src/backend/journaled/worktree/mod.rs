//! Files on disk, with the transaction that changes them and its recovery.

#[cfg(feature = "git")]
mod checkout;
mod cleanup;
mod edits;
mod git_folder;
#[cfg(feature = "git")]
mod index_lock;
#[cfg(feature = "git")]
mod landing;
mod recovery;
mod spelling;
mod steps;
mod swap;
mod temporary;
mod transaction;

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use super::storage::{Held, Sighted, Storage};
use crate::backend::Job;
use crate::error::refuse;
use crate::journal::Journal;
use crate::journal::git_record::GitIntent;
use crate::journal::record::Record;
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::reserve::Nesting;
use crate::sys::fs::FileSystem;
use crate::sys::fs::failure;
use crate::sys::fs::layout::Layout;
use crate::sys::fs::lock::Lock;
use crate::sys::fs::state::StateFolder;
use crate::sys::store::Store;
use crate::sys::threads::in_parallel;
use crate::tree::{Blob, Entry, IGNORE_FILES, IgnoreFile, Mode, Tree};
use crate::{Limits, Result, ToolError};
use cleanup::Cleanup;
use git_folder::GitFolder;
use recovery::Recovery;

pub(crate) struct Worktree {
    fs: Box<dyn FileSystem>,
    pub layout: Layout,
    root: TreePath,
    current_folder: String,
    #[cfg(feature = "git")]
    repository: Option<crate::git::Lookup>,
}

impl Worktree {
    pub fn new(fs: Box<dyn FileSystem>, layout: Layout) -> Result<Self> {
        let absolute =
            || layout.current.to_str().filter(|_| !layout.current.starts_with(&layout.root));
        let current_folder =
            layout.relative(&layout.current).or_else(|| absolute().map(str::to_owned));
        let Some((current_folder, root)) = current_folder.zip(layout.root_from_top()) else {
            refuse!(Unsupported, "the name of the root or of the current folder is not UTF-8");
        };
        Ok(Self {
            #[cfg(feature = "git")]
            repository: layout
                .git_folder
                .clone()
                .map(|git| crate::git::Lookup::new(layout.top.clone(), git)),
            fs,
            layout,
            root,
            current_folder,
        })
    }

    /// A folder of the work tree, to which no link may lead.
    fn folder(&self, from_top: &TreePath) -> io::Result<Box<dyn FileSystem>> {
        let folder = self.layout.top.join(from_top.as_str());
        if folder.canonicalize()? != folder {
            return Err(io::ErrorKind::NotFound.into());
        }
        self.fs.elsewhere(&folder)
    }

    fn git_folder(&self, intent: GitIntent) -> Result<GitFolder> {
        let common = self.layout.common_git_folder().ok_or(io::ErrorKind::NotFound.into());
        let fs = common.and_then(|folder| self.fs.elsewhere(&folder));
        Ok(GitFolder {
            fs: fs.map_err(|error| ToolError::io("open the git folder", &error))?,
            intent,
        })
    }
}

/// `fs` with the state folder within its reach, for one transaction.
fn with_state(fs: &dyn FileSystem, journal: &mut Journal<'_>) -> Result<Box<dyn FileSystem>> {
    let folder = journal.folder()?;
    fs.with_state(folder.as_deref()).map_err(|error| ToolError::io("open the state folder", &error))
}

impl Tree for Worktree {
    fn entry(&self, path: &TreePath) -> Result<Option<Entry>> {
        spelling::look_up(&*self.fs, path).map_err(failure("look at", path))
    }

    fn read(&self, path: &TreePath, limits: &Limits) -> Result<Blob> {
        self.fs.read(path, limits.file_bytes).map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge => limits.file_too_large().about(path),
            _ => failure("read", path)(error),
        })
    }

    fn open(&self, path: &TreePath, _limits: &Limits) -> Result<Box<dyn io::Read>> {
        self.fs.open(path, 0).map_err(failure("read", path))
    }

    fn read_many(&self, paths: &[TreePath], limits: &Limits) -> Vec<Option<Blob>> {
        let read = in_parallel(paths, |part| {
            let (fs, mut spellings) = (self.fs.for_a_run(), spelling::Spellings::default());
            let read = |path| {
                let blob =
                    fs.read(path, limits.file_bytes).ok().filter(|it| it.mode != Mode::Link)?;
                spellings.is_sure(&*fs, path).then_some(blob)
            };
            Ok(part.iter().map(read).collect())
        });
        read.unwrap_or_default()
    }

    fn shared(&self) -> Option<&(dyn Tree + Sync)> {
        Some(self)
    }

    fn list(&self, folder: &TreePath) -> Result<Vec<Entry>> {
        self.fs.list(folder).map_err(failure("list", folder))
    }

    fn current_folder(&self) -> &str {
        &self.current_folder
    }

    fn enter(&self, path: &str) -> Option<String> {
        self.layout.enter(path)
    }

    #[cfg(feature = "git")]
    fn attributes(&self, path: &TreePath) -> crate::tree::Attributes {
        self.repository
            .as_ref()
            .and_then(|repo| repo.attributes(&self.root.then(path)))
            .unwrap_or_default()
    }

    fn outer_ignore_files(&self) -> Vec<IgnoreFile> {
        #[cfg(feature = "git")]
        let users_own = self.repository.as_ref().and_then(crate::git::Lookup::excludes_file);
        #[cfg(not(feature = "git"))]
        let users_own = None;
        let in_git = self.layout.common_git_folder().map(|folder| folder.join("info/exclude"));
        let mut files = Vec::from_iter(
            [users_own, in_git].into_iter().flatten().map(|file| (file, self.root.clone())),
        );
        let mut above = Vec::from_iter(self.root.ancestors().chain([TreePath::default()]));
        while let Some(folder) = above.pop() {
            let Some(root) = self.root.below(&folder) else { break };
            let folder = self.layout.top.join(folder.as_str());
            files.extend(IGNORE_FILES.map(|name| (folder.join(name), root.clone())));
        }
        let read = |(file, root): (PathBuf, _)| {
            // Reading a FIFO would never end.
            let bytes = file.is_file().then(|| std::fs::read(&file).ok())??;
            Some(IgnoreFile { bytes, root, is_gits: !file.ends_with(".ignore") })
        };
        files.into_iter().filter_map(read).collect()
    }

    #[cfg(feature = "git")]
    fn hash_kind(&self) -> crate::id::HashKind {
        self.repository.as_ref().map(crate::git::Lookup::hash_kind).unwrap_or_default()
    }
}

impl Storage for Worktree {
    fn name(&self) -> &'static str {
        "worktree"
    }

    fn root(&self) -> &TreePath {
        &self.root
    }

    fn survey(&self, folder: &TreePath) -> Result<Vec<Sighted>> {
        let entries = self.fs.list_stats(folder).map_err(failure("list", folder))?.into_iter();
        Ok(entries
            .map(|(name, it)| Sighted { name, kind: it.kind, mode: it.mode, stamp: it.stamp })
            .collect())
    }

    fn lock(&self, timeout: Duration, monitor: &Monitor) -> Result<Box<dyn Held + '_>> {
        Ok(Box::new(Lock::acquire(&self.layout, timeout, monitor)?))
    }

    fn write(&self, job: &Job<'_>, record: Record, journal: &mut Journal<'_>) -> Result<()> {
        let fs = &*with_state(&*self.fs, journal)?;
        let (mut edits, intent) = edits::Edits::new(fs, &self.root, job)?;
        transaction::run(fs, None, intent, journal, |transaction| {
            edits.stage(transaction)?;
            edits.put_in_place(record, transaction)
        })
    }

    fn recover(&self, journal: &mut Journal<'_>) -> Result<()> {
        let intent = journal.intent()?;
        let git = intent.git.clone().map(|git| self.git_folder(git)).transpose()?;
        // The operation may have been another engine's, with another root.
        let elsewhere = match (intent.root != self.root).then(|| self.folder(&intent.root)) {
            Some(Err(error)) if error.kind() != io::ErrorKind::NotFound => {
                return Err(failure("recover an interrupted operation in", &intent.root)(error));
            }
            opened => opened.map(Result::ok),
        };
        let is_gone = matches!(elsewhere, Some(None));
        let fs = &*with_state(elsewhere.flatten().as_deref().unwrap_or(&*self.fs), journal)?;
        let (cleanup, blobs) =
            (Cleanup { fs, git: git.as_ref(), intent: &intent }, |id: &str| self.stored(id));
        let recovery = Recovery::new(cleanup, &blobs, journal);
        if is_gone { recovery.abandon(journal) } else { recovery.resume(journal) }
    }

    fn nested_states(&self, folders: &BTreeSet<TreePath>) -> Vec<(Nesting, Box<dyn Store>)> {
        let layout = &self.layout;
        let outer = layout.outer_folders().map(|top| (top.to_owned(), None));
        let inner = folders.iter().map(|path| (layout.top.join(path.as_str()), Some(path)));
        let mut states: Vec<(_, Box<dyn Store>)> = Vec::new();
        for (top, inner) in outer.chain(inner) {
            for folder in layout.state_folders_at(&top) {
                let nesting = inner
                    .cloned()
                    .map(Nesting::Inner)
                    .or_else(|| layout.top_from(&top).map(Nesting::Outer));
                states
                    .extend(nesting.map(|it| (it, Box::new(StateFolder::new(folder, &top)) as _)));
            }
        }
        states
    }

    #[cfg(feature = "git")]
    fn committed(&self, path: &TreePath) -> Option<Vec<u8>> {
        self.repository.as_ref()?.file_in_head(&self.root.then(path))
    }

    #[cfg(feature = "git")]
    fn stored(&self, prefix: &str) -> Option<Vec<u8>> {
        self.repository.as_ref()?.blob(prefix)
    }
}
