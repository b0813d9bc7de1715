//! Answers the protocol's requests, and hands each tool call to the session.

use std::sync::mpsc::Sender;

use gixedit::{Cancel, Reason, ToolError};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::oneshot;

use super::session::{Call, Offer};
use super::tools::{Answer, TOOLS, Tool};

pub struct Server {
    pub agent: String,
    pub offer: Offer,
    pub calls: Sender<Call>,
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
        let ((reply, replied), cancel) = (oneshot::channel(), StopWhenDropped(Cancel::new()));
        let arguments = request.arguments.unwrap_or_default();
        // If the session has gone, so has `reply`, which is noticed below.
        let _ = self.calls.send(Call { tool, arguments, cancel: cancel.0.clone(), reply });
        let result = match context.ct.run_until_cancelled(replied).await {
            Some(Ok(Ok(answer))) => success(answer),
            Some(Ok(Err(error))) => failure(&error),
            Some(Err(gone)) => failure(&ToolError::wrap(&gone)),
            None => failure(&ToolError::new(Reason::Cancelled, "the call was cancelled")),
        };
        Ok(CallToolResponse::Complete(result))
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

/// Stops a call once nobody waits for it, whether it was cancelled or the server is closing.
struct StopWhenDropped(Cancel);

impl Drop for StopWhenDropped {
    fn drop(&mut self) {
        self.0.cancel();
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
