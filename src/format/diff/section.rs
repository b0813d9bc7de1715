//! One file's part of a diff: what its header says, and the edits that this comes to.

use super::binary::Payload;
use super::extent::Counts;
use super::names;
use super::shift::Shift;
use crate::format::hunk_header::Header;
use crate::format::input::{fault, path};
use crate::request::{Doubt, Evidence, Notes, Sides};
use crate::{BinaryPatch, Edit, Hunk, HunkStyle, Result};

const LINK: u32 = 0o120000;

#[derive(Clone, Debug, Default)]
pub(in crate::format) struct Section {
    pub(super) first_line: usize,
    /// `None` for a new file.
    pub(super) old: Option<String>,
    /// `None` for a deleted one.
    pub(super) new: Option<String>,
    /// The names on the `---` and `+++` lines, if a first folder that may be real was dropped.
    pub(super) shortened: Vec<String>,
    /// Both lines give it the same `a/` or `b/`, which may be a folder as well.
    pub(super) may_have_prefix: bool,
    /// The line and the name of an `Index:` above it that has more or fewer folders.
    pub(super) other_index: Option<(usize, String)>,
    /// The line and the text of a `- item` below the last hunk, which was taken for prose.
    pub(super) list_item: Option<(usize, Vec<u8>)>,
    pub(super) is_from_git: bool,
    /// It is hunks alone, whose file comes from a label or from the section above.
    pub is_headless: bool,
    /// Its names are clearly a header, so hunk lines may follow without an `@@` line.
    pub(super) allows_bare_hunk: bool,
    /// The next file or the end of a fence follows, so nothing of it is missing.
    pub(super) is_closed: bool,
    /// Its last line is the reply's last, and has no line end.
    pub(super) is_at_open_end: bool,
    pub(super) has_time_stamps: bool,
    pub(super) is_copy: bool,
    /// The file's mode, if the header gives it.
    pub(super) mode: Option<u32>,
    pub(super) changes_mode: bool,
    /// The header says that bytes change, so without hunks something was lost.
    pub(super) needs_hunks: bool,
    /// The header gives the id of an empty file.
    pub(super) is_empty: bool,
    pub(super) hunks: Vec<Hunk>,
    /// Hunks of only added lines that have an anchor in place of a number.
    pub(super) anchored: Vec<Hunk>,
    pub(super) shift: Shift,
    /// The id of the version that it leads to, if the header gives it.
    pub(super) new_id: Vec<u8>,
    pub(super) binary: Option<Payload>,
}

impl Section {
    pub(super) fn without_header(first_line: usize, path: String) -> Self {
        let (old, new) = (Some(path.clone()), Some(path));
        Self { first_line, old, new, is_headless: true, needs_hunks: true, ..Self::default() }
    }

    /// The file afterwards, or the one that is deleted.
    pub fn path(&self) -> &str {
        self.new.as_deref().or(self.old.as_deref()).unwrap_or_default()
    }

    pub(super) fn has_one_side(&self) -> bool {
        self.old.is_none() || self.new.is_none()
    }

    pub(super) fn push(&mut self, hunk: Hunk, header: Header<'_>, counts: Counts) {
        if self.hunks.is_empty() {
            let sides = header.old.zip(header.new);
            self.shift.stated_offset =
                sides.and_then(|(old, new)| new.position().checked_signed_diff(old.position()));
        }
        if let Some(growth) =
            counts.new.checked_signed_diff(counts.old).filter(|&growth| growth != 0)
        {
            self.shift.include(&Shift::of_hunk(hunk.line, growth));
        }
        self.hunks.push(hunk);
    }

    /// Whether a tool made this from the result of the same file's `earlier` section.
    pub(super) fn follows(&self, earlier: &Shift) -> bool {
        self.has_time_stamps
            || self.has_one_side()
            || self.shift.old_id != earlier.old_id && !self.shift.old_id.is_empty()
    }

    fn has_hunks(&self) -> bool {
        !self.hunks.is_empty() || !self.anchored.is_empty() || self.binary.is_some()
    }

    /// Whether this is a header alone that says too little to be applied so.
    pub(super) fn awaits_hunks(&self) -> bool {
        let says_nothing = self.old == self.new && !self.changes_mode;
        // Models make an empty file with a header alone, but then the diff visibly goes on or ends.
        let may_lack_text = self.old.is_none() && !self.is_empty && !self.is_closed;
        !self.has_hunks() && (self.needs_hunks || says_nothing || may_lack_text)
    }

    /// This header with the hunks that followed it further down.
    pub(super) fn with_hunks_of(self, later: Self) -> Self {
        let shift = Shift { old_id: self.shift.old_id, ..later.shift };
        Self { hunks: later.hunks, anchored: later.anchored, shift, ..self }
    }

    /// Hands over what the planner and the caller must know.
    pub(super) fn take_notes(&mut self, notes: &mut Notes) {
        notes.doubts.extend(self.shortened.drain(..).map(|path| {
            let problem = format_args!(
                "the `---` and `+++` lines name different folders, and {path} exists, so it is \
                 not clear which file is meant; put its path on both lines"
            );
            let refusal = fault(self.first_line, problem);
            Doubt { evidence: Evidence::File { path, besides: None }, refusal }
        }));
        notes.prefixed.extend(self.may_have_prefix.then(|| self.path().to_owned()));
        if let Some((line, path)) = self.other_index.take() {
            let refusal = names::disagreement(line, &path, self.path());
            let evidence = Evidence::File { path, besides: Some(self.path().to_owned()) };
            notes.doubts.push(Doubt { evidence, refusal });
        }
        if let Some(((line, text), path)) = self.list_item.take().zip(self.old.clone()) {
            let problem =
                "this may be a removed line or an item of a list; put the diff in a fence";
            let evidence = Evidence::Line { path, text };
            notes.doubts.push(Doubt { evidence, refusal: fault(line, problem) });
        }
        // Git quotes a name with one of these, which a model that slips does not.
        let is_quoted = self.path().contains(['\\', '\t', '\n', '\r']);
        notes.has_literal_names |= self.is_from_git && is_quoted;
        let last_line = |hunk: &Hunk| {
            hunk.body
                .trim_ascii_end()
                .rsplit(|&byte| byte == b'\n')
                .next()
                .is_some_and(|line| line.starts_with(b"+"))
        };
        if self.is_at_open_end && self.hunks.last().is_some_and(last_line) {
            notes.warnings.push(format!(
                "{}: the diff's last line has no line end; check that it was not cut short",
                self.path()
            ));
        }
    }

    /// The hunks' text, if they only add lines.
    pub(super) fn added_text(&self) -> Result<Option<Vec<u8>>> {
        let Sides { old, new, .. } = self.sides()?;
        Ok((old.is_empty() && self.anchored.is_empty()).then_some(new))
    }

    pub(super) fn into_edits(mut self, edits: &mut Vec<Edit>) -> Result<()> {
        if self.awaits_hunks() {
            return Err(fault(
                self.first_line,
                "this file's hunks are missing, or the diff is cut off; send it again, whole, with \
                 a + before each new line",
            ));
        }
        let is_link = self.mode == Some(LINK);
        let is_executable = self.mode.is_some_and(|mode| mode & 0o100 != 0);
        let binary = self.binary.take().map(|payload| self.binary_edit(payload)).transpose()?;
        match (&self.old, &self.new) {
            (None, Some(new)) if binary.is_some() => {
                edits.extend(binary);
                edits.extend(is_executable.then(|| Edit::chmod(new, true)));
            }
            (_, None) if binary.is_some() => edits.extend(binary),
            (Some(old), Some(new)) if !is_link || !self.has_hunks() => {
                if old != new {
                    edits.push(if self.is_copy {
                        Edit::copy(old, new)
                    } else {
                        Edit::rename(old, new)
                    });
                }
                for (style, hunks) in
                    [(HunkStyle::Diff, self.hunks), (HunkStyle::Patch, self.anchored)]
                {
                    edits.extend((!hunks.is_empty()).then(|| Edit::hunks(new, style, hunks)));
                }
                edits.extend(binary);
                edits.extend(self.changes_mode.then(|| Edit::chmod(new, is_executable)));
            }
            (old, new) => {
                let sides = self.whole_texts()?;
                if let Some(old) = old.as_ref().filter(|_| !self.is_copy) {
                    edits.push(Edit::Delete {
                        path: old.clone(),
                        expect: Some(sides.old.into()),
                        recursive: false,
                    });
                }
                match new {
                    Some(new) if is_link => {
                        edits.push(Edit::link(new, path(self.first_line, &sides.new)?))
                    }
                    Some(new) => {
                        edits.push(Edit::create(new, sides.new));
                        edits.extend(is_executable.then(|| Edit::chmod(new, true)));
                    }
                    None => {}
                }
            }
        }
        Ok(())
    }

    fn binary_edit(&self, Payload { is_delta, size, data }: Payload) -> Result<Edit> {
        let whole = |id: &[u8]| match str::from_utf8(id) {
            Ok(id) if matches!(id.len(), 40 | 64) && self.mode != Some(LINK) => Ok(id.to_owned()),
            _ => Err(fault(
                self.first_line,
                "a binary patch needs a file's whole ids on its `index` line",
            )),
        };
        Ok(Edit::Binary(BinaryPatch {
            path: self.path().to_owned(),
            before: self.old.as_ref().map(|_| whole(&self.shift.old_id)).transpose()?,
            after: self.new.as_ref().map(|_| whole(&self.new_id)).transpose()?,
            delta: is_delta,
            size,
            data: data.into(),
        }))
    }

    fn sides(&self) -> Result<Sides> {
        let bodies = self.hunks.iter().chain(&self.anchored).map(|hunk| &hunk.body[..]);
        let body = bodies.collect::<Vec<_>>().concat();
        let sides = if body.is_empty() { Ok(Sides::default()) } else { Sides::of(&body) };
        sides.map_err(|problem| fault(self.first_line, problem))
    }

    /// The old and new text, for a section whose hunks hold all of both.
    fn whole_texts(&self) -> Result<Sides> {
        let sides = self.sides()?;
        // Blank lines that lost their sign look like context, and belong to the side that exists.
        if (self.old.is_none() && !sides.old.trim_ascii().is_empty())
            || (self.new.is_none() && !sides.new.trim_ascii().is_empty())
        {
            return Err(fault(
                self.first_line,
                "a new file's lines must all start with +, and a deleted file's with -",
            ));
        }
        Ok(sides)
    }
}
