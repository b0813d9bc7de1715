//! Recognises a comment or a bracketed note that stands in for text which was left out.

use super::phrases::{Marking, says_left_out};
use crate::text::file_type::FileType;

/// A longer line is no placeholder, unless it ends as a viewer clipped it.
pub(super) const MAX_BYTES: usize = 200;
const CLIP_MARKS: [&str; 2] = ["...[truncated]", "... [truncated]"];
const ELLIPSES: [&str; 2] = ["...", "…"];

/// How comments open and close. Longer openers come before their own prefixes.
const COMMENT_MARKS: [(&str, &str); 15] = [
    ("<%--", "--%>"),
    ("<%#", "%>"),
    ("{{!--", "--}}"),
    ("REM ", ""),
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

/// The part of `line` that only says that text was left out: all of it, or a comment in it.
pub(super) fn placeholder_in(line: &[u8], file_type: FileType) -> Option<&[u8]> {
    if line.len() > MAX_BYTES {
        return CLIP_MARKS.iter().map(|mark| mark.as_bytes()).find(|mark| line.ends_with(mark));
    }
    let line = str::from_utf8(line).ok()?;
    let whole = is_placeholder(line, file_type == FileType::Markdown).then_some(line);
    whole.or_else(|| inline_placeholder(line)).map(str::as_bytes)
}

/// Whether `line` is only an ellipsis in a comment or in brackets, or a vertical one.
pub(super) fn is_wordless(line: &[u8]) -> bool {
    let Some(line) = str::from_utf8(line).ok().filter(|_| line.len() <= 16) else { return false };
    let mut marks = COMMENT_MARKS.iter().chain(&[("[", "]"), ("(", ")")]);
    let inside = marks.find_map(|(open, close)| line.strip_prefix(open)?.strip_suffix(close));
    inside.is_some_and(|it| ELLIPSES.contains(&it.trim_matches([' ', '[', ']'])))
        || inside.unwrap_or(line).trim_matches([' ', '.']) == "⋮"
}

/// Finds a placeholder beside code, as in `fn run() { /* ... existing code ... */ }`.
fn inline_placeholder(line: &str) -> Option<&str> {
    let is_elided = |text: &str| ELLIPSES.iter().any(|dots| text.contains(dots));
    if !(is_elided(line) || line.contains("*/") || line.contains("-->")) {
        return None;
    }
    let marks = [("/*", "*/"), ("<!--", "-->"), ("//", ""), ("#", ""), ("...[", ""), ("... [", "")];
    marks.into_iter().find_map(|(open, close)| {
        let (code, rest) = line.split_at(line.find(open)?);
        let end = if close.is_empty() { rest.len() } else { rest.find(close)? + close.len() };
        let is_quoted = ['"', '\'', '`'].iter().any(|&quote| code.matches(quote).count() % 2 == 1);
        // After a statement, `// existing code` is more often a label than a stand-in.
        let is_all_of_a_body = code.trim_end().ends_with(['{', '[', '(', '>']) && end < rest.len();
        let note = &rest[..end];
        let stands_in =
            !is_quoted && (is_all_of_a_body || is_elided(note) || ELLIPSES.contains(&code.trim()));
        (stands_in && is_placeholder(note, false)).then_some(note)
    })
}

fn is_placeholder(line: &str, is_markdown: bool) -> bool {
    let is_sentence =
        line.starts_with(|c: char| c.is_ascii_alphanumeric()) && !line.starts_with("REM ");
    if is_sentence && !(line.contains("est of ") && line.len() <= 80) {
        return false;
    }
    let comment = COMMENT_MARKS.iter().find_map(|(open, close)| {
        let inside = line.strip_prefix(open)?.trim_start_matches(['/', '*', '#', '!', ';', '%']);
        Some(inside.strip_suffix(close).unwrap_or(inside).trim())
    });
    let is_comment = comment.is_some() && !(is_markdown && line.starts_with('#'));
    // Markdown may quote it, list it or stress it.
    let unquoted = || ["> ", "- ", "* "].iter().find_map(|mark| line.strip_prefix(mark));
    let text = comment.or_else(unquoted).unwrap_or(line).trim_matches(['*', '_', '=', '@', ' ']);
    let inside = text.trim_start_matches(['(', '[', '<', '（', '【']);
    let inside = inside.trim_end_matches([')', ']', '>', '）', '】']);
    let is_bracketed = !text.starts_with(inside) && !text.ends_with(inside);
    let inside = inside.trim();
    let is_elided = ELLIPSES.iter().any(|dots| inside.starts_with(dots) || inside.ends_with(dots));
    // One bare word is code, such as `...rest` or `(same)`, and so is a list of them.
    let words = inside.trim_matches(['.', '…']);
    let is_phrase = !text.contains([',', ':'])
        && (words.contains(' ') || !words.is_ascii() || words.starts_with(['[', '(', '<']));
    let is_tag = is_bracketed && words.eq_ignore_ascii_case("truncated");
    let marking = match (is_elided, is_bracketed) {
        _ if !(is_comment || is_phrase || is_tag) => return false,
        (true, _) => Marking::Ellipsis,
        (_, true) => Marking::Brackets,
        _ if is_comment => Marking::Comment,
        _ if is_sentence => Marking::None,
        _ => return false,
    };
    // Anything else is code, or prose that quotes the phrase.
    let is_plain = |c: char| c.is_alphanumeric() || " ._…,:-/()[]<>'’，。、：（）【】".contains(c);
    text.chars().all(is_plain) && says_left_out(inside, marking)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_found(line: &str) -> bool {
        placeholder_in(line.as_bytes(), FileType::Unknown).is_some()
    }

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
            "...[truncated]",
            "... [truncated]",
            "... (truncated)",
            "[truncated]",
            "<truncated>",
            "> [Remaining sections unchanged]",
            "// (keep existing methods)",
            "# de rest van de code blijft ongewijzigd",
            "# reszta kodu bez zmian",
            "[... 120 lines omitted ...]",
            "... 40 more lines",
            "x = load(a, ...[truncated]",
            "{ /* ... existing code ... */ }",
            "fn run() { /* existing implementation */ }",
            "<ul><!-- remaining items unchanged --></ul>",
            "pass  # ... existing code ...",
            "[Rest of the document remains unchanged]",
            "*(remaining sections unchanged)*",
            "Rest of the file remains the same.",
            "<!-- remaining items unchanged -->",
            "// no changes to the rest",
            "# 其余代码保持不变",
            "// ... 其他方法 ...",
            "# 此处省略",
            "// 其餘程式碼不變",
            "// 残りのコードは変更なし",
            "// 나머지 코드는 동일",
            "# ... resto del código sin cambios ...",
            "// El resto del código permanece igual",
            "// o restante do código continua igual",
            "// le reste du code est inchangé",
            "// il resto del codice rimane invariato",
            "# Rest des Codes bleibt unverändert",
            "// остальной код без изменений",
            "# решта коду без змін",
            "# geri kalan kod aynı",
            "# phần còn lại giữ nguyên",
            "# kode lainnya tetap sama",
            "# باقي الكود كما هو",
            "# बाकी कोड वही रहेगा",
            "# （中间代码省略）",
            "...  # rest unchanged",
            "# omitted for brevity",
            "# Keep all other methods as they are",
            "# === existing code ===",
            "{/* Rest of your JSX */}",
            "[Content truncated due to length]",
            "[Continue with the existing content]",
            "<%# rest unchanged %>",
            "REM rest of the script unchanged",
        ] {
            assert!(is_found(line), "{line}");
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
            "[...rest]",
            "(...other)",
            "[existing]",
            "(previous, same)",
            "run(); // existing code",
            "log(\"{ /* ... existing code ... */ }\");",
            "See [the rest of the document](rest.md).",
            "The rest of the week was the same.",
            "// the rest of the list",
            "# 保持原有顺序不变",
            "# 计算剩余时间",
            "// el resto de la división",
            "// Rest der Division",
            "f(/* same */ 1);",
        ] {
            assert!(!is_found(line), "{line}");
        }
        assert!(!is_placeholder("## Existing code", true));
    }
}
