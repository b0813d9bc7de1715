//! Stores a new checkpoint, and shares what it can with the one before.

use std::collections::HashMap;
use std::io;

use super::encoding::{Stamps, encode};
use super::{
    CheckpointRecord, Digest, Manifest, Node, Place, STAMPS, Stored, Version, holder,
    manifest_name, pack_name,
};
use crate::Result;
use crate::journal::Journal;
use crate::journal::record::Record;
use crate::sys::store::Access;
use crate::sys::{now, unique_id};

/// A version of up to this size goes in a pack, since making a file costs more than its bytes.
const MAX_PACKED: usize = 16 << 10;
const MAX_PACK: usize = 4 << 20;

pub(crate) struct Writer<'w, 'j> {
    journal: &'w mut Journal<'j>,
    previous: &'w Stored,
    /// Where the versions are that need not be stored again. It is filled when first asked.
    places: Option<HashMap<Digest, Place>>,
    /// The pack that is being filled, and its number.
    pack: (u64, Vec<u8>),
}

/// Never 0, and small enough for any reader of JSON.
fn new_number() -> u64 {
    (u64::from_str_radix(&unique_id(), 16).unwrap_or_default() >> 11).max(1)
}

impl Journal<'_> {
    /// The `stored` manifest, less the versions that a new checkpoint must not rely on: those that
    /// are gone, those in mostly dead packs, and those for which `is_misplaced` says so.
    pub fn reusable_manifest(
        &self,
        mut stored: Stored,
        is_misplaced: impl Fn(Option<&str>, &Version) -> bool,
    ) -> Stored {
        let packs = self.reusable_packs(&stored.manifest);
        for item in stored.manifest.folders.values_mut().flatten() {
            let Node::File(version) = &mut item.node else { continue };
            let is_there = match version.place {
                Place::Nowhere => continue,
                Place::Git => true,
                Place::Copy => self.is_stored(version),
                Place::Pack { pack, at } => {
                    packs.get(&pack).is_some_and(|&len| version.size + u64::from(at) <= len)
                }
            };
            if !is_there || is_misplaced(stored.head.as_deref(), version) {
                (version.place, item.stamp) = (Place::Nowhere, 0);
            }
        }
        stored
    }

    /// The size of each pack that is worth keeping. A few bytes in use must not hold many for ever.
    fn reusable_packs(&self, manifest: &Manifest) -> HashMap<u64, u64> {
        let mut used = HashMap::<u64, u64>::new();
        for version in manifest.versions() {
            if let Place::Pack { pack, .. } = version.place {
                *used.entry(pack).or_default() += version.size;
            }
        }
        let sizes = used.keys().filter_map(|&pack| Some((pack, self.size_of(&pack_name(pack))?)));
        let mut sizes = HashMap::from_iter(sizes);
        let dead: u64 = sizes.iter().map(|(pack, size)| size.saturating_sub(used[pack])).sum();
        if dead > self.settings.content_limit / 8 {
            sizes.retain(|pack, size| *size - *size / 8 <= used[pack]);
        }
        sizes
    }

    /// A copy that a crash cut short has the wrong size.
    fn is_stored(&self, copy: &Version) -> bool {
        holder(copy).and_then(|name| self.size_of(&name)) == Some(copy.size)
    }

    fn size_of(&self, name: &str) -> Option<u64> {
        self.store.open(name, Access::Read).ok()??.size().ok()
    }
}

impl<'w, 'j> Writer<'w, 'j> {
    pub fn new(journal: &'w mut Journal<'j>, previous: &'w Stored) -> Result<Self> {
        // Without an index, what is stored would not count towards the next sweep.
        journal.files_to_write().map(drop).map_err(|fault| journal.failure(fault))?;
        Ok(Self { journal, previous, places: None, pack: (new_number(), Vec::new()) })
    }

    /// Stores the `bytes` of `version` unless they are stored already, and says where they are.
    pub fn store(&mut self, version: &Version, bytes: &[u8]) -> Result<Place> {
        self.try_store(version, bytes).map_err(|error| self.journal.failure(error))
    }

    fn try_store(&mut self, version: &Version, bytes: &[u8]) -> io::Result<Place> {
        if bytes.len() > MAX_PACKED {
            let copy = Version { place: Place::Copy, ..*version };
            let name = holder(&copy).unwrap_or_default();
            if !self.journal.has_copy(&name, bytes.len())? {
                self.journal.write_file(&name, bytes)?;
            }
            return Ok(Place::Copy);
        }
        if self.pack.1.len() >= MAX_PACK {
            self.flush()?;
        }
        let places = self.places.get_or_insert_with(|| {
            let versions = self.previous.manifest.versions();
            let packed = versions.filter(|it| matches!(it.place, Place::Pack { .. }));
            packed.map(|it| (it.id, it.place)).collect()
        });
        Ok(*places.entry(version.id).or_insert_with(|| {
            let (pack, at) = (self.pack.0, self.pack.1.len() as u32);
            self.pack.1.extend_from_slice(bytes);
            Place::Pack { pack, at }
        }))
    }

    fn flush(&mut self) -> io::Result<()> {
        let (number, bytes) = std::mem::replace(&mut self.pack, (new_number(), Vec::new()));
        if bytes.is_empty() { Ok(()) } else { self.journal.write_file(&pack_name(number), &bytes) }
    }

    /// Stores `manifest`, and puts `record` in the journal as its checkpoint.
    pub fn finish(
        mut self,
        manifest: &Manifest,
        head: Option<String>,
        record: Record,
    ) -> Result<()> {
        let number = self.store_all(manifest).map_err(|error| self.journal.failure(error))?;
        let stamps = manifest.all().map(|(_, item)| item.stamp).collect();
        let stamps = Stamps { manifest: number, head: head.clone(), stamps }.encode();
        let write_stamps = || {
            let file = self.journal.store.create(STAMPS)?;
            file.write_at(0, &stamps).and_then(|()| file.resize(stamps.len() as u64))
        };
        write_stamps().map_err(|error| self.journal.failure(error))?;
        let checkpoint = Some(CheckpointRecord { manifest: number, head });
        self.journal.append_observed(Record { checkpoint, ..record }, &[], &manifest.root)
    }

    /// Gives the number of the manifest, which is that of the one before if nothing has changed.
    fn store_all(&mut self, manifest: &Manifest) -> io::Result<u64> {
        self.flush()?;
        let (previous, number) = (self.previous, new_number());
        let mut changes = Manifest::default();
        let mut base = None;
        if let Some([own, whole]) = previous.numbers {
            let latest = previous.manifest.changes_to(manifest);
            if latest.folders.is_empty() && previous.manifest.root == manifest.root {
                return Ok(own);
            }
            changes.update(&previous.changes, true);
            changes.update(&latest, true);
            // Each checkpoint repeats the changes since its base, so they must stay few.
            let most = 4 * manifest.all().count().isqrt();
            base = (changes.all().count() <= most).then_some(whole);
        }
        let bytes = encode(now(), base, if base.is_some() { &changes } else { manifest });
        self.journal.write_file(&manifest_name(number), &bytes)?;
        if self.journal.settings.sync {
            self.journal.store.sync()?;
        }
        Ok(number)
    }
}
