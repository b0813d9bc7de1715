//! What `git checkout` would do, as a [`Transition`].

mod destination;
mod merge;
mod obstacles;
mod report;
mod restore;
mod sparse;

pub(super) use sparse::Sparse;

use super::{Transition, Workspace};
use crate::Result;
use crate::error::refuse;

/// What [`Engine::checkout`](crate::Engine::checkout) is to do: switch, or restore paths.
///
/// ```
/// use gixedit::Checkout;
///
/// let switch = Checkout::new("main");
/// let branch_off = Checkout::new_branch("fix").with_revision("origin/main");
/// let discard_changes = Checkout::paths(["src/*.rs"]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Checkout {
    /// A branch, a tag, any other revision, `-` for the one before, or the name of one remote's
    /// branch. With `new_branch` it is where that starts, and with `paths` where they come from.
    pub revision: Option<String>,
    /// A branch to create and switch to.
    pub new_branch: Option<String>,
    /// Pathspecs to restore instead of switching. Without `revision` they come from the index.
    pub paths: Vec<String>,
    /// Go to the commit, and not onto the branch.
    pub detach: bool,
    /// Replace local changes and untracked files that are in the way. They are saved first.
    pub force: bool,
    /// Give the same reply, but write nothing.
    pub dry_run: bool,
}

crate::setters::setters!(Checkout {
    with_revision(revision? impl Into<String>);
    with_paths(paths: Vec<String>);
    with_detach(detach: bool);
    with_force(force: bool);
    with_dry_run(dry_run: bool);
});

impl Checkout {
    /// Switches to a branch or any other revision.
    pub fn new(revision: impl Into<String>) -> Self {
        Self { revision: Some(revision.into()), ..Self::default() }
    }

    /// Creates a branch at `HEAD` and switches to it.
    pub fn new_branch(name: impl Into<String>) -> Self {
        Self { new_branch: Some(name.into()), ..Self::default() }
    }

    /// Restores the files that match `pathspecs` from the index.
    pub fn paths(pathspecs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { paths: pathspecs.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// What its messages call it.
    pub(crate) fn name(&self) -> &str {
        self.new_branch.as_deref().or(self.revision.as_deref()).unwrap_or("HEAD")
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let is_switch = self.new_branch.is_some() || self.detach;
        if [&self.revision, &self.new_branch]
            .into_iter()
            .flatten()
            .any(|name| name.trim().is_empty())
        {
            refuse!(Malformed, "the name is empty");
        } else if self.paths.iter().any(String::is_empty) {
            refuse!(Malformed, "a path is empty; `.` stands for all");
        } else if is_switch && !self.paths.is_empty() {
            refuse!(Malformed, "paths cannot be restored in the same call as a switch");
        } else if self.new_branch.is_some() && self.detach {
            refuse!(Malformed, "a new branch cannot be detached");
        } else if !is_switch && !self.force && self.revision.is_none() && self.paths.is_empty() {
            refuse!(Malformed, "name a branch, a revision or paths");
        }
        Ok(())
    }
}

impl Workspace<'_> {
    /// Also gives the lines that git would print.
    pub fn plan_checkout(&mut self, asked: &Checkout) -> Result<(Transition, Vec<String>)> {
        self.clear_skip_of_present_files()?;
        if asked.paths.is_empty() { self.switch(asked) } else { self.restore(asked) }
    }

    fn switch(&mut self, asked: &Checkout) -> Result<(Transition, Vec<String>)> {
        if !self.root.is_root() {
            refuse!(
                OutsideRoot,
                "a switch is for the whole work tree, and the root is {}",
                self.root
            );
        }
        let (refs, upstream) = self.repo.destination(&self.head, asked)?;
        let lines = self.repo.report_switch(&refs, asked, upstream)?;
        let mut transition = Transition::new(refs);
        let only_names_a_branch =
            asked.new_branch.is_some() && asked.revision.is_none() && !asked.force;
        if let Some(commit) = transition.refs.head.new.commit.filter(|_| !only_names_a_branch) {
            self.merge(self.repo.tree_of(commit)?, asked.force, &mut transition)?;
        }
        Ok((transition, lines))
    }
}
