//! Measures the nesting of Rust's tokens, which the lexer has found without recursing.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

use crate::syntax::parsers::Parsed;
use crate::syntax::parsers::depth::{Depth, TooDeep};

/// The stack that the parser takes for a bracket or a nested type, and for another operator or a
/// keyword. It reads `a.b()?` in a loop, so there only dropping the tree recurses.
const BRACKET: u64 = 88 << 10;
const OPERATOR: u64 = 24 << 10;
const POSTFIX: u64 = 1 << 10;

/// The tokens between one pair of brackets.
struct Group {
    rest: proc_macro2::token_stream::IntoIter,
    last: Last,
    /// How many `<` have no `>` yet. A comma after one may be within type arguments.
    angles: usize,
}

/// What the token before was.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    Word,
    Literal,
    Block,
    /// A character that the next one joins, as in `=>`.
    Joint(char),
    Other,
}

/// Returns the most stack that parsing `tokens` can take.
pub(super) fn measure(tokens: &TokenStream) -> Parsed<u64> {
    let group =
        |tokens: TokenStream| Group { rest: tokens.into_iter(), last: Last::Other, angles: 0 };
    let (mut open, mut depth, mut line) = (vec![group(tokens.clone())], Depth::default(), 0);
    while let Some(innermost) = open.last_mut() {
        let Some(token) = innermost.rest.next() else {
            open.pop();
            depth.close();
            continue;
        };
        let span = token.span();
        if std::mem::replace(&mut line, span.start().line) != line {
            depth.end_line();
        }
        innermost.add(&token, &mut depth).or_else(|limit| limit.at(span.byte_range().start))?;
        if let TokenTree::Group(inner) = token {
            open.push(group(inner.stream()));
        }
    }
    Ok(depth.finish())
}

impl Group {
    fn add(&mut self, token: &TokenTree, depth: &mut Depth) -> Result<(), TooDeep> {
        let last = std::mem::replace(&mut self.last, Last::of(token));
        let ends_statement = match token {
            TokenTree::Ident(word) => {
                last == Last::Block && !["as", "else", "in"].iter().any(|joiner| word == joiner)
            }
            TokenTree::Punct(mark) => matches!(
                (last, mark.as_char()),
                (_, ';') | (Last::Block, '#') | (Last::Joint('='), '>')
            ),
            _ => false,
        };
        if ends_statement {
            self.angles = 0;
            depth.end_statement();
        }
        match token {
            TokenTree::Group(_) => depth.link(POSTFIX).and(depth.open(BRACKET)),
            // A keyword that no operator or bracket follows is followed by another word.
            TokenTree::Ident(_) if last == Last::Word => depth.link(OPERATOR),
            TokenTree::Punct(mark) => self.add_mark(mark.as_char(), last, depth),
            _ => Ok(()),
        }
    }

    fn add_mark(&mut self, mark: char, last: Last, depth: &mut Depth) -> Result<(), TooDeep> {
        match mark {
            ';' => return Ok(()),
            ',' if self.angles > 0 => depth.end_line(),
            ',' => depth.comma(),
            '<' if last != Last::Literal => self.angles += 1,
            '>' if last != Last::Joint('-') => self.angles = self.angles.saturating_sub(1),
            _ => {}
        }
        depth.link(match mark {
            '<' | '&' | '*' => BRACKET,
            '.' if last == Last::Joint('.') => OPERATOR,
            // An attribute does not nest, and each line of a doc comment is one.
            ',' | '#' => 0,
            '!' if last == Last::Joint('#') => 0,
            '.' | '?' => POSTFIX,
            _ => OPERATOR,
        })?;
        // It may open a closure's parameters, which have commas between them.
        if mark == '|' && last != Last::Literal {
            depth.keep();
        }
        Ok(())
    }
}

impl Last {
    fn of(token: &TokenTree) -> Self {
        match token {
            TokenTree::Ident(_) => Self::Word,
            TokenTree::Literal(_) => Self::Literal,
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Self::Block,
            TokenTree::Punct(mark) if mark.spacing() == Spacing::Joint || mark.as_char() == '#' => {
                Self::Joint(mark.as_char())
            }
            _ => Self::Other,
        }
    }
}
