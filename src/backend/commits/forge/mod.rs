//! A branch on a forge, over REST and with no clone. This is what GitHub and Gitea share.

mod gitea;
mod github;
mod github_tree;
mod history;
mod http;
mod proxy;
mod pulls;
mod ref_update;
mod transport;
mod wire;

use std::collections::HashSet;
use std::sync::Arc;

#[cfg(feature = "git")]
pub(crate) use transport::has_tls;

use super::extras::Reach;
use crate::backend::commits::address::{Address, Scheme};
use crate::backend::commits::extras::Extras;
use crate::backend::commits::store::{Draft, Entry, Node, Revision, Target};
use crate::error::refuse;
use crate::id::HashKind;
use crate::path::TreePath;
use crate::{Cancel, FileId, Receipt, Result, ToolError};
use http::{Call, Client, Response, encoded};
use ref_update::RefUpdate;

/// Where the forges differ. Paths start at the repository's address in the API.
trait Api: Send + Sync {
    /// The path of a branch's ref, without the branch.
    fn refs(&self) -> &'static str;

    /// The path of the commit that any revision names.
    fn revision(&self, name: &str) -> String;

    /// The path of the commit with this id, with as little else as may be.
    fn commit(&self, id: &str) -> String;

    /// Asks for the largest page of commits, with as little of each as may be.
    fn commits_query(&self) -> &'static str;

    /// Asks for the largest page of pull requests, if possible only those of the branch.
    fn pulls_query(&self, address: &Address) -> String;

    fn list(&self, forge: &Forge, folder: Node<'_>) -> Result<Vec<Entry>>;

    /// The path of a file's plain bytes, for one that is too large to come as JSON.
    fn raw(&self, _file: Node<'_>) -> Option<String> {
        None
    }

    fn check(&self, draft: &Draft<'_>) -> Result<()>;

    /// Uploads what the commit needs, and returns the call that will move the branch.
    fn create(&self, forge: &Forge, draft: &Draft<'_>, key: &str) -> Result<RefUpdate>;

    /// Reads the new commit's id from the response to the ref update.
    fn commit_in(&self, response: &Response) -> Option<String>;

    /// Tells whether a rule of the branch refused the ref update, where the status does not say so.
    fn is_branch_protection(&self, _response: &Response) -> bool {
        false
    }

    /// Adds the likely cause to an error from committing `draft`, if the forge leaves it out.
    fn explain(&self, error: ToolError, _draft: &Draft<'_>) -> ToolError {
        error
    }
}

#[derive(Clone)]
pub(crate) struct Forge {
    address: Address,
    api_url: String,
    api: &'static dyn Api,
    client: Client,
}

impl Forge {
    pub fn open(address: &Address) -> Result<Self> {
        let given = address.api_url.as_deref().map(|url| url.trim_end_matches('/'));
        if address.scheme == Scheme::GitHub {
            github::open(address, given)
        } else {
            gitea::open(address, given)
        }
    }

    pub fn api_url(&self) -> &str {
        &self.api_url
    }

    fn default_branch(&self) -> Result<String> {
        Ok(self.client.json::<wire::Repository>(&Call::get(String::new()))?.default_branch)
    }

    fn tip_of(&self, branch: &str) -> Result<Option<String>> {
        // An empty repository is a 409 on GitHub.
        let found =
            self.client.find(format!("{}{}", self.api.refs(), encoded(branch)), &[404, 409])?;
        let references = match found {
            Some(wire::References::Many(references)) => references,
            Some(wire::References::One(reference)) => vec![reference],
            None => Vec::new(),
        };
        let is_it =
            |found: &wire::Reference| found.name.strip_prefix("refs/heads/") == Some(branch);
        Ok(references.into_iter().find(is_it).map(|found| found.object.sha.0))
    }

    /// The branch that this one starts from, and its tip, unless it starts from another revision.
    fn start_branch(&self) -> Result<Option<(String, String)>> {
        let name = self.address.start.clone().map_or_else(|| self.default_branch(), Ok)?;
        if !super::address::is_branch_name(&name) {
            return Ok(None);
        }
        Ok(self.tip_of(&name)?.map(|tip| (name, tip)))
    }

    fn commit_with_id(&self, id: &str) -> Result<wire::Commit> {
        self.client.json(&Call::get(self.api.commit(&encoded(id))))
    }

    /// Fetches a blob, unless the response lacks its bytes. For a large one, Gitea sends `null` as
    /// the content, and older versions an empty string.
    fn blob(&self, id: &str) -> Result<Option<Vec<u8>>> {
        let blob: wire::Blob = self.client.json(&Call::get(format!("/git/blobs/{id}")))?;
        Ok(blob.bytes().filter(|bytes| has_id(bytes, id)))
    }
}

fn has_id(bytes: &[u8], id: &str) -> bool {
    FileId::of(hash_of(id), bytes).as_str() == id
}

fn hash_of(id: &str) -> HashKind {
    if id.len() == 64 { HashKind::Sha256 } else { HashKind::Sha1 }
}

/// Finds a path that the draft turns from a file into a folder, or back.
fn file_swapped_with_folder(draft: &Draft<'_>) -> Option<TreePath> {
    let paths = || draft.files.iter().flat_map(|file| file.from.iter().chain([&file.path]));
    let all: HashSet<_> = paths().collect();
    paths().flat_map(TreePath::ancestors).find(|folder| all.contains(folder))
}

impl Target for Forge {
    fn name(&self) -> String {
        self.address.to_string()
    }

    fn tip(&self) -> Result<Option<String>> {
        match self.tip_of(&self.address.branch)? {
            // A missing repository gives the same answer.
            None => self.default_branch().map(|_| None),
            tip => Ok(tip),
        }
    }

    fn history(&self, from: &str) -> Box<dyn Iterator<Item = Result<Revision>> + '_> {
        Box::new(history::History::new(self, from))
    }

    fn list(&self, folder: Node<'_>) -> Result<Vec<Entry>> {
        self.api.list(self, folder)
    }

    fn read(&self, file: Node<'_>) -> Result<Vec<u8>> {
        let id = file.id.unwrap_or_default();
        if let Some(bytes) = self.blob(id)? {
            return Ok(bytes);
        }
        if let Some(call) = self.api.raw(file).map(Call::get) {
            let response = self.client.send(&call)?;
            if !response.is_success() {
                return Err(self.client.rejection(&call, &response));
            }
            if has_id(&response.body, id) {
                return Ok(response.body);
            }
        }
        // Editing a part of a file would commit the loss of the rest.
        refuse!(Remote, "the forge sent other bytes for {} than its id says", file.path)
    }

    fn commit(&self, draft: &Draft<'_>) -> Result<Option<String>> {
        // A bot may send one request with one key to many repositories.
        let key = format!("{} {}", self.address, draft.key.unwrap_or_default());
        let update = self.api.create(self, draft, &key);
        let commit = update.and_then(|update| self.update_ref(&update, draft));
        commit.map_err(|error| self.api.explain(error, draft))
    }

    fn check(&self, draft: &Draft<'_>) -> Result<()> {
        self.api.check(draft)
    }
}

impl Extras for Forge {
    fn reach(&self) -> Reach {
        Reach::FAR
    }

    fn with_cancel(&self, cancel: &Cancel) -> Option<(Arc<dyn Target>, Arc<dyn Extras>)> {
        let mut forge = self.clone();
        forge.client.cancel = cancel.clone();
        let forge = Arc::new(forge);
        Some((forge.clone(), forge))
    }

    fn start(&self) -> Result<Option<String>> {
        let tip = self.start_branch()?.map(|(_, tip)| tip);
        let (None, Some(start)) = (&tip, &self.address.start) else { return Ok(tip) };
        match self.revision(start)? {
            Some(commit) => Ok(Some(commit)),
            None => refuse!(
                NoRef,
                "{} cannot start at '{start}', which is no branch, tag or commit there",
                self.address
            ),
        }
    }

    fn revision(&self, name: &str) -> Result<Option<String>> {
        let path = super::address::is_branch_name(name).then(|| self.api.revision(&encoded(name)));
        let found = path.map(|path| self.client.find::<wire::Object>(path, &[404, 409, 422]));
        Ok(found.transpose()?.flatten().map(|commit| commit.sha.0))
    }

    fn git_hash(&self, revision: Option<&str>) -> Option<HashKind> {
        Some(hash_of(revision.unwrap_or_default()))
    }

    /// Only a whole id can be asked for.
    fn stored(&self, prefix: &str) -> Option<Vec<u8>> {
        self.blob(&wire::Sha::try_from(prefix.to_owned()).ok()?.0).ok()?
    }

    fn ready(&self, is_dry_run: bool) -> Result<()> {
        if !is_dry_run && !self.client.has_token() {
            refuse!(
                Denied,
                "writing to {} needs a token; set {}",
                self.address,
                self.client.token_variable
            );
        }
        if self.address.publish { self.base_branch().map(drop) } else { Ok(()) }
    }

    fn token_hash(&self) -> Option<String> {
        self.client.token_hash()
    }

    fn fresh_key(&self) -> Option<String> {
        Some(uuid::Uuid::new_v4().to_string())
    }

    fn finish(&self, receipt: &mut Receipt, message: &str) -> Result<()> {
        if self.address.publish {
            receipt.pull_request = Some(self.publish(receipt, message)?);
        }
        Ok(())
    }
}
