//! The pieces into which the reader splits a reply, and what it remembers between them.

use std::ops::Range;

use super::fences::{Fence, Fences};
use crate::format::diff::Section;
use crate::format::input::{Input, Position};
use crate::format::json::Converted;
use crate::{Edit, Format, ToolError};

/// The piece of the reply from the cursor up to `next`.
pub(in crate::format) struct Span {
    pub kind: Kind,
    pub next: Position,
}

pub(in crate::format) enum Kind {
    /// Blanks, a tag that only wraps something, or text inside reasoning.
    Skipped,
    Prose(Range<usize>),
    /// The start of reasoning, with its tag's name or its opening marker.
    ReasoningStart(&'static str),
    ReasoningEnd,
    /// A line that starts an edit inside notes or a comment, where that is taken for a draft.
    Draft,
    /// A fence opens. Only the first `depth` of those that were open stay so.
    FenceStart {
        fence: Fence,
        info: Range<usize>,
        depth: usize,
    },
    /// Fences close, so that `depth` stay open.
    FenceEnd {
        depth: usize,
    },
    /// A path in a tag.
    Label(Range<usize>),
    /// The end of a call that only reads, whose path is for no edit.
    EndOfQuery,
    /// The headers and message of a commit, whose diff follows.
    Commit,
    Edit(Parsed),
    /// Prose that may be meant as an edit.
    Aside(Aside, Range<usize>),
    /// It looks like part of an edit, but no format took it. The text says what to do.
    Suspect(&'static str),
}

/// What a format has read.
pub(in crate::format) enum Parsed {
    One(Format, Edit),
    /// A patch's edits, and the folder that a `cd` before it led to.
    Patch(Vec<Edit>, Option<String>),
    Section(Box<Section>),
    Json(Format, Box<Converted>),
}

impl Parsed {
    /// The edit's file, if that comes from the lines above it.
    pub fn labelled_path(&self) -> Option<&str> {
        match self {
            Self::One(_, Edit::Replace(edit)) => Some(&edit.path),
            Self::Section(section) if section.is_headless => Some(section.path()),
            _ => None,
        }
    }

    /// The path of each edit, and the text that it must find there if that is at hand.
    pub fn targets(&self) -> Vec<(&str, Option<&[u8]>)> {
        let edits = match self {
            Self::Section(section) => return vec![(section.path(), None)],
            Self::Json(_, converted) => &converted.request.edits,
            _ => self.fallible_edits(),
        };
        Vec::from_iter(edits.iter().map(|edit| match edit {
            Edit::Replace(edit) if edit.whole_lines => (&*edit.path, Some(&*edit.old)),
            _ => (edit.path(), None),
        }))
    }

    /// The edits that a model wrote for a tool. A diff may be git's own, and the canonical request
    /// is the way to write any text at all.
    pub fn fallible_edits(&self) -> &[Edit] {
        match self {
            Self::One(_, edit) => std::slice::from_ref(edit),
            Self::Patch(edits, _) => edits,
            Self::Json(Format::Call, converted) => &converted.request.edits,
            Self::Json(..) | Self::Section(_) => &[],
        }
    }

    pub fn format(&self) -> Format {
        match self {
            Self::One(format, _) | Self::Json(format, _) => *format,
            Self::Patch(..) => Format::Patch,
            Self::Section(_) => Format::Diff,
        }
    }
}

pub(in crate::format) enum Aside {
    /// JSON that is no valid edit. It refuses a reply, unless that has a format of lines.
    Invalid(ToolError),
    /// A JSON edit inside a sentence or a listing.
    Quoted { ends_line: bool },
    /// A line of `diff -r` that names a file without its change.
    LeftOut,
}

/// A line between the last edit and the cursor, which may name the next edit's file.
#[derive(Clone, Debug)]
pub(in crate::format) struct Above {
    pub role: Role,
    pub line: usize,
    /// Its text. For a fence that opens, the info string.
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::format) enum Role {
    Prose,
    /// Text in a fence that holds no edit so far.
    Code,
    FenceStart,
    FenceEnd,
    Label,
}

impl Above {
    pub fn is_text(&self) -> bool {
        matches!(self.role, Role::Prose | Role::Code)
    }
}

/// What the caller has said about a reply.
#[derive(Clone, Debug, Default)]
pub(in crate::format) struct Options {
    pub format: Option<Format>,
    pub default_path: Option<String>,
    /// The reply is a string in a tool call, so it is not cut off and holds no further call.
    pub is_argument: bool,
}

impl Options {
    pub fn for_argument(default_path: Option<&str>) -> Self {
        Self { format: None, default_path: default_path.map(str::to_owned), is_argument: true }
    }
}

/// What the spans before the cursor mean for the next one.
#[derive(Clone, Debug, Default)]
pub(in crate::format) struct State {
    /// The format of the edits so far.
    pub format: Option<Format>,
    /// The file of the last edit.
    pub previous: Option<String>,
    /// The line on which the last edit ended.
    pub last_edit_line: Option<usize>,
    pub above: Vec<Above>,
    pub fences: Fences,
    /// The line and the tag name or marker of the reasoning that is open.
    pub reasoning: Option<(usize, &'static str)>,
    /// Where the last patch's `cd` led, while the same script may be going on.
    pub folder: Option<String>,
    /// The line and the folder of the last `cd` in an earlier fence, which may still hold.
    pub earlier_folder: Option<(usize, String)>,
}

/// All that a format may look at.
#[derive(Clone, Copy)]
pub(in crate::format) struct Context<'a> {
    pub input: &'a Input<'a>,
    pub options: &'a Options,
    pub state: &'a State,
    /// The cursor's line.
    pub line: usize,
    /// That line from the cursor on, without blanks at its start.
    pub rest: &'a [u8],
}

impl<'a> Context<'a> {
    pub fn new(input: &'a Input<'a>, options: &'a Options, state: &'a State) -> Self {
        let line = input.cursor.line;
        Self { input, options, state, line, rest: input.raw(line).trim_ascii_start() }
    }

    /// Whether edits in `format` count, so that a broken one does too.
    pub fn reads(&self, format: Format) -> bool {
        self.options.format.is_none_or(|only| only == format)
    }

    pub fn text_of(&self, above: &Above) -> &'a [u8] {
        self.input.text[above.range.clone()].trim_ascii()
    }

    /// The prose before the cursor on its own line.
    pub fn text_before(&self) -> Option<&'a [u8]> {
        let last = self.state.above.last().filter(|last| last.line == self.line)?;
        last.is_text().then(|| &self.input.text[last.range.clone()])
    }

    /// A span that takes the rest of the cursor's line.
    pub fn whole_line(&self, kind: Kind) -> Span {
        Span { kind, next: self.input.start_of(self.line + 1) }
    }

    /// A span that ends with `part` of the cursor's line.
    pub fn through(&self, part: &[u8], kind: Kind) -> Span {
        Span { kind, next: self.input.after(self.line, part) }
    }
}
