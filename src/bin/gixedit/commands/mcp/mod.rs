//! `mcp`: the engine as tools for a model, over the Model Context Protocol on standard input and
//! output.

mod calls;
mod memory;
mod messages;
mod schema;
mod server;
mod session;
mod tools;
mod transport;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use clap::Args;
use clap::builder::PossibleValuesParser;
use gixedit::{Result, ToolError};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::global::Global;
use crate::output::Reply;
use server::Server;
use session::{Offer, Session};
use tools::TOOLS;

#[derive(Args)]
pub struct Command {
    /// Offer only the tools that change nothing
    #[arg(long)]
    read_only: bool,
    /// Offer only these tools
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(TOOLS.iter().map(|tool| tool.name)))]
    tools: Option<Vec<String>>,
}

impl Command {
    /// Serves until the client closes its end. It returns only to report an error.
    pub fn run(self, global: &Global) -> Result<Reply> {
        let agent = global.agent_name().unwrap_or_else(|| {
            format!("mcp-{:012x}", RandomState::new().hash_one(std::process::id()) >> 16)
        });
        let config = global.config().agent(&agent).read_only(self.read_only);
        let offer = Offer { is_read_only: self.read_only, names: self.tools };
        let session = Session::new(config.open(global.current_folder())?, offer.clone());
        let server = Server { agent, offer, session: session.into(), calls: Arc::default() };
        serve(server).map_err(|error| ToolError::wrap(&*error))?;
        // Standard output carries the protocol alone, so there is no reply to print.
        std::process::exit(0)
    }
}

fn serve(server: Server) -> Result<(), Box<dyn std::error::Error>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    runtime.block_on(async {
        let transport = transport::Stdio::start(server.calls.clone())?;
        match server.serve(transport).await {
            Ok(running) => Ok(running.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    })
}
