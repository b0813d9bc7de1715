//! Writes a draft's objects, and moves the branch by compare-and-swap.

use std::path::Path;
use std::time::{Duration, Instant};

use gix::ObjectId;
use gix::objs::tree::{Editor, EntryKind};
use gix::refs::transaction::PreviousValue;

use super::{Branch, object_id};
use crate::error::refuse;
use crate::git::{Repo, git_error};
use crate::target::{Draft, Kind};
use crate::{Result, ToolError};

/// Git holds a ref's lock for an instant, so one that outlasts this was left behind.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

impl Branch {
    /// Stores the draft's blobs, the trees on their paths, and the commit. No ref moves.
    pub fn store(&self, repo: &Repo, draft: &Draft<'_>) -> Result<ObjectId> {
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
    pub fn swap(&self, repo: &Repo, draft: &Draft<'_>, commit: ObjectId) -> Result<bool> {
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
