//! The library's calls by name, so that each is written once for Python, Node and wasm.
//!
//! A [`Call`] has a verb and a JSON object of arguments. What JSON cannot carry goes beside it:
//! `{"blob": 0}` in the arguments stands for the first of its blobs, and `{"handle": 0}` for the
//! first of its handles. The packages that use this crate are its only users, so it promises nothing.

mod arguments;
mod config;
mod engine;
mod files;
mod handle;
#[cfg(feature = "native")]
mod native;
mod plan;
mod reply;
mod session;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use gixedit::{Cancel, Reason, Result, ToolError};
use serde::Serialize;

use arguments::Arguments;
pub use handle::Handle;

/// The stack for a thread that runs a call: that of a main thread, which the command has.
pub const STACK_SIZE: usize = 8 << 20;

/// Takes each report of progress, as JSON. It may be called from any thread.
pub type Reporter = Arc<dyn Fn(String) + Send + Sync>;

/// One call into the library.
#[derive(Default)]
pub struct Call {
    /// What to do, such as `engine.apply`.
    pub verb: String,
    /// The arguments, as a JSON object.
    pub json: String,
    /// The bytes that the arguments refer to.
    pub blobs: Vec<Vec<u8>>,
    /// The objects that the arguments refer to.
    pub handles: Vec<Handle>,
    /// Stops the call from another thread.
    pub cancel: Cancel,
    /// Who is told how far the call has come.
    pub reporter: Option<Reporter>,
}

/// What a call gives.
#[derive(Default)]
pub struct Answer {
    /// Whether `json` is a [`ToolError`].
    pub failed: bool,
    /// The result or the error.
    pub json: String,
    /// A file's content.
    pub blob: Option<Vec<u8>>,
    /// An object that the call made.
    pub handle: Option<Handle>,
}

impl Call {
    /// Runs the call on this thread. A panic becomes an error with the reason `bug`.
    pub fn run(self) -> Answer {
        guarded(|| {
            let verb = self.verb.clone();
            dispatch(&verb, Arguments::new(self)?)
        })
    }
}

fn guarded(work: impl FnOnce() -> Result<Answer>) -> Answer {
    // A panic's words may quote a sensitive file, so they go to standard error alone.
    let bug = |_| Err(ToolError::new(Reason::Bug, "a bug in gixedit; see standard error"));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(bug).unwrap_or_else(Answer::from)
}

fn dispatch(verb: &str, arguments: Arguments) -> Result<Answer> {
    match verb.split_once('.').unwrap_or_default() {
        ("engine", verb) => engine::call(verb, arguments),
        ("files", verb) => files::call(verb, arguments),
        ("open", verb) => config::open(verb, arguments),
        ("plan", verb) => plan::call(verb, arguments),
        ("reply", verb) => reply::call(verb, arguments),
        ("session", verb) => session::call(verb, arguments),
        _ => Err(unsupported(verb)),
    }
}

impl Answer {
    fn of(result: impl Serialize) -> Result<Self> {
        let json = serde_json::to_string(&result).map_err(|error| ToolError::wrap(&error))?;
        Ok(Self { json, ..Self::default() })
    }

    fn bytes(blob: Option<impl Into<Vec<u8>>>) -> Result<Self> {
        Ok(Self { blob: blob.map(Into::into), ..Self::of(())? })
    }

    fn object(object: impl Send + Sync + 'static, summary: impl Serialize) -> Result<Self> {
        Ok(Self { handle: Some(Handle::new(object)), ..Self::of(summary)? })
    }
}

impl From<ToolError> for Answer {
    fn from(error: ToolError) -> Self {
        Self { failed: true, json: error.to_json(), ..Self::default() }
    }
}

fn malformed(message: impl Into<String>) -> ToolError {
    ToolError::new(Reason::Malformed, message)
}

fn unsupported(verb: &str) -> ToolError {
    ToolError::new(Reason::Unsupported, format!("this build of gixedit has no `{verb}`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reason(answer: &Answer) -> Reason {
        assert!(answer.failed);
        serde_json::from_str::<ToolError>(&answer.json).unwrap().reason()
    }

    #[test]
    fn a_panic_is_an_error_that_does_not_quote_it() {
        let answer = guarded(|| panic!("secret"));
        assert_eq!(reason(&answer), Reason::Bug);
        assert!(!answer.json.contains("secret"));
    }

    #[test]
    fn a_broken_call_is_refused() {
        for (verb, json, wanted) in [
            ("nothing", "{}", Reason::Unsupported),
            ("reply.parse", "[", Reason::Malformed),
            ("reply.parse", r#"{"reply": {"blob": 3}}"#, Reason::Malformed),
            ("engine.undo", r#"{"engine": {"handle": 0}}"#, Reason::Malformed),
        ] {
            let call = Call { verb: verb.into(), json: json.into(), ..Call::default() };
            assert_eq!(reason(&call.run()), wanted, "{verb} {json}");
        }
    }
}
