//! Finds the one definition that a name means.

use crate::edit::context::EditContext;
use crate::locate::Numbering;
use crate::syntax::{Definition, Outline};
use crate::{Reason, Result, SymbolKind, ToolError};

/// How many names a refusal's message lists.
const MAX_NAMED: usize = 50;

/// Returns the definition whose full name is `name`, or else the only one whose name ends so.
pub(super) fn definition<'o>(
    context: &EditContext<'_>,
    outline: &'o Outline,
    name: &str,
    new: &str,
) -> Result<&'o Definition> {
    let all_called = |name: &str| {
        let matched = |it| Some((it, outline.matches(it, name)?));
        Vec::from_iter(outline.definitions.iter().filter_map(matched))
    };
    let (mut found, plain) = (all_called(name), plain_name(name));
    if found.is_empty() {
        found = all_called(&plain);
        found.retain(|(it, _)| it.kind != SymbolKind::Section);
    }
    // A function and a method may share a name. If `new` is a method, the function is not meant.
    let is_method = ["(self", "(cls", "(&self", "(&mut self", "(mut self"].iter().any(|receiver| {
        new.find(receiver).is_some_and(|at| {
            new[..at].ends_with(&plain)
                && !new[at + receiver.len()..].starts_with(char::is_alphanumeric)
        })
    });
    let is_preferred =
        |&(it, is_full): &(&Definition, bool)| is_full && it.kind != SymbolKind::Section;
    if found.iter().any(is_preferred) && !is_method && !new.starts_with([' ', '\t']) {
        found.retain(is_preferred);
    }
    match found[..] {
        [] => Err(missing(context, outline, name)),
        [(only, _)] => Ok(only),
        _ => Err(ambiguous(context, outline, name, &found)),
    }
}

/// `name` without what code puts around it, as in `def clear`, `clear()` or `Cart<T>::clear`.
fn plain_name(mut name: &str) -> String {
    const KEYWORDS: &str =
        "async class const def enum export fn function interface pub struct trait type";
    while let Some((_, rest)) =
        name.split_once(' ').filter(|(word, _)| KEYWORDS.split(' ').any(|known| known == *word))
    {
        name = rest;
    }
    let name = name.strip_suffix("()").unwrap_or(name);
    let Some((owner, (inside, member))) =
        name.split_once('<').and_then(|(owner, rest)| Some((owner, rest.rsplit_once('>')?)))
    else {
        return name.to_owned();
    };
    match inside.split_once(" as ") {
        Some((kind, implemented)) if owner.is_empty() => {
            format!("impl {implemented} for {kind}{member}")
        }
        // `Cart<u8>` may have an `impl` of its own, whereas one letter is only a parameter.
        _ if inside.split(',').all(|it| it.trim().trim_start_matches('\'').len() == 1) => {
            format!("{owner}{member}")
        }
        _ => name.to_owned(),
    }
}

fn missing(context: &EditContext<'_>, outline: &Outline, name: &str) -> ToolError {
    let message = format!("the file defines no `{name}`");
    if context.options.is_sensitive {
        return ToolError::new(Reason::NoMatch, message);
    }
    let mut names = Vec::from_iter(outline.definitions.iter().map(|it| outline.full_name(it)));
    if names.len() > MAX_NAMED {
        let name = crate::text::clip(name.as_bytes(), 100);
        let likeness = |other: &String| (1000.0 * strsim::sorensen_dice(&name, other)) as u32;
        names.sort_by_cached_key(|other| std::cmp::Reverse(likeness(other)));
    }
    let known = if names.is_empty() { "nothing".to_owned() } else { listed(&names) };
    ToolError::new(Reason::NoMatch, format!("{message}; it defines {known}"))
        .with_data("symbols", names)
}

fn ambiguous(
    context: &EditContext<'_>,
    outline: &Outline,
    name: &str,
    found: &[(&Definition, bool)],
) -> ToolError {
    let shown = found.iter().take(MAX_NAMED).map(|&(definition, _)| {
        let line = context.document.line_number(context.text.first + definition.range.start);
        match context.options.is_sensitive {
            true => (line, format!("line {line}")),
            false => (line, format!("{} (line {line})", outline.long_name(definition))),
        }
    });
    let (lines, places): (Vec<usize>, Vec<String>) = shown.unzip();
    let message = format!(
        "`{name}` fits {} definitions: {}; give a fuller name if they differ, or use `replace` or \
         `lines`",
        found.len(),
        places.join(", ")
    );
    ToolError::new(Reason::Ambiguous, message).with_candidates(lines)
}

/// Joins the first of `names`, and says how many more there are.
pub(super) fn listed(names: &[String]) -> String {
    match names.split_at(names.len().min(MAX_NAMED)) {
        (all, []) => all.join(", "),
        (first, more) => format!("{} and {} more", first.join(", "), more.len()),
    }
}
