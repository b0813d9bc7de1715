//! From a model's reply to a [`Request`]. Each format is a pure function that never reads a file.

mod blocks;
mod call;
mod diff;
mod input;
mod json;
mod patch;
mod values;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use call::SafeEditFile;

use crate::request::from_json_name;
use crate::{Limits, Request, Result};
use input::{Input, fault, mixed_formats};

/// A way of writing edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// The canonical request, a list of edits, or one edit.
    Json,
    /// The arguments of a well-known editing tool's call, or a list of them.
    Call,
    /// SEARCH/REPLACE blocks.
    Blocks,
    /// The `*** Begin Patch` envelope.
    Patch,
    /// A unified diff.
    Diff,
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
    format: Option<Format>,
    path: Option<String>,
    limits: Limits,
}

impl Parser {
    /// Detects the format, has no default path, and keeps the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads this format only. Edits in any other are taken as prose.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// The file for edits that name none.
    pub fn path(self, path: impl Into<String>) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    /// The sizes past which the answer is `too_large`.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Reads a reply. One with no edit in it, or cut off inside one, is `malformed`.
    pub fn parse(&self, reply: impl AsRef<[u8]>) -> Result<Request> {
        self.limits.check_request_size(reply.as_ref().len())?;
        let text = input::normalise(reply.as_ref())?;
        let mut input = Input::new(&text, self.path.as_deref());
        input.is_detected = self.format.is_none();
        let request = match self.format.map_or_else(|| detect(&input), |format| Ok(Some(format)))? {
            Some(Format::Blocks) => blocks::parse(&input)?,
            Some(Format::Patch) => patch::parse(&input)?,
            Some(Format::Diff) => diff::parse(input)?,
            json_or_call => values::parse(&input, json_or_call)?,
        };
        if request.edits.is_empty() {
            let wanted = self.format.map_or_else(
                || {
                    "JSON edits, a tool call's arguments, SEARCH/REPLACE blocks, a `*** Begin \
                     Patch` envelope or a unified diff"
                        .to_owned()
                },
                |format| format!("an edit in the `{format}` format"),
            );
            return Err(fault(0, format_args!("there is no edit from here on; send {wanted}")));
        }
        request.validate(&self.limits)?;
        Ok(request)
    }
}

/// The format whose edit starts at this line, for those that are made of lines.
fn opening_at(input: &Input<'_>, index: usize) -> Option<Format> {
    let blocks = blocks::opens(input, index).then_some(Format::Blocks);
    blocks
        .or_else(|| patch::opens(input, index).then_some(Format::Patch))
        .or_else(|| diff::opens(input, index).then_some(Format::Diff))
}

/// Whatever opens first decides, since anything that it quotes comes later. JSON is `None`: its
/// strings have no lines, so no marker can stand inside it.
fn detect(input: &Input<'_>) -> Result<Option<Format>> {
    let first = (0..input.len()).find_map(|index| Some((index, opening_at(input, index)?)));
    let Some((index, format)) = first else { return Ok(None) };
    match values::first_above(input, input.offset(index))? {
        Some(earlier) => Err(mixed_formats(index, earlier, format)),
        None => Ok(Some(format)),
    }
}
