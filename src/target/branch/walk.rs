//! Commits in the order of `git log`: next is the newest of those whose child has been given.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, SystemTime};

use gix::ObjectId;

use crate::Result;
use crate::git::{Repo, git_error};
use crate::target::Revision;

pub(super) struct Walk {
    repo: Repo,
    /// Each with its parents. Among those of one second, the first to be found comes first.
    ahead: BTreeMap<(Reverse<SystemTime>, usize), (Revision, Vec<ObjectId>)>,
    seen: HashSet<ObjectId>,
}

impl Walk {
    pub fn new(repo: Repo, from: ObjectId) -> Result<Self> {
        let mut walk = Self { repo, ahead: BTreeMap::new(), seen: HashSet::new() };
        walk.add(from).map(|()| walk)
    }

    fn add(&mut self, id: ObjectId) -> Result<()> {
        if self.seen.insert(id) {
            let commit = self.repo.gix.find_commit(id).map_err(git_error("read the history"))?;
            let parents: Vec<_> = commit.parent_ids().map(gix::Id::detach).collect();
            let seconds = commit.time().ok().and_then(|time| time.seconds.try_into().ok());
            let time =
                seconds.and_then(|it| SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(it)));
            let (parent, time) =
                (parents.first().map(ToString::to_string), time.unwrap_or(SystemTime::UNIX_EPOCH));
            let revision = Revision::new(
                id.to_string(),
                parent,
                commit.message_raw_sloppy().to_string(),
                time,
            );
            self.ahead.insert((Reverse(time), self.seen.len()), (revision, parents));
        }
        Ok(())
    }
}

impl Iterator for Walk {
    type Item = Result<Revision>;

    fn next(&mut self) -> Option<Self::Item> {
        let (_, (revision, mut parents)) = self.ahead.pop_first()?;
        // A shallow clone's history ends at commits whose parents it lacks.
        parents.retain(|parent| self.repo.gix.has_object(parent));
        Some(parents.into_iter().try_for_each(|parent| self.add(parent)).map(|()| revision))
    }
}
