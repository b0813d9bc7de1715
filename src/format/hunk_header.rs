//! The `@@` line above a hunk, in a diff or in a patch.

/// The lines that a header gives for one side.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub start: usize,
    pub count: usize,
}

impl Side {
    fn parse(word: &[u8], sign: &[u8]) -> Option<Self> {
        let text = str::from_utf8(word.strip_prefix(sign)?).ok()?.trim_end_matches('@');
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        Some(Self { start: start.parse().ok()?, count: count.parse().ok()? })
    }

    /// The line at which the side's text stands. An empty side names the line above instead.
    pub fn position(self) -> usize {
        self.start.saturating_add(usize::from(self.count == 0))
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Header<'a> {
    pub old: Option<Side>,
    pub new: Option<Side>,
    /// The text that stands in place of numbers, such as `def main():`.
    pub anchor: Option<&'a [u8]>,
    /// What a header without an old number still says of the place.
    hint: Option<&'a [u8]>,
}

impl<'a> Header<'a> {
    /// Reads a line that starts with `@@`.
    pub fn parse(line: &'a [u8]) -> Self {
        let text = line.get(2..).unwrap_or_default().trim_ascii();
        let mut words = text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let (old, new) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        // Models also write letters where the numbers go.
        if old.starts_with(b"-") && old.len() > 1 && (new.starts_with(b"+") || new == b"@@") {
            let (old, new) = (Side::parse(old, b"-"), Side::parse(new, b"+"));
            let hint = || {
                let heading = text[memchr::memmem::find(text, b"@@")? + 2..].trim_ascii();
                // No file has the header itself as a line, so a new number alone is refused.
                Some(heading).filter(|heading| !heading.is_empty()).or(new.and(Some(text)))
            };
            return Self { old, new, anchor: None, hint: old.is_none().then(hint).flatten() };
        }
        let text = text.strip_prefix(b"... @@").or(text.strip_prefix(b"@@")).unwrap_or(text);
        let text = text.strip_suffix(b"@@").unwrap_or(text).trim_ascii();
        Self { anchor: Some(text).filter(|text| !matches!(*text, b"" | b"...")), ..Self::default() }
    }

    /// The anchor for a hunk of only added lines, which would go to the file's end without one.
    pub fn anchor_of_addition(&self) -> Option<&'a [u8]> {
        self.anchor.or(self.hint)
    }

    /// The line at which the hunk's old text starts, or before which its lines are added.
    pub fn line(&self, has_old_lines: bool) -> Option<usize> {
        self.old.map(|old| if has_old_lines { old.start } else { old.position() }.max(1))
    }
}

/// Whether a diff's line is a header: `@@ -1,3 +1,4 @@`, `@@-1 +1@@`, `@@ ... @@` or a bare `@@`.
pub(super) fn is_header(line: &[u8]) -> bool {
    matches!(
        line.strip_prefix(b"@@"),
        Some([] | [b' ' | b'\r' | b'\t', ..] | [b'-', b'0'..=b'9', ..])
    )
}

/// Whether a hunk's body has a line to look for.
pub(super) fn has_old_lines(body: &[u8]) -> bool {
    body.split(|&byte| byte == b'\n').any(|line| matches!(line, [b' ' | b'-', ..]))
}

pub(super) fn is_only_context(body: &[u8]) -> bool {
    body.split_inclusive(|&byte| byte == b'\n').all(|line| line.starts_with(b" "))
}
