//! A hunk's body, taken apart into its old and its new text.

use std::ops::Range;

use crate::text::lines::Lines;

#[derive(Debug, Default)]
pub(crate) struct Sides {
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    /// The bytes of `old` and of `new` in each run of `-` and `+` lines.
    pub changes: Vec<[Range<usize>; 2]>,
    /// Whether the new text ends in a line end, if a `\` line makes that the hunk's business.
    pub final_newline: Option<bool>,
}

impl Sides {
    pub fn of(body: &[u8]) -> Result<Self, &'static str> {
        if !body.ends_with(b"\n") {
            return Err("a hunk needs at least one line, and each must end with LF");
        }
        let [old, new] = [(); 2].map(|()| Vec::with_capacity(body.len()));
        let mut sides = Self { old, new, ..Self::default() };
        let mut has_ended = [false; 2];
        let mut lines =
            Lines::at_lf(body).iter().map(|line| &body[line.start..line.end()]).peekable();
        let mut in_change = false;
        while let Some(line) = lines.next() {
            let is_on = match line[0] {
                b' ' => [true, true],
                b'-' => [true, false],
                b'+' => [false, true],
                _ => return Err("each line of a hunk must start with a space, - or +"),
            };
            let is_last = lines.next_if(|next| next[0] == b'\\').is_some();
            let starts = [sides.old.len(), sides.new.len()];
            for (index, side) in [&mut sides.old, &mut sides.new].into_iter().enumerate() {
                if is_on[index] {
                    if std::mem::replace(&mut has_ended[index], is_last) {
                        return Err("a hunk has lines after its \"No newline at end of file\"");
                    }
                    side.extend_from_slice(&line[1..line.len() - usize::from(is_last)]);
                }
            }
            let continues = std::mem::replace(&mut in_change, line[0] != b' ');
            if in_change {
                let earlier = sides.changes.pop_if(|_| continues);
                let [old, new] = earlier.map_or(starts, |ranges| ranges.map(|range| range.start));
                sides.changes.push([old..sides.old.len(), new..sides.new.len()]);
            }
        }
        sides.final_newline = has_ended.contains(&true).then_some(!has_ended[1]);
        Ok(sides)
    }
}
