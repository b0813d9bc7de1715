//! What Windows has in place of permissions, owners and links.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions};

use super::Rename;
use crate::sys::fs::Owner;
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

pub fn owner(_metadata: &Metadata) -> Owner {
    Owner::default()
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

pub fn rename_with(_from: (&Dir, &Path), _to: (&Dir, &Path), _how: Rename) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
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

pub fn make_private(_folder: &Dir, _name: &Path) -> io::Result<()> {
    Ok(())
}

pub fn give_to_owner(_path: &Path, _top: &Path) -> io::Result<()> {
    Ok(())
}

pub fn would_shut_out_owner(_top: &Path) -> bool {
    false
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
