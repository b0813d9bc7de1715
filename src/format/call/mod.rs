//! The `call` format: the arguments of the editing tools that models were trained on.

mod arguments;
mod envelope;
mod line_counting;
mod python_regex;
mod safe_edit_file;
mod shapes;

use serde_json::{Map, Value};

pub(super) use line_counting::LineCounting;
pub use safe_edit_file::SafeEditFile;

use super::input::{Body, LineEnds, Position};
use super::json::{Converted, Problem, coerce, join, malformed, supply_path, typed};
use super::patch;
use super::reader::{Options, Reader};
use crate::{Edit, Replace, Request, Result, ToolError};
use arguments::Arguments;
use shapes::{
    ALL, Action, CLINE_TEXT, CONTENT, COUNT, DIFF, DRY_RUN, INSERTED, LINE, LIST, MOVE_TO, NEW,
    OLD, PATCH, PATH, REMARKS,
};

/// How deep lists and envelopes may nest.
const MAX_DEPTH: usize = 6;

/// What a string in a call is, for a host that shows the call while it is being written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Path,
    Old,
    New,
    /// A file's whole text.
    Content,
    /// Edits in one of the formats that are made of lines.
    Reply,
}

/// What the field with this name holds, in a call or in a canonical edit.
pub(super) fn meaning(name: &str) -> Option<Meaning> {
    let fields = [
        (PATH, Meaning::Path),
        (OLD, Meaning::Old),
        (&["old"], Meaning::Old),
        (NEW, Meaning::New),
        (INSERTED, Meaning::New),
        (&["new"], Meaning::New),
        (CONTENT, Meaning::Content),
        (DIFF, Meaning::Reply),
        (PATCH, Meaning::Reply),
    ];
    fields.into_iter().find(|(field, _)| field.contains(&name)).map(|(_, meaning)| meaning)
}

/// Whether `value` has a field that only calls have.
pub(super) fn is_call(value: &Value) -> bool {
    let is_telling = |name: &String| {
        meaning(name).is_some()
            || envelope::is_envelope_field(name)
            || LIST[1..].contains(&name.as_str())
            || name == "line_edits"
    };
    value.as_object().is_some_and(|fields| fields.keys().any(is_telling))
}

/// Reads one call or a list of calls.
pub(super) fn parse(value: Value, default_path: Option<&str>) -> Result<Converted, Problem> {
    let mut calls = Calls::default();
    match value {
        Value::Array(items) => {
            for (index, item) in items.into_iter().enumerate() {
                calls
                    .add(item, default_path, 1)
                    .map_err(|error| Problem { item: Some(index), error })?;
            }
        }
        call => calls.add(call, default_path, 0)?,
    }
    Ok(calls.converted)
}

#[derive(Default)]
struct Calls {
    converted: Converted,
    /// The call whose list is being read asks for a dry run.
    is_dry_run: bool,
}

impl Calls {
    fn add(&mut self, call: Value, default_path: Option<&str>, depth: usize) -> Result<()> {
        let mut fields = match call {
            _ if depth > MAX_DEPTH => return Err(malformed("the calls are nested too deeply")),
            Value::Array(calls) => {
                return calls
                    .into_iter()
                    .try_for_each(|call| self.add(call, default_path, depth + 1));
            }
            Value::Object(fields) => fields,
            _ => return Err(malformed("a call's arguments must be an object")),
        };
        if let Some(inner) = envelope::open(&mut fields)? {
            return self.add(inner, default_path, depth + 1);
        }
        coerce(&mut fields);
        fields.retain(|name, value| {
            !REMARKS.contains(&name.as_str()) && !(name == "old_text" && value == "")
        });
        if is_safe_edit_file(&fields) {
            let mut call = Value::Object(fields);
            supply_path(&mut call, default_path);
            return self.join(typed::<SafeEditFile>(&call)?.try_into()?);
        }
        let mut arguments = Arguments::new(fields)?;
        let path: Option<String> = arguments.optional(PATH)?;
        match arguments.shape.action {
            Action::Each => {
                let is_dry_run = arguments.optional(DRY_RUN)?.unwrap_or(self.is_dry_run);
                let outer = std::mem::replace(&mut self.is_dry_run, is_dry_run);
                for item in arguments.list(LIST)? {
                    self.add(as_list_item(item), path.as_deref().or(default_path), depth + 1)?;
                }
                self.is_dry_run = outer;
                Ok(())
            }
            Action::ApplyPatch => {
                let text: String = arguments.required(PATCH)?;
                self.join(read_reply(&text, path.as_deref().or(default_path), PATCH[0])?)
            }
            _ => {
                let path = path.or_else(|| default_path.map(str::to_owned));
                self.add_for_file(arguments, path.ok_or_else(|| malformed("missing field `path`"))?)
            }
        }
    }

    fn add_for_file(&mut self, mut arguments: Arguments, path: String) -> Result<()> {
        let action = arguments.shape.action;
        let edit = match action {
            Action::ReplaceOrCreate | Action::Replace => replace(&mut arguments, path)?,
            Action::Write => Edit::write(path, arguments.required::<String>(CONTENT)?),
            Action::Create => {
                Edit::create(path, arguments.required::<String>(arguments.shape.required[0])?)
            }
            Action::InsertAfter | Action::InsertBefore => {
                let is_after = action == Action::InsertAfter;
                let before =
                    arguments.required::<usize>(LINE)?.saturating_add(usize::from(is_after));
                let text: String =
                    arguments.required(if is_after { INSERTED } else { CLINE_TEXT })?;
                self.converted.inserts_in_turn.push(self.converted.request.edits.len());
                Edit::insert(path, before, text)
            }
            Action::Delete => Edit::delete(path),
            Action::AddFile => {
                let diff: String = arguments.required(DIFF)?;
                Edit::create(path, with_lines(&diff, false, patch::added_text)?)
            }
            Action::UpdateFile => return self.join(update_file(&mut arguments, path)?),
            Action::ApplyDiff | Action::Each | Action::ApplyPatch => {
                let request =
                    read_reply(&arguments.required::<String>(DIFF)?, Some(&path), DIFF[0])?;
                let is_same = |other: &str| path.ends_with(other) || other.ends_with(path.as_str());
                return match request.edits.iter().find(|edit| !is_same(edit.path())) {
                    Some(other) => Err(malformed(format_args!(
                        "`diff` names {}, but the call is for {path}",
                        other.path()
                    ))),
                    None => self.join(request),
                };
            }
        };
        let request = &mut self.converted.request;
        if !request.edits.is_empty() && request.dry_run == self.is_dry_run {
            request.edits.push(edit);
            return Ok(());
        }
        self.join(edit.into())
    }

    fn join(&mut self, mut request: Request) -> Result<()> {
        request.dry_run |= self.is_dry_run;
        join(&mut self.converted.request, request)
    }
}

/// Whether these are the arguments of `safe_edit_file`, which has its own type and options.
fn is_safe_edit_file(fields: &Map<String, Value>) -> bool {
    let has = |name| fields.contains_key(name);
    let is_its_own = |name: &String| {
        matches!(name.as_str(), "content" | "line_edits" | "insert_lines" | "search")
    };
    fields.keys().any(is_its_own)
        && !["file_path", "filePath", "command", "type"].into_iter().any(has)
}

/// In a list, `search` and `replace` mean one occurrence, unlike in `safe_edit_file`.
fn as_list_item(mut item: Value) -> Value {
    if let Some(fields) = item.as_object_mut().filter(|fields| !fields.contains_key(OLD[0]))
        && let Some(search) = fields.remove("search")
    {
        fields.insert(OLD[0].to_owned(), search);
    }
    item
}

fn replace(arguments: &mut Arguments, path: String) -> Result<Edit> {
    let may_create = arguments.shape.action == Action::ReplaceOrCreate && !arguments.has("oldText");
    let old: String = arguments.required(OLD)?;
    let new: String = arguments.optional(NEW)?.unwrap_or_default();
    if old.is_empty() && may_create {
        return Ok(Edit::Create { path, content: new.into(), fill_empty: true });
    }
    let expect_count = arguments.optional::<usize>(COUNT)?.filter(|&count| count != 1);
    let all = arguments.optional(ALL)?.unwrap_or(false) || expect_count.is_some();
    Ok(Replace { all, expect_count, ..Replace::new(path, old, new) }.into())
}

fn update_file(arguments: &mut Arguments, path: String) -> Result<Request> {
    let destination: Option<String> = arguments.optional(MOVE_TO)?;
    let diff: Option<String> = arguments.optional(DIFF)?;
    let mut edits = Vec::new();
    match diff.filter(|diff| destination.is_none() || !matches!(diff.trim(), "" | "@@")) {
        Some(diff) => with_lines(&diff, true, |body, lines| {
            patch::read_hunks(body, lines, &path, &mut edits)
        })?,
        None if destination.is_none() => return Err(malformed("missing field `diff`")),
        None => {}
    }
    edits.extend(destination.map(|to| Edit::rename(path, to)));
    Ok(Request::new(edits))
}

/// Lets `read` work on the lines of `diff`. A CR is content unless `@@` lines show otherwise.
fn with_lines<T>(
    diff: &str,
    has_headers: bool,
    read: impl FnOnce(Body<'_, '_>, std::ops::Range<usize>) -> Result<T>,
) -> Result<T> {
    let mut ends = LineEnds::default();
    ends.extend(diff.as_bytes(), true);
    let (input, lines) = (ends.of(diff.as_bytes(), Position::default(), true), 0..ends.count());
    let header = lines.clone().find(|&index| has_headers && input.raw(index).starts_with(b"@@"));
    let body = input.body(header.unwrap_or(lines.end));
    let result =
        patch::check_for_stray_marker(body, lines.clone()).and_then(|()| read(body, lines));
    result.map_err(|error| in_field(error, DIFF[0]))
}

/// Reads the edits in a string argument as a reply of their own.
fn read_reply(text: &str, default_path: Option<&str>, field: &str) -> Result<Request> {
    let reader = Reader::new(Options::for_argument(default_path));
    reader.finish(text.as_bytes()).map_err(|error| in_field(error, field))
}

/// Makes an error's line number mean a line of the argument.
fn in_field(error: ToolError, field: &str) -> ToolError {
    ToolError::new(
        error.reason(),
        error.message().replacen("of the input", &format!("of `{field}`"), 1),
    )
}
