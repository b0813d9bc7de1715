//! One client's tools, and what it has seen of the files.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gixedit::{Cancel, Engine, Reason, Result, ToolError};
use rmcp::model::JsonObject;

use super::memory::Memory;
use super::tools::{Answer, Effect, TOOLS, Tool};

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

    pub fn run(&mut self, tool: &Tool, arguments: JsonObject, cancel: &Cancel) -> Result<Answer> {
        if cancel.is_cancelled() {
            return Err(ToolError::new(Reason::Cancelled, "the call was cancelled"));
        }
        self.engine = self.engine.with_cancel(cancel);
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
        let failure = session.run(&faulty, arguments.clone(), &Cancel::new()).err();
        assert_eq!(failure.map(|error| error.reason()), Some(Reason::Bug));
        assert_eq!(
            session.run(view, arguments, &Cancel::new()).unwrap().structured["text"],
            "one\n"
        );
    }
}
