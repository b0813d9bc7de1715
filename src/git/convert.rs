//! Makes the bytes of each file that an update writes.

use std::borrow::Cow;

use gix::ObjectId;

use super::{Filters, Repo, Update, Want, git_error};
use crate::error::refuse;
use crate::journal::record::State;
use crate::path::TreePath;
use crate::{FileId, Result};

/// Reads blobs and converts them as their attributes say. Each thread needs its own.
pub(crate) struct Converter<'a> {
    repo: &'a Repo,
    update: &'a Update,
    has_links: bool,
    filters: Option<Filters<'a>>,
}

impl<'a> Converter<'a> {
    pub fn new(repo: &'a Repo, update: &'a Update, has_links: bool) -> Self {
        Self { repo, update, has_links, filters: None }
    }

    /// The bytes to write at `path`, and the version that they are.
    pub fn content<'w>(
        &mut self,
        path: &TreePath,
        want: &'w Want,
    ) -> Result<(Cow<'w, [u8]>, State)> {
        let read = |id: gix::Result<ObjectId>| {
            let blob = id.and_then(|id| self.repo.gix.find_blob(id));
            blob.map(|mut blob| blob.take_data())
                .map_err(git_error(format_args!("read the blob for {path}")))
        };
        match want {
            Want::Earlier(state, Some(saved)) => Ok((saved.into(), state.clone())),
            Want::Earlier(state, None) => {
                Ok((read(ObjectId::from_hex(state.id.as_str().as_bytes()))?.into(), state.clone()))
            }
            Want::Object(object) => {
                let (blob, mode) = (read(Ok(object.id))?, object.mode(self.has_links));
                let filters = match &mut self.filters {
                    Some(filters) => filters,
                    none => none.insert(Filters::for_writing(self.repo, &self.update.attributes)?),
                };
                let converted =
                    object.is_file().then(|| filters.file_for(path.as_str().into(), &blob));
                let (id, bytes) = match converted.transpose()?.flatten() {
                    Some(file) => (FileId::of(self.repo.hash_kind(), &file), file),
                    None => (object.file_id(), blob),
                };
                let state = State { id, size: bytes.len() as u64, mode };
                Ok((bytes.into(), state))
            }
            _ => refuse!(Bug, "{path} is not to be a file"),
        }
    }
}
