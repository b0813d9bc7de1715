//! The commands, one module for each family: its arguments, its work and how its reply is shown.

mod checkpoint;
mod choose;
mod doctor;
mod edit;
mod git;
mod history;
mod mcp;
mod query;
mod reservations;
mod run;
mod shell;
mod target;

use clap::Subcommand;
use gixedit::Result;

use crate::global::Global;
use crate::output::Reply;

// Building every command's arguments would be a good part of an edit's time.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    #[command(flatten)]
    Edit(edit::Command),
    #[command(flatten)]
    Query(query::Command),
    #[command(flatten)]
    History(history::Command),
    #[command(flatten)]
    Checkpoint(checkpoint::Command),
    #[command(flatten)]
    Git(git::Command),
    #[command(flatten)]
    Reservations(reservations::Command),
    /// Serve these commands as tools, to an MCP client on standard input and output
    Mcp(mcp::Command),
    #[command(flatten)]
    Shell(shell::Command),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<Reply> {
        match self {
            Self::Edit(command) => command.run(global),
            Self::Query(command) => command.run(global),
            Self::History(command) => command.run(global),
            Self::Checkpoint(command) => command.run(global),
            Self::Git(command) => command.run(global),
            Self::Reservations(command) => command.run(global),
            Self::Mcp(command) => command.run(global),
            Self::Shell(command) => command.run(),
        }
    }
}
