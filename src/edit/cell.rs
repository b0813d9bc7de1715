//! The `cell` operation, on a Jupyter notebook. It splices the JSON, so all other bytes stay.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::context::{EditContext, FileOptions, Outcome};
use super::guards;
use crate::error::refuse;
use crate::text::clip;
use crate::text::file_type::FileType;
use crate::text::lines::Lines;
use crate::text::splice::Splice;
use crate::{CellEdit, CellMode, CellName, CellType, How, Reason, Result, ToolError};

/// How many cells a refusal's message lists.
const MAX_LISTED: usize = 40;

#[derive(Deserialize)]
struct Top<'a> {
    #[serde(borrow)]
    cells: &'a RawValue,
    #[serde(default)]
    nbformat_minor: u32,
}

struct Notebook<'a> {
    /// The whole file, which all the other texts are parts of.
    text: &'a str,
    list: &'a str,
    cells: Vec<Cell<'a>>,
    /// Cells have ids from version 4.5 on, and before that must not.
    has_ids: bool,
}

struct Cell<'a> {
    json: &'a str,
    fields: BTreeMap<String, &'a RawValue>,
}

/// The spaces before a cell, before one of its fields, and before a line of its source.
struct Layout {
    cell: String,
    field: String,
    line: String,
}

pub(super) fn place(context: &EditContext<'_>, edit: &CellEdit) -> Result<Outcome> {
    context.document.count_parse()?;
    let notebook = Notebook::parse(context.text)?;
    let index = edit.cell.as_ref().map(|name| notebook.find(name, context.options)).transpose()?;
    let new = edit.new.as_deref().unwrap_or_default();
    let new = if context.options.exact { new } else { &new.replace("\r\n", "\n") };
    let splice = match (edit.mode, index) {
        (CellMode::Insert, after) => notebook.insert(after, edit.cell_type, new),
        (CellMode::Replace, Some(index)) => {
            notebook.cells[index].guard(new, context.options)?;
            notebook.replace(&notebook.cells[index], edit.cell_type, new)
        }
        (CellMode::Delete, Some(index)) => notebook.delete(index),
        (_, None) => refuse!(Bug, "the edit names no cell"),
    };
    let mut outcome = Outcome::default();
    let place =
        index.map_or(splice.range.clone(), |index| notebook.range_of(notebook.cells[index].json));
    outcome.record_range(context, &place, How::Exact);
    outcome.splices.push(splice);
    Ok(outcome)
}

impl<'a> Notebook<'a> {
    fn parse(file: Lines<'a>) -> Result<Self> {
        let Ok(text) = str::from_utf8(file.bytes) else {
            refuse!(Encoding, "a notebook must be UTF-8");
        };
        let parse = || {
            let top: Top<'a> = serde_json::from_str(&text[file.first..])?;
            let cell = |json: &'a RawValue| {
                Ok(Cell { json: json.get(), fields: serde_json::from_str(json.get())? })
            };
            let cells: Vec<&RawValue> = serde_json::from_str(top.cells.get())?;
            let cells = cells.into_iter().map(cell).collect::<serde_json::Result<Vec<_>>>()?;
            let has_ids = top.nbformat_minor >= 5 || cells.iter().any(|it| it.text("id").is_some());
            Ok(Self { text, list: top.cells.get(), cells, has_ids })
        };
        // The parser's words are left out, since they can quote the file.
        parse().map_err(|error: serde_json::Error| match error.is_data() {
            true => ToolError::new(
                Reason::Unsupported,
                "it is not a notebook of format 4, with a list of `cells`",
            ),
            false => ToolError::new(
                Reason::Syntax,
                format!("its JSON is broken at line {}", error.line()),
            ),
        })
    }

    fn range_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    /// Returns the index of the cell with that id. Where none has, `3` and `cell-3` are indexes.
    fn find(&self, name: &CellName, options: &FileOptions<'_>) -> Result<usize> {
        let (reason, index) = match name {
            CellName::Index(index) => (Reason::OutOfRange, Some(*index)),
            CellName::Id(id) => {
                let has_id = |index: &usize| self.cells[*index].text("id").as_ref() == Some(id);
                match Vec::from_iter((0..self.cells.len()).filter(has_id))[..] {
                    [] => (Reason::NoMatch, id.strip_prefix("cell-").unwrap_or(id).parse().ok()),
                    [only] => return Ok(only),
                    [first, second, ..] => {
                        refuse!(Ambiguous, "cells {first} and {second} have that id; give an index")
                    }
                }
            }
        };
        index.filter(|&index| index < self.cells.len()).ok_or_else(|| {
            let mut message =
                format!("there is no such cell among the {}, counted from 0", self.cells.len());
            let listed = self.cells.iter().take(if options.is_sensitive { 0 } else { MAX_LISTED });
            for (index, cell) in listed.enumerate() {
                let id = cell.text("id").map(|id| format!(" ({})", clip(id.as_bytes(), 64)));
                let first_line =
                    clip(cell.source().lines().next().unwrap_or_default().as_bytes(), 60);
                message += &format!("\n{index:>3}{}: {first_line}", id.unwrap_or_default());
            }
            ToolError::new(reason, message)
        })
    }

    /// The layout of `cell`, or with none, what the notebook's own indentation suggests.
    fn layout(&self, cell: Option<&Cell<'_>>) -> Layout {
        let before = |part: &str| {
            let before = &self.text[..self.range_of(part).start];
            &before[before.trim_end().len()..]
        };
        let inside = |json: &'a str| &json[1..json.len() - json[1..].trim_start().len()];
        let top = inside(self.text.trim_start_matches('\u{feff}').trim_start());
        let step =
            if top.contains(['\n', '\r']) { top.trim_start_matches(['\n', '\r']) } else { "" };
        let (cell, field) = match cell {
            Some(cell) => (
                before(cell.json).to_owned(),
                inside(&self.text[self.range_of(cell.json)]).to_owned(),
            ),
            None => (format!("{top}{step}"), format!("{top}{step}{step}")),
        };
        let line =
            if field.contains(['\n', '\r']) { format!("{field}{step}") } else { String::new() };
        Layout { cell, field, line }
    }

    fn replace(&self, cell: &Cell<'_>, cell_type: Option<CellType>, new: &str) -> Splice {
        let (layout, old) = (self.layout(Some(cell)), cell.fields.get("source").map(|it| it.get()));
        let source = source_json(new, old.unwrap_or_default(), &layout);
        let retyped = cell_type.filter(|it| cell.text("cell_type").as_deref() != Some(it.name()));
        if let (Some(old), None) = (old, retyped) {
            return Splice::new(self.range_of(old), source);
        }
        let fields =
            cell.fields.iter().map(|(name, value)| (name.as_str(), value.get().to_owned()));
        let fields = fields.chain([("source", source)]).collect();
        Splice::new(self.range_of(cell.json), cell_json(fields, retyped, &layout))
    }

    fn insert(&self, after: Option<usize>, cell_type: Option<CellType>, new: &str) -> Splice {
        let neighbour = self.cells.get(after.unwrap_or(0));
        let layout = self.layout(neighbour);
        let mut fields = BTreeMap::from([
            ("metadata", "{}".to_owned()),
            ("source", source_json(new, "", &layout)),
        ]);
        fields.extend(self.has_ids.then(|| ("id", quoted(&self.new_id(new)))));
        let (json, gap) =
            (cell_json(fields, cell_type.or(Some(CellType::Code)), &layout), &layout.cell);
        match (neighbour.map(|it| self.range_of(it.json)), after) {
            (Some(Range { end, .. }), Some(_)) => Splice::new(end..end, format!(",{gap}{json}")),
            (Some(Range { start, .. }), None) => Splice::new(start..start, format!("{json},{gap}")),
            (None, _) => {
                let outer = &gap[..gap.len() - (layout.field.len() - gap.len())];
                Splice::new(self.range_of(self.list), format!("[{gap}{json}{outer}]"))
            }
        }
    }

    /// Makes an id from the text, so that a dry run shows the one that an apply will write.
    fn new_id(&self, source: &str) -> String {
        let first = crc32fast::hash(source.as_bytes()) ^ crc32fast::hash(self.list.as_bytes());
        let taken = std::collections::HashSet::<_>::from_iter(
            self.cells.iter().filter_map(|it| it.text("id")),
        );
        let mut ids = (0..=u32::MAX).map(|step| format!("{:08x}", first.wrapping_add(step)));
        ids.find(|id| !taken.contains(id)).unwrap_or_default()
    }

    fn delete(&self, index: usize) -> Splice {
        let range_at = |index: usize| Some(self.range_of(self.cells.get(index)?.json));
        let own = self.range_of(self.cells[index].json);
        match (index.checked_sub(1).and_then(range_at), range_at(index + 1)) {
            (_, Some(next)) => Splice::new(own.start..next.start, []),
            (Some(previous), None) => Splice::new(previous.end..own.end, []),
            (None, None) => Splice::new(self.range_of(self.list), "[]"),
        }
    }
}

impl Cell<'_> {
    /// The value of a field, if it is a string.
    fn text(&self, field: &str) -> Option<String> {
        serde_json::from_str(self.fields.get(field)?.get()).ok()
    }

    fn source(&self) -> String {
        let lines = || serde_json::from_str::<Vec<String>>(self.fields.get("source")?.get()).ok();
        self.text("source").or_else(|| Some(lines()?.concat())).unwrap_or_default()
    }

    /// Looks for placeholders in `new`, which its JSON would hide from the usual check.
    fn guard(&self, new: &str, options: &FileOptions<'_>) -> Result<()> {
        let is_code = self.text("cell_type").as_deref() == Some("code");
        let file_type = if is_code { FileType::Python } else { FileType::Markdown };
        let old = self.source();
        let change = guards::Change { range: 0..old.len(), new: new.as_bytes() };
        guards::check(
            Lines::at_lf(old.as_bytes()),
            [change].into_iter(),
            &FileOptions { file_type, ..*options },
        )
    }
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// Writes `new` in the form that the `old` JSON has: one string, or a list of lines.
fn source_json(new: &str, old: &str, layout: &Layout) -> String {
    if old.starts_with('"') {
        let is_same = serde_json::from_str::<String>(old).is_ok_and(|old| old == new);
        return if is_same { old.to_owned() } else { quoted(new) };
    }
    // A line that stays keeps its escapes.
    let old_lines = serde_json::from_str::<Vec<&RawValue>>(old).unwrap_or_default();
    let spelled =
        |it: &&'_ RawValue| Some((serde_json::from_str(it.get()).ok()?, it.get().to_owned()));
    let spellings = HashMap::<String, String>::from_iter(old_lines.iter().filter_map(spelled));
    let lines = new.split_inclusive('\n');
    let lines =
        Vec::from_iter(lines.map(|it| spellings.get(it).cloned().unwrap_or_else(|| quoted(it))));
    let is_on_one_line =
        layout.line.is_empty() || (!old_lines.is_empty() && !old.contains(['\n', '\r']));
    if lines.is_empty() || is_on_one_line {
        return format!("[{}]", lines.join(", "));
    }
    let Layout { field, line, .. } = layout;
    format!("[{line}{}{field}]", lines.join(&format!(",{line}")))
}

/// Writes a cell, with the fields that its new type, if any, must and must not have.
fn cell_json(
    mut fields: BTreeMap<&str, String>,
    new_type: Option<CellType>,
    layout: &Layout,
) -> String {
    match new_type {
        Some(CellType::Code) => {
            fields.remove("attachments");
            fields.extend([("execution_count", "null".to_owned()), ("outputs", "[]".to_owned())]);
        }
        Some(_) => fields.retain(|name, _| !matches!(*name, "execution_count" | "outputs")),
        None => {}
    }
    fields.extend(new_type.map(|it| ("cell_type", quoted(it.name()))));
    let Layout { cell, field, line } = layout;
    let fields = fields.iter().map(|(name, value)| format!("{field}{}: {value}", quoted(name)));
    format!("{{{}{}}}", Vec::from_iter(fields).join(","), if line.is_empty() { "" } else { cell })
}
