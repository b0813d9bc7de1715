//! The `read-edit-write` set: the Claude Agent SDK's file tools. `Grep` has its own file.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Words;
use crate::error::refuse;
use crate::tools::render::{self, Page, Reading};
use crate::tools::table::{Arguments, Spec, read};
use crate::tools::{Effect, Output, Session, schema};
use crate::{
    Advice, CellEdit, CellMode, CellName, CellType, EntryKind, List, Reason, Replace, Result,
};

const DEFAULT_LINES: i64 = 2000;

pub const TOOLS: &[Spec] = &[
    Spec {
        name: "Read",
        effect: Effect::Reads,
        description: "Show a text file with line numbers, by default its first 2000 lines, or a \
            Jupyter notebook as cells. It does not show images or PDFs.",
        schema: schema::plain::<Read>,
        run: read_file,
    },
    Spec {
        name: "Edit",
        effect: Effect::Overwrites,
        description: "Replace text in a file. Quote it as the file has it, without line numbers, \
            and with enough around it to be unique.",
        schema: schema::plain::<Edit>,
        run: edit,
    },
    Spec {
        name: "Write",
        effect: Effect::Overwrites,
        description: "Make a file, or replace all of one. To change a part, use Edit.",
        schema: schema::plain::<Write>,
        run: |session, arguments| {
            let Write { file_path, content } = read(arguments)?;
            session.edit(crate::Edit::write(file_path, content).into())
        },
    },
    Spec {
        name: "NotebookEdit",
        effect: Effect::Overwrites,
        description: "Replace, insert or delete one cell of a Jupyter notebook.",
        schema: schema::plain::<NotebookEdit>,
        run: edit_notebook,
    },
    Spec {
        name: "Glob",
        effect: Effect::Reads,
        description: "List the files that match a glob and are not ignored, sorted by path.",
        schema: schema::plain::<Glob>,
        run: glob,
    },
];

pub const WORDS: Words = &[
    (Advice::Overwrite, "replace it with Write"),
    (Advice::ChoosePlace, ", or set `replace_all`"),
    (Advice::CreateFile, "to make a new file, use Write"),
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Read {
    file_path: String,
    /// The first line to show, counted from 1.
    #[serde(default)]
    offset: i64,
    /// How many lines to show.
    #[serde(default)]
    limit: u32,
    /// Has no effect here.
    #[serde(default, rename = "pages")]
    _pages: String,
    /// Show more than 2000 lines, if they fit.
    #[serde(default)]
    allow_large: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Edit {
    file_path: String,
    old_string: String,
    new_string: String,
    /// Replace it wherever it occurs.
    #[serde(default)]
    replace_all: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Write {
    file_path: String,
    content: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NotebookEdit {
    notebook_path: String,
    /// The cell, as Read names it. A new cell goes below it, or without it at the top.
    #[serde(default)]
    cell_id: String,
    new_source: String,
    /// By default a cell keeps its type, and a new one is `code`.
    cell_type: Option<CellType>,
    /// The default is `replace`.
    #[serde(default)]
    edit_mode: CellMode,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Glob {
    /// Such as `src/**/*.ts`. One without a slash matches at any depth.
    pattern: String,
    /// The folder to look in, by default the current one.
    #[serde(default)]
    path: String,
}

fn read_file(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Read { file_path, offset, limit, allow_large, .. } = read(arguments)?;
    let count = match limit {
        0 if allow_large => i64::MAX,
        0 => DEFAULT_LINES,
        limit => limit.into(),
    };
    let first = if offset == 0 { 1 } else { offset };
    let last = first.saturating_add(count - 1);
    let lines = [first, if first < 0 { last.min(-1) } else { last }];
    let go_on = &|next| format!("`offset` {next}");
    render::file(session, &file_path, Reading { lines, as_cells: true, go_on })
}

fn edit(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Edit { file_path: path, old_string, new_string, replace_all: all } = read(arguments)?;
    if old_string == new_string && !old_string.is_empty() {
        refuse!(Malformed, "`old_string` and `new_string` are the same, so nothing would change");
    }
    let edit = match old_string.is_empty() {
        true => crate::Edit::Create { path, content: new_string.into(), fill_empty: true },
        false => Replace { all, ..Replace::new(path, old_string, new_string) }.into(),
    };
    session.edit(edit.into())
}

fn edit_notebook(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let NotebookEdit { notebook_path: path, cell_id, new_source, cell_type, edit_mode: mode } =
        read(arguments)?;
    if cell_id.is_empty() && mode != CellMode::Insert {
        refuse!(Malformed, "`cell_id` is missing; Read shows each cell's");
    }
    let cell = (!cell_id.is_empty()).then_some(CellName::Id(cell_id));
    let edit = CellEdit { path, cell, new: Some(new_source), mode, cell_type };
    session.edit(crate::Edit::from(edit).into())
}

fn glob(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Glob { pattern, path } = read(arguments)?;
    let folder = if path.is_empty() { "." } else { path.trim_end_matches('/') };
    if !path.is_empty() && !session.engine.is_folder(&path) {
        // The engine knows why, if the path is missing or not allowed.
        session.engine.list(&List::new(&path).with_depth(0))?;
        refuse!(Unsupported, "{path} is not a folder");
    }
    let glob = match pattern.trim() {
        pattern if pattern.starts_with('/') || Path::new(pattern).is_absolute() => {
            pattern.to_owned()
        }
        pattern if pattern.contains('/') => format!("{folder}/{pattern}"),
        pattern => format!("{folder}/**/{pattern}"),
    };
    let listing = match session.engine.list(&List::new(glob)) {
        Err(error) if error.reason() == Reason::NoFile => crate::Listing::default(),
        listing => listing?,
    };
    let files = listing.entries.iter().filter(|entry| entry.kind != EntryKind::Folder);
    let page = Page::of(files.map(|entry| session.paths.entry(entry)), 0, usize::MAX);
    let text = page.text("No files found.", |_| "a narrower `pattern` or `path`".to_owned());
    Ok(Output::plain(text, &listing.warnings))
}
