//! Reads a file's header in a diff: git's lines, and the `---` and `+++` below them.

use super::names::{self, Name};
use super::section::Section;
use super::{binary, check_supported};
use crate::Result;
use crate::error::refuse;
use crate::format::input::{Input, contains, fault};

const SUBMODULE: u32 = 0o160000;
/// How the id of an empty file starts, in SHA-1 and in SHA-256.
const EMPTY_IDS: [&str; 2] = ["e69de29", "473a0f4"];

/// Whether the file is there before and after.
#[derive(Clone, Copy)]
struct Exists {
    old: bool,
    new: bool,
}

impl Section {
    /// Reads the header at `index`, and moves past it.
    pub(super) fn read_header(input: &Input<'_>, index: &mut usize) -> Result<Self> {
        let mut section = Self { first_line: *index, ..Self::default() };
        let mut exists = Exists { old: true, new: true };
        let mut file = None;
        if let Some(both) = input.trimmed(*index).strip_prefix(b"diff --git ") {
            file = names::of_git_header(*index, both)?;
            section.is_from_git = true;
            *index += 1;
            while section.read_extended(input, *index, &mut exists)? {
                *index += 1;
            }
            let is_cut_in_name =
                |new: &String| !both.ends_with(new.as_bytes()) && !both.ends_with(b"\"");
            section.needs_hunks |= input.is_unterminated(*index - 1)
                && section.new.as_ref().is_some_and(is_cut_in_name);
        }
        if input.trimmed(*index).starts_with(b"--- ")
            && input.trimmed(*index + 1).starts_with(b"+++ ")
        {
            let (old, new) = (names::of_side(input, *index)?, names::of_side(input, *index + 1)?);
            exists = Exists { old: exists.old && old.exists, new: exists.new && new.exists };
            section.has_time_stamps = old.has_stamp && new.has_stamp;
            let side = new.path.clone().or_else(|| old.path.clone());
            file = section.choose_file(old, new, file)?;
            side.map_or(Ok(()), |side| section.check_git_names(input, &side))?;
            section.needs_hunks |= exists.old;
            *index += 2;
        }
        if section.old.is_none() || section.new.is_none() {
            let file = file.filter(|_| exists.old || exists.new);
            let file = file
                .ok_or_else(|| fault(section.first_line, "this header does not name one file"))?;
            (section.old, section.new) =
                (exists.old.then(|| file.clone()), exists.new.then_some(file));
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

    /// The file that the `---` and `+++` lines stand for. `from_git` is that of the line above them.
    fn choose_file(
        &mut self,
        old: Name,
        new: Name,
        from_git: Option<String>,
    ) -> Result<Option<String>> {
        self.allows_bare_hunk = true;
        let (old, new) = match (old.path, new.path) {
            (Some(old), Some(new)) => (old, new),
            (Some(name), None) | (None, Some(name)) => {
                return Ok(from_git.or_else(|| Some(names::without_prefix(&name).to_owned())));
            }
            (None, None) => return Ok(None),
        };
        let has_prefixes = old.starts_with("a/") && new.starts_with("b/");
        if let Some(file) = names::of_copies(&old, &new).filter(|_| !self.is_from_git) {
            return Ok(Some(file.to_owned()));
        }
        match names::common(&old, &new).map(str::to_owned) {
            Some(file)
                if old == new && from_git.as_deref() == Some(names::without_prefix(&file)) =>
            {
                Ok(from_git)
            }
            Some(file) if old == new && names::without_prefix(&file) != file => {
                self.may_have_prefix = true;
                Ok(Some(file))
            }
            Some(file) if old != new && !has_prefixes && !self.is_from_git => {
                self.shortened = vec![old, new];
                Ok(Some(file))
            }
            Some(file) => Ok(Some(file)),
            None if names::without_prefix(&new) == old => Ok(Some(old)),
            None if has_prefixes && self.new.is_none() => {
                let problem = "the `---` and `+++` lines name different files; to rename one, send a git diff with `rename from` and `rename to`";
                Err(fault(self.first_line, problem))
            }
            None => {
                self.allows_bare_hunk = self.is_from_git || names::without_prefix(&old) == new;
                Ok(Some(new))
            }
        }
    }

    /// Refuses `side`, the name after `+++` or else `---`, if git's lines name another file.
    fn check_git_names(&self, input: &Input<'_>, side: &str) -> Result<()> {
        let Some(both) = input.trimmed(self.first_line).strip_prefix(b"diff --git ") else {
            return Ok(());
        };
        let named = match (&self.old, &self.new) {
            (Some(old), Some(new)) => vec![old.clone(), new.clone()],
            _ => match names::of_git_header(self.first_line, both)? {
                Some(file) => vec![file],
                None => Vec::from_iter(names::second_of_git_header(both)),
            },
        };
        // Git may be set to write any prefix, but then writes it on its own line too.
        let has_own_prefix = |file: &String| {
            side.split_once('/')
                .is_some_and(|(prefix, rest)| rest == file && contains(both, &format!("{prefix}/")))
        };
        let agrees = |file: &String| names::agree(file, side) || has_own_prefix(file);
        match named.last().filter(|_| !named.iter().any(agrees)) {
            Some(file) => Err(names::disagreement(self.first_line, file, side)),
            None => Ok(()),
        }
    }

    /// Takes in one of git's extended header lines, if that is what stands at `index`.
    fn read_extended(
        &mut self,
        input: &Input<'_>,
        index: usize,
        exists: &mut Exists,
    ) -> Result<bool> {
        let line = input.body(self.first_line).indented_like(self.first_line).line(index);
        if binary::starts_at(input, index) {
            return Ok(false);
        }
        check_supported(line, index)?;
        let after = |start: &str| line.strip_prefix(start.as_bytes());
        let mode = |text: &[u8]| {
            let text = str::from_utf8(text.trim_ascii()).ok();
            let digits = text.filter(|digits| digits.len() == 6 || !input.is_unterminated(index));
            let mode = digits.and_then(|digits| u32::from_str_radix(digits, 8).ok());
            mode.map(Some).ok_or_else(|| fault(index, "this is not a file mode"))
        };
        if let Some(text) = after("new file mode ") {
            (self.mode, self.changes_mode, exists.old) = (mode(text)?, true, false);
        } else if let Some(text) = after("deleted file mode ") {
            (self.mode, exists.new) = (mode(text)?, false);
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
            self.is_empty = EMPTY_IDS.iter().any(|id| contains(ids, id));
            self.needs_hunks |= !self.is_empty || (exists.old && exists.new);
            self.mode = self.mode.or(words.next().and_then(|text| mode(text).ok()?));
            self.new_id = ids.rsplit(|&byte| byte == b'.').next().unwrap_or_default().to_vec();
            self.shift.old_id = ids.iter().copied().take_while(|&byte| byte != b'.').collect();
        } else if let Some(share) = after("similarity index ") {
            self.needs_hunks |= !share.starts_with(b"100");
        } else {
            return Ok(after("old mode ").or(after("dissimilarity index ")).is_some());
        }
        Ok(true)
    }
}
