//! JavaScript and TypeScript, with JSX.

mod definitions;
mod jsx;
pub(in crate::syntax) mod nesting;

use oxc_allocator::Allocator;
use oxc_parser::Parser;
use oxc_span::SourceType;

use super::stack::Stack;
use super::{Fault, Parsed};
use crate::path::TreePath;
use crate::syntax::{Goal, Outline};

pub(in crate::syntax) fn source_type(path: &TreePath) -> SourceType {
    let kind = SourceType::from_path(path.name().to_ascii_lowercase()).unwrap_or(SourceType::mjs());
    kind.with_jsx(kind.is_javascript())
}

pub(super) fn parse(path: &TreePath, text: &str, goal: Goal, stack: Stack) -> Parsed<Outline> {
    let kind = source_type(path);
    let nesting::Measured { stack: needed, strings } = nesting::measure(text, kind)?;
    stack.require(needed)?;
    let others = [kind.with_module(true), kind.with_commonjs(true)];
    if goal == Goal::Excerpt {
        return parse_as(others[0], text, goal).and_then(|_| parse_as(others[1], text, goal));
    }
    // Bundlers and runtimes disagree on which files are modules, so either reading will do.
    let outline = parse_as(kind, text, goal).or_else(|fault| {
        others.into_iter().find_map(|kind| parse_as(kind, text, goal).ok()).ok_or(fault)
    })?;
    Ok(Outline { strings, ..outline })
}

fn parse_as(kind: SourceType, text: &str, goal: Goal) -> Parsed<Outline> {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, text, kind).parse();
    match (parsed.diagnostics.errors().next(), goal) {
        (None, Goal::Outline) => Ok(definitions::outline(&parsed.program)),
        (Some(error), _) if goal != Goal::Check || !parsed.is_flow_language => {
            let label = error.labels.iter().find(|label| label.primary()).or(error.labels.first());
            let offset = label.map_or(text.len(), |label| label.offset() as usize);
            Err(Fault::At(offset, error.message.to_string()))
        }
        _ => Ok(Outline::default()),
    }
}
