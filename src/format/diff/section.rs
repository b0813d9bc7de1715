//! One file's part of a diff: what its header says, and the edits that this comes to.

use super::{check_supported, names, starts_names};
use crate::error::refuse;
use crate::format::input::{Input, fault, path};
use crate::request::Sides;
use crate::{Edit, Hunk, HunkStyle, Result};

const LINK: u32 = 0o120000;
const SUBMODULE: u32 = 0o160000;
/// How the id of an empty file starts, in SHA-1 and in SHA-256.
const EMPTY_IDS: [&[u8]; 2] = [b"e69de29", b"473a0f4"];

#[derive(Default)]
pub(super) struct Section {
    first_line: usize,
    /// `None` for a new file.
    old: Option<String>,
    /// `None` for a deleted one.
    pub new: Option<String>,
    pub is_from_git: bool,
    is_copy: bool,
    /// The file's mode, if the header gives it.
    mode: Option<u32>,
    changes_mode: bool,
    /// The header says that bytes change, so without hunks something was lost.
    needs_hunks: bool,
    pub hunks: Vec<Hunk>,
}

impl Section {
    pub fn of_file(first_line: usize, path: &str) -> Self {
        Self {
            first_line,
            old: Some(path.to_owned()),
            new: Some(path.to_owned()),
            needs_hunks: true,
            ..Self::default()
        }
    }

    /// Reads the header at `index`, and moves past it.
    pub fn read_header(input: &Input<'_>, index: &mut usize) -> Result<Self> {
        let mut section = Self { first_line: *index, ..Self::default() };
        let mut exists = [true; 2];
        let mut file = None;
        if let Some(both) = names::line(input, *index).strip_prefix(b"diff --git ") {
            file = names::of_git_header(*index, both)?;
            section.is_from_git = true;
            *index += 1;
            while section.read_extended(input, *index, &mut exists)? {
                *index += 1;
            }
        }
        if starts_names(input, *index) {
            let (old, old_exists) = names::of_side(input, *index)?;
            let (new, new_exists) = names::of_side(input, *index + 1)?;
            exists = [exists[0] && old_exists, exists[1] && new_exists];
            file = match (&old, &new) {
                (Some(old), Some(new)) => Some(names::common(old, new).unwrap_or(new).to_owned()),
                (Some(name), None) | (None, Some(name)) => file.or(Some(
                    name.strip_prefix("a/").or(name.strip_prefix("b/")).unwrap_or(name).to_owned(),
                )),
                (None, None) => None,
            };
            // Models make an empty file with these two lines alone.
            section.needs_hunks |= exists[0] || input.ends_at(*index + 2);
            *index += 2;
        }
        if section.old.is_none() || section.new.is_none() {
            let file = file
                .filter(|_| exists != [false; 2])
                .ok_or_else(|| fault(section.first_line, "this header does not name one file"))?;
            [section.old, section.new] = exists.map(|exists| exists.then(|| file.clone()));
        }
        if section.mode == Some(SUBMODULE) {
            refuse!(
                Unsupported,
                "line {} of the input: a submodule's commit is not a file; leave it out",
                section.first_line + 1
            );
        }
        Ok(section)
    }

    /// Takes in one of git's extended header lines, if that is what stands at `index`.
    fn read_extended(
        &mut self,
        input: &Input<'_>,
        index: usize,
        exists: &mut [bool; 2],
    ) -> Result<bool> {
        check_supported(input, index)?;
        let line = input.body(self.first_line).line(index);
        let after = |start: &str| line.strip_prefix(start.as_bytes());
        let mode = |text: &[u8]| {
            let mode =
                str::from_utf8(text).ok().and_then(|text| u32::from_str_radix(text.trim(), 8).ok());
            mode.map(Some).ok_or_else(|| fault(index, "this is not a file mode"))
        };
        if let Some(text) = after("new file mode ") {
            (self.mode, self.changes_mode, exists[0]) = (mode(text)?, true, false);
        } else if let Some(text) = after("deleted file mode ") {
            (self.mode, exists[1]) = (mode(text)?, false);
        } else if let Some(text) = after("new mode ") {
            (self.mode, self.changes_mode) = (mode(text)?, true);
        } else if let Some(name) = after("rename from ").or(after("copy from ")) {
            (self.old, self.is_copy) =
                (Some(names::whole(index, name)?), line.starts_with(b"copy"));
        } else if let Some(name) = after("rename to ").or(after("copy to ")) {
            self.new = Some(names::whole(index, name)?);
        } else if let Some(text) = after("index ") {
            let mut words = text.trim_ascii().split(|&byte| byte == b' ');
            let ids = words.next().unwrap_or_default();
            let is_empty = EMPTY_IDS.iter().any(|id| memchr::memmem::find(ids, id).is_some());
            self.needs_hunks |= !is_empty || *exists == [true; 2];
            self.mode = self.mode.or(words.next().and_then(|text| mode(text).ok()?));
        } else if let Some(share) = after("similarity index ") {
            self.needs_hunks |= !share.starts_with(b"100");
        } else {
            return Ok(after("old mode ").or(after("dissimilarity index ")).is_some());
        }
        Ok(true)
    }

    /// The path whose earlier state this section uses up.
    pub fn consumed(&self) -> Option<&str> {
        if self.is_copy { self.new.as_deref() } else { self.old.as_deref().or(self.new.as_deref()) }
    }

    pub fn into_edits(self) -> Result<Vec<Edit>> {
        let says_nothing = self.old == self.new && !self.changes_mode;
        if self.hunks.is_empty() && (self.needs_hunks || says_nothing) {
            return Err(fault(
                self.first_line,
                "this file's hunks are missing, so the diff is cut off; send it again, whole",
            ));
        }
        let is_link = self.mode == Some(LINK);
        let is_executable = self.mode.is_some_and(|mode| mode & 0o100 != 0);
        let mut edits = Vec::new();
        match (&self.old, &self.new) {
            (Some(old), Some(new)) if !is_link || self.hunks.is_empty() => {
                if old != new {
                    edits.push(if self.is_copy {
                        Edit::copy(old, new)
                    } else {
                        Edit::rename(old, new)
                    });
                }
                edits.extend(
                    (!self.hunks.is_empty()).then(|| Edit::hunks(new, HunkStyle::Diff, self.hunks)),
                );
                edits.extend(self.changes_mode.then(|| Edit::chmod(new, is_executable)));
            }
            (old, new) => {
                let [old_text, new_text] = self.whole_texts()?;
                if let Some(old) = old.as_ref().filter(|_| !self.is_copy) {
                    edits.push(Edit::Delete { path: old.clone(), expect: Some(old_text.into()) });
                }
                match new {
                    Some(new) if is_link => {
                        edits.push(Edit::link(new, path(self.first_line, &new_text)?))
                    }
                    Some(new) => {
                        edits.push(Edit::create(new, new_text));
                        edits.extend(is_executable.then(|| Edit::chmod(new, true)));
                    }
                    None => {}
                }
            }
        }
        Ok(edits)
    }

    /// The old and new text, for a section whose hunks hold all of both.
    fn whole_texts(&self) -> Result<[Vec<u8>; 2]> {
        let body = self.hunks.iter().map(|hunk| &hunk.body[..]).collect::<Vec<_>>().concat();
        let sides = if body.is_empty() { Ok(Sides::default()) } else { Sides::of(&body) };
        let Sides { old, new, .. } = sides.map_err(|problem| fault(self.first_line, problem))?;
        // Blank lines that lost their sign look like context, and belong to the side that exists.
        if (self.old.is_none() && !old.trim_ascii().is_empty())
            || (self.new.is_none() && !new.trim_ascii().is_empty())
        {
            return Err(fault(
                self.first_line,
                "a new file's lines must all start with +, and a deleted file's with -",
            ));
        }
        Ok([old, new])
    }
}
