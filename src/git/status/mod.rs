//! `git status --porcelain`.

mod diff;
mod renames;
mod walk;

use std::collections::BTreeMap;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::submodule::config::Ignore;

use super::trees::Differences;
use super::{FileStatus, Found, Object, Repo, Status, Workspace};
use crate::Result;
use crate::pair::Pair;
use crate::path::TreePath;
use walk::Untracked;

/// The letters for each set of stages that a conflict can have: 1 is the base, 2 ours, 4 theirs.
const CONFLICTS: [[char; 2]; 8] = [
    [' ', ' '],
    ['D', 'D'],
    ['A', 'U'],
    ['U', 'D'],
    ['U', 'A'],
    ['D', 'U'],
    ['A', 'A'],
    ['U', 'U'],
];

impl Workspace<'_> {
    pub fn status(&mut self) -> Result<Status> {
        let setting = self.repo.gix.config_snapshot().string("status.showUntrackedFiles");
        let untracked = match setting.map(|setting| setting.to_string()).as_deref() {
            _ if !self.repo.is_set("status.showUntrackedFiles", true) => Untracked::None,
            // Below the top, a folder that git would name alone may be the root or lie above it.
            setting if setting == Some("all") || !self.root.is_root() => Untracked::Files,
            _ => Untracked::Folders,
        };
        let (files, tracking) = (self.files(untracked)?, self.repo.tracking(&self.head)?);
        let [ahead, behind] =
            tracking.as_ref().and_then(|found| found.distance).unwrap_or_default();
        Ok(Status {
            branch: self.head.short_branch(),
            head: self.head.commit.map(|id| id.to_string()),
            upstream: tracking.map(|found| found.upstream),
            ahead,
            behind,
            is_clean: files.is_empty(),
            unfinished: self.repo.merging().ok().flatten().map(|merging| merging.kind),
            files,
            warnings: Vec::new(),
        })
    }

    /// Those that are not ignored, and not in a repository of their own.
    pub(super) fn untracked_files(&self) -> Result<Vec<BString>> {
        let found = walk::differences(self.repo, &self.index, Untracked::Files)?.into_iter();
        Ok(found
            .filter(|(path, letter)| *letter == '?' && !path.ends_with(b"/"))
            .map(|(path, _)| path)
            .collect())
    }

    fn files(&mut self, untracked: Untracked) -> Result<Vec<FileStatus>> {
        self.clear_skip_of_present_files()?;
        let (mut staged, unmerged) =
            (self.index.differences(&self.trees, self.tree)?, self.index.unmerged());
        staged.retain(|path, sides| {
            sides != &Pair::default() && unmerged.binary_search(path).is_err()
        });
        let (untracked, mut unstaged): (Vec<_>, Vec<_>) =
            walk::differences(self.repo, &self.index, untracked)?
                .into_iter()
                .partition(|(_, letter)| *letter == '?');
        unstaged.retain_mut(|(path, letter)| {
            *letter != 'S'
                || std::mem::replace(letter, 'M') == 'S'
                    && self.has_changed_submodule(path.as_bstr())
        });
        let renames = [
            renames::find(self.repo, &staged, &BTreeMap::new()),
            self.unstaged_renames(&unstaged)?,
        ];
        let sides =
            [staged.into_iter().map(|(path, sides)| (path, letter(sides))).collect(), unstaged];
        let mut letters = BTreeMap::new();
        for (side, (changes, renames)) in sides.into_iter().zip(&renames).enumerate() {
            let mut changes: BTreeMap<_, _> = changes.into_iter().collect();
            for (path, source) in renames {
                changes.remove(source);
                changes.insert(path.clone(), 'R');
            }
            changes
                .into_iter()
                .for_each(|(path, letter)| letters.entry(path).or_insert([' '; 2])[side] = letter);
        }
        let mut conflicts = BTreeMap::new();
        for path in unmerged {
            conflicts.insert(path.clone(), self.conflicts_in(path.as_bstr()).unwrap_or_default());
            let stages =
                self.index.stages(&path).iter().fold(0, |all, entry| all | 1 << entry.stage >> 1);
            letters.insert(path, CONFLICTS[stages]);
        }
        let lines =
            letters.into_iter().chain(untracked.into_iter().map(|(path, _)| (path, ['?'; 2])));
        let files = lines.filter_map(|(path, [index_status, worktree_status])| {
            let source = renames
                .iter()
                .find_map(|renames| renames.get(&path))
                .filter(|_| index_status != '?');
            let original_path = source.and_then(|source| self.shown(source));
            Some(FileStatus {
                path: self.shown(&path)?,
                index_status,
                worktree_status,
                original_path,
                conflicts: conflicts.remove(&path).unwrap_or_default(),
            })
        });
        Ok(files.collect())
    }

    /// A file that is only meant to be added can be one that is missing elsewhere.
    fn unstaged_renames(
        &mut self,
        unstaged: &[(BString, char)],
    ) -> Result<BTreeMap<BString, BString>> {
        let (mut differences, mut blobs) = (Differences::new(), BTreeMap::new());
        for (path, _) in unstaged.iter().filter(|(_, letter)| *letter == 'D') {
            differences.insert(
                path.clone(),
                Pair::new(self.index.get(path).map(|entry| entry.object), None),
            );
        }
        let has_sources = !differences.is_empty();
        for (path, _) in unstaged.iter().filter(|(_, letter)| has_sources && *letter == 'A') {
            let Found::Here(found) = self.probe.find(path.as_bstr())? else { continue };
            let Some(kind) = self.probe.kind_of(&found, self.index.get(path).as_ref()) else {
                continue;
            };
            let bytes = self.probe.read(path.as_bstr(), &found);
            let Ok(blob) =
                bytes.and_then(|bytes| self.probe.blob(&self.index, path.as_bstr(), bytes, kind))
            else {
                continue;
            };
            let Ok(id) =
                gix::objs::compute_hash(self.repo.gix.object_hash(), gix::objs::Kind::Blob, &blob)
            else {
                continue;
            };
            differences.insert(path.clone(), Pair::new(None, Some(Object { kind, id })));
            blobs.insert(id, blob);
        }
        Ok(renames::find(self.repo, &differences, &blobs))
    }

    /// One that is not checked out is unchanged.
    fn has_changed_submodule(&self, path: &BStr) -> bool {
        let changed = || {
            let top = self.probe.native(path).ok().filter(|top| top.join(".git").exists())?;
            let (repo, root) =
                (Repo::open(&top, self.repo.allow_programs).ok()?, TreePath::default());
            let mut inner = Workspace::read(&repo, &root, root.clone(), self.policy).ok()?;
            let has_moved = inner
                .head
                .commit
                .is_some_and(|id| self.index.get(path).is_some_and(|e| e.object.id != id));
            Some(match self.ignored_in_submodule(path) {
                Ignore::All => false,
                Ignore::Dirty => has_moved,
                Ignore::Untracked => has_moved || !inner.files(Untracked::None).ok()?.is_empty(),
                Ignore::None => has_moved || !inner.files(Untracked::Folders).ok()?.is_empty(),
            })
        };
        changed().unwrap_or(false)
    }

    fn ignored_in_submodule(&self, path: &BStr) -> Ignore {
        let own = || {
            let modules = self.repo.gix.open_modules_file().ok()??;
            modules.ignore(modules.name_by_path(path).ok()??).ok()?
        };
        let for_all = || {
            self.repo
                .gix
                .config_snapshot()
                .string("diff.ignoreSubmodules")?
                .as_bstr()
                .try_into()
                .ok()
        };
        own().or_else(for_all).unwrap_or_default()
    }
}

fn letter(sides: Pair<Option<Object>>) -> char {
    match (sides.old, sides.new) {
        (None, _) => 'A',
        (_, None) => 'D',
        (Some(old), Some(new)) if old.kind == new.kind || (old.is_file() && new.is_file()) => 'M',
        _ => 'T',
    }
}
