//! The commands, one module for each family: its arguments, its work and how its reply is shown.

mod doctor;
mod edit;
mod git;
mod history;
mod mcp;
mod reservations;
mod target;

use clap::Subcommand;
use gixedit::Result;

use crate::global::Global;
use crate::output::Reply;

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Edit(edit::Command),
    #[command(flatten)]
    History(history::Command),
    #[command(flatten)]
    Git(git::Command),
    #[command(flatten)]
    Reservations(reservations::Command),
    /// Serve these commands as tools, to an MCP client on standard input and output
    Mcp(mcp::Command),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<Reply> {
        match self {
            Self::Edit(command) => command.run(global),
            Self::History(command) => command.run(global),
            Self::Git(command) => command.run(global),
            Self::Reservations(command) => command.run(global),
            Self::Mcp(command) => command.run(global),
        }
    }
}
