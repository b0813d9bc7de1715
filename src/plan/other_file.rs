//! Finds the file that a missed edit was more likely meant for.

use std::collections::HashSet;

use super::planner::Planner;
use super::resolve::LastLink;
use crate::edit::{self, Document};
use crate::path::TreePath;
use crate::request::Sides;
use crate::text::has_words;
use crate::tree::Kind;
use crate::{Edit, Reason, ToolError};

/// How many of the request's other files are searched.
const MAX_FROM_REQUEST: usize = 16;

impl Planner<'_> {
    /// Adds to a `no_match` refusal the name of a likely other file that holds the old text.
    ///
    /// Likely files are those of the request, those edited lately, and those of a similar name.
    pub(super) fn name_other_file(&mut self, miss: ToolError, edit: &Edit) -> ToolError {
        let found = missing_text(&miss, edit).and_then(|(old, whole_lines)| {
            let own = self.overlay.resolve(edit.path(), LastLink::Follow).ok()?.path;
            self.find_in_other_file(&own, &old, whole_lines)
        });
        let Some((path, line)) = found else { return miss };
        let message =
            format!("{}. {path} has that text at line {line}, so check the path", miss.message());
        miss.recast(Reason::NoMatch, message).with_found_in(path.as_str())
    }

    fn find_in_other_file(
        &mut self,
        own: &TreePath,
        old: &[u8],
        whole_lines: bool,
    ) -> Option<(TreePath, usize)> {
        let mut given = HashSet::new();
        let given = self.request.edits.iter().map(Edit::path).filter(|path| given.insert(*path));
        let in_request: Vec<TreePath> = (given.take(MAX_FROM_REQUEST))
            .filter_map(|path| Some(self.overlay.resolve(path, LastLink::Follow).ok()?.path))
            .collect();
        let mut tried = HashSet::from([own.to_string()]);
        let mut search = |planner: &mut Self, paths: Vec<String>| {
            let mut untried = paths.into_iter().filter(|path| tried.insert(path.clone()));
            untried.find_map(|path| planner.find_in(&path, old, whole_lines))
        };
        let names = |paths: Vec<TreePath>| paths.iter().map(TreePath::to_string).collect();
        search(self, names(in_request)).or_else(|| search(self, self.overlay.similar_paths(own)))
    }

    /// Searches the file at `path` from the root, unless the policy hides it or its text.
    fn find_in(&mut self, path: &str, old: &[u8], whole_lines: bool) -> Option<(TreePath, usize)> {
        let file = self.overlay.resolve_from("", path, LastLink::Follow).ok();
        let file = file.filter(|file| file.kind == Some(Kind::File) && !file.is_sensitive)?;
        let mut document =
            Document::as_found(self.overlay.slot(&file.path).ok()?.found.clone()?.bytes);
        let line = self.with_options(&file, |_, options| {
            edit::line_of(&mut document, options, old, whole_lines).ok()?
        })?;
        Some((file.path, line))
    }
}

/// The text that `miss` did not find, and whether it is whole lines.
fn missing_text(miss: &ToolError, edit: &Edit) -> Option<(Vec<u8>, bool)> {
    let (old, whole_lines) = match edit {
        _ if miss.reason() != Reason::NoMatch => return None,
        Edit::Replace(edit) if !edit.regex => (edit.old.to_vec(), edit.whole_lines),
        Edit::Hunks { hunks, .. } => {
            (Sides::of(&hunks.get(miss.details().hunk?)?.body).ok()?.old, true)
        }
        _ => return None,
    };
    // A bracket or a blank line is in every file.
    has_words(&old).then_some((old, whole_lines))
}
