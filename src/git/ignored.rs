//! Which untracked paths git ignores.

use gix::bstr::BStr;
use gix::index::entry::Mode;
use gix::worktree::Stack;
use gix::worktree::stack::state::ignore::Source;

use super::{Repo, git_error};
use crate::{Result, ToolError};

pub(super) struct Ignored<'r> {
    repo: &'r Repo,
    stack: Stack,
}

impl<'r> Ignored<'r> {
    pub fn new(repo: &'r Repo) -> Result<Self> {
        let no_index = gix::index::State::new(repo.gix.object_hash());
        let stack = repo.gix.excludes(&no_index, None, Source::default());
        Ok(Self { repo, stack: stack.map_err(git_error("read the ignore rules"))?.detach() })
    }

    pub fn covers(&mut self, path: &BStr, is_folder: bool) -> Result<bool> {
        let mode = if is_folder { Mode::DIR } else { Mode::FILE };
        let found = self.stack.at_entry(path, Some(mode), &self.repo.gix.objects);
        Ok(found.map_err(|error| ToolError::io("read the ignore rules", &error))?.is_excluded())
    }
}
