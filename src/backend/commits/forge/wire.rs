//! The JSON that both forges answer with, as far as it is needed.

use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use jiff::Timestamp;
use serde::Deserialize;

use crate::backend::commits::store::{Entry, Kind, Revision};

/// An object's id. It goes into later addresses, so it is known to be hex.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Sha(pub String);

impl TryFrom<String> for Sha {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_id = matches!(text.len(), 40 | 64) && text.bytes().all(|it| it.is_ascii_hexdigit());
        if is_id { Ok(Self(text)) } else { Err("an id is not 40 or 64 hex digits") }
    }
}

#[derive(Deserialize)]
pub(super) struct Object {
    pub sha: Sha,
}

#[derive(Deserialize)]
pub(super) struct Repository {
    pub default_branch: String,
}

#[derive(Deserialize)]
pub(super) struct Reference {
    #[serde(rename = "ref")]
    pub name: String,
    pub object: Object,
}

/// Gitea answers with every ref whose name starts as asked.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum References {
    Many(Vec<Reference>),
    One(Reference),
}

/// A listed commit has its details one level down, and GitHub's single one at the top.
#[derive(Deserialize)]
pub(super) struct Commit {
    pub sha: Sha,
    pub parents: Option<Vec<Object>>,
    commit: Option<Details>,
    #[serde(flatten)]
    own: Details,
}

#[derive(Deserialize)]
struct Details {
    message: Option<String>,
    committer: Option<Person>,
    tree: Option<Object>,
}

#[derive(Deserialize)]
struct Person {
    date: Option<String>,
}

impl Commit {
    fn details(&self) -> &Details {
        self.commit.as_ref().unwrap_or(&self.own)
    }

    pub fn tree(&self) -> Option<&str> {
        Some(&self.details().tree.as_ref()?.sha.0)
    }

    pub fn revision(&self) -> Revision {
        let Details { message, committer, .. } = self.details();
        let time = || committer.as_ref()?.date.as_ref()?.parse::<Timestamp>().ok()?.try_into().ok();
        let parent = self.parents.iter().flatten().next().map(|parent| parent.sha.0.clone());
        let time = time().unwrap_or(SystemTime::UNIX_EPOCH);
        Revision::new(self.sha.0.clone(), parent, message.clone().unwrap_or_default(), time)
    }
}

#[derive(Deserialize)]
pub(super) struct Tree {
    pub tree: Option<Vec<TreeEntry>>,
    #[serde(default)]
    pub truncated: bool,
    pub total_count: Option<usize>,
}

#[derive(Deserialize)]
pub(super) struct TreeEntry {
    path: String,
    mode: String,
    sha: Sha,
    size: Option<u64>,
}

impl From<TreeEntry> for Entry {
    fn from(TreeEntry { path, mode, sha, size }: TreeEntry) -> Self {
        let kind = u32::from_str_radix(&mode, 8).map_or(Kind::Other, Kind::in_git);
        Self { name: path, kind, id: Some(sha.0), size }
    }
}

#[derive(Deserialize)]
pub(super) struct Blob {
    content: Option<String>,
}

impl Blob {
    /// GitHub breaks the Base64 into lines, and Gitea leaves out that of a large file.
    pub fn bytes(self) -> Option<Vec<u8>> {
        let mut text = self.content?.into_bytes();
        text.retain(|byte| !byte.is_ascii_whitespace());
        BASE64_STANDARD.decode(text).ok()
    }
}

#[derive(Deserialize)]
pub(super) struct PullRequest {
    pub html_url: String,
    pub head: Option<Side>,
    pub base: Option<Side>,
}

#[derive(Deserialize)]
pub(super) struct Side {
    #[serde(rename = "ref")]
    pub branch: String,
    pub repo: Option<Numbered>,
}

#[derive(Deserialize, PartialEq, Eq)]
pub(super) struct Numbered {
    id: Option<u64>,
}
