//! The `diff` format: unified diffs as git and `diff -u` write them, and as models do.

mod hunk;
mod names;
mod section;

use std::collections::HashSet;

use super::Format;
use super::input::{Input, fault};
use crate::error::refuse;
use crate::{Edit, Request, Result};
use section::Section;

pub(super) fn opens(input: &Input<'_>, index: usize) -> bool {
    starts_section(input, index)
        || starts_commit(input, index)
        || hunk::is_header(input.raw(index))
        || is_unsupported(input.raw(index))
}

fn starts_section(input: &Input<'_>, index: usize) -> bool {
    input.marker(index).starts_with(b"diff --git ") && !input.raw(index).starts_with(b" ")
        || starts_names(input, index)
}

fn starts_names(input: &Input<'_>, index: usize) -> bool {
    names::line(input, index).starts_with(b"--- ") && input.raw(index + 1).starts_with(b"+++ ")
}

/// The first line of a mail from `format-patch`, or of an entry of `git log`.
fn starts_commit(input: &Input<'_>, index: usize) -> bool {
    let line = input.raw(index);
    let id = line.strip_prefix(b"From ").or(line.strip_prefix(b"commit ")).unwrap_or_default();
    let is_id = matches!(id.iter().take_while(|byte| byte.is_ascii_hexdigit()).count(), 40 | 64);
    is_id
        && [&b"From:"[..], b"Author:", b"Merge:"]
            .iter()
            .any(|field| input.raw(index + 1).starts_with(field))
}

fn is_unsupported(line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    (line.starts_with(b"Binary files ") && line.ends_with(b" differ"))
        || line == b"GIT binary patch"
        || line.starts_with(b"diff --cc ")
        || line.starts_with(b"diff --combined ")
}

fn check_supported(input: &Input<'_>, index: usize) -> Result<()> {
    if is_unsupported(input.raw(index)) {
        refuse!(
            Unsupported,
            "line {} of the input: binary patches and diffs of merges cannot be applied; leave \
             that file out",
            index + 1
        );
    }
    Ok(())
}

pub(super) fn parse(mut input: Input<'_>) -> Result<Request> {
    // The other formats end in a marker, which shows where their last line stops.
    if let Some(first) = (0..input.len()).find(|&index| opens(&input, index)) {
        input.drop_closing_tags(first);
    }
    let input = &input;
    // Each commit's sections. They all describe the tree before that commit.
    let mut commits: Vec<Vec<Section>> = vec![Vec::new()];
    let (mut index, mut in_fence) = (0, false);
    while index < input.len() {
        check_supported(input, index)?;
        if starts_commit(input, index) {
            commits.push(Vec::new());
            index = end_of_message(input, index);
            continue;
        }
        let Some(sections) = commits.last_mut() else { break };
        if starts_section(input, index) {
            sections.push(Section::read_header(input, &mut index)?);
        } else if hunk::is_header(input.raw(index)) {
            if sections.is_empty() {
                let path = input.default_path.ok_or_else(|| {
                    fault(
                        index,
                        "this hunk names no file; put `--- a/path` and `+++ b/path` above it",
                    )
                })?;
                sections.push(Section::of_file(index, path));
            }
            if let Some(section) = sections.last_mut() {
                section.hunks.push(hunk::read(input, &mut index, in_fence, section.is_from_git)?);
            }
        } else if input.ends_at(index + 1)
            && [&b"--- a/"[..], b"--- /dev/null", b"@@"]
                .iter()
                .any(|start| input.raw(index).starts_with(start))
        {
            return Err(fault(index, "the diff is cut off in this header; send it again, whole"));
        } else {
            input.check_prose(index, Format::Diff)?;
            in_fence ^= input.is_fence(index);
            index += 1;
        }
    }
    let edits = commits.into_iter().map(in_working_order).collect::<Result<Vec<_>>>()?;
    Ok(Request::new(edits.into_iter().flatten()))
}

/// Where a commit's diff starts. Its message may quote anything, so a diffstat marks the place
/// best.
fn end_of_message(input: &Input<'_>, first_line: usize) -> usize {
    let end = (first_line + 1..input.len())
        .find(|&index| starts_commit(input, index))
        .unwrap_or(input.len());
    let is_diffstat = |rule: usize| {
        let mut stat =
            (rule + 1..end).map(|index| input.raw(index)).take_while(|line| line.starts_with(b" "));
        input.raw(rule).trim_ascii_end() == b"---"
            && stat.any(|line| {
                [&b" file changed"[..], b" files changed"]
                    .iter()
                    .any(|s| memchr::memmem::find(line, s).is_some())
            })
    };
    let from = (first_line..end).find(|&index| is_diffstat(index)).unwrap_or(first_line);
    let first = |starts: &dyn Fn(usize) -> bool| (from..end).find(|&index| starts(index));
    first(&|index| input.raw(index).starts_with(b"diff --"))
        .or_else(|| first(&|index| starts_names(input, index)))
        .unwrap_or(end)
}

/// A commit's edits, in an order in which each can see the result of those before it.
///
/// Git sorts by path, so a copy may follow a change to its source, and a file may come before the
/// deletion that makes room for it. A section about an earlier one's result starts afresh.
fn in_working_order(sections: Vec<Section>) -> Result<Vec<Edit>> {
    let mut ranked = Vec::new();
    let (mut written, mut round) = (HashSet::new(), 0);
    for section in sections {
        if section.consumed().is_some_and(|path| written.contains(path)) {
            written.clear();
            round += 1;
        }
        written.extend(section.new.clone());
        ranked.extend(section.into_edits()?.into_iter().map(|edit| {
            let rank = match edit {
                Edit::Copy { .. } => 0,
                Edit::Delete { .. } => 1,
                Edit::Move { .. } => 2,
                _ => 3,
            };
            ((round, rank), edit)
        }));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    Ok(ranked.into_iter().map(|(_, edit)| edit).collect())
}
