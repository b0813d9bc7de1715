//! Python. The parser knows 3.11 and most of 3.12, so newer forms are first written as older ones.

mod strings;
mod tokens;

use rustpython_parser::lexer::lex;
use rustpython_parser::{Mode, parse_tokens};

use super::{Fault, Parsed};

pub(super) fn parse(text: &str) -> Parsed {
    let (plain, fields) = strings::take_out_fields(text)?;
    let tokens = tokens::in_older_grammar(lex(&plain, Mode::Module))?;
    parse_tokens(tokens, Mode::Module, "")
        .map_err(|error| Fault::At(error.offset.to_usize(), error.error.to_string()))?;
    fields.into_iter().try_for_each(|field| {
        parse(&format!("({}\n)", &text[field.clone()])).map_err(|fault| match fault {
            Fault::At(offset, problem) => {
                Fault::At(field.end.min(field.start + offset.saturating_sub(1)), problem)
            }
            unknown => unknown,
        })
    })
}
