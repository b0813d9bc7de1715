//! Refuses a hunk that was cut short, or of which some lines would be taken for prose.

use std::ops::Range;

use super::extent::{Counts, Surroundings, is_bullet, is_change, is_rule};
use super::starts_section;
use crate::Result;
use crate::format::hunk_header::is_header;
use crate::format::input::{Body, contains, fault};
use crate::format::markup::{Run, is_boundary};

/// What follows a hunk, judged for whether some of the hunk is missing or would be lost.
pub(super) struct Ending<'b, 'a> {
    pub body: Body<'b, 'a>,
    pub lines: Range<usize>,
    /// The first line that cannot be a hunk's.
    pub reach: usize,
    pub stated: Option<Counts>,
    pub missing: Option<Counts>,
    pub is_counted: bool,
    pub around: &'b Surroundings<'b>,
}

impl Ending<'_, '_> {
    pub fn check(&self) -> Result<()> {
        let (input, header) = (self.body.input, self.lines.start.saturating_sub(1));
        if self.is_cut_off() {
            return Err(fault(
                header,
                "this hunk is cut off: it has fewer lines than it says; send the diff again, whole",
            ));
        }
        if let Some(line) = self.half_header() {
            return Err(fault(
                line,
                "this header lacks a line; put both `--- a/path` and `+++ b/path` above the hunk",
            ));
        }
        if let Some(line) = self.unclear_item() {
            return Err(fault(
                line,
                "this may be an added line or an item of a list; put the diff in a fence",
            ));
        }
        if input.has(self.reach) && (self.has_lost_its_sign() || self.has_changes_below()) {
            return Err(fault(
                self.reach,
                "each line of a hunk must start with a space (context), - or +",
            ));
        }
        Ok(())
    }

    fn in_fence(&self) -> bool {
        !self.around.fences.is_empty()
    }

    /// Missing context alone is harmless, but missing changes are not.
    fn lacks_changes(&self) -> bool {
        !self.is_counted && self.missing.is_some_and(|missing| missing.old != missing.new)
    }

    fn is_cut_off(&self) -> bool {
        let (body, input) = (self.body, self.body.input);
        let Some((stated, missing)) = self.stated.zip(self.missing).filter(|_| !self.is_counted)
        else {
            return false;
        };
        let ends_in_change =
            self.lines.clone().next_back().is_none_or(|last| is_change(body.line(last)));
        let Some(below) = input.next_text(self.lines.end) else {
            return ends_in_change || self.lacks_changes();
        };
        let text = input.trimmed(below);
        if is_boundary(text) || is_header(text) || starts_section(body, below) {
            return false;
        }
        // Models miscount by a line or two, so prose below a short hunk needs more evidence.
        let lacks_half = missing.old == 0 && missing.new >= 2 && missing.new >= stated.new / 2;
        is_truncation_note(text) && (ends_in_change || self.lacks_changes())
            || lacks_half && ends_in_change
    }

    /// A last line that the counts do not vouch for, and that names the file of the next hunk.
    fn half_header(&self) -> Option<usize> {
        let last =
            self.lines.clone().next_back().filter(|_| self.missing != Some(Counts::default()))?;
        let starts = ["--- a/", "--- /dev/null", "+++ b/", "+++ /dev/null"];
        let is_name = starts.iter().any(|it| self.body.line(last).starts_with(it.as_bytes()));
        (is_name && is_header(self.body.line(last + 1))).then_some(last)
    }

    /// A `+ item` that was left out after an empty line. Lists in prose start with a dash.
    fn unclear_item(&self) -> Option<usize> {
        let first = (self.lines.end..self.reach).find(|&index| !self.body.input.is_blank(index))?;
        Some(first).filter(|&first| !self.is_counted && self.body.line(first).starts_with(b"+"))
    }

    /// Whether the line at `reach` is more likely a line of the file than prose.
    fn has_lost_its_sign(&self) -> bool {
        let (body, input) = (self.body, self.body.input);
        let text = input.trimmed(self.reach);
        let is_adjacent = self.lines.end == self.reach;
        if let Some((_, info)) = Run::at_start(text).filter(|_| self.in_fence()) {
            // A Markdown file's own fence.
            let below = input.trimmed(self.reach + 1);
            let goes_on =
                !info.is_empty() || !(below.is_empty() || is_boundary(below) || is_sentence(below));
            return is_adjacent && self.around.has_one_side && self.lacks_changes() && goes_on;
        }
        let ends_heredoc = text.len() >= 3 && text.iter().all(u8::is_ascii_uppercase);
        let heads_section = || {
            let next = input.next_text(self.reach + 1);
            next.is_some_and(|next| starts_section(body, next) || is_header(input.trimmed(next)))
        };
        if is_boundary(text) || is_header(text) || ends_heredoc || starts_section(body, self.reach)
        {
            return false;
        }
        if self.around.has_one_side || self.lacks_changes() {
            let is_prose =
                (self.is_counted || !self.in_fence()) && (!is_adjacent || is_sentence(text));
            let is_past_counts = self.is_counted && !self.in_fence();
            return !is_prose && !is_past_counts && (self.lacks_changes() || !heads_section());
        }
        // Counts that are met, or short of only context, vouch for the changes.
        let is_vouched_for = self.is_counted || self.missing.is_some();
        self.in_fence() && !is_vouched_for && !contains(text, "...") && !heads_section()
    }

    /// Whether more changes follow the line at `reach`, which would all be taken for prose.
    fn has_changes_below(&self) -> bool {
        let (body, input) = (self.body, self.body.input);
        // A fence in a Markdown file's context may have lost its space too.
        let may_be_context = !self.is_counted && is_boundary(input.raw(self.reach));
        let in_fence = self.in_fence() && !may_be_context;
        let is_inside = |&index: &usize| {
            let line = input.trimmed(index);
            let starts_names =
                line.starts_with(b"--- ") && input.trimmed(index + 1).starts_with(b"+++ ");
            let ends =
                is_boundary(line) || is_header(line) || starts_names || starts_section(body, index);
            !ends && (in_fence || !line.is_empty())
        };
        let mut below =
            input.lines_from(self.reach + usize::from(may_be_context)).take_while(is_inside);
        below.any(|index| {
            is_change(body.line(index))
                && !is_bullet(body.line(index))
                && !is_rule(body.line(index))
        })
    }
}

fn is_sentence(text: &[u8]) -> bool {
    matches!(text, [b'A'..=b'Z' | 0x80.., .., b'.' | b'!' | b'?' | b':' | 0x80..])
        && !text.contains(&b'=')
}

/// A note such as `[response truncated]`.
fn is_truncation_note(text: &[u8]) -> bool {
    let text = text[..text.len().min(200)].to_ascii_lowercase();
    ["truncat", "cut off", "omitted", "continued", "token limit"]
        .iter()
        .any(|word| contains(&text, word))
        || text.starts_with(b"...")
        || text.starts_with(b"[...")
        || text.starts_with("…".as_bytes())
}
