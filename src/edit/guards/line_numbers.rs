//! Catches new text that was copied from a viewer together with its line numbers.

use std::collections::HashSet;

use super::Change;
use crate::error::refuse;
use crate::locate::gutter::{SEPARATORS, split};
use crate::text::clip;
use crate::text::file_type::FileType;
use crate::text::lines::{Line, Lines};
use crate::{Advice, Result};

/// Only this many lines at the start of a text are examined.
const SAMPLE: usize = 200;

/// The numbered lines of a text.
struct Gutter<'a> {
    separator: &'static str,
    first: Line<'a>,
    first_number: usize,
    /// The text of each, without its number.
    texts: Vec<&'a [u8]>,
}

impl<'a> Gutter<'a> {
    /// Finds numbers that mostly count up, before the first line of `text` and most of the others.
    fn of(text: &'a [u8]) -> Option<Self> {
        text.trim_ascii_start().first().filter(|byte| byte.is_ascii_digit())?;
        let lines = Lines::new(text).iter().take(SAMPLE).filter(|line| !line.is_blank());
        let first = lines.clone().next()?;
        SEPARATORS.into_iter().find_map(|separator| {
            let (first_number, _) = split(first.content, separator.as_bytes())?;
            let (numbers, texts): (Vec<usize>, Vec<&[u8]>) =
                lines.clone().filter_map(|line| split(line.content, separator.as_bytes())).unzip();
            let steps = numbers.array_windows().filter(|[a, b]| a.checked_add(1) == Some(*b));
            let counts_up = 2 * (steps.count() + 1) > lines.clone().count();
            counts_up.then_some(Self { separator, first, first_number, texts })
        })
    }

    fn is_like_a_map(&self) -> bool {
        self.separator == ": " && self.texts.iter().rev().skip(1).all(|text| text.ends_with(b","))
    }

    /// Whether the numbers are written as only viewers write them, unlike keys or a table's ids.
    fn is_unmistakable(&self) -> bool {
        self.separator == "→" || (self.separator == "\t" && self.first.content.starts_with(b"  "))
    }
}

pub(super) fn may_be_in(new: &[u8]) -> bool {
    Gutter::of(new).is_some()
}

pub(super) fn check(file: Lines<'_>, change: &Change<'_>, file_type: FileType) -> Result<()> {
    let Some(gutter) = Gutter::of(change.new) else { return Ok(()) };
    let start = change.range.start;
    if !file.is_line_start(start) {
        return Ok(());
    }
    let nearby = || file.within(file.back(start, 1)..file.forward(change.range.end, 1));
    let is_numbered = |line: Line<'_>| split(line.content, gutter.separator.as_bytes()).is_some();
    if nearby().take(SAMPLE).any(is_numbered) {
        return Ok(());
    }
    let repeats_the_file = || {
        let old: HashSet<&[u8]> = nearby().take(SAMPLE).map(|line| line.content).collect();
        gutter.texts.iter().any(|text| !text.is_empty() && old.contains(text))
    };
    // Keys and ids count up too, but seldom from the number of the line that they stand on.
    let is_at_its_line = || {
        let line = 1
            + file.count_ends(0..start)
            + Lines::new(change.new).count_ends(0..gutter.first.start);
        gutter.first_number == line
    };
    let is_copied = match file_type {
        FileType::Table => gutter.is_unmistakable(),
        _ if gutter.is_unmistakable() => gutter.texts.len() > 1 || is_at_its_line(),
        _ => {
            gutter.texts.len() > 1
                && ((file_type.is_code() && !gutter.is_like_a_map()) || repeats_the_file())
                && is_at_its_line()
        }
    };
    if is_copied {
        refuse!(
            Placeholder,
            "the new text has a viewer's line numbers, as in `{}`, which would be written into \
             the file; send it without them, or {} if they are meant",
            clip(gutter.first.body(), 60),
            Advice::Force
        );
    }
    Ok(())
}
