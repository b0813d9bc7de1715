//! The local record of what was done on stores of commits: one line of JSON for each operation.
//!
//! It holds no file text. It adds what commits cannot tell: refusals, and for the work tree's log
//! and `undo`, where each operation went. This form is stored: a field may be added with a default.

use std::collections::HashSet;
use std::io;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::backend::journaled::Journaled;
use crate::journal::index::{Index, Name};
use crate::request::is_default;
use crate::sys::store::{Access, StateFile};
use crate::{Operation, Outcome, Result, ToolError};

const FILE: &str = "targets";
/// Leads from a key to the newest note of an applied operation that has it.
const KEYS: &str = "targets-index";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Note {
    #[serde(flatten)]
    pub operation: Operation,
    /// Which server or repository the target's name means, unless it is the work tree's own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub place: Option<String>,
    /// The hash of a request that has a key.
    #[serde(default, skip_serializing_if = "is_default")]
    pub request: Option<String>,
    /// Only the token with this hash is sent to `place` again unasked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub token_hash: Option<String>,
}

pub(super) struct Notes(Vec<u8>);

impl Notes {
    pub fn read(local: &Journaled) -> Result<Self> {
        let read = || match local.state.open(FILE, Access::Read)? {
            Some(file) => file.read(0, file.size()?),
            None => Ok(Vec::new()),
        };
        read().map(Self).map_err(|error| failure(local, "read", &error))
    }

    /// It needs the lock.
    pub fn append(local: &Journaled, note: &Note) -> Result<()> {
        let append = || {
            let file = local.state.create(FILE)?;
            // The line end comes first, so that a line which a crash cut short spoils no other.
            let line = [b"\n", &serde_json::to_vec(note)?[..]].concat();
            file.write_at(file.size()?, &line)?;
            if local.settings.sync {
                file.sync()?;
            }
            // The note stands. If the index cannot follow now, the next call catches up.
            let _ = keys(local, &*file, true).and_then(|index| index.save(local.settings.sync));
            Ok(())
        };
        append().map_err(|error| failure(local, "write", &error))
    }

    /// The newest applied operation with `key`, of those that went to `target` at `place`.
    pub fn with_key(
        local: &Journaled,
        target: &str,
        place: Option<&str>,
        key: &str,
    ) -> Option<Note> {
        let file = local.state.open(FILE, Access::Read).ok()??;
        let wanted = scoped(target, place, key);
        let at = keys(local, &*file, false).ok()?.get(Name::Key(&wanted)).ok()??;
        let is_it = |note: &Note| note.scoped_key().as_ref() == Some(&wanted);
        // After a power cut, or if someone has removed the notes, the index can be out of step.
        line_at(&*file, at)
            .and_then(|line| decode(&line))
            .filter(is_it)
            .or_else(|| Self::read(local).ok()?.having("key", key).find(is_it))
    }

    pub fn newest_first(mut self) -> impl Iterator<Item = Note> {
        let mut undone = Undone::default();
        let lines = std::iter::from_fn(move || {
            let start = memchr::memrchr(b'\n', &self.0).unwrap_or_default();
            (!self.0.is_empty()).then(|| self.0.split_off(start))
        });
        lines.filter_map(move |line| {
            let mut note = decode(&line)?;
            let operation = &mut note.operation;
            operation.undone = operation.outcome == Outcome::Applied
                && undone.is_next(&operation.id, operation.undoes.as_deref());
            Some(note)
        })
    }

    /// The notes whose `field` has this value, newest first, without parsing the others.
    pub fn having(&self, field: &str, value: &str) -> impl Iterator<Item = Note> {
        let wanted = format!("\"{field}\":{}", serde_json::Value::from(value));
        let found: Vec<usize> = memmem::rfind_iter(&self.0, &wanted).collect();
        found.into_iter().filter_map(|at| {
            let start = memchr::memrchr(b'\n', &self.0[..at]).unwrap_or_default();
            let end = memchr::memchr(b'\n', &self.0[at..]).map_or(self.0.len(), |len| at + len);
            decode(&self.0[start..end])
        })
    }
}

impl Note {
    fn scoped_key(&self) -> Option<String> {
        let Operation { target, key, outcome, .. } = &self.operation;
        let key = key.as_ref().filter(|_| *outcome == Outcome::Applied)?;
        Some(scoped(target, self.place.as_deref(), key))
    }
}

/// Each target has keys of its own.
fn scoped(target: &str, place: Option<&str>, key: &str) -> String {
    serde_json::json!([target, place, key]).to_string()
}

/// The index of the keys in `notes`, with the lines that it still lacked.
fn keys<'a>(
    local: &'a Journaled,
    notes: &(dyn StateFile + 'static),
    is_writable: bool,
) -> io::Result<Index<'a>> {
    let mut index = Index::open(&*local.state, KEYS, notes, is_writable)?;
    let mut at = index.summary.covered;
    for line in notes.read(at, notes.size()?.saturating_sub(at))?.split(|&byte| byte == b'\n') {
        if let Some(key) = decode(line).and_then(|note| note.scoped_key()) {
            index.set(Name::Key(&key), at)?;
        }
        index.summary.covered = at + line.len() as u64;
        at = index.summary.covered + 1;
    }
    Ok(index)
}

/// The line that starts at `at`.
fn line_at(notes: &(dyn StateFile + 'static), at: u64) -> Option<Vec<u8>> {
    let (rest, mut len) = (notes.size().ok()?.checked_sub(at)?, 4096);
    loop {
        let bytes = notes.read(at, rest.min(len)).ok()?;
        match memchr::memchr(b'\n', &bytes) {
            None if len < rest => len *= 4,
            end => return Some(bytes[..end.unwrap_or(bytes.len())].to_vec()),
        }
    }
}

/// Reads one line, without its `reason` if that is one which only a newer version knows.
fn decode(line: &[u8]) -> Option<Note> {
    serde_json::from_slice(line).ok().or_else(|| {
        let mut fields: serde_json::Map<_, _> = serde_json::from_slice(line).ok()?;
        fields.remove("reason");
        serde_json::from_value(fields.into()).ok()
    })
}

fn failure(local: &Journaled, verb: &str, error: &io::Error) -> ToolError {
    ToolError::io(format_args!("{verb} the state at {}", local.state.describe(FILE)), error)
}

/// Tells which operations are undone, if it is shown the applied ones newest first.
#[derive(Default)]
pub(super) struct Undone(HashSet<String>);

impl Undone {
    /// Whether the next older operation is undone. If it is not, what it undoes is.
    pub fn is_next(&mut self, id: &str, undoes: Option<&str>) -> bool {
        let is_undone = self.0.remove(id);
        self.0.extend(undoes.filter(|_| !is_undone).map(str::to_owned));
        is_undone
    }
}
