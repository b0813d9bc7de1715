//! Looks at the work tree as git does, and changes nothing.
//!
//! Each path is looked at once, so the `Stat` behind a decision is the one checked before a write.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::EntryKind;

use super::filters::{Filters, attribute_files};
use super::index::{Entry, stat_of};
use super::trees::folders_above;
use super::{Index, Object, Repo, git_error};
use crate::sys::fs::Stat;
use crate::tree::Kind;
use crate::{Result, ToolError};

/// What stands at a path.
#[derive(Clone, Copy)]
pub(crate) enum Found<'p> {
    Nothing,
    Here(Stat),
    /// This path above it is no folder.
    Blocked(&'p BStr, Stat),
}

pub(crate) struct Probe<'r> {
    repo: &'r Repo,
    seen: HashMap<BString, Option<Stat>>,
    filters: Option<Filters<'r>>,
    compared: gix::index::entry::stat::Options,
    pub trusts_executable_bit: bool,
    pub has_links: bool,
}

impl<'r> Probe<'r> {
    pub fn new(repo: &'r Repo) -> Self {
        Self {
            repo,
            seen: HashMap::new(),
            filters: None,
            compared: repo.gix.stat_options().unwrap_or_default(),
            trusts_executable_bit: repo.is_set("core.fileMode", true) && !cfg!(windows),
            has_links: repo.is_set("core.symlinks", true),
        }
    }

    pub fn top(&self) -> &'r Path {
        self.repo.gix.workdir().unwrap_or(self.repo.gix.git_dir())
    }

    pub fn native(&self, path: &BStr) -> Result<PathBuf> {
        native(self.top(), path)
    }

    /// Follows no link on the way.
    pub fn find<'p>(&mut self, path: &'p BStr) -> Result<Found<'p>> {
        for folder in folders_above(path) {
            match self.stat(folder)? {
                None => return Ok(Found::Nothing),
                Some(stat) if stat.kind != Kind::Folder => return Ok(Found::Blocked(folder, stat)),
                Some(_) => {}
            }
        }
        Ok(self.stat(path)?.map_or(Found::Nothing, Found::Here))
    }

    /// Whether a real folder is at `path`, with no link on the way.
    pub fn has_folder(&mut self, path: &BStr) -> Result<bool> {
        Ok(matches!(self.find(path)?, Found::Here(found) if found.kind == Kind::Folder))
    }

    fn stat(&mut self, path: &BStr) -> Result<Option<Stat>> {
        if let Some(seen) = self.seen.get(path) {
            return Ok(*seen);
        }
        let stat = match std::fs::symlink_metadata(self.native(path)?) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(Stat::of(found.map_err(failure("look at", path))?)),
        };
        self.seen.insert(path.to_owned(), stat);
        Ok(stat)
    }

    /// The paths in a folder, with what each is.
    pub fn list(&mut self, folder: &BStr) -> Result<Vec<(BString, Stat)>> {
        let mut listed = Vec::new();
        for entry in std::fs::read_dir(self.native(folder)?).map_err(failure("list", folder))? {
            let name = entry.map_err(failure("list", folder))?.file_name();
            let path = BString::from([folder.as_bytes(), b"/", name.as_encoded_bytes()].concat());
            listed.extend(self.stat(path.as_bstr())?.map(|stat| (path, stat)));
        }
        listed.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(listed)
    }

    /// Whether the file that was `found` at `path` no longer holds `entry`, as git would say.
    pub fn is_modified(
        &mut self,
        index: &Index,
        path: &BStr,
        entry: &Entry,
        found: &Stat,
    ) -> Result<bool> {
        if entry.object.is_submodule() {
            return Ok(found.kind != Kind::Folder);
        }
        let now = stat_of(found);
        let is_resized = entry.stat.size != 0 && entry.stat.size != now.size;
        if entry.is_intent_to_add
            || is_resized
            || self.kind_of(found, Some(entry)) != Some(entry.object.kind)
        {
            return Ok(true);
        }
        let is_smudged = entry.stat.size == 0 && !entry.object.id.is_empty_blob();
        if self.looks_unchanged(entry, found) && !is_smudged && !index.is_racy(&entry.stat) {
            return Ok(false);
        }
        Ok(!self.holds(index, path, entry, found)?)
    }

    pub fn looks_unchanged(&self, entry: &Entry, found: &Stat) -> bool {
        entry.stat.matches(&stat_of(found), self.compared)
    }

    /// Whether the file's content is that of `entry`.
    pub fn holds(
        &mut self,
        index: &Index,
        path: &BStr,
        entry: &Entry,
        found: &Stat,
    ) -> Result<bool> {
        if !matches!(found.kind, Kind::File | Kind::Link) {
            return Ok(false);
        }
        let blob = self.blob(index, path, self.read(path, found)?, entry.object.kind)?;
        Ok(entry.object.file_id().is_of(&blob))
    }

    pub fn read(&self, path: &BStr, found: &Stat) -> Result<Vec<u8>> {
        read(self.top(), path, found)
    }

    /// What git would store for a file's bytes.
    pub fn blob(
        &mut self,
        index: &Index,
        path: &BStr,
        bytes: Vec<u8>,
        kind: EntryKind,
    ) -> Result<Vec<u8>> {
        self.blob_after(index.get(path).map(|entry| entry.object), index, path, bytes, kind)
    }

    /// The same, where an `earlier` version with CRs keeps its line ends from being converted.
    pub fn blob_after(
        &mut self,
        earlier: Option<Object>,
        index: &Index,
        path: &BStr,
        bytes: Vec<u8>,
        kind: EntryKind,
    ) -> Result<Vec<u8>> {
        if kind == EntryKind::Link {
            return Ok(if cfg!(windows) { bytes.replace("\\", "/") } else { bytes });
        }
        let filters = match &mut self.filters {
            Some(filters) => filters,
            none => none.insert(Filters::for_reading(self.repo, &attribute_files(index))?),
        };
        let earlier = earlier.filter(|object| object.is_file()).map(|object| object.id);
        Ok(filters.blob_for(path, &bytes, earlier)?.unwrap_or(bytes))
    }

    /// What git would record a file or link as. What the file system cannot tell stays as `staged`.
    pub fn kind_of(&self, found: &Stat, staged: Option<&Entry>) -> Option<EntryKind> {
        let staged = staged.map(|entry| entry.object.kind);
        let is_executable = match self.trusts_executable_bit {
            true => found.mode.is_executable(),
            false => staged == Some(EntryKind::BlobExecutable),
        };
        match found.kind {
            Kind::Link => Some(EntryKind::Link),
            Kind::File if !self.has_links && staged == Some(EntryKind::Link) => staged,
            Kind::File if is_executable => Some(EntryKind::BlobExecutable),
            Kind::File => Some(EntryKind::Blob),
            Kind::Folder | Kind::Special => None,
        }
    }
}

fn native(top: &Path, path: &BStr) -> Result<PathBuf> {
    Ok(top.join(gix::path::from_bstr(path).map_err(git_error("name a file"))?))
}

/// A file's bytes, or where a link points.
pub(super) fn read(top: &Path, path: &BStr, found: &Stat) -> Result<Vec<u8>> {
    let native = native(top, path)?;
    let read = match found.kind {
        Kind::Link => std::fs::read_link(native).map(|to| to.into_os_string().into_encoded_bytes()),
        _ => std::fs::read(native),
    };
    read.map_err(failure("read", path))
}

fn failure(doing: &'static str, path: &BStr) -> impl FnOnce(io::Error) -> ToolError {
    move |error| ToolError::io(format_args!("{doing} {path}"), &error).with_path(path.to_string())
}
