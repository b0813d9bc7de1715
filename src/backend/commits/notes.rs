//! The local record of what was done on stores of commits: one line of JSON for each operation.
//!
//! It holds no file text. It adds what commits cannot tell: refusals, and for the work tree's log
//! and `undo`, where each operation went. This form is stored: a field may be added with a default.

use std::collections::HashSet;
use std::io;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::backend::journaled::Journaled;
use crate::request::is_default;
use crate::sys::store::Access;
use crate::{Operation, Outcome, Result, ToolError};

const FILE: &str = "targets";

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
            if local.settings.sync { file.sync() } else { Ok(()) }
        };
        append().map_err(|error| failure(local, "write", &error))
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
