//! Answers the protocol's requests, and hands each tool call to the session.

use std::sync::{Arc, Mutex, PoisonError};

use gixedit::{Reason, ToolError};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::calls::Calls;
use super::session::{Offer, Session};
use super::tools::{Answer, TOOLS, Tool};

pub struct Server {
    pub agent: String,
    pub offer: Offer,
    pub session: Mutex<Session>,
    pub calls: Arc<Calls>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let instructions = format!(
            "Edits land all or nothing, and can be undone. A refusal changes nothing, and its JSON \
             says how to succeed. Other agents may work in this tree; they know you as {}.",
            self.agent
        );
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("gixedit", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.offer.tools().map(Tool::describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == request.name) else {
            return Err(self.unknown_tool(&request.name));
        };
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        let arguments = request.arguments.unwrap_or_default();
        let result = session.run(tool, arguments, &self.calls.open(&context.id));
        Ok(CallToolResponse::Complete(result.map_or_else(|error| failure(&error), success)))
    }
}

impl Server {
    /// The specification makes this an error of the protocol, not a tool's result.
    fn unknown_tool(&self, name: &str) -> ErrorData {
        let known = Vec::from_iter(self.offer.tools().map(|tool| tool.name)).join(", ");
        let message = format!("there is no tool `{name:.64}`; there are {known}");
        let error = ToolError::new(Reason::Malformed, &message);
        ErrorData::invalid_params(message, serde_json::to_value(error).ok())
    }
}

fn success(Answer { text, structured }: Answer) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.structured_content = Some(structured);
    result
}

pub fn failure(error: &ToolError) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(error.to_json())])
}
