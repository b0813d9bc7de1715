//! A branch of the local repository, committed to with no checkout.

mod site;
mod walk;
mod write;

use std::path::{Path, PathBuf};
use std::time::Duration;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::refs::FullName;
use gix::validate::path::component;

pub(crate) use site::Site;

use super::{Address, Draft, Entry, Extras, Kind, Node, Revision, Target};
use crate::error::refuse;
use crate::git::{Repo, git_error};
use crate::id::HashKind;
use crate::{Config, Limits, Reason, Receipt, Result, ToolError};
use walk::Walk;

pub(crate) struct Branch {
    pub(super) address: Address,
    pub(super) full_name: FullName,
    path: PathBuf,
    /// For reading. Each write opens the repository anew.
    shared: gix::ThreadSafeRepository,
    allow_programs: bool,
    sync: bool,
    limits: Limits,
    lock_timeout: Duration,
}

impl Branch {
    pub fn open(path: &Path, address: &Address, config: &Config) -> Result<Self> {
        let Ok(full_name) = FullName::try_from(format!("refs/heads/{}", address.branch)) else {
            refuse!(Malformed, "{:?} is not a name that git allows for a branch", address.branch);
        };
        Ok(Self {
            shared: Repo::open(path, config.allow_programs)?.gix.into_sync(),
            address: address.clone(),
            full_name,
            path: path.to_owned(),
            allow_programs: config.allow_programs,
            sync: config.sync,
            limits: config.limits,
            lock_timeout: config.lock_timeout,
        })
    }

    pub(super) fn reader(&self) -> Repo {
        Repo { gix: self.shared.to_thread_local(), allow_programs: self.allow_programs }
    }

    pub(super) fn writer(&self) -> Result<Repo> {
        Repo::open(&self.path, self.allow_programs)
    }

    fn tip_in(&self, repo: &Repo) -> Result<Option<ObjectId>> {
        let found =
            repo.gix.try_find_reference(&self.full_name).map_err(git_error("read the branch"))?;
        // gix also tries the name below `refs/tags` and other folders.
        let Some(found) = found.filter(|found| found.name() == self.full_name.as_ref()) else {
            return Ok(None);
        };
        match found.try_id() {
            Some(id) => Ok(Some(id.detach())),
            None => refuse!(
                Unsupported,
                "{} only stands for another branch; name that one",
                self.address
            ),
        }
    }

    /// Refuses if the branch is checked out in a work tree other than the one with `own` as its git
    /// folder, whose files would silently fall behind.
    pub(super) fn check_unused(&self, repo: &Repo, own: Option<&Path>) -> Result<()> {
        let users = repo.checked_out_in(self.full_name.as_bstr());
        let Some((_, top)) = users.iter().find(|(folder, _)| Some(&**folder) != own) else {
            return Ok(());
        };
        let (name, top) = (&self.address.branch, top.display().to_string());
        let message =
            format!("the branch '{name}' is checked out at {top}; edit it there, or name another");
        Err(ToolError::new(Reason::BranchInUse, message).with_data("worktree", top))
    }

    /// Refuses a new branch `a` beside `a/b`, or the reverse, which git cannot keep.
    fn check_name_is_free(&self, repo: &Repo) -> Result<()> {
        let nests = |outer: &[u8], inner: &[u8]| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with(b"/"))
        };
        let name = self.full_name.as_bstr();
        let references = repo.gix.references().map_err(git_error("list the branches"))?;
        for branch in references.local_branches().map_err(git_error("list the branches"))?.flatten()
        {
            let other = branch.name().as_bstr();
            if nests(name, other) || nests(other, name) {
                refuse!(Exists, "{other} exists, so git cannot also keep {name}");
            }
        }
        Ok(())
    }
}

impl Target for Branch {
    fn name(&self) -> String {
        self.address.to_string()
    }

    fn tip(&self) -> Result<Option<String>> {
        Ok(self.tip_in(&self.reader())?.map(|id| id.to_string()))
    }

    fn history(&self, from: &str) -> Box<dyn Iterator<Item = Result<Revision>> + '_> {
        match object_id(from).and_then(|id| Walk::new(self.reader(), id)) {
            Ok(walk) => Box::new(walk),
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
        self.limits.check_file_size(repo.gix.find_header(id).map_err(failure())?.size())?;
        Ok(repo.gix.find_blob(id).map_err(failure())?.take_data())
    }

    fn commit(&self, draft: &Draft<'_>) -> Result<Option<String>> {
        let repo = self.writer()?;
        let commit = self.store(&repo, draft)?;
        // Signing can take long enough for someone to check the branch out.
        self.check_unused(&repo, None)?;
        Ok(self.swap(&repo, draft, commit)?.then(|| commit.to_string()))
    }

    /// Refuses what `git fsck` would, such as a link called `.gitmodules`.
    fn check(&self, draft: &Draft<'_>) -> Result<()> {
        let options =
            component::Options { protect_windows: false, protect_hfs: true, protect_ntfs: true };
        for file in draft.files.iter().filter(|file| file.mode.is_some()) {
            let is_link = file.mode.map(Kind::of) == Some(Kind::Link);
            for (depth, name) in file.path().rsplit('/').enumerate() {
                // A folder may no more be called `.gitmodules` than a link.
                let mode = (is_link || depth > 0).then_some(component::Mode::Symlink);
                if let Err(error) = component(name.into(), mode, options) {
                    refuse!(Unsupported, "git does not allow {}: {error}", file.path());
                }
            }
        }
        if draft.is_new { self.check_name_is_free(&self.reader()) } else { Ok(()) }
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
                    "{} does not exist, and HEAD has no commit to start it at; give --from",
                    self.address
                );
            }
            return Ok(head);
        };
        let found = repo.gix.rev_parse_single(start.as_str());
        match found.and_then(|id| id.object()?.peel_to_commit()) {
            Ok(commit) => Ok(Some(commit.id().to_string())),
            Err(_) => {
                refuse!(NoRef, "{} cannot start at '{start}', which is no commit", self.address)
            }
        }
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
