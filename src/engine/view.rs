//! Reading a file through the sandbox.

use std::ops::{Bound, RangeBounds};

use super::Engine;
use crate::error::refuse;
use crate::id::HashKind;
use crate::path::TreePath;
use crate::text::charset::Charset;
use crate::text::lines::Lines;
use crate::text::preview::{PREVIEW_LINES, numbered};
use crate::tree::Blob;
use crate::{FileId, Reason, Result, ToolError, View};

/// A larger file is not copied merely for being looked at.
const MAX_REMEMBERED: usize = 16 << 20;

/// A file that may be shown.
pub(super) struct Fetched {
    pub path: TreePath,
    pub blob: Blob,
    pub hash_kind: HashKind,
    pub warning: Option<String>,
}

impl Engine {
    fn fetch(&self, path: &str) -> Result<Fetched> {
        if let Some(commits) = self.commits() {
            return commits.fetch(path);
        }
        self.shared.check_has_files()?;
        let warning = self.recover_for_reading()?;
        let (path, blob) = self.overlay().read(path)?;
        Ok(Fetched { path, blob, hash_kind: self.shared.target.hash_kind(), warning })
    }

    /// A request's path as replies give it: from the root, with links resolved. The file need not
    /// exist.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("src/a.rs", "")])?;
    /// assert_eq!(engine.resolve("./src/../src/a.rs")?, "src/a.rs");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn resolve(&self, path: &str) -> Result<String> {
        Ok(self.overlay().locate(path)?.to_string())
    }

    /// A file's bytes. A sensitive file is `protected`.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("f", "a\n")])?;
    /// assert_eq!(engine.read("f")?, b"a\n");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let Fetched { blob, .. } = self.fetch(path).map_err(|error| error.or_data("path", path))?;
        Ok(std::sync::Arc::unwrap_or_clone(blob.bytes))
    }

    /// Some lines of a text file, counted from 1. A range that ends past the last line stops there.
    ///
    /// The version is kept in the history, so that its id can be a later request's `base`.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("a.txt", "one\ntwo\nthree\n")])?;
    /// let view = engine.view("a.txt", 2..=9)?;
    /// assert_eq!((view.lines, view.text.as_str()), ([2, 3], "two\nthree\n"));
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn view(&self, path: &str, lines: impl RangeBounds<usize>) -> Result<View> {
        let first = match lines.start_bound() {
            Bound::Included(&line) => line,
            Bound::Excluded(&line) => line.saturating_add(1),
            Bound::Unbounded => 1,
        };
        let last = match lines.end_bound() {
            Bound::Included(&line) => line,
            Bound::Excluded(&line) => line.saturating_sub(1),
            Bound::Unbounded => usize::MAX,
        };
        self.view_lines(path, first, last).map_err(|error| error.or_data("path", path))
    }

    fn view_lines(&self, path: &str, first: usize, last: usize) -> Result<View> {
        let Fetched { path, blob, hash_kind, warning } = self.fetch(path)?;
        // A commit has no working-tree encoding, and keeps its versions itself.
        let in_place = self.attached.is_none().then_some(&*self.shared.target);
        let charset = Charset::of(&blob.bytes, || in_place?.attributes(&path).encoding);
        if charset == Charset::Binary {
            refuse!(Binary, "{path} is binary, so it has no lines to show");
        }
        let decoded = charset.decode(&blob.bytes);
        let text = Lines::of_file(decoded.as_bytes());
        let total_lines = text.count();
        if first == 0 || first > last || first > total_lines.max(1) {
            let message = format!(
                "the range must start at a line from 1 to {total_lines}, and not end before it"
            );
            let error = ToolError::new(Reason::OutOfRange, message)
                .about(&path)
                .with_data("total_lines", total_lines);
            return Err(error.with_data("preview", numbered(text.bytes, PREVIEW_LINES)));
        }
        let start = text.forward(text.first, first - 1);
        let id = FileId::of(hash_kind, &blob.bytes);
        // Without the copy, a later `base` is only unknown, so a failure must not cost the view.
        let swept = in_place
            .filter(|_| blob.bytes.len() <= MAX_REMEMBERED)
            .and_then(|target| self.remember(&target.root().then(&path), &id, &blob.bytes).ok());
        Ok(View {
            id,
            warnings: warning.into_iter().chain(swept.unwrap_or_default()).collect(),
            path: path.to_string(),
            lines: [first, last].map(|line| line.min(total_lines)),
            total_lines,
            text: decoded[start..text.forward(start, last - first + 1)].to_owned(),
        })
    }
}
