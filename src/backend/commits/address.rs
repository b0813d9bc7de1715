//! The names of the built-in stores of commits, and their options.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use crate::error::refuse;
use crate::{Result, ToolError};

/// Which branch [`Engine::at`](crate::Engine::at) commits to, and how.
///
/// It is parsed from `branch:NAME`, `pr:NAME`, `github:OWNER/REPO@BRANCH` or
/// `gitea:OWNER/REPO@BRANCH`, and shown the same way.
///
/// ```
/// use gixedit::target::Address;
///
/// let address = "gitea:acme/site@fix/typo".parse::<Address>()?;
/// let address = address.api_url("https://git.example.com").start_at("main").publish(true);
/// assert_eq!(address.to_string(), "gitea:acme/site@fix/typo");
/// # Ok::<(), gixedit::ToolError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
#[cfg_attr(not(feature = "forge"), allow(dead_code))]
pub struct Address {
    pub(crate) scheme: Scheme,
    /// `OWNER/REPO`, or empty.
    pub(crate) repository: String,
    pub(crate) branch: String,
    pub(crate) start: Option<String>,
    pub(crate) publish: bool,
    pub(crate) api_url: Option<String>,
    pub(crate) token: Option<Secret>,
    /// If `api_url` comes from the state and not the caller: a hash of the token that it had.
    pub(crate) known_token: Option<String>,
    pub(crate) ca_file: Option<PathBuf>,
    pub(crate) allow_http: bool,
    pub(crate) timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scheme {
    Branch,
    Pr,
    GitHub,
    Gitea,
}

impl Scheme {
    fn name(self) -> &'static str {
        match self {
            Self::Branch => "branch",
            Self::Pr => "pr",
            Self::GitHub => "github",
            Self::Gitea => "gitea",
        }
    }

    pub fn is_forge(self) -> bool {
        matches!(self, Self::GitHub | Self::Gitea)
    }
}

/// Text that `Debug` does not show.
#[derive(Clone)]
#[cfg_attr(not(feature = "forge"), allow(dead_code))]
pub(crate) struct Secret(pub String);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(hidden)")
    }
}

impl Address {
    /// Where the branch starts if it is missing, and the base of its pull request. By default that
    /// is `HEAD`, or on a forge the default branch.
    pub fn start_at(self, revision: impl Into<String>) -> Self {
        Self { start: Some(revision.into()), ..self }
    }

    /// Whether each commit is followed by a pull request for the branch, unless one is open.
    pub fn publish(self, publish: bool) -> Self {
        Self { publish, ..self }
    }

    /// Where the forge's API is. For `github:` the default is `GITHUB_API_URL` from the
    /// environment, or else `https://api.github.com`.
    pub fn api_url(self, url: impl Into<String>) -> Self {
        Self { api_url: Some(url.into()), known_token: None, ..self }
    }

    /// The forge's token. By default it is `GITHUB_TOKEN` or `GITEA_TOKEN` from the environment.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: Some(Secret(token.into())), ..self }
    }

    /// Trusts only the certificates in this PEM file. By default it is the file that
    /// `SSL_CERT_FILE` names, or else Mozilla's roots.
    pub fn ca_file(self, path: impl Into<PathBuf>) -> Self {
        Self { ca_file: Some(path.into()), ..self }
    }

    /// Whether `http://` may lead to another machine, which sends the token in the clear.
    pub fn allow_http(self, allow_http: bool) -> Self {
        Self { allow_http, ..self }
    }

    /// How long the forge may stay silent before an attempt has failed. 20 seconds by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Refuses options that mean nothing for this kind of target.
    pub(crate) fn check(&self) -> Result<()> {
        if self.publish && self.scheme == Scheme::Branch {
            refuse!(Unsupported, "{self} cannot be published; use pr:{}", self.branch);
        }
        if self.api_url.is_some() && !self.scheme.is_forge() {
            refuse!(Malformed, "{self} is in the local repository, and has no API");
        }
        if self.start.as_deref() == Some("") {
            refuse!(Malformed, "the revision to start at is empty");
        }
        Ok(())
    }
}

impl FromStr for Address {
    type Err = ToolError;

    fn from_str(text: &str) -> Result<Self> {
        let (name, rest) = text.split_once(':').unwrap_or((text, ""));
        let schemes = [Scheme::Branch, Scheme::Pr, Scheme::GitHub, Scheme::Gitea];
        let Some(scheme) = schemes.into_iter().find(|scheme| scheme.name() == name) else {
            refuse!(
                Unsupported,
                "{text:?} is not a target; use worktree, branch:NAME, pr:NAME, \
                 github:OWNER/REPO@BRANCH or gitea:OWNER/REPO@BRANCH"
            );
        };
        let (repository, branch) = match rest.split_once('@') {
            _ if !scheme.is_forge() => ("", rest),
            Some((repository, branch)) if is_repository_name(repository) => (repository, branch),
            _ => refuse!(Malformed, "{text:?} must have the form {name}:OWNER/REPO@BRANCH"),
        };
        if !is_branch_name(branch) {
            refuse!(Malformed, "{branch:?} is not a name that git allows for a branch");
        }
        Ok(Self {
            scheme,
            repository: repository.to_owned(),
            branch: branch.to_owned(),
            start: None,
            publish: false,
            api_url: None,
            token: None,
            known_token: None,
            ca_file: None,
            allow_http: false,
            timeout: Duration::from_secs(20),
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = if self.scheme.is_forge() { "@" } else { "" };
        write!(f, "{}:{}{at}{}", self.scheme.name(), self.repository, self.branch)
    }
}

fn is_repository_name(text: &str) -> bool {
    let is_name = |name: &str| {
        !matches!(name, "" | "." | "..")
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    text.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name))
}

/// The rules of `git check-ref-format --branch`, which the forges need without gix.
pub(crate) fn is_branch_name(name: &str) -> bool {
    let is_part =
        |part: &str| !(part.is_empty() || part.starts_with('.') || part.ends_with(".lock"));
    name.split('/').all(is_part)
        && !(matches!(name, "HEAD" | "@") || name.starts_with('-') || name.ends_with('.'))
        && !(name.contains("..") || name.contains("@{"))
        && !name.contains(|c: char| c.is_ascii_control() || " ~^:?*[\\".contains(c))
}
