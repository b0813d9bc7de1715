//! `git status --porcelain`.

mod renames;

use std::collections::BTreeMap;

use gix::bstr::{BString, ByteSlice};
use gix::status::index_worktree::Item;
use gix::status::plumbing::index_as_worktree::{Change, EntryStatus};
use gix::status::{Submodule, UntrackedFiles};

use super::{FileStatus, Object, Status, Workspace, git_error};
use crate::Result;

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

#[derive(Default)]
struct Unstaged {
    changed: Vec<(BString, char)>,
    /// A folder's path ends in `/`.
    untracked: Vec<BString>,
}

impl Workspace<'_> {
    pub fn status(&mut self) -> Result<Status> {
        self.clear_skip_of_present_files()?;
        let (mut staged, unmerged) =
            (self.index.differences(&self.trees, self.tree)?, self.index.unmerged());
        staged
            .retain(|path, sides| sides != &[None, None] && unmerged.binary_search(path).is_err());
        let renames = renames::find(self.repo, &staged);
        renames.values().for_each(|source| _ = staged.remove(source));
        let mut letters = BTreeMap::new();
        for (path, sides) in staged {
            let letter = if renames.contains_key(&path) { 'R' } else { letter(sides) };
            letters.insert(path, [letter, ' ']);
        }
        let Unstaged { changed, untracked } = self.unstaged(None)?;
        for (path, letter) in changed {
            letters.entry(path).or_insert([' ', ' '])[1] = letter;
        }
        for path in unmerged {
            let stages =
                self.index.stages(&path).iter().fold(0, |all, entry| all | 1 << entry.stage >> 1);
            letters.insert(path, CONFLICTS[stages]);
        }
        let lines = letters.into_iter().chain(untracked.into_iter().map(|path| (path, ['?', '?'])));
        let files = lines.filter_map(|(path, [index_status, worktree_status])| {
            let source = renames.get(&path).filter(|_| index_status == 'R');
            let original_path = source.and_then(|source| self.shown(source));
            Some(FileStatus {
                path: self.shown(&path)?,
                index_status,
                worktree_status,
                original_path,
            })
        });
        let (files, tracking): (Vec<_>, _) = (files.collect(), self.repo.tracking(&self.head)?);
        let [ahead, behind] =
            tracking.as_ref().and_then(|found| found.distance).unwrap_or_default();
        Ok(Status {
            branch: self.head.short_branch(),
            head: self.head.commit.map(|id| id.to_string()),
            upstream: tracking.map(|found| found.upstream),
            ahead,
            behind,
            is_clean: files.is_empty(),
            files,
            warnings: Vec::new(),
        })
    }

    /// Those that are not ignored, and not in a repository of their own.
    pub(super) fn untracked_files(&self) -> Result<Vec<BString>> {
        let mut untracked = self.unstaged(Some(UntrackedFiles::Files))?.untracked;
        untracked.retain(|path| !path.ends_with(b"/"));
        Ok(untracked)
    }

    /// The work tree against the index. Without `listing`, the config says how untracked files are.
    fn unstaged(&self, listing: Option<UntrackedFiles>) -> Result<Unstaged> {
        let compare = || -> gix::Result<Unstaged> {
            let repo = self.repo.without_forbidden_filters()?;
            let mut status =
                repo.status(gix::progress::Discard)?.index(self.index.for_gix(self.repo)?.into());
            // Below the top, a folder that git would name alone may be the root or lie above it.
            if let Some(listing) =
                listing.or((!self.root.is_root()).then_some(UntrackedFiles::Files))
            {
                let walk = repo.dirwalk_options()?;
                status = status
                    .index_worktree_options_mut(|options| {
                        _ = options.dirwalk_options.get_or_insert(walk)
                    })
                    .untracked_files(listing);
            }
            if !self.repo.allow_programs {
                // A look at a submodule's files could run the filters of its own config.
                let ignore = gix::submodule::config::Ignore::Dirty;
                status = status
                    .index_worktree_submodules(Submodule::Given { ignore, check_dirty: true });
            }
            let mut unstaged = Unstaged::default();
            for item in status.into_index_worktree_iter([])? {
                match item? {
                    Item::Modification { rela_path, status, .. } => {
                        unstaged
                            .changed
                            .extend(unstaged_letter(&status).map(|letter| (rela_path, letter)));
                    }
                    Item::DirectoryContents { entry, .. }
                        if entry.status == gix::dir::entry::Status::Untracked =>
                    {
                        let slash = if entry.disk_kind.is_some_and(|kind| kind.is_dir()) {
                            "/"
                        } else {
                            ""
                        };
                        unstaged
                            .untracked
                            .push([entry.rela_path.as_bytes(), slash.as_bytes()].concat().into());
                    }
                    _ => {}
                }
            }
            // Git does not name a folder that has taken the place of a tracked file.
            let is_tracked = |folder: &[u8]| !self.index.positions(folder).is_empty();
            unstaged.untracked.retain(|path| !path.strip_suffix(b"/").is_some_and(is_tracked));
            unstaged.untracked.sort();
            Ok(unstaged)
        };
        compare().map_err(git_error("compare the work tree with the index"))
    }
}

fn letter(sides: [Option<Object>; 2]) -> char {
    match sides {
        [None, _] => 'A',
        [_, None] => 'D',
        [Some(old), Some(new)] if old.kind == new.kind || (old.is_file() && new.is_file()) => 'M',
        _ => 'T',
    }
}

fn unstaged_letter<T, U>(status: &EntryStatus<T, U>) -> Option<char> {
    match status {
        EntryStatus::Change(Change::Removed) => Some('D'),
        EntryStatus::Change(Change::Type { .. }) => Some('T'),
        EntryStatus::Change(_) => Some('M'),
        EntryStatus::IntentToAdd => Some('A'),
        EntryStatus::Conflict { .. } | EntryStatus::NeedsUpdate(_) => None,
    }
}
