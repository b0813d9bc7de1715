//! A search's lines, as grep prints them.

use super::Page;
use crate::tools::Session;
use crate::{FoundLine, Matches};

#[derive(Clone, Copy)]
pub struct LineStyle {
    pub is_numbered: bool,
    /// Whether `--` separates the groups of lines.
    pub has_context: bool,
    /// Whether each match stands alone on a line.
    pub only_matching: bool,
}

/// One page of the lines. Their numbers count as seen.
pub fn found_lines(
    session: &mut Session,
    found: &Matches,
    style: LineStyle,
    skipped: usize,
    limit: usize,
) -> Page {
    // Each line of output, with the file and the line that it shows.
    let mut rows = Vec::<(String, Option<(&str, usize)>)>::new();
    for file in &found.files {
        let path = session.paths.show(&file.path);
        for FoundLine { line, text, is_match, ranges } in &file.lines {
            let is_apart = rows.last().is_some_and(|row| row.1 != Some((&file.path, line - 1)));
            if style.has_context && !style.only_matching && is_apart {
                rows.push(("--".to_owned(), None));
            }
            let mark = if *is_match { ':' } else { '-' };
            let number = if style.is_numbered { format!("{line}{mark}") } else { String::new() };
            let whole = [[0, text.len()]];
            for &[start, end] in if style.only_matching { &ranges[..] } else { &whole } {
                let row = format!("{path}{mark}{number}{}", &text[start..end]);
                rows.push((row, Some((&file.path, *line))));
            }
        }
    }
    let page = Page::of(rows.iter().map(|row| &row.0), skipped, limit);
    let shown = Vec::from_iter(rows.iter().skip(skipped).take(page.count).filter_map(|row| row.1));
    for lines in shown.chunk_by(|a, b| a.0 == b.0).filter(|_| style.is_numbered) {
        let (path, numbers) = (lines[0].0, Vec::from_iter(lines.iter().map(|it| it.1)));
        session.memory.found(&session.engine, path, &session.paths.spell(path), &numbers);
    }
    page
}
