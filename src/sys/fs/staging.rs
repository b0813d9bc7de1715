//! Makes a file in the state folder that is as if it had been made in its own folder.

#![cfg_attr(not(target_os = "linux"), allow(unused_imports, unused_variables))]

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;

use cap_std::fs::Dir;

use super::Staging;
use crate::tree::Mode;

/// What decides whether files can be made in one folder for another.
#[cfg_attr(windows, allow(dead_code))]
pub(super) struct FolderTraits {
    /// The device and the mount. No rename leads from one to another.
    mount: (u64, u64),
    /// The group that new files get from it, and the attributes that set their ACL and label.
    inheritance: (Option<u32>, Vec<(OsString, Vec<u8>)>),
}

impl FolderTraits {
    /// `None` if the system does not tell.
    #[cfg(unix)]
    pub fn of(folder: &File) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        use xattr::FileExt;

        const SET_GROUP_ID: u32 = 0o2000;
        let metadata = folder.metadata().ok()?;
        let gives_group = !cfg!(target_os = "linux") || metadata.mode() & SET_GROUP_ID != 0;
        let is_inherited = |name: &OsString| {
            let name = name.to_string_lossy();
            name.starts_with("security.")
                || name.starts_with("system.") && !name.ends_with("_access")
        };
        let names = folder.list_xattr().into_iter().flatten().filter(is_inherited);
        let attributes =
            names.filter_map(|name| Some((name.clone(), folder.get_xattr(name).ok()??)));
        Some(Self {
            mount: (metadata.dev(), mount_id(folder)?),
            inheritance: (gives_group.then(|| metadata.gid()), attributes.collect()),
        })
    }

    #[cfg(windows)]
    pub fn of(folder: &File) -> Option<Self> {
        None
    }

    /// For the state folder's traits, where the temporary files for `folder` can be.
    pub fn staging(&self, folder: &File) -> Staging {
        let can_inherit =
            || create_unnamed(folder, Mode::File(0)).is_ok_and(|it| by_number(&it).exists());
        match Self::of(folder).filter(|traits| traits.mount == self.mount) {
            Some(traits) if traits.inheritance == self.inheritance => Staging::InState,
            Some(_) if can_inherit() => Staging::Inheriting,
            _ => Staging::Beside,
        }
    }
}

/// On Linux one device can be mounted at several places, as a container's volumes are.
#[cfg(unix)]
fn mount_id(folder: &File) -> Option<u64> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, StatxFlags, statx};
        let found = statx(folder, "", AtFlags::EMPTY_PATH, StatxFlags::MNT_ID).ok()?;
        (found.stx_mask & StatxFlags::MNT_ID.bits() != 0).then_some(found.stx_mnt_id)
    }
    #[cfg(not(target_os = "linux"))]
    Some(0)
}

/// Makes a file that inherits from `folder`, and has its only name in `state`.
pub(super) fn create_inheriting(
    folder: &File,
    mode: Mode,
    state: &Dir,
    name: &Path,
) -> io::Result<File> {
    let file = create_unnamed(folder, mode)?;
    #[cfg(target_os = "linux")]
    rustix::fs::linkat(
        rustix::fs::CWD,
        by_number(&file),
        state,
        name,
        rustix::fs::AtFlags::SYMLINK_FOLLOW,
    )?;
    Ok(file)
}

fn create_unnamed(folder: &File, mode: Mode) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::OFlags;
        let bits = rustix::fs::Mode::from_raw_mode(super::platform::first_bits(mode));
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        Ok(rustix::fs::openat(folder, ".", flags, bits)?.into())
    }
    #[cfg(not(target_os = "linux"))]
    Err(io::ErrorKind::Unsupported.into())
}

/// The one path by which a user without privileges can give an unnamed file a name.
fn by_number(file: &File) -> std::path::PathBuf {
    #[cfg(target_os = "linux")]
    return format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file)).into();
    #[cfg(not(target_os = "linux"))]
    std::path::PathBuf::new()
}

/// Starts writing a file to the disk, and does not wait.
///
/// ext4 and Btrfs do so for a file that is renamed over another, so that a power cut does not leave
/// it empty. They do not for one that is exchanged.
#[allow(unsafe_code, reason = "`fsync`, the safe way, waits: see docs/performance.md")]
pub(super) fn start_writeback(file: &File) {
    #[cfg(target_os = "linux")]
    {
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
        // SAFETY: the call takes no pointer, and `file` keeps the descriptor open.
        unsafe { libc::sync_file_range(descriptor, 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
    }
}
