//! Text edits on one file: finds each edit's place, fits its new text, and guards against harm.
//!
//! Nothing here knows of paths, other files or I/O.

mod applied;
mod context;
mod document;
mod encoding;
mod guards;
mod hunks;
mod line_ends;
mod numbered;
mod passes;
mod presence;
mod preserve;
mod realign;
mod refusal;
mod replace;
mod rewrite;
pub(crate) mod whole;

use encoding_rs::Encoding;

pub(crate) use context::{FileOptions, Report};
pub(crate) use document::{Bytes, Document};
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

/// Applies a `replace`, `lines`, `insert`, `append` or `hunks` edit. A refusal changes nothing.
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
        Edit::Lines { start, end, new, .. } => {
            numbered::replace_lines(document, options, [*start, *end], new)
        }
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
