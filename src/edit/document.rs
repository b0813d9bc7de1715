//! One file's text while a request works on it: the bytes as found, and splices against them.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use encoding_rs::Encoding;

use super::line_ends::keep_open_end;
use super::passes::Passes;
use super::refusal::unencodable;
use crate::Result;
use crate::locate::Numbering;
use crate::text::Bytes;
use crate::text::charset::Charset;
use crate::text::decoded::Decoded;
use crate::text::line_index::LineIndex;
use crate::text::lines::Lines;
use crate::text::splice::{self, OffsetMap, Splice};
use crate::text::survey::Survey;

#[derive(Debug, Default)]
pub(crate) struct Document {
    raw: Bytes,
    /// The request itself wrote `raw`, so the caller's line numbers do not mean it.
    pub is_fresh: bool,
    pub charset: Option<Charset>,
    /// If present, edits work on this text instead of `raw`.
    decoded: Option<Decoded>,
    splices: Vec<Splice>,
    /// The text with `splices` applied. A file's first edit needs no such copy.
    current: Option<Vec<u8>>,
    /// Edits by line number, not yet among `splices`: by their range as found, then their order.
    /// They need no search, so a run of them costs no pass over the text.
    numbered: BTreeMap<(usize, usize, usize), Vec<u8>>,
    survey: OnceCell<Survey>,
    offsets: OnceCell<OffsetMap>,
    terminator: OnceCell<u8>,
    passes: Passes,
}

impl Document {
    pub fn as_found(raw: Bytes) -> Self {
        Self { raw, ..Self::default() }
    }

    pub fn fresh(raw: Vec<u8>) -> Self {
        Self { raw: Arc::new(raw), is_fresh: true, ..Self::default() }
    }

    pub fn raw(&self) -> &Bytes {
        &self.raw
    }

    pub fn decoded(&self) -> Option<&Decoded> {
        self.decoded.as_ref()
    }

    /// The text as the request found it.
    pub fn original(&self) -> Lines<'_> {
        let bytes = self.decoded.as_ref().map_or(&self.raw[..], |decoded| decoded.text.as_bytes());
        let terminator = *self.terminator.get_or_init(|| Lines::new(bytes).terminator);
        Lines { terminator, ..Lines::at_lf(bytes) }.skipping_bom()
    }

    /// The text as the edits so far have left it. Call [`flush`](Self::flush) first.
    pub fn text(&self) -> Lines<'_> {
        debug_assert!(self.current.is_some() || self.splices.is_empty());
        self.current.as_deref().map_or_else(|| self.original(), Lines::of_file)
    }

    pub fn splices(&self) -> &[Splice] {
        &self.splices
    }

    /// Counts a search of all of [`text`](Self::text), of which a request may make only so many.
    pub fn count_pass(&self) -> Result<()> {
        self.passes.add(self.text().bytes.len(), self.splices.len())
    }

    /// Counts a parse of all of [`text`](Self::text), of which a request may make far fewer.
    pub fn count_parse(&self) -> Result<()> {
        self.passes.add_parse(self.text().bytes.len())
    }

    /// Brings [`text`](Self::text) up to date.
    pub fn flush(&mut self) {
        self.merge_numbered();
        self.materialise();
    }

    fn materialise(&mut self) {
        if self.current.is_none() && !self.splices.is_empty() {
            self.current = Some(splice::apply(self.original().bytes, &self.splices));
        }
    }

    fn merge_numbered(&mut self) {
        if self.numbered.is_empty() {
            return;
        }
        self.materialise();
        let numbered = std::mem::take(&mut self.numbered).into_iter();
        let moved = numbered.map(|((start, end, _), new)| {
            let now = self.offsets().forward(start);
            Splice::new(now..now + end - start, new)
        });
        let mut splices: Vec<Splice> = moved.collect();
        keep_open_end(self.text(), &mut splices);
        self.apply(splices);
    }

    /// Applies splices of [`text`](Self::text).
    pub fn apply(&mut self, splices: Vec<Splice>) {
        let earlier = std::mem::take(&mut self.splices);
        self.offsets.take();
        let Some(mut current) = self.current.take() else {
            self.splices = splices;
            return;
        };
        let only = if let [only] = &splices[..] { Some(only.clone()) } else { None };
        self.splices = splice::compose(earlier, splices, &current);
        if let Some(Splice { range, new }) = only {
            current.splice(range, new);
            self.current = Some(current);
        }
    }

    /// Queues a splice of whole, terminated lines of [`original`](Self::original).
    pub fn apply_numbered(&mut self, Splice { range, new }: Splice) {
        self.numbered.insert((range.start, range.end, self.numbered.len()), new);
    }

    /// Whether a queued splice shares a line with `range`, or either would land inside the other.
    pub fn overlaps_numbered(&self, range: &Range<usize>) -> bool {
        let last_before_end = self.numbered.range(..(range.end, 0, 0)).next_back();
        last_before_end.is_some_and(|(&(_, end, _), _)| end > range.start)
    }

    /// Makes edits work on the text decoded from `encoding`, or with `None` on the bytes.
    pub fn read_as(&mut self, encoding: Option<&'static Encoding>) -> Result<()> {
        if self.decoded.as_ref().map(|decoded| decoded.encoding) == encoding {
            return Ok(());
        }
        self.merge_numbered();
        self.splices = self.raw_splices()?;
        self.decoded = encoding.map(|encoding| Decoded::new(&self.raw, encoding));
        if let Some(decoded) = &self.decoded {
            self.splices = decoded.text_splices(&self.raw, &self.splices);
        }
        (self.current, self.survey, self.offsets, self.terminator) = Default::default();
        Ok(())
    }

    /// The file's bytes as the edits so far have left them.
    pub fn result(&mut self) -> Result<Vec<u8>> {
        self.merge_numbered();
        Ok(splice::apply(&self.raw, &self.raw_splices()?))
    }

    fn raw_splices(&self) -> Result<Vec<Splice>> {
        let splices = self.splices.clone();
        let Some(decoded) = &self.decoded else { return Ok(splices) };
        decoded.raw_splices(&self.raw, splices).map_err(|c| unencodable(c, decoded.encoding))
    }

    /// The bytes as found, and the smallest splices that turn them into the result.
    fn finish(mut self) -> Result<(Bytes, Vec<Splice>)> {
        // Splices of a decoded text are narrowed as text, which keeps its characters whole.
        let was_decoded = self.decoded.is_some();
        self.read_as(None)?;
        self.merge_numbered();
        let narrow =
            |splice: Splice| if was_decoded { Some(splice) } else { splice.narrowed(&self.raw) };
        let splices = self.splices.into_iter().filter_map(narrow).collect();
        Ok((self.raw, splices))
    }

    /// Splices that turn `old` into the result. They are the edits' own if it is what they began
    /// with.
    pub fn finish_against(self, old: &Bytes) -> Result<Vec<Splice>> {
        let (raw, splices) = self.finish()?;
        if Bytes::ptr_eq(old, &raw) {
            return Ok(splices);
        }
        let bytes = if splices.is_empty() {
            Bytes::unwrap_or_clone(raw)
        } else {
            splice::apply(&raw, &splices)
        };
        Ok(splice::between(old, bytes))
    }

    fn survey(&self) -> &Survey {
        self.survey.get_or_init(|| Survey::of(self.original()))
    }

    fn index(&self) -> &LineIndex {
        &self.survey().index
    }

    /// The survey of [`text`](Self::text), if that is still the text as found.
    pub fn survey_if_untouched(&self) -> Option<&Survey> {
        self.splices.is_empty().then(|| self.survey())
    }

    /// What the bytes as found are. `named` is asked only if they do not speak for themselves.
    pub fn classify(&self, named: impl FnOnce() -> Option<&'static Encoding>) -> Charset {
        match self.decoded {
            None => Charset::given(&self.raw, || self.survey().is_utf8, named),
            Some(_) => Charset::of(&self.raw, named),
        }
    }

    fn offsets(&self) -> &OffsetMap {
        self.offsets.get_or_init(|| OffsetMap::new(&self.splices))
    }

    /// The number of lines as found.
    pub fn line_count(&self) -> usize {
        self.index().line_count()
    }

    /// Where `line` starts in [`original`](Self::original).
    pub fn start_as_found(&self, line: usize) -> usize {
        self.index().start_of(self.original(), line)
    }

    /// Where the line that was found as `line` starts in [`text`](Self::text), or else its end.
    pub fn start_now(&self, line: usize) -> usize {
        let text = self.text();
        if line > self.line_count() {
            return text.bytes.len();
        }
        text.line_start(self.offsets().forward(self.start_as_found(line)).max(text.first))
    }

    /// The first and last line, as found, of a range of [`text`](Self::text).
    pub fn line_span(&self, range: &Range<usize>) -> [usize; 2] {
        [range.start, range.end.saturating_sub(1).max(range.start)].map(|at| self.line_number(at))
    }
}

impl Numbering for Document {
    /// The number, as found, of the line at `offset` of [`text`](Self::text).
    fn line_number(&self, offset: usize) -> usize {
        self.index().line_of(self.original(), self.offsets().backward(offset))
    }
}
