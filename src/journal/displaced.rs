//! Files that edits have replaced or deleted, kept in the state folder until the next sweep.
//!
//! A program that had such a file open can still write to it, and then this is the only place that
//! has what it wrote. Each name ends in a checksum of the file's size and time, which shows that.

#![cfg_attr(not(feature = "fs"), allow(dead_code))]

use std::io;

use super::Journal;
use super::content::{BLOCK, copy_prefix};
use super::retention::CONFLICT;
use crate::path::TreePath;
use crate::sys::store::Listed;
use crate::tree::Stamp;

/// How the name of every temporary file in the state folder starts.
pub(super) const STAGED: &str = "staged-";

/// Names a temporary file for `path`, which may come to hold the file that had this `stamp`.
pub(crate) fn staged_name(path: &TreePath, label: &str, stamp: Stamp) -> String {
    format!("{}{label}-{}", copy_prefix(STAGED, path), checksum(stamp.size, stamp.mtime))
}

fn checksum(size: u64, mtime: i128) -> String {
    format!("{:08x}", crc32fast::hash(format!("{size} {mtime}").as_bytes()))
}

impl Journal<'_> {
    /// Makes room for displaced files of these sizes, or says that they are too large to keep.
    pub fn admit_displaced(&mut self, sizes: impl Iterator<Item = u64>) -> bool {
        let total: u64 = sizes.map(|size| size.max(BLOCK as u64)).sum();
        let fits = total <= self.sweep_interval();
        if fits {
            self.count_stored(total as usize);
        }
        fits
    }

    /// Removes displaced files. One that was written to late is saved first, with a warning.
    pub(super) fn drop_displaced(&mut self, files: &[Listed]) -> io::Result<Vec<String>> {
        let mut warnings = Vec::new();
        for Listed { name, size, modified } in files {
            if !name.ends_with(&checksum(*size, modified.as_nanosecond()))
                && let Some(bytes) = self.read_file(name).filter(|bytes| !bytes.is_empty())
            {
                let saved = name.replacen(STAGED, CONFLICT, 1);
                self.write_file(&saved, &bytes)?;
                warnings.push(format!(
                    "a program wrote to a file that an earlier edit had already replaced; that \
                     version is saved at {}",
                    self.store.describe(&saved)
                ));
            }
        }
        self.store.discard(files);
        Ok(warnings)
    }
}
