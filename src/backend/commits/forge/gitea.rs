//! Gitea's contents API: one call that commits several files, each on condition of its old id.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::Deserialize;
use serde_json::{Value, json};

use super::http::{Call, Client, Response, encoded};
use super::{Api, Forge, RefUpdate, file_swapped_with_folder, wire};
use crate::backend::commits::address::Address;
use crate::backend::commits::store::{Draft, Entry, Kind, Node};
use crate::error::refuse;
use crate::{PlannedFile, Reason, Result, ToolError};

const HEADERS: [(&str, &str); 1] = [("Accept", "application/json")];
const MAX_PATH_CHARACTERS: usize = 500;
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

struct Gitea;

pub(super) fn open(address: &Address, server: Option<&str>) -> Result<Forge> {
    let Some(server) = server else {
        refuse!(Malformed, "{address} needs --api-url, the address of the Gitea server");
    };
    let api_url = format!("{}/api/v1", server.strip_suffix("/api/v1").unwrap_or(server));
    let client = Client::new(&api_url, address, "GITEA_TOKEN", &HEADERS)?;
    Ok(Forge { address: address.clone(), api_url, api: &Gitea, client })
}

impl Api for Gitea {
    /// Unlike `/branches`, this reads git's own refs and cannot lag behind a push.
    fn refs(&self) -> &'static str {
        "/git/refs/heads/"
    }

    fn revision(&self, name: &str) -> String {
        self.commit(&name.replace('/', "%2F"))
    }

    fn commit(&self, id: &str) -> String {
        format!("/git/commits/{id}?stat=false&verification=false&files=false")
    }

    fn commits_query(&self) -> &'static str {
        "limit=100&stat=false&verification=false&files=false"
    }

    fn pulls_query(&self, _address: &Address) -> String {
        "limit=100".to_owned()
    }

    fn list(&self, forge: &Forge, folder: Node<'_>) -> Result<Vec<Entry>> {
        let (id, mut entries) = (folder.id.unwrap_or(folder.revision), Vec::new());
        for page in 1.. {
            let path = format!("/git/trees/{id}?page={page}");
            let listed: wire::Tree = forge.client.json(&Call::get(path))?;
            let before = entries.len();
            entries.extend(listed.tree.into_iter().flatten().map(Entry::from));
            match listed.total_count {
                Some(total) if entries.len() < total && entries.len() > before => {}
                Some(total) if entries.len() == total => break,
                _ => refuse!(Remote, "the forge lists only a part of the folder '{}'", folder.path),
            }
        }
        Ok(entries)
    }

    fn raw(&self, file: Node<'_>) -> Option<String> {
        Some(format!("/raw/{}?ref={}", encoded(file.path), file.revision))
    }

    fn check(&self, draft: &Draft<'_>) -> Result<()> {
        let swap = file_swapped_with_folder(draft).map(|path| (path, "swap a file with a folder"));
        let beyond = |file: &PlannedFile| Some((file.path.clone(), unsupported_change(file)?));
        swap.or_else(|| draft.files.iter().find_map(beyond)).map_or(Ok(()), |(path, what)| {
            let message = format!("Gitea's API cannot {what}; use a clone, with the target pr:");
            Err(ToolError::new(Reason::Unsupported, message).about(&path))
        })
    }

    fn create(&self, forge: &Forge, draft: &Draft<'_>, key: &str) -> Result<RefUpdate> {
        let (branch, files) =
            (&forge.address.branch, Vec::from_iter(draft.files.iter().map(change)));
        let mut body = json!({"branch": branch, "message": draft.message, "files": files});
        let mut expected = draft.parent.map(str::to_owned);
        if let Some(parent) = draft.parent.filter(|_| draft.is_new) {
            if let Some((start, _)) = forge.start_branch()? {
                (body["branch"], body["new_branch"], expected) =
                    (json!(start), json!(branch), None);
            } else {
                // The call can start a branch only from another one.
                let new = json!({"new_branch_name": branch, "old_ref_name": parent});
                let call = Call::post("/branches", &new, key);
                let response = forge.client.send(&call)?;
                if !response.is_success() && forge.tip_of(branch)?.is_none() {
                    return Err(forge.client.rejection(&call, &response));
                }
            }
        }
        let step = format!("{branch} {}", draft.parent.unwrap_or_default());
        Ok(RefUpdate {
            call: Call::post("/contents", &body, key).with_idempotency_step(key, &step),
            expected,
        })
    }

    fn commit_in(&self, response: &Response) -> Option<String> {
        #[derive(Deserialize)]
        struct Changed {
            commit: wire::Object,
        }
        Some(serde_json::from_slice::<Changed>(&response.body).ok()?.commit.sha.0)
    }
}

/// The API has no modes: a file keeps its own, and a new one is ordinary.
fn unsupported_change(file: &PlannedFile) -> Option<&'static str> {
    // Gitea hands a path to git, which takes these for an option and for a pattern.
    let is_unusable =
        |path: &str| path.starts_with(['-', ':']) || path.chars().count() > MAX_PATH_CHARACTERS;
    let old = file.before.as_ref().map_or(Kind::File, |blob| Kind::of(blob.mode));
    match file.mode.map(Kind::of) {
        _ if file.moved_from().into_iter().chain([file.path()]).any(is_unusable) => {
            Some("change a path that starts with - or : or has over 500 characters")
        }
        // Gitea would store the pointer as the content of a new LFS object.
        Some(_) if file.old().starts_with(LFS_POINTER) => Some("edit or move a file in Git LFS"),
        Some(Kind::Link) => Some("write or move a link"),
        Some(new) if new != old => Some("set a file's mode"),
        _ => None,
    }
}

fn change(file: &PlannedFile) -> Value {
    let (path, sha) = (file.path(), file.old_id());
    let Some(content) = file.new_bytes().map(|bytes| BASE64_STANDARD.encode(bytes)) else {
        return json!({"operation": "delete", "path": path, "sha": sha});
    };
    if sha.is_none() {
        return json!({"operation": "create", "path": path, "content": content});
    }
    let mut update = json!({"operation": "update", "path": path, "sha": sha, "content": content});
    if let Some(from) = file.moved_from() {
        update["from_path"] = json!(from);
    }
    update
}
