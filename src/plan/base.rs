//! Edits that were written against an earlier version of a file.

use std::collections::{BTreeSet, HashMap};

use super::PlannedFile;
use super::overlay::Slot;
use super::planner::Planner;
use super::resolve::LastLink;
use crate::diff::merge::{Clash, Passage, merge};
use crate::edit::{self, Document, FileOptions};
use crate::id::HashKind;
use crate::path::TreePath;
use crate::text::Bytes;
use crate::text::splice;
use crate::tree::Blob;
use crate::{Advice, Edit, FileId, How, Match, OnStale, Reason, Result, ToolError};

/// The earlier versions of files that can still be had.
pub(crate) trait History {
    /// The version of `path` whose id starts with `prefix`.
    fn version(&self, path: &TreePath, prefix: &str) -> Option<Vec<u8>>;

    /// A few versions of `path`, newest first.
    fn earlier<'a>(&'a self, path: &'a TreePath) -> Box<dyn Iterator<Item = Vec<u8>> + 'a>;
}

/// The version that the caller read, in which a file's edits are placed.
#[derive(Debug)]
pub(super) struct Base {
    id: String,
    bytes: Option<Bytes>,
}

impl Planner<'_> {
    /// Puts the caller's version in place of each file that has changed since.
    pub(super) fn take_bases(&mut self) -> Result<()> {
        for (given, id) in &self.request.base {
            let resolved = self.overlay.resolve(given, LastLink::Follow)?;
            let (path, slot) = (&resolved.path, self.overlay.slot(&resolved.path)?);
            slot.is_sensitive |= resolved.is_sensitive;
            let found = slot.found.clone();
            if found.as_ref().is_some_and(|blob| self.id_of(&blob.bytes).has_prefix(id)) {
                continue;
            }
            let base =
                Base { id: id.clone(), bytes: self.history.version(path, id).map(Bytes::new) };
            let problem = match (&base.bytes, &mut self.overlay.slot(path)?.now) {
                (_, None) => "it no longer exists",
                (None, _) => "that version is not known here",
                _ if self.request.on_stale == OnStale::Refuse => "`on_stale` is `refuse`",
                (Some(bytes), Some(draft)) => {
                    draft.document = Document::as_found(bytes.clone());
                    self.bases.insert(path.clone(), base);
                    continue;
                }
            };
            return Err(self.stale(path, &base, problem));
        }
        Ok(())
    }

    /// Carries what the edits made of each such version over to the present file.
    pub(super) fn merge_bases(&mut self) -> Result<()> {
        if self.bases.is_empty() {
            return Ok(());
        }
        let origin = |(now, slot): (&TreePath, &Slot)| {
            Some((slot.now.as_ref()?.origin.clone()?, now.clone()))
        };
        let moved_to: HashMap<_, _> = self.overlay.slots.iter().filter_map(origin).collect();
        let mut matches = HashMap::<String, Vec<Match>>::new();
        for found in self.matches.iter().filter(|found| found.how == How::Rebased) {
            matches.entry(found.path.clone()).or_default().push(found.clone());
        }
        for (path, base) in std::mem::take(&mut self.bases) {
            let present = self.overlay.slot(&path)?.found.clone();
            let now = moved_to.get(&path).unwrap_or(&path);
            let slot = self.overlay.slots.get_mut(now).filter(|_| moved_to.contains_key(&path));
            let draft = slot.and_then(|slot| slot.now.as_mut());
            let (Some(draft), Some(present), Some(read)) = (draft, present, &base.bytes) else {
                return Err(self.stale(&path, &base, "deleting it would lose those changes"));
            };
            let mut own = matches.remove(path.as_str()).unwrap_or_default();
            own.extend(matches.remove(now.as_str()).unwrap_or_default());
            // After a whole new text, the matches are in that and not in the base.
            own.retain(|_| !draft.document.is_fresh);
            let splices = std::mem::take(&mut draft.document)
                .finish_against(read)
                .map_err(|error| error.about(&path))?;
            match merge(read, &splices, &passages(&self.request.edits, &own), &present.bytes) {
                Ok(merged) => draft.document = Document::fresh(merged),
                Err(Clash(line)) => {
                    let problem = format!(
                        "line {line} of that version changed on both sides, or its place is no \
                         longer certain"
                    );
                    return Err(self.stale(&path, &base, &problem));
                }
            }
        }
        Ok(())
    }

    fn stale(&self, path: &TreePath, base: &Base, problem: &str) -> ToolError {
        let slot = self.overlay.slots.get(path);
        let present = slot.and_then(|slot| slot.found.as_ref());
        let is_shown = slot.is_some_and(|slot| !slot.is_sensitive);
        let diff = base
            .bytes
            .clone()
            .zip(present)
            .filter(|_| is_shown)
            .map(|(read, present)| changes(path, read, &present.bytes));
        let advice = if diff.is_some() {
            format!("{}; send the edit again for the present version", Advice::SeeDiff)
        } else {
            "view it again".to_owned()
        };
        let error = ToolError::new(
            Reason::Stale,
            format!("the file has changed since version {}, and {problem}; {advice}", base.id),
        );
        // It is null for a file that is gone.
        let error = error
            .about(path)
            .with_base(&base.id)
            .with_data("present", present.map(|blob| self.id_of(&blob.bytes)));
        diff.into_iter().fold(error, |error, diff| error.with_diff(diff))
    }

    fn id_of(&self, bytes: &[u8]) -> FileId {
        FileId::of(self.overlay.tree.hash_kind(), bytes)
    }
}

/// What the edits that name text matched. A passage beside an edit by line number is left out,
/// since it would take that edit along if it moved.
fn passages<'a>(edits: &'a [Edit], matches: &[Match]) -> Vec<Passage<'a>> {
    let is_numbered = |found: &&Match| {
        matches!(edits[found.edit], Edit::Lines { .. } | Edit::Insert { .. } | Edit::Resolve { .. })
    };
    let numbered: BTreeSet<usize> =
        matches.iter().filter(is_numbered).flat_map(|found| found.lines).collect();
    let passage = |found: &Match| {
        let [first, last] = found.lines;
        let text = match &edits[found.edit] {
            Edit::Replace(edit) if !edit.regex && !edit.whole_lines => Some(&edit.old[..]),
            _ => None,
        };
        let lines = first.saturating_sub(1)..last;
        numbered.range(lines.start..=last + 1).next().is_none().then_some(Passage { lines, text })
    };
    matches.iter().filter_map(passage).collect()
}

/// Adds to a miss the newest earlier version that the edit fits, and what changed since.
pub(super) fn explain_miss(
    miss: ToolError,
    edit: &Edit,
    (path, found): (&TreePath, &Bytes),
    options: &FileOptions<'_>,
    history: &dyn History,
    hash_kind: HashKind,
) -> ToolError {
    if miss.reason() != Reason::NoMatch || options.is_sensitive {
        return miss;
    }
    let fits = |version: &Bytes| {
        version != found
            && edit::apply(&mut Document::as_found(version.clone()), options, edit).is_ok()
    };
    let Some(version) = history.earlier(path).map(Bytes::new).find(fits) else { return miss };
    let id = FileId::of(hash_kind, &version);
    let diff = changes(path, version, found);
    let changed: Vec<&str> =
        diff.lines().skip(3).filter(|line| line.starts_with(['-', '+'])).collect();
    let shown: Vec<String> = changed
        .iter()
        .take(6)
        .map(|line| format!("`{}`", crate::text::clip(line.as_bytes(), 80)))
        .collect();
    let more = format!(" and more ({})", Advice::SeeDiff);
    let more = if changed.len() > shown.len() { &more } else { "" };
    let message = format!(
        "{}. It does match the earlier version {:.10}, since which the file changed: {}{more}",
        miss.message(),
        id.as_str(),
        shown.join(" ")
    );
    miss.recast(Reason::NoMatch, message).with_matched_version(id).with_diff(diff)
}

/// The diff from an earlier version of a file to its present bytes.
pub(super) fn changes(path: &TreePath, earlier: Bytes, present: &[u8]) -> String {
    let mode = crate::tree::Mode::File(0o644);
    let splices = splice::between(&earlier, present.to_vec());
    PlannedFile::new(
        path.clone(),
        None,
        Some(Blob::new(earlier, mode)),
        Some((mode, splices)),
        HashKind::Sha1,
    )
    .diff()
    .to_owned()
}
