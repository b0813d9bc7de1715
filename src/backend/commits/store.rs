//! The trait for a store of commits, and the values that pass through it.

use std::time::SystemTime;

use crate::tree::Mode;
use crate::{PlannedFile, Result};

/// A line of revisions, each a whole set of files with a message.
///
/// These few primitives are all that a store provides. From them an [`Engine`](crate::Engine)
/// makes reading, dry runs, applying, rollback and the audit log, with its matching, formats,
/// keys, `base` and checks. A store sees paths and bytes, never a search string.
///
/// Open one with [`Config::with_target`](crate::Config::with_target), and test it with
/// [`conformance::check`](crate::target::conformance::check):
///
/// ```
#[doc = include_str!("../../../examples/custom_target.rs")]
/// ```
pub trait Target: Send + Sync {
    /// What the log calls it, such as `branch:topic`.
    fn name(&self) -> String;

    /// The id of the newest revision, unless there is none yet.
    fn tip(&self) -> Result<Option<String>>;

    /// The revision with the id `from`, and then those before it, newest first.
    ///
    /// Callers often stop early, so a long history should be fetched as it is followed.
    fn history(&self, from: &str) -> Box<dyn Iterator<Item = Result<Revision>> + '_>;

    /// What is directly in a folder, in any order. A name that is given twice counts once.
    fn list(&self, folder: Node<'_>) -> Result<Vec<Entry>>;

    /// A file's bytes, or where a link points.
    fn read(&self, file: Node<'_>) -> Result<Vec<u8>>;

    /// Makes all of `draft` the new tip in one step, and gives that revision's id.
    ///
    /// If the tip is no longer the draft's parent, it must change nothing and give `None`. The
    /// engine then plans again on the new tip.
    fn commit(&self, draft: &Draft<'_>) -> Result<Option<String>>;

    /// Refuses what the store cannot hold, such as a link, as
    /// [`Unsupported`](crate::Reason::Unsupported). It is asked before `commit`, and on a dry run.
    fn check(&self, _draft: &Draft<'_>) -> Result<()> {
        Ok(())
    }
}

/// One revision in a [`Target`]'s history.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Revision {
    /// Any text that the store tells it by.
    pub id: String,
    /// The revision that it was made on.
    pub parent: Option<String>,
    /// The message of its [`Draft`], in which the engine keeps the operation's record.
    pub message: String,
    /// When it was made.
    pub time: SystemTime,
}

impl Revision {
    /// A revision from its fields.
    pub fn new(id: String, parent: Option<String>, message: String, time: SystemTime) -> Self {
        Self { id, parent, message, time }
    }
}

/// A file or folder in one revision. A store may find it by its path or by its id.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Node<'a> {
    /// The revision's id.
    pub revision: &'a str,
    /// Names joined by `/`, none of which is empty, `.` or `..`. The top folder's path is empty.
    pub path: &'a str,
    /// The [`Entry::id`] that the store listed it with. The top folder has none.
    pub id: Option<&'a str>,
}

/// One name in a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The name, without its folder.
    pub name: String,
    /// What has that name.
    pub kind: Kind,
    /// A hash or version that differs whenever the content at this path does, for a folder at any
    /// depth. Without ids, finding what a revision changed reads every file.
    pub id: Option<String>,
    /// A file's size in bytes, which lets one that is too large be refused unread.
    pub size: Option<u64>,
}

impl Entry {
    /// An entry with no id and no size.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), kind, id: None, size: None }
    }

    /// For a store that keeps whole paths: what the file at `path` adds to the list of `folder`.
    ///
    /// ```
    /// use gixedit::target::{Entry, Kind};
    ///
    /// let entry = |folder| Entry::in_folder(folder, "src/a.rs", Kind::File);
    /// assert_eq!(entry(""), Some(Entry::new("src", Kind::Folder)));
    /// assert_eq!(entry("src"), Some(Entry::new("a.rs", Kind::File)));
    /// assert_eq!(entry("docs"), None);
    /// ```
    pub fn in_folder(folder: &str, path: &str, kind: Kind) -> Option<Self> {
        let rest =
            if folder.is_empty() { path } else { path.strip_prefix(folder)?.strip_prefix('/')? };
        Some(match rest.split_once('/') {
            Some((child, _)) => Self::new(child, Kind::Folder),
            None => Self::new(rest, kind),
        })
    }
}

/// What an [`Entry`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// An ordinary file.
    File,
    /// A file that may be run.
    Executable,
    /// A symbolic link, whose bytes say where it points.
    Link,
    /// A folder, which exists as long as something is in it.
    Folder,
    /// Something that requests must leave alone, such as a submodule.
    Other,
}

impl Kind {
    pub(crate) fn of(mode: Mode) -> Self {
        match mode {
            Mode::Link => Self::Link,
            _ if mode.is_executable() => Self::Executable,
            _ => Self::File,
        }
    }

    /// The mode of what has bytes.
    pub(crate) fn mode(self) -> Option<Mode> {
        match self {
            Self::File => Some(Mode::File(0o644)),
            Self::Executable => Some(Mode::File(0o755)),
            Self::Link => Some(Mode::Link),
            Self::Folder | Self::Other => None,
        }
    }

    /// From the mode of an entry in a git tree.
    #[cfg(any(feature = "git", feature = "forge"))]
    pub(crate) fn in_git(mode: u32) -> Self {
        match mode & 0o170_000 {
            0o040_000 => Self::Folder,
            0o120_000 => Self::Link,
            0o100_000 => Self::of(Mode::File(mode)),
            _ => Self::Other,
        }
    }
}

/// A revision to be made: its parent's files, without those removed and with those written.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[cfg_attr(not(all(feature = "git", feature = "forge")), allow(dead_code))]
pub struct Draft<'a> {
    /// The tip that the request was planned on.
    pub parent: Option<&'a str>,
    /// The text to keep as the revision's message.
    pub message: &'a str,
    pub(crate) files: &'a [PlannedFile],
    /// The branch does not exist yet, and `parent` is where it starts.
    pub(crate) is_new: bool,
    pub(crate) is_dry_run: bool,
    pub(crate) key: Option<&'a str>,
    /// How often the tip has moved under this operation.
    pub(crate) lost_races: u32,
}

impl<'a> Draft<'a> {
    /// The files to remove, before any is written.
    pub fn removed(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.files.iter().filter_map(|file| match file.mode {
            None => Some(file.path()),
            Some(_) => file.moved_from(),
        })
    }

    /// The path, kind and bytes of each file or link to create or replace.
    pub fn written(&self) -> impl Iterator<Item = (&'a str, Kind, &'a [u8])> + use<'a> {
        let files = self.files.iter();
        files.filter_map(|file| Some((file.path(), Kind::of(file.mode?), file.new_bytes()?)))
    }
}
