//! Reads a reply while the model is still writing it.
//!
//! The [`Reader`] takes each span as soon as enough lines have come to be sure of it. Until then a
//! follower shows the edit in progress, and says when the reader is worth asking again. Followers
//! decide nothing: what `finish` gives comes from the reader alone.

mod json;
mod lines;
mod pending;

use std::borrow::Cow;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

pub use pending::PendingEdit;

use super::reader::{Reader, starts_reasoning};
use super::{Format, Parser, encoding, table};
use crate::{Edit, Request, Result, ToolError};
use json::JsonFollower;
use lines::LineFollower;

/// Failed tries at a span may together read this many times its length, which keeps the cost linear.
const RETRY_BUDGET: usize = 8;

/// How an edit is laid out, as far as showing it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    Json,
    Block,
    Element,
    Patch,
    Diff,
    Listing,
}

#[derive(Clone, Debug)]
enum Follower {
    Lines(LineFollower),
    Json(JsonFollower),
}

/// A reply that is still being written. [`Parser::stream`] starts one.
///
/// ```
/// let mut stream = gixedit::Parser::new().stream();
/// stream.push("a.py\n<<<<<<< SEARCH\nx = 1\n=======\nx =");
/// let partial = stream.partial();
/// let pending = partial.pending().unwrap();
/// assert_eq!((pending.path(), pending.new_text()), (Some("a.py"), &b"x ="[..]));
///
/// stream.push(" 2\n>>>>>>> REPLACE\n");
/// assert_eq!(stream.partial().edits().len(), 1);
/// let request = stream.finish()?;
/// # assert_eq!(request.edits[0].path(), "a.py");
/// # Ok::<(), gixedit::ToolError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Stream {
    parser: Parser,
    text: Vec<u8>,
    /// How many bytes were pushed. Those past the size limit are not kept.
    pushed: usize,
    reader: Reader,
    error: Option<ToolError>,
    follower: Option<Box<Follower>>,
    /// The follower is for a line that has not ended, which the reader has not seen.
    follows_unfinished_line: bool,
    /// How many bytes the failed tries at the present span have read.
    wasted: usize,
    /// How far the unfinished line has been searched for JSON.
    searched: usize,
}

/// What a [`Stream`] holds so far.
///
/// Later text can still withdraw an edit, as a lone `</think>` does. Only [`Stream::finish`] gives a
/// request, and [`Engine::preview`](crate::Engine::preview) shows what this would change.
#[derive(Clone, Copy, Debug)]
pub struct Partial<'a>(&'a Stream);

impl Stream {
    pub(super) fn new(parser: Parser) -> Self {
        let reader = Reader::new(parser.options.clone());
        let (text, pushed, error, follower, follows_unfinished_line, wasted, searched) =
            Default::default();
        Self {
            parser,
            text,
            pushed,
            reader,
            error,
            follower,
            follows_unfinished_line,
            wasted,
            searched,
        }
    }

    /// Adds the next bytes of the reply. A chunk may end anywhere, even inside a character.
    pub fn push(&mut self, chunk: impl AsRef<[u8]>) {
        self.pushed = self.pushed.saturating_add(chunk.as_ref().len());
        if self.pushed <= self.parser.limits.request_bytes {
            self.text.extend_from_slice(chunk.as_ref());
        }
    }

    /// Reads what is new, and gives the state so far. It is cheap enough to call after every chunk.
    ///
    /// It needs UTF-8 with LF or CRLF. A reply that is saved otherwise is read only at its end.
    pub fn partial(&mut self) -> Partial<'_> {
        if self.error.is_none() {
            let result =
                self.parser.limits.check_request_size(self.pushed).and_then(|()| self.advance());
            if let Err(error) = result {
                (self.error, self.follower) = (Some(error), None);
            }
        }
        Partial(self)
    }

    /// Ends the reply, and gives exactly what [`Parser::parse`] gives for all of it.
    pub fn finish(self) -> Result<Request> {
        self.parser.limits.check_request_size(self.pushed)?;
        self.parser.checked(match (encoding::normalise(&self.text)?, self.error) {
            (Cow::Owned(converted), _) => {
                Reader::new(self.parser.options.clone()).finish(&converted)
            }
            (Cow::Borrowed(_), Some(error)) => Err(error),
            (Cow::Borrowed(text), None) => self.reader.finish(text),
        })
    }

    fn advance(&mut self) -> Result<()> {
        if self.reader.receive(&self.text) {
            self.take_spans()?;
        }
        if self.follower.is_none() && self.reader.is_at_unfinished_line() {
            self.follow_unfinished_line();
        }
        match self.follower.as_deref_mut() {
            Some(Follower::Lines(follower)) => {
                follower.show_unfinished(self.reader.unfinished_line(&self.text))
            }
            Some(Follower::Json(follower)) => {
                let (edits, settled) = self.reader.provisional_edits();
                follower.take(&self.text, edits, settled);
            }
            None => {}
        }
        Ok(())
    }

    /// Lets the reader take every span that is now complete.
    fn take_spans(&mut self) -> Result<()> {
        if std::mem::take(&mut self.follows_unfinished_line) {
            self.follower = None;
            self.reader.withdraw_provisional_edits();
        }
        while !self.reader.is_at_unfinished_line() && self.is_worth_a_try() {
            if self.reader.try_step(&self.text)? {
                (self.follower, self.wasted) = (None, 0);
                continue;
            }
            self.wasted += self.waiting_bytes();
            if self.follower.is_none() {
                self.follow_edit();
            }
            break;
        }
        Ok(())
    }

    fn waiting_bytes(&self) -> usize {
        self.text.len() - self.reader.cursor().offset
    }

    fn is_worth_a_try(&mut self) -> bool {
        self.update_follower() && self.wasted <= RETRY_BUDGET * self.waiting_bytes()
    }

    /// Gives the follower the new lines, and says whether its edit may be complete.
    fn update_follower(&mut self) -> bool {
        match self.follower.as_deref_mut() {
            Some(Follower::Lines(follower)) => {
                self.reader.look(&self.text, |context, edits| follower.take_lines(context, edits));
                follower.may_be_complete
            }
            Some(Follower::Json(follower)) => {
                let (edits, settled) = self.reader.provisional_edits();
                follower.take(&self.text, edits, settled);
                follower.may_be_complete
            }
            None => true,
        }
    }

    /// Starts to follow the edit at the cursor, if that is what the reader is waiting on.
    fn follow_edit(&mut self) {
        self.follower = self.reader.look(&self.text, |context, _| {
            let is_open = context.state.reasoning.is_none() && !context.rest.is_empty();
            let layout = is_open.then(|| table::opening(context))??.layout;
            Some(Box::new(match layout {
                Layout::Json => {
                    let start = context.input.range_of(context.rest).start;
                    Follower::Json(JsonFollower::new(context.options.clone(), start, false))
                }
                layout => Follower::Lines(LineFollower::new(layout, context)),
            }))
        });
        self.update_follower();
    }

    /// JSON is often one long line, so it is followed before the reader gets to see it.
    fn follow_unfinished_line(&mut self) {
        let (options, start) = (&self.parser.options, self.reader.cursor().offset);
        let reads_json = matches!(options.format, None | Some(Format::Json | Format::Call))
            && !options.is_argument;
        let from = std::mem::replace(&mut self.searched, self.text.len()).max(start);
        if reads_json && memchr::memchr2(b'{', b'[', &self.text[from..]).is_some() {
            let is_draft = self.reader.is_in_reasoning() || starts_reasoning(&self.text[start..]);
            let follower = JsonFollower::new(options.clone(), start, is_draft);
            (self.follower, self.follows_unfinished_line) =
                (Some(Box::new(Follower::Json(follower))), true);
        }
    }

    fn pending(&self) -> Option<&PendingEdit> {
        match self.follower.as_deref()? {
            Follower::Lines(follower) => Some(&follower.pending),
            Follower::Json(follower) => follower.pending(),
        }
    }
}

impl<'a> Partial<'a> {
    /// The edits that are finished, in the order in which they were written.
    pub fn edits(&self) -> &'a [Edit] {
        self.0.reader.edits()
    }

    /// The edit that is being written.
    pub fn pending(&self) -> Option<&'a PendingEdit> {
        self.0.pending()
    }

    /// The refusal that the reply has already earned, whatever follows. A host can stop the model.
    pub fn error(&self) -> Option<&'a ToolError> {
        self.0.error.as_ref()
    }

    /// The finished edits as a request, for a preview only.
    pub(crate) fn request(&self) -> Request {
        self.0.reader.request()
    }
}

/// `partial` is no field of a request, so this JSON cannot be applied as one.
impl Serialize for Partial<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Partial", 4)?;
        fields.serialize_field("partial", &true)?;
        fields.serialize_field("edits", self.edits())?;
        fields.serialize_field("pending", &self.pending())?;
        fields.serialize_field("error", &self.error())?;
        fields.end()
    }
}
