//! Finds the runs of JavaScript and TypeScript statements and members that lie beside a change.

use std::cmp::Ordering;
use std::ops::Range;

use super::Elision;
use super::blocks::Blocks;
use crate::path::TreePath;
use crate::syntax::parsers::script::nesting::{Scanner, goes_on, word_len};
use crate::syntax::parsers::script::source_type;

/// It is a statement, a field of a class and a member of an interface.
const STAND_IN: &str = "x;\n";

/// Two runs for each block that holds all of `change`. They may be empty. `None` if in doubt.
pub(super) fn elisions<'a>(
    path: &TreePath,
    text: &'a str,
    change: Range<usize>,
) -> Option<Vec<Elision<'a>>> {
    let kind = source_type(path);
    let (mut scanner, mut blocks) = (Scanner::new(text, kind), Blocks::new(change, STAND_IN));
    let mut is_in_a_body = false;
    while scanner.has_next() {
        let (at, rest, level) = (scanner.at, scanner.rest(), scanner.level());
        let is_code = scanner.is_in_code();
        // Without the line end, a `}` may still need a semicolon.
        if is_code && scanner.is_on_new_line && matches!(scanner.last, b";" | b"}") {
            let word = &rest[..word_len(rest)];
            if !(word.is_empty() || goes_on(word) || word == b"from") {
                blocks.item(at..at + word.len());
            }
        }
        scanner.next().ok()?;
        match scanner.level().cmp(&level) {
            Ordering::Greater => {
                let is_brace = is_code && rest.starts_with(b"{");
                blocks.open(scanner.at, is_brace && !starts_with_a_case(&rest[1..]));
            }
            Ordering::Less => is_in_a_body |= blocks.close(at).is_some_and(|it| is_body(text, it)),
            Ordering::Equal if is_code && matches!(rest, [b')' | b']' | b'}', ..]) => return None,
            Ordering::Equal => {}
        }
    }
    // JavaScript's parser also finds a name that is exported twice, so none may have changed.
    let is_sure = !scanner.has_guessed() && (is_in_a_body || kind.is_typescript());
    blocks.finish(text.len()).filter(|_| is_sure)
}

/// No stand-in can come first in a `switch`.
fn starts_with_a_case(block: &[u8]) -> bool {
    let block = block.trim_ascii_start();
    matches!(&block[..word_len(block)], b"case" | b"default")
}

/// Whether the group at `start` is the body of a function or of a statement, and so no pattern.
fn is_body(text: &str, start: usize) -> bool {
    let head = text[..start].strip_suffix('{').unwrap_or_default().trim_end_matches(' ');
    head.ends_with(')') || head.ends_with("=>")
}
