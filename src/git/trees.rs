//! Tree objects: each is decoded once, and two are compared without opening what they share.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::EntryKind;

use super::git_error;
use crate::error::refuse;
use crate::pair::Pair;
use crate::tree::Mode;
use crate::{FileId, Result};

/// No system takes a longer path, and this bounds the recursion into a tree.
pub(super) const MAX_PATH: usize = 4096;

/// What a tree or the index has at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Object {
    pub kind: EntryKind,
    pub id: ObjectId,
}

impl Object {
    pub fn is_submodule(self) -> bool {
        self.kind == EntryKind::Commit
    }

    pub fn file_id(self) -> FileId {
        FileId::from_hex(self.id.to_string())
    }

    /// The mode to create its file with.
    pub fn mode(self, has_links: bool) -> Mode {
        match self.kind {
            EntryKind::Link if has_links => Mode::Link,
            kind => Mode::New { executable: kind == EntryKind::BlobExecutable },
        }
    }

    pub fn is_file(self) -> bool {
        matches!(self.kind, EntryKind::Blob | EntryKind::BlobExecutable)
    }
}

pub(super) struct Child {
    /// A folder's name ends in `/`, which makes the order of names that of the index.
    pub name: BString,
    pub object: Object,
}

/// For each path that differs, what each side has there.
pub(crate) type Differences = BTreeMap<BString, Pair<Option<Object>>>;

/// Wherever a tree's id is optional, `None` is the empty tree.
pub(crate) struct Trees<'r> {
    repo: &'r gix::Repository,
    decoded: RefCell<HashMap<ObjectId, Rc<[Child]>>>,
}

impl<'r> Trees<'r> {
    pub fn new(repo: &'r gix::Repository) -> Self {
        Self { repo, decoded: RefCell::default() }
    }

    pub(super) fn children(&self, tree: Option<ObjectId>) -> Result<Rc<[Child]>> {
        let Some(id) = tree else { return Ok(Rc::default()) };
        if let Some(known) = self.decoded.borrow().get(&id) {
            return Ok(known.clone());
        }
        let failure = || git_error(format!("read the tree {id}"));
        let tree = self.repo.find_tree(id).map_err(failure())?;
        let mut children = Vec::new();
        for entry in tree.decode().map_err(failure())?.entries {
            if entry.filename.is_empty() || entry.filename.contains(&b'/') {
                refuse!(Unsupported, "the tree {id} holds {:?}, which is no name", entry.filename);
            }
            let slash = if entry.mode.is_tree() { "/" } else { "" };
            children.push(Child {
                name: [entry.filename.as_bytes(), slash.as_bytes()].concat().into(),
                object: Object { kind: entry.mode.kind(), id: entry.oid.to_owned() },
            });
        }
        children.sort_by(|a, b| a.name.cmp(&b.name));
        // A link and a folder of one name would lead the folder's files through the link.
        let is_twice = |(at, child): (usize, &Child)| {
            children[..at].last().is_some_and(|before| before.name == child.name)
                || child.name.strip_suffix(b"/").and_then(|name| find(&children, name)).is_some()
        };
        if children.iter().enumerate().any(is_twice) {
            refuse!(Unsupported, "the tree {id} holds one name twice");
        }
        let children: Rc<[Child]> = children.into();
        self.decoded.borrow_mut().insert(id, children.clone());
        Ok(children)
    }

    /// The file, link or submodule at `path`.
    pub fn at(&self, mut tree: Option<ObjectId>, path: &[u8]) -> Result<Option<Object>> {
        let mut found = None;
        for name in path.split_inclusive(|&byte| byte == b'/') {
            found = find(&self.children(tree)?, name);
            tree = found.map(|folder| folder.id);
        }
        Ok(found)
    }

    pub fn differences(&self, trees: Pair<Option<ObjectId>>) -> Result<Differences> {
        let mut differences = Differences::new();
        self.compare(b"".as_bstr(), trees, &mut differences)?;
        Ok(differences)
    }

    /// Every file, link and submodule, with `folder` before its path.
    pub fn all(&self, folder: &BStr, tree: ObjectId) -> Result<Vec<(BString, Object)>> {
        let mut all = Differences::new();
        self.compare(folder, Pair::new(None, Some(tree)), &mut all)?;
        Ok(all.into_iter().filter_map(|(path, objects)| Some((path, objects.new?))).collect())
    }

    fn compare(
        &self,
        folder: &BStr,
        trees: Pair<Option<ObjectId>>,
        differences: &mut Differences,
    ) -> Result<()> {
        if trees.old == trees.new {
            return Ok(());
        }
        let (old, new) = (self.children(trees.old)?, self.children(trees.new)?);
        for pair in Pair::new(&old[..], &new[..]).matched_by(|child| &child.name) {
            let Some(child) = pair.old.or(pair.new) else { continue };
            let objects = pair.map(|child| child.map(|child| child.object));
            if objects.old == objects.new {
                continue;
            }
            let path = joined(folder, &child.name)?;
            if child.object.kind == EntryKind::Tree {
                let trees = objects.map(|folder| folder.map(|folder| folder.id));
                self.compare(path.as_bstr(), trees, differences)?;
            } else {
                differences.insert(path, objects);
            }
        }
        Ok(())
    }
}

fn find(children: &[Child], name: &[u8]) -> Option<Object> {
    let at = children.binary_search_by(|child| child.name.as_bytes().cmp(name)).ok()?;
    Some(children[at].object)
}

pub(super) fn joined(folder: &[u8], name: &[u8]) -> Result<BString> {
    if folder.len() + name.len() > MAX_PATH {
        refuse!(Unsupported, "a path in the repository is longer than {MAX_PATH} bytes");
    }
    Ok([folder, name].concat().into())
}

/// The folders above `path`, outermost first, without their last `/`.
pub(super) fn folders_above(path: &[u8]) -> impl DoubleEndedIterator<Item = &BStr> {
    memchr::memchr_iter(b'/', path).map(|slash| path[..slash].as_bstr())
}
