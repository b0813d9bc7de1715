//! Reads a JSON value in a reply, and tells an edit from a quotation or a sample.

use std::collections::HashMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::likeness::{self, Likeness};
use super::strict::Strict;
use super::{Problem, convert};
use crate::format::input::{Input, fault};
use crate::format::markup::Language;
use crate::format::reader::{Aside, Context, Kind, Parsed, Span};
use crate::format::{Format, call, label};
use crate::{Edit, Reason, Result, ToolError};

/// Whether an object, or a list of objects, starts with `text`, a part of a line.
pub(in crate::format) fn starts_value(input: &Input<'_>, text: &[u8]) -> bool {
    let after = input.text[input.range_of(text).start + 1..].trim_ascii_start();
    if after.is_empty() {
        input.touch_end();
    }
    matches!((text[0], after), (b'{', [b'"', ..] | []) | (b'[', [b'{', ..]))
}

pub(in crate::format) fn opens(context: &Context<'_>) -> bool {
    matches!(context.rest[0], b'{' | b'[')
        && !context.options.is_argument
        && (starts_value(context.input, context.rest)
            || (context.rest[0] == b'{' && is_first(context)))
}

/// Whether nothing but blanks stands before the cursor.
fn is_first(context: &Context<'_>) -> bool {
    context.state.above.is_empty() && context.state.format.is_none()
}

pub(in crate::format) fn read(context: &Context<'_>) -> Result<Span> {
    let input = context.input;
    let text = &input.text[input.range_of(context.rest).start..];
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<Strict>();
    match values.next() {
        Some(Ok(Strict(value))) => valid(context, &text[..values.byte_offset()], value),
        Some(Err(error)) => broken(context, text, &error),
        None => Ok(context.whole_line(Kind::Skipped)),
    }
}

/// A span that takes `source`, which starts at the cursor.
fn span(input: &Input<'_>, source: &[u8], kind: Kind) -> Span {
    let last_line = input.position_at(input.range_of(source).end - 1).line;
    Span { kind, next: input.after(last_line, source) }
}

fn valid(context: &Context<'_>, source: &[u8], value: Value) -> Result<Span> {
    let (input, range) = (context.input, context.input.range_of(source));
    let is_all_there_is = || {
        let is_last = input.text[range.end..].trim_ascii_start().is_empty();
        is_last.then(|| input.touch_end()).is_some()
    };
    let likeness = match likeness::of(&value) {
        Likeness::Unlike if is_first(context) && is_all_there_is() => Likeness::Possible,
        Likeness::Unlike => return Ok(span(input, source, Kind::Prose(range))),
        likeness => likeness,
    };
    let after = &input.text[range.end..];
    let after = &after[..after.len().min(64)];
    let after = after.split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii();
    if is_quoted(context, after) {
        let ends_line = after.is_empty() && context.state.fences.listing().is_none();
        let is_edit = likeness == Likeness::Clear;
        let kind = if is_edit {
            Kind::Aside(Aside::Quoted { ends_line }, range)
        } else {
            Kind::Prose(range)
        };
        return Ok(span(input, source, kind));
    }
    let kind = match convert(value, context.options.format, context.options.default_path.as_deref())
    {
        Ok((format, converted))
            if likeness == Likeness::Clear || !converted.request.edits.is_empty() =>
        {
            if format == Format::Call {
                check_is_no_addition(
                    context,
                    &input.text[..range.start],
                    &converted.request.edits,
                )?;
            }
            Kind::Edit(Parsed::Json(format, Box::new(converted)))
        }
        Ok(_) => Kind::Prose(range),
        Err(problem) => refusal(context, likeness, locate(input, source, problem), source)?,
    };
    Ok(span(input, source, kind))
}

/// Refuses to overwrite a file for a tool, named in the text `before`, that only adds to it.
fn check_is_no_addition(context: &Context<'_>, before: &[u8], edits: &[Edit]) -> Result<()> {
    let overwrites = edits.iter().any(|edit| matches!(edit, Edit::Write { .. }));
    match overwrites.then(|| call::adding_tool(before)).flatten() {
        Some(tool) => Err(fault(
            context.line,
            format_args!(
                "{tool:?} is not a known editing tool, and these arguments would overwrite the file; send an `append` or `insert` edit"
            ),
        )),
        None => Ok(()),
    }
}

/// Refuses what is clearly an edit, and leaves a possible one to be judged with the whole reply.
fn refusal(
    context: &Context<'_>,
    likeness: Likeness,
    error: ToolError,
    source: &[u8],
) -> Result<Kind> {
    let listed = context.state.fences.innermost().filter(|fence| fence.edit.is_none());
    let is_json_file = listed
        .and_then(|fence| label::of_listing(context, fence))
        .is_some_and(|path| path.contains(".json"));
    if likeness == Likeness::Clear && !is_json_file {
        return Err(error);
    }
    Ok(Kind::Aside(Aside::Invalid(error), context.input.range_of(source)))
}

/// Whether the value at the cursor, with `after` on its last line, is part of a sentence or of code.
fn is_quoted(context: &Context<'_>, after: &[u8]) -> bool {
    if matches!(
        context.state.fences.listing(),
        Some(Language::Code | Language::Shell | Language::Diff)
    ) {
        return true;
    }
    let before = context.text_before().unwrap_or_default();
    let before = before[before.len().saturating_sub(128)..].trim_ascii();
    let before =
        before.strip_suffix(b"`").or(before.strip_suffix(b"**")).unwrap_or(before).trim_ascii_end();
    let after = after.strip_prefix(b"`").unwrap_or(after).trim_ascii_start();
    let goes_on = matches!(after, [b'a'..=b'z', ..] | [b',', b' ', b'a'..=b'z', ..]);
    let is_introduced = matches!(before, [.., b':' | b'.' | b'!' | b'>' | b']'])
        && !before.ends_with(b"e.g.")
        || before.ends_with("：".as_bytes());
    // One word is a list mark, or the name of a tool as in `Edit({...})`.
    let is_one_word = !before.contains(&b' ')
        && before.is_ascii()
        && !after.first().is_some_and(|&next| next == b'.' || next.is_ascii_alphanumeric());
    goes_on || !(before.is_empty() || is_introduced || is_one_word)
}

fn broken(context: &Context<'_>, text: &[u8], error: &serde_json::Error) -> Result<Span> {
    let input = context.input;
    let error_line = context.line + error.line().saturating_sub(1);
    if error.is_eof() || !input.has(error_line) {
        input.touch_end();
    }
    let start = input.range_of(text).start;
    // The line on which it breaks may be the start of something else.
    let stop = match error.line() {
        _ if error.is_eof() => text.len(),
        ..=1 => error.column().max(1),
        _ => input.start_of(error_line).offset - start,
    };
    let source = text[..stop.min(text.len())].trim_ascii_end();
    let mut seen = &text[..text.len().min(stop + 256)];
    if let Some(line_end) = memchr::memchr(b'\n', &seen[stop.min(seen.len())..]) {
        seen = &seen[..stop + line_end];
    }
    let is_quoted = is_quoted(context, b"");
    let likeness = match likeness::of_broken(seen) {
        _ if error.is_eof() && (!is_quoted || source.len() > 1) => Likeness::Clear,
        _ if is_quoted => Likeness::Unlike,
        Likeness::Unlike if is_first(context) => Likeness::Possible,
        likeness => likeness,
    };
    let kind = match likeness {
        Likeness::Unlike => Kind::Prose(input.range_of(source)),
        _ => refusal(context, likeness, syntax_error(error_line, error), source)?,
    };
    Ok(span(input, source, kind))
}

fn syntax_error(line: usize, error: &serde_json::Error) -> ToolError {
    let full = error.to_string();
    let cause = full.rsplit_once(" at line ").map_or(full.as_str(), |(cause, _)| cause);
    let what = if error.is_eof() { "cut off" } else { "broken" };
    fault(line, format_args!("the JSON is {what} at column {}: {cause}", error.column()))
}

/// Gives a problem its line: that of the field which it names, else of its item, else of the value.
fn locate(input: &Input<'_>, source: &[u8], Problem { item, error }: Problem) -> ToolError {
    if error.reason() != Reason::Malformed {
        return error;
    }
    let fields = serde_json::from_slice::<HashMap<String, &RawValue>>(source).ok();
    let list = fields.as_ref().and_then(|fields| fields.get("edits"));
    let list = list.map_or(source, |edits| edits.get().as_bytes());
    let items = serde_json::from_slice::<Vec<&RawValue>>(list).unwrap_or_default();
    let culprit =
        item.and_then(|item| items.get(item)).map_or(source, |item| item.get().as_bytes());
    let field = error.message().split('`').nth(1).map(|field| format!("\"{field}\""));
    let within =
        field.and_then(|field| memchr::memmem::find(culprit, field.as_bytes())).unwrap_or(0);
    let located =
        fault(input.position_at(input.range_of(culprit).start + within).line, error.message());
    item.into_iter().fold(located, |error, item| error.with_edit(item))
}
