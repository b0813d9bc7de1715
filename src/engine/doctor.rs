//! What works here, and how to mend what does not.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Engine;
use crate::Advice::{EnterRepository, Publish, Recover, SetApiUrl, SetStateDir, TargetABranch};
use crate::backend::commits::programs::Program;
use crate::git::{Repo, Site};

/// One thing that [`Engine::doctor`] looked at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// `repository`, `state`, a kind of target such as `branch`, or the program `git` or `gh`.
    pub name: String,
    /// Whether it is ready for use.
    pub ok: bool,
    /// What was found.
    pub detail: String,
    /// What would make it ready, if it is not.
    pub fix: Option<String>,
}

/// What was found, and if that is a fault, its fix.
type Verdict = Result<String, (String, String)>;

fn fault<T>(detail: impl Into<String>, fix: impl ToString) -> Result<T, (String, String)> {
    Err((detail.into(), fix.to_string()))
}

impl Engine {
    /// Looks at the repository, the state folder, each kind of target and the outside programs.
    ///
    /// It writes nothing, starts no program and asks no server.
    ///
    /// ```
    /// for finding in gixedit::Engine::open(".")?.doctor() {
    ///     println!("{}: {}", finding.name, finding.fix.unwrap_or(finding.detail));
    /// }
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn doctor(&self) -> Vec<Finding> {
        let (repo, state) = (self.examine_repository(), self.examine_state());
        let commits = |purpose: &str| -> Verdict {
            self.examine_authoring(&repo.as_ref().map_err(Clone::clone)?.0)?;
            Ok(purpose.to_owned())
        };
        let verdicts = [
            ("repository", repo.as_ref().map(|(_, detail)| detail.clone()).map_err(Clone::clone)),
            ("state", state.clone()),
            ("worktree", state.and_then(|_| self.examine_worktree())),
            ("branch", commits("branch:NAME commits with no checkout")),
            (
                "pr",
                commits(&format!(
                    "pr:NAME commits in a linked work tree; {Publish} needs git and gh"
                )),
            ),
            ("github", examine_forge("GITHUB_TOKEN", "")),
            ("gitea", examine_forge("GITEA_TOKEN", &format!("; {SetApiUrl}"))),
            ("git", examine_program(Program::Git)),
            ("gh", examine_program(Program::Gh)),
        ];
        let findings = verdicts.into_iter().map(|(name, verdict)| {
            let (detail, fix) = verdict.map_or_else(|(it, fix)| (it, Some(fix)), |it| (it, None));
            Finding { name: name.to_owned(), ok: fix.is_none(), detail, fix }
        });
        findings.collect()
    }

    fn examine_repository(&self) -> Result<(Repo, String), (String, String)> {
        let Some(Site { path, is_work_tree }) = self.local.layout().and_then(Site::around) else {
            return fault("this folder is in no git repository", EnterRepository);
        };
        let repo = Repo::open(&path, self.local.settings.allow_programs).or_else(|error| {
            fault(error.message(), "work in a fresh `git clone --ref-format=files` that you own")
        })?;
        Ok((repo, format!("{}{}", path.display(), if is_work_tree { "" } else { " (bare)" })))
    }

    fn examine_authoring(&self, repo: &Repo) -> Result<(), (String, String)> {
        if repo.gix.author().is_none() || repo.gix.committer().is_none() {
            let fix = "run `git config user.name NAME` and `git config user.email ADDRESS`";
            return fault("git's config names no author for commits", fix);
        }
        if repo.is_set("commit.gpgSign", false) && !repo.allow_programs {
            return fault("commits must be signed, and no program may run", "allow programs");
        }
        if !can_write(repo.gix.common_dir()) {
            return fault("the git folder cannot be written", "give this user write permission");
        }
        self.examine_writes()
    }

    fn examine_writes(&self) -> Result<(), (String, String)> {
        self.local
            .settings
            .check_writable()
            .or_else(|it| fault(it.message(), "open it without read-only"))
    }

    fn examine_state(&self) -> Verdict {
        let folder = self.local.state.folder();
        let folder = folder.as_deref();
        let place = folder.map_or("in memory".to_owned(), |folder| folder.display().to_string());
        if folder.is_some_and(|folder| !can_write(folder)) {
            return fault(format!("{place} cannot be written"), SetStateDir);
        }
        match self.local.journal() {
            Err(error) => fault(error.message(), format!("restore it, or {SetStateDir}")),
            Ok(journal) if journal.unfinished().next().is_some() => fault(
                format!("{place} has an operation that is being written or was interrupted"),
                Recover,
            ),
            Ok(_) => Ok(place),
        }
    }

    fn examine_worktree(&self) -> Verdict {
        self.examine_writes()?;
        let Some(layout) = self.local.layout() else { return Ok("in memory".to_owned()) };
        let root = layout.root.display().to_string();
        if self.local.is_bare {
            fault("a bare repository has no work tree", TargetABranch)
        } else if !can_write(&layout.root) {
            fault(format!("{root} cannot be written"), "give this user write permission")
        } else {
            Ok(root)
        }
    }
}

fn examine_forge(variable: &str, more: &str) -> Verdict {
    if cfg!(not(feature = "forge")) {
        return fault("this build has no forges", "build gixedit with the feature `forge`");
    }
    #[cfg(feature = "forge")]
    if !crate::backend::commits::forge::has_tls() {
        return fault("this processor lacks instructions that TLS needs", "use the target pr:");
    }
    if std::env::var(variable).is_ok_and(|token| !token.trim().is_empty()) {
        return Ok(format!("{variable} is set, and was not tried{more}"));
    }
    fault(format!("{variable} is not set, so only public reads work"), format!("set {variable}"))
}

fn examine_program(program: Program) -> Verdict {
    match program.find() {
        Some(path) => Ok(path.display().to_string()),
        None => {
            fault(format!("it is not on PATH; only {Publish} needs it"), program.install_command())
        }
    }
}

/// Whether files could be made in `folder`, which need not exist yet.
fn can_write(folder: &Path) -> bool {
    let Some(existing) = folder.ancestors().find(|path| path.exists()) else { return false };
    #[cfg(unix)]
    let is_allowed = rustix::fs::access(existing, rustix::fs::Access::WRITE_OK).is_ok();
    #[cfg(not(unix))]
    let is_allowed = true;
    existing.is_dir() && is_allowed
}
