//! Uploads a draft's files to GitHub as a tree, in few calls of bounded size.
//!
//! GitHub allows 80 writes a minute, so a large change may take several attempts. Each attempt
//! sends the same things in the same order, and first asks how far the last one came. That needs
//! no state, so any machine can go on.

use std::collections::{HashMap, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use super::http::Call;
use super::{Forge, file_swapped_with_folder, hash_of, wire};
use crate::backend::commits::store::Draft;
use crate::error::refuse;
use crate::{FileId, Result};

/// The API does not serve it.
pub(super) const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
/// Past this many files, texts go inside the tree calls, to stay under the rate limit.
const MANY_FILES: usize = 20;
/// The JSON of one tree call. Users report failures from 2.5 MB.
const MAX_CHUNK_BYTES: usize = 1_000_000;

/// One entry of a tree call.
struct TreeEntry {
    json: Value,
    len: usize,
    /// The blob's id, if the entry carries its text.
    inlined: Option<FileId>,
}

impl TreeEntry {
    fn new(path: &str, mode: &str, field: &str, value: Value) -> Self {
        let json = json!({"path": path, "mode": mode, "type": "blob", field: value});
        Self { len: json.to_string().len() + 1, json, inlined: None }
    }

    /// Returns the entry with its blob's id in place of the text.
    fn by_id(&self) -> Self {
        let field = |name: &str| self.json[name].as_str().unwrap_or_default();
        let id = self.inlined.as_ref().map_or(self.json["sha"].clone(), |id| json!(id));
        Self::new(field("path"), field("mode"), "sha", id)
    }
}

struct Upload<'a> {
    forge: &'a Forge,
    key: &'a str,
}

/// Returns the id of the tree `base` with the draft's changes in it.
pub(super) fn upload(forge: &Forge, draft: &Draft<'_>, key: &str, base: String) -> Result<String> {
    let upload = Upload { forge, key };
    let (mut written, repeats) = upload.blobs(draft, &base)?;
    let removed = draft.removed().map(|path| TreeEntry::new(path, "100644", "sha", Value::Null));
    // The API does not say in which order it takes one call's entries, so those that depend on
    // others go in a later call.
    let mut removed = Vec::from_iter(removed);
    if file_swapped_with_folder(draft).is_none() {
        written.append(&mut removed);
    }
    let tree = upload.trees(base, &removed)?;
    let tree = upload.resume_trees(tree, &written)?;
    upload.trees(tree, &repeats)
}

impl Upload<'_> {
    /// Uploads each distinct blob that cannot go inside a tree call. Returns the entries of the
    /// written files, and apart from them those that repeat an inlined text.
    fn blobs(&self, draft: &Draft<'_>, base: &str) -> Result<(Vec<TreeEntry>, Vec<TreeEntry>)> {
        let old_ids = draft.files.iter().filter_map(|file| file.old_id());
        let mut stored: HashMap<_, _> = old_ids.map(|id| (id.clone(), json!(id))).collect();
        let (mut inlined, mut written, mut repeats) = (HashSet::new(), Vec::new(), Vec::new());
        let mut is_resuming = true;
        for (file, mode) in draft.files.iter().filter_map(|file| Some((file, file.mode?))) {
            let bytes = file.new_bytes().unwrap_or_default();
            let id = FileId::of(hash_of(base), bytes);
            let entry = |field, value| TreeEntry::new(file.path(), mode.in_git(), field, value);
            let text = Some(bytes).filter(|_| draft.files.len() > MANY_FILES).and_then(as_text);
            if let Some(sha) = stored.get(&id) {
                written.push(entry("sha", sha.clone()));
            } else if inlined.contains(&id) {
                repeats.push(entry("sha", json!(id)));
            } else if let Some(inline) = text.map(|text| entry("content", json!(text)))
                && inline.len <= MAX_CHUNK_BYTES
            {
                inlined.insert(id.clone());
                written.push(TreeEntry { inlined: Some(id), ..inline });
            } else {
                is_resuming = is_resuming && self.is_stored(&id)?;
                let sha = if is_resuming { json!(id) } else { json!(self.blob(bytes)?) };
                written.push(entry("sha", sha.clone()));
                stored.insert(id, sha);
            }
        }
        Ok((written, repeats))
    }

    fn blob(&self, bytes: &[u8]) -> Result<String> {
        let body = json!({"content": BASE64_STANDARD.encode(bytes), "encoding": "base64"});
        self.post("/git/blobs", &body)
    }

    /// Like [`trees`](Self::trees), but sends only the ids of texts that the server has.
    fn resume_trees(&self, base: String, entries: &[TreeEntry]) -> Result<String> {
        let chunks = chunks(entries);
        // One blob stands for its chunk, and the last chunk is not worth the question.
        let mut done = 0;
        for chunk in &chunks[..chunks.len().saturating_sub(1)] {
            let sample = chunk.iter().rev().find_map(|entry| entry.inlined.as_ref());
            if !sample.map_or(Ok(done > 0), |id| self.is_stored(id))? {
                break;
            }
            done += 1;
        }
        let tree = loop {
            let by_id = chunks[..done].iter().copied().flatten().map(TreeEntry::by_id);
            match self.trees(base.clone(), &Vec::from_iter(by_id)) {
                // The repository had the sample all along, and lacks the rest of its chunk.
                Err(error) if error.data("status") == Some(422) => done -= 1,
                tree => break tree?,
            }
        };
        chunks[done..].iter().try_fold(tree, |tree, chunk| self.tree(&tree, chunk))
    }

    /// Puts `entries` in `base`, with each call's tree as the base of the next.
    fn trees(&self, base: String, entries: &[TreeEntry]) -> Result<String> {
        chunks(entries).into_iter().try_fold(base, |tree, chunk| self.tree(&tree, chunk))
    }

    fn tree(&self, base: &str, entries: &[TreeEntry]) -> Result<String> {
        let mut body = json!({"tree": Vec::from_iter(entries.iter().map(|entry| &entry.json))});
        if base != EMPTY_TREE {
            body["base_tree"] = json!(base);
        }
        self.post("/git/trees", &body)
    }

    fn is_stored(&self, id: &FileId) -> Result<bool> {
        self.forge.client.has(format!("/git/blobs/{}", id.as_str()))
    }

    fn post(&self, path: &str, body: &Value) -> Result<String> {
        if self.forge.client.cancel.is_cancelled() {
            refuse!(Cancelled, "the upload was cancelled, and the branch is unchanged");
        }
        Ok(self.forge.client.json::<wire::Object>(&Call::post(path, body, self.key))?.sha.0)
    }
}

/// Returns the bytes as text, if a tree entry's `content` can carry them.
fn as_text(bytes: &[u8]) -> Option<&str> {
    let fits = (1..MAX_CHUNK_BYTES).contains(&bytes.len()) && !bytes.contains(&0);
    fits.then(|| std::str::from_utf8(bytes).ok())?
}

fn chunks(mut entries: &[TreeEntry]) -> Vec<&[TreeEntry]> {
    let mut chunks = Vec::new();
    while !entries.is_empty() {
        let mut len = 0;
        let fitting = entries.iter().take_while(|entry| {
            len += entry.len;
            len <= MAX_CHUNK_BYTES
        });
        let (chunk, rest) = entries.split_at(fitting.count().max(1));
        chunks.push(chunk);
        entries = rest;
    }
    chunks
}
