//! Runs a recursive parser where it cannot overflow its stack, which would abort the process.
//!
//! Each parser first measures how deeply its text nests, and gives up if the stack that it is on is
//! too small for that. It is then run again on one that is large enough.

use super::{Fault, Parsed};
use crate::sys::threads::{self, FIXED_STACK};

/// Enough for nearly every file. It is only address space: a page costs nothing until it is used.
const FIRST: u64 = 8 << 20;
const LARGEST: u64 = 8 << 30;
/// What a parser takes apart from its recursion.
const BASE: u64 = 1 << 20;
/// The parsers' costs are those of an unoptimised build. Optimised WebAssembly, whose stack cannot
/// be replaced, takes less by more than this factor.
const THRIFT: u64 = if cfg!(all(target_family = "wasm", not(debug_assertions))) { 12 } else { 1 };

/// The stack that a parser is on.
#[derive(Clone, Copy)]
pub(super) struct Stack {
    /// How many bytes its recursion may take.
    pub room: u64,
}

impl Stack {
    /// Gives up unless the recursion may take so many bytes.
    pub fn require(self, bytes: u64) -> Parsed {
        if bytes <= self.room { Ok(()) } else { Err(Fault::NeedsStack(bytes)) }
    }
}

pub(super) fn run<T: Send>(parse: impl Fn(Stack) -> Parsed<T> + Sync) -> Parsed<T> {
    if let Some(size) = FIXED_STACK {
        return parse(Stack { room: (size * THRIFT).saturating_sub(BASE) });
    }
    let mut room = FIRST;
    loop {
        let size = usize::try_from(BASE + room).ok().filter(|_| room <= LARGEST);
        match size.and_then(|size| threads::with_stack(size, || parse(Stack { room }))) {
            Some(Err(Fault::NeedsStack(more))) if more > room => room = more,
            Some(result) => return result,
            None => return Err(Fault::NeedsStack(room)),
        }
    }
}
