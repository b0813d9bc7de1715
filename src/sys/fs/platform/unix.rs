//! Permissions, owners, links and one-step renames on Unix.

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

use super::Rename;
use crate::sys::fs::Owner;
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

pub fn owner(metadata: &Metadata) -> Owner {
    Owner { uid: metadata.uid(), gid: metadata.gid() }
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
    options.read(true).custom_flags((OFlags::NONBLOCK | OFlags::NOFOLLOW).bits() as i32);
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

/// A rename that does more than a plain one, in one step. `Unsupported` if the system cannot.
///
/// Each side is a folder and a name right in it.
#[cfg(any(target_os = "linux", target_vendor = "apple"))]
pub fn rename_with(from: (&Dir, &Path), to: (&Dir, &Path), how: Rename) -> io::Result<()> {
    let flags = match how {
        Rename::IfFree => rustix::fs::RenameFlags::NOREPLACE,
        Rename::Exchange => rustix::fs::RenameFlags::EXCHANGE,
    };
    match rustix::fs::renameat_with(from.0, from.1, to.0, to.1, flags) {
        Err(Errno::NOSYS | Errno::INVAL | Errno::NOTSUP) => Err(io::ErrorKind::Unsupported.into()),
        renamed => Ok(renamed?),
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
pub fn rename_with(_from: (&Dir, &Path), _to: (&Dir, &Path), _how: Rename) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// The bits that a file is made with. A private file's successor is never, even briefly, more open.
pub fn first_bits(mode: Mode) -> u32 {
    match mode {
        Mode::File(bits) => bits & 0o700,
        _ if mode.is_executable() => 0o777,
        _ => 0o666,
    }
}

pub fn for_creating(mode: Mode) -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create_new(true).mode(first_bits(mode));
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
    file.set_permissions(Permissions::from_mode(bits))
        .or_else(|error| if file.metadata()?.mode() & 0o7777 == bits { Ok(()) } else { Err(error) })
}

pub fn symlink(root: &Dir, target: Vec<u8>, path: &Path) -> io::Result<()> {
    root.symlink_contents(OsString::from_vec(target), path)
}

pub fn create_private_folders(path: &Path) -> io::Result<()> {
    std::os::unix::fs::DirBuilderExt::mode(std::fs::DirBuilder::new().recursive(true), 0o700)
        .create(path)
}

pub fn make_private(folder: &Dir, name: &Path) -> io::Result<()> {
    Ok(rustix::fs::chmodat(folder, name, rustix::fs::Mode::from_raw_mode(0o600), AtFlags::empty())?)
}

/// If root has made `path`, hands it to the owner of `top`.
pub fn give_to_owner(path: &Path, top: &Path) -> io::Result<()> {
    if rustix::process::geteuid().is_root() {
        let top = top.metadata()?;
        // Root in a container may be unable to, and is then the only user that there is.
        let _ = std::os::unix::fs::lchown(path, Some(top.uid()), Some(top.gid()));
    }
    Ok(())
}

/// Whether a private folder of this user's would be closed to the owner of `top` for good.
pub fn would_shut_out_owner(top: &Path) -> bool {
    let user = rustix::process::geteuid();
    !user.is_root() && top.metadata().is_ok_and(|top| ![0, user.as_raw()].contains(&top.uid()))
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
