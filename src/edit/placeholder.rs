//! Catches an edit that swaps real lines for a comment saying that they were left out.

use std::collections::HashSet;

use super::context::FileOptions;
use crate::text::clip;
use crate::text::lines::Lines;
use crate::{Reason, Result, ToolError};

const MAX_WORDS: usize = 14;
const MAX_BYTES: usize = 160;

/// How comments open and close. Longer openers come before their own prefixes.
const COMMENT_MARKS: [(&str, &str); 11] = [
    ("{/*", "*/}"),
    ("/*", "*/"),
    ("<!--", "-->"),
    ("(*", "*)"),
    ("{#", "#}"),
    ("\"\"\"", "\"\"\""),
    ("//", ""),
    ("#", ""),
    ("--", ""),
    (";", ""),
    ("%", ""),
];

/// Words that point at the part which is not shown.
const POINTERS: &str =
    "rest remainder remaining existing previous original other others earlier everything";
/// Words that say it is not shown, or is as it was.
const STATES: &str =
    "unchanged unmodified untouched same omitted elided truncated snip snipped brevity intact";
/// Words for any stretch of a program.
const BULK: &str = "code implementation implementations logic file content contents";
const FILLERS: &str = "a above add all and are as be been before below body cases class classes \
                       component config configuration continue continues definitions else fields \
                       follows for from function functions go goes has here imports in is it keep \
                       kept left lines method methods module more my not of on options properties \
                       props remain remains routes script section sections settings shown stay \
                       stays styles test tests the this to was will your";

/// Refuses if `added` holds a placeholder that `file` does not, while lines of `removed` are lost.
pub(super) fn check<'a>(
    file: &[u8],
    removed: impl Iterator<Item = &'a [u8]>,
    added: impl Iterator<Item = &'a [u8]> + Clone,
    options: &FileOptions<'_>,
) -> Result<()> {
    if options.force.placeholder {
        return Ok(());
    }
    let mut known = HashSet::new();
    let is_new = |comment: &&'a [u8]| {
        known.insert(*comment) && memchr::memmem::find(file, comment).is_none()
    };
    let mut comments =
        bodies(added.clone()).filter(|line| is_placeholder(line, options.is_markdown));
    let Some(comment) = comments.find(is_new) else { return Ok(()) };
    let kept: HashSet<&[u8]> = bodies(added).collect();
    if bodies(removed).all(|line| line.is_empty() || kept.contains(line)) {
        return Ok(());
    }
    let message = format!(
        "the edit removes lines and adds the comment `{}`, which would replace real code; write \
         the code out or edit only what changes, or set `force` if the comment is meant",
        clip(comment, MAX_BYTES)
    );
    Err(ToolError::new(Reason::Placeholder, message))
}

/// Whether [`check`] would have to look at the file.
pub(super) fn may_be_in<'a>(
    added: impl Iterator<Item = &'a [u8]>,
    options: &FileOptions<'_>,
) -> bool {
    !options.force.placeholder
        && bodies(added).any(|line| is_placeholder(line, options.is_markdown))
}

fn bodies<'a>(texts: impl Iterator<Item = &'a [u8]>) -> impl Iterator<Item = &'a [u8]> {
    texts.flat_map(|text| Lines::new(text).iter()).map(|line| line.body())
}

fn is_placeholder(line: &[u8], is_markdown: bool) -> bool {
    if line.len() > MAX_BYTES || line.first().is_none_or(u8::is_ascii_alphanumeric) {
        return false;
    }
    let Ok(line) = str::from_utf8(line) else { return false };
    let comment = COMMENT_MARKS.iter().find_map(|(open, close)| {
        let inside = line.strip_prefix(open)?.trim_start_matches(['/', '*', '#', '!', ';', '%']);
        Some(inside.strip_suffix(close).unwrap_or(inside).trim())
    });
    let is_comment = comment.is_some() && !(is_markdown && line.starts_with('#'));
    let text = comment.unwrap_or(line);
    let inside = text.trim_start_matches(['(', '[', '<']).trim_end_matches([')', ']', '>']).trim();
    let is_elided =
        ["...", "…"].iter().any(|dots| inside.starts_with(dots) || inside.ends_with(dots));
    // Anything else is code, such as `...rest,`, or prose that quotes the phrase.
    let is_plain = |c: char| c.is_alphanumeric() || " ._…,:-/()[]<>'".contains(c);
    let stands_alone = is_comment
        || (is_elided
            && inside.trim_matches(['.', '…']).contains(' ')
            && !text.contains([',', ':']));
    stands_alone && text.chars().all(is_plain) && says_left_out(&inside.to_lowercase(), is_elided)
}

/// An ellipsis is such a strong sign that the comment may name a few things of its own.
fn says_left_out(text: &str, is_elided: bool) -> bool {
    let words: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|w| !w.is_empty()).collect();
    let is_in = |list: &str, word: &str| list.split_ascii_whitespace().any(|known| known == word);
    let has = |list: &str| words.iter().any(|word| is_in(list, word));
    let is_known =
        |word: &str| [POINTERS, STATES, BULK, FILLERS].iter().any(|list| is_in(list, word));
    let own_words = words.iter().filter(|word| !is_known(word)).count();
    let (points, states, bulk) = (has(POINTERS), has(STATES), has(BULK));
    let allowed_own_words = match is_elided {
        true if points && (states || bulk) => 3,
        true if points || states || (bulk && has("more")) => 1,
        false if points && states && bulk => 1,
        false if (states && (points || bulk)) || (points && has("here")) => 0,
        false if has("rest remainder") && has("of") || (bulk && has("existing remaining")) => 0,
        _ => return false,
    };
    words.len() <= MAX_WORDS && own_words <= allowed_own_words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_that_only_say_code_was_left_out() {
        for line in [
            "// ... rest unchanged",
            "# ... existing code ...",
            "/* ... other methods ... */",
            "{/* … rest of the component … */}",
            "<!-- rest of the file remains the same -->",
            "# (previous code unchanged)",
            "// Rest of the code here",
            "// rest of the function",
            "// ... rest of handle_click stays the same",
            "-- code omitted for brevity",
            "# [... unchanged ...]",
            "... rest of the file ...",
            "// ...existing imports...",
            "// ... existing parse_args and run_job code ...",
            "// ... more logic ...",
            "// existing handle_click code unchanged",
            "// existing code",
        ] {
            assert!(is_placeholder(line.as_bytes(), false), "{line}");
        }
    }

    #[test]
    fn ordinary_comments_and_code() {
        for line in [
            "...",
            "// ...",
            "...rest,",
            "...rest",
            "... other, rest)",
            "// Other methods",
            "// unchanged",
            "# the rest of the buffer is unchanged",
            "// Existing code relies on this order.",
            "// Keep existing behavior",
            "# Never write \"... rest unchanged\"",
            "print('... rest unchanged')",
            "// Loading...",
            "#include <rest.h>",
            "// same as above",
            "// ... other parse_args run_job threads",
            "// ... code",
            "// the rest",
            "// existing tests",
            "// previous value unchanged",
        ] {
            assert!(!is_placeholder(line.as_bytes(), false), "{line}");
        }
        assert!(!is_placeholder(b"## Existing code", true));
    }
}
