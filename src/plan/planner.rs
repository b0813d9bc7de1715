//! Runs a request's edits over the overlay, in order, and collects what each says.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use encoding_rs::Encoding;

use super::base::{Base, History, explain_miss};
use super::batches::Batches;
use super::overlay::{Draft, Overlay, Slot};
use super::resolve::{LastLink, Resolved, not_a_file};
use super::skipped::Skipped;
use super::{Buffers, Plan};
use crate::edit::{self, Document, FileOptions, Report, whole};
use crate::error::refuse;
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::request::Sides;
use crate::text::charset;
use crate::text::file_type::FileType;
use crate::text::lines::Lines;
use crate::tree::{Kind, Mode};
use crate::{
    Advice, Edit, How, Hunk, HunkStyle, Match, Matching, Reason, Request, Result, Stage, ToolError,
};

/// After this many failed edits, the rest are not tried.
const MAX_FAILURES: usize = 20;

pub(crate) struct Planner<'a> {
    pub(super) overlay: Overlay<'a>,
    pub(super) request: &'a Request,
    pub(super) history: &'a dyn History,
    /// The files whose edits are being placed in an earlier version.
    pub(super) bases: BTreeMap<TreePath, Base>,
    pub(super) matches: Vec<Match>,
    pub(super) warnings: Vec<String>,
    /// The folders that were moved or deleted, and those in them.
    pub(super) emptied_folders: BTreeSet<TreePath>,
    /// How many bytes its binary patches have made.
    pub(super) inflated: u64,
    /// The files that `move_lines` has made.
    pub(super) made_by_moves: BTreeSet<TreePath>,
    named_encoding: Option<&'static Encoding>,
}

impl<'a> Planner<'a> {
    pub fn new(
        overlay: Overlay<'a>,
        request: &'a Request,
        history: &'a dyn History,
    ) -> Result<Self> {
        let named_encoding = request.encoding.as_deref().map(|label| {
            charset::by_label(label).ok_or_else(|| {
                let message = format!(
                    "{label:?} is not a supported encoding; use a name such as windows-1252, \
                     shift_jis or utf-16le"
                );
                ToolError::new(Reason::Encoding, message)
            })
        });
        let (named_encoding, (bases, matches, warnings, emptied_folders)) =
            (named_encoding.transpose()?, Default::default());
        Ok(Self {
            overlay,
            request,
            history,
            bases,
            matches,
            warnings,
            emptied_folders,
            inflated: 0,
            made_by_moves: BTreeSet::new(),
            named_encoding,
        })
    }

    /// Works out what the request does to the files of the overlay.
    pub fn plan(mut self, buffers: &Buffers, monitor: &Monitor) -> Result<Plan> {
        self.request.validate(&self.overlay.policy.limits)?;
        self.overlay.take_buffers(buffers)?;
        self.overlay.prefetch(&self.request.edits);
        self.take_notes()?;
        self.take_bases()?;
        self.run_edits(monitor)?;
        self.check_recreated()?;
        self.merge_bases()?;
        let mut seen = HashSet::new();
        self.warnings.retain(|warning| seen.insert(warning.clone()));
        self.finish()
    }

    fn run_edits(&mut self, monitor: &Monitor) -> Result<()> {
        let edits = &self.request.edits;
        let (mut failures, mut skipped) = (Vec::new(), Vec::new());
        let mut batches = Batches::default();
        for (index, edit) in edits.iter().enumerate() {
            monitor.step(Stage::Planning, index, edits.len())?;
            let batched = batches.next(self, &edits[index..]);
            match batched.map_or_else(|| self.run(edit), |done| Ok(vec![done])) {
                Ok(reports) => {
                    for (path, report) in reports {
                        skipped.extend(self.record(index, &path, report));
                    }
                }
                Err(error) => {
                    let error = error.or_path(edit.path()).with_edit(index);
                    match self.is_skippable(&error) {
                        true => skipped.push(Skipped::edit(index, error)),
                        false => failures.push(self.name_other_file(error, edit)),
                    }
                }
            }
            if failures.len() == MAX_FAILURES {
                break;
            }
        }
        if failures.is_empty() {
            failures = self.skip_applied(skipped);
            failures.truncate(MAX_FAILURES);
        }
        let mut failures = failures.into_iter();
        match (failures.next(), failures.as_slice()) {
            (None, _) => monitor.step(Stage::Planning, edits.len(), edits.len()),
            (Some(only), []) => Err(only),
            (Some(first), more) => Err(first.with_more(more)),
        }
    }

    /// Lists what edit `index` did in one file, and returns the hunks that it skipped.
    fn record(&mut self, index: usize, path: &TreePath, report: Report) -> Vec<Skipped> {
        let Report { matches, warnings, skipped } = report;
        let is_rebased = self.is_in_a_base(path);
        let listed = |(lines, how)| {
            let how = if is_rebased { How::Rebased } else { how };
            Match { edit: index, path: path.to_string(), lines, how }
        };
        self.matches.extend(matches.into_iter().map(listed));
        self.warnings.extend(warnings.iter().map(|warning| format!("{path}: {warning}")));
        skipped.into_iter().map(|hunk| Skipped::hunk(index, path, hunk)).collect()
    }

    /// Whether the edits of the file now at `path` are being placed in an earlier version.
    fn is_in_a_base(&self, path: &TreePath) -> bool {
        let origin = || self.overlay.slots.get(path)?.now.as_ref()?.origin.as_ref();
        origin().is_some_and(|origin| self.bases.contains_key(origin))
    }

    /// Runs one edit, and returns what there is to say of each file.
    fn run(&mut self, edit: &Edit) -> Result<Vec<(TreePath, Report)>> {
        let path = match edit {
            Edit::Create { path, content, fill_empty } => self.create(path, content, *fill_empty),
            Edit::Write { path, content } => self.write(path, content),
            Edit::Delete { path, expect, recursive } => match self.folder_at(path)? {
                Some(folder) => self.delete_folder(folder, *recursive),
                None => self.delete(path, expect.as_deref()),
            },
            Edit::Move { path, to } => match self.folder_at(path)? {
                Some(folder) => self.move_folder(folder, to),
                None => self.rename(path, to),
            },
            Edit::Copy { path, to } => self.copy(path, to),
            Edit::Chmod { path, executable } => self.chmod(path, *executable),
            Edit::Link { path, target } => self.link(path, target),
            Edit::Binary(patch) => self.patch_binary(patch),
            Edit::MoveLines { path, start, end, to, before } => {
                return self.move_lines(path, [*start, *end], to.as_deref(), *before);
            }
            Edit::ReplaceInFiles(edit) => return self.replace_in_files(edit),
            _ => return Ok(vec![self.edit_text(edit)?]),
        };
        Ok(vec![(path?, Report::default())])
    }

    fn edit_text(&mut self, edit: &Edit) -> Result<(TreePath, Report)> {
        if let Some(content) = content_if_missing(edit, self.is_exact()) {
            let resolved = self.overlay.resolve(edit.path(), LastLink::Follow)?;
            if resolved.kind.is_none() {
                return Ok((self.add_file(resolved, &content)?, Report::default()));
            }
        }
        let resolved = self.overlay.resolve_existing(edit.path(), LastLink::Follow)?;
        let (history, hash_kind) = (self.history, self.overlay.tree.hash_kind());
        let report = self.change(&resolved, |draft, options| {
            edit::apply(&mut draft.document, options, edit).map_err(|miss| match &draft.origin {
                Some(origin) if !draft.document.is_fresh => explain_miss(
                    miss,
                    edit,
                    (origin, draft.document.raw()),
                    options,
                    history,
                    hash_kind,
                ),
                _ => miss,
            })
        })?;
        Ok((resolved.path, report))
    }

    fn create(&mut self, path: &str, content: &[u8], fill_empty: bool) -> Result<TreePath> {
        let may_overwrite = self.request.force.exists;
        let last_link = if may_overwrite || fill_empty { LastLink::Follow } else { LastLink::Keep };
        let resolved = self.overlay.resolve(path, last_link)?;
        if resolved.kind != Some(Kind::File) || !(may_overwrite || fill_empty) {
            return self.add_file(resolved, content);
        }
        let path = resolved.path.clone();
        self.change(&resolved, |draft, options| {
            let is_empty = fill_empty && whole::is_empty(&mut draft.document, options)?;
            if !is_empty && !may_overwrite {
                refuse!(
                    Exists,
                    "the file is not empty, so an empty SEARCH could mean to append or to \
                     overwrite; quote the lines to change, or {}",
                    Advice::Overwrite
                );
            }
            whole::overwrite(&mut draft.document, options, content, is_empty)
        })?;
        Ok(path)
    }

    fn write(&mut self, path: &str, content: &[u8]) -> Result<TreePath> {
        let resolved = self.overlay.resolve(path, LastLink::Follow)?;
        if resolved.kind != Some(Kind::File) {
            return self.add_file(resolved, content);
        }
        self.change(&resolved, |draft, options| {
            whole::overwrite(&mut draft.document, options, content, true)
        })?;
        Ok(resolved.path)
    }

    fn delete(&mut self, path: &str, expect: Option<&[u8]>) -> Result<TreePath> {
        let resolved = self.overlay.resolve_existing(path, LastLink::Keep)?;
        self.change(&resolved, |draft, options| {
            expect.map_or(Ok(()), |expected| whole::expect(&mut draft.document, options, expected))
        })?;
        self.overlay.slot(&resolved.path)?.now = None;
        Ok(resolved.path)
    }

    fn rename(&mut self, path: &str, to: &str) -> Result<TreePath> {
        let source = self.overlay.resolve_existing(path, LastLink::Keep)?;
        // With the source gone, its path can become a folder, or be spelled another way.
        let mut draft = self.writable_slot(&source)?.now.take();
        let destination = self.vacate_for(&source, to);
        let path = destination.as_ref().map_or(&source.path, |destination| &destination.path);
        std::mem::swap(&mut self.overlay.slot(path)?.now, &mut draft);
        destination.map(|_| source.path)
    }

    fn copy(&mut self, path: &str, to: &str) -> Result<TreePath> {
        let source = self.overlay.resolve_existing(path, LastLink::Keep)?;
        let Some(original) = &mut self.overlay.slot(&source.path)?.now else {
            refuse!(Bug, "{path} was there a moment ago");
        };
        let document = Document::as_found(original.document.result()?.into());
        let copy = Draft { document, mode: original.mode, origin: None };
        let destination = self.vacate_for(&source, to)?;
        self.overlay.slot(&destination.path)?.now = Some(copy);
        Ok(destination.path)
    }

    fn chmod(&mut self, path: &str, executable: bool) -> Result<TreePath> {
        let resolved = self.overlay.resolve_existing(path, LastLink::Follow)?;
        self.change(&resolved, |draft, _| {
            draft.mode = draft.mode.with_executable(executable);
            Ok(())
        })?;
        Ok(resolved.path)
    }

    fn link(&mut self, path: &str, target: &str) -> Result<TreePath> {
        let resolved = self.overlay.resolve(path, LastLink::Keep)?;
        let document = Document::fresh(target.as_bytes().to_vec());
        self.vacate(&resolved)?.now = Some(Draft { document, mode: Mode::Link, origin: None });
        Ok(resolved.path)
    }

    pub(super) fn add_file(&mut self, resolved: Resolved, content: &[u8]) -> Result<TreePath> {
        let attributes = if self.is_exact() {
            Default::default()
        } else {
            self.overlay.tree.attributes(&resolved.path)
        };
        let encoding = attributes.encoding.map(|encoding| (encoding, attributes.needs_bom));
        let document = whole::new_file(content, attributes.line_end, encoding)?;
        let mode = Mode::New { executable: false };
        self.vacate(&resolved)?.now = Some(Draft { document, mode, origin: None });
        Ok(resolved.path)
    }

    /// Resolves where `source` is to be moved or copied to, and makes sure that it may go there.
    fn vacate_for(&mut self, source: &Resolved, to: &str) -> Result<Resolved> {
        let destination = self.overlay.resolve(to, LastLink::Keep)?;
        destination.check_can_hold(source)?;
        self.vacate(&destination)?;
        Ok(destination)
    }

    /// The slot for a new file, if nothing is in its way that the request may not remove.
    pub(super) fn vacate(&mut self, resolved: &Resolved) -> Result<&mut Slot> {
        self.check_new_name(resolved)?;
        self.make_room(resolved)
    }

    /// The same for a name that a file has already, and which is therefore no mistake.
    pub(super) fn make_room(&mut self, resolved: &Resolved) -> Result<&mut Slot> {
        let path = &resolved.path;
        if let Some(file) = &resolved.blocked_by {
            refuse!(
                Exists,
                "{path} needs a folder at {file}, which is a file; delete or move that first"
            );
        }
        match resolved.kind {
            Some(Kind::File | Kind::Link) if !self.request.force.exists => {
                refuse!(Exists, "{path} already exists; edit it instead, or {}", Advice::Overwrite)
            }
            Some(Kind::Folder) if !path.is_root() && self.overlay.is_emptied(path)? => {}
            Some(Kind::Folder) if !path.is_root() => {
                refuse!(Exists, "{path} is a folder; name a file in it")
            }
            Some(other @ (Kind::Folder | Kind::Special)) => return Err(not_a_file(path, other)),
            _ => {}
        }
        self.writable_slot(resolved)
    }

    pub(super) fn writable_slot(&mut self, resolved: &Resolved) -> Result<&mut Slot> {
        let slot = self.overlay.slot(&resolved.path)?;
        slot.is_sensitive |= resolved.is_sensitive;
        let is_foreign = slot.saved.as_ref().is_some_and(|saved| saved.stamp.is_foreign);
        if slot.now.as_ref().is_some_and(|draft| is_foreign || draft.mode.is_read_only()) {
            refuse!(
                ReadOnly,
                "{} has no write permission; its owner can give it with chmod",
                resolved.path
            );
        }
        Ok(slot)
    }

    /// Lets `change` work on an existing file. Its refusals name the file.
    pub(super) fn change<T>(
        &mut self,
        resolved: &Resolved,
        change: impl FnOnce(&mut Draft, &FileOptions<'_>) -> Result<T>,
    ) -> Result<T> {
        let path = &resolved.path;
        self.with_options(resolved, |planner, options| {
            let Some(draft) = &mut planner.writable_slot(resolved)?.now else {
                refuse!(Bug, "{path} was there a moment ago");
            };
            change(draft, options).map_err(|error| error.about(path))
        })
    }

    /// Calls `work` with the request's options as they bear on one file.
    pub(super) fn with_options<T>(
        &mut self,
        resolved: &Resolved,
        work: impl FnOnce(&mut Self, &FileOptions<'_>) -> T,
    ) -> T {
        let (tree, path) = (self.overlay.tree, &resolved.path);
        let options = FileOptions {
            path,
            exact: self.is_exact(),
            force: self.request.force,
            is_sensitive: resolved.is_sensitive,
            file_type: FileType::of(path.name()),
            named_encoding: self.named_encoding,
            declared_encoding: &|| tree.attributes(path).encoding,
        };
        work(self, &options)
    }

    pub(super) fn is_exact(&self) -> bool {
        self.request.matching == Matching::Exact
    }
}

/// What the file holds afterwards if it is missing, for the text edits that then create it.
fn content_if_missing(edit: &Edit, exact: bool) -> Option<Vec<u8>> {
    match edit {
        Edit::Append { new, .. } => Some(edit::terminated(Lines::at_lf(new), b"", exact)),
        Edit::Hunks { style: HunkStyle::Diff, hunks, .. } => match &hunks[..] {
            [Hunk { line: None | Some(..=1), body, .. }] if body.starts_with(b"+") => {
                Sides::of(body).ok().filter(|sides| sides.old.is_empty()).map(|sides| sides.new)
            }
            _ => None,
        },
        _ => None,
    }
}
