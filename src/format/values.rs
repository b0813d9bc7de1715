//! Finds the JSON values in a reply, for the two formats that are made of them.

use std::collections::HashMap;
use std::fmt;

use serde::de::{self, DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::input::{Input, fault};
use super::{Format, call, json};
use crate::text::lines::Lines;
use crate::{Request, Result, ToolError};

/// Fields of which one is enough to make an object an edit, and those that need a `path` as well.
const TELLING_FIELDS: [&str; 6] =
    ["op", "edits", "file_path", "operation", "old_string", "line_edits"];
const FIELDS_BESIDE_PATH: [&str; 8] =
    ["command", "content", "diff", "search", "insert_lines", "old", "new", "type"];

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

/// A JSON value that is meant as edits.
struct Found<'a> {
    offset: usize,
    source: &'a [u8],
    value: Value,
}

/// Reads every value that holds edits, as `format` or as whichever of the two it looks like.
pub(super) fn parse(input: &Input<'_>, format: Option<Format>) -> Result<Request> {
    let mut merged: Option<Request> = None;
    let mut from = 0;
    while let Some(Found { offset, source, value }) = next(input, from, input.text.len(), true)? {
        from = offset + source.len();
        let parse = if format.unwrap_or(format_of(&value)) == Format::Json {
            json::parse
        } else {
            call::parse
        };
        let request = parse(value, input.default_path).and_then(|request| match merged.take() {
            Some(earlier) => Ok(join(earlier, request)?),
            None => Ok(request),
        });
        merged = Some(request.map_err(|problem| locate(input, offset, source, problem))?);
    }
    Ok(merged.unwrap_or_default())
}

/// The format of a JSON edit that starts a line before `end`. One inside a sentence is prose.
pub(super) fn first_above(input: &Input<'_>, end: usize) -> Result<Option<Format>> {
    let (lines, mut from) = (Lines::at_lf(input.text), 0);
    while let Some(found) = next(input, from, end, false)? {
        if input.text[lines.line_start(found.offset)..found.offset].trim_ascii().is_empty() {
            return Ok(Some(format_of(&found.value)));
        }
        from = lines.forward(found.offset + found.source.len(), 1);
    }
    Ok(None)
}

/// Two requests as one. They land together, so they must agree on how.
pub(super) fn join(mut first: Request, mut second: Request) -> Result<Request> {
    let check = [first.check, second.check]
        .into_iter()
        .max_by_key(|&check| check as u8)
        .unwrap_or_default();
    (first.check, second.check) = (check, check);
    if first.without_edits() != second.without_edits() {
        return Err(malformed(
            "its options differ from those of the edits before it; send them as separate requests",
        ));
    }
    first.edits.append(&mut second.edits);
    Ok(first)
}

/// The next value that starts between `from` and `end` and is meant as edits.
///
/// Broken JSON is an error if the input starts with it or, with `is_strict`, if it names an edit's
/// fields.
fn next<'a>(
    input: &Input<'a>,
    mut from: usize,
    end: usize,
    is_strict: bool,
) -> Result<Option<Found<'a>>> {
    let text = input.text;
    let first_byte = text.len() - text.trim_ascii_start().len();
    while let Some(found) = text.get(from..end).and_then(|rest| memchr::memchr2(b'{', b'[', rest)) {
        let offset = from + found;
        from = offset + 1;
        let opens = matches!(
            (text[offset], text[from..].trim_ascii_start()),
            (b'{', [b'"', ..] | []) | (b'[', [b'{', ..])
        );
        if !(opens || (offset == first_byte && text[offset] == b'{' && is_strict)) {
            continue;
        }
        let mut stream =
            serde_json::Deserializer::from_slice(&text[offset..]).into_iter::<Strict>();
        match stream.next() {
            Some(Ok(Strict(value))) => {
                from = offset + stream.byte_offset();
                let is_all_there_is = offset == first_byte && text[from..].trim_ascii().is_empty();
                if holds_edits(&value) || is_all_there_is {
                    return Ok(Some(Found { offset, source: &text[offset..from], value }));
                }
            }
            Some(Err(error)) => {
                let line_start = Lines::at_lf(text).forward(offset, error.line().saturating_sub(1));
                from = from.max(line_start + error.column()).min(text.len());
                let names_a_field = || {
                    let mut quoted =
                        TELLING_FIELDS.iter().chain(&["path"]).map(|field| format!("\"{field}\""));
                    quoted.any(|field| {
                        memchr::memmem::find(&text[offset..from], field.as_bytes()).is_some()
                    })
                };
                if (offset == first_byte && is_strict)
                    || ((offset == first_byte || is_strict) && names_a_field())
                {
                    return Err(syntax_error(line_of(input, offset), &error));
                }
            }
            None => {}
        }
    }
    Ok(None)
}

fn syntax_error(first_line: usize, error: &serde_json::Error) -> ToolError {
    let full = error.to_string();
    let cause = full.rsplit_once(" at line ").map_or(full.as_str(), |(cause, _)| cause);
    let what = if error.is_eof() { "cut off" } else { "broken" };
    fault(
        first_line + error.line().saturating_sub(1),
        format_args!("the JSON is {what} at column {}: {cause}", error.column()),
    )
}

fn line_of(input: &Input<'_>, offset: usize) -> usize {
    Lines::at_lf(input.text).count_ends(0..offset)
}

fn holds_edits(value: &Value) -> bool {
    let has = |field: &&str| value.get(field).is_some();
    match value {
        Value::Array(items) => items.iter().any(|item| item.is_object() && holds_edits(item)),
        _ => TELLING_FIELDS.iter().any(has) || (has(&"path") && FIELDS_BESIDE_PATH.iter().any(has)),
    }
}

fn format_of(value: &Value) -> Format {
    let has = |field| value.get(0).unwrap_or(value).get(field).is_some();
    let is_call =
        ["path", "file_path", "operation", "old_string", "line_edits"].into_iter().any(has);
    if is_call && !has("op") && !has("old") { Format::Call } else { Format::Json }
}

/// Gives a problem its line: that of the field which it names, else of its item, else of the value.
fn locate(
    input: &Input<'_>,
    offset: usize,
    source: &[u8],
    Problem { item, error }: Problem,
) -> ToolError {
    if error.reason() != crate::Reason::Malformed {
        return error;
    }
    let fields = serde_json::from_slice::<HashMap<String, &RawValue>>(source).ok();
    let list = fields
        .as_ref()
        .and_then(|fields| fields.get("edits"))
        .map_or(source, |edits| edits.get().as_bytes());
    let items = serde_json::from_slice::<Vec<&RawValue>>(list).unwrap_or_default();
    let culprit =
        item.and_then(|item| items.get(item)).map_or(source, |item| item.get().as_bytes());
    let field = error.message().split('`').nth(1).map(|field| format!("\"{field}\""));
    let within =
        field.and_then(|field| memchr::memmem::find(culprit, field.as_bytes())).unwrap_or(0);
    let at = offset + (culprit.as_ptr().addr() - source.as_ptr().addr()) + within;
    let located = fault(line_of(input, at), error.message());
    item.into_iter().fold(located, |error, item| error.with_data("edit", item))
}

pub(super) fn malformed(problem: impl fmt::Display) -> ToolError {
    ToolError::new(crate::Reason::Malformed, problem.to_string())
}

/// Reads `value` as a `T`. A wrong type is reported with the name of its field.
pub(super) fn typed<T: DeserializeOwned>(value: &Value) -> Result<T> {
    let problem_of = |value: &Value| T::deserialize(value).err().map(|error| error.to_string());
    T::deserialize(value).map_err(|error| {
        let problem = error.to_string();
        let fields =
            value.as_object().filter(|fields| problem.starts_with("invalid") && fields.len() <= 16);
        let is_culprit = |field: &&String| {
            let others = fields.into_iter().flatten().filter(|(other, _)| other != field);
            problem_of(&others.map(|(key, value)| (key.clone(), value.clone())).collect()).as_ref()
                != Some(&problem)
        };
        match fields.into_iter().flat_map(Map::keys).filter(|field| *field != "op").find(is_culprit)
        {
            Some(field) => malformed(format_args!(
                "`{field}` has an {}",
                problem.replace("usize", "a whole number")
            )),
            None => malformed(problem),
        }
    })
}

/// Adds `path` to an object that lacks the `field` for it.
pub(super) fn supply_path(value: &mut Value, field: &str, path: Option<&str>) {
    if let Some((fields, path)) = value.as_object_mut().zip(path) {
        fields.entry(field).or_insert_with(|| path.into());
    }
}

/// A value in which no object has a field twice, which would lose one silently. Null fields are
/// dropped.
struct Strict(Value);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StrictVisitor).map(Self)
    }
}

struct StrictVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),+) => {$(
        fn $method<E: de::Error>(self, scalar: $type) -> Result<Value, E> {
            Ok(scalar.into())
        }
    )+};
}

impl<'de> Visitor<'de> for StrictVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    visit_scalars!(visit_bool: bool, visit_str: &str);
    visit_scalars!(visit_i64: i64, visit_u64: u64, visit_f64: f64);

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .map(|item| item.map(|Strict(value)| value))
            .collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some((field, Strict(value))) = entries.next_entry::<String, Strict>()? {
            if fields.contains_key(&field) {
                return Err(de::Error::custom(format_args!("the field `{field}` is there twice")));
            }
            if !value.is_null() {
                fields.insert(field, value);
            }
        }
        Ok(fields.into())
    }
}
