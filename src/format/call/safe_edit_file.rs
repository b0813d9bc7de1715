//! The arguments of `safe_edit_file`: a path and exactly one of four ways to change it.

use serde::Deserialize;
use serde_json::Value;

use super::python_regex;
use crate::format::values::{malformed, typed};
use crate::{Check, Edit, Replace, Request, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    path: String,
    content: Option<String>,
    line_edits: Option<Vec<LineEdit>>,
    insert_lines: Option<Vec<Insertion>>,
    search: Option<String>,
    replace: Option<String>,
    #[serde(default)]
    regex: bool,
    /// As in Python, 0 means every match.
    #[serde(default)]
    search_count: usize,
    #[serde(default)]
    search_flags: u32,
    #[serde(default)]
    mode: Mode,
    /// It bears on how a reply is shown, not on the edit.
    #[serde(rename = "show_diff")]
    _show_diff: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LineEdit {
    start_line: usize,
    end_line: usize,
    new_content: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Insertion {
    at_line: usize,
    content: String,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Mode {
    #[default]
    Strict,
    Interactive,
    VerifyOnly,
}

pub(super) fn parse(call: &Value) -> Result<Request> {
    let call: Call = typed(call)?;
    let path = &call.path;
    let edits = match (call.content, call.line_edits, call.insert_lines, call.search, call.replace)
    {
        (Some(content), None, None, None, None) => vec![Edit::write(path, content)],
        (None, Some(edits), None, None, None) => edits
            .into_iter()
            .map(|edit| Edit::lines(path, edit.start_line, edit.end_line, edit.new_content))
            .collect(),
        (None, None, Some(inserts), None, None) => inserts
            .into_iter()
            .map(|insert| Edit::insert(path, insert.at_line, insert.content))
            .collect(),
        (None, None, None, Some(search), Some(replace)) => {
            let (old, new) = match call.regex && !search.is_empty() {
                true => python_regex::translate(&search, &replace, call.search_flags)?,
                false => (search, replace),
            };
            let first = Some(call.search_count).filter(|&count| count > 0);
            vec![
                Replace {
                    all: first.is_none(),
                    first,
                    regex: call.regex,
                    ..Replace::new(path, old, new)
                }
                .into(),
            ]
        }
        _ => {
            return Err(malformed(
                "give exactly one of content, line_edits, insert_lines, or search with replace",
            ));
        }
    };
    let check = if call.mode == Mode::Strict { Check::Reject } else { Check::Warn };
    Ok(Request { check, dry_run: call.mode == Mode::VerifyOnly, ..Request::new(edits) })
}
