//! Globs, and whether some path matches two of them.
//!
//! A glob is a small automaton. Two meet if they and the automaton of well-formed paths can all
//! reach their ends on the same characters, which costs at most the product of their lengths.

use std::collections::HashSet;
use std::str::Chars;

/// How many characters a glob may have, with its `{a,b}` choices written out.
const MAX_LENGTH: usize = 4096;
/// The characters with a meaning of their own.
pub(super) const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

/// One list of tokens for each way of making its `{a,b}` choices.
#[derive(Debug)]
pub(super) struct Glob(Vec<Vec<Token>>);

#[derive(Clone, Debug, PartialEq)]
enum Token {
    One(Set),
    Many(Set),
    /// The next two tokens may be left out, as `**/` may stand for no folder.
    MaySkipTwo,
}

#[derive(Clone, Debug, PartialEq)]
enum Set {
    Only(char),
    /// Never holds `/`.
    Class {
        ranges: Vec<(char, char)>,
        is_negated: bool,
    },
    Everything,
}

const IN_NAME: Set = Set::Class { ranges: Vec::new(), is_negated: true };
const SLASH: Token = Token::One(Set::Only('/'));
const STAR: Token = Token::Many(IN_NAME);
const STARS: Token = Token::Many(Set::Everything);

/// How the path's last name reads so far. Only a proper one may end.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Empty,
    Dot,
    DotDot,
    Proper,
}

impl Glob {
    pub fn parse(pattern: &str) -> Result<Self, &'static str> {
        let pattern = folded(pattern);
        let mut chars = pattern.chars();
        // For each open `{`: what came before it, and its finished choices.
        let mut open: Vec<[Vec<Vec<Token>>; 2]> = Vec::new();
        let mut ways = vec![Vec::new()];
        while let Some(next) = chars.next() {
            match (next, open.last_mut()) {
                ('{', _) => open.push([std::mem::replace(&mut ways, vec![Vec::new()]), Vec::new()]),
                (',', Some([_, choices])) => {
                    choices.extend(std::mem::replace(&mut ways, vec![Vec::new()]));
                    check_length(length(choices))?;
                }
                ('}', Some(_)) => {
                    let [before, mut choices] = open.pop().unwrap_or_default();
                    choices.append(&mut ways);
                    check_length(
                        length(&before) * choices.len() + length(&choices) * before.len(),
                    )?;
                    let joined = |start: &Vec<Token>| {
                        Vec::from_iter(choices.iter().map(|end| [&start[..], end].concat()))
                    };
                    ways = before.iter().flat_map(joined).collect();
                }
                _ => {
                    let token = token(next, &mut chars)?;
                    ways.iter_mut().for_each(|way| way.push(token.clone()));
                    check_length(length(&ways))?;
                }
            }
        }
        if !open.is_empty() {
            return Err("has a `{` without a `}`");
        }
        Ok(Self(ways.iter().map(|way| with_optional_folders(way)).collect()))
    }

    /// The glob that matches `path` alone.
    pub fn only(path: &str) -> Self {
        Self(vec![folded(path).chars().map(|c| Token::One(Set::Only(c))).collect()])
    }

    /// Whether some path matches both.
    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().any(|ours| other.0.iter().any(|theirs| meet(ours, theirs)))
    }
}

/// Where letter case is ignored, a file that does not exist yet could be made in either.
fn folded(text: &str) -> String {
    if cfg!(any(windows, target_os = "macos")) { text.to_lowercase() } else { text.to_owned() }
}

fn length(ways: &[Vec<Token>]) -> usize {
    ways.iter().map(|way| way.len().max(1)).sum()
}

fn check_length(length: usize) -> Result<(), &'static str> {
    if length > MAX_LENGTH { Err("is too long, or has too many choices") } else { Ok(()) }
}

fn token(first: char, rest: &mut Chars<'_>) -> Result<Token, &'static str> {
    Ok(match first {
        '*' if rest.as_str().starts_with('*') => {
            *rest = rest.as_str().trim_start_matches('*').chars();
            STARS
        }
        '*' => STAR,
        '?' => Token::One(IN_NAME),
        '[' => Token::One(class(rest).ok_or("has a `[` without a `]`")?),
        '\\' => Token::One(Set::Only(rest.next().ok_or("ends in a backslash")?)),
        plain => Token::One(Set::Only(plain)),
    })
}

/// Reads up to the closing `]`, which is a member if it comes first.
fn class(rest: &mut Chars<'_>) -> Option<Set> {
    let is_negated = rest.as_str().starts_with(['!', '^']) && rest.next().is_some();
    let member = |rest: &mut Chars<'_>| rest.next().filter(|&c| c != '\\').or_else(|| rest.next());
    let mut ranges = Vec::new();
    while ranges.is_empty() || !rest.as_str().starts_with(']') {
        let low = member(rest)?;
        let is_range = rest.as_str().starts_with('-') && !rest.as_str().starts_with("-]");
        ranges.push((low, if is_range { rest.next().and_then(|_| member(rest))? } else { low }));
    }
    rest.next();
    Some(Set::Class { ranges, is_negated })
}

fn with_optional_folders(way: &[Token]) -> Vec<Token> {
    let mut tokens = Vec::with_capacity(way.len());
    for (index, token) in way.iter().enumerate() {
        if way[index..].starts_with(&[STARS, SLASH]) && tokens.last().is_none_or(|t| *t == SLASH) {
            tokens.push(Token::MaySkipTwo);
        }
        tokens.push(token.clone());
    }
    tokens
}

fn meet(ours: &[Token], theirs: &[Token]) -> bool {
    let (mut ahead, mut seen) = (vec![(0, 0, Name::Empty)], HashSet::new());
    while let Some(state @ (i, j, name)) = ahead.pop() {
        if (i, j, name) == (ours.len(), theirs.len(), Name::Proper) {
            return true;
        }
        if !seen.insert(state) {
            continue;
        }
        ahead.extend(skip(ours, i).iter().map(|skipped| (i + skipped, j, name)));
        ahead.extend(skip(theirs, j).iter().map(|skipped| (i, j + skipped, name)));
        let Some(((a, i), (b, j))) = read(ours, i).zip(read(theirs, j)) else { continue };
        let share = |c| a.holds(c) && b.holds(c);
        if name == Name::Proper && share('/') {
            ahead.push((i, j, Name::Empty));
        }
        // Whatever can follow a dot can also follow another character.
        if a.edges().chain(b.edges()).any(|c| !matches!(c, '\0' | '.' | '/') && share(c)) {
            ahead.push((i, j, Name::Proper));
        } else if share('.') {
            let name = match name {
                Name::Empty => Name::Dot,
                Name::Dot => Name::DotDot,
                Name::DotDot | Name::Proper => Name::Proper,
            };
            ahead.push((i, j, name));
        }
    }
    false
}

/// How many tokens can be passed from `at` without a character.
fn skip(tokens: &[Token], at: usize) -> &'static [usize] {
    match tokens.get(at) {
        Some(Token::Many(_)) => &[1],
        Some(Token::MaySkipTwo) => &[1, 3],
        _ => &[],
    }
}

/// The characters that can be read at `at`, and where that leads.
fn read(tokens: &[Token], at: usize) -> Option<(&Set, usize)> {
    match tokens.get(at)? {
        Token::One(set) => Some((set, at + 1)),
        Token::Many(set) => Some((set, at)),
        Token::MaySkipTwo => None,
    }
}

impl Set {
    fn holds(&self, c: char) -> bool {
        match self {
            Self::Only(only) => c == *only,
            Self::Class { ranges, is_negated } => {
                c != '/'
                    && ranges.iter().any(|&(low, high)| (low..=high).contains(&c)) != *is_negated
            }
            Self::Everything => true,
        }
    }

    /// The characters at which a run of members can start. What two sets share starts at one too.
    fn edges(&self) -> impl Iterator<Item = char> {
        let (only, ranges) = match self {
            Self::Only(only) => (Some(*only), &[][..]),
            Self::Class { ranges, .. } => (None, &ranges[..]),
            Self::Everything => (None, &[][..]),
        };
        let of_ranges =
            ranges.iter().flat_map(|&(low, high)| [Some(low), (high..=char::MAX).nth(1)]);
        let after_nul_and_slash = ['\u{1}', '0'];
        only.into_iter().chain(of_ranges.flatten()).chain(after_nul_and_slash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meets(a: &str, b: &str) -> bool {
        Glob::parse(a).unwrap().meets(&Glob::parse(b).unwrap())
    }

    #[test]
    fn classes_meet_on_any_character_that_they_share() {
        assert!(meets("[a-m]", "[!a-l]") && meets("[!a]", "[!b]") && meets("[]-]", "-"));
        assert!(!meets("[a-m]", "[!a-z]") && !meets("a[/]b", "a/b") && !meets("[.-/]", "?"));
        assert!(meets("[\u{d7ff}-\u{e000}]", "[!\u{d7ff}]"));
    }

    #[test]
    fn choices_nest_and_may_hold_folders() {
        assert!(meets("{a,b/{c,**/d}}.rs", "b/x/y/d.*") && meets("a{,b}", "a"));
        assert!(!meets("{a,b/{c,**/d}}.rs", "b/x/c.rs"));
        assert!(meets(r"a,\{\*}", "a,?[*]?") && !meets(r"\*", "a"));
    }

    #[test]
    fn a_glob_that_would_explode_is_refused() {
        for pattern in ["{a,b}".repeat(40), "{,}".repeat(40), "{".repeat(9), "a".repeat(5000)] {
            assert!(Glob::parse(&pattern).is_err(), "{pattern}");
        }
    }
}
