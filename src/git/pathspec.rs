//! Git's pathspecs: paths from the current folder, with globs and `:(magic)`.

use std::path::Path;

use gix::bstr::BStr;
use gix::pathspec::{Defaults, MagicSignature, Pattern, Search, SearchMode};

use super::Workspace;
use crate::error::refuse;
use crate::{Reason, Result, ToolError};

/// The characters that make a pathspec a glob.
const WILDCARDS: &[u8] = b"*?[\\";

pub(super) struct Pathspecs(Vec<Pathspec>);

/// One pathspec. As in git, it is tried as a name first, and only then as a glob.
struct Pathspec {
    given: String,
    is_excluded: bool,
    /// The path from the top. It is empty for the whole tree.
    path: Vec<u8>,
    literal: Search,
    glob: Option<Search>,
    has_matched: bool,
}

impl Pathspec {
    fn new(workspace: &Workspace<'_>, given: &str) -> Result<Self> {
        let pattern = parse(given, false)?;
        let path = from_top(workspace, pattern.clone())?;
        let path = if path == b"." { Vec::new() } else { path };
        let signature = (pattern.signature | MagicSignature::TOP) - MagicSignature::EXCLUDE;
        let search_for = |path: &[u8], search_mode| {
            let mut pattern = Pattern::from_literal(path, signature);
            pattern.search_mode = search_mode;
            search(workspace, pattern)
        };
        // The current folder is a name even if it looks like a glob, as `app/[id]` does.
        let current = workspace.current.as_str().as_bytes().split(|&byte| byte == b'/');
        let shared = path.split(|&byte| byte == b'/').zip(current).take_while(|(a, b)| a == b);
        let shared: usize = shared.map(|(name, _)| name.len() + 1).sum();
        let (folder, rest) = path.split_at(shared.min(path.len()));
        let is_glob = pattern.search_mode != SearchMode::Literal
            && rest.iter().any(|byte| WILDCARDS.contains(byte));
        let escaped = folder.iter().flat_map(|&byte| match byte {
            b'\\' => b"\\\\".to_vec(),
            _ if WILDCARDS.contains(&byte) => vec![b'[', byte, b']'],
            _ => vec![byte],
        });
        let glob = Vec::from_iter(escaped.chain(rest.iter().copied()));
        Ok(Self {
            given: given.to_owned(),
            is_excluded: pattern.is_excluded(),
            literal: search_for(&path, SearchMode::Literal)?,
            glob: is_glob.then(|| search_for(&glob, pattern.search_mode)).transpose()?,
            path,
            has_matched: false,
        })
    }

    fn matches(&mut self, path: &BStr, is_folder: bool) -> bool {
        // Once git has met the very file that a pathspec names, it takes no more by that glob.
        // An exclusion stays one, since that spares files.
        if path == self.path.as_slice() && !self.is_excluded {
            self.glob = None;
        }
        let finds = |search: &mut Search| {
            let no_attributes = &mut |_: &_, _, _, _: &mut _| false;
            search.pattern_matching_relative_path(path, Some(is_folder), no_attributes).is_some()
        };
        let is_match = self.path.is_empty()
            || finds(&mut self.literal)
            || self.glob.as_mut().is_some_and(finds);
        self.has_matched |= is_match;
        is_match
    }
}

impl Pathspecs {
    pub fn new(workspace: &Workspace<'_>, given: &[&str]) -> Result<Self> {
        let specs = given.iter().map(|spec| Pathspec::new(workspace, spec));
        let mut specs = specs.collect::<Result<Vec<_>>>()?;
        if specs.iter().all(|spec| spec.is_excluded) {
            specs.push(Pathspec::new(workspace, ".")?);
        }
        Ok(Self(specs))
    }

    /// The path from the top that `spec` names, with no character taken as a glob.
    pub fn literal(workspace: &Workspace<'_>, spec: &str) -> Result<Vec<u8>> {
        let path = from_top(workspace, parse(spec, true)?)?;
        Ok(if path == b"." { Vec::new() } else { path })
    }

    /// Whether they select `path`. Paths must come in git's order.
    pub fn select(&mut self, path: &BStr, is_folder: bool) -> bool {
        let (mut is_included, mut is_excluded) = (false, false);
        for spec in &mut self.0 {
            let verdict = if spec.is_excluded { &mut is_excluded } else { &mut is_included };
            *verdict |= spec.matches(path, is_folder);
        }
        is_included && !is_excluded
    }

    /// Refuses if one of them has matched nothing.
    pub fn finish(self) -> Result<()> {
        let unmatched = self.0.iter().find(|spec| !spec.is_excluded && !spec.has_matched);
        let Some(Pathspec { given: spec, .. }) = unmatched else { return Ok(()) };
        let message = format!("pathspec '{spec}' did not match any file known to git");
        Err(ToolError::new(Reason::NoFile, message).with_path(spec))
    }
}

fn parse(spec: &str, is_literal: bool) -> Result<Pattern> {
    if spec.starts_with("~/") {
        refuse!(OutsideRoot, "{spec} is outside the root");
    }
    let defaults = Defaults { literal: is_literal, ..Defaults::default() };
    match gix::pathspec::parse(spec.as_bytes(), defaults) {
        Ok(pattern) if !pattern.attributes.is_empty() => {
            refuse!(Unsupported, "'{spec}': pathspecs cannot select by attribute")
        }
        Ok(pattern) => Ok(pattern),
        Err(error) => refuse!(Malformed, "'{spec}' is not a pathspec: {error}"),
    }
}

fn from_top(workspace: &Workspace<'_>, pattern: Pattern) -> Result<Vec<u8>> {
    let search = search(workspace, pattern)?;
    Ok(search.patterns().next().map(|pattern| pattern.path().to_vec()).unwrap_or_default())
}

fn search(workspace: &Workspace<'_>, pattern: Pattern) -> Result<Search> {
    let current = Some(Path::new(workspace.current.as_str()));
    Search::from_specs([pattern], current, workspace.probe.top())
        .map_err(|error| ToolError::new(Reason::OutsideRoot, error.to_string()))
}
