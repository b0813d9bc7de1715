//! `checkout [REVISION] -- PATHS`: files from the index, or from a tree into both.

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use gix::prelude::ObjectIdExt;

use super::Checkout;
use super::merge::unresolved;
use crate::Result;
use crate::git::index::{Changes, Entry};
use crate::git::pathspec::Pathspecs;
use crate::git::refs::RefChanges;
use crate::git::workspace::some_of;
use crate::git::{Transition, Workspace};

impl Workspace<'_> {
    pub(super) fn restore(&mut self, asked: &Checkout) -> Result<(Transition, Vec<String>)> {
        let given: Vec<&str> = asked.paths.iter().map(String::as_str).collect();
        let mut specs = Pathspecs::new(self, &given)?;
        let tree = asked.revision.as_deref().map(|name| self.repo.tree_named(name)).transpose()?;
        let mut transition = Transition::new(RefChanges::none(&self.head));
        let mut selected = match tree {
            Some(tree) => self.selected_in_tree(tree, &mut specs)?,
            None => self.selected_in_index(&mut specs),
        };
        specs.finish()?;
        let unmerged = selected.extract_if(.., |_, entries| entries.iter().any(|e| e.stage != 0));
        match &unmerged.map(|(path, _)| path).collect::<Vec<_>>()[..] {
            [] => {}
            paths if asked.force => {
                self.warnings.push(format!("left unmerged: {}", some_of(paths)))
            }
            paths => return Err(unresolved(paths)),
        }
        for (path, entry) in selected.into_iter().filter_map(|(path, e)| Some((path, *e.first()?)))
        {
            if self.index.get(&path) != Some(entry) {
                self.stage_over_what_is_in_the_way(path.as_bstr(), entry, &mut transition.entries);
            }
            self.rewrite_if_modified(path, entry, &mut transition)?;
        }
        transition.is_restore = true;
        let source = tree.map_or("the index".to_owned(), |id| {
            id.attach(&self.repo.gix).shorten_or_id().to_string()
        });
        let count = transition.files.len();
        let line =
            format!("Updated {count} path{} from {source}", if count == 1 { "" } else { "s" });
        Ok((transition, vec![line]))
    }

    fn selected_in_index(&self, specs: &mut Pathspecs) -> Changes {
        let mut selected = Changes::new();
        for at in self.index.all() {
            let (path, entry) = (self.index.path(at), self.index.entry(at));
            if !entry.skips_worktree && specs.select(path, entry.object.is_submodule()) {
                selected.entry(path.to_owned()).or_default().push(entry);
            }
        }
        selected
    }

    fn selected_in_tree(&self, tree: ObjectId, specs: &mut Pathspecs) -> Result<Changes> {
        let mut selected = Changes::new();
        for (path, object) in self.trees.all(BStr::new(""), tree)? {
            let same = self.index.get(&path).filter(|e| e.object == object && !e.is_intent_to_add);
            let entry = same.unwrap_or(Entry::from(object));
            if !entry.skips_worktree && specs.select(path.as_bstr(), object.is_submodule()) {
                selected.insert(path, vec![entry]);
            }
        }
        Ok(selected)
    }
}
