//! A forge's commits, newest first, fetched a page at a time.

use std::collections::{BTreeSet, HashSet, VecDeque};

use super::Forge;
use super::wire::Commit;
use crate::Result;
use crate::backend::commits::store::Revision;

pub(super) struct History<'a> {
    forge: &'a Forge,
    from: String,
    /// `None` once the server has no more pages.
    page: Option<usize>,
    fetched: VecDeque<Revision>,
    seen: HashSet<String>,
    /// Commits that are known to be in the history and have not come yet. Going by these, no size
    /// of page can end it early.
    pending: BTreeSet<String>,
}

impl<'a> History<'a> {
    pub fn new(forge: &'a Forge, from: &str) -> Self {
        let (fetched, seen, pending) = (VecDeque::new(), HashSet::new(), [from.to_owned()].into());
        Self { forge, from: from.to_owned(), page: Some(1), fetched, seen, pending }
    }

    /// The first commit is often enough, and costs far less than a page.
    fn fetch(&mut self) -> Result<()> {
        if let Some(page) = self.page.filter(|_| !self.seen.is_empty()) {
            let path = format!(
                "/commits?sha={}&page={page}&{}",
                self.from,
                self.forge.api.commits_query()
            );
            let commits: Vec<Commit> = self.forge.client.find(path, &[404])?.unwrap_or_default();
            let is_last = commits.is_empty();
            commits.iter().for_each(|commit| self.add(commit));
            self.page = (!is_last && (page == 1 || !self.fetched.is_empty())).then_some(page + 1);
        } else if let Some(id) = self.pending.pop_first() {
            self.add(&self.forge.commit_with_id(&id)?);
        }
        Ok(())
    }

    fn add(&mut self, commit: &Commit) {
        if self.seen.insert(commit.sha.0.clone()) {
            self.pending.remove(&commit.sha.0);
            let parents = commit.parents.iter().flatten().map(|parent| &parent.sha.0);
            self.pending.extend(parents.filter(|id| !self.seen.contains(*id)).cloned());
            self.fetched.push_back(commit.revision());
        }
    }
}

impl Iterator for History<'_> {
    type Item = Result<Revision>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.fetched.is_empty() && !self.pending.is_empty() {
            if let Err(error) = self.fetch() {
                self.pending.clear();
                return Some(Err(error));
            }
        }
        self.fetched.pop_front().map(Ok)
    }
}
