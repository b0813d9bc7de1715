//! Listing and creating branches, and the upstreams that they track.

use gix::ObjectId;
use gix::remote::Direction;

use super::refs::{BRANCHES, BranchMove, Head, RefChanges, short};
use super::revision::Revision;
use super::{Branch, Repo, git_error};
use crate::Result;
use crate::error::refuse;
use crate::pair::Pair;

/// How a branch stands to the one that it tracks.
pub(super) struct Tracking {
    pub upstream: String,
    /// The commits ahead and behind, unless the upstream is gone.
    pub distance: Option<[usize; 2]>,
}

impl Repo {
    pub fn branches(&self) -> Result<Vec<Branch>> {
        let (current, mut branches) = (self.head()?.short_branch(), Vec::new());
        for name in self.branch_names()? {
            let full = format!("{BRANCHES}{name}");
            branches.extend(self.ref_target(&full)?.map(|commit| Branch {
                is_current: current.as_ref() == Some(&name),
                upstream: self.upstream_of(&full).map(|upstream| short(&upstream).to_owned()),
                commit: commit.to_string(),
                name,
            }));
        }
        Ok(branches)
    }

    pub(super) fn branch_names(&self) -> Result<Vec<String>> {
        let list = || -> gix::Result<Vec<String>> {
            let all = self.gix.references()?;
            let names =
                all.local_branches()?.flatten().map(|found| found.name().as_bstr().to_string());
            Ok(names.map(|full| short(&full).to_owned()).collect())
        };
        list().map_err(git_error("list the branches"))
    }

    /// The full name of the local ref that stands for a branch's upstream.
    fn upstream_of(&self, branch: &str) -> Option<String> {
        let full = <&gix::refs::FullNameRef>::try_from(branch).ok()?;
        let upstream = match self.branch_setting(branch, "remote")?.as_str() {
            "." => self.gix.branch_remote_ref_name(full, Direction::Fetch),
            _ => self.gix.branch_remote_tracking_ref_name(full, Direction::Fetch),
        };
        Some(upstream?.ok()?.as_bstr().to_string())
    }

    fn branch_setting(&self, branch: &str, key: &str) -> Option<String> {
        let config = self.gix.config_snapshot();
        Some(config.plumbing().string_by("branch", Some(short(branch).into()), key)?.to_string())
    }

    pub(super) fn tracking(&self, head: &Head) -> Result<Option<Tracking>> {
        let Some(upstream) = head.branch.as_deref().and_then(|name| self.upstream_of(name)) else {
            return Ok(None);
        };
        let count =
            |(ours, theirs): (ObjectId, ObjectId)| self.gix.ahead_behind_counts(ours, theirs);
        let counts = head.commit.zip(self.ref_target(&upstream)?).map(count).transpose();
        let counts = counts.map_err(git_error(format!("compare with {upstream}")))?;
        let distance = counts.map(|counts| [counts.ahead, counts.behind]);
        Ok(Some(Tracking { upstream: short(&upstream).to_owned(), distance }))
    }

    /// The changes for `git branch NAME START`, and the branch as it will be.
    pub fn create_branch(&self, name: &str, start: Option<&str>) -> Result<(RefChanges, Branch)> {
        let head = self.head()?;
        let start = start.map(str::to_owned).or(head.short_branch()).unwrap_or("HEAD".to_owned());
        let full = self.free_branch_name(name)?;
        let start = self.revision(&start)?.ok_or_else(|| self.no_ref(&start))?;
        let mut changes = RefChanges::none(&head);
        let upstream = self.add_branch(full, &start, false, &mut changes);
        let commit = start.commit.to_string();
        Ok((changes, Branch { name: name.to_owned(), commit, is_current: false, upstream }))
    }

    /// The full name for a new branch.
    pub fn free_branch_name(&self, name: &str) -> Result<String> {
        let full = format!("{BRANCHES}{name}");
        let is_valid = gix::validate::reference::name(full.as_str().into()).is_ok();
        if !is_valid || name.starts_with('-') || matches!(name, "HEAD" | "@") {
            refuse!(Malformed, "'{name}' is not a valid branch name");
        }
        // A ref is a file, so it cannot also be the folder of another.
        let is_in = |a: &str, b: &str| a.strip_prefix(b).is_some_and(|rest| rest.starts_with('/'));
        let clashes = |other: &String| other == name || is_in(other, name) || is_in(name, other);
        match self.branch_names()?.into_iter().find(clashes) {
            Some(other) => refuse!(Exists, "a branch named '{other}' already exists"),
            None if self.ref_target(&full)?.is_some() => {
                refuse!(Exists, "a branch already exists under another spelling of '{name}'")
            }
            None => Ok(full),
        }
    }

    /// Adds a new branch to `changes`, and gives the upstream that it will track.
    pub(super) fn add_branch(
        &self,
        name: String,
        start: &Revision,
        must_track: bool,
        changes: &mut RefChanges,
    ) -> Option<String> {
        let upstream = start
            .reference
            .as_deref()
            .and_then(|start| self.upstream_for(&name, start, must_track));
        if let Some((remote, merge, _)) = &upstream {
            let rebases = match self.gix.config_snapshot().string("branch.autoSetupRebase") {
                Some(when) => {
                    when == "always" || when == if remote == "." { "local" } else { "remote" }
                }
                None => false,
            };
            changes.config.new = format!(
                "[branch \"{}\"]\n\tremote = {}\n\tmerge = {}\n{}",
                short(&name).replace('"', "\\\""),
                config_value(remote),
                config_value(merge),
                if rebases { "\trebase = true\n" } else { "" },
            );
        }
        let message = format!("branch: Created from {}", start.name);
        changes.branch =
            Some(BranchMove { name, commits: Pair::new(None, Some(start.commit)), message });
        upstream.map(|(.., local)| short(&local).to_owned())
    }

    /// What `branch.autoSetupMerge` makes a branch from `start` track: the remote, the ref there,
    /// and the ref here.
    fn upstream_for(
        &self,
        name: &str,
        start: &str,
        must_track: bool,
    ) -> Option<(String, String, String)> {
        let on_a_remote = || {
            let mut remotes = self.gix.remote_names().into_iter();
            remotes.find_map(|remote| {
                let there = self.fetched_as(remote.as_ref(), start, true)?;
                Some((remote.to_string(), there, start.to_owned()))
            })
        };
        let here = || {
            start
                .starts_with(BRANCHES)
                .then(|| (".".to_owned(), start.to_owned(), start.to_owned()))
        };
        let setting = self.gix.config_snapshot().string("branch.autoSetupMerge");
        match setting.map(|setting| setting.to_string()).as_deref() {
            _ if must_track && !self.is_set("branch.autoSetupMerge", true) => on_a_remote(),
            Some("always") => on_a_remote().or_else(here),
            Some("simple") => on_a_remote().filter(|(_, there, _)| there == name),
            Some("inherit") => {
                let [remote, merge] =
                    ["remote", "merge"].map(|key| self.branch_setting(start, key));
                Some((remote?, merge?, self.upstream_of(start)?))
            }
            _ => on_a_remote().filter(|_| self.is_set("branch.autoSetupMerge", true)),
        }
    }
}

fn config_value(value: &str) -> String {
    let escaped = value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    if value.contains(['#', ';']) { format!("\"{escaped}\"") } else { escaped }
}
