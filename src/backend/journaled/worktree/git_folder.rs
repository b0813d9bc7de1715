//! An operation's part in the git folder: git's locks, refs, reflogs and the index.
//!
//! One temporary file, the token, exists from before the operation is ready until its last act,
//! which renames it over the index or removes it. Without the token, the operation stands.

use std::io::{self, ErrorKind, Read};

use crate::Result;
use crate::error::refuse;
use crate::journal::git_record::{GitFile, GitIntent, LogLine};
use crate::pair::Pair;
use crate::path::TreePath;
use crate::sys::fs::FileSystem;
use crate::sys::fs::failure;

pub(super) struct GitFolder {
    /// The common git folder.
    pub fs: Box<dyn FileSystem>,
    pub intent: GitIntent,
}

impl GitFolder {
    pub fn temporary(&self, label: impl std::fmt::Display) -> Result<TreePath> {
        TreePath::default().join(&format!(".gixedit-{}.{label}", self.intent.id))
    }

    pub fn token(&self) -> Result<TreePath> {
        self.temporary("index")
    }

    /// What its lock files hold, which tells them from those of a git that is running.
    pub fn signature(&self) -> Vec<u8> {
        format!("gixedit {}\n", self.intent.id).into()
    }

    /// The files that it locks, each with its lock file.
    pub fn locks(&self) -> impl Iterator<Item = Result<(&TreePath, TreePath)>> {
        let files = self.intent.files.iter().filter(|file| file.is_locked).map(|file| &file.path);
        std::iter::once(&self.intent.index).chain(files).map(|path| Ok((path, lock_of(path)?)))
    }

    /// Whether a lock is this operation's, or `None` if it is free.
    pub fn owns(&self, lock: &TreePath) -> io::Result<Option<bool>> {
        match self.fs.read(lock, 256) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            Err(error) if error.kind() == ErrorKind::FileTooLarge => Ok(Some(false)),
            read => read.map(|blob| Some(*blob.bytes == self.signature())),
        }
    }

    /// The small files that change, each with its position.
    pub fn changes(&self) -> impl DoubleEndedIterator<Item = (usize, &GitFile)> {
        self.intent.files.iter().enumerate().filter(|(_, file)| file.ids.old != file.ids.new)
    }

    /// For an operation that is ready.
    pub fn has_landed(&self) -> Result<bool> {
        let token = self.token()?;
        Ok(self.fs.stat(&token).map_err(failure("look at", &token))?.is_none())
    }

    /// Whether `file` is as it was before, and whether it is as it is to be after.
    fn reading(&self, file: &GitFile) -> Result<Pair<bool>> {
        let stat = self.fs.stat(&file.path).map_err(failure("look at", &file.path))?;
        let is_file = stat.is_some_and(|stat| stat.kind != crate::tree::Kind::Folder);
        let blob = is_file.then(|| self.fs.read(&file.path, u64::MAX)).transpose();
        let blob = blob.map_err(failure("read", &file.path))?;
        Ok(file.ids.as_ref().map(|id| match (id, &blob) {
            (Some(id), Some(blob)) => id.is_of(&blob.bytes),
            (id, blob) => id.is_none() && blob.is_none(),
        }))
    }

    /// The same for a reflog, where a part of the line counts as the line.
    fn log_reading(&self, LogLine { path, at, text }: &LogLine) -> Result<Pair<bool>> {
        let stat = self.fs.stat(path).map_err(failure("look at", path))?;
        let added = stat.and_then(|stat| stat.stamp.size.checked_sub(*at));
        let mut tail = Vec::new();
        if added.is_some_and(|added| added > 0) {
            let read = |log: Box<dyn Read>| log.take(text.len() as u64 + 1).read_to_end(&mut tail);
            self.fs.open(path, *at).and_then(read).map_err(failure("read", path))?;
        }
        Ok(Pair::new(added == Some(0), !tail.is_empty() && text.as_bytes().starts_with(&tail)))
    }

    /// The readings of all its small files and reflogs.
    pub fn readings(&self) -> Result<Vec<Pair<bool>>> {
        let GitIntent { files, log_lines, .. } = &self.intent;
        let logs = log_lines.iter().map(|line| self.log_reading(line));
        files.iter().map(|file| self.reading(file)).chain(logs).collect()
    }

    /// Whether git has moved on since: someone removed the locks of a killed operation.
    pub fn is_disturbed(&self) -> Result<bool> {
        Ok(self.readings()?.contains(&Pair::new(false, false)))
    }

    /// Restores the small files that are new, and takes its lines out of the reflogs.
    pub fn take_back(&self) -> Result<()> {
        for (at, file) in self.changes().rev() {
            if !self.reading(file)?.new {
                continue;
            }
            let (path, restore) = (&file.path, failure("restore", &file.path));
            let lock = lock_of(path)?;
            if self.owns(&lock).map_err(failure("read", &lock))? == Some(false) {
                refuse!(Locked, "git is changing {path}; try again");
            }
            match file.ids.old {
                Some(_) => self.fs.rename(&self.temporary(format_args!("{at}.old"))?, path),
                None => self.fs.remove_file(path),
            }
            .map_err(restore)?;
        }
        for line @ LogLine { path, at, .. } in &self.intent.log_lines {
            if self.log_reading(line)?.new {
                self.fs.overwrite(path, *at, &[], true).map_err(failure("restore", path))?;
            }
        }
        Ok(())
    }

    /// Makes the changes to every folder that it touches durable.
    pub fn sync(&self) -> Result<()> {
        let files = self.changes().map(|(_, file)| &file.path).chain([&self.intent.index]);
        let folders = files.flat_map(TreePath::ancestors).chain([TreePath::default()]);
        for folder in folders.collect::<std::collections::BTreeSet<_>>() {
            match self.fs.sync_folder(&folder) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                synced => synced.map_err(failure("flush", &folder))?,
            }
        }
        Ok(())
    }

    /// Frees its locks, and says whether all are free.
    pub fn unlock(&self) -> bool {
        let unlock = |(_, lock): (&TreePath, TreePath)| match self.owns(&lock) {
            Ok(Some(true)) => self.fs.remove_file(&lock).is_ok(),
            owns => owns.is_ok(),
        };
        self.locks().flatten().map(unlock).filter(|is_free| !is_free).count() == 0
    }

    /// Only for an operation whose end is on record. Says whether all are gone.
    pub fn remove_temporaries(&self) -> bool {
        let copies = self.changes().flat_map(|(at, _)| [format!("{at}.old"), format!("{at}.new")]);
        let labels = copies.chain(["lock", "index"].map(str::to_owned));
        let stays = |path: &TreePath| {
            self.fs.remove_file(path).is_err_and(|e| e.kind() != ErrorKind::NotFound)
        };
        labels.flat_map(|label| self.temporary(label)).filter(stays).count() == 0
    }
}

fn lock_of(path: &TreePath) -> Result<TreePath> {
    path.parent().join(&format!("{}.lock", path.name()))
}
