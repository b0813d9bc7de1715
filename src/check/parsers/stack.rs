//! Runs a recursive parser where it cannot overflow its stack, which would abort the process.
//!
//! Every level of a parser's recursion, and of the tree that it drops, uses up a bracket, an
//! operator or a keyword. Counting those needs no lexer, so no text can mislead it. The stack is
//! only address space: a page costs nothing until it is reached.

use std::panic::resume_unwind;
use std::thread;

use super::nesting::is_in_word;
use super::{Fault, Parsed};
use crate::check::Language;

const BASE: u64 = 1 << 20;
const MAX_STACK: u64 = 8 << 30;

pub(super) fn with_enough(
    language: Language,
    text: &str,
    parse: &(dyn Fn() -> Parsed + Sync),
) -> Parsed {
    let too_large = || Fault::Unknown("it is too large");
    let size = Some(needed(language, text)).filter(|&size| size <= MAX_STACK);
    let size = size.and_then(|size| usize::try_from(size).ok()).ok_or_else(too_large)?;
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(size).spawn_scoped(scope, parse);
        thread.map_err(|_| too_large())?.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}

fn needed(language: Language, text: &str) -> u64 {
    // What a level took at most in an unoptimised build, with half as much again or more.
    let (costly, costly_step, step): (&[u8], u64, u64) = match language {
        Language::Rust => (b"([{<&*", 88 << 10, 24 << 10),
        Language::Python => (b"([{", 24 << 10, 16 << 10),
        _ => (b"([{<", 8 << 10, 3 << 10),
    };
    let (mut size, mut last, mut is_after_gap) = (BASE, b';', false);
    for c in text.chars() {
        // A character beyond ASCII that is no letter may be a space to the parser.
        if c.is_ascii_whitespace() || !(c.is_ascii_graphic() || c.is_alphanumeric()) {
            is_after_gap = true;
            continue;
        }
        let byte = u8::try_from(c).unwrap_or(b'a');
        size += match byte {
            _ if costly.contains(&byte) => costly_step,
            b')' | b']' | b'}' | b',' | b';' => 0,
            // A keyword that no operator or bracket follows is followed by another word.
            _ if is_in_word(byte) && !(is_after_gap && is_in_word(last)) => 0,
            _ => step,
        };
        (last, is_after_gap) = (byte, false);
    }
    size
}
