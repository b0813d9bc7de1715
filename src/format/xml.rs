//! Cline's and Roo's `<write_to_file>`. Their other calls only wrap blocks, so the reader's
//! handling of tags and labels is all that those need.

use memchr::memmem;

use super::input::{Input, contains, fault, path};
use super::markup::{CDATA_CLOSE, CDATA_OPEN, Run, Tag};
use super::reader::{Context, Kind, Parsed, Span};
use super::{Format, blocks};
use crate::text::lines::{LF, Lines};
use crate::{Edit, Result};

const OPEN: &[u8] = b"<write_to_file>";
pub(super) const CLOSE: &[u8] = b"</write_to_file>";
pub(super) const CONTENT_OPEN: &[u8] = b"<content>";
pub(super) const CONTENT_CLOSE: &[u8] = b"</content>";
/// The parameters that say nothing about what is written.
const IGNORED: [&[u8]; 3] = [b"line_count", b"task_progress", b"explanation"];

pub(super) fn opens(context: &Context<'_>) -> bool {
    let after = context.rest.strip_prefix(OPEN).map(<[u8]>::trim_ascii_start);
    matches!(after, Some([] | [b'<', ..]))
}

pub(super) fn read(context: &Context<'_>) -> Result<Span> {
    let input = context.input;
    let line_of = |part: &[u8]| input.position_at(input.range_of(part).start).line;
    let cut_off = || {
        input.touch_end();
        fault(
            context.line,
            "this `<write_to_file>` is cut off: it has no closing tags; send it again, whole",
        )
    };
    let (mut file, mut content) = (None, None);
    let mut rest = &input.text[input.range_of(context.rest).start + OPEN.len()..];
    loop {
        rest = rest.trim_ascii_start();
        if rest.starts_with(CLOSE) {
            break;
        }
        let Some(tag) = Tag::at_start(rest).filter(|tag| !tag.is_closing) else {
            let problem = "expected `<path>`, `<content>` or `</write_to_file>`";
            return Err(if rest.is_empty() { cut_off() } else { fault(line_of(rest), problem) });
        };
        let inside = &rest[tag.source.len()..];
        let closer = [b"</", tag.name, b">"].concat();
        let end = if tag.name == b"content" {
            end_of_content(inside)
        } else {
            memmem::find(inside, &closer)
        };
        let (value, after) = inside.split_at(end.ok_or_else(cut_off)?);
        let is_repeated = match tag.name {
            b"path" => file
                .replace(path(line_of(rest), in_cdata(value).unwrap_or(value).trim_ascii())?)
                .is_some(),
            b"content" => content.replace(value).is_some(),
            name => !IGNORED.contains(&name),
        };
        if is_repeated {
            let name = String::from_utf8_lossy(tag.name);
            return Err(fault(
                line_of(rest),
                format_args!("`<{name}>` is unknown here, or is there twice"),
            ));
        }
        rest = &after[closer.len()..];
    }
    let file = file.or_else(|| context.options.default_path.clone());
    let Some((file, content)) = file.zip(content) else {
        return Err(fault(context.line, "`<write_to_file>` needs a `<path>` and a `<content>`"));
    };
    let text = file_text(input, line_of(content), content, &file)?;
    let edit = Parsed::One(Format::Blocks, Edit::write(file, text));
    Ok(Span { kind: Kind::Edit(edit), next: input.after(line_of(rest), &rest[..CLOSE.len()]) })
}

/// Where the `</content>` stands that ends the parameter. The file's text may hold that tag too.
fn end_of_content(text: &[u8]) -> Option<usize> {
    let is_cdata = text.trim_ascii_start().starts_with(CDATA_OPEN);
    memmem::find_iter(text, CONTENT_CLOSE).find(|&at| {
        if is_cdata {
            return text[..at].trim_ascii_end().ends_with(CDATA_CLOSE);
        }
        let next = Tag::at_start(text[at + CONTENT_CLOSE.len()..].trim_ascii_start());
        next.is_some_and(|tag| {
            tag.source == CLOSE
                || tag.source == b"<path>"
                || (IGNORED.contains(&tag.name) && !tag.is_closing)
        })
    })
}

/// The text that `content` stands for, without the line break after its opening tag.
fn file_text(input: &Input<'_>, first_line: usize, content: &[u8], path: &str) -> Result<Vec<u8>> {
    let cdata = in_cdata(content);
    let text = match cdata {
        // A `]]>` in the text is written across two sections.
        Some(text) => &without_joints(text),
        None => content,
    };
    let text = text.strip_prefix(b"\r\n").or(text.strip_prefix(b"\n")).unwrap_or(text);
    // The closing tag's indentation is no part of the file.
    let last_line = memchr::memrchr(b'\n', text).map_or(0, |at| at + 1);
    let text = if text[last_line..].trim_ascii().is_empty() { &text[..last_line] } else { text };
    if cdata.is_none() {
        check_is_one_file(first_line, text)?;
    }
    let text = without_fence(text, path);
    let strips_cr =
        input.raw(first_line).ends_with(b"\r") && input.raw(input.cursor.line).ends_with(b"\r");
    Ok(if strips_cr { Lines::at_lf(text).with_line_ends(LF) } else { text.to_vec() })
}

fn in_cdata(value: &[u8]) -> Option<&[u8]> {
    value.trim_ascii().strip_prefix(CDATA_OPEN)?.strip_suffix(CDATA_CLOSE)
}

fn without_joints(text: &[u8]) -> Vec<u8> {
    const JOINT: &[u8] = b"]]><![CDATA[";
    let (mut joined, mut from) = (Vec::with_capacity(text.len()), 0);
    for at in memmem::find_iter(text, JOINT) {
        joined.extend_from_slice(&text[from..at]);
        from = at + JOINT.len();
    }
    joined.extend_from_slice(&text[from..]);
    joined
}

/// Refuses content that holds the next call, or that is a block rather than a file.
fn check_is_one_file(first_line: usize, text: &[u8]) -> Result<()> {
    if ["\n<write_to_file>", "\n<replace_in_file>"].iter().any(|call| contains(text, call)) {
        let problem = "another tool call starts inside this `<content>`; close this call first, or \
                       wrap the text in CDATA if that is part of the file";
        return Err(fault(first_line, problem));
    }
    if text.split(|&byte| byte == b'\n').next().is_some_and(blocks::is_opener) {
        let problem = "this `<content>` is a block, whose markers would be written to the file; use `<replace_in_file>`";
        return Err(fault(first_line, problem));
    }
    Ok(())
}

/// Some models put a fence around the whole text, which only a Markdown file could really have.
fn without_fence<'a>(text: &'a [u8], path: &str) -> &'a [u8] {
    let inside = || {
        let (first, rest) = text.split_at(memchr::memchr(b'\n', text)? + 1);
        let (opener, info) = Run::at_start(first).filter(|(run, _)| run.fill == b'`')?;
        let (inside, last) = rest.split_at(memchr::memrchr(b'\n', rest.trim_ascii_end())? + 1);
        let (closer, after) = Run::at_start(last)?;
        let is_markdown = [".md", ".mdx", ".markdown"].iter().any(|end| path.ends_with(end));
        let is_wrapper = !is_markdown || matches!(info.trim_ascii(), b"md" | b"markdown");
        (closer == opener && after.trim_ascii().is_empty() && is_wrapper).then_some(inside)
    };
    inside().unwrap_or(text)
}
