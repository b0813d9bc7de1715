//! The `blocks` format: SEARCH/REPLACE blocks as Aider, Cline and Roo write them.

mod path;

use std::ops::Range;

use super::Format;
use super::input::{Body, Input, fault, margin_of};
use crate::{Edit, Replace, Request, Result};

const DIVIDER: &[u8] = b"=======";
const HINT_RULE: &[u8] = b"-------";
const START_LINE: &[u8] = b":start_line:";
const END_LINE: &[u8] = b":end_line:";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Marker {
    Search,
    Divider,
    Replace,
}

/// Models miscount the outer markers, which their word makes unmistakable. The divider has none.
fn marker(line: &[u8]) -> Option<Marker> {
    let fill = *line.first().filter(|fill| b"<-=>+".contains(fill))?;
    let count = line.iter().take_while(|&&byte| byte == fill).count();
    match (fill, count, line[count..].trim_ascii_start()) {
        _ if line == DIVIDER => Some(Marker::Divider),
        (b'<' | b'-', 3..=9, b"SEARCH" | b"SEARCH>") | (b'<', 7, b"ORIGINAL") => {
            Some(Marker::Search)
        }
        (b'>' | b'+', 3..=9, b"REPLACE" | b"REPLACE>") | (b'>', 7, b"UPDATED") => {
            Some(Marker::Replace)
        }
        _ => None,
    }
}

pub(super) fn opens(input: &Input<'_>, index: usize) -> bool {
    marker(input.marker(index)) == Some(Marker::Search)
}

pub(super) fn parse(input: &Input<'_>) -> Result<Request> {
    let mut edits: Vec<Edit> = Vec::new();
    let (mut index, mut prose_start) = (0, 0);
    while index < input.len() {
        match marker(input.marker(index)) {
            Some(Marker::Search) => {
                let block = Block::read(input, index)?;
                let creates = block.old.trim_ascii().is_empty();
                let previous = edits.last().map(Edit::path);
                let path = path::find(input, prose_start..index, previous, creates)?;
                edits.push(match creates {
                    true => Edit::Create { path, content: block.new.into(), fill_empty: true },
                    false => Replace {
                        start_line: block.start_line,
                        ..Replace::new(path, block.old, block.new).whole_lines()
                    }
                    .into(),
                });
                index = block.last_line;
                prose_start = index + 1;
            }
            Some(Marker::Replace) => {
                return Err(fault(index, "this REPLACE marker has no SEARCH marker above it"));
            }
            _ if is_cut_off_marker(input, index) => {
                return Err(fault(index, "the input is cut off in a marker; send it again, whole"));
            }
            _ => input.check_prose(index, Format::Blocks)?,
        }
        index += 1;
    }
    Ok(Request::new(edits))
}

fn is_cut_off_marker(input: &Input<'_>, index: usize) -> bool {
    let line = input.marker(index);
    line.starts_with(b"<<") && b"<<<<<<< SEARCH".starts_with(line) && input.ends_at(index + 1)
}

struct Block {
    old: Vec<u8>,
    new: Vec<u8>,
    start_line: Option<usize>,
    last_line: usize,
}

impl Block {
    fn read(input: &Input<'_>, first_line: usize) -> Result<Self> {
        let [divider, last_line] = find_markers(input, first_line)?;
        let body = input.body(first_line).without_margin(first_line..last_line + 1);
        if is_hint(body.line(divider + 1)) {
            return Err(fault(
                divider + 1,
                "a line hint belongs right below the SEARCH marker, not below the divider",
            ));
        }
        let mut search = first_line + 1..divider;
        let mut start_line = None;
        while is_hint(body.line(search.start)) {
            if let Some(number) = body.line(search.start).strip_prefix(START_LINE) {
                let number =
                    str::from_utf8(number).ok().and_then(|number| number.trim().parse().ok());
                start_line =
                    Some(number.ok_or_else(|| {
                        fault(search.start, "`:start_line:` needs a line number")
                    })?);
            }
            search.start += 1;
        }
        if search.start > first_line + 1 && body.line(search.start).trim_ascii_end() == HINT_RULE {
            search.start += 1;
        }
        Ok(Self {
            old: text(body, search),
            new: text(body, divider + 1..last_line),
            start_line,
            last_line,
        })
    }
}

fn is_hint(line: &[u8]) -> bool {
    line.starts_with(START_LINE) || line.starts_with(END_LINE)
}

/// The lines of the divider and of the REPLACE marker. Those must be indented like the SEARCH
/// marker.
fn find_markers(input: &Input<'_>, first_line: usize) -> Result<[usize; 2]> {
    let margin = margin_of(input.raw(first_line));
    let mut divider = None;
    for index in first_line + 1..input.len() {
        let is_aligned = |_: &Marker| [margin, b""].contains(&margin_of(input.raw(index)));
        let problem = match (marker(input.marker(index)).filter(is_aligned), divider) {
            (None, _) => continue,
            (Some(Marker::Divider), None) => {
                divider = Some(index);
                continue;
            }
            (Some(Marker::Replace), Some(divider)) => return Ok([divider, index]),
            (Some(Marker::Replace), None) => "this block has no divider, a line of exactly seven =",
            (Some(Marker::Divider), Some(_)) => {
                "this block has a second divider; if the line is content, put a backslash before it"
            }
            (Some(Marker::Search), _) => {
                "a SEARCH marker stands inside a block; close that block, or put a backslash \
                 before the line if it is content"
            }
        };
        return Err(fault(index, problem));
    }
    Err(fault(first_line, "this block is cut off: it has no REPLACE marker; send it again, whole"))
}

fn text(body: Body<'_, '_>, lines: Range<usize>) -> Vec<u8> {
    let mut text = Vec::new();
    for line in lines.map(|index| body.line(index)) {
        text.extend_from_slice(
            line.strip_prefix(b"\\").filter(|rest| needs_escape(rest)).unwrap_or(line),
        );
        text.push(b'\n');
    }
    text
}

/// Models also escape the markers of a merge conflict, which they cannot tell from these.
fn needs_escape(line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    let is_conflict_marker = line.starts_with(b"<<<<<<<") || line.starts_with(b">>>>>>>");
    marker(line).is_some() || is_hint(line) || line == HINT_RULE || is_conflict_marker
}
