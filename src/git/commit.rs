//! Commits exactly some files, and leaves whatever else is staged as it is.

use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::EntryKind;

use super::authoring::Contents;
use super::checkout::Sparse;
use super::ignored::Ignored;
use super::index::Entry;
use super::pathspec::Pathspecs;
use super::refs::{BranchMove, RefChanges};
use super::trees::folders_above;
use super::{Draft, Found, Object, PathChange, Transition, Unfinished, Workspace, git_error};
use crate::error::refuse;
use crate::pair::Pair;
use crate::path::TreePath;
use crate::tree::{Kind, Mode};
use crate::{Change, Plan, Reason, Result, ToolError};

impl Workspace<'_> {
    /// The work tree's version of what `paths` name, stored as blobs. A folder or a glob takes in
    /// untracked files that are not ignored, as `git add` does.
    pub fn contents_of_paths(&mut self, paths: &[&str]) -> Result<Contents> {
        self.clear_skip_of_present_files()?;
        let (mut named, mut patterns) = (Vec::<BString>::new(), Vec::new());
        for &given in paths {
            let path = BString::from(Pathspecs::literal(self, given)?);
            self.check_not_in_a_submodule(path.as_bstr())?;
            let (is_file, is_folder) = match self.probe.find(path.as_bstr())? {
                Found::Here(found) => (found.kind != Kind::Folder, found.kind == Kind::Folder),
                _ => (false, false),
            };
            let is_tracked = self
                .index
                .stages(&path)
                .iter()
                .any(|entry| !is_folder || entry.object.is_submodule());
            if is_file || is_tracked { named.push(path) } else { patterns.push(given) }
        }
        if !patterns.is_empty() {
            named.extend(self.matching(&patterns)?);
        }
        named.retain(|path| self.index.get(path).is_none_or(|entry| !entry.skips_worktree));
        let (mut contents, mut ignored) = (Contents::new(), Ignored::new(self.repo)?);
        let sparse = Sparse::of(self.repo)?;
        for path in named {
            self.admit(path.as_bstr())?;
            let object = self.store_file(path.as_bstr())?;
            if let Some((sparse, object)) = sparse.as_ref().zip(object)
                && self.is_new(path.as_bstr())?
                && !sparse.includes(path.as_bstr(), object)
            {
                let message =
                    format!("{path} is outside the sparse checkout; `git add --sparse` it first");
                return Err(ToolError::new(Reason::Protected, message).with_path(path.to_string()));
            }
            self.check_not_ignored(path.as_bstr(), object, &mut ignored)?;
            contents.insert(path, object);
        }
        Ok(contents)
    }

    fn matching(&mut self, patterns: &[&str]) -> Result<Vec<BString>> {
        let mut specs = Pathspecs::new(self, patterns)?;
        let mut known: Vec<BString> =
            self.index.differences(&self.trees, self.tree)?.into_keys().collect();
        known.extend(self.index.all().map(|at| self.index.path(at).to_owned()));
        known.extend(self.untracked_files()?);
        known.sort_unstable();
        known.retain(|path| specs.select(path.as_bstr(), false));
        specs.finish().map(|()| known)
    }

    pub(super) fn store_file(&mut self, path: &BStr) -> Result<Option<Object>> {
        let staged = self.index.get(path);
        let Found::Here(found) = self.probe.find(path)? else { return Ok(None) };
        if let Some(entry) =
            staged.filter(|e| e.object.is_submodule() && found.kind == Kind::Folder)
        {
            let inner = gix::open(self.probe.native(path)?).ok();
            let id = inner.and_then(|inner| Some(inner.head_id().ok()?.detach()));
            return Ok(Some(Object { id: id.unwrap_or(entry.object.id), ..entry.object }));
        }
        let kind = match self.probe.kind_of(&found, staged.as_ref()) {
            Some(kind) => kind,
            None if found.kind == Kind::Folder => return Ok(None),
            None => refuse!(Unsupported, "{path} is no plain file"),
        };
        if let Some(entry) = staged
            && !self.probe.is_modified(&self.index, path, &entry, &found)?
        {
            return Ok(Some(entry.object));
        }
        self.policy.limits.check_file_size(found.stamp.size)?;
        self.store(path, self.probe.read(path, &found)?, kind).map(Some)
    }

    fn store(&mut self, path: &BStr, file: Vec<u8>, kind: EntryKind) -> Result<Object> {
        let earlier = match self.index.get(path) {
            Some(staged) => Some(staged.object),
            None => self.trees.at(self.tree, path)?,
        };
        let blob = self.probe.blob_after(earlier, &self.index, path, file, kind)?;
        let id = self.repo.gix.write_blob(blob).map_err(git_error(format!("store {path}")))?;
        Ok(Object { kind, id: id.detach() })
    }

    /// What a plan will have written, stored as blobs.
    pub fn contents_of_plan(&mut self, plan: &Plan) -> Result<Contents> {
        let (mut contents, mut ignored) = (Contents::new(), Ignored::new(self.repo)?);
        let from_top = |path: &TreePath| BString::from(self.root.then(path).as_str());
        for path in plan.paths().map(from_top) {
            self.check_not_in_a_submodule(path.as_bstr())?;
            contents.insert(path, None);
        }
        let files: Vec<_> = plan
            .files
            .iter()
            .filter_map(|file| Some((from_top(&file.path), file, file.mode?)))
            .collect();
        for (path, file, mode) in files {
            let staged = self.index.get(&path).map(|entry| entry.object.kind);
            let changes_mode = file.before.as_ref().is_none_or(|before| before.mode != mode);
            let kind = match (mode, staged) {
                (Mode::Link, _) => EntryKind::Link,
                (_, Some(kind)) if !self.probe.trusts_executable_bit && !changes_mode => kind,
                _ if mode.is_executable() => EntryKind::BlobExecutable,
                _ => EntryKind::Blob,
            };
            let object = Some(self.store(path.as_bstr(), file.to_vec(), kind)?);
            self.check_not_ignored(path.as_bstr(), object, &mut ignored)?;
            contents.insert(path, object);
        }
        Ok(contents)
    }

    /// Committing such a path would put a folder with that one file in the submodule's place.
    fn check_not_in_a_submodule(&mut self, path: &BStr) -> Result<()> {
        for folder in folders_above(path) {
            let is_submodule = self.index.stages(folder).iter().any(|it| it.object.is_submodule());
            let marker =
                BString::from([folder, b"/.git".as_bstr()].map(|it| it.as_bytes()).concat());
            // Git enters a nested repository only if it already tracks files there.
            if is_submodule
                || (self.index.below(folder).is_empty()
                    && matches!(self.probe.find(marker.as_bstr())?, Found::Here(_)))
            {
                let message = format!(
                    "{path} is in the submodule or nested repository {folder}; commit it from \
                     inside that folder"
                );
                let error = ToolError::new(Reason::Unsupported, message);
                return Err(error.with_path(path.to_string()));
            }
        }
        Ok(())
    }

    fn check_not_ignored(
        &self,
        path: &BStr,
        object: Option<Object>,
        ignored: &mut Ignored<'_>,
    ) -> Result<()> {
        if object.is_some() && self.is_new(path)? && ignored.covers(path, false)? {
            let message =
                format!("git ignores {path}, so it is not committed; `git add -f` it first");
            return Err(ToolError::new(Reason::Protected, message).with_path(path.to_string()));
        }
        Ok(())
    }

    /// Whether neither the index nor `HEAD` has `path`.
    fn is_new(&self, path: &BStr) -> Result<bool> {
        Ok(self.index.positions(path).is_empty() && self.trees.at(self.tree, path)?.is_none())
    }

    /// Stores the commit, unless it would change nothing. Also gives what it changes.
    pub fn commit(&mut self, draft: &Draft) -> Result<Option<(Transition, Vec<PathChange>)>> {
        let Draft { head, contents, message, merging } = draft;
        let merges_now =
            self.repo.merging()?.filter(|it| merging.is_some() || it.kind != Unfinished::Revert);
        if *head != self.head || *merging != merges_now {
            refuse!(Locked, "HEAD moved while the hooks ran, so nothing was committed; try again");
        }
        let (tree, _) = self.repo.write_tree(self.tree, contents)?;
        let differences = self.trees.differences(Pair::new(self.tree, Some(tree)))?;
        if differences.is_empty() && !draft.is_a_merge() {
            return Ok(None);
        }
        let mut parents = Vec::from_iter(head.commit);
        let (author, kind) = match merging.as_ref().map(|it| (it.kind, &it.commits[..])) {
            Some((Unfinished::Merge, merged)) => {
                parents.extend(merged);
                (self.repo.author()?, " (merge)")
            }
            Some((Unfinished::CherryPick, &[picked])) => {
                (self.repo.author_of(picked)?, " (cherry-pick)")
            }
            _ => (self.repo.author()?, if parents.is_empty() { " (initial)" } else { "" }),
        };
        let commit = self.repo.write_commit_by(author, tree, &parents, message)?;
        let subject = message.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let message = format!("commit{kind}: {subject}");
        let mut refs =
            RefChanges { message: Some(message.clone()), ..RefChanges::none(&self.head) };
        refs.head.new.commit = Some(commit);
        let commits = Pair::new(self.head.commit, Some(commit));
        refs.branch = self.head.branch.clone().map(|name| BranchMove { name, commits, message });
        if merging.is_some() {
            self.repo.drop_markers(&mut refs)?;
        }
        let mut transition = Transition { is_commit: true, ..Transition::new(refs) };
        for (path, object) in contents {
            let staged = self.index.get(path).filter(|entry| !entry.is_intent_to_add);
            match *object {
                Some(object) if let Some(entry) = staged.filter(|entry| entry.object == object) => {
                    // Git takes a file of another size for changed, whatever it converts to.
                    if let Found::Here(found) = self.probe.find(path.as_bstr())?
                        && !self.probe.looks_unchanged(&entry, &found)
                    {
                        transition.entries.insert(path.clone(), vec![entry]);
                    }
                }
                Some(object) => self.stage_over_what_is_in_the_way(
                    path.as_bstr(),
                    Entry::from(object),
                    &mut transition.entries,
                ),
                None if self.index.positions(path).is_empty() => {}
                None => _ = transition.entries.insert(path.clone(), Vec::new()),
            }
        }
        transition.renews_index = true;
        let files = differences.into_iter().filter_map(|(path, Pair { old, new })| {
            Some(PathChange {
                path: self.shown(&path)?,
                change: Change::of(old.is_some(), new.is_some(), false),
            })
        });
        Ok(Some((transition, files.collect())))
    }
}
