//! The fences and wrapping tags that are open at the cursor.

use crate::Format;
use crate::format::markup::{CDATA_CLOSE, Element, Language, Run, Tag};

/// Fences that are nested deeper than this are not tracked.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::format) enum Delimiter {
    Run(Run),
    Tag(&'static str, Element),
    Cdata,
}

#[derive(Clone, Debug)]
pub(in crate::format) struct Fence {
    pub delimiter: Delimiter,
    pub line: usize,
    pub language: Language,
    /// The format of the last edit in it.
    pub edit: Option<Format>,
    pub has_text: bool,
    /// It stands right after an edit, so it may close a fence that the prompt had opened.
    pub may_be_closer: bool,
    /// The index of its own line among those above the cursor, while it holds no edit.
    pub place: usize,
}

impl Fence {
    pub fn new(delimiter: Delimiter, line: usize, language: Language) -> Self {
        let (edit, has_text, may_be_closer, place) = Default::default();
        Self { delimiter, line, language, edit, has_text, may_be_closer, place }
    }

    /// Whether backticks or tildes opened it, and not a tag.
    pub fn is_run(&self) -> bool {
        matches!(self.delimiter, Delimiter::Run(_))
    }

    pub fn element(&self) -> Option<Element> {
        match self.delimiter {
            Delimiter::Tag(_, element) => Some(element),
            _ => None,
        }
    }

    /// Whether `text` starts with the tag that closes it.
    pub fn is_closed_by(&self, text: &[u8]) -> bool {
        match self.delimiter {
            Delimiter::Run(_) => false,
            Delimiter::Cdata => text.starts_with(CDATA_CLOSE),
            Delimiter::Tag(name, _) => Tag::at_start(text).is_some_and(|tag| {
                tag.is_closing && tag.name.eq_ignore_ascii_case(name.as_bytes())
            }),
        }
    }
}

/// Outermost first.
#[derive(Clone, Debug, Default)]
pub(in crate::format) struct Fences(Vec<Fence>);

impl Fences {
    pub fn all(&self) -> &[Fence] {
        &self.0
    }

    pub fn innermost(&self) -> Option<&Fence> {
        self.0.last()
    }

    /// The innermost fence of backticks or tildes, and how many fences are around it.
    pub fn innermost_run(&self) -> Option<(usize, Run, &Fence)> {
        self.0.iter().enumerate().rev().find_map(|(depth, fence)| match fence.delimiter {
            Delimiter::Run(run) => Some((depth, run, fence)),
            _ => None,
        })
    }

    /// How many fences stay open if `text` starts with a tag that closes one.
    pub fn depth_after(&self, text: &[u8]) -> Option<usize> {
        let mut tags = self.0.iter().enumerate().rev();
        let closed = tags.find(|(_, fence)| fence.is_closed_by(text) || fence.is_run());
        closed.filter(|(_, fence)| fence.is_closed_by(text)).map(|(depth, _)| depth)
    }

    /// The language of the listing that the cursor is in: a fence with text and no edit so far.
    pub fn listing(&self) -> Option<Language> {
        let (_, _, fence) = self.innermost_run()?;
        (fence.edit.is_none() && fence.has_text).then_some(fence.language)
    }

    pub fn push(&mut self, fence: Fence) {
        if self.0.len() < MAX_DEPTH {
            self.0.push(fence);
        }
    }

    /// Closes the innermost fence, if more than `depth` are open.
    pub fn pop_above(&mut self, depth: usize) -> Option<Fence> {
        if self.0.len() > depth { self.0.pop() } else { None }
    }

    pub fn record_edit(&mut self, format: Format) {
        self.0.iter_mut().for_each(|fence| fence.edit = Some(format));
    }

    pub fn record_text(&mut self) {
        self.0.iter_mut().for_each(|fence| fence.has_text = true);
    }
}
