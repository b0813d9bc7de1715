//! Commits to a branch with no checkout: only objects are added, and one ref is swapped.

use std::path::Path;
use std::time::{Duration, Instant};

use gix::ObjectId;
use gix::objs::tree::EntryKind;
use gix::refs::transaction::PreviousValue;

use super::authoring::{Contents, check_path};
use super::refs::BRANCHES;
use super::{Object, Repo, git_error};
use crate::error::refuse;
use crate::tree::Mode;
use crate::{PlannedFile, Result, ToolError};

/// Git holds a ref's lock for an instant, so one that outlasts this was left behind.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

impl Repo {
    /// The commit that a branch is at, unless it does not exist.
    pub fn branch_tip(&self, branch: &str) -> Result<Option<ObjectId>> {
        let Some(found) = self.find_ref(&format!("{BRANCHES}{branch}"))? else { return Ok(None) };
        let Some(id) = found.try_id() else {
            refuse!(Unsupported, "the branch '{branch}' only stands for another; name that one");
        };
        Ok(Some(id.detach()))
    }

    /// Refuses `files` if git would not take one of their paths.
    pub fn check_files(files: &[PlannedFile]) -> Result<()> {
        let mut written = files.iter().filter_map(|file| Some((file.path(), kind_of(file.mode?))));
        written.try_for_each(|(path, kind)| check_path(path.into(), kind))
    }

    /// Stores a commit of `files` on `parent`, and with `sync` flushes its objects. No ref moves.
    pub fn commit_files(
        &self,
        parent: Option<ObjectId>,
        files: &[PlannedFile],
        message: &str,
        sync: bool,
    ) -> Result<ObjectId> {
        let mut contents = Contents::from_iter(
            files.iter().filter_map(|it| Some((it.moved_from()?.into(), None))),
        );
        for file in files {
            let store = |(mode, bytes)| {
                let id = self.gix.write_blob(bytes).map_err(git_error("store the files"))?;
                Ok(Object { kind: kind_of(mode), id: id.detach() })
            };
            let object: Result<_> = file.mode.zip(file.new_bytes()).map(store).transpose();
            contents.insert(file.path().into(), object?);
        }
        let (tree, trees) =
            self.write_tree(parent.map(|it| self.tree_of(it)).transpose()?, &contents)?;
        let commit = self.write_commit(tree, parent.as_slice(), message)?;
        let stored = contents.values().flatten().map(|blob| blob.id).chain(trees).chain([commit]);
        let objects = self.gix.objects.store_ref().path();
        for id in stored.filter(|_| sync).map(|id| id.to_string()) {
            flush(&objects.join(&id[..2]).join(&id[2..]), objects)?;
        }
        Ok(commit)
    }

    /// Moves a branch by compare-and-swap, and says whether it was still at the old commit.
    ///
    /// No index or file moves with it, so it needs no transaction of ours.
    pub fn swap_branch(
        &self,
        branch: &str,
        old: Option<ObjectId>,
        new: ObjectId,
        subject: &str,
        timeout: Duration,
        sync: bool,
    ) -> Result<bool> {
        let name = format!("{BRANCHES}{branch}");
        let expected = old.map_or(PreviousValue::MustNotExist, |old| {
            PreviousValue::MustExistAndMatch(old.into())
        });
        let (file, start) = (self.gix.common_dir().join(&name), Instant::now());
        while let Err(error) =
            self.gix.reference(&*name, new, expected.clone(), format!("commit: {subject}"))
        {
            if self.branch_tip(branch)? != old {
                return Ok(false);
            } else if !error.can_retry() {
                return Err(git_error("move the branch")(error));
            } else if start.elapsed() >= timeout.min(LOCK_PATIENCE) {
                let lock = file.display();
                refuse!(Locked, "{lock}.lock is in the way; remove it if no git is running");
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        if sync {
            flush(&file, self.gix.common_dir())?;
        }
        Ok(true)
    }
}

fn kind_of(mode: Mode) -> EntryKind {
    match mode {
        Mode::Link => EntryKind::Link,
        _ if mode.is_executable() => EntryKind::BlobExecutable,
        _ => EntryKind::Blob,
    }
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
