//! What a `replace_in_files` edit does in each file.

use super::context::{EditContext, FileOptions};
use super::document::Document;
use super::encoding::charset_for;
use crate::locate::regex::{Subject, Substitution};
use crate::text::charset::Charset;
use crate::{Replace, ReplaceInFiles, Result};

/// Returns the regex edit that does the same in one file.
pub(crate) fn for_one_file(edit: &ReplaceInFiles, exact: bool) -> Result<Replace> {
    let (old, new) = match edit.regex {
        true => (edit.old.clone(), edit.new.clone()),
        false => (literal(&edit.old, exact), edit.new.replace('$', "$$")),
    };
    // A pattern such as `a)(b` must not be mended by the group around it.
    Substitution::new(old.as_bytes(), new.as_bytes())?;
    let boundary = |edge: Option<char>, boundary| {
        let is_in_word = edge.is_some_and(regex_syntax::is_word_character);
        if edit.regex || is_in_word { boundary } else { "" }
    };
    let start = boundary(edit.old.chars().next(), r"\b{start-half}");
    let end = boundary(edit.old.chars().next_back(), r"\b{end-half}");
    let old = if edit.word { format!("{start}(?:{old}){end}") } else { old };
    Ok(Replace::new("", old, new).regex().all())
}

/// Returns the pattern that matches `text`, whatever its line ends unless `exact`.
pub(crate) fn literal(text: &str, exact: bool) -> String {
    let text = if exact { text } else { &text.replace("\r\n", "\n") };
    // Written as `\\`, a backslash before an `r` would be taken for a mention of CR.
    regex::escape(text).replace(r"\\", r"\x5c")
}

/// Counts the matches of `pattern` in the text as the edits so far have left it.
pub(crate) fn count(
    document: &mut Document,
    options: &FileOptions<'_>,
    pattern: &Substitution<'_>,
) -> Result<usize> {
    let charset = charset_for(document, options, true);
    // A few bytes are little to guess by, so the commonest encoding is tried too.
    let fallback =
        matches!(charset, Charset::Guessed(_)).then_some(Some(encoding_rs::WINDOWS_1252));
    let readings = (charset != Charset::Binary).then_some(charset.encoding());
    for encoding in readings.into_iter().chain(fallback) {
        document.read_as(encoding)?;
        let context = EditContext::new(document, options, b"");
        context.document.count_pass()?;
        let subject = Subject::new(context.text, !options.exact && !pattern.mentions_cr());
        let window = subject.window(context.text.all());
        pattern.check_cost(&subject, window.clone())?;
        if let count @ 1.. = pattern.matches(&subject, window).count() {
            return Ok(count);
        }
    }
    Ok(0)
}
