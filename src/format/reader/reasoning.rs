//! The markers around a model's reasoning that are not tags.

use memchr::memmem;

pub(super) struct Markers {
    pub open: &'static str,
    pub close: &'static str,
    /// The closing marker means nothing else, so it ends reasoning even without an opening one.
    is_unmistakable: bool,
}

const MARKERS: [Markers; 6] = [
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

impl Markers {
    /// The closing marker in `line`, unless it is quoted.
    pub fn closer_in<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        let at = memmem::find_iter(line, self.close).find(|&at| !line[..at].ends_with(b"`"))?;
        Some(&line[at..at + self.close.len()])
    }
}
