//! The files that a path or a glob stands for.

use globset::{GlobBuilder, GlobMatcher};

use super::overlay::Overlay;
use super::resolve::{LastLink, Resolved};
use crate::path::TreePath;
use crate::{Reason, Result, ToolError};

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// A file or folder, and which of the entries below it are meant.
pub(crate) struct Selection {
    pub(super) top: Resolved,
    /// Matched on paths from `top`. With none, all are meant.
    pattern: Option<GlobMatcher>,
    /// How many levels below `top` an entry may be. Those right in it are at level 1.
    pub depth: usize,
}

impl Selection {
    pub fn top(&self) -> &TreePath {
        &self.top.path
    }

    /// Whether a link on the way to it is sensitive, which makes all of it so.
    pub fn is_sensitive(&self) -> bool {
        self.top.is_sensitive
    }

    pub fn covers(&self, path: &TreePath) -> bool {
        match &self.pattern {
            None => path == self.top() || path.is_inside(self.top()),
            Some(pattern) => path.below(self.top()).is_some_and(|it| pattern.is_match(it.as_str())),
        }
    }
}

impl Overlay<'_> {
    /// Reads a path or a glob. A glob without a `/` matches at any depth.
    ///
    /// Links are followed only in the part before the first wildcard.
    pub fn select(&mut self, glob: &str) -> Result<Selection> {
        let glob =
            &if cfg!(windows) { glob.trim().replace('\\', "/") } else { glob.trim().to_owned() };
        let ends = glob.match_indices('/').map(|(at, _)| at).chain([glob.len()]);
        let (mut top, mut rest) = (".", glob.as_str());
        for end in ends.filter(|&end| end > 0) {
            // A name such as `[id]` means itself, if it exists.
            let has_wildcard = glob[glob.len() - rest.len()..end].contains(WILDCARDS);
            let found = has_wildcard.then(|| self.resolve(&glob[..end], LastLink::Follow));
            if found.is_some_and(|found| !found.is_ok_and(|found| found.kind.is_some())) {
                break;
            }
            (top, rest) = (&glob[..end], glob.get(end + 1..).unwrap_or_default());
        }
        let top = self.resolve(if rest.starts_with('/') { "/" } else { top }, LastLink::Follow)?;
        let pattern = match rest.trim_start_matches('/') {
            "" => return Ok(Selection { top, pattern: None, depth: usize::MAX }),
            rest if rest.ends_with('/') => format!("{rest}**"),
            rest if !glob.contains('/') => format!("**/{rest}"),
            rest => rest.to_owned(),
        };
        let depth = if pattern.contains("**") { usize::MAX } else { pattern.split('/').count() };
        let pattern = GlobBuilder::new(&pattern).literal_separator(true).build();
        let pattern =
            pattern.map_err(|error| ToolError::new(Reason::Malformed, error.to_string()))?;
        Ok(Selection { top, pattern: Some(pattern.compile_matcher()), depth })
    }

    /// The same, but a path without wildcards must exist.
    pub fn select_existing(&mut self, glob: &str) -> Result<Selection> {
        match self.select(glob)? {
            Selection { top, pattern: None, .. }
                if top.kind.is_none() && !self.holds_buffers(&top.path) =>
            {
                Err(self.missing(&top.path, "list the folder above it to see what does"))
            }
            selection => Ok(selection),
        }
    }

    /// The same for a path that exists or has `existed`. A link at its end means itself.
    pub fn select_past(
        &mut self,
        glob: &str,
        existed: impl Fn(&TreePath) -> bool,
    ) -> Result<Selection> {
        if glob.trim().is_empty() {
            crate::error::refuse!(Malformed, "a path is empty; `.` stands for the current folder");
        }
        let name = Some(glob.trim_end_matches('/')).filter(|it| !it.is_empty()).unwrap_or(glob);
        match self.resolve(name, LastLink::Keep) {
            Ok(top) if top.kind.is_some() || existed(&top.path) => {
                Ok(Selection { top, pattern: None, depth: usize::MAX })
            }
            _ if glob.contains(WILDCARDS) => self.select(glob),
            top => Err(self.missing(&top?.path, "nor did it at the checkpoint")),
        }
    }

    fn holds_buffers(&self, folder: &TreePath) -> bool {
        self.buffers.keys().any(|path| path.is_inside(folder))
    }
}
