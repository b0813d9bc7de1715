//! Checkpoints in the state folder: their manifests, and the bytes that git does not hold.
//!
//! A manifest is stored whole, or as its changes to a whole one, so reading it takes two files
//! however many checkpoints there are.

mod encoding;
mod manifest;
mod retention;
mod writer;

use std::io;

use serde::{Deserialize, Serialize};

pub(crate) use manifest::{Digest, Item, Manifest, Node, Omission, Place, Version, find};
pub(crate) use writer::Writer;

use super::Journal;
use crate::Result;
use crate::sys::store::Access;
use encoding::{Layer, Stamps};

/// How the names of all of a checkpoint's files start.
pub(super) const CHECKPOINT: &str = "checkpoint-";
const MANIFEST: &str = "checkpoint-list-";
/// A cache, without which the next checkpoint reads every file.
const STAMPS: &str = "stamps";

/// The part of a record that is about a checkpoint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CheckpointRecord {
    pub manifest: u64,
    /// The commit that `HEAD` was at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub head: Option<String>,
}

/// A manifest as it was read back.
#[derive(Default)]
pub(crate) struct Stored {
    pub manifest: Manifest,
    /// For the newest, the commit that `HEAD` was at.
    pub head: Option<String>,
    /// Its own number and that of its base, which are equal if it is whole.
    numbers: Option<[u64; 2]>,
    /// How it differs from its base.
    changes: Manifest,
}

fn manifest_name(number: u64) -> String {
    format!("{MANIFEST}{number}")
}

fn pack_name(number: u64) -> String {
    format!("{CHECKPOINT}pack-{number}")
}

/// The state file that holds a version's bytes, if one does.
fn holder(version: &Version) -> Option<String> {
    match version.place {
        Place::Nowhere | Place::Git => None,
        Place::Copy => Some(format!("{CHECKPOINT}copy-{}", version.id.file_id())),
        Place::Pack { pack, .. } => Some(pack_name(pack)),
    }
}

impl Journal<'_> {
    /// The manifest with this number, unless it was dropped.
    pub fn manifest(&self, number: u64) -> Option<Stored> {
        let own = self.layer(number)?;
        let numbers = Some([number, own.base.unwrap_or(number)]);
        let Some(base) = own.base else {
            return Some(Stored { manifest: own.manifest, numbers, ..Stored::default() });
        };
        let mut manifest = self.layer(base)?.manifest;
        manifest.update(&own.manifest, false);
        Some(Stored { manifest, head: None, numbers, changes: own.manifest })
    }

    /// The newest manifest with its stamps, or else an empty one.
    pub fn newest_manifest(&self) -> Stored {
        let read = || {
            let Stamps { manifest, head, stamps } = Stamps::decode(&self.read_file(STAMPS)?)?;
            let mut stored = Stored { head, ..self.manifest(manifest)? };
            let items = stored.manifest.folders.values_mut().flatten();
            items.zip(stamps).for_each(|(item, stamp)| item.stamp = stamp);
            Some(stored)
        };
        read().unwrap_or_default()
    }

    /// The bytes of a version that is in the state folder. The caller checks them against its id.
    pub fn stored_version(&self, version: &Version) -> Result<Option<Vec<u8>>> {
        let Some(name) = holder(version) else { return Ok(None) };
        let at = if let Place::Pack { at, .. } = version.place { at.into() } else { 0 };
        let read = || {
            self.store.open(&name, Access::Read)?.map(|it| it.read(at, version.size)).transpose()
        };
        match read() {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
            read => read.map_err(|error| self.failure(error)),
        }
    }

    fn layer(&self, number: u64) -> Option<Layer> {
        Layer::decode(&self.read_file(&manifest_name(number))?)
    }
}
