//! GitHub's Git database API: blobs, a tree and a commit, and then a fast-forward of the ref.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use super::http::{Call, Client, Response, encoded};
use super::{Api, Forge, RefUpdate, file_swapped_with_folder, wire};
use crate::Result;
use crate::backend::commits::address::Address;
use crate::backend::commits::store::{Draft, Entry, Node};
use crate::error::refuse;

const HEADERS: [(&str, &str); 2] =
    [("Accept", "application/vnd.github+json"), ("X-GitHub-Api-Version", "2022-11-28")];
const MAX_BLOB: usize = 100 << 20;
/// Past this many files, small texts go inside the tree's own call, to stay under the rate limit.
const MANY_FILES: usize = 20;
const MAX_INLINE_BYTES: usize = 4 << 20;
/// The API does not serve it.
const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

struct GitHub;

pub(super) fn open(address: &Address, api_url: Option<&str>) -> Result<Forge> {
    let api_url = api_url.unwrap_or("https://api.github.com").to_owned();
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
        let post = |path: &str, body: Value| -> Result<String> {
            Ok(forge.client.json::<wire::Object>(&Call::post(path, &body, key))?.sha.0)
        };
        let mut room = if draft.files.len() > MANY_FILES { MAX_INLINE_BYTES } else { 0 };
        let mut written = Vec::new();
        for (file, mode) in draft.files.iter().filter_map(|file| Some((file, file.mode?))) {
            let bytes = file.new_bytes().unwrap_or_default();
            let (field, value) = match std::str::from_utf8(bytes) {
                _ if file.old_bytes() == Some(bytes) => ("sha", json!(file.old_id())),
                Ok(text) if text.len() < room && !text.is_empty() && !text.contains('\0') => {
                    room -= text.len();
                    ("content", json!(text))
                }
                _ => {
                    let blob =
                        json!({"content": BASE64_STANDARD.encode(bytes), "encoding": "base64"});
                    ("sha", json!(post("/git/blobs", blob)?))
                }
            };
            written.push(
                json!({"path": file.path(), "mode": mode.in_git(), "type": "blob", field: value}),
            );
        }
        let removed = draft
            .removed()
            .map(|path| json!({"path": path, "mode": "100644", "type": "blob", "sha": null}));
        // The API does not say in which order it takes one call's entries.
        let steps = match file_swapped_with_folder(draft).is_some() {
            true => vec![removed.collect(), written],
            false => vec![removed.chain(written).collect::<Vec<_>>()],
        };
        let mut tree = tree_of(forge, parent)?;
        for entries in steps {
            tree = post("/git/trees", json!({"base_tree": tree, "tree": entries}))?;
        }
        let commit = post(
            "/git/commits",
            json!({"message": draft.message, "tree": tree, "parents": [parent]}),
        )?;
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
}

fn tree_of(forge: &Forge, commit: &str) -> Result<String> {
    match forge.commit_with_id(commit)?.tree() {
        Some(tree) => Ok(tree.to_owned()),
        None => refuse!(Remote, "the forge names no tree for the commit {commit}"),
    }
}
