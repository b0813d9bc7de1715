//! Reading a file through the sandbox.

use std::ops::{Bound, RangeBounds};

use super::Engine;
use crate::backend::Access;
use crate::error::refuse;
use crate::text::charset::Charset;
use crate::text::lines::Lines;
use crate::text::preview::{PREVIEW_LINES, numbered};
use crate::{FileId, Reason, Result, ToolError, View};

impl Engine {
    /// A request's path as replies give it: from the root, with links resolved. The file need not
    /// exist.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("src/a.rs", "")])?;
    /// assert_eq!(engine.resolve("./src/../src/a.rs")?, "src/a.rs");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn resolve(&self, path: &str) -> Result<String> {
        let snapshot = self.snapshot(Access::DryRun)?;
        Ok(self.overlay(snapshot.files()?).locate(path)?.to_string())
    }

    /// A file's bytes. A sensitive file is `protected`.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("f", "a\n")])?;
    /// assert_eq!(engine.read("f")?, b"a\n");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let read = || {
            let snapshot = self.snapshot(Access::Read)?;
            snapshot.ready().and_then(|_| self.overlay(snapshot.files()?).read(path))
        };
        let (_, blob) = read().map_err(|error| error.or_path(path))?;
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
        self.view_lines(path, first, last).map_err(|error| error.or_path(path))
    }

    fn view_lines(&self, path: &str, first: usize, last: usize) -> Result<View> {
        let snapshot = self.snapshot(Access::Read)?;
        let (mut warnings, files) = (snapshot.ready()?, snapshot.files()?);
        let (path, blob) = self.overlay(files).read(path)?;
        let charset = Charset::of(&blob.bytes, || files.tree().attributes(&path).encoding);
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
                .with_total_lines(total_lines);
            return Err(error.with_preview(numbered(text.bytes, PREVIEW_LINES)));
        }
        let start = text.forward(text.first, first - 1);
        let id = FileId::of(files.tree().hash_kind(), &blob.bytes);
        warnings.extend(snapshot.remember(&path, &id, &blob.bytes));
        Ok(View {
            id,
            warnings,
            path: path.to_string(),
            lines: [first, last].map(|line| line.min(total_lines)),
            total_lines,
            text: decoded[start..text.forward(start, last - first + 1)].to_owned(),
        })
    }
}
