//! The edit that the model is writing at this moment.

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::{Edit, Hunk, HunkStyle, Replace};

/// The edit that is still being written, with its text so far.
///
/// In a diff or a patch, the text is that of the hunk in progress.
#[derive(Clone, Debug, Default)]
pub struct PendingEdit {
    pub(super) path: Option<String>,
    pub(super) old: Vec<u8>,
    pub(super) new: Vec<u8>,
    pub(super) is_old_complete: bool,
    pub(super) kind: Kind,
    /// The file's hunks before the one in progress.
    pub(super) hunks: Vec<Hunk>,
    /// The whole lines of the hunk in progress.
    pub(super) hunk: Hunk,
}

/// Which edit it will be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Unknown,
    Block,
    /// A `replace` in JSON, of which a later field may yet say that it is a regex.
    Replace {
        may_be_regex: bool,
    },
    Hunks(HunkStyle),
    WholeFile,
}

impl PendingEdit {
    /// Its file, once the reply has named it.
    pub fn path(&self) -> Option<&str> {
        self.path.as_deref()
    }

    /// The text to replace, so far. It never ends inside a UTF-8 character.
    pub fn old_text(&self) -> &[u8] {
        whole_characters(&self.old)
    }

    /// The text to put there, so far. It never ends inside a UTF-8 character.
    pub fn new_text(&self) -> &[u8] {
        whole_characters(&self.new)
    }

    /// Whether [`old_text`](Self::old_text) will grow no more.
    pub fn is_old_complete(&self) -> bool {
        self.is_old_complete
    }

    /// The edits that it may become, the likeliest first.
    pub(crate) fn readings(&self) -> Vec<Edit> {
        let Some(path) = self.path() else { return Vec::new() };
        let (old, new) = (self.old_text(), self.new_text());
        match self.kind {
            Kind::WholeFile => vec![Edit::write(path, new)],
            Kind::Block | Kind::Replace { .. } if !self.is_old_complete => Vec::new(),
            Kind::Block if old.trim_ascii().is_empty() => vec![Edit::write(path, new)],
            Kind::Replace { .. } if old.is_empty() => vec![Edit::write(path, new)],
            Kind::Block | Kind::Replace { .. } => {
                let whole_lines = self.kind == Kind::Block;
                let replace = |new: &[u8]| Replace { whole_lines, ..Replace::new(path, old, new) };
                // The tolerant tiers forgive only lines that stay, and all of them may yet stay.
                let kept = replace(&[old, b"\n"].concat());
                let regex = (self.kind == Kind::Replace { may_be_regex: true })
                    .then(|| replace(b"").regex());
                [replace(new), kept].into_iter().chain(regex).map(Edit::from).collect()
            }
            Kind::Hunks(style) => {
                let finished = || self.hunks.iter().cloned();
                let all = (!self.hunk.body.is_empty())
                    .then(|| finished().chain([self.hunk.clone()]).collect());
                let finished = (!self.hunks.is_empty()).then(|| finished().collect());
                all.into_iter()
                    .chain(finished)
                    .map(|hunks| Edit::hunks(path, style, hunks))
                    .collect()
            }
            Kind::Unknown => Vec::new(),
        }
    }

    /// Whether some old text is finished, so that a miss of every reading is final.
    pub(crate) fn has_finished_old(&self) -> bool {
        self.is_old_complete || !self.hunks.is_empty()
    }

    /// Starts the next hunk.
    pub(super) fn finish_hunk(&mut self) {
        if !self.hunk.body.trim_ascii().is_empty() {
            let mut hunk = std::mem::take(&mut self.hunk);
            // An empty line only sets a hunk apart from the next.
            while hunk.body.ends_with(b"\n \n") {
                let shorter = hunk.body.len() - 2;
                hunk.body.as_mut_vec().truncate(shorter);
            }
            self.hunks.push(hunk);
        }
        self.hunk.body.as_mut_vec().clear();
        self.old.clear();
        self.new.clear();
    }
}

/// `text` without a last UTF-8 character of which some bytes are still missing.
fn whole_characters(text: &[u8]) -> &[u8] {
    let lead = text.iter().rev().take(3).position(|byte| byte & 0xc0 != 0x80);
    match lead.map(|back| (back + 1, text[text.len() - 1 - back].leading_ones() as usize)) {
        Some((present, needed)) if needed > present => &text[..text.len() - present],
        _ => text,
    }
}

impl Serialize for PendingEdit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("PendingEdit", 4)?;
        fields.serialize_field("path", &self.path)?;
        fields.serialize_field("old", &crate::Text::from(self.old_text()))?;
        fields.serialize_field("new", &crate::Text::from(self.new_text()))?;
        fields.serialize_field("old_complete", &self.is_old_complete)?;
        fields.end()
    }
}
