//! Rust. A macro's arguments need only have balanced brackets.

mod items;
mod nesting;

use proc_macro2::TokenStream;

use super::stack::Stack;
use super::{Fault, Parsed, offset_of};
use crate::syntax::{Goal, Outline};
use crate::sys::threads::FIXED_STACK;

pub(super) fn parse(text: &str, goal: Goal, stack: Stack) -> Parsed<Outline> {
    // A first line such as `#!/usr/bin/env cargo` becomes a comment, which moves no other byte.
    let script = text.strip_prefix("#!").filter(|rest| !rest.trim_start().starts_with('['));
    let script = script.map(|rest| format!("//{rest}"));
    let parsed = parse_code(script.as_deref().unwrap_or(text), goal, stack);
    if FIXED_STACK.is_some() {
        // The lexer keeps a copy of each text until its thread ends, and this thread goes on.
        proc_macro2::extra::invalidate_current_thread_spans();
    }
    parsed
}

fn parse_code(text: &str, goal: Goal, stack: Stack) -> Parsed<Outline> {
    let start_of =
        |span: proc_macro2::Span| offset_of(text, span.start().line, span.start().column);
    let tokens = text.parse::<TokenStream>().map_err(|error| {
        let problem = "unmatched bracket or quote, or stray character";
        Fault::At(start_of(error.span()), problem.to_owned())
    })?;
    stack.require(nesting::measure(&tokens)?)?;
    let fault = |error: syn::Error| {
        // The end of the file has no span of its own.
        let is_at_end = error.span().byte_range() == (0..0);
        Fault::At(if is_at_end { text.len() } else { start_of(error.span()) }, error.to_string())
    };
    match goal {
        Goal::Check | Goal::Excerpt => syn::parse2::<syn::File>(tokens).map(|_| Outline::default()),
        Goal::Outline => items::outline(text, tokens),
    }
    .map_err(fault)
}
