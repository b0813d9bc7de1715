//! Whatever a parser accepts survives a round trip through its canonical JSON, and can be planned.

use gixedit::{Engine, ErrorType, Format, Parser, Request, ToolError};

pub fn check(input: &[u8]) {
    let engine = Engine::in_memory([("f", "a\nb\n\n  c\n"), ("d/g.py", "t\r\nu\r\nt")]).unwrap();
    let formats =
        [Format::Json, Format::Call, Format::Blocks, Format::Patch, Format::Diff, Format::Whole];
    let parsers = formats.map(|format| Parser::new().format(format).path("f"));
    for parser in parsers.into_iter().chain([Parser::new()]) {
        let planned = parser.parse(input).and_then(|request| {
            let canonical = serde_json::to_vec(&request).unwrap();
            assert_eq!(Request::parse(canonical).as_ref(), Ok(&request));
            engine.prepare(&request).map(|plan| plan.receipt())
        });
        planned.err().iter().for_each(|error| check_is_a_refusal(error, input.escape_ascii()));
    }
}

pub fn check_is_a_refusal(error: &ToolError, context: impl std::fmt::Display) {
    assert_ne!(error.error_type(), ErrorType::Internal, "{error}: {context}");
    assert!(error.to_json().len() <= 16 * 1024);
}
