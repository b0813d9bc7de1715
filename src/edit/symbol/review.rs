//! Compares a file's outline before and after a `symbol` edit, for what was not meant.

use std::collections::HashSet;

use super::find::listed;
use super::{Target, Trial};
use crate::error::refuse;
use crate::syntax::{Definition, Outline};
use crate::{Result, SymbolKind};

/// Refuses a new text that disturbs other definitions. Returns warnings of what it drops.
pub(super) fn review(target: &Target<'_>, trial: &Trial) -> Result<Vec<String>> {
    let (before, old) = (target.outline, target.definition);
    let is_section = old.kind == SymbolKind::Section;
    // A heading's level may change, and with it the parents of the sections below.
    let names_from = |outline: &Outline, offset: usize| {
        let later = outline.definitions.iter().filter(|it| it.range.start >= offset);
        Vec::from_iter(
            later.map(|it| if is_section { it.name.clone() } else { outline.full_name(it) }),
        )
    };
    let runs_on = |it: &Definition| !is_section && it.range.end > trial.written.end;
    if names_from(before, trial.replaced.end) != names_from(&trial.outline, trial.written.end)
        || trial.written_definitions().any(runs_on)
    {
        refuse!(
            Syntax,
            "`new` would run on into the text after it; check its indentation, and that it closes \
             all that it opens"
        );
    }
    let Some(own) = trial.successor_of(old) else { return Ok(Vec::new()) };
    check_not_defined_twice(target, trial)?;

    let mut warnings = Vec::new();
    let written = trial.written_definitions().map(|it| trial.outline.full_name(it));
    let written = HashSet::<String>::from_iter(written);
    let replaced = before.definitions.iter().filter(|it| trial.replaced.contains(&it.range.start));
    let lost =
        Vec::from_iter(replaced.map(|it| before.full_name(it)).filter(|it| !written.contains(it)));
    if !lost.is_empty() {
        let lost = if target.context.options.is_sensitive {
            "some names".to_owned()
        } else {
            listed(&lost)
        };
        warnings.push(format!("`new` no longer defines {lost}"));
    }
    let visibility = |text: &str, it: &Definition| {
        let first_word = text[it.range.clone()].split(|c: char| !c.is_alphanumeric()).next();
        ["export", "pub"].into_iter().find(|&word| first_word == Some(word))
    };
    if let (Some(word), None) = (visibility(target.source.text, old), visibility(&trial.text, own))
    {
        warnings.push(format!("the definition began with `{word}`, and `new` does not"));
    }
    Ok(warnings)
}

/// Refuses if `new` also brings a function or a type that already stands beside the target.
fn check_not_defined_twice(target: &Target<'_>, trial: &Trial) -> Result<()> {
    let old = target.definition;
    let is_rival = |it: &&Definition| {
        it.parent == old.parent
            && it.name != old.name
            && matches!(it.kind, SymbolKind::Function | SymbolKind::Type)
    };
    let rivals = target.outline.definitions.iter().filter(is_rival);
    let rivals = HashSet::<&str>::from_iter(rivals.map(|it| it.name.as_str()));
    match trial.written_definitions().filter(is_rival).find(|it| rivals.contains(&*it.name)) {
        Some(twice) if !target.context.options.force.exists => refuse!(
            Exists,
            "`new` defines `{}`, which the file has already; replace that with an edit of its own",
            twice.name
        ),
        _ => Ok(()),
    }
}
