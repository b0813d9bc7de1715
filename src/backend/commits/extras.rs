//! What the built-in stores of commits offer beyond the public trait.

use std::sync::Arc;

use super::store::Target;
use crate::id::HashKind;
use crate::{Cancel, Receipt, Result};

/// Every default fits a user's own store, which is given `()`.
pub(crate) trait Extras: Send + Sync {
    fn reach(&self) -> Reach {
        Reach::NEAR
    }

    /// Returns the same store with waits that `cancel` ends, if it ever waits.
    fn with_cancel(&self, _cancel: &Cancel) -> Option<(Arc<dyn Target>, Arc<dyn Extras>)> {
        None
    }

    /// Where the branch would start, while it does not exist.
    fn start(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// The id of the revision that a caller's `name` stands for, if there is one.
    fn revision(&self, name: &str) -> Result<Option<String>> {
        Ok(Some(name.to_owned()))
    }

    /// For a store whose entries' ids are git's, their hash.
    fn git_hash(&self, _revision: Option<&str>) -> Option<HashKind> {
        None
    }

    /// The one stored file, of any path and age, whose id starts with `prefix`.
    fn stored(&self, _prefix: &str) -> Option<Vec<u8>> {
        None
    }

    /// Refuses, before anything is planned, a write that cannot succeed whatever it holds.
    fn ready(&self, _is_dry_run: bool) -> Result<()> {
        Ok(())
    }

    /// Tells the token in use from others, without giving it away.
    fn token_hash(&self) -> Option<String> {
        None
    }

    /// A key for a request that has none, where a call can fail after its commit has landed.
    fn fresh_key(&self) -> Option<String> {
        None
    }

    /// Does what follows a commit with this message, such as publishing it. A replay does it again.
    fn finish(&self, _receipt: &mut Receipt, _message: &str) -> Result<()> {
        Ok(())
    }
}

impl Extras for () {}

/// How far a search goes in a store, which depends on what a look costs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    /// Revisions, for a key, an operation or the log.
    pub operations: usize,
    /// Revisions, for the version that `base` names.
    pub versions: usize,
    /// Revisions, for a version that a missed edit fits.
    pub hints: usize,
    /// Each look is a call to a server.
    pub is_remote: bool,
}

impl Reach {
    pub const NEAR: Self =
        Self { operations: 10_000, versions: 1000, hints: 100, is_remote: false };
    #[cfg(feature = "forge")]
    pub const FAR: Self = Self { operations: 1000, versions: 100, hints: 8, is_remote: true };
}

/// A commit's text as a pull request: its first line, within what forges allow, and the rest.
#[cfg(any(feature = "git", feature = "forge"))]
pub(crate) fn title_and_body(message: &str) -> (&str, &str) {
    let first_line = message.find('\n').unwrap_or(message.len());
    let (title, body) = message.split_at(message.floor_char_boundary(first_line.min(255)));
    (title.trim(), body.trim())
}
