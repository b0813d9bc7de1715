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

/// Only the keywords that every maker's API takes.
///
/// OpenAI's strict mode makes each argument required, and Gemini has no type that includes null.
/// So where an optional argument has an empty value, that must mean the same as leaving it out.
pub fn plain<T: JsonSchema>() -> Value {
    let mut schema = of::<T>();
    let has_arguments = schema["properties"].as_object().is_some_and(|it| !it.is_empty());
    make_plain(&mut schema);
    if !has_arguments {
        // Strict mode takes an object without properties as open to any.
        schema["additionalProperties"] = false.into();
    }
    schema
}

fn make_plain(schema: &mut Value) {
    const KEPT: [&str; 6] = ["type", "description", "enum", "items", "properties", "required"];
    let Some(keywords) = schema.as_object_mut() else { return };
    if let Some(Value::Object(not_null)) = keywords.get("anyOf").map(|choices| choices[0].clone()) {
        not_null.into_iter().for_each(|(key, value)| _ = keywords.entry(key).or_insert(value));
    }
    keywords.retain(|key, _| KEPT.contains(&key.as_str()));
    for (key, value) in keywords {
        match (key.as_str(), &mut *value) {
            ("type", Value::Array(types)) => *value = types[0].take(),
            ("enum", Value::Array(names)) => names.retain(|name| !name.is_null()),
            ("items", items) => make_plain(items),
            ("properties", Value::Object(known)) => known.values_mut().for_each(make_plain),
            _ => {}
        }
    }
}
