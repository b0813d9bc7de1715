//! The state folder on disk, which only its owner can read.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use super::platform;
use crate::sys::store::{Access, Listed, StateFile, Store};

pub(crate) struct StateFolder(pub PathBuf);

impl StateFolder {
    /// The folder ignores itself, so that it never shows up in a repository made around it.
    fn make(&self) -> io::Result<()> {
        platform::create_private_folders(&self.0)?;
        let ignore = platform::private_file()
            .write(true)
            .create(true)
            .truncate(true)
            .open(self.0.join(".gitignore"))?;
        ignore.write_at(0, b"*\n")
    }
}

impl Store for StateFolder {
    fn open(&self, name: &str, access: Access) -> io::Result<Option<Box<dyn StateFile>>> {
        let open = |create| {
            platform::private_file()
                .read(true)
                .write(access != Access::Read)
                .create(create)
                .open(self.0.join(name))
        };
        let file = match open(false) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                if access != Access::Create {
                    return Ok(None);
                }
                open(true).or_else(|_| self.make().and_then(|()| open(true)))?
            }
            opened => opened?,
        };
        Ok(Some(Box::new(file)))
    }

    fn list(&self) -> io::Result<Vec<Listed>> {
        let listed = fs::read_dir(&self.0)?.map(|entry| {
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
        fs::remove_file(self.0.join(name))
    }

    /// The folder may be new itself, and so may the two above it.
    fn sync(&self) -> io::Result<()> {
        let mut folders = self
            .0
            .ancestors()
            .take(if cfg!(unix) { 4 } else { 0 })
            .map(|folder| File::open(folder)?.sync_all());
        let own = folders.next().unwrap_or(Ok(()));
        folders.for_each(drop);
        own
    }

    fn describe(&self, name: &str) -> String {
        self.0.join(name).display().to_string()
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
