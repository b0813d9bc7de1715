//! What stands above a commit's diff in a mail from `format-patch`, or in `git log -p`.

use super::starts_names;
use crate::Result;
use crate::format::Format;
use crate::format::input::{Input, contains, fault, is_one_of};
use crate::format::reader::{Context, Kind, Span};

/// Whether a mail or an entry of the log starts at this line.
pub(super) fn starts_at(input: &Input<'_>, index: usize) -> bool {
    let line = input.raw(index);
    let id = line.strip_prefix(b"From ").or(line.strip_prefix(b"commit ")).unwrap_or_default();
    let is_id = matches!(id.iter().take_while(|byte| byte.is_ascii_hexdigit()).count(), 40 | 64);
    is_id
        && [&b"From:"[..], b"Author:", b"Merge:"]
            .iter()
            .any(|field| input.raw(index + 1).starts_with(field))
}

/// Skips the headers and the message, which may quote anything.
pub(super) fn read(context: &Context<'_>) -> Result<Span> {
    let (input, first) = (context.input, context.line);
    let is_header = |&index: &usize| {
        let name = input.raw(index).split(|&byte| byte == b' ').next().unwrap_or_default();
        name.ends_with(b":") || (name.is_empty() && !input.is_blank(index))
    };
    let headers = first + 1..first + 1 + input.lines_from(first + 1).take_while(is_header).count();
    let end = if context.rest.starts_with(b"commit ") {
        // The log indents its messages.
        let is_message = |&index: &usize| {
            input.is_blank(index)
                || input.raw(index).starts_with(b" ")
                || input.raw(index).starts_with(b"Notes")
        };
        headers.end + input.lines_from(headers.end).take_while(is_message).count()
    } else {
        check_encoding(headers.map(|index| (index, input.trimmed(index))))?;
        match end_of_mail(input, first) {
            Some(end) => end,
            None if context.state.format == Some(Format::Diff) => {
                return Err(fault(
                    first,
                    "this mail has no diff, so it is cut off; send it again, whole",
                ));
            }
            None => first + 1,
        }
    };
    Ok(Span { kind: Kind::Commit, next: input.start_of(end) })
}

/// Where the mail's diff or else the next mail starts. A diffstat marks the place best.
fn end_of_mail(input: &Input<'_>, first: usize) -> Option<usize> {
    let lines = |from| input.lines_from(from).take_while(|&index| !starts_at(input, index));
    let is_diffstat = |rule: usize| {
        let mut stat =
            lines(rule + 1).map(|index| input.raw(index)).take_while(|line| line.starts_with(b" "));
        input.raw(rule).trim_ascii_end() == b"---"
            && stat.any(|line| contains(line, " file changed") || contains(line, " files changed"))
    };
    let from = lines(first + 1).find(|&index| is_diffstat(index)).unwrap_or(first + 1);
    lines(from)
        .find(|&index| input.raw(index).starts_with(b"diff --"))
        .or_else(|| lines(from).find(|&index| starts_names(input.body(first), index)))
        .or_else(|| input.lines_from(from).find(|&index| starts_at(input, index)))
}

/// Refuses a mail that was encoded for transport, since its `=3D` would be written as it is.
pub(super) fn check_encoding<'a>(lines: impl Iterator<Item = (usize, &'a [u8])>) -> Result<()> {
    const FIELD: &str = "Content-Transfer-Encoding:";
    for (index, line) in lines {
        let Some((field, value)) = line.split_at_checked(FIELD.len()) else { continue };
        if is_one_of(field, FIELD) && is_one_of(value.trim_ascii(), "quoted-printable base64") {
            let problem = "this mail is encoded for transport; decode it first, as `git mailinfo` does, or apply it with `git am`";
            return Err(fault(index, problem));
        }
    }
    Ok(())
}
