//! Python, in the grammar of every version from 3.7 on.

use ruff_python_parser::{Mode, ParseOptions};

use super::{Fault, Parsed};

pub(super) fn parse(text: &str) -> Parsed {
    let options = ParseOptions::from(Mode::Module).with_max_recursion_depth(u16::MAX);
    ruff_python_parser::parse(text, options)
        .map(drop)
        .map_err(|error| Fault::At(error.location.start().to_usize(), error.error.to_string()))
}
