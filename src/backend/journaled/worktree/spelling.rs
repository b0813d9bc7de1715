//! Finds a file's true name on file systems that ignore letter case or Unicode normalisation.
//!
//! Without it, two spellings of one file would be edited apart and overwrite each other, and a
//! denied file could be reached under another spelling.

use std::io;

use unicode_normalization::UnicodeNormalization;

use crate::path::TreePath;
use crate::sys::fs::FileSystem;
use crate::tree::Entry;

/// What is at `path`, under the name that its folder lists.
pub(super) fn look_up(fs: &dyn FileSystem, path: &TreePath) -> io::Result<Option<Entry>> {
    let Some(stat) = fs.stat(path)? else { return Ok(None) };
    let (folder, name) = (path.parent(), path.name());
    // One more look tells whether spelling matters here, and spares most systems the listing.
    let mut answers_to_another_name = false;
    for other in other_spellings(name).filter_map(|other| folder.join(&other).ok()) {
        // A spelling can be too long for the file system, which only means that it is not there.
        let twin = fs.stat(&other).or_else(|e| {
            if e.kind() == io::ErrorKind::InvalidFilename { Ok(None) } else { Err(e) }
        })?;
        answers_to_another_name |= twin.is_some_and(|twin| twin.stamp == stat.stamp);
    }
    let listed = if answers_to_another_name { fs.list(&folder)? } else { Vec::new() };
    let is_listed = listed.iter().any(|entry| entry.name == name);
    let true_name = listed
        .into_iter()
        .map(|entry| entry.name)
        .find(|n| !is_listed && folded(n) == folded(name));
    Ok(Some(Entry { name: true_name.unwrap_or_else(|| name.to_owned()), kind: stat.kind }))
}

/// The name in the other letter case, and in the other normal form, where it has those.
fn other_spellings(name: &str) -> impl Iterator<Item = String> {
    let first_other = |spellings: [String; 2]| spellings.into_iter().find(|other| other != name);
    let in_other_form =
        (!name.is_ascii()).then(|| first_other([name.nfd().collect(), name.nfc().collect()]));
    first_other([name.to_uppercase(), name.to_lowercase()])
        .into_iter()
        .chain(in_other_form.flatten())
}

fn folded(name: &str) -> String {
    name.to_uppercase().to_lowercase().nfd().collect()
}
