//! Reads entries that a newer version wrote, passing over what this one does not know.

use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::record::Entry;
use crate::{Reason, ToolError};

/// The stored name of one of `T`'s variants. It may name one that this version lacks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Tag<T>(String, #[serde(skip)] PhantomData<T>);

impl<T: Serialize> From<T> for Tag<T> {
    fn from(variant: T) -> Self {
        let name = serde_json::to_value(variant).and_then(serde_json::from_value);
        Self(name.unwrap_or_default(), PhantomData)
    }
}

impl<T: DeserializeOwned> Tag<T> {
    /// The variant, if this version has it.
    pub fn known(&self) -> Option<T> {
        serde_json::from_value(self.0.as_str().into()).ok()
    }
}

/// Reads a frame's payload. `None` if it is not JSON, which no version writes.
pub(super) fn decode(payload: &[u8]) -> Option<Entry> {
    if let Ok(entry) = serde_json::from_slice(payload) {
        return Some(entry);
    }
    let mut entry: Value = serde_json::from_slice(payload).ok()?;
    let begins = entry.get("begin").is_some();
    for name in ["ready", "refused"] {
        entry.get_mut(name).and_then(Value::as_object_mut).map(reduce_to_outline);
    }
    Some(serde_json::from_value(entry).unwrap_or(Entry::Unknown { begins }))
}

/// Keeps what the log shows of a record and drops its undo data, so that it cannot be undone.
fn reduce_to_outline(record: &mut Map<String, Value>) {
    record.remove("git");
    record.insert("kind".into(), "other".into());
    if let Some(Value::Array(files)) = record.remove("files") {
        let paths = files.iter().filter_map(|file| file.get("path").cloned());
        record.insert("named".into(), paths.collect());
    }
}

/// The refusal for `task`, which needs something that only a newer version understands.
pub(crate) fn needs_upgrade(task: impl std::fmt::Display) -> ToolError {
    let message = format!("a newer gixedit made that operation; upgrade gixedit to {task}");
    ToolError::new(Reason::Unsupported, message)
}
