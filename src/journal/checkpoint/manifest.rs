//! The list of files that a checkpoint holds, and the comparison of two such lists.

use std::collections::{BTreeMap, BTreeSet};

use crate::FileId;
use crate::pair::Pair;
use crate::path::TreePath;
use crate::tree::Mode;

/// Everything below `root` at one moment. Its paths are from the top of the work tree.
#[derive(Default)]
pub(crate) struct Manifest {
    pub root: TreePath,
    pub folders: Folders,
}

/// The items of each folder that has any, sorted by name.
pub(crate) type Folders = BTreeMap<TreePath, Vec<Item>>;

#[derive(Clone)]
pub(crate) struct Item {
    pub name: String,
    pub node: Node,
    /// A hash of the file's stamp, or 0 if an equal stamp would not prove the file unchanged.
    pub stamp: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Node {
    Absent,
    Folder,
    File(Version),
    /// Something is there, but nothing is known of it or of what is in it.
    LeftOut(Omission),
}

/// Why something is not in a checkpoint. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Omission {
    /// It is ignored, or outside the root.
    Ignored = 0,
    Denied = 1,
    Repository = 2,
    Unreadable = 3,
    TooLarge = 4,
    NoRoom = 5,
}

/// The content and mode of a file or link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Version {
    pub id: Digest,
    pub size: u64,
    pub mode: Mode,
    pub place: Place,
}

/// Where a version's bytes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// It is empty, or was only looked at.
    Nowhere,
    Git,
    /// In a state file that is named after its id.
    Copy,
    Pack {
        pack: u64,
        at: u32,
    },
}

/// A [`FileId`] as bytes, since a manifest holds so many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Digest {
    len: u8,
    bytes: [u8; 32],
}

impl Digest {
    pub fn new(raw: &[u8]) -> Option<Self> {
        let mut bytes = [0; 32];
        bytes.get_mut(..raw.len())?.copy_from_slice(raw);
        Some(Self { len: raw.len() as u8, bytes })
    }

    pub fn of(id: &FileId) -> Self {
        hex::decode(id.as_str()).ok().and_then(|raw| Self::new(&raw)).unwrap_or_default()
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }

    pub fn file_id(&self) -> FileId {
        FileId::from_hex(hex::encode(self.as_bytes()))
    }
}

impl Node {
    pub fn file(self) -> Option<Version> {
        if let Self::File(version) = self { Some(version) } else { None }
    }

    pub fn is_left_out(self) -> bool {
        matches!(self, Self::LeftOut(_))
    }
}

impl Manifest {
    pub fn items(&self, folder: &TreePath) -> &[Item] {
        self.folders.get(folder).map_or(&[], Vec::as_slice)
    }

    /// What is at `path`. All that lies in a folder that was left out is left out.
    pub fn node(&self, path: &TreePath) -> Node {
        if *path == self.root {
            return Node::Folder;
        } else if !path.is_inside(&self.root) {
            return Node::LeftOut(Omission::Ignored);
        }
        let folder = path.parent();
        match find(self.items(&folder), path.name()) {
            Some(item) => item.node,
            None => Some(self.node(&folder)).filter(|it| it.is_left_out()).unwrap_or(Node::Absent),
        }
    }

    /// Changes the item at `path`, if there is one.
    pub fn set(&mut self, path: &TreePath, node: Node, stamp: u64) {
        let (folder, name) = (path.parent(), path.name());
        let Some(items) = self.folders.get_mut(&folder) else { return };
        let Ok(at) = items.binary_search_by(|item| item.name.as_str().cmp(name)) else { return };
        if node != Node::Absent {
            (items[at].node, items[at].stamp) = (node, stamp);
        } else if items.len() > 1 {
            items.remove(at);
        } else {
            self.folders.remove(&folder);
        }
    }

    /// Every item with its folder.
    pub fn all(&self) -> impl Iterator<Item = (&TreePath, &Item)> {
        self.folders.iter().flat_map(|(folder, items)| items.iter().map(move |it| (folder, it)))
    }

    pub fn versions(&self) -> impl Iterator<Item = Version> {
        self.all().filter_map(|(_, item)| item.node.file())
    }

    /// The paths at which `newer` has something else, with what each side has.
    pub fn compare(&self, newer: &Self) -> BTreeMap<TreePath, Pair<Node>> {
        let content = |node: Node| match node {
            Node::File(version) => Node::File(Version { place: Place::Nowhere, ..version }),
            other => other,
        };
        let changes = self.changes_to(newer).folders;
        let paths = changes.iter().flat_map(|(folder, items)| {
            items.iter().filter_map(|item| folder.join(&item.name).ok())
        });
        let sides = paths.map(|path| (Pair::new(self.node(&path), newer.node(&path)), path));
        let different = sides.filter(|(sides, _)| content(sides.old) != content(sides.new));
        different.map(|(sides, path)| (path, sides)).collect()
    }

    /// The items that [`update`](Self::update) needs to turn this into `newer`.
    pub(super) fn changes_to(&self, newer: &Self) -> Self {
        let mut folders = Folders::new();
        for folder in BTreeSet::from_iter(self.folders.keys().chain(newer.folders.keys())) {
            let changed = join(self.items(folder), newer.items(folder)).filter_map(|pair| {
                match (pair.old, pair.new) {
                    (Some(old), None) => Some(Item { node: Node::Absent, ..old.clone() }),
                    (Some(old), Some(new)) if old.node == new.node => None,
                    (_, new) => new.cloned(),
                }
            });
            let changed = Vec::from_iter(changed);
            folders.extend((!changed.is_empty()).then(|| (folder.clone(), changed)));
        }
        Self { root: newer.root.clone(), folders }
    }

    /// Takes over the items of `changes`. Unless it `keeps_absent` ones, those are removed.
    pub(super) fn update(&mut self, changes: &Self, keeps_absent: bool) {
        self.root.clone_from(&changes.root);
        for (folder, changed) in &changes.folders {
            let items = join(self.items(folder), changed).filter_map(|pair| pair.new.or(pair.old));
            let items = items.filter(|item| keeps_absent || item.node != Node::Absent);
            match Vec::from_iter(items.cloned()) {
                items if items.is_empty() => self.folders.remove(folder),
                items => self.folders.insert(folder.clone(), items),
            };
        }
    }
}

pub(crate) fn find<'a>(items: &'a [Item], name: &str) -> Option<&'a Item> {
    items.binary_search_by(|item| item.name.as_str().cmp(name)).ok().map(|at| &items[at])
}

/// Pairs the items of two sorted lists by name.
fn join<'a>(old: &'a [Item], new: &'a [Item]) -> impl Iterator<Item = Pair<Option<&'a Item>>> {
    Pair::new(old, new).matched_by(|item| &item.name)
}
