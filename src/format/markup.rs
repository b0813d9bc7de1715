//! The fences and tags that models put around edits.

use super::input::is_one_of;

pub(super) const CDATA_OPEN: &[u8] = b"<![CDATA[";
pub(super) const CDATA_CLOSE: &[u8] = b"]]>";
/// Longer tags are not looked for.
const MAX_TAG: usize = 1024;

/// What a known tag holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Element {
    /// The model's reasoning, in which nothing is an edit.
    Reasoning,
    /// Notes that may hold a draft. Unlike reasoning, they are never opened by the prompt.
    Notes,
    /// Anything, as a fence does.
    Fence,
    /// One file's edits, or its listing.
    File,
    /// Edits.
    Diff,
    /// A call of an editing tool, which must come to an edit.
    Call,
    /// A call that names its own file, and is cut off while its `<diff>` is open.
    FileCall,
    /// A path.
    Path,
}

const ELEMENTS: [(&str, Element); 8] = [
    ("think thinking thought reasoning scratchpad seed:think", Element::Reasoning),
    (
        "analysis code_analysis draft inner_monologue reflection scratch_pad thought_process \
         thoughts",
        Element::Notes,
    ),
    ("source sourcecode pre code codeblock", Element::Fence),
    ("file", Element::File),
    ("diff patch", Element::Diff),
    (
        "apply_patch append_to_file create_file delete_file edit edit_file insert_content \
         search_and_replace search_replace str_replace write_file",
        Element::Call,
    ),
    ("replace_in_file apply_diff write_to_file", Element::FileCall),
    ("path file_path filepath filename file_name", Element::Path),
];

/// An opening or closing tag.
#[derive(Clone, Copy)]
pub(super) struct Tag<'a> {
    /// All of it, with its angle brackets.
    pub source: &'a [u8],
    pub name: &'a [u8],
    pub attributes: &'a [u8],
    pub is_closing: bool,
}

impl<'a> Tag<'a> {
    /// The tag with which `text` starts.
    pub fn at_start(text: &'a [u8]) -> Option<Self> {
        let inside = text[..text.len().min(MAX_TAG)].strip_prefix(b"<")?;
        let (inside, is_closing) = inside.strip_prefix(b"/").map_or((inside, false), |i| (i, true));
        let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-:".contains(byte);
        let (name, rest) = inside.split_at(inside.iter().take_while(is_in_name).count());
        if !name.first()?.is_ascii_alphabetic() || !b"> =".contains(rest.first()?) {
            return None;
        }
        let end = memchr::memchr2(b'>', b'\n', rest).filter(|&end| rest[end] == b'>')?;
        let attributes = &rest[..end];
        let source = &text[..2 + usize::from(is_closing) + name.len() + attributes.len()];
        Some(Self { source, name, attributes, is_closing })
    }

    /// The name as the table spells it, and what the element holds.
    pub fn known(&self) -> Option<(&'static str, Element)> {
        ELEMENTS.iter().find_map(|&(names, element)| {
            let is_name = |name: &&str| name.as_bytes().eq_ignore_ascii_case(self.name);
            Some((names.split(' ').find(is_name)?, element))
        })
    }

    /// The value of a `path="..."` attribute, or of one like it.
    pub fn path_attribute(&self) -> Option<&'a [u8]> {
        let mut parts = self.attributes.split(|byte| b"\"'".contains(byte));
        std::iter::from_fn(|| parts.next().zip(parts.next())).find_map(|(key, value)| {
            let key = key.trim_ascii().strip_suffix(b"=")?;
            let is_name = key == b"name" && self.name == b"file";
            (is_name || is_one_of(key, "path file file_path filepath filename")).then_some(value)
        })
    }
}

/// A run of three or more backticks or tildes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Run {
    pub fill: u8,
    pub len: usize,
}

impl Run {
    /// The run with which `text` starts, and what follows it.
    pub fn at_start(text: &[u8]) -> Option<(Self, &[u8])> {
        let fill = *text.first().filter(|fill| b"`~".contains(fill))?;
        let len = text.iter().take_while(|&&byte| byte == fill).count();
        (len >= 3).then(|| (Self { fill, len }, &text[len..]))
    }

    /// Whether this run is of the kind and length that can close the fence that `opener` opened.
    pub fn can_close(self, opener: Self) -> bool {
        self.fill == opener.fill && self.len >= opener.len
    }
}

/// `line` without the closing tag or the end of a CDATA section that is stuck to its end.
pub(super) fn without_closer(line: &[u8]) -> Option<(&[u8], &[u8])> {
    if line.ends_with(CDATA_CLOSE) {
        return Some(line.split_at(line.len() - CDATA_CLOSE.len()));
    }
    let back = line.strip_suffix(b">")?.iter().rev().take(32).position(|&byte| byte == b'<')?;
    let start = line.len() - 2 - back;
    let tag = Tag::at_start(&line[start..])?;
    (tag.is_closing && start + tag.source.len() == line.len()).then(|| line.split_at(start))
}

/// A marker's line without blanks, and without the closing tags or backticks stuck to it.
pub(super) fn bare(line: &[u8]) -> &[u8] {
    let mut line = line.trim_ascii();
    if line.ends_with(b"```") {
        line = &line[..line.iter().rposition(|&byte| byte != b'`').map_or(0, |last| last + 1)];
    }
    while let Some((before, _)) = without_closer(line) {
        line = before.trim_ascii_end();
    }
    line
}

/// Whether a line starts with a fence, or with a tag that ends an edit's wrapper.
pub(super) fn is_boundary(line: &[u8]) -> bool {
    let line = line.trim_ascii_start();
    Run::at_start(line).is_some()
        || line.starts_with(CDATA_CLOSE)
        || Tag::at_start(line).is_some_and(|tag| {
            tag.is_closing
                && (tag.known().is_some()
                    || matches!(
                        tag.name,
                        b"content" | b"parameter" | b"invoke" | b"function" | b"tool_call"
                    ))
        })
}

/// What a fence's info string says it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    /// Nothing, or data that could be an edit.
    Plain,
    Diff,
    /// Commands, or their output.
    Shell,
    /// Source code.
    Code,
}

impl Language {
    pub fn of(info: &[u8]) -> Self {
        let word = info.split(|byte| b" :".contains(byte)).next().unwrap_or_default();
        match &*word[..word.len().min(16)].to_ascii_lowercase() {
            b"" | b"text" | b"txt" | b"plaintext" | b"json" | b"jsonl" | b"jsonc" | b"xml" => {
                Self::Plain
            }
            b"diff" | b"patch" | b"udiff" => Self::Diff,
            b"sh" | b"bash" | b"zsh" | b"shell" | b"console" | b"terminal" | b"cmd"
            | b"powershell" | b"output" | b"log" => Self::Shell,
            word if word.starts_with(b"tool") => Self::Plain,
            _ => Self::Code,
        }
    }
}
