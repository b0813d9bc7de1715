//! A branch of the local repository, committed to with no checkout.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::objs::tree::{Editor, EntryKind};
use gix::refs::FullName;
use gix::refs::transaction::PreviousValue;
use gix::validate::path::component;

use super::{Address, Draft, Entry, Extras, Kind, Node, Revision, Target};
use crate::error::refuse;
use crate::fs::layout::Layout;
use crate::git::{Repo, git_error};
use crate::id::HashKind;
use crate::{Config, Limits, Reason, Receipt, Result, ToolError};

/// Git holds a ref's lock for an instant, so one that outlasts this was left behind.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

/// The repository that a folder is in.
pub(crate) struct Site {
    pub path: PathBuf,
    /// `path` is the top of the layout's work tree, not a bare repository.
    pub is_work_tree: bool,
}

impl Site {
    pub fn around(layout: &Layout) -> Option<Self> {
        let start =
            if layout.current.starts_with(&layout.root) { &layout.current } else { &layout.root };
        let is_bare =
            |folder: &&Path| folder.join("HEAD").is_file() && gix::discover::is_git(folder).is_ok();
        let is_nearer = |folder: &&Path| layout.git_folder.is_none() || *folder != layout.top;
        match start.ancestors().take_while(is_nearer).find(is_bare) {
            Some(bare) => Some(Self { path: bare.to_owned(), is_work_tree: false }),
            None => layout
                .git_folder
                .as_ref()
                .map(|_| Self { path: layout.top.clone(), is_work_tree: true }),
        }
    }
}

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

    /// Stores the draft's blobs, the trees on their paths, and the commit. No ref moves.
    pub(super) fn store(&self, repo: &Repo, draft: &Draft<'_>) -> Result<ObjectId> {
        let parent = draft.parent.map(object_id).transpose()?;
        let mut stored = Vec::new();
        let mut write_tree = || -> gix::Result<ObjectId> {
            let top = match parent {
                Some(parent) => repo.gix.find_commit(parent)?.tree()?.decode()?.into(),
                None => gix::objs::Tree::empty(),
            };
            let mut editor = Editor::new(top, &repo.gix.objects, repo.gix.object_hash());
            for path in draft.removed() {
                editor.remove(path.split('/'))?;
            }
            for (path, kind, bytes) in draft.written() {
                let kind = match kind {
                    Kind::Executable => EntryKind::BlobExecutable,
                    Kind::Link => EntryKind::Link,
                    _ => EntryKind::Blob,
                };
                let id = repo.gix.write_blob(bytes)?.detach();
                stored.push(id);
                editor.upsert(path.split('/'), kind, id)?;
            }
            editor.write(|tree| {
                repo.gix.write_object(tree).map(gix::Id::detach).inspect(|id| stored.push(*id))
            })
        };
        let tree = write_tree().map_err(git_error("store the files"))?;
        let commit = repo.write_commit(tree, parent.as_slice(), draft.message)?;
        let objects = repo.gix.objects.store_ref().path();
        for id in stored.iter().chain([&commit]).filter(|_| self.sync).map(ToString::to_string) {
            flush(&objects.join(&id[..2]).join(&id[2..]), objects)?;
        }
        Ok(commit)
    }

    /// Moves the branch to `commit`, unless it is no longer where the draft was planned.
    pub(super) fn swap(&self, repo: &Repo, draft: &Draft<'_>, commit: ObjectId) -> Result<bool> {
        let old = draft.parent.filter(|_| !draft.is_new).map(object_id).transpose()?;
        let expected = old.map_or(PreviousValue::MustNotExist, |old| {
            PreviousValue::MustExistAndMatch(old.into())
        });
        let subject = format!("commit: {}", draft.message.lines().next().unwrap_or_default());
        let file = repo.gix.common_dir().join("refs/heads").join(&self.address.branch);
        let start = Instant::now();
        while let Err(error) =
            repo.gix.reference(self.full_name.clone(), commit, expected.clone(), &*subject)
        {
            if self.tip_in(repo)? != old {
                return Ok(false);
            }
            if !error.can_retry() {
                return Err(git_error("move the branch")(error));
            }
            if start.elapsed() >= self.lock_timeout.min(LOCK_PATIENCE) {
                let lock = file.display();
                refuse!(Locked, "{lock}.lock is in the way; remove it if no git is running");
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        if self.sync {
            flush(&file, repo.gix.common_dir())?;
        }
        Ok(true)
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
        let mut walk = Walk { repo: self.reader(), ahead: BinaryHeap::new(), seen: HashSet::new() };
        let failure = object_id(from).and_then(|id| walk.add(id)).err();
        Box::new(
            failure.map(Err).into_iter().chain(std::iter::from_fn(move || walk.next().transpose())),
        )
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
            let mut names = file.path().rsplit('/');
            let is_link = file.mode.map(Kind::of) == Some(Kind::Link);
            // A folder may no more be called `.gitmodules` than a link.
            let last = names.next().map(|name| (name, is_link.then_some(component::Mode::Symlink)));
            for (name, mode) in
                last.into_iter().chain(names.map(|name| (name, Some(component::Mode::Symlink))))
            {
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
        let is_sha256 = self.shared.objects.object_hash() == gix::hash::Kind::Sha256;
        Some(if is_sha256 { HashKind::Sha256 } else { HashKind::Sha1 })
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

/// Commits in the order of `git log`: the newest of those whose child has been given.
struct Walk {
    repo: Repo,
    /// Each with its time, its place in the queue, its id, its parents and its message.
    ahead: BinaryHeap<(i64, Reverse<usize>, ObjectId, Vec<ObjectId>, String)>,
    seen: HashSet<ObjectId>,
}

impl Walk {
    fn add(&mut self, id: ObjectId) -> Result<()> {
        if self.seen.insert(id) {
            let commit = self.repo.gix.find_commit(id).map_err(git_error("read the history"))?;
            let parents = commit.parent_ids().map(gix::Id::detach).collect();
            let time = commit.time().map_or(0, |time| time.seconds);
            let message = commit.message_raw_sloppy().to_string();
            self.ahead.push((time, Reverse(self.seen.len()), id, parents, message));
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Option<Revision>> {
        let Some((seconds, _, id, parents, message)) = self.ahead.pop() else { return Ok(None) };
        for parent in &parents {
            // A shallow clone's history ends at commits whose parents it lacks.
            if self.repo.gix.has_object(parent) {
                self.add(*parent)?;
            }
        }
        let since = Duration::from_secs(seconds.try_into().unwrap_or_default());
        let time = SystemTime::UNIX_EPOCH.checked_add(since).unwrap_or(SystemTime::UNIX_EPOCH);
        Ok(Some(Revision::new(
            id.to_string(),
            parents.first().map(ToString::to_string),
            message,
            time,
        )))
    }
}

pub(super) fn object_id(hex: &str) -> Result<ObjectId> {
    ObjectId::from_hex(hex.as_bytes())
        .map_err(|_| ToolError::new(Reason::NoRef, format!("{hex:?} is not the id of an object")))
}

/// Makes a file that gix wrote, and its folders up to `top`, survive a power loss.
fn flush(file: &Path, top: &Path) -> Result<()> {
    let names = file.ancestors().take_while(|path| path.starts_with(top));
    // Windows can flush neither a folder nor a read-only file.
    for path in names.filter(|_| cfg!(unix)) {
        match std::fs::File::open(path).and_then(|file| file.sync_all()) {
            // An object that is in a pack was not written again.
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            flushed => flushed.map_err(|error| ToolError::io("flush the commit", &error))?,
        }
    }
    Ok(())
}
