//! Every call that reads or changes the work tree, behind one trait so that tests can make it fail.

mod disk;
mod disposal;
#[cfg(test)]
pub(crate) mod fake;
#[cfg(all(test, feature = "git"))]
pub(crate) mod faulty;
pub(crate) mod layout;
pub(crate) mod lock;
mod platform;
pub(crate) mod reading;
mod staging;
pub(crate) mod state;

use std::io;
use std::path::Path;

pub(crate) use disk::Disk;
#[cfg(feature = "git")]
pub(crate) use disk::sync_volume;

use crate::ToolError;
use crate::path::TreePath;
use crate::tree::{Blob, Entry, Kind, Mode, Stamp};

/// A folder and what lies beneath it. No call follows a link at the end of its path.
pub(crate) trait FileSystem: Send + Sync {
    /// What is at `path`, if anything.
    fn stat(&self, path: &TreePath) -> io::Result<Option<Stat>>;

    /// A file's bytes or a link's target. A file of over `limit` bytes is `FileTooLarge`.
    fn read(&self, path: &TreePath, limit: u64) -> io::Result<Blob>;

    /// Opens a file for reading, from the offset `at`.
    fn open(&self, path: &TreePath, at: u64) -> io::Result<Box<dyn io::Read>> {
        let mut file = io::Cursor::new(self.read(path, u64::MAX)?.bytes.to_vec());
        file.set_position(at);
        Ok(Box::new(file))
    }

    fn list(&self, folder: &TreePath) -> io::Result<Vec<Entry>>;

    /// The names in a folder, each with what is there. One that is not UTF-8 is `Special`.
    fn list_stats(&self, folder: &TreePath) -> io::Result<Vec<(String, Stat)>> {
        let mut entries = Vec::new();
        for Entry { name, .. } in self.list(folder)? {
            let Ok(path) = folder.join(&name) else { continue };
            entries.extend(self.stat(&path)?.map(|stat| (name, stat)));
        }
        Ok(entries)
    }

    /// Makes a file or link that must not exist yet. After a failure, a part of it may exist.
    fn create(&self, path: &TreePath, new: NewFile<'_, '_>) -> io::Result<()>;

    /// Writes over a file's own bytes from the offset `at`, and then cuts off any that are left.
    fn overwrite(&self, path: &TreePath, at: u64, bytes: &[u8], sync: bool) -> io::Result<()>;

    /// Moves a file or link, in one step and over any file at `to`.
    fn rename(&self, from: &TreePath, to: &TreePath) -> io::Result<()>;

    /// Like `rename`, but it may return before the space of the file that was at `to` is free.
    #[cfg(feature = "git")]
    fn supersede(&self, from: &TreePath, to: &TreePath) -> io::Result<()> {
        self.rename(from, to)
    }

    /// Moves a file or link to a path that is free, or fails with `AlreadyExists`.
    fn place(&self, from: &TreePath, to: &TreePath) -> io::Result<()> {
        look_and_rename(self, from, to)
    }

    /// Swaps two entries in one step, or fails with `Unsupported` where the system cannot.
    fn exchange(&self, path: &TreePath, temporary: &TreePath) -> io::Result<()>;

    /// Gives a file or link a second name.
    fn hard_link(&self, from: &TreePath, to: &TreePath) -> io::Result<()>;

    fn remove_file(&self, path: &TreePath) -> io::Result<()>;

    /// Like `remove_file`, but it may return before the file's space is free.
    fn discard(&self, path: &TreePath) -> io::Result<()> {
        self.remove_file(path)
    }

    /// Closes a file to all but its owner.
    fn make_private(&self, path: &TreePath) -> io::Result<()>;

    fn create_folder(&self, path: &TreePath) -> io::Result<()>;

    /// Removes a folder if it is empty.
    fn remove_folder(&self, path: &TreePath) -> io::Result<()>;

    /// Waits until a folder's entries would survive a power loss.
    fn sync_folder(&self, path: &TreePath) -> io::Result<()>;

    /// Writes an empty file, and dates it `modified`, in nanoseconds.
    #[cfg(feature = "git")]
    fn fill(
        &self,
        path: &TreePath,
        pieces: &mut dyn Iterator<Item = &[u8]>,
        modified: i128,
        sync: bool,
    ) -> io::Result<()>;

    /// The same, for one thread's short run of calls that make and remove no folder. It may keep
    /// a folder open between them.
    fn for_a_run(&self) -> Box<dyn FileSystem>;

    /// The same, with any state `folder` reachable through [`TreePath::in_state`].
    fn with_state(&self, folder: Option<&Path>) -> io::Result<Box<dyn FileSystem>>;

    /// Where the temporary files for `folder` can be.
    fn staging(&self, folder: &TreePath) -> Staging;

    /// The same kind of file system at another folder, such as the git folder.
    fn elsewhere(&self, folder: &Path) -> io::Result<Box<dyn FileSystem>>;
}

/// For `map_err`: a failure while `doing` something to `path`.
pub(crate) fn failure(doing: &str, path: &TreePath) -> impl FnOnce(io::Error) -> ToolError {
    move |error| ToolError::io(format_args!("{doing} {path}"), &error).with_path(path.as_str())
}

/// One at a time, since two threads may have two spellings of one name.
fn look_and_rename(
    fs: &(impl FileSystem + ?Sized),
    from: &TreePath,
    to: &TreePath,
) -> io::Result<()> {
    static PLACING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _guard = crate::sys::lock(&PLACING);
    match fs.stat(to)? {
        Some(_) => Err(io::ErrorKind::AlreadyExists.into()),
        None => fs.rename(from, to),
    }
}

/// Where the temporary files for one folder are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Staging {
    /// In the state folder, where git does not look.
    InState,
    /// The same, but born without a name in their own folder, which passes on a group, an ACL or a
    /// label that the state folder does not.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    Inheriting,
    /// In the folder itself, since no rename leads there from the state folder.
    Beside,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stat {
    pub kind: Kind,
    pub stamp: Stamp,
    pub mode: Mode,
    #[cfg_attr(not(feature = "git"), allow(dead_code))]
    pub owner: Owner,
}

#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(not(feature = "git"), allow(dead_code))]
pub(crate) struct Owner {
    pub uid: u32,
    pub gid: u32,
}

/// What [`FileSystem::create`] writes.
pub(crate) struct NewFile<'a, 'b> {
    pub pieces: &'b mut dyn Iterator<Item = &'a [u8]>,
    pub mode: Mode,
    /// The file whose owner and extended attributes it takes over, where it can.
    pub successor_of: Option<&'b TreePath>,
    /// For [`Staging::Inheriting`], the folder that it is born in.
    pub born_in: Option<&'b TreePath>,
    /// Wait until the bytes would survive a power loss.
    pub sync: bool,
}
