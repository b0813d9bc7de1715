//! Rewrites the grammar that Python gained from 3.12 to 3.15 into forms that the parser knows.
//!
//! Only whether it parses matters, so the meaning need not be kept.

use rustpython_parser::Tok;
use rustpython_parser::lexer::LexResult;

use crate::check::parsers::Fault;
use crate::check::parsers::nesting::{MAX_DEPTH, too_deep};

/// An open bracket.
struct Bracket {
    /// The index of the first token in it, until a comma.
    first: Option<usize>,
    holds_type_parameters: bool,
}

pub(super) fn in_older_grammar(
    lexed: impl Iterator<Item = LexResult>,
) -> Result<Vec<LexResult>, Fault> {
    let (mut tokens, mut brackets) = (Vec::<LexResult>::new(), Vec::<Bracket>::new());
    // In an `except` clause, whether it has had a comma.
    let (mut except_has_comma, mut blocks) = (None, 0);
    for next in lexed {
        let Ok((mut token, range)) = next else {
            tokens.push(next);
            break;
        };
        let back = |steps| Some(&tokens.iter().nth_back(steps)?.as_ref().ok()?.0);
        let follows = |word: &str| matches!(back(0), Some(Tok::Name { name }) if name == word);
        let starts_statement = |steps| {
            use Tok::{Colon, Dedent, Indent, Newline, Semi};
            matches!(back(steps), None | Some(Newline | Indent | Dedent | Semi | Colon))
        };
        let in_type_parameters = brackets.last().is_some_and(|open| open.holds_type_parameters);
        match token {
            Tok::Indent if blocks == MAX_DEPTH => return Err(too_deep(range.end().to_usize())),
            Tok::Indent => blocks += 1,
            Tok::Dedent => blocks -= 1,
            Tok::Lpar | Tok::Lsqb | Tok::Lbrace => {
                let is_declared = matches!(back(1), Some(Tok::Def | Tok::Class | Tok::Type));
                let holds_type_parameters = is_declared && token == Tok::Lsqb;
                brackets.push(Bracket { first: Some(tokens.len() + 1), holds_type_parameters });
            }
            Tok::Rpar | Tok::Rsqb | Tok::Rbrace => drop(brackets.pop()),
            // `[T = int]` becomes `[T, _: int]`, and `[*Ts = *U]` loses its second star.
            Tok::Equal if in_type_parameters => {
                let placeholder = Tok::Name { name: "_".to_owned() };
                tokens.extend([Ok((Tok::Comma, range)), Ok((placeholder, range))]);
                token = Tok::Colon;
            }
            Tok::Star if in_type_parameters && back(0) == Some(&Tok::Colon) => continue,
            // `except A, B:` becomes `except A | B:`.
            Tok::Except => except_has_comma = Some(false),
            Tok::Comma => match brackets.last_mut() {
                Some(bracket) => bracket.first = None,
                None if except_has_comma.is_some() => {
                    (token, except_has_comma) = (Tok::Vbar, Some(true));
                }
                None => {}
            },
            Tok::As if except_has_comma == Some(true) => {
                let problem = "several exception types need parentheses before `as`";
                return Err(Fault::At(range.start().to_usize(), problem.to_owned()));
            }
            Tok::Colon | Tok::Newline if brackets.is_empty() => except_has_comma = None,
            // `{**a for a in b}` becomes `{+a for a in b}`.
            Tok::For => {
                let first = brackets.last().and_then(|bracket| tokens.get_mut(bracket.first?));
                if let Some(Ok((star @ (Tok::Star | Tok::DoubleStar), _))) = first {
                    *star = Tok::Plus;
                }
            }
            Tok::Import | Tok::From if follows("lazy") && starts_statement(1) => drop(tokens.pop()),
            // The lexer finds a `type` statement only at the start of a line.
            Tok::Name { .. } if follows("type") && starts_statement(1) => {
                if let Some(Ok((keyword, _))) = tokens.last_mut() {
                    *keyword = Tok::Type;
                }
            }
            _ => {}
        }
        tokens.push(Ok((token, range)));
    }
    Ok(tokens)
}
