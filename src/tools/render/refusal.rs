//! An error as plain text, with all that the model needs to succeed next time.

use std::fmt::Write;

use crate::{Advice, Reason, ToolError};

/// The library's name for a field that only its JSON has.
const FIELD: &str = "`data.";

pub fn refusal(error: &ToolError, words: impl Fn(Advice) -> Option<&'static str> + Copy) -> String {
    let mut text = String::new();
    let later = error.details().more.as_deref().unwrap_or_default();
    for error in std::iter::once(error).chain(later) {
        let edit = error.details().edit.filter(|&edit| edit > 0 || !later.is_empty());
        text.extend(edit.map(|edit| format!("Edit {}: ", edit + 1)));
        let message = Advice::reword(&error.to_string(), words);
        let _ = writeln!(text, "{}", message.replace(FIELD, "`"));
        for name in message.split(FIELD).skip(1).filter_map(|rest| rest.split('`').next()) {
            let value = error.data::<serde_json::Value>(name).unwrap_or_default();
            let _ = writeln!(text, "{name}: {value}");
        }
        for (title, body) in evidence(error) {
            let _ = writeln!(text, "{title}:\n{}", body.strip_suffix('\n').unwrap_or(body));
        }
    }
    text.pop();
    text
}

/// The parts of the file that the message speaks of, each with a title.
fn evidence(error: &ToolError) -> Vec<(String, &str)> {
    let details = error.details();
    let mut parts = Vec::<(String, &str)>::new();
    if let Some(suggestion) = &details.suggestion {
        parts.push(("Replace this text".into(), &suggestion.old));
        parts.push(("With this text".into(), &suggestion.new));
    } else if let Some(nearest) = &details.nearest {
        parts.push((format!("Lines {}-{}", nearest.lines[0], nearest.lines[1]), &nearest.text));
    } else if let Some(preview) = details.preview.as_ref().filter(|it| !it.is_empty()) {
        let title = if error.reason() == Reason::Ambiguous { "The places" } else { "The file" };
        parts.push((title.into(), preview));
    }
    parts.extend(details.diff.as_deref().map(|diff| ("What changed".into(), diff)));
    parts
}
