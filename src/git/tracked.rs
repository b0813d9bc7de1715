//! What git already holds of the work tree, so that a checkpoint need neither read nor store it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::OnceLock;

use gix::ObjectId;
use gix::bstr::BStr;

use super::filters::{attribute_files, attribute_stack};
use super::index::stat_of;
use super::trees::Differences;
use super::{Index, Object, Repo, Trees};
use crate::journal::checkpoint::Digest;
use crate::path::TreePath;
use crate::sys::fs::{Owner, Stat};
use crate::tree::{Kind, Mode, Stamp};

/// The index and `HEAD` of a repository, as far as they can be read. Paths are from the top.
pub(crate) struct Tracked {
    reopen: Box<dyn Fn() -> Repo + Send + Sync>,
    index: Index,
    /// `HEAD`'s commit, and how the index differs from it.
    head: Option<(ObjectId, Differences)>,
    blobs: OnceLock<HashSet<ObjectId>>,
}

impl Tracked {
    /// It only reads, so it also takes a repository that [`Repo::open`] would refuse.
    pub fn read(top: &Path) -> Option<Self> {
        let repo = Repo { gix: gix::open(top).ok()?, allow_programs: false };
        let trees = Trees::new(&repo.gix);
        let mut index = Index::read(&repo, &trees).ok()?;
        let head = repo.head().ok().and_then(|head| head.commit).and_then(|commit| {
            Some((commit, index.differences(&trees, Some(repo.tree_of(commit).ok()?)).ok()?))
        });
        Some(Self { reopen: Box::new(repo.for_threads()), index, head, blobs: OnceLock::new() })
    }

    pub fn head(&self) -> Option<String> {
        self.head.as_ref().map(|(commit, _)| commit.to_string())
    }

    /// Whether git tracks this file, or a file in this folder.
    pub fn has(&self, path: &TreePath, kind: Kind) -> bool {
        let path = path.as_str().as_bytes();
        let entries =
            if kind == Kind::Folder { self.index.below(path) } else { self.index.positions(path) };
        !entries.is_empty()
    }

    /// Whether `HEAD` has this blob, at any path.
    pub fn is_committed(&self, id: &Digest) -> bool {
        let Some((_, staged)) = &self.head else { return false };
        let blobs = self.blobs.get_or_init(|| {
            let unstaged = self.index.all().filter(|&at| !staged.contains_key(self.index.path(at)));
            let objects = unstaged.map(|at| self.index.entry(at).object);
            objects.chain(staged.values().filter_map(|sides| sides.old)).map(|it| it.id).collect()
        });
        ObjectId::try_from(id.as_bytes()).is_ok_and(|id| blobs.contains(&id))
    }

    /// A handle on the objects, for one thread.
    pub fn objects(&self) -> Objects<'_> {
        Objects { tracked: self, repo: (self.reopen)(), attributes: None }
    }

    fn in_head(&self, path: &BStr) -> Option<Object> {
        match self.head.as_ref()?.1.get(path) {
            Some(sides) => sides.old,
            None => self.index.get(path).map(|entry| entry.object),
        }
    }
}

pub(crate) struct Objects<'a> {
    tracked: &'a Tracked,
    repo: Repo,
    attributes: Option<(gix::worktree::Stack, gix::attrs::search::Outcome)>,
}

impl Objects<'_> {
    pub fn blob(&self, id: &Digest) -> Option<Vec<u8>> {
        Some(self.repo.gix.find_blob(ObjectId::try_from(id.as_bytes()).ok()?).ok()?.take_data())
    }

    /// Whether `HEAD` has this blob and it is at hand, which in a partial clone it need not be.
    pub fn holds(&self, id: &Digest) -> bool {
        self.tracked.is_committed(id)
            && ObjectId::try_from(id.as_bytes()).is_ok_and(|id| self.repo.gix.has_object(id))
    }

    /// The blob that `HEAD` has at `path`, if it is as large as the file, and whether the index
    /// proves that it is the file's very bytes.
    pub fn candidate(&mut self, path: &TreePath, stamp: Stamp) -> Option<(Digest, bool)> {
        let (index, path) = (&self.tracked.index, BStr::new(path.as_str()));
        let object = self.tracked.in_head(path)?;
        // Converting line ends or `$Id$` always changes the size.
        self.repo.gix.find_header(object.id).ok().filter(|blob| blob.size() == stamp.size)?;
        let now =
            stat_of(&Stat { kind: Kind::File, stamp, mode: Mode::Link, owner: Owner::default() });
        // Git's config can make it compare less than this, which would miss changes.
        let is_unchanged = index.get(path).is_some_and(|entry| {
            let then = entry.stat;
            entry.object == object
                && (then.mtime, then.ctime, then.ino, then.size)
                    == (now.mtime, now.ctime, now.ino, now.size)
                && !index.is_racy(&then)
        });
        let is_proven = is_unchanged && self.is_filtered(path) == Some(false);
        Some((Digest::new(object.id.as_bytes())?, is_proven))
    }

    /// Whether git converts the file in a way that may keep its size.
    fn is_filtered(&mut self, path: &BStr) -> Option<bool> {
        let (stack, outcome) = match &mut self.attributes {
            Some(known) => known,
            none => {
                use gix::worktree::stack::state::attributes::Source;
                let files = attribute_files(&self.tracked.index);
                let stack = attribute_stack(&self.repo.gix, &files, Source::WorktreeThenIdMapping);
                let stack = stack.ok()?.detach();
                let outcome = stack.selected_attribute_matches(["filter", "working-tree-encoding"]);
                none.insert((stack, outcome))
            }
        };
        stack.at_entry(path, None, &self.repo.gix.objects).ok()?.matching_attributes(outcome);
        Some(outcome.iter_selected().any(|found| found.assignment.state.as_bstr().is_some()))
    }
}
