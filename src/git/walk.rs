//! Commits in the order of `git log`: next is the newest of those whose child has been given.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, SystemTime};

use gix::ObjectId;

use super::{Repo, git_error};
use crate::Result;

pub(crate) struct Commit {
    pub id: ObjectId,
    pub parents: Vec<ObjectId>,
    pub message: String,
    pub time: SystemTime,
}

pub(crate) struct Walk {
    repo: Repo,
    /// Among those of one second, the first to be found comes first.
    ahead: BTreeMap<(Reverse<SystemTime>, usize), Commit>,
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
            let (message, time) =
                (commit.message_raw_sloppy().to_string(), time.unwrap_or(SystemTime::UNIX_EPOCH));
            self.ahead
                .insert((Reverse(time), self.seen.len()), Commit { id, parents, message, time });
        }
        Ok(())
    }
}

impl Iterator for Walk {
    type Item = Result<Commit>;

    fn next(&mut self) -> Option<Self::Item> {
        let (_, commit) = self.ahead.pop_first()?;
        let mut parents = commit.parents.clone();
        // A shallow clone's history ends at commits whose parents it lacks.
        parents.retain(|parent| self.repo.gix.has_object(parent));
        Some(parents.into_iter().try_for_each(|parent| self.add(parent)).map(|()| commit))
    }
}
