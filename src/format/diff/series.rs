//! Joins a diff's sections into edits that each can see the result of those before it.

use std::collections::HashMap;

use super::order::{in_working_order, needs_ordering};
use super::section::Section;
use super::shift::{Shift, renumber};
use crate::{Edit, HunkStyle, Request, Result};

/// Where a section's edits start among all.
#[derive(Clone, Copy, Debug)]
struct Start {
    commit: usize,
    edit: usize,
}

#[derive(Clone, Debug, Default)]
pub(in crate::format) struct Series {
    commit: usize,
    starts: Vec<Start>,
    /// A header whose hunks may still come, after a fence or prose.
    waiting: Option<Section>,
    /// How the sections of this commit so far have moved each file's lines.
    shifts: HashMap<String, Shift>,
    /// The file of the last section.
    path: String,
}

/// The one spelling under which a file's shift is kept.
fn key(path: &str) -> &str {
    path.trim_start_matches("./")
}

impl Series {
    /// Adds the section's edits to `request`, and gives its file.
    pub fn add(&mut self, mut section: Section, request: &mut Request) -> Result<&str> {
        let continues = section.is_headless && section.path() == self.path;
        section.path().clone_into(&mut self.path);
        section.take_notes(&mut request.notes);
        if let Some(header) = self.waiting.take_if(|_| continues) {
            section = header.with_hunks_of(section);
        } else if continues && self.extend_last(&mut section, &mut request.edits)? {
            return Ok(&self.path);
        }
        self.finish_section(request)?;
        if section.awaits_hunks() {
            self.waiting = Some(section);
        } else {
            self.push(section, request)?;
        }
        Ok(&self.path)
    }

    /// Adds hunks that follow prose to the section above, whose numbering they share.
    fn extend_last(&mut self, section: &mut Section, edits: &mut [Edit]) -> Result<bool> {
        let Some(start) = self.starts.last().filter(|start| start.commit == self.commit) else {
            return Ok(false);
        };
        for edit in &mut edits[start.edit..] {
            match edit {
                Edit::Hunks { style: HunkStyle::Diff, hunks, .. }
                    if section.anchored.is_empty() =>
                {
                    self.shifts
                        .entry(key(&self.path).to_owned())
                        .or_default()
                        .include(&section.shift);
                    hunks.append(&mut section.hunks);
                    return Ok(true);
                }
                Edit::Create { content, .. } => {
                    let Some(added) = section.added_text()? else { return Ok(false) };
                    content.as_mut_vec().extend(added);
                    return Ok(true);
                }
                _ => {}
            }
        }
        Ok(false)
    }

    fn push(&mut self, mut section: Section, request: &mut Request) -> Result<()> {
        match self.shifts.get_mut(key(section.path())) {
            Some(earlier) if section.follows(earlier) => *earlier = section.shift.clone(),
            Some(earlier) => {
                renumber(&mut section, earlier)?;
                earlier.include(&section.shift);
            }
            None if section.has_one_side() => {}
            None => drop(self.shifts.insert(key(section.path()).to_owned(), section.shift.clone())),
        }
        self.starts.push(Start { commit: self.commit, edit: request.edits.len() });
        section.into_edits(&mut request.edits)
    }

    fn finish_section(&mut self, request: &mut Request) -> Result<()> {
        self.waiting.take().map_or(Ok(()), |section| self.push(section, request))
    }

    /// What follows describes the tree as the sections so far leave it.
    pub fn start_commit(&mut self, request: &mut Request) -> Result<()> {
        self.finish_section(request)?;
        self.shifts = HashMap::new();
        self.commit += 1;
        Ok(())
    }

    pub fn finish(&mut self, request: &mut Request) -> Result<()> {
        self.finish_section(request)?;
        self.put_in_working_order(&mut request.edits);
        Ok(())
    }

    /// Sorts each commit's edits.
    ///
    /// Git sorts by path, so a copy may follow a change to its source, and a file may come before
    /// the deletion that makes room for it.
    pub fn put_in_working_order(&self, edits: &mut Vec<Edit>) {
        if self.starts.is_empty() || !edits.iter().any(needs_ordering) {
            return;
        }
        let mut rest = std::mem::take(edits).into_iter();
        let ends = self.starts.iter().skip(1).map(|next| next.edit).chain([usize::MAX]);
        let sections = self.starts.iter().zip(ends).map(|(start, end)| {
            (start.commit, Vec::from_iter(rest.by_ref().take(end - start.edit)))
        });
        let mut sections = sections.peekable();
        while let Some((commit, first)) = sections.next() {
            let later = std::iter::from_fn(|| sections.next_if(|(next, _)| *next == commit));
            edits.extend(in_working_order(
                [first].into_iter().chain(later.map(|(_, edits)| edits)).collect(),
            ));
        }
    }
}
