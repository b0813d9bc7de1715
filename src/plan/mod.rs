//! From a request and the files' contents to a [`Plan`]. Nothing here does I/O or knows the time.

mod base;
mod batches;
mod binary;
mod check;
mod file;
mod finish;
mod folders;
mod ignore;
mod listing;
mod move_lines;
mod names;
mod notes;
mod other_file;
mod overlay;
mod parts;
mod planner;
mod prefetch;
mod recreated;
mod render;
mod replace_in_files;
mod resolve;
mod rewind;
mod scope;
mod selection;
mod skipped;
mod splices;
mod undo;
mod walk;
mod worded_name;

use std::collections::BTreeMap;

pub(crate) use base::History;
pub use file::PlannedFile;
pub(crate) use ignore::IgnoreRules;
pub(crate) use overlay::Overlay;
pub use parts::Part;
pub(crate) use planner::Planner;
pub(crate) use rewind::Restoration;
pub(crate) use scope::Scope;
pub(crate) use selection::Selection;
pub use splices::{Position, Splice};
pub(crate) use undo::{Content, Done, OnClash};
pub(crate) use walk::{Ignored, Walked, check_reach, map_tree};

use crate::error::refuse;
use crate::path::TreePath;
use crate::text::Bytes;
use crate::tree::{Blob, Kind};
use crate::{Match, OperationKind, Reason, Receipt, Request, Result, ToolError};

/// An editor's unsaved text, to be edited in place of the files.
///
/// ```
/// use gixedit::{Buffers, Edit, Engine};
///
/// let engine = Engine::in_memory([("a.txt", "saved\n")])?;
/// let buffers = Buffers::new().with("a.txt", "typed\n");
/// let plan = engine.prepare_with(&Edit::replace("a.txt", "typed", "edited").into(), &buffers)?;
/// assert_eq!(plan.files()[0].splices()[0].new, b"edit");
/// # Ok::<(), gixedit::ToolError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Buffers(BTreeMap<String, Bytes>);

impl Buffers {
    /// No buffers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the buffer for `path`, which is spelled as in a request. The file need not exist.
    #[must_use]
    pub fn with(mut self, path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        self.0.insert(path.into(), Bytes::new(bytes.into()));
        self
    }
}

/// Exactly what a request would write, to look at before it is applied.
///
/// Ids and diffs are computed only when they are asked for.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) files: Vec<PlannedFile>,
    /// Every file and link that the plan depends on, as the target had it.
    pub(crate) read: BTreeMap<TreePath, Option<Blob>>,
    pub(crate) matches: Vec<Match>,
    pub(crate) warnings: Vec<String>,
    /// The request's options, without its edits.
    pub(crate) request: Request,
    /// The request's idempotency key, and the hash of the request.
    pub(crate) key: Option<(String, String)>,
    /// The id of the operation that it reverses.
    pub(crate) undoes: Option<String>,
    /// The earlier operations that it reverses as well, newest first.
    pub(crate) also_undoes: Vec<String>,
    /// For the undo of a checkout, whose clashes show only as it is written.
    #[cfg_attr(not(feature = "git"), allow(dead_code))]
    pub(crate) on_clash: OnClash,
    /// Folders to remove afterwards if they are empty, innermost first.
    #[cfg_attr(not(feature = "fs"), allow(dead_code))]
    pub(crate) prune: Vec<TreePath>,
    /// For the undo of a checkout, its files. Their bytes are read only as they are written.
    pub(crate) checked_out: Vec<crate::FileChange>,
}

impl Plan {
    /// Each changed file once, sorted by path.
    pub fn files(&self) -> &[PlannedFile] {
        &self.files
    }

    /// Where the edits landed.
    pub fn matches(&self) -> &[Match] {
        &self.matches
    }

    /// What the caller should know before approving.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The whole change as `git diff` would print it.
    pub fn diff(&self) -> String {
        self.files.iter().map(PlannedFile::diff).collect()
    }

    /// The reply that a dry run gives.
    pub fn receipt(&self) -> Receipt {
        Receipt {
            undoes: self.undoes.clone(),
            also_undoes: self.also_undoes.clone(),
            files: self
                .files
                .iter()
                .map(PlannedFile::summary)
                .chain(self.checked_out.clone())
                .collect(),
            matches: self.matches.clone(),
            warnings: self.warnings.clone(),
            diff: self.diff(),
            ..Receipt::empty()
        }
    }

    /// Plans other bytes for one of [`files`](Self::files), such as a formatter's output.
    ///
    /// ```
    /// use gixedit::{Edit, Engine};
    ///
    /// let engine = Engine::in_memory([("a.py", "x = 1\n")])?;
    /// let mut plan = engine.prepare(&Edit::append("a.py", "y=2").into())?;
    /// plan.set_bytes("a.py", "x = 1\ny = 2\n")?;
    /// assert!(engine.apply_plan(&plan)?.diff.ends_with("+y = 2\n"));
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn set_bytes(&mut self, path: &str, bytes: impl Into<Vec<u8>>) -> Result<()> {
        let is_meant = |file: &PlannedFile| {
            file.path() == path && file.mode.map(|m| m.kind()) == Some(Kind::File)
        };
        let Some(index) = self.files.iter().position(is_meant) else {
            refuse!(NoFile, "the plan writes no file at {path}");
        };
        let file = &self.files[index];
        let changed = file.redone(file.from.clone(), file.before.clone(), bytes.into());
        if changed.is_a_change() {
            self.files[index] = changed;
        } else {
            self.files.remove(index);
        }
        Ok(())
    }

    pub(crate) fn kind(&self) -> OperationKind {
        if self.undoes.is_some() { OperationKind::Undo } else { OperationKind::Apply }
    }

    /// Every path that it changes.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &TreePath> {
        self.files.iter().flat_map(|file| file.from.iter().chain([&file.path]))
    }

    /// The same result as a change of the saved files, if the plan was made on unsaved buffers.
    pub(crate) fn against_saved(&self) -> Option<Self> {
        let saved = |file: &PlannedFile| {
            self.read.get(file.from.as_ref().unwrap_or(&file.path)).cloned().flatten()
        };
        let bytes_of = |blob: Option<&Blob>| blob.map(|blob| Bytes::as_ptr(&blob.bytes));
        let is_unsaved =
            |file: &PlannedFile| bytes_of(file.before.as_ref()) != bytes_of(saved(file).as_ref());
        self.files.iter().any(is_unsaved).then(|| {
            let files = self.files.iter().map(|file| match saved(file) {
                _ if !is_unsaved(file) => file.clone(),
                saved => file.redone(saved.as_ref().and(file.from.clone()), saved, file.to_vec()),
            });
            Self { files: files.filter(PlannedFile::is_a_change).collect(), ..self.clone() }
        })
    }

    /// Refuses unless every path that the plan depends on is as it was, and still allowed.
    ///
    /// Gives the files as they are now, since the same content may have been saved again.
    pub(crate) fn revalidate(
        &self,
        mut overlay: Overlay<'_>,
    ) -> Result<BTreeMap<TreePath, Option<Blob>>> {
        let mut present = BTreeMap::new();
        for (path, planned_on) in &self.read {
            overlay.policy.check(path)?;
            for folder in path.ancestors().filter(|folder| !self.read.contains_key(folder)) {
                if overlay.saved_entry(&folder)?.is_some_and(|entry| entry.kind != Kind::Folder) {
                    return Err(stale(&folder));
                }
            }
            let saved = overlay.slot(path)?.saved.clone();
            match (planned_on, &saved) {
                (None, None) => {}
                (Some(then), Some(now)) if then.is_same_version(now) => {}
                _ => return Err(stale(path)),
            }
            present.insert(path.clone(), saved);
        }
        Ok(present)
    }
}

/// A path changed between planning and writing.
pub(crate) fn stale(path: &TreePath) -> ToolError {
    let message =
        "it changed after the plan was made, so nothing was written; send the request again";
    ToolError::new(Reason::Stale, message).about(path)
}
