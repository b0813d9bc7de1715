//! Moves the branch. This call is not idempotent, so the branch is read before any retry.

use std::time::Duration;

use super::Forge;
use super::http::{ATTEMPTS, Call, MAY_HAVE_LANDED, Retry};
use crate::backend::commits::extras::Reach;
use crate::backend::commits::store::{Draft, Target};
use crate::error::refuse;
use crate::{Reason, Result, ToolError};

/// Each lost race is another writer's success, so this many parallel writers all succeed.
const MAX_LOST_RACES: u32 = 40;
const BACK_OFF: Duration = Duration::from_millis(50);

pub(super) struct RefUpdate {
    pub call: Call,
    /// Where the branch is until the call lands.
    pub expected: Option<String>,
}

impl Forge {
    /// Gives the new commit, or `None` if the branch moved first.
    pub(super) fn update_ref(
        &self,
        update: &RefUpdate,
        draft: &Draft<'_>,
    ) -> Result<Option<String>> {
        let RefUpdate { call, expected } = update;
        // Neither forge takes the old tip as a condition. GitHub would accept the commit on a
        // branch that was set back, and Gitea on any whose changed files are as they were.
        if self.tip()? != *expected {
            return self.lost_race(draft);
        }
        let (mut may_have_landed, mut attempts) = (false, 0);
        loop {
            attempts += 1;
            let result = self.client.attempt(call);
            let accepted = result.as_ref().ok().filter(|response| response.is_success());
            if let Some(commit) = accepted.and_then(|response| self.api.commit_in(response)) {
                return Ok(Some(commit));
            }
            may_have_landed |=
                accepted.is_some() || result.as_ref().is_err_and(|it| it.retry == Retry::Soon);
            let may_repeat =
                attempts < ATTEMPTS && result.as_ref().is_err_and(|it| self.client.wait(it));
            let unsure = |error: ToolError| match error.message() {
                message if !may_have_landed || message.ends_with(MAY_HAVE_LANDED) => error,
                message => {
                    let message = message.trim_end_matches("; try again");
                    ToolError::new(Reason::Remote, format!("{message}{MAY_HAVE_LANDED}"))
                }
            };
            if let Err(failure) = &result
                && !may_have_landed
            {
                if may_repeat {
                    continue;
                }
                return Err(self.client.failure(call, failure));
            }
            // The server may ignore the idempotency key, so the branch says what happened.
            let tip = self.tip().map_err(unsure)?;
            if tip != *expected {
                let own = tip.filter(|_| may_have_landed).map(|tip| self.own_commit(&tip, draft));
                let own = own.transpose().map_err(unsure)?.flatten();
                return own.map_or_else(|| self.lost_race(draft), |own| Ok(Some(own)));
            }
            match result {
                Err(_) if may_repeat => {}
                Err(failure) => return Err(unsure(self.client.failure(call, &failure))),
                // A read can lag behind the write that won.
                Ok(response) if response.mentions(&["fast forward"]) => {
                    return self.lost_race(draft);
                }
                Ok(response) if self.api.is_branch_protection(&response) => {
                    let error = self.client.rejection(call, &response);
                    return Err(error.clone().recast(Reason::Denied, error.message()));
                }
                Ok(response) if response.is_success() => {
                    refuse!(
                        Remote,
                        "the forge accepted the commit without naming it{MAY_HAVE_LANDED}"
                    )
                }
                Ok(response) => return Err(self.client.rejection(call, &response)),
            }
        }
    }

    /// Finds the draft's commit among those after its parent, by its message and trailers.
    fn own_commit(&self, tip: &str, draft: &Draft<'_>) -> Result<Option<String>> {
        for revision in self.history(tip).take(Reach::FAR.operations) {
            match revision? {
                revision if Some(&*revision.id) == draft.parent => break,
                revision if revision.message.trim() == draft.message.trim() => {
                    return Ok(Some(revision.id));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn lost_race(&self, draft: &Draft<'_>) -> Result<Option<String>> {
        if draft.lost_races >= MAX_LOST_RACES {
            refuse!(
                Stale,
                "{} keeps moving, so nothing was written; try again later",
                self.address
            );
        }
        // A random pause keeps those who lost together from racing again.
        let share = f32::from(uuid::Uuid::new_v4().as_bytes()[0]) / 256.0;
        std::thread::sleep((BACK_OFF * (draft.lost_races + 1).min(6)).mul_f32(share));
        Ok(None)
    }
}
