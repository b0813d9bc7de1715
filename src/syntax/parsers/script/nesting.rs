//! Measures the nesting of JavaScript and TypeScript, before the parser recurses into it.
//!
//! In a few places only the parser knows whether a `/` starts a regular expression, or a `<` an
//! element. A wrong guess could hide brackets, so from the first such place on, every bracket,
//! operator and keyword is counted as if it nested.

use std::ops::Range;

use memchr::memmem;
use oxc_span::SourceType;

use crate::syntax::parsers::depth::{Depth, MAX_DEPTH, TooDeep};
use crate::syntax::parsers::{Fault, Parsed, after_comment, line_end};
use crate::text::is_word_byte;

/// The stack that the parser takes for a bracket, and for an operator or a keyword.
const BRACKET: u64 = 8 << 10;
const OPERATOR: u64 = 3 << 10;
/// A bracket after an open `<` may be parsed once as a type and once as an expression, so each
/// within another can double the time.
const MAX_DOUBLINGS: usize = 14;

pub(super) struct Measured {
    /// The most stack that parsing can take.
    pub stack: u64,
    /// The string and template literals that span lines.
    pub strings: Vec<Range<usize>>,
}

/// What kind of text the scanner is in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Mode {
    #[default]
    Code,
    Template,
    OpeningTag,
    ClosingTag,
    /// Between an element's tags.
    Children,
}

/// What comes next in code, which decides how `/` and `<` are read.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Expect {
    #[default]
    Operand,
    Operator,
    Either,
}

/// An open bracket, template or element.
#[derive(Default)]
struct Frame {
    mode: Mode,
    /// What comes after it is closed.
    then: Expect,
    doublings: usize,
    statement: Statement,
}

/// What a frame's present statement has had so far.
#[derive(Default)]
struct Statement {
    /// How many `<` have no `>` yet.
    angles: usize,
    has_comma: bool,
    has_decorator: bool,
    /// After `as` or `satisfies` comes a type, which can end in `?`, `*` or a keyword.
    has_cast: bool,
}

pub(in crate::syntax) struct Scanner<'a> {
    pub bytes: &'a [u8],
    pub at: usize,
    pub kind: SourceType,
    outer: Vec<Frame>,
    frame: Frame,
    depth: Depth,
    expect: Expect,
    /// The token before, and whether a line has ended since.
    pub last: &'a [u8],
    pub is_on_new_line: bool,
    /// What comes after the parentheses that the token before may lead to.
    after_parentheses: Expect,
    /// Where the first guess was made.
    guessed_at: usize,
    most_doublings: usize,
    strings: Vec<Range<usize>>,
}

pub(super) fn measure(text: &str, kind: SourceType) -> Parsed<Measured> {
    let mut scanner = Scanner::new(text, kind);
    while scanner.has_next() {
        scanner.next()?;
    }
    if scanner.most_doublings > MAX_DOUBLINGS {
        return Err(Fault::Unchecked("its type arguments are nested too deeply"));
    }
    let stack =
        scanner.depth.finish() + at_worst(&text[text.floor_char_boundary(scanner.guessed_at)..]);
    Ok(Measured { stack, strings: scanner.strings })
}

/// Returns the stack that `text` would take if everything in it nested.
fn at_worst(text: &str) -> u64 {
    let tokens = text.split_inclusive(|c: char| !c.is_alphanumeric());
    let cost = |token: &str| match token.as_bytes() {
        [.., b'(' | b'[' | b'{' | b'<'] => BRACKET,
        [.., b')' | b']' | b'}' | b',' | b';'] | [b' ' | b'\t' | b'\r' | b'\n'] => 0,
        _ => OPERATOR,
    };
    tokens.map(cost).sum()
}

/// Whether `word` can go on with a statement that looks complete.
#[rustfmt::skip]
pub(in crate::syntax) fn goes_on(word: &[u8]) -> bool {
    matches!(word, b"as" | b"catch" | b"else" | b"extends" | b"finally" | b"implements" | b"in"
        | b"instanceof" | b"is" | b"of" | b"satisfies" | b"while")
}

/// Whether a statement can go on after `word`, though a line ends there.
#[rustfmt::skip]
fn leads_on(word: &[u8]) -> bool {
    matches!(word, b"abstract" | b"as" | b"asserts" | b"async" | b"class" | b"const" | b"declare"
        | b"enum" | b"export" | b"function" | b"implements" | b"import" | b"infer" | b"interface"
        | b"is" | b"keyof" | b"let" | b"module" | b"namespace" | b"readonly" | b"satisfies"
        | b"type" | b"unique" | b"using" | b"var")
}

/// The length of the name, keyword or number that `bytes` start with.
pub(in crate::syntax) fn word_len(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| is_word_byte(byte) || byte == b'$' || byte == b'#').count()
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, kind: SourceType) -> Self {
        let bytes = text.as_bytes();
        // These end a line too, which the scanner does not know.
        let odd_ends = ["\u{2028}", "\u{2029}"].map(|end| memmem::find(bytes, end.as_bytes()));
        Self {
            bytes,
            at: if text.starts_with("#!") { line_end(bytes, 0) } else { 0 },
            kind,
            outer: Vec::new(),
            frame: Frame::default(),
            depth: Depth::default(),
            expect: Expect::Operand,
            last: b"",
            is_on_new_line: true,
            after_parentheses: Expect::Operator,
            guessed_at: odd_ends.into_iter().flatten().min().unwrap_or(text.len()),
            most_doublings: 0,
            strings: Vec::new(),
        }
    }

    /// Moves to the next token, and says whether there is one.
    pub fn has_next(&mut self) -> bool {
        while self.is_in_code() && self.skip_trivia() {}
        self.at < self.bytes.len()
    }

    /// Moves past the token that [`has_next`](Self::has_next) found.
    pub fn next(&mut self) -> Parsed {
        let start = self.at;
        let scanned = match self.frame.mode {
            Mode::Code => self.code(),
            Mode::Template => self.template(),
            Mode::OpeningTag | Mode::ClosingTag => self.tag(),
            Mode::Children => self.children(),
        };
        scanned.or_else(|limit| limit.at(start))
    }

    /// How many brackets, templates and elements are open.
    pub fn level(&self) -> usize {
        self.outer.len()
    }

    pub fn is_in_code(&self) -> bool {
        self.frame.mode == Mode::Code
    }

    pub fn has_guessed(&self) -> bool {
        self.guessed_at < self.bytes.len()
    }

    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    pub fn guess(&mut self) {
        self.guessed_at = self.guessed_at.min(self.at);
    }

    /// Moves past an opener of `len` bytes. `then` is what comes after its closer.
    pub(super) fn open(&mut self, len: usize, mode: Mode, then: Expect) -> Result<(), TooDeep> {
        let doublings = self.frame.doublings + usize::from(self.frame.statement.angles > 0);
        self.most_doublings = self.most_doublings.max(doublings);
        let inner = Frame { mode, then, doublings, statement: Statement::default() };
        if self.frame.mode == Mode::Code {
            self.depth.link(0)?;
        }
        self.outer.push(std::mem::replace(&mut self.frame, inner));
        self.pass(len, Expect::Operand);
        self.depth.open(BRACKET)
    }

    /// Moves past a closer of `len` bytes.
    pub(super) fn close(&mut self, len: usize) {
        self.pass(len, self.frame.then);
        self.depth.close();
        if let Some(outer) = self.outer.pop() {
            self.frame = outer;
        }
    }

    pub(super) fn mode(&mut self) -> &mut Mode {
        &mut self.frame.mode
    }

    /// Moves past a token of `len` bytes.
    pub(super) fn pass(&mut self, len: usize, expect: Expect) {
        self.last = &self.rest()[..len.min(self.rest().len())];
        self.at += len;
        (self.expect, self.after_parentheses) = (expect, Expect::Operator);
        self.is_on_new_line = false;
    }

    /// Moves past a literal of `len` bytes.
    pub fn pass_literal(&mut self, len: usize) {
        let start = self.at;
        self.pass(len, Expect::Operator);
        self.strings.extend(self.last.contains(&b'\n').then_some(start..self.at));
    }

    /// Moves past a space or a comment, if one is next.
    pub fn skip_trivia(&mut self) -> bool {
        let end = match self.rest() {
            [b'\n' | b'\r', ..] => self.at + 1,
            [b'\t'..=b'\r' | b' ', rest @ ..] => {
                self.at += 1 + rest.iter().take_while(|&&byte| byte == b' ').count();
                return true;
            }
            [b'/', b'/' | b'*', ..] => {
                after_comment(self.bytes, self.at).unwrap_or(self.bytes.len())
            }
            _ => return false,
        };
        if self.bytes[self.at..end].iter().any(|byte| matches!(byte, b'\n' | b'\r')) {
            self.is_on_new_line = true;
            self.depth.end_line();
        }
        self.at = end;
        true
    }

    fn template(&mut self) -> Result<(), TooDeep> {
        let (rest, mut len) = (self.rest(), 0);
        while !matches!(rest.get(len..), None | Some([] | [b'`', ..] | [b'$', b'{', ..])) {
            len += if rest[len] == b'\\' { 2 } else { 1 };
        }
        self.pass_literal(len);
        match self.rest() {
            [b'$', ..] => return self.open(2, Mode::Code, Expect::Either),
            _ => self.close(1),
        }
        Ok(())
    }

    fn code(&mut self) -> Result<(), TooDeep> {
        let rest = self.rest();
        let word = &rest[..word_len(rest)];
        if self.ends_statement(word) {
            self.frame.statement = Statement::default();
            self.depth.end_statement();
        }
        // After a line end, a semicolon may be implied.
        let is_open_ended = self.expect == Expect::Operator && self.is_on_new_line;
        let expect = if is_open_ended { Expect::Either } else { self.expect };
        match rest {
            _ if !word.is_empty() => return self.word(word),
            [b'(', ..] => return self.open(1, Mode::Code, self.after_parentheses),
            [b'[', ..] => return self.open(1, Mode::Code, Expect::Operator),
            [b'{', ..] => return self.open(1, Mode::Code, Expect::Either),
            [b'`', ..] => return self.open(1, Mode::Template, Expect::Operator),
            [b')' | b']' | b'}', ..] => self.close(1),
            [b'"' | b'\'', ..] => self.pass_literal(literal_len(rest)),
            [b'/', ..] if self.starts_regex(expect) => {
                let len = literal_len(rest);
                self.pass(len + word_len(&rest[len..]), Expect::Operator);
            }
            [b'<', ..] if self.starts_element(expect) => {
                return self.open(1, Mode::OpeningTag, Expect::Either);
            }
            [b';', ..] => self.pass(1, Expect::Operand),
            [b',', ..] => self.comma(),
            _ => return self.operator(expect),
        }
        Ok(())
    }

    /// Whether the statement has ended before the next token, which is `word` if that is one.
    fn ends_statement(&self, word: &[u8]) -> bool {
        let is_implied = || {
            (self.is_on_new_line && self.expect == Expect::Operator)
                && !(self.frame.statement.has_decorator || leads_on(self.last))
        };
        (self.last == b";" || (!word.is_empty() && (self.last == b"}" || is_implied())))
            && !goes_on(word)
    }

    fn word(&mut self, word: &'a [u8]) -> Result<(), TooDeep> {
        // Beyond ASCII, what is no letter may be a space.
        if !word.is_ascii()
            && String::from_utf8_lossy(word)
                .contains(|c: char| !c.is_ascii() && !c.is_alphanumeric())
        {
            self.guess();
        }
        let statement = &mut self.frame.statement;
        let may_be_name = self.last == b"." || statement.has_cast;
        let as_keyword = if may_be_name { Expect::Either } else { Expect::Operand };
        let (mut expect, mut after_parentheses) = (Expect::Operator, Expect::Operator);
        match word {
            b"if" | b"for" | b"while" | b"with" => after_parentheses = as_keyword,
            b"await" => (expect, after_parentheses) = (Expect::Either, Expect::Either),
            b"of" | b"void" | b"yield" => expect = Expect::Either,
            b"case" | b"default" | b"delete" | b"do" | b"else" | b"extends" | b"in"
            | b"instanceof" | b"new" | b"return" | b"throw" | b"typeof" => expect = as_keyword,
            b"as" | b"satisfies" => statement.has_cast = true,
            _ => {}
        }
        // What comes before these is still open at the next comma.
        statement.has_comma &= !matches!(word, b"class" | b"else" | b"while");
        let is_keyword = expect != Expect::Operator || after_parentheses != Expect::Operator;
        let follows_word = self.last.get(..1).is_some_and(|first| word_len(first) > 0);
        self.pass(word.len(), expect);
        self.after_parentheses = after_parentheses;
        if is_keyword || follows_word { self.depth.link(OPERATOR) } else { Ok(()) }
    }

    fn comma(&mut self) {
        // The first comma may be within `if (a) b, c`, and any may be within type arguments.
        let statement = &mut self.frame.statement;
        if !std::mem::replace(&mut statement.has_comma, true) || statement.angles > 0 {
            self.depth.keep();
        }
        self.depth.comma();
        self.pass(1, Expect::Operand);
    }

    fn operator(&mut self, expect: Expect) -> Result<(), TooDeep> {
        let rest = self.rest();
        // An escape may spell a keyword, and a script may have HTML's comments.
        if rest.starts_with(b"\\") || rest.starts_with(b"<!--") || rest.starts_with(b"-->") {
            self.guess();
        }
        let statement = &mut self.frame.statement;
        let (len, expect) = match rest {
            [b'=', b'>', ..] | [b'<', b'<', ..] => (2, Expect::Operand),
            // Before or after an operand, they leave the scanner expecting what it did.
            [b'+', b'+', ..] | [b'-', b'-', ..] => (2, expect),
            [b'!', ..] => (1, expect),
            [b'?' | b'*', ..] if statement.has_cast => (1, Expect::Either),
            [b'>' | b'.', ..] => (1, Expect::Either),
            _ => (1, Expect::Operand),
        };
        match rest[0] {
            b'<' if self.kind.is_typescript() || statement.has_cast => statement.angles += len,
            b'>' => statement.angles = statement.angles.saturating_sub(1),
            b'@' => statement.has_decorator = true,
            _ => {}
        }
        if statement.angles > MAX_DEPTH {
            return Err(TooDeep);
        }
        self.pass(len, expect);
        self.depth.link(len as u64 * if rest[0] == b'<' { BRACKET } else { OPERATOR })
    }

    fn starts_regex(&mut self, expect: Expect) -> bool {
        if expect != Expect::Either {
            return expect == Expect::Operand;
        }
        let rest = &self.rest()[1..];
        let could_end =
            memchr::memchr3(b'/', b'\n', b'\r', rest).is_some_and(|at| rest[at] == b'/');
        if could_end {
            self.guess();
        }
        could_end && self.last == b"}"
    }
}

/// The length of the string or regular expression that `bytes` start with. One that is not closed
/// ends with its line, where the parser stops too.
fn literal_len(bytes: &[u8]) -> usize {
    let (closer, mut len, mut is_in_class) = (bytes[0], 1, false);
    loop {
        match bytes.get(len..).unwrap_or_default() {
            [] | [b'\n' | b'\r', ..] => return len.min(bytes.len()),
            [b'\\', b'\r', b'\n', ..] => len += 2,
            [b'\\', ..] => len += 1,
            [bracket @ (b'[' | b']'), ..] if closer == b'/' => is_in_class = *bracket == b'[',
            [byte, ..] if *byte == closer && !is_in_class => return len + 1,
            _ => {}
        }
        len += 1;
    }
}
