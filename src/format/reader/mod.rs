//! The one pass over a reply, which accounts for every byte of it.
//!
//! The [`lexer`] finds the span at the cursor and changes nothing. The [`Reader`] then takes the
//! span in. While the reply is still arriving, a span that depends on missing lines is dropped and
//! found again later, so a whole reply and a streamed one go through the very same steps.

mod ending;
mod fences;
mod foreign;
mod lexer;
mod output;
mod reasoning;
mod span;
mod suspect;

use std::ops::Range;

pub(super) use fences::Fence;
pub(super) use reasoning::starts_reasoning;
pub(super) use span::{Above, Aside, Context, Kind, Options, Parsed, Role, Span};

use super::input::{Input, LineEnds, Position, fault};
use super::markup::Element;
use super::{label, shell, stray};
use crate::text::BOM;
use crate::{Edit, Format, Request, Result, ToolError};
use output::Output;
use span::State;

#[derive(Clone, Debug)]
pub(super) struct Reader {
    lines: LineEnds,
    progress: Progress,
}

/// All that the spans so far have come to.
#[derive(Clone, Debug, Default)]
struct Progress {
    options: Options,
    cursor: Position,
    state: State,
    output: Output,
    /// How many of the output's edits are from spans. A stream puts provisional ones after them.
    settled: usize,
}

impl Reader {
    pub fn new(options: Options) -> Self {
        Self { lines: LineEnds::default(), progress: Progress { options, ..Progress::default() } }
    }

    /// Reads the rest of `text`, which is the whole reply.
    pub fn finish(mut self, text: &[u8]) -> Result<Request> {
        self.lines.extend(text, true);
        self.skip_bom(text);
        let Self { lines, mut progress } = self;
        while progress.cursor.line < lines.count() {
            progress.step(&lines.of(text, progress.cursor, true))?;
        }
        let Progress { options, state, mut output, settled, cursor } = progress;
        output.request.edits.truncate(settled);
        let input = lines.of(text, cursor, true);
        ending::check(&Context::new(&input, &options, &state))?;
        output.finish(state.format, options.format)
    }

    /// Takes note of the lines that have arrived, and says whether there are new ones.
    pub fn receive(&mut self, text: &[u8]) -> bool {
        let known = self.lines.count();
        self.lines.extend(text, false);
        self.skip_bom(text);
        self.lines.count() > known
    }

    fn skip_bom(&mut self, text: &[u8]) {
        if self.progress.cursor.offset == 0 && text.starts_with(BOM) {
            self.progress.cursor.offset = BOM.len();
        }
    }

    /// Takes in the span at the cursor, and says whether enough of `text` has arrived for that.
    pub fn try_step(&mut self, text: &[u8]) -> Result<bool> {
        self.progress.step(&self.lines.of(text, self.progress.cursor, false))
    }

    /// Calls `look` with the reader's view of `text`, and the edits, to add provisional ones to.
    pub fn look<T>(
        &mut self,
        text: &[u8],
        look: impl FnOnce(&Context<'_>, &mut Vec<Edit>) -> T,
    ) -> T {
        let Progress { options, state, output, cursor, .. } = &mut self.progress;
        let input = self.lines.of(text, *cursor, false);
        look(&Context::new(&input, options, state), &mut output.request.edits)
    }

    /// Drops the provisional edits.
    pub fn withdraw_provisional_edits(&mut self) {
        self.progress.output.request.edits.truncate(self.progress.settled);
    }

    /// The edits, and the index from which on they are provisional.
    pub fn provisional_edits(&mut self) -> (&mut Vec<Edit>, usize) {
        (&mut self.progress.output.request.edits, self.progress.settled)
    }

    /// Whether every whole line has been read.
    pub fn is_at_unfinished_line(&self) -> bool {
        self.progress.cursor.line >= self.lines.count()
    }

    /// What has come of the last line.
    pub fn unfinished_line<'t>(&self, text: &'t [u8]) -> &'t [u8] {
        &text[self.lines.end()..]
    }

    pub fn is_in_reasoning(&self) -> bool {
        self.progress.state.reasoning.is_some()
    }

    pub fn cursor(&self) -> Position {
        self.progress.cursor
    }

    /// The edits so far, in the order in which they were written.
    pub fn edits(&self) -> &[Edit] {
        &self.progress.output.request.edits
    }

    /// The edits so far as a request.
    pub fn request(&self) -> Request {
        let Output { request, series, .. } = &self.progress.output;
        let mut request = request.clone();
        series.put_in_working_order(&mut request.edits);
        request
    }
}

impl Progress {
    fn step(&mut self, input: &Input<'_>) -> Result<bool> {
        let span = lexer::next_span(&Context::new(input, &self.options, &self.state));
        if input.ran_out() {
            return Ok(false);
        }
        let Span { kind, next } = span?;
        self.output.request.edits.truncate(self.settled);
        self.take(input, kind, next)?;
        (self.cursor, self.settled) = (next, self.output.request.edits.len());
        Ok(true)
    }

    fn take(&mut self, input: &Input<'_>, kind: Kind, next: Position) -> Result<()> {
        let line = self.cursor.line;
        // A span that ends with its line leaves the cursor on the next one.
        let ends_line = next.line > line && next == input.start_of(next.line);
        let last_line = next.line - usize::from(ends_line);
        match kind {
            Kind::Skipped => {}
            Kind::Prose(range) => self.take_prose(last_line, range),
            Kind::Aside(aside, range) => {
                self.output.add_aside(line, aside);
                self.take_prose(last_line, range);
            }
            Kind::ReasoningStart(name) => self.state.reasoning = Some((line, name)),
            Kind::ReasoningEnd => self.end_reasoning(),
            Kind::Draft => {
                self.output.add_draft(self.state.reasoning.map_or(line, |(start, _)| start))
            }
            Kind::FenceStart { mut fence, info, depth } => {
                self.close_fences(input, depth)?;
                if fence.element() == Some(Element::FileCall) {
                    // Such a call names its own file, so nothing before it can.
                    self.state.previous = None;
                }
                fence.place = self.state.above.len();
                self.state.fences.push(fence);
                self.state.above.push(Above { role: Role::FenceStart, line, range: info });
            }
            Kind::FenceEnd { depth } => {
                self.close_fences(input, depth)?;
                self.state.above.push(Above { role: Role::FenceEnd, line, range: 0..0 });
            }
            Kind::Label(range) => self.state.above.push(Above { role: Role::Label, line, range }),
            Kind::EndOfQuery => {
                while self.state.above.pop_if(|above| above.role == Role::Label).is_some() {}
            }
            Kind::Commit => {
                self.output.series.start_commit(&mut self.output.request)?;
                self.state.above.clear();
            }
            Kind::Edit(parsed) => {
                parsed
                    .fallible_edits()
                    .iter()
                    .try_for_each(|edit| stray::check(line, parsed.format(), edit))?;
                let context = Context::new(input, &self.options, &self.state);
                if let Some(path) = parsed.labelled_path() {
                    self.output.request.notes.doubts.extend(label::doubts(&context, path));
                }
                self.output.request.notes.doubts.extend(shell::doubts(&context, &parsed));
                self.take_edit(parsed, last_line)?;
            }
            Kind::Suspect(advice) => return Err(fault(line, advice)),
        }
        Ok(())
    }

    fn take_prose(&mut self, last_line: usize, range: Range<usize>) {
        let State { above, fences, .. } = &mut self.state;
        match above.last_mut() {
            Some(last) if last.is_text() && last.line == self.cursor.line => {
                (last.line, last.range.end) = (last_line, range.end);
            }
            _ => {
                let is_code = |fence: &Fence| fence.edit.is_none() && !fence.may_be_closer;
                let role =
                    if fences.innermost().is_some_and(is_code) { Role::Code } else { Role::Prose };
                above.push(Above { role, line: last_line, range });
                fences.record_text();
            }
        }
    }

    fn take_edit(&mut self, parsed: Parsed, last_line: usize) -> Result<()> {
        let (line, format, state) = (self.cursor.line, parsed.format(), &mut self.state);
        let is_json = |format| matches!(format, Format::Json | Format::Call);
        match state.format {
            Some(first) if first != format && !(is_json(first) && is_json(format)) => {
                return Err(mixed_formats(line, first, format));
            }
            _ => state.format = Some(format),
        }
        if let Parsed::Patch(_, folder) = &parsed {
            state.folder.clone_from(folder);
        }
        if let Some(path) = self.output.add(line, parsed)? {
            path.clone_into(state.previous.get_or_insert_default());
        }
        state.last_edit_line = Some(last_line);
        state.above.clear();
        state.fences.record_edit(format);
        Ok(())
    }

    /// Some servers put the opening tag into the prompt, so all before a lone closing one is a draft.
    fn end_reasoning(&mut self) {
        if self.state.reasoning.take().is_none() {
            let had_edits = std::mem::take(&mut self.state).format.is_some();
            self.output = Output::default();
            if had_edits {
                let remark = "reasoning ends here, so the edits above it were not applied";
                self.output.warn(self.cursor.line, remark);
            }
        }
    }

    /// Closes all but `depth` fences. One that held no edit is a listing, or a call that was lost.
    fn close_fences(&mut self, input: &Input<'_>, depth: usize) -> Result<()> {
        if let Some(folder) = self.state.folder.take() {
            self.state.earlier_folder = self.state.last_edit_line.map(|line| (line, folder));
        }
        while let Some(fence) = self.state.fences.pop_above(depth) {
            let context = Context::new(input, &self.options, &self.state);
            let is_call = matches!(fence.element(), Some(Element::Call | Element::FileCall));
            let must_edit = is_call && context.reads(Format::Blocks);
            if must_edit && fence.edit.is_none() {
                let problem = "this tool call holds no edit that can be read; send SEARCH/REPLACE \
                               blocks, or the call's arguments as JSON";
                return Err(fault(fence.line, problem));
            }
            let mut unused = self.state.above.iter().rev().take(8);
            if let Some(path) = unused.find(|above| above.role == Role::Label).filter(|_| must_edit)
            {
                return Err(fault(
                    path.line,
                    "no edit follows this path; put it before its blocks",
                ));
            }
            let is_listing =
                fence.edit.is_none() && fence.has_text && self.state.fences.listing().is_none();
            if let Some(path) = is_listing.then(|| label::of_listing(&context, &fence)).flatten() {
                if suspect::is_bare_hunk(&context, &fence) {
                    return Err(fault(fence.line + 1, suspect::IN_NO_HUNK));
                }
                self.output.add_listing(fence.line, path);
            } else if is_listing {
                self.state.earlier_folder = shell::folder_after(&context, &fence);
            }
        }
        Ok(())
    }
}

fn mixed_formats(line: usize, first: Format, second: Format) -> ToolError {
    if (first, second) == (Format::Patch, Format::Diff) {
        let problem = "this hunk stands outside the patch; move `*** End Patch` below it, or send a diff alone";
        return fault(line, problem);
    }
    let problem = format_args!(
        "an edit in the `{second}` format follows one in the `{first}` format; use one, or name \
         the format that counts"
    );
    fault(line, problem)
}
