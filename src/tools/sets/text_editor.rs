//! The `text-editor` set: Anthropic's `str_replace_based_edit_tool`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Words;
use crate::error::refuse;
use crate::tools::render::{self, Page, Reading};
use crate::tools::table::{Arguments, Spec, read};
use crate::tools::{Effect, Output, Session, schema};
use crate::{Advice, Edit, List, LogFilter, OperationKind, Outcome, Reason, Result, ToolError};

const FOLDER_DEPTH: usize = 2;

pub const TOOL: Spec = Spec {
    name: "str_replace_based_edit_tool",
    effect: Effect::Overwrites,
    description: "View, make and edit text files.
view: shows a file with line numbers, or a folder two levels deep.
create: makes a file from file_text, in place of any that is there.
str_replace: replaces old_str, which must occur once, with new_str.
insert: adds insert_text below the line numbered insert_line, where 0 is the top.
undo_edit: reverses your last edit of the file.",
    schema: schema::plain::<Call>,
    run,
};

pub const WORDS: Words = &[
    (Advice::Overwrite, "replace it with the command `create`"),
    (Advice::CreateFile, "to make a new file, use the command `create`"),
    (Advice::AddText, "`old_str` is empty; to add text, use the command `insert` or `create`"),
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Call {
    command: Command,
    /// The file or folder.
    path: String,
    /// For `view`: the first and last line, counted from 1, where -1 is the file's last.
    #[serde(default)]
    view_range: Vec<i64>,
    /// For `create`.
    file_text: Option<String>,
    /// For `str_replace`: the text as the file has it, without line numbers.
    old_str: Option<String>,
    /// For `str_replace`.
    new_str: Option<String>,
    /// For `insert`.
    insert_line: Option<usize>,
    /// For `insert`.
    insert_text: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Command {
    View,
    Create,
    StrReplace,
    Insert,
    UndoEdit,
}

fn run(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let call: Call = read(arguments)?;
    let edit = match call.command {
        Command::View => return view(session, &call.path, &call.view_range),
        Command::UndoEdit => return undo_edit(session, &call.path),
        Command::Create => Edit::write(call.path, needed(call.file_text, "file_text")?),
        Command::StrReplace => {
            let old = needed(call.old_str, "old_str")?;
            Edit::replace(call.path, old, call.new_str.unwrap_or_default())
        }
        Command::Insert => {
            let before = needed(call.insert_line, "insert_line")?.saturating_add(1);
            // The tool's earlier versions call the text `new_str`.
            let texts = [call.insert_text, call.new_str].into_iter().flatten();
            let text = texts.reduce(|text, other| if text.is_empty() { other } else { text });
            let text = needed(text, "insert_text")?;
            Edit::insert(call.path, before, if text.is_empty() { "\n".into() } else { text })
        }
    };
    // The engine's words for this count the line below the text, and the tool the one above it.
    session.edit(edit.into()).map_err(|error| match error.details().total_lines {
        Some(total) if error.reason() == Reason::OutOfRange => {
            let message = format!("`insert_line` must be from 0 to {total}, the file's last line");
            error.recast(Reason::OutOfRange, message)
        }
        _ => error,
    })
}

fn needed<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| ToolError::new(Reason::Malformed, format!("this command needs `{name}`")))
}

fn view(session: &mut Session, path: &str, range: &[i64]) -> Result<Output> {
    let lines = render::line_range(range, "view_range")?;
    let go_on = |next| format!("`view_range` [{next}, -1]");
    if !session.engine.is_folder(path) {
        // Edits of a notebook quote its JSON here, so that is what it shows.
        return render::file(session, path, Reading { lines, as_cells: false, go_on: &go_on });
    }
    let listing = session.engine.list(&List::new(path).with_depth(FOLDER_DEPTH))?;
    let start = session.engine.resolve(path)?.len();
    let is_hidden = |path: &str| path[start..].split('/').any(|name| name.starts_with('.'));
    let entries = listing.entries.iter().filter(|entry| !is_hidden(&entry.path));
    let skipped = usize::try_from(lines[0] - 1).unwrap_or(0);
    let page = Page::of(entries.map(|entry| session.paths.entry(entry)), skipped, usize::MAX);
    let text = page.text("The folder is empty.", |shown| go_on(shown + 1));
    Ok(Output::plain(text, &listing.warnings))
}

fn undo_edit(session: &mut Session, path: &str) -> Result<Output> {
    let agent = &session.engine.settings().agent;
    let mut filter = LogFilter::default().with_path(path).with_outcome(Outcome::Applied);
    filter.agent = agent.clone();
    let mut operations = session.engine.log(&filter)?.into_iter();
    let last =
        operations.find(|it| it.kind == OperationKind::Apply && !it.undone && it.agent == *agent);
    let last = match last {
        None => refuse!(NoOperation, "you have no edit of {path} left to undo"),
        Some(last) if last.files.len() > 1 || session.engine.is_folder(path) => {
            refuse!(Unsupported, "the last edit of {path} was not of that file alone")
        }
        Some(last) => last,
    };
    let receipt = session.engine.undo(Some(&last.id))?;
    session.memory.restored(&session.engine, &receipt);
    Ok(render::edited(session, &receipt))
}
