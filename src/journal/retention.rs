//! Drops old content: past the size limit, or on request. Records are never dropped.

use std::collections::HashSet;
use std::io;

use jiff::SignedDuration;

use super::Journal;
use super::checkpoint::CHECKPOINT;
use super::content::{BLOCK, CONTENT, DESTROYED, VERSION, content_name, copy_names, copy_prefix};
use super::displaced::STAGED;
use super::git_record::details_names;
use super::query::Finished;
use super::record::{Entry, Piece};
use crate::pair::Pair;
use crate::path::TreePath;
use crate::sys::now;
use crate::sys::store::{Access, Listed};
use crate::{Outcome, Result};

/// A version that recovery saved for a person.
pub(super) const CONFLICT: &str = "conflict-";
const COPIES: [&str; 4] = [VERSION, DESTROYED, CONFLICT, STAGED];
const KEEP_DESTROYED: SignedDuration = SignedDuration::from_hours(14 * 24);

impl Journal<'_> {
    /// How many bytes are stored between two sweeps.
    pub(super) fn sweep_interval(&self) -> u64 {
        self.settings.content_limit / 8
    }

    /// Drops old content, once enough has been stored to make a look worthwhile. Gives warnings.
    ///
    /// The files that the operation `newest` displaced stay, as a late write may still reach them.
    pub fn sweep(&mut self, newest: Option<&str>) -> Result<Vec<String>> {
        let interval = self.sweep_interval();
        let is_due = |files: &&mut super::Files<'_>| files.index.summary.unswept > interval;
        let Some(files) = self.files.as_mut().filter(is_due).filter(|_| self.unfinished.is_empty())
        else {
            return Ok(Vec::new());
        };
        files.index.summary.unswept = 0;
        let listed = files.index.save(false).and_then(|()| self.content_files());
        let (mut displaced, listed): (Vec<_>, _) = listed
            .map_err(|error| self.failure(error))?
            .into_iter()
            .partition(|file| file.name.starts_with(STAGED));
        displaced.retain(|file| newest.is_none_or(|id| !file.name.contains(id)));
        let warnings = self.drop_displaced(&displaced).map_err(|error| self.failure(error))?;
        self.enforce_limit(listed).map(|()| warnings)
    }

    /// Removes the oldest of the `listed` files until the rest fit the size limit.
    fn enforce_limit(&mut self, mut listed: Vec<Listed>) -> Result<()> {
        let limit = self.settings.content_limit;
        let footprint = |file: &Listed| file.size.max(BLOCK as u64);
        let mut total: u64 = listed.iter().map(footprint).sum();
        if total <= limit {
            return Ok(());
        }
        let is_change =
            |found: &Finished| found.outcome == Outcome::Applied && found.record.is_a_change();
        let newest =
            self.newest_first().find(|found| found.as_ref().map_or(true, is_change)).transpose()?;
        let mut needed = self.files_of_newest_checkpoint();
        needed.extend(newest.iter().flat_map(|newest| self.files_needed_by(newest)));
        self.date_by_last_use(&mut listed);
        let is_recent = |file: &Listed| now().duration_since(file.modified) < KEEP_DESTROYED;
        let is_spared = |file: &Listed| {
            file.name.starts_with(CONFLICT) || (file.name.starts_with(DESTROYED) && is_recent(file))
        };
        // What is spared does not count, or one large deletion would leave no room for anything
        // else.
        total -= listed.iter().filter(|file| is_spared(file)).map(footprint).sum::<u64>();
        listed.retain(|file| !is_spared(file) && !needed.contains(&file.name));
        if total <= limit || listed.is_empty() {
            return Ok(());
        }
        listed.sort_by_key(|file| (file.modified, file.name.len(), file.name.clone()));
        // An empty journal stays empty, since reads alone must not make it mark the top.
        if self.end > 0 {
            self.append(Entry::Dropped { before: newest.map_or(self.end, |it| it.offset) })?;
        }
        for file in &listed {
            if total > limit {
                self.store.remove(&file.name).map_err(|error| self.failure(error))?;
                total -= footprint(file);
            }
        }
        Ok(())
    }

    fn content_files(&self) -> io::Result<Vec<Listed>> {
        let mut listed = self.store.list()?;
        listed.retain(|file| {
            COPIES.iter().chain(&[CONTENT, CHECKPOINT]).any(|kind| file.name.starts_with(kind))
        });
        Ok(listed)
    }

    /// The files that undoing an operation needs, also over later changes.
    fn files_needed_by(&self, operation: &Finished) -> HashSet<String> {
        let mut needed = HashSet::from(details_names(&operation.record.id));
        let details =
            operation.record.git.as_ref().and_then(|_| self.details(&operation.record.id));
        for (path, Pair { old: before, .. }) in details.iter().flat_map(|details| &details.files) {
            needed.extend(before.iter().flat_map(|state| copy_names(path, state.id.as_str())));
        }
        for file in &operation.record.files {
            let chain = self.chain(file).unwrap_or_default();
            for link in chain.iter().filter_map(|(record, path)| record.file(path)).chain([file]) {
                needed.insert(content_name(link.splices.file));
                let before = link.before.as_ref().filter(|_| link.parent.is_none());
                needed.extend(
                    before.iter().flat_map(|it| copy_names(link.old_path(), it.id.as_str())),
                );
            }
        }
        needed
    }

    /// Drops the content of `scope` and of everything below it. Gives the number of bytes.
    pub fn purge(&mut self, scope: &TreePath) -> Result<u64> {
        if self.store.names().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            return Ok(0);
        }
        let (mut paths, mut pieces) = (HashSet::from([scope.clone()]), Vec::new());
        for found in self.newest_first().take_while(|_| !scope.is_root()) {
            let record = found?.record;
            paths.extend(record.named.into_iter().filter(|path| path.is_inside(scope)));
            for file in record.files {
                // A file that was moved here had the same text under its old name.
                if [&file.path, file.old_path()]
                    .iter()
                    .any(|path| paths.contains(*path) || path.is_inside(scope))
                {
                    paths.extend(file.from.into_iter().chain([file.path]));
                    pieces.extend([file.splices, file.diff].into_iter().chain(file.copy));
                }
            }
        }
        self.append(Entry::Dropped { before: self.end })?;
        let prefixes: HashSet<String> =
            paths.iter().flat_map(|path| COPIES.map(|kind| copy_prefix(kind, path))).collect();
        let is_in_scope = |file: &Listed| {
            scope.is_root()
                || file.name.match_indices('-').any(|(at, _)| prefixes.contains(&file.name[..=at]))
        };
        let drop_all = || -> io::Result<u64> {
            let listed = self.content_files()?;
            // Of the whole root, the checkpoints' files go whole, like all others.
            let is_doomed = |path: &TreePath| paths.contains(path) || path.is_inside(scope);
            let saved =
                self.purge_checkpoints(if scope.is_root() { &[] } else { &listed }, is_doomed);
            let files = listed.into_iter().filter(is_in_scope);
            let removed = files.map(|file| self.store.remove(&file.name).map(|()| file.size));
            removed.chain(pieces.iter().map(|&piece| self.erase(piece))).chain([saved]).sum()
        };
        drop_all().map_err(|error| self.failure(error))
    }

    /// Overwrites a piece with zeros, after which its checksum no longer holds.
    fn erase(&self, piece: Piece) -> io::Result<u64> {
        let Some(mut bytes) = self.read_piece(piece) else { return Ok(0) };
        bytes.fill(0);
        let file = self.store.open(&content_name(piece.file), Access::Write)?;
        file.map_or(Ok(0), |file| file.write_at(piece.at, &bytes).map(|()| piece.len))
    }
}
