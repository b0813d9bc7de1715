//! Finds a file's true name on file systems that ignore letter case or Unicode normalisation.
//!
//! Without it, two spellings of one file would be edited apart and overwrite each other, and a
//! denied file could be reached under another spelling.

use std::io;

use unicode_normalization::UnicodeNormalization;

use crate::path::TreePath;
use crate::sys::fs::FileSystem;
use crate::tree::{Entry, Stamp};

/// What is at `path`, under the name that its folder lists.
pub(super) fn look_up(fs: &dyn FileSystem, path: &TreePath) -> io::Result<Option<Entry>> {
    let Some(stat) = fs.stat(path)? else { return Ok(None) };
    let (folder, name) = (path.parent(), path.name());
    // One more look tells whether spelling matters here, and spares most systems the listing.
    let answers_to_another_name = namesakes(fs, path)?.contains(&stat.stamp);
    let listed = if answers_to_another_name { fs.list(&folder)? } else { Vec::new() };
    let is_listed = listed.iter().any(|entry| entry.name == name);
    let true_name = listed
        .into_iter()
        .map(|entry| entry.name)
        .find(|n| !is_listed && folded(n) == folded(name));
    Ok(Some(Entry { name: true_name.unwrap_or_else(|| name.to_owned()), kind: stat.kind }))
}

/// Checks the spelling of many files, with one look for each folder where letter case matters.
#[derive(Default)]
pub(super) struct Spellings {
    case_sensitive_folder: Option<TreePath>,
}

impl Spellings {
    /// Whether the file at `path` answers to no other name.
    pub fn is_sure(&mut self, fs: &dyn FileSystem, path: &TreePath) -> bool {
        let name = path.name();
        let tells_case = name.is_ascii() && name.contains(|c: char| c.is_ascii_alphabetic());
        let folder = tells_case.then(|| path.parent());
        if folder.is_some() && folder == self.case_sensitive_folder {
            return true;
        }
        let is_sure = namesakes(fs, path).is_ok_and(|others| others.is_empty());
        self.case_sensitive_folder = folder.filter(|_| is_sure);
        is_sure
    }
}

/// What the other spellings of `path` lead to.
fn namesakes(fs: &dyn FileSystem, path: &TreePath) -> io::Result<Vec<Stamp>> {
    let (folder, mut found) = (path.parent(), Vec::new());
    for other in other_spellings(path.name()).filter_map(|other| folder.join(&other).ok()) {
        match fs.stat(&other) {
            // A spelling can be too long for the file system, which only means that it is not there.
            Err(error) if error.kind() == io::ErrorKind::InvalidFilename => {}
            stat => found.extend(stat?.map(|it| it.stamp)),
        }
    }
    Ok(found)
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
