//! One revision of a store as a tree that can be planned on.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::rc::Rc;
use std::sync::Arc;

use super::Commits;
use super::store::{Entry, Kind, Node};
use crate::backend::{Backend, Files};
use crate::error::refuse;
use crate::id::HashKind;
use crate::path::TreePath;
use crate::plan::History;
use crate::tree::{self, Blob, Tree};
use crate::{Limits, Reason, Result, ToolError};

/// A folder's entries, sorted by name.
pub(super) type Listing = Rc<[Entry]>;

/// The content at a path is known by its id, or failing that by its revision.
type Version = (String, Result<String, String>);

/// Reads each folder and file of a store once, however many revisions share it.
pub(super) struct Reader<'a> {
    pub commits: &'a Commits,
    listings: RefCell<HashMap<Version, Listing>>,
    files: RefCell<HashMap<Version, crate::text::Bytes>>,
}

impl<'a> Reader<'a> {
    pub fn new(commits: &'a Commits) -> Rc<Self> {
        Rc::new(Self { commits, listings: RefCell::default(), files: RefCell::default() })
    }

    /// With no revision, there are no files.
    pub fn at(self: &Rc<Self>, revision: Option<String>) -> RevisionTree<'a> {
        RevisionTree { reader: self.clone(), revision, failure: Cell::default() }
    }
}

fn cached<T: Clone>(
    cache: &RefCell<HashMap<Version, T>>,
    node: Node<'_>,
    fetch: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let version = node.id.map(str::to_owned).ok_or_else(|| node.revision.to_owned());
    let key = (node.path.to_owned(), version);
    if let Some(known) = cache.borrow().get(&key) {
        return Ok(known.clone());
    }
    let fetched = fetch()?;
    cache.borrow_mut().insert(key, fetched.clone());
    Ok(fetched)
}

/// Its own methods take paths from the top of the store, and those of [`Tree`] from the root.
pub(crate) struct RevisionTree<'a> {
    pub(super) reader: Rc<Reader<'a>>,
    pub revision: Option<String>,
    /// Why a search for an earlier version broke off.
    pub failure: Cell<Option<ToolError>>,
}

impl Files for RevisionTree<'_> {
    fn tree(&self) -> &dyn Tree {
        self
    }

    fn history(&self) -> &dyn History {
        self
    }

    fn failure(&self) -> Option<ToolError> {
        self.failure.take().filter(|cause| cause.reason() == Reason::Remote)
    }
}

impl RevisionTree<'_> {
    /// The entries of the folder that was listed with `id`.
    pub fn listing(&self, folder: &TreePath, id: Option<&str>) -> Result<Listing> {
        let Some(revision) = &self.revision else { return Ok(Listing::default()) };
        let node = Node { revision, path: folder.as_str(), id };
        cached(&self.reader.listings, node, || {
            let mut entries = self.reader.commits.target.list(node)?;
            entries.sort_by(|a, b| a.name.cmp(&b.name));
            entries.dedup_by(|a, b| a.name == b.name);
            Ok(entries.into())
        })
    }

    /// What is in `folder`, or nothing if it is no folder.
    fn inside(&self, folder: &TreePath) -> Result<Listing> {
        let mut way: Vec<TreePath> = folder.ancestors().collect();
        way.reverse();
        way.extend((!folder.is_root()).then(|| folder.clone()));
        let mut listing = self.listing(&TreePath::default(), None)?;
        for next in way {
            listing = match named(&listing, next.name()) {
                Some(entry) if entry.kind == Kind::Folder => {
                    self.listing(&next, entry.id.as_deref())?
                }
                _ => return Ok(Listing::default()),
            };
        }
        Ok(listing)
    }

    pub fn find(&self, path: &TreePath) -> Result<Option<Entry>> {
        Ok(named(&self.inside(&path.parent())?, path.name()).cloned())
    }

    /// The file or link that was listed at `path` as `entry`.
    pub fn blob(&self, path: &TreePath, entry: &Entry) -> Result<Blob> {
        let Some((revision, mode)) = self.revision.as_deref().zip(entry.kind.mode()) else {
            refuse!(NoFile, "{path} is not a file");
        };
        let limits = &self.reader.commits.local.policy.limits;
        let fits = |size| limits.check_file_size(size).map_err(|error| error.about(path));
        fits(entry.size.unwrap_or_default())?;
        let node = Node { revision, path: path.as_str(), id: entry.id.as_deref() };
        let bytes =
            cached(&self.reader.files, node, || Ok(self.reader.commits.target.read(node)?.into()))?;
        fits(bytes.len() as u64).map(|()| Blob::new(bytes, mode))
    }

    pub fn whole_path(&self, path: &TreePath) -> TreePath {
        self.reader.commits.root().then(path)
    }
}

pub(super) fn named<'l>(listing: &'l [Entry], name: &str) -> Option<&'l Entry> {
    listing.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok().map(|at| &listing[at])
}

fn for_planning(entry: &Entry) -> tree::Entry {
    let kind = match (entry.kind, entry.kind.mode()) {
        (_, Some(mode)) => mode.kind(),
        (Kind::Folder, _) => tree::Kind::Folder,
        _ => tree::Kind::Special,
    };
    tree::Entry { name: entry.name.clone(), kind }
}

impl Tree for RevisionTree<'_> {
    fn entry(&self, path: &TreePath) -> Result<Option<tree::Entry>> {
        let entry = self.find(&self.whole_path(path))?;
        if entry.as_ref().is_some_and(|entry| entry.kind == Kind::Other) {
            refuse!(Unsupported, "{path} is a submodule or the like, which requests cannot enter");
        }
        Ok(entry.as_ref().map(for_planning))
    }

    fn read(&self, path: &TreePath, _limits: &Limits) -> Result<Blob> {
        let from_top = self.whole_path(path);
        let Some(entry) = self.find(&from_top)? else { refuse!(NoFile, "{path} does not exist") };
        self.blob(&from_top, &entry)
    }

    fn open(&self, path: &TreePath, limits: &Limits) -> Result<Box<dyn Read>> {
        let bytes = self.read(path, limits)?.bytes;
        // A search would otherwise keep every file in memory. A server's files are few and dear.
        if !self.is_remote() {
            self.reader.files.borrow_mut().clear();
        }
        Ok(Box::new(Cursor::new(Arc::unwrap_or_clone(bytes))))
    }

    fn list(&self, folder: &TreePath) -> Result<Vec<tree::Entry>> {
        Ok(self.inside(&self.whole_path(folder))?.iter().map(for_planning).collect())
    }

    fn is_remote(&self) -> bool {
        self.reader.commits.extras.reach().is_remote
    }

    fn current_folder(&self) -> &str {
        self.reader.commits.current_folder()
    }

    fn enter(&self, path: &str) -> Option<String> {
        self.reader.commits.work_tree.as_ref()?.enter(path)
    }

    #[cfg(feature = "git")]
    fn attributes(&self, path: &TreePath) -> tree::Attributes {
        let is_git = self.reader.commits.extras.git_hash(self.revision.as_deref()).is_some();
        let read = |file: &TreePath| {
            self.blob(file, &self.find(file).ok()??).ok().filter(|it| it.mode != tree::Mode::Link)
        };
        let is_normalised =
            is_git && crate::git::is_normalised(&self.whole_path(path), read) == Some(true);
        let line_end = is_normalised.then_some(crate::text::lines::LF);
        tree::Attributes { line_end, ..tree::Attributes::default() }
    }

    fn hash_kind(&self) -> HashKind {
        self.reader.commits.extras.git_hash(self.revision.as_deref()).unwrap_or_default()
    }
}
