//! The state folder on disk, which belongs to the work tree's owner and is closed to others.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::disposal::Disposal;
use super::platform;
use crate::path::STATE_FOLDER;
use crate::sys::store::{Access, Listed, StateFile, Store};
use crate::sys::threads::while_waiting;
use crate::sys::unique_id;

/// An empty file in a state folder that a read has made.
const MADE_BY_A_READ: &str = "made-by-a-read";
/// One of these is not empty once anything but a read has used the folder.
const RECORDS: [&str; 3] = ["journal", "reservations-1", "targets"];
/// Freeing a file of this size takes long enough to leave it to another thread.
const LARGE: u64 = 1 << 20;

/// Whether a state folder makes `folder` the top of a work tree. One that only reads have used
/// does not, or looking at a file would let the folders below write above themselves.
pub(super) fn marks_the_top(folder: &Path) -> bool {
    let state = folder.join(STATE_FOLDER);
    let is_used = |name: &&str| fs::metadata(state.join(name)).is_ok_and(|file| file.len() > 0);
    state.is_dir() && (!state.join(MADE_BY_A_READ).exists() || RECORDS.iter().any(is_used))
}

pub(crate) struct StateFolder {
    path: PathBuf,
    /// The top of the work tree, whose owner gets all that root makes here.
    top: PathBuf,
    disposal: Disposal,
}

impl StateFolder {
    pub fn new(path: PathBuf, top: &Path) -> Self {
        Self { path, top: top.to_owned(), disposal: Disposal::default() }
    }

    /// Makes a folder that ignores itself, so that it never shows up in a repository around it.
    fn make(&self, folder: &Path) -> io::Result<()> {
        let missing: Vec<_> = folder.ancestors().take_while(|above| !above.exists()).collect();
        platform::create_private_folders(folder)?;
        missing.into_iter().try_for_each(|made| platform::give_to_owner(made, &self.top))?;
        self.create(&folder.join(".gitignore"))?.write_at(0, b"*\n")
    }

    /// Opens a file for writing, and makes it if it is missing.
    fn create(&self, path: &Path) -> io::Result<File> {
        let mut options = platform::private_file();
        match options.read(true).write(true).clone().create_new(true).open(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => options.open(path),
            made => made.and_then(|file| platform::give_to_owner(path, &self.top).map(|()| file)),
        }
    }

    /// Opens the empty file that stands in for a folder which cannot be locked.
    pub fn lock_file(&self) -> io::Result<File> {
        self.make_for_reading().and_then(|()| self.create(&self.path.join(super::lock::STAND_IN)))
    }
}

impl Store for StateFolder {
    fn open(&self, name: &str, access: Access) -> io::Result<Option<Box<dyn StateFile>>> {
        let path = self.path.join(name);
        let file = match File::options().read(true).write(access != Access::Read).open(&path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                if access != Access::Create {
                    return Ok(None);
                }
                self.create(&path)
                    .or_else(|_| self.make(&self.path).and_then(|()| self.create(&path)))?
            }
            opened => opened?,
        };
        Ok(Some(Box::new(file)))
    }

    fn make_for_reading(&self) -> io::Result<()> {
        if self.path.exists() {
            return Ok(());
        } else if self.path.starts_with(&self.top) && platform::would_shut_out_owner(&self.top) {
            return Err(ErrorKind::PermissionDenied.into());
        } else if !self.path.ends_with(STATE_FOLDER) {
            return self.make(&self.path);
        }
        // Under another name first, so that it is never there without its label.
        let draft = self.path.with_file_name(format!("{STATE_FOLDER}-{}", unique_id()));
        let made = self.make(&draft).and_then(|()| self.create(&draft.join(MADE_BY_A_READ)));
        made.map(drop).and_then(|()| fs::rename(&draft, &self.path)).or_else(|error| {
            let _ = fs::remove_dir_all(&draft);
            if self.path.is_dir() { Ok(()) } else { Err(error) }
        })
    }

    fn names(&self) -> io::Result<Vec<String>> {
        let entries = fs::read_dir(&self.path)?;
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn discard(&self, files: &[Listed]) {
        let _ = while_waiting(files, |part| {
            for Listed { name, size, .. } in part {
                let path = self.path.join(name);
                let handle = (*size >= LARGE).then(|| File::open(&path).ok()).flatten();
                let _ = fs::remove_file(path);
                handle.into_iter().for_each(|handle| self.disposal.close(handle));
            }
            Ok(Vec::<()>::new())
        });
    }

    fn list(&self) -> io::Result<Vec<Listed>> {
        let listed = fs::read_dir(&self.path)?.map(|entry| {
            let entry = entry?;
            let metadata = entry.metadata()?;
            let modified = metadata.modified()?.try_into().unwrap_or_default();
            Ok(Listed {
                name: entry.file_name().to_string_lossy().into_owned(),
                size: metadata.len(),
                modified,
            })
        });
        listed.collect()
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        fs::remove_file(self.path.join(name))
    }

    /// The folder may be new itself, and so may the two above it.
    fn sync(&self) -> io::Result<()> {
        let mut folders = self
            .path
            .ancestors()
            .take(if cfg!(unix) { 4 } else { 0 })
            .map(|folder| File::open(folder)?.sync_all());
        let own = folders.next().unwrap_or(Ok(()));
        folders.for_each(drop);
        own
    }

    fn folder(&self) -> Option<PathBuf> {
        Some(self.path.clone())
    }
}

impl StateFile for File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        platform::read_at(self, offset, buffer)
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        platform::write_at(self, offset, bytes)
    }

    fn resize(&self, size: u64) -> io::Result<()> {
        self.set_len(size)
    }

    fn sync(&self) -> io::Result<()> {
        self.sync_data()
    }
}
