//! The one error type of the library, the command line and the server.

mod bound;
mod reason;

use std::error::Error;
use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use reason::{ErrorType, Reason};

/// The result of every fallible call in this crate.
pub type Result<T, E = ToolError> = std::result::Result<T, E>;

/// A refusal or a failure, with what the caller needs to succeed next time.
///
/// It is shown as `[TYPE] message`. Its JSON form is at most 16 KiB.
///
/// ```
/// use gixedit::{ErrorType, Reason, ToolError};
///
/// let error = ToolError::new(Reason::NoFile, "a.py does not exist").with_data("path", "a.py");
/// assert_eq!(error.error_type(), ErrorType::NotFound);
/// assert_eq!(error.to_string(), "[NOT_FOUND] a.py does not exist");
/// assert_eq!(ToolError::wrap(&error), error);
/// ```
#[derive(Clone, Debug, PartialEq, thiserror::Error, Serialize, Deserialize)]
#[error("[{}] {}", .0.error_type, .0.message)]
#[serde(transparent)]
pub struct ToolError(Box<Body>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Body {
    #[serde(rename = "type")]
    error_type: ErrorType,
    message: String,
    recoverable: bool,
    data: Data,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Data {
    reason: Reason,
    #[serde(flatten)]
    details: Map<String, Value>,
}

/// The passage that a missed edit most likely meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Nearest {
    /// Its first and last line, counted from 1.
    pub lines: [usize; 2],
    /// The file's exact text there. Sent back as `old` it matches, unless `clipped`.
    pub text: String,
    /// The first line that differs from what was sent, and any invisible cause.
    pub difference: String,
    /// Whether `text` is only the start of the passage.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub clipped: bool,
}

impl ToolError {
    /// An error for `reason`, recoverable only if that is transient.
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        let error_type = reason.error_type();
        let mut body = Body {
            error_type,
            message: message.into(),
            recoverable: error_type == ErrorType::Transient,
            data: Data { reason, details: Map::new() },
        };
        bound::shrink_to_limit(&mut body);
        Self(Box::new(body))
    }

    /// Says whether the same request may succeed later.
    #[must_use]
    pub fn with_recoverable(mut self, recoverable: bool) -> Self {
        self.0.recoverable = recoverable;
        bound::shrink_to_limit(&mut self.0);
        self
    }

    /// Sets one field of `data`, other than `reason`. Long values are cut to fit the size limit.
    #[must_use]
    pub fn with_data(mut self, key: &str, value: impl Serialize) -> Self {
        if key != "reason" {
            let value = serde_json::to_value(value).unwrap_or(Value::Null);
            self.0.data.details.insert(key.to_owned(), value);
            bound::shrink_to_limit(&mut self.0);
        }
        self
    }

    /// The error as one line of JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// Finds a `ToolError` in `error` or in its chain of sources.
    pub fn from_error<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a Self> {
        std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
            // `io::Error::source` skips the error that it wraps.
            Some(io) => io.get_ref().map(|inner| inner as &(dyn Error + 'static)),
            None => error.source(),
        })
        .find_map(|error| error.downcast_ref())
    }

    /// Passes a `ToolError` in the chain through, and makes any other error `INTERNAL`.
    pub fn wrap(error: &(dyn Error + 'static)) -> Self {
        let reason = if error.is::<io::Error>() { Reason::Io } else { Reason::Bug };
        Self::from_error(error).cloned().unwrap_or_else(|| Self::new(reason, error.to_string()))
    }

    /// The broad class.
    pub fn error_type(&self) -> ErrorType {
        self.0.error_type
    }

    /// The exact cause.
    pub fn reason(&self) -> Reason {
        self.0.data.reason
    }

    /// What went wrong and what to do about it, in words.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Whether the same request may succeed later.
    pub fn is_recoverable(&self) -> bool {
        self.0.recoverable
    }

    /// One field of `data`, if it is there and is a `T`.
    pub fn data<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(self.0.data.details.get(key)?).ok()
    }

    /// The passage that a missed edit most likely meant.
    pub fn nearest(&self) -> Option<Nearest> {
        self.data("nearest")
    }

    /// A fault in the input, at its `line`.
    pub(crate) fn malformed_at(line: usize, problem: impl std::fmt::Display) -> Self {
        Self::new(Reason::Malformed, format!("line {line} of the input: {problem}"))
            .with_data("line", line)
    }

    /// An error of the operating system, met while `doing` something.
    pub(crate) fn io(doing: impl std::fmt::Display, error: &io::Error) -> Self {
        use io::ErrorKind::*;
        let reason = match error.kind() {
            NotFound => Reason::NoFile,
            PermissionDenied => Reason::Denied,
            ReadOnlyFilesystem => Reason::ReadOnly,
            StorageFull | QuotaExceeded | FileTooLarge => Reason::NoSpace,
            ResourceBusy | ExecutableFileBusy => Reason::Locked,
            InvalidFilename => Reason::Malformed,
            Unsupported => Reason::Unsupported,
            _ => Reason::Io,
        };
        Self::new(reason, format!("cannot {doing}: {error}"))
    }

    /// The same error for another reason, with another message.
    pub(crate) fn recast(self, reason: Reason, message: impl Into<String>) -> Self {
        let details = self.0.data.details;
        details
            .iter()
            .fold(Self::new(reason, message), |new, (key, value)| new.with_data(key, value))
    }

    /// Names the file that the error is about, in the message and in `data`.
    pub(crate) fn about(mut self, path: &crate::path::TreePath) -> Self {
        self.0.message.insert_str(0, &format!("{path}: "));
        self.with_data("path", path.as_str())
    }

    /// Sets a field of `data` unless a layer that knew better already has.
    pub(crate) fn or_data(self, key: &str, value: impl Serialize) -> Self {
        if self.0.data.details.contains_key(key) { self } else { self.with_data(key, value) }
    }
}

/// Returns early with a [`ToolError`] for a [`Reason`] and a formatted message.
macro_rules! refuse {
    ($reason:ident, $($message:tt)+) => {
        return Err($crate::ToolError::new($crate::Reason::$reason, format!($($message)+)))
    };
}
pub(crate) use refuse;

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, thiserror::Error)]
    #[error("outer")]
    struct Outer(#[source] io::Error);

    #[test]
    fn json_has_the_promised_shape_and_reads_back() {
        let error = ToolError::new(Reason::Locked, "busy").with_data("path", "a");
        let json = r#"{"type":"TRANSIENT","message":"busy","recoverable":true,"data":{"reason":"locked","path":"a"}}"#;
        assert_eq!(error.to_json(), json);
        assert_eq!(serde_json::from_str::<ToolError>(json).unwrap(), error);
        assert!(!error.with_recoverable(false).is_recoverable());
    }

    #[test]
    fn is_found_deep_in_a_chain() {
        let inner = ToolError::new(Reason::Stale, "changed");
        let outer = Outer(io::Error::other(inner.clone()));
        assert_eq!(ToolError::from_error(&outer), Some(&inner));
        assert_eq!(ToolError::wrap(&outer), inner);
    }

    #[test]
    fn a_foreign_error_becomes_internal() {
        let wrapped = ToolError::wrap(&io::Error::other("disk on fire"));
        assert_eq!(wrapped.to_string(), "[INTERNAL] disk on fire");
        assert_eq!(wrapped.reason(), Reason::Io);
    }
}
