//! Walks the root on all cores, and finds the files whose stamps do not prove them unchanged.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::Tracked;
use crate::backend::journaled::{Journaled, Sighted};
use crate::journal::checkpoint::{Item, Manifest, Node, Omission, find};
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::plan::IgnoreRules;
use crate::sys::threads::map_balanced;
use crate::tree::{Kind, Mode, Stamp};
use crate::{Reason, Result, ToolError};

const MILLISECOND: i128 = 1_000_000;
const SECOND: i128 = 1000 * MILLISECOND;

pub(super) struct Scan<'a> {
    pub backend: &'a Journaled,
    pub tracked: Option<&'a Tracked>,
    pub monitor: &'a Monitor,
    /// The manifest whose versions stand for the files that have its stamps.
    pub previous: &'a Manifest,
    /// A manifest whose files count even if they are ignored by now, as those that git tracks do.
    pub followed: Option<&'a Manifest>,
    /// When the scan began, in nanoseconds.
    pub start: i128,
}

/// A file whose content is not known yet. Until it is, its item says that it is unreadable.
pub(super) struct Unknown {
    /// From the root.
    pub path: TreePath,
    pub mode: Mode,
    pub stamp: Stamp,
}

/// A folder that is yet to be listed.
struct Folder {
    /// From the root.
    path: TreePath,
    rules: IgnoreRules,
    /// Why only the files in it that are tracked or followed count, if so.
    hidden: Option<Omission>,
}

#[derive(Default)]
struct Visit {
    items: Vec<Item>,
    folders: Vec<Folder>,
    unknown: Vec<Unknown>,
}

impl Scan<'_> {
    pub fn walk(&self) -> Result<(Manifest, Vec<Unknown>)> {
        let storage = &self.backend.storage;
        let mut manifest = Manifest { root: storage.root().clone(), ..Manifest::default() };
        let outer = storage.outer_ignore_files().into_iter().filter(|file| file.is_gits);
        let rules = IgnoreRules::outer(outer.collect())?;
        let mut level = vec![Folder { path: TreePath::default(), rules, hidden: None }];
        let mut unknown = Vec::new();
        while !level.is_empty() {
            let visits = map_balanced(&level, || false, || |folder: &Folder| self.visit(folder));
            for (Folder { path, .. }, visit) in std::mem::take(&mut level).into_iter().zip(visits) {
                let from_top = storage.root().then(&path);
                match visit {
                    Ok(Err(why)) => manifest.set(&from_top, Node::LeftOut(why), 0),
                    Ok(Ok(visit)) => {
                        level.extend(visit.folders);
                        unknown.extend(visit.unknown);
                        let items = Some(visit.items).filter(|items| !items.is_empty());
                        manifest.folders.extend(items.map(|items| (from_top, items)));
                    }
                    Err(error) if path.is_root() => return Err(error),
                    Err(error) => manifest.set(&from_top, unread(error)?, 0),
                }
            }
        }
        Ok((manifest, unknown))
    }

    /// Lists a folder, or says why all of it is left out.
    fn visit(&self, folder: &Folder) -> Result<Result<Visit, Omission>> {
        self.monitor.check()?;
        let Journaled { storage, policy, .. } = self.backend;
        let mut entries = storage.survey(&folder.path)?;
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        // Two names that are not UTF-8 can read alike.
        entries.dedup_by(|a, b| a.name == b.name);
        let kind_of = |name: &str| entries.iter().find(|it| it.name == name).map(|it| it.kind);
        let (mut rules, mut hidden) = (folder.rules.clone(), folder.hidden);
        if !folder.path.is_root() && kind_of(".git").is_some() {
            if !self.is_wanted(&folder.path, Kind::Folder) {
                return Ok(Err(Omission::Repository));
            }
            hidden = hidden.or(Some(Omission::Repository));
        }
        if kind_of(".gitignore") == Some(Kind::File) {
            let file = storage.read(&folder.path.join(".gitignore")?, &policy.limits)?;
            rules = rules.and(&folder.path, &file.bytes)?;
        }
        let previous = self.previous.items(&storage.root().then(&folder.path));
        let mut visit = Visit { items: Vec::with_capacity(entries.len()), ..Visit::default() };
        for Sighted { name, kind, mode, stamp } in entries {
            // A name that cannot be joined is that of a git or state folder.
            let Ok(path) = folder.path.join(&name) else { continue };
            let is_ignored = || rules.cover(&path, kind == Kind::Folder);
            let hidden = hidden.or_else(|| is_ignored().then_some(Omission::Ignored));
            let mut item = Item { name, node: Node::LeftOut(Omission::Unreadable), stamp: 0 };
            if let Some(why) = hidden.filter(|_| !self.is_wanted(&path, kind)) {
                item.node = Node::LeftOut(why);
            } else if policy.protected.contains(&path) {
                item.node = Node::LeftOut(Omission::Ignored);
            } else if policy.check(&path).is_err() {
                item.node = Node::LeftOut(Omission::Denied);
            } else if kind == Kind::Folder {
                item.node = Node::Folder;
                visit.folders.push(Folder { path, rules: rules.clone(), hidden });
            } else if kind != Kind::Special {
                let hash = self.hash(stamp, mode);
                match find(previous, &item.name).filter(|then| hash != 0 && then.stamp == hash) {
                    Some(then) => (item.node, item.stamp) = (then.node, hash),
                    None => visit.unknown.push(Unknown { path, mode, stamp }),
                }
            }
            visit.items.push(item);
        }
        Ok(Ok(visit))
    }

    /// Whether this file, or one in this folder, counts although it is hidden.
    fn is_wanted(&self, path: &TreePath, kind: Kind) -> bool {
        let path = self.backend.storage.root().then(path);
        let is_followed = |manifest: &Manifest| match manifest.node(&path) {
            Node::Folder => kind == Kind::Folder,
            node => node.file().is_some() && kind != Kind::Folder,
        };
        self.followed.is_some_and(is_followed) || self.tracked.is_some_and(|it| it.has(&path, kind))
    }

    /// A hash of a file's stamp, or 0 if the file could change again and keep that stamp.
    pub fn hash(&self, Stamp { inode, size, mtime, ctime, .. }: Stamp, mode: Mode) -> u64 {
        // A file system that keeps no fractions of a second may count in steps of two.
        let tick = if mtime % SECOND == 0 { 3 * SECOND } else { 100 * MILLISECOND };
        let changed = mtime.max(ctime);
        if changed == 0 || changed > self.start - tick {
            return 0;
        }
        let mut hasher = DefaultHasher::new();
        let bits = if let Mode::File(bits) = mode { bits } else { u32::MAX };
        [inode, size, mtime as u64, ctime as u64, bits.into()].hash(&mut hasher);
        hasher.finish()
    }
}

/// What a manifest has for a path that could not be read. A fault of the machine stays an error.
pub(super) fn unread(error: ToolError) -> Result<Node> {
    match error.reason() {
        Reason::NoFile => Ok(Node::Absent),
        Reason::TooLarge => Ok(Node::LeftOut(Omission::TooLarge)),
        Reason::Denied | Reason::Locked | Reason::Malformed | Reason::Unsupported => {
            Ok(Node::LeftOut(Omission::Unreadable))
        }
        _ => Err(error),
    }
}
