//! A planned file as a section of a git diff.

use super::PlannedFile;
use crate::diff::header::{self, Side};
use crate::diff::{hunks, line_changes};
use crate::text::charset::{BINARY_PROBE, Charset, has_early_nul};
use crate::text::lines::Lines;
use crate::text::splice::{self, Splice};
use crate::tree::Mode;

#[derive(Clone, Debug, Default)]
pub(super) struct Rendered {
    pub diff: String,
    pub added: usize,
    pub removed: usize,
}

pub(super) fn render(file: &PlannedFile) -> Rendered {
    let old_mode = file.before.as_ref().map(|blob| blob.mode);
    if let (Some(old), Some(new)) = (old_mode, file.mode)
        && old.kind() != new.kind()
    {
        return render_change_of_kind(file, new);
    }
    let old =
        Side { path: file.moved_from().unwrap_or(file.path()), mode: old_mode.map(Mode::in_git) };
    let new = Side { path: file.path(), mode: file.mode.map(Mode::in_git) };
    let mut diff = header::extended(old, new);
    if file.splices.is_empty() {
        return Rendered { diff, ..Rendered::default() };
    }
    if file.mode == Some(Mode::Link)
        && let Some((before, after)) = file.old_id().zip(file.new_id())
    {
        // Only this line says that the hunk is about the link and not about what it points at.
        diff += &format!("index {before}..{after} 120000\n");
    }
    let body = as_bytes(file).or_else(|| decoded(file));
    diff += &match &body {
        _ if file.is_sensitive => header::hidden("Sensitive", old, new),
        None => header::hidden("Binary", old, new),
        Some(body) if body.diff.is_empty() => header::hidden("Re-encoded", old, new),
        Some(body) => header::names(old, new) + &body.diff,
    };
    Rendered { diff, ..body.unwrap_or_default() }
}

/// Git writes a file that becomes a link, or the reverse, as a deletion and a creation.
fn render_change_of_kind(file: &PlannedFile, new_mode: Mode) -> Rendered {
    let half = |before, after| {
        let mut half = PlannedFile::new(file.path.clone(), None, before, after, file.hash_kind);
        half.is_sensitive = file.is_sensitive;
        render(&half)
    };
    let deleted = half(file.before.clone(), None);
    let created = half(None, Some((new_mode, splice::between(&[], file.to_vec()))));
    Rendered { diff: deleted.diff + &created.diff, added: created.added, removed: deleted.removed }
}

/// The hunks of the bytes as they are, which `git apply` accepts, if they are UTF-8 text.
fn as_bytes(file: &PlannedFile) -> Option<Rendered> {
    let mut new_start = Vec::with_capacity(BINARY_PROBE.min(file.len()));
    for piece in file.pieces() {
        new_start.extend_from_slice(&piece[..piece.len().min(BINARY_PROBE - new_start.len())]);
    }
    if has_early_nul(file.old()) || has_early_nul(&new_start) {
        return None;
    }
    body(file.old(), &file.splices)
}

/// The hunks of the decoded text, unless a side is binary.
fn decoded(file: &PlannedFile) -> Option<Rendered> {
    let (old_charset, new_bytes) = (file.old_charset(), file.to_vec());
    let new_charset = Charset::of(&new_bytes, || {
        old_charset.encoding().or(file.charset.and_then(Charset::encoding))
    });
    if old_charset == Charset::Binary || new_charset == Charset::Binary {
        return None;
    }
    let (old, new) = (old_charset.decode(file.old()), new_charset.decode(&new_bytes));
    body(old.as_bytes(), &splice::between(old.as_bytes(), new.into_owned().into_bytes()))
}

fn body(old: &[u8], splices: &[Splice]) -> Option<Rendered> {
    let text = Lines::new(old);
    let changes = line_changes(Lines::at_lf(old), splices);
    let diff = String::from_utf8(hunks::print(old, &changes)).ok()?;
    // To git, a file whose lines end in CR is one line. The counts are of the real ones.
    let counted = if text.terminator == b'\r' { line_changes(text, splices) } else { changes };
    let count = |bytes| Lines { bytes, ..text }.count();
    let added = counted.iter().map(|change| count(&change.new)).sum();
    let removed = counted.iter().map(|change| count(&old[change.range.clone()])).sum();
    Some(Rendered { diff, added, removed })
}
