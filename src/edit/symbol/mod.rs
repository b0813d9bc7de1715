//! The `symbol` operation, which replaces a definition by its name.
//!
//! The new text is put in place and the result is parsed. That shows what it defines, which of its
//! lines are within strings, and whether it has disturbed the definitions after it.

mod find;
mod indent;
mod review;

use std::ops::Range;

use super::context::{EditContext, Outcome};
use super::rewrite::Rewrite;
use crate::error::refuse;
use crate::locate::Found;
use crate::syntax::{Definition, Language, Outline, Source, parsable};
use crate::text::lines::Lines;
use crate::text::splice::Splice;
use crate::{Advice, How, Result};

/// A file's text, its outline, and the definition to replace.
struct Target<'a> {
    context: &'a EditContext<'a>,
    source: Source<'a>,
    outline: &'a Outline,
    definition: &'a Definition,
}

/// A file in which a range has been replaced.
struct Trial {
    /// The range of the old file.
    replaced: Range<usize>,
    text: String,
    /// The range of `text` that is new.
    written: Range<usize>,
    outline: Outline,
}

pub(super) fn place(context: &EditContext<'_>, name: &str, new: &str) -> Result<Outcome> {
    let EditContext { document, options, text: file, .. } = *context;
    let language = Language::with_outline(options.path)?;
    document.count_parse()?;
    let Ok(text) = str::from_utf8(file.bytes).map(parsable) else {
        refuse!(Encoding, "the file is not valid UTF-8; {}", Advice::SetEncoding);
    };
    let source = Source { language, path: options.path, text: &text, earlier: None };
    let outline = source.outline().map_err(|fault| {
        let error = fault.to_error(source, options.is_sensitive);
        let cause = "its symbols cannot be found, so use `replace` or `lines`";
        error.clone().recast(error.reason(), format!("{cause}: {}", error.message()))
    })?;
    let definition = find::definition(context, &outline, name.trim(), new)?;
    let target = Target { context, source, outline: &outline, definition };

    let new = parsable(new).replace("\r\n", "\n");
    let first_line =
        Lines::at_lf(new.as_bytes()).line_start(new.len() - new.trim_ascii_start().len());
    let mut outcome = Outcome::default();
    let trial = match new[first_line..].trim_ascii_end() {
        "" => target.delete()?,
        new if language == Language::Markdown => target.replace_section(new)?,
        new => target.replace_code(new)?,
    };
    outcome.report.warnings = review::review(&target, &trial)?;

    let in_file = |range: &Range<usize>| file.first + range.start..file.first + range.end;
    outcome.record_range(context, &in_file(&target.whole()), How::Exact);
    let (range, new) = (in_file(&trial.replaced), trial.text[trial.written].as_bytes());
    if new.is_empty() {
        outcome.splices.push(Splice::new(range, []));
    } else {
        let old = Lines { bytes: &file.bytes[range.clone()], first: 0, ..file };
        let found = Found { range, how: How::Exact, reindented: false };
        Rewrite::new(file, old, new, false).splice(&found, usize::MAX, &mut outcome.splices)?;
    }
    Ok(outcome)
}

impl Target<'_> {
    /// The definition's range, with its decorators and doc comments.
    fn whole(&self) -> Range<usize> {
        self.definition.start()..self.definition.range.end
    }

    fn lines(&self) -> Lines<'_> {
        Lines::at_lf(self.source.text.as_bytes())
    }

    /// What follows the definition on its last line.
    fn rest_of_line(&self) -> &str {
        self.source.text[self.whole().end..].lines().next().unwrap_or_default()
    }

    /// Puts `new` in place of a range, and refuses unless the result parses.
    fn try_with(&self, replaced: Range<usize>, new: &str) -> Result<Trial> {
        let old = self.source.text;
        let text = [&old[..replaced.start], new, &old[replaced.end..]].concat();
        let source = Source { text: &text, ..self.source };
        let outline = source.outline().map_err(|fault| {
            let error = fault.to_error(source, self.context.options.is_sensitive);
            error
                .clone()
                .recast(error.reason(), format!("with `new` in place: {}", error.message()))
        })?;
        Ok(Trial { written: replaced.start..replaced.start + new.len(), replaced, text, outline })
    }

    /// Removes the definition, with its lines if it has them to itself.
    fn delete(&self) -> Result<Trial> {
        let (text, lines, mut range) = (self.source.text, self.lines(), self.whole());
        // An object's member takes its comma along.
        range.end += usize::from(self.rest_of_line().starts_with(','));
        let own_lines = lines.line_start(range.start)..lines.forward(range.end, 1);
        if text[own_lines.clone()].trim() == text[range.clone()].trim() {
            // Of the blank lines on its two sides, those on one are enough.
            let above = lines.forward(text[..own_lines.start].trim_end().len(), 1);
            let below = lines.line_start(text.len() - text[own_lines.end..].trim_start().len());
            range = match above < own_lines.start {
                true => above..own_lines.end,
                false => own_lines.start..below.max(own_lines.end),
            };
        }
        self.try_with(range, "")
    }

    /// Replaces a section. Its heading stays unless `new` starts with one that can take its place.
    fn replace_section(&self, new: &str) -> Result<Trial> {
        let trial = self.try_with(self.whole(), new)?;
        let level = |section: &Definition| section.aliases.first().and_then(|it| it.find(' '));
        let is_own_heading = trial.written_definitions().next().is_some_and(|first| {
            trial.text[trial.written.start..first.start()].trim().is_empty()
                && (first.name == self.definition.name || level(first) <= level(self.definition))
        });
        if is_own_heading {
            return Ok(trial);
        }
        let old = &self.source.text[self.whole()];
        // A heading is one line that starts with `#`, or it ends with its underline.
        let is_last = |line: &str| line.starts_with(['#', '=', '-']);
        let mut heading_len = 0;
        for line in old.split_inclusive('\n') {
            heading_len += line.len();
            if is_last(line.trim_start()) {
                break;
            }
        }
        let (heading, body) = old.split_at(heading_len);
        let is_tight = body.lines().next().is_some_and(|line| !line.trim().is_empty());
        let gap = if is_tight { "\n" } else { "\n\n" };
        self.try_with(self.whole(), &[heading.trim_end(), gap, new].concat())
    }

    fn replace_code(&self, new: &str) -> Result<Trial> {
        let (mut range, rest) = (self.whole(), self.rest_of_line());
        let comment = if self.source.language == Language::Python { "#" } else { "//" };
        let is_comment = rest.trim_start().starts_with(comment);
        let mut ending = "";
        if (is_comment || rest.starts_with(',')) && new.ends_with(rest.trim()) {
            range.end += rest.len();
        } else if rest.starts_with(',') && new.ends_with(',') {
            range.end += 1;
        } else if !is_comment && !rest.trim().is_empty() {
            // A comment at the end of `new` must not swallow the code after the definition.
            let last_line = new.rsplit('\n').next().unwrap_or_default();
            ending = if last_line.contains(comment) { "\n" } else { "" };
        }

        let fitted = |verbatim: &[bool]| indent::fit(self, new, verbatim) + ending;
        let mut trial = self.try_with(range.clone(), &fitted(&[]))?;
        let refitted =
            fitted(&indent::lines_in_strings(&trial.outline, &trial.text, &trial.written));
        if refitted != trial.text[trial.written.clone()] {
            trial = self.try_with(range.clone(), &refitted)?;
        }
        let Some(own) = trial.successor_of(self.definition) else {
            refuse!(Malformed, "`new` must be the whole definition, from its first line on");
        };
        let completed = self.with_attachments(&trial, own);
        if completed == refitted { Ok(trial) } else { self.try_with(range, &completed) }
    }

    /// Returns the new text with the old doc comments and decorators, unless `own` has its own.
    fn with_attachments(&self, trial: &Trial, own: &Definition) -> String {
        let (text, old) = (self.source.text, self.definition);
        let [brings_doc, brings_decorator] =
            [true, false].map(|is_doc| own.attachments.iter().any(|it| it.is_doc == is_doc));
        let (mut first, mut last) = (String::new(), String::new());
        for (index, attachment) in old.attachments.iter().enumerate() {
            if (attachment.is_doc && brings_doc) || (!attachment.is_doc && brings_decorator) {
                continue;
            }
            let kept = if attachment.is_doc || own.attachments.is_empty() {
                &mut first
            } else {
                &mut last
            };
            let next = old.attachments.get(index + 1).map_or(usize::MAX, |next| next.range.start);
            match text.get(attachment.range.start..next.min(old.range.start)) {
                Some(with_spaces) => kept.push_str(with_spaces),
                // It stood after `export`.
                None => kept.extend([&text[attachment.range.clone()], " "]),
            }
        }
        // A comment above the definition is not part of it, but `new` may repeat it.
        let start = own.start().max(trial.written.start);
        let lead = &trial.text[trial.written.start..start];
        let above = text[..trial.replaced.start].replace("\r\n", "\n");
        let is_repeated = above.strip_suffix(lead).is_some_and(|before| {
            before.rsplit('\n').next().is_some_and(|indent| indent.trim().is_empty())
        });
        let attachments = &trial.text[start..own.range.start];
        let rest = &trial.text[own.range.start..trial.written.end];
        [if is_repeated { "" } else { lead }, &first, attachments, &last, rest].concat()
    }
}

impl Trial {
    /// The definitions that start in the new text, at any depth.
    fn written_definitions(&self) -> impl Iterator<Item = &Definition> {
        self.outline.definitions.iter().filter(|it| self.written.contains(&it.range.start))
    }

    /// The new definition that takes the place of `old`: one of its name, or else of its kind.
    fn successor_of(&self, old: &Definition) -> Option<&Definition> {
        let peers = || self.written_definitions().filter(|it| it.parent == old.parent);
        peers().find(|it| it.name == old.name).or_else(|| peers().find(|it| it.kind == old.kind))
    }
}
