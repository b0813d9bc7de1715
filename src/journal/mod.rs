//! The append-only record of a work tree's operations: intent log, undo data, audit log and keys.
//!
//! Opening it reads only what follows the last finished operation, so no call slows as it grows.

pub(crate) mod checkpoint;
mod compat;
mod content;
pub(crate) mod displaced;
mod frame;
pub(crate) mod git_record;
pub(crate) mod index;
mod query;
pub(crate) mod record;
mod recording;
mod retention;
mod versions;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::io;
use std::rc::Rc;

use crate::Advice::SetStateDir;
use crate::sys::store::{Access, StateFile, Store};
use crate::{Reason, Result, ToolError};
pub(crate) use compat::needs_upgrade;
use frame::Fault;
use index::{Index, Name};
pub(crate) use query::Finished;
use record::{Entry, Record};

const JOURNAL: &str = "journal";
const INDEX: &str = "index";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// Whether the caller holds the lock and may write.
    pub is_writable: bool,
    /// Make each step durable before the next.
    pub sync: bool,
    /// How many bytes of old content to keep.
    pub content_limit: u64,
}

pub(crate) struct Journal<'a> {
    store: &'a dyn Store,
    settings: Settings,
    /// `None` until there is a first entry, so that looking creates nothing.
    files: Option<Files<'a>>,
    /// Where the next frame goes.
    end: u64,
    /// The entries of an operation that is not finished, with their offsets.
    unfinished: Vec<(u64, Entry)>,
    /// One record can be about thousands of files, each of which leads back to it.
    records: RefCell<HashMap<u64, Rc<Record>>>,
    /// The files that the store had when a copy was first looked for by the start of its name.
    names: OnceCell<BTreeSet<String>>,
}

struct Files<'a> {
    frames: Box<dyn StateFile>,
    index: Index<'a>,
}

impl<'a> Journal<'a> {
    pub fn open(store: &'a dyn Store, settings: Settings) -> Result<Self> {
        let mut journal = Self {
            store,
            settings,
            files: None,
            end: 0,
            unfinished: Vec::new(),
            records: RefCell::default(),
            names: OnceCell::new(),
        };
        let access = if settings.is_writable { Access::Write } else { Access::Read };
        if let Some(frames) = store.open(JOURNAL, access).map_err(|error| journal.failure(error))? {
            journal.load(frames).map_err(|fault| journal.failure(fault))?;
        }
        Ok(journal)
    }

    fn load(&mut self, frames: Box<dyn StateFile>) -> Result<(), Fault> {
        let is_writable = self.settings.is_writable;
        let index = Index::open(self.store, INDEX, &*frames, is_writable)?;
        let (before, size) = (index.summary, frames.size()?);
        self.end = before.covered;
        let files = self.files.insert(Files { frames, index });
        while self.end < size {
            let (payload, next) = match frame::read(&*files.frames, self.end, size) {
                Err(Fault::Broken(offset)) if frame::is_torn(&*files.frames, offset, size)? => {
                    break;
                }
                read => read?,
            };
            self.unfinished.push((self.end, decode(&payload, self.end)?));
            self.end = next;
            if let Some(finished) = take_finished(&mut self.unfinished) {
                absorb(&mut files.index, &finished, next)?;
            }
        }
        if is_writable && self.end < size {
            files.frames.resize(self.end)?;
        }
        if is_writable && files.index.summary != before {
            files.index.save(true)?;
        }
        Ok(())
    }

    /// The entries of an operation that was interrupted, or that another process is in the middle
    /// of.
    pub fn unfinished(&self) -> impl Iterator<Item = &Entry> {
        self.unfinished.iter().map(|(_, entry)| entry)
    }

    #[cfg(feature = "fs")]
    pub fn is_synced(&self) -> bool {
        self.settings.sync
    }

    /// Makes the state folder if it is missing, and says where it is, unless it is in memory.
    #[cfg(feature = "fs")]
    pub fn folder(&mut self) -> Result<Option<std::path::PathBuf>> {
        self.files_to_write().map(drop).map_err(|fault| self.failure(fault))?;
        Ok(self.store.folder())
    }

    /// Adds an entry whole or not at all.
    pub fn append(&mut self, entry: Entry) -> Result<()> {
        self.try_append(entry).map_err(|fault| self.failure(fault))
    }

    fn try_append(&mut self, entry: Entry) -> Result<(), Fault> {
        let (sync, start) = (self.settings.sync, self.end);
        let frame = frame::encode(&serde_json::to_vec(&entry).map_err(io::Error::from)?)?;
        let store = self.store;
        let files = self.files_to_write()?;
        let write = || {
            files.frames.write_at(start, &frame)?;
            // A run that did not sync may have made the journal, so its name is flushed each time.
            if sync && matches!(entry, Entry::Begin(_)) {
                store.sync()?;
            }
            if sync { files.frames.sync() } else { Ok(()) }
        };
        if let Err(error) = write() {
            let _ = files.frames.resize(start);
            return Err(error.into());
        }
        self.end += frame.len() as u64;
        self.unfinished.push((start, entry));
        if let Some((finished, files)) =
            take_finished(&mut self.unfinished).zip(self.files.as_mut())
        {
            // The entry stands. If the index cannot follow now, the next command catches up.
            if absorb(&mut files.index, &finished, self.end)
                .and_then(|()| files.index.save(sync))
                .is_err()
            {
                self.files = None;
            }
        }
        Ok(())
    }

    fn files_to_write(&mut self) -> Result<&mut Files<'a>, Fault> {
        if self.files.is_none() && self.settings.is_writable {
            self.unfinished.clear();
            self.load(self.store.create(JOURNAL)?).inspect_err(|_| self.files = None)?;
        }
        let is_writable = self.settings.is_writable;
        self.files
            .as_mut()
            .filter(|_| is_writable)
            .ok_or(Fault::Io(io::ErrorKind::PermissionDenied.into()))
    }

    /// The applied record at `offset`.
    fn record_at(&self, offset: u64) -> Result<Rc<Record>> {
        if let Some(record) = self.records.borrow().get(&offset) {
            return Ok(record.clone());
        }
        let read = || {
            let files = self.files.as_ref().ok_or(Fault::Broken(offset))?;
            let size = if offset < self.end { self.end } else { files.frames.size()? };
            match decode(&frame::read(&*files.frames, offset, size)?.0, offset)? {
                Entry::Ready(record) => Ok(Rc::new(record)),
                _ => Err(Fault::Broken(offset)),
            }
        };
        let record = read().map_err(|fault| self.failure(fault))?;
        self.records.borrow_mut().insert(offset, record.clone());
        Ok(record)
    }

    fn offset_of(&self, name: Name<'_>) -> Result<Option<u64>> {
        let Some(files) = &self.files else { return Ok(None) };
        let look_up = || match files.index.get(name)? {
            // A writer has finished an operation since this reader opened the journal. Its slot has
            // replaced any older one, so the newer record is the only right answer left.
            Some(offset) if offset >= self.end && !self.settings.is_writable => {
                Ok((offset < files.frames.size()?).then_some(offset))
            }
            // After a power loss, a slot can be ahead of the journal.
            offset => io::Result::Ok(offset.filter(|&offset| offset < self.end)),
        };
        look_up().map_err(|error| self.failure(error))
    }

    fn find(&self, name: Name<'_>) -> Result<Option<Rc<Record>>> {
        self.offset_of(name)?.map(|offset| self.record_at(offset)).transpose()
    }

    fn failure(&self, fault: impl Into<Fault>) -> ToolError {
        use io::ErrorKind::*;
        let path = self.store.describe(JOURNAL);
        match fault.into() {
            Fault::Io(error)
                if matches!(
                    error.kind(),
                    PermissionDenied
                        | ReadOnlyFilesystem
                        | NotADirectory
                        | AlreadyExists
                        | NotFound
                ) =>
            {
                ToolError::new(
                    Reason::Denied,
                    format!("cannot write the state at {path}: {error}; {SetStateDir}"),
                )
            }
            Fault::Io(error) => ToolError::io(format_args!("keep the state at {path}"), &error),
            Fault::Broken(offset) => ToolError::new(
                Reason::Io,
                format!(
                    "{path} is damaged near byte {offset}, and was left as it is; restore it, or \
                     move its folder away to start a new history"
                ),
            ),
            Fault::NewerVersion(version) => ToolError::new(
                Reason::Unsupported,
                format!(
                    "{path} has format version {version}, which needs a newer gixedit; it was \
                     left as it is"
                ),
            ),
        }
    }
}

fn decode(payload: &[u8], offset: u64) -> Result<Entry, Fault> {
    compat::decode(payload).ok_or(Fault::Broken(offset))
}

/// All the entries, if the last one finishes an operation.
fn take_finished(entries: &mut Vec<(u64, Entry)>) -> Option<Vec<(u64, Entry)>> {
    let is_finished = matches!(
        entries[..],
        [.., (_, Entry::Clean | Entry::Refused(_) | Entry::Dropped { .. })]
            | [(_, Entry::Unknown { begins: false })]
    );
    is_finished.then(|| std::mem::take(entries))
}

/// Indexes one finished operation, whose entries reach up to `end`.
fn absorb(index: &mut Index<'_>, entries: &[(u64, Entry)], end: u64) -> io::Result<()> {
    let is_applied = entries.iter().any(|(_, entry)| matches!(entry, Entry::End { applied: true }));
    for (offset, entry) in entries {
        match entry {
            Entry::Ready(record) if is_applied => {
                let own = [
                    Some(Name::Operation(&record.id)),
                    record.key.as_ref().map(|keyed| Name::Key(&keyed.key)),
                ];
                let of_files = record.files.iter().flat_map(|file| {
                    [
                        Some(Name::Path(&file.path)),
                        file.copy
                            .and(file.before.as_ref())
                            .map(|before| Name::Version(file.old_path(), before.id.as_str())),
                        file.after
                            .as_ref()
                            .map(|after| Name::Version(&file.path, after.id.as_str())),
                    ]
                });
                own.into_iter()
                    .chain(of_files)
                    .flatten()
                    .chain(record.undone_ids().map(Name::UndoOf))
                    .try_for_each(|name| index.set(name, *offset))?;
                let newest = record.files.first().map_or(0, |file| file.diff.file);
                index.summary.content_file = index.summary.content_file.max(newest);
            }
            Entry::Dropped { before } => index.summary.dropped_before = *before,
            _ => {}
        }
    }
    index.summary.covered = end;
    Ok(())
}
