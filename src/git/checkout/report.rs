//! The lines that git prints for a switch.

use gix::ObjectId;
use gix::prelude::ObjectIdExt;

use super::Checkout;
use crate::Result;
use crate::git::branch::Tracking;
use crate::git::refs::RefChanges;
use crate::git::{Repo, git_error};
use crate::pair::Pair;

impl Repo {
    pub(super) fn report_switch(
        &self,
        RefChanges { head: Pair { old, new }, branch, message, .. }: &RefChanges,
        asked: &Checkout,
        upstream: Option<String>,
    ) -> Result<Vec<String>> {
        let (mut lines, name) = (Vec::new(), new.describe());
        if let Some(left) = old.commit.filter(|_| old.branch.is_none() && old.commit != new.commit)
        {
            lines.push(format!("Previous HEAD position was {}", self.one_line(left)?));
        }
        let is_new = branch.is_some() || asked.new_branch.is_some();
        match new.commit {
            Some(commit) if new.branch.is_none() => {
                lines.push(format!("HEAD is now at {}", self.one_line(commit)?));
            }
            _ if is_new => lines.push(format!("Switched to a new branch '{name}'")),
            _ if old.branch != new.branch => lines.push(format!("Switched to branch '{name}'")),
            _ => lines.extend(message.as_ref().map(|_| format!("Already on '{name}'"))),
        }
        lines.extend(
            upstream.map(|upstream| format!("branch '{name}' set up to track '{upstream}'.")),
        );
        // A gap in the history of a shallow clone must not stop the switch.
        lines.extend(self.tracking(new).ok().flatten().filter(|_| !is_new).map(standing));
        Ok(lines)
    }

    fn one_line(&self, id: ObjectId) -> Result<String> {
        let failure = || git_error(format!("read the commit {id}"));
        let commit = self.gix.find_commit(id).map_err(failure())?;
        let subject = commit.message().map_err(failure())?.summary().into_owned();
        Ok(format!("{} {subject}", id.attach(&self.gix).shorten_or_id()))
    }
}

fn standing(Tracking { upstream, distance }: Tracking) -> String {
    let commits = |count: usize| format!("{count} commit{}", if count == 1 { "" } else { "s" });
    let standing = match distance {
        None => format!("is based on '{upstream}', but the upstream is gone"),
        Some([0, 0]) => format!("is up to date with '{upstream}'"),
        Some([ahead, 0]) => format!("is ahead of '{upstream}' by {}", commits(ahead)),
        Some([0, behind]) => {
            format!("is behind '{upstream}' by {}, and can be fast-forwarded", commits(behind))
        }
        Some([ahead, behind]) => format!(
            "and '{upstream}' have diverged,\nand have {ahead} and {behind} different commits \
             each, respectively"
        ),
    };
    format!("Your branch {standing}.")
}
