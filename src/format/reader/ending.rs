//! Tells whether a reply that holds whole edits was cut off as it began another.

use super::fences::Fence;
use super::reasoning::starts_reasoning;
use super::span::{Above, Context, Role};
use crate::format::input::{contains, fault};
use crate::format::markup::{Element, Tag};
use crate::format::{blocks, label};
use crate::{Format, Result};

/// How the lines of a diff's headers start.
const DIFF_HEADERS: [&str; 16] = [
    "diff --git ",
    "index ",
    "Index: ",
    "--- ",
    "+++ ",
    "@@",
    "\\ ",
    "rename ",
    "copy ",
    "similarity index ",
    "new file mode ",
    "deleted file mode ",
    "old mode ",
    "new mode ",
    "From ",
    "commit ",
];

pub(super) fn check(context: &Context<'_>) -> Result<()> {
    let state = context.state;
    if let Some((line, name)) = state.reasoning {
        let opener = if starts_reasoning(name.as_bytes()) { name } else { &format!("<{name}>") };
        let problem = format_args!(
            "the reply ends inside this `{opener}`, and reasoning is never applied; close it, and send the edits after it"
        );
        return Err(fault(line, problem));
    }
    let Some(format) = state.format else { return Ok(()) };
    let fences = state.fences.all();
    if let Some(fence) = fences.iter().rev().find(|fence| is_cut_off(fence, fences)) {
        let problem =
            "this fence or tag is not closed, so the reply is cut off; send it again, whole";
        return Err(fault(fence.line, problem));
    }
    let last = state.above.last().filter(|last| starts_an_edit(context, format, last));
    match last.map(|last| last.line).or_else(|| open_call(context)) {
        Some(line) => Err(fault(
            line,
            "the reply is cut off here, at the start of another edit; send it again, whole",
        )),
        None => Ok(()),
    }
}

/// The line of a tag that starts a call of any tool, if the reply ends with it.
fn open_call(context: &Context<'_>) -> Option<usize> {
    let text = context.input.text.trim_ascii_end();
    let mut openers = ["<tool_call>", "<tool_use>", "<function_calls>"].into_iter();
    let before = openers.find_map(|opener| text.strip_suffix(opener.as_bytes()))?;
    let line = memchr::memchr_iter(b'\n', before).count();
    // A diff's last line may end so too.
    (!before.ends_with(b" ") && context.state.format != Some(Format::Diff)).then_some(line)
}

/// An open fence is harmless only after an edit whose own last marker shows that it is whole.
fn is_cut_off(fence: &Fence, all: &[Fence]) -> bool {
    let has_open_diff = || all.iter().any(|inner| inner.element() == Some(Element::Diff));
    match fence.edit {
        _ if fence.may_be_closer => false,
        None | Some(Format::Diff) => true,
        Some(_) => fence.element() == Some(Element::FileCall) && has_open_diff(),
    }
}

fn starts_an_edit(context: &Context<'_>, format: Format, last: &Above) -> bool {
    let text = context.text_of(last);
    if !last.is_text() || text.is_empty() {
        return false;
    }
    let is_start_of = |marker: &str| marker.as_bytes().starts_with(text);
    let starts_with = |marker: &str| text.starts_with(marker.as_bytes());
    let is_unterminated = context.input.is_unterminated(last.line);
    let follows_edit = context.state.last_edit_line == last.line.checked_sub(1);
    let is_rule =
        text.len() >= 3 && text.iter().all(|&byte| byte == text[0] && b"-*".contains(&byte));
    let above = &context.state.above[..context.state.above.len() - 1];
    let follows_path =
        above.last().is_some_and(|line| label::is_only_a_path(context.text_of(line)));

    let in_any_format = blocks::is_start_of_opener(text)
        || (text.len() > 4 && (is_start_of("*** Begin Patch") || is_start_of("diff --git ")))
        || starts_with("--- a/")
        || starts_with("--- /dev")
        || (is_unterminated
            && (matches!(text, b"`" | b"``" | b"~~" | b"[") || is_unclosed_tag(text)));
    in_any_format
        || announces_a_file(context, format, last, above)
        || match format {
            Format::Blocks => {
                is_unterminated
                    && text.iter().all(|&b| b == b'-')
                    && (follows_path || text.len() != 3)
            }
            Format::Patch => {
                (is_unterminated
                    && (is_start_of("*** B") || is_start_of("apply_patch"))
                    && (!is_rule || follows_edit))
                    || (contains(text, "apply_patch") && contains(text, "<<"))
            }
            Format::Diff if is_rule && text.len() == 3 => is_unterminated && follows_edit,
            Format::Diff => {
                (starts_with("--- ") && !text.ends_with(b"---"))
                    || ["@@", "Index: ", "diff -"].into_iter().any(starts_with)
                    || above
                        .last()
                        .is_some_and(|line| context.text_of(line).starts_with(b"Index: "))
                    || (is_unterminated
                        && DIFF_HEADERS.into_iter().any(is_start_of)
                        && !is_signature(context, last))
                    || (is_unterminated
                        && follows_edit
                        && DIFF_HEADERS.into_iter().any(starts_with))
                    || (is_unterminated && starts_with("+++"))
            }
            _ => false,
        }
}

/// The `-- ` that ends a mail.
fn is_signature(context: &Context<'_>, line: &Above) -> bool {
    context.input.raw(line.line) == b"-- "
}

fn is_unclosed_tag(text: &[u8]) -> bool {
    let is_path = Tag::at_start(text).is_some_and(|tag| tag.name == b"path");
    is_path || matches!(text, [b'<', rest @ ..] if !rest.contains(&b'>') && !rest.contains(&b' '))
}

/// Whether the last line is a label, with no edit below it.
fn announces_a_file(context: &Context<'_>, format: Format, last: &Above, above: &[Above]) -> bool {
    let text = context.text_of(last);
    // After a sentence such as "Changed:", a path is part of a summary.
    let is_in_summary = above.iter().any(|line| line.role == Role::Prose)
        && above
            .last()
            .is_some_and(|line| line.is_text() && !context.text_of(line).ends_with(b"."));
    let has_labels = matches!(format, Format::Blocks | Format::Diff | Format::Whole);
    label::introduces_a_file(text) || (has_labels && label::is_only_a_path(text) && !is_in_summary)
}
