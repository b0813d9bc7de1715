//! The sandbox: turns a request's path into one inside the root that passes through no link.
//!
//! It walks the overlay, not the target, so a link that an earlier edit made cannot lead out
//! either.

use std::collections::VecDeque;

use super::overlay::Overlay;
use crate::error::refuse;
use crate::path::TreePath;
use crate::text::Bytes;
use crate::tree::Kind;
use crate::{Advice, Reason, Result, ToolError};

const MAX_PATH_BYTES: usize = 4096;
const MAX_LINKS: usize = 40;
/// How many entries are looked at for paths like a missing one.
const SIMILAR_SEARCH: usize = 5000;
/// How many folders a server is asked for to that end.
const SIMILAR_SEARCH_REMOTE: usize = 16;

/// Whether a path that ends in a link means the link or what it points at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LastLink {
    Follow,
    Keep,
}

#[derive(Debug)]
pub(super) struct Resolved {
    pub path: TreePath,
    pub kind: Option<Kind>,
    /// A file that stands where the path needs a folder.
    pub blocked_by: Option<TreePath>,
    /// The path, or a link on the way to it, is sensitive.
    pub is_sensitive: bool,
}

impl Resolved {
    /// Refuses to take the text of `source` here, if it could then be shown.
    pub fn check_can_hold(&self, source: &Self) -> Result<()> {
        if source.is_sensitive && !self.is_sensitive {
            let (from, to) = (&source.path, &self.path);
            refuse!(
                Protected,
                "the host marks {from} as sensitive, and at {to} its text could be shown"
            );
        }
        Ok(())
    }
}

impl Overlay<'_> {
    /// Resolves a request's path, which starts at the current folder.
    ///
    /// Unless a file has that very name, blanks around it are dropped, and so is a `file://` or a
    /// diff's prefix before it.
    pub(super) fn resolve(&mut self, given: &str, last_link: LastLink) -> Result<Resolved> {
        let as_written = self.resolve_as_written(given, last_link);
        let unprefixed = given.split_once('/').filter(|_| self.prefixed.contains(given));
        let trimmed = unprefixed.map_or(given, |(_, path)| path).trim();
        // A URL with escapes has two readings, so it is left to be refused.
        let in_url = trimmed.strip_prefix("file://").filter(|path| is_absolute(path));
        let meant = in_url.filter(|path| !path.contains('%')).unwrap_or(trimmed);
        let is_kept = meant == given
            || meant.is_empty()
            || self.has_literal_names
            || as_written.as_ref().is_ok_and(|resolved| resolved.kind.is_some());
        if is_kept { as_written } else { self.resolve_as_written(meant, last_link) }
    }

    fn resolve_as_written(&mut self, given: &str, last_link: LastLink) -> Result<Resolved> {
        if given == "~" || with_slashes(given).starts_with("~/") {
            refuse!(OutsideRoot, "{given} starts at the home folder; use a path inside the root");
        }
        match self.policy.below_mount(given) {
            Some(from_root) => self.resolve_from("", from_root, last_link),
            None => self.resolve_from(self.tree.current_folder(), given, last_link),
        }
    }

    /// The file or folder that a request's path means, whether or not it exists.
    pub fn locate(&mut self, given: &str) -> Result<TreePath> {
        let given =
            Some(given.trim_end_matches('/')).filter(|given| !given.is_empty()).unwrap_or(given);
        Ok(self.resolve(given, LastLink::Follow)?.path)
    }

    /// What is at a request's path, with links followed.
    #[cfg(feature = "tools")]
    pub fn kind_at(&mut self, given: &str) -> Result<Option<Kind>> {
        Ok(self.resolve(given, LastLink::Follow)?.kind)
    }

    pub(super) fn resolve_from(
        &mut self,
        folder: &str,
        given: &str,
        last_link: LastLink,
    ) -> Result<Resolved> {
        if given.len() > MAX_PATH_BYTES {
            refuse!(Malformed, "a path may have at most {MAX_PATH_BYTES} bytes");
        }
        let outside = || {
            ToolError::new(
                Reason::OutsideRoot,
                format!("{given} leads out of the root; use a path inside it"),
            )
        };
        let spelled = with_slashes(given);
        let start = if folder.is_empty() || is_absolute(&spelled) {
            spelled
        } else {
            format!("{folder}/{spelled}")
        };
        let mut at = Resolved {
            path: TreePath::default(),
            kind: Some(Kind::Folder),
            blocked_by: None,
            is_sensitive: false,
        };
        let mut ahead = start;
        for _ in 0..=MAX_LINKS {
            if is_absolute(&ahead) || (at.path.is_root() && ahead.starts_with("../")) {
                ahead = with_slashes(&self.tree.enter(&ahead).ok_or_else(outside)?);
                at.path = TreePath::default();
            }
            match self.follow(&mut at, &ahead, last_link)? {
                Some(detour) => ahead = detour,
                None if given.ends_with('/') && at.kind != Some(Kind::Folder) => {
                    refuse!(Unsupported, "{given} names a folder, and requests work on files")
                }
                None => return Ok(at),
            }
        }
        refuse!(Unsupported, "{given} passes through too many links, perhaps in a loop")
    }

    /// Follows `path` from `at`. At a link or above the root it stops, and gives the way from
    /// there.
    fn follow(
        &mut self,
        at: &mut Resolved,
        path: &str,
        last_link: LastLink,
    ) -> Result<Option<String>> {
        let mut names: VecDeque<&str> =
            path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
        let then = |first: &str, rest: VecDeque<&str>| {
            rest.into_iter().fold(first.to_owned(), |path, name| path + "/" + name)
        };
        at.kind = Some(Kind::Folder);
        while let Some(name) = names.pop_front() {
            if matches!(at.kind, Some(Kind::File | Kind::Special)) {
                at.blocked_by.get_or_insert_with(|| at.path.clone());
            }
            if name == ".." {
                if at.path.is_root() {
                    return Ok(Some(then("../.", names)));
                }
                (at.path, at.kind) = (at.path.parent(), Some(Kind::Folder));
                continue;
            }
            let (path, kind) = self.child(&at.path, name)?;
            if path.as_str().len() > MAX_PATH_BYTES {
                refuse!(Malformed, "a path may have at most {MAX_PATH_BYTES} bytes");
            }
            self.policy.check(&path)?;
            at.is_sensitive |= self.policy.sensitive.covers(&path);
            if kind == Some(Kind::Link) && (last_link == LastLink::Follow || !names.is_empty()) {
                let target =
                    self.slot(&path)?.now.as_ref().map(|link| link.document.raw().to_vec());
                let Ok(target) = String::from_utf8(target.unwrap_or_default()) else {
                    refuse!(Unsupported, "the link {path} points at a name that is not UTF-8");
                };
                return Ok(Some(then(&with_slashes(&target), names)));
            }
            (at.path, at.kind) = (path, kind);
        }
        Ok(None)
    }

    /// Resolves a path that must be a file, or with [`LastLink::Keep`] a link.
    pub(super) fn resolve_existing(
        &mut self,
        given: &str,
        last_link: LastLink,
    ) -> Result<Resolved> {
        let resolved = self.resolve(given, last_link)?;
        match resolved.kind {
            Some(Kind::File | Kind::Link) => Ok(resolved),
            Some(other) => Err(not_a_file(&resolved.path, other)),
            None => Err(self.missing(&resolved.path, &Advice::CreateFile.to_string())),
        }
    }

    /// Reads the file that `given` leads to, for showing it.
    pub fn read(&mut self, given: &str) -> Result<(TreePath, Bytes)> {
        let Resolved { path, is_sensitive, .. } = self.resolve_existing(given, LastLink::Follow)?;
        if is_sensitive {
            refuse!(
                Protected,
                "the host marks {path} as sensitive: it can be edited, but not shown"
            );
        }
        let bytes = self.peek(&path)?;
        Ok((path, bytes))
    }

    /// The error for a path that is not there. It names like paths, or else gives `advice`.
    pub(super) fn missing(&self, path: &TreePath, advice: &str) -> ToolError {
        let similar = self.similar_paths(path);
        let advice = match &similar[..] {
            [] => advice.to_owned(),
            paths => format!("did you mean {}?", paths.join(" or ")),
        };
        let error = ToolError::new(Reason::NoFile, format!("{path} does not exist; {advice}"));
        error.with_path(path.as_str()).with_similar(similar)
    }

    /// Up to three files with a like name or path. The folders on the way are searched first.
    pub(super) fn similar_paths(&self, missing: &TreePath) -> Vec<String> {
        let likeness = |a: &str, b: &str| {
            strsim::normalized_damerau_levenshtein(&a.to_lowercase(), &b.to_lowercase())
        };
        let wanted = missing.name().rsplit([' ', '\\']).next().unwrap_or_default();
        let (mut folders, mut seen) = (VecDeque::from([TreePath::default()]), 0);
        let mut scored = Vec::new();
        for _ in 0..if self.tree.is_remote() { SIMILAR_SEARCH_REMOTE } else { SIMILAR_SEARCH } {
            let Some(folder) = folders.pop_front().filter(|_| seen < SIMILAR_SEARCH) else { break };
            for entry in
                self.tree.list(&folder).unwrap_or_default().into_iter().take(SIMILAR_SEARCH)
            {
                seen += 1;
                let Some(path) =
                    folder.join(&entry.name).ok().filter(|p| self.policy.check(p).is_ok())
                else {
                    continue;
                };
                if entry.kind == Kind::Folder {
                    if missing.is_inside(&path) {
                        folders.push_front(path)
                    } else {
                        folders.push_back(path)
                    }
                } else if entry.name.len().abs_diff(wanted.len()) <= 8
                    && !self.slots.contains_key(&path)
                {
                    let by_name = likeness(wanted, &entry.name);
                    scored.extend(
                        (by_name >= 0.6)
                            .then(|| (by_name + likeness(missing.as_str(), path.as_str()), path)),
                    );
                }
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        scored.into_iter().take(3).map(|(_, path)| path.to_string()).collect()
    }
}

pub(super) fn not_a_file(path: &TreePath, kind: Kind) -> ToolError {
    let what = if kind == Kind::Folder {
        "a folder; name the files in it"
    } else {
        "a FIFO, socket or device"
    };
    let path = if path.is_root() { "." } else { path.as_str() };
    ToolError::new(Reason::Unsupported, format!("requests work on files, and {path} is {what}"))
}

fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || (cfg!(windows) && path.as_bytes().get(1) == Some(&b':'))
}

fn with_slashes(path: &str) -> String {
    if cfg!(windows) { path.replace('\\', "/") } else { path.to_owned() }
}
