//! Pushes the branch with `git`, and opens its pull request with `gh`.

use std::path::Path;

use crate::backend::commits::address::Address;
use crate::backend::commits::extras::title_and_body;
use crate::backend::commits::programs::{Program, Ran};
use crate::error::refuse;
use crate::git::Repo;
use crate::{Reason, Result, ToolError};

/// How `gh` exits when nobody is logged in.
const NOT_LOGGED_IN: i32 = 4;

pub(super) struct Publisher<'a> {
    branch: &'a str,
    remote: String,
    /// The branch to merge into. Without one, `gh` takes the default branch.
    base: Option<String>,
}

impl<'a> Publisher<'a> {
    /// Refuses unless all that publishing needs is there. It starts nothing.
    pub fn new(repo: &Repo, address: &'a Address) -> Result<Self> {
        if !repo.allow_programs {
            refuse!(Denied, "publishing runs git and gh, and the host lets no program run");
        }
        Program::check_both()?;
        let (config, branch) = (repo.gix.config_snapshot(), &*address.branch);
        let settings = [
            format!("branch.{branch}.pushRemote"),
            "remote.pushDefault".into(),
            format!("branch.{branch}.remote"),
        ];
        let chosen = settings
            .iter()
            .filter_map(|key| Some(config.string(key.as_str())?.to_string()))
            .find(|name| name != ".");
        let names: Vec<String> = repo.gix.remote_names().iter().map(ToString::to_string).collect();
        let usual = || names.iter().find(|name| *name == "origin" || names.len() == 1).cloned();
        let Some(remote) = chosen.or_else(usual) else {
            refuse!(NoRepository, "there is no remote to push to; `git remote add` adds one");
        };
        let base = address.start.as_deref().and_then(|start| {
            let found = repo.gix.find_reference(start).ok()?.name().as_bstr().to_string();
            let of_remote =
                || found.strip_prefix("refs/remotes/")?.split_once('/').map(|(_, name)| name);
            found
                .strip_prefix("refs/heads/")
                .or_else(of_remote)
                .filter(|name| *name != "HEAD")
                .map(str::to_owned)
        });
        Ok(Self { branch, remote, base })
    }

    /// Gives the pull request's address, if `gh` prints one.
    pub fn publish(&self, folder: &Path, message: &str) -> Result<Option<String>> {
        let refspec = format!("refs/heads/{0}:refs/heads/{0}", self.branch);
        let pushed =
            Program::Git.run(folder, &["push", "--", &self.remote, &refspec].map(String::from))?;
        if pushed.status != Some(0) {
            let is_behind = pushed.err.contains("[rejected]");
            return Err(failure(
                "git push",
                if is_behind { Reason::Stale } else { Reason::Remote },
                &pushed,
            ));
        }
        let (title, body) = title_and_body(message);
        let options = [("--head", self.branch), ("--title", title), ("--body", body)];
        let options = options.into_iter().chain(self.base.as_deref().map(|base| ("--base", base)));
        let arguments =
            ["pr".to_owned(), "create".to_owned()].into_iter().chain(options.flat_map(option));
        let opened = Program::Gh.run(folder, &Vec::from_iter(arguments))?;
        let url_in = |text: &str| {
            text.split_whitespace().rfind(|word| word.starts_with("http")).map(str::to_owned)
        };
        match opened.status {
            Some(0) => Ok(url_in(&opened.out)),
            _ if opened.err.contains("already exists") => Ok(url_in(&opened.err)),
            Some(NOT_LOGGED_IN) => Err(failure("gh pr create", Reason::Denied, &opened)),
            _ => Err(failure("gh pr create", Reason::Remote, &opened)),
        }
    }
}

/// A value that looks like an option is joined to its own, so that no parser can take it for one.
fn option((name, value): (&str, &str)) -> Vec<String> {
    if value.starts_with('-') {
        vec![format!("{name}={value}")]
    } else {
        vec![name.into(), value.into()]
    }
}

fn failure(command: &str, reason: Reason, ran: &Ran) -> ToolError {
    let said = crate::text::clip(ran.err.as_bytes(), 2000);
    ToolError::new(reason, format!("`{command}` failed: {said}"))
}
