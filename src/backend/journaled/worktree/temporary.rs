//! Names an operation's temporary files, in the state folder wherever that is possible.

use std::collections::HashMap;
use std::io;

use crate::Result;
use crate::journal::displaced::staged_name;
use crate::path::TreePath;
use crate::sys::fs::{FileSystem, NewFile, Staging};
use crate::tree::{Mode, Stamp};

/// A temporary file that is yet to be written.
pub(super) struct Temporary {
    pub path: TreePath,
    born_in: Option<TreePath>,
}

impl Temporary {
    pub fn write<'a>(
        &self,
        fs: &dyn FileSystem,
        mut pieces: impl Iterator<Item = &'a [u8]>,
        mode: Mode,
        successor_of: Option<&TreePath>,
        sync: bool,
    ) -> io::Result<()> {
        let born_in = self.born_in.as_ref();
        fs.create(&self.path, NewFile { pieces: &mut pieces, mode, successor_of, born_in, sync })
    }
}

pub(super) struct Temporaries<'a> {
    fs: &'a dyn FileSystem,
    /// Where `fs` starts, as a path from the top.
    root: &'a TreePath,
    operation: &'a str,
    named: usize,
    staging: HashMap<TreePath, Staging>,
}

impl<'a> Temporaries<'a> {
    pub fn new(fs: &'a dyn FileSystem, root: &'a TreePath, operation: &'a str) -> Self {
        Self { fs, root, operation, named: 0, staging: HashMap::new() }
    }

    /// Names a temporary file that will come from `path` or go to it.
    ///
    /// `folder` is the nearest one above `path` that lasts through the operation, and `original` is
    /// the stamp of the file that is at `path` now.
    pub fn name(
        &mut self,
        folder: &TreePath,
        path: &TreePath,
        original: Option<Stamp>,
    ) -> Result<Temporary> {
        self.named += 1;
        let label = format!("{}-{}", self.operation, self.named);
        let staging =
            *self.staging.entry(folder.clone()).or_insert_with(|| self.fs.staging(folder));
        let path = match staging {
            Staging::Beside => folder.join(&format!(".gixedit-{label}"))?,
            Staging::InState | Staging::Inheriting => {
                let stamp = original.unwrap_or_default();
                TreePath::in_state(&staged_name(&self.root.then(path), &label, stamp))?
            }
        };
        Ok(Temporary { path, born_in: (staging == Staging::Inheriting).then(|| folder.clone()) })
    }
}
