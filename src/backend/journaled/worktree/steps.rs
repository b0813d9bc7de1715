//! Works out the renames that turn the work tree into a plan's result, changing nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::temporary::{Temporaries, Temporary};
use crate::journal::record::Step;
use crate::path::TreePath;
use crate::plan::stale;
use crate::sys::fs::FileSystem;
use crate::sys::fs::failure;
use crate::tree::{Blob, Kind, Stamp};
use crate::{PlannedFile, Result};

pub(super) struct Steps<'a> {
    /// Each temporary file to write first, and what goes in it.
    pub staged: Vec<(Temporary, &'a PlannedFile)>,
    pub steps: Vec<Step>,
}

pub(super) fn work_out<'a>(
    fs: &dyn FileSystem,
    mut temporaries: Temporaries<'_>,
    files: &'a [PlannedFile],
    read: &BTreeMap<TreePath, Option<Blob>>,
) -> Result<Steps<'a>> {
    let mut folders = Folders { fs, read, known: BTreeMap::new(), removed: BTreeSet::new() };
    let (mut created, mut removals) = (BTreeSet::new(), Vec::new());
    for file in files.iter().filter(|file| file.mode.is_some() && !is_in_place(file)) {
        if folders.stamp(&file.path)?.is_some() {
            folders.remove_emptied(file.path.clone(), &mut removals)?;
        }
        for folder in file.path.ancestors() {
            if folders.stamp(&folder)?.is_some() || !created.insert(folder) {
                break;
            }
        }
    }

    let (mut staged, mut steps, mut arrivals) = (Vec::new(), Vec::new(), Vec::new());
    for file in files {
        let (path, source) = (file.path.clone(), file.from.as_ref().unwrap_or(&file.path));
        let original = read.get(source).and_then(|blob| Some(blob.as_ref()?.stamp));
        let (folder, device) = folders.lasting_folder_of(&path)?;
        let (old_folder, old_device) = folders.lasting_folder_of(source)?;
        let old = temporaries.name(&old_folder, source, original)?.path;
        if file.before.is_some() && !is_in_place(file) {
            steps.push(Step::SetAside { path: source.clone(), aside: old.clone() });
        }
        if file.is_plain_move() && old_device == device {
            arrivals.push(Step::Place { temporary: old, path });
        } else if file.mode.is_some() {
            let new = temporaries.name(&folder, &path, original)?;
            let temporary = new.path.clone();
            staged.push((new, file));
            arrivals.push(match is_in_place(file) {
                true => Step::Replace { temporary, path, backup: old },
                false => Step::Place { temporary, path },
            });
        }
    }
    steps.extend(removals.into_iter().map(Step::RemoveFolder));
    steps.extend(created.into_iter().map(Step::CreateFolder));
    steps.extend(arrivals);
    Ok(Steps { staged, steps })
}

/// Whether the file is there before and after, under one path.
pub(super) fn is_in_place(file: &PlannedFile) -> bool {
    file.before.is_some() && file.mode.is_some() && file.from.is_none()
}

/// What is known of the folders on the way to the plan's files.
struct Folders<'a> {
    fs: &'a dyn FileSystem,
    read: &'a BTreeMap<TreePath, Option<Blob>>,
    known: BTreeMap<TreePath, Option<Stamp>>,
    removed: BTreeSet<TreePath>,
}

impl Folders<'_> {
    /// The stamp of the folder at `path`, if there is one and no link leads to it.
    fn stamp(&mut self, path: &TreePath) -> Result<Option<Stamp>> {
        if let Some(known) = self.known.get(path) {
            return Ok(*known);
        }
        let is_a_file = |path: &TreePath| self.read.get(path).is_some_and(Option::is_some);
        let is_reachable = !is_a_file(path) && !path.ancestors().any(|above| is_a_file(&above));
        let stat =
            if is_reachable { self.fs.stat(path).map_err(failure("look at", path))? } else { None };
        let stamp = stat.filter(|stat| stat.kind == Kind::Folder).map(|stat| stat.stamp);
        self.known.insert(path.clone(), stamp);
        Ok(stamp)
    }

    /// Lists `folder` and the folders in it, innermost first.
    fn remove_emptied(&mut self, folder: TreePath, removals: &mut Vec<TreePath>) -> Result<()> {
        for entry in self.fs.list(&folder).map_err(failure("list", &folder))? {
            match folder.join(&entry.name)? {
                inner if entry.kind == Kind::Folder => self.remove_emptied(inner, removals)?,
                file if !self.read.contains_key(&file) => return Err(stale(&folder)),
                _ => {}
            }
        }
        self.removed.insert(folder.clone());
        removals.push(folder);
        Ok(())
    }

    /// The nearest folder above `path` that exists from the first step to the last, and its device.
    fn lasting_folder_of(&mut self, path: &TreePath) -> Result<(TreePath, u64)> {
        for folder in path.ancestors().chain([TreePath::default()]) {
            if let Some(stamp) = self.stamp(&folder)?.filter(|_| !self.removed.contains(&folder)) {
                return Ok((folder, stamp.device));
            }
        }
        Err(stale(path))
    }
}
