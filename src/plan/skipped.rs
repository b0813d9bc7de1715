//! Lets a request go ahead without those of its edits and hunks that are already applied.

use std::collections::{BTreeMap, HashSet};

use super::planner::Planner;
use super::resolve::LastLink;
use crate::edit::{self, Document};
use crate::path::TreePath;
use crate::{Result, ToolError};

/// An edit, or one hunk of it, whose new text already stands in its place.
pub(super) struct Skipped {
    edit: usize,
    hunk: Option<usize>,
    /// What to answer if the request cannot go ahead without it.
    pub refusal: ToolError,
}

impl Skipped {
    /// All of the edit at `index`.
    pub fn edit(index: usize, refusal: ToolError) -> Self {
        Self { edit: index, hunk: None, refusal }
    }

    /// The hunk that `refusal` is about, of an edit whose other hunks landed.
    pub fn hunk(index: usize, path: &TreePath, refusal: ToolError) -> Self {
        let refusal = refusal.about(path).with_edit(index);
        Self { edit: index, hunk: refusal.details().hunk, refusal }
    }

    fn warning(&self) -> String {
        let path = self.refusal.details().path.as_deref().unwrap_or_default();
        let [line, _] = self.refusal.details().lines.unwrap_or_default();
        let hunk = self.hunk.map(|hunk| format!("hunk {} of ", hunk + 1)).unwrap_or_default();
        format!(
            "{path}: {hunk}edit {} was skipped as already applied, since its new text is at line \
             {line}",
            self.edit + 1
        )
    }
}

impl Planner<'_> {
    /// Warns of each of `skipped`, or gives their refusals if the whole request may be a repeat.
    pub(super) fn skip_applied(&mut self, skipped: Vec<Skipped>) -> Vec<ToolError> {
        if skipped.is_empty() || self.is_rest_new(&skipped).unwrap_or(false) {
            self.warnings.extend(skipped.iter().map(Skipped::warning));
            return Vec::new();
        }
        skipped.into_iter().map(|skipped| skipped.refusal).collect()
    }

    /// Whether there are other edits, and none of them could be landing for a second time.
    fn is_rest_new(&mut self, skipped: &[Skipped]) -> Result<bool> {
        let skipped: HashSet<_> = skipped.iter().map(|it| (it.edit, it.hunk)).collect();
        let edits = self.request.edits.iter().enumerate();
        let mut others = edits.filter(|(index, _)| !skipped.contains(&(*index, None))).peekable();
        let has_others = others.peek().is_some();
        let mut documents: BTreeMap<TreePath, Document> = BTreeMap::new();
        for (index, edit) in others {
            // A path may no longer lead anywhere once the later edits have run.
            let Ok(file) = self.overlay.resolve(edit.path(), LastLink::Follow) else { continue };
            let Some(found) = self.overlay.slot(&file.path)?.found.clone() else { continue };
            let document = documents
                .entry(file.path.clone())
                .or_insert_with(|| Document::as_found(found.bytes));
            let is_skipped = |hunk| skipped.contains(&(index, Some(hunk)));
            if self.with_options(&file, |_, options| {
                edit::may_repeat(document, options, edit, &is_skipped)
            })? {
                return Ok(false);
            }
        }
        Ok(has_others)
    }

    /// Whether `error` shows for certain that its edit is applied, so that it can be skipped.
    pub(super) fn is_skippable(&self, error: &ToolError) -> bool {
        !self.is_exact() && edit::is_surely_applied(error)
    }
}
