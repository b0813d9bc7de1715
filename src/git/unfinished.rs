//! A merge, a cherry-pick or a revert that git has begun, and what it takes to conclude it.

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};

use super::authoring::Contents;
use super::refs::{RefChanges, read_if_there};
use super::workspace::some_of;
use super::{Found, Object, Repo, Unfinished, Workspace, git_error};
use crate::error::refuse;
use crate::pair::Pair;
use crate::text::charset::Charset;
use crate::text::conflicts::Markers;
use crate::text::lines::Lines;
use crate::tree::Kind;
use crate::{Reason, Result, ToolError};

/// The files of an unfinished operation, which git drops on a switch or a commit.
const STATE_FILES: [&str; 8] = [
    "AUTO_MERGE",
    "CHERRY_PICK_HEAD",
    "MERGE_HEAD",
    "MERGE_MODE",
    "MERGE_MSG",
    "MERGE_RR",
    "REVERT_HEAD",
    "SQUASH_MSG",
];

/// What is unfinished, with the commits that it brings in or takes back.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Merging {
    pub kind: Unfinished,
    pub commits: Vec<ObjectId>,
}

impl Repo {
    pub(super) fn merging(&self) -> Result<Option<Merging>> {
        let files = [
            ("MERGE_HEAD", Unfinished::Merge),
            ("CHERRY_PICK_HEAD", Unfinished::CherryPick),
            ("REVERT_HEAD", Unfinished::Revert),
        ];
        for (name, kind) in files {
            if let Some(text) = read_if_there(&self.gix.git_dir().join(name))? {
                let commits = text.lines().map(|line| ObjectId::from_hex(line.trim()));
                let commits =
                    commits.collect::<Result<_, _>>().map_err(git_error(format!("read {name}")))?;
                return Ok(Some(Merging { kind, commits }));
            }
        }
        Ok(None)
    }

    pub(super) fn drop_markers(&self, changes: &mut RefChanges) -> Result<()> {
        if self.gix.git_dir().join("MERGE_AUTOSTASH").exists() {
            refuse!(Unsupported, "an unfinished merge holds stashed changes; finish or abort it");
        }
        for name in STATE_FILES {
            if let Some(content) = read_if_there(&self.gix.git_dir().join(name))? {
                changes.markers.insert(name.to_owned(), Pair::new(Some(content), None));
            }
        }
        Ok(())
    }

    /// The message that git has prepared, as it would be after an editor that changes nothing.
    pub(super) fn merge_message(&self) -> Result<String> {
        let text = read_if_there(&self.gix.git_dir().join("MERGE_MSG"))?.unwrap_or_default();
        let config = self.gix.config_snapshot();
        let comment = config.string("core.commentString").or(config.string("core.commentChar"));
        let comment = comment.map(|it| it.to_string()).filter(|it| it != "auto" && !it.is_empty());
        let text = text.to_str_lossy();
        let lines =
            text.lines().filter(|line| !line.starts_with(comment.as_deref().unwrap_or("#")));
        Ok(Vec::from_iter(lines).join("\n"))
    }
}

impl Workspace<'_> {
    /// All that is staged, with the work tree's version of the conflicted files and of `paths`.
    pub(super) fn contents_of_merge(
        &mut self,
        merging: &Merging,
        paths: &[&str],
    ) -> Result<Contents> {
        if !self.root.is_root() {
            refuse!(
                OutsideRoot,
                "a merge is of the whole work tree, and the root is {}",
                self.root
            );
        }
        let staged = self.index.differences(&self.trees, self.tree)?;
        let mut contents = Contents::from_iter(staged.into_iter().map(|(path, it)| (path, it.new)));
        // What is only meant to be added stays so.
        contents.retain(|path, _| self.index.get(path).is_none_or(|it| !it.is_intent_to_add));
        for path in self.index.unmerged() {
            self.admit(path.as_bstr())?;
            if self.index.stages(&path).iter().any(|entry| entry.object.is_submodule()) {
                refuse!(LocalChanges, "the submodule {path} has a conflict; resolve it with git");
            }
            let object = self.store_file(path.as_bstr())?;
            contents.insert(path, object);
        }
        contents.append(&mut self.contents_of_paths(paths)?);
        self.check_resolved(merging, &contents).map(|()| contents)
    }

    /// A file may hold markers for good, so only those count that neither side has.
    fn check_resolved(&self, merging: &Merging, contents: &Contents) -> Result<()> {
        let mut sides = vec![self.tree];
        for &commit in &merging.commits {
            sides.push(Some(self.repo.tree_of(commit)?));
        }
        let mut paths = Vec::new();
        for (path, &object) in contents {
            let versions = sides.iter().map(|&tree| self.trees.at(tree, path));
            let versions = versions.collect::<Result<Vec<_>>>()?;
            let found = if versions.contains(&object) { 0 } else { self.count_markers(object)? };
            let mut earlier =
                versions.into_iter().filter(|_| found > 0).map(|it| self.count_markers(it));
            if found > earlier.try_fold(0, |sum, count| count.map(|count| sum + count))? {
                paths.push(path.to_string());
            }
        }
        if paths.is_empty() {
            return Ok(());
        }
        let message =
            format!("{} still has conflict markers; resolve those first", some_of(&paths));
        Err(ToolError::new(Reason::LocalChanges, message).with_paths(paths))
    }

    fn count_markers(&self, object: Option<Object>) -> Result<usize> {
        let Some(object) = object.filter(|object| object.is_file()) else { return Ok(0) };
        let blob = self.repo.gix.find_blob(object.id).map_err(git_error("read a merged file"))?;
        let markers = markers_in(&blob.data);
        Ok(2 * markers.conflicts.len() + markers.strays.len())
    }

    /// The first and last line of each conflict in the work tree's file, if it may be read.
    pub(super) fn conflicts_in(&mut self, path: &BStr) -> Option<Vec<[usize; 2]>> {
        self.admit(path).ok()?;
        let Found::Here(found) = self.probe.find(path).ok()? else { return None };
        self.policy
            .limits
            .check_file_size(found.stamp.size)
            .ok()
            .filter(|()| found.kind == Kind::File)?;
        Some(markers_in(&self.probe.read(path, &found).ok()?).ranges())
    }
}

fn markers_in(bytes: &[u8]) -> Markers {
    match Charset::of(bytes, || None) {
        Charset::Binary => Markers::default(),
        charset => Markers::of(Lines::of_file(charset.decode(bytes).as_bytes())),
    }
}
