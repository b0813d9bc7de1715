//! A type's JSON Schema, made short for a model and plain enough for every client.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None))
        .with_transform(RecursiveTransform(simplify));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    let mut schema = std::mem::take(schema.ensure_object());
    schema.retain(|key, _| !matches!(key.as_str(), "title" | "description"));
    // The engine has a name of its own, which overrides a request's.
    let is_request = schema.get("properties").is_some_and(|known| known.get("edits").is_some());
    if let Value::Object(known) = schema.entry("properties").or_insert(json!({})) {
        known.retain(|name, _| !(is_request && name == "agent"));
    }
    schema.into()
}

fn simplify(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.retain(|key, value| key != "format" && !(key == "default" && value.is_null()));
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.split("\n\n").next().unwrap_or_default().replace('\n', " ");
    }
    let Some(Value::Array(choices)) = schema.shift_remove("oneOf") else { return };
    match choices.iter().map(|choice| choice.get("const")).collect::<Option<Vec<_>>>() {
        Some(names) => {
            schema.extend([("type".into(), json!("string")), ("enum".into(), json!(names))])
        }
        None => schema.extend([("anyOf".into(), choices.into())]),
    }
}
