//! The JSON Schemas of the request types that are read by hand.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::{Force, Text};

/// The `{"hex": ...}` form is left out, since only a parser writes it.
impl JsonSchema for Text {
    fn schema_name() -> Cow<'static, str> {
        "Text".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

impl JsonSchema for Force {
    fn schema_name() -> Cow<'static, str> {
        "Force".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let names = json_schema!({"type": "string", "enum": Self::NAMES});
        json_schema!({"anyOf": [{"type": "boolean"}, {"type": "array", "items": names}]})
    }
}
