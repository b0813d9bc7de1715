//! Checkpoints: takes one, and tells how the files differ from one.

mod capture;
mod compare;
#[cfg(not(feature = "git"))]
mod no_git;
mod run;
mod scan;

use std::collections::BTreeMap;

#[cfg(not(feature = "git"))]
use no_git::{Objects, Tracked};

use super::Journaled;
use crate::Advice::{ReadTheLog, TargetABranch};
use crate::error::refuse;
#[cfg(feature = "git")]
use crate::git::{Objects, Tracked};
use crate::journal::Journal;
use crate::journal::checkpoint::{Manifest, Node, Omission, Place, Version, Writer};
use crate::monitor::Monitor;
use crate::path::{TreePath, some_of};
use crate::sys::threads::join;
use crate::tree::Blob;
use crate::{Checkpoint, OperationKind, Reason, Result, ToolError};
use scan::Scan;

impl Journaled {
    pub fn checkpoint(&self, label: Option<&str>, monitor: &Monitor) -> Result<Checkpoint> {
        if self.is_bare {
            refuse!(Protected, "this is a bare repository, which has no files; {TargetABranch}");
        }
        let mut guard = self.write_guard(monitor)?;
        let record = self.settings.record(OperationKind::Checkpoint, label);
        let (newest, tracked) = join(|| guard.journal.newest_manifest(), || self.tracked());
        let (id, head) = (record.id.clone(), tracked.as_ref().and_then(Tracked::head));
        // Git may prune what `HEAD` no longer has, and what it now has need not be kept here.
        let previous = guard.journal.reusable_manifest(newest, |then, version| {
            let is_committed = || tracked.as_ref().is_some_and(|it| it.is_committed(&version.id));
            then != head.as_deref() && (version.place == Place::Git) != is_committed()
        });
        let mut writer = Writer::new(&mut guard.journal, &previous)?;
        let scan = self.scan(tracked.as_ref(), &previous.manifest, monitor);
        let manifest = scan.capture(Some(&mut writer))?;
        writer.finish(&manifest, head, record)?;
        let mut warnings = self.omissions(&[&manifest], |_| true);
        warnings.extend(guard.sweep(&id));
        Ok(Checkpoint { id, files: manifest.versions().count(), warnings })
    }

    /// Whether a checkpoint has this id. A journal that cannot be read has none.
    pub fn has_checkpoint(&self, id: &str) -> bool {
        let record = self.journal().and_then(|journal| journal.by_id(id));
        record.is_ok_and(|record| record.is_some_and(|it| it.checkpoint.is_some()))
    }

    fn tracked(&self) -> Option<Tracked> {
        #[cfg(feature = "git")]
        return Tracked::read(&self.layout().filter(|it| it.git_folder.is_some())?.top);
        #[cfg(not(feature = "git"))]
        None
    }

    fn scan<'a>(
        &'a self,
        tracked: Option<&'a Tracked>,
        previous: &'a Manifest,
        monitor: &'a Monitor,
    ) -> Scan<'a> {
        let start = crate::sys::now().as_nanosecond();
        Scan { backend: self, tracked, monitor, previous, followed: None, start }
    }

    /// The files as they are now, with those of `then` even if they have become ignored.
    fn present(
        &self,
        then: &Manifest,
        journal: &Journal<'_>,
        tracked: Option<&Tracked>,
        monitor: &Monitor,
    ) -> Result<Manifest> {
        let newest = journal.newest_manifest();
        Scan { followed: Some(then), ..self.scan(tracked, &newest.manifest, monitor) }.capture(None)
    }

    /// Says what `manifests` leave out among the paths from the root that are `wanted`.
    fn omissions(
        &self,
        manifests: &[&Manifest],
        wanted: impl Fn(&TreePath) -> bool,
    ) -> Vec<String> {
        let mut paths = BTreeMap::new();
        for (folder, item) in manifests.iter().flat_map(|manifest| manifest.all()) {
            if let Node::LeftOut(why) = item.node
                && why != Omission::Ignored
                && let Some(path) = folder.join(&item.name).ok()
                && let Some(path) = path.below(self.storage.root()).filter(&wanted)
            {
                let is_denied = self.policy.check(&path).is_err();
                paths.entry(path).or_insert(if is_denied { Omission::Denied } else { why });
            }
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        paths.into_iter().for_each(|(path, why)| groups.entry(why).or_default().push(path));
        groups.into_iter().map(|(why, paths)| warning(why, &paths)).collect()
    }
}

fn warning(why: Omission, paths: &[TreePath]) -> String {
    let why = match why {
        Omission::Denied => return format!("left out: {} that the host denies", paths.len()),
        Omission::Ignored => "ignored".to_owned(),
        Omission::Repository => "in a nested repository".to_owned(),
        Omission::Unreadable => "cannot be read as a file".to_owned(),
        Omission::TooLarge => format!("over {} MiB", capture::MAX_FILE >> 20),
        Omission::NoRoom => "no room within half the history's size limit".to_owned(),
    };
    format!("left out ({why}): {}", some_of(paths))
}

/// A checkpoint that was read back, with the means to read its files.
struct Opened<'a> {
    id: &'a str,
    manifest: Manifest,
    head: Option<String>,
    journal: &'a Journal<'a>,
    objects: Option<Objects<'a>>,
}

impl<'a> Opened<'a> {
    fn new(id: &'a str, journal: &'a Journal<'a>, tracked: Option<&'a Tracked>) -> Result<Self> {
        let Some(record) = journal.by_id(id)?.and_then(|record| record.checkpoint.clone()) else {
            refuse!(NoOperation, "no checkpoint here has the id {id}; {ReadTheLog}");
        };
        let Some(stored) = journal.manifest(record.manifest) else {
            let message = format!("checkpoint {id} was dropped from the history");
            return Err(ToolError::new(Reason::Expired, message).with_operation(id));
        };
        let objects = tracked.map(Tracked::objects);
        Ok(Self { id, manifest: stored.manifest, head: record.head, journal, objects })
    }

    /// The content of one of its files, which an error calls `path`.
    fn read(&self, path: &TreePath, version: &Version) -> Result<Blob> {
        let is_it = |bytes: &Vec<u8>| version.id.file_id().is_of(bytes);
        // An empty file is stored nowhere.
        let stored = self.journal.stored_version(version)?.or(Some(Vec::new())).filter(is_it);
        let in_git = || self.objects.as_ref()?.blob(&version.id).filter(is_it);
        let Some(bytes) = stored.or_else(in_git) else {
            let cause = match version.place {
                Place::Git => "is no longer among git's objects",
                _ => "was dropped from the history",
            };
            let message = format!("its content at checkpoint {} {cause}", self.id);
            return Err(ToolError::new(Reason::Expired, message)
                .about(path)
                .with_operation(self.id));
        };
        Ok(Blob::new(bytes.into(), version.mode))
    }
}
