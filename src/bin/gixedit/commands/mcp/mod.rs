//! `mcp`: carries tool calls between a client and a [`Session`], over the Model Context Protocol
//! on standard input and output.

mod messages;
mod protocol;
mod server;

use std::hash::{BuildHasher, RandomState};

use clap::Args;
use clap::error::ErrorKind;
use gixedit::tools::{Session, Toolset};
use gixedit::{Config, Result, ToolError};

use crate::global::Global;
use crate::output::Reply;

#[derive(Args)]
pub struct Command {
    /// The set of tools: agent, text-editor, read-edit-write, apply-patch or full
    #[arg(long, value_name = "NAME", default_value = "full")]
    toolset: Toolset,
    /// Let this absolute path, such as / or /repo, stand for the root
    #[arg(long, value_name = "PATH")]
    mount: Option<String>,
    /// Offer only the tools that change nothing
    #[arg(long)]
    read_only: bool,
    /// Offer only these tools
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    tools: Option<Vec<String>>,
}

impl Command {
    /// Serves until the client closes its end. It returns only to report an error.
    pub fn run(self, global: &Global) -> Result<Reply> {
        let agent = global.agent_name().unwrap_or_else(|| {
            format!("mcp-{:012x}", RandomState::new().hash_one(std::process::id()) >> 16)
        });
        let config = global.config().agent(agent).read_only(self.read_only);
        let config = self.mount.into_iter().fold(config, Config::mount);
        let session = Session::new(config.open(global.current_folder())?, self.toolset);
        let session =
            self.tools.into_iter().try_fold(session, Session::only).unwrap_or_else(|it| {
                clap::Error::raw(ErrorKind::InvalidValue, format!("--tools: {}\n", it.message()))
                    .exit()
            });
        server::serve(session).map_err(|error| ToolError::wrap(&error))?;
        // Standard output carries the protocol alone, so there is no reply to print.
        std::process::exit(0)
    }
}
