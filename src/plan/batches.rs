//! Decides when a run of `replace` edits of one file is tried as a batch, and how long a one.

use super::planner::Planner;
use super::resolve::LastLink;
use crate::Edit;
use crate::edit::{Report, batch};
use crate::path::TreePath;

/// Fewer edits are quicker one by one.
const SHORTEST: usize = 16;

#[derive(Default)]
pub(super) struct Batches {
    /// The results of the edits that the last batch has applied, and whose turn is still to come.
    done: std::vec::IntoIter<(TreePath, Report)>,
    /// How many edits the last batch took. The next tries a fixed multiple, so that the work
    /// spent on edits that it cannot take stays in proportion.
    last: usize,
    /// After batches that took little: how many edits go one by one, and how many are left.
    pause: [usize; 2],
}

impl Batches {
    /// The result of the first of `edits`, if a batch has applied it.
    pub fn next(
        &mut self,
        planner: &mut Planner<'_>,
        edits: &[Edit],
    ) -> Option<(TreePath, Report)> {
        if let Some(done) = self.done.next() {
            return Some(done);
        } else if let Some(left) = self.pause[1].checked_sub(1) {
            self.pause[1] = left;
            return None;
        }
        let path = edits.get(..SHORTEST)?[0].path();
        let run = edits.iter().map_while(|edit| match edit {
            Edit::Replace(edit) if edit.path == path && batch::is_plain(edit) => Some(edit),
            _ => None,
        });
        let run: Vec<_> = run.take(32 * self.last.max(SHORTEST)).collect();
        let resolve = || planner.overlay.resolve_existing(path, LastLink::Follow).ok();
        let resolved = (run.len() >= SHORTEST).then(resolve)??;
        let applied = planner.change(&resolved, |draft, options| {
            Ok(batch::apply(&mut draft.document, options, &run))
        });
        let reports = applied.ok()?;
        self.last = reports.len();
        self.pause = [if self.last < SHORTEST { (2 * self.pause[0]).clamp(1, 1024) } else { 0 }; 2];
        let done = reports.into_iter().map(|report| (resolved.path.clone(), report));
        self.done = done.collect::<Vec<_>>().into_iter();
        self.done.next()
    }
}
