//! The entries of a folder, or those that match a glob.

use serde::{Deserialize, Serialize};

use crate::plan::{Ignored, Overlay};
use crate::setters::setters;
use crate::tree::Kind;
use crate::{Buffers, Result};

/// What [`Engine::list`](crate::Engine::list) lists.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct List {
    /// A folder, or a glob such as `src/**/*.rs`. A glob without a `/` matches at any depth.
    /// Empty means the current folder.
    pub path: String,
    /// How many levels to go down, where 1 is the folder's own entries. By default, all.
    pub depth: Option<usize>,
    /// Also list what ignore files leave out.
    pub include_ignored: bool,
    /// An editor's unsaved files, which are listed even if they are new.
    #[serde(skip)]
    pub buffers: Buffers,
}

/// The entries that a [`List`] asked for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Listing {
    /// Sorted by path.
    pub entries: Vec<Listed>,
    /// What had to be left out.
    pub warnings: Vec<String>,
}

/// One entry of a [`Listing`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Listed {
    /// Its path from the root.
    pub path: String,
    /// What is there.
    pub kind: EntryKind,
}

/// What a [`Listed`] entry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EntryKind {
    /// An ordinary file.
    File,
    /// A folder.
    Folder,
    /// A symbolic link, which is not followed.
    Link,
    /// A FIFO, a socket, a device, or a submodule in a commit.
    Other,
}

setters!(List {
    with_depth(depth? usize);
    with_include_ignored(include_ignored: bool);
    with_buffers(buffers: Buffers);
});

impl List {
    /// All that is below the folder, or matches the glob, at `path`.
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub(crate) fn run(&self, mut overlay: Overlay<'_>) -> Result<Listing> {
        overlay.take_buffers(&self.buffers)?;
        let mut selection = overlay.select_existing(&self.path)?;
        selection.depth = selection.depth.min(self.depth.unwrap_or(usize::MAX));
        let ignored =
            if self.include_ignored { Ignored::Include } else { Ignored::SkipUnlessNamed };
        let walked = overlay.walk(&selection, ignored)?;
        let warnings = super::omissions(&walked);
        let entries = walked.entries.into_iter().map(|(path, kind)| {
            let kind = match kind {
                Kind::File => EntryKind::File,
                Kind::Folder => EntryKind::Folder,
                Kind::Link => EntryKind::Link,
                Kind::Special => EntryKind::Other,
            };
            Listed { path: path.to_string(), kind }
        });
        Ok(Listing { entries: entries.collect(), warnings })
    }
}
