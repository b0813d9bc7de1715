//! One client's tools, and what it has seen of the files.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::Value;

use super::memory::{Memory, OnShift};
use super::render::{self, Paths};
use super::table::{Arguments, Spec, unquote};
use super::{Effect, Output, Tool, Toolset};
use crate::error::refuse;
use crate::{Cancel, Check, Engine, Force, Reason, Request, Result, ToolError};

/// Runs one model's tool calls, and remembers which version of each file the model has seen.
///
/// An edit by line number, or of a whole file, is then made against that version, so that someone
/// else's change is kept. Use one session for each conversation. On a read-only engine it offers
/// only the tools that read.
#[derive(Debug)]
pub struct Session {
    pub(super) engine: Engine,
    pub(super) memory: Memory,
    pub(super) paths: Paths,
    pub(super) toolset: Toolset,
    /// The only tools on offer, if the host has named some.
    names: Option<Vec<String>>,
}

impl Session {
    /// Starts a session in which nothing has been seen yet.
    pub fn new(engine: Engine, toolset: Toolset) -> Self {
        Self { paths: Paths::of(&engine), engine, memory: Memory::default(), toolset, names: None }
    }

    /// Offers only the tools with these names. Calling another is `denied`.
    ///
    /// A name that the set lacks is `malformed`.
    pub fn only(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let names = Vec::from_iter(names.into_iter().map(Into::into));
        names.iter().try_for_each(|name| self.find(name).map(drop))?;
        self.names = Some(names);
        Ok(self)
    }

    /// The tools on offer.
    pub fn tools(&self) -> Vec<Tool> {
        let describe = |&Spec { name, effect, description, schema, .. }: &Spec| Tool {
            name,
            description,
            input_schema: schema(),
            effect,
        };
        self.offered().map(describe).collect()
    }

    /// Whether the set has a tool called `name`, on offer or not.
    pub fn has_tool(&self, name: &str) -> bool {
        self.toolset.specs().any(|spec| spec.name == name)
    }

    /// A few sentences about the tools as a whole, for the model's system prompt.
    pub fn instructions(&self) -> String {
        let mut text = "Edits land all or nothing, and can be undone. A refusal changes nothing, \
                        and says how to succeed."
            .to_owned();
        if let Some(mount) = self.engine.mount() {
            text += &format!(" The project is at {mount}/.");
        }
        if let Some(agent) = &self.engine.settings().agent {
            text += &format!(" Other agents may work in this tree; they know you as {agent}.");
        }
        text
    }

    /// Runs one call. A null argument counts as absent.
    ///
    /// A failure is an [`Output`] too, since the model has to read it.
    pub fn call(&mut self, name: &str, arguments: Value) -> Output {
        let result = self.find(name).and_then(|spec| self.run(spec, arguments));
        self.output(name, result)
    }

    /// Like [`call`](Self::call), but `cancel` can stop it from another thread.
    pub fn call_with_cancel(&mut self, name: &str, arguments: Value, cancel: &Cancel) -> Output {
        if cancel.is_cancelled() {
            let error = ToolError::new(Reason::Cancelled, "the call was cancelled");
            return self.output(name, Err(error));
        }
        let watched = self.engine.with_cancel(cancel);
        let engine = std::mem::replace(&mut self.engine, watched);
        let output = self.call(name, arguments);
        self.engine = engine;
        output
    }

    /// Applies `request` as every set but `full` does, and shows the changed lines.
    pub(super) fn edit(&mut self, mut request: Request) -> Result<Output> {
        if request.force != Force::default() {
            refuse!(Denied, "this tool cannot lift a guard; send only the edits");
        }
        if cfg!(feature = "syntax") && request.check == Check::Off {
            request.check = Check::Warn;
        }
        let receipt = self.memory.apply(&self.engine, request, OnShift::TakePresentNumbers)?;
        Ok(render::edited(self, &receipt))
    }

    /// Puts the result of the tool `name` in the set's form.
    fn output(&self, name: &str, result: Result<Output>) -> Output {
        let words = |advice| self.toolset.words(name, advice);
        match result {
            _ if self.toolset == Toolset::Full => result.map_or_else(Output::from, Output::clipped),
            Ok(output) => output.into_text_only(),
            Err(error) => {
                let text = render::refusal(&error, words);
                Output { text, structured: None, error: Some(error.reworded(words)) }
                    .into_text_only()
            }
        }
    }

    fn run(&mut self, spec: &Spec, arguments: Value) -> Result<Output> {
        if let Some(reason) = self.objection(spec) {
            let message = format!("the host does not offer `{}` here", spec.name);
            return Err(ToolError::new(reason, message));
        }
        let mut arguments = match arguments {
            Value::Object(arguments) => arguments,
            Value::Null => Arguments::new(),
            _ => refuse!(Malformed, "`arguments` must be an object"),
        };
        arguments.retain(|_, value| !value.is_null());
        if self.toolset != Toolset::Full {
            unquote(&mut arguments, &(spec.schema)());
        }
        let can_view = self.toolset == Toolset::TextEditor
            || self.offered().any(|spec| matches!(spec.name, "view" | "read" | "Read"));
        self.memory.client_can_view = can_view;
        // A panic's words may quote a sensitive file, so they go to standard error alone.
        catch_unwind(AssertUnwindSafe(|| (spec.run)(self, arguments))).unwrap_or_else(|_| {
            refuse!(Bug, "`{}` met a bug in gixedit; see the server's log", spec.name)
        })
    }

    fn find(&self, name: &str) -> Result<&'static Spec> {
        self.toolset.specs().find(|spec| spec.name == name).ok_or_else(|| {
            let known = Vec::from_iter(self.offered().map(|spec| spec.name)).join(", ");
            let message = format!("there is no tool `{name:.64}`; there are {known}");
            ToolError::new(Reason::Malformed, message)
        })
    }

    fn offered(&self) -> impl Iterator<Item = &'static Spec> {
        self.toolset.specs().filter(|spec| self.objection(spec).is_none())
    }

    fn objection(&self, spec: &Spec) -> Option<Reason> {
        // The text editor's one tool also views, and the engine refuses its other commands.
        let can_read = spec.effect == Effect::Reads || self.toolset == Toolset::TextEditor;
        if self.engine.settings().read_only && !can_read {
            return Some(Reason::ReadOnly);
        }
        let is_left_out = |names: &Vec<String>| !names.iter().any(|name| name == spec.name);
        self.names.as_ref().is_some_and(is_left_out).then_some(Reason::Denied)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_panic_is_an_error_and_the_next_call_is_served() {
        let mut session = Session::new(Engine::in_memory([("a", "one\n")]).unwrap(), Toolset::Full);
        let faulty = Spec { run: |_, _| panic!("a test's own"), ..*session.find("view").unwrap() };
        assert_eq!(session.run(&faulty, Value::Null).unwrap_err().reason(), Reason::Bug);
        assert_eq!(session.call("view", json!({"path": "a"})).structured.unwrap()["text"], "one\n");
    }
}
