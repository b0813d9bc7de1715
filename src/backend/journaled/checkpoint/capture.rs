//! Completes a scan: learns what each changed file holds, from git's index or by reading it.

use super::scan::{Scan, Unknown, unread};
use crate::journal::checkpoint::{Digest, Manifest, Node, Omission, Place, Version, Writer};
use crate::sys::threads::in_parallel;
use crate::tree::Blob;
use crate::{FileId, Result};

/// A larger file is left out, unless git holds it.
pub(super) const MAX_FILE: u64 = 32 << 20;
/// About how many bytes are in memory at once.
const BATCH: u64 = 32 << 20;

impl Scan<'_> {
    /// The files as they are now. With a `writer`, what git does not hold is stored.
    pub fn capture(&self, mut writer: Option<&mut Writer<'_, '_>>) -> Result<Manifest> {
        let (mut manifest, unknown) = self.walk()?;
        let mut to_read = self.ask_git(&unknown, &mut manifest)?;
        // Small files first, so that the largest are the ones that find no room.
        to_read.sort_by_key(|(file, _)| file.stamp.size);
        let is_stored = |it: &Version| it.place != Place::Git;
        let stored: u64 = manifest.versions().filter(is_stored).map(|it| it.size).sum();
        // With half the limit, two checkpoints fit even if they share nothing.
        let mut room = match writer {
            Some(_) => (self.backend.settings.history_bytes / 2).saturating_sub(stored),
            None => u64::MAX,
        };
        let objects = self.tracked.map(|tracked| tracked.objects());
        let (root, mut to_read) = (manifest.root.clone(), to_read.into_iter().peekable());
        while to_read.peek().is_some() {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while let Some((file, may_be_committed)) = to_read.next_if(|_| bytes < BATCH) {
                match omission(file.stamp.size, room).filter(|_| !may_be_committed) {
                    Some(why) => manifest.set(&root.then(&file.path), Node::LeftOut(why), 0),
                    None => {
                        bytes += file.stamp.size;
                        batch.push(file);
                    }
                }
            }
            for (file, read) in batch.iter().zip(self.read_all(&batch)?) {
                let path = root.then(&file.path);
                let (blob, mut version) = match read {
                    Ok(read) => read,
                    Err(error) => {
                        manifest.set(&path, unread(error)?, 0);
                        continue;
                    }
                };
                if version.size > 0 && objects.as_ref().is_some_and(|it| it.holds(&version.id)) {
                    version.place = Place::Git;
                } else if let Some(why) = omission(version.size, room) {
                    manifest.set(&path, Node::LeftOut(why), 0);
                    continue;
                } else if let Some(writer) = writer.as_mut().filter(|_| version.size > 0) {
                    version.place = writer.store(&version, &blob.bytes)?;
                    room -= version.size;
                }
                manifest.set(&path, Node::File(version), self.hash(blob.stamp, blob.mode));
            }
        }
        Ok(manifest)
    }

    /// Fills in the files that git's index vouches for. Gives the others, each with whether `HEAD`
    /// may hold it all the same.
    fn ask_git<'u>(
        &self,
        unknown: &'u [Unknown],
        manifest: &mut Manifest,
    ) -> Result<Vec<(&'u Unknown, bool)>> {
        let Some(tracked) = self.tracked.filter(|_| !unknown.is_empty()) else {
            return Ok(unknown.iter().map(|file| (file, false)).collect());
        };
        let candidates = in_parallel(unknown, |part| {
            let mut objects = tracked.objects();
            let ask = |file: &Unknown| {
                let path = manifest.root.then(&file.path);
                (objects.candidate(&path, file.stamp), path)
            };
            Ok(part.iter().map(ask).collect())
        })?;
        let mut rest = Vec::new();
        for (file, (candidate, path)) in unknown.iter().zip(candidates) {
            let Unknown { mode, stamp, .. } = *file;
            match candidate {
                Some((id, true)) => {
                    let place = if stamp.size == 0 { Place::Nowhere } else { Place::Git };
                    let version = Version { id, size: stamp.size, mode, place };
                    manifest.set(&path, Node::File(version), self.hash(stamp, mode));
                }
                _ => rest.push((file, candidate.is_some())),
            }
        }
        Ok(rest)
    }

    fn read_all(&self, files: &[&Unknown]) -> Result<Vec<Result<(Blob, Version)>>> {
        let (storage, limits) = (&self.backend.storage, &self.backend.policy.limits);
        let read = |file: &Unknown| {
            let blob = storage.read(&file.path, limits)?;
            let id = Digest::of(&FileId::of(storage.hash_kind(), &blob.bytes));
            let (size, mode) = (blob.bytes.len() as u64, blob.mode);
            Ok((blob, Version { id, size, mode, place: Place::Nowhere }))
        };
        in_parallel(files, |part| {
            part.iter().map(|file| self.monitor.check().map(|()| read(file))).collect()
        })
    }
}

/// Why a file of this size cannot be stored, if it cannot.
fn omission(size: u64, room: u64) -> Option<Omission> {
    (size > MAX_FILE).then_some(Omission::TooLarge).or((size > room).then_some(Omission::NoRoom))
}
