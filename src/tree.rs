//! What planning needs to know about the place where files live, whatever that place is.

use std::io::{Cursor, Read};
use std::sync::Arc;

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use crate::id::HashKind;
use crate::path::TreePath;
use crate::text::Bytes;
use crate::{Limits, Result};

/// Read access to a target's files. No method follows a link.
pub(crate) trait Tree {
    /// What is at `path`, whose parents are known to be folders.
    fn entry(&self, path: &TreePath) -> Result<Option<Entry>>;

    /// A file's bytes, or where a link points.
    fn read(&self, path: &TreePath, limits: &Limits) -> Result<Blob>;

    /// Opens a file to be read through once, which can be cheaper than [`read`](Self::read).
    fn open(&self, path: &TreePath, limits: &Limits) -> Result<Box<dyn Read>> {
        Ok(Box::new(Cursor::new(Arc::unwrap_or_clone(self.read(path, limits)?.bytes))))
    }

    /// Reads many files, where that is quicker than one by one. A path gives `None` unless it is a
    /// readable file with just that spelling. Their folders are known to be folders.
    fn read_many(&self, _paths: &[TreePath], _limits: &Limits) -> Vec<Option<Blob>> {
        Vec::new()
    }

    /// The same tree, if several threads can use it at once.
    fn shared(&self) -> Option<&(dyn Tree + Sync)> {
        None
    }

    /// The entries of a folder, in any order. A name that is not UTF-8 is given lossily.
    fn list(&self, folder: &TreePath) -> Result<Vec<Entry>>;

    /// Whether each folder and file costs a call to a server.
    fn is_remote(&self) -> bool {
        false
    }

    /// Where relative paths start: a path from the root, or an absolute one.
    fn current_folder(&self) -> &str {
        ""
    }

    /// For a path that is absolute or starts `../`, the rest of it from where it enters the root.
    fn enter(&self, _path: &str) -> Option<String> {
        None
    }

    fn attributes(&self, _path: &TreePath) -> Attributes {
        Attributes::default()
    }

    /// The ignore files that apply from outside the root, such as git's `info/exclude`. The rules
    /// of a later one win.
    fn outer_ignore_files(&self) -> Vec<IgnoreFile> {
        Vec::new()
    }

    fn hash_kind(&self) -> HashKind {
        HashKind::Sha1
    }
}

/// The names of a folder's ignore files. The rules of a later one win.
pub(crate) const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];

pub(crate) struct IgnoreFile {
    pub bytes: Vec<u8>,
    /// The root, as a path from the folder where its patterns start.
    pub root: TreePath,
    /// Whether git obeys it, and not only tools that search.
    pub is_gits: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    /// As the target spells it, which on some file systems is not how it was asked for.
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Link,
    Folder,
    /// A FIFO, a socket, a device or a submodule.
    Special,
}

/// One version of a file or a link.
#[derive(Clone)]
pub(crate) struct Blob {
    pub bytes: Bytes,
    pub mode: Mode,
    pub stamp: Stamp,
}

impl Blob {
    pub fn new(bytes: Bytes, mode: Mode) -> Self {
        Self { bytes, mode, stamp: Stamp::default() }
    }

    pub fn is_same_version(&self, other: &Self) -> bool {
        self.mode == other.mode && self.bytes == other.bytes
    }
}

/// Leaves out the bytes, which may be huge or sensitive.
impl std::fmt::Debug for Blob {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} of {} bytes", self.mode, self.bytes.len())
    }
}

/// What a file system says of a file. If it is unchanged a moment later, so is the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub device: u64,
    pub inode: u64,
    pub size: u64,
    /// When its bytes last changed, in nanoseconds.
    pub mtime: i128,
    /// When its bytes or its metadata last changed, in nanoseconds.
    pub ctime: i128,
    pub hard_links: u64,
    /// The permissions allow writing, but not to this user.
    pub is_foreign: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    /// A file with these Unix permission bits.
    File(u32),
    /// A file that does not exist yet, and will get the user's default permissions.
    New {
        executable: bool,
    },
    Link,
}

impl Mode {
    pub fn kind(self) -> Kind {
        if self == Self::Link { Kind::Link } else { Kind::File }
    }

    pub fn is_executable(self) -> bool {
        matches!(self, Self::New { executable: true })
            || matches!(self, Self::File(bits) if bits & 0o100 != 0)
    }

    /// Whether a file that was written with this mode could have `actual` now, untouched.
    pub fn describes(self, actual: Self) -> bool {
        match self {
            _ if cfg!(windows) => self.kind() == actual.kind(),
            Self::New { executable } => {
                actual != Self::Link && actual.is_executable() == executable
            }
            _ => self == actual,
        }
    }

    pub fn is_read_only(self) -> bool {
        matches!(self, Self::File(bits) if bits & 0o222 == 0)
    }

    /// Whoever may read the file may run it, or nobody may.
    pub fn with_executable(self, executable: bool) -> Self {
        match self {
            _ if self.is_executable() == executable => self,
            Self::File(bits) if executable => Self::File(bits | 0o100 | (bits & 0o444) >> 2),
            Self::File(bits) => Self::File(bits & !0o111),
            Self::New { .. } => Self::New { executable },
            Self::Link => Self::Link,
        }
    }

    /// The mode as git writes it.
    pub fn in_git(self) -> &'static str {
        match self {
            Self::Link => "120000",
            _ if self.is_executable() => "100755",
            _ => "100644",
        }
    }
}

/// What `.gitattributes` says about how a file is saved.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Attributes {
    /// `eol`.
    pub line_end: Option<&'static [u8]>,
    /// `working-tree-encoding`.
    pub encoding: Option<&'static Encoding>,
    /// That encoding's name demands a BOM.
    pub needs_bom: bool,
}
