//! The options that every command takes, and the engine that they describe.

use std::path::{Path, PathBuf};

use clap::Args;
use gixedit::{Config, Engine, Result};

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub folder: Option<PathBuf>,
    /// Keep requests inside DIR [default: the top of the work tree]
    #[arg(long, value_name = "DIR", global = true)]
    pub root: Option<PathBuf>,
    /// Print one JSON object: the result or the error
    #[arg(long, global = true)]
    pub json: bool,
    /// Who is editing [default: $GIXEDIT_AGENT]; for log, whose operations to list
    #[arg(long, value_name = "NAME", global = true)]
    pub agent: Option<String>,
    /// Refuse to read or write paths that match GLOB
    #[arg(long, value_name = "GLOB", global = true)]
    pub deny: Vec<String>,
    /// Allow edits to paths that match GLOB, but never show their text
    #[arg(long, value_name = "GLOB", global = true)]
    pub sensitive: Vec<String>,
    /// Keep the history in DIR; all processes in a work tree must agree on it
    #[arg(long, value_name = "DIR", global = true)]
    pub state_dir: Option<PathBuf>,
    /// Acknowledge a write only once it would survive a power loss
    #[arg(long, global = true)]
    pub sync: bool,
    /// Run git's hooks for a commit or a checkout
    #[arg(long, global = true)]
    pub hooks: bool,
}

impl Global {
    pub fn current_folder(&self) -> &Path {
        self.folder.as_deref().unwrap_or(Path::new("."))
    }

    /// The name from the flag, or else from the environment.
    pub fn agent_name(&self) -> Option<String> {
        let name = self.agent.clone().or_else(|| std::env::var("GIXEDIT_AGENT").ok());
        name.filter(|name| !name.is_empty())
    }

    pub fn config(&self) -> Config {
        let mut config = Config::new().sync(self.sync).hooks(self.hooks);
        config = self.root.iter().fold(config, Config::root);
        config = self.state_dir.iter().fold(config, Config::state_dir);
        config = self.agent_name().into_iter().fold(config, Config::agent);
        config = self.deny.iter().fold(config, Config::deny);
        self.sensitive.iter().fold(config, Config::sensitive)
    }

    /// An engine on the work tree.
    pub fn open(&self) -> Result<Engine> {
        self.config().open(self.current_folder()).map(crate::progress::shown_on_a_terminal)
    }
}
