//! Turns a call's checked arguments into edits.

use std::ops::Range;

use super::arguments::Arguments;
use super::shapes::{
    ALL, Action, CELL_ID, CELL_NUMBER, CELL_TYPE, CLINE_TEXT, COUNT, DIFF, EDIT_MODE, INSERTED,
    LINE, MOVE_TO, NEW, OLD, PATCH, SOURCE,
};
use crate::format::input::{Body, LineEnds, Position};
use crate::format::json::malformed;
use crate::format::patch;
use crate::format::reader::{Options, Reader};
use crate::{CellEdit, CellMode, CellName, Edit, Replace, Request, Result, ToolError};

pub(super) fn replace(arguments: &mut Arguments, path: String) -> Result<Edit> {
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

pub(super) fn insert(arguments: &mut Arguments, path: String) -> Result<Edit> {
    let is_after = arguments.shape.action == Action::InsertAfter;
    let before = arguments.required::<usize>(LINE)?.saturating_add(usize::from(is_after));
    let text: String = arguments.required(if is_after { INSERTED } else { CLINE_TEXT })?;
    Ok(Edit::insert(path, before, text))
}

pub(super) fn edit_cell(arguments: &mut Arguments, path: String) -> Result<Edit> {
    let mode: CellMode = arguments.optional(EDIT_MODE)?.unwrap_or_default();
    let id = arguments.optional::<String>(CELL_ID)?.filter(|id| !id.is_empty());
    let cell = match (id, arguments.optional::<usize>(CELL_NUMBER)?) {
        (Some(_), Some(_)) => {
            return Err(malformed("give only one of `cell_id` and `cell_number`"));
        }
        (Some(id), None) => Some(CellName::Id(id)),
        // A number says where the new cell goes, whereas an id names the cell above it.
        (None, Some(number)) if mode == CellMode::Insert => {
            number.checked_sub(1).map(CellName::Index)
        }
        (None, number) => number.map(CellName::Index),
    };
    // The tool demands these even to delete.
    let is_kept = mode != CellMode::Delete;
    let new = arguments.optional(SOURCE)?.filter(|_| is_kept);
    let cell_type = arguments.optional(CELL_TYPE)?.filter(|_| is_kept);
    Ok(CellEdit { path, cell, new, mode, cell_type }.into())
}

pub(super) fn apply_patch(arguments: &mut Arguments, path: Option<&str>) -> Result<Request> {
    read_reply(&arguments.required::<String>(PATCH)?, path, PATCH[0])
}

pub(super) fn apply_diff(arguments: &mut Arguments, path: &str) -> Result<Request> {
    let request = read_reply(&arguments.required::<String>(DIFF)?, Some(path), DIFF[0])?;
    let is_for_path =
        |edit: &&Edit| edit.path().trim_start_matches("./") == path.trim_start_matches("./");
    match request.edits.iter().find(|edit| !is_for_path(edit)) {
        Some(other) => Err(malformed(format_args!(
            "`diff` names {}, but the call is for {path}",
            other.path()
        ))),
        None => Ok(request),
    }
}

pub(super) fn add_file(arguments: &mut Arguments, path: String) -> Result<Edit> {
    let diff: String = arguments.required(DIFF)?;
    Ok(Edit::create(path, with_lines(&diff, false, patch::added_text)?))
}

pub(super) fn update_file(arguments: &mut Arguments, path: String) -> Result<Request> {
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
    read: impl FnOnce(Body<'_, '_>, Range<usize>) -> Result<T>,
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
