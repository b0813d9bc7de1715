//! Turns byte splices into changes of whole lines, looking only at the lines that they touch.

use super::changed_runs;
use crate::text::lines::Lines;
use crate::text::splice::{self, Splice};

/// The same change as `splices`, in splices that replace whole lines, only lines that differ, and
/// never two neighbouring runs of them.
pub(crate) fn line_changes(text: Lines<'_>, splices: &[Splice]) -> Vec<Splice> {
    let mut changes: Vec<Splice> = Vec::new();
    let mut rest = splices;
    while let Some(first) = rest.first() {
        // The line after a splice counts as touched: the splice may have joined it to another.
        let mut lines = text.line_start(first.range.start)..text.forward(first.range.end, 1);
        let mut count = 1;
        while let Some(next) =
            rest.get(count).filter(|s| s.range.start < lines.end || lines.end == text.bytes.len())
        {
            if next.range.end >= lines.end {
                lines.end = text.forward(next.range.end, 1);
            }
            count += 1;
        }
        let after = splice::apply_within(text.bytes, lines.clone(), &rest[..count]);
        rest = &rest[count..];

        let (old, new) = (split(&text.bytes[lines.clone()], text), split(&after, text));
        let (mut line, mut offset) = (0, lines.start);
        let mut start_of = |wanted: usize| {
            offset += old[line..wanted].iter().map(|line| line.len()).sum::<usize>();
            line = wanted;
            offset
        };
        for run in changed_runs(&old, &new) {
            let change =
                Splice::new(start_of(run.old.start)..start_of(run.old.end), new[run.new].concat());
            match changes.last_mut() {
                Some(last) if last.range.end == change.range.start => {
                    last.range.end = change.range.end;
                    last.new.extend(change.new);
                }
                _ => changes.push(change),
            }
        }
    }
    changes
}

/// The lines of `bytes` with their line ends, by the rule of `text`.
fn split<'a>(bytes: &'a [u8], text: Lines<'_>) -> Vec<&'a [u8]> {
    Lines { bytes, first: 0, ..text }.iter().map(|line| &bytes[line.start..line.end()]).collect()
}
