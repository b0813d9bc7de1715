//! Results as plain text for a model: numbered, paged, and saying how to go on.

mod edited;
mod file;
mod found;
mod notebook;
mod page;
mod paths;
mod refusal;

pub use edited::edited;
pub use file::{Reading, file, line_range, outline};
pub use found::{LineStyle, found_lines};
pub use page::{MAX_CHARS, Page};
pub use paths::Paths;
pub use refusal::refusal;

use super::Toolset;

/// A line behind its number, in the form that the set's models know.
fn numbered(toolset: Toolset, number: usize, line: &str) -> String {
    match toolset {
        Toolset::TextEditor | Toolset::ReadEditWrite => format!("{number:>6}\t{line}"),
        _ => format!("{number:>3}: {line}"),
    }
}
