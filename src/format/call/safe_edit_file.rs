//! The arguments of `safe_edit_file`: a path and exactly one of four ways to change it.

use serde::Deserialize;

use super::python_regex;
use crate::format::json::malformed;
use crate::{Check, Edit, Replace, Request, Result, ToolError};

/// The arguments of the `safe_edit_file` tool, for a host that offers it.
///
/// ```
/// use gixedit::{Check, Request, SafeEditFile};
///
/// let call: SafeEditFile = serde_json::from_str(r#"{"path": "a.py", "content": "x = 1"}"#)?;
/// assert!(call.shows_diff());
/// assert_eq!(Request::try_from(call)?.check, Check::Reject);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SafeEditFile {
    path: String,
    /// The whole new file.
    content: Option<String>,
    /// Lines to replace, counted from 1 in the file before this call, inclusive.
    line_edits: Option<Vec<LineEdit>>,
    /// Text to insert before these lines.
    insert_lines: Option<Vec<Insertion>>,
    /// The text to find.
    search: Option<String>,
    /// The text to put there.
    replace: Option<String>,
    /// `search` is a regular expression, and `replace` may use `\1` and `\g<name>`.
    #[serde(default)]
    regex: bool,
    /// How many matches to replace. 0 means every match.
    #[serde(default)]
    search_count: usize,
    /// Python's bits: 2 ignores case, 8 is multi-line, 16 lets `.` match a line end, 64 is verbose.
    #[serde(default)]
    search_flags: u32,
    /// `strict` (the default) refuses bad syntax, `interactive` warns, `verify_only` is a dry run.
    #[serde(default)]
    mode: Mode,
    /// Whether the reply holds the diff, as it does by default.
    show_diff: Option<bool>,
}

impl SafeEditFile {
    /// Whether the caller wants the diff in its reply.
    pub fn shows_diff(&self) -> bool {
        self.show_diff.unwrap_or(true)
    }
}

impl TryFrom<SafeEditFile> for Request {
    type Error = ToolError;

    fn try_from(call: SafeEditFile) -> Result<Self> {
        request(call)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct LineEdit {
    start_line: usize,
    end_line: usize,
    new_content: String,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Insertion {
    at_line: usize,
    content: String,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum Mode {
    #[default]
    Strict,
    Interactive,
    VerifyOnly,
}

fn request(call: SafeEditFile) -> Result<Request> {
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
