//! What has changed since a revision.

use serde::{Deserialize, Serialize};

use crate::plan::{Overlay, Scope, Selection};
use crate::setters::setters;
use crate::{Buffers, FileChange, PlannedFile, Result};

/// What [`Engine::diff`](crate::Engine::diff) compares.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Diff {
    /// The revision or the checkpoint to compare with. By default it is `HEAD`, or on a branch
    /// where that would start.
    pub revision: Option<String>,
    /// A second checkpoint, which takes the place of the present files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// Only these files, folders or globs. By default, all of the root.
    pub paths: Vec<String>,
    /// Only count each file's lines, and leave [`Changes::diff`] empty.
    pub stat: bool,
    /// An editor's unsaved text, which takes the place of a work tree's files.
    #[serde(skip)]
    pub buffers: Buffers,
}

/// How the files differ from an earlier version of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Changes {
    /// Each changed file, sorted by path.
    pub files: Vec<FileChange>,
    /// The whole change as `git diff` would print it.
    pub diff: String,
    /// What had to be left out.
    pub warnings: Vec<String>,
}

setters!(Diff {
    with_revision(revision? impl Into<String>);
    with_to(to? impl Into<String>);
    with_paths(paths: Vec<String>);
    with_stat(stat: bool);
    with_buffers(buffers: Buffers);
});

impl Diff {
    /// All changes since `HEAD`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Has `compare` find the changed files within the paths, and shows what the policy allows.
    pub(crate) fn run(
        &self,
        mut overlay: Overlay<'_>,
        compare: impl FnOnce(&mut Scope<'_>) -> Result<Vec<PlannedFile>>,
    ) -> Result<Changes> {
        overlay.take_buffers(&self.buffers)?;
        let selections = self.paths.iter().map(|path| overlay.select(path));
        let selections = selections.collect::<Result<_>>()?;
        let mut scope = Scope::new(selections, overlay);
        let mut files = compare(&mut scope)?;
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let is_named_by_a_link = scope.selections.iter().any(Selection::is_sensitive);
        for file in &mut files {
            let mut paths = [&file.path].into_iter().chain(&file.from);
            file.is_sensitive =
                is_named_by_a_link || paths.any(|it| scope.overlay.policy.sensitive.covers(it));
        }
        Ok(Changes {
            diff: files.iter().filter(|_| !self.stat).map(PlannedFile::diff).collect(),
            files: files.iter().map(PlannedFile::summary).collect(),
            warnings: super::omissions(&scope.left_out),
        })
    }
}
