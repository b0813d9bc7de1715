//! A hash table in a file, from names to offsets in an append-only log such as the journal, so
//! that no look-up reads the log through.
//!
//! It is only a cache. If it is missing, damaged or ahead of the journal, it is built again.
//!
//! Readers take no lock. So a file is never emptied or rearranged, only replaced by a new one: a
//! reader that has the old one open goes on getting right answers from it.

use std::collections::HashMap;
use std::io;

use sha1::{Digest, Sha1};

use crate::path::TreePath;
use crate::sys::store::{Access, MemoryFile, StateFile, Store};

const MAGIC: u64 = u64::from_le_bytes(*b"GXindex1");
const HEADER: u64 = 64;
const SLOT: u64 = 16;
/// Slots are read this many at a time, and a name's search starts at such a group.
const GROUP: u64 = 8;
const FIRST_CAPACITY: u64 = 1024;

/// The number of hex digits by which a version is found: the fewest that `base` may give. Two
/// versions can share them, so whatever is found is checked against its whole id.
pub(super) const ID_DIGITS: usize = 7;

/// What can be looked up. Each leads to the newest applied record that it fits.
#[derive(Clone, Copy)]
pub(crate) enum Name<'a> {
    Operation(&'a str),
    Key(&'a str),
    /// An undo of the operation with this id.
    UndoOf(&'a str),
    Path(&'a TreePath),
    /// An operation that left this path with an id that starts so, or holds its copy of that.
    Version(&'a TreePath, &'a str),
}

impl Name<'_> {
    /// Never 0, which marks a free slot.
    pub fn hash(self) -> u64 {
        let (tag, text, id) = match self {
            Self::Operation(id) => (b'o', id, ""),
            Self::Key(key) => (b'k', key, ""),
            Self::UndoOf(id) => (b'u', id, ""),
            Self::Path(path) => (b'p', path.as_str(), ""),
            Self::Version(path, id) => (b'v', path.as_str(), id.get(..ID_DIGITS).unwrap_or(id)),
        };
        let digest = Sha1::new().chain_update([tag]).chain_update(text).chain_update(id).finalize();
        words(&digest).next().unwrap_or_default().max(1)
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
}

/// What the journal adds up to, as far as `covered`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    /// The journal up to here is indexed, and holds no unfinished operation.
    pub covered: u64,
    /// Content of the records before this offset may be gone.
    pub dropped_before: u64,
    /// The number of the content file that is being filled.
    pub content_file: u64,
    /// How many bytes were stored since the size limit was last enforced.
    pub unswept: u64,
}

pub(crate) struct Index<'a> {
    store: &'a dyn Store,
    name: &'static str,
    file: Box<dyn StateFile>,
    /// For a reader, which may not write the file: the slots that the file still lacks.
    unsaved: Option<HashMap<u64, u64>>,
    pub summary: Summary,
    capacity: u64,
    used: u64,
}

impl<'a> Index<'a> {
    /// Opens the index saved as `name`, or an empty one if that is damaged or does not fit `journal`.
    pub fn open(
        store: &'a dyn Store,
        name: &'static str,
        journal: &dyn StateFile,
        is_writable: bool,
    ) -> io::Result<Self> {
        let unsaved = (!is_writable).then(HashMap::new);
        if let Some(file) =
            store.open(name, if is_writable { Access::Write } else { Access::Read })?
        {
            let size = file.size()?;
            let header = if size >= HEADER { file.read(0, HEADER)? } else { Vec::new() };
            if let [MAGIC, covered, dropped_before, content_file, unswept, capacity, used, crc] =
                words(&header).collect::<Vec<_>>()[..]
                && crc == u64::from(crc32fast::hash(&header[..56]))
                // Taken after the header, so that a writer in between cannot make it seem ahead.
                && covered <= journal.size()?
                && capacity >= FIRST_CAPACITY
                && capacity.is_power_of_two()
                && (size - HEADER) / SLOT == capacity
            {
                let summary = Summary { covered, dropped_before, content_file, unswept };
                return Ok(Self { store, name, file, unsaved, summary, capacity, used });
            }
        }
        let file = if is_writable { new_file(store, name)? } else { Box::<MemoryFile>::default() };
        file.resize(HEADER + FIRST_CAPACITY * SLOT)?;
        let (summary, capacity) = (Summary::default(), FIRST_CAPACITY);
        Ok(Self { store, name, file, unsaved, summary, capacity, used: 0 })
    }

    /// Writes the summary. With `sync`, the slots that it vouches for are made durable first.
    pub fn save(&self, sync: bool) -> io::Result<()> {
        if sync {
            self.file.sync()?;
        }
        let Summary { covered, dropped_before, content_file, unswept } = self.summary;
        let fields =
            [MAGIC, covered, dropped_before, content_file, unswept, self.capacity, self.used];
        let mut header = fields.map(u64::to_le_bytes).concat();
        header.extend(u64::from(crc32fast::hash(&header)).to_le_bytes());
        self.file.write_at(0, &header)
    }

    pub fn get(&self, name: Name<'_>) -> io::Result<Option<u64>> {
        let hash = name.hash();
        match self.unsaved.as_ref().and_then(|unsaved| unsaved.get(&hash)) {
            Some(&offset) => Ok(Some(offset)),
            None => Ok(self.probe(hash)?.and_then(|(_, offset)| offset)),
        }
    }

    pub fn set(&mut self, name: Name<'_>, offset: u64) -> io::Result<()> {
        let hash = name.hash();
        if let Some(unsaved) = &mut self.unsaved {
            unsaved.insert(hash, offset);
            return Ok(());
        }
        loop {
            match self.probe(hash)? {
                // At most half full, so that a search ends in its first group or soon after.
                Some((slot, earlier)) if 2 * self.used < self.capacity => {
                    self.used += u64::from(earlier.is_none());
                    return self.file.write_at(
                        HEADER + slot * SLOT,
                        &[hash, offset].map(u64::to_le_bytes).concat(),
                    );
                }
                _ => self.grow()?,
            }
        }
    }

    /// The slot that holds `hash` and its offset, or else the first free one, unless all are taken.
    fn probe(&self, hash: u64) -> io::Result<Option<(u64, Option<u64>)>> {
        let mut group = [0; (GROUP * SLOT) as usize];
        for step in (0..self.capacity).step_by(GROUP as usize) {
            let first = (home(hash, self.capacity) + step) % self.capacity;
            self.file.read_at(HEADER + first * SLOT, &mut group)?;
            for (slot, [held, offset]) in (first..).zip(slots(&group)) {
                if held == hash || held == 0 {
                    return Ok(Some((slot, (held == hash).then_some(offset))));
                }
            }
        }
        Ok(None)
    }

    /// The new file has no header until it is whole, so a crash here only costs a rebuild.
    fn grow(&mut self) -> io::Result<()> {
        let old = self.file.read(HEADER, self.capacity * SLOT)?;
        let mut table = vec![[0, 0]; 4 * self.capacity as usize];
        (self.capacity, self.used) = (4 * self.capacity, 0);
        for [hash, offset] in slots(&old).filter(|[hash, _]| *hash != 0) {
            let mut slot = home(hash, self.capacity) as usize;
            while table[slot][0] != 0 {
                slot = (slot + 1) % table.len();
            }
            table[slot] = [hash, offset];
            self.used += 1;
        }
        let table: Vec<u8> = table.into_iter().flatten().flat_map(u64::to_le_bytes).collect();
        self.file = new_file(self.store, self.name)?;
        // Page by page, as the system would otherwise cache it in units that are slow to update.
        (HEADER..)
            .step_by(4096)
            .zip(table.chunks(4096))
            .try_for_each(|(at, page)| self.file.write_at(at, page))?;
        self.save(true)
    }
}

fn new_file(store: &dyn Store, name: &str) -> io::Result<Box<dyn StateFile>> {
    match store.remove(name) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => store.create(name),
    }
}

fn home(hash: u64, capacity: u64) -> u64 {
    hash % capacity / GROUP * GROUP
}

fn slots(bytes: &[u8]) -> impl Iterator<Item = [u64; 2]> {
    let mut words = words(bytes);
    std::iter::from_fn(move || Some([words.next()?, words.next()?]))
}

#[cfg(test)]
mod tests {
    use super::super::record::{Entry, Record};
    use super::super::{Journal, Settings};
    use crate::OperationKind;
    use crate::sys::store::MemoryStore;

    fn open(store: &MemoryStore, is_writable: bool) -> Journal<'_> {
        Journal::open(store, Settings { is_writable, sync: false, content_limit: 0 }).unwrap()
    }

    fn apply(journal: &mut Journal<'_>, id: String, undoes: Option<String>) {
        let record = Record { undoes, ..Record::new(id, OperationKind::Apply) };
        for entry in [Entry::Ready(record), Entry::End { applied: true }, Entry::Clean] {
            journal.append(entry).unwrap();
        }
    }

    #[test]
    fn a_reader_keeps_its_answers_while_a_writer_grows_the_index() {
        let store = MemoryStore::default();
        let mut writer = open(&store, true);
        (0..40).for_each(|n| apply(&mut writer, format!("undo {n}"), Some(n.to_string())));
        let reader = open(&store, false);
        // Operation 0 is brought back and undone again, which takes over its slot.
        apply(&mut writer, "redo".into(), Some("undo 0".into()));
        apply(&mut writer, "undo again".into(), Some("0".into()));
        (0..3000).for_each(|n| apply(&mut writer, format!("later {n}"), None));
        assert!((0..40).all(|n| reader.is_undone(&n.to_string()).unwrap()));
    }

    #[test]
    fn a_reader_knows_the_operations_that_the_index_still_lacks() {
        let store = MemoryStore::default();
        let (shared, mut writer): (&dyn super::Store, _) = (&store, open(&store, true));
        apply(&mut writer, "first".into(), None);
        let file = shared.create(super::super::INDEX).unwrap();
        let behind = file.read(0, file.size().unwrap()).unwrap();
        apply(&mut writer, "undo".into(), Some("first".into()));
        file.write_at(0, &behind).unwrap();
        assert!(open(&store, false).is_undone("first").unwrap());
    }
}
