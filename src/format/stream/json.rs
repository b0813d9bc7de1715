//! Follows JSON while it is being written, a byte at a time and without going back.

use super::Stream;
use super::pending::{Kind, PendingEdit};
use crate::Edit;
use crate::format::call::{self, LineCounting, Meaning};
use crate::format::markup::{Element, Tag};
use crate::format::reader::Options;
use crate::format::{Parser, json};

/// Values that are nested deeper than this hold no edits.
const MAX_DEPTH: usize = 12;

#[derive(Clone, Debug)]
pub(super) struct JsonFollower {
    options: Options,
    /// The first byte that has not been taken in.
    next: usize,
    /// Where its line starts, so that what stands before a value can be judged.
    start: usize,
    in_reasoning: bool,
    open: Vec<Container>,
    /// What the string at `next` is, if that is inside one.
    string: Option<Target>,
    /// The key or path that is being read.
    word: Vec<u8>,
    /// What the value after the last key is.
    meaning: Option<Meaning>,
    pending: PendingEdit,
    /// The reader of a string that holds a patch or blocks.
    inner: Option<Box<Stream>>,
    /// The edits that are finished, and how many of the inner reader's are among them.
    finished: Vec<Edit>,
    from_inner: usize,
    line_counting: LineCounting,
    /// The value has ended, or has turned out not to be JSON.
    pub may_be_complete: bool,
}

/// An object or a list that is open.
#[derive(Clone, Debug)]
struct Container {
    start: usize,
    is_object: bool,
    expects_key: bool,
    path: Option<String>,
    /// How many edits were finished when it opened.
    edits_before: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Target {
    Key,
    Value(Option<Meaning>),
}

impl JsonFollower {
    /// Follows the values that start at or after `start`.
    pub fn new(options: Options, start: usize, in_reasoning: bool) -> Self {
        let (open, string, word, meaning, pending, inner) = Default::default();
        let (finished, from_inner, line_counting, may_be_complete) = Default::default();
        Self {
            options,
            next: start,
            start,
            in_reasoning,
            open,
            string,
            word,
            meaning,
            pending,
            inner,
            finished,
            from_inner,
            line_counting,
            may_be_complete,
        }
    }

    pub fn pending(&self) -> Option<&PendingEdit> {
        match &self.inner {
            Some(inner) => inner.pending(),
            None => Some(&self.pending)
                .filter(|pending| pending.path.is_some() || pending.kind != Kind::Unknown),
        }
    }

    /// Takes in what is new in `text`, and brings the `edits` from `first` on up to date.
    pub fn take(&mut self, text: &[u8], edits: &mut Vec<Edit>, first: usize) {
        let mut unchanged = self.finished.len();
        while self.next < text.len() {
            match self.string {
                Some(target) => {
                    if !self.take_string(text, target) {
                        break;
                    }
                }
                None if self.open.is_empty() => self.seek(text),
                None => self.take_token(text, &mut unchanged),
            }
        }
        if let Some(inner) = &mut self.inner {
            let new = inner.partial().edits().get(self.from_inner..).unwrap_or_default();
            self.from_inner += new.len();
            self.finished.extend_from_slice(new);
        }
        edits.truncate(first + unchanged);
        edits.extend_from_slice(&self.finished[edits.len() - first..]);
    }

    /// Moves on to a value that starts a line, or follows a colon, a tag or another value.
    fn seek(&mut self, text: &[u8]) {
        let Some(found) = memchr::memchr3(b'{', b'[', b'>', &text[self.next..]) else {
            self.next = text.len();
            return;
        };
        let at = self.next + found;
        self.next = at + 1;
        let before = &text[self.start.max(at.saturating_sub(16))..at];
        if text[at] == b'>' {
            let tag = memchr::memrchr(b'<', before)
                .and_then(|open| Tag::at_start(&text[at - before.len() + open..=at]));
            if let Some(tag) =
                tag.filter(|tag| matches!(tag.known(), Some((_, Element::Reasoning))))
            {
                self.in_reasoning = !tag.is_closing;
            }
        } else if !self.in_reasoning
            && before.trim_ascii_end().last().is_none_or(|last| {
                b":>}]`n".contains(last)
                    && (*last != b'n' || before.trim_ascii_end().ends_with(b"`json"))
                    || !last.is_ascii()
            })
        {
            self.push(at, text[at]);
        }
    }

    fn push(&mut self, start: usize, bracket: u8) {
        let is_object = bracket == b'{';
        let path =
            self.open.last().map_or(self.options.default_path.clone(), |outer| outer.path.clone());
        self.open.push(Container {
            start,
            is_object,
            expects_key: is_object,
            path,
            edits_before: self.finished.len(),
        });
        self.meaning = None;
    }

    fn take_token(&mut self, text: &[u8], unchanged: &mut usize) {
        let (at, depth) = (self.next, self.open.len());
        self.next += 1;
        let Some(innermost) = self.open.last_mut() else { return };
        match text[at] {
            b'"' if innermost.expects_key => self.string = Some(Target::Key),
            b'"' => self.start_string(),
            b':' => innermost.expects_key = false,
            b',' => innermost.expects_key = innermost.is_object,
            bracket @ (b'{' | b'[') if depth < MAX_DEPTH => self.push(at, bracket),
            b'}' | b']' => self.close(&text[..=at], unchanged),
            byte if byte.is_ascii_whitespace() || b"0123456789+-.Eaeflnrstu".contains(&byte) => {}
            _ => self.give_up(),
        }
    }

    fn give_up(&mut self) {
        self.open.clear();
        (self.string, self.inner, self.pending) = Default::default();
        self.may_be_complete = true;
    }

    fn start_string(&mut self) {
        let path = self.open.last().and_then(|object| object.path.clone());
        match self.meaning {
            Some(Meaning::Reply) => {
                let parser =
                    Parser { options: Options::for_argument(path.as_deref()), ..Parser::new() };
                (self.inner, self.from_inner) = (Some(Box::new(parser.stream())), 0);
            }
            Some(Meaning::Content) => self.pending.kind = Kind::WholeFile,
            Some(Meaning::New) if self.pending.kind == Kind::Unknown => {
                self.pending.kind = Kind::Replace { may_be_regex: false };
            }
            _ => {}
        }
        if self.meaning.is_some() {
            self.pending.path = path;
        }
        self.string = Some(Target::Value(self.meaning.take()));
    }

    /// Reads on in a string, and says whether there is more to read at once.
    fn take_string(&mut self, text: &[u8], target: Target) -> bool {
        let rest = &text[self.next..];
        let plain = memchr::memchr3(b'"', b'\\', b'\n', rest).unwrap_or(rest.len());
        self.append(target, &rest[..plain]);
        self.next += plain;
        match &rest[plain..] {
            [] => return false,
            [b'"', ..] => {
                self.next += 1;
                self.end_string(target);
            }
            [b'\n', ..] => self.give_up(),
            escape => {
                let Some((character, length)) = unescape(escape) else { return false };
                self.append(target, character.encode_utf8(&mut [0; 4]).as_bytes());
                self.next += length;
            }
        }
        true
    }

    fn append(&mut self, target: Target, bytes: &[u8]) {
        match target {
            Target::Key | Target::Value(Some(Meaning::Path)) => self.word.extend_from_slice(bytes),
            Target::Value(Some(Meaning::Old)) => self.pending.old.extend_from_slice(bytes),
            Target::Value(Some(Meaning::New | Meaning::Content)) => {
                self.pending.new.extend_from_slice(bytes)
            }
            Target::Value(Some(Meaning::Reply)) => {
                self.inner.iter_mut().for_each(|inner| inner.push(bytes))
            }
            Target::Value(None) => {}
        }
    }

    fn end_string(&mut self, target: Target) {
        self.string = None;
        let word = str::from_utf8(&self.word).unwrap_or_default();
        match target {
            Target::Key => {
                self.meaning = call::meaning(word);
                if self.meaning == Some(Meaning::Old) {
                    self.pending.kind =
                        Kind::Replace { may_be_regex: matches!(word, "old" | "search") };
                }
            }
            Target::Value(Some(Meaning::Path)) => {
                self.pending.path = Some(word.to_owned());
                self.open
                    .last_mut()
                    .into_iter()
                    .for_each(|object| object.path = Some(word.to_owned()));
            }
            Target::Value(Some(Meaning::Old)) => self.pending.is_old_complete = true,
            Target::Value(_) => {}
        }
        self.word.clear();
    }

    /// Closes the container that ends with `text`. An item of a list, or a whole value, is an edit.
    fn close(&mut self, text: &[u8], unchanged: &mut usize) {
        let Some(closed) = self.open.pop() else { return };
        self.may_be_complete |= self.open.is_empty();
        if !closed.is_object || self.open.last().is_some_and(|outer| outer.is_object) {
            return;
        }
        self.pending = PendingEdit::default();
        if self.inner.take().is_some() {
            self.finished.truncate(closed.edits_before);
            *unchanged = closed.edits_before.min(*unchanged);
        }
        if self.finished.len() == closed.edits_before
            && let Some(mut converted) =
                json::edits_in(&text[closed.start..], self.options.format, closed.path.as_deref())
        {
            self.finished.append(&mut converted.request.edits);
            let inserts = converted.inserts_in_turn.iter().map(|index| closed.edits_before + index);
            self.line_counting.count_in_turn(&mut self.finished, inserts);
        }
    }
}

/// The character that the escape at the start of `text` stands for, and the escape's length, once
/// all of it is there.
fn unescape(text: &[u8]) -> Option<(char, usize)> {
    let length = match text {
        [_, b'n', ..] => return Some(('\n', 2)),
        [_, quoted @ (b'"' | b'\\'), ..] => return Some((char::from(*quoted), 2)),
        [_, b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..] => 12,
        [_, b'u', ..] => 6,
        _ => 2,
    };
    let quoted = [b"\"", text.get(..length)?, b"\""].concat();
    Some((serde_json::from_slice(&quoted).unwrap_or(char::REPLACEMENT_CHARACTER), length))
}
