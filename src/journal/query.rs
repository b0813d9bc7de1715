//! Finding operations: by id, by key, and newest first.

use std::rc::Rc;

use super::frame;
use super::index::Name;
use super::record::{Entry, FileRecord, Record};
use super::{Journal, decode};
use crate::{Outcome, Result};

/// A finished operation.
pub(crate) struct Finished {
    pub offset: u64,
    pub record: Record,
    pub outcome: Outcome,
}

impl<'j> Journal<'j> {
    /// The applied operation with this id.
    pub fn by_id(&self, id: &str) -> Result<Option<Rc<Record>>> {
        Ok(self.find(Name::Operation(id))?.filter(|record| record.id == id))
    }

    /// The applied operation with this key.
    pub fn by_key(&self, key: &str) -> Result<Option<Rc<Record>>> {
        Ok(self
            .find(Name::Key(key))?
            .filter(|record| record.key.as_ref().is_some_and(|keyed| keyed.key == key)))
    }

    /// Whether an undo of this operation stands, and is not itself undone.
    pub fn is_undone(&self, id: &str) -> Result<bool> {
        let (mut id, mut is_undone, mut reached) = (id.to_owned(), false, 0);
        while let Some(offset) =
            self.offset_of(Name::UndoOf(&id))?.filter(|&offset| offset > reached)
        {
            let undo = self.record_at(offset)?;
            if !undo.undone_ids().any(|undone| undone == id) {
                break;
            }
            (id, is_undone, reached) = (undo.id.clone(), !is_undone, offset);
        }
        Ok(is_undone)
    }

    /// The finished operations, newest first. It reads only as far back as it is followed.
    pub fn newest_first(&self) -> impl Iterator<Item = Result<Finished>> {
        self.ending_at(self.unfinished.first().map_or(self.end, |(offset, _)| *offset))
    }

    /// The same for those before the applied operation `id`, if there is one.
    pub fn before_id(
        &self,
        id: &str,
    ) -> Result<Option<impl Iterator<Item = Result<Finished>> + use<'_, 'j>>> {
        let offset = self.by_id(id)?.and(self.offset_of(Name::Operation(id))?);
        Ok(offset.map(|offset| self.ending_at(offset)))
    }

    fn ending_at(&self, mut end: u64) -> impl Iterator<Item = Result<Finished>> {
        let mut is_applied = false;
        std::iter::from_fn(move || {
            let frames = &*self.files.as_ref()?.frames;
            while end > 0 {
                let read = frame::read_before(frames, std::mem::take(&mut end));
                let (entry, offset) =
                    match read.and_then(|(payload, start)| Ok((decode(&payload, start)?, start))) {
                        Ok(read) => read,
                        Err(fault) => return Some(Err(self.failure(fault))),
                    };
                end = offset;
                match entry {
                    Entry::End { applied } => is_applied = applied,
                    Entry::Refused(record) => {
                        return Some(Ok(Finished { offset, record, outcome: Outcome::Refused }));
                    }
                    Entry::Ready(record) if is_applied => {
                        return Some(Ok(Finished { offset, record, outcome: Outcome::Applied }));
                    }
                    Entry::Ready(record) => {
                        return Some(Ok(Finished { offset, record, outcome: Outcome::RolledBack }));
                    }
                    _ => {}
                }
            }
            None
        })
    }

    /// A file's part of its operation's diff, unless it was dropped.
    pub fn diff(&self, file: &FileRecord) -> Option<String> {
        String::from_utf8(self.read_piece(file.diff)?).ok()
    }
}
