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
        let patterns = given.iter().map(|&spec| Ok((spec, parse(workspace, spec, false)?)));
        let mut patterns = patterns.collect::<Result<Vec<_>>>()?;
        if patterns.iter().all(|(_, pattern)| pattern.is_excluded()) {
            patterns.push((".", parse(workspace, ".", false)?));
        }
        let selecting = patterns.iter().filter(|(_, pattern)| !pattern.is_excluded());
        let unmatched = selecting
            .map(|(spec, pattern)| Ok((spec.to_string(), search(workspace, [pattern.clone()])?)));
        let unmatched = unmatched.collect::<Result<_>>()?;
        Ok(Self {
            all: search(workspace, patterns.into_iter().map(|(_, pattern)| pattern))?,
            unmatched,
        })
    }

    /// The path from the top that `spec` names, with no character taken as a glob.
    pub fn literal(workspace: &Workspace<'_>, spec: &str) -> Result<Vec<u8>> {
        let path = from_top(workspace, parse(workspace, spec, true)?)?;
        Ok(if path == b"." { Vec::new() } else { path })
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

fn parse(workspace: &Workspace<'_>, spec: &str, is_literal: bool) -> Result<Pattern> {
    if spec.starts_with("~/") {
        refuse!(OutsideRoot, "{spec} is outside the root");
    }
    let defaults = Defaults { literal: is_literal, ..Defaults::default() };
    match gix::pathspec::parse(spec.as_bytes(), defaults) {
        Ok(pattern) if !pattern.attributes.is_empty() => {
            refuse!(Unsupported, "'{spec}': pathspecs cannot select by attribute")
        }
        // gix would match only the names that start with a dot.
        Ok(pattern) if !is_literal && from_top(workspace, pattern.clone())? == b"." => parse(
            workspace,
            if pattern.is_excluded() { ":(top,exclude)*" } else { ":(top)*" },
            false,
        ),
        Ok(pattern) => Ok(pattern),
        Err(error) => refuse!(Malformed, "'{spec}' is not a pathspec: {error}"),
    }
}

fn from_top(workspace: &Workspace<'_>, pattern: Pattern) -> Result<Vec<u8>> {
    let search = search(workspace, [pattern])?;
    Ok(search.patterns().next().map(|pattern| pattern.path().to_vec()).unwrap_or_default())
}

fn search(
    workspace: &Workspace<'_>,
    patterns: impl IntoIterator<Item = Pattern>,
) -> Result<Search> {
    let current = Some(Path::new(workspace.current.as_str()));
    Search::from_specs(patterns, current, workspace.probe.top())
        .map_err(|error| ToolError::new(Reason::OutsideRoot, error.to_string()))
}
