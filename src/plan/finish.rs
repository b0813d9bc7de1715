//! Compares the overlay with what the request found, which gives each path's net change.

use std::collections::BTreeMap;

use super::file::PlannedFile;
use super::overlay::{Draft, Slot};
use super::planner::Planner;
use super::{OnClash, Plan, check};
use crate::Result;
use crate::path::TreePath;
use crate::text::conflicts::{self, Markers};
use crate::text::lines::Lines;
use crate::text::splice::Splice;
use crate::tree::{Blob, Mode};

impl Planner<'_> {
    pub(super) fn finish(mut self) -> Result<Plan> {
        let mut slots = std::mem::take(&mut self.overlay.slots);
        let read: BTreeMap<_, _> =
            slots.iter().map(|(path, slot)| (path.clone(), slot.saved.clone())).collect();
        let hash_kind = self.overlay.tree.hash_kind();
        let mut files = Vec::new();
        // A move is a file at a path that was free, whose own path is now free.
        let arrivals = slots.iter().filter(|(_, slot)| slot.found.is_none());
        let moves = arrivals
            .filter_map(|(to, slot)| Some((to.clone(), slot.now.as_ref()?.origin.clone()?)));
        let moves: Vec<_> =
            moves.filter(|(_, from)| slots.get(from).is_some_and(|s| s.now.is_none())).collect();
        let mut sources: BTreeMap<_, _> = moves
            .into_iter()
            .filter_map(|(to, from)| Some((to, slots.remove_entry(&from)?)))
            .collect();

        for (path, slot) in slots {
            let Slot { found, now, mut is_sensitive, .. } = slot;
            let (from, before) = match sources.remove(&path) {
                Some((from, source)) => {
                    is_sensitive |= source.is_sensitive;
                    (Some(from), source.found)
                }
                None => (None, found),
            };
            let charset = now.as_ref().and_then(|draft| draft.document.charset);
            let after = now
                .map(|draft| against(before.as_ref(), draft))
                .transpose()
                .map_err(|e| e.about(&path))?;
            let mut file = PlannedFile::new(path, from, before, after, hash_kind);
            (file.is_sensitive, file.charset) = (is_sensitive, charset);
            if file.is_a_change() {
                self.check_result(&file)?;
                files.push(file);
            }
        }
        let rewritten = files.iter().filter(|file| is_rewritten(file));
        self.warnings.extend(check::syntax(self.request.check, rewritten)?);
        if files.is_empty() {
            self.warnings.push("the request changes nothing".to_owned());
        }
        Ok(Plan {
            files,
            read,
            matches: self.matches,
            warnings: self.warnings,
            request: self.request.without_edits(),
            key: None,
            undoes: None,
            also_undoes: Vec::new(),
            on_clash: OnClash::Refuse,
            prune: self.emptied_folders.into_iter().rev().collect(),
            checked_out: Vec::new(),
        })
    }

    fn check_result(&mut self, file: &PlannedFile) -> Result<()> {
        let path: &TreePath = &file.path;
        self.overlay
            .policy
            .limits
            .check_file_size(file.len() as u64)
            .map_err(|error| error.about(path))?;
        if is_rewritten(file)
            && file.before.as_ref().is_some_and(|before| before.stamp.hard_links > 1)
        {
            self.warnings.push(format!(
                "{path}: it was hard-linked, and its other names keep the old bytes"
            ));
        }
        if let Some(line) = half_a_conflict(file) {
            self.warnings.push(format!(
                "{path}: line {line} is a conflict marker whose other markers are gone; remove it too"
            ));
        }
        Ok(())
    }
}

/// A line of the new file with a marker that belongs to no conflict, if it has more such than before.
fn half_a_conflict(file: &PlannedFile) -> Option<usize> {
    // A splice is as short as can be, so it may leave out a sign that both sides have.
    let has_signs = |bytes: &[u8]| conflicts::may_be_in(bytes, 6);
    let touches_one = |it: &Splice| has_signs(&it.new) || has_signs(&file.old()[it.range.clone()]);
    if file.mode.is_none() || file.before.is_none() || !file.splices.iter().any(touches_one) {
        return None;
    }
    let [old, new] = [file.old(), &file.to_vec()].map(|bytes| Markers::of(Lines::of_file(bytes)));
    let gained =
        |old: &[usize], new: &[usize]| new.first().copied().filter(|_| new.len() > old.len());
    let divider =
        || gained(&old.stray_dividers, &new.stray_dividers).filter(|_| !old.conflicts.is_empty());
    gained(&old.strays, &new.strays).or_else(divider)
}

fn is_rewritten(file: &PlannedFile) -> bool {
    file.mode.is_some_and(|mode| mode != Mode::Link) && !file.is_plain_move()
}

/// The draft's mode, and the splices that turn `before` into it.
fn against(before: Option<&Blob>, draft: Draft) -> Result<(Mode, Vec<Splice>)> {
    let mode = match (before.map(|blob| blob.mode), draft.mode) {
        // Deleting and creating a private file again must not open it to others.
        (Some(old @ Mode::File(_)), Mode::New { executable }) => old.with_executable(executable),
        (_, mode) => mode,
    };
    let old = before.map(|blob| blob.bytes.clone()).unwrap_or_default();
    Ok((mode, draft.document.finish_against(&old)?))
}
