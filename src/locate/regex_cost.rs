//! Refuses a regex that would take far longer than its text is worth, before it runs.
//!
//! The `regex` crate never backtracks, but it can still read to the end for each of many matches,
//! and where its automaton grows too large it steps every part of the pattern at every byte. It
//! takes no budget, so the same search is rehearsed here on an automaton that counts.

use regex_automata::Input;
use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson::{Compiler, Config, WhichCaptures};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind, Look, Repetition};

use crate::Result;
use crate::error::refuse;

/// A search may take this many steps, and so many more for each byte of its text.
const STEPS: usize = 32 << 20;
const STEPS_PER_BYTE: usize = 16;

pub(super) fn check(pattern: &str, text: &[u8]) -> Result<()> {
    let budget = text.len().saturating_mul(STEPS_PER_BYTE).saturating_add(STEPS);
    let parsed = ParserBuilder::new().utf8(false).build().parse(pattern);
    if parsed.is_ok_and(|hir| steps(&hir, text, budget) > budget) {
        refuse!(
            TooLarge,
            "this regex is too costly for so much text; narrow it with `within`, or use smaller \
             counts and fewer `.*`"
        );
    }
    Ok(())
}

/// About how many steps finding all matches takes, or any number past `budget`.
fn steps(hir: &Hir, text: &[u8], budget: usize) -> usize {
    let (width, properties) = (width(hir), hir.properties());
    let longest = properties.maximum_len().unwrap_or(text.len()).max(1);
    let worst = text.len().saturating_mul(longest).saturating_mul(width);
    if worst <= budget {
        return worst;
    }
    let Some(dfa) = automaton(hir) else { return text.len().saturating_mul(width) };
    // No automaton knows where a word ends in other scripts.
    let is_slow = properties.look_set().contains_word_unicode() && !text.is_ascii();
    let (mut cache, mut from, mut steps) = (dfa.create_cache(), 0, 0_usize);
    while from <= text.len() && steps <= budget {
        let (read_before, clears) = (cache.search_total_len(), cache.clear_count());
        let rest = text.len() - from;
        let Ok(found) = dfa.try_search_fwd(&mut cache, &Input::new(text).range(from..)) else {
            return steps.saturating_add(rest.saturating_mul(width));
        };
        let is_counted = cache.clear_count() == clears;
        let read = if is_counted { cache.search_total_len() - read_before } else { rest };
        steps = steps.saturating_add(read.saturating_mul(if is_slow { width } else { 1 }));
        let Some(end) = found else { break };
        from = end.offset().max(from + 1);
    }
    steps
}

/// It gives up when the `regex` crate's own would.
fn automaton(hir: &Hir) -> Option<DFA> {
    let plain = Config::new().utf8(false).which_captures(WhichCaptures::None);
    let nfa = Compiler::new().configure(plain).build_from_hir(&with_ascii_words(hir)).ok()?;
    let patience =
        DFA::config().minimum_cache_clear_count(Some(3)).minimum_bytes_per_state(Some(10));
    DFA::builder().configure(patience).build_from_nfa(nfa).ok()
}

/// About how many parts of the pattern can be under way at one byte.
fn width(hir: &Hir) -> usize {
    let inner = hir.kind().subs().iter().map(width).fold(0, usize::saturating_add);
    match hir.kind() {
        HirKind::Class(_) => 1,
        HirKind::Literal(literal) => literal.0.len().div_ceil(8),
        HirKind::Repetition(Repetition { min, max, .. }) => {
            inner.saturating_mul(max.unwrap_or(*min).max(1) as usize)
        }
        _ => inner,
    }
}

fn with_ascii_words(hir: &Hir) -> Hir {
    let mut subs = hir.kind().subs().iter().map(with_ascii_words);
    match hir.kind() {
        _ if !hir.properties().look_set().contains_word_unicode() => hir.clone(),
        HirKind::Look(Look::WordUnicodeNegate) => Hir::look(Look::WordAsciiNegate),
        HirKind::Look(_) => Hir::look(Look::WordAscii),
        HirKind::Repetition(repetition) => {
            Hir::repetition(repetition.with(subs.next().unwrap_or_else(Hir::empty)))
        }
        HirKind::Alternation(_) => Hir::alternation(subs.collect()),
        _ => Hir::concat(subs.collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_search_that_would_stall_is_refused() {
        let source = "let größe = some_long_identifier(1, 22); // note\n".repeat(10_000);
        for pattern in [r"\bsome_long_identifier\b", r"(?s)let.*?;", r"(\w+)\((.*)\)", r"\b\w+\b"] {
            assert_eq!(check(pattern, source.as_bytes()), Ok(()), "{pattern}");
        }
        for pattern in [r"(?s).*#|e", r"(?s).*#|\be?n", r"(?s).{900}\b#"] {
            assert!(check(pattern, source.as_bytes()).is_err(), "{pattern}");
            assert_eq!(check(pattern, &source.as_bytes()[..1000]), Ok(()), "{pattern}");
        }
    }
}
