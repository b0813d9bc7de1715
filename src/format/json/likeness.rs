//! Judges by its field names whether JSON is meant as an edit, in whatever shape.

use serde_json::Value;

use crate::format::input::{contains, is_one_of};

/// Names for the two sides of a change. One alone says nothing.
const BEFORE: &str = "before find from match old original pattern search source target";
const AFTER: &str = "after into modified new replace replace_with replacement to updated with";

/// How much a value looks like an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Unlike,
    /// It has an edit's field, as some sample output has too.
    Possible,
    /// It names text to change, or a file and what to do with it.
    Clear,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Path,
    /// Only an edit has it.
    OldText,
    NewText,
    /// It says what to do, or which tool does it.
    Action,
    /// It is reason enough to try reading the value as an edit.
    Telling,
    /// The same, but only beside a path.
    TellingBesidePath,
    Arguments,
}

/// What a field is for, whatever its letter case and separators.
fn role(name: &[u8]) -> Option<Role> {
    let (mut plain, mut len) = ([0; 16], 0);
    for byte in name.iter().filter(|byte| !b"_-".contains(byte)) {
        *plain.get_mut(len)? = byte.to_ascii_lowercase();
        len += 1;
    }
    Some(match &plain[..len] {
        b"path" | b"glob" | b"filepath" | b"file" | b"filename" | b"targetfile"
        | b"notebookpath" | b"relativepath" | b"absolutepath" => Role::Path,
        b"oldstring" | b"oldstr" | b"oldtext" | b"codeedit" | b"targetcontent" | b"patchtext" => {
            Role::OldText
        }
        b"content" | b"contents" | b"filetext" | b"diff" | b"patch" | b"new" | b"old"
        | b"newstring" | b"newstr" | b"newtext" | b"newcontent" | b"newsource" | b"inserttext"
        | b"replace" | b"replacement" | b"codecontent" | b"insertlines" | b"changes" => {
            Role::NewText
        }
        b"op" | b"operation" | b"action" | b"command" | b"type" | b"name" | b"tool"
        | b"toolname" => Role::Action,
        b"edits" | b"replacements" | b"operations" | b"lineedits" => Role::Telling,
        b"search" | b"code" | b"text" | b"to" | b"destination" | b"newpath" => {
            Role::TellingBesidePath
        }
        b"arguments" | b"args" | b"input" | b"parameters" | b"params" => Role::Arguments,
        _ => return None,
    })
}

fn is_editing_verb(action: &str) -> bool {
    const VERBS: [&str; 11] = [
        "append", "create", "delete", "edit", "insert", "move", "patch", "rename", "replace",
        "update", "write",
    ];
    let action = action.to_ascii_lowercase();
    !action.contains(' ')
        && action.split(['_', '-', '.']).any(|word| VERBS.contains(&word) || word == "multiedit")
}

/// Whether a string holds an edit's markers, or a call's field.
pub(in crate::format) fn holds_an_edit(text: &str) -> bool {
    ["*** Begin Patch", "<<<<<<< SEARCH", "------- SEARCH", "\n+++ "]
        .iter()
        .any(|marker| contains(text.as_bytes(), marker))
        || names_old_text(text.as_bytes())
}

pub(super) fn of(value: &Value) -> Likeness {
    let fields = match value {
        Value::Object(fields) => fields,
        Value::Array(items) => {
            let mut best = Likeness::Unlike;
            for item in items {
                best = best.max(of(item));
                if best == Likeness::Clear {
                    break;
                }
            }
            return best;
        }
        Value::String(text) if holds_an_edit(text) => {
            return Likeness::Clear;
        }
        _ => return Likeness::Unlike,
    };
    let with = |wanted| {
        fields
            .iter()
            .filter(move |(name, _)| role(name.as_bytes()) == Some(wanted))
            .map(|(_, value)| value)
    };
    let has = |wanted| with(wanted).next().is_some();
    let path = with(Role::Path).find_map(Value::as_str);
    let edits = || with(Role::Action).filter_map(Value::as_str).any(is_editing_verb);
    // A JSON Patch has `op` and `path` too, but its paths start with a slash and name no file.
    let names_file = path.is_some_and(|path| !path.starts_with('/') || path.contains('.'));
    let has_text = |names| fields.iter().any(|(name, it)| is_one_of(name, names) && it.is_string());
    let has_pair = has_text(BEFORE) && has_text(AFTER);
    let is_file_tool = || {
        let mut names = with(Role::Action).filter_map(Value::as_str);
        has(Role::Arguments)
            && names
                .any(|name| is_editing_verb(name) && (name.contains("file") || !name.contains('_')))
    };
    if (path.is_some() && has(Role::NewText))
        || has(Role::OldText)
        || (has_pair && fields.len() <= 4 && (path.is_some() || has(Role::NewText)))
        || (names_file && edits())
        || is_file_tool()
    {
        return Likeness::Clear;
    }
    if fields.values().any(|inner| of(inner) == Likeness::Clear) {
        return Likeness::Clear;
    }
    let is_possible = has(Role::Telling)
        || (has_pair && path.is_some())
        || ["op", "operation", "file_path"].into_iter().any(|name| fields.contains_key(name))
        || (has(Role::Arguments) && edits())
        || (path.is_some()
            && (has(Role::TellingBesidePath)
                || ["command", "type"].into_iter().any(|name| fields.contains_key(name))))
        || ["source", "destination"].into_iter().all(|name| fields.contains_key(name));
    if is_possible { Likeness::Possible } else { Likeness::Unlike }
}

/// The words in `text` that a colon follows, as the keys of a mapping in any language.
fn keys(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memchr_iter(b':', text).map(|colon| {
        let before = &text[colon.saturating_sub(32)..colon];
        let before = before.strip_suffix(b"\"").or(before.strip_suffix(b"'")).unwrap_or(before);
        before
            .rsplit(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')
            .next()
            .unwrap_or_default()
    })
}

/// Whether `text` has a key such as `old_string`.
pub(in crate::format) fn names_old_text(text: &[u8]) -> bool {
    keys(text).any(|key| role(key) == Some(Role::OldText))
}

/// Whether `text` has a key for a path, and one for new text or an `op`.
pub(in crate::format) fn names_file_and_change(text: &[u8]) -> bool {
    keys(text).any(|key| role(key) == Some(Role::Path))
        && keys(text).any(|key| key == b"op" || role(key) == Some(Role::NewText))
}

/// The likeness of JSON that does not parse.
pub(super) fn of_broken(text: &[u8]) -> Likeness {
    let has = |wanted| keys(text).any(|key| role(key) == Some(wanted));
    if has(Role::OldText) || (has(Role::Path) && has(Role::NewText)) {
        Likeness::Clear
    } else if has(Role::Path)
        || has(Role::Telling)
        || keys(text).any(|key| matches!(key, b"op" | b"operation"))
    {
        Likeness::Possible
    } else {
        Likeness::Unlike
    }
}
