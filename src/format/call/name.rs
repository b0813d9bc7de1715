//! What a tool's name says about its call.

use super::shapes::TOOLS;
use crate::format::input::is_one_of;

/// `name` without a namespace, as in `functions.edit` or `mcp__files__edit_file`.
fn unqualified(name: &str) -> &str {
    let name = name.rsplit(['.', ':', '/']).next().unwrap_or(name);
    name.rsplit("__").next().unwrap_or(name)
}

/// Whether the arguments of this tool can be read.
pub(super) fn is_known(name: &str) -> bool {
    is_one_of(unqualified(name), TOOLS)
}

/// Whether every call of this tool changes a file, so that none may be taken for prose.
pub(in crate::format) fn always_edits(name: &[u8]) -> bool {
    const VERBS: &str = "append copy create delete edit insert move remove rename update write";
    let name = unqualified(str::from_utf8(name).unwrap_or_default());
    let has = |words| name.split(['_', '-']).any(|word| is_one_of(word, words));
    // A text editor also views, and a shell runs anything.
    (is_known(name) && !has("editor tool shell")) || (has(VERBS) && has("file"))
}

/// The tool that `before` names for the JSON after it, if that adds to a file.
///
/// Such a tool takes a `path` and a `content`, just as one that overwrites the file does.
pub(in crate::format) fn adding_tool(before: &[u8]) -> Option<&str> {
    const JOINTS: [&str; 7] = ["(", ">", "\"", "[ARGS]", "Action Input:", "```json", "```"];
    let mut before = before[before.len().saturating_sub(128)..].trim_ascii_end();
    while let Some(rest) = JOINTS.iter().find_map(|joint| before.strip_suffix(joint.as_bytes())) {
        before = rest.trim_ascii_end();
    }
    let name = before.rsplit(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').next()?;
    let lead = &before[..before.len() - name.len()];
    let is_in_sentence = lead.ends_with(b" ") && !lead.ends_with(b": ");
    let name = str::from_utf8(name).ok().filter(|_| !is_in_sentence)?;
    let lowercase = unqualified(name).to_ascii_lowercase();
    ["append", "prepend", "insert"].iter().any(|verb| lowercase.contains(verb)).then_some(name)
}
