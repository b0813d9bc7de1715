//! Plans the reverse of an operation, keeping whatever has happened to its files since.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::base::changes;
use super::overlay::Draft;
use super::planner::Planner;
use super::resolve::Resolved;
use crate::diff::merge::{Clash, merge};
use crate::edit::Document;
use crate::error::refuse;
use crate::path::{TreePath, some_of};
use crate::text::splice::Splice;
use crate::tree::{Kind, Mode};
use crate::{Advice, FileId, Plan, Reason, Result, ToolError};

/// What an operation did to one file. Paths are from the root.
pub(crate) struct Done<'a> {
    pub path: TreePath,
    pub old_path: TreePath,
    pub before: Option<(FileId, Mode)>,
    pub after: Option<(FileId, Mode)>,
    pub is_sensitive: bool,
    pub content: Box<dyn Content + 'a>,
}

/// The bytes of a [`Done`], each of which may have been dropped.
pub(crate) trait Content {
    fn before(&self) -> Option<Vec<u8>>;
    fn after(&self) -> Option<Vec<u8>>;
    /// The splices that turn `after`, which has `len` bytes, back into `before`.
    fn backwards(&self, len: usize) -> Option<Vec<Splice>>;
}

/// What an undo does about a later change that is in its way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnClash {
    Overwrite,
    /// Refuses, and tells how to overwrite it.
    SuggestForce,
    Refuse,
}

impl OnClash {
    /// Gives the warning that `paths` are overwritten, or else `refusal` with advice.
    pub fn verdict(self, paths: &[impl Display], refusal: ToolError) -> Result<String> {
        let advice = match self {
            Self::Overwrite => {
                let paths = some_of(paths);
                return Ok(format!(
                    "later changes to {paths} are overwritten; undoing this undo brings them back"
                ));
            }
            Self::SuggestForce => Advice::ForceUndo.to_string(),
            Self::Refuse => "make the edit by hand".to_owned(),
        };
        let message = format!("{}; {advice}", refusal.message());
        let paths = Vec::from_iter(paths.iter().map(ToString::to_string));
        Err(refusal.recast(Reason::UndoConflict, message).with_paths(paths))
    }
}

/// The files at which an undo met a clash.
struct Clashes {
    on_clash: OnClash,
    paths: BTreeSet<TreePath>,
    first: Option<ToolError>,
}

impl Clashes {
    /// Notes a clash of the operation `id`, and says whether to go through it. Any other error is
    /// passed on.
    fn go_through(&mut self, error: ToolError, path: &TreePath, id: &str) -> Result<bool> {
        let error = error.with_operation(id);
        if error.reason() != Reason::UndoConflict {
            return Err(error);
        }
        self.paths.insert(path.clone());
        self.first.get_or_insert(error);
        Ok(self.on_clash == OnClash::Overwrite)
    }

    /// Gives a warning for what was overwritten, or else the refusal.
    fn verdict(self) -> Result<Option<String>> {
        let Some(first) = self.first else { return Ok(None) };
        let paths = Vec::from_iter(self.paths);
        let all = match paths.len() {
            1 => String::new(),
            _ => format!("; the files that clash are {}", some_of(&paths)),
        };
        let message = format!("{}, so nothing was undone{all}", first.message());
        self.on_clash.verdict(&paths, first.recast(Reason::UndoConflict, message)).map(Some)
    }
}

impl Planner<'_> {
    /// Reverses `operations`, each given by its id and its files, in that order. `folders` go if
    /// they are empty afterwards.
    pub(crate) fn undo(
        mut self,
        operations: &[(String, Vec<Done<'_>>)],
        folders: BTreeSet<TreePath>,
        on_clash: OnClash,
    ) -> Result<Plan> {
        self.emptied_folders = folders;
        let mut clashes = Clashes { on_clash, paths: BTreeSet::new(), first: None };
        for (id, files) in operations {
            // All files leave before any returns, since one's old path may be another's folder.
            let mut drafts = Vec::new();
            for done in files {
                drafts.push(match self.take_reversed(done) {
                    Ok(draft) => draft,
                    Err(error) => match clashes.go_through(error, &done.path, id)? {
                        true => self.take_whole(done).map_err(|error| error.with_operation(id))?,
                        false => None,
                    },
                });
            }
            for (done, mut draft) in files.iter().zip(drafts).filter(|(_, draft)| draft.is_some()) {
                if let Err(error) = self.put_back(done, &mut draft)
                    && clashes.go_through(error, &done.old_path, id)?
                {
                    self.clear_way(&done.old_path)?;
                    self.put_back(done, &mut draft)?;
                }
            }
        }
        self.warnings.extend(clashes.verdict()?);
        Ok(Plan { on_clash, ..self.finish()? })
    }

    /// Puts `draft` at the file's old path, unless a deleted file is back already.
    fn put_back(&mut self, done: &Done<'_>, draft: &mut Option<Draft>) -> Result<()> {
        let path = &done.old_path;
        if self.resolve_free(path)?.is_some() {
            let slot = self.overlay.slot(path)?;
            (slot.now, slot.is_sensitive) = (draft.take(), slot.is_sensitive || done.is_sensitive);
            return Ok(());
        }
        let resolved = self.resolve_done(path, done)?;
        if let (Some(Kind::File | Kind::Link), Some((id, _)), None) =
            (resolved.kind, &done.before, &done.after)
            && id.is_of(&self.overlay.peek(path)?)
        {
            return self.overlay.slot(path).map(drop);
        }
        Err(conflict(path, "something else is in its place now"))
    }

    /// Removes whatever keeps a file from being put at `path`.
    fn clear_way(&mut self, path: &TreePath) -> Result<()> {
        for place in Vec::from_iter(path.ancestors()).iter().rev().chain([path]) {
            self.remove_file(place)?;
        }
        match self.resolve_recorded(path)?.filter(|it| it.kind == Some(Kind::Folder)) {
            Some(folder) if !self.overlay.holds_no_file(path)? => {
                self.delete_folder(folder, true).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// A path that now leads through a link is not the operation's any more.
    fn resolve_done(&mut self, path: &TreePath, done: &Done<'_>) -> Result<Resolved> {
        let elsewhere = || conflict(path, "its path leads elsewhere now");
        let resolved = self.resolve_recorded(path)?.ok_or_else(elsewhere)?;
        Ok(Resolved { is_sensitive: resolved.is_sensitive || done.is_sensitive, ..resolved })
    }

    /// Takes what a clash has left of the file, and gives it as the operation found it.
    fn take_whole(&mut self, done: &Done<'_>) -> Result<Option<Draft>> {
        let present = self.overlay.slots.get_mut(&done.path).and_then(|slot| slot.now.take());
        let Some((_, old_mode)) = done.before else { return Ok(None) };
        let document = Document::fresh(done.content.before().ok_or_else(|| expired(&done.path))?);
        // A later change of the mode alone is in nobody's way.
        let kept_mode = done.after.as_ref().is_some_and(|(_, left)| left.describes(old_mode));
        let mode = present.as_ref().filter(|_| kept_mode).map_or(old_mode, |it| it.mode);
        Ok(Some(Draft { document, mode, origin: present.and_then(|it| it.origin) }))
    }

    /// Takes the file from where the operation left it, and gives it as it should be again.
    fn take_reversed(&mut self, done: &Done<'_>) -> Result<Option<Draft>> {
        let path = &done.path;
        let expired = || expired(path);
        let Some((left_id, left_mode)) = &done.after else {
            let Some((_, mode)) = done.before else { return Ok(None) };
            return Ok(Some(Draft {
                document: Document::fresh(done.content.before().ok_or_else(expired)?),
                mode,
                origin: None,
            }));
        };
        let resolved = self.resolve_done(path, done)?;
        let draft = match resolved.kind {
            Some(Kind::File | Kind::Link) if left_mode.is_read_only() => {
                self.replaceable_slot(&resolved)?.now.take()
            }
            Some(Kind::File | Kind::Link) => self.writable_slot(&resolved)?.now.take(),
            _ => None,
        };
        let draft = draft.filter(|draft| draft.mode.kind() == left_mode.kind());
        let mut draft = draft.ok_or_else(|| conflict(path, "it was deleted or moved since"))?;
        // The reverse of a later operation may have left splices.
        if !draft.document.splices().is_empty() {
            draft.document = Document::fresh(draft.document.result()?);
        }
        let present = draft.document.raw().clone();
        let is_as_left = left_id.is_of(&present);
        let Some((old_id, old_mode)) = &done.before else {
            let is_untouched = is_as_left && left_mode.describes(draft.mode);
            return if is_untouched {
                Ok(None)
            } else {
                Err(conflict(path, "the operation created it, and it has changed since"))
            };
        };
        let sensitive = &self.overlay.policy.sensitive;
        if !is_as_left && sensitive.covers(path) && !sensitive.covers(&done.old_path) {
            refuse!(
                Protected,
                "the host marks {path} as sensitive, and at its old path its later changes could \
                 be shown"
            );
        }
        if old_id != left_id && is_as_left {
            draft.document.apply(done.content.backwards(present.len()).ok_or_else(expired)?);
        } else if old_id != left_id {
            let left = done.content.after().ok_or_else(expired)?;
            let backwards = done.content.backwards(left.len()).ok_or_else(expired)?;
            let is_text = [old_mode, left_mode].iter().all(|mode| mode.kind() == Kind::File);
            match if is_text { merge(&left, &backwards, &[], &present) } else { Err(Clash(1)) } {
                Ok(merged) => draft.document = Document::fresh(merged),
                Err(Clash(line)) => {
                    self.overlay.slot(path)?.now = Some(draft);
                    let error = conflict(
                        path,
                        &format!(
                            "line {line}, as the operation left it, has changed again since, or its \
                             place is no longer certain"
                        ),
                    );
                    return Err(if resolved.is_sensitive {
                        error
                    } else {
                        error.with_diff(changes(path, left.into(), &present))
                    });
                }
            }
        }
        if left_mode.describes(draft.mode) && !left_mode.describes(*old_mode) {
            draft.mode = *old_mode;
        }
        Ok(Some(draft))
    }
}

fn conflict(path: &TreePath, why: &str) -> ToolError {
    ToolError::new(Reason::UndoConflict, why).about(path)
}

fn expired(path: &TreePath) -> ToolError {
    ToolError::new(Reason::Expired, "its old content was dropped from the history").about(path)
}
