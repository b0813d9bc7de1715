//! The index's memory of which of its folders are equal to a tree, and the comparison that uses it.
//!
//! `git commit` trusts it, so a folder is invalidated with every change in it. A comparison marks
//! the folders that it finds equal, which keeps the next one quick, in git too.

use std::cmp::Ordering;
use std::ops::Range;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::hash::Kind as Hash;
use gix::objs::tree::EntryKind;

use super::Index;
use crate::Result;
use crate::git::trees::{Differences, MAX_PATH, Trees, folders_above, joined};
use crate::pair::Pair;

#[derive(Default)]
pub(super) struct Node {
    name: BString,
    /// The tree that its entries make, and their number at any depth.
    valid: Option<(ObjectId, usize)>,
    /// In git's order for them: shorter names first.
    children: Vec<Node>,
}

impl Node {
    pub fn decode(mut data: &[u8], hash: Hash) -> Option<Self> {
        Self::take(&mut data, hash, 0)
    }

    fn take(rest: &mut &[u8], hash: Hash, depth: usize) -> Option<Self> {
        let mut until =
            |end: u8| rest.split_off(..=memchr::memchr(end, rest)?)?.strip_suffix(&[end]);
        let name = until(0).filter(|_| depth <= MAX_PATH / 8)?.into();
        let (entries, children) = until(b'\n')?.to_str().ok()?.split_once(' ')?;
        let valid = match entries.parse() {
            Ok(count) => Some((rest.split_off(..hash.len_in_bytes())?.try_into().ok()?, count)),
            Err(_) => None,
        };
        let children =
            (0..children.parse::<usize>().ok()?).map(|_| Self::take(rest, hash, depth + 1));
        let mut children: Vec<Self> = children.collect::<Option<_>>()?;
        children.sort_by(|a, b| order(&a.name, &b.name));
        Some(Self { name, valid, children })
    }

    /// `None` if it knows nothing.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let (mut out, mut nodes) = (Vec::new(), vec![self]);
        while let Some(Self { name, valid, children }) = nodes.pop() {
            let entries = valid.map_or(-1, |(_, count)| count as i64);
            out.extend_from_slice(name);
            out.extend(format!("\0{entries} {}\n", children.len()).bytes());
            out.extend(valid.iter().flat_map(|(id, _)| id.as_bytes()));
            nodes.extend(children.iter().rev());
        }
        (self.valid.is_some() || !self.children.is_empty()).then_some(out)
    }

    pub fn invalidate(&mut self, path: &[u8]) {
        let mut node = self;
        for name in path.split_str("/") {
            node.valid = None;
            let Ok(at) = node.position(name) else { return };
            node = &mut node.children[at];
        }
        // It was a folder.
        (node.valid, node.children) = (None, Vec::new());
    }

    fn position(&self, name: &[u8]) -> Result<usize, usize> {
        self.children.binary_search_by(|child| order(&child.name, name))
    }
}

fn order(a: &[u8], b: &[u8]) -> Ordering {
    (a.len(), a).cmp(&(b.len(), b))
}

impl Index {
    /// The paths at which `tree` and the index differ. A path with a conflict, or one that is only
    /// meant to be added, always differs, and has nothing on the index's side.
    pub fn differences(
        &mut self,
        trees: &Trees<'_>,
        tree: Option<ObjectId>,
    ) -> Result<Differences> {
        let mut cache = std::mem::take(&mut self.cache);
        let mut comparison = Comparison { index: self, trees, differences: Differences::new() };
        comparison.folder(b"", self.all(), tree, &mut cache)?;
        let differences = comparison.differences;
        self.cache = cache;
        Ok(differences)
    }
}

struct Comparison<'a> {
    index: &'a Index,
    trees: &'a Trees<'a>,
    differences: Differences,
}

impl Comparison<'_> {
    /// Compares the `entries` of one folder with `tree`, and says whether they make exactly it.
    fn folder(
        &mut self,
        folder: &[u8],
        mut entries: Range<usize>,
        tree: Option<ObjectId>,
        node: &mut Node,
    ) -> Result<bool> {
        let if_equal = tree.map(|id| (id, entries.len()));
        if if_equal.is_some() && node.valid == if_equal {
            return Ok(true);
        }
        let (index, children) = (self.index, self.trees.children(tree)?);
        let (mut children, mut is_equal) = (children.iter().peekable(), true);
        let mut known = Node { children: std::mem::take(&mut node.children), ..Node::default() };
        loop {
            let first = entries.clone().next().and_then(|at| index.path(at).get(folder.len()..));
            let own =
                first.map(|rest| folders_above(rest).next().map_or(rest, |f| &rest[..=f.len()]));
            let child =
                children.next_if(|child| own.is_none_or(|own| child.name.as_bytes() <= own));
            let Some(name) = child.map(|child| child.name.as_bytes()).or(own) else { break };
            let (path, object) = (joined(folder, name)?, child.map(|child| child.object));
            let inner = name.strip_suffix(b"/");
            let rest = &index.slots[entries.clone()];
            let count = match inner {
                Some(_) => rest.partition_point(|slot| slot.path(&index.bytes).starts_with(&path)),
                None => rest.iter().take_while(|slot| slot.path(&index.bytes) == path).count(),
            };
            // Only a damaged index is out of order, and even then every entry must be passed.
            let own = entries.start..entries.start + count.max(usize::from(own == Some(name)));
            entries.start = own.end;
            if let Some(name) = inner {
                let mut inner = known.position(name).ok().map_or_else(Node::default, |at| {
                    let found = &mut known.children[at];
                    Node {
                        valid: found.valid,
                        children: std::mem::take(&mut found.children),
                        ..Node::default()
                    }
                });
                let tree =
                    object.filter(|found| found.kind == EntryKind::Tree).map(|found| found.id);
                is_equal &= self.folder(&path, own.clone(), tree, &mut inner)? && !own.is_empty();
                node.children
                    .extend((!own.is_empty()).then(|| Node { name: name.into(), ..inner }));
                continue;
            }
            let entry = own.clone().next().map(|at| index.entry(at));
            let staged = entry.filter(|entry| entry.stage == 0 && !entry.is_intent_to_add);
            let staged = staged.map(|entry| entry.object);
            if staged.is_none() || staged != object {
                is_equal = false;
                self.differences.insert(path, Pair::new(object, staged));
            }
        }
        node.children.sort_by(|a, b| order(&a.name, &b.name));
        if is_equal {
            node.valid = if_equal;
        }
        Ok(is_equal)
    }
}
