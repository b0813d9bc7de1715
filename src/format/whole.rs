//! The `whole` format: each file's whole new text in a fence, with its path above.

use super::input::{Input, fault};
use super::markup::{Language, Run};
use super::reader::{Above, Context, Kind, Parsed, Role, Span};
use super::{Format, blocks, label};
use crate::Advice::AvoidWholeFormat;
use crate::{Edit, Result};

/// Every fence is taken whole, so that nothing in a listing is read as something else.
pub(super) fn opens(context: &Context<'_>) -> bool {
    Run::at_start(context.rest).is_some_and(|(run, info)| !info.contains(&run.fill))
}

pub(super) fn read(context: &Context<'_>) -> Result<Span> {
    let (input, opener) = (context.input, context.line);
    let Some(closer) = find_closer(input, opener) else {
        let problem = "this fence is not closed, so the reply is cut off; send it again, whole";
        return Err(fault(opener, problem));
    };
    check_listing_above_is_whole(context)?;
    let next = input.start_of(closer + 1);
    let body = input.body(opener).without_margin(opener..closer + 1);
    let first_line = body.line(opener + 1);
    let Some(path) = file_for(context).or_else(|| label::of_first_line(first_line)) else {
        check_may_be_skipped(context)?;
        return Ok(Span { kind: Kind::FenceEnd { depth: context.state.fences.all().len() }, next });
    };
    let is_about_edits = [".diff", ".patch", ".md"].iter().any(|end| path.ends_with(end));
    let starts_edit = |index| {
        let line = body.line(index);
        blocks::is_opener(line)
            || [&b"--- a/"[..], b"diff --git ", b"@@ ", b"*** Begin Patch"]
                .iter()
                .any(|start| line.starts_with(start))
    };
    let is_edit = language(context) == Language::Diff
        || starts_edit(opener + 1)
        || blocks::is_opener(body.line(opener + 2));
    if is_edit && (!is_about_edits || blocks::is_opener(first_line) || path.ends_with(".md")) {
        let problem = format!(
            "this fence holds an edit, not a whole file; send the file's whole text, or \
             {AvoidWholeFormat}"
        );
        return Err(fault(opener, problem));
    }
    let edit = Edit::write(path, body.text(opener + 1..closer));
    Ok(Span { kind: Kind::Edit(Parsed::One(Format::Whole, edit)), next })
}

fn info<'a>(context: &Context<'a>) -> &'a [u8] {
    Run::at_start(context.rest).map_or(&[], |(_, info)| info.trim_ascii())
}

fn language(context: &Context<'_>) -> Language {
    Language::of(info(context))
}

/// The file that the reply or the caller names for the fence at the cursor.
pub(super) fn file_for<'a>(context: &Context<'a>) -> Option<&'a str> {
    let language = language(context);
    let is_script = |path: &&str| language != Language::Shell || path.ends_with("sh");
    let from_caller = context.options.default_path.as_deref().filter(is_script);
    label::of_info_string(info(context))
        .or_else(|| label::of_whole_file(context, language))
        .or(from_caller)
}

/// Text right below a document's fence, and then a bare fence, mean that an inner fence ended it.
fn check_listing_above_is_whole(context: &Context<'_>) -> Result<()> {
    let state = context.state;
    let is_document = state.previous.as_deref().is_some_and(|path| path.ends_with(".md"));
    let text_below =
        state.above.first().filter(|first| first.line.checked_sub(1) == state.last_edit_line);
    let is_label = |first: &Above| label::is_only_a_path(context.text_of(first));
    if is_document
        && info(context).is_empty()
        && text_below.is_some_and(|first| first.is_text() && !is_label(first))
    {
        let problem =
            "the listing above seems to hold a fence of its own; put four backticks around it";
        return Err(fault(context.line, problem));
    }
    Ok(())
}

/// A fence with no path is prose if it holds commands or their output, but code would be lost.
fn check_may_be_skipped(context: &Context<'_>) -> Result<()> {
    let above = context.state.above.last().filter(|above| above.role == Role::Prose);
    let text = above.map(|above| context.text_of(above)).unwrap_or_default();
    let problem = match language(context) {
        Language::Shell => return Ok(()),
        Language::Plain if label::first_mention(text).is_none() => return Ok(()),
        Language::Code if label::is_about_usage(text) => return Ok(()),
        _ => "this listing names no file clearly; put its path alone on the line above",
    };
    Err(fault(context.line, problem))
}

/// The line that closes the fence. A fence inside it that names a language has a closer of its own.
fn find_closer(input: &Input<'_>, opener: usize) -> Option<usize> {
    let (outer, _) = Run::at_start(input.trimmed(opener))?;
    let margin = |index| super::input::margin_of(input.raw(index)).len();
    let mut depth = 0_usize;
    input.lines_from(opener + 1).find(|&index| {
        let line = input.raw(index).trim_ascii_start();
        let run = Run::at_start(line)
            .filter(|(run, _)| run.can_close(outer) && margin(index) < margin(opener) + 4);
        match run.map(|(_, info)| info.trim_ascii()) {
            Some([]) if depth == 0 => return true,
            Some([]) => depth -= 1,
            Some(info) if !info.contains(&outer.fill) => depth += 1,
            _ => {}
        }
        false
    })
}
