//! What can be said about a request without looking at any file.

use super::{CellEdit, CellMode, Edit, Hunk, HunkStyle, Replace, Request, Sides};
use crate::error::refuse;
use crate::{Advice, Reason, Result, ToolError};

/// The sizes past which the answer is a quick `too_large`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// The size of a file, before and after its edits. 1 GiB by default.
    pub file_bytes: u64,
    /// The size of a request. 64 MiB by default.
    pub request_bytes: usize,
    /// The number of edits in a request. 100,000 by default.
    pub edits: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { file_bytes: 1 << 30, request_bytes: 64 << 20, edits: 100_000 }
    }
}

crate::setters::setters!(Limits {
    with_file_bytes(file_bytes: u64);
    with_request_bytes(request_bytes: usize);
    with_edits(edits: usize);
});

impl Limits {
    pub(crate) fn check_request_size(&self, bytes: usize) -> Result<()> {
        if bytes > self.request_bytes {
            refuse!(TooLarge, "the request is over {} bytes; send it in parts", self.request_bytes);
        }
        Ok(())
    }

    pub(crate) fn check_file_size(&self, bytes: u64) -> Result<()> {
        if bytes > self.file_bytes { Err(self.file_too_large()) } else { Ok(()) }
    }

    pub(crate) fn file_too_large(&self) -> ToolError {
        ToolError::new(
            Reason::TooLarge,
            format!("a file may have at most {} bytes", self.file_bytes),
        )
    }
}

impl Request {
    pub(crate) fn validate(&self, limits: &Limits) -> Result<()> {
        if self.edits.is_empty() {
            refuse!(Malformed, "the request holds no edit");
        }
        if self.edits.len() > limits.edits {
            refuse!(TooLarge, "the request has over {} edits; send it in parts", limits.edits);
        }
        limits.check_request_size(self.edits.iter().map(size).sum())?;
        for (path, id) in &self.base {
            if !(7..=64).contains(&id.len()) || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                refuse!(Malformed, "`base` for {path} must be 7 or more hex digits of a file id");
            }
        }
        self.edits.iter().enumerate().try_for_each(|(index, edit)| {
            validate(edit).map_err(|e| e.with_path(edit.path()).with_edit(index))
        })
    }
}

fn size(edit: &Edit) -> usize {
    edit.path().len()
        + match edit {
            Edit::Replace(replace) => replace.old.len() + replace.new.len(),
            Edit::Lines { new, .. } | Edit::Insert { new, .. } | Edit::Append { new, .. } => {
                new.len()
            }
            Edit::Create { content, .. } | Edit::Write { content, .. } => content.len(),
            Edit::Hunks { hunks, .. } => hunks.iter().map(|hunk| hunk.body.len()).sum(),
            Edit::Delete { expect, .. } => expect.as_deref().map_or(0, <[u8]>::len),
            Edit::Move { to, .. } | Edit::Copy { to, .. } => to.len(),
            Edit::Link { target, .. } => target.len(),
            Edit::Symbol { symbol, new, .. } => symbol.len() + new.len(),
            Edit::ReplaceInFiles(edit) => edit.old.len() + edit.new.len(),
            Edit::Cell(edit) => edit.new.as_ref().map_or(0, String::len),
            Edit::Binary(patch) => patch.data.len(),
            Edit::Chmod { .. } | Edit::MoveLines { .. } | Edit::Resolve { .. } => 0,
        }
}

fn validate(edit: &Edit) -> Result<()> {
    match edit {
        Edit::ReplaceInFiles(edit) if edit.glob.trim().is_empty() || edit.old.is_empty() => {
            refuse!(Malformed, "`glob` and `old` must not be empty")
        }
        _ if edit.path().is_empty() => refuse!(Malformed, "`path` is empty"),
        Edit::Move { to, .. } | Edit::Copy { to, .. } | Edit::MoveLines { to: Some(to), .. }
            if to.is_empty() =>
        {
            refuse!(Malformed, "`to` is empty")
        }
        Edit::Link { target, .. } if target.is_empty() || target.contains('\0') => {
            refuse!(Malformed, "`target` is not a path")
        }
        Edit::Hunks { hunks, .. } if hunks.is_empty() => refuse!(Malformed, "`hunks` is empty"),
        Edit::Hunks { hunks, style, .. } => hunks.iter().try_for_each(|h| validate_hunk(h, *style)),
        Edit::Replace(replace) => validate_replace(replace),
        Edit::Lines { expect_first, expect_last, .. }
            if expect_first.iter().chain(expect_last).any(|line| line.trim().contains('\n')) =>
        {
            refuse!(Malformed, "`expect_first` and `expect_last` are one line each")
        }
        Edit::Symbol { symbol, .. } if symbol.trim().is_empty() => {
            refuse!(Malformed, "`symbol` is empty")
        }
        Edit::Cell(edit) => validate_cell(edit),
        _ => Ok(()),
    }
}

fn validate_cell(edit: &CellEdit) -> Result<()> {
    if edit.cell.is_none() && edit.mode != CellMode::Insert {
        refuse!(Malformed, "`cell` is missing; give the cell's id, or its index from 0");
    }
    if edit.new.is_none() && edit.mode != CellMode::Delete {
        refuse!(Malformed, "`new` is missing; to remove the cell, set `mode` to `delete`");
    }
    Ok(())
}

fn validate_replace(replace: &Replace) -> Result<()> {
    if replace.old.is_empty() {
        refuse!(Malformed, "{}", Advice::AddText);
    }
    let choices = [replace.all, replace.occurrence.is_some(), replace.first.is_some()];
    if choices.into_iter().filter(|&chosen| chosen).count() > 1 {
        refuse!(Malformed, "give only one of `all`, `occurrence` and `first`");
    }
    if replace.expect_count.is_some() && !replace.all {
        refuse!(Malformed, "`expect_count` needs `all`");
    }
    if replace.occurrence == Some(0) || replace.first == Some(0) {
        refuse!(Malformed, "`occurrence` and `first` count from 1");
    }
    Ok(())
}

fn validate_hunk(hunk: &Hunk, style: HunkStyle) -> Result<()> {
    Sides::of(&hunk.body).map_err(|problem| ToolError::new(Reason::Malformed, problem))?;
    if hunk.anchors.iter().any(|anchor| anchor.trim_ascii().is_empty() || anchor.contains(&b'\n')) {
        refuse!(Malformed, "an anchor must be one line that is not blank");
    }
    match style {
        HunkStyle::Patch if hunk.line.is_some() => refuse!(Malformed, "`line` needs style `diff`"),
        HunkStyle::Diff if !hunk.anchors.is_empty() => {
            refuse!(Malformed, "`anchors` needs style `patch`")
        }
        _ => Ok(()),
    }
}
