//! Moves or deletes a folder, by doing so to each file in it.

use super::planner::Planner;
use super::resolve::{LastLink, Resolved, not_a_file};
use crate::error::refuse;
use crate::path::TreePath;
use crate::tree::Kind;
use crate::{Advice, Result};

/// All that is in a folder, at any depth.
#[derive(Default)]
struct Contents {
    /// The files and links.
    files: Vec<TreePath>,
    /// The folder and those in it, each before its own.
    folders: Vec<TreePath>,
    /// Those that hold nothing.
    empty: Vec<TreePath>,
}

impl Planner<'_> {
    /// Resolves the path of a `move` or a `delete`, if that is a folder.
    pub(super) fn folder_at(&mut self, path: &str) -> Result<Option<Resolved>> {
        let resolved = self.overlay.resolve(path, LastLink::Keep)?;
        Ok(Some(resolved).filter(|it| it.kind == Some(Kind::Folder) && !it.path.is_root()))
    }

    pub(super) fn delete_folder(&mut self, folder: Resolved, recursive: bool) -> Result<TreePath> {
        if !recursive {
            refuse!(
                Unsupported,
                "{} is a folder; to delete it with all in it, set `recursive`",
                folder.path
            );
        }
        for path in self.take_folder(&folder.path)? {
            let file = self.resolve_inside(&folder, &path)?;
            self.writable_slot(&file)?.now = None;
        }
        Ok(folder.path)
    }

    pub(super) fn move_folder(&mut self, folder: Resolved, to: &str) -> Result<TreePath> {
        let name = Some(to.trim_end_matches('/')).filter(|name| !name.is_empty()).unwrap_or(to);
        let (from, to) = (&folder.path, self.overlay.resolve(name, LastLink::Keep)?);
        if to.path == *from {
            return Ok(to.path);
        } else if to.path.is_inside(from) {
            refuse!(Unsupported, "{from} cannot be moved into itself");
        }
        let is_taken = match to.kind {
            Some(Kind::Folder) => !self.request.force.exists && self.holds_a_file(&to.path)?,
            Some(_) => refuse!(Exists, "{name} is not a folder; delete or move that first"),
            None => false,
        };
        if is_taken {
            refuse!(
                Exists,
                "{name} already exists; `to` is the folder's new path, so to move it there add \
                 `/{}`, or to merge the two {}",
                from.name(),
                Advice::Force
            );
        } else if to.kind.is_none() {
            self.check_new_name(&to)?;
        }
        // All leave before any arrives, since in a merge one may take another's place.
        let mut moving = Vec::new();
        for path in self.take_folder(from)? {
            let file = self.resolve_inside(&folder, &path)?;
            moving.push((self.writable_slot(&file)?.now.take(), file));
        }
        for (draft, file) in moving {
            let new_path = to.path.then(&file.path.below(from).unwrap_or_default());
            let destination = self.resolve_inside(&to, &new_path)?;
            destination.check_can_hold(&file)?;
            self.make_room(&destination)?.now = draft;
        }
        Ok(folder.path)
    }

    /// Resolves a path that was listed in `folder`, or is to be made there.
    fn resolve_inside(&mut self, folder: &Resolved, path: &TreePath) -> Result<Resolved> {
        let resolved = self.overlay.resolve_from("", &format!("./{path}"), LastLink::Keep)?;
        Ok(Resolved { is_sensitive: resolved.is_sensitive || folder.is_sensitive, ..resolved })
    }

    fn holds_a_file(&mut self, folder: &TreePath) -> Result<bool> {
        let mut ahead = vec![folder.clone()];
        while let Some(folder) = ahead.pop() {
            for (name, kind) in self.overlay.list(&folder)? {
                match folder.join(&name) {
                    Ok(inner) if kind == Kind::Folder => ahead.push(inner),
                    _ => return Ok(true),
                }
            }
        }
        Ok(false)
    }

    /// Returns the files in `folder`, and plans to remove the folders once those have left.
    fn take_folder(&mut self, folder: &TreePath) -> Result<Vec<TreePath>> {
        let Contents { files, folders, empty } = self.contents(folder)?;
        if files.is_empty() {
            refuse!(NoFile, "the folder {folder} holds no file, and requests work on files");
        }
        // One that the request itself has emptied is no surprise.
        let was_empty = |it: &&TreePath| it.descendants_in(&self.overlay.slots).next().is_none();
        if let Some(first) = empty.iter().find(was_empty) {
            self.warnings.push(format!(
                "{folder}: empty folders such as {first} are not kept, not even for an undo"
            ));
        }
        self.emptied_folders.extend(folders);
        Ok(files)
    }

    /// Lists a folder, and refuses if any of it could not be moved, or brought back by an undo.
    fn contents(&mut self, top: &TreePath) -> Result<Contents> {
        let (mut contents, mut ahead) = (Contents::default(), vec![top.clone()]);
        while let Some(folder) = ahead.pop() {
            let entries = self.overlay.list(&folder)?;
            contents.empty.extend(entries.is_empty().then(|| folder.clone()));
            for (name, kind) in entries {
                let path = folder.join(&name).map_err(|error| error.about(&folder))?;
                self.overlay.policy.check(&path)?;
                match kind {
                    _ if name.contains('\u{fffd}')
                        && self.overlay.child(&folder, &name)?.1.is_none() =>
                    {
                        refuse!(Unsupported, "the name of {path} is not UTF-8")
                    }
                    Kind::Folder => ahead.push(path),
                    Kind::File | Kind::Link => contents.files.push(path),
                    Kind::Special => return Err(not_a_file(&path, kind)),
                }
            }
            let most = self.overlay.policy.limits.edits;
            if contents.files.len() > most {
                refuse!(TooLarge, "{top} holds over {most} files; take its folders one at a time");
            }
            contents.folders.push(folder);
        }
        Ok(contents)
    }
}
