//! A branch of the local repository, committed to with no checkout.

use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::bstr::ByteSlice;

use super::address::Address;
use super::extras::Extras;
use super::store::{Draft, Entry, Kind, Node, Revision, Target};
use crate::Advice::SetStart;
use crate::backend::Settings;
use crate::error::refuse;
use crate::git::{Repo, Walk, git_error};
use crate::id::HashKind;
use crate::{Reason, Receipt, Result, ToolError};

pub(super) struct Branch {
    pub address: Address,
    path: PathBuf,
    /// Gives a handle for reading. Each write opens the repository anew.
    reader: Box<dyn Fn() -> Repo + Send + Sync>,
    settings: Settings,
}

impl Branch {
    pub fn open(path: &Path, address: &Address, settings: &Settings) -> Result<Self> {
        let reader = Box::new(Repo::open(path, settings.allow_programs)?.for_threads());
        Ok(Self {
            address: address.clone(),
            path: path.to_owned(),
            reader,
            settings: settings.clone(),
        })
    }

    pub fn reader(&self) -> Repo {
        (self.reader)()
    }

    pub fn writer(&self) -> Result<Repo> {
        Repo::open(&self.path, self.settings.allow_programs)
    }

    pub fn full_name(&self) -> String {
        format!("refs/heads/{}", self.address.branch)
    }

    /// Refuses if the branch is checked out in a work tree other than the one with `own` as its git
    /// folder, whose files would silently fall behind.
    pub fn check_unused(&self, repo: &Repo, own: Option<&Path>) -> Result<()> {
        let users = repo.checked_out_in(self.full_name().as_str().into());
        let Some((_, top)) = users.iter().find(|(folder, _)| Some(&**folder) != own) else {
            return Ok(());
        };
        let (name, top) = (&self.address.branch, top.display().to_string());
        let message =
            format!("the branch '{name}' is checked out at {top}; edit it there, or name another");
        Err(ToolError::new(Reason::BranchInUse, message).with_worktree(top))
    }

    /// Stores the draft as a commit. No ref moves.
    pub fn store(&self, repo: &Repo, draft: &Draft<'_>) -> Result<ObjectId> {
        let parent = draft.parent.map(object_id).transpose()?;
        repo.commit_files(parent, draft.files, draft.message, self.settings.sync)
    }

    /// Moves the branch to `commit`, unless it is no longer where the draft was planned.
    pub fn swap(&self, repo: &Repo, draft: &Draft<'_>, commit: ObjectId) -> Result<bool> {
        let old = draft.parent.filter(|_| !draft.is_new).map(object_id).transpose()?;
        let (subject, Settings { lock_timeout, sync, .. }) =
            (draft.message.lines().next().unwrap_or_default(), &self.settings);
        repo.swap_branch(&self.address.branch, old, commit, subject, *lock_timeout, *sync)
    }
}

impl Target for Branch {
    fn name(&self) -> String {
        self.address.to_string()
    }

    fn tip(&self) -> Result<Option<String>> {
        Ok(self.reader().branch_tip(&self.address.branch)?.map(|id| id.to_string()))
    }

    fn history(&self, from: &str) -> Box<dyn Iterator<Item = Result<Revision>> + '_> {
        match object_id(from).and_then(|id| Walk::new(self.reader(), id)) {
            Ok(walk) => Box::new(walk.map(|commit| {
                let commit = commit?;
                let parent = commit.parents.first().map(ToString::to_string);
                Ok(Revision::new(commit.id.to_string(), parent, commit.message, commit.time))
            })),
            Err(error) => Box::new(std::iter::once(Err(error))),
        }
    }

    fn list(&self, folder: Node<'_>) -> Result<Vec<Entry>> {
        let (repo, id) = (self.reader(), object_id(folder.id.unwrap_or(folder.revision))?);
        let list = || -> gix::Result<_> {
            let tree = repo.gix.find_object(id)?.peel_to_tree()?;
            let entries = tree.decode()?.entries.into_iter().map(|entry| {
                let kind = Kind::in_git(entry.mode.value().into());
                let kind = if entry.filename.is_utf8() { kind } else { Kind::Other };
                Entry {
                    id: Some(entry.oid.to_string()),
                    ..Entry::new(entry.filename.to_str_lossy(), kind)
                }
            });
            Ok(entries.collect())
        };
        list().map_err(git_error(format_args!("read the folder '{}'", folder.path)))
    }

    fn read(&self, file: Node<'_>) -> Result<Vec<u8>> {
        let (repo, id) = (self.reader(), object_id(file.id.unwrap_or_default())?);
        let failure = || git_error(format!("read {}", file.path));
        self.settings
            .limits
            .check_file_size(repo.gix.find_header(id).map_err(failure())?.size())?;
        Ok(repo.gix.find_blob(id).map_err(failure())?.take_data())
    }

    fn commit(&self, draft: &Draft<'_>) -> Result<Option<String>> {
        let repo = self.writer()?;
        let commit = self.store(&repo, draft)?;
        // Signing can take long enough for someone to check the branch out.
        self.check_unused(&repo, None)?;
        Ok(self.swap(&repo, draft, commit)?.then(|| commit.to_string()))
    }

    fn check(&self, draft: &Draft<'_>) -> Result<()> {
        // If another writer has just made the branch, the commit loses that race and tries again.
        if draft.is_new
            && let Err(taken) = self.reader().free_branch_name(&self.address.branch)
            && self.tip()?.is_none()
        {
            return Err(taken);
        }
        Repo::check_files(draft.files)
    }
}

impl Extras for Branch {
    fn start(&self) -> Result<Option<String>> {
        let repo = self.reader();
        let Some(start) = &self.address.start else {
            let head = repo.gix.head().and_then(|mut head| head.try_peel_to_id());
            let head = head.map_err(git_error("read HEAD"))?.map(|id| id.to_string());
            // `git init --bare` leaves `HEAD` on a branch that may never be pushed.
            let has_branches =
                || repo.gix.references().ok()?.local_branches().ok()?.next().map(|_| ());
            if head.is_none() && has_branches().is_some() {
                refuse!(
                    NoRef,
                    "{} does not exist, and HEAD has no commit to start it at; {SetStart}",
                    self.address
                );
            }
            return Ok(head);
        };
        let Some(commit) = self.revision(start)? else {
            refuse!(NoRef, "{} cannot start at '{start}', which is no commit", self.address);
        };
        Ok(Some(commit))
    }

    fn revision(&self, name: &str) -> Result<Option<String>> {
        let repo = self.reader();
        let commit = repo.gix.rev_parse_single(name).and_then(|id| id.object()?.peel_to_commit());
        Ok(commit.ok().map(|commit| commit.id().to_string()))
    }

    fn git_hash(&self, _revision: Option<&str>) -> Option<HashKind> {
        Some(self.reader().hash_kind())
    }

    fn stored(&self, prefix: &str) -> Option<Vec<u8>> {
        let prefix = gix::hash::Prefix::from_hex(prefix).ok()?;
        let id = self.reader().gix.objects.lookup_prefix(prefix, None).ok()??.ok()?.to_string();
        self.read(Node { revision: "", path: "", id: Some(&id) }).ok()
    }

    fn ready(&self, _is_dry_run: bool) -> Result<()> {
        self.check_unused(&self.reader(), None)
    }

    fn finish(&self, receipt: &mut Receipt, _message: &str) -> Result<()> {
        receipt.warnings.extend(self.reader().hook_warnings(&["reference-transaction"]));
        Ok(())
    }
}

fn object_id(hex: &str) -> Result<ObjectId> {
    ObjectId::from_hex(hex.as_bytes())
        .map_err(|_| ToolError::new(Reason::NoRef, format!("{hex:?} is not the id of an object")))
}
