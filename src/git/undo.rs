//! Reverses a checkout, a new branch or a commit, and converts to and from their stored form.

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};

use super::authoring::Contents;
use super::index::{Entry, kind_of};
use super::refs::{BranchMove, Head, RefChanges, read_if_there, short};
use super::trees::folders_above;
use super::workspace::some_of;
use super::{Object, Transition, Update, Want, Workspace, git_error};
use crate::error::refuse;
use crate::journal::Journal;
use crate::journal::git_record::{self, Details, GitRecord, Staged};
use crate::journal::record::State;
use crate::pair::Pair;
use crate::path::TreePath;
use crate::plan::OnClash;
use crate::{Reason, Result, ToolError};

impl Workspace<'_> {
    /// What takes back an operation, if all that it changed is still as it left it.
    pub(super) fn reverse(
        &mut self,
        done: &GitRecord,
        details: &Details,
        journal: &Journal<'_>,
        on_clash: OnClash,
    ) -> Result<Update> {
        // After a revert, git would still count the other branch as merged. So the commit that
        // concluded a merge, which has state files to bring back, is taken off the branch instead.
        let mut transition = match done.is_commit && details.markers.is_empty() {
            true => self.revert(done)?,
            false => Transition::new(self.refs_before(done, details)?),
        };
        transition.prunes = false;
        self.restage(details, journal, &mut transition)?;
        let key = |path: &TreePath| BString::from(path.as_str());
        transition.files.extend(details.folders.new.iter().map(|made| (key(made), Want::NoFolder)));
        for (path, Pair { old: before, .. }) in &details.files {
            let want =
                before.as_ref().map(|state| self.earlier(path, state, journal)).transpose()?;
            transition.files.insert(key(path), want.unwrap_or(Want::NoFile));
        }
        transition.files.extend(details.folders.old.iter().map(|gone| (key(gone), Want::Folder)));
        let update = self.prepare(transition)?;
        let is_as_left = |path: &&TreePath| {
            let now = update.details.files.get(*path).and_then(|now| now.old.as_ref());
            let is_now = |state: &Option<State>| match (state, now) {
                (Some(state), Some(now)) => state.id == now.id && state.mode.describes(now.mode),
                (state, now) => state.is_none() && now.is_none(),
            };
            details
                .files
                .get(*path)
                .is_some_and(|states| is_now(&states.old) || is_now(&states.new))
        };
        let mut changed: Vec<_> = update.paths().filter(|path| !is_as_left(path)).collect();
        changed.dedup();
        if !changed.is_empty() {
            self.warnings.push(on_clash.verdict(&changed, changed_since(&changed))?);
        }
        Ok(update)
    }

    /// History is never rewritten, so a commit is taken back by another.
    fn revert(&mut self, done: &GitRecord) -> Result<Transition> {
        let Pair { old: before, new: after } = heads(done)?;
        let Some(commit) = after.commit.filter(|_| after.branch == self.head.branch) else {
            refuse!(UndoConflict, "it was committed on {}; switch to that first", after.describe());
        };
        let parent = before.commit.map(|parent| self.repo.tree_of(parent)).transpose()?;
        let (mut contents, mut changed) = (Contents::new(), Vec::new());
        for (path, Pair { old, new }) in
            self.trees.differences(Pair::new(parent, Some(self.repo.tree_of(commit)?)))?
        {
            changed.extend((self.trees.at(self.tree, &path)? != new).then(|| path.clone()));
            contents.insert(path, old);
        }
        let failure = || git_error("read the commit");
        let found = self.repo.gix.find_commit(commit).map_err(failure())?;
        let subject = found.message().map_err(failure())?.summary().into_owned();
        let message = format!("Revert \"{subject}\"\n\nThis reverts commit {commit}.");
        let draft = self.partial_draft(contents, &message)?;
        let reverted = changed.is_empty().then(|| self.commit(&draft)).transpose()?.flatten();
        self.warnings.extend(self.repo.hook_warnings(&super::COMMIT_HOOKS));
        let Some((mut transition, files)) = reverted else { return Err(changed_since(&changed)) };
        // A later commit may have put a folder where a file comes back, or the reverse.
        if files.len() > draft.contents.len() {
            return Err(changed_since(&files.iter().map(|file| &file.path).collect::<Vec<_>>()));
        }
        // The index goes back to what it was before the commit, which need not be the parent.
        transition.entries.clear();
        Ok(transition)
    }

    fn refs_before(&self, done: &GitRecord, details: &Details) -> Result<RefChanges> {
        let (Pair { old: before, new: after }, mut refs) =
            (heads(done)?, RefChanges::none(&self.head));
        if let Some(git_record::BranchMove { name, commits }) = &done.branch {
            let commits = commits.as_ref().try_map(parse_id)?.reversed();
            if self.repo.ref_target(name)? != commits.old {
                refuse!(UndoConflict, "the branch '{}' has moved since", short(name));
            }
            let holders = self.repo.checked_out_in(name.as_str().into()).len();
            if holders > usize::from(after.branch.as_ref() == Some(name)) {
                refuse!(UndoConflict, "the branch '{}' has been checked out since", short(name));
            }
            let message = "branch: Created again by an undo".to_owned();
            refs.branch = Some(BranchMove { name: name.clone(), commits, message });
            refs.config = done.config.clone().reversed();
        }
        if before != after {
            if self.head != after {
                refuse!(UndoConflict, "HEAD has moved since; undo the later operations first");
            } else if !self.root.is_root() {
                refuse!(
                    OutsideRoot,
                    "a switch is for the whole work tree, and the root is {}",
                    self.root
                );
            }
            let is_recreated =
                |name: &String| done.branch.as_ref().is_some_and(|b| b.name == *name);
            if let Some(name) = before.branch.as_ref().filter(|name| !is_recreated(name))
                && self.repo.ref_target(name)? != before.commit
            {
                refuse!(UndoConflict, "the branch '{}' has moved since", short(name));
            }
            let message =
                format!("checkout: moving from {} to {}", after.describe(), before.describe());
            refs.message = before.commit.map(|_| message);
            refs.head.new = before;
            self.repo.check_free(&refs)?;
        }
        if done.is_commit {
            let messages =
                refs.message.iter_mut().chain(refs.branch.iter_mut().map(|it| &mut it.message));
            messages.for_each(|message| *message = "reset: moving to HEAD~1".to_owned());
        }
        for (name, Pair { old: before, new: after }) in &details.markers {
            if read_if_there(&self.repo.gix.git_dir().join(TreePath::parse(name)?.as_str()))?
                != *after
            {
                refuse!(UndoConflict, "another merge has begun since");
            }
            refs.markers.insert(name.clone(), Pair::new(after.clone(), before.clone()));
        }
        Ok(refs)
    }

    fn restage(
        &self,
        details: &Details,
        journal: &Journal<'_>,
        transition: &mut Transition,
    ) -> Result<()> {
        let mut changed = Vec::new();
        let is_restaged = |at: usize| {
            let path =
                self.index.path(at).to_str().ok().and_then(|path| TreePath::parse(path).ok());
            path.is_some_and(|path| details.entries.contains_key(&path))
        };
        for (path, Pair { old: before, new: after }) in &details.entries {
            let name = path.as_str().as_bytes();
            let now: Vec<Staged> = self.index.stages(name).iter().map(Into::into).collect();
            let above = folders_above(name).flat_map(|folder| self.index.positions(folder));
            let has_room =
                before.is_empty() || above.chain(self.index.below(name)).all(is_restaged);
            changed.extend((!has_room || (now != *after && now != *before)).then_some(path));
            let entries = before.iter().map(Entry::try_from).collect::<Result<Vec<_>>>()?;
            for object in entries.iter().filter(|e| !e.is_intent_to_add).map(|entry| entry.object) {
                if !object.is_submodule() && !self.repo.gix.has_object(object.id) {
                    let blob =
                        journal.saved(path, &object.id.to_string()).ok_or_else(|| expired(path))?;
                    self.repo.gix.write_blob(blob).map_err(git_error(format!("store {path}")))?;
                }
            }
            transition.entries.insert(name.into(), entries);
        }
        if changed.is_empty() { Ok(()) } else { Err(changed_since(&changed)) }
    }

    fn earlier(&self, path: &TreePath, state: &State, journal: &Journal<'_>) -> Result<Want> {
        let id = ObjectId::from_hex(state.id.as_str().as_bytes()).map_err(|_| expired(path))?;
        let bytes = match self.repo.gix.has_object(id) {
            true => None,
            false => Some(journal.saved(path, state.id.as_str()).ok_or_else(|| expired(path))?),
        };
        Ok(Want::Earlier(state.clone(), bytes))
    }
}

fn changed_since(paths: &[impl std::fmt::Display]) -> ToolError {
    let message = format!("{} changed since, so nothing was undone", some_of(paths));
    let paths: Vec<String> = paths.iter().map(ToString::to_string).collect();
    ToolError::new(Reason::UndoConflict, message).with_data("path", paths.first()).with_paths(paths)
}

fn expired(path: &TreePath) -> ToolError {
    ToolError::new(Reason::Expired, "its earlier version was dropped from the history").about(path)
}

fn parse_id(id: &Option<String>) -> Result<Option<ObjectId>> {
    let id = id.as_ref().map(|id| ObjectId::from_hex(id.as_bytes())).transpose();
    id.map_err(|_| ToolError::new(Reason::Io, "the history holds a damaged object id"))
}

fn heads(done: &GitRecord) -> Result<Pair<Head>> {
    let head = |stored: &git_record::Head| {
        Ok(Head { branch: stored.branch.clone(), commit: parse_id(&stored.commit)? })
    };
    done.head.as_ref().try_map(head)
}

impl GitRecord {
    pub(crate) fn of(refs: &RefChanges, is_commit: bool) -> Self {
        let text = |id: Option<ObjectId>| id.map(|id| id.to_string());
        let head = |head: &Head| git_record::Head {
            branch: head.branch.clone(),
            commit: text(head.commit),
        };
        let branch = refs.branch.as_ref().map(|moved| git_record::BranchMove {
            name: moved.name.clone(),
            commits: moved.commits.map(text),
        });
        Self { head: refs.head.as_ref().map(head), branch, config: refs.config.clone(), is_commit }
    }
}

impl From<&Entry> for Staged {
    fn from(entry: &Entry) -> Self {
        Self {
            id: entry.object.id.to_string(),
            mode: entry.object.kind as u32,
            stage: entry.stage,
            assume_unchanged: entry.is_assumed_unchanged,
            skip_worktree: entry.skips_worktree,
            intent_to_add: entry.is_intent_to_add,
        }
    }
}

impl TryFrom<&Staged> for Entry {
    type Error = ToolError;

    fn try_from(staged: &Staged) -> Result<Self> {
        let Ok(id) = ObjectId::from_hex(staged.id.as_bytes()) else {
            refuse!(Io, "the history holds a damaged object id");
        };
        Ok(Self {
            stage: staged.stage,
            is_assumed_unchanged: staged.assume_unchanged,
            skips_worktree: staged.skip_worktree,
            is_intent_to_add: staged.intent_to_add,
            ..Object { kind: kind_of(staged.mode), id }.into()
        })
    }
}
