//! GitHub's Git database API: blobs, a tree and a commit, and then a fast-forward of the ref.

use serde_json::json;

use super::github_tree::{self, EMPTY_TREE};
use super::http::{Call, Client, Response, encoded};
use super::{Api, Forge, RefUpdate, wire};
use crate::backend::commits::address::Address;
use crate::backend::commits::store::{Draft, Entry, Node};
use crate::error::refuse;
use crate::{Reason, Result, ToolError};

const HEADERS: [(&str, &str); 2] =
    [("Accept", "application/vnd.github+json"), ("X-GitHub-Api-Version", "2022-11-28")];
const MAX_BLOB: usize = 100 << 20;
/// The size from which users report refused uploads, though the API documents [`MAX_BLOB`].
const RELIABLE_BLOB: usize = 40 << 20;
const WORKFLOWS: &str = ".github/workflows/";

struct GitHub;

pub(super) fn open(address: &Address, api_url: Option<&str>) -> Result<Forge> {
    // Actions sets the variable beside the token, which on Enterprise is not for the public host.
    let variable = std::env::var_os("GITHUB_API_URL").unwrap_or_default();
    let variable = variable.to_string_lossy();
    let api_url = match (api_url, variable.trim()) {
        (Some(given), _) => given,
        (None, "") => "https://api.github.com",
        (None, url) => url.trim_end_matches('/'),
    };
    let api_url = api_url.to_owned();
    let client = Client::new(&api_url, address, "GITHUB_TOKEN", &HEADERS)?;
    Ok(Forge { address: address.clone(), api_url, api: &GitHub, client })
}

impl Api for GitHub {
    fn refs(&self) -> &'static str {
        "/git/ref/heads/"
    }

    fn revision(&self, name: &str) -> String {
        format!("/commits/{name}")
    }

    fn commit(&self, id: &str) -> String {
        format!("/git/commits/{id}")
    }

    fn commits_query(&self) -> &'static str {
        "per_page=100"
    }

    fn pulls_query(&self, address: &Address) -> String {
        let owner = address.repository.split('/').next().unwrap_or_default();
        format!("per_page=100&head={owner}:{}", encoded(&address.branch))
    }

    /// One folder at a time, since it is the recursive listing that is cut short.
    fn list(&self, forge: &Forge, folder: Node<'_>) -> Result<Vec<Entry>> {
        let id =
            folder.id.map_or_else(|| tree_of(forge, folder.revision), |id| Ok(id.to_owned()))?;
        if id == EMPTY_TREE {
            return Ok(Vec::new());
        }
        let listed: wire::Tree = forge.client.json(&Call::get(format!("/git/trees/{id}")))?;
        if listed.truncated {
            refuse!(TooLarge, "the folder '{}' has more entries than GitHub lists", folder.path);
        }
        Ok(listed.tree.into_iter().flatten().map(Entry::from).collect())
    }

    fn check(&self, draft: &Draft<'_>) -> Result<()> {
        if draft.parent.is_none() {
            refuse!(Unsupported, "GitHub's API cannot make a repository's first commit");
        }
        match draft.files.iter().find(|file| file.len() > MAX_BLOB) {
            Some(file) => {
                refuse!(TooLarge, "{} would be over GitHub's limit of 100 MiB", file.path())
            }
            None => Ok(()),
        }
    }

    fn create(&self, forge: &Forge, draft: &Draft<'_>, key: &str) -> Result<RefUpdate> {
        let parent = draft.parent.unwrap_or_default();
        let tree = github_tree::upload(forge, draft, key, tree_of(forge, parent)?)?;
        let body = json!({"message": draft.message, "tree": tree, "parents": [parent]});
        let commit: wire::Object = forge.client.json(&Call::post("/git/commits", &body, key))?;
        let commit = commit.sha.0;
        let branch = &forge.address.branch;
        let call = if draft.is_new {
            Call::post(
                "/git/refs",
                &json!({"ref": format!("refs/heads/{branch}"), "sha": commit}),
                key,
            )
        } else {
            let path = format!("/git/refs/heads/{}", encoded(branch));
            Call::patch(&path, &json!({"sha": commit, "force": false}), key)
        };
        let expected = (!draft.is_new).then(|| parent.to_owned());
        Ok(RefUpdate {
            call: call.with_idempotency_step(key, &format!("{branch} {parent}")),
            expected,
        })
    }

    fn commit_in(&self, response: &Response) -> Option<String> {
        Some(serde_json::from_slice::<wire::Reference>(&response.body).ok()?.object.sha.0)
    }

    /// Each rule has its own wording, and GitHub adds rules. The other causes are the short list.
    fn is_branch_protection(&self, response: &Response) -> bool {
        let other_causes = [
            "already exists",
            "does not exist",
            "not a valid",
            "reference update failed",
            "reference cannot be updated",
            "validation failed",
            "invalid request",
            "repository is empty",
        ];
        matches!(response.status, 409 | 422) && !response.mentions(&other_causes)
    }

    fn explain(&self, error: ToolError, draft: &Draft<'_>) -> ToolError {
        let mut paths = draft.removed().chain(draft.written().map(|(path, ..)| path));
        let large = draft.files.iter().find(|file| file.len() >= RELIABLE_BLOB);
        let cause = match (error.reason(), error.data("status")) {
            (Reason::Denied, Some(403 | 404)) if paths.any(|path| path.starts_with(WORKFLOWS)) => {
                format!(
                    "a change in {WORKFLOWS} needs the `workflow` scope, or for an app or a \
                     fine-grained token the Workflows permission"
                )
            }
            (Reason::TooLarge, _) => format!(
                "GitHub's API refuses uploads from about 40 MiB, so push {} from a clone",
                large.map_or("such a file", |file| file.path())
            ),
            _ if error.data::<u64>("retry_after").is_some() => {
                let advice = "the same request then goes on from what is already uploaded";
                advice.to_owned()
            }
            _ => return error,
        };
        let (reason, is_recoverable) = (error.reason(), error.is_recoverable());
        let message = format!("{}; {cause}", error.message());
        error.recast(reason, message).with_recoverable(is_recoverable)
    }
}

fn tree_of(forge: &Forge, commit: &str) -> Result<String> {
    match forge.commit_with_id(commit)?.tree() {
        Some(tree) => Ok(tree.to_owned()),
        None => refuse!(Remote, "the forge names no tree for the commit {commit}"),
    }
}
