//! The real file system with a fault at a chosen call, for tests that need a real repository.

use std::io;
use std::path::Path;

use super::fake::FakeFs;
use super::{FileSystem, NewFile, Staging, Stat};
use crate::path::TreePath;
use crate::tree::{Blob, Entry};

pub struct Faulty {
    pub real: Box<dyn FileSystem>,
    /// It counts the calls, those to its state folder too, and has the quirks.
    pub fake: FakeFs,
}

impl Faulty {
    fn call(&self) -> io::Result<&dyn FileSystem> {
        self.fake.call().map(|_| &*self.real)
    }

    fn look(&self) -> io::Result<&dyn FileSystem> {
        self.fake.look().map(|_| &*self.real)
    }
}

impl FileSystem for Faulty {
    fn stat(&self, path: &TreePath) -> io::Result<Option<Stat>> {
        self.look()?.stat(path)
    }

    fn read(&self, path: &TreePath, limit: u64) -> io::Result<Blob> {
        self.look()?.read(path, limit)
    }

    fn list(&self, folder: &TreePath) -> io::Result<Vec<Entry>> {
        self.look()?.list(folder)
    }

    fn create(&self, path: &TreePath, new: NewFile<'_, '_>) -> io::Result<()> {
        self.call()?.create(path, new)
    }

    fn overwrite(&self, path: &TreePath, at: u64, bytes: &[u8], sync: bool) -> io::Result<()> {
        self.call()?.overwrite(path, at, bytes, sync)
    }

    fn rename(&self, from: &TreePath, to: &TreePath) -> io::Result<()> {
        self.call()?.rename(from, to)
    }

    fn exchange(&self, path: &TreePath, temporary: &TreePath) -> io::Result<()> {
        self.call()?.exchange(path, temporary)
    }

    fn make_private(&self, path: &TreePath) -> io::Result<()> {
        self.call()?.make_private(path)
    }

    fn hard_link(&self, from: &TreePath, to: &TreePath) -> io::Result<()> {
        if self.fake.volume().quirks.lacks_hard_links {
            return Err(io::ErrorKind::Unsupported.into());
        }
        self.call()?.hard_link(from, to)
    }

    fn remove_file(&self, path: &TreePath) -> io::Result<()> {
        self.call()?.remove_file(path)
    }

    fn create_folder(&self, path: &TreePath) -> io::Result<()> {
        self.call()?.create_folder(path)
    }

    fn remove_folder(&self, path: &TreePath) -> io::Result<()> {
        self.call()?.remove_folder(path)
    }

    fn sync_folder(&self, _path: &TreePath) -> io::Result<()> {
        self.call().map(drop)
    }

    fn fill(
        &self,
        path: &TreePath,
        pieces: &mut dyn Iterator<Item = &[u8]>,
        modified: i128,
        sync: bool,
    ) -> io::Result<()> {
        self.call()?.fill(path, pieces, modified, sync)
    }

    fn for_a_run(&self) -> Box<dyn FileSystem> {
        Box::new(Self { real: self.real.for_a_run(), fake: self.fake.clone() })
    }

    fn with_state(&self, folder: Option<&Path>) -> io::Result<Box<dyn FileSystem>> {
        Ok(Box::new(Self { real: self.real.with_state(folder)?, fake: self.fake.clone() }))
    }

    fn staging(&self, folder: &TreePath) -> Staging {
        self.real.staging(folder)
    }

    fn elsewhere(&self, folder: &Path) -> io::Result<Box<dyn FileSystem>> {
        Ok(Box::new(Self { real: self.real.elsewhere(folder)?, fake: self.fake.clone() }))
    }
}
