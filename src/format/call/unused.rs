//! Drops the fields that a strict schema made a model fill in, although its call does not use them.

use serde_json::{Map, Value};

use super::shapes::{ALL, COMMAND, DRY_RUN, Field, LINE, NEW, OLD, SHAPES, SOURCE, Shape};

fn is_empty(value: &Value) -> bool {
    value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// Removes the empty fields that mean nothing to the call. An empty new text does mean something.
pub(super) fn remove(fields: &mut Map<String, Value>) {
    if !fields.values().any(|value| is_empty(value) || value == 0 || value == false) {
        return;
    }
    let filled = |field: Field| {
        field.iter().find_map(|&name| fields.get(name).filter(|value| !is_empty(value)))
    };
    let command = filled(COMMAND).and_then(Value::as_str);
    let is_it = |shape: &&Shape| match (shape.command, command) {
        (Some(known), Some(command)) => known.eq_ignore_ascii_case(command),
        (None, None) => shape.required.iter().any(|&field| filled(field).is_some()),
        _ => false,
    };
    let by_line = filled(&["line_edits", "insert_lines"]).is_some();
    let (required, optional) = match SHAPES.iter().find(is_it) {
        Some(shape) => (shape.required, shape.optional),
        None if by_line => Default::default(),
        // With nothing filled in, it is not clear which empty field is the call.
        None => return,
    };
    let texts = optional.iter().filter(|field| [NEW, SOURCE].contains(field));
    let needed =
        Vec::from_iter(required.iter().chain(texts).filter(|field| filled(field).is_none()));
    // Beside a text alone, line 0 may well mean the top of the file.
    let has_no_line = !required.contains(&LINE) && (command.is_some() || filled(OLD).is_some());
    let mut is_kept = vec![false; needed.len()];
    fields.retain(|name, value| {
        let name = &name.as_str();
        match needed.iter().position(|field| field.contains(name)) {
            // Of two empty spellings, one is enough.
            Some(index) => !std::mem::replace(&mut is_kept[index], true),
            None if *value == 0 => !(LINE.contains(name) && has_no_line),
            None if *value == false => {
                let is_its_own = optional.iter().any(|field| field.contains(name));
                is_its_own || !(ALL.contains(name) || DRY_RUN.contains(name))
            }
            None => !is_empty(value),
        }
    });
}
