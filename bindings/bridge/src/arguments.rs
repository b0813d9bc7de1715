//! A call's arguments, taken one by one. Any that is left over is an error.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use gixedit::{Buffers, Engine, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Call, malformed};

pub(crate) struct Arguments {
    fields: Map<String, Value>,
    pub call: Call,
}

/// Text in the JSON, or bytes beside it.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected text or bytes")]
enum Content {
    Text(String),
    Blob { blob: usize },
}

impl Arguments {
    /// A null argument counts as absent.
    pub fn new(mut call: Call) -> Result<Self> {
        let mut fields: Map<String, Value> = serde_json::from_str(&std::mem::take(&mut call.json))
            .map_err(|error| {
                malformed(format!("the arguments are not valid Unicode JSON: {error}"))
            })?;
        fields.retain(|_, value| !value.is_null());
        Ok(Self { fields, call })
    }

    pub fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let value = self.fields.shift_remove(name).map(serde_json::from_value).transpose();
        value.map_err(|error| malformed(format!("`{name}`: {error}")))
    }

    pub fn required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| malformed(format!("`{name}` is missing")))
    }

    pub fn or_default<T: DeserializeOwned + Default>(&mut self, name: &str) -> Result<T> {
        self.optional(name).map(Option::unwrap_or_default)
    }

    /// Sets `field` if the argument is there.
    pub fn set<T: DeserializeOwned>(&mut self, name: &str, field: &mut T) -> Result<()> {
        self.optional(name).map(|value| value.into_iter().for_each(|value| *field = value))
    }

    pub fn seconds(&mut self, name: &str) -> Result<Option<Duration>> {
        let duration = self.optional(name)?.map(Duration::try_from_secs_f64).transpose();
        duration.map_err(|_| malformed(format!("`{name}` must be a number of seconds, 0 or more")))
    }

    fn bytes_of(&mut self, content: Content) -> Result<Vec<u8>> {
        match content {
            Content::Text(text) => Ok(text.into_bytes()),
            Content::Blob { blob } => {
                let bytes = self.call.blobs.get_mut(blob).map(std::mem::take);
                bytes.ok_or_else(|| malformed("expected text or bytes"))
            }
        }
    }

    pub fn bytes(&mut self, name: &str) -> Result<Vec<u8>> {
        self.required(name).and_then(|content| self.bytes_of(content))
    }

    /// A map from paths to contents.
    pub fn files(&mut self, name: &str) -> Result<Vec<(String, Vec<u8>)>> {
        let files: BTreeMap<String, Content> = self.or_default(name)?;
        files.into_iter().map(|(path, content)| Ok((path, self.bytes_of(content)?))).collect()
    }

    pub fn buffers(&mut self) -> Result<Buffers> {
        let files = self.files("buffers")?.into_iter();
        Ok(files.fold(Buffers::new(), |buffers, (path, bytes)| buffers.with(path, bytes)))
    }

    /// Takes the argument only if it is a handle of a `T`.
    pub fn try_object<T: Send + Sync + 'static>(&mut self, name: &str) -> Option<Arc<T>> {
        let index = usize::try_from(self.fields.get(name)?.get("handle")?.as_u64()?).ok()?;
        let object = self.call.handles.get(index)?.get()?;
        self.fields.shift_remove(name);
        Some(object)
    }

    pub fn object<T: Send + Sync + 'static>(&mut self, name: &str) -> Result<Arc<T>> {
        self.try_object(name).ok_or_else(|| malformed(format!("expected a gixedit {name}")))
    }

    /// `engine`, for the length of this call.
    pub fn watched(&self, engine: &Engine) -> Engine {
        let engine = engine.with_cancel(&self.call.cancel);
        let Some(report) = self.call.reporter.clone() else { return engine };
        engine.with_progress(move |at| serde_json::to_string(&at).into_iter().for_each(&*report))
    }

    /// Reads all the remaining arguments as one of the library's option types.
    pub fn rest<T: DeserializeOwned>(self) -> Result<T> {
        serde_path_to_error::deserialize(Value::Object(self.fields))
            .map_err(|error| malformed(error.to_string()))
    }

    /// Gives `taken`, unless an argument is left over.
    pub fn finish<T>(&self, taken: T) -> Result<T> {
        match self.fields.keys().next() {
            Some(name) => Err(malformed(format!("there is no option `{name:.64}`"))),
            None => Ok(taken),
        }
    }

    /// The last argument, which may be absent.
    pub fn only<T: DeserializeOwned>(mut self, name: &str) -> Result<Option<T>> {
        self.optional(name).and_then(|value| self.finish(value))
    }

    /// The last argument.
    pub fn last<T: DeserializeOwned>(mut self, name: &str) -> Result<T> {
        self.required(name).and_then(|value| self.finish(value))
    }
}
