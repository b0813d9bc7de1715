//! The one error type of the library, the command line and the server.

mod advice;
mod details;
mod json;
mod reason;

use std::error::Error;
use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use advice::Advice;
pub use details::{Details, Nearest, Suggestion};
use json::Json;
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
/// assert_eq!(error.details().path.as_deref(), Some("a.py"));
/// assert_eq!(ToolError::wrap(&error), error);
/// ```
#[derive(Clone, Debug)]
pub struct ToolError(Box<Body>);

#[derive(Clone, Debug)]
struct Body {
    reason: Reason,
    message: String,
    recoverable: bool,
    details: Details,
    /// It is only ever read, so a panic cannot leave it half changed.
    source: Option<Arc<AssertUnwindSafe<Box<dyn Error + Send + Sync>>>>,
}

impl std::fmt::Display for ToolError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "[{}] {}", self.error_type(), self.0.message)
    }
}

impl Error for ToolError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&*self.0.source.as_ref()?.0)
    }
}

/// Errors are equal if their JSON is.
impl PartialEq for ToolError {
    fn eq(&self, other: &Self) -> bool {
        Json::of(self) == Json::of(other)
    }
}

impl ToolError {
    /// An error for `reason`, recoverable only if that is transient.
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        let (details, source) = Default::default();
        let recoverable = reason.error_type() == ErrorType::Transient;
        let message = json::clipped(message.into());
        Self(Box::new(Body { reason, message, recoverable, details, source }))
    }

    /// Says whether the same request may succeed later.
    #[must_use]
    pub fn with_recoverable(mut self, recoverable: bool) -> Self {
        self.0.recoverable = recoverable;
        self
    }

    /// Sets one field of `data`, other than `reason`. In JSON, long values are cut to fit.
    #[must_use]
    pub fn with_data(mut self, key: &str, value: impl Serialize) -> Self {
        if key != "reason" {
            self.0.details.set(key, serde_json::to_value(value).unwrap_or_default());
        }
        self
    }

    /// Keeps the error that caused this one, as its [`source`](Error::source). JSON leaves it out.
    #[must_use]
    pub fn with_source(mut self, source: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        self.0.source = Some(Arc::new(AssertUnwindSafe(source.into())));
        self
    }

    /// Puts the message's [`Advice`] in a front end's own words, if `words` has some for it.
    ///
    /// ```
    /// use gixedit::{Advice, Engine};
    ///
    /// let error = Engine::in_memory([("f", "")])?.undo(Some("0123")).unwrap_err();
    /// let error = error.reworded(|advice| (advice == Advice::ReadTheLog).then_some("see History"));
    /// assert!(error.message().ends_with("; see History"));
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    #[must_use]
    pub fn reworded<'a>(mut self, words: impl Fn(Advice) -> Option<&'a str>) -> Self {
        self.0.message = json::clipped(Advice::reword(&self.0.message, words));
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
        self.0.reason.error_type()
    }

    /// The exact cause.
    pub fn reason(&self) -> Reason {
        self.0.reason
    }

    /// What went wrong and what to do about it, in words.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Whether the same request may succeed later.
    pub fn is_recoverable(&self) -> bool {
        self.0.recoverable
    }

    /// The fields of `data`, with their types.
    pub fn details(&self) -> &Details {
        &self.0.details
    }

    /// One field of `data` as the JSON has it, if it is there and is a `T`.
    pub fn data<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(Json::of(self).data.details.get(key)?).ok()
    }

    /// The passage that a missed edit most likely meant.
    pub fn nearest(&self) -> Option<Nearest> {
        self.data("nearest")
    }

    /// A fault in the input, at its `line`.
    pub(crate) fn malformed_at(line: usize, problem: impl std::fmt::Display) -> Self {
        Self::new(Reason::Malformed, format!("line {line} of the input: {problem}")).with_line(line)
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
        // An `io::Error` cannot be cloned.
        let copy = || io::Error::new(error.kind(), error.to_string());
        let source = error.raw_os_error().map_or_else(copy, io::Error::from_raw_os_error);
        Self::new(reason, format!("cannot {doing}: {error}")).with_source(source)
    }

    /// The same error for another reason, with another message.
    pub(crate) fn recast(self, reason: Reason, message: impl Into<String>) -> Self {
        let Body { details, source, .. } = *self.0;
        Self(Box::new(Body { details, source, ..*Self::new(reason, message).0 }))
    }

    /// Adds `more` to the end of the message.
    #[cfg(feature = "tools")]
    pub(crate) fn amended(mut self, more: impl std::fmt::Display) -> Self {
        self.0.message = json::clipped(format!("{}{more}", self.0.message));
        self
    }

    /// Names the file that the error is about, in the message and in `data`.
    pub(crate) fn about(mut self, path: impl std::fmt::Display) -> Self {
        self.0.message = json::clipped(format!("{path}: {}", self.0.message));
        self.with_path(path.to_string())
    }

    /// Sets the path unless a layer that knew better already has.
    pub(crate) fn or_path(self, path: &str) -> Self {
        if self.0.details.path.is_some() { self } else { self.with_path(path) }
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
    fn a_failure_of_the_system_is_the_source() {
        let error = ToolError::io("write", &io::Error::from_raw_os_error(13));
        let source = error.source().and_then(|source| source.downcast_ref::<io::Error>());
        assert_eq!(source.and_then(io::Error::raw_os_error), Some(13));
    }

    #[test]
    fn a_foreign_error_becomes_internal() {
        let wrapped = ToolError::wrap(&io::Error::other("disk on fire"));
        assert_eq!(wrapped.to_string(), "[INTERNAL] disk on fire");
        assert_eq!(wrapped.reason(), Reason::Io);
    }
}
