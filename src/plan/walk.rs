//! Walks the folders of a selection on all cores, and leaves out what is ignored or denied.

use std::collections::HashSet;

use super::ignore::IgnoreRules;
use super::overlay::Overlay;
use super::selection::Selection;
use crate::error::refuse;
use crate::path::TreePath;
use crate::policy::Policy;
use crate::sys::threads::map_balanced;
use crate::text::Bytes;
use crate::tree::{IGNORE_FILES, Kind, Tree};
use crate::{ErrorType, Result, ToolError};

/// How many folders, and how many files, one request may fetch from a server.
const MAX_REMOTE_CALLS: usize = 200;

/// What a walk does with the paths that ignore files name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ignored {
    Skip,
    /// Skips them too, but goes into a selection that itself starts at an ignored path.
    SkipUnlessNamed,
    Include,
}

/// What a walk found.
#[derive(Default)]
pub(crate) struct Walked {
    /// Sorted by path.
    pub entries: Vec<(TreePath, Kind)>,
    /// How many entries the host's policy hid.
    pub denied: usize,
    /// The folders that the user may not list.
    pub unreadable: Vec<ToolError>,
}

/// A folder that is yet to be listed, with the rules of the folders above it.
struct Folder {
    path: TreePath,
    rules: IgnoreRules,
}

/// One folder's part of a walk, and the folders in it.
type Visit = (Walked, Vec<Folder>);

struct Walk<'a> {
    selection: &'a Selection,
    policy: &'a Policy,
    ignored: Ignored,
}

impl Overlay<'_> {
    /// Lists what `selection` stands for, with buffers and the request's changes. It follows no link.
    pub fn walk(&mut self, selection: &Selection, ignored: Ignored) -> Result<Walked> {
        let mut walked = Walked::default();
        let Some(rules) = self.rules_above(selection, ignored)? else { return Ok(walked) };
        let path = selection.top().clone();
        if let Some(kind) = selection.top.kind.filter(|&kind| kind != Kind::Folder) {
            walked.entries.extend(selection.covers(&path).then_some((path, kind)));
            return Ok(walked);
        }
        // Only these folders need the overlay, which one thread alone can use.
        let changed = self.slots.keys().chain(self.buffers.keys()).flat_map(TreePath::ancestors);
        let changed: HashSet<_> = changed.chain([path.clone()]).collect();
        let walk = Walk { selection, policy: self.policy, ignored };
        let (mut level, mut listed) = (vec![Folder { path, rules }], 0);
        for _ in 0..selection.depth {
            listed += level.len();
            check_reach(self.tree, listed, "folders")?;
            let (near, plain): (Vec<_>, _) =
                level.drain(..).partition(|folder| changed.contains(&folder.path));
            let mut visits = map_tree(
                self.tree,
                &plain,
                || false,
                || (),
                |tree, (), folder| {
                    let entries = tree.list(&folder.path)?.into_iter().map(|it| (it.name, it.kind));
                    walk.visit(folder, entries.collect(), |file| {
                        Ok(tree.read(file, &walk.policy.limits)?.bytes)
                    })
                },
            );
            for folder in &near {
                let entries = self.list(&folder.path)?.into_iter().collect();
                visits.push(walk.visit(folder, entries, |file| self.peek(file)));
            }
            for visit in visits {
                match visit {
                    Ok((Walked { entries, denied, .. }, folders)) => {
                        walked.entries.extend(entries);
                        walked.denied += denied;
                        level.extend(folders);
                    }
                    Err(error) if error.is_about_one_file() => walked.unreadable.push(error),
                    Err(error) => return Err(error),
                }
            }
            if level.is_empty() {
                break;
            }
        }
        walked.entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(walked)
    }

    /// The rules of the folders above a selection, or `None` if they leave all of it out.
    fn rules_above(
        &mut self,
        selection: &Selection,
        ignored: Ignored,
    ) -> Result<Option<IgnoreRules>> {
        if ignored == Ignored::Include {
            return Ok(Some(IgnoreRules::default()));
        }
        let (mut rules, top) =
            (IgnoreRules::outer(self.tree.outer_ignore_files())?, selection.top());
        let mut way = Vec::from_iter([top.clone()].into_iter().chain(top.ancestors()));
        while let Some(path) = way.pop().filter(|path| !path.is_root()) {
            let folder = path.parent();
            for name in IGNORE_FILES {
                if let (file, Some(Kind::File)) = self.child(&folder, name)? {
                    rules = rules.and(&folder, &self.peek(&file)?)?;
                }
            }
            let is_folder = path != *top || selection.top.kind == Some(Kind::Folder);
            match (rules.cover(&path, is_folder), ignored) {
                (true, Ignored::Skip) => return Ok(None),
                (true, _) => rules = IgnoreRules::default(),
                (false, _) => {}
            }
        }
        Ok(Some(rules))
    }
}

impl Walk<'_> {
    fn visit(
        &self,
        folder: &Folder,
        entries: Vec<(String, Kind)>,
        mut read: impl FnMut(&TreePath) -> Result<Bytes>,
    ) -> Result<Visit> {
        let kind_of = |name: &str| entries.iter().find(|it| it.0 == name).map(|it| it.1);
        // As in git, the rules of a repository do not reach into another.
        let is_repository = !folder.path.is_root() && kind_of(".git").is_some();
        let mut rules = if is_repository { IgnoreRules::default() } else { folder.rules.clone() };
        for name in IGNORE_FILES {
            if self.ignored != Ignored::Include && kind_of(name) == Some(Kind::File) {
                rules = rules.and(&folder.path, &read(&folder.path.join(name)?)?)?;
            }
        }
        let (mut walked, mut folders) = (Walked::default(), Vec::new());
        for (name, kind) in entries {
            // A name that cannot be joined is that of a git or state folder.
            let Ok(path) = folder.path.join(&name) else { continue };
            let (is_folder, is_selected) = (kind == Kind::Folder, self.selection.covers(&path));
            if !(is_folder || is_selected) || rules.cover(&path, is_folder) {
                continue;
            } else if self.policy.check(&path).is_err() {
                walked.denied += 1;
                continue;
            }
            folders.extend(is_folder.then(|| Folder { path: path.clone(), rules: rules.clone() }));
            walked.entries.extend(is_selected.then_some((path, kind)));
        }
        Ok((walked, folders))
    }
}

impl ToolError {
    /// Whether a read failed for a cause in that file or folder, so that others may still be read.
    pub(crate) fn is_about_one_file(&self) -> bool {
        self.error_type() != ErrorType::Transient && self.reason() != crate::Reason::Remote
    }
}

/// Refuses to fetch more than a few of `what` from a server, where each costs a call.
pub(crate) fn check_reach(tree: &dyn Tree, count: usize, what: &str) -> Result<()> {
    if tree.is_remote() && count > MAX_REMOTE_CALLS {
        refuse!(
            TooLarge,
            "this would fetch over {MAX_REMOTE_CALLS} {what} from the server, one by one; name a \
             smaller folder, or a narrower glob"
        );
    }
    Ok(())
}

/// Maps `items` in order until `is_enough`, on all cores if the tree allows. Each thread has its own
/// `state`.
pub(crate) fn map_tree<T: Sync, S, U: Send>(
    tree: &dyn Tree,
    items: &[T],
    is_enough: impl Fn() -> bool + Sync,
    state: impl Fn() -> S + Sync,
    work: impl Fn(&dyn Tree, &mut S, &T) -> U + Sync,
) -> Vec<U> {
    let Some(shared) = tree.shared() else {
        let mut state = state();
        return items
            .iter()
            .take_while(|_| !is_enough())
            .map(|it| work(tree, &mut state, it))
            .collect();
    };
    map_balanced(items, is_enough, || {
        let (mut state, work) = (state(), &work);
        move |item: &T| work(shared, &mut state, item)
    })
}
