//! The toolsets.

use std::sync::Mutex;

use gixedit::Result;
use gixedit::tools::Session;
use serde_json::json;

use crate::config::Opened;
use crate::handle::lock;
use crate::{Answer, Arguments, unsupported};

pub(crate) fn call(verb: &str, mut args: Arguments) -> Result<Answer> {
    match verb {
        "open" => {
            let engine = args.object::<Opened>("engine")?.engine.clone();
            let mut session = Session::new(engine, args.required("toolset")?);
            if let Some(names) = args.only::<Vec<String>>("only")? {
                session = session.only(names)?;
            }
            let summary = json!({"tools": session.tools(), "instructions": session.instructions()});
            Answer::object(Mutex::new(session), summary)
        }
        "call" => {
            let session = args.object::<Mutex<Session>>("session")?;
            let (name, text) = (args.required::<String>("name")?, args.bytes("arguments")?);
            // The session words the refusal of what is not an object, for the model to read.
            let arguments = serde_json::from_slice(&text).unwrap_or(json!("not JSON"));
            Answer::of(lock(&session).call_with_cancel(&name, arguments, &args.call.cancel))
        }
        _ => Err(unsupported(verb)),
    }
}
