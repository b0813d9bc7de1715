//! Opens the branch's pull request, or finds the one that it has.

use serde_json::json;

use super::Forge;
use super::http::Call;
use super::wire::PullRequest;
use crate::backend::commits::extras::title_and_body;
use crate::error::refuse;
use crate::{Receipt, Result};

const MAX_PAGES: usize = 20;

impl Forge {
    /// The branch that a pull request asks to merge into.
    pub(super) fn base_branch(&self) -> Result<String> {
        let base =
            self.start_branch()?.map_or_else(|| self.default_branch(), |(name, _)| Ok(name))?;
        if base == self.address.branch {
            refuse!(
                Malformed,
                "a pull request cannot lead from '{base}' to itself; name a new branch"
            );
        }
        Ok(base)
    }

    /// Gives the pull request's address.
    pub(super) fn publish(&self, receipt: &Receipt, message: &str) -> Result<String> {
        let base = self.base_branch()?;
        // A replay must not open again what someone has closed.
        if receipt.replayed
            && let Some(url) = self.find_pull(&base, "all")?
        {
            return Ok(url);
        }
        let (title, body) = title_and_body(message);
        let body = json!({"head": self.address.branch, "base": base, "title": title, "body": body});
        let call = Call::post("/pulls", &body, receipt.id.as_deref().unwrap_or_default());
        let response = self.client.send(&call)?;
        // Both refuse a second one, also when the first attempt opened it unheard.
        if matches!(response.status, 409 | 422)
            && let Some(url) = self.find_pull(&base, "open")?
        {
            return Ok(url);
        }
        Ok(self.client.decode::<PullRequest>(&call, &response)?.html_url)
    }

    fn find_pull(&self, base: &str, state: &str) -> Result<Option<String>> {
        let is_it = |pull: &PullRequest| {
            pull.head.as_ref().zip(pull.base.as_ref()).is_some_and(|(from, to)| {
                from.branch == self.address.branch && to.branch == base && from.repo == to.repo
            })
        };
        let query = self.api.pulls_query(&self.address);
        for page in 1..=MAX_PAGES {
            let path = format!("/pulls?state={state}&page={page}&{query}");
            let pulls: Vec<PullRequest> = self.client.json(&Call::get(path))?;
            if pulls.is_empty() || pulls.iter().any(is_it) {
                return Ok(pulls.into_iter().find(is_it).map(|pull| pull.html_url));
            }
        }
        Ok(None)
    }
}
