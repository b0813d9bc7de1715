//! A file's numbered lines, or its outline.

use super::{Page, notebook, numbered};
use crate::error::refuse;
use crate::tools::memory::keep_lines;
use crate::tools::{Output, Session};
use crate::{Result, Symbol, View, ViewOptions};

/// What to show of a file.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub lines: [i64; 2],
    /// Whether a notebook is shown as cells. `lines` then counts the lines of that text.
    pub as_cells: bool,
    /// The tool's arguments for reading on from a line.
    pub go_on: &'a dyn Fn(usize) -> String,
}

/// Reads the argument `name`. With no numbers it means all lines.
pub fn line_range(numbers: &[i64], name: &str) -> Result<[i64; 2]> {
    match *numbers {
        [] => Ok([1, -1]),
        [first, last] => Ok([first, last]),
        _ => refuse!(Malformed, "`{name}` must be [first, last], counted from 1"),
    }
}

pub fn file(session: &mut Session, path: &str, reading: Reading<'_>) -> Result<Output> {
    if reading.as_cells && notebook::is_named_so(path) {
        let view = session.memory.view(&session.engine, path, &ViewOptions::new())?;
        if let Some(cells) = notebook::cells(&view.text) {
            return Ok(show_cells(session, view, &cells, reading));
        }
    }
    let options = ViewOptions::new().with_lines(reading.lines);
    let mut view = session.memory.view(&session.engine, path, &options)?;
    let lines = view.numbered_lines().map(|(number, line)| numbered(session.toolset, number, line));
    let page = Page::of(lines, 0, usize::MAX);
    keep_lines(&mut view, page.count.max(1));
    session.memory.saw(&view);
    let ([first, last], total) = (view.lines, view.total_lines);
    let text = match page.into_lines() {
        _ if total == 0 => "The file is empty.".to_owned(),
        lines if last == total => lines,
        lines => {
            let go_on = (reading.go_on)(last + 1);
            format!("{lines}\n[Lines {first}-{last} of {total}. Go on with {go_on}.]")
        }
    };
    Ok(Output::plain(text, &view.warnings))
}

fn show_cells(session: &mut Session, view: View, cells: &str, reading: Reading<'_>) -> Output {
    let total = cells.lines().count();
    let [first, last] = ViewOptions::new().with_lines(reading.lines).numbers(total);
    let skipped = first.saturating_sub(1);
    let page = Page::of(cells.lines(), skipped, last.saturating_sub(skipped).max(1));
    session.memory.saw_numbers(&view);
    let text = page.text("The notebook has no cells.", |shown| (reading.go_on)(shown + 1));
    Output::plain(text, &view.warnings)
}

/// The definitions that start within the lines.
pub fn outline(session: &mut Session, path: &str, reading: Reading<'_>) -> Result<Output> {
    let view = session.memory.view(&session.engine, path, &ViewOptions::new())?;
    let [first, last] = ViewOptions::new().with_lines(reading.lines).numbers(view.total_lines);
    let mut symbols = crate::outline(&view.path, &view.text)?;
    symbols.retain(|symbol| (first..=last).contains(&symbol.lines[0]));
    let line = |Symbol { name, kind, lines: [first, last] }: &Symbol| {
        format!("{first}-{last} {} {name}", format!("{kind:?}").to_lowercase())
    };
    let page = Page::of(symbols.iter().map(line), 0, usize::MAX);
    session.memory.saw_numbers(&view);
    let text =
        page.text("It has no definitions.", |shown| (reading.go_on)(symbols[shown].lines[0]));
    Ok(Output::plain(text, &view.warnings))
}
