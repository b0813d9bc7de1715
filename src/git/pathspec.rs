//! Git's pathspecs: paths from the current folder, with globs and `:(magic)`.

use std::path::Path;

use gix::bstr::BStr;
use gix::pathspec::{Defaults, Pattern, Search};

use super::Workspace;
use crate::error::refuse;
use crate::{Reason, Result, ToolError};

pub(super) struct Pathspecs {
    all: Search,
    /// Each one that selects and has not yet matched anything, as given and on its own.
    unmatched: Vec<(String, Search)>,
}

impl Pathspecs {
    pub fn new(workspace: &Workspace<'_>, given: &[&str]) -> Result<Self> {
        let mut unmatched = Vec::new();
        let patterns = given.iter().map(|spec| parse(spec, false)).collect::<Result<Vec<_>>>()?;
        for (spec, pattern) in given.iter().zip(&patterns).filter(|(_, p)| !p.is_excluded()) {
            unmatched.push(((*spec).to_owned(), search(workspace, vec![pattern.clone()])?));
        }
        Ok(Self { all: search(workspace, patterns)?, unmatched })
    }

    /// The path from the top that `spec` names, with no character taken as a glob.
    pub fn literal(workspace: &Workspace<'_>, spec: &str) -> Result<Vec<u8>> {
        let search = search(workspace, vec![parse(spec, true)?])?;
        Ok(search.patterns().next().map(|pattern| pattern.path().to_vec()).unwrap_or_default())
    }

    pub fn select(&mut self, path: &BStr, is_folder: bool) -> bool {
        let matches = |search: &mut Search| {
            let found =
                search
                    .pattern_matching_relative_path(path, Some(is_folder), &mut |_, _, _, _| false);
            found.map(|found| !found.is_excluded())
        };
        let Some(is_selected) = matches(&mut self.all) else { return false };
        self.unmatched.retain_mut(|(_, search)| matches(search).is_none());
        is_selected
    }

    /// Refuses if one of them has matched nothing.
    pub fn finish(self) -> Result<()> {
        let Some((spec, _)) = self.unmatched.first() else { return Ok(()) };
        let message = format!("pathspec '{spec}' did not match any file known to git");
        Err(ToolError::new(Reason::NoFile, message).with_data("path", spec))
    }
}

fn parse(spec: &str, is_literal: bool) -> Result<Pattern> {
    if spec.starts_with("~/") {
        refuse!(OutsideRoot, "{spec} is outside the root");
    }
    let defaults = Defaults { literal: is_literal, ..Defaults::default() };
    match gix::pathspec::parse(spec.as_bytes(), defaults) {
        Ok(pattern) if pattern.attributes.is_empty() => Ok(pattern),
        Ok(_) => refuse!(Unsupported, "'{spec}': pathspecs cannot select by attribute"),
        Err(error) => refuse!(Malformed, "'{spec}' is not a pathspec: {error}"),
    }
}

fn search(workspace: &Workspace<'_>, patterns: Vec<Pattern>) -> Result<Search> {
    let current = Some(Path::new(workspace.current.as_str()));
    Search::from_specs(patterns, current, workspace.probe.top())
        .map_err(|error| ToolError::new(Reason::OutsideRoot, error.to_string()))
}
