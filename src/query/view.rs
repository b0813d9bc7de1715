//! Some lines of a text file.

use serde::{Deserialize, Serialize};

use crate::error::refuse;
use crate::path::TreePath;
use crate::setters::setters;
use crate::text::charset::Charset;
use crate::text::conflicts::{Markers, describe};
use crate::text::lines::Lines;
use crate::text::preview::{PREVIEW_LINES, numbered};
use crate::tree::Tree;
use crate::{Buffers, FileId, Reason, Result, ToolError, View};

/// Which lines [`Engine::view_with`](crate::Engine::view_with) shows, and of which version.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ViewOptions {
    /// The first and last line, counted from 1. A negative one counts from the end, so that -1 is
    /// the last line. A range that reaches past either end of the file stops there.
    pub lines: [i64; 2],
    /// A revision, such as `HEAD~1`, whose file to show instead of the present one.
    pub revision: Option<String>,
    /// An editor's unsaved text, which takes the place of the present file.
    #[serde(skip)]
    pub buffers: Buffers,
}

impl Default for ViewOptions {
    fn default() -> Self {
        Self { lines: [1, -1], revision: None, buffers: Buffers::new() }
    }
}

setters!(ViewOptions {
    with_lines(lines: [i64; 2]);
    with_revision(revision? impl Into<String>);
    with_buffers(buffers: Buffers);
});

impl ViewOptions {
    /// All of the present file.
    pub fn new() -> Self {
        Self::default()
    }

    /// The first and last line as counted from the start, in a text of so many lines.
    pub(crate) fn numbers(&self, total_lines: usize) -> [usize; 2] {
        self.lines.map(|line| {
            let distance = usize::try_from(line.unsigned_abs()).unwrap_or(usize::MAX);
            if line < 0 { total_lines.saturating_sub(distance) + 1 } else { distance }
        })
    }

    /// Cuts the lines out of the `bytes` that `tree` has at `path`.
    pub(crate) fn run(&self, tree: &dyn Tree, path: &TreePath, bytes: &[u8]) -> Result<View> {
        let charset = Charset::of(bytes, || tree.attributes(path).encoding);
        if charset == Charset::Binary {
            refuse!(Binary, "{path} is binary, so it has no lines to show");
        }
        let decoded = charset.decode(bytes);
        let text = Lines::of_file(decoded.as_bytes());
        let total_lines = text.count();
        let [first, last] = self.numbers(total_lines);
        if first == 0 || first > last || first > total_lines.max(1) {
            let message = format!(
                "the range must start at a line from 1 to {total_lines}, and not end before it"
            );
            let error = ToolError::new(Reason::OutOfRange, message).about(path);
            let preview = numbered(text.bytes, PREVIEW_LINES);
            return Err(error.with_total_lines(total_lines).with_preview(preview));
        }
        let start = text.forward(text.first, first - 1);
        let conflicts = Markers::of(text).ranges();
        let warning = || format!("{path} has merge conflicts at {}", describe(&conflicts));
        Ok(View {
            id: FileId::of(tree.hash_kind(), bytes),
            warnings: Vec::from_iter((!conflicts.is_empty()).then(warning)),
            path: path.to_string(),
            lines: [first, last].map(|line| line.min(total_lines)),
            total_lines,
            text: decoded[start..text.forward(start, last - first + 1)].to_owned(),
        })
    }
}
