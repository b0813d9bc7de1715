//! What a name given to `checkout` or `branch` stands for.

use gix::ObjectId;
use gix::bstr::ByteSlice;

use super::refs::BRANCHES;
use super::{Repo, git_error};
use crate::error::refuse;
use crate::{Reason, Result, ToolError};

/// A commit, and how it was named.
pub(super) struct Revision {
    /// As it was given, but with `-` and `@{-N}` replaced by what they stand for.
    pub name: String,
    pub commit: ObjectId,
    /// The full name of the ref that was named, if one was.
    pub reference: Option<String>,
}

impl Revision {
    /// The full name of the branch, if it was named as `checkout` needs in order not to detach.
    pub fn branch(&self) -> Option<&str> {
        self.reference.as_deref().filter(|full| full.strip_prefix(BRANCHES) == Some(&self.name))
    }
}

impl Repo {
    /// A branch comes before a tag of the same name.
    pub(super) fn revision(&self, given: &str) -> Result<Option<Revision>> {
        let Some(name) = self.expanded(given) else { return Ok(None) };
        let branch = format!("{BRANCHES}{name}");
        if name != "HEAD"
            && let Some(commit) = self.ref_target(&branch)?
        {
            return Ok(Some(Revision { name, commit, reference: Some(branch) }));
        }
        let Some((id, reference)) = self.parse(&name) else { return Ok(None) };
        let object = self.gix.find_object(id).map_err(git_error(format!("read {name}")))?;
        let Ok(commit) = object.peel_to_commit() else {
            refuse!(NoRef, "{name} is not a commit");
        };
        Ok(Some(Revision { name, commit: commit.id, reference }))
    }

    /// The tree that a name stands for, which need not be a commit's.
    pub(super) fn tree_named(&self, given: &str) -> Result<ObjectId> {
        if let Ok(Some(revision)) = self.revision(given) {
            return self.tree_of(revision.commit);
        }
        let Some((id, _)) = self.parse(given) else { return Err(self.no_ref(given)) };
        let object = self.gix.find_object(id).map_err(git_error(format!("read {given}")))?;
        object.peel_to_tree().map(|tree| tree.id).map_err(|_| self.no_ref(given))
    }

    fn parse(&self, name: &str) -> Option<(ObjectId, Option<String>)> {
        if let Some((left, right)) = name.split_once("...").filter(|_| !name.contains(":/")) {
            let [left, right] = [left, right].map(|side| {
                let side = if side.is_empty() { "HEAD" } else { side };
                Some(self.gix.rev_parse_single(side).ok()?.object().ok()?.peel_to_commit().ok()?.id)
            });
            return Some((self.gix.merge_base(left?, right?).ok()??.detach(), None));
        }
        let id = self.gix.rev_parse_single(name).ok()?.detach();
        let mut reference = self.gix.try_find_reference(name).ok().flatten();
        // `origin` means the branch that `origin/HEAD` names.
        if let Some(Ok(followed)) = reference.as_ref().and_then(gix::Reference::follow) {
            reference = Some(followed);
        }
        Some((id, reference.map(|found| found.name().as_bstr().to_string())))
    }

    fn expanded(&self, given: &str) -> Option<String> {
        let nth = || given.strip_prefix("@{-")?.strip_suffix('}')?.parse::<usize>().ok();
        let Some(nth) = (given == "-").then_some(1).or_else(nth) else {
            return Some(if given == "@" { "HEAD" } else { given }.to_owned());
        };
        let earlier = self.gix.head().ok()?.prior_checked_out_branches().ok()??;
        Some(earlier.iter().rev().nth(nth.checked_sub(1)?)?.0.to_string())
    }

    /// The one remote branch called `name`, or that of `checkout.defaultRemote`.
    pub(super) fn remote_branch(&self, name: &str) -> Result<Option<Revision>> {
        let mut found = Vec::new();
        for remote in self.gix.remote_names() {
            if let Some(full) =
                self.fetched_as(remote.as_ref(), &format!("{BRANCHES}{name}"), false)
            {
                found.extend(
                    self.ref_target(&full)?.map(|commit| (remote.to_string(), full, commit)),
                );
            }
        }
        let preferred = self.gix.config_snapshot().string("checkout.defaultRemote");
        let is_preferred =
            |(remote, ..): &(String, _, _)| preferred.as_ref().is_some_and(|p| p == remote);
        if found.iter().any(is_preferred) {
            found.retain(is_preferred);
        }
        if found.len() > 1 {
            let names: Vec<_> = found.iter().map(|(_, full, _)| super::refs::short(full)).collect();
            let message = format!("it could be {}; name one, with -b {name}", names.join(" or "));
            return Err(ToolError::new(Reason::Ambiguous, message).with_data("refs", names));
        }
        Ok(found.pop().map(|(_, full, commit)| Revision {
            name: full.clone(),
            commit,
            reference: Some(full),
        }))
    }

    /// What a remote's fetch rules call its ref `name` here, or with `is_reversed`, what they call
    /// the local ref `name` there.
    pub(super) fn fetched_as(
        &self,
        remote: &[u8],
        name: &str,
        is_reversed: bool,
    ) -> Option<String> {
        let config = self.gix.config_snapshot();
        let rules = config.plumbing().strings_by("remote", Some(remote.as_bstr()), "fetch")?;
        rules.iter().find_map(|rule| {
            let (there, here) = rule.to_str().ok()?.trim_start_matches('+').split_once(':')?;
            let (from, to) = if is_reversed { (here, there) } else { (there, here) };
            match from.split_once('*') {
                Some((start, end)) => {
                    Some(to.replacen('*', name.strip_prefix(start)?.strip_suffix(end)?, 1))
                }
                None => (from == name).then(|| to.to_owned()),
            }
        })
    }

    pub(super) fn no_ref(&self, given: &str) -> ToolError {
        let names = self.branch_names().unwrap_or_default().into_iter();
        let is_similar = |name: &String| strsim::normalized_damerau_levenshtein(name, given) > 0.6;
        let similar: Vec<String> = names.filter(is_similar).take(5).collect();
        let hint = match &similar[..] {
            _ if given == "-" => "; nothing was checked out before".to_owned(),
            [] => String::new(),
            similar => format!("; similar branches: {}", similar.join(", ")),
        };
        ToolError::new(Reason::NoRef, format!("no branch, tag or commit is called '{given}'{hint}"))
            .with_data("ref", given)
            .with_similar(similar)
    }
}
