//! JavaScript and TypeScript, with JSX.

use oxc_allocator::Allocator;
use oxc_parser::Parser;
use oxc_span::SourceType;

use super::{Fault, Parsed};
use crate::path::TreePath;

pub(super) fn parse(path: &TreePath, text: &str) -> Parsed {
    let kind = SourceType::from_path(path.name().to_ascii_lowercase()).unwrap_or(SourceType::mjs());
    let kind = kind.with_jsx(kind.is_javascript());
    // Bundlers and runtimes disagree on which files are modules, so either reading will do.
    parse_as(kind, text).or_else(|fault| {
        let others = [kind.with_module(true), kind.with_commonjs(true)];
        if others.iter().any(|&kind| parse_as(kind, text).is_ok()) { Ok(()) } else { Err(fault) }
    })
}

fn parse_as(kind: SourceType, text: &str) -> Parsed {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, text, kind).parse();
    let Some(error) = parsed.diagnostics.errors().next().filter(|_| !parsed.is_flow_language)
    else {
        return Ok(());
    };
    let label = error.labels.iter().find(|label| label.primary()).or(error.labels.first());
    let offset = label.map_or(text.len(), |label| label.offset() as usize);
    Err(Fault::At(offset, error.message.to_string()))
}
