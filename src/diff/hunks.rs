//! Prints the hunks of a unified diff. Lines end at LF only, as git reads them.

use std::io::Write;

use crate::text::lines::Lines;
use crate::text::splice::Splice;

const CONTEXT: usize = 3;

/// The hunks for `changes`, which replace whole lines of `before`.
pub(crate) fn print(before: &[u8], changes: &[Splice]) -> Vec<u8> {
    let text = Lines::at_lf(before);
    let mut out = Vec::new();
    // How far lines have been counted, and the number of lines before that point on each side.
    let (mut counted, mut old_line, mut new_line) = (0, 0, 0);
    let share_context =
        |a: &Splice, b: &Splice| text.forward(a.range.end, 2 * CONTEXT) >= b.range.start;
    for hunk in changes.chunk_by(share_context) {
        let mut body = Vec::new();
        let mut kept_from = text.back(hunk[0].range.start, CONTEXT);
        let skipped = text.count_ends(counted..kept_from);
        let (mut kept, mut removed, mut added) = (0, 0, 0);
        for change in hunk {
            kept += print_lines(&mut body, b' ', &before[kept_from..change.range.start]);
            removed += print_lines(&mut body, b'-', &before[change.range.clone()]);
            added += print_lines(&mut body, b'+', &change.new);
            kept_from = change.range.end;
        }
        counted = text.forward(kept_from, CONTEXT);
        kept += print_lines(&mut body, b' ', &before[kept_from..counted]);
        let old = advance(&mut old_line, skipped, kept + removed);
        let new = advance(&mut new_line, skipped, kept + added);
        // Writing to a `Vec` cannot fail.
        let _ = writeln!(out, "@@ -{old} +{new} @@");
        out.extend(body);
    }
    out
}

/// Moves `line` past a hunk of `count` lines, and gives that hunk's range for its header.
fn advance(line: &mut usize, skipped: usize, count: usize) -> String {
    let before = *line + skipped;
    *line = before + count;
    match count {
        0 => format!("{before},0"),
        1 => format!("{}", before + 1),
        _ => format!("{},{count}", before + 1),
    }
}

fn print_lines(out: &mut Vec<u8>, sign: u8, lines: &[u8]) -> usize {
    let mut count = 0;
    for line in Lines::at_lf(lines).iter() {
        out.push(sign);
        out.extend_from_slice(&lines[line.start..line.end()]);
        if line.line_end.is_empty() {
            out.extend_from_slice(b"\n\\ No newline at end of file\n");
        }
        count += 1;
    }
    count
}
