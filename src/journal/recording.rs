//! Stores what undoing a plan will need, and completes its record.

use std::io;

use super::Journal;
use super::content::{DESTROYED, VERSION, content_name, copy_name, encode_splices};
use super::index::Name;
use super::record::{Entry, FileRecord, Piece, Record, State};
use crate::path::TreePath;
use crate::sys::store::StateFile;
use crate::{PlannedFile, Result};

/// After this many operations on a file, a whole version is kept again, which bounds a rebuild.
const MAX_DEPTH: u32 = 32;
/// A copy of up to this size goes with the splices, since making a file costs more than its bytes.
const MAX_INLINE_COPY: usize = 16 << 10;

/// How a file's old bytes can be had again.
enum Kept {
    /// They are in a file of their own, or there are none.
    Apart,
    /// They are still to be stored.
    Inline,
    /// They are the result of the record at this offset, so many steps from a copy.
    After(u64, u32),
}

impl Journal<'_> {
    /// Appends `record` as ready, with `files`, whose paths start at `root` of the work tree.
    pub fn append_ready(
        &mut self,
        record: Record,
        files: &[PlannedFile],
        root: &TreePath,
    ) -> Result<()> {
        let files = self.store_undo_data(files, root)?;
        self.append(Entry::Ready(Record { files, ..record }))
    }

    /// Stores what undoing `files` needs, and gives their part of the record.
    pub fn store_undo_data(
        &mut self,
        files: &[PlannedFile],
        root: &TreePath,
    ) -> Result<Vec<FileRecord>> {
        let (number, content, start) = self.content_file().map_err(|error| self.failure(error))?;
        let (mut bytes, mut records) = (Vec::new(), Vec::with_capacity(files.len()));
        for file in files {
            let mut piece = |write: &dyn Fn(&mut Vec<u8>)| {
                let from = bytes.len();
                write(&mut bytes);
                Piece {
                    file: number,
                    at: start + from as u64,
                    len: (bytes.len() - from) as u64,
                    crc: crc32fast::hash(&bytes[from..]),
                }
            };
            let splices = piece(&|out| {
                encode_splices(
                    file.old(),
                    if file.mode.is_some() { &file.splices } else { &[] },
                    out,
                )
            });
            let diff = piece(&|out| out.extend_from_slice(file.diff().as_bytes()));
            let (path, from) =
                (root.then(&file.path), file.from.as_ref().map(|from| root.then(from)));
            let old_path = from.as_ref().unwrap_or(&path);
            let (copy, parent, depth) = match self.keep_old_version(file, old_path)? {
                Kept::Apart => (None, None, 0),
                Kept::Inline => (Some(piece(&|out| out.extend_from_slice(file.old()))), None, 0),
                Kept::After(parent, depth) => (None, Some(parent), depth),
            };
            let previous = self.offset_of(Name::Path(old_path))?;
            let summary = file.summary();
            let state = |id: Option<_>, size: usize, mode: Option<_>| {
                Some(State { id: id?, size: size as u64, mode: mode? })
            };
            records.push(FileRecord {
                before: state(
                    summary.before,
                    file.old().len(),
                    file.before.as_ref().map(|blob| blob.mode),
                ),
                after: state(summary.after, file.len(), file.mode),
                added: summary.added,
                removed: summary.removed,
                sensitive: file.is_sensitive,
                path,
                from,
                splices,
                diff,
                copy,
                parent,
                depth,
                previous,
            });
        }
        self.store_content(&*content, start, &bytes).map(|()| records)
    }

    /// Appends an operation that writes no file, as its `files` were changed by another program.
    ///
    /// It has no `begin`, and stands from its `ready` on, so that recovery never takes it back.
    pub fn append_observed(
        &mut self,
        record: Record,
        files: &[PlannedFile],
        root: &TreePath,
    ) -> Result<()> {
        self.append_ready(record, files, root)?;
        // What cannot be appended now, the next command will.
        let _ = self.finish_observed();
        Ok(())
    }

    /// Ends the unfinished operation if it is such a one, and says whether it was.
    pub fn finish_observed(&mut self) -> Result<bool> {
        use crate::OperationKind::{Checkpoint, Run};
        let is_observed = |entry: &Entry| matches!(entry, Entry::Ready(it) if matches!(it.kind(), Checkpoint | Run));
        if !self.unfinished().next().is_some_and(is_observed) {
            return Ok(false);
        }
        if self.unfinished.len() == 1 {
            self.append(Entry::End { applied: true })?;
        }
        self.append(Entry::Clean).map(|()| true)
    }

    /// Appends `intent`, with its steps in a content file, since the journal never shrinks.
    #[cfg(feature = "fs")]
    pub fn begin(&mut self, intent: &super::record::Intent) -> Result<()> {
        use super::record::Intent;
        if intent.steps.is_empty() {
            return self.append(Entry::Begin(intent.clone()));
        }
        let (file, content, at) = self.content_file().map_err(|error| self.failure(error))?;
        let json =
            serde_json::to_vec(&intent.steps).map_err(|e| self.failure(io::Error::from(e)))?;
        self.store_content(&*content, at, &json)?;
        let steps_at =
            Some(Piece { file, at, len: json.len() as u64, crc: crc32fast::hash(&json) });
        let Intent { root, prune, git, .. } = intent;
        let (root, prune, git) = (root.clone(), prune.clone(), git.clone());
        self.append(Entry::Begin(Intent { root, steps: Vec::new(), prune, steps_at, git }))
    }

    /// The intent of the unfinished operation, with its steps.
    #[cfg(feature = "fs")]
    pub fn intent(&self) -> Result<super::record::Intent> {
        let too_new = || super::needs_upgrade("recover it, as it was interrupted");
        let mut intent = super::record::Intent::default();
        for entry in self.unfinished() {
            match entry {
                Entry::Begin(later) => intent = later.clone(),
                Entry::Unknown { .. } => return Err(too_new()),
                Entry::Ready(record) if record.kind() == crate::OperationKind::Other => {
                    return Err(too_new());
                }
                _ => {}
            }
        }
        // Steps that a power cut took leave recovery with the record, by which it reports the rest.
        if let Some(json) = intent.steps_at.and_then(|piece| self.read_piece(piece)) {
            intent.steps = serde_json::from_slice(&json).map_err(|_| too_new())?;
        }
        Ok(intent)
    }

    fn store_content(&mut self, content: &dyn StateFile, start: u64, bytes: &[u8]) -> Result<()> {
        self.count_stored(bytes.len());
        let sync = || {
            if self.settings.sync {
                content.sync().and_then(|()| self.store.sync())
            } else {
                Ok(())
            }
        };
        content.write_at(start, bytes).and_then(|()| sync()).map_err(|error| self.failure(error))
    }

    /// The number of the content file to add to, that file, and its size.
    fn content_file(&self) -> io::Result<(u64, Box<dyn StateFile>, u64)> {
        let mut number = self.files.as_ref().map_or(0, |files| files.index.summary.content_file);
        loop {
            let file = self.store.create(&content_name(number))?;
            let size = file.size()?;
            // Small enough that dropping one whole is a small step.
            if size <= self.settings.content_limit / 32 {
                return Ok((number, file, size));
            }
            number = number.wrapping_add(1);
        }
    }

    fn keep_old_version(&mut self, file: &PlannedFile, path: &TreePath) -> Result<Kept> {
        let Some(id) = file.old_id() else { return Ok(Kept::Apart) };
        let is_destroyed = file.mode.is_none();
        if !is_destroyed {
            let intact_from =
                self.files.as_ref().map_or(0, |files| files.index.summary.dropped_before);
            let offset = self
                .offset_of(Name::Version(path, id.as_str()))?
                .filter(|&offset| offset >= intact_from);
            // A damaged record is only a reason to make a copy.
            let parent = offset.and_then(|offset| self.record_at(offset).ok());
            let result = parent.as_ref().and_then(|parent| parent.file(path));
            let result =
                result.filter(|result| result.after.as_ref().is_some_and(|after| after.id == *id));
            if let Some((offset, result)) = offset.zip(result).filter(|(_, r)| r.depth < MAX_DEPTH)
            {
                return Ok(Kept::After(offset, result.depth + 1));
            } else if file.old().len() <= MAX_INLINE_COPY {
                return Ok(Kept::Inline);
            }
        }
        let name = copy_name(if is_destroyed { DESTROYED } else { VERSION }, path, id.as_str());
        if is_destroyed || !self.has_copy(&name, file.old().len()).map_err(|e| self.failure(e))? {
            self.write_file(&name, file.old()).map_err(|error| self.failure(error))?;
        }
        Ok(Kept::Apart)
    }
}
