//! What sets a model's reasoning and drafts apart, besides the tags that are made for that.

use memchr::memmem;

use super::span::Context;
use crate::format::input::{contains, is_one_of};
use crate::format::label;
use crate::format::markup::{Element, Tag};

pub(super) struct Markers {
    pub open: &'static str,
    pub close: &'static str,
    /// The closing marker means nothing else, so it ends reasoning even without an opening one.
    is_unmistakable: bool,
}

/// How much of a line is looked at.
const MAX_LINE: usize = 1024;
pub(super) const COMMENT: &str = "<!--";

const MARKERS: [Markers; 7] = [
    Markers { open: COMMENT, close: "-->", is_unmistakable: false },
    Markers { open: "[THINK]", close: "[/THINK]", is_unmistakable: true },
    Markers { open: "◁think▷", close: "◁/think▷", is_unmistakable: true },
    Markers { open: "<|begin_of_thought|>", close: "<|end_of_thought|>", is_unmistakable: true },
    Markers { open: "<|START_THINKING|>", close: "<|END_THINKING|>", is_unmistakable: true },
    Markers { open: "<|channel|>analysis<|message|>", close: "<|end|>", is_unmistakable: false },
    Markers { open: "<details type=\"reasoning\"", close: "</details>", is_unmistakable: false },
];

/// The markers of the reasoning with which `text` starts.
pub(super) fn opened_by(text: &[u8]) -> Option<&'static Markers> {
    MARKERS.iter().find(|markers| text.starts_with(markers.open.as_bytes()))
}

pub(in crate::format) fn starts_reasoning(text: &[u8]) -> bool {
    opened_by(text).is_some()
}

/// The closing marker with which `text` starts, if that needs no opening one.
pub(super) fn lone_closer(text: &[u8]) -> Option<&[u8]> {
    // Ollama's opening line is `Thinking...`, which prose may hold too.
    let closers = MARKERS.iter().filter(|it| it.is_unmistakable).map(|it| it.close);
    let closer = closers.chain(["...done thinking."]).find(|it| text.starts_with(it.as_bytes()))?;
    Some(&text[..closer.len()])
}

/// Whether the HTML comment at the cursor may hold a draft. One short line is a label or prose.
pub(super) fn comment_may_hold_a_draft(context: &Context<'_>) -> bool {
    let line = &context.rest[..context.rest.len().min(MAX_LINE)];
    context.state.fences.innermost_run().is_none()
        && (!contains(line, "-->") || contains(line, "{\""))
}

/// Whether the `<details>` that `after` follows has a summary such as "Thinking" or "First draft".
///
/// People fold real edits away too, so any other is only a wrapper.
pub(super) fn folds_a_draft(context: &Context<'_>, after: &[u8]) -> bool {
    const LEADS: &str = "a an b earlier first i initial my old previous strong summary the";
    const DRAFTS: &str = "abandoned alternative alternatives attempt discarded draft drafts \
                          reasoning rejected scratchpad thinking thought thoughts";
    let input = context.input;
    let line = match after.trim_ascii() {
        [] => input.next_text(context.line + 1).map(|line| input.trimmed(line)).unwrap_or_default(),
        after => after,
    };
    let Some(summary) = line[..line.len().min(MAX_LINE)].strip_prefix(b"<summary>") else {
        return false;
    };
    let mut words = summary.split(|byte| !byte.is_ascii_alphabetic());
    let first = words.find(|word| !word.is_empty() && !is_one_of(word, LEADS));
    first.is_some_and(|word| is_one_of(word, DRAFTS)) && label::first_mention(summary).is_none()
}

/// Whether a model could put a real edit in what `name` opens, so that skipping one needs a warning.
pub(super) fn may_hold_real_edits(name: &str) -> bool {
    let tag = format!("<{name}>");
    let element = Tag::at_start(tag.as_bytes()).and_then(|tag| tag.known());
    matches!(name, COMMENT | "details") || matches!(element, Some((_, Element::Notes)))
}

impl Markers {
    /// The closing marker in `line`, unless it is quoted.
    pub fn closer_in<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        let at = memmem::find_iter(line, self.close).find(|&at| !line[..at].ends_with(b"`"))?;
        Some(&line[at..at + self.close.len()])
    }
}
