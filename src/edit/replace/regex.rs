//! A `replace` edit whose old text is a regular expression.

use std::ops::Range;

use super::{choose, unlisted};
use crate::edit::context::{EditContext, Outcome};
use crate::edit::refusal::with_preview;
use crate::edit::rewrite::Rewrite;
use crate::locate::Found;
use crate::locate::regex::{Subject, Substitution};
use crate::text::lines::Lines;
use crate::text::splice::Splice;
use crate::{How, Reason, Replace, Result, ToolError};

pub(super) fn place(
    context: &EditContext<'_>,
    edit: &Replace,
    lines: Range<usize>,
) -> Result<Outcome> {
    let substitution = Substitution::new(&edit.old, &edit.new)?;
    let sees_cr = context.options.exact || substitution.mentions_cr();
    let subject = Subject::new(context.text, !sees_cr && context.haystack.has_cr());
    let window = subject.window(lines);
    substitution.check_cost(&subject, window.clone())?;
    let text = context.text;
    let fits = |range: &Range<usize>| {
        let is_whole = || {
            let ends_a_line =
                text.is_line_start(range.end) || !text.line_end_at(range.end).is_empty();
            text.is_line_start(range.start) && (ends_a_line || range.end == text.bytes.len())
        };
        (context.options.exact || !(text.splits_crlf(range.start) || text.splits_crlf(range.end)))
            && (!edit.whole_lines || is_whole())
    };
    let placed = |range: Range<usize>| {
        Some((subject.in_file(&range), range)).filter(|(in_file, _)| fits(in_file))
    };
    let mut matches = substitution.matches(&subject, window.clone()).filter_map(placed).peekable();
    let Some((_, first)) = matches.peek().cloned() else {
        let error = ToolError::new(
            Reason::NoMatch,
            "the regex matches nothing; `^` and `$` mean lines only after `(?m)`",
        );
        return Err(with_preview(error, context.document, context.options));
    };
    let must_be_unique = !edit.all && edit.first.is_none() && edit.occurrence.is_none();
    let rival = must_be_unique.then(|| substitution.overlapping(&subject, window.clone(), &first));
    let matches = matches.next().into_iter().chain(rival.flatten().and_then(placed)).chain(matches);
    let places = choose(context, edit, matches, |(in_file, _)| in_file)?;

    let mut outcome = Outcome::default();
    for (index, (range, in_subject)) in places.iter().enumerate() {
        let (old, new) =
            (&text.bytes[range.clone()], substitution.expand(&subject, window.clone(), in_subject));
        let how =
            if *old == subject.bytes()[in_subject.clone()] { How::Exact } else { How::LineEnds };
        outcome.record_range(context, range, how);
        let is_verbatim = context.options.exact || (sees_cr && old.contains(&b'\r'));
        if is_verbatim
            || !new.contains(&b'\n')
            || !(context.haystack.has_cr() || new.contains(&b'\r'))
        {
            outcome.splices.push(Splice::new(range.clone(), new));
        } else {
            let found = Found { range: range.clone(), how, reindented: false };
            let limit = places.get(index + 1).map_or(usize::MAX, |(next, _)| next.start);
            let old = Lines { bytes: old, first: 0, ..text };
            Rewrite::new(text, old, &new, false).splice(&found, limit, &mut outcome.splices)?;
        }
    }
    outcome.report.warnings.extend(unlisted(places.len()));
    Ok(outcome)
}
