//! Python, in the grammar of every version from 3.7 on.

use std::ops::Range;

use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_ast::{Decorator, Expr, Mod, Stmt};
use ruff_python_parser::{Mode, ParseErrorType, ParseOptions, parse_unchecked};

use super::depth::{Depth, too_deep};
use super::stack::Stack;
use super::{Fault, Parsed};
use crate::syntax::outline::Attachment;
use crate::syntax::{Definition, Goal, Outline, SymbolKind};
use crate::sys::threads::FIXED_STACK;

/// The stack for one level of the parser's recursion, for one `+` or `-` in a `case` pattern, and
/// for dropping one level of the tree.
const PARSE: u64 = 24 << 10;
const SIGN: u64 = 3 << 10;
const DROP: u64 = 256;

pub(super) fn parse(text: &str, goal: Goal, stack: Stack) -> Parsed<Outline> {
    // The parser keeps to half of the stack by itself, except in chains, which get the other half.
    let chains = if FIXED_STACK.is_some() { longest_chain(text) } else { all_chains(text) };
    stack.require(2 * chains)?;
    let levels = u16::try_from(stack.room / 2 / PARSE).unwrap_or(u16::MAX);
    let options = ParseOptions::from(Mode::Module).with_max_recursion_depth(levels);
    let parsed = parse_unchecked(text, options);
    check_limits(parsed.tokens())?;
    if let Some(first) = parsed.errors().first() {
        let offset = first.location.start().to_usize();
        return Err(match &first.error {
            ParseErrorType::RecursionLimitExceeded if levels == u16::MAX => too_deep(offset),
            ParseErrorType::RecursionLimitExceeded => Fault::NeedsStack(4 * stack.room),
            problem => Fault::At(offset, problem.to_string()),
        });
    }
    let tokens = &parsed.tokens()[..];
    let mut lister = Lister { text, tokens, outline: Outline::default(), parent: None };
    if let (Mod::Module(module), Goal::Outline) = (parsed.syntax(), goal) {
        lister.visit_body(&module.body);
        lister.outline.strings = strings(text, tokens);
    }
    Ok(lister.outline)
}

fn range_of(token: &Token) -> Range<usize> {
    token.as_tuple().1.into()
}

/// Returns the stack that the text's operators would take if they made one chain.
///
/// The parser builds `a + b + c` in a loop, but dropping that tree recurses. Counting bytes needs no
/// lexer, so no broken string can hide an operator.
fn all_chains(text: &str) -> u64 {
    let patterns = text.find("match").and_then(|at| Some(at + text[at..].find("case")?));
    let cost = |(at, byte)| match byte {
        b'+' | b'-' if patterns.is_some_and(|first| at > first) => SIGN,
        _ if b".([+-*/%@&|^<>".contains(&byte) => DROP,
        _ => 0,
    };
    text.bytes().enumerate().map(cost).sum()
}

/// Returns the stack that the operators of one statement take at most, which is a closer bound.
fn longest_chain(text: &str) -> u64 {
    use TokenKind::*;
    let mut lexer = ruff_python_parser::lexer::lex(text, Mode::Module);
    let (mut longest, mut chain, mut is_pattern) = (0, 0, false);
    loop {
        match lexer.next_token() {
            EndOfFile => return longest,
            Newline => (chain, is_pattern) = (0, false),
            Case => is_pattern = true,
            Plus | Minus if is_pattern => chain += SIGN,
            Comma | Colon | Rpar | Rsqb | Rbrace => {}
            kind => chain += u64::from(kind.is_operator()) * DROP,
        }
        longest = chain.max(longest);
    }
}

fn check_limits(tokens: &[Token]) -> Parsed {
    use TokenKind::*;
    let mut depth = Depth::default();
    for token in tokens {
        let mut linked = Ok(());
        match token.kind() {
            Lpar | Lsqb | Lbrace | Indent => linked = depth.link(0).and(depth.open(0)),
            Rpar | Rsqb | Rbrace | Dedent => depth.close(),
            Comma => depth.comma(),
            Newline | Semi => depth.end_statement(),
            NonLogicalNewline => depth.end_line(),
            kind if kind.is_operator() || kind.is_non_soft_keyword() => linked = depth.link(0),
            _ => {}
        }
        linked.or_else(|limit| limit.at(range_of(token).start))?;
    }
    Ok(())
}

/// Lists the strings that span lines, but no docstring: that is indented with its code.
fn strings(text: &str, tokens: &[Token]) -> Vec<Range<usize>> {
    use TokenKind::*;
    let code = Vec::from_iter(tokens.iter().filter(|token| !token.kind().is_trivia()));
    let strings = code.windows(3).filter(|near| {
        let [before, kind, after] = [0, 1, 2].map(|index| near[index].kind());
        matches!(kind, String | FStringMiddle | TStringMiddle)
            && (before, after) != (Indent, Newline)
    });
    strings
        .map(|near| range_of(near[1]))
        .filter(|range| text[range.clone()].contains('\n'))
        .collect()
}

struct Lister<'a> {
    text: &'a str,
    tokens: &'a [Token],
    outline: Outline,
    parent: Option<usize>,
}

impl<'a> StatementVisitor<'a> for Lister<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let (name, kind, range, decorators) = match statement {
            Stmt::FunctionDef(it) => (&it.name, SymbolKind::Function, it.range, &it.decorator_list),
            Stmt::ClassDef(it) => (&it.name, SymbolKind::Type, it.range, &it.decorator_list),
            Stmt::TypeAlias(it) => return self.assign(&it.name, SymbolKind::Type, it.range.into()),
            Stmt::AnnAssign(it) => {
                return self.assign(&it.target, SymbolKind::Variable, it.range.into());
            }
            Stmt::Assign(it) if it.targets.len() == 1 => {
                return self.assign(&it.targets[0], SymbolKind::Variable, it.range.into());
            }
            _ => return walk_stmt(self, statement),
        };
        let definition = self.define(name, kind, range.into(), decorators);
        if let Some(index) = self.outline.add(definition) {
            let outer = self.parent.replace(index);
            walk_stmt(self, statement);
            self.parent = outer;
        }
    }
}

impl Lister<'_> {
    /// Lists an assignment to a plain name, unless that is a function's local variable.
    fn assign(&mut self, target: &Expr, kind: SymbolKind, range: Range<usize>) {
        let is_function =
            |index: usize| self.outline.definitions[index].kind == SymbolKind::Function;
        if let (Expr::Name(name), false) = (target, self.parent.is_some_and(is_function)) {
            self.outline.add(Definition::new(&name.id, kind, self.parent, range));
        }
    }

    fn define(
        &self,
        name: &str,
        kind: SymbolKind,
        Range { start, mut end }: Range<usize>,
        decorators: &[Decorator],
    ) -> Definition {
        use TokenKind::*;
        let after = |at| &self.tokens[self.tokens.partition_point(|t| range_of(t).start < at)..];
        let head = after(decorators.last().map_or(start, |last| last.range.end().to_usize()));
        let head = head.iter().find(|token| matches!(token.kind(), Async | Def | Class));
        let head = head.map_or(start, |token| range_of(token).start);

        // The comments that end the body are part of it.
        let column = |at: usize| at - self.text[..at].rfind('\n').map_or(0, |end| end + 1);
        for token in after(end) {
            let range = range_of(token);
            match token.kind() {
                Comment | Semi if column(range.start) > column(head) => end = range.end,
                Newline | NonLogicalNewline | Dedent => {}
                _ => break,
            }
        }
        let attachments =
            decorators.iter().map(|it| Attachment { range: it.range.into(), is_doc: false });
        Definition {
            attachments: attachments.collect(),
            ..Definition::new(name, kind, self.parent, head..end)
        }
    }
}
