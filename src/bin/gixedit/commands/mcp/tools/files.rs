//! `view`, `edit`, `apply_patch` and `safe_edit_file`.

use std::fmt::Write;

use gixedit::{Check, Format, Parser, Reason, Receipt, Request, Result, SafeEditFile, ToolError};
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Answer, amended, read};
use crate::commands::mcp::memory::OnShift;
use crate::commands::mcp::session::Session;
use crate::output::count;

/// How many files a summary names.
const NAMED_FILES: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct View {
    path: String,
    /// The first and last line to show, counted from 1.
    #[schemars(with = "Option<[usize; 2]>")]
    lines: Option<Lines>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected [first, last], counted from 1")]
enum Lines {
    Pair([usize; 2]),
    /// As on the command line.
    Written(String),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApplyPatch {
    /// The patch. Prose and fences around it are ignored.
    input: String,
    /// The file, if the patch names none.
    path: Option<String>,
    /// Show the diff, and write nothing.
    #[serde(default)]
    dry_run: bool,
    /// What to do when it breaks a file's syntax. The default is `warn`.
    check: Option<Check>,
}

pub fn view(session: &mut Session, arguments: JsonObject) -> Result<Answer> {
    let View { path, lines } = read(arguments)?;
    let lines = match lines {
        None => [1, usize::MAX],
        Some(Lines::Pair(pair)) => pair,
        Some(Lines::Written(text)) => {
            let (first, last) = text.split_once(':').unwrap_or((&text, &text));
            let number = |text: &str, open| if text.is_empty() { Ok(open) } else { text.parse() };
            let (Ok(first), Ok(last)) = (number(first, 1), number(last, usize::MAX)) else {
                return Err(ToolError::new(Reason::Malformed, "`lines` must be [first, last]"));
            };
            [first, last]
        }
    };
    let view = session.memory.view(&session.engine, &path, lines)?;
    let [first, last] = view.lines;
    let mut text = format!(
        "{}, lines {first}-{last} of {}, version {:.12}",
        view.path,
        view.total_lines,
        view.id.as_str()
    );
    for (number, line) in view.numbered_lines() {
        let _ = write!(text, "\n{number:>3}: {line}");
    }
    Answer::new(text, &view.warnings, &view)
}

pub fn edit(session: &mut Session, arguments: JsonObject) -> Result<Answer> {
    let names_check = arguments.get("check").is_some_and(|check| !check.is_null());
    let json = serde_json::to_vec(&arguments).map_err(|error| ToolError::wrap(&error))?;
    drop(arguments);
    let mut request = Parser::new().format(Format::Json).parse(json)?;
    if !names_check {
        request.check = Check::Warn;
    }
    apply(session, request)
}

pub fn apply_patch(session: &mut Session, arguments: JsonObject) -> Result<Answer> {
    let ApplyPatch { input, path, dry_run, check } = read(arguments)?;
    let mut request = path.into_iter().fold(Parser::new(), Parser::path).parse(input)?;
    let own_check = Some(request.check).filter(|&check| check != Check::Off);
    request.check = check.or(own_check).unwrap_or(Check::Warn);
    request.dry_run |= dry_run;
    apply(session, request)
}

pub fn safe_edit_file(session: &mut Session, arguments: JsonObject) -> Result<Answer> {
    let call: SafeEditFile = read(arguments)?;
    let shows_diff = call.shows_diff();
    let applied =
        session.memory.apply(&session.engine, call.try_into()?, OnShift::TakePresentNumbers);
    let mut receipt = applied.map_err(|error| match error.data::<String>("preview") {
        Some(preview) if error.reason() == Reason::NoMatch => {
            amended(&error, &format!("\nThe file starts:\n{preview}"))
        }
        _ => error,
    })?;
    if !shows_diff {
        receipt.diff.clear();
    }
    answer(&receipt, shows_diff)
}

fn apply(session: &mut Session, request: Request) -> Result<Answer> {
    let receipt = session.memory.apply(&session.engine, request, OnShift::Refuse)?;
    answer(&receipt, receipt.id.is_none())
}

pub fn answer(receipt: &Receipt, shows_diff: bool) -> Result<Answer> {
    let files = count(receipt.files.len(), "file");
    let mut text = match (&receipt.id, &receipt.undoes) {
        (None, _) => format!("Dry run: would change {files}."),
        (Some(id), _) if receipt.replayed => format!("Operation {id} already changed {files}."),
        (Some(id), Some(undone)) => format!("Operation {id} undid {undone} in {files}."),
        (Some(id), None) => format!("Operation {id} changed {files}."),
    };
    for file in receipt.files.iter().take(NAMED_FILES) {
        let change = format!("{:?}", file.change).to_lowercase();
        let _ = write!(text, "\n{change} {} (+{} -{})", file.path, file.added, file.removed);
    }
    let mut answer = Answer::new(text, &receipt.warnings, receipt)?;
    if shows_diff && !receipt.diff.is_empty() {
        let _ = write!(answer.text, "\n\n{}", receipt.diff);
    }
    Ok(answer)
}
