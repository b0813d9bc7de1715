//! Reservations in the state folder. `docs/reservations.md` gives the format, which is a promise.
//!
//! Two files take turns, so a write that is cut short or still under way leaves the other whole.

use std::io::{self, ErrorKind};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ledger::{Hold, Ledger};
use crate::Advice::SetStateDir;
use crate::error::refuse;
use crate::sys::store::{Access, Store};
use crate::{Reason, Result, ToolError};

const FILES: [&str; 2] = ["reservations-0", "reservations-1"];
const VERSION: &str = "1";
/// A reader without the lock can be overtaken by a writer in both files.
const ATTEMPTS: usize = 3;

#[derive(Default, Serialize, Deserialize)]
struct Generation {
    number: u64,
    holds: Vec<Hold>,
}

pub(crate) struct ReservationStore<'a>(pub &'a dyn Store);

impl ReservationStore<'_> {
    /// The reservations in force at `now`. It needs no lock and creates nothing.
    pub fn read(&self, now: Timestamp) -> Result<Ledger> {
        Ok(Ledger::at(now, self.newest()?.holds))
    }

    /// Saves what `change` makes of them, unless it fails. It needs the lock.
    pub fn update<T>(
        &self,
        now: Timestamp,
        sync: bool,
        change: impl FnOnce(&mut Ledger) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let Generation { number, holds } = self.newest()?;
        let mut ledger = Ledger::at(now, holds);
        let changed = change(&mut ledger)?;
        if !changed.is_empty() {
            let next = Generation { number: number.saturating_add(1), holds: ledger.holds };
            self.write(&next, sync).map_err(|error| self.failure(&error))?;
        }
        Ok(changed)
    }

    fn newest(&self) -> Result<Generation> {
        let mut whole = Vec::new();
        for _ in 0..ATTEMPTS {
            whole.clear();
            for name in FILES {
                whole.extend(match self.bytes_of(name) {
                    Ok(bytes) => decode(&bytes)?,
                    Err(error) if error.kind() == ErrorKind::UnexpectedEof => None,
                    Err(error) => return Err(self.failure(&error)),
                });
            }
            if whole.len() == FILES.len() {
                break;
            }
        }
        whole.into_iter().max_by_key(|generation| generation.number).ok_or_else(|| {
            let [first, second] = FILES.map(|name| self.0.describe(name));
            let message = format!("the reservations are damaged; delete {first} and {second}");
            ToolError::new(Reason::Io, message)
        })
    }

    fn bytes_of(&self, name: &str) -> io::Result<Vec<u8>> {
        let file = self.0.open(name, Access::Read)?;
        file.map_or(Ok(Vec::new()), |file| file.read(0, file.size()?))
    }

    fn write(&self, generation: &Generation, sync: bool) -> io::Result<()> {
        let json = serde_json::to_string(generation)? + "\n";
        let text = format!("GXR {VERSION} {}\n{json}", checksum(json.as_bytes()));
        let file = self.0.create(FILES[(generation.number % 2) as usize])?;
        file.write_at(0, text.as_bytes())?;
        file.resize(text.len() as u64)?;
        if sync { file.sync().and_then(|()| self.0.sync()) } else { Ok(()) }
    }

    fn failure(&self, error: &io::Error) -> ToolError {
        use ErrorKind::*;
        let doing = format!("keep reservations at {}", self.0.describe(FILES[0]));
        match error.kind() {
            PermissionDenied | ReadOnlyFilesystem | NotADirectory | AlreadyExists | NotFound => {
                ToolError::new(Reason::Denied, format!("cannot {doing}: {error}; {SetStateDir}"))
            }
            _ => ToolError::io(doing, error),
        }
    }
}

fn checksum(bytes: &[u8]) -> String {
    format!("{:08x}", crc32fast::hash(bytes))
}

/// `None` if the file is not whole. An empty one is the generation before the first.
fn decode(bytes: &[u8]) -> Result<Option<Generation>> {
    let Some(header_end) = memchr::memchr(b'\n', bytes) else {
        return Ok(bytes.is_empty().then(Generation::default));
    };
    let (header, json) = (String::from_utf8_lossy(&bytes[..header_end]), &bytes[header_end + 1..]);
    match Vec::from_iter(header.split(' '))[..] {
        ["GXR", VERSION, sum] if sum == checksum(json) => Ok(serde_json::from_slice(json).ok()),
        ["GXR", version, ..] if version.parse().is_ok_and(|version: u32| version > 1) => {
            refuse!(Unsupported, "the reservations are in format {version}; use a newer gixedit")
        }
        _ => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reserve;
    use crate::sys::store::MemoryStore;

    fn reserve(store: &dyn Store, pattern: &str) {
        let change = |ledger: &mut Ledger| ledger.reserve("ada", &Reserve::new([pattern]));
        ReservationStore(store).update(Timestamp::UNIX_EPOCH, false, change).unwrap();
    }

    fn count(store: &dyn Store) -> Result<usize> {
        Ok(ReservationStore(store).read(Timestamp::UNIX_EPOCH)?.holds.len())
    }

    fn put(store: &dyn Store, name: &str, bytes: &[u8]) {
        let file = store.create(name).unwrap();
        file.resize(0).and_then(|()| file.write_at(0, bytes)).unwrap();
    }

    #[test]
    fn a_write_cut_at_any_byte_leaves_what_was_there_before() {
        let store = &MemoryStore::default();
        for (earlier, name) in [FILES[1], FILES[0], FILES[1]].into_iter().enumerate() {
            let old = ReservationStore(store).bytes_of(name).unwrap();
            reserve(store, &format!("file-{earlier}"));
            let new = ReservationStore(store).bytes_of(name).unwrap();
            for cut in 0..new.len() {
                put(store, name, &[&new[..cut], old.get(cut..).unwrap_or_default()].concat());
                assert_eq!(count(store), Ok(earlier), "cut at {cut}");
            }
            put(store, name, &new);
            assert_eq!(count(store), Ok(earlier + 1));
        }
    }

    #[test]
    fn damage_and_a_newer_format_are_never_taken_for_no_reservations() {
        let store = &MemoryStore::default();
        FILES.iter().for_each(|name| put(store, name, b"rubbish\n"));
        assert_eq!(count(store).unwrap_err().reason(), Reason::Io);
        put(store, FILES[0], b"GXR 2 whatever\n");
        assert_eq!(count(store).unwrap_err().reason(), Reason::Unsupported);
    }
}
