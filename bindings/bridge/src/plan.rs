//! The calls of a plan. None changes it, so threads can share one.

use gixedit::{Plan, PlannedFile, Reason, Result, Splice, Text, ToolError};
use serde_json::{Value, json};

use crate::{Answer, Arguments, unsupported};

/// A plan, with its receipt as the summary.
pub(crate) fn answer(plan: Plan) -> Result<Answer> {
    let receipt = plan.receipt();
    Answer::object(plan, receipt)
}

pub(crate) fn call(verb: &str, mut args: Arguments) -> Result<Answer> {
    let plan = args.object::<Plan>("plan")?;
    match verb {
        "parts" => Answer::of(Vec::from_iter(plan.parts())),
        "select" => answer(plan.select(args.last::<Vec<usize>>("parts")?)?),
        "with_bytes" => {
            let mut plan = Plan::clone(&plan);
            plan.set_bytes(&args.required::<String>("path")?, args.bytes("content")?)?;
            answer(plan)
        }
        "old_bytes" => Answer::bytes(file(&plan, args)?.old_bytes()),
        "new_bytes" => Answer::bytes(file(&plan, args)?.new_bytes()),
        "splices" => Answer::of(Value::from_iter(file(&plan, args)?.splices().iter().map(splice))),
        _ => Err(unsupported(verb)),
    }
}

fn file(plan: &Plan, args: Arguments) -> Result<&PlannedFile> {
    let path: String = args.last("path")?;
    let missing = || ToolError::new(Reason::NoFile, format!("the plan does not change {path}"));
    plan.files().iter().find(|file| file.path() == path).ok_or_else(missing)
}

fn splice(Splice { range, start, end, new, .. }: &Splice) -> Value {
    let new = Text::from(new.as_slice());
    json!({"range": [range.start, range.end], "start": start, "end": end, "new": new})
}
