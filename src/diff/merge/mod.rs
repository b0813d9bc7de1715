//! Three-way merge in which every change must prove its place. Line ends alone are never a clash.
//!
//! A change is placed [by the passage](by_passage) that its edit matched, or else
//! [by its lines](by_lines). Either way it must still be in [its own record](record).

mod by_lines;
mod by_passage;
mod pairing;
mod record;

use std::borrow::Cow;

use encoding_rs::Encoding;

pub(crate) use by_passage::Passage;

use super::Run;
use crate::text::BOM;
use crate::text::charset::{Charset, encode, is_utf16};
use crate::text::lines::{Line, Lines, first_or_lf};
use crate::text::splice::{self, Splice};
use pairing::Pairing;

/// A change at this line of the base, counted from 1, has no certain place in the present file.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Clash(pub usize);

/// Makes the change that `splices` make to `base` in `present`, which someone made from `base`.
/// `passages` are what the edits behind those splices matched.
pub(crate) fn merge(
    base: &[u8],
    splices: &[Splice],
    passages: &[Passage<'_>],
    present: &[u8],
) -> Result<Vec<u8>, Clash> {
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
        return merge_text(base, splices, passages, present);
    }
    let encoding = charsets[0]
        .encoding()
        .filter(|_| charsets.iter().all(|charset| *charset == charsets[0]))
        .ok_or(Clash(1))?;
    let (mut text, mut text_splices, mut kept_from) = (Vec::new(), Vec::new(), 0);
    for Splice { range, new } in splices {
        text.extend(decode(&base[kept_from..range.start], encoding)?);
        let start = text.len();
        text.extend(decode(&base[range.clone()], encoding)?);
        text_splices.push(Splice::new(start..text.len(), decode(new, encoding)?));
        kept_from = range.end;
    }
    text.extend(decode(&base[kept_from..], encoding)?);
    let merged = merge_text(&text, &text_splices, passages, &decode(present, encoding)?)?;
    encode(&String::from_utf8_lossy(&merged), encoding).map_err(|_| Clash(1))
}

fn decode(bytes: &[u8], encoding: &'static Encoding) -> Result<Vec<u8>, Clash> {
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
    Ok(text.ok_or(Clash(1))?.into_owned().into_bytes())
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
    raw_base: &[u8],
    splices: &[Splice],
    passages: &[Passage<'_>],
    present: &[u8],
) -> Result<Vec<u8>, Clash> {
    let wanted = splice::apply(raw_base, splices);
    let usual = [present, &wanted]
        .into_iter()
        .map(|bytes| Lines::new(bytes).line_end_near(0))
        .find(|end| !end.is_empty());
    let [base, wanted, present] =
        [raw_base, &wanted, present].map(|bytes| Plain::of(bytes, usual.unwrap_or_default()));
    let (base_lines, present_lines) = (base.lines(), present.lines());
    let theirs = Pairing::new(&base_lines, &present_lines);

    // The splices hold for the plain text unless they change its BOM or its open end.
    let skipped = if base.has_bom { BOM.len() } else { 0 };
    let without_bom = |Splice { range, new }: &Splice| {
        Some(Splice::new(range.start.checked_sub(skipped)?..range.end - skipped, &new[..]))
    };
    let splices = splices.iter().map(without_bom).collect::<Option<Vec<_>>>();
    let (mut merged, rest) = match splices.filter(|splices| {
        !passages.is_empty() && splice::apply(&base.bytes, splices) == *wanted.bytes
    }) {
        Some(splices) => {
            let placed = by_passage::place(&theirs, passages, &splices);
            let rest = (!placed.left.is_empty()).then(|| splice::apply(&base.bytes, &placed.left));
            (placed.in_present, rest.map(Cow::Owned))
        }
        None => (Vec::new(), Some(Cow::Borrowed(&*wanted.bytes))),
    };
    if let Some(rest) = rest {
        merged.extend(merge_lines(&theirs, &rest)?);
    }
    merged.sort_by_key(|splice| (splice.range.start, splice.range.end));
    if let Some([_, later]) = merged.array_windows().find(|[a, b]| a.range.end > b.range.start) {
        let line = present_lines.partition_point(|line| line.end() <= later.range.start);
        let above = (0..present_lines.len().min(line + 1)).rev().find_map(|it| theirs.backward(it));
        return Err(Clash(above.unwrap_or(0) + 1));
    }

    let pick =
        |of: fn(&Plain<'_>) -> bool| of(if of(&base) == of(&wanted) { &present } else { &wanted });
    let mut bytes = splice::apply(&present.bytes, &merged);
    if pick(|text| text.is_open) {
        bytes.truncate(bytes.len() - Lines::new(&bytes).line_end_before(bytes.len()).len());
    }
    Ok(if pick(|text| text.has_bom) { [BOM, &bytes].concat() } else { bytes })
}

/// The splices of the present file that make the changes from the base to `wanted`.
fn merge_lines(theirs: &Pairing<'_>, wanted: &[u8]) -> Result<Vec<Splice>, Clash> {
    let (base, present) = (theirs.old.lines, theirs.new.lines);
    let wanted_lines: Vec<Line<'_>> = Lines::new(wanted).iter().collect();
    let changes = by_lines::changes(&Pairing::new(base, &wanted_lines));
    let offset = |lines: &[Line<'_>], line: usize| lines[..line].last().map_or(0, Line::end);
    let splices =
        by_lines::place(theirs, &wanted_lines, &changes)?.into_iter().map(|(change, start)| {
            let Run { old, new } = &change.lines;
            let text = &wanted[offset(&wanted_lines, new.start)..offset(&wanted_lines, new.end)];
            let neighbour =
                |line: usize| if old.is_empty() { line.saturating_sub(1) } else { line };
            let text = match (base.get(neighbour(old.start)), present.get(neighbour(start))) {
                (Some(then), Some(now)) => with_present_line_ends(text, then, now),
                _ => text.to_vec(),
            };
            Splice::new(offset(present, start)..offset(present, start + old.len()), text)
        });
    Ok(splices.collect())
}

/// Where the other side changed a line's end, the text that goes there follows suit.
fn with_present_line_ends(text: &[u8], then: &Line<'_>, now: &Line<'_>) -> Vec<u8> {
    if then.line_end == now.line_end {
        text.to_vec()
    } else {
        Lines::new(text).with_line_ends(now.line_end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(base: &str, wanted: &str, present: &str) -> Result<String, Clash> {
        let splices = splice::between(base.as_bytes(), wanted.into());
        merge(base.as_bytes(), &splices, &[], present.as_bytes())
            .map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn neighbours_merge() {
        assert_eq!(merged("a\nb\nc\n", "A\nb\nC\n", "a\nB\nc\n").unwrap(), "A\nB\nC\n");
        assert_eq!(merged("a\nb\n", "a\nx\nb\n", "A\nb\n"), Ok("A\nx\nb\n".into()));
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
        assert_eq!(merge(&wide("a\nb\n"), &splices, &[], &wide("a\nB\n")), Ok(wide("Ċ\nB\n")));
    }
}
