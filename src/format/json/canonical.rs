//! The `json` format: the canonical request, a bare list of edits, or one edit.

use serde_json::Value;

use super::Problem;
use super::fields::{coerce, malformed, supply_path, typed};
use crate::{Edit, Request};

pub(super) fn parse(mut value: Value, default_path: Option<&str>) -> Result<Request, Problem> {
    let is_one_edit = ["op", "path", "old"].iter().any(|field| value.get(field).is_some());
    let (mut request, edits) = match value {
        Value::Array(edits) => (Request::default(), edits),
        _ if is_one_edit => (Request::default(), vec![value]),
        _ => {
            // The edits are read one by one, so that a problem can name its own.
            let edits = value.get_mut("edits").and_then(Value::as_array_mut).map(std::mem::take);
            (typed(&value)?, edits.unwrap_or_default())
        }
    };
    for (index, mut edit) in edits.into_iter().enumerate() {
        edit.as_object_mut().map(coerce);
        // An edit of many files has a glob in place of a path.
        let default_path = default_path.filter(|_| edit.get("glob").is_none());
        supply_path(&mut edit, default_path);
        let edit = if edit.is_object() {
            typed::<Edit>(&edit)
        } else {
            Err(malformed("an edit must be an object"))
        };
        request.edits.push(edit.map_err(|error| Problem { item: Some(index), error })?);
    }
    Ok(request)
}
