//! Questions about the files: view, list, search and diff. None takes a lock or changes a file.

mod diff;
mod list;
mod search;
mod view;

pub use diff::{Changes, Diff};
pub use list::{EntryKind, List, Listed, Listing};
pub use search::{FileMatches, FoundLine, Matches, Search};
pub use view::ViewOptions;

use crate::plan::Walked;

/// How many unreadable files a reply names.
const MAX_NAMED: usize = 5;

/// Says what a query had to leave out.
fn omissions(Walked { denied, unreadable, .. }: &Walked) -> Vec<String> {
    let named =
        unreadable.iter().take(MAX_NAMED).map(|error| format!("left out: {}", error.message()));
    let more = unreadable.len().saturating_sub(MAX_NAMED);
    let counted = [
        (more > 0).then(|| format!("left out: {more} more that cannot be read")),
        (*denied > 0).then(|| format!("left out: {denied} that the host denies")),
    ];
    named.chain(counted.into_iter().flatten()).collect()
}
