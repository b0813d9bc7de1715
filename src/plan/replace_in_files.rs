//! The `replace_in_files` operation: finds the files, counts in all of them, and then edits them.

use std::collections::BTreeMap;

use super::planner::Planner;
use super::resolve::Resolved;
use super::walk::{Ignored, Walked, check_reach};
use crate::edit::{self, Document, MAX_LISTED_MATCHES, Report, rename};
use crate::error::refuse;
use crate::locate::regex::Substitution;
use crate::path::TreePath;
use crate::tree::Kind;
use crate::{Advice, Edit, Reason, Replace, ReplaceInFiles, Result, ToolError};

/// How many files a refusal's message gives the count of.
const MAX_NAMED: usize = 20;

impl Planner<'_> {
    pub(super) fn replace_in_files(
        &mut self,
        edit: &ReplaceInFiles,
    ) -> Result<Vec<(TreePath, Report)>> {
        let replace = rename::for_one_file(edit, self.is_exact())?;
        let pattern = Substitution::new(&replace.old, &replace.new)?;
        let files = self.files_matching(&edit.glob)?;
        let counts = self.count_in(&files, &pattern)?;
        check_total(edit, files.len(), &counts)?;
        self.check_not_repeated(edit, &pattern, &counts)?;

        let (mut reports, mut room) = (Vec::new(), MAX_LISTED_MATCHES);
        for (file, count) in counts {
            let edit = Edit::from(Replace { expect_count: Some(count), ..replace.clone() });
            let mut report = self
                .change(file, |draft, options| edit::apply(&mut draft.document, options, &edit))?;
            report.matches.truncate(room);
            room -= report.matches.len();
            reports.push((file.path.clone(), report));
        }
        Ok(reports)
    }

    /// Returns those of `files` in which `pattern` matches, and how often it does.
    fn count_in<'f>(
        &mut self,
        files: impl IntoIterator<Item = &'f Resolved>,
        pattern: &Substitution<'_>,
    ) -> Result<Vec<(&'f Resolved, usize)>> {
        let mut counts = Vec::new();
        for file in files {
            // Only the files that change get a slot, so the others are not kept in memory.
            let count = self.with_options(file, |planner, options| {
                let overlay = &mut planner.overlay;
                match overlay.slots.get_mut(&file.path).and_then(|slot| slot.now.as_mut()) {
                    Some(draft) => rename::count(&mut draft.document, options, pattern),
                    None => rename::count(
                        &mut Document::as_found(overlay.peek(&file.path)?),
                        options,
                        pattern,
                    ),
                }
            });
            let count = count.map_err(|error| match &error.details().path {
                Some(_) => error,
                None => error.about(&file.path),
            })?;
            counts.extend((count > 0).then_some((file, count)));
        }
        Ok(counts)
    }

    /// Refuses if `new` holds `old`, and every occurrence of `old` already stands within `new`.
    fn check_not_repeated(
        &mut self,
        edit: &ReplaceInFiles,
        pattern: &Substitution<'_>,
        counts: &[(&Resolved, usize)],
    ) -> Result<()> {
        if edit.regex || edit.new == edit.old || self.request.force.already_applied {
            return Ok(());
        }
        let mut new = Document::fresh(edit.new.clone().into_bytes());
        let per_new =
            self.with_options(counts[0].0, |_, options| rename::count(&mut new, options, pattern))?;
        if per_new == 0 {
            return Ok(());
        }
        let new = Substitution::new(rename::literal(&edit.new, self.is_exact()).as_bytes(), b"")?;
        let applied = self.count_in(counts.iter().map(|&(file, _)| file), &new)?;
        if per_new * total(&applied) == total(counts) {
            refuse!(
                AlreadyApplied,
                "each occurrence of the old text is part of the new text, so this edit seems to be \
                 applied; to apply it again, {}",
                Advice::Force
            );
        }
        Ok(())
    }

    /// Lists the files that `glob` matches, less the ignored and the denied ones.
    fn files_matching(&mut self, glob: &str) -> Result<Vec<Resolved>> {
        let selection = self.overlay.select(glob)?;
        let Walked { mut entries, denied, mut unreadable } =
            self.overlay.walk(&selection, Ignored::Skip)?;
        // A rename that passed over some files would leave them broken.
        if let Some(error) = unreadable.pop() {
            return Err(error);
        } else if denied > 0 {
            self.warnings.push(format!(
                "{glob}: the host denies {denied} of its files or folders, which were left out"
            ));
        }
        entries.retain(|&(_, kind)| kind == Kind::File);
        check_reach(self.overlay.tree, entries.len(), "files")?;
        let files = entries.into_iter().map(|(path, kind)| {
            let is_sensitive =
                selection.is_sensitive() || self.overlay.policy.sensitive.covers(&path);
            Resolved { path, kind: Some(kind), blocked_by: None, is_sensitive }
        });
        Ok(files.collect())
    }
}

fn total(counts: &[(&Resolved, usize)]) -> usize {
    counts.iter().map(|(_, count)| count).sum()
}

/// Refuses if there is no occurrence, or not as many as the edit says.
fn check_total(edit: &ReplaceInFiles, files: usize, counts: &[(&Resolved, usize)]) -> Result<()> {
    let (glob, total) = (&edit.glob, total(counts));
    let expected = match edit.count {
        _ if files == 0 => refuse!(NoMatch, "`{glob}` matches no file that is not ignored"),
        _ if total == 0 => {
            refuse!(NoMatch, "the old text is in none of the files that `{glob}` matches ({files})")
        }
        Some(expected) if expected != total => expected,
        _ => return Ok(()),
    };
    let named =
        counts.iter().take(MAX_NAMED).map(|(file, count)| format!("{count} in {}", file.path));
    let more = if counts.len() > MAX_NAMED { ", and more in `data.counts`" } else { "" };
    let message = format!(
        "`count` is {expected}, but the old text occurs {total} times: {}{more}",
        Vec::from_iter(named).join(", ")
    );
    let reason = if total < expected { Reason::NoMatch } else { Reason::Ambiguous };
    let counts =
        BTreeMap::from_iter(counts.iter().map(|(file, count)| (file.path.as_str(), count)));
    Err(ToolError::new(reason, message).with_occurrences(total).with_data("counts", counts))
}
