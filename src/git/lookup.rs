//! What edits need from a repository. It is opened only when it is needed.

use std::path::PathBuf;
use std::sync::OnceLock;

use gix::attrs::StateRef;
use gix::worktree::stack::state::attributes::Source;

use super::filters::attribute_stack;
use crate::id::HashKind;
use crate::path::TreePath;
use crate::text::charset;
use crate::text::lines::{CRLF, LF};
use crate::tree::Attributes;

pub(crate) struct Lookup {
    top: PathBuf,
    git_folder: PathBuf,
    /// `None` if gix cannot open it, which must not stop a plain edit.
    opened: OnceLock<Option<gix::ThreadSafeRepository>>,
    hash_kind: OnceLock<HashKind>,
}

impl Lookup {
    pub fn new(top: PathBuf, git_folder: PathBuf) -> Self {
        Self { top, git_folder, opened: OnceLock::new(), hash_kind: OnceLock::new() }
    }

    fn opened(&self) -> Option<gix::Repository> {
        let opened = self.opened.get_or_init(|| gix::ThreadSafeRepository::open(&self.top).ok());
        opened.as_ref().map(gix::ThreadSafeRepository::to_thread_local)
    }

    pub fn hash_kind(&self) -> HashKind {
        *self.hash_kind.get_or_init(|| {
            // Every edit needs this, and a config that never says "sha256" spares it the opening.
            let config = std::fs::read(self.git_folder.join("config"));
            let is_plainly_sha1 =
                config.is_ok_and(|text| memchr::memmem::find(&text, b"sha256").is_none());
            let is_sha256 =
                || self.opened().is_some_and(|repo| repo.object_hash() == gix::hash::Kind::Sha256);
            if !is_plainly_sha1 && is_sha256() { HashKind::Sha256 } else { HashKind::Sha1 }
        })
    }

    /// The bytes that `HEAD` has at a path from the top.
    pub fn file_in_head(&self, path: &TreePath) -> Option<Vec<u8>> {
        let repo = self.opened()?;
        let entry = repo.head_tree().ok()?.lookup_entry_by_path(path.as_str()).ok()??;
        Some(repo.find_blob(entry.object_id()).ok()?.take_data())
    }

    /// The one blob whose id starts with `prefix`.
    pub fn blob(&self, prefix: &str) -> Option<Vec<u8>> {
        let repo = self.opened()?;
        let prefix = gix::hash::Prefix::from_hex(&prefix.to_ascii_lowercase()).ok()?;
        let id = repo.objects.lookup_prefix(prefix, None).ok()??.ok()?;
        Some(repo.find_blob(id).ok()?.take_data())
    }

    /// Where the user's own ignore rules are, if there are any.
    pub fn excludes_file(&self) -> Option<PathBuf> {
        let named = || self.opened()?.config_snapshot().trusted_path("core.excludesFile").ok()?;
        let usual = || gix::path::env::xdg_config("ignore", &mut gix::path::env::var);
        Some(self.top.join(named().or_else(usual)?))
    }

    /// The attributes of a path from the top, as the work tree's files and git's config set them.
    pub fn attributes(&self, path: &TreePath) -> Option<Attributes> {
        let repo = self.opened()?;
        let mut stack = attribute_stack(&repo, &[], Source::WorktreeThenIdMapping).ok()?;
        let mut outcome =
            stack.selected_attribute_matches(["text", "eol", "working-tree-encoding"]);
        stack.at_path(path.as_str(), None).ok()?.matching_attributes(&mut outcome);
        let states: Vec<StateRef<'_>> =
            outcome.iter_selected().map(|found| found.assignment.state).collect();
        let [text, eol, encoding] = states[..] else { return None };
        let value = |state: StateRef<'_>| {
            state.as_bstr().map(|value| value.to_string().to_ascii_lowercase())
        };
        let line_end = match value(eol).as_deref() {
            _ if text.is_unset() => None,
            Some("crlf") => Some(CRLF),
            Some("lf") => Some(LF),
            _ => None,
        };
        let label = value(encoding).unwrap_or_default();
        let needs_bom = label.ends_with("-bom") || matches!(label.as_str(), "utf-16" | "utf16");
        Some(Attributes { line_end, encoding: charset::by_label(&label), needs_bom })
    }
}
