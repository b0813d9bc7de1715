//! Adds up the stack that a text's nesting takes, and refuses nesting that no real file has.
//!
//! Brackets are not all that nests: in `a = b = c` and in `a.b().c()`, each operator puts the syntax
//! tree one level deeper. Such a chain ends at a comma or with its statement.

use super::{Fault, Parsed};

/// How many brackets or blocks may be open at once.
pub(super) const MAX_DEPTH: usize = 1000;
/// How many operators and keywords may follow each other with no comma, semicolon or line end.
const MAX_RUN: usize = 10_000;

pub(super) fn too_deep(offset: usize) -> Fault {
    Fault::At(offset, "it is nested too deeply to be parsed".to_owned())
}

/// The text is past a limit on nesting.
pub(super) struct TooDeep;

/// What is between one pair of brackets. Sizes are bytes of stack.
#[derive(Default)]
struct Level {
    /// The cost of the brackets themselves.
    cost: u64,
    /// The present chain, the part of it that outlasts a comma, and the deepest brackets in it.
    chain: u64,
    kept: u64,
    inner: u64,
    /// The deepest of the chains that have ended.
    deepest: u64,
    /// How many links the chain has on the present line.
    run: usize,
}

impl Level {
    fn depth(&self) -> u64 {
        self.deepest.max(self.chain + self.inner)
    }
}

#[derive(Default)]
pub(super) struct Depth {
    outer: Vec<Level>,
    level: Level,
}

impl Depth {
    /// Opens a bracket or a block.
    pub fn open(&mut self, cost: u64) -> Result<(), TooDeep> {
        self.outer.push(std::mem::replace(&mut self.level, Level { cost, ..Level::default() }));
        if self.outer.len() > MAX_DEPTH { Err(TooDeep) } else { Ok(()) }
    }

    /// Closes the innermost bracket or block, if one is open.
    pub fn close(&mut self) {
        let Some(outer) = self.outer.pop() else { return };
        let closed = std::mem::replace(&mut self.level, outer);
        self.level.inner = self.level.inner.max(closed.cost + closed.depth());
    }

    /// Adds an operator or a keyword to the chain.
    pub fn link(&mut self, cost: u64) -> Result<(), TooDeep> {
        self.level.chain += cost;
        self.level.run += 1;
        if self.level.run > MAX_RUN { Err(TooDeep) } else { Ok(()) }
    }

    /// Makes the chain so far outlast a comma, as it does in a list without brackets of its own.
    pub fn keep(&mut self) {
        self.level.kept = self.level.chain;
    }

    pub fn comma(&mut self) {
        let level = &mut self.level;
        level.deepest = level.depth();
        (level.chain, level.run) = (level.kept, 0);
        if level.kept == 0 {
            level.inner = 0;
        }
    }

    pub fn end_statement(&mut self) {
        self.level.kept = 0;
        self.comma();
    }

    pub fn end_line(&mut self) {
        self.level.run = 0;
    }

    /// Returns the bytes of stack that the deepest place takes.
    pub fn finish(mut self) -> u64 {
        while !self.outer.is_empty() {
            self.close();
        }
        self.level.depth()
    }
}

impl TooDeep {
    pub fn at<T>(self, offset: usize) -> Parsed<T> {
        Err(too_deep(offset))
    }
}
