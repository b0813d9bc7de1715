//! Splices as an editor wants them: with lines and columns.

use std::ops::Range;

use crate::text::charset::Charset;
use crate::text::lines::Lines;
use crate::text::splice;

/// One replacement in a file's old bytes.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Splice {
    /// The bytes that go.
    pub range: Range<usize>,
    /// Where they start in the old text.
    pub start: Position,
    /// Where they end, exclusive.
    pub end: Position,
    /// The bytes that come, in the file's encoding.
    pub new: Vec<u8>,
}

/// A place in a text. A BOM takes up no column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Position {
    /// The line, counted from 1.
    pub line: usize,
    /// The column in characters, counted from 1.
    pub column: usize,
    /// The column in UTF-16 code units, counted from 1.
    pub utf16_column: usize,
}

const START: Position = Position { line: 1, column: 1, utf16_column: 1 };

/// Gives each of `splices` its positions, in one pass over `old`.
pub(super) fn locate(old: &[u8], charset: Charset, splices: &[splice::Splice]) -> Vec<Splice> {
    let terminator = Lines::new(charset.decode(old).as_bytes()).terminator;
    let (mut reached, mut position) = (0, START);
    let mut advance = |offset: usize| {
        let passed = charset.decode(&old[reached..offset]);
        let passed = passed.strip_prefix('\u{feff}').filter(|_| reached == 0).unwrap_or(&passed);
        let lines = Lines { bytes: passed.as_bytes(), first: 0, terminator };
        let (ends, last_line) =
            (lines.count_ends(lines.all()), &passed[lines.line_start(passed.len())..]);
        let from = if ends > 0 { START } else { position };
        position = Position {
            line: position.line + ends,
            column: from.column + last_line.chars().count(),
            utf16_column: from.utf16_column + last_line.encode_utf16().count(),
        };
        reached = offset;
        position
    };
    let located = splices.iter().map(|splice| Splice {
        range: splice.range.clone(),
        start: advance(splice.range.start),
        end: advance(splice.range.end),
        new: splice.new.clone(),
    });
    located.collect()
}
