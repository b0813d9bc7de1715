//! Finds the definitions that a line is in, by indentation and a few keywords.
//!
//! It only labels places for a reader, so it needs no parser and works in any language.

use std::ops::Range;

use super::indent::columns;
use crate::text::file_type::FileType;
use crate::text::is_word_byte;
use crate::text::lines::{Line, Lines};

const MAX_DEFINITIONS: usize = 3;
/// Words that start a block which is no definition.
const STATEMENTS: &str = "if else elif elsif unless for foreach while until loop do switch match \
                          case default when select try catch except finally rescue with using \
                          return await begin then";

/// The first lines of the definitions around `above.end`, outermost first. Only the lines that
/// start in `above` are looked at.
pub(crate) fn enclosing_definitions(
    text: Lines<'_>,
    above: Range<usize>,
    file_type: FileType,
) -> Vec<Line<'_>> {
    let window = &text.bytes[above.start..text.bytes.len().min(above.end + 256)];
    let window = Lines { bytes: window, first: 0, ..text };
    // A match may start with the line end above its first line of text.
    let blanks = window.bytes[above.len()..].iter().take_while(|b| b.is_ascii_whitespace()).count();
    let end = above.start + window.forward(above.len() + blanks, 1);
    let is_whole = |line: &Line<'_>| text.is_line_start(line.start) && !line.is_blank();
    let mut lines: Vec<Line<'_>> = text.within(above.start..end).filter(is_whole).collect();
    let Some(mut depth) = lines.pop().map(|own| columns(own.indent())) else { return Vec::new() };
    let mut found = Vec::new();
    for line in lines.into_iter().rev() {
        let own_depth = columns(line.indent());
        if is_heading(&line, file_type) {
            found.push(line);
            break;
        }
        // The end of a header that spans lines is as deep as its start, which is the one to show.
        let starts_nothing = matches!(line.body()[0], b')' | b']' | b'{' | b'#' | b'/' | b'*')
            || line.body() == b"where";
        if own_depth < depth && !starts_nothing {
            depth = own_depth;
            found.extend(Some(line).filter(|line| !is_statement(line.body())));
        }
    }
    found.truncate(MAX_DEFINITIONS);
    found.reverse();
    found
}

/// Whether `line` starts a section that runs to the next such line, whatever its indentation.
fn is_heading(line: &Line<'_>, file_type: FileType) -> bool {
    match line.trimmed() {
        [b'#', b'#' | b' ', ..] => file_type == FileType::Markdown,
        [b'[', .., b']'] => matches!(file_type, FileType::Config | FileType::Unknown),
        _ => false,
    }
}

fn is_statement(body: &[u8]) -> bool {
    let mut words = body.split(|&byte| !is_word_byte(byte));
    let first = words.find(|word| !word.is_empty());
    first.is_none_or(|word| STATEMENTS.split(' ').any(|keyword| keyword.as_bytes() == word))
}
