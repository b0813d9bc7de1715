//! From what a command wants to all that has to be written, and saved, for it.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};

use super::clearing::Clearing;
use super::filters::{ATTRIBUTES, AttributeFiles, attribute_files};
use super::index::{Changes, Entry};
use super::refs::{RefChanges, RefFiles};
use super::trees::folders_above;
use super::{Found, Object, Repo, Workspace};
use crate::error::refuse;
use crate::journal::git_record::{Details, GitRecord};
use crate::journal::record::State;
use crate::pair::Pair;
use crate::path::TreePath;
use crate::sys::threads::in_parallel;
use crate::{Change, FileChange, FileId, Result};

/// What a path of the work tree is to become.
#[derive(Clone)]
pub(crate) enum Want {
    /// No file or link.
    NoFile,
    /// No folder, if it is empty.
    NoFolder,
    Folder,
    /// A file or link, converted as its attributes say.
    Object(Object),
    /// Exactly this earlier version: these bytes, or else those of the blob with its id.
    Earlier(State, Option<Vec<u8>>),
}

impl Want {
    /// A submodule's own files are not touched.
    pub fn of(object: Object) -> Self {
        if object.is_submodule() { Self::Folder } else { Self::Object(object) }
    }

    pub fn gone(object: Object) -> Self {
        if object.is_submodule() { Self::NoFolder } else { Self::NoFile }
    }
}

/// What a command wants, with paths from the top of the work tree.
pub(crate) struct Transition {
    pub files: BTreeMap<BString, Want>,
    pub entries: Changes,
    pub refs: RefChanges,
    /// Whether the index is written even if no entry changes.
    pub renews_index: bool,
    /// Whether the work tree's attributes come before the index's.
    pub is_restore: bool,
    /// Whether folders go with their last file.
    pub prunes: bool,
    /// Whether it adds a commit, which only another commit can take back.
    pub is_commit: bool,
}

impl Transition {
    pub fn new(refs: RefChanges) -> Self {
        let (files, entries, renews_index, is_restore, is_commit) = Default::default();
        Self { files, entries, refs, renews_index, is_restore, prunes: true, is_commit }
    }
}

/// Whether the journal needs a copy of a file that is replaced or removed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keep {
    /// `HEAD` has the same bytes.
    Nothing,
    /// It is unchanged, but was converted on checkout.
    Version,
    /// It is nowhere else.
    OnlyCopy,
}

/// Everything to write.
pub(crate) struct Update {
    pub clearing: Clearing,
    /// Each file that goes: what to keep of it.
    pub displaced: BTreeMap<TreePath, Keep>,
    pub attributes: AttributeFiles,
    /// Blobs that the index alone refers to, and no longer will.
    pub unstaged: Vec<(TreePath, ObjectId)>,
    /// The paths whose entries need the `Stat` of their file. `None` if the index stays.
    pub restaged: Option<Vec<TreePath>>,
    pub refs: RefChanges,
    pub ref_files: RefFiles,
    pub record: GitRecord,
    /// Without the new versions of files, which are known once they are converted.
    pub details: Details,
}

impl Update {
    /// Every path whose file changes.
    pub fn paths(&self) -> impl Iterator<Item = &TreePath> {
        self.details.files.keys()
    }

    /// Its files as a reply shows them. A checkout computes no diff, so no lines are counted.
    pub fn files(&self, root: &TreePath) -> impl Iterator<Item = FileChange> {
        let written: BTreeSet<_> = self.clearing.writes.iter().map(|(path, _)| path).collect();
        self.details.files.iter().filter_map(move |(path, states)| {
            let Pair { old: before, new: after } =
                states.as_ref().map(|state| Some(state.as_ref()?.id.clone()));
            let change = Change::of(before.is_some(), written.contains(path), false);
            let path = path.below(root)?.to_string();
            Some(FileChange { path, change, from: None, before, after, added: 0, removed: 0 })
        })
    }

    /// The paths that lose something which is in no commit.
    pub fn saved(&self) -> Vec<&TreePath> {
        let files = self.displaced.iter().filter(|(_, keep)| **keep == Keep::OnlyCopy);
        let mut paths: Vec<_> =
            files.map(|(path, _)| path).chain(self.unstaged.iter().map(|(path, _)| path)).collect();
        paths.sort();
        paths.dedup();
        paths
    }
}

impl Workspace<'_> {
    /// Stages `entry`, and unstages a file above it and the files below it.
    pub(super) fn stage_over_what_is_in_the_way(
        &self,
        path: &BStr,
        entry: Entry,
        changes: &mut Changes,
    ) {
        let above = folders_above(path).flat_map(|folder| self.index.positions(folder));
        for at in above.chain(self.index.below(path)) {
            changes.entry(self.index.path(at).to_owned()).or_default();
        }
        changes.insert(path.to_owned(), vec![entry]);
    }

    /// Afterwards, the workspace's index is the new one.
    pub fn prepare(&mut self, transition: Transition) -> Result<Update> {
        let Transition { files, entries, refs, renews_index, is_restore, prunes, is_commit } =
            transition;
        let clearing = self.clear_the_way(files, prunes)?;
        let mut details = Details {
            folders: Pair::new(
                clearing.vanishing.clone(),
                clearing.created.iter().cloned().collect(),
            ),
            markers: refs.markers.clone(),
            ..Details::default()
        };
        details
            .files
            .extend(clearing.writes.iter().map(|(path, _)| (path.clone(), Pair::default())));
        let displaced = self.inspect(&clearing, &mut details)?;
        let (mut unstaged, mut restaged) = (Vec::new(), Vec::new());
        for (path, new) in &entries {
            let (admitted, old) = (self.admit(path.as_bstr())?, self.index.stages(path));
            let committed = self.trees.at(self.tree, path)?.map(|object| object.id);
            let is_lost = |entry: &&Entry| {
                let is_kept = new.iter().any(|new| new.object.id == entry.object.id);
                !is_kept
                    && committed != Some(entry.object.id)
                    && !entry.object.is_submodule()
                    && !entry.is_intent_to_add
            };
            unstaged.extend(
                old.iter().filter(is_lost).map(|entry| (admitted.clone(), entry.object.id)),
            );
            let sides: Pair<Vec<_>> =
                Pair::new(&old, new).map(|entries| entries.iter().map(Into::into).collect());
            details.entries.extend((sides.old != sides.new).then(|| (admitted.clone(), sides)));
            restaged.push(admitted);
        }
        self.index.apply(&entries);
        let writes_index = renews_index || !entries.is_empty();
        if writes_index {
            // For its side effect: git and the next status skip the folders that are found equal.
            let tree = refs.head.new.commit.map(|commit| self.repo.tree_of(commit)).transpose()?;
            self.index.differences(&self.trees, tree)?;
        }
        Ok(Update {
            attributes: self.attributes_after(&clearing, is_restore)?,
            restaged: writes_index.then_some(restaged),
            ref_files: self.repo.ref_files(&refs)?,
            record: GitRecord::of(&refs, is_commit),
            clearing,
            displaced,
            unstaged,
            refs,
            details,
        })
    }

    /// Reads each file that goes. Its bytes decide whether it is saved, never its `Stat`.
    fn inspect(
        &mut self,
        clearing: &Clearing,
        details: &mut Details,
    ) -> Result<BTreeMap<TreePath, Keep>> {
        let files: Vec<_> = clearing.displaced.iter().collect();
        let (top, hash, limits) = (self.probe.top(), self.repo.hash_kind(), self.policy.limits);
        let states = in_parallel(&files, |files| {
            let state = |(path, found): &(&TreePath, &crate::sys::fs::Stat)| {
                limits.check_file_size(found.stamp.size).map_err(|error| error.about(path))?;
                let bytes = super::probe::read(top, path.as_str().into(), found)?;
                Ok(State {
                    id: FileId::of(hash, &bytes),
                    size: bytes.len() as u64,
                    mode: found.mode,
                })
            };
            files.iter().map(state).collect()
        })?;
        let mut displaced = BTreeMap::new();
        for ((path, found), state) in files.into_iter().zip(states) {
            let name = BStr::new(path.as_str());
            let committed = self.trees.at(self.tree, name)?.filter(|object| !object.is_submodule());
            let keep = match committed {
                Some(object) if object.file_id() == state.id => Keep::Nothing,
                Some(object)
                    if self.probe.holds(&self.index, name, &object.into(), found) == Ok(true) =>
                {
                    Keep::Version
                }
                _ => Keep::OnlyCopy,
            };
            displaced.insert(path.clone(), keep);
            details.files.insert(path.clone(), Pair::new(Some(state), None));
        }
        Ok(displaced)
    }

    /// The `.gitattributes` that files are written by, where they are not the work tree's present
    /// ones.
    fn attributes_after(
        &mut self,
        clearing: &Clearing,
        is_restore: bool,
    ) -> Result<AttributeFiles> {
        let changes =
            |path: &BStr| clearing.displaced.keys().any(|displaced| path == displaced.as_str());
        let mut files = BTreeMap::new();
        let going = clearing.displaced.keys().filter(|path| path.name() == ATTRIBUTES).cloned();
        // A link may still stand where a new folder will be, and nothing is to be read through it.
        let in_new_folders =
            clearing.created.iter().filter_map(|folder| folder.join(ATTRIBUTES).ok());
        for path in going.chain(in_new_folders) {
            files.insert(path.as_str().into(), ObjectId::empty_blob(self.repo.gix.object_hash()));
        }
        for (path, id) in attribute_files(&self.index) {
            let stays = is_restore
                && !changes(path.as_bstr())
                && matches!(self.probe.find(path.as_bstr())?, Found::Here(_));
            files.extend((!stays).then_some((path, id)));
        }
        Ok(files.into_iter().collect())
    }
}

impl Repo {
    /// A write finds a missing blob before it changes anything, and a dry run must say the same.
    pub fn check_objects(&self, update: &Update) -> Result<()> {
        for (path, want) in &update.clearing.writes {
            if matches!(want, Want::Object(object) if !self.gix.has_object(object.id)) {
                refuse!(Unsupported, "the blob for {path} is not in the repository");
            }
        }
        Ok(())
    }
}
