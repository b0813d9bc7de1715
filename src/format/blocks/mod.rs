//! The `blocks` format: SEARCH/REPLACE blocks as Aider, Cline, Roo and Zed write them.

mod divider;
mod marker;

use std::ops::Range;

pub(super) use marker::{
    is_bare_word, is_closer, is_divider, is_flattened_block, is_hint, is_opener,
    is_start_of_opener, resembles_marker, unescaped,
};

use super::Format;
use super::input::{Body, Input, contains, fault, margin_of};
use super::label::{self, Subject};
use super::markup::{Element, Tag, bare};
use super::reader::{Context, Kind, Parsed, Span};
use crate::text::file_type::FileType;
use crate::{Edit, Replace, Result};
use divider::Rule;
use marker::{HINT_RULE, START_LINE};

const STRAY_MARKER: &str = "this line holds a marker that would be written to the file; take it \
                            out, or send the edit as JSON if it is content";

pub(super) fn opens(context: &Context<'_>) -> bool {
    is_opener(context.rest)
}

pub(super) fn read(context: &Context<'_>) -> Result<Span> {
    let (input, opener) = (context.input, context.line);
    let (rules, closer) = find_markers(input, opener)?;
    let divider = divider::choose(input, opener + 1..closer, &rules)?;
    let body = input.body(opener).without_margin(opener..closer + 1);
    let (hint, search) = read_hints(body, opener + 1..divider.line)?;
    let replace = divider.line + 1..closer;
    check_for_stray_markers(body, search.clone(), replace.clone(), search.start > opener + 1)?;

    let (old, new) = (text(body, search.clone()), text(body, replace.clone()));
    let creates = old.trim_ascii().is_empty();
    let path = label::file_for(context, if creates { Subject::NewFile } else { Subject::Block })?;
    divider::check_is_no_underline(input, divider, &path)?;
    check_last_line(body, search, replace, &path)?;
    let edit = if creates {
        Edit::Create { path, content: new.into(), fill_empty: true }
    } else {
        let start_line = hint.or(marker::opener(context.rest).flatten());
        Replace { start_line, ..Replace::new(path, old, new).whole_lines() }.into()
    };
    let next = input.after(closer, bare(input.raw(closer)));
    Ok(Span { kind: Kind::Edit(Parsed::One(Format::Blocks, edit)), next })
}

/// The lines of `=`, and the REPLACE marker's line. Only those indented like the SEARCH marker count.
fn find_markers(input: &Input<'_>, opener: usize) -> Result<(Vec<Rule>, usize)> {
    let margin = margin_of(input.raw(opener));
    let mut rules = Vec::new();
    for index in input.lines_from(opener + 1) {
        let line = input.raw(index);
        let line = if margin.is_empty() { line } else { line.strip_prefix(margin).unwrap_or(line) };
        match line.first() {
            Some(b'=') => {
                rules.extend(marker::rule_length(line).map(|length| Rule { line: index, length }))
            }
            Some(b'>' | b'+') if is_closer(line) => return Ok((rules, index)),
            Some(b'<' | b'-') if is_opener(line) => {
                let problem = "a SEARCH marker stands inside a block; close that block, or put a \
                               backslash before the line if it is content";
                return Err(fault(index, problem));
            }
            _ => {}
        }
    }
    Err(fault(opener, "this block is cut off: it has no REPLACE marker; send it again, whole"))
}

/// Roo's `:start_line:` at the top of `lines`, and the lines that are left below the hints.
fn read_hints(
    body: Body<'_, '_>,
    mut lines: Range<usize>,
) -> Result<(Option<usize>, Range<usize>)> {
    let (first, mut start_line) = (lines.start, None);
    while is_hint(body.line(lines.start)) {
        if let Some(number) = body.line(lines.start).strip_prefix(START_LINE) {
            let number = str::from_utf8(number).ok().and_then(|number| number.trim().parse().ok());
            start_line = Some(
                number.ok_or_else(|| fault(lines.start, "`:start_line:` needs a line number"))?,
            );
        }
        lines.start += 1;
    }
    if lines.start > first && is_hint_rule(body.line(lines.start)) {
        lines.start += 1;
    }
    Ok((start_line, lines))
}

pub(super) fn is_hint_rule(line: &[u8]) -> bool {
    line.trim_ascii_end() == HINT_RULE
}

/// Refuses a piece of the block's own syntax in its new text, which would be written to the file.
fn check_for_stray_markers(
    body: Body<'_, '_>,
    search: Range<usize>,
    replace: Range<usize>,
    has_hints: bool,
) -> Result<()> {
    let first = body.line(replace.start);
    if is_hint(first) || (has_hints && is_hint_rule(first)) {
        let problem = "a line hint and its `-------` belong right below the SEARCH marker, not below the divider";
        return Err(fault(replace.start, problem));
    }
    let is_stray = |&index: &usize| {
        let line = body.line(index).trim_ascii();
        let is_stuck = line.ends_with(b"REPLACE")
            && (line.ends_with(b">>> REPLACE") || line.ends_with(b"+++ REPLACE"));
        (is_stuck || marker::ends_conflict(line) || resembles_marker(line))
            && !line.starts_with(b"\\")
    };
    let Some(stray) = replace.clone().find(is_stray) else { return Ok(()) };
    // A text that is about such markers has more of them.
    let has_marker =
        |index| ["<<<", ">>>>", "SEARCH"].iter().any(|marker| contains(body.line(index), marker));
    if search.chain(replace.filter(|&index| index != stray)).any(has_marker) {
        return Ok(());
    }
    Err(fault(stray, STRAY_MARKER))
}

/// Refuses a fence, a tool call's tag or a second divider that ends the new text of a program.
fn check_last_line(
    body: Body<'_, '_>,
    search: Range<usize>,
    replace: Range<usize>,
    path: &str,
) -> Result<()> {
    let is_wrapper =
        |tag: Tag<'_>| matches!(tag.known(), Some((_, Element::Diff | Element::FileCall)));
    let is_mark = |line: &[u8]| {
        line.starts_with(b"```")
            || marker::rule_length(line).is_some()
            || Tag::at_start(line).is_some_and(is_wrapper)
    };
    let Some(last) = replace.clone().next_back().filter(|&last| is_mark(body.line(last))) else {
        return Ok(());
    };
    // A docstring's fence has a partner, and its underline is as long as its title.
    let is_underline =
        !body.line(last).starts_with(b"<") && body.line(last).len() == body.line(last - 1).len();
    let has_partner = search.chain(replace.start..last).any(|index| is_mark(body.line(index)));
    if is_underline || has_partner || !FileType::of(path).is_code() {
        return Ok(());
    }
    Err(fault(last, STRAY_MARKER))
}

fn text(body: Body<'_, '_>, lines: Range<usize>) -> Vec<u8> {
    let mut text = body.buffer_for(&lines);
    for index in lines {
        text.extend_from_slice(unescaped(body.line(index)));
        text.push(b'\n');
    }
    text
}
