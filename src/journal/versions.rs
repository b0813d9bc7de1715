//! Earlier versions of a file, from whole copies and short chains of splices.

use std::rc::Rc;

use super::Journal;
use super::content::{BLOCK, DESTROYED, VERSION, copy_name, copy_names, decode_splices};
use super::index::Name;
use super::record::{FileRecord, Record, State};
use crate::id::HashKind;
use crate::path::TreePath;
use crate::text::splice::{self, Splice};
use crate::{FileId, Result};

/// How many bytes may be rebuilt to find a version that the index has lost.
const SEARCH_BUDGET: u64 = 256 << 20;

impl Journal<'_> {
    /// The version of `path` whose id starts with `prefix`, if it can still be had.
    pub fn version(&self, path: &TreePath, prefix: &str, kind: HashKind) -> Option<Vec<u8>> {
        let prefix = prefix.to_ascii_lowercase();
        let is_it = |bytes: &Vec<u8>| FileId::of(kind, bytes).has_prefix(&prefix);
        let rebuilt = || {
            let record = self.find(Name::Version(path, &prefix)).ok()??;
            let is_found = |file: &&FileRecord| file.copy.is_some() && file.old_path() == path;
            let has_id =
                |state: &Option<State>| state.as_ref().is_some_and(|it| it.id.has_prefix(&prefix));
            let indexed = match record.file(path) {
                Some(file) if has_id(&file.after) => self.after(file),
                // Only a moved file has to be searched for.
                own => own
                    .into_iter()
                    .chain(&record.files)
                    .find(is_found)
                    .and_then(|it| self.before(it)),
            };
            // A newer version whose id starts alike has taken this one's place in the index.
            indexed
                .filter(is_it)
                .or_else(|| self.earlier_versions(path.clone(), SEARCH_BUDGET).find(is_it))
        };
        let by_prefix = || {
            let names =
                self.names.get_or_init(|| self.store.names().into_iter().flatten().collect());
            let starting = |start: String| {
                names.range(start.clone()..).take_while(move |name| name.starts_with(&start))
            };
            let starts = [DESTROYED, VERSION].map(|kind| copy_name(kind, path, &prefix));
            starts
                .into_iter()
                .flat_map(starting)
                .filter_map(|name| self.read_file(name))
                .find(is_it)
        };
        self.copies(path, &prefix).find(is_it).or_else(rebuilt).or_else(by_prefix)
    }

    /// The files that may hold the version `id` of `path`. Each must be checked against it.
    fn copies(&self, path: &TreePath, id: &str) -> impl Iterator<Item = Vec<u8>> {
        copy_names(path, id).filter_map(|name| self.read_file(&name))
    }

    /// The file as the operation found it.
    pub fn before(&self, file: &FileRecord) -> Option<Vec<u8>> {
        let chain = self.chain(file)?;
        let (root, root_path) =
            chain.last().map_or(Some((file, file.old_path())), |(record, path)| {
                record.file(path).map(|root| (root, root.old_path()))
            })?;
        let mut bytes = root.before.as_ref().map_or(Some(Vec::new()), |before| {
            let inline = root.copy.and_then(|piece| self.read_piece(piece));
            let is_it = |bytes: &Vec<u8>| before.id.is_of(bytes);
            inline.or_else(|| self.copies(root_path, before.id.as_str()).find(is_it))
        })?;
        for (record, path) in chain.iter().rev() {
            bytes = splice::apply(&bytes, &self.splices(record.file(path)?, false, bytes.len())?);
        }
        let is_checked = chain.is_empty() && root.copy.is_none();
        file.before.as_ref().is_none_or(|it| is_checked || it.id.is_of(&bytes)).then_some(bytes)
    }

    /// The file as the operation left it.
    pub fn after(&self, file: &FileRecord) -> Option<Vec<u8>> {
        let (after, before) = (file.after.as_ref()?, self.before(file)?);
        Some(splice::apply(&before, &self.splices(file, false, before.len())?))
            .filter(|bytes| after.id.is_of(bytes))
    }

    /// The operation's change to a text of `len` bytes, or the change that takes it back.
    pub fn splices(&self, file: &FileRecord, backwards: bool, len: usize) -> Option<Vec<Splice>> {
        decode_splices(&self.read_piece(file.splices)?, backwards, len)
    }

    /// The records that lead back from `file` to a whole copy, each with the file's path in it.
    pub(super) fn chain(&self, file: &FileRecord) -> Option<Vec<(Rc<Record>, TreePath)>> {
        let mut chain = Vec::new();
        let (mut parent, mut path, mut limit) = (file.parent, file.old_path().clone(), u64::MAX);
        while let Some(offset) = parent {
            let record = self.record_at(offset).ok().filter(|_| offset < limit)?;
            let result = record.file(&path)?;
            let older_path = result.old_path().clone();
            (parent, limit) = (result.parent, offset);
            chain.push((record, std::mem::replace(&mut path, older_path)));
        }
        Some(chain)
    }

    /// The versions that operations found at `path` or left there, newest first, up to `budget`
    /// bytes.
    pub fn earlier_versions(
        &self,
        path: TreePath,
        mut budget: u64,
    ) -> impl Iterator<Item = Vec<u8>> {
        let newest = self.offset_of(Name::Path(&path)).ok().flatten();
        let read = |offset: Option<u64>, path: &TreePath| {
            Some((offset?, self.record_at(offset?).ok()?.file(path)?.clone()))
        };
        let files = std::iter::successors(read(newest, &path), move |(offset, file)| {
            read(file.previous.filter(|previous| previous < offset), file.old_path())
        });
        let mut last_id = None;
        let states = files.flat_map(|(_, file)| [(file.clone(), true), (file, false)]).filter_map(
            move |(file, is_after)| {
                let state = if is_after { file.after.clone() } else { file.before.clone() }?;
                (last_id.replace(state.id.clone()) != Some(state.id))
                    .then_some((file, is_after, state.size))
            },
        );
        let affordable = states.map_while(move |(file, is_after, size)| {
            budget = budget
                .checked_sub(size.saturating_mul(u64::from(file.depth) + 1).max(64 * 1024))?;
            Some(if is_after { self.after(&file) } else { self.before(&file) })
        });
        affordable.flatten()
    }

    /// Keeps a version that a caller has seen, and may name as its `base`. Says whether it is new.
    ///
    /// It needs no lock: whoever writes this name writes the same bytes, and readers check them.
    pub fn remember(&mut self, path: &TreePath, id: &FileId, bytes: &[u8]) -> Result<bool> {
        let name = copy_name(VERSION, path, id.as_str());
        let mut keep = || {
            if self.has_copy(&name, bytes.len())? {
                return Ok(false);
            }
            self.store.make_for_reading()?;
            self.write_file(&name, bytes).map(|()| true)
        };
        keep().map_err(|error| self.failure(error))
    }

    /// Counts a version that was remembered without the lock towards the next sweep.
    pub fn count_remembered(&mut self, size: usize) -> Result<()> {
        self.files_to_write().map(drop).map_err(|fault| self.failure(fault))?;
        self.count_stored(size.max(BLOCK));
        let saved = self.files.iter().try_for_each(|files| files.index.save(false));
        saved.map_err(|error| self.failure(error))
    }

    /// Saves a version for a person to look at, and says where. It stays until it is purged.
    #[cfg(feature = "fs")]
    pub fn keep_for_conflict(
        &mut self,
        path: &TreePath,
        label: &str,
        bytes: &[u8],
    ) -> Result<String> {
        let name = super::content::copy_prefix(super::retention::CONFLICT, path) + label;
        self.write_file(&name, bytes).map_err(|error| self.failure(error))?;
        Ok(self.store.describe(&name))
    }
}
