//! What has to go, and which folders have to be made, for a transition's files to have room.
//!
//! Every folder on the way to a file is a real one or is made anew, so nothing is ever written
//! through a link.

use std::collections::{BTreeMap, BTreeSet};

use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::EntryKind;

use super::{Found, Want, Workspace};
use crate::Result;
use crate::error::refuse;
use crate::path::TreePath;
use crate::sys::fs::Stat;
use crate::tree::Kind;

#[derive(Default)]
pub(crate) struct Clearing {
    /// The files and links that go.
    pub displaced: BTreeMap<TreePath, Stat>,
    /// The folders that give way to a file.
    pub removed: BTreeSet<TreePath>,
    pub created: BTreeSet<TreePath>,
    pub writes: Vec<(TreePath, Want)>,
    /// The folders to remove afterwards if they are empty.
    pub pruned: BTreeSet<TreePath>,
    /// The folders that an undo has to make again, even if it has no file for them.
    pub vanishing: Vec<TreePath>,
}

impl Clearing {
    /// The nearest folder above `path` that exists from the first step to the last.
    pub fn lasting_folder_of(&self, path: &TreePath) -> TreePath {
        let lasts =
            |folder: &TreePath| !self.created.contains(folder) && !self.removed.contains(folder);
        path.ancestors().find(lasts).unwrap_or_default()
    }
}

impl Workspace<'_> {
    pub(super) fn clear_the_way(
        &mut self,
        files: BTreeMap<BString, Want>,
        prunes: bool,
    ) -> Result<Clearing> {
        let (mut clearing, mut wanted_folders) = (Clearing::default(), Vec::new());
        for (name, want) in files {
            let path = self.admit(name.as_bstr())?;
            let here = match self.probe.find(name.as_bstr())? {
                Found::Here(found) => Some(found),
                Found::Nothing | Found::Blocked(..) => None,
            };
            let is_folder = here.is_some_and(|found| found.kind == Kind::Folder);
            match want {
                Want::NoFile | Want::NoFolder => {
                    if let Some(found) = here.filter(|_| !is_folder && matches!(want, Want::NoFile))
                    {
                        self.displace(name.as_bstr(), found, &mut clearing)?;
                    } else if is_folder && matches!(want, Want::NoFolder) {
                        clearing.pruned.insert(path.clone());
                        clearing.vanishing.push(path.clone());
                    }
                    if here.is_none() && prunes {
                        let is_folder = |above: &TreePath| {
                            self.probe.has_folder(above.as_str().into()) == Ok(true)
                        };
                        clearing.vanishing.extend(path.ancestors().find(is_folder));
                    }
                    clearing.pruned.extend(path.ancestors().filter(|_| prunes));
                }
                Want::Folder => {
                    self.make_folder(&path, &mut clearing)?;
                    wanted_folders.push(path);
                }
                Want::Object(_) | Want::Earlier(..) => {
                    let is_link =
                        matches!(want, Want::Object(object) if object.kind == EntryKind::Link);
                    if is_link && path.name().eq_ignore_ascii_case(".gitmodules") {
                        refuse!(Protected, "{path} is a link, which git does not allow");
                    }
                    self.make_folder(&path.parent(), &mut clearing)?;
                    here.map(|found| self.displace(name.as_bstr(), found, &mut clearing))
                        .transpose()?;
                    clearing.writes.push((path, want));
                }
            }
        }
        if clearing.removed.contains(&self.current) {
            refuse!(Unsupported, "a file would replace the current folder; run this from above it");
        }
        let stays = |folder: &TreePath| {
            *folder == self.current
                || !folder.is_inside(self.root)
                || wanted_folders.contains(folder)
        };
        clearing.pruned.retain(|folder| !stays(folder));
        clearing.vanishing.extend(clearing.removed.iter().cloned());
        self.drop_second_spellings(&mut clearing);
        Ok(clearing)
    }

    fn make_folder(&mut self, folder: &TreePath, clearing: &mut Clearing) -> Result<()> {
        for folder in
            std::iter::once(folder.clone()).chain(folder.ancestors()).filter(|f| !f.is_root())
        {
            match self.probe.find(folder.as_str().into())? {
                Found::Here(found) if found.kind == Kind::Folder => break,
                Found::Here(found) => self.displace(folder.as_str().into(), found, clearing)?,
                Found::Nothing | Found::Blocked(..) => {}
            }
            if !clearing.created.insert(folder) {
                break;
            }
        }
        Ok(())
    }

    /// Has a file go, or a folder with all that is in it.
    fn displace(&mut self, path: &BStr, found: Stat, clearing: &mut Clearing) -> Result<()> {
        let mut pending = vec![(path.to_owned(), found)];
        while let Some((name, found)) = pending.pop() {
            if name.ends_with(b"/.git") {
                refuse!(Unsupported, "{path} is in the way and holds a repository; move it first");
            }
            let path = self.admit(name.as_bstr())?;
            match found.kind {
                Kind::File | Kind::Link => _ = clearing.displaced.insert(path, found),
                Kind::Special => refuse!(Unsupported, "{path} is in the way and is no plain file"),
                Kind::Folder => {
                    pending.extend(self.probe.list(name.as_bstr())?);
                    clearing.removed.insert(path);
                }
            }
        }
        Ok(())
    }

    /// Where letter case is ignored, a file that only changes its case is found under both names.
    fn drop_second_spellings(&self, clearing: &mut Clearing) {
        if self.repo.is_set("core.ignoreCase", false) {
            let identity =
                |path: &TreePath, found: &Stat| (path.as_str().to_lowercase(), found.stamp.inode);
            let is_tracked = |path: &TreePath| self.index.get(path.as_str().as_bytes()).is_some();
            let tracked = clearing.displaced.iter().filter(|(path, _)| is_tracked(path));
            let tracked: BTreeSet<_> = tracked.map(|(path, found)| identity(path, found)).collect();
            clearing.displaced.retain(|path, found| {
                is_tracked(path) || !tracked.contains(&identity(path, found))
            });
        }
    }
}
