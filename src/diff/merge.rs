//! Three-way merge by lines. Neighbouring changes merge, and line ends alone are never a clash.

use std::borrow::Cow;
use std::ops::Range;

use super::{Run, changed_runs, line_changes};
use crate::text::BOM;
use crate::text::charset::{Charset, encode, is_utf16};
use crate::text::lines::{Line, Lines, first_or_lf};
use crate::text::splice::{self, Splice};

/// Both sides changed this line of the base, counted from 1, or both inserted before it.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Clash(pub usize);

/// `present`, which someone made from `base`, with the change that `splices` make to `base`.
pub(crate) fn merge(base: &[u8], splices: &[Splice], present: &[u8]) -> Result<Vec<u8>, Clash> {
    let wanted = splice::apply(base, splices);
    if base == present || wanted == present {
        return Ok(wanted);
    }
    if wanted == base {
        return Ok(present.to_vec());
    }
    let charsets = [base, &wanted, present].map(|bytes| Charset::of(bytes, || None));
    let is_wide = |charset: &Charset| charset.encoding().is_some_and(is_utf16);
    if charsets.contains(&Charset::Binary) {
        return Err(Clash(1));
    }
    if !charsets.iter().any(is_wide) {
        return merge_text(base, &wanted, Some(splices), present);
    }
    let encoding = charsets[0]
        .encoding()
        .filter(|_| charsets.iter().all(|charset| *charset == charsets[0]))
        .ok_or(Clash(1))?;
    let decode =
        |bytes| encoding.decode_without_bom_handling_and_without_replacement(bytes).ok_or(Clash(1));
    let merged = merge_text(
        decode(base)?.as_bytes(),
        decode(&wanted)?.as_bytes(),
        None,
        decode(present)?.as_bytes(),
    )?;
    encode(&String::from_utf8_lossy(&merged), encoding).map_err(|_| Clash(1))
}

/// A text as terminated lines. Its BOM and its open end are merged apart from those.
struct Plain<'a> {
    bytes: Cow<'a, [u8]>,
    has_bom: bool,
    is_open: bool,
}

impl<'a> Plain<'a> {
    fn of(bytes: &'a [u8], fallback: &'static [u8]) -> Self {
        let text = Lines::of_file(bytes);
        let body = &bytes[text.first..];
        let closed =
            || [body, first_or_lf([text.line_end_near(bytes.len()), fallback])].concat().into();
        Self {
            bytes: if text.is_open_ended() { closed() } else { body.into() },
            has_bom: text.first > 0,
            is_open: text.is_open_ended(),
        }
    }

    fn lines(&self) -> Vec<Line<'_>> {
        Lines::new(&self.bytes).iter().collect()
    }
}

fn merge_text(
    base: &[u8],
    wanted: &[u8],
    splices: Option<&[Splice]>,
    present: &[u8],
) -> Result<Vec<u8>, Clash> {
    let usual = [present, wanted]
        .into_iter()
        .map(|bytes| Lines::new(bytes).line_end_near(0))
        .find(|end| !end.is_empty());
    let plain = [base, wanted, present].map(|bytes| Plain::of(bytes, usual.unwrap_or_default()));
    let [old, now] = [&plain[0], &plain[2]].map(Plain::lines);
    let contents =
        |lines: &'_ [Line<'_>]| lines.iter().map(|line| line.content.to_vec()).collect::<Vec<_>>();
    let [old_contents, now_contents] =
        [&old, &now].map(|lines| lines.iter().map(|line| line.content).collect::<Vec<_>>());
    let theirs = changed_runs(&old_contents, &now_contents);

    let mut merged = Vec::new();
    let (mut passed, mut shift) = (0, 0);
    for change in own_changes(base, splices, &plain[0], &plain[1]) {
        let line_at = |offset| old.partition_point(|line| line.start < offset);
        let lines = line_at(change.range.start)..line_at(change.range.end);
        while let Some(run) =
            theirs.get(passed).filter(|run| run.old.end <= lines.start && run.old != lines)
        {
            (passed, shift) = (passed + 1, run.new.end as isize - run.old.end as isize);
        }
        let new: Vec<Line<'_>> = Lines::new(&change.new).iter().collect();
        match theirs.get(passed) {
            Some(run) if run.old == lines && contents(&now[run.new.clone()]) == contents(&new) => {
                continue;
            }
            Some(run) if clashes(run, &lines) => {
                return Err(Clash(lines.start.max(run.old.start) + 1));
            }
            _ => {}
        }
        let target =
            lines.start.saturating_add_signed(shift)..lines.end.saturating_add_signed(shift);
        // Where the other side changed the line ends, the new lines follow suit.
        let neighbour =
            |start: usize| if lines.is_empty() { start.saturating_sub(1) } else { start };
        let ends = old.get(neighbour(lines.start)).zip(now.get(neighbour(target.start)));
        let converted =
            ends.filter(|(old, now)| old.line_end != now.line_end).map(|(_, now)| now.line_end);
        let offset = |line: usize| now.get(line).map_or(plain[2].bytes.len(), |line| line.start);
        let bytes = converted.map(|line_end| Lines::new(&change.new).with_line_ends(line_end));
        merged.push(Splice::new(
            offset(target.start)..offset(target.end),
            bytes.unwrap_or(change.new),
        ));
    }

    let pick =
        |of: fn(&Plain<'_>) -> bool| of(&plain[if of(&plain[0]) == of(&plain[1]) { 2 } else { 1 }]);
    let mut bytes = splice::apply(&plain[2].bytes, &merged);
    if pick(|text| text.is_open) {
        bytes.truncate(bytes.len() - Lines::new(&bytes).line_end_before(bytes.len()).len());
    }
    Ok(if pick(|text| text.has_bom) { [BOM, &bytes].concat() } else { bytes })
}

/// The wanted change in whole lines. Known splices say which of several equal lines is meant.
fn own_changes(
    raw: &[u8],
    splices: Option<&[Splice]>,
    base: &Plain<'_>,
    wanted: &Plain<'_>,
) -> Vec<Splice> {
    let skipped = if base.has_bom { BOM.len() } else { 0 };
    let keeps_edges = |s: &Splice| {
        s.range.start >= skipped && (s.range.end < raw.len() || !(base.is_open || wanted.is_open))
    };
    let splices = match splices
        .filter(|splices| base.has_bom == wanted.has_bom && splices.iter().all(keeps_edges))
    {
        Some(splices) => splices
            .iter()
            .map(|s| Splice::new(s.range.start - skipped..s.range.end - skipped, &s.new[..]))
            .collect(),
        None => splice::between(&base.bytes, wanted.bytes.to_vec()),
    };
    line_changes(Lines::new(&base.bytes), &splices)
}

/// Whether a run, which does not end above `lines`, shares a line or a point of insertion with
/// them.
fn clashes(run: &Run, lines: &Range<usize>) -> bool {
    run.old == *lines || (run.old.start < lines.end && lines.start < run.old.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(base: &str, wanted: &str, present: &str) -> Result<String, Clash> {
        let splices = splice::between(base.as_bytes(), wanted.into());
        merge(base.as_bytes(), &splices, present.as_bytes())
            .map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn neighbours_merge() {
        assert_eq!(merged("a\nb\nc\n", "A\nb\nC\n", "a\nB\nc\n").unwrap(), "A\nB\nC\n");
        assert_eq!(merged("a\nb\n", "a\nx\nb\n", "A\nB\nb\n"), Ok("A\nB\nx\nb\n".into()));
        assert_eq!(merged("a\nb\n", "a\nB\n", "a\nx\nb\ny\n").unwrap(), "a\nx\nB\ny\n");
        assert_eq!(merged("a\nb\nc\n", "A\nb\nC\n", "A\nb\nc\n").unwrap(), "A\nb\nC\n");
    }

    #[test]
    fn the_same_line_or_point_clashes() {
        assert_eq!(merged("a\nb\n", "a\nB\n", "a\n"), Err(Clash(2)));
        assert_eq!(merged("a\nb\n", "a\nx\nb\n", "a\ny\nb\n"), Err(Clash(2)));
        assert_eq!(merged("a\nb\n", "a\nx\nb\n", "A\nB\n"), Err(Clash(2)));
        assert_eq!(merged("a", "a\nx", "a\ny"), Err(Clash(2)));
        assert_eq!(merged("a\0\nb\n", "a\0\nB\n", "A\0\nb\n"), Err(Clash(1)));
    }

    #[test]
    fn line_ends_bom_and_final_newline_follow_whoever_changed_them() {
        assert_eq!(
            merged("a\nb\n", "x\nA\nb\ny\n", "\u{feff}a\r\nb").unwrap(),
            "\u{feff}x\r\nA\r\nb\r\ny"
        );
        assert_eq!(merged("a\nb", "a\nB", "a\nb\nc\n").unwrap(), "a\nB\nc\n");
        assert_eq!(merged("a\r\nb\r\n", "a\nb\r\n", "a\r\nB\r\n").unwrap(), "a\nB\r\n");
    }

    #[test]
    fn utf16_merges_as_text() {
        let wide = |text: &str| encode(&format!("\u{feff}{text}"), encoding_rs::UTF_16LE).unwrap();
        let splices = splice::between(&wide("a\nb\n"), wide("Ċ\nb\n"));
        assert_eq!(merge(&wide("a\nb\n"), &splices, &wide("a\nB\n")), Ok(wide("Ċ\nB\n")));
    }
}
