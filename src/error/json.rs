//! An error's JSON, which stays within 16 KiB by giving up the least useful detail first.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{ErrorType, Reason, ToolError};

/// One byte short of 16 KiB, so that a line end fits too.
const LIMIT: usize = 16 * 1024 - 1;
/// Text that is this short is never worth cutting.
const SHORT: usize = 256;

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Json {
    #[serde(rename = "type")]
    error_type: ErrorType,
    message: String,
    recoverable: bool,
    pub data: Data,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Data {
    reason: Reason,
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

impl Json {
    pub fn of(ToolError(error): &ToolError) -> Self {
        let details = serde_json::to_value(&error.details).and_then(serde_json::from_value);
        let mut json = Self {
            error_type: error.reason.error_type(),
            message: error.message.clone(),
            recoverable: error.recoverable,
            data: Data { reason: error.reason, details: details.unwrap_or_default() },
        };
        while size(&json) > LIMIT
            && (shed_later_failure(&mut json.data.details) || shed_text(&mut json))
        {}
        json
    }
}

impl Serialize for ToolError {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Json::of(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ToolError {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Json { message, recoverable, data, .. } = Json::deserialize(deserializer)?;
        let error = Self::new(data.reason, message).with_recoverable(recoverable);
        Ok(data.details.iter().fold(error, |error, (key, value)| error.with_data(key, value)))
    }
}

/// A message that leaves room for the rest of the JSON.
pub(super) fn clipped(mut message: String) -> String {
    while message.len() > LIMIT - SHORT {
        halve_text(&mut message, "…");
    }
    message
}

fn size(value: &impl serde::Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

/// Thins out `more`: first previews, then passages from the back, then whole entries.
fn shed_later_failure(details: &mut Map<String, Value>) -> bool {
    let Some(Value::Array(more)) = details.get_mut("more") else { return false };
    let drop_last = |key: &str| {
        more.iter_mut().rev().any(|error| {
            let data = error.get_mut("data").and_then(Value::as_object_mut);
            data.is_some_and(|data| data.shift_remove(key).is_some())
        })
    };
    if ["preview", "suggestion", "nearest"].into_iter().any(drop_last) {
        return true;
    }
    more.pop().inspect(|_| note_omitted(details, "more", 1)).is_some()
}

/// Adds to the count in `omitted` of the items that the list `key` has lost.
fn note_omitted(details: &mut Map<String, Value>, key: &str, count: usize) {
    let omitted = details.entry("omitted").or_insert(Value::Null);
    if omitted.is_object() || omitted.is_null() {
        omitted[key] = (omitted[key].as_u64().unwrap_or(0) + count as u64).into();
    }
}

/// Halves the largest part. `suggestion` and `nearest` go last, since they are of use only when whole.
fn shed_text(body: &mut Json) -> bool {
    let details = &mut body.data.details;
    let largest =
        details.iter_mut().filter(|(key, _)| !matches!(key.as_str(), "nearest" | "suggestion"));
    match largest.max_by_key(|(_, value)| size(&**value)) {
        Some((key, value)) if size(value) > SHORT.max(body.message.len()) => {
            let key = key.clone();
            halve(value).inspect(|&count| note_omitted(details, &key, count));
        }
        _ if body.message.len() > SHORT => halve_text(&mut body.message, "…"),
        _ => {
            return details.shift_remove("suggestion").is_some()
                || clip_nearest(details)
                || drop_any(details);
        }
    }
    true
}

fn clip_nearest(details: &mut Map<String, Value>) -> bool {
    let Some(Value::Object(nearest)) = details.get_mut("nearest") else { return false };
    match nearest.get_mut("text") {
        Some(Value::String(text)) if text.len() > SHORT => halve_text(text, ""),
        _ => return false,
    }
    nearest.insert("clipped".into(), true.into());
    true
}

fn drop_any(details: &mut Map<String, Value>) -> bool {
    let last = details.keys().next_back().cloned();
    last.is_some_and(|key| details.shift_remove(&key).is_some())
}

/// Gives the number of items that a list lost.
fn halve(value: &mut Value) -> Option<usize> {
    match value {
        Value::String(text) => halve_text(text, "…"),
        Value::Array(items) => return Some(items.drain(items.len() / 2..).len()),
        _ => *value = Value::Null,
    }
    None
}

fn halve_text(text: &mut String, mark: &str) {
    text.truncate(text.floor_char_boundary((text.len() / 2).min(LIMIT)));
    text.push_str(mark);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Nearest;

    fn miss(text: String) -> ToolError {
        let nearest = Nearest { lines: [1, 2], text, difference: "line 1".into(), clipped: false };
        ToolError::new(Reason::NoMatch, "missed")
            .with_data("preview", "p".repeat(2000))
            .with_data("nearest", nearest)
    }

    #[test]
    fn huge_values_of_any_shape_are_cut() {
        let error = ToolError::new(Reason::Malformed, "\u{1}é".repeat(100_000))
            .with_data("list", vec!["x".repeat(999); 999])
            .with_data(&"k".repeat(99_999), 1);
        assert!(error.to_json().len() <= LIMIT);
        assert_eq!(error.reason(), Reason::Malformed);
    }

    #[test]
    fn a_list_that_is_cut_says_how_many_items_it_lost() {
        let paths = Vec::from_iter((0..1500).map(|n| format!("some/folder/file-{n}.txt")));
        let error = miss(String::new())
            .with_data("paths", paths)
            .with_data("more", vec![miss("m".into()); 300]);
        let json = serde_json::to_value(&error).unwrap();
        for (list, total) in [("paths", 1500), ("more", 300)] {
            let omitted = json["data"]["omitted"][list].as_u64().unwrap() as usize;
            assert_eq!(json["data"][list].as_array().unwrap().len() + omitted, total);
        }
        assert!(error.to_json().len() <= LIMIT);
    }

    #[test]
    fn later_failures_give_way_to_the_first_passage() {
        let error = miss("n".repeat(8000)).with_data("more", vec![miss("m".repeat(8000)); 10]);
        assert!(error.to_json().len() <= LIMIT);
        assert_eq!(error.nearest().unwrap().text.len(), 8000);
        assert_eq!(error.data::<Vec<ToolError>>("more").unwrap().len(), 10);
    }

    #[test]
    fn a_passage_that_escapes_badly_is_marked_as_clipped() {
        let error = miss("\u{1}".repeat(8000));
        assert!(error.to_json().len() <= LIMIT);
        assert!(error.nearest().unwrap().clipped);
    }
}
