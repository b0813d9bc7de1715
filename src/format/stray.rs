//! Keeps an edit's own syntax from being written to a program as its text.
//!
//! A document or a fixture may hold anything, so hardly anything but source code is judged.

use std::collections::HashSet;

use memchr::memmem;

use super::blocks;
use super::hunk_header::is_header;
use super::input::{contains, fault};
use super::markup::Run;
use crate::text::file_type::FileType;
use crate::{Edit, Format, Replace, Result};

/// Refuses an edit that starts at `line`, if its new text is itself an edit or is still in its fence.
pub(super) fn check(line: usize, format: Format, edit: &Edit) -> Result<()> {
    let what = match edit {
        Edit::Create { content, .. } | Edit::Write { content, .. } => in_file(content, format),
        Edit::Replace(edit) if has_signed_lines(edit) => {
            let problem = format_args!(
                "the new text of {} has a diff's + or - before its lines, which would be written \
                 to the file; send the lines as they should read",
                edit.path
            );
            return Err(fault(line, problem));
        }
        Edit::Replace(edit) => in_replacement(&edit.old, &edit.new),
        _ => return Ok(()),
    };
    match what.filter(|_| FileType::of(edit.path()).is_code()) {
        Some(what) => Err(fault(
            line,
            format_args!(
                "the new text of {} is {what}, whose markers would be written to the file; send \
                 the code alone",
                edit.path()
            ),
        )),
        None => Ok(()),
    }
}

fn lines(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.trim_ascii_end().split(|&byte| byte == b'\n')
}

/// What a whole file's text is, if it starts as no program does.
fn in_file(text: &[u8], format: Format) -> Option<&'static str> {
    let mut rest = lines(text);
    let (first, second) = (rest.next()?, rest.next().unwrap_or_default());
    let is_path = || str::from_utf8(first).is_ok_and(|it| FileType::of(it.trim()).is_code());
    let is_signed = |line: &[u8]| matches!(line, [b'+' | b'-' | b' ', ..]);
    if blocks::is_opener(first) || (blocks::is_opener(second) && is_path()) {
        Some("a block")
    } else if first.starts_with(b"*** Begin Patch") {
        Some("a patch")
    } else if first.starts_with(b"diff --git ")
        || is_header(first)
        || (first.starts_with(b"--- ") && second.starts_with(b"+++ "))
        || (lines(text).all(is_signed) && lines(text).any(|line| line.starts_with(b"+")))
    {
        Some("a diff")
    } else {
        // A listing has lost its fence already, and the model chose a longer one to keep this.
        (first.starts_with(b"```") && format != Format::Whole).then_some("a fence")
    }
}

/// What `new` is, if markers enclose all of it. A string in the code may hold them, but then the
/// old text is likely to have them too.
fn in_replacement(old: &[u8], new: &[u8]) -> Option<&'static str> {
    let first = new.first().filter(|first| b"<-`".contains(first)).and(lines(new).next())?;
    let last = lines(new).next_back()?;
    let is_fence = Run::at_start(first).is_some_and(|(_, info)| !info.trim_ascii().is_empty())
        && last == b"```";
    if blocks::is_opener(first) && blocks::is_closer(last) && !contains(old, "SEARCH") {
        Some("a block")
    } else {
        (is_fence && !contains(old, "```")).then_some("a fence")
    }
}

/// Whether the new text marks its changes as a diff does, although the old text has no such lines.
fn has_signed_lines(edit: &Replace) -> bool {
    let (old, new) = (&*edit.old, &*edit.new);
    let is_signed =
        |line: &[u8]| matches!(line, [b'+' | b'-', next, ..] if !b"+-=(".contains(next));
    let quotes_a_diff = || ["@@", "+++ ", "*** "].iter().any(|mark| contains(new, mark));
    if edit.regex || !lines(new).any(is_signed) || quotes_a_diff() {
        return false;
    }
    let is_added = |line: &[u8]| line.starts_with(b"+") && is_signed(line);
    if lines(old).any(is_added) {
        return false;
    }
    let old_lines: HashSet<&[u8]> = lines(old).filter(|line| line.len() > 1).collect();
    let is_removed = |line: &[u8]| {
        !old_lines.contains(line)
            && line.strip_prefix(b"-").is_some_and(|it| old_lines.contains(it))
    };
    if lines(new).any(is_removed) && lines(new).any(is_added) {
        return true;
    }
    let file_type = FileType::of(&edit.path);
    // The first line may go on from the middle of one, and a string may hold anything.
    let mut in_string = false;
    (file_type.is_code() || file_type == FileType::Config || edit.path.ends_with(".json"))
        && lines(new).enumerate().any(|(index, line)| {
            // Objective-C starts a class's methods so.
            let is_stray = is_added(line) && !line.starts_with(b"+ (") && !in_string;
            let quotes = ["\"\"\"", "'''", "`"].map(|it| memmem::find_iter(line, it).count());
            in_string ^= quotes.iter().sum::<usize>() % 2 == 1;
            is_stray && (index > 0 || edit.whole_lines)
        })
}
