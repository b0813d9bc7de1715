//! Lines that look like part of an edit, although no format took them.
//!
//! Each would be lost as prose, so each refuses the reply. A mention inside a sentence, and code
//! in a listing, must not count.

use super::fences::Fence;
use super::foreign;
use super::span::Context;
use crate::Format;
use crate::format::input::{contains, is_one_of, margin_of};
use crate::format::markup::{Language, Tag, bare};
use crate::format::{blocks, call, diff, json};

/// Longer lines are no markers.
const MAX_LINE: usize = 4096;
const NOT_UNIFIED: &str =
    "this looks like a diff, but not like a unified one; send it as `diff -u` prints it";
pub(super) const UNREADABLE_CALL: &str = "this tag belongs to a tool call that cannot be read; send \
                               SEARCH/REPLACE blocks, or the call's arguments as JSON";
pub(super) const NOT_JSON: &str = "this looks like an edit's arguments, but is not JSON; send them as one \
                        JSON object, with double quotes";
pub(super) const IN_NO_HUNK: &str = "this change is in no hunk; put `--- a/path`, `+++ b/path` and \
                                     an `@@` line above it, or leave it out if it only illustrates";

/// Gives advice if a line is suspect.
type Check = fn(&Context<'_>, &[u8]) -> Option<&'static str>;

/// What to tell the model, if the line at the cursor is suspect.
pub(super) fn advice(context: &Context<'_>) -> Option<&'static str> {
    if context.text_before().is_some() {
        return None;
    }
    let line = context.rest[..context.rest.len().min(MAX_LINE)].trim_ascii_end();
    let checks: [(Format, Check); 9] = [
        (Format::Blocks, block_marker),
        (Format::Blocks, tool_tag),
        (Format::Blocks, foreign::action_tag),
        (Format::Patch, patch_marker),
        (Format::Diff, diff_line),
        (Format::Diff, other_diff),
        (Format::Call, call_field),
        (Format::Call, function_call),
        (Format::Call, foreign::yaml_field),
    ];
    let mut checks = checks.into_iter().filter(|(format, _)| context.reads(*format));
    checks.find_map(|(_, check)| check(context, line))
}

/// The line without the `> ` of a quotation.
fn unquoted(mut line: &[u8]) -> &[u8] {
    while let Some(rest) = line.strip_prefix(b"> ") {
        line = rest;
    }
    line
}

fn is_in_code(context: &Context<'_>) -> bool {
    let fence = context.state.fences.innermost_run();
    fence.is_some_and(|(_, _, fence)| fence.edit.is_none() && fence.language == Language::Code)
}

fn block_marker(context: &Context<'_>, line: &[u8]) -> Option<&'static str> {
    if blocks::is_closer(line) {
        return Some("this REPLACE marker has no SEARCH marker above it");
    }
    // Without its fill, a marker is one word, which could as well be a line of code.
    let is_suspect = blocks::resembles_marker(line)
        || blocks::resembles_marker(unquoted(line))
        || blocks::is_flattened_block(line)
        || (line.len() <= 16
            && blocks::is_bare_word(line)
            && context.state.fences.listing().is_none());
    is_suspect.then_some(
        "this looks like a block's marker, but is not one; write `<<<<<<< SEARCH`, `=======` and \
         `>>>>>>> REPLACE`, unescaped and each alone on its line",
    )
}

fn tool_tag(context: &Context<'_>, line: &[u8]) -> Option<&'static str> {
    const ARGUMENTS: &str = "old_text old_str old_string new_text new_str new_string file_text";
    let tag = Tag::at_start(line).filter(|_| !is_in_code(context))?;
    let is_parameter = tag.name.ends_with(b"parameter")
        && ARGUMENTS
            .split(' ')
            .chain(["content", "oldString"])
            .any(|name| contains(tag.attributes, name));
    if tag.is_closing && tag.name == b"write_to_file" {
        return Some("this closes a `<write_to_file>` that is not open");
    }
    if tag.attributes.ends_with(b"/")
        && tag.path_attribute().is_some()
        && call::always_edits(tag.name)
    {
        return Some(UNREADABLE_CALL);
    }
    let is_argument =
        is_one_of(tag.name, ARGUMENTS) || is_one_of(tag.name, "search replace") || is_parameter;
    (is_argument && !tag.is_closing && !line[tag.source.len()..].starts_with(b" "))
        .then_some(UNREADABLE_CALL)
}

fn patch_marker(_: &Context<'_>, line: &[u8]) -> Option<&'static str> {
    const MARKERS: [&str; 4] = ["begin patch", "start patch", "move to:", "end of file"];
    const VERBS: &str = "add copy create delete edit modify move new remove rename replace update";
    let line = unquoted(line).strip_prefix(b"**")?;
    let has_three_stars = line.starts_with(b"*");
    let text = line.strip_prefix(b"*").unwrap_or(line);
    // Emphasis has no blank after its stars, and ends in more of them.
    let is_emphasis = !text.starts_with(b" ") && (!has_three_stars || text.ends_with(b"**"));
    let text = text.trim_ascii_start();
    let is_marker = |marker: &&str| {
        let (start, after) = text.split_at(marker.len().min(text.len()));
        start.eq_ignore_ascii_case(marker.as_bytes()) && (marker.ends_with(':') || after.len() <= 4)
    };
    let mut words = text.split(|&byte| byte == b' ');
    let names_a_file = words.next().is_some_and(|verb| is_one_of(verb, VERBS))
        && words.next().is_some_and(|word| word.to_ascii_lowercase().starts_with(b"file:"));
    (!is_emphasis && (names_a_file || MARKERS.iter().any(is_marker))).then_some(
        "a file's changes must stand between `*** Begin Patch` and `*** End Patch`, each spelled \
         so and alone on its line",
    )
}

fn diff_line(context: &Context<'_>, line: &[u8]) -> Option<&'static str> {
    let state = context.state;
    let quoted = unquoted(line);
    let is_context_diff = line.starts_with(b"*** ") && line.ends_with(b" ****");
    if is_context_diff || (quoted.len() < line.len() && quoted.starts_with(b"@@ -")) {
        return Some(NOT_UNIFIED);
    }
    let [sign @ (b'+' | b'-'), text @ ..] = bare(line) else { return None };
    if text.iter().all(|byte| b"-+=| ".contains(byte)) {
        return None;
    }
    let fence = state.fences.innermost();
    let is_lost = match fence.map(|fence| fence.language) {
        Some(Language::Diff) => true,
        Some(Language::Code | Language::Shell) if state.fences.listing().is_some() => false,
        _ if !matches!(state.format, Some(Format::Diff | Format::Patch)) => false,
        _ if diff::is_bullet(line) || context.input.raw(context.line).starts_with(b" ") => false,
        _ if *sign == b'+' => !text[0].is_ascii_digit(),
        // Dashes also start options and rules, so they count only right after an edit.
        _ => state.above.is_empty() && !text.starts_with(b"-"),
    };
    is_lost.then_some(match state.format {
        Some(Format::Patch) => {
            "this change stands outside the patch; move `*** End Patch` below it"
        }
        _ => IN_NO_HUNK,
    })
}

/// A change that svn only names, a rename without its header, or one in the form that `diff` prints without `-u`.
fn other_diff(context: &Context<'_>, line: &[u8]) -> Option<&'static str> {
    if line.starts_with(b"Cannot display: file marked as a binary type")
        || (line.starts_with(b"Index: ")
            && (line.ends_with(b" (deleted)") || line.ends_with(b" (added)"))
            && !context.input.raw(context.line + 2).starts_with(b"--- "))
    {
        return Some(
            "svn has left this file's change out; send a diff that holds it, or drop this line",
        );
    }
    let in_diff = context.state.fences.innermost().is_some_and(|it| it.language == Language::Diff);
    if in_diff && (line.starts_with(b"rename from ") || line.starts_with(b"copy from ")) {
        return Some("this line is in no file's header; put `diff --git a/old b/new` above it");
    }
    let is_range = |part: &[u8]| part.iter().all(|byte| byte.is_ascii_digit() || *byte == b',');
    let is_command = line[0].is_ascii_digit()
        && in_diff
        && line.split(|byte| b"acd".contains(byte)).map(is_range).eq([true, true]);
    is_command.then_some(NOT_UNIFIED)
}

/// Whether the lines of a listing are a hunk without its header.
pub(super) fn is_bare_hunk(context: &Context<'_>, fence: &Fence) -> bool {
    let lines = context.state.above.get(fence.place + 1..).unwrap_or_default();
    let margin = margin_of(context.input.raw(fence.line)).len();
    let mut signs = lines.iter().map(|line| context.input.raw(line.line).get(margin));
    context.reads(Format::Diff)
        && signs.clone().all(|sign| matches!(sign, Some(b'+' | b'-' | b' ')))
        && signs.any(|sign| sign == Some(&b'+'))
}

/// An edit's field in something that is not JSON, such as a Python dictionary or YAML.
fn call_field(context: &Context<'_>, line: &[u8]) -> Option<&'static str> {
    let is_mapping = match line {
        // A token such as `[TOOL_CALLS]` leads to JSON, which is judged by itself.
        [b'[', b'A'..=b'Z', ..] => !contains(line, "{\""),
        _ => matches!(line[0], b'{' | b'[' | b'"' | b'\'' | b'o'),
    };
    let is_edit = || {
        json::names_old_text(line)
            || (matches!(line, [b'{', ..] | [b'[', b'{', ..])
                && is_no_sample(context)
                && json::names_file_and_change(line))
    };
    (is_mapping && !is_in_code(context) && is_edit()).then_some(NOT_JSON)
}

/// A call of an editing tool in a language's own syntax, such as `edit(path="a.py", ...)`.
fn function_call(context: &Context<'_>, line: &[u8]) -> Option<&'static str> {
    let line = line.strip_prefix(b"print(").or(line.strip_prefix(b"[")).unwrap_or(line);
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
    let (name, rest) = line.split_at(line.iter().take_while(is_in_name).count());
    let keyword = rest.strip_prefix(b"(")?.split(|&byte| byte == b'=').next()?;
    let is_call = is_one_of(keyword, "path file_path filepath target_file old_string old_str")
        && call::always_edits(name);
    (is_call && !is_in_code(context) && is_no_sample(context)).then_some(NOT_JSON)
}

/// Whether the cursor is outside fences, or the reply is made of calls. Output is fenced too.
fn is_no_sample(context: &Context<'_>) -> bool {
    match context.state.fences.innermost_run() {
        Some((_, _, fence)) => {
            fence.language == Language::Plain
                && matches!(context.state.format, Some(Format::Json | Format::Call))
        }
        None => true,
    }
}
