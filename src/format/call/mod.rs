//! The `call` format: the arguments of the editing tools that models were trained on.

mod python_regex;
mod safe_edit_file;

use serde::Deserialize;
use serde_json::Value;

pub use safe_edit_file::SafeEditFile;

use super::input::Input;
use super::patch;
use super::values::{Problem, join, malformed, supply_path, typed};
use crate::error::refuse;
use crate::{Edit, HunkStyle, Replace, Request, Result};

pub(super) fn parse(value: Value, default_path: Option<&str>) -> Result<Request, Problem> {
    let Value::Array(calls) = value else { return Ok(one_call(value, default_path)?) };
    let mut merged = None;
    for (index, call) in calls.into_iter().enumerate() {
        let request = one_call(call, default_path).and_then(|request| match merged.take() {
            Some(earlier) => join(earlier, request),
            None => Ok(request),
        });
        merged = Some(request.map_err(|error| Problem { item: Some(index), error })?);
    }
    Ok(merged.unwrap_or_default())
}

fn one_call(mut call: Value, default_path: Option<&str>) -> Result<Request> {
    if let Some(operation) = call.get_mut("operation") {
        call = operation.take();
    }
    if !call.is_object() {
        return Err(malformed("a call's arguments must be an object"));
    }
    let has = |field: &str| call.get(field).is_some();
    let names_file_path = has("file_path") || has("old_string");
    let read: fn(&Value) -> Result<Request> = match (names_file_path, has("edits")) {
        (true, true) => multi_edit,
        (true, false) if has("content") => write,
        (true, false) => edit,
        (false, true) => edit_file,
        _ if has("command") => text_editor,
        _ if has("type") => apply_patch,
        _ => |call| typed::<SafeEditFile>(call)?.try_into(),
    };
    supply_path(&mut call, if names_file_path { "file_path" } else { "path" }, default_path);
    read(&call)
}

/// In these tools, an empty old string makes a new file.
fn replace_or_create(path: &str, old: String, new: String, all: bool) -> Edit {
    if old.is_empty() {
        return Edit::Create { path: path.to_owned(), content: new.into(), fill_empty: true };
    }
    Replace { all, ..Replace::new(path, old, new) }.into()
}

fn edit(call: &Value) -> Result<Request> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Call {
        file_path: String,
        old_string: String,
        new_string: String,
        #[serde(default)]
        replace_all: bool,
    }
    let call: Call = typed(call)?;
    Ok(replace_or_create(&call.file_path, call.old_string, call.new_string, call.replace_all)
        .into())
}

fn multi_edit(call: &Value) -> Result<Request> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Call {
        file_path: String,
        edits: Vec<One>,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct One {
        old_string: String,
        new_string: String,
        #[serde(default)]
        replace_all: bool,
    }
    let Call { file_path, edits } = typed(call)?;
    Ok(Request::new(
        edits.into_iter().map(|one| {
            replace_or_create(&file_path, one.old_string, one.new_string, one.replace_all)
        }),
    ))
}

fn write(call: &Value) -> Result<Request> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Call {
        file_path: String,
        content: String,
    }
    let Call { file_path, content } = typed(call)?;
    Ok(Edit::write(file_path, content).into())
}

fn edit_file(call: &Value) -> Result<Request> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, rename_all = "camelCase")]
    struct Call {
        path: String,
        edits: Vec<One>,
        #[serde(default)]
        dry_run: bool,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, rename_all = "camelCase")]
    struct One {
        old_text: String,
        new_text: String,
    }
    let Call { path, edits, dry_run } = typed(call)?;
    let edits = edits.into_iter().map(|one| Edit::replace(&path, one.old_text, one.new_text));
    Ok(Request { dry_run, ..Request::new(edits) })
}

fn text_editor(call: &Value) -> Result<Request> {
    #[derive(Deserialize)]
    #[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
    enum Call {
        StrReplace {
            path: String,
            old_str: String,
            #[serde(default)]
            new_str: String,
        },
        Create {
            path: String,
            file_text: String,
        },
        Insert {
            path: String,
            insert_line: usize,
            #[serde(alias = "new_str")]
            insert_text: String,
        },
    }
    if let Some(command @ ("view" | "undo_edit")) = call["command"].as_str() {
        refuse!(
            Unsupported,
            "the command `{command}` is not an edit; only `str_replace`, `create` and `insert` are"
        );
    }
    Ok(Request::from(match typed(call)? {
        Call::StrReplace { path, old_str, new_str } => Edit::replace(path, old_str, new_str),
        Call::Create { path, file_text } => Edit::create(path, file_text),
        Call::Insert { path, insert_line, insert_text } => {
            Edit::insert(path, insert_line.saturating_add(1), insert_text)
        }
    }))
}

fn apply_patch(call: &Value) -> Result<Request> {
    #[derive(Deserialize)]
    #[serde(rename_all = "snake_case")]
    #[expect(clippy::enum_variant_names, reason = "the tool's own names")]
    enum Kind {
        CreateFile,
        UpdateFile,
        DeleteFile,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Call {
        r#type: Kind,
        path: String,
        diff: Option<String>,
    }
    let Call { r#type, path, diff } = typed(call)?;
    let input = diff.as_ref().map(|diff| Input::new(diff.as_bytes(), None));
    let in_diff = |error: crate::ToolError| {
        malformed(error.message().replacen("of the input", "of `diff`", 1))
    };
    Ok(Request::from(match (r#type, &input) {
        (Kind::DeleteFile, _) => Edit::delete(path),
        (_, None) => return Err(malformed("missing field `diff`")),
        // With no marker lines to tell otherwise, a CR in a new file is content.
        (Kind::CreateFile, Some(input)) => Edit::create(
            path,
            patch::added_text(input.body(input.len()), 0..input.len()).map_err(in_diff)?,
        ),
        (Kind::UpdateFile, Some(input)) => {
            let first_marker = (0..input.len()).find(|&index| input.raw(index).starts_with(b"@@"));
            let hunks =
                patch::hunks(input.body(first_marker.unwrap_or(input.len())), 0..input.len());
            Edit::hunks(path, HunkStyle::Patch, hunks.map_err(in_diff)?)
        }
    }))
}
