//! What the host allows. A request has no say in it.

use globset::{GlobBuilder, GlobSet};

use crate::error::refuse;
use crate::path::TreePath;
use crate::{Limits, Reason, Result, ToolError};

#[derive(Debug, Default)]
pub(crate) struct Policy {
    pub limits: Limits,
    pub deny: Globs,
    pub sensitive: Globs,
    /// Git and state folders that lie in the root under a name that does not give them away.
    pub protected: Vec<TreePath>,
    /// The absolute path that stands for the root, without a slash at its end.
    pub mount: Option<String>,
}

impl Policy {
    /// The rest of a path that starts at the mount point.
    pub fn below_mount<'a>(&self, path: &'a str) -> Option<&'a str> {
        let rest = path.strip_prefix(self.mount.as_ref()?)?;
        (path.starts_with('/') && (rest.is_empty() || rest.starts_with('/')))
            .then(|| rest.trim_start_matches('/'))
    }

    /// Refuses a path that no request may read or write.
    pub fn check(&self, path: &TreePath) -> Result<()> {
        if self.protected.iter().any(|folder| path == folder || path.is_inside(folder)) {
            refuse!(Protected, "{path} is in a git or state folder, which no request may touch");
        }
        if self.deny.covers(path) {
            refuse!(Protected, "the host does not allow requests to read or write {path}");
        }
        Ok(())
    }
}

/// Globs as in `.gitignore`: one without a `/` matches at any depth, and a folder covers all in it.
#[derive(Debug, Default)]
pub(crate) struct Globs(Option<GlobSet>);

impl Globs {
    pub fn new(patterns: &[String]) -> Result<Self> {
        if patterns.is_empty() {
            return Ok(Self(None));
        }
        let globs = patterns.iter().map(|pattern| {
            let pattern = pattern.trim_end_matches('/');
            let anchored = match pattern.contains('/') {
                true => pattern.trim_start_matches("./").trim_start_matches('/').to_owned(),
                false => format!("**/{pattern}"),
            };
            // There, a file that does not exist yet could be made under another spelling.
            let folds_case = cfg!(any(windows, target_os = "macos"));
            GlobBuilder::new(&anchored).literal_separator(true).case_insensitive(folds_case).build()
        });
        let set = globs.collect::<Result<Vec<_>, _>>().and_then(GlobSet::new);
        set.map(|set| Self(Some(set)))
            .map_err(|error| ToolError::new(Reason::Malformed, error.to_string()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn covers(&self, path: &TreePath) -> bool {
        self.0.as_ref().is_some_and(|set| {
            set.is_match(path.as_str())
                || path.ancestors().any(|folder| set.is_match(folder.as_str()))
        })
    }
}
