//! Settles, by looking at the files, what the reader of a reply had to leave open.

use super::planner::Planner;
use super::resolve::LastLink;
use crate::request::Evidence;
use crate::text::lines::Lines;
use crate::tree::Kind;
use crate::{Edit, Result};

impl Planner<'_> {
    /// Takes over the reader's warnings, and checks the readings that it had to guess.
    pub(super) fn take_notes(&mut self) -> Result<()> {
        let notes = &self.request.notes;
        self.overlay.has_literal_names = self.request.force.name || notes.has_literal_names;
        self.warnings.extend_from_slice(&notes.warnings);
        self.overlay.prefixed.extend(notes.prefixed.iter().cloned());
        // A file that the request itself makes is meant by its whole name.
        for edit in &self.request.edits {
            if let Edit::Create { path, .. }
            | Edit::Move { to: path, .. }
            | Edit::Copy { to: path, .. } = edit
            {
                self.overlay.prefixed.remove(path);
            }
        }
        match notes.doubts.iter().find(|doubt| self.holds(&doubt.evidence).unwrap_or(false)) {
            Some(doubt) => Err(doubt.refusal.clone()),
            None => Ok(()),
        }
    }

    /// Looks for `evidence` in the files as the request found them.
    fn holds(&mut self, evidence: &Evidence) -> Result<bool> {
        let path = match evidence {
            Evidence::File { path, .. } | Evidence::Line { path, .. } => path,
            Evidence::StartIn { folder, path } => return self.could_start_in(folder, path),
        };
        let file = self.overlay.resolve(path, LastLink::Follow)?;
        Ok(match evidence {
            _ if file.kind != Some(Kind::File) => false,
            Evidence::File { besides: Some(own), .. } => {
                self.overlay.resolve(own, LastLink::Follow)?.path != file.path
            }
            Evidence::Line { text, .. } => {
                let found = self.overlay.slot(&file.path)?.found.as_ref();
                found.is_some_and(|it| Lines::of_file(&it.bytes).iter().any(|l| l.body() == text))
            }
            _ => true,
        })
    }

    fn could_start_in(&mut self, folder: &str, path: &str) -> Result<bool> {
        let mut exists = |path: &str| {
            self.overlay.resolve(path, LastLink::Follow).map(|found| found.kind.is_some())
        };
        let first = path.split('/').next().unwrap_or(path);
        Ok(exists(&format!("{folder}/{path}"))?
            || (exists(folder)?
                && !exists(path)?
                && (exists(&format!("{folder}/{first}"))? || !exists(first)?)))
    }
}
