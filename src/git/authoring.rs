//! Writes commit objects as `git commit -m` does: its identity, its tidying and its signature.

use gix::ObjectId;
use gix::actor::{Signature, SignatureRef};

use super::{Repo, git_error};
use crate::Result;
use crate::error::refuse;

impl Repo {
    /// Stores a commit and moves no ref.
    pub fn write_commit(
        &self,
        tree: ObjectId,
        parents: &[ObjectId],
        message: &str,
    ) -> Result<ObjectId> {
        let commit = gix::objs::Commit {
            tree,
            parents: parents.into(),
            author: identity(self.gix.author())?,
            committer: identity(self.gix.committer())?,
            encoding: None,
            message: tidied(message)?.into(),
            extra_headers: Vec::new(),
        };
        let commit = if self.is_set("commit.gpgSign", false) { self.sign(commit)? } else { commit };
        Ok(self.gix.write_object(commit).map_err(git_error("store the commit"))?.detach())
    }

    fn sign(&self, commit: gix::objs::Commit) -> Result<gix::objs::Commit> {
        if !self.allow_programs {
            refuse!(Denied, "commit.gpgSign is set, and the host lets no signing program run");
        }
        let signed = self.gix.commit_signing_options().and_then(|options| commit.sign(options));
        signed.map_err(git_error("sign the commit"))
    }
}

fn identity(configured: Option<gix::Result<SignatureRef<'_>>>) -> Result<Signature> {
    let Some(configured) = configured else {
        refuse!(
            Unsupported,
            "a commit needs an author; set user.name and user.email in git's config, or \
             GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_COMMITTER_NAME and GIT_COMMITTER_EMAIL"
        );
    };
    configured.and_then(|found| found.trim().to_owned()).map_err(git_error("read the author"))
}

/// Without blanks at line ends, blank lines at either end, or runs of blank lines.
pub(crate) fn tidied(message: &str) -> Result<String> {
    let mut lines: Vec<&str> = message.split('\n').map(str::trim_ascii_end).collect();
    lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
    match lines.join("\n").trim_matches('\n') {
        "" => refuse!(Malformed, "a commit needs a message"),
        message if message.contains('\0') => refuse!(Malformed, "a message cannot hold a NUL"),
        message => Ok(format!("{message}\n")),
    }
}
