//! One client's calls, run in the order sent on a thread of their own, so that the server still
//! hears a cancellation or a ping meanwhile.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use gixedit::{Cancel, Engine, Reason, Result, ToolError};
use rmcp::model::JsonObject;
use tokio::sync::oneshot;

use super::memory::Memory;
use super::tools::{Answer, Effect, TOOLS, Tool};

/// As much as the command line's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Which tools the host lets the client have.
#[derive(Clone, Default)]
pub struct Offer {
    pub is_read_only: bool,
    pub names: Option<Vec<String>>,
}

impl Offer {
    pub fn tools(&self) -> impl Iterator<Item = &'static Tool> {
        TOOLS.iter().filter(|tool| self.objection(tool).is_none())
    }

    fn objection(&self, tool: &Tool) -> Option<Reason> {
        if self.is_read_only && tool.effect != Effect::Reads {
            return Some(Reason::ReadOnly);
        }
        let is_left_out = |names: &Vec<String>| !names.iter().any(|name| name == tool.name);
        self.names.as_ref().is_some_and(is_left_out).then_some(Reason::Denied)
    }
}

pub struct Call {
    pub tool: &'static Tool,
    pub arguments: JsonObject,
    pub cancel: Cancel,
    pub reply: oneshot::Sender<Result<Answer>>,
}

pub struct Session {
    pub engine: Engine,
    pub memory: Memory,
    offer: Offer,
}

impl Session {
    pub fn new(engine: Engine, offer: Offer) -> Self {
        let memory = Memory::new(offer.tools().any(|tool| tool.name == "view"));
        Self { engine, memory, offer }
    }

    /// The thread ends when the sender is dropped.
    pub fn start(mut self) -> io::Result<(Sender<Call>, JoinHandle<()>)> {
        let (sender, calls) = mpsc::channel::<Call>();
        let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            for call in calls.into_iter().filter(|call| !call.cancel.is_cancelled()) {
                self.engine = self.engine.with_cancel(&call.cancel);
                let _ = call.reply.send(self.run(call.tool, call.arguments));
            }
        })?;
        Ok((sender, worker))
    }

    fn run(&mut self, tool: &Tool, arguments: JsonObject) -> Result<Answer> {
        if let Some(reason) = self.offer.objection(tool) {
            let message = format!("the host does not offer `{}` here", tool.name);
            return Err(ToolError::new(reason, message));
        }
        // A panic's words may quote a sensitive file, so they go to standard error alone.
        catch_unwind(AssertUnwindSafe(|| (tool.run)(self, arguments))).unwrap_or_else(|_| {
            let message = format!("`{}` met a bug in gixedit; see the server's log", tool.name);
            Err(ToolError::new(Reason::Bug, message))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_error_and_the_next_call_is_served() {
        let engine = Engine::in_memory([("a", "one\n")]).unwrap();
        let mut session = Session::new(engine, Offer::default());
        let view = TOOLS.iter().find(|tool| tool.name == "view").unwrap();
        let faulty = Tool { run: |_, _| panic!("a test's own"), ..*view };
        let arguments = JsonObject::from_iter([("path".to_owned(), "a".into())]);
        let failure = session.run(&faulty, arguments.clone()).err();
        assert_eq!(failure.map(|error| error.reason()), Some(Reason::Bug));
        assert_eq!(session.run(view, arguments).unwrap().structured["text"], "one\n");
    }
}
