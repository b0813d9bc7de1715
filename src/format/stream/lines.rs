//! Follows an edit that is made of lines while it is being written.

use super::Layout;
use super::pending::{Kind, PendingEdit};
use crate::format::hunk_header::{Header, is_header};
use crate::format::input::{Body, is_hunk_line, margin_of, push_hunk_line};
use crate::format::label::{self, Subject};
use crate::format::markup::{CDATA_CLOSE, CDATA_OPEN, Run};
use crate::format::reader::Context;
use crate::format::{blocks, diff, patch, shell, whole, xml};
use crate::{Edit, HunkStyle};

/// A last line that could still become a marker is held back while it is shorter than this.
const MARKER_LENGTH: usize = 24;

#[derive(Clone, Debug)]
pub(super) struct LineFollower {
    layout: Layout,
    pub pending: PendingEdit,
    /// A line has come that may end the edit.
    pub may_be_complete: bool,
    /// The first line that has not been taken in.
    next: usize,
    margin: Vec<u8>,
    /// The lengths of the old and the new text, without what is shown of an unfinished line.
    settled: Lengths,
    /// For a patch: the line of the present file's header, and the folder of its path.
    header: Option<usize>,
    folder: Option<String>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Lengths {
    old: usize,
    new: usize,
}

/// What a line adds to the old and the new text.
#[derive(Default)]
struct Addition<'a> {
    old: Option<&'a [u8]>,
    new: Option<&'a [u8]>,
}

impl LineFollower {
    /// Follows the edit that opens at the cursor.
    pub fn new(layout: Layout, context: &Context<'_>) -> Self {
        let (kind, path) = match layout {
            Layout::Block => (Kind::Block, label::file_for(context, Subject::Block).ok()),
            Layout::Listing => (Kind::WholeFile, whole::file_for(context).map(str::to_owned)),
            Layout::Diff if is_header(context.rest) => {
                (Kind::Hunks(HunkStyle::Diff), diff::file_of_hunk(context).ok())
            }
            _ => (Kind::Unknown, None),
        };
        Self {
            layout,
            pending: PendingEdit { kind, path, ..PendingEdit::default() },
            may_be_complete: false,
            next: context.line + usize::from(!matches!(layout, Layout::Diff | Layout::Element)),
            margin: margin_of(context.input.raw(context.line)).to_vec(),
            settled: Lengths::default(),
            header: None,
            folder: (layout == Layout::Patch).then(|| patch::folder(context).ok()?).flatten(),
        }
    }

    /// Takes in the whole lines that are new, and adds a patch's finished files to `edits`.
    pub fn take_lines(&mut self, context: &Context<'_>, edits: &mut Vec<Edit>) {
        let body = context.input.body(context.line).indented_like(context.line);
        while context.input.has(self.next) {
            let line = body.line(self.next);
            let addition = match self.layout {
                Layout::Block => self.in_block(line),
                Layout::Patch => self.in_patch(body, line, edits),
                Layout::Diff => self.in_diff(body, line),
                Layout::Element => self.in_element(line),
                Layout::Listing | Layout::Json => self.in_listing(line),
            };
            self.show(&addition);
            self.pending.old.extend(addition.old.map(|_| b'\n'));
            self.pending.new.extend(addition.new.map(|_| b'\n'));
            self.settled = Lengths { old: self.pending.old.len(), new: self.pending.new.len() };
            self.next += 1;
        }
    }

    /// Shows the last line, which has no line end yet.
    pub fn show_unfinished(&mut self, line: &[u8]) {
        let line = line.strip_prefix(&self.margin[..]).unwrap_or_default();
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let may_be_marker = match (self.layout, line) {
            (_, []) => true,
            _ if line.len() >= MARKER_LENGTH => false,
            (Layout::Block, [first, ..]) => b"<=>-+:\\".contains(first),
            (Layout::Patch | Layout::Diff, _) => b"--- ".starts_with(&line[..line.len().min(4)]),
            (_, [first, ..]) => b"<]`~".contains(first),
        };
        let addition = match self.layout {
            _ if may_be_marker || self.may_be_complete || self.pending.kind == Kind::Unknown => {
                Addition::default()
            }
            Layout::Block => self.block_text(line),
            Layout::Patch | Layout::Diff => signed(line),
            _ => Addition { old: None, new: Some(line) },
        };
        self.show(&addition);
    }

    /// Makes the texts end in `addition`. What is already shown of that line is not copied again.
    fn show(&mut self, addition: &Addition<'_>) {
        let PendingEdit { old, new, .. } = &mut self.pending;
        for (text, settled, line) in
            [(old, self.settled.old, addition.old), (new, self.settled.new, addition.new)]
        {
            let line = line.unwrap_or_default();
            text.truncate(settled + line.len());
            text.extend_from_slice(&line[text.len() - settled..]);
        }
    }

    fn block_text<'a>(&self, line: &'a [u8]) -> Addition<'a> {
        let (text, is_new) = (Some(blocks::unescaped(line)), self.pending.is_old_complete);
        Addition { old: text.filter(|_| !is_new), new: text.filter(|_| is_new) }
    }

    fn in_block<'a>(&mut self, line: &'a [u8]) -> Addition<'a> {
        let is_hint =
            self.settled.old == 0 && (blocks::is_hint(line) || blocks::is_hint_rule(line));
        if blocks::is_closer(line) || blocks::is_opener(line) {
            self.may_be_complete = true;
        } else if blocks::is_divider(line)
            && !self.pending.is_old_complete
            && !self.is_in_conflict()
        {
            self.pending.is_old_complete = true;
        } else if !is_hint {
            return self.block_text(line);
        }
        Addition::default()
    }

    /// Whether the old text has opened a git conflict, whose `=======` is not the divider.
    fn is_in_conflict(&self) -> bool {
        let mut lines = self.pending.old[..self.settled.old].rsplit(|&byte| byte == b'\n');
        let last = lines
            .find(|line| [b"<<<<<<<", b"=======", b">>>>>>>"].iter().any(|m| line.starts_with(*m)));
        last.is_some_and(|line| line.starts_with(b"<"))
    }

    fn in_patch<'a>(
        &mut self,
        body: Body<'_, '_>,
        line: &'a [u8],
        edits: &mut Vec<Edit>,
    ) -> Addition<'a> {
        let header = patch::file_header(line).filter(|_| line.starts_with(b"*"));
        let is_end = patch::is_end(line);
        self.may_be_complete |= is_end;
        if header.is_none() && !(is_end && line.starts_with(b"*")) {
            return self.in_hunks(line);
        }
        if let Some(first) = std::mem::replace(&mut self.header, header.map(|_| self.next)) {
            // A fault in this file is reported when the whole patch is read.
            let _ = patch::read_file(body, first..self.next, self.folder.as_deref(), edits);
        }
        let (kind, path) = header.map_or((Kind::Unknown, None), |(action, name)| {
            let kind = if action == patch::Action::Add {
                Kind::WholeFile
            } else {
                Kind::Hunks(HunkStyle::Patch)
            };
            (kind, Some(shell::join(self.folder.as_deref(), &String::from_utf8_lossy(name))))
        });
        (self.pending, self.settled) =
            (PendingEdit { kind, path, ..PendingEdit::default() }, Lengths::default());
        Addition::default()
    }

    fn in_diff<'a>(&mut self, body: Body<'_, '_>, line: &'a [u8]) -> Addition<'a> {
        if self.pending.kind == Kind::Unknown {
            if line.starts_with(b"+++ ") {
                let named = diff::file_of_header(body.input);
                let creates = named.as_ref().is_some_and(|(_, creates)| *creates);
                self.pending.kind =
                    if creates { Kind::WholeFile } else { Kind::Hunks(HunkStyle::Diff) };
                self.pending.path = named.map(|(path, _)| path);
            }
            // A header may be all there is, as for a rename.
            self.may_be_complete = !line.starts_with(b"+++ ") && self.next > body.input.cursor.line;
            return Addition::default();
        }
        let starts_next_file =
            line.starts_with(b"+++ ") && body.line(self.next - 1).starts_with(b"--- ");
        self.may_be_complete |= starts_next_file || !(is_hunk_line(line) || is_header(line));
        if self.may_be_complete { Addition::default() } else { self.in_hunks(line) }
    }

    fn in_hunks<'a>(&mut self, line: &'a [u8]) -> Addition<'a> {
        let Kind::Hunks(style) = self.pending.kind else { return signed(line) };
        if line.starts_with(b"@@") {
            self.pending.finish_hunk();
            self.settled = Lengths::default();
            let (header, hunk) = (Header::parse(line), &mut self.pending.hunk);
            match style {
                HunkStyle::Diff => {
                    hunk.line = header.line(header.old.is_some_and(|old| old.count > 0))
                }
                _ => hunk.anchors.extend(header.anchor.map(Into::into)),
            }
        } else if is_hunk_line(line) {
            push_hunk_line(self.pending.hunk.body.as_mut_vec(), line);
        }
        signed(line)
    }

    fn in_element<'a>(&mut self, line: &'a [u8]) -> Addition<'a> {
        let find = |text: &[u8], part: &[u8]| memchr::memmem::find(text, part);
        let has_tag = line.contains(&b'<');
        self.may_be_complete |= has_tag && find(line, xml::CLOSE).is_some();
        let mut text = line;
        if self.pending.kind == Kind::Unknown {
            let path = find(line, b"<path>")
                .zip(find(line, b"</path>"))
                .and_then(|(open, close)| line.get(open + 6..close));
            let path = path.map(|path| String::from_utf8_lossy(path.trim_ascii()).into_owned());
            self.pending.path = path.or(self.pending.path.take());
            let Some(open) = find(line, xml::CONTENT_OPEN) else { return Addition::default() };
            self.pending.kind = Kind::WholeFile;
            text = &line[open + xml::CONTENT_OPEN.len()..];
            text = text.strip_prefix(CDATA_OPEN).unwrap_or(text);
        }
        if let Some(close) = find(text, xml::CONTENT_CLOSE).filter(|_| has_tag) {
            text = text[..close].strip_suffix(CDATA_CLOSE).unwrap_or(&text[..close]);
            self.may_be_complete = true;
        } else if self.may_be_complete {
            return Addition::default();
        }
        Addition { old: None, new: Some(text).filter(|text| !text.is_empty() || line.is_empty()) }
    }

    fn in_listing<'a>(&mut self, line: &'a [u8]) -> Addition<'a> {
        // The reader is asked at each fence. If the listing goes on, that was an inner one.
        self.may_be_complete = Run::at_start(line.trim_ascii_start()).is_some();
        Addition { old: None, new: Some(line) }
    }
}

/// What a hunk's line adds.
fn signed(line: &[u8]) -> Addition<'_> {
    match line {
        [b'-', text @ ..] => Addition { old: Some(text), new: None },
        [b'+', text @ ..] => Addition { old: None, new: Some(text) },
        [b' ', text @ ..] | text @ [] => Addition { old: Some(text), new: Some(text) },
        _ => Addition::default(),
    }
}
