//! However a reply is cut into chunks, and whenever a host looks, `finish` gives what `parse` gives.

use gixedit::{Buffers, Engine, Format, Parser, Request, ToolError};

use super::parsing::check_is_a_refusal;

pub fn check(reply: &[u8]) {
    let engine = Engine::in_memory([("f", "a\nb\n"), ("a.py", "x = 1\n")]).unwrap();
    for parser in [Parser::new(), Parser::new().format(Format::Whole).path("f")] {
        let whole = with_warnings(parser.parse(reply));
        // Every byte alone tries each prefix. The reply's own bytes give uneven sizes.
        for most in [1, 40] {
            let (mut stream, mut rest) = (parser.stream(), reply);
            let mut early = None;
            while let Some(&first) = rest.first() {
                let (chunk, after) = rest.split_at((1 + usize::from(first) % most).min(rest.len()));
                stream.push(chunk);
                rest = after;
                let partial = stream.partial();
                early = partial.error().cloned();
                if most > 1
                    && let Err(error) = engine.preview(&partial, &Buffers::new())
                {
                    check_is_a_refusal(&error, reply.escape_ascii());
                }
            }
            assert_eq!(with_warnings(stream.finish()), whole, "{}", reply.escape_ascii());
            // UTF-16 is read only at its end.
            let is_utf16 = reply.contains(&0)
                || reply.starts_with(b"\xff\xfe")
                || reply.starts_with(b"\xfe\xff");
            assert!(is_utf16 || early.is_none() || early.as_ref() == whole.as_ref().err());
        }
    }
}

/// A request's equality leaves its warnings out.
fn with_warnings(result: Result<Request, ToolError>) -> Result<(Vec<String>, Request), ToolError> {
    result.map(|request| (request.warnings().to_vec(), request))
}
