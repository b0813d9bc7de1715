//! Bounds how often one request goes through one file, which would otherwise cost their product.

use std::cell::Cell;

use crate::Result;
use crate::error::refuse;

/// This many passes are allowed however large the file is.
const FREE: u64 = 1000;
const MAX_BYTES: u64 = 2 << 30;
/// A pass also moves each earlier change, at about the cost of searching this many bytes.
const BYTES_PER_SPLICE: u64 = 256;
/// The same two limits for edits that parse the file.
const FREE_PARSES: u64 = 20;
const MAX_PARSED_BYTES: u64 = 32 << 20;

#[derive(Debug, Default)]
pub(super) struct Passes {
    count: Cell<u64>,
    bytes: Cell<u64>,
    parses: Cell<u64>,
}

impl Passes {
    /// Counts a pass over a text of `len` bytes with so many changes in it.
    pub fn add(&self, len: usize, splices: usize) -> Result<()> {
        self.count.update(|count| count + 1);
        self.bytes.update(|bytes| bytes + len as u64 + BYTES_PER_SPLICE * splices as u64);
        if self.count.get() > FREE && self.bytes.get() > MAX_BYTES {
            refuse!(
                TooLarge,
                "too many of this file's edits each need a search of all of it; send them in \
                 parts of {FREE}, or by line number"
            );
        }
        Ok(())
    }

    /// Counts a parse of a text of `len` bytes.
    pub fn add_parse(&self, len: usize) -> Result<()> {
        self.parses.update(|count| count + 1);
        if self.parses.get() > FREE_PARSES && self.parses.get() * len as u64 > MAX_PARSED_BYTES {
            refuse!(
                TooLarge,
                "too many of this file's edits each need a parse of all of it; send them in parts \
                 of {FREE_PARSES}, or by line number"
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_many_passes_over_much_text_are_refused() {
        let allowed = |len, splices| {
            let passes = Passes::default();
            (0..100_000).take_while(|_| passes.add(len, splices).is_ok()).count()
        };
        assert_eq!(allowed(1 << 30, 0), 1000);
        assert_eq!(allowed(1 << 20, 0), 2048);
        assert_eq!(allowed(1 << 20, 4096), 1024);
        assert_eq!(allowed(20_000, 1), 100_000);
    }
}
