//! Where a command's edits go.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use gixedit::target::Address;
use gixedit::{Engine, Reason, Result, ToolError};

use crate::global::Global;

#[derive(Args)]
#[command(next_help_heading = "Target options")]
pub struct Target {
    /// worktree (the default), branch:NAME, pr:NAME, github:OWNER/REPO@BRANCH or
    /// gitea:OWNER/REPO@BRANCH
    #[arg(long)]
    target: Option<String>,
    /// Where a missing branch starts [default: HEAD, or the forge's default branch]
    #[arg(long, value_name = "REVISION")]
    from: Option<String>,
    /// The forge's API; its token comes from GITHUB_TOKEN or GITEA_TOKEN [default for github:
    /// $GITHUB_API_URL, or the public API]
    #[arg(long, value_name = "URL")]
    api_url: Option<String>,
    /// Trust only these certificates [default: $SSL_CERT_FILE, or Mozilla's roots]
    #[arg(long, value_name = "PEM")]
    ca_file: Option<PathBuf>,
    /// Allow http:// to another machine, which sends the token in the clear
    #[arg(long)]
    allow_http: bool,
    /// How long the forge may stay silent [default: 20]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
}

// A target to write to.
#[derive(Args)]
pub struct Destination {
    #[command(flatten)]
    target: Target,
    /// Open a pull request for the branch; pr: pushes it with git and asks gh
    #[arg(long)]
    publish: bool,
}

impl Target {
    /// Without `--target`, a command about one `operation` goes where that went.
    pub fn open(&self, global: &Global, operation: Option<&str>) -> Result<Engine> {
        self.open_with(global, operation, false)
    }

    fn open_with(&self, global: &Global, operation: Option<&str>, publish: bool) -> Result<Engine> {
        let engine = global.open()?;
        let address = match (self.target.as_deref(), operation) {
            (Some("worktree"), _) | (None, None) => None,
            (Some(target), _) => Some(target.parse()?),
            (None, Some(id)) => engine.address_of(id)?,
        };
        let Some(mut address) = address else {
            if publish || self.from.is_some() || self.api_url.is_some() {
                let message = "--from, --api-url and --publish need a --target that is a branch";
                return Err(ToolError::new(Reason::Malformed, message));
            }
            return Ok(engine);
        };
        address = self.from.iter().fold(address, Address::start_at);
        address = self.api_url.iter().fold(address, Address::api_url);
        let ca_file = self.ca_file.iter().map(|file| global.current_folder().join(file));
        address = ca_file.fold(address, Address::ca_file);
        address = self.timeout.map(Duration::from_secs).into_iter().fold(address, Address::timeout);
        engine.at(&address.allow_http(self.allow_http).publish(publish))
    }
}

impl Destination {
    /// As [`Target::open`].
    pub fn open(&self, global: &Global, operation: Option<&str>) -> Result<Engine> {
        self.target.open_with(global, operation, self.publish)
    }
}
