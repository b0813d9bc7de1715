//! The `replace_in_files` operation: finds the files, counts in all of them, and then edits them.

use std::collections::BTreeMap;

use globset::GlobBuilder;

use super::listing::IgnoreRules;
use super::planner::Planner;
use super::resolve::{LastLink, Resolved};
use crate::edit::{self, Document, MAX_LISTED_MATCHES, Report, rename};
use crate::error::refuse;
use crate::locate::regex::Substitution;
use crate::path::TreePath;
use crate::tree::Kind;
use crate::{Edit, Reason, Replace, ReplaceInFiles, Result, ToolError};

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];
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
                 applied; to apply it again, set `force`"
            );
        }
        Ok(())
    }

    /// Lists the files that `glob` matches, less the ignored and the denied ones. It follows no
    /// link, except in the part of `glob` that has no wildcard.
    fn files_matching(&mut self, glob: &str) -> Result<Vec<Resolved>> {
        let (top, pattern) = self.split_glob(glob)?;
        let matcher = GlobBuilder::new(&pattern).literal_separator(true).build();
        let matcher =
            matcher.map_err(|error| ToolError::new(Reason::Malformed, error.to_string()))?;
        let matcher = matcher.compile_matcher();
        let levels = if pattern.contains("**") { usize::MAX } else { pattern.matches('/').count() };

        let mut rules = IgnoreRules::new(&self.overlay);
        for folder in top.path.ancestors() {
            if rules.cover(&mut self.overlay, &folder, Kind::Folder)? {
                return Ok(Vec::new());
            }
        }
        let (mut files, mut denied) = (Vec::new(), 0);
        let mut ahead = vec![(top.path.clone(), top.kind.unwrap_or(Kind::Folder), 0)];
        while let Some((path, kind, level)) = ahead.pop() {
            let is_wanted = match (kind, path.below(&top.path)) {
                (Kind::Folder, _) => level <= levels,
                (Kind::File, Some(below)) => matcher.is_match(below.as_str()),
                (Kind::File, None) => pattern == "**",
                _ => false,
            };
            if !is_wanted || (!path.is_root() && rules.cover(&mut self.overlay, &path, kind)?) {
                continue;
            } else if self.overlay.policy.check(&path).is_err() {
                denied += 1;
            } else if kind == Kind::File {
                let is_sensitive = top.is_sensitive || self.overlay.policy.sensitive.covers(&path);
                files.push(Resolved { path, kind: Some(kind), blocked_by: None, is_sensitive });
            } else {
                // A name that cannot be joined is that of a git or state folder.
                let entries = self.overlay.list(&path)?.into_iter().rev();
                ahead
                    .extend(entries.filter_map(|(name, kind)| {
                        Some((path.join(&name).ok()?, kind, level + 1))
                    }));
            }
        }
        if denied > 0 {
            self.warnings.push(format!(
                "{glob}: the host denies {denied} of its files or folders, which were left out"
            ));
        }
        Ok(files)
    }

    /// Splits `glob` into the file or folder that it starts with, and the pattern below that.
    fn split_glob(&mut self, glob: &str) -> Result<(Resolved, String)> {
        let glob =
            &if cfg!(windows) { glob.trim().replace('\\', "/") } else { glob.trim().to_owned() };
        let ends = glob.match_indices('/').map(|(at, _)| at).chain([glob.len()]);
        let (mut top, mut rest) = (".", glob.as_str());
        for end in ends.filter(|&end| end > 0) {
            // A name such as `[id]` means itself, if it exists.
            let has_wildcard = glob[glob.len() - rest.len()..end].contains(WILDCARDS);
            let found = has_wildcard.then(|| self.overlay.resolve(&glob[..end], LastLink::Follow));
            if found.is_some_and(|found| !found.is_ok_and(|found| found.kind.is_some())) {
                break;
            }
            (top, rest) = (&glob[..end], glob.get(end + 1..).unwrap_or_default());
        }
        let pattern = match rest {
            "" => "**".to_owned(),
            _ if rest.ends_with('/') => format!("{rest}**"),
            _ if !glob.contains('/') => format!("**/{rest}"),
            _ => rest.to_owned(),
        };
        let top = if rest.starts_with('/') { "/" } else { top };
        Ok((self.overlay.resolve(top, LastLink::Follow)?, pattern))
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
