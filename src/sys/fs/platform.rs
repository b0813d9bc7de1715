//! Where Unix and Windows differ: permissions, owners, links and files that are in use.

use std::io;
use std::time::Duration;

pub(super) use imp::*;

/// On Windows, a virus scanner or an indexer often has a file open for a moment.
pub(super) fn retry_if_shared<T>(call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const SHARING_VIOLATION: i32 = 32;
    const LOCK_VIOLATION: i32 = 33;
    retry(call, |error| {
        cfg!(windows) && matches!(error.raw_os_error(), Some(SHARING_VIOLATION | LOCK_VIOLATION))
    })
}

/// Tries for about half a second, and then says that the file is busy.
fn retry<T>(
    mut call: impl FnMut() -> io::Result<T>,
    is_shared: impl Fn(&io::Error) -> bool,
) -> io::Result<T> {
    let mut pauses = [5, 20, 75, 150, 250].into_iter().map(Duration::from_millis);
    loop {
        match call() {
            Err(error) if is_shared(&error) => match pauses.next() {
                Some(pause) => std::thread::sleep(pause),
                None => return Err(io::Error::new(io::ErrorKind::ResourceBusy, error)),
            },
            other => return other,
        }
    }
}

#[cfg(unix)]
mod imp {
    use std::ffi::OsString;
    use std::fs::{File, Permissions};
    use std::io;
    use std::os::unix::ffi::OsStringExt;
    use std::os::unix::fs::{MetadataExt as _, PermissionsExt, fchown};
    use std::path::Path;

    use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
    use rustix::fs::{Access, AtFlags, OFlags};
    use rustix::io::Errno;
    use xattr::FileExt;

    use crate::tree::{Mode, Stamp};

    pub fn stamp(metadata: &Metadata) -> Stamp {
        let nanoseconds =
            |seconds: i64, rest: i64| i128::from(seconds) * 1_000_000_000 + i128::from(rest);
        Stamp {
            device: metadata.dev(),
            inode: metadata.ino(),
            size: metadata.len(),
            mtime: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            ctime: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
            hard_links: metadata.nlink(),
            is_foreign: false,
        }
    }

    pub fn mode(metadata: &Metadata) -> Mode {
        Mode::File(metadata.mode() & 0o7777)
    }

    pub fn owner(metadata: &Metadata) -> [u32; 2] {
        [metadata.uid(), metadata.gid()]
    }

    /// Renaming over a file would succeed even where this user may not write to it.
    pub fn is_foreign(root: &Dir, path: &Path, metadata: &Metadata) -> bool {
        let owner_may_write =
            metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o200 != 0;
        !owner_may_write
            && rustix::fs::accessat(root, path, Access::WRITE_OK, AtFlags::EACCESS)
                == Err(Errno::ACCESS)
    }

    /// Without `NONBLOCK`, opening a file that has just become a FIFO would hang.
    pub fn for_reading() -> OpenOptions {
        let mut options = OpenOptions::new();
        options.read(true).custom_flags(OFlags::NONBLOCK.bits() as i32);
        options
    }

    /// For a handle that only keeps a file from being freed.
    pub fn for_holding() -> Option<OpenOptions> {
        #[cfg(target_os = "linux")]
        let flags = Some(OFlags::PATH | OFlags::NOFOLLOW);
        #[cfg(not(target_os = "linux"))]
        let flags = None::<OFlags>;
        Some(OpenOptions::new().read(true).custom_flags(flags?.bits() as i32).clone())
    }

    /// Each side is a folder and a name right in it. `None` if the system cannot do it in one step.
    pub fn rename_if_free(from: (&Dir, &Path), to: (&Dir, &Path)) -> Option<io::Result<()>> {
        #[cfg(target_os = "linux")]
        let renamed = rustix::fs::renameat_with(
            from.0,
            from.1,
            to.0,
            to.1,
            rustix::fs::RenameFlags::NOREPLACE,
        );
        #[cfg(not(target_os = "linux"))]
        let renamed = (Err(Errno::NOSYS), from, to).0;
        let is_unknown = matches!(renamed, Err(Errno::NOSYS | Errno::INVAL | Errno::NOTSUP));
        (!is_unknown).then(|| renamed.map_err(io::Error::from))
    }

    /// A private file's successor is never, even briefly, more open than it.
    pub fn for_creating(mode: Mode) -> OpenOptions {
        let bits = match mode {
            Mode::File(bits) => bits & 0o700,
            _ if mode.is_executable() => 0o777,
            _ => 0o666,
        };
        let mut options = OpenOptions::new();
        options.write(true).create_new(true).mode(bits);
        options
    }

    /// Owner and extended attributes are kept where the system allows it; the mode always is.
    pub fn set_metadata(file: &File, mode: Mode, predecessor: Option<File>) -> io::Result<()> {
        if let Some(old) = predecessor {
            let (owner, own) = (old.metadata()?, file.metadata()?);
            if (owner.uid(), owner.gid()) != (own.uid(), own.gid()) {
                let _ = fchown(file, Some(owner.uid()), Some(owner.gid()))
                    .or_else(|_| fchown(file, None, Some(owner.gid())));
            }
            for name in old.list_xattr().into_iter().flatten() {
                if let Ok(Some(value)) = old.get_xattr(&name) {
                    let _ = file.set_xattr(&name, &value);
                }
            }
        }
        let Mode::File(bits) = mode else { return Ok(()) };
        // Some file systems have one fixed mode for all files, and refuse to set even that.
        file.set_permissions(Permissions::from_mode(bits)).or_else(|error| {
            if file.metadata()?.mode() & 0o7777 == bits { Ok(()) } else { Err(error) }
        })
    }

    pub fn symlink(root: &Dir, target: Vec<u8>, path: &Path) -> io::Result<()> {
        root.symlink_contents(OsString::from_vec(target), path)
    }

    pub fn create_private_folders(path: &Path) -> io::Result<()> {
        std::os::unix::fs::DirBuilderExt::mode(std::fs::DirBuilder::new().recursive(true), 0o700)
            .create(path)
    }

    pub fn private_file() -> std::fs::OpenOptions {
        let mut options = File::options();
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options
    }

    pub fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
    }

    pub fn write_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
    }
}

#[cfg(windows)]
mod imp {
    use std::fs::File;
    use std::io::{self, Read, Seek, SeekFrom, Write};
    use std::path::Path;

    use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions};

    use crate::tree::{Mode, Stamp};

    /// The time of creation stands in for an inode, which a plain look at a file does not give.
    pub fn stamp(metadata: &Metadata) -> Stamp {
        const EPOCH: i128 = 116_444_736_000_000_000;
        let [mtime, ctime] = [metadata.last_write_time(), metadata.creation_time()]
            .map(|ticks| (i128::from(ticks) - EPOCH) * 100);
        Stamp {
            inode: metadata.creation_time(),
            size: metadata.len(),
            mtime,
            ctime,
            hard_links: 1,
            ..Stamp::default()
        }
    }

    pub fn mode(metadata: &Metadata) -> Mode {
        Mode::File(if metadata.permissions().readonly() { 0o444 } else { 0o644 })
    }

    pub fn owner(_metadata: &Metadata) -> [u32; 2] {
        [0, 0]
    }

    pub fn is_foreign(_root: &Dir, _path: &Path, _metadata: &Metadata) -> bool {
        false
    }

    pub fn for_reading() -> OpenOptions {
        let mut options = OpenOptions::new();
        options.read(true);
        options
    }

    pub fn for_holding() -> Option<OpenOptions> {
        None
    }

    pub fn rename_if_free(_from: (&Dir, &Path), _to: (&Dir, &Path)) -> Option<io::Result<()>> {
        None
    }

    pub fn for_creating(_mode: Mode) -> OpenOptions {
        let mut options = OpenOptions::new();
        options.write(true).create_new(true);
        options
    }

    /// A new file inherits its folder's access rules, and there is no executable bit to keep.
    pub fn set_metadata(_file: &File, _mode: Mode, _predecessor: Option<File>) -> io::Result<()> {
        Ok(())
    }

    pub fn symlink(root: &Dir, target: Vec<u8>, path: &Path) -> io::Result<()> {
        root.symlink_file(String::from_utf8_lossy(&target).replace('/', "\\"), path)
    }

    /// It gets the access rules of the folder above, as the work tree's own files do.
    pub fn create_private_folders(path: &Path) -> io::Result<()> {
        std::fs::create_dir_all(path)
    }

    pub fn private_file() -> std::fs::OpenOptions {
        File::options()
    }

    pub fn read_at(mut file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(buffer))
    }

    pub fn write_at(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_in_use_is_retried_and_then_reported_as_busy() {
        let mut failures = 2..;
        let soon_free = || failures.next().filter(|&n| n > 3).ok_or(io::Error::other("shared"));
        assert_eq!(retry(soon_free, |_| true).unwrap(), 4);
        let never_free = retry(|| Err::<(), _>(io::Error::other("shared")), |_| true);
        assert_eq!(never_free.unwrap_err().kind(), io::ErrorKind::ResourceBusy);
    }
}
