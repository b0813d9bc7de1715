//! A call's arguments, checked against its shape.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::shapes::{COMMAND, Field, NEW, OLD, PATH, SHAPES, Shape};
use crate::Result;
use crate::error::refuse;
use crate::format::json::malformed;

pub(super) struct Arguments {
    fields: Map<String, Value>,
    pub shape: &'static Shape,
}

fn find(fields: &Map<String, Value>, field: Field) -> Option<(&String, &Value)> {
    fields.iter().find(|(name, _)| field.contains(&name.as_str()))
}

impl Arguments {
    /// Finds the shape of `fields`, and refuses any that it does not have.
    pub fn new(fields: Map<String, Value>) -> Result<Self> {
        let shape = shape_of(&fields)?;
        let command = shape.command.map(|_| COMMAND);
        let allowed =
            || [&PATH].into_iter().chain(shape.required).chain(shape.optional).chain(&command);
        let mut seen = 0_u32;
        for name in fields.keys() {
            let Some(index) = allowed().position(|field| field.contains(&name.as_str())) else {
                let known = Vec::from_iter(allowed().map(|field| field[0])).join(", ");
                return Err(malformed(format_args!(
                    "unknown field `{name}`, which could change what the call means; it takes {known}"
                )));
            };
            if seen & 1 << index != 0 {
                return Err(malformed(format_args!(
                    "`{name}` says the same as another field; send only one"
                )));
            }
            seen |= 1 << index;
        }
        match shape.required.iter().find(|field| find(&fields, field).is_none()) {
            Some(missing) => Err(malformed(format_args!("missing field `{}`", missing[0]))),
            None => Ok(Self { fields, shape }),
        }
    }

    /// Takes a field's value, if the call has it.
    pub fn optional<T: DeserializeOwned>(&mut self, field: Field) -> Result<Option<T>> {
        let found = self.fields.iter_mut().find(|(name, _)| field.contains(&name.as_str()));
        let Some((name, value)) = found else { return Ok(None) };
        serde_json::from_value(value.take()).map_err(|error| {
            let problem = error.to_string().replace("usize", "a whole number");
            malformed(format_args!("`{name}` has an {problem}"))
        })
    }

    pub fn required<T: DeserializeOwned>(&mut self, field: Field) -> Result<T> {
        self.optional(field)?.ok_or_else(|| malformed(format_args!("missing field `{}`", field[0])))
    }

    /// Takes the items of a list.
    pub fn list(&mut self, field: Field) -> Result<Vec<Value>> {
        let found = self.fields.iter_mut().find(|(name, _)| field.contains(&name.as_str()));
        match found.map(|(name, value)| (name, value.take())) {
            Some((_, Value::Array(items))) => Ok(items),
            Some((name, _)) => Err(malformed(format_args!("`{name}` must be a list"))),
            None => Ok(Vec::new()),
        }
    }

    /// Whether the field is there under this one of its names.
    pub fn has(&self, name: &str) -> bool {
        self.fields.contains_key(name)
    }
}

fn shape_of(fields: &Map<String, Value>) -> Result<&'static Shape> {
    if let Some((name, value)) = find(fields, COMMAND) {
        let command = value.as_str().unwrap_or_default();
        if matches!(command, "view" | "undo_edit") {
            refuse!(
                Unsupported,
                "the command `{command}` is not an edit; only `str_replace`, `create` and `insert` are"
            );
        }
        let is_it =
            |shape: &&Shape| shape.command.is_some_and(|known| known.eq_ignore_ascii_case(command));
        return SHAPES.iter().find(is_it).ok_or_else(|| {
            let known = Vec::from_iter(SHAPES.iter().filter_map(|shape| shape.command)).join(", ");
            malformed(format_args!("`{name}` must be one of {known}"))
        });
    }
    let is_it =
        |shape: &&Shape| shape.command.is_none() && find(fields, shape.required[0]).is_some();
    SHAPES.iter().find(is_it).ok_or_else(|| {
        let names = Vec::from_iter(fields.keys().take(10).map(String::as_str)).join(", ");
        malformed(format_args!(
            "no known editing tool takes the fields {names}; send `{}`, `{}` and `{}`",
            PATH[0], OLD[0], NEW[0]
        ))
    })
}
