//! Writes trees and commits as `git commit -m` does: its identity, its tidying and its signature.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::actor::{Signature, SignatureRef};
use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::{Editor, EntryKind};
use gix::validate::path::component;

use super::{Object, Repo, Trees, git_error};
use crate::Result;
use crate::error::refuse;

/// What a commit is to have at each path that it changes.
pub(super) type Contents = BTreeMap<BString, Option<Object>>;

impl Repo {
    /// Stores `base` with `contents` in it. Gives its id, and those of all the trees that it wrote,
    /// which are only the ones on the way to the changed paths.
    pub(super) fn write_tree(
        &self,
        base: Option<ObjectId>,
        contents: &Contents,
    ) -> Result<(ObjectId, Vec<ObjectId>)> {
        let written = contents.iter().filter_map(|(path, new)| Some((path, (*new)?)));
        written.clone().try_for_each(|(path, new)| check_path(path.as_bstr(), new.kind))?;
        let (trees, mut stored) = (Trees::new(&self.gix), Vec::new());
        let mut removed = Vec::new();
        for (path, _) in contents.iter().filter(|(_, new)| new.is_none()) {
            // A folder at the path of a file that is gone is not what was asked to go.
            removed.extend(trees.at(base, path)?.map(|_| path));
        }
        let write = || -> gix::Result<ObjectId> {
            let top = self.gix.find_tree(base.unwrap_or(self.gix.object_hash().empty_tree()))?;
            let mut editor =
                Editor::new(top.decode()?.into(), &self.gix.objects, self.gix.object_hash());
            for path in removed {
                editor.remove(path.split_str("/").map(BStr::new))?;
            }
            for (path, object) in written {
                editor.upsert(path.split_str("/").map(BStr::new), object.kind, object.id)?;
            }
            editor.write(|tree| {
                self.gix.write_object(tree).map(gix::Id::detach).inspect(|id| stored.push(*id))
            })
        };
        Ok((write().map_err(git_error("store the tree"))?, stored))
    }

    /// Stores a commit and moves no ref.
    pub fn write_commit(
        &self,
        tree: ObjectId,
        parents: &[ObjectId],
        message: &str,
    ) -> Result<ObjectId> {
        self.write_commit_by(self.author()?, tree, parents, message)
    }

    pub(super) fn author(&self) -> Result<Signature> {
        identity(self.gix.author())
    }

    pub(super) fn author_of(&self, commit: ObjectId) -> Result<Signature> {
        let author = self.gix.find_commit(commit).and_then(|it| it.author()?.to_owned());
        author.map_err(git_error(format_args!("read the commit {commit}")))
    }

    pub(super) fn write_commit_by(
        &self,
        author: Signature,
        tree: ObjectId,
        parents: &[ObjectId],
        message: &str,
    ) -> Result<ObjectId> {
        let commit = gix::objs::Commit {
            tree,
            parents: parents.into(),
            author,
            committer: identity(self.gix.committer())?,
            encoding: None,
            message: tidied(message)?.into(),
            extra_headers: Vec::new(),
        };
        let commit = if self.is_set("commit.gpgSign", false) { self.sign(commit)? } else { commit };
        Ok(self.gix.write_object(commit).map_err(git_error("store the commit"))?.detach())
    }

    fn sign(&self, commit: gix::objs::Commit) -> Result<gix::objs::Commit> {
        if !self.allow_programs {
            refuse!(Denied, "commit.gpgSign is set, and the host lets no signing program run");
        }
        let signed = self.gix.commit_signing_options().and_then(|options| commit.sign(options));
        signed.map_err(git_error("sign the commit"))
    }
}

/// Refuses a path that `git fsck` would, such as a link called `.gitmodules`.
pub(super) fn check_path(path: &BStr, kind: EntryKind) -> Result<()> {
    let options =
        component::Options { protect_windows: false, protect_hfs: true, protect_ntfs: true };
    for (depth, name) in path.rsplit_str("/").enumerate() {
        // A folder may no more be called `.gitmodules` than a link.
        let mode = (kind == EntryKind::Link || depth > 0).then_some(component::Mode::Symlink);
        if let Err(error) = component(name.into(), mode, options) {
            refuse!(Unsupported, "git does not allow {path}: {error}");
        }
    }
    Ok(())
}

fn identity(configured: Option<gix::Result<SignatureRef<'_>>>) -> Result<Signature> {
    let Some(configured) = configured else {
        refuse!(
            Unsupported,
            "a commit needs an author; set user.name and user.email in git's config, or \
             GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_COMMITTER_NAME and GIT_COMMITTER_EMAIL"
        );
    };
    configured.and_then(|found| found.trim().to_owned()).map_err(git_error("read the author"))
}

/// Without blanks at line ends, blank lines at either end, or runs of blank lines.
pub(crate) fn tidied(message: &str) -> Result<String> {
    let mut lines: Vec<&str> = message.split('\n').map(str::trim_ascii_end).collect();
    lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
    match lines.join("\n").trim_matches('\n') {
        "" => refuse!(Malformed, "a commit needs a message"),
        message if message.contains('\0') => refuse!(Malformed, "a message cannot hold a NUL"),
        message => Ok(format!("{message}\n")),
    }
}
