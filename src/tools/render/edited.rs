//! What an edit did: the changed lines with their new numbers.

use std::fmt::Write;

use super::page::clip;
use super::{MAX_CHARS, notebook, numbered};
use crate::tools::memory::sections;
use crate::tools::output::{count, undone};
use crate::tools::{Output, Session, Toolset};
use crate::{Change, FileChange, Receipt};

const NAMED_FILES: usize = 50;
/// How many lines are shown of each file. The model has just written most of them.
const SHOWN_LINES: usize = 80;
/// Once the text is this long, files are only named.
const ROOM: usize = MAX_CHARS / 2;

/// The lines that it shows count as seen.
pub fn edited(session: &mut Session, receipt: &Receipt) -> Output {
    let mut text = String::new();
    for (file, diff) in sections(receipt).take(NAMED_FILES) {
        let _ = writeln!(text, "{}", session.paths.change(file));
        if receipt.id.is_some() && !receipt.replayed && has_lines_to_show(file) {
            show_lines(session, file, diff, &mut text);
        }
    }
    if let more @ 1.. = receipt.files.len().saturating_sub(NAMED_FILES) {
        let _ = writeln!(text, "[and {} more]", count(more, "file"));
    }
    let can_name_it = session.toolset == Toolset::Agent;
    text += &match (&receipt.id, &receipt.undoes) {
        (None, _) => format!("That was a dry run, so nothing is written.\n{}", receipt.diff),
        (Some(id), _) if receipt.replayed => format!("Operation {id} had done that already."),
        (Some(id), Some(_)) if can_name_it => format!("Operation {id} undid {}.", undone(receipt)),
        (_, Some(_)) => "The edit is undone.".to_owned(),
        _ if receipt.files.is_empty() => "Nothing changed.".to_owned(),
        (Some(id), _) if can_name_it => format!("Operation {id}."),
        _ => String::new(),
    };
    text.truncate(text.trim_end_matches('\n').len());
    Output::plain(text, &receipt.warnings)
}

fn has_lines_to_show(file: &FileChange) -> bool {
    matches!(file.change, Change::Modified | Change::Moved) && !notebook::is_named_so(&file.path)
}

fn show_lines(session: &mut Session, file: &FileChange, diff: &str, text: &mut String) {
    let lines = Vec::from_iter(new_lines(diff));
    // To a diff, a file whose lines end in CR is one line.
    if lines.iter().any(|(_, line)| line.contains('\r')) {
        return;
    }
    let mut shown = Vec::<usize>::new();
    for &(number, line) in &lines {
        if shown.len() == SHOWN_LINES || text.len() > ROOM {
            let _ = writeln!(text, "[More changed from line {number} on.]");
            break;
        }
        if shown.last().is_some_and(|last| last + 1 != number) {
            *text += "--\n";
        }
        let _ = writeln!(text, "{}", clip(&numbered(session.toolset, number, line)));
        shown.push(number);
    }
    session.memory.showed(&file.path, shown);
}

/// The lines that one file's diff adds or keeps, with their numbers in the new file.
fn new_lines(diff: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    diff.lines().skip_while(|line| !line.starts_with("@@ ")).filter_map(move |line| {
        if let Some((_, new_range)) = line.strip_prefix("@@ ").and_then(|it| it.split_once('+')) {
            next = new_range.split([',', ' ']).next()?.parse().ok()?;
        }
        let line = line.strip_prefix([' ', '+'])?;
        next += 1;
        Some((next - 1, line.trim_start_matches('\u{feff}')))
    })
}
