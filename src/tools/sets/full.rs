//! `view`, `edit`, `apply_patch` and `safe_edit_file`.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::tools::memory::{OnShift, keep_lines};
use crate::tools::output::{MAX_BYTES, count, fitting, text_size, undone};
use crate::tools::table::{Arguments, Spec, read};
use crate::tools::{Effect, Output, Session, schema};
use crate::{
    Check, Format, Parser, Reason, Receipt, Request, Result, SafeEditFile, ToolError, ViewOptions,
};

/// How many files a summary names.
const NAMED_FILES: usize = 20;

pub const VIEW: Spec = Spec {
    name: "view",
    effect: Effect::Reads,
    description: "Show a text file, or some of it, with line numbers. Later edits by number \
        land on the lines shown, even if someone else changes the file meanwhile.",
    schema: schema::of::<View>,
    run: view,
};

pub const EDIT: Spec = Spec {
    name: "edit",
    effect: Effect::Overwrites,
    description: "Edit, create, move or delete files, all or nothing. Prefer `replace`, with \
        just enough `old` text to be unique. Line numbers all mean the file before this call. \
        A miss gives the nearest text, to send back as `old`. `check` defaults to `warn`.",
    schema: schema::of::<Request>,
    run: edit,
};

pub const APPLY_PATCH: Spec = Spec {
    name: "apply_patch",
    effect: Effect::Overwrites,
    description: "Apply a unified diff, a `*** Begin Patch` envelope, SEARCH/REPLACE blocks \
        or JSON edits, all or nothing.",
    schema: schema::of::<ApplyPatch>,
    run: apply_patch,
};

pub const SAFE_EDIT_FILE: Spec = Spec {
    name: "safe_edit_file",
    effect: Effect::Overwrites,
    description: "Edit one file, with a syntax check. Give exactly one of `content`, \
        `line_edits`, `insert_lines`, or `search` with `replace`.",
    schema: schema::of::<SafeEditFile>,
    run: safe_edit_file,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct View {
    path: String,
    /// The first and last line to show, counted from 1. -1 is the file's last.
    #[schemars(with = "Option<[i64; 2]>")]
    lines: Option<Lines>,
    /// Show the file as this commit has it.
    revision: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected [first, last], counted from 1")]
enum Lines {
    Pair([i64; 2]),
    /// As on the command line.
    Written(String),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ApplyPatch {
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

fn view(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let View { path, lines, revision } = read(arguments)?;
    let lines = match lines {
        None => [1, -1],
        Some(Lines::Pair(pair)) => pair,
        Some(Lines::Written(text)) => {
            let (first, last) = text.split_once(':').unwrap_or((&text, &text));
            let number = |text: &str, open| if text.is_empty() { Ok(open) } else { text.parse() };
            let (Ok(first), Ok(last)) = (number(first, 1), number(last, -1)) else {
                return Err(ToolError::new(Reason::Malformed, "`lines` must be [first, last]"));
            };
            [first, last]
        }
    };
    let options = ViewOptions { lines, revision, ..ViewOptions::new() };
    let is_present = options.revision.is_none();
    let mut view = match is_present {
        true => session.memory.view(&session.engine, &path, &options)?,
        false => session.engine.view_with(&path, &options)?,
    };
    // Each line also needs room for its number, and one line is always shown.
    let sizes = view.numbered_lines().map(|(_, line)| text_size(line) + 16);
    let shown = fitting(sizes, MAX_BYTES - 10_000).max(1);
    if let Some(next) = keep_lines(&mut view, shown) {
        view.warnings
            .push(format!("the rest is too long for one result; view on from line {next}"));
    }
    if is_present {
        session.memory.saw(&view);
    }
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
    Output::new(text, &view.warnings, &view)
}

fn edit(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let names_check = arguments.contains_key("check");
    let json = serde_json::to_vec(&arguments).map_err(|error| ToolError::wrap(&error))?;
    drop(arguments);
    let mut request = Parser::new().format(Format::Json).parse(json)?;
    if !names_check {
        request.check = Check::Warn;
    }
    apply(session, request)
}

fn apply_patch(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let ApplyPatch { input, path, dry_run, check } = read(arguments)?;
    let mut request = path.into_iter().fold(Parser::new(), Parser::path).parse(input)?;
    let own_check = Some(request.check).filter(|&check| check != Check::Off);
    request.check = check.or(own_check).unwrap_or(Check::Warn);
    request.dry_run |= dry_run;
    apply(session, request)
}

fn safe_edit_file(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let call: SafeEditFile = read(arguments)?;
    let shows_diff = call.shows_diff();
    let applied =
        session.memory.apply(&session.engine, call.try_into()?, OnShift::TakePresentNumbers);
    let mut receipt = applied.map_err(|error| match error.details().preview.clone() {
        Some(preview) if error.reason() == Reason::NoMatch => {
            error.amended(format_args!("\nThe file starts:\n{preview}"))
        }
        _ => error,
    })?;
    if !shows_diff {
        receipt.diff.clear();
    }
    answer(&receipt, shows_diff)
}

fn apply(session: &mut Session, request: Request) -> Result<Output> {
    let receipt = session.memory.apply(&session.engine, request, OnShift::Refuse)?;
    answer(&receipt, receipt.id.is_none())
}

pub fn answer(receipt: &Receipt, shows_diff: bool) -> Result<Output> {
    let files = count(receipt.files.len(), "file");
    let mut text = match (&receipt.id, &receipt.undoes) {
        (None, _) => format!("Dry run: would change {files}."),
        (Some(id), _) if receipt.replayed => format!("Operation {id} already changed {files}."),
        (Some(id), Some(_)) => format!("Operation {id} undid {} in {files}.", undone(receipt)),
        (Some(id), None) => format!("Operation {id} changed {files}."),
    };
    for file in receipt.files.iter().take(NAMED_FILES) {
        let change = format!("{:?}", file.change).to_lowercase();
        let _ = write!(text, "\n{change} {} (+{} -{})", file.path, file.added, file.removed);
    }
    let mut answer = Output::new(text, &receipt.warnings, receipt)?;
    if shows_diff && !receipt.diff.is_empty() {
        let _ = write!(answer.text, "\n\n{}", receipt.diff);
    }
    Ok(answer)
}
