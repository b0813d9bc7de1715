//! What a tool answers, and the limit on its size.

use serde::Serialize;
use serde_json::Value;

use super::render::MAX_CHARS;
use crate::{Result, ToolError};

/// How many bytes of JSON a result's text may have, and its structured form too. Both together
/// leave room for a message's envelope within 1 MB.
pub(super) const MAX_BYTES: usize = 490_000;
const CLIPPED: &str = "this result was too long, so it is clipped; ask for less to see the rest";

/// A tool's answer. A client may show its model either form, so each holds all that it must know.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Output {
    /// What to show the model, whether or not the call succeeded.
    pub text: String,
    /// For a success in [`Toolset::Full`](super::Toolset::Full), the same as JSON.
    pub structured: Option<Value>,
    /// Why the call failed, if it did.
    pub error: Option<ToolError>,
}

/// A failure whose text is the error's JSON.
impl From<ToolError> for Output {
    fn from(error: ToolError) -> Self {
        Self { text: error.to_json(), structured: None, error: Some(error) }
    }
}

impl Output {
    pub(super) fn new(text: String, warnings: &[String], json: &impl Serialize) -> Result<Self> {
        let structured = serde_json::to_value(json).map_err(|error| ToolError::wrap(&error))?;
        Ok(Self { structured: Some(structured), ..Self::plain(text, warnings) })
    }

    pub(super) fn plain(mut text: String, warnings: &[String]) -> Self {
        text.extend(warnings.iter().map(|warning| format!("\nWarning: {warning}")));
        Self { text, structured: None, error: None }
    }

    /// Drops the structured form, and cuts a text that no paging has kept within [`MAX_CHARS`].
    pub(super) fn into_text_only(mut self) -> Self {
        if self.text.chars().nth(MAX_CHARS).is_some() {
            self.text = self.text.chars().take(MAX_CHARS - 2 * CLIPPED.len()).collect();
            self.text += &format!("…\nWarning: {CLIPPED}");
        }
        Self { structured: None, ..self }
    }

    /// Cuts each form down to [`MAX_BYTES`], and says so in it.
    pub(super) fn clipped(mut self) -> Self {
        if text_size(&self.text) > MAX_BYTES {
            cut_text(&mut self.text, MAX_BYTES);
            self.text += &format!("\nWarning: {CLIPPED}");
        }
        if let Some(json) = self.structured.as_mut().filter(|json| size(json) > MAX_BYTES) {
            cut(json, MAX_BYTES);
            match &mut json["warnings"] {
                Value::Array(warnings) => warnings.push(CLIPPED.into()),
                absent => *absent = [CLIPPED].into(),
            }
        }
        self
    }
}

/// At least as many bytes as JSON needs for `byte`.
fn escaped_size(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..b' ' => 6,
        _ => 1,
    }
}

pub(super) fn text_size(text: &str) -> usize {
    text.bytes().map(escaped_size).sum()
}

/// At least as many bytes as `value` has in JSON, with a comma after it.
fn size(value: &Value) -> usize {
    3 + match value {
        Value::String(text) => text_size(text),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(fields) => fields.iter().map(|(key, it)| key.len() + 3 + size(it)).sum(),
        _ => 20,
    }
}

/// How many of the first `sizes` add up to no more than `room`.
pub(super) fn fitting(sizes: impl Iterator<Item = usize>, mut room: usize) -> usize {
    sizes.take_while(|&size| room.checked_sub(size).map(|left| room = left).is_some()).count()
}

fn cut_text(text: &mut String, room: usize) {
    text.truncate(text.floor_char_boundary(fitting(text.bytes().map(escaped_size), room)));
    text.push('…');
}

/// Shortens texts and lists to fit `room`. An object's small fields stay whole, and its large ones
/// share what is left.
fn cut(value: &mut Value, mut room: usize) {
    match value {
        _ if size(value) <= room => {}
        Value::String(text) => cut_text(text, room),
        Value::Array(items) => items.truncate(fitting(items.iter().map(size), room)),
        Value::Object(fields) => {
            let mut fields = Vec::from_iter(fields.values_mut());
            fields.sort_by_cached_key(|field| size(field));
            for (left, field) in (1..=fields.len()).rev().zip(fields) {
                cut(field, room / left);
                room = room.saturating_sub(size(field));
            }
        }
        _ => {}
    }
}

/// "1 file" or "2 files".
pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The operations that an undo reversed.
pub(super) fn undone(receipt: &crate::Receipt) -> String {
    let newest = receipt.undoes.clone().unwrap_or_default();
    match receipt.also_undoes.len() {
        0 => newest,
        more => format!("{newest} and {more} more"),
    }
}

/// Escapes what someone else wrote, so that it cannot pass for another line.
pub(super) fn on_one_line(text: &str) -> String {
    let is_unsafe = |c: char| {
        (c.is_control() && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars()
        .map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}
