//! What the `.gitattributes` files of a commit say about a new file in it.

use std::path::Path;

use gix::attrs::search::{MetadataCollection, Outcome};
use gix::attrs::{Search, StateRef};
use gix::glob::pattern::Case;

use crate::path::TreePath;
use crate::tree::Blob;

/// Whether git would store this path with LF, whatever line ends it gets in a work tree.
///
/// Other line ends in such a blob would make every checkout of it look modified.
/// `read` gives the commit's file at a path.
pub(crate) fn is_normalised(
    path: &TreePath,
    read: impl Fn(&TreePath) -> Option<Blob>,
) -> Option<bool> {
    let mut names = MetadataCollection::default();
    let mut search = Search::new_globals([""; 0], &mut Vec::new(), &mut names).ok()?;
    let folders: Vec<_> = path.ancestors().chain([TreePath::default()]).collect();
    for folder in folders.iter().rev() {
        let file = folder.join(".gitattributes").ok()?;
        if let Some(blob) = read(&file) {
            let (source, top) = (file.as_str().into(), Some(Path::new("")));
            search
                .add_patterns_buffer(&blob.bytes, source, top, &mut names, folder.is_root())
                .ok()?;
        }
    }
    let mut outcome = Outcome::default();
    outcome.initialize_with_selection(&names, ["text", "eol"]);
    let path = path.as_str().into();
    search.pattern_matching_relative_path(path, Case::Sensitive, Some(false), &mut outcome);
    let states: Vec<StateRef<'_>> =
        outcome.iter_selected().map(|found| found.assignment.state).collect();
    let [text, eol] = states[..] else { return None };
    Some(!text.is_unset() && (text.is_set() || eol.as_bstr().is_some()))
}
