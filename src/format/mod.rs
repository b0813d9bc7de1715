//! From a model's reply to a [`Request`]. Nothing here reads a file.
//!
//! The [`reader`] splits a reply into spans in one pass, and asks the formats in the [`table`]
//! which spans are edits. It keeps one law: whatever looks like an edit is applied, or refuses the
//! whole request, and an edit goes only to a file that the reply clearly names for it.

mod blocks;
mod call;
mod diff;
mod encoding;
mod hunk_header;
mod input;
mod instructions;
mod json;
mod label;
mod markup;
mod patch;
mod reader;
mod shell;
mod stray;
mod stream;
mod table;
mod whole;
mod xml;

pub(crate) use input::is_one_of;
use std::fmt;

use serde::{Deserialize, Serialize};

pub use call::SafeEditFile;
pub use stream::{Partial, PendingEdit, Stream};

use crate::request::from_json_name;
use crate::{Limits, Request, Result};
use reader::{Options, Reader};

/// A way of writing edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// The canonical request, a list of edits, or one edit.
    Json,
    /// The arguments of a well-known editing tool's call, or a list of them.
    Call,
    /// SEARCH/REPLACE blocks, and the XML tool calls of Cline and Roo.
    Blocks,
    /// The `*** Begin Patch` envelope.
    Patch,
    /// A unified diff.
    Diff,
    /// Whole files in labelled fences. It is never detected, since a listing may only illustrate.
    Whole,
}

from_json_name!(Format);

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Request {
    /// Reads a model's reply in any [`Format`], with or without prose and fences around the edits.
    ///
    /// ```
    /// use gixedit::{Replace, Request};
    ///
    /// let reply = "Raise it:\n\na.py\n<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE\n";
    /// let edit = Replace::new("a.py", "x = 1\n", "x = 2\n").whole_lines();
    /// assert_eq!(Request::parse(reply)?, edit.into());
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn parse(reply: impl AsRef<[u8]>) -> Result<Self> {
        Parser::new().parse(reply)
    }
}

/// [`Request::parse`] with options.
///
/// ```
/// use gixedit::{Format, Parser};
///
/// let request = Parser::new().format(Format::Diff).path("a.py").parse("@@ -1 +1 @@\n-x\n+y\n")?;
/// assert_eq!(request.edits[0].path(), "a.py");
/// # Ok::<(), gixedit::ToolError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Parser {
    options: Options,
    limits: Limits,
}

impl Parser {
    /// Detects the format, has no default path, and keeps the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads this format only. Edits in any other are taken as prose.
    pub fn format(mut self, format: Format) -> Self {
        self.options.format = Some(format);
        self
    }

    /// The file for edits that name none.
    pub fn path(mut self, path: impl Into<String>) -> Self {
        self.options.default_path = Some(path.into());
        self
    }

    /// The sizes past which the answer is `too_large`.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Reads a reply. One with no edit in it, or cut off inside one, is `malformed`.
    ///
    /// So is one with anything that looks like an edit and cannot be read as one.
    pub fn parse(&self, reply: impl AsRef<[u8]>) -> Result<Request> {
        self.limits.check_request_size(reply.as_ref().len())?;
        let text = encoding::normalise(reply.as_ref())?;
        self.checked(Reader::new(self.options.clone()).finish(&text))
    }

    /// Starts to read a reply that is still being written.
    pub fn stream(&self) -> Stream {
        Stream::new(self.clone())
    }

    fn checked(&self, request: Result<Request>) -> Result<Request> {
        request.and_then(|request| request.validate(&self.limits).map(|()| request))
    }
}
