//! The conflict markers that a merge leaves in a file.

use memchr::memmem;

use super::lines::Lines;

/// Git's markers have this many signs, unless an attribute makes them longer.
const SIGNS: usize = 7;
/// The labels that make look-alike markers those of an edit block.
const BLOCK_LABELS: [&[u8]; 4] = [b"SEARCH", b"REPLACE", b"ORIGINAL", b"UPDATED"];

/// The lines of one conflict's markers, counted from 1.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Conflict {
    pub start: usize,
    /// Where the common ancestor's lines start, if they are shown.
    pub base: Option<usize>,
    /// There is one, unless a side has such a line of its own.
    pub dividers: Vec<usize>,
    pub end: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Markers {
    pub conflicts: Vec<Conflict>,
    /// The lines of the markers that belong to no whole conflict, dividers aside.
    pub strays: Vec<usize>,
    /// Such a line may as well underline a heading.
    pub stray_dividers: Vec<usize>,
}

impl Markers {
    pub fn of(text: Lines<'_>) -> Self {
        let (mut markers, mut open) = (Self::default(), None::<(Conflict, usize)>);
        let lines = may_be_in(text.bytes, SIGNS).then(|| text.iter()).into_iter().flatten();
        for (number, line) in (1..).zip(lines) {
            let Some((sign, width)) = marker(line.content) else { continue };
            match (sign, &mut open) {
                // A merge of the ancestors marks its own conflicts with longer markers.
                (_, Some((_, outer))) if width != *outer => {}
                (b'<', _) => {
                    let conflict = Conflict { start: number, ..Conflict::default() };
                    markers.abandon(open.replace((conflict, width)));
                }
                (b'|', Some((conflict, _))) if conflict.dividers.is_empty() => {
                    conflict.base.get_or_insert(number);
                }
                (b'=', Some((conflict, _))) => conflict.dividers.push(number),
                (b'>', Some((conflict, _))) if !conflict.dividers.is_empty() => {
                    let whole = open.take().map(|(it, _)| Conflict { end: number, ..it });
                    markers.conflicts.extend(whole);
                }
                _ if width != SIGNS => {}
                (b'=', _) => markers.stray_dividers.push(number),
                _ => markers.strays.push(number),
            }
        }
        markers.abandon(open);
        markers.strays.sort_unstable();
        markers
    }

    fn abandon(&mut self, open: Option<(Conflict, usize)>) {
        if let Some((Conflict { start, base, dividers, .. }, SIGNS)) = open {
            self.strays.extend([start].into_iter().chain(base));
            self.stray_dividers.extend(dividers);
        }
    }

    /// Each conflict's first and last line.
    pub fn ranges(&self) -> Vec<[usize; 2]> {
        self.conflicts.iter().map(|conflict| [conflict.start, conflict.end]).collect()
    }
}

/// Whether `bytes` has so many of one marker's signs in a row.
pub(crate) fn may_be_in(bytes: &[u8], signs: usize) -> bool {
    b"<=>".iter().any(|&sign| memmem::find(bytes, &[sign; SIGNS][..signs]).is_some())
}

/// Such as "lines 3-9, 20-26".
pub(crate) fn describe(ranges: &[[usize; 2]]) -> String {
    const NAMED: usize = 20;
    let named = ranges.iter().take(NAMED).map(|[first, last]| format!("{first}-{last}"));
    let more = if ranges.len() > NAMED { ", …" } else { "" };
    format!("lines {}{more}", Vec::from_iter(named).join(", "))
}

/// A marker's sign, and how often it is repeated.
fn marker(line: &[u8]) -> Option<(u8, usize)> {
    let sign = *line.first().filter(|sign| b"<|=>".contains(sign))?;
    let (signs, label) = line.split_at(line.iter().take_while(|&&byte| byte == sign).count());
    let has_label =
        sign != b'=' && label.starts_with(b" ") && !BLOCK_LABELS.contains(&label.trim_ascii());
    (signs.len() >= SIGNS && (label.is_empty() || has_label)).then_some((sign, signs.len()))
}
