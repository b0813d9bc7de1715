//! The work tree against a revision: what `git diff --cached` would show after `git add -A`.

use std::collections::{BTreeMap, BTreeSet};

use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::EntryKind;

use super::renames::{self, Unstored};
use super::walk::{self, Untracked};
use crate::error::refuse;
use crate::git::trees::Differences;
use crate::git::{Found, Object, Workspace, git_error};
use crate::pair::Pair;
use crate::path::TreePath;
use crate::plan::Scope;
use crate::tree::Blob;
use crate::{PlannedFile, Result};

impl Workspace<'_> {
    /// The files in `scope` that differ from `revision` or `HEAD`, with paths from the root.
    pub fn diff(
        &mut self,
        revision: Option<&str>,
        scope: &mut Scope<'_>,
    ) -> Result<Vec<PlannedFile>> {
        let tree = revision.map_or(Ok(self.tree), |name| self.repo.tree_named(name).map(Some))?;
        self.clear_skip_of_present_files()?;
        // For all other paths, the index has what the work tree has.
        let unstaged = walk::differences(self.repo, &self.index, Untracked::Files)?;
        let buffers = scope.overlay.buffers.keys().map(|path| self.root.then(path).as_str().into());
        let unstaged = unstaged.into_iter().map(|(path, _)| path).chain(self.index.unmerged());
        let unstaged: BTreeSet<BString> = unstaged.chain(buffers).collect();
        let staged = self.index.differences(&self.trees, tree)?.into_keys();

        let (mut differences, mut unstored) = (Differences::new(), Unstored::new());
        for path in BTreeSet::from_iter(staged.chain(unstaged.iter().cloned())) {
            let Some(shown) = self.path_in_root(&path).filter(|it| scope.admits(it)) else {
                continue;
            };
            let new = match unstaged.contains(&path) {
                true => self.as_added(path.as_bstr(), &shown, scope, &mut unstored),
                false => Ok(self.index.get(&path).map(|entry| entry.object)),
            };
            match new {
                Ok(new) => {
                    let sides = Pair::new(self.trees.at(tree, &path)?, new);
                    let sides = sides.map(|side| side.filter(|object| !object.is_submodule()));
                    differences.extend((sides.old != sides.new).then_some((path, sides)));
                }
                Err(error) => scope.left_out.unreadable.push(error),
            }
        }

        let renames = renames::find(self.repo, &differences, &unstored);
        let sources: BTreeMap<_, _> = renames
            .iter()
            .filter_map(|(to, from)| Some((to, differences.remove_entry(from)?)))
            .collect();
        let mut files = Vec::new();
        for (path, sides) in differences {
            let source = sources.get(&path);
            let sides = Pair::new(source.map_or(sides.old, |(_, source)| source.old), sides.new);
            let from = source.and_then(|(from, _)| self.path_in_root(from));
            let path = self.path_in_root(&path).unwrap_or_default();
            match sides.try_map(|side| side.map(|it| self.load(it, &unstored)).transpose()) {
                Ok(blobs) => {
                    files.push(PlannedFile::between(path, from, blobs, self.repo.hash_kind()))
                }
                Err(error) => scope.left_out.unreadable.push(error.about(&path)),
            }
        }
        Ok(files)
    }

    /// `None` outside the root, and for a nested repository, whose path ends in `/`.
    fn path_in_root(&self, path: &[u8]) -> Option<TreePath> {
        TreePath::parse(&self.shown(path)?).ok()
    }

    /// What `git add` would stage for a path. Its bytes go into `unstored`.
    fn as_added(
        &mut self,
        path: &BStr,
        shown: &TreePath,
        scope: &Scope<'_>,
        unstored: &mut Unstored,
    ) -> Result<Option<Object>> {
        let found = match self.probe.find(path)? {
            Found::Here(found) => {
                self.probe.kind_of(&found, self.index.get(path).as_ref()).map(|kind| (found, kind))
            }
            _ => None,
        };
        let (bytes, kind) = match (scope.overlay.buffers.get(shown), found) {
            (Some(buffer), _) => (buffer.to_vec(), found.map_or(EntryKind::Blob, |(_, kind)| kind)),
            (None, Some((found, kind))) => {
                self.policy
                    .limits
                    .check_file_size(found.stamp.size)
                    .map_err(|it| it.about(shown))?;
                (self.probe.read(path, &found)?, kind)
            }
            (None, None) => return Ok(None),
        };
        let blob = self.probe.blob(&self.index, path, bytes, kind)?;
        let id = gix::objs::compute_hash(self.repo.gix.object_hash(), gix::objs::Kind::Blob, &blob);
        let Ok(id) = id else { refuse!(Unsupported, "git would not take {shown}") };
        unstored.insert(id, blob);
        Ok(Some(Object { kind, id }))
    }

    fn load(&self, object: Object, unstored: &Unstored) -> Result<Blob> {
        let stored = || {
            let (repo, failure) = (&self.repo.gix, || git_error("read its blob"));
            self.policy
                .limits
                .check_file_size(repo.find_header(object.id).map_err(failure())?.size())?;
            Ok(repo.find_blob(object.id).map_err(failure())?.take_data())
        };
        let bytes: Result<_> = unstored.get(&object.id).cloned().map_or_else(stored, Ok);
        Ok(Blob::new(bytes?.into(), object.mode(true)))
    }
}
