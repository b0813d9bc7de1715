//! Finds the span at the cursor. It changes nothing, so it can be tried again with more lines.

use super::fences::{Delimiter, Fence};
use super::span::{Aside, Context, Kind, Span};
use super::{reasoning, suspect};
use crate::Result;
use crate::format::input::{contains, is_one_of};
use crate::format::markup::{CDATA_CLOSE, CDATA_OPEN, Element, Language, Run, Tag};
use crate::format::{call, diff, json, label, table};

/// How far ahead on a line a closing tag or the end of an info string is looked for.
const LOOKAHEAD: usize = 4096;

pub(super) fn next_span(context: &Context<'_>) -> Result<Span> {
    if let Some((_, name)) = context.state.reasoning {
        return Ok(line_of_reasoning(context, name));
    }
    if context.rest.is_empty() {
        return Ok(context.whole_line(Kind::Skipped));
    }
    if let Some(span) = reasoning_marker(context) {
        return Ok(span);
    }
    if let Some(syntax) = table::opening(context) {
        return (syntax.read)(context);
    }
    if let Some(advice) = suspect::advice(context) {
        return Ok(context.whole_line(Kind::Suspect(advice)));
    }
    if context.text_before().is_none() && diff::leaves_a_file_out(near(context.rest)) {
        let range = context.input.range_of(context.rest);
        return Ok(context.whole_line(Kind::Aside(Aside::LeftOut, range)));
    }
    Ok(fence(context).or_else(|| tag(context)).unwrap_or_else(|| prose(context)))
}

/// A marker at the cursor that starts or ends reasoning, and is not a tag.
fn reasoning_marker(context: &Context<'_>) -> Option<Span> {
    const FINAL: &[u8] = b"<|start|>assistant<|channel|>final<|message|>";
    let rest = context.rest;
    if rest[0].is_ascii_alphanumeric() || context.state.fences.listing().is_some() {
        return None;
    }
    let counts = |markers: &&reasoning::Markers| {
        markers.open != reasoning::COMMENT || reasoning::comment_may_hold_a_draft(context)
    };
    if let Some(markers) = reasoning::opened_by(rest).filter(counts) {
        return Some(
            context.through(&rest[..markers.open.len()], Kind::ReasoningStart(markers.open)),
        );
    }
    if rest.starts_with(FINAL) {
        return Some(context.through(&rest[..FINAL.len()], Kind::Skipped));
    }
    reasoning::lone_closer(rest).map(|closer| context.through(closer, Kind::ReasoningEnd))
}

/// A line of reasoning, up to its closing tag or marker if that is there and is not quoted.
fn line_of_reasoning(context: &Context<'_>, name: &str) -> Span {
    let rest = context.rest;
    let closing_tag = || {
        memchr::memchr_iter(b'<', rest).find_map(|at| {
            let tag = Tag::at_start(&rest[at..]).filter(|_| !rest[..at].ends_with(b"`"))?;
            (tag.is_closing && tag.name.eq_ignore_ascii_case(name.as_bytes())).then_some(tag.source)
        })
    };
    let is_draft = || {
        !rest.is_empty()
            && table::opening(context).is_some()
            && reasoning::may_hold_real_edits(name)
    };
    match reasoning::opened_by(name.as_bytes()).map_or_else(closing_tag, |it| it.closer_in(rest)) {
        Some(closer) => context.through(closer, Kind::ReasoningEnd),
        None if is_draft() => context.whole_line(Kind::Draft),
        None => context.whole_line(Kind::Skipped),
    }
}

fn near(text: &[u8]) -> &[u8] {
    &text[..text.len().min(LOOKAHEAD)]
}

/// A line of backticks or tildes that opens or closes a fence.
fn fence(context: &Context<'_>) -> Option<Span> {
    let (run, after) = Run::at_start(context.rest)?;
    // An edit may be stuck to the fence.
    let stuck = |at: usize| match &after[at..] {
        [b'{', b'"', ..] | [b'[', b'{', ..] | [b'<', b'<', b'<', ..] | [b'<', b'/', ..] => true,
        rest => [&b"--- "[..], b"*** ", b"@@ "].iter().any(|marker| rest.starts_with(marker)),
    };
    let end = (0..near(after).len()).find(|&at| stuck(at)).unwrap_or(after.len());
    let (taken, info) = (&after[..end], after[..end].trim_ascii());
    // That is code in a sentence, or what a traceback draws below an expression.
    if info.contains(&run.fill) || info.starts_with(b"^") {
        return None;
    }
    let fences = &context.state.fences;
    let depth = match fences.innermost_run() {
        Some((depth, opener, open)) if run.can_close(opener) || open.edit.is_some() => {
            if info.is_empty() {
                return Some(context.through(taken, Kind::FenceEnd { depth }));
            }
            // After an edit, the model forgot to close the fence. In a listing, fences nest.
            if open.edit.is_some() { depth } else { fences.all().len() }
        }
        Some(_) => return None,
        None => fences.all().len(),
    };
    let follows_edit = context.state.last_edit_line.is_some_and(|line| context.line <= line + 1);
    let fence = Fence {
        may_be_closer: follows_edit && info.is_empty() && context.state.above.is_empty(),
        ..Fence::new(Delimiter::Run(run), context.line, Language::of(info))
    };
    let info = context.input.range_of(info);
    Some(context.through(taken, Kind::FenceStart { fence, info, depth }))
}

/// A tag at the cursor, unless it belongs to a listing or a sentence is about it.
fn tag(context: &Context<'_>) -> Option<Span> {
    let (rest, fences) = (context.rest, &context.state.fences);
    if !matches!(rest[0], b'<' | b']') {
        return None;
    }
    if let Some(depth) = fences.depth_after(rest) {
        let closer = Tag::at_start(rest).map_or(&rest[..CDATA_CLOSE.len()], |tag| tag.source);
        return Some(context.through(closer, Kind::FenceEnd { depth }));
    }
    if fences.listing().is_some_and(|language| language == Language::Code) {
        return None;
    }
    if rest.starts_with(CDATA_OPEN) {
        let opener = &rest[..CDATA_OPEN.len()];
        return Some(open(context, opener, Delimiter::Cdata, &opener[..0]));
    }
    let tag = Tag::at_start(rest)?;
    let after = &rest[tag.source.len()..];
    if matches!(after, [b' ', next, ..] if next.is_ascii_lowercase()) && is_about_a_tag(tag, after)
    {
        return None;
    }
    let skipped = || context.through(tag.source, Kind::Skipped);
    // The element's text, if that is all on this line and holds no markup or JSON.
    let inline = memchr::memchr2(b'<', b'{', near(after)).and_then(|end| {
        let closer = Tag::at_start(&after[end..])?;
        (closer.is_closing && closer.name == tag.name).then(|| (after[..end].trim_ascii(), closer))
    });
    let label = |path: &[u8]| Kind::Label(context.input.range_of(path));
    Some(match (tag.known().or_else(|| call_of_editing_tool(tag, after)), inline) {
        (Some((_, Element::Reasoning)), _) if fences.listing().is_some() => return None,
        (Some((_, Element::Reasoning)), _) if tag.is_closing => {
            context.through(tag.source, Kind::ReasoningEnd)
        }
        (Some((name, Element::Reasoning)), _) => {
            context.through(tag.source, Kind::ReasoningStart(name))
        }
        (Some((_, Element::Notes)), _) if fences.innermost_run().is_some() => return None,
        (Some((name, Element::Notes)), _) if !tag.is_closing && !tag.attributes.ends_with(b"/") => {
            context.through(tag.source, Kind::ReasoningStart(name))
        }
        (None, _)
            if tag.source.starts_with(b"<details")
                && fences.innermost_run().is_none()
                && reasoning::folds_a_draft(context, after) =>
        {
            context.through(tag.source, Kind::ReasoningStart("details"))
        }
        (None, _) if tag.is_closing && is_query(tag) => {
            context.through(tag.source, Kind::EndOfQuery)
        }
        _ if tag.is_closing || tag.attributes.ends_with(b"/") => skipped(),
        (Some((_, Element::Path | Element::File)), Some((path, closer)))
            if tag.attributes.is_empty() =>
        {
            context.through(closer.source, label(path))
        }
        (None, Some((path, closer))) if is_path_parameter(tag) => {
            context.through(closer.source, label(path))
        }
        (None | Some((_, Element::Fence)), Some(_)) => return None,
        (Some((name, element)), _) if element != Element::Path => {
            let word = near(after).trim_ascii();
            let is_info = element == Element::Fence && label::is_info_string(word);
            let (taken, info) = if is_info { (word, word) } else { (tag.source, &after[..0]) };
            open(
                context,
                taken,
                Delimiter::Tag(name, element),
                tag.path_attribute().unwrap_or(info),
            )
        }
        _ => tag
            .path_attribute()
            .map_or_else(skipped, |path| context.through(tag.source, label(path))),
    })
}

/// The element for a tag that may call any tool, if the one that it names is an editing tool.
///
/// The name is an attribute as in `<invoke name="edit">` and `<function=edit>`, or follows the tag.
fn call_of_editing_tool(tag: Tag<'_>, after: &[u8]) -> Option<(&'static str, Element)> {
    let element =
        ["invoke", "function", "tool_call"].into_iter().find(|it| it.as_bytes() == tag.name)?;
    let text = if tag.attributes.is_empty() { near(after) } else { tag.attributes };
    let mut words = text.split(|byte| b" =\"'<{\r".contains(byte));
    let tool = words.find(|word| !matches!(*word, b"" | b"name"))?;
    (!tag.is_closing && call::always_edits(tool)).then_some((element, Element::Call))
}

/// Whether a tag is that of a tool that only looks at files.
fn is_query(tag: Tag<'_>) -> bool {
    let verb = tag.name.split(|&byte| byte == b'_').next().unwrap_or_default();
    verb.len() < tag.name.len() && is_one_of(verb, "list read search view")
}

/// Whether the lowercase words after a tag speak of it. Reasoning may itself start with such words.
fn is_about_a_tag(tag: Tag<'_>, after: &[u8]) -> bool {
    let starts_reasoning =
        !tag.is_closing && matches!(tag.known(), Some((_, Element::Reasoning | Element::Notes)));
    !starts_reasoning
        || [" tag", " block", " and ", " is "].iter().any(|w| after.starts_with(w.as_bytes()))
}

fn is_path_parameter(tag: Tag<'_>) -> bool {
    tag.name.ends_with(b"parameter") && contains(tag.attributes, "path")
}

fn open(context: &Context<'_>, taken: &[u8], delimiter: Delimiter, info: &[u8]) -> Span {
    let language = match delimiter {
        Delimiter::Tag(_, Element::Diff) => Language::Diff,
        Delimiter::Tag(_, Element::Fence) => Language::of(info),
        _ => Language::Plain,
    };
    let fence = Fence::new(delimiter, context.line, language);
    let (info, depth) = (context.input.range_of(info), context.state.fences.all().len());
    context.through(taken, Kind::FenceStart { fence, info, depth })
}

/// Prose up to the end of the line, or to something in the line that is a span of its own.
fn prose(context: &Context<'_>) -> Span {
    let rest = context.rest;
    let in_tag = context.state.fences.innermost().is_some_and(|fence| !fence.is_run());
    let starts_span = |at: usize| match rest[at] {
        b'{' | b'[' => json::starts_value(context.input, &rest[at..]),
        b'<' | b']' if in_tag && context.state.fences.depth_after(&rest[at..]).is_some() => true,
        b'<' => is_structure(&rest[..at], &rest[at..]),
        b'`' => is_stuck_fence(context, &rest[..at], &rest[at..]),
        _ => false,
    };
    let text = &rest[..(1..rest.len()).find(|&at| starts_span(at)).unwrap_or(rest.len())];
    context.through(text, Kind::Prose(context.input.range_of(text)))
}

/// Whether a tag in the middle of a line starts or ends reasoning or a tool call.
fn is_structure(before: &[u8], text: &[u8]) -> bool {
    let follows_sentence = matches!(before.trim_ascii_end(), [.., b'.' | b'!' | b':']);
    let Some(tag) = Tag::at_start(text).filter(|_| !before.ends_with(b"`")) else {
        return follows_sentence && text.trim_ascii_end() == reasoning::COMMENT.as_bytes();
    };
    let after = text[tag.source.len()..].trim_ascii_start();
    match tag.known() {
        Some((_, Element::Reasoning)) if tag.is_closing => {
            !before.ends_with(b" ") || (follows_sentence && after.is_empty())
        }
        Some((_, Element::Reasoning | Element::Notes)) => follows_sentence,
        Some((_, Element::Call | Element::FileCall)) if !tag.is_closing => {
            after.starts_with(b"<") || (after.is_empty() && follows_sentence)
        }
        _ => false,
    }
}

/// Whether the backticks that end a line open a fence after a sentence, or close one after code.
fn is_stuck_fence(context: &Context<'_>, before: &[u8], text: &[u8]) -> bool {
    let run = Run::at_start(text).filter(|_| text.len() <= 32 && !before.ends_with(b"`"));
    let Some((_, info)) = run.filter(|_| !contains(before, "```")) else { return false };
    match context.state.fences.innermost_run() {
        Some(_) => info.trim_ascii().is_empty() && !before.ends_with(b" "),
        None => {
            before.trim_ascii_end().ends_with(b":")
                && info.trim_ascii_end().iter().all(u8::is_ascii_alphanumeric)
        }
    }
}
