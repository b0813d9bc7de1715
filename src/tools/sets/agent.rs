//! The `agent` set's `edit`, `apply_patch` and `undo`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Words, apply_patch};
use crate::tools::table::{Arguments, Spec, read};
use crate::tools::{Effect, Output, Session, render, schema};
use crate::{Advice, Parser, Result, ToolError};

pub const EDIT: Spec = Spec {
    name: "edit",
    effect: Effect::Overwrites,
    description: "Change files, all or nothing. Each edit has an op:
replace: old must occur once, unless replace_all.
lines: new replaces start to end. expect_first and expect_last are those two lines' text.
insert: new goes above the line numbered before.
symbol: new replaces a whole definition, such as Cart.clear, or a Markdown section.
move_lines: moves start to end above line before of the file to.
replace_in_files: renames across the files that match glob.
cell: edits a notebook cell, named by id or index. insert adds below it, or first if it is empty.
resolve: takes a side of the merge conflict at line.
write: makes or replaces a file. move, delete: a file or a folder.
All line numbers of a call mean the files as they are just before it. The result shows the \
        changed lines with their new numbers.",
    schema: edit_schema,
    run: edit,
};

pub const APPLY_PATCH: Spec = Spec {
    description: "Apply a unified diff, a `*** Begin Patch` envelope or SEARCH/REPLACE blocks, all \
        or nothing.",
    run: |session, arguments| {
        let request = apply_patch::request(arguments)?;
        session.edit(request)
    },
    ..apply_patch::TOOL
};

pub const UNDO: Spec = Spec {
    name: "undo",
    effect: Effect::Overwrites,
    description: "Reverse your last operation, the one with `id`, or all yours `since` a \
        checkpoint. Later changes to other lines stay; `force` overwrites clashing ones.",
    schema: schema::plain::<Undo>,
    run: undo,
};

pub const WORDS: Words = &[
    (Advice::Overwrite, "replace it with the op `write`"),
    (Advice::ChoosePlace, ", or set `replace_all`"),
    (Advice::CreateFile, "to make a new file, use the op `write`"),
    (Advice::AddText, "`old` is empty; to add text, use the op `insert` or `write`"),
];

/// The ops that the schema shows, each with its fields. A `#` marks a number, and a `?` a flag.
const OPS: [(&str, &str); 11] = [
    ("replace", "path old new ?replace_all"),
    ("lines", "path #start #end expect_first expect_last new"),
    ("insert", "path #before new"),
    ("symbol", "path symbol new"),
    ("move_lines", "path #start #end to #before"),
    ("replace_in_files", "glob old new ?word ?regex"),
    ("cell", "path cell mode new"),
    ("resolve", "path take #line"),
    ("write", "path content"),
    ("move", "path to"),
    ("delete", "path ?recursive"),
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Undo {
    #[serde(default)]
    id: String,
    #[serde(default)]
    since: String,
    #[serde(default)]
    force: bool,
}

/// A subset of the canonical request, whose own schema is too long and too rich for some clients.
fn edit_schema() -> Value {
    let of_op = |(op, fields): (&str, &str)| {
        let mut properties =
            Map::from_iter([("op".into(), json!({"type": "string", "enum": [op]}))]);
        let mut required = vec!["op"];
        for field in fields.split(' ') {
            let (name, schema) = match field.split_at(1) {
                ("#", name) => (name, json!({"type": "integer"})),
                ("?", name) => (name, json!({"type": "boolean"})),
                _ if field == "mode" => {
                    (field, json!({"type": "string", "enum": ["replace", "insert", "delete"]}))
                }
                _ if field == "take" => {
                    (field, json!({"type": "string", "enum": ["ours", "theirs", "both"]}))
                }
                _ => (field, json!({"type": "string"})),
            };
            required.extend((!field.starts_with('?')).then_some(name));
            properties.insert(name.into(), schema);
        }
        json!({"type": "object", "properties": properties, "required": required})
    };
    let edits = json!({"type": "array", "items": {"anyOf": OPS.map(of_op)}});
    json!({"type": "object", "properties": {"edits": edits}, "required": ["edits"]})
}

fn edit(session: &mut Session, mut arguments: Arguments) -> Result<Output> {
    match arguments.get_mut("edits").and_then(Value::as_array_mut) {
        Some(edits) => edits.iter_mut().filter_map(Value::as_object_mut).for_each(mend),
        None => mend(&mut arguments),
    }
    let json = serde_json::to_vec(&arguments).map_err(|error| ToolError::wrap(&error))?;
    drop(arguments);
    session.edit(Parser::new().parse(json)?)
}

/// Drops the fields of one edit that only fill the schema, and supplies an `op` that is plain.
fn mend(fields: &mut Arguments) {
    fields.retain(|name, value| !value.is_null() && (name != "cell" || value != ""));
    if ["path", "old", "new"].iter().all(|name| fields.contains_key(*name)) {
        fields.entry("op").or_insert("replace".into());
    }
}

fn undo(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Undo { id, since, force } = read(arguments)?;
    let [id, since] = [id, since].map(|text| Some(text).filter(|text| !text.is_empty()));
    let receipt = session.engine.undo_with(&crate::Undo { id, since, force, dry_run: false })?;
    session.memory.restored(&session.engine, &receipt);
    Ok(render::edited(session, &receipt))
}
