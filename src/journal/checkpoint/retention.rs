//! Which of the checkpoints' files a sweep or a purge drops.

use std::collections::{HashMap, HashSet};
use std::io;

use jiff::Timestamp;

use super::encoding::Layer;
use super::{MANIFEST, Place, STAMPS, find, holder, manifest_name};
use crate::journal::Journal;
use crate::path::TreePath;
use crate::sys::store::{Access, Listed};

fn manifest_numbers(listed: &[Listed]) -> impl Iterator<Item = u64> {
    listed.iter().filter_map(|file| file.name.strip_prefix(MANIFEST)?.parse().ok())
}

impl Journal<'_> {
    /// The files that the newest checkpoint needs.
    pub(in crate::journal) fn files_of_newest_checkpoint(&self) -> HashSet<String> {
        let newest = self.newest_manifest();
        let manifests = newest.numbers.into_iter().flatten().map(manifest_name);
        newest.manifest.versions().filter_map(|it| holder(&it)).chain(manifests).collect()
    }

    /// Dates each file by the newest checkpoint that needs it, so that dropping the oldest files
    /// does not break a later checkpoint that shares them.
    pub(in crate::journal) fn date_by_last_use(&self, listed: &mut [Listed]) {
        let mut families = HashMap::<u64, Vec<(Timestamp, u64)>>::new();
        for number in manifest_numbers(listed) {
            if let Some(Layer { time, base, .. }) = self.layer(number) {
                families.entry(base.unwrap_or(number)).or_default().push((time, number));
            }
        }
        let mut last_use = HashMap::<String, Timestamp>::new();
        let mut note = |name: String, time: Timestamp| {
            last_use.entry(name).and_modify(|last| *last = time.max(*last)).or_insert(time);
        };
        for (base, mut members) in families {
            let Some(Layer { manifest: whole, .. }) = self.layer(base) else { continue };
            let held = whole.all().filter_map(|(folder, item)| {
                Some((folder, item.name.as_str(), holder(&item.node.file()?)?))
            });
            // What the base holds is last used by the newest member that does not replace it.
            let mut undated = Vec::from_iter(held);
            members.sort_unstable();
            for (time, number) in members.into_iter().rev() {
                let Some(Layer { manifest: own, .. }) = self.layer(number) else { continue };
                own.versions().filter_map(|it| holder(&it)).for_each(|name| note(name, time));
                [number, base].into_iter().for_each(|it| note(manifest_name(it), time));
                let inherited = undated
                    .extract_if(.., |(folder, name, _)| find(own.items(folder), name).is_none());
                inherited.for_each(|(_, _, name)| note(name, time));
            }
        }
        for file in listed {
            file.modified = last_use.get(&file.name).copied().unwrap_or(file.modified);
        }
    }

    /// Drops what any checkpoint holds of the paths that are `doomed`. Gives the number of bytes.
    pub(in crate::journal) fn purge_checkpoints(
        &self,
        listed: &[Listed],
        doomed: impl Fn(&TreePath) -> bool,
    ) -> io::Result<u64> {
        // The next checkpoint must not count on any of it.
        if self.store.open(STAMPS, Access::Read)?.is_some() {
            self.store.remove(STAMPS)?;
        }
        let (mut dropped, mut total) = (HashSet::new(), 0);
        for Layer { manifest, .. } in manifest_numbers(listed).filter_map(|it| self.layer(it)) {
            for (folder, item) in manifest.all() {
                let is_doomed = || folder.join(&item.name).is_ok_and(|path| doomed(&path));
                let Some(version) = item.node.file() else { continue };
                let Some(name) = holder(&version).filter(|_| is_doomed()) else { continue };
                let Some(file) = self.store.open(&name, Access::Write)? else { continue };
                match version.place {
                    Place::Pack { at, .. } if dropped.insert((name.clone(), at)) => {
                        let len = version.size.min(file.size()?.saturating_sub(at.into()));
                        file.write_at(at.into(), &vec![0; len as usize])?;
                    }
                    Place::Pack { .. } => continue,
                    _ => self.store.remove(&name)?,
                }
                total += version.size;
            }
        }
        Ok(total)
    }
}
