//! The real file system, reached only through a handle on the root.
//!
//! Each path is opened beneath that handle, so not even a link that appears between a check and a
//! write can lead out of the root.

use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use cap_std::fs::{Dir, FileType, Metadata, OpenOptions};

use super::disposal::Disposal;
use super::platform::{self, Rename, retry_if_shared};
use super::staging::{FolderTraits, create_inheriting, start_writeback};
use super::{FileSystem, NewFile, Staging, Stat, look_and_rename, reading};
use crate::path::TreePath;
use crate::sys::lock;
use crate::tree::{Blob, Entry, Kind, Mode};

pub(crate) struct Disk {
    root: Arc<Dir>,
    state: Option<Arc<State>>,
    /// In a run, the folder of the last call. Opening it would be two of each call's three steps.
    last_folder: Option<Mutex<(String, Arc<Dir>)>>,
    disposal: Arc<Disposal>,
}

/// The state folder, for the length of one transaction.
struct State {
    folder: Arc<Dir>,
    traits: Option<FolderTraits>,
}

impl Disk {
    pub fn open(root: &Path) -> io::Result<Self> {
        let root = Arc::new(Dir::open_ambient_dir(root, cap_std::ambient_authority())?);
        Ok(Self { root, state: None, last_folder: None, disposal: Arc::default() })
    }

    /// A folder above `path`, and the way from there.
    fn reach<'p>(&self, path: &'p TreePath) -> io::Result<(Arc<Dir>, &'p Path)> {
        if let Some(name) = path.state_name() {
            let state = self.state.as_ref().ok_or(io::ErrorKind::NotFound)?;
            return Ok((state.folder.clone(), Path::new(name)));
        }
        let Some((last, (folder, name))) =
            self.last_folder.as_ref().zip(path.as_str().rsplit_once('/'))
        else {
            return Ok((self.root.clone(), native(path)));
        };
        let mut last = lock(last);
        if last.0 != folder {
            *last = (folder.to_owned(), Arc::new(self.root.open_dir(folder)?));
        }
        Ok((last.1.clone(), Path::new(name)))
    }

    fn open_file(&self, path: &TreePath, options: &OpenOptions) -> io::Result<std::fs::File> {
        let (folder, name) = self.reach(path)?;
        Ok(folder.open_with(name, options)?.into_std())
    }

    /// A rename with options, which the system takes only between names right in two folders.
    fn rename_with(&self, from: &TreePath, to: &TreePath, how: Rename) -> io::Result<()> {
        if self.last_folder.is_none() {
            return self.in_a_run().rename_with(from, to, how);
        }
        let ((old_folder, old), (new_folder, new)) = (self.reach(from)?, self.reach(to)?);
        platform::rename_with((&old_folder, old), (&new_folder, new), how)
    }

    fn in_a_run(&self) -> Self {
        let last_folder = Some(Mutex::new((String::new(), self.root.clone())));
        let (root, state, disposal) =
            (self.root.clone(), self.state.clone(), self.disposal.clone());
        Self { root, state, last_folder, disposal }
    }

    /// Holds the file at `path` while `unlink` takes its name away.
    fn freeing_later(
        &self,
        path: &TreePath,
        unlink: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        let handle = platform::for_holding().and_then(|held| self.open_file(path, &held).ok());
        unlink().inspect(|()| handle.into_iter().for_each(|handle| self.disposal.close(handle)))
    }
}

fn native(path: &TreePath) -> &Path {
    Path::new(if path.is_root() { "." } else { path.as_str() })
}

fn regular(metadata: Metadata) -> io::Result<Metadata> {
    let other = || io::Error::new(io::ErrorKind::Unsupported, "it is not a regular file");
    if metadata.is_file() { Ok(metadata) } else { Err(other()) }
}

fn kind_of(file_type: FileType) -> Kind {
    match file_type {
        _ if file_type.is_file() => Kind::File,
        _ if file_type.is_dir() => Kind::Folder,
        _ if file_type.is_symlink() => Kind::Link,
        _ => Kind::Special,
    }
}

impl Stat {
    #[cfg(feature = "git")]
    pub fn of(metadata: std::fs::Metadata) -> Self {
        stat_of(&Metadata::from_just_metadata(metadata))
    }
}

fn stat_of(metadata: &Metadata) -> Stat {
    let kind = kind_of(metadata.file_type());
    let mode = if kind == Kind::Link { Mode::Link } else { platform::mode(metadata) };
    Stat { kind, stamp: platform::stamp(metadata), mode, owner: platform::owner(metadata) }
}

/// Flushes the whole file system that `folder` is on, since gix flushes no object that it writes.
#[cfg(feature = "git")]
pub(crate) fn sync_volume(folder: &Path) -> crate::Result<()> {
    #[cfg(target_os = "linux")]
    let synced = std::fs::File::open(folder).and_then(|open| Ok(rustix::fs::syncfs(open)?));
    #[cfg(not(target_os = "linux"))]
    let synced = std::fs::metadata(folder).map(|_| {
        #[cfg(unix)]
        rustix::fs::sync();
    });
    synced.map_err(|error| crate::ToolError::io("flush git's objects", &error))
}

impl FileSystem for Disk {
    fn stat(&self, path: &TreePath) -> io::Result<Option<Stat>> {
        match self.reach(path).and_then(|(folder, name)| folder.symlink_metadata(name)) {
            Ok(found) => Ok(Some(stat_of(&found))),
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    fn read(&self, path: &TreePath, limit: u64) -> io::Result<Blob> {
        let (folder, path) = self.reach(path)?;
        let named = folder.symlink_metadata(path)?;
        if named.is_symlink() {
            let target = folder.read_link_contents(path)?.into_os_string().into_encoded_bytes();
            return Ok(Blob {
                bytes: target.into(),
                mode: Mode::Link,
                stamp: platform::stamp(&named),
            });
        }
        // Merely opening a FIFO or a device can have an effect, and the name may change hands.
        regular(named)?;
        let file = retry_if_shared(|| folder.open_with(path, &platform::for_reading()))?;
        let metadata = regular(file.metadata()?)?;
        let bytes = reading::whole(&file.into_std(), metadata.len(), limit, 0)?;
        let mut stamp = platform::stamp(&metadata);
        stamp.is_foreign = platform::is_foreign(&folder, path, &metadata);
        Ok(Blob { bytes: bytes.into(), mode: platform::mode(&metadata), stamp })
    }

    fn open(&self, path: &TreePath, at: u64) -> io::Result<Box<dyn io::Read>> {
        let mut file = retry_if_shared(|| self.open_file(path, &platform::for_reading()))?;
        if at > 0 {
            file.seek(SeekFrom::Start(at))?;
        }
        Ok(Box::new(file))
    }

    fn list(&self, folder: &TreePath) -> io::Result<Vec<Entry>> {
        let entries = self.root.read_dir(native(folder))?.map(|entry| {
            let entry = entry?;
            Ok(Entry {
                name: entry.file_name().to_string_lossy().into_owned(),
                kind: kind_of(entry.file_type()?),
            })
        });
        entries.collect()
    }

    /// Through the open folder, so that no path is resolved again.
    fn list_stats(&self, folder: &TreePath) -> io::Result<Vec<(String, Stat)>> {
        let mut entries = Vec::new();
        for entry in self.root.read_dir(native(folder))? {
            let entry = entry?;
            let stat = match entry.metadata() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                found => stat_of(&found?),
            };
            entries.push(match entry.file_name().into_string() {
                Ok(name) => (name, stat),
                Err(raw) => (raw.to_string_lossy().into(), Stat { kind: Kind::Special, ..stat }),
            });
        }
        Ok(entries)
    }

    fn create(&self, path: &TreePath, new: NewFile<'_, '_>) -> io::Result<()> {
        let (folder, name) = self.reach(path)?;
        if new.mode == Mode::Link {
            return platform::symlink(&folder, new.pieces.flatten().copied().collect(), name);
        }
        let file = match new.born_in {
            Some(home) => {
                let home = self.root.open(native(home))?.into_std();
                create_inheriting(&home, new.mode, &folder, name)?
            }
            None => folder.open_with(name, &platform::for_creating(new.mode))?.into_std(),
        };
        let mut writer = BufWriter::with_capacity(64 * 1024, &file);
        for piece in new.pieces {
            writer.write_all(piece)?;
        }
        writer.flush()?;
        let predecessor =
            new.successor_of.and_then(|old| self.open_file(old, &platform::for_reading()).ok());
        platform::set_metadata(&file, new.mode, predecessor)?;
        if new.successor_of.is_some() && !new.sync {
            start_writeback(&file);
        }
        if new.sync { file.sync_all() } else { Ok(()) }
    }

    fn overwrite(&self, path: &TreePath, at: u64, bytes: &[u8], sync: bool) -> io::Result<()> {
        let mut file =
            retry_if_shared(|| self.root.open_with(native(path), OpenOptions::new().write(true)))?;
        file.seek(SeekFrom::Start(at))?;
        file.write_all(bytes)?;
        file.set_len(at + bytes.len() as u64)?;
        if sync { file.sync_all() } else { Ok(()) }
    }

    fn rename(&self, from: &TreePath, to: &TreePath) -> io::Result<()> {
        let ((old_folder, old), (new_folder, new)) = (self.reach(from)?, self.reach(to)?);
        retry_if_shared(|| old_folder.rename(old, &new_folder, new))
    }

    #[cfg(feature = "git")]
    fn supersede(&self, from: &TreePath, to: &TreePath) -> io::Result<()> {
        self.freeing_later(to, || self.rename(from, to))
    }

    /// In one step where the system can, which also leaves no moment for a file to appear in.
    fn place(&self, from: &TreePath, to: &TreePath) -> io::Result<()> {
        match self.rename_with(from, to, Rename::IfFree) {
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                look_and_rename(self, from, to)
            }
            placed => placed,
        }
    }

    /// In this order, a program that watches `path` hears last that a file has arrived there.
    fn exchange(&self, path: &TreePath, temporary: &TreePath) -> io::Result<()> {
        self.rename_with(path, temporary, Rename::Exchange)
    }

    fn hard_link(&self, from: &TreePath, to: &TreePath) -> io::Result<()> {
        let ((old_folder, old), (new_folder, new)) = (self.reach(from)?, self.reach(to)?);
        old_folder.hard_link(old, &new_folder, new)
    }

    fn remove_file(&self, path: &TreePath) -> io::Result<()> {
        let (folder, name) = self.reach(path)?;
        retry_if_shared(|| folder.remove_file(name))
    }

    fn discard(&self, path: &TreePath) -> io::Result<()> {
        // A command that makes one edit would only wait for the thread as it exits.
        match self.disposal.is_first_chance() {
            true => self.remove_file(path),
            false => self.freeing_later(path, || self.remove_file(path)),
        }
    }

    fn make_private(&self, path: &TreePath) -> io::Result<()> {
        let (folder, name) = self.reach(path)?;
        platform::make_private(&folder, name)
    }

    fn create_folder(&self, path: &TreePath) -> io::Result<()> {
        self.root.create_dir(native(path))
    }

    fn remove_folder(&self, path: &TreePath) -> io::Result<()> {
        retry_if_shared(|| self.root.remove_dir(native(path)))
    }

    fn sync_folder(&self, path: &TreePath) -> io::Result<()> {
        // Windows cannot open a folder for this, and NTFS journals its entries anyway.
        if cfg!(unix) { self.open_file(path, &platform::for_reading())?.sync_all() } else { Ok(()) }
    }

    #[cfg(feature = "git")]
    fn fill(
        &self,
        path: &TreePath,
        pieces: &mut dyn Iterator<Item = &[u8]>,
        modified: i128,
        sync: bool,
    ) -> io::Result<()> {
        let file = self.root.open_with(native(path), OpenOptions::new().write(true))?.into_std();
        let mut writer = BufWriter::with_capacity(64 * 1024, &file);
        for piece in pieces {
            writer.write_all(piece)?;
        }
        writer.flush()?;
        let since_1970 = std::time::Duration::from_nanos(modified.try_into().unwrap_or_default());
        // Git takes a time of 0 to mean that it has not read the index.
        if !since_1970.is_zero() {
            file.set_modified(std::time::UNIX_EPOCH + since_1970)?;
        }
        if sync { file.sync_all() } else { Ok(()) }
    }

    fn for_a_run(&self) -> Box<dyn FileSystem> {
        Box::new(self.in_a_run())
    }

    fn with_state(&self, folder: Option<&Path>) -> io::Result<Box<dyn FileSystem>> {
        let open = |folder| -> io::Result<_> {
            let folder = Arc::new(Dir::open_ambient_dir(folder, cap_std::ambient_authority())?);
            let traits = folder.open(".").ok().and_then(|open| FolderTraits::of(&open.into_std()));
            Ok(Arc::new(State { folder, traits }))
        };
        let state = folder.map(open).transpose()?;
        Ok(Box::new(Self { state, last_folder: None, ..self.in_a_run() }))
    }

    fn staging(&self, folder: &TreePath) -> Staging {
        let staging = || {
            let state = self.state.as_ref()?.traits.as_ref()?;
            Some(state.staging(&self.root.open(native(folder)).ok()?.into_std()))
        };
        staging().unwrap_or(Staging::Beside)
    }

    fn elsewhere(&self, folder: &Path) -> io::Result<Box<dyn FileSystem>> {
        Ok(Box::new(Self::open(folder)?))
    }
}
