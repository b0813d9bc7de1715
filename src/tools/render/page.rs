//! As many lines as fit one result.

use std::borrow::Cow;

/// How many characters a result's text may have. Clients cut or refuse much more.
pub const MAX_CHARS: usize = 40_000;
/// The rest is left for warnings, and for saying how to go on.
const PAGE_CHARS: usize = MAX_CHARS - 2000;
const LINE_CHARS: usize = 2000;
/// The placeholder guard knows this mark, so a clipped line cannot be written back.
const CLIP_MARK: &str = " ...[truncated]";

pub struct Page {
    text: String,
    skipped: usize,
    /// How many lines it holds.
    pub count: usize,
    has_more: bool,
}

impl Page {
    /// Skips some `lines`, and takes up to `limit` of the rest.
    pub fn of(lines: impl Iterator<Item = impl AsRef<str>>, skipped: usize, limit: usize) -> Self {
        let (mut page, mut chars) =
            (Self { text: String::new(), skipped, count: 0, has_more: false }, 0);
        for line in lines.skip(skipped) {
            let line = clip(line.as_ref());
            chars += line.chars().count() + 1;
            page.has_more = page.count == limit || chars > PAGE_CHARS;
            if page.has_more {
                break;
            }
            page.text.extend([if page.count == 0 { "" } else { "\n" }, &line]);
            page.count += 1;
        }
        page
    }

    /// The lines alone.
    pub fn into_lines(self) -> String {
        self.text
    }

    /// The lines, or `nothing`. `go_on` gives the arguments that skip so many lines.
    pub fn text(self, nothing: &str, go_on: impl Fn(usize) -> String) -> String {
        match self {
            Self { count: 0, skipped: 0, .. } => nothing.to_owned(),
            Self { count: 0, .. } => "There is nothing more.".to_owned(),
            Self { has_more: false, text, .. } => text,
            Self { text, skipped, count, .. } => {
                format!("{text}\n[There is more. Go on with {}.]", go_on(skipped + count))
            }
        }
    }
}

pub fn clip(line: &str) -> Cow<'_, str> {
    match line.char_indices().nth(LINE_CHARS) {
        Some((end, _)) => format!("{}{CLIP_MARK}", &line[..end]).into(),
        None => line.into(),
    }
}
