//! The tiers that forgive line ends, trailing blanks and indentation.
//!
//! The old text's whole lines are found with Knuth-Morris-Pratt over line keys. For indentation a
//! key holds the step from the line before, so that one consistent shift compares equal and no
//! candidate needs a second look. A partial first or last line is checked once for each candidate.

use std::ops::Range;

use super::indent::{TAB_WIDTHS, width};
use super::{Found, exact};
use crate::How;
use crate::text::lines::{Line, Lines, lines_replacing};

/// What two lines may differ in. Each rule forgives what those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    LineEnds,
    TrailingSpace,
    Indent,
}

/// A line with its parts measured.
#[derive(Clone, Copy)]
struct Row<'a> {
    line: Line<'a>,
    trimmed: &'a [u8],
    indent: &'a [u8],
    tabs: usize,
}

impl<'a> Row<'a> {
    fn new(line: Line<'a>) -> Self {
        let indent = line.indent();
        let tabs = indent.iter().filter(|&&byte| byte == b'\t').count();
        Self { line, trimmed: line.trimmed(), indent, tabs }
    }

    fn body(&self) -> &'a [u8] {
        &self.trimmed[self.indent.len()..]
    }

    fn is_blank(&self) -> bool {
        self.trimmed.is_empty()
    }

    fn width(&self, tab: usize) -> isize {
        (self.indent.len() + self.tabs * (tab - 1)) as isize
    }

    /// How many bytes of this row `part` covers from `from` on, if it is there but for its
    /// trailing blanks. At the end of the row it takes the row's trailing blanks along.
    fn covered_by(&self, from: usize, part: &[u8], trimmed_len: usize) -> Option<usize> {
        if self.trimmed.get(from..) == Some(&part[..trimmed_len]) {
            return Some(self.line.content.len());
        }
        self.line.content[from..].starts_with(part).then_some(from + part.len())
    }
}

/// One way of comparing: a rule, and for indentation the width of a tab.
#[derive(Clone, Copy)]
struct Comparison {
    rule: Rule,
    tab: usize,
    /// The least indentation in the new text: of its first line, and of the others.
    least_new_indent: [Option<isize>; 2],
}

impl Comparison {
    fn found(&self, range: Range<usize>) -> Found {
        let how = match self.rule {
            Rule::LineEnds => How::LineEnds,
            Rule::TrailingSpace => How::TrailingSpace,
            Rule::Indent => How::Indent,
        };
        Found { range, how, reindented: self.rule == Rule::Indent }
    }

    /// Whether every new line that would be shifted has the indentation to lose.
    fn new_lines_can_take(&self, shift: isize, starts_a_line: bool) -> bool {
        let shifted = &self.least_new_indent[usize::from(!starts_a_line)..];
        shifted.iter().flatten().all(|least| least + shift >= 0)
    }
}

/// What the search compares of a whole line.
#[derive(Clone, Copy)]
struct Key<'a> {
    text: &'a [u8],
    /// The indentation relative to the previous line that is not blank, if that counts.
    step: Option<isize>,
}

fn keys<'a>(rows: &[Row<'a>], comparison: Comparison) -> impl Iterator<Item = Key<'a>> {
    let mut previous = None;
    rows.iter().map(move |row| match comparison.rule {
        Rule::LineEnds => Key { text: row.line.content, step: None },
        Rule::Indent if !row.is_blank() => {
            let width = row.width(comparison.tab);
            Key { text: row.body(), step: previous.replace(width).map(|before| width - before) }
        }
        _ => Key { text: row.trimmed, step: None },
    })
}

/// Calls `found` with the index after each run of `text` that matches `pattern`.
fn search_keys<'a>(
    pattern: &[Key<'_>],
    text: impl Iterator<Item = Key<'a>>,
    mut found: impl FnMut(usize),
) {
    let advance = |fallback: &[usize], mut matched: usize, key: Key<'_>| loop {
        let fits = pattern.get(matched).is_some_and(|wanted| {
            (wanted.step.is_none() || wanted.step == key.step) && wanted.text == key.text
        });
        match (fits, matched) {
            (true, _) => return matched + 1,
            (false, 0) => return 0,
            (false, _) => matched = fallback[matched - 1],
        }
    };
    let mut fallback = vec![0];
    for (index, &key) in pattern.iter().enumerate().skip(1) {
        fallback.push(advance(&fallback, fallback[index - 1], key));
    }
    let mut matched = 0;
    for (index, key) in text.enumerate() {
        matched = advance(&fallback, matched, key);
        if matched == pattern.len() {
            found(index + 1);
        }
    }
}

/// An old text, split into the lines that must match whole and the pieces around them.
pub(super) struct Pattern<'a> {
    /// Matches the end of a line. If it has no line end it is all there is, and matches anywhere.
    head: Option<Row<'a>>,
    middle: Vec<Row<'a>>,
    /// Matches the start of a line.
    tail: Option<Row<'a>>,
    /// The first line of `middle` that is not blank, which shows the shift of all of them.
    first_indented: Option<usize>,
    /// Whether a last line end also matches the end of a file that has none.
    may_end_open: bool,
    new_ends_like_tail: bool,
    has_tabs: bool,
    least_new_indent: [[Option<isize>; 2]; TAB_WIDTHS.len()],
}

impl<'a> Pattern<'a> {
    pub fn new(
        file: Lines<'_>,
        old: &'a [u8],
        new: &[u8],
        whole_lines: bool,
        may_end_open: bool,
    ) -> Self {
        let old = Lines::new(old);
        let mut middle: Vec<Row<'a>> = old.iter().map(Row::new).collect();
        let new: Vec<Line<'_>> = lines_replacing(file, old, new).iter().collect();
        let has_tabs = middle.iter().any(|row| row.tabs > 0)
            || new.iter().any(|line| line.indent().contains(&b'\t'));
        let head = (!whole_lines && !middle.is_empty()).then(|| middle.remove(0));
        let tail = middle.pop_if(|last| !whole_lines && last.line.line_end.is_empty());
        let (first, others) = new.split_at(new.len().min(1));
        let least_indent = |lines: &[Line<'_>], tab| {
            lines.iter().filter(|l| !l.is_blank()).map(|l| width(l.indent(), tab) as isize).min()
        };
        Self {
            first_indented: middle.iter().position(|row| !row.is_blank()),
            new_ends_like_tail: tail.zip(others.last()).is_some_and(|(tail, last)| {
                last.line_end.is_empty() && last.content == tail.line.content
            }),
            least_new_indent: TAB_WIDTHS.map(|tab| [first, others].map(|l| least_indent(l, tab))),
            head,
            middle,
            tail,
            may_end_open,
            has_tabs,
        }
    }

    /// The places in `region` that match under any of `rules`, each once and under the first.
    pub fn find(&self, text: Lines<'_>, region: Range<usize>, rules: &[Rule]) -> Vec<Found> {
        let rows: Vec<Row<'_>> = text.within(region).map(Row::new).collect();
        let has_tabs = self.has_tabs || rows.iter().any(|row| row.tabs > 0);
        let mut places = Vec::new();
        for &rule in rules {
            let tab_widths = if rule == Rule::Indent && has_tabs { TAB_WIDTHS.len() } else { 1 };
            for (tab, least_new_indent) in
                TAB_WIDTHS.into_iter().zip(self.least_new_indent).take(tab_widths)
            {
                self.find_places(&rows, Comparison { rule, tab, least_new_indent }, &mut places);
            }
        }
        places.sort_by_key(|(place, _)| *place);
        places.dedup_by_key(|(place, _)| *place);
        places.into_iter().map(|(_, found)| found).collect()
    }

    /// Adds each match with an offset that is the same for all comparisons of the same place.
    fn find_places(
        &self,
        rows: &[Row<'_>],
        comparison: Comparison,
        places: &mut Vec<(usize, Found)>,
    ) {
        if let Some(piece) = self.head.filter(|head| head.line.line_end.is_empty()) {
            rows.iter().for_each(|row| find_in_row(&piece, row, comparison, places));
            return;
        }
        let mut try_at = |middle_end: usize| {
            let middle = middle_end - self.middle.len()..middle_end;
            if let Some(range) = self.complete(rows, middle.clone(), comparison) {
                places.push((middle.start, comparison.found(range)));
            }
        };
        if self.middle.is_empty() {
            (1..=rows.len()).for_each(try_at);
        } else {
            let pattern: Vec<Key<'_>> = keys(&self.middle, comparison).collect();
            search_keys(&pattern, keys(rows, comparison), &mut try_at);
        }
    }

    /// The range of the match whose whole lines are `rows[middle]`, if the rest fits too.
    fn complete(
        &self,
        rows: &[Row<'_>],
        middle: Range<usize>,
        comparison: Comparison,
    ) -> Option<Range<usize>> {
        let mut shift = None;
        let mut agrees = |old: &Row<'_>, row: &Row<'_>| {
            let own = row.width(comparison.tab) - old.width(comparison.tab);
            *shift.get_or_insert(own) == own
        };
        if let Some(index) = self.first_indented {
            agrees(&self.middle[index], &rows[middle.start + index]);
        }
        let first = rows.get(middle.start.checked_sub(usize::from(self.head.is_some()))?)?;
        let start = match &self.head {
            None => 0,
            Some(head)
                if comparison.rule == Rule::Indent
                    && !head.is_blank()
                    && head.body() == first.body() =>
            {
                agrees(head, first).then_some(0)?
            }
            Some(head) => head_start(head, first, comparison.rule)?,
        };
        let end = match &self.tail {
            None => {
                let last = rows[middle.end - 1].line;
                (self.may_end_open || !last.line_end.is_empty()).then_some(last.end())?
            }
            Some(tail) => {
                let row = rows.get(middle.end)?;
                let (part, trimmed_len) = (tail.line.content, tail.trimmed.len());
                row.line.start
                    + match comparison.rule {
                        Rule::LineEnds => {
                            row.line.content.starts_with(part).then_some(part.len())?
                        }
                        Rule::TrailingSpace => row.covered_by(0, part, trimmed_len)?,
                        // Mere indentation says nothing about its line, but it may stay untouched.
                        Rule::Indent if tail.is_blank() => self.new_ends_like_tail.then_some(0)?,
                        Rule::Indent => {
                            let part = &part[tail.indent.len()..];
                            let end = row.covered_by(row.indent.len(), part, tail.body().len())?;
                            agrees(tail, row).then_some(end)?
                        }
                    }
            }
        };
        let fits =
            comparison.rule != Rule::Indent || comparison.new_lines_can_take(shift?, start == 0);
        Some(first.line.start + start..end).filter(|range| fits && !range.is_empty())
    }
}

/// Where in `row` the old text's first line starts, if the row ends with it.
fn head_start(head: &Row<'_>, row: &Row<'_>, rule: Rule) -> Option<usize> {
    let (content, wanted) = (row.line.content, head.line.content);
    match rule {
        Rule::LineEnds => content.strip_suffix(wanted).map(<[u8]>::len),
        _ if head.is_blank() => {
            Some(row.trimmed.len().max(content.len().saturating_sub(wanted.len())))
        }
        _ => row.trimmed.strip_suffix(head.trimmed).map(<[u8]>::len),
    }
}

/// Adds the matches of an old text that has no line end.
fn find_in_row(
    piece: &Row<'_>,
    row: &Row<'_>,
    comparison: Comparison,
    places: &mut Vec<(usize, Found)>,
) {
    let content = row.line.content;
    // An occurrence is the same place whether or not its indentation is counted with it.
    let mut add = |range: Range<usize>, body_start: usize| {
        let range = row.line.start + range.start..row.line.start + range.end;
        places.push((row.line.start + body_start, comparison.found(range)));
    };
    if comparison.rule == Rule::Indent {
        let part = &piece.line.content[piece.indent.len()..];
        let shift = row.width(comparison.tab) - piece.width(comparison.tab);
        if !piece.is_blank()
            && comparison.new_lines_can_take(shift, true)
            && let Some(end) = row.covered_by(row.indent.len(), part, piece.body().len())
        {
            add(0..end, row.indent.len());
        }
        return;
    }
    let at_line_end = row.trimmed.strip_suffix(piece.trimmed).map(<[u8]>::len);
    if let Some(start) =
        at_line_end.filter(|_| comparison.rule != Rule::LineEnds && !piece.is_blank())
    {
        add(start..content.len(), start + piece.indent.len());
    }
    if content.len() >= piece.line.content.len() {
        for range in exact::anywhere(content, 0..content.len(), piece.line.content) {
            add(range.clone(), range.start + piece.indent.len());
        }
    }
}
