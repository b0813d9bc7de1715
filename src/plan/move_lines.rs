//! The `move_lines` operation, as far as it concerns two files.

use super::planner::Planner;
use super::resolve::LastLink;
use crate::Result;
use crate::edit::{Report, move_lines, terminated};
use crate::path::TreePath;
use crate::text::lines::Lines;

impl Planner<'_> {
    pub(super) fn move_lines(
        &mut self,
        path: &str,
        range: [usize; 2],
        to: Option<&str>,
        before: usize,
    ) -> Result<Vec<(TreePath, Report)>> {
        let source = self.overlay.resolve_existing(path, LastLink::Follow)?;
        let to = to.unwrap_or(path);
        let mut destination = self.overlay.resolve(to, LastLink::Follow)?;
        if destination.path == source.path {
            let report = self.change(&source, |draft, options| {
                move_lines::within(&mut draft.document, options, range, before)
            })?;
            return Ok(vec![(source.path, report)]);
        }
        let is_new = destination.kind.is_none() && before == 1;
        if !is_new {
            destination = self.overlay.resolve_existing(to, LastLink::Follow)?;
        }
        destination.check_can_hold(&source)?;
        let (lines, cut) = self.change(&source, |draft, options| {
            move_lines::cut(&mut draft.document, options, range)
        })?;
        if is_new {
            self.made_by_moves.insert(destination.path.clone());
            self.add_file(destination, &terminated(Lines::at_lf(&lines), b"", true))?;
            return Ok(vec![(source.path, cut)]);
        }
        // As the request found it, a new file has only one place, where moves follow one another.
        let before = Some(before)
            .filter(|&line| line != 1 || !self.made_by_moves.contains(&destination.path));
        let pasted = self.change(&destination, |draft, options| {
            move_lines::paste(&mut draft.document, options, before, &lines)
        })?;
        Ok(vec![(source.path, cut), (destination.path, pasted)])
    }
}
