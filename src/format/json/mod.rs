//! The two formats that are made of JSON values: the canonical request, and tool calls.

mod canonical;
mod fields;
mod likeness;
mod scan;
mod strict;

use serde_json::Value;

pub(super) use fields::{coerce, in_string, malformed, supply_path, typed};
pub(super) use likeness::{holds_an_edit, names_file_and_change, names_old_text};
pub(super) use scan::{opens, read, starts_value};

use super::{Format, call};
use crate::{Request, Result, ToolError};

/// What a JSON value comes to.
#[derive(Default)]
pub(super) struct Converted {
    pub request: Request,
    /// The `insert` edits whose line means the file as the calls before have left it.
    pub inserts_in_turn: Vec<usize>,
}

impl From<Request> for Converted {
    fn from(request: Request) -> Self {
        Self { request, inserts_in_turn: Vec::new() }
    }
}

/// What is wrong with a value, and in which item of its list of edits or calls.
pub(super) struct Problem {
    pub item: Option<usize>,
    pub error: ToolError,
}

impl From<ToolError> for Problem {
    fn from(error: ToolError) -> Self {
        Self { item: None, error }
    }
}

/// Reads `value` as `format`, or as whichever of the two it looks like.
fn convert(
    mut value: Value,
    format: Option<Format>,
    default_path: Option<&str>,
) -> Result<(Format, Converted), Problem> {
    if format != Some(Format::Json)
        && let Some(calls) = call::calls_in(&value)?
    {
        return Ok((Format::Call, call::parse(calls, default_path)?));
    }
    value.as_object_mut().map(coerce);
    match format.unwrap_or_else(|| format_of(&value)) {
        Format::Json => Ok((Format::Json, canonical::parse(value, default_path)?.into())),
        _ => Ok((Format::Call, call::parse(value, default_path)?)),
    }
}

/// The edits in `source`, if it is one JSON value that holds some.
pub(super) fn edits_in(
    source: &[u8],
    format: Option<Format>,
    default_path: Option<&str>,
) -> Option<Converted> {
    let strict::Strict(value) = serde_json::from_slice(source).ok()?;
    convert(value, format, default_path).ok().map(|(_, converted)| converted)
}

fn format_of(value: &Value) -> Format {
    let first = value.get(0).unwrap_or(value);
    let has_path =
        ["path", "file_path", "filePath"].into_iter().any(|field| first.get(field).is_some());
    let edit =
        first.get("edits").filter(|_| !has_path).and_then(|edits| edits.get(0)).unwrap_or(first);
    let is_canonical = edit.get("op").is_some() || edit.get("old").is_some();
    if is_canonical || !call::is_call(edit) { Format::Json } else { Format::Call }
}

/// Adds `later` to `request`. They land together, so they must agree on how.
pub(super) fn join(request: &mut Request, mut later: Request) -> Result<()> {
    let mut notes = std::mem::take(&mut request.notes);
    notes.append(std::mem::take(&mut later.notes));
    if request.edits.is_empty() {
        *request = later;
    } else {
        let check = [request.check, later.check]
            .into_iter()
            .max_by_key(|&check| check as u8)
            .unwrap_or_default();
        (request.check, later.check) = (check, check);
        if request.without_edits() != later.without_edits() {
            return Err(malformed(
                "its options differ from those of the edits before it; send them as separate requests",
            ));
        }
        request.edits.append(&mut later.edits);
    }
    request.notes = notes;
    Ok(())
}
