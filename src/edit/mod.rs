//! Text edits on one file: finds each edit's place, fits its new text, and guards against harm.
//!
//! Nothing here knows of paths, other files or I/O.

mod applied;
mod cell;
mod context;
mod document;
mod encoding;
mod guards;
mod hunks;
mod line_ends;
pub(crate) mod move_lines;
mod numbered;
mod passes;
mod presence;
mod preserve;
mod realign;
mod refusal;
pub(crate) mod rename;
mod replace;
mod resolve;
mod rewrite;
mod symbol;
mod verify;
pub(crate) mod whole;

use encoding_rs::Encoding;

pub(crate) use context::{FileOptions, MAX_LISTED_MATCHES, Report};
pub(crate) use document::Document;
pub(crate) use guards::is_suspect;
pub(crate) use line_ends::terminated;
pub(crate) use presence::{line_of, may_repeat};
pub(crate) use refusal::is_surely_applied;
pub(crate) use replace::batch;

use crate::error::refuse;
use crate::text::lines::Lines;
use crate::text::splice::Splice;
use crate::{Edit, Result};
use context::{EditContext, Outcome};

/// Applies an edit of one file's text. A refusal changes nothing.
pub(crate) fn apply(
    document: &mut Document,
    options: &FileOptions<'_>,
    edit: &Edit,
) -> Result<Report> {
    let outcome = encoding::place(document, options, edit)?;
    commit(document, options, outcome)
}

/// Works out the edit on the text decoded from `encoding`, or with `None` on the file's bytes.
fn attempt(
    document: &mut Document,
    options: &FileOptions<'_>,
    edit: &Edit,
    encoding: Option<&'static Encoding>,
) -> Result<Outcome> {
    document.read_as(encoding)?;
    match edit {
        Edit::Replace(edit) => {
            replace::place(&EditContext::new(document, options, &edit.old), edit)
        }
        Edit::Hunks { style, hunks, .. } => hunks::place(document, options, *style, hunks),
        Edit::Lines { start, end, new, expect_first, expect_last, .. } => {
            let mut outcome = numbered::replace_lines(document, options, [*start, *end], new)?;
            for (field, line, text) in
                [("expect_first", start, expect_first), ("expect_last", end, expect_last)]
            {
                let Some(text) = text else { continue };
                verify::expect(document, options, field, *line, text)?;
                outcome.matched_non_ascii |= !text.is_ascii();
            }
            outcome.report.warnings.extend(verify::repeats(document, *start, *end, new));
            Ok(outcome)
        }
        Edit::Symbol { symbol, new, .. } => {
            symbol::place(&EditContext::new(document, options, b""), symbol, new)
        }
        Edit::Cell(edit) => cell::place(&EditContext::new(document, options, b""), edit),
        Edit::Resolve { take, line, .. } => resolve::place(document, options, *take, *line),
        Edit::Insert { before, new, .. } => numbered::insert(document, options, *before, new),
        Edit::Append { new, .. } => Ok(numbered::append(document, options, new)),
        _ => refuse!(Bug, "this is not a text edit"),
    }
}

fn text_of<'d>(document: &'d Document, outcome: &Outcome) -> Lines<'d> {
    if outcome.is_numbered { document.original() } else { document.text() }
}

fn narrowed<'a>(document: &'a Document, outcome: &'a Outcome) -> impl Iterator<Item = Splice> + 'a {
    let text = text_of(document, outcome);
    outcome.splices.iter().filter_map(move |splice| splice.clone().narrowed(text.bytes))
}

/// Makes the change, if it passes the checks that hold for every kind of edit.
fn commit(document: &mut Document, options: &FileOptions<'_>, outcome: Outcome) -> Result<Report> {
    let text = text_of(document, &outcome);
    guards::check(text, outcome.splices.iter().map(Into::into), options)?;
    if let Some(decoded) = document.decoded() {
        let mut non_ascii = narrowed(document, &outcome).filter(|splice| !splice.new.is_ascii());
        if let Some(character) = non_ascii.find_map(|splice| decoded.encode(&splice.new).err()) {
            return Err(refusal::unencodable(character, decoded.encoding));
        }
    }
    if outcome.is_numbered {
        outcome.splices.into_iter().for_each(|splice| document.apply_numbered(splice));
    } else {
        document.apply(outcome.splices);
    }
    if let Some(wanted) = outcome.final_newline {
        document.flush();
        let splice = line_ends::set_final_newline(document.text(), wanted);
        document.apply(splice.into_iter().collect());
    }
    Ok(outcome.report)
}
