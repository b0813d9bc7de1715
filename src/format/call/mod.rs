//! The `call` format: the arguments of the editing tools that models were trained on.

mod actions;
mod arguments;
mod envelope;
mod line_counting;
mod message;
mod name;
mod python_regex;
mod safe_edit_file;
mod shapes;
mod unused;

use serde_json::{Map, Value};

pub(super) use line_counting::LineCounting;
pub(super) use message::calls_in;
pub(super) use name::{adding_tool, always_edits};
pub use safe_edit_file::SafeEditFile;

use super::json::{Converted, Problem, coerce, join, malformed, supply_path, typed};
use crate::{Edit, Request, Result};
use arguments::Arguments;
use shapes::{
    Action, BOOKKEEPING, CONTENT, DIFF, DRY_RUN, INSERTED, LIST, NEW, NOTEBOOK, OLD, PATCH, PATH,
    SOURCE,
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
        (NOTEBOOK, Meaning::Path),
        (SOURCE, Meaning::New),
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
    value.as_object().is_some_and(|fields| {
        fields.keys().any(is_telling) || envelope::patch_in_command(fields).is_some()
    })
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
            let is_unused = name == "old_text" && value == "";
            !is_unused && !BOOKKEEPING.contains(&name.as_str())
        });
        unused::remove(&mut fields);
        if is_safe_edit_file(&fields) {
            let mut call = Value::Object(fields);
            supply_path(&mut call, default_path);
            return self.join(typed::<SafeEditFile>(&call)?.try_into()?);
        }
        let mut arguments = Arguments::new(fields)?;
        let own_path = arguments.optional(PATH)?.or(arguments.optional(NOTEBOOK)?);
        let path: Option<String> = own_path.or_else(|| default_path.map(str::to_owned));
        self.run(&mut arguments, path, depth)
    }

    /// Adds the edits that a call of a known shape stands for.
    fn run(&mut self, arguments: &mut Arguments, path: Option<String>, depth: usize) -> Result<()> {
        let file = |path: Option<String>| path.ok_or_else(|| malformed("missing field `path`"));
        let edit = match arguments.shape.action {
            Action::ReplaceOrCreate | Action::Replace => actions::replace(arguments, file(path)?)?,
            Action::Write => Edit::write(file(path)?, arguments.required::<String>(CONTENT)?),
            Action::Create => {
                let text: String = arguments.required(arguments.shape.required[0])?;
                Edit::create(file(path)?, text)
            }
            Action::InsertAfter | Action::InsertBefore => {
                self.converted.inserts_in_turn.push(self.converted.request.edits.len());
                actions::insert(arguments, file(path)?)?
            }
            Action::Delete => Edit::delete(file(path)?),
            Action::AddFile => actions::add_file(arguments, file(path)?)?,
            Action::EditCell => actions::edit_cell(arguments, file(path)?)?,
            Action::UpdateFile => return self.join(actions::update_file(arguments, file(path)?)?),
            Action::ApplyDiff => return self.join(actions::apply_diff(arguments, &file(path)?)?),
            Action::ApplyPatch => {
                return self.join(actions::apply_patch(arguments, path.as_deref())?);
            }
            Action::Each => return self.run_each(arguments, path.as_deref(), depth),
        };
        let request = &mut self.converted.request;
        if request.edits.is_empty() || request.dry_run != self.is_dry_run {
            return self.join(edit.into());
        }
        request.edits.push(edit);
        Ok(())
    }

    fn run_each(
        &mut self,
        arguments: &mut Arguments,
        path: Option<&str>,
        depth: usize,
    ) -> Result<()> {
        let is_dry_run = arguments.optional(DRY_RUN)?.unwrap_or(self.is_dry_run);
        let outer = std::mem::replace(&mut self.is_dry_run, is_dry_run);
        for item in arguments.list(LIST)? {
            self.add(as_list_item(item), path, depth + 1)?;
        }
        self.is_dry_run = outer;
        Ok(())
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
