//! Rust. A macro's arguments need only have balanced brackets.

use super::{Fault, Parsed, offset_of};

/// It must run on a thread of its own, where the tokens' places are forgotten when it ends.
pub(super) fn parse(text: &str) -> Parsed {
    syn::parse_file(text).map(drop).map_err(|error| {
        let (span, problem) = (error.span(), error.to_string());
        let start = offset_of(text, span.start().line, span.start().column);
        match problem.as_str() {
            "cannot parse string into token stream" => {
                Fault::At(start, "unmatched bracket or quote, or stray character".to_owned())
            }
            // The end of the file has no span of its own.
            _ if span.byte_range() == (0..0) => Fault::At(text.len(), problem),
            _ => Fault::At(start, problem),
        }
    })
}
