//! The work tree against the index, in one pass over each folder that has tracked files.
//!
//! A folder is listed once, for its untracked files and for the look at its tracked ones, which
//! through the listing needs no path to be resolved again.

use std::collections::HashMap;
use std::fs::DirEntry;
use std::ops::Range;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::EntryKind;
use unicode_normalization::UnicodeNormalization;

use crate::Result;
use crate::git::ignored::Ignored;
use crate::git::index::Entry;
use crate::git::{Index, Probe, Repo};
use crate::sys::fs::Stat;
use crate::sys::threads::in_parallel;
use crate::tree::Kind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::git) enum Untracked {
    None,
    /// A folder without tracked files is named once, with a `/` at its end.
    Folders,
    /// Only a repository is named like that.
    Files,
}

/// The paths that differ, sorted, each with its letter. An untracked one has `?`, and a submodule
/// that is there to be looked into has `S`.
pub(super) fn differences(
    repo: &Repo,
    index: &Index,
    untracked: Untracked,
) -> Result<Vec<(BString, char)>> {
    let (folders, reopen) = (index.folders(), repo.for_threads());
    let mut found = in_parallel(&folders, |folders| {
        let repo = reopen();
        let (probe, ignored, found) = (Probe::new(&repo), Ignored::new(&repo)?, Vec::new());
        let folds_names = repo.is_set("core.ignoreCase", false) || cfg!(target_os = "macos");
        let mut walk = Walk { index, untracked, folds_names, probe, ignored, found };
        folders.iter().try_for_each(|(folder, entries)| walk.folder(folder, entries.clone()))?;
        Ok(walk.found)
    })?;
    found.sort_unstable();
    Ok(found)
}

struct Walk<'a> {
    index: &'a Index,
    untracked: Untracked,
    /// Whether a listing can spell a name otherwise than the index.
    folds_names: bool,
    probe: Probe<'a>,
    ignored: Ignored<'a>,
    found: Vec<(BString, char)>,
}

impl Walk<'_> {
    /// `folder` is empty or ends in `/`, and `entries` are all that is below it.
    fn folder(&mut self, folder: &BStr, entries: Range<usize>) -> Result<()> {
        let is_real = match folder.strip_suffix(b"/") {
            Some(path) => self.probe.has_folder(path.as_bstr())?,
            None => true,
        };
        let mut listed = if is_real { self.list(folder)? } else { HashMap::new() };
        for (name, at) in self.index.children(folder.len(), entries) {
            let key = self.key(name.strip_suffix(b"/").unwrap_or(name));
            if name.ends_with(b"/") {
                // If it is no folder now, it is an untracked file.
                if listed.get(&*key).is_some_and(is_folder) {
                    listed.remove(&*key);
                }
                continue;
            }
            let (path, entry, item) =
                (self.index.path(at), self.index.entry(at), listed.remove(&*key));
            let found = item.as_ref().and_then(|item| item.metadata().ok()).map(Stat::of);
            if let Some(letter) = self.letter(path, &entry, found) {
                self.found.push((path.to_owned(), letter));
            }
            // Git lists the files of a folder in a file's place, but does not name that folder.
            if self.untracked == Untracked::Files && !entry.object.is_submodule() {
                listed.extend(item.filter(is_folder).map(|item| (key.into_owned(), item)));
            }
        }
        if self.untracked != Untracked::None {
            listed.values().try_for_each(|item| self.add_untracked(folder, item))?;
        }
        Ok(())
    }

    fn letter(&mut self, path: &BStr, entry: &Entry, found: Option<Stat>) -> Option<char> {
        if entry.stage != 0 || entry.skips_worktree || entry.is_assumed_unchanged {
            return None;
        }
        let Some(found) = found else { return Some('D') };
        let is_link = |kind: EntryKind| kind == EntryKind::Link;
        match self.probe.kind_of(&found, Some(entry)) {
            None if entry.object.is_submodule() => Some('S'),
            None if found.kind == Kind::Folder => {
                Some(if self.is_repository(path) { 'T' } else { 'D' })
            }
            _ if entry.is_intent_to_add => Some('A'),
            Some(kind)
                if entry.object.is_submodule() || is_link(kind) != is_link(entry.object.kind) =>
            {
                Some('T')
            }
            // A file that cannot be read or converted is not known to be unchanged.
            _ => self
                .probe
                .is_modified(self.index, path, entry, &found)
                .unwrap_or(true)
                .then_some('M'),
        }
    }

    fn add_untracked(&mut self, folder: &BStr, item: &DirEntry) -> Result<()> {
        let mut pending = Vec::from_iter(described(folder, item));
        let outermost = pending.first().map(|(path, _)| path.clone()).unwrap_or_default();
        while let Some((path, is_folder)) = pending.pop() {
            if self.ignored.covers(path.as_bstr(), is_folder)? {
                continue;
            }
            let as_folder = BString::from([path.as_bytes(), b"/"].concat());
            if is_folder && !self.is_repository(path.as_bstr()) {
                let items = self.list(as_folder.as_bstr())?;
                pending
                    .extend(items.values().filter_map(|item| described(as_folder.as_bstr(), item)));
            } else if self.untracked == Untracked::Folders && path != outermost {
                self.found.push(([outermost.as_bytes(), b"/"].concat().into(), '?'));
                break;
            } else {
                self.found.push((if is_folder { as_folder } else { path }, '?'));
            }
        }
        Ok(())
    }

    /// Like git, it takes a folder that cannot be listed to be empty.
    fn list(&self, folder: &BStr) -> Result<HashMap<Vec<u8>, DirEntry>> {
        let items = std::fs::read_dir(self.probe.native(folder)?).into_iter().flatten().flatten();
        let named = items.map(|item| (item.file_name().into_encoded_bytes(), item));
        let keyed = named.map(|(name, item)| {
            (if self.folds_names { self.key(&name).into_owned() } else { name }, item)
        });
        Ok(keyed.filter(|(name, _)| name != b".git").collect())
    }

    fn key<'n>(&self, name: &'n [u8]) -> std::borrow::Cow<'n, [u8]> {
        match name.to_str().ok().filter(|_| self.folds_names) {
            Some(name) => name.nfc().collect::<String>().to_lowercase().into_bytes().into(),
            None => name.into(),
        }
    }

    fn is_repository(&self, path: &BStr) -> bool {
        self.probe.native(path).is_ok_and(|top| {
            top.join(".git").exists() && gix::discover::is_git(&top.join(".git")).is_ok()
        })
    }
}

fn is_folder(item: &DirEntry) -> bool {
    item.file_type().is_ok_and(|kind| kind.is_dir())
}

/// Its path and whether it is a folder, unless it is something that git cannot track.
fn described(folder: &BStr, item: &DirEntry) -> Option<(BString, bool)> {
    let kind = item
        .file_type()
        .ok()
        .filter(|kind| kind.is_file() || kind.is_dir() || kind.is_symlink())?;
    Some(([folder.as_bytes(), item.file_name().as_encoded_bytes()].concat().into(), kind.is_dir()))
}
