//! The two outside programs that publishing a `pr:` target starts.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Reason, Result, ToolError};

/// They would point the program at another repository.
const REDIRECTING: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];
const TOKENS: [&str; 5] =
    ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITEA_TOKEN"];

#[derive(Clone, Copy)]
pub(crate) enum Program {
    Git,
    Gh,
}

impl Program {
    pub fn name(self) -> &'static str {
        match self {
            Self::Git => "git",
            Self::Gh => "gh",
        }
    }

    pub fn install_command(self) -> String {
        match self {
            Self::Git if cfg!(windows) => "winget install --id Git.Git".to_owned(),
            Self::Gh if cfg!(windows) => "winget install --id GitHub.cli".to_owned(),
            _ if cfg!(target_os = "macos") => format!("brew install {}", self.name()),
            _ if Path::new("/etc/fedora-release").exists() => {
                format!("sudo dnf install {}", self.name())
            }
            _ => format!("sudo apt install {}", self.name()),
        }
    }

    /// Looks on `PATH`, but not in a relative folder, where an edit could have put a program.
    pub fn find(self) -> Option<PathBuf> {
        let file = format!("{}{}", self.name(), std::env::consts::EXE_SUFFIX);
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
        folders.map(|folder| folder.join(&file)).find(|path| can_run(path))
    }

    /// Refuses unless both are there, and names all that is missing at once.
    pub fn check_both() -> Result<()> {
        let missing =
            Vec::from_iter([Self::Git, Self::Gh].into_iter().filter(|it| it.find().is_none()));
        if missing.is_empty() { Ok(()) } else { Err(not_found(&missing)) }
    }

    /// Runs it with no shell and no prompt.
    pub fn run(self, folder: &Path, arguments: &[String]) -> Result<Ran> {
        let mut command = Command::new(self.find().ok_or_else(|| not_found(&[self]))?);
        command.args(arguments).current_dir(folder).stdin(Stdio::null());
        command.env("GIT_TERMINAL_PROMPT", "0").env("GH_PROMPT_DISABLED", "1");
        REDIRECTING.iter().for_each(|name| _ = command.env_remove(name));
        let output = command
            .output()
            .map_err(|error| ToolError::io(format_args!("run {}", self.name()), &error))?;
        let [out, err] = [output.stdout, output.stderr].map(|bytes| without_secrets(&bytes));
        Ok(Ran { status: output.status.code(), out, err })
    }
}

fn not_found(missing: &[Program]) -> ToolError {
    let names = Vec::from_iter(missing.iter().map(|program| program.name()));
    let install = Vec::from_iter(missing.iter().map(|it| it.install_command())).join(" && ");
    let message = format!("publishing needs {} on PATH; run `{install}`", names.join(" and "));
    ToolError::new(Reason::NoProgram, message)
        .with_data("programs", names)
        .with_data("install", install)
}

fn can_run(path: &Path) -> bool {
    #[cfg(unix)]
    let is_allowed = rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok();
    #[cfg(not(unix))]
    let is_allowed = true;
    path.is_file() && is_allowed
}

pub(crate) struct Ran {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

/// Without the environment's tokens, and without the user and password of any address.
fn without_secrets(printed: &[u8]) -> String {
    let tokens = TOKENS.iter().filter_map(|name| std::env::var(name).ok());
    let text = tokens
        .filter(|token| !token.trim().is_empty())
        .fold(String::from_utf8_lossy(printed).trim().to_owned(), |text, token| {
            text.replace(token.trim(), "***")
        });
    let parts = text.split("://").enumerate().map(|(n, part)| {
        let authority = part.split(['/', ' ', '\n']).next().unwrap_or_default();
        authority.rfind('@').filter(|_| n > 0).map_or(part, |at| &part[at + 1..])
    });
    parts.collect::<Vec<_>>().join("://")
}
