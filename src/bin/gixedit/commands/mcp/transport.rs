//! Carries messages on standard input and output, and lets one tool call through at a time.
//!
//! `rmcp`'s own transport drops a line that it cannot read, which leaves the client waiting, and
//! crosses more threads for each message.

use std::io::{self, BufReader};
use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use serde_json::json;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use super::calls::Calls;
use super::messages::{CHUNK, decode, read_line, write};

/// How long calls may go on once the input has ended.
const GRACE: Duration = Duration::from_secs(5);

pub struct Stdio {
    messages: UnboundedReceiver<ClientJsonRpcMessage>,
    calls: Arc<Calls>,
    running: Option<RequestId>,
}

impl Stdio {
    pub fn start(calls: Arc<Calls>) -> io::Result<Self> {
        // A client may send much before it reads anything, and must not be left blocked.
        let ((sender, messages), heard) = (mpsc::unbounded_channel(), calls.clone());
        std::thread::Builder::new().spawn(move || {
            let _ = listen(&heard, sender);
            std::thread::sleep(GRACE);
            heard.cancel_all();
        })?;
        Ok(Self { messages, calls, running: None })
    }
}

/// Passes each message on, apart from those that cannot wait for a call to end.
fn listen(calls: &Calls, server: UnboundedSender<ClientJsonRpcMessage>) -> io::Result<()> {
    let mut input = BufReader::with_capacity(CHUNK, io::stdin().lock());
    while let Some(line) = read_line(&mut input)? {
        let message = match line.and_then(|line| decode(&line)) {
            Ok(Some(message)) => message,
            Ok(None) => continue,
            Err(answer) => {
                write(&answer)?;
                continue;
            }
        };
        match &message {
            JsonRpcMessage::Request(asked) => match asked.request {
                ClientRequest::CallToolRequest(_) => _ = calls.open(&asked.id),
                ClientRequest::PingRequest(_) if !calls.is_empty() => {
                    write(&json!({"jsonrpc": "2.0", "id": asked.id, "result": {}}))?;
                    continue;
                }
                _ => {}
            },
            JsonRpcMessage::Notification(told) => {
                if let ClientNotification::CancelledNotification(cancelled) = &told.notification {
                    cancelled.params.request_id.iter().for_each(|id| calls.cancel(id));
                    continue;
                }
            }
            _ => {}
        }
        server.send(message).map_err(|_| io::ErrorKind::BrokenPipe)?;
    }
    Ok(())
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let id = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let finished = self.running.take_if(|running| Some(&*running) == id);
        let is_wanted = finished.is_none_or(|id| self.calls.close(&id));
        std::future::ready(if is_wanted { write(&message) } else { Ok(()) })
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        // The next call would hold up this one's answer. `rmcp` asks again once that is sent.
        if self.running.is_some() {
            return std::future::pending().await;
        }
        let message = self.messages.recv().await?;
        if let JsonRpcMessage::Request(asked) = &message
            && matches!(asked.request, ClientRequest::CallToolRequest(_))
        {
            self.running = Some(asked.id.clone());
        }
        Some(message)
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
