//! Where state is kept: a flat set of named files, on disk or in memory.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use jiff::Timestamp;

use super::{lock, now};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    /// Like `Write`, and makes the file and the store itself if they are missing.
    Create,
}

pub(crate) trait Store: Send + Sync {
    /// `None` if there is no such file.
    fn open(&self, name: &str, access: Access) -> io::Result<Option<Box<dyn StateFile>>>;

    fn list(&self) -> io::Result<Vec<Listed>>;

    /// The names that `list` would give, which can be had more cheaply.
    fn names(&self) -> io::Result<Vec<String>> {
        Ok(self.list()?.into_iter().map(|file| file.name).collect())
    }

    fn remove(&self, name: &str) -> io::Result<()>;

    /// Removes files that nothing needs. One that cannot be removed stays.
    fn discard(&self, files: &[Listed]) {
        files.iter().for_each(|file| _ = self.remove(&file.name));
    }

    /// Makes the store if it is missing, in a way that changes nobody's right to write.
    fn make_for_reading(&self) -> io::Result<()> {
        Ok(())
    }

    /// Waits until the set of files would survive a power loss.
    fn sync(&self) -> io::Result<()>;

    /// Where the files are, if they are on disk.
    fn folder(&self) -> Option<PathBuf> {
        None
    }
}

impl dyn Store + '_ {
    /// Where a person finds a file.
    pub fn describe(&self, name: &str) -> String {
        self.folder().unwrap_or_default().join(name).display().to_string()
    }

    pub fn create(&self, name: &str) -> io::Result<Box<dyn StateFile>> {
        self.open(name, Access::Create)?.ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

pub(crate) struct Listed {
    pub name: String,
    pub size: u64,
    pub modified: Timestamp,
}

pub(crate) trait StateFile {
    fn size(&self) -> io::Result<u64>;

    /// Fills `buffer`, or fails.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()>;

    fn resize(&self, size: u64) -> io::Result<()>;

    /// Waits until the bytes would survive a power loss.
    fn sync(&self) -> io::Result<()>;
}

impl dyn StateFile + '_ {
    /// `len` may come from damaged data, so it is checked before anything is allocated.
    pub fn read(&self, offset: u64, len: u64) -> io::Result<Vec<u8>> {
        if len > 4096 && offset.saturating_add(len) > self.size()? {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut bytes = vec![0; len as usize];
        self.read_at(offset, &mut bytes)?;
        Ok(bytes)
    }
}

/// State that lasts as long as the engine.
#[derive(Default)]
pub(crate) struct MemoryStore(Mutex<BTreeMap<String, MemoryFile>>);

/// Its bytes, and when they were last written.
#[derive(Clone, Default)]
pub(crate) struct MemoryFile(Arc<Mutex<(Vec<u8>, Timestamp)>>);

impl Store for MemoryStore {
    fn open(&self, name: &str, access: Access) -> io::Result<Option<Box<dyn StateFile>>> {
        let mut files = lock(&self.0);
        if access == Access::Create {
            files.entry(name.to_owned()).or_default();
        }
        Ok(files.get(name).map(|file| Box::new(file.clone()) as Box<dyn StateFile>))
    }

    fn list(&self) -> io::Result<Vec<Listed>> {
        let listed = |(name, file): (&String, &MemoryFile)| {
            let (bytes, modified) = &*lock(&file.0);
            Listed { name: name.clone(), size: bytes.len() as u64, modified: *modified }
        };
        Ok(lock(&self.0).iter().map(listed).collect())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        lock(&self.0).remove(name);
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        Ok(())
    }
}

impl StateFile for MemoryFile {
    fn size(&self) -> io::Result<u64> {
        Ok(lock(&self.0).0.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        io::Read::read_exact(
            &mut lock(&self.0).0.get(offset as usize..).unwrap_or_default(),
            buffer,
        )
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let (content, modified) = &mut *lock(&self.0);
        *modified = now();
        let mut cursor = io::Cursor::new(content);
        cursor.set_position(offset);
        io::Write::write_all(&mut cursor, bytes)
    }

    fn resize(&self, size: u64) -> io::Result<()> {
        lock(&self.0).0.resize(size as usize, 0);
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        Ok(())
    }
}
