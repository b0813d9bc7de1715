//! From a pattern as a caller spells it to a glob from the top of the work tree.

use super::glob::{Glob, SPECIAL};
use crate::error::refuse;
use crate::path::TreePath;
use crate::tree::Kind;
use crate::{Reason, Result, ToolError};

const MAX_PATTERN_BYTES: usize = 1024;

/// `look_up` resolves a request's path: it gives the path from the top, and what is there.
///
/// The names before the first wildcard go through it, so that they mean what they would in an
/// edit: from the current folder, through links, and inside the root.
pub(crate) fn anchor(
    given: &str,
    look_up: impl Fn(&str) -> Result<(TreePath, Option<Kind>)>,
) -> Result<String> {
    if given.is_empty() || given.len() > MAX_PATTERN_BYTES || given.contains('\0') {
        refuse!(Malformed, "a pattern must have 1 to {MAX_PATTERN_BYTES} bytes, and no NUL");
    }
    let spelled = if cfg!(windows) { given.replace('\\', "/") } else { given.to_owned() };
    let (mut plain, mut end) = (0, 0);
    for name in spelled.split_inclusive('/').take_while(|name| !name.contains(['*', '?'])) {
        let follows_plain = plain == end;
        end += name.len();
        // Brackets are common in the names of web routes, and one that exists is meant as it is.
        let exists = || look_up(&spelled[..end]).is_ok_and(|(_, kind)| kind.is_some());
        if (follows_plain && !name.contains(SPECIAL)) || exists() {
            plain = end;
        }
    }
    let (start, kind) = look_up(if plain == 0 { "." } else { &spelled[..plain] })?;
    let start = escaped(start.as_str());
    let rest = &spelled[plain..];
    let is_folder = spelled.ends_with('/') || (rest.is_empty() && kind == Some(Kind::Folder));
    let names =
        [start.as_str()].into_iter().chain(rest.split('/')).chain(is_folder.then_some("**"));
    let pattern = Vec::from_iter(names.filter(|name| !matches!(*name, "" | "."))).join("/");
    let glob = parse(&pattern)?;
    if !glob.meets(&glob) {
        refuse!(Malformed, "the pattern {given} can match no path");
    }
    Ok(pattern)
}

pub(super) fn parse(pattern: &str) -> Result<Glob> {
    Glob::parse(pattern).map_err(|problem| {
        ToolError::new(Reason::Malformed, format!("the pattern {pattern} {problem}"))
    })
}

/// `pattern`, taken as starting at `folder`.
pub(super) fn below(folder: &TreePath, pattern: &str) -> String {
    let slash = if folder.is_root() { "" } else { "/" };
    format!("{}{slash}{pattern}", escaped(folder.as_str()))
}

/// Gives a test for whether one of the anchored `patterns` could match a path in a folder.
pub(crate) fn reach_of(patterns: &[String]) -> impl Fn(&TreePath) -> bool + use<> {
    let globs: Vec<Glob> = patterns.iter().flat_map(|pattern| parse(pattern)).collect();
    move |folder| {
        parse(&below(folder, "**")).is_ok_and(|inside| globs.iter().any(|glob| glob.meets(&inside)))
    }
}

fn escaped(path: &str) -> String {
    path.chars().flat_map(|c| SPECIAL.contains(&c).then_some('\\').into_iter().chain([c])).collect()
}
