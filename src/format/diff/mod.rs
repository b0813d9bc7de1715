//! The `diff` format: unified diffs as git, svn and `diff -u` write them, and as models do.

mod binary;
mod commit;
mod ending;
mod extent;
mod header;
mod hunk;
mod names;
mod order;
mod section;
mod series;
mod shift;

pub(super) use extent::is_bullet;
pub(super) use section::Section;
pub(super) use series::Series;

use super::hunk_header::is_header;
use super::input::{Body, Input, fault, is_hunk_line};
use super::label::{self, Subject};
use super::reader::{Context, Kind, Parsed, Span};
use super::{Format, shell};
use crate::Result;
use crate::error::refuse;
use extent::Surroundings;

pub(super) fn opens(context: &Context<'_>) -> bool {
    let (input, line, rest) = (context.input, context.line, context.rest);
    match rest[0] {
        b'@' if is_header(rest) => {
            // Among prose and other formats, a lone `@@` line is only text.
            let has_lines = || !input.is_blank(line + 1) && is_hunk_line(input.raw(line + 1));
            context.state.format == Some(Format::Diff)
                || context.options.format.is_some()
                || has_lines()
                || rest.starts_with(b"@@ -")
        }
        b'-' => rest.starts_with(b"--- ") && input.trimmed(line + 1).starts_with(b"+++ "),
        b'd' => rest.starts_with(b"diff --git ") || is_unsupported(rest),
        b'B' | b'G' => is_unsupported(rest),
        b'F' | b'c' => commit::starts_at(input, line),
        _ => false,
    }
}

pub(super) fn read(context: &Context<'_>) -> Result<Span> {
    let (input, first) = (context.input, context.line);
    check_supported(context.rest, first)?;
    if commit::starts_at(input, first) {
        return commit::read(context);
    }
    commit::check_encoding(
        context.state.above.iter().map(|above| (above.line, context.text_of(above))),
    )?;
    if shell::folder(context, b"")?.is_some() {
        let problem = "a `cd` stands before this diff, whose paths may start there or at the top; \
                       send the diff alone, with whole paths";
        return Err(fault(first, problem));
    }
    let mut index = first;
    let mut section = if is_header(context.rest) {
        Section::without_header(first, file_of_hunk(context)?)
    } else {
        Section::read_header(input, &mut index)?
    };
    if section.is_from_git && binary::starts_at(input, index) {
        section.binary = Some(binary::read(input, &mut index)?);
        let kind = Kind::Edit(Parsed::Section(Box::new(section)));
        return Ok(Span { kind, next: input.start_of(index) });
    }
    check_index_line(context, &mut section)?;
    let around = Surroundings {
        fences: context.state.fences.all(),
        is_from_git: section.is_from_git,
        has_one_side: section.has_one_side(),
    };
    let mut next = input.start_of(index);
    let mut body = input.body(index).indented_like(if index == first { first } else { index - 1 });
    // Models leave out the first `@@`, above all for a new file.
    if section.allows_bare_hunk
        && !input.is_blank(index)
        && !is_header(input.trimmed(index))
        && is_bare_hunk(body, index)
    {
        next = hunk::read(body, None, index, &around, &mut section)?;
    }
    while let Some(header) =
        input.next_text(next.line).filter(|&line| is_header(input.trimmed(line)))
    {
        body = input.body(header).indented_like(header);
        next = hunk::read(body, Some(header), header + 1, &around, &mut section)?;
    }
    section.is_at_open_end =
        !context.options.is_argument && next.line > 0 && input.is_unterminated(next.line - 1);
    section.is_closed = input.next_text(next.line).is_some_and(|line| {
        let closes_fence = !around.fences.is_empty() && super::markup::is_boundary(input.raw(line));
        closes_fence || starts_section(input.body(line).indented_like(line), line)
    });
    Ok(Span { kind: Kind::Edit(Parsed::Section(Box::new(section))), next })
}

/// Refuses a header whose file is not the one that the `Index:` line above it names.
fn check_index_line(context: &Context<'_>, section: &mut Section) -> Result<()> {
    /// CVS and IntelliJ put a few lines of their own between the two.
    const MAX_DISTANCE: usize = 8;
    let near = context.state.above.iter().rev().take(MAX_DISTANCE);
    let index = near.take_while(|above| above.is_text()).find_map(|above| {
        let name = str::from_utf8(context.text_of(above).strip_prefix(b"Index: ")?).ok()?;
        let name = name.trim_end_matches(" (added)").trim_end_matches(" (deleted)");
        let is_ruled = context.input.trimmed(above.line + 1).starts_with(b"====");
        (is_ruled || (name.contains('.') && !name.contains(' '))).then_some((above.line, name))
    });
    let Some((line, name)) = index.filter(|_| !section.is_headless) else { return Ok(()) };
    let mut files = section.old.iter().chain(&section.new);
    if files.clone().any(|file| names::agree(name, file)) {
        return Ok(());
    }
    // Some tools start the two in different folders.
    if !files.any(|file| label::refers_to(file, name) || label::refers_to(name, file)) {
        return Err(names::disagreement(line, name, section.path()));
    }
    section.other_index = Some((line, name.to_owned()));
    Ok(())
}

/// The file of a hunk that has no header of its own.
pub(super) fn file_of_hunk(context: &Context<'_>) -> Result<String> {
    let path = label::file_for(context, Subject::Hunk)?;
    label::check_hunk_header(context, &path).map(|()| path)
}

/// The file that the header at the cursor names, and whether it is new.
pub(super) fn file_of_header(input: &Input<'_>) -> Option<(String, bool)> {
    let section = Section::read_header(input, &mut { input.cursor.line }).ok()?;
    Some((section.path().to_owned(), section.old.is_none()))
}

fn is_bare_hunk(body: Body<'_, '_>, index: usize) -> bool {
    body.is_hunk_line(index) && !starts_names(body, index)
}

fn starts_names(body: Body<'_, '_>, index: usize) -> bool {
    body.line(index).starts_with(b"--- ") && body.line(index + 1).starts_with(b"+++ ")
}

/// Whether the next file's header, or what a tool prints before it, starts at this line.
fn starts_section(body: Body<'_, '_>, index: usize) -> bool {
    const STARTS: [&[u8]; 6] =
        [b"diff ", b"Index: ", b"Only in ", b"Binary files ", b"Property changes on: ", b"=== "];
    let line = body.line(index);
    STARTS.iter().any(|start| line.starts_with(start))
        || starts_names(body, index)
        || commit::starts_at(body.input, index)
}

/// Whether a line is one in which `diff -r` names a file without showing its change.
pub(super) fn leaves_a_file_out(line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    let only_in = line.strip_prefix(b"Only in ").and_then(|rest| str::from_utf8(rest).ok());
    only_in
        .and_then(|rest| rest.split_once(": "))
        .is_some_and(|(folder, name)| !folder.contains(' ') || !name.contains(' '))
        || (line.starts_with(b"Files ") && line.ends_with(b" differ"))
        || (line.starts_with(b"File ") && super::input::contains(line, " while file "))
}

fn is_unsupported(line: &[u8]) -> bool {
    (line.starts_with(b"Binary files ") && line.trim_ascii_end().ends_with(b" differ"))
        || (line.starts_with(b"GIT binary patch") && line.trim_ascii_end().ends_with(b"patch"))
        || line.starts_with(b"diff --cc ")
        || line.starts_with(b"diff --combined ")
}

fn check_supported(line: &[u8], index: usize) -> Result<()> {
    if is_unsupported(line) {
        refuse!(
            Unsupported,
            "line {} of the input: a diff of a merge cannot be applied, nor one of a binary file \
             unless it is from `git diff --binary`; leave that file out",
            index + 1
        );
    }
    Ok(())
}
