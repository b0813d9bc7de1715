//! Makes a run of `insert` calls count lines as the text editor does: one call after another.

use std::collections::HashSet;

use crate::{Edit, Hunk, HunkStyle};

/// Remembers which files the edits so far have touched. It looks only once an insert needs it.
#[derive(Clone, Debug, Default)]
pub(in crate::format) struct LineCounting {
    /// File names without their folders, since two paths may spell one file.
    touched: HashSet<String>,
    edits_seen: usize,
}

impl LineCounting {
    /// Turns each of the `inserts` among `edits` into a hunk if an edit before it touched its file.
    ///
    /// An `insert` counts the lines of the file as it was found, and a hunk those of the file now.
    pub fn count_in_turn(&mut self, edits: &mut [Edit], inserts: impl Iterator<Item = usize>) {
        let name = |path: &str| path.rsplit('/').next().unwrap_or(path).trim().to_lowercase();
        for index in inserts {
            for edit in &edits[self.edits_seen..index] {
                self.touched.insert(name(edit.path()));
                if let Edit::Move { to, .. } | Edit::Copy { to, .. } = edit {
                    self.touched.insert(name(to));
                }
            }
            self.edits_seen = index;
            if let Edit::Insert { path, before, new } = &edits[index]
                && !new.is_empty()
                && *before > 0
                && self.touched.contains(&name(path))
            {
                let lines = new.strip_suffix(b"\n").unwrap_or(new).split(|&byte| byte == b'\n');
                let body: Vec<u8> =
                    lines.flat_map(|line| [b"+", line, b"\n"]).flatten().copied().collect();
                let hunk = Hunk { line: Some(*before), ..Hunk::new(body) };
                edits[index] = Edit::hunks(path, HunkStyle::Diff, vec![hunk]);
            }
        }
    }
}
