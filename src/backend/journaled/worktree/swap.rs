//! Puts a temporary file in place of another, which it keeps.

use std::io::{self, ErrorKind};

use super::transaction::Replaced;
use crate::ToolError;
use crate::path::TreePath;
use crate::plan::stale;
use crate::sys::fs::{FileSystem, failure};

/// The file that was at `path` gets the name `temporary`, or without an exchange `backup`.
pub(super) fn swap(
    fs: &dyn FileSystem,
    [temporary, path, backup]: [&TreePath; 3],
) -> io::Result<Replaced> {
    match fs.exchange(path, temporary) {
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            match fs.hard_link(path, backup) {
                Ok(()) => fs.rename(temporary, path)?,
                // Without hard links, the path is free for a moment.
                Err(_) => fs.rename(path, backup).and_then(|()| fs.place(temporary, path))?,
            }
            Ok(Replaced::Displaced(backup.clone()))
        }
        exchanged => exchanged.map(|()| Replaced::Displaced(temporary.clone())),
    }
}

/// For `map_err`: a swap failed, perhaps because someone has made or removed the file.
pub(super) fn swap_failure(
    fs: &dyn FileSystem,
    path: &TreePath,
) -> impl FnOnce(io::Error) -> ToolError {
    move |error| match error.kind() {
        ErrorKind::AlreadyExists => stale(path),
        ErrorKind::NotFound if is_there(fs, path) == Some(false) => stale(path),
        _ => failure("replace", path)(error),
    }
}

/// `None` if even that cannot be told.
pub(super) fn is_there(fs: &dyn FileSystem, path: &TreePath) -> Option<bool> {
    fs.stat(path).map(|stat| stat.is_some()).ok()
}
