//! Paths that are known to lie inside the root.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::refuse;
use crate::{Result, ToolError};

/// The name of the state folder outside a repository.
pub(crate) const STATE_FOLDER: &str = ".gixedit";

/// A `/`-separated path from the root, in which every name has passed [`check_name`].
///
/// The empty path is the root itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct TreePath(String);

/// A stored path passes the same checks as a new one.
impl TryFrom<String> for TreePath {
    type Error = ToolError;

    fn try_from(path: String) -> Result<Self> {
        if !path.is_empty() {
            path.split('/').try_for_each(check_name)?;
        }
        Ok(Self(path))
    }
}

impl TreePath {
    /// Reads a path that has no `.`, `..` or empty names.
    pub fn parse(path: &str) -> Result<Self> {
        path.split('/').try_for_each(check_name).map(|()| Self(path.to_owned()))
    }

    /// The entry called `name` in this folder.
    pub fn join(&self, name: &str) -> Result<Self> {
        check_name(name)?;
        Ok(Self(if self.is_root() { name.to_owned() } else { [&self.0, "/", name].concat() }))
    }

    /// The file `name` in the state folder, wherever that is. No request can spell such a path.
    pub fn in_state(name: &str) -> Result<Self> {
        Self(STATE_FOLDER.to_owned()).join(name)
    }

    /// For the state folder or a path [in it](Self::in_state), the rest of the path.
    #[cfg(feature = "fs")]
    pub fn state_name(&self) -> Option<&str> {
        let rest = self.0.strip_prefix(STATE_FOLDER)?;
        if rest.is_empty() { Some(".") } else { rest.strip_prefix('/') }
    }

    /// The same path with more at the end of its name, which must not be a `/`.
    #[cfg(feature = "fs")]
    pub fn with_suffix(&self, suffix: &'static str) -> Self {
        Self(format!("{self}{suffix}"))
    }

    /// `rest`, taken as starting at this folder.
    pub fn then(&self, rest: &Self) -> Self {
        let slash = if self.is_root() || rest.is_root() { "" } else { "/" };
        Self([&self.0, slash, &rest.0].concat())
    }

    /// This path as seen from `folder`, if it is inside that.
    pub fn below(&self, folder: &Self) -> Option<Self> {
        self.is_inside(folder)
            .then(|| Self(self.0[folder.0.len()..].trim_start_matches('/').to_owned()))
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    pub fn extension(&self) -> String {
        self.name().rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase()
    }

    /// The folder that holds this entry. The root is its own parent.
    pub fn parent(&self) -> Self {
        Self(self.0.rsplit_once('/').map_or("", |(parent, _)| parent).to_owned())
    }

    /// The folders above this entry, nearest first, without the root.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        self.0.rmatch_indices('/').map(|(slash, _)| Self(self.0[..slash].to_owned()))
    }

    /// Whether this entry lies somewhere below `folder`.
    pub fn is_inside(&self, folder: &Self) -> bool {
        let rest = self.0.strip_prefix(&folder.0);
        rest.is_some_and(|rest| rest.starts_with('/') || (folder.is_root() && !rest.is_empty()))
    }

    /// The entries of `map` that lie below this folder.
    pub fn descendants_in<'m, V>(
        &self,
        map: &'m std::collections::BTreeMap<Self, V>,
    ) -> impl Iterator<Item = (&'m Self, &'m V)> {
        let first = Self(if self.is_root() { String::new() } else { format!("{self}/") });
        map.range(first..).take_while(|(path, _)| path.is_inside(self))
    }
}

impl fmt::Display for TreePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A few of many paths, for a message.
pub(crate) fn some_of(paths: &[impl fmt::Display]) -> String {
    const SHOWN: usize = 10;
    let mut names: Vec<String> = paths.iter().take(SHOWN).map(ToString::to_string).collect();
    names.extend((paths.len() > SHOWN).then(|| format!("and {} more", paths.len() - SHOWN)));
    names.join(", ")
}

/// Refuses a name that no file may have, and one that some file system reads as a guarded folder.
fn check_name(name: &str) -> Result<()> {
    if matches!(name, "" | "." | "..") || memchr::memchr2(0, b'/', name.as_bytes()).is_some() {
        refuse!(Malformed, "{name:?} is not a file name");
    }
    if name.split('\\').any(is_guarded) {
        refuse!(Protected, "{name:?} is a git or state folder, which no request may touch");
    }
    // Unlike Unix, Windows may report such a name as a missing file.
    if cfg!(windows) && name.encode_utf16().count() > 255 {
        refuse!(Malformed, "the name {name:.64}… is too long for Windows");
    }
    if cfg!(windows) && is_special_on_windows(name) {
        refuse!(Unsupported, "Windows does not allow a file called {name:?}");
    }
    Ok(())
}

/// NTFS drops trailing dots, spaces and stream names and has short names; HFS+ drops some
/// invisible characters. The tree may reach such a system later, so all spellings count everywhere.
pub(crate) fn is_guarded(name: &str) -> bool {
    if name.starts_with(|first: char| first.is_ascii() && !matches!(first, '.' | 'g' | 'G')) {
        return false;
    }
    let ignored_by_hfs = |c: &char| {
        matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
            || matches!(c, '\u{206a}'..='\u{206f}' | '\u{feff}')
    };
    let stem = name.split(':').next().unwrap_or_default().trim_end_matches(['.', ' ']);
    [".git", "git~1", STATE_FOLDER, "gixedi~1"].iter().any(|guarded| {
        let letters = stem.chars().filter(|c| !ignored_by_hfs(c));
        letters.map(|c| c.to_ascii_lowercase()).eq(guarded.chars())
    })
}

fn is_special_on_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let number = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_port = matches!(number.map(str::as_bytes), Some([b'0'..=b'9']));
    is_port
        || matches!(stem.as_str(), "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
        || name.ends_with(['.', ' '])
        || name.contains(|c: char| c < ' ' || "<>:\"\\|?*".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reason;

    #[test]
    fn every_spelling_of_a_guarded_folder_is_protected() {
        for name in [
            ".git",
            ".GiT",
            ".git.",
            ".git . ",
            "GIT~1",
            ".git::$INDEX_ALLOCATION",
            ".g\u{200c}it",
            "a\\.git",
            ".gixedit",
        ] {
            let error = TreePath::parse(&format!("sub/{name}/x")).unwrap_err();
            assert_eq!(error.reason(), Reason::Protected, "{name}");
        }
    }

    #[test]
    fn similar_names_are_ordinary() {
        for name in [".gitignore", ".github", "git", "a.git", ".gixedit-notes"] {
            assert_eq!(TreePath::parse(name).unwrap().name(), name);
        }
    }

    #[test]
    fn windows_devices_and_streams_are_recognised() {
        assert!(["nul", "COM1.txt", "a:b", "a.", "a?"].into_iter().all(is_special_on_windows));
        assert!(!["null", "com.txt", "a b.c"].into_iter().any(is_special_on_windows));
    }

    #[test]
    fn a_shared_prefix_is_not_a_folder() {
        let path = |text| TreePath::parse(text).unwrap();
        let map = ["a", "a.b", "a/b", "a/c/d", "ab"].map(|text| (path(text), ())).into();
        let inside: Vec<_> = path("a").descendants_in(&map).map(|(p, ())| p.as_str()).collect();
        assert_eq!(inside, ["a/b", "a/c/d"]);
    }
}
