//! Within a changed line, keeps the file's own bytes wherever the old and new text agree.
//!
//! This matters after a tolerant match: a curly quote, a decomposed accent or a trailing blank that
//! the sender did not see must survive a change elsewhere on its line.

use crate::diff::changed_runs;
use crate::locate::indent::Reindent;
use crate::text::fold::{Folded, ascii_form, clusters};
use crate::text::lines::Line;
use crate::text::{common_prefix, common_suffix};

/// How far from its own position an old line's successor is looked for.
const REACH: usize = 32;
/// Fewer equal characters than this, between two changes, may well be chance.
const MEANINGFUL_RUN: usize = 4;

/// A line's content in three parts. Typographic spaces count as blanks; a blank line is all trail.
#[derive(Clone, Copy)]
pub(super) struct Parts<'a> {
    pub indent: &'a [u8],
    pub body: &'a [u8],
    trail: &'a [u8],
}

impl<'a> Parts<'a> {
    pub fn of(content: &'a [u8]) -> Self {
        let is_blank = |c: char| matches!(ascii_form(c).unwrap_or(c), ' ' | '\t');
        let last = content.utf8_chunks().last().filter(|chunk| chunk.invalid().is_empty());
        let last = last.map_or("", |chunk| chunk.valid());
        let (rest, trail) =
            content.split_at(content.len() - (last.len() - last.trim_end_matches(is_blank).len()));
        let first = rest.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let (indent, body) = rest.split_at(first.len() - first.trim_start_matches(is_blank).len());
        Self { indent, body, trail }
    }
}

/// The old line that a new line is a changed form of: as it was sent, and as the file has it.
#[derive(Clone, Copy)]
pub(super) struct Partner<'a> {
    sent: Parts<'a>,
    file: Parts<'a>,
    /// The two lines share their start or their end, and not just their position.
    is_related: bool,
}

impl<'a> Partner<'a> {
    /// The partner of the line whose content is `new`.
    pub fn new(sent: &'a [u8], file: &'a [u8], new: &[u8]) -> Self {
        let (sent, file) = (Parts::of(sent), Parts::of(file));
        Self { sent, file, is_related: shared_ends(sent.body, new.trim_ascii()) > 0 }
    }
}

/// For each new line of a changed run, its partner, if that was not sent as the file has it.
pub(super) fn partners<'a>(
    old: &[Line<'a>],
    file: &[Line<'a>],
    new: &[Line<'a>],
) -> Vec<Option<Partner<'a>>> {
    let predecessors = predecessors(old, new, |index| old[index].content != file[index].content);
    let partner = |(index, new): (Option<usize>, &Line<'_>)| {
        Some(Partner::new(old[index?].content, file[index?].content, new.content))
    };
    predecessors.into_iter().zip(new).map(partner).collect()
}

/// For each new line of a changed run, the index of the old line that it is a changed form of.
/// Only old lines that pass `is_wanted` are paired.
pub(super) fn predecessors(
    old: &[Line<'_>],
    new: &[Line<'_>],
    is_wanted: impl Fn(usize) -> bool,
) -> Vec<Option<usize>> {
    let mut predecessors = vec![None; new.len()];
    let in_step = old.len() == new.len();
    for index in (0..old.len()).filter(|&index| is_wanted(index)) {
        let sent = Parts::of(old[index].content).body;
        let shared = |other: usize| shared_ends(sent, new[other].body());
        let nearby = index.saturating_sub(REACH)..new.len().min(index + REACH);
        let free = nearby.filter(|&other| predecessors[other].is_none());
        let closest =
            free.max_by_key(|&other| (shared(other), std::cmp::Reverse(other.abs_diff(index))));
        let chosen = closest.filter(|&other| 2 * shared(other) > sent.len());
        let chosen = chosen.or((in_step && predecessors[index].is_none()).then_some(index));
        if let Some(other) = chosen.or(closest.filter(|&other| shared(other) >= MEANINGFUL_RUN)) {
            predecessors[other] = Some(index);
        }
    }
    predecessors
}

/// How many bytes of `old` are the start or the end of `new` too.
fn shared_ends(old: &[u8], new: &[u8]) -> usize {
    (common_prefix(old, new) + common_suffix(old, new)).min(old.len())
}

/// Appends the content of a new line as it should stand in the file.
pub(super) fn write(
    content: &[u8],
    partner: Option<Partner<'_>>,
    reindent: Option<&Reindent<'_>>,
    out: &mut Vec<u8>,
) {
    let new = Parts::of(content);
    if new.body.is_empty() || (partner.is_none() && reindent.is_none()) {
        return out.extend_from_slice(content);
    }
    let partner = partner.filter(|partner| !partner.sent.body.is_empty());
    match partner.filter(|partner| partner.sent.indent == new.indent) {
        Some(partner) => out.extend_from_slice(partner.file.indent),
        None => {
            let shifted = reindent.and_then(|reindent| reindent.apply(new.indent));
            out.extend_from_slice(shifted.as_deref().unwrap_or(new.indent));
        }
    }
    let merged = partner.and_then(|partner| merge(partner.sent.body, partner.file.body, new.body));
    out.extend_from_slice(merged.as_deref().unwrap_or(new.body));
    let agrees = partner.filter(|partner| partner.is_related && partner.sent.trail == new.trail);
    out.extend_from_slice(agrees.map_or(new.trail, |partner| partner.file.trail));
}

/// `new`, with the file's spelling of every stretch that it shares with `sent`.
fn merge(sent: &[u8], file: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    if sent == file {
        return None;
    }
    let (sent, new, folded_file) = (clusters(sent), clusters(new), Folded::new(file));
    let (mut reached, mut folded_offset) = (0, 0);
    let mut offset_in_file = |cluster: usize| {
        folded_offset += Folded::new(&sent[reached..cluster].concat()).bytes.len();
        reached = cluster;
        folded_file.source_offset(folded_offset)
    };
    let mut merged = Vec::new();
    let mut shared_from = 0;
    for run in changed_runs(&sent, &new) {
        let shared = shared_from..run.old.start;
        if shared_from == 0 || shared.len() >= MEANINGFUL_RUN {
            merged.extend_from_slice(
                file.get(offset_in_file(shared.start)?..offset_in_file(shared.end)?)?,
            );
        } else {
            merged.extend(sent[shared].concat());
        }
        merged.extend(new[run.new].concat());
        shared_from = run.old.end;
    }
    merged.extend_from_slice(file.get(offset_in_file(shared_from)?..)?);
    Some(merged)
}
